//! Finds a hull's support point among a few vertices, in place of all of them.
//!
//! Directions are sorted into the cells of a cube map, and each cell lists every vertex that is
//! farthest for some direction in it. Unlike hill climbing, this cannot stall on a flat face, so the
//! bounds of a query stay proven.
//!
//! The table is the cells along a face's side; then where each cell's list starts, and where the
//! last one ends; then the lists. Baked models store it, so this layout is part of their version 1.

use crate::Vec3;
use crate::shape::convex::farthest;

/// The vertices to try for `direction`, or `None` to try them all.
#[inline(always)]
pub(super) fn candidates(table: &[u16], direction: Vec3) -> Option<&[u16]> {
    let side = u32::from(*table.first()?);
    let axes = direction.abs().max_axis().last();
    let (axis, major, u, v) =
        (axes[2] as u32, direction[axes[2]], direction[axes[0]], direction[axes[1]]);
    let half = 0.5 * side as f32;
    let per_unit = half / major.abs();
    let step = |across: f32| ((across * per_unit + half) as u32).min(side.saturating_sub(1));
    let cell = ((2 * axis + u32::from(major < 0.0)) * side + step(u)) * side + step(v);
    let &[start, end] = table.get(1 + cell as usize..)?.first_chunk()?;
    table.get(usize::from(start)..usize::from(end))
}

/// The longest list in the table, or with no table the number of vertices.
pub(super) const fn most_tried(table: &[u16], vertices: usize) -> u32 {
    let [side, rest @ ..] = table else { return vertices as u32 };
    let (mut starts, mut cells, mut most) = (rest, 6 * *side as u64 * *side as u64, 0);
    while let ([start, later @ ..], 1..) = (starts, cells) {
        if let [end, ..] = later
            && end.saturating_sub(*start) > most
        {
            most = end.saturating_sub(*start);
        }
        (starts, cells) = (later, cells - 1);
    }
    most as u32
}

/// Whether each cell lists every vertex that can be farthest in it, to within rounding of `size`.
pub(super) fn is_sound(table: &[u16], vertices: &[Vec3], size: f32) -> bool {
    let Some((&side, rest)) = table.split_first() else { return true };
    let side = usize::from(side);
    let Some(starts) = rest.get(..=6 * side * side).filter(|_| (1..=MAX_SIDE).contains(&side))
    else {
        return false;
    };
    starts.array_windows().enumerate().all(|(cell, &[start, end])| {
        let Some(listed) = table.get(usize::from(start)..usize::from(end)) else { return false };
        let rivals = listed.iter().filter_map(|&index| vertices.get(usize::from(index)));
        let square = cell_corners(cell, side);
        let leader = farthest(rivals.clone(), square[0] + square[2]);
        let leads = square.map(|corner| leader.dot(corner) + LEAST_LEAD * size);
        // Nearly every vertex trails the one that leads in the middle of the cell, at all four corners.
        let trails = |vertex: &&Vec3| {
            square.iter().zip(leads).all(|(corner, lead)| vertex.dot(*corner) <= lead)
        };
        let unlisted = (0..).zip(vertices).filter(|(index, vertex)| {
            !trails(vertex) && !listed.iter().any(|&own| usize::from(own) == *index)
        });
        unlisted.map(|(_, vertex)| vertex).all(|&vertex| {
            // Cut the cell down to the directions in which this vertex beats all that are listed.
            let mut wins = Polygon::from_array(square);
            rivals.clone().any(|&rival| {
                keep_above(&mut wins, vertex - rival, LEAST_LEAD * size);
                wins.is_empty()
            })
        })
    })
}

/// A cell for each vertex or so keeps the lists near five long, until 16 bits run out.
const MAX_SIDE: usize = 32;

/// A vertex that leads by less than this share of the hull's size is only tied, given rounding.
const LEAST_LEAD: f32 = 2.0 * f32::EPSILON;

/// Directions in one face of the cube. Each cut adds at most one corner, and few cuts add any.
type Polygon = heapless::Vec<Vec3, 24>;

fn cell_corners(cell: usize, side: usize) -> [Vec3; 4] {
    let (face, u, v) = (cell / (side * side), cell / side % side, cell % side);
    let across = |step: usize| 2.0 * step as f32 / side as f32 - 1.0;
    [(u, v), (u + 1, v), (u + 1, v + 1), (u, v + 1)].map(|(u, v)| {
        let (major, u, v) = (if face % 2 == 0 { 1.0 } else { -1.0 }, across(u), across(v));
        match face / 2 {
            0 => Vec3::new(major, u, v),
            1 => Vec3::new(v, major, u),
            _ => Vec3::new(u, v, major),
        }
    })
}

/// Keeps the directions along which `lead` is more than `least`. With no room, it keeps them all.
fn keep_above(polygon: &mut Polygon, lead: Vec3, least: f32) {
    if polygon.iter().all(|corner| lead.dot(*corner) <= least) {
        return polygon.clear();
    }
    let mut kept = Polygon::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (here, there) = (lead.dot(from) - least, lead.dot(to) - least);
        let crossing =
            ((here > 0.0) != (there > 0.0)).then(|| from + (to - from) * (here / (here - there)));
        for corner in (here > 0.0).then_some(from).into_iter().chain(crossing) {
            if kept.push(corner).is_err() {
                return;
            }
        }
    }
    *polygon = kept;
}

#[cfg(feature = "alloc")]
pub(super) use building::build;

#[cfg(feature = "alloc")]
mod building {
    use alloc::{vec, vec::Vec};

    use super::MAX_SIDE;
    use crate::Vec3;

    /// With so few vertices, trying them all beats finding the cell.
    const FEW_VERTICES: usize = 16;
    /// Each vertex's cone of directions is widened by this angle, far more than any rounding here.
    const WIDENING: f32 = 1e-4;
    /// Leaving out a neighbour only widens the cone, so the apex of a fine cone needs no more.
    const MAX_NEIGHBORS: usize = 64;

    /// The table, or nothing if it would not help or not fit.
    pub fn build(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<u16> {
        if vertices.len() <= FEW_VERTICES || vertices.len() > usize::from(u16::MAX) {
            return Vec::new();
        }
        let mut neighbors = vec![Vec::new(); vertices.len()];
        for &[a, b, c] in triangles {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                neighbors[from as usize].push(vertices[to as usize]);
            }
        }
        let side = (vertices.len() / 6).isqrt().clamp(2, MAX_SIDE);
        let mut cells = vec![Vec::new(); 6 * side * side];
        for (index, (&vertex, neighbors)) in (0..).zip(vertices.iter().zip(&neighbors)) {
            let some = neighbors.iter().step_by(neighbors.len().div_ceil(MAX_NEIGHBORS).max(1));
            let edges: Vec<_> =
                some.filter_map(|&neighbor| (vertex - neighbor).try_normalize()).collect();
            for (face, cells) in cells.chunks_mut(side * side).enumerate() {
                let cone = cone_on_face(face, &edges);
                for (u, row) in cells.chunks_mut(side).enumerate().filter(|_| !cone.is_empty()) {
                    let strip = band(&cone, Vec3::X, u, side);
                    for (v, cell) in row.iter_mut().enumerate().filter(|_| !strip.is_empty()) {
                        if !band(&strip, Vec3::Y, v, side).is_empty() {
                            cell.push(index);
                        }
                    }
                }
            }
        }
        let mut table = vec![side, cells.len() + 2];
        for cell in &cells {
            table.push(table[table.len() - 1] + cell.len());
        }
        table.extend(cells.into_iter().flatten());
        table.into_iter().map(u16::try_from).collect::<Result<_, _>>().unwrap_or_default()
    }

    /// The directions (u, v, 1) on one face of the cube along which no edge climbs.
    fn cone_on_face(face: usize, edges: &[Vec3]) -> Vec<Vec3> {
        let square =
            [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(u, v)| Vec3::new(u, v, 1.0));
        edges.iter().fold(square.to_vec(), |polygon, edge| {
            let along = |turn: usize| edge.to_array()[(face / 2 + turn) % 3];
            clip(
                &polygon,
                Vec3::new(
                    along(1),
                    along(2),
                    if face.is_multiple_of(2) { along(0) } else { -along(0) },
                ),
            )
        })
    }

    /// The part of `polygon` in one of `side` bands across `axis`.
    fn band(polygon: &[Vec3], axis: Vec3, step: usize, side: usize) -> Vec<Vec3> {
        let border = |step: usize| axis - Vec3::Z * (2.0 * step as f32 / side as f32 - 1.0);
        clip(&clip(polygon, border(step)), -border(step + 1))
    }

    fn clip(polygon: &[Vec3], inward: Vec3) -> Vec<Vec3> {
        let mut kept = Vec::new();
        for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            let (here, there) = (inward.dot(from) + WIDENING, inward.dot(to) + WIDENING);
            if here >= 0.0 {
                kept.push(from);
            }
            if (here >= 0.0) != (there >= 0.0) {
                kept.push(from + (to - from) * (here / (here - there)));
            }
        }
        kept
    }
}
