//! Tries the whole ring of normals that a round shape has around its axis.
//!
//! For a shape near that axis, every way out through the side is about as long as any other, and the
//! shape's own corners make many of them shorter than their neighbours. No climb from a few starts
//! is sure to find the best, but the ring has only one dimension, so all of it can be looked at.

use core::f32::consts::TAU;

use super::climb::Shortlist;
use super::{LEAST_GAIN, Side};
use crate::math::{Vec3, max, sin_cos, sqrt};
use crate::separation::difference::{Difference, Estimate};
use crate::shape::Core;

/// Between samples an angle t apart, a shape of radius r can hide a peak of r t² / 8 in the gap. With
/// this many, that is 7.5e-5 r, which is under the promised tolerance.
const SAMPLES: u16 = 256;

/// Halving a sample's angle this often exhausts the digits of an angle near a full turn.
const MAX_HALVINGS: u32 = 16;

/// The gap at one angle around the ring, and how fast it grows with the angle.
#[derive(Clone, Copy)]
struct Sample {
    angle: f32,
    normal: Vec3,
    gap: f32,
    slope: f32,
}

/// Offers `estimate` the best normal of the ring, and both ends of its axis, if `side` has one. `None`
/// once the iterations have run out.
pub(super) fn scan(
    side: &Side,
    difference: &mut Difference,
    estimate: &mut Estimate,
) -> Option<()> {
    // Every normal of the ring has the same height along the axis.
    let half = side.convex.extent;
    let (axis, fixed_height) = match side.convex.core {
        _ if difference.bounds_meet(estimate) => return Some(()),
        Core::Cylinder => (Vec3::Y, Some(0.0)),
        Core::Cone => (Vec3::Y, Some(Vec3::new(half.y, 0.5 * half.x, 0.0).try_normalize()?.y)),
        Core::Ellipsoid => (half.max_axis().unit(), None),
        _ => return Some(()),
    };
    let axis = side.normal(axis)?;
    // An ellipsoid has no straight side to fix the height, so its ring runs through the best normal.
    let height = fixed_height.unwrap_or(axis.dot(estimate.normal));
    for end in [axis, -axis] {
        difference.probe_rarely(end, estimate)?;
    }

    let first = axis.perpendicular() * sqrt(max(1.0 - height * height, 0.0));
    let (second, least_gain) = (axis.cross(first), LEAST_GAIN * difference.tolerance);
    let mut sample = |angle: f32, estimate: &mut Estimate| {
        let (sin, cos) = sin_cos(angle);
        let normal = (axis * height + first * cos + second * sin).try_normalize()?;
        let (vertex, gap) = difference.probe_rarely(normal, estimate)?;
        Some(Sample { angle, normal, gap, slope: vertex.point.dot(axis.cross(normal)) })
    };
    let mut peaks = Shortlist::EMPTY;
    let mut last = sample(0.0, estimate)?;
    for step in 1..=SAMPLES {
        let next = sample(f32::from(step) * (TAU / SAMPLES as f32), estimate)?;
        // A peak lies between a rising sample and a falling one. Halve the interval for as long
        // as the peak could be higher than the best gap so far.
        let (mut rising, mut falling) = (last, next);
        for _ in 0..MAX_HALVINGS {
            let highest = rising.gap + rising.slope * (falling.angle - rising.angle);
            if !(falling.slope < 0.0 && highest > estimate.gap + least_gain) {
                break;
            }
            let middle = sample(0.5 * (rising.angle + falling.angle), estimate)?;
            *if middle.slope < 0.0 { &mut falling } else { &mut rising } = middle;
        }
        if fixed_height.is_none() && rising.slope >= 0.0 && falling.slope < 0.0 {
            peaks.offer(rising.gap, rising.normal);
        }
        last = next;
    }
    // On an ellipsoid, the true peaks lie a little above or below the ring.
    peaks.follow(difference, estimate)
}
