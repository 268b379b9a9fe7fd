//! Shapes that lie inside a mesh marked solid, where no triangle need be near them.
//!
//! The value is minus the distance that takes the shape out through the wall nearest to its middle.
//! The bounds hold the true depth: it is at least the distance from the middle to that wall, and at
//! most what parts the two boxes.

use super::{Goal, POINT, Piece, Separation, between_surfaces, box_gap};
use crate::bvh::{self, MISS, overlap_cost};
use crate::math::{Transform, Vec3, max, min};
use crate::shape::{Convex, Element, Mesh, Placed};
use crate::volume::ROUNDING;

/// The overlap, if a part of one shape has its middle inside a solid mesh of the other.
pub(crate) fn enclosed(a: &Placed, b: &Placed) -> Option<Separation> {
    let both = [within_any(a, b), within_any(b, a).map(Separation::swapped)];
    both.into_iter().flatten().reduce(Separation::least)
}

fn within_any(outer: &Placed, inner: &Placed) -> Option<Separation> {
    let mut least = None::<Separation>;
    for outer in outer.parts() {
        let Element::Mesh(mesh) = outer.element() else { continue };
        for inner in inner.parts().filter(|_| mesh.is_solid()) {
            let Some(found) = within(mesh, &outer, &inner) else { continue };
            let boxes =
                box_gap(&outer.aabb(), &inner.aabb()) - ROUNDING * (outer.travel + inner.travel);
            let found = Separation { lower: min(found.lower, boxes), ..found };
            least = Some(least.map_or(found, |least| least.least(found)));
        }
    }
    least
}

fn within(solid: &Mesh, outer: &Placed, inner: &Placed) -> Option<Separation> {
    let try_piece = |convex: Convex| {
        let piece = Piece { convex, frame: inner.frame, travel: inner.travel };
        let middle = inner.frame.point(convex.middle());
        solid.contains(outer.frame.local_point(middle)).then(|| way_out(outer, &piece, middle))
    };
    let mesh = match inner.element() {
        Element::Convex(convex) => return try_piece(convex),
        Element::Mesh(mesh) => mesh,
    };
    // A mesh may be in several bits, so every triangle in reach is tried.
    let reach = solid.bounds().transformed(&inner.frame.local(&outer.frame));
    let mut found = None;
    bvh::search_items(
        &mesh.nodes,
        MISS,
        |aabb| overlap_cost(&reach, aabb),
        |index, limit| {
            found = try_piece(Convex::triangle(&mesh.triangle(index)?));
            found.is_none().then_some(limit)
        },
    );
    found
}

fn way_out(outer: &Placed, piece: &Piece, middle: Vec3) -> Separation {
    let travel = piece.travel + piece.convex.reach.abs_sum();
    let probe = Placed {
        shape: &POINT,
        frame: Transform { origin: middle, ..Transform::IDENTITY },
        travel,
    };
    let wall = between_surfaces(&probe, outer, &Goal::EXACT);
    let last =
        piece.frame.point(piece.convex.outer_support(piece.frame.local_vector(-wall.normal)));
    let value = min((last - wall.point_b).dot(wall.normal), -wall.value);
    Separation {
        value,
        lower: value - (wall.upper - wall.value),
        upper: max(-wall.lower, value),
        normal: wall.normal,
        point_a: wall.point_b,
        point_b: last,
    }
}
