//! Closes the gaps that rounding leaves between faces, as where one writes a corner's 0 as 1.2e-16.
//!
//! Only vertices on an open edge are moved, so a mesh that is closed stays exactly as it is.

use hashbrown::HashMap;
use standoff_core::{Aabb, Vec3};

/// The widest gap that counts as rounding, as a share of the largest coordinate: one unit in the
/// last of the seven digits that text formats usually have.
const GAP_SHARE: f32 = 1e-6;

/// Far from zero the gap stops growing, at that of coordinates this many times the mesh's size.
const FARTHEST_IN_SIZES: f32 = 4.0;

/// A vertex moves only if it has an edge this many gaps long, so that a tiny part beside a huge
/// one keeps its shape.
const SHORTEST_EDGE_IN_GAPS: f32 = 100.0;

/// Joins vertices on open edges that are within rounding of each other. The triangles keep their
/// places, and so do the vertices that remain.
pub(super) fn close(vertices: &mut Vec<Vec3>, triangles: &mut [[u32; 3]]) {
    let Ok(bounds) = Aabb::around(vertices.iter().copied()) else { return };
    let largest = bounds.max().max(-bounds.min()).max_element();
    let size = (bounds.max() - bounds.min()).max_element();
    let gap = GAP_SHARE * largest.min(FARTHEST_IN_SIZES * size);
    if !gap.is_normal() {
        return;
    }
    let movable = movable(vertices, triangles, SHORTEST_EDGE_IN_GAPS * gap);
    if !movable.contains(&true) {
        return;
    }

    // A grid of the movable vertices that are kept. They are over a gap apart, so a cell holds few.
    let mut grid: HashMap<[i64; 3], Vec<u32>> = HashMap::new();
    let cell = |point: Vec3, shift: f32| {
        let along = |value| ((f64::from(value) + f64::from(shift)) / f64::from(2.0 * gap)).floor();
        point.to_array().map(|value| along(value) as i64)
    };
    let mut kept: Vec<Vec3> = Vec::with_capacity(vertices.len());
    let mut new_index = |(&vertex, movable): (&Vec3, bool)| {
        if movable {
            // Cells are two gaps wide, so whatever is within a gap lies in one of these eight.
            let [x, y, z] = cell(vertex, -gap);
            let cells = (0..8).map(|i| [x + (i & 1), y + (i >> 1 & 1), z + (i >> 2)]);
            let mut near = cells.filter_map(|cell| grid.get(&cell)).flatten();
            if let Some(&twin) = near.find(|&&other| span(kept[other as usize], vertex) <= gap) {
                return twin;
            }
            grid.entry(cell(vertex, 0.0)).or_default().push(kept.len() as u32);
        }
        kept.push(vertex);
        kept.len() as u32 - 1
    };
    let new_indices: Vec<u32> = vertices.iter().zip(movable).map(&mut new_index).collect();
    for index in triangles.as_flattened_mut() {
        *index = new_indices[*index as usize];
    }
    *vertices = kept;
}

/// For each vertex, whether it is on an open edge and has an edge longer than `shortest_edge`.
fn movable(vertices: &[Vec3], triangles: &[[u32; 3]], shortest_edge: f32) -> Vec<bool> {
    // A vertex takes the exclusive or of a hash of the other end of each of its edges. An edge that
    // two triangles share cancels, so only open edges leave anything.
    let hash = |index: usize| fastrand::Rng::with_seed(index as u64).u64(..);
    let mut unpaired = vec![0; vertices.len()];
    let mut has_long_edge = vec![false; vertices.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| index as usize);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            unpaired[from] ^= hash(to);
            unpaired[to] ^= hash(from);
            if span(vertices[from], vertices[to]) > shortest_edge {
                (has_long_edge[from], has_long_edge[to]) = (true, true);
            }
        }
    }
    unpaired.into_iter().zip(has_long_edge).map(|(unpaired, long)| unpaired != 0 && long).collect()
}

/// The largest difference along an axis.
fn span(a: Vec3, b: Vec3) -> f32 {
    (a - b).max(b - a).max_element()
}
