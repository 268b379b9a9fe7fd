//! A ray against a torus.
//!
//! With lengths in major radii and t measured from the nearest approach to the centre, the quartic
//! F(t) = (|p|² + 1 - r²)² - 4 (x² + z²) has no cubic term. So it is convex, then concave, then
//! convex, and Newton's method closes in on the first root of each stretch from one side. F is
//! evaluated as a product of squared distances, which keeps its digits for a thin ring.

use super::{Span, Surface};
use crate::math::{Axis, Vec3, max, min, sqrt};
use crate::volume::Ray;

/// A grazing ray halves its distance at each step, so this many exhaust the digits of `f32`.
const MAX_STEPS: u32 = 40;

/// The ball and slab around the torus are grown by this factor, so that the search starts outside.
const ROOM: f32 = 1.01;

struct Quartic {
    origin: Vec3,
    direction: Vec3,
    minor: f32,
}

impl Quartic {
    /// F and its slope.
    fn at(&self, t: f32) -> (f32, f32) {
        let (p, d) = (self.origin + self.direction * t, self.direction);
        let across = sqrt(p.x * p.x + p.z * p.z);
        let near = (across - 1.0) * (across - 1.0) + p.y * p.y - self.minor * self.minor;
        let slope = 4.0 * p.dot(d) * (near + 2.0 * across) - 8.0 * (p.x * d.x + p.z * d.z);
        (near * (near + 4.0 * across), slope)
    }

    /// F is concave between minus this and this.
    fn bend(&self) -> f32 {
        let Self { origin, direction, minor } = *self;
        let level = direction.x * direction.x + direction.z * direction.z;
        sqrt(max((2.0 * level - origin.length_squared() - 1.0 + minor * minor) / 3.0, 0.0))
    }

    /// The first root between `start`, where F is positive, and `end`.
    fn first_root(&self, start: f32, end: f32, convex: bool) -> Option<f32> {
        let mut t = if convex { start } else { end };
        if !(start <= end) || (!convex && self.at(end).0 > 0.0) {
            return None;
        }
        for _ in 0..MAX_STEPS {
            let (value, slope) = self.at(t);
            // Rounding has carried the search across the root.
            if (value > 0.0) != convex {
                break;
            }
            let next = t - value / slope;
            if convex && !(slope < 0.0 && next <= end) {
                return None;
            }
            if next == t || !(slope < 0.0) {
                break;
            }
            t = max(next, start);
        }
        Some(t)
    }
}

pub(super) fn cast(major_radius: f32, minor_radius: f32, ray: &Ray) -> Option<Surface> {
    let (direction, minor) = (ray.direction, minor_radius / major_radius);
    let around = Span::quadric(
        ray.origin,
        direction,
        Vec3::splat(1.0),
        ROOM * (major_radius + minor_radius),
    )?;
    let around = around.and(Span::slab(Axis::Y, ROOM * minor_radius, ray));
    if (Quartic { origin: ray.origin / major_radius, direction, minor })
        .at(ray.near / major_radius)
        .0
        < 0.0
    {
        return Some(Surface::start_of(ray));
    }
    let nearest = -ray.origin.dot(direction);
    let quartic = Quartic { origin: ray.at(nearest) / major_radius, direction, minor };
    let start = (max(around.entry, ray.near) - nearest) / major_radius;
    let end = (min(around.exit, ray.reach) - nearest) / major_radius;
    let bend = quartic.bend();
    let t = quartic
        .first_root(start, min(end, -bend), true)
        .or_else(|| quartic.first_root(max(start, -bend), min(end, bend), false))
        .or_else(|| quartic.first_root(max(start, bend), end, true))?;
    let point = quartic.origin + direction * t;
    let normal = point - Vec3::new(point.x, 0.0, point.z).try_normalize()?;
    let distance = crate::math::clamp(nearest + t * major_radius, ray.near, ray.reach);
    Some(Surface::new(distance, normal))
}

/// A distance at which the ray's line is outside the torus, and which lies between its two passes
/// through the tube if it has two. That is the peak of F in its concave stretch.
#[cfg(feature = "alloc")]
pub(crate) fn gap(major_radius: f32, minor_radius: f32, ray: &Ray) -> Option<f32> {
    let (nearest, minor) = (-ray.origin.dot(ray.direction), minor_radius / major_radius);
    let quartic =
        Quartic { origin: ray.at(nearest) / major_radius, direction: ray.direction, minor };
    let (mut peak, mut stride) = (0.0, quartic.bend());
    for _ in 0..f32::MANTISSA_DIGITS {
        stride *= 0.5;
        peak += stride.copysign(quartic.at(peak).1);
    }
    (quartic.at(peak).0 > 0.0).then_some(nearest + peak * major_radius)
}
