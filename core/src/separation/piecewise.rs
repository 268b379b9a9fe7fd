//! The separation of two shapes, at least one of which is made of pieces.

use super::enclosed::enclosed_part;
use super::pairs::{PairSearch, box_gap};
use super::{Goal, Separation, convex_pair};
use crate::budget::Halt;
use crate::math::{max, min};
use crate::shape::{Form, Piece, Pieces, Placed};
use crate::volume::ROUNDING;

/// The solver for shapes that are made of pieces. Each such shape carries a pointer to it, and queries
/// call it only through that. So firmware that makes only convex shapes does not link it.
#[derive(Clone, Copy)]
pub(crate) struct Piecewise(pub(super) fn(&Placed, &Placed, &Goal) -> Separation);

impl Piecewise {
    pub const SOLVER: Self = Self(solve);
}

impl core::fmt::Debug for Piecewise {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("..")
    }
}

fn solve(a: &Placed, b: &Placed, goal: &Goal) -> Separation {
    // All that is known of the pairs that the search passes over is that they are beyond its limit.
    let beyond = min(goal.above.next_up(), f32::MAX);
    let mut least = Separation { value: beyond, lower: beyond, ..Separation::FAR };
    let mut keep = |found: Separation, limit: f32| {
        least = least.least(found);
        if least.lower > goal.below { Ok(min(limit, least.value)) } else { Err(Halt::Stopped) }
    };
    // The depth of an overlap of covers rules nothing out, so it is not looked for.
    let of_covers = |a: &Piece, b: &Piece, above: f32| {
        convex_pair(a, b, &Goal { above, below: max(goal.below, 0.0), ..*goal }).lower
    };
    let search = PairSearch { of_covers: Some(&of_covers), ..PairSearch::by_gap(goal.work) };
    let searched = search.parts(a, b, goal.above, &mut |a, b, limit| {
        let surfaces = search.pieces_of_parts(a, b, limit, &mut |a, b, limit| {
            keep(convex_pair(a, b, &Goal { above: limit, ..*goal }), limit)
        });
        if !is_solid_mesh(a) && !is_solid_mesh(b) {
            return surfaces;
        }
        // Until the inside test is done, one shape may be as deep in the other as their boxes allow.
        let boxes = || box_gap(&a.aabb(), &b.aabb()) - ROUNDING * (a.travel + b.travel);
        let mut limit = surfaces.map_err(|halt| halt.leaving(boxes()))?;
        if let Some(inside) =
            enclosed_part(a, b, goal.work).map_err(|halt| halt.leaving(boxes()))?
        {
            limit = keep(Separation { lower: min(inside.lower, boxes()), ..inside }, limit)?;
        }
        Ok(limit)
    });
    match searched.err().and_then(Halt::unvisited) {
        None => least,
        Some(bound) => {
            let lower = min(bound, least.lower);
            // If no pair was measured, the bound is the best estimate that there is.
            let value = if least.upper.is_finite() { least.value } else { max(lower, 0.0) };
            Separation { lower, value, ..least }
        }
    }
}

fn is_solid_mesh(part: &Placed) -> bool {
    matches!(part.shape.form(), Form::Pieces(Pieces::Triangles(mesh)) if mesh.is_solid())
}
