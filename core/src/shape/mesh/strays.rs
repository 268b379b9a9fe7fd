//! Finds the closed shells in a mesh that also has triangles which belong to none.
//!
//! In a closed surface an even number of faces meet at every edge. Faces are taken away from the edges
//! where that is not so, until it is. They stay in the mesh as surfaces, and only the inside test
//! passes over them.

use alloc::collections::BinaryHeap;
use alloc::{vec, vec::Vec};

use super::shells::{self, Face};
use super::{Depths, Interior, Mesh, nesting};
use crate::Error;

/// The inside of the mesh without its repeated triangles and, if `loose`, without its open sheets.
pub(super) fn interior<'a>(
    mesh: &Mesh,
    loose: bool,
    depths: Depths,
) -> Result<Interior<'a>, Error> {
    let faces = shells::welded(mesh);
    let is_repeat = repeats(&faces);
    if !loose && !is_repeat.contains(&true) {
        return Err(Error::OpenMesh);
    }
    let attempt = |faces: Vec<Face>| {
        let faces = if loose { peeled(&faces, |_| true, |around| around == 1) } else { faces };
        if faces.is_empty() {
            return Err(Error::OpenMesh);
        }
        nesting::interior(mesh, shells::find(mesh, &faces)?, depths)
    };
    // Parts that abut each have a copy of the wall between them, so the fewest repeats go first.
    let is_odd = |around| around % 2 == 1;
    attempt(peeled(&faces, |face| is_repeat[face], is_odd))
        .or_else(|_| attempt(without(&faces, &is_repeat)))
        // A wall across a shell has no free edge.
        .or_else(|error| if loose { attempt(peeled(&faces, |_| true, is_odd)) } else { Err(error) })
}

/// For each face, whether an earlier one has the same corners.
fn repeats(faces: &[Face]) -> Vec<bool> {
    let mut sorted: Vec<_> = faces.iter().map(Face::key).zip(0..).collect();
    sorted.sort_unstable();
    let mut is_repeat = vec![false; faces.len()];
    for pair in sorted.windows(2) {
        is_repeat[pair[1].1] = pair[0].0 == pair[1].0;
    }
    is_repeat
}

fn without(faces: &[Face], is_gone: &[bool]) -> Vec<Face> {
    faces.iter().zip(is_gone).filter(|(_, gone)| !**gone).map(|(face, _)| *face).collect()
}

/// Takes away each face that `may_go` and has an edge that `is_open` for its number of faces, until
/// there is none. Those with the most such edges go first.
fn peeled(faces: &[Face], may_go: impl Fn(usize) -> bool, is_open: fn(usize) -> bool) -> Vec<Face> {
    /// Where more faces than this meet at an edge, only the first are looked at again when one goes.
    /// That keeps the time in proportion to the faces.
    const MOST_AROUND: usize = 16;

    let mut sides = Vec::with_capacity(3 * faces.len());
    for (face, [a, b, c]) in faces.iter().map(Face::key).enumerate() {
        sides.extend([[a, b], [b, c], [a, c]].into_iter().zip(3 * face..));
    }
    sides.sort_unstable();
    let edges: Vec<_> = sides.chunk_by(|a, b| a.0 == b.0).collect();
    let mut edge_of = vec![0; sides.len()];
    for (edge, around) in edges.iter().enumerate() {
        around.iter().for_each(|&(_, side)| edge_of[side] = edge);
    }
    let own_edges = |face: usize| &edge_of[3 * face..3 * face + 3];
    let open_edges = |face: usize, counts: &[usize]| {
        own_edges(face).iter().filter(|&&edge| may_go(face) && is_open(counts[edge])).count()
    };
    let mut counts: Vec<_> = edges.iter().map(|around| around.len()).collect();
    let all = (0..faces.len()).map(|face| (open_edges(face, &counts), face));
    let mut waiting: BinaryHeap<_> = all.filter(|&(open, _)| open > 0).collect();
    let mut is_gone = vec![false; faces.len()];
    while let Some((open, face)) = waiting.pop() {
        if open == 0 || is_gone[face] || open != open_edges(face, &counts) {
            continue;
        }
        is_gone[face] = true;
        own_edges(face).iter().for_each(|&edge| counts[edge] -= 1);
        let beside = own_edges(face).iter().flat_map(|&edge| edges[edge].iter().take(MOST_AROUND));
        waiting.extend(beside.map(|&(_, side)| (open_edges(side / 3, &counts), side / 3)));
    }
    without(faces, &is_gone)
}
