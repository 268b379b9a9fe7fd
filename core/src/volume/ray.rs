//! A ray, and where it passes through slabs, boxes and spheres.

use super::{Aabb, Interval, Sphere};
use crate::Error;
use crate::math::{Axis, Transform, Vec3, max, min, sqrt};

/// An origin, a unit direction, a near limit and a reach. Both limits count as on the ray.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ray {
    pub(crate) origin: Vec3,
    pub(crate) near: f32,
    pub(crate) direction: Vec3,
    pub(crate) reach: f32,
}

/// The stretch of a ray that lies in a volume, as distances from the ray's origin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RaySpan {
    /// Where the ray enters, or its near limit if it is already in.
    pub entry: f32,
    /// Where the ray leaves, or its reach if it is still in.
    pub exit: f32,
    /// Whether the ray had entered before its near limit.
    pub inside: bool,
}

impl RaySpan {
    #[doc(hidden)]
    #[inline]
    pub const fn from_parts(entry: f32, exit: f32, inside: bool) -> Self {
        Self { entry, exit, inside }
    }
}

impl Ray {
    /// A ray along a direction of any non-zero length. An infinite `reach` becomes `f32::MAX`.
    #[inline]
    pub fn new(
        origin: impl Into<Vec3>,
        direction: impl Into<Vec3>,
        reach: f32,
    ) -> Result<Self, Error> {
        let (origin, given) = (origin.into().finite()?, direction.into().finite()?);
        // A unit direction is kept bit for bit, so that a stored ray comes back as it was.
        let direction = if (given.length_squared() - 1.0).abs() <= 2.0 * f32::EPSILON {
            given
        } else {
            given.try_normalize().ok_or(Error::ZeroDirection)?
        };
        let reach = crate::error::size(min(f32::MAX, reach))?;
        Ok(Self { origin, near: 0.0, direction, reach })
    }

    /// A ray along `vector`, whose length is the reach.
    #[inline]
    pub fn from_vector(origin: impl Into<Vec3>, vector: impl Into<Vec3>) -> Result<Self, Error> {
        let vector = vector.into();
        Self::new(origin, vector, vector.length())
    }

    /// The same ray, starting `near` from its origin; `near` lies between zero and the reach.
    #[inline]
    pub fn with_near(self, near: f32) -> Result<Self, Error> {
        crate::error::size(self.reach - crate::error::size(near)?)?;
        Ok(Self { near: near + 0.0, ..self })
    }

    /// The point that distances are measured from.
    #[inline]
    pub const fn origin(&self) -> Vec3 {
        self.origin
    }

    /// The unit direction.
    #[inline]
    pub const fn direction(&self) -> Vec3 {
        self.direction
    }

    /// The distance at which the ray starts.
    #[inline]
    pub const fn near(&self) -> f32 {
        self.near
    }

    /// The distance at which the ray ends.
    #[inline]
    pub const fn reach(&self) -> f32 {
        self.reach
    }

    /// The point `distance` from the origin.
    #[inline]
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The stretch of the ray whose coordinate along `axis` lies in `slab`.
    #[inline]
    pub fn slab_span(&self, axis: Axis, slab: Interval) -> Option<RaySpan> {
        let (entry, exit) = self.slab_crossings(axis, slab, (f32::NEG_INFINITY, f32::INFINITY));
        self.clip(entry, exit)
    }

    /// The stretch of the ray in a box. A ray that lies in a face is in the box.
    #[inline]
    pub fn aabb_span(&self, aabb: &Aabb) -> Option<RaySpan> {
        let mut span = (f32::NEG_INFINITY, f32::INFINITY);
        for axis in Axis::ALL {
            span = self.slab_crossings(axis, aabb.slab(axis), span);
        }
        self.clip(span.0, span.1)
    }

    /// The stretch of the ray in a ball, accurate from far away too, for radii from 1e-18 to 1e18.
    #[inline]
    pub fn sphere_span(&self, sphere: &Sphere) -> Option<RaySpan> {
        // Measuring the miss distance directly, not as a difference of two large squares, keeps its
        // digits (Haines et al., "Precision Improvements for Ray/Sphere Intersection", 2019).
        let to_center = sphere.center - self.origin;
        let along = to_center.dot(self.direction);
        let miss = to_center - self.direction * along;
        let half_chord_squared = sphere.radius * sphere.radius - miss.length_squared();
        if !(half_chord_squared >= 0.0) {
            return None;
        }
        let half_chord = sqrt(half_chord_squared);
        self.clip(along - half_chord, along + half_chord)
    }

    /// Narrows `span` to one slab. A parallel ray gives infinities, and in a face it gives NaN,
    /// which `max` and `min` pass over.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn slab_crossings(
        &self,
        axis: Axis,
        slab: Interval,
        span: (f32, f32),
    ) -> (f32, f32) {
        let (origin, inverse) = (self.origin[axis], 1.0 / self.direction[axis]);
        let (first, last) = if inverse < 0.0 { (slab.max, slab.min) } else { (slab.min, slab.max) };
        (max((first - origin) * inverse, span.0), min((last - origin) * inverse, span.1))
    }

    #[inline(always)]
    fn clip(&self, entry: f32, exit: f32) -> Option<RaySpan> {
        let span = RaySpan {
            entry: max(entry, self.near),
            exit: min(exit, self.reach),
            inside: entry < self.near,
        };
        (span.entry <= span.exit).then_some(span)
    }

    /// The same ray, seen from inside `frame`.
    #[inline]
    pub(crate) fn local(&self, frame: &Transform) -> Self {
        Self {
            origin: frame.local_point(self.origin),
            direction: frame.local_vector(self.direction),
            ..*self
        }
    }
}
