//! The separation of two shapes, at least one of which is made of pieces.

use super::convex_pair::paid_pair;
use super::enclosed::enclosed;
use super::grid::GridPair;
use super::pairs::{PairSearch, box_gap};
use super::{Goal, Separation, facing};
use crate::budget::{Halt, Next};
use crate::math::{max, min};
use crate::shape::{Form, Piece, Placed};
use crate::volume::ROUNDING;

/// Takes the separation of two pieces, and the limit so far. There are no pieces where one shape lies
/// inside the other.
pub(crate) type Measured<'v> = dyn FnMut(Option<[&Piece; 2]>, Separation, f32) -> Next + 'v;

/// The solver for shapes that are made of pieces. Each such shape carries a pointer to it, and queries
/// call it only through that. So firmware that makes only convex shapes does not link it.
#[derive(Clone, Copy)]
pub(crate) struct Piecewise(fn(&Placed, &Placed, &Goal, &mut Measured) -> Next);

impl Piecewise {
    pub const SOLVER: Self = Self(measure_pieces);

    /// The least separation over all pairs of pieces.
    #[inline(never)]
    pub(super) fn least(self, a: &Placed, b: &Placed, goal: &Goal) -> Separation {
        // All that is known of the pairs that the search passes over is that they are beyond its limit.
        let beyond = min(goal.above.next_up(), f32::MAX);
        let mut least = Separation { value: beyond, lower: beyond, ..Separation::FAR };
        let searched = self.0(a, b, goal, &mut |_, found, limit| {
            least = least.least(found);
            if least.lower > goal.below { Ok(min(limit, least.value)) } else { Err(Halt::Stopped) }
        });
        if let Some(bound) = searched.err().and_then(Halt::unvisited) {
            least.lower = min(bound, least.lower);
            // If no pair was measured, the bound is the best estimate that there is.
            if !least.upper.is_finite() {
                least.value = max(least.lower, 0.0);
            }
        }
        least
    }
}

impl core::fmt::Debug for Piecewise {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("..")
    }
}

/// Measures each pair of pieces of any two shapes that may be within the limit, which starts as
/// `goal.above`.
pub(crate) fn measure(a: &Placed, b: &Placed, goal: &Goal, visit: &mut Measured) -> Next {
    match (a.shape.form(), b.shape.form()) {
        (Form::Convex(of_a), Form::Convex(of_b)) => {
            let (a, b) = (&a.piece(of_a), &b.piece(of_b));
            visit(Some([a, b]), paid_pair(a, b, goal)?, goal.above)
        }
        (of_a, of_b) => {
            of_a.piecewise().or(of_b.piecewise()).ok_or(Halt::Corrupt)?.0(a, b, goal, visit)
        }
    }
}

fn measure_pieces(a: &Placed, b: &Placed, goal: &Goal, visit: &mut Measured) -> Next {
    // The depth of an overlap of covers rules nothing out, so it is not looked for.
    let of_covers = |a: &Piece, b: &Piece, above: f32| {
        // Nor is an exact gap, if the pieces' own may be rough.
        let rough_above = if goal.rough_above.is_finite() { 0.0 } else { goal.rough_above };
        let goal = Goal { above, below: max(goal.below, 0.0), rough_above, ..*goal };
        paid_pair(a, b, &goal).map_or(f32::NEG_INFINITY, |found| found.lower)
    };
    let search = PairSearch { of_covers: Some(&of_covers), ..PairSearch::by_gap(goal.work) };
    let by_pieces = PairSearch { shortcut: goal.shortcut, ..search };
    search.parts(a, b, goal.above, &mut |a, b, mut limit| {
        if let Some(pair) = GridPair::of(a, b) {
            return pair.measure(&Goal { above: limit, ..*goal }, visit);
        }
        // The shortcut pays only where a gap is measured, and it keeps no account of its work.
        if goal.below < goal.above && goal.work.left().is_none() {
            let mut measure = |a: &Piece, b: &Piece, limit: f32| {
                visit(Some([a, b]), paid_pair(a, b, &Goal { above: limit, ..*goal })?, limit)
            };
            if let Some(searched) = facing::search(a, b, (goal.hint, search), limit, &mut measure) {
                return searched;
            }
        }
        let may_enclose = goal.may_enclose && (a.shape.has_inside() || b.shape.has_inside());
        // One shape may be as deep in the other as their boxes allow.
        let deepest =
            || box_gap(&a.loose_aabb(), &b.loose_aabb()) - ROUNDING * (a.magnitude + b.magnitude);
        // First come the surfaces, and then whether either shape is inside the other.
        let searched = goal.work.each(0..if may_enclose { 3 } else { 1 }, |phase| {
            let inside = match phase {
                0 => {
                    let mut hint = goal.hint;
                    limit = by_pieces.pieces_of_parts(a, b, limit, &mut |a, b, limit| {
                        let shortcut = goal.shortcut.filter(|it| it.is_open());
                        if let Some(next) = shortcut.and_then(|it| it.settle([a, b], [false; 2])) {
                            return Ok(next);
                        }
                        let found = paid_pair(a, b, &Goal { above: limit, hint, ..*goal })?;
                        // The next piece is usually a neighbour, and apart along much the same direction. An
                        // exact answer does without that, so that it is the same whichever pieces came before.
                        if goal.rough_above.is_finite() {
                            hint = found.normal;
                        }
                        visit(Some([a, b]), found, limit)
                    })?;
                    None
                }
                1 => enclosed(a, b, goal)?,
                _ => enclosed(b, a, goal)?.map(Separation::swapped),
            };
            if let Some(inside) = inside {
                let lower = if inside.upper.is_finite() {
                    min(inside.lower, deepest())
                } else {
                    min(deepest(), 0.0)
                };
                limit = visit(None, Separation { lower, ..inside }, limit)?;
            }
            Ok(())
        });
        searched
            .map(|()| limit)
            .map_err(|halt| if may_enclose { halt.leaving(deepest()) } else { halt })
    })
}
