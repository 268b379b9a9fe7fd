//! Shapes that lie inside a mesh marked solid, where no triangle need be near them.
//!
//! The value is minus the distance that takes the shape out by the way that is nearest to its middle.
//! The true depth is at least the distance from the middle to any triangle, which gives `upper`. It is at
//! most the distance that parts the two shapes' boxes, which the caller puts into `lower`.

use super::mesh_point::{nearest_on_mesh, way_outside};
use super::pairs::PairSearch;
use super::{Goal, Separation};
use crate::budget::{Halt, Work, price};
use crate::bvh::{MISS, overlap_cost};
use crate::math::{Vec3, max, min};
use crate::shape::{Form, Mesh, Piece, Pieces, Placed};
use crate::volume::{Aabb, ROUNDING};

/// Whether a piece of one shape has its middle inside a solid mesh of the other. In doubt, it has.
pub(crate) fn is_enclosed(a: &Placed, b: &Placed) -> bool {
    let search = PairSearch::by_gap(Work::UNLIMITED);
    let searched = search.parts(a, b, 0.0, &mut |a, b, limit| {
        enclosed(a, b, &Goal::GAP)?
            .or(enclosed(b, a, &Goal::GAP)?)
            .map_or(Ok(limit), |_| Err(Halt::Stopped))
    });
    searched.is_err()
}

/// The overlap, if `outer` is a solid mesh with the middle of a piece of `inner` inside it.
pub(super) fn enclosed(
    outer: &Placed,
    inner: &Placed,
    goal: &Goal,
) -> Result<Option<Separation>, Halt> {
    let work = goal.work;
    let solid = match outer.shape.form() {
        Form::Pieces(Pieces::Triangles(mesh)) if mesh.is_solid() => mesh,
        _ => return Ok(None),
    };
    work.pay(price::SHAPE_PAIR)?;
    let try_piece = |piece: &Piece| {
        // The middle takes six support points.
        work.pay(piece.convex.support_price().saturating_mul(6).saturating_add(price::SOLVE))?;
        let middle = outer.frame.local_point(piece.frame.point(piece.convex.middle()));
        // A ball whose centre is on a face is as deep to either side of the triangle, and only the
        // solid knows which way is out.
        let is_ball = piece.convex.is_point() && goal.depth.is_some() && work.left().is_none();
        let is_inside = solid.contains(middle, work)? || is_ball && is_on_surface(solid, middle)?;
        Ok(match is_inside {
            true if goal.depth.is_some() => Some(way_out(solid, outer, piece, middle, work)?),
            true => Some(Separation::UNKNOWN),
            false => None,
        })
    };
    let pieces = match inner.shape.form() {
        Form::Convex(convex) => return try_piece(&inner.piece(convex)),
        Form::Pieces(pieces) => pieces,
        Form::Parts(_) => return Err(Halt::Corrupt),
    };
    // The pieces need not be connected, so each one that is within the solid's box is tried.
    let region = Pieces::Triangles(solid).bounds().transformed(&inner.frame.local(&outer.frame));
    let cost = |stored: &Aabb| overlap_cost(&region, &pieces.scaled(stored));
    let mut found = None;
    let searched = pieces.tree().search(MISS, work, cost, |item, limit| {
        found = try_piece(&pieces.piece(item, inner, &mut None)?)?;
        if found.is_none() { Ok(limit) } else { Err(Halt::Stopped) }
    });
    searched.or_else(|halt| if halt == Halt::Stopped { Ok(()) } else { Err(halt) })?;
    Ok(found)
}

fn is_on_surface(solid: &Mesh, point: Vec3) -> Result<bool, Halt> {
    // This is more than the rounding of any one triangle.
    let reach = 8.0 * ROUNDING * Pieces::Triangles(solid).bounds().extent().max_element();
    let wall = nearest_on_mesh(solid, point, reach, Work::UNLIMITED)?;
    Ok(wall.is_some_and(|wall| wall.is_on_surface()))
}

/// `middle` is the piece's, in the mesh's own frame.
#[inline(never)]
fn way_out(
    solid: &Mesh,
    outer: &Placed,
    piece: &Piece,
    middle: Vec3,
    work: Work,
) -> Result<Separation, Halt> {
    let Some(wall) = nearest_on_mesh(solid, middle, f32::MAX, work)? else {
        return Ok(Separation::UNKNOWN);
    };
    // Looking past buried faces has no price, so a query with a budget stops at the first wall.
    let looks_past = solid.may_bury_faces() && work.left().is_none();
    let past = if looks_past { way_outside(solid, middle, &wall)? } else { None };
    let door = past.as_ref().unwrap_or(&wall);
    let (normal, exit) =
        (outer.frame.vector(door.normal(solid, true)), outer.frame.point(door.point));
    let last = piece.support(-normal);
    // On the surface a triangle gives the same depth with either normal, and this one must win.
    let tie = if door.is_on_surface() && piece.convex.is_point() { door.rounding } else { 0.0 };
    let value = min((last - exit).dot(normal), -door.distance) - tie;
    let slack = max(wall.rounding, door.rounding)
        + ROUNDING * (outer.magnitude + piece.magnitude + piece.convex.extent.abs_sum());
    if !(value - slack).is_finite() {
        return Ok(Separation::UNKNOWN);
    }
    Ok(Separation {
        value,
        lower: value - slack,
        upper: max(slack + tie - wall.distance, value),
        normal,
        point_a: exit,
        point_b: last,
    })
}
