//! The stretch of a ray's whole line that lies in a convex set.

use super::Surface;
use crate::math::{Axis, Vec3, max, min, sqrt};
use crate::shape::Plane;
use crate::volume::Ray;

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub entry: f32,
    pub exit: f32,
    /// At the entry, of any length.
    pub normal: Vec3,
}

impl Span {
    pub const ALL: Self =
        Self { entry: f32::NEG_INFINITY, exit: f32::INFINITY, normal: Vec3::ZERO };

    /// The line between `-half` and `half` on one axis.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn slab(axis: Axis, half: f32, ray: &Ray) -> Self {
        let (entry, exit) = ray.slab_crossings(
            axis,
            crate::Interval { min: -half, max: half },
            (Self::ALL.entry, Self::ALL.exit),
        );
        Self { entry, exit, normal: axis.unit() }
    }

    /// The line behind every plane.
    #[inline]
    pub fn behind(planes: &[Plane], ray: &Ray) -> Option<Self> {
        let (mut entry, mut exit, mut entered) = (Self::ALL.entry, Self::ALL.exit, planes.first()?);
        for plane in planes {
            // Adding zero turns -0 into 0. A parallel line then leaves at minus infinity if it is in front
            // of the plane, and at plus infinity if it is behind.
            let rise = plane.normal.dot(ray.direction) + 0.0;
            let crossing = (plane.offset - plane.normal.dot(ray.origin)) / rise;
            // A plane gives either an entry or an exit, and a branch on which would be mispredicted. So the
            // other one has all its bits set, which is a NaN, and `max` and `min` pass over it.
            let entering = 0u32.wrapping_sub(u32::from(rise < 0.0));
            let (enters, leaves) = (
                f32::from_bits(crossing.to_bits() | !entering),
                f32::from_bits(crossing.to_bits() | entering),
            );
            entered = core::hint::select_unpredictable(enters > entry, plane, entered);
            (entry, exit) = (max(enters, entry), min(leaves, exit));
            if entry > exit {
                return None;
            }
        }
        Some(Self { entry, exit, normal: entered.normal })
    }

    /// The line where `|x * stretch| <= radius`: a ball, an ellipsoid, or with a zero in `stretch` an
    /// endless cylinder. As in `Ray::sphere_span`, it measures from the nearest approach.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn quadric(origin: Vec3, direction: Vec3, stretch: Vec3, radius: f32) -> Option<Self> {
        // Slower than this, the line is parallel to a cylinder's axis for as far as `f32` can count.
        const STILL: f32 = 1e-30;
        let (origin, direction) = (origin * stretch, direction * stretch);
        let speed_squared = direction.length_squared();
        if speed_squared < STILL {
            return (origin.length() <= radius).then_some(Self::ALL);
        }
        let per_square = 1.0 / speed_squared;
        let nearest = -origin.dot(direction) * per_square;
        let miss = (origin + direction * nearest) * (1.0 / radius);
        let room = 1.0 - miss.length_squared();
        (room >= 0.0).then(|| {
            let half = sqrt(room * per_square);
            Self {
                entry: nearest - half * radius,
                exit: nearest + half * radius,
                normal: (miss - direction * half) * stretch,
            }
        })
    }

    /// The part that is in both.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn and(self, other: Self) -> Self {
        let later = if other.entry > self.entry { other } else { self };
        Self { exit: min(other.exit, self.exit), ..later }
    }

    #[inline(always)]
    pub fn hit(self, ray: &Ray) -> Option<Surface> {
        if !(self.entry <= self.exit && self.entry <= ray.reach && ray.near <= self.exit) {
            None
        } else if self.entry < ray.near {
            Some(Surface::start_of(ray))
        } else {
            Some(Surface::new(self.entry + 0.0, self.normal))
        }
    }
}
