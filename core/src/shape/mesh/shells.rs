//! Takes a closed mesh apart into shells, each closed and wound one way.
//!
//! Most shells are simply the triangles that edges connect. Where more than two triangles meet at an
//! edge, shells touch or faces are doubled. Exporters write one shell after another, so such a group
//! is first cut wherever the triangles so far are closed. Each part that only covers itself twice is
//! halved, and the halves together may then make a shell.

use alloc::{vec, vec::Vec};

use super::closure::position_hash;
use super::interior::{PARALLEL, skin};
use super::{Closure, Mesh, Winding};
use crate::{Error, Triangle, Vec3};

/// The front and back of one polygon have normals within 30° of one line. It is so wide because
/// exporters write polygons that are not flat, and cut the two sides along different diagonals.
const WARPED: f32 = 0.866;

/// A triangle with three different corners.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub index: u32,
    /// Numbered so that equal positions have equal numbers.
    pub corners: [u32; 3],
    /// 1 to take it as it is wound, or -1 to reverse it.
    pub sense: i8,
}

pub(super) struct Shell {
    /// With senses that agree from neighbour to neighbour, and with most of the file's triangles.
    pub faces: Vec<Face>,
    /// How many of them had to be reversed.
    pub reversed: usize,
    /// Whether both sides of its faces were given, so that its winding says nothing.
    pub doubled: bool,
    /// Whether two faces meet at each edge. If not, it may be several shells that are wound unalike.
    pub manifold: bool,
}

/// The shells that some faces make. A face that is in none has no area or repeats another.
pub(super) fn find(mesh: &Mesh, faces: &[Face]) -> Result<Vec<Shell>, Error> {
    closure(mesh, faces).winding()?;
    let mut shells = Vec::new();
    for group in connected(faces, |_| true) {
        let parts = closed_runs(mesh, group);
        // A flat shell that is only repeated is no polygon of some larger shell.
        let may_be_warped = parts.windows(2).any(|pair| corners(&pair[0]) != corners(&pair[1]));
        let (before, mut halves, mut sheets) = (shells.len(), Vec::new(), Vec::new());
        for part in parts {
            match one_side(mesh, &part, may_be_warped) {
                Some(half) => {
                    halves.extend(half);
                    sheets.push(part);
                }
                None => shells.extend(wound(mesh, part, false)?),
            }
        }
        if closure(mesh, &halves).winding().is_ok() {
            for part in closed_runs(mesh, halves) {
                shells.extend(wound(mesh, part, true)?);
            }
        } else if shells.len() == before {
            return Err(Error::OpenMesh);
        } else {
            // Flaps on a closed shell. A flap that is warped holds a little, so it stays a shell.
            for sheet in sheets.into_iter().filter(|sheet| one_side(mesh, sheet, false).is_none()) {
                shells.extend(wound(mesh, sheet, true)?);
            }
        }
    }
    Ok(without_repeats(shells))
}

impl Face {
    pub fn triangle(&self, mesh: &Mesh) -> Triangle {
        mesh.stored_triangle(self.index).unwrap_or(Triangle { corners: [Vec3::ZERO; 3] })
    }

    /// Equal for faces with the same corners, in any order.
    pub fn key(&self) -> [u32; 3] {
        let mut corners = self.corners;
        corners.sort_unstable();
        corners
    }

    /// Tells the two windings of faces with one key apart.
    fn turn(&self) -> bool {
        let [a, b, c] = self.corners;
        (a < b) ^ (b < c) ^ (c < a) ^ (self.sense < 0)
    }
}

/// The faces of the stored mesh.
pub(super) fn welded(mesh: &Mesh) -> Vec<Face> {
    let mut sorted: Vec<_> =
        mesh.vertices.iter().map(|&at| position_hash(at)).zip(0u32..).collect();
    sorted.sort_unstable();
    let mut numbers = vec![0; sorted.len()];
    for same in sorted.chunk_by(|a, b| a.0 == b.0) {
        same.iter().for_each(|&(_, vertex)| numbers[vertex as usize] = same[0].1);
    }
    let face = |(index, triangle): (u32, &[u32; 3])| {
        let corners @ [a, b, c] = triangle.map(|vertex| numbers[vertex as usize]);
        (a != b && b != c && c != a).then_some(Face { index, corners, sense: 1 })
    };
    (0..).zip(mesh.triangles.iter()).filter_map(face).collect()
}

/// One side of a face.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    /// The lower corner first.
    edge: [u32; 2],
    /// The face's place in the list that is being looked at.
    face: u32,
    /// Whether the face runs along the edge from the lower corner.
    forwards: bool,
}

/// Groups of faces, with whether each face is wound against the first of its group.
struct Groups {
    /// Each face's parent in a union-find forest, and whether it is wound against that parent.
    parents: Vec<(u32, bool)>,
    manifold: bool,
}

impl Groups {
    /// Joins the faces around each edge for which `joins` is true of their number.
    fn new(faces: &[Face], joins: impl Fn(usize) -> bool) -> Self {
        let mut sides = Vec::with_capacity(3 * faces.len());
        for (face, &Face { corners: [a, b, c], .. }) in (0..).zip(faces) {
            let side = |(from, to): (u32, u32)| Side {
                edge: [from.min(to), from.max(to)],
                face,
                forwards: from < to,
            };
            sides.extend([(a, b), (b, c), (c, a)].map(side));
        }
        sides.sort_unstable();
        let parents = (0..faces.len() as u32).map(|face| (face, false)).collect();
        let mut groups = Self { parents, manifold: true };
        for around in sides.chunk_by(|a, b| a.edge == b.edge) {
            groups.manifold &= around.len() == 2;
            for pair in around.windows(2).filter(|_| joins(around.len())) {
                let ((a, a_against), (b, b_against)) =
                    (groups.root(pair[0].face), groups.root(pair[1].face));
                // Neighbours that are wound alike run along their edge in opposite directions.
                let against = (pair[0].forwards == pair[1].forwards) ^ a_against ^ b_against;
                if a != b {
                    groups.parents[a.max(b) as usize] = (a.min(b), against);
                }
            }
        }
        groups
    }

    /// The first face of the group, and whether `face` is wound against it.
    fn root(&mut self, mut face: u32) -> (u32, bool) {
        let mut against = false;
        while self.parents[face as usize].0 != face {
            // Pointing each face that is passed at its grandparent keeps the paths short.
            let (parent, to_parent) = self.parents[face as usize];
            let (grandparent, to_grandparent) = self.parents[parent as usize];
            self.parents[face as usize] = (grandparent, to_parent ^ to_grandparent);
            (face, against) = (grandparent, against ^ to_parent ^ to_grandparent);
        }
        (face, against)
    }

    /// Each group's faces in their order, with senses that agree with the first one.
    fn split(mut self, faces: &[Face]) -> Vec<Vec<Face>> {
        let (mut groups, mut place_of_root) = (Vec::<Vec<Face>>::new(), vec![0u32; faces.len()]);
        for (place, face) in (0..).zip(faces) {
            let (root, against) = self.root(place);
            if root == place {
                place_of_root[root as usize] = groups.len() as u32;
                groups.push(Vec::new());
            }
            let sense = if against { -1 } else { 1 };
            groups[place_of_root[root as usize] as usize].push(Face { sense, ..*face });
        }
        groups
    }
}

fn connected(faces: &[Face], joins: impl Fn(usize) -> bool) -> Vec<Vec<Face>> {
    Groups::new(faces, joins).split(faces)
}

fn closure(mesh: &Mesh, faces: &[Face]) -> Closure {
    let mut closure = Closure::default();
    faces.iter().for_each(|face| closure.add(&face.triangle(mesh), face.sense));
    closure
}

/// Cuts a closed list of faces wherever those so far are closed.
fn closed_runs(mesh: &Mesh, faces: Vec<Face>) -> Vec<Vec<Face>> {
    let mut closure = Closure::default();
    let runs = faces.split_inclusive(|face| {
        closure.add(&face.triangle(mesh), 1);
        closure.winding().is_ok()
    });
    runs.map(<[Face]>::to_vec).collect()
}

/// Half of the faces, if the other half only covers them again.
fn one_side(mesh: &Mesh, faces: &[Face], may_be_warped: bool) -> Option<Vec<Face>> {
    let mut sorted = faces.to_vec();
    sorted.sort_by_cached_key(Face::key);
    if sorted.chunk_by(|a, b| a.key() == b.key()).all(|twins| twins.len() % 2 == 0) {
        let mut half: Vec<_> = sorted.into_iter().step_by(2).collect();
        half.sort_unstable_by_key(|face| face.index);
        return Some(half);
    }
    // The two sides of a polygon that are cut along different diagonals follow one another.
    let (front, back) = faces.split_at(faces.len() / 2);
    is_flat(mesh, faces, may_be_warped && corners(front) == corners(back)).then(|| front.to_vec())
}

/// The corners that some faces have, in order.
fn corners(faces: &[Face]) -> Vec<u32> {
    let mut corners: Vec<_> = faces.iter().flat_map(|face| face.corners).collect();
    corners.sort_unstable();
    corners.dedup();
    corners
}

/// Whether the faces lie in one plane: to within rounding, or roughly if they `may_be_warped`.
fn is_flat(mesh: &Mesh, faces: &[Face], may_be_warped: bool) -> bool {
    let mut with_area =
        faces.iter().map(|face| face.triangle(mesh)).filter_map(|it| Some((it, it.normal()?)));
    let Some((first, plane)) = with_area.next() else { return true };
    with_area.all(|(triangle, normal)| {
        let cosine = normal.dot(plane).abs();
        let in_plane =
            |&corner: &Vec3| (corner - first.corners[0]).dot(plane).abs() <= skin(&triangle);
        if may_be_warped {
            cosine > WARPED
        } else {
            cosine > PARALLEL && triangle.corners.iter().all(in_plane)
        }
    })
}

/// The shells that closed faces make, with their senses made to agree.
fn wound(mesh: &Mesh, faces: Vec<Face>, doubled: bool) -> Result<Vec<Shell>, Error> {
    // A patch is connected through edges that have just two faces, so its winding is beyond doubt.
    let patches = Groups::new(&faces, |around| around == 2);
    let manifold = patches.manifold;
    let (mut closed, mut rest) = (Vec::new(), Vec::new());
    for mut patch in patches.split(&faces) {
        if 2 * patch.iter().filter(|face| face.sense < 0).count() > patch.len() {
            patch.iter_mut().for_each(|face| face.sense = -face.sense);
        }
        match closure(mesh, &patch).winding() {
            Ok(_) => closed.push((patch, manifold)),
            Err(_) => rest.extend(patch),
        }
    }
    if !rest.is_empty() {
        closed.push((rest, false));
    }
    let shell = |(faces, manifold): (Vec<Face>, bool)| {
        if closure(mesh, &faces).winding()? == Winding::Mixed {
            return Err(Error::MixedWinding);
        }
        let reversed = faces.iter().filter(|face| face.sense < 0).count();
        Ok(Shell { faces, reversed, doubled, manifold })
    };
    closed.into_iter().map(shell).collect()
}

/// Drops each shell that has the same faces as an earlier one, which then counts as doubled if the
/// two are wound against each other.
fn without_repeats(shells: Vec<Shell>) -> Vec<Shell> {
    let mut kept = Vec::<Shell>::new();
    let mut known = alloc::collections::BTreeMap::new();
    for shell in shells {
        let mut faces: Vec<_> = shell.faces.iter().map(|face| (face.key(), face.turn())).collect();
        faces.sort_unstable();
        let turn = faces.first().is_some_and(|first| first.1);
        let keys: Vec<_> = faces.into_iter().map(|face| face.0).collect();
        let &mut (place, first_turn) = known.entry(keys).or_insert((kept.len(), turn));
        match kept.get_mut(place) {
            Some(earlier) => earlier.doubled |= turn != first_turn,
            None => kept.push(shell),
        }
    }
    kept
}
