//! A ball against a solid. This pair is so cheap that the frames and the scaling of
//! [`convex_pair`](super::convex_pair) would be most of its cost, so it goes to the same formulas directly.

use super::{Separation, closed_form};
use crate::math::Vec3;
use crate::shape::{Convex, Posed};
use crate::volume::ROUNDING;
use crate::{Pose, Shape, Solid, SolidKind};

/// `None` unless one shape is a sphere, and the other a solid that has a formula.
#[inline]
pub(super) fn solve(a: &Posed, b: &Posed, holes: bool) -> Option<Separation> {
    let (solid, pose, center, radius, swap) = match (a.shape, b.shape) {
        (Shape::Solid(solid), &Shape::Solid(Solid(SolidKind::Sphere { radius }))) => {
            (solid, &a.pose, b.pose.position, radius, false)
        }
        (&Shape::Solid(Solid(SolidKind::Sphere { radius })), Shape::Solid(solid)) => {
            (solid, &b.pose, a.pose.position, radius, true)
        }
        _ => return None,
    };
    let found = from_solid(&Convex::solid(solid), pose, (center, radius), holes)?;
    Some(if swap { found.swapped() } else { found })
}

#[inline(always)]
fn from_solid(
    convex: &Convex,
    pose: &Pose,
    (center, radius): (Vec3, f32),
    holes: bool,
) -> Option<Separation> {
    let offset = center - pose.position;
    let (distance, normal) = if convex.is_point() {
        let normal = offset.try_normalize().unwrap_or(Vec3::X);
        (offset.dot(normal), normal)
    } else {
        let frame = pose.transform();
        let (distance, normal) = closed_form::to_point(convex, frame.local_vector(offset), holes)?;
        (distance, frame.vector(normal))
    };
    let radii = convex.radius + radius;
    let (value, lengths) = (distance - radii, convex.extent.abs_sum() + offset.abs_sum() + radii);
    let slack = ROUNDING * lengths + f32::MIN_POSITIVE;
    // What overflows is left to the general path, which reports it.
    (value - 4.0 * lengths).is_finite().then_some(Separation {
        value,
        lower: value - slack,
        upper: value + slack,
        normal,
        point_a: pose.position + (offset - normal * (distance - convex.radius)),
        point_b: center - normal * radius,
    })
}
