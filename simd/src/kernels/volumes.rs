//! Boxes against boxes, and spheres against spheres.

use standoff_core::internal::{ROUNDING, SAFE_SQUARES};
use standoff_core::{Aabb, Sphere, Vec3};
use wide::f32x4;

use super::{Bool4, Vec3x4, numbers, vectors};
use crate::lanes::Lanes;

/// Four boxes along the axes.
#[derive(Clone, Copy, Debug)]
pub struct Aabb4 {
    pub(super) min: Vec3x4,
    pub(super) max: Vec3x4,
}

impl Aabb4 {
    /// One box in each lane.
    #[inline]
    pub fn new(boxes: [Aabb; 4]) -> Self {
        Self { min: vectors(&boxes, Aabb::min), max: vectors(&boxes, Aabb::max) }
    }

    /// The same box in every lane.
    #[inline]
    pub fn splat(aabb: &Aabb) -> Self {
        Self::new([*aabb; 4])
    }

    /// [`Aabb::touches`] in each lane.
    #[inline]
    pub fn touches(&self, other: &Self) -> Bool4 {
        let below = |a: Vec3x4, b: Vec3x4| a.x.at_most(b.x) & a.y.at_most(b.y) & a.z.at_most(b.z);
        Bool4::of(below(self.min, other.max) & below(other.min, self.max))
    }

    /// The `separation` field of [`Aabb::separation`] in each lane.
    #[inline]
    pub fn separation(&self, other: &Self) -> [f32; 4] {
        let (ahead, behind) = (other.min.minus(self.max), self.min.minus(other.max));
        ahead
            .x
            .greater(behind.x)
            .greater(ahead.y.greater(behind.y))
            .greater(ahead.z.greater(behind.z))
            .to_array()
    }
}

/// Four balls.
#[derive(Clone, Copy, Debug)]
pub struct Sphere4 {
    pub(super) center: Vec3x4,
    pub(super) radius: f32x4,
}

impl Sphere4 {
    /// One ball in each lane.
    #[inline]
    pub fn new(spheres: [Sphere; 4]) -> Self {
        Self {
            center: vectors(&spheres, Sphere::center),
            radius: numbers(&spheres, Sphere::radius),
        }
    }

    /// The same ball in every lane.
    #[inline]
    pub fn splat(sphere: &Sphere) -> Self {
        Self::new([*sphere; 4])
    }

    /// [`Sphere::touches`] in each lane.
    #[inline]
    pub fn touches(&self, other: &Self) -> Bool4 {
        let (apart, reach) = (other.center.minus(self.center), self.radius + other.radius);
        let limit = reach * reach * f32x4::splat(1.0 + ROUNDING) + f32x4::splat(f32::MIN_POSITIVE);
        Bool4::of(!limit.below(apart.dot(apart)))
    }

    /// [`Sphere::separation`] in each lane.
    #[inline]
    pub fn separation(&self, other: &Self) -> [f32; 4] {
        let apart = other.center.minus(self.center);
        let squared = apart.dot(apart);
        let safe = f32x4::splat(SAFE_SQUARES.start).at_most(squared)
            & squared.below(f32x4::splat(SAFE_SQUARES.end));
        let distance =
            if safe.all() { squared.root() } else { extreme_lengths(apart.x, apart.y, apart.z) };
        (distance - (self.radius + other.radius)).to_array()
    }
}

#[cold]
fn extreme_lengths(x: f32x4, y: f32x4, z: f32x4) -> f32x4 {
    let (x, y, z) = (x.to_array(), y.to_array(), z.to_array());
    numbers(&[0, 1, 2, 3], |&lane| Vec3::new(x[lane], y[lane], z[lane]).length())
        .lesser(f32x4::splat(f32::MAX))
}
