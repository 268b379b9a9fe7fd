//! Forward kinematics of one pose in each lane.

use alloc::{vec, vec::Vec};
use core::f32::consts::FRAC_1_PI;

use standoff_core::Vec3;
use standoff_core::internal::Transform;
use standoff_core::internal::robots::Plan;

use crate::lanes::{Lanes, Vectors};

#[derive(Clone, Copy)]
struct Frames<L> {
    axes: [Vectors<L>; 3],
    origin: Vectors<L>,
}

/// The axis of a capsule in each lane.
#[derive(Clone, Copy)]
pub(super) struct Axes<L> {
    pub middle: Vectors<L>,
    /// From the middle to one end.
    pub half: Vectors<L>,
}

/// What is the same in every pose.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    middle: Vec3,
    half: Vec3,
    pub half_squared: f32,
    pub radius: f32,
    /// The radius of the ball around the capsule.
    pub ball: f32,
}

pub(super) struct Postures<L, const N: usize> {
    /// The input: each joint's position in each lane.
    pub positions: Vec<[f32; N]>,
    frames: Vec<Frames<L>>,
    pub axes: Vec<Axes<L>>,
    pub sizes: Vec<Sizes>,
}

impl<L: Lanes<N>, const N: usize> Postures<L, N> {
    #[inline(always)]
    pub fn new(plan: &Plan) -> Self {
        let [x, y, z] = plan.base.axes;
        let zero = Vectors::splat(Vec3::ZERO);
        let base = Frames {
            axes: [Vectors::splat(x), Vectors::splat(y), Vectors::splat(z)],
            origin: zero,
        };
        let sizes = plan.volumes.iter().map(|volume| {
            let [start, end] = volume.ends;
            let half = (end - start) * 0.5;
            Sizes {
                middle: start + half,
                half,
                half_squared: half.length_squared(),
                radius: volume.radius,
                ball: half.length() + volume.radius,
            }
        });
        Self {
            positions: vec![[0.0; N]; plan.robot.joint_count()],
            frames: vec![base; plan.frames.len() + 1],
            axes: vec![Axes { middle: zero, half: zero }; plan.volumes.len()],
            sizes: sizes.collect(),
        }
    }

    /// Places every frame and capsule for `positions`, by the same steps as core does.
    #[inline(always)]
    pub fn pose(&mut self, plan: &Plan) {
        for (index, frame) in plan.frames.iter().enumerate() {
            let parent = &self.frames[frame.parent];
            let amount = L::splat(frame.multiplier) * L::load(&self.positions[frame.joint])
                + L::splat(frame.offset);
            let [x, y, z] = frame.rest.axes;
            let (x, y, z) = (parent.vector(x), parent.vector(y), parent.vector(z));
            let origin = parent.vector(frame.rest.origin).plus(parent.origin);
            self.frames[index + 1] = if frame.slides {
                Frames { axes: [x, y, z], origin: origin.plus(z.times(amount)) }
            } else {
                let (sin, cos) = sin_cos(amount);
                Frames {
                    axes: [x.times(cos).plus(y.times(sin)), y.times(cos).minus(x.times(sin)), z],
                    origin,
                }
            };
        }
        for ((axes, sizes), volume) in self.axes.iter_mut().zip(&self.sizes).zip(&plan.volumes) {
            let frame = &self.frames[volume.frame];
            *axes = Axes {
                middle: frame.vector(sizes.middle).plus(frame.origin),
                half: frame.vector(sizes.half),
            };
        }
    }

    /// One frame of one lane.
    #[inline(always)]
    pub fn frame(&self, index: usize, lane: usize) -> Transform {
        let Frames { axes: [x, y, z], origin } = self.frames[index];
        Transform {
            axes: [of_lane(x, lane), of_lane(y, lane), of_lane(z, lane)],
            origin: of_lane(origin, lane),
        }
    }
}

impl<L> Frames<L> {
    #[inline(always)]
    fn vector<const N: usize>(&self, local: Vec3) -> Vectors<L>
    where
        L: Lanes<N>,
    {
        let [x, y, z] = self.axes;
        x.times(L::splat(local.x)).plus(y.times(L::splat(local.y))).plus(z.times(L::splat(local.z)))
    }
}

#[inline(always)]
pub(super) fn of_lane<L: Lanes<N>, const N: usize>(vectors: Vectors<L>, lane: usize) -> Vec3 {
    let [x, y, z] = vectors.store();
    Vec3::new(x[lane], y[lane], z[lane])
}

/// The sine and cosine of angles up to `MAX_ANGLE`, to within twice core's `SIN_COS_ERROR`.
#[inline(always)]
fn sin_cos<L: Lanes<N>, const N: usize>(angle: L) -> (L, L) {
    /// π in three parts. The first two have so few digits that their multiples here are exact.
    const PI_PARTS: [f32; 3] = [3.140_625, 9.675_026e-4, 1.509_958e-7];
    /// Adding and subtracting this rounds to a whole number.
    const ROUNDER: f32 = 12_582_912.0;
    /// The Taylor series after the first term. Within a quarter turn, the rest is below 1e-8.
    const SINE: [f32; 6] = [
        -1.0 / 6.0,
        1.0 / 120.0,
        -1.0 / 5040.0,
        1.0 / 362_880.0,
        -1.0 / 39_916_800.0,
        1.0 / 6_227_020_800.0,
    ];
    const COSINE: [f32; 6] =
        [-0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0, 1.0 / 479_001_600.0];

    let half_turns = angle * L::splat(FRAC_1_PI) + L::splat(ROUNDER) - L::splat(ROUNDER);
    let mut rest = angle;
    for part in PI_PARTS {
        rest = rest - half_turns * L::splat(part);
    }
    // An odd number of half turns changes both signs.
    let turns = half_turns * L::splat(0.5);
    let sign = L::splat(1.0)
        - L::splat(4.0) * (turns - (turns + L::splat(ROUNDER) - L::splat(ROUNDER))).magnitude();
    let (squared, mut sin, mut cos) = (rest * rest, L::splat(SINE[5]), L::splat(COSINE[5]));
    for term in (0..5).rev() {
        (sin, cos) = (sin * squared + L::splat(SINE[term]), cos * squared + L::splat(COSINE[term]));
    }
    ((rest + rest * squared * sin) * sign, (L::splat(1.0) + squared * cos) * sign)
}

#[cfg(test)]
mod tests {
    use standoff_core::{MAX_ANGLE, SIN_COS_ERROR};

    use super::*;

    #[test]
    fn the_sine_and_cosine_are_within_their_error() {
        for step in -200_000..=200_000 {
            let angles = [MAX_ANGLE, 100.0, 7.0, 1.6].map(|most| most * step as f32 / 200_000.0);
            let (sines, cosines) = sin_cos(wide::f32x4::load(&angles));
            for ((angle, sin), cos) in
                angles.into_iter().map(f64::from).zip(sines.store()).zip(cosines.store())
            {
                let error =
                    (f64::from(sin) - angle.sin()).abs().max((f64::from(cos) - angle.cos()).abs());
                assert!(error <= 2.0 * f64::from(SIN_COS_ERROR), "{error} at {angle}");
            }
        }
    }
}
