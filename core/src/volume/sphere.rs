//! A ball.

use super::{Aabb, Capsule, Segment, within};
use crate::error::{self, Error};
use crate::math::{Vec3, min};

/// A ball, surface included. Its radius may be zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sphere {
    pub(crate) center: Vec3,
    pub(crate) radius: f32,
}

impl Sphere {
    /// A ball from a finite centre and a radius that is not negative.
    #[inline]
    pub fn new(center: impl Into<Vec3>, radius: f32) -> Result<Self, Error> {
        Ok(Self { center: center.into().finite()?, radius: error::size(radius)? })
    }

    /// The middle.
    #[inline]
    pub const fn center(&self) -> Vec3 {
        self.center
    }

    /// The radius.
    #[inline]
    pub const fn radius(&self) -> f32 {
        self.radius
    }

    /// The box around the ball, rounded outward.
    pub fn aabb(&self) -> Aabb {
        Aabb::point(self.center).padded(Vec3::splat(self.radius))
    }

    /// The gap to another ball, or minus the depth of overlap.
    #[inline]
    pub fn separation(&self, other: &Self) -> f32 {
        let distance = min((other.center - self.center).length(), f32::MAX);
        distance - (self.radius + other.radius)
    }

    /// Whether no gap to another ball can be proven; takes no square root.
    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        within((other.center - self.center).length_squared(), self.radius + other.radius)
    }

    /// The gap to a capsule, or minus the depth of overlap.
    #[inline]
    pub fn separation_capsule(&self, capsule: &Capsule) -> f32 {
        self.capsule().separation(capsule)
    }

    /// Whether no gap to a capsule can be proven; takes no square root.
    #[inline]
    pub fn touches_capsule(&self, capsule: &Capsule) -> bool {
        self.capsule().touches(capsule)
    }

    /// The gap to a box, or minus the distance that pushes the ball out of it.
    #[inline]
    pub fn separation_aabb(&self, aabb: &Aabb) -> f32 {
        let gaps = aabb.gaps(&Aabb::point(self.center));
        gaps.max(Vec3::ZERO).length() + min(gaps.max_element(), 0.0) - self.radius
    }

    /// Whether no gap to a box can be proven; takes no square root.
    #[inline]
    pub fn touches_aabb(&self, aabb: &Aabb) -> bool {
        within((aabb.closest_point(self.center) - self.center).length_squared(), self.radius)
    }

    #[inline]
    fn capsule(&self) -> Capsule {
        Capsule { segment: Segment::point(self.center), radius: self.radius }
    }
}
