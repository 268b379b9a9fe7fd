//! A ray against each solid, in closed form.

use super::{Span, Surface, torus};
use crate::math::{Axis, Vec3, max, sqrt};
use crate::shape::{Plane, Solid, SolidKind};
use crate::volume::Ray;

const ROUND: Vec3 = Vec3::splat(1.0);
const AROUND_Y: Vec3 = Vec3::new(1.0, 0.0, 1.0);

#[inline]
pub(super) fn cast(solid: &Solid, ray: &Ray) -> Option<Surface> {
    let (origin, direction) = (ray.origin, ray.direction);
    let slab = |axis, half| Span::slab(axis, half, ray);
    let span = match solid.0 {
        SolidKind::Sphere { radius } => Span::quadric(origin, direction, ROUND, radius)?,
        SolidKind::Ellipsoid { radii } => {
            let least = radii.min_element();
            Span::quadric(origin, direction, Vec3::splat(least) / radii, least)?
        }
        SolidKind::Cuboid { half_extents: half } => {
            slab(Axis::X, half.x).and(slab(Axis::Y, half.y)).and(slab(Axis::Z, half.z))
        }
        SolidKind::Cylinder { radius, half_height } => {
            Span::quadric(origin, direction, AROUND_Y, radius)?.and(slab(Axis::Y, half_height))
        }
        SolidKind::Capsule { radius, half_height } => capsule(radius, half_height, ray)?,
        SolidKind::Cone { radius, half_height } => {
            cone(radius, half_height, ray)?.and(slab(Axis::Y, half_height))
        }
        SolidKind::Wedge { width, height, depth } => {
            let slope = Vec3::new(height, 0.5 * width, 0.0).try_normalize()?;
            let roof = [slope, Vec3 { x: -slope.x, ..slope }]
                .map(|normal| Plane { normal, offset: 0.5 * height * slope.y });
            Span::behind(&roof, ray)?
                .and(slab(Axis::Y, 0.5 * height))
                .and(slab(Axis::Z, 0.5 * depth))
        }
        SolidKind::Torus { major_radius, minor_radius } => {
            return torus::cast(major_radius, minor_radius, ray);
        }
    };
    span.hit(ray)
}

/// Where the line crosses the endless cylinder beyond an end, it crosses that end's ball or nothing.
fn capsule(radius: f32, half_height: f32, ray: &Ray) -> Option<Span> {
    let tube = Span::quadric(ray.origin, ray.direction, AROUND_Y, radius)?;
    let crossing = |distance: f32| match ray.origin.y + ray.direction.y * distance {
        y if y.abs() <= half_height => Some(tube),
        y => Span::quadric(
            ray.origin - Vec3::Y * half_height.copysign(y),
            ray.direction,
            ROUND,
            radius,
        ),
    };
    let first = crossing(tube.entry)?;
    Some(Span { exit: crossing(tube.exit).unwrap_or(first).exit, ..first })
}

/// The line in the endless cone below the apex, or in the one above, which the slab cuts away.
///
/// Scaled to x² + z² = y² about the apex, the crossings solve a t² + 2 b t + c = 0. The discriminant
/// is written with the cross product of origin and direction, in which nothing large cancels.
fn cone(radius: f32, half_height: f32, ray: &Ray) -> Option<Span> {
    let size = Vec3::new(radius, 2.0 * half_height, radius);
    let speed = (ray.direction / size).length();
    let (from, d) = ((ray.origin - Vec3::Y * half_height) / size, ray.direction / size / speed);
    let nearest = -from.dot(d);
    let o = from + d * nearest;
    let flip = Vec3::new(1.0, -1.0, 1.0);
    let (a, b, c) = (d.dot(d * flip), o.dot(d * flip), o.dot(o * flip));
    let moment = o.cross(d);
    let discriminant = moment.dot(moment * flip);
    let steep = a < 0.0;
    if !(steep || discriminant >= 0.0) {
        return None;
    }
    // The two forms of the roots that do not cancel. Through the apex, both are zero.
    let q = -(b + sqrt(max(discriminant, 0.0)).copysign(b));
    let (entry, exit) = match q {
        0.0 if c > 0.0 && !steep => return None,
        0.0 => (0.0, 0.0),
        q if q > 0.0 => (c / q, q / a),
        q => (q / a, c / q),
    };
    let normal = (o + d * entry) * flip * (Vec3::splat(size.min_element()) / size);
    let side = Span { entry: (nearest + entry) / speed, exit: (nearest + exit) / speed, normal };
    Some(match steep {
        false => side,
        true if d.y < 0.0 => Span { exit: f32::INFINITY, ..side },
        true => Span { exit: side.exit, ..Span::ALL },
    })
}
