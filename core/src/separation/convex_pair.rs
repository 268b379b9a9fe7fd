//! The separation of two convex pieces: picks the solver, and turns its estimate into bounds.

use super::difference::{Difference, Estimate};
use super::gjk::{self, Ending};
use super::simplex::Simplex;
use super::{Goal, Separation, closed_form, epa, polish};
use crate::math::{Vec3, max, min, power_of_two_below};
use crate::shape::Piece;
use crate::volume::ROUNDING;

/// A solver stops when its bounds are within this share of the smaller shape's size. It is under a
/// third of the promised 1e-4, which leaves room for rounding and for swapping the shapes.
const RELATIVE_TOLERANCE: f32 = 3e-5;

/// Added for each unit of the coordinates involved: a support point is no more exact than this.
const NOISE: f32 = 1.5 * f32::EPSILON;

pub(crate) fn convex_pair(a: &Piece, b: &Piece, goal: &Goal) -> Separation {
    // In the frame of the larger core, its long faces are exact.
    let swap = b.convex.core_size() > a.convex.core_size();
    let (large, small, hint) = if swap { (b, a, -goal.hint) } else { (a, b, goal.hint) };
    let found = solve(large, small, hint, goal);
    if swap { found.swapped() } else { found }
}

#[inline(always)]
fn solve(a: &Piece, b: &Piece, hint: Vec3, goal: &Goal) -> Separation {
    let b_in_a = a.frame.local(&b.frame);
    let radii = a.convex.radius + b.convex.radius;
    let turned_lengths = b.convex.reach.abs_sum() + a.travel + b.travel;
    let lengths = a.convex.reach.abs_sum() + turned_lengths;
    // Scaled by a power of two to about 1, no product overflows or vanishes, whatever the unit.
    let unit = power_of_two_below(lengths);
    let shrink = 1.0 / unit;
    let coordinates = a.convex.reach.max_element()
        + b.convex.reach.max_element()
        + b_in_a.origin.abs().max_element();
    // One support point is always allowed, so that there is a direction and a bound to report.
    let iterations = goal.iterations.min(goal.work.left()).max(1);
    let mut difference = Difference {
        a: &a.convex,
        b: &b.convex,
        b_in_a,
        shrink,
        tolerance: (RELATIVE_TOLERANCE * min(a.convex.size(), b.convex.size())
            + NOISE * coordinates)
            * shrink,
        iterations,
    };
    let slack = ROUNDING * (lengths + radii) + f32::MIN_POSITIVE;

    let (estimate, lower_slack) =
        if let Some(estimate) = closed_form::solve(&difference, goal.holes) {
            (estimate, slack)
        } else {
            let centers =
                || b_in_a.point(b.convex.core_aabb().center()) - a.convex.core_aabb().center();
            let start =
                if hint == Vec3::ZERO { centers() * shrink } else { a.frame.local_vector(hint) };
            let stop = ((goal.below + radii) * shrink, (goal.above + radii + 2.0 * slack) * shrink);
            let estimate = iterate(&mut difference, start, stop);
            goal.work.spend(iterations - difference.iterations);
            // A gap rounds only with the first shape's extent along the normal, so a wide floor costs
            // nothing.
            let along = estimate.normal.abs().dot(a.convex.reach);
            let lost_in_scaling = f32::MIN_POSITIVE * (1.0 + unit);
            (estimate, ROUNDING * (along + turned_lengths + radii) + lost_in_scaling)
        };

    let value = estimate.gap * unit - radii;
    let normal = a.frame.vector(estimate.normal);
    let on_a = a.frame.point(estimate.witness.on_a);
    let on_b = on_a + a.frame.vector(estimate.witness.point) * unit;
    // The points are sums of a few lengths, which must not overflow either.
    if !(value - 4.0 * (lengths + radii)).is_finite() {
        return Separation::UNKNOWN;
    }
    Separation {
        value,
        lower: value - lower_slack,
        upper: max(estimate.upper * unit - radii, value) + slack,
        normal,
        point_a: on_a + normal * a.convex.radius,
        point_b: on_b - normal * b.convex.radius,
    }
}

/// GJK, then EPA if the cores overlap, then a local search if the bounds have still not met.
#[inline(always)]
fn iterate(difference: &mut Difference, start: Vec3, stop: (f32, f32)) -> Estimate {
    let mut simplex = Simplex::EMPTY;
    let (mut estimate, ending) = gjk::run(difference, &mut simplex, start, stop);
    // A test against a margin that is not negative needs no depth, and takes doubt as touching.
    if ending == Ending::Done || stop.0 >= 0.0 {
        return estimate;
    }
    let mut leads = epa::Leads::new();
    if estimate.gap > 0.0 || !epa::run(difference, &simplex, &mut estimate, &mut leads) {
        polish::run(difference, &mut estimate, &mut leads);
    }
    estimate
}
