//! A turned box.

use super::{Aabb, Interval, ROUNDING};
use crate::Error;
use crate::math::{Axis, Pose, Transform, Vec3, clamp};

/// A box with axes of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Obb {
    center: Vec3,
    axes: [Vec3; 3],
    half_extents: Vec3,
}

/// The largest gap between two oriented boxes along any of their 15 candidate axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ObbGap {
    /// When positive, a lower bound of the distance; when negative, minus the depth of overlap.
    pub separation: f32,
    /// The unit axis that has this gap, pointing from the first box to the second.
    pub axis: Vec3,
}

/// The largest cosine between two axes that still counts as a right angle: it admits axes typed
/// with four decimals.
const SKEW_TOLERANCE: f32 = 1e-3;

impl Obb {
    /// A box from its centre, three perpendicular axes of any length, and half its size along each.
    pub fn new(
        center: impl Into<Vec3>,
        axes: [Vec3; 3],
        half_extents: impl Into<Vec3>,
    ) -> Result<Self, Error> {
        let (center, half_extents) = (center.into().finite()?, half_extents.into().finite()?);
        if half_extents.min_element() < 0.0 {
            return Err(Error::NegativeSize);
        }
        let unit = |axis: Vec3| match (axis.finite()?.length_squared() - 1.0).abs() {
            off if off <= 4.0 * f32::EPSILON => Ok(axis),
            _ => axis.try_normalize().ok_or(Error::ZeroDirection),
        };
        let [x, y, z] = [unit(axes[0])?, unit(axes[1])?, unit(axes[2])?];
        if Vec3::new(x.dot(y), y.dot(z), z.dot(x)).abs().max_element() > SKEW_TOLERANCE {
            return Err(Error::SkewAxes);
        }
        Ok(Self { center, axes: [x, y, z], half_extents })
    }

    /// A box about the origin of `pose`, along its axes.
    pub fn from_pose(pose: Pose, half_extents: impl Into<Vec3>) -> Result<Self, Error> {
        Self::new(pose.position, pose.rotation.axes(), half_extents)
    }

    /// The middle.
    pub const fn center(&self) -> Vec3 {
        self.center
    }

    /// The three unit axes.
    pub const fn axes(&self) -> [Vec3; 3] {
        self.axes
    }

    /// Half the size along each of its axes.
    pub const fn half_extents(&self) -> Vec3 {
        self.half_extents
    }

    /// The box along the world's axes around this one, rounded outward.
    pub fn aabb(&self) -> Aabb {
        let [x, y, z] = Axis::ALL.map(|axis| self.radius_along(axis.unit()));
        let spread = Vec3::new(x, y, z);
        Aabb::point(self.center).padded(spread + spread * ROUNDING)
    }

    /// The point of the box, inside included, that is nearest to `point`.
    pub fn closest_point(&self, point: Vec3) -> Vec3 {
        let frame = self.frame();
        frame.point(frame.local_point(point).max(-self.half_extents).min(self.half_extents))
    }

    /// The box's shadow on an axis of any length, or `None` if the axis is zero or not finite.
    pub fn shadow(&self, axis: Vec3) -> Option<Interval> {
        let axis = axis.try_normalize()?;
        let middle = clamp(self.center.dot(axis), f32::MIN, f32::MAX);
        let radius = self.radius_along(axis);
        Some(Interval { min: middle - radius, max: middle + radius })
    }

    /// The gap between the two shadows on an axis of any length: a lower bound of the distance.
    ///
    /// An axis that is zero or not finite proves nothing, and gives `None`.
    pub fn separation_along(&self, other: &Self, axis: Vec3) -> Option<f32> {
        Some(self.gap_along(other, axis.try_normalize()?)).filter(|gap| !gap.is_nan())
    }

    /// The largest gap along the 6 face normals and the 9 cross products of edges.
    pub fn separation(&self, other: &Self) -> ObbGap {
        let mut best = ObbGap { separation: f32::NEG_INFINITY, axis: self.axes[0] };
        for axis in self.candidate_axes(other) {
            // Any direction gives a valid bound, so the noisy product of two nearly parallel edges
            // needs no threshold.
            let Some(axis) = axis.try_normalize() else { continue };
            let separation = self.gap_along(other, axis);
            if separation > best.separation {
                best = ObbGap { separation, axis };
            }
        }
        if best.axis.dot(other.center - self.center) < 0.0 {
            best.axis = -best.axis;
        }
        best
    }

    /// Whether none of the 15 axes proves a gap; takes no square root.
    pub fn touches(&self, other: &Self) -> bool {
        let size = (other.center - self.center).abs_sum()
            + (self.half_extents + other.half_extents).abs_sum();
        let proves_gap = |axis: Vec3| {
            self.gap_along(other, axis)
                > ROUNDING * size * axis.abs().max_element() + f32::MIN_POSITIVE
        };
        !self.candidate_axes(other).any(proves_gap)
    }

    fn candidate_axes(&self, other: &Self) -> impl Iterator<Item = Vec3> {
        let (ours, theirs) = (self.axes, other.axes);
        let edges = ours.into_iter().flat_map(move |a| theirs.map(|b| a.cross(b)));
        ours.into_iter().chain(theirs).chain(edges)
    }

    fn frame(&self) -> Transform {
        Transform { axes: self.axes, origin: self.center }
    }

    fn radius_along(&self, axis: Vec3) -> f32 {
        self.frame().local_vector(axis).abs().dot(self.half_extents)
    }

    /// Subtracts the centres first, so that boxes far from the origin keep their digits.
    fn gap_along(&self, other: &Self, axis: Vec3) -> f32 {
        (other.center - self.center).dot(axis).abs()
            - self.radius_along(axis)
            - other.radius_along(axis)
    }
}
