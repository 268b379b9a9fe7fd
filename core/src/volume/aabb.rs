//! A box along the axes.

use super::{Interval, ROUNDING};
use crate::Error;
use crate::math::{Axis, Transform, Vec3, clamp, combine};

/// A box along the axes, faces included. It may be flat, but not inside out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Aabb {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
}

/// The largest gap between two boxes along one coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct AxisGap {
    /// When positive, a lower bound of the distance; when negative, minus the depth of overlap.
    pub separation: f32,
    /// The axis that has this gap.
    pub axis: Axis,
}

impl Aabb {
    /// Inside out, so that a union with it changes nothing. Never handed to users.
    pub(crate) const EMPTY: Self = Self { min: Vec3::splat(f32::MAX), max: Vec3::splat(f32::MIN) };
    pub(crate) const EVERYWHERE: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };
    pub(crate) const ORIGIN: Self = Self::point(Vec3::ZERO);

    /// The box between two finite corners, `min` nowhere above `max`.
    #[inline]
    pub fn new(min: impl Into<Vec3>, max: impl Into<Vec3>) -> Result<Self, Error> {
        let (min, max) = (min.into().finite()?, max.into().finite()?);
        if min.max(max) == max { Ok(Self { min, max }) } else { Err(Error::NegativeSize) }
    }

    /// The box around one or more finite points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Result<Self, Error> {
        let mut bounds = Self::EMPTY;
        for point in points {
            bounds = bounds.union(&Self::point(point.finite()?));
        }
        if bounds == Self::EMPTY { Err(Error::Degenerate) } else { Ok(bounds) }
    }

    /// The lowest corner.
    #[inline]
    pub const fn min(&self) -> Vec3 {
        self.min
    }

    /// The highest corner.
    #[inline]
    pub const fn max(&self) -> Vec3 {
        self.max
    }

    /// The middle.
    #[inline]
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// Half the size along each axis.
    #[inline]
    pub fn half_extents(&self) -> Vec3 {
        self.max * 0.5 - self.min * 0.5
    }

    /// The stretch that the box covers along `axis`.
    #[inline]
    pub fn slab(&self, axis: Axis) -> Interval {
        Interval { min: self.min[axis], max: self.max[axis] }
    }

    /// The smallest box around both.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn union(&self, other: &Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The point of the box, inside included, that is nearest to `point`.
    #[inline]
    pub fn closest_point(&self, point: Vec3) -> Vec3 {
        point.max(self.min).min(self.max)
    }

    /// The largest gap along X, Y or Z, and which axis has it.
    #[inline]
    pub fn separation(&self, other: &Self) -> AxisGap {
        let gaps = self.gaps(other);
        AxisGap { separation: gaps.max_element(), axis: gaps.max_axis() }
    }

    /// Whether the boxes share a point. It only compares, so it is exact.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn touches(&self, other: &Self) -> bool {
        let below = |a: Vec3, b: Vec3| (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z);
        below(self.min, other.max) & below(other.min, self.max)
    }

    #[inline]
    pub(crate) const fn point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn gaps(&self, other: &Self) -> Vec3 {
        (other.min - self.max).max(self.min - other.max)
    }

    #[inline]
    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.union(other) == *self
    }

    /// The largest absolute coordinate on each axis.
    #[inline]
    pub(crate) fn extent(&self) -> Vec3 {
        self.max.max(-self.min)
    }

    /// An eighth of the surface area: what the surface area heuristic compares.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn area(&self) -> f32 {
        let size = self.max - self.min;
        0.25 * (size.x * (size.y + size.z) + size.y * size.z)
    }

    /// Grown by at least `pad` on every side, and kept finite.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn padded(&self, pad: Vec3) -> Self {
        // Adding `by` to `at` may round down by half a step, so a whole step more is added.
        let outward = |at: f32, by: f32| {
            let grown = at + (by + (at.abs() + by) * f32::EPSILON);
            if grown < f32::MAX { clamp(grown, f32::MIN, f32::MAX) } else { f32::MAX }
        };
        Self { min: -(-self.min).zip(pad, outward), max: self.max.zip(pad, outward) }
    }

    /// The box around this one's points, each multiplied by `scale`. Rounding keeps numbers in their
    /// order, so it needs no padding.
    #[inline]
    pub(crate) fn scaled(&self, scale: Vec3) -> Self {
        let (a, b) = (self.min * scale, self.max * scale);
        Self { min: a.min(b), max: a.max(b) }
    }

    /// A box that holds this one after `transform`, rounding included.
    #[inline]
    pub(crate) fn transformed(&self, transform: &Transform) -> Self {
        self.transformed_and_grown(transform, 0.0)
    }

    /// The same, grown by `more` on every side.
    #[inline]
    pub(crate) fn transformed_and_grown(&self, transform: &Transform, more: f32) -> Self {
        let ([x, y, z], center, half) = (transform.axes, self.center(), self.half_extents());
        let spread = x.abs() * half.x + y.abs() * half.y + z.abs() * half.z;
        // This also covers the rounding of the last two sums, which are no larger than these lengths.
        let lengths = center.abs_sum() + half.abs_sum() + transform.origin.abs_sum() + more;
        let (middle, pad) = (
            combine(&transform.axes, center) + transform.origin,
            spread + Vec3::splat(more + ROUNDING * lengths),
        );
        if (4.0 * lengths).is_finite() {
            Self { min: middle - pad, max: middle + pad }
        } else {
            Self::EVERYWHERE
        }
    }
}
