//! Finds the best normal where GJK or EPA could not make their bounds meet.
//!
//! That happens in a deep overlap with a round shape, where very many ways out are almost equally
//! short. Four things deal with it:
//!
//! - [`inner_ball`] takes the roundness out of an ellipsoid, after which EPA usually finishes.
//! - [`ring`] tries every way out around the axis of a cylinder, a cone or an ellipsoid.
//! - [`faces`] tries every face of a hull.
//! - [`climb`] improves any normal until no better one is nearby.
//!
//! The last three raise the lower bound, and seldom improve the upper one.

mod climb;
mod faces;
mod inner_ball;
mod ring;

use super::difference::{Difference, Estimate};
use super::epa::{self, Leads};
use super::gjk::{self, Ending};
use super::simplex::Simplex;
use crate::math::{Transform, Vec3, min};
use crate::shape::Convex;
use inner_ball::Shrunk;

/// A gain below this share of the tolerance is noise, and is not followed.
const LEAST_GAIN: f32 = 1.0 / 16.0;

/// The support points that the search leaves for finding the two witness points: one run of GJK, and
/// a few probes around it.
const KEPT_FOR_WITNESS: u32 = gjk::MAX_STEPS + 4;

/// One shape of the pair, for the searches that know where its kind has its ways out.
struct Side<'p> {
    convex: &'p Convex<'p>,
    frame: Transform,
    /// The pair's normal points out of the first shape (1) and into the second (-1).
    sign: f32,
}

impl Side<'_> {
    /// The pair's unit normal where this shape has the local normal `outward`.
    #[inline(never)]
    fn normal(&self, outward: Vec3) -> Option<Vec3> {
        self.frame.vector(outward * self.sign).try_normalize()
    }
}

/// Improves `estimate`. `leads` are the normals that EPA left untried.
#[cold]
pub(super) fn run(difference: &mut Difference, estimate: &mut Estimate, leads: &mut Leads) {
    let sides = [
        Side { convex: difference.a, frame: Transform::IDENTITY, sign: 1.0 },
        Side { convex: difference.b, frame: difference.b_in_a, sign: -1.0 },
    ];
    let (a, b) = (Shrunk::new(difference.a), Shrunk::new(difference.b));
    if a.radius + b.radius > 0.0 {
        solve_shrunk(difference, [&a, &b], &sides, estimate, leads);
    } else {
        search(difference, &sides, estimate, leads);
    }
}

/// Solves the pair again without the ellipsoids' inner balls, and adds those back.
fn solve_shrunk(
    difference: &mut Difference,
    [a, b]: [&Shrunk; 2],
    sides: &[Side; 2],
    estimate: &mut Estimate,
    leads: &mut Leads,
) -> Option<()> {
    let (of_a, of_b) = (a.convex(), b.convex());
    // One support point is kept to measure the result on the whole shapes.
    let iterations = difference.iterations.checked_sub(1)?;
    let mut shrunk = Difference { a: &of_a, b: &of_b, iterations, ..*difference };
    let mut simplex = Simplex::EMPTY;
    let (mut found, ending) = gjk::run(&mut shrunk, &mut simplex, estimate.normal, gjk::NO_LIMITS);
    leads.clear();
    if ending != Ending::Done
        && (found.gap > 0.0 || !epa::run(&mut shrunk, &simplex, &mut found, leads))
    {
        search(&mut shrunk, sides, &mut found, leads);
    }

    let radii = (a.radius + b.radius) * difference.shrink;
    found.witness.on_a += found.normal * a.radius;
    found.witness.point -= found.normal * radii;
    estimate.upper = min(found.upper - radii, estimate.upper);
    difference.iterations = shrunk.iterations + 1;
    let gap = difference.gap_along(found.normal)?;
    if gap > estimate.gap - climb::WITNESS_COST * difference.tolerance {
        estimate.settle(gap, found.normal, found.witness);
    }
    Some(())
}

/// Looks for a better normal until the iterations run out, then finds the points that go with it.
#[inline(never)]
fn search(difference: &mut Difference, sides: &[Side; 2], estimate: &mut Estimate, leads: &Leads) {
    let kept = difference.iterations.min(KEPT_FOR_WITNESS);
    difference.iterations -= kept;
    climb::follow(difference, estimate, estimate.normal);
    // On a curved shape the leads could use every iteration, so they get about half.
    let half = difference.iterations / 2;
    for &lead in leads {
        if difference.iterations > half {
            climb::follow(difference, estimate, lead);
        }
    }
    for side in sides {
        ring::scan(side, difference, estimate);
    }
    climb::walk(difference, estimate);
    // A hull may have more faces than there are iterations, so they come after everything else.
    for side in sides {
        let before = estimate.gap;
        faces::scan(side, difference, estimate);
        if estimate.gap > before + LEAST_GAIN * difference.tolerance {
            climb::walk(difference, estimate);
        }
    }
    difference.iterations += kept;
    climb::find_witness(difference, estimate);
}
