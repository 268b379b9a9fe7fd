//! A segment with a radius.

use super::{Aabb, ROUNDING, Segment, within};
use crate::error::{self, Error};
use crate::math::{Vec3, min};

/// Every point within a radius of a segment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Capsule {
    pub(crate) segment: Segment,
    pub(crate) radius: f32,
}

impl Capsule {
    /// A capsule from the finite centres of its caps and a radius that is not negative.
    pub fn new(start: impl Into<Vec3>, end: impl Into<Vec3>, radius: f32) -> Result<Self, Error> {
        Ok(Self { segment: Segment::new(start, end)?, radius: error::size(radius)? })
    }

    /// The line between the centres of the caps.
    #[inline]
    pub const fn segment(&self) -> Segment {
        self.segment
    }

    /// The radius.
    #[inline]
    pub const fn radius(&self) -> f32 {
        self.radius
    }

    /// The box around the capsule, rounded outward.
    pub fn aabb(&self) -> Aabb {
        let ends = Aabb::point(self.segment.start).union(&Aabb::point(self.segment.end));
        ends.padded(Vec3::splat(self.radius))
    }

    /// The gap to another capsule, or minus the depth of overlap.
    #[inline]
    pub fn separation(&self, other: &Self) -> f32 {
        let distance = self.segment.approach(&other.segment).offset.length();
        // Ends too far apart to subtract prove no gap.
        (if distance.is_nan() { 0.0 } else { min(distance, f32::MAX) })
            - (self.radius + other.radius)
    }

    /// Whether no gap to another capsule can be proven; takes no square root.
    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        let approach = self.segment.approach(&other.segment);
        within(
            approach.offset.length_squared(),
            self.radius + other.radius + ROUNDING * approach.size,
        )
    }
}
