//! The separation of two convex pieces: picks the solver, and turns its estimate into bounds.

use super::difference::{Difference, Estimate};
use super::gjk::{self, Ending};
use super::simplex::Simplex;
use super::{Goal, Separation, closed_form, epa, polish};
use crate::budget::{Halt, Work, price};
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
    let (size_a, size_b) = (a.convex.core_size(), b.convex.core_size());
    let (swap, size) = (size_b > size_a, min(size_a + a.convex.radius, size_b + b.convex.radius));
    let (large, small, hint) = if swap { (b, a, -goal.hint) } else { (a, b, goal.hint) };
    let found = solve(large, small, hint, size, goal);
    if swap { found.swapped() } else { found }
}

/// `size` is the smaller shape's.
#[inline(always)]
fn solve(a: &Piece, b: &Piece, hint: Vec3, size: f32, goal: &Goal) -> Separation {
    let b_in_a = a.frame.local(&b.frame);
    let radii = a.convex.radius + b.convex.radius;
    let turned_lengths = b.convex.extent.abs_sum() + a.magnitude + b.magnitude;
    let lengths = a.convex.extent.abs_sum() + turned_lengths;
    // Scaled by a power of two to about 1, no product overflows or vanishes, whatever the unit.
    let unit = power_of_two_below(lengths);
    let shrink = 1.0 / unit;
    let coordinates = a.convex.extent.max_element()
        + b.convex.extent.max_element()
        + b_in_a.origin.abs().max_element();
    let (iterations, step_price) = match goal.work.left() {
        None => (goal.iterations, 0),
        Some(left) => {
            // One step is always allowed, so that there is a direction and a bound to report.
            let price = step_price(a, b);
            (goal.iterations.min(left / price).max(1), price)
        }
    };
    let mut difference = Difference {
        a: &a.convex,
        b: &b.convex,
        b_in_a,
        shrink,
        tolerance: (RELATIVE_TOLERANCE * size + NOISE * coordinates) * shrink,
        rough_above: (goal.rough_above + radii) * shrink,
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
            let estimate = iterate(&mut difference, start, stop, goal, (iterations, step_price));
            // A gap rounds only with the first shape's extent along the normal, so a wide floor costs
            // nothing.
            let along = estimate.normal.abs().dot(a.convex.extent);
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
fn iterate(
    difference: &mut Difference,
    start: Vec3,
    stop: (f32, f32),
    goal: &Goal,
    (allowed, step_price): (u32, u32),
) -> Estimate {
    let mut simplex = Simplex::EMPTY;
    let (mut estimate, ending) = gjk::run(difference, &mut simplex, start, stop);
    if step_price > 0 {
        goal.work.spend((allowed - difference.iterations).saturating_mul(step_price));
    }
    // A test against a margin that is not negative needs no depth, and takes doubt as touching.
    if let Some(Depth(deepen)) = goal.depth.filter(|_| ending != Ending::Done && !(stop.0 >= 0.0)) {
        deepen(difference, &simplex, &mut estimate, (goal.work, step_price));
    }
    estimate
}

/// The solvers for overlaps. A query names them in its [`Goal`], so that firmware which asks only
/// whether shapes are apart does not link them.
#[derive(Clone, Copy)]
pub(crate) struct Depth(fn(&mut Difference, &Simplex, &mut Estimate, (Work, u32)));

impl Depth {
    pub const SOLVER: Self = Self(deepen);
}

fn deepen(
    difference: &mut Difference,
    simplex: &Simplex,
    estimate: &mut Estimate,
    (work, step_price): (Work, u32),
) {
    let step_price = step_price.saturating_add(price::DEPTH_STEP);
    let allowed = work.left().map_or(u32::MAX, |left| left / step_price).min(difference.iterations);
    difference.iterations = allowed;
    let mut leads = epa::Leads::new();
    if estimate.gap > 0.0 || !epa::run(difference, simplex, estimate, &mut leads) {
        polish::run(difference, estimate, &mut leads);
    }
    work.spend(allowed.saturating_sub(difference.iterations).saturating_mul(step_price));
}

/// What one step of GJK costs for this pair.
#[inline(never)]
fn step_price(a: &Piece, b: &Piece) -> u32 {
    price::SOLVER_STEP
        .saturating_add(a.convex.support_price())
        .saturating_add(b.convex.support_price())
}

/// [`convex_pair`] as part of a search, which ends if the budget does not cover it.
#[inline]
pub(crate) fn paid_pair(a: &Piece, b: &Piece, goal: &Goal) -> Result<Separation, Halt> {
    let Some(left) = goal.work.left() else { return Ok(convex_pair(a, b, goal)) };
    // A closed form costs no more than one step.
    let step = step_price(a, b);
    goal.work.pay(if left > price::SOLVE.saturating_add(step) {
        price::SOLVE
    } else {
        u32::MAX
    })?;
    let before = goal.work.left();
    let found = convex_pair(a, b, goal);
    if goal.work.left() == before {
        goal.work.spend(step);
    }
    // A solver that was cut short is better run again from its start, if there is a next time.
    if goal.work.can_resume() && goal.work.left() < Some(step) {
        goal.work.pay(u32::MAX)?;
    }
    Ok(found)
}
