//! Improves a normal until no better one is nearby.
//!
//! Move the second shape along a trial normal until it is just clear, and GJK finds a normal that is
//! at least as good. If the gap has a ridge nearby, as it does at a flat face or a straight edge, that
//! normal lies on it. A compass search over trial normals then walks along the ridge.
//!
//! Each function returns `None` once the iterations have run out.

use super::LEAST_GAIN;
use crate::math::{Vec3, min};
use crate::separation::difference::{Difference, Estimate, Vertex};
use crate::separation::gjk::{self, Ending};
use crate::separation::simplex::Simplex;

/// How far clear the shape is moved, in tolerances: enough for GJK to be well conditioned.
const CLEARANCE: f32 = 256.0;

/// The first and last strides, in radians. A normal off by the last costs little even on a needle.
const FIRST_STRIDE: f32 = 0.4;
const LAST_STRIDE: f32 = 0.001;

/// Steps taken from each lead: enough to land on a flat face near it.
const LEAD_STEPS: u32 = 2;

/// Bounds the walk where the caller allows any number of iterations.
const MAX_STRIDES: u32 = 64;

/// The gap that may be given up, in tolerances, for a normal that comes with its witness points. GJK
/// stops within one tolerance of the best gap, and rounding may take as much again.
pub(super) const WITNESS_COST: f32 = 2.0;

/// The best normals of a scan, with their gaps, the widest first. A dozen were enough for every round
/// hull and ellipsoid that the tests make.
pub(super) struct Shortlist([(f32, Vec3); 12]);

impl Shortlist {
    pub const EMPTY: Self = Self([(f32::NEG_INFINITY, Vec3::ZERO); _]);

    #[inline(never)]
    pub fn offer(&mut self, gap: f32, normal: Vec3) {
        let mut entry = (gap, normal);
        for place in &mut self.0 {
            if entry.0 > place.0 {
                core::mem::swap(place, &mut entry);
            }
        }
    }

    /// Takes a few steps from each.
    #[inline(never)]
    pub fn follow(&self, difference: &mut Difference, estimate: &mut Estimate) -> Option<()> {
        let mut listed = self.0.iter().filter(|(gap, _)| gap.is_finite());
        listed.try_for_each(|&(_, normal)| follow(difference, estimate, normal))
    }
}

/// Takes a few steps from `lead`.
#[inline(never)]
pub(super) fn follow(
    difference: &mut Difference,
    estimate: &mut Estimate,
    lead: Vec3,
) -> Option<()> {
    (0..LEAD_STEPS).try_fold(lead, |trial, _| project(difference, trial, estimate, 0.0)).map(drop)
}

/// Tries a stride to each side of the best normal, and halves the stride whenever none gains.
pub(super) fn walk(difference: &mut Difference, estimate: &mut Estimate) -> Option<()> {
    let least_gain = LEAST_GAIN * difference.tolerance;
    let mut stride = FIRST_STRIDE;
    let mut heading = estimate.normal.perpendicular();
    for _ in 0..MAX_STRIDES {
        if stride < LAST_STRIDE || difference.bounds_meet(estimate) {
            break;
        }
        let (from, before) = (estimate.normal, estimate.gap);
        let side = from.cross(heading).try_normalize()?;
        let ahead = side.cross(from);
        for way in [ahead, side, -side, -ahead] {
            project(difference, (from + way * stride).try_normalize()?, estimate, 0.0)?;
            if estimate.gap > before + least_gain {
                break;
            }
        }
        if estimate.gap > before + least_gain {
            heading = estimate.normal - from;
        } else {
            // Turning the compass by 45° keeps a ridge from hiding between two of its points.
            (stride, heading) = (0.5 * stride, ahead + side);
        }
    }
    Some(())
}

/// Gives `estimate` two points that face each other along its normal. Those of a bare support point
/// can be anywhere on a flat face.
pub(super) fn find_witness(difference: &mut Difference, estimate: &mut Estimate) -> Option<()> {
    project(difference, estimate.normal, estimate, WITNESS_COST * difference.tolerance).map(drop)
}

/// Finds the normal that `trial` leads to. `estimate` takes it and its points, unless its gap is
/// narrower by `allowed_loss` or more.
fn project(
    difference: &mut Difference,
    trial: Vec3,
    estimate: &mut Estimate,
    allowed_loss: f32,
) -> Option<Vec3> {
    let shift = trial * (CLEARANCE * difference.tolerance - difference.gap_along(trial)?);
    let mut moved = *difference;
    moved.b_in_a.origin += shift / difference.shrink;
    let mut simplex = Simplex::EMPTY;
    let (found, ending) = gjk::run(&mut moved, &mut simplex, trial, gjk::NO_LIMITS);
    difference.iterations = moved.iterations;
    let nearest =
        if ending == Ending::Done || simplex.len == 4 { found.witness } else { simplex.witness() };
    let witness = Vertex { point: nearest.point - shift, ..nearest };
    let gap = difference.gap_along(found.normal)?;
    estimate.upper = min(witness.point.length(), estimate.upper);
    if gap > estimate.gap - allowed_loss {
        estimate.settle(gap, found.normal, witness);
    }
    Some(found.normal)
}
