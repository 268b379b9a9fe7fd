//! The gap between a ball and a ball, a box or a cylinder in each lane.
//!
//! The other shape lies behind the plane through its point that is nearest to the ball's centre. So
//! over a stretch of a path, the gap shrinks by no more than the centre's first-order motion towards
//! that plane, and its bend; core's `speed` has the proof.

use standoff_core::Vec3;
use standoff_core::internal::Transform;

use super::kinematics::Frames;
use crate::lanes::{Lanes, Vectors};

/// A ball's centre in each lane, and its first-order motion over half of the lane's stretch.
#[derive(Clone, Copy)]
pub(super) struct Point<L> {
    pub at: Vectors<L>,
    pub motion: Vectors<L>,
}

/// From a point to the nearest point of something.
#[derive(Clone, Copy)]
pub(super) struct Gap<L> {
    pub offset: Vectors<L>,
    pub distance: L,
    /// How much of that the point's motion can take either way, times the distance.
    pub approach: L,
}

impl<L> Gap<L> {
    #[inline(always)]
    pub fn new<const MOVES: bool, const N: usize>(offset: Vectors<L>, motion: Vectors<L>) -> Self
    where
        L: Lanes<N>,
    {
        let distance = offset.dot(offset).root();
        let approach = if MOVES { offset.dot(motion).magnitude() } else { L::splat(0.0) };
        Self { offset, distance, approach }
    }
}

impl<L> Point<L> {
    /// The point that a frame carries at `local`.
    #[inline(always)]
    pub fn of<const MOVES: bool, const N: usize>(frame: &Frames<L>, local: Vec3) -> Self
    where
        L: Lanes<N>,
    {
        let at = frame.point(local);
        Self { at, motion: if MOVES { frame.motion_at(at) } else { at } }
    }

    /// The same point in an obstacle's frame.
    #[inline(always)]
    pub fn into<const MOVES: bool, const N: usize>(self, frame: &Transform) -> Self
    where
        L: Lanes<N>,
    {
        let at = along(frame, self.at.minus(Vectors::splat(frame.origin)));
        Self { at, motion: if MOVES { along(frame, self.motion) } else { self.motion } }
    }

    /// To a box from `low` to `high`.
    #[inline(always)]
    pub fn to_box<const MOVES: bool, const N: usize>(self, low: Vec3, high: Vec3) -> Gap<L>
    where
        L: Lanes<N>,
    {
        let (Vectors { x, y, z }, low, high) =
            (self.at, Vectors::<L>::splat(low), Vectors::<L>::splat(high));
        let nearest = Vectors {
            x: x.greater(low.x).lesser(high.x),
            y: y.greater(low.y).lesser(high.y),
            z: z.greater(low.z).lesser(high.z),
        };
        Gap::new::<MOVES, N>(nearest.minus(self.at), self.motion)
    }

    /// To a cylinder along Y, around the origin.
    #[inline(always)]
    pub fn to_cylinder<const MOVES: bool, const N: usize>(
        self,
        radius: f32,
        half_height: f32,
    ) -> Gap<L>
    where
        L: Lanes<N>,
    {
        let Vectors { x, y, z } = self.at;
        let inward =
            (L::splat(radius) / (x * x + z * z).root()).lesser(L::splat(1.0)) - L::splat(1.0);
        let along = y.greater(L::splat(-half_height)).lesser(L::splat(half_height)) - y;
        Gap::new::<MOVES, N>(Vectors { x: x * inward, y: along, z: z * inward }, self.motion)
    }
}

#[inline(always)]
fn along<L: Lanes<N>, const N: usize>(frame: &Transform, vectors: Vectors<L>) -> Vectors<L> {
    let [x, y, z] = frame.axes;
    Vectors {
        x: vectors.dot(Vectors::splat(x)),
        y: vectors.dot(Vectors::splat(y)),
        z: vectors.dot(Vectors::splat(z)),
    }
}
