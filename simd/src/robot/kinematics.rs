//! Forward kinematics of one pose in each lane, and of its velocity along a path.

use alloc::vec::Vec;
use core::f32::consts::FRAC_1_PI;

use standoff_core::Vec3;
use standoff_core::internal::Transform;

use super::rig::Rig;
use crate::lanes::{Lanes, Vectors};

#[derive(Clone, Copy)]
pub(super) struct Frames<L> {
    pub axes: [Vectors<L>; 3],
    pub origin: Vectors<L>,
    /// The point at p moves by `linear + angular × p` over half of the lane's stretch, to first order.
    pub linear: Vectors<L>,
    pub angular: Vectors<L>,
}

pub(super) struct Postures<L, const N: usize> {
    /// The input: each joint's position in each lane.
    pub positions: Vec<[f32; N]>,
    pub frames: Vec<Frames<L>>,
}

impl<L: Lanes<N>, const N: usize> Postures<L, N> {
    pub const fn new() -> Self {
        Self { positions: Vec::new(), frames: Vec::new() }
    }

    /// Gets ready for a robot whose base has these axes.
    #[inline(always)]
    pub fn prepare(&mut self, rig: &Rig, joints: usize, axes: [Vec3; 3]) {
        let base = Frames::at_rest(&Transform { axes, origin: Vec3::ZERO });
        self.positions.resize(joints, [0.0; N]);
        self.frames.resize(rig.frames.len() + 1, base);
        self.frames[0] = base;
    }

    /// Places every frame for `positions`, by the same steps as core does. `travel` gives how far each
    /// joint moves in half of a stretch, if the lanes are stretches of a path.
    #[inline(always)]
    pub fn pose<const MOVES: bool>(&mut self, rig: &Rig, travel: impl Fn(usize) -> [f32; N]) {
        for (index, (frame, _)) in rig.frames.iter().enumerate() {
            let (above, own) = self.frames.split_at_mut(index + 1);
            let (parent, own, joint) =
                (&above[usize::from(frame.parent)], &mut own[0], usize::from(frame.joint));
            let amount = L::splat(frame.multiplier) * L::load(&self.positions[joint])
                + L::splat(frame.offset);
            let [x, y, z] = frame.rest.axes;
            let (x, y, z) = (parent.vector(x), parent.vector(y), parent.vector(z));
            let (origin, motion) = (
                parent.point(frame.rest.origin),
                z.times(L::splat(frame.multiplier) * L::load(&travel(joint))),
            );
            if frame.sliding != 0 {
                (own.axes, own.origin) = ([x, y, z], origin.plus(z.times(amount)));
                if MOVES {
                    (own.linear, own.angular) = (parent.linear.plus(motion), parent.angular);
                }
            } else {
                let (sin, cos) = sin_cos(amount);
                (own.axes, own.origin) = (
                    [x.times(cos).plus(y.times(sin)), y.times(cos).minus(x.times(sin)), z],
                    origin,
                );
                if MOVES {
                    (own.linear, own.angular) =
                        (parent.linear.plus(origin.cross(motion)), parent.angular.plus(motion));
                }
            }
        }
    }
}

impl<L> Frames<L> {
    #[inline(always)]
    pub fn at_rest<const N: usize>(&Transform { axes: [x, y, z], origin }: &Transform) -> Self
    where
        L: Lanes<N>,
    {
        let (axes, zero) =
            ([Vectors::splat(x), Vectors::splat(y), Vectors::splat(z)], Vectors::splat(Vec3::ZERO));
        Self { axes, origin: Vectors::splat(origin), linear: zero, angular: zero }
    }

    /// This frame and its motion, relative to another and along that one's axes.
    #[inline(always)]
    pub fn seen_from<const MOVES: bool, const N: usize>(&self, other: &Self) -> Self
    where
        L: Lanes<N>,
    {
        let [x, y, z] = self.axes;
        let axes = [other.local(x), other.local(y), other.local(z)];
        let mut seen = Self { axes, origin: other.local(self.origin.minus(other.origin)), ..*self };
        if MOVES {
            let angular = self.angular.minus(other.angular);
            let linear = self.linear.minus(other.linear).plus(angular.cross(other.origin));
            (seen.linear, seen.angular) = (other.local(linear), other.local(angular));
        }
        seen
    }

    /// A direction of the world, along these axes.
    #[inline(always)]
    fn local<const N: usize>(&self, outer: Vectors<L>) -> Vectors<L>
    where
        L: Lanes<N>,
    {
        let [x, y, z] = self.axes;
        Vectors { x: x.dot(outer), y: y.dot(outer), z: z.dot(outer) }
    }

    /// The first-order motion of the point that this frame has at a place in the world.
    #[inline(always)]
    pub fn motion_at<const N: usize>(&self, place: Vectors<L>) -> Vectors<L>
    where
        L: Lanes<N>,
    {
        self.linear.plus(self.angular.cross(place))
    }

    #[inline(always)]
    pub fn vector<const N: usize>(&self, local: Vec3) -> Vectors<L>
    where
        L: Lanes<N>,
    {
        let [x, y, z] = self.axes;
        x.times(L::splat(local.x)).plus(y.times(L::splat(local.y))).plus(z.times(L::splat(local.z)))
    }

    #[inline(always)]
    pub fn point<const N: usize>(&self, local: Vec3) -> Vectors<L>
    where
        L: Lanes<N>,
    {
        self.vector(local).plus(self.origin)
    }

    #[inline(always)]
    pub fn of_lane<const N: usize>(&self, lane: usize) -> Transform
    where
        L: Lanes<N>,
    {
        let [x, y, z] = self.axes;
        Transform {
            axes: [of_lane(x, lane), of_lane(y, lane), of_lane(z, lane)],
            origin: of_lane(self.origin, lane),
        }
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
