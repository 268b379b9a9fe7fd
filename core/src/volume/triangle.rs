//! A triangle.

use super::{Aabb, ROUNDING, Ray, Shear};
use crate::Error;
use crate::math::{Vec3, power_of_two_below};

/// Three corners. It has two sides, and may have no area.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Triangle {
    pub(crate) corners: [Vec3; 3],
}

/// A cross product whose size is between these lost nothing that matters to overflow or underflow.
const SAFE_AREAS: core::ops::Range<f32> = 1e-24..1e24;

impl Triangle {
    /// A triangle from three finite corners.
    pub fn new(a: impl Into<Vec3>, b: impl Into<Vec3>, c: impl Into<Vec3>) -> Result<Self, Error> {
        Ok(Self { corners: [a.into().finite()?, b.into().finite()?, c.into().finite()?] })
    }

    /// The corners in the order given.
    #[inline]
    pub const fn corners(&self) -> [Vec3; 3] {
        self.corners
    }

    /// The unit normal on the side where the corners run anticlockwise, or `None` with no area.
    #[inline]
    pub fn normal(&self) -> Option<Vec3> {
        self.area_vector().try_normalize()
    }

    /// Along the normal, with a length that is neither lost nor infinite at any size.
    #[doc(hidden)]
    #[inline]
    pub fn area_vector(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        let (u, v) = (b - a, c - a);
        let plain = u.cross(v);
        if SAFE_AREAS.contains(&plain.abs_sum()) {
            return plain;
        }
        let rescaled = |edge: Vec3| edge / power_of_two_below(edge.abs().max_element());
        rescaled(u).cross(rescaled(v))
    }

    /// The distance at which `ray` meets either side. No ray passes between triangles that share
    /// an edge or a corner.
    pub fn cast(&self, ray: &Ray) -> Option<f32> {
        let distance = Shear::new(ray).distance(self)?;
        (ray.near <= distance && distance <= ray.reach).then_some(distance)
    }

    /// The centroid.
    pub(crate) fn middle(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        a / 3.0 + b / 3.0 + c / 3.0
    }

    #[inline]
    pub(crate) fn aabb(&self) -> Aabb {
        let [a, b, c] = self.corners;
        Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    /// The box that a tree keeps: wide enough for any ray that [`Shear`] says hits.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn padded_aabb(&self) -> Aabb {
        let tight = self.aabb();
        tight.padded(Vec3::splat(ROUNDING * tight.half_extents().max_element()))
    }
}

/// The unit vector along `u × v`, at right angles to both to within rounding, even if they are
/// nearly parallel.
///
/// The plain cross product of such vectors cancels, and what is left of it may point anywhere. Taking
/// the part along `u` out of `v` first changes nothing in exact arithmetic, and avoids that.
#[inline(never)]
pub(crate) fn sliver_normal(u: Vec3, v: Vec3) -> Option<Vec3> {
    u.cross(v - u * (u.dot(v) / u.length_squared())).try_normalize()
}
