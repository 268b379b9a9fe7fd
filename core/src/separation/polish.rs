//! Climbs to the best normal where GJK or EPA could not make their bounds meet.
//!
//! Move the second shape along a trial normal until it is just clear, and GJK finds a normal that
//! is at least as good and that lies on any ridge of the gap function nearby. A compass search over
//! trial normals then walks along the ridge. This raises the lower bound; the upper one stays.

use super::difference::{Difference, Estimate, Vertex};
use super::gjk::{self, Ending};
use super::simplex::Simplex;
use crate::math::{Vec3, min};

/// How far clear the shape is moved, in tolerances: enough for GJK to be well conditioned.
const CLEARANCE: f32 = 256.0;

/// The first and last strides, in radians. A normal off by the last costs little even on a needle.
const FIRST_STRIDE: f32 = 0.4;
const LAST_STRIDE: f32 = 0.001;

/// Steps taken from each lead: enough to land on a flat face near it.
const LEAD_STEPS: u32 = 2;

/// A gain below this share of the tolerance is noise, and is not followed.
const LEAST_GAIN: f32 = 1.0 / 16.0;

/// Bounds the walk where the caller allows any number of iterations.
const MAX_STRIDES: u32 = 64;

#[cold]
pub(super) fn run(difference: &mut Difference, estimate: &mut Estimate, leads: &[Vec3]) {
    climb(difference, estimate, leads);
}

/// `None` once the iterations have run out.
fn climb(difference: &mut Difference, estimate: &mut Estimate, leads: &[Vec3]) -> Option<()> {
    let tolerance = difference.tolerance;
    project(difference, estimate.normal, estimate, tolerance)?;
    // An overlap can have many ways out that are nearly as short as the shortest.
    for &lead in leads {
        (0..LEAD_STEPS).try_fold(lead, |trial, _| project(difference, trial, estimate, 0.0))?;
    }
    let mut stride = FIRST_STRIDE;
    let mut heading = estimate.normal.perpendicular();
    for _ in 0..MAX_STRIDES {
        if stride < LAST_STRIDE || estimate.upper - estimate.gap <= 2.0 * tolerance {
            break;
        }
        let (from, before) = (estimate.normal, estimate.gap);
        let side = from.cross(heading).try_normalize()?;
        let ahead = side.cross(from);
        for way in [ahead, side, -side, -ahead] {
            project(difference, (from + way * stride).try_normalize()?, estimate, 0.0)?;
            if estimate.gap > before + LEAST_GAIN * tolerance {
                break;
            }
        }
        if estimate.gap > before + LEAST_GAIN * tolerance {
            heading = estimate.normal - from;
        } else {
            (stride, heading) = (0.5 * stride, ahead + side);
        }
    }
    project(difference, estimate.normal, estimate, tolerance).map(drop)
}

/// Finds the normal that `trial` leads to, and takes it unless its gap is narrower by `give`: its
/// points lie along it, which those of a bare support point do not.
fn project(
    difference: &mut Difference,
    trial: Vec3,
    estimate: &mut Estimate,
    give: f32,
) -> Option<Vec3> {
    let (_, gap) = difference.probe_rarely(trial, &mut { *estimate })?;
    let shift = trial * (CLEARANCE * difference.tolerance - gap);
    let mut moved = *difference;
    moved.b_in_a.origin += shift / difference.shrink;
    let mut simplex = Simplex::EMPTY;
    let (found, ending) =
        gjk::run(&mut moved, &mut simplex, trial, (f32::NEG_INFINITY, f32::INFINITY));
    difference.iterations = moved.iterations;
    let nearest =
        if ending == Ending::Done || simplex.len == 4 { found.witness } else { simplex.witness() };
    let witness = Vertex { point: nearest.point - shift, ..nearest };
    let (_, gap) = difference.probe_rarely(found.normal, &mut { *estimate })?;
    estimate.upper = min(witness.point.length(), estimate.upper);
    if gap > estimate.gap - give {
        estimate.settle(gap, found.normal, witness);
    }
    Some(found.normal)
}
