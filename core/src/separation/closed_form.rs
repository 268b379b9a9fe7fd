//! Pairs of cores that need no iteration: a point against most cores, and two segments.

use super::difference::{Difference, Estimate, Vertex};
use super::simplex::Simplex;
use crate::math::Vec3;
use crate::shape::{Convex, Core};
use crate::volume::Segment;

/// The exact answer, if there is a formula for it. The smaller core is the second.
#[inline(always)]
pub(super) fn solve(difference: &Difference, holes: bool) -> Option<Estimate> {
    if difference.b.is_point() {
        from_point(difference, holes)
    } else if difference.a.is_segment() && difference.b.is_segment() {
        between_segments(difference)
    } else {
        None
    }
}

fn from_point(difference: &Difference, holes: bool) -> Option<Estimate> {
    let point = difference.b_in_a.origin;
    if let Core::Triangle(triangle) = difference.a.core {
        let corners =
            triangle.corners.map(|on_a| Vertex { point: (point - on_a) * difference.shrink, on_a });
        let (witness, direction) = Simplex::nearest_on(corners);
        let normal = direction.try_normalize().or_else(|| triangle.normal())?;
        let gap = witness.point.length();
        return Some(Estimate { gap, normal, upper: gap, witness });
    }
    let (distance, normal) = to_point(difference.a, point, holes)?;
    let gap = distance * difference.shrink;
    let witness = Vertex { point: normal * gap, on_a: point - normal * distance };
    Some(Estimate { gap, normal, upper: gap, witness })
}

/// The signed distance and normal of a local point from a solid's core, if there is a formula.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn to_point(convex: &Convex, point: Vec3, holes: bool) -> Option<(f32, Vec3)> {
    let half = convex.extent;
    // A round core is solved in the half-plane of the axis and the point.
    let around_y = |solve: &dyn Fn(Vec3) -> (f32, Vec3)| {
        let across = Vec3::new(point.x, 0.0, point.z);
        let (distance, normal) = solve(Vec3::new(across.length(), point.y, 0.0));
        (distance, across.try_normalize().unwrap_or(Vec3::X) * normal.x + Vec3::Y * normal.y)
    };
    Some(match convex.core {
        Core::Cuboid(_) => {
            beyond_faces(point.abs() - half, Vec3::splat(1.0).zip(point, f32::copysign))
        }
        Core::Cylinder if holes && half.y == 0.0 => around_y(&|p| {
            let from_ring = p - Vec3::X * half.x;
            (from_ring.length(), from_ring.try_normalize().unwrap_or(Vec3::Y))
        }),
        Core::Cylinder => around_y(&|p| {
            beyond_faces(
                Vec3::new(p.x - half.x, p.y.abs() - half.y, f32::MIN),
                Vec3::new(1.0, 1f32.copysign(p.y), 0.0),
            )
        }),
        Core::Cone => around_y(&|p| from_gable(p, half)),
        Core::Wedge => {
            let (in_plane, across) = from_gable(Vec3::new(point.x.abs(), point.y, 0.0), half);
            let gaps = Vec3::new(in_plane, f32::MIN, point.z.abs() - half.z);
            let (distance, mix) = beyond_faces(gaps, Vec3::new(1.0, 0.0, 1f32.copysign(point.z)));
            (distance, Vec3::new((across.x * mix.x).copysign(point.x), across.y * mix.x, mix.z))
        }
        Core::Triangle(_) | Core::Ellipsoid | Core::Hull(_) | Core::Grid(_) | Core::Custom(_) => {
            return None;
        }
    })
}

/// The signed distance and normal of a point with these gaps to three perpendicular faces.
#[inline]
fn beyond_faces(gaps: Vec3, signs: Vec3) -> (f32, Vec3) {
    let outside = gaps.max(Vec3::ZERO);
    match outside.try_normalize() {
        Some(normal) => (outside.dot(normal), normal * signs),
        None => (gaps.max_element(), gaps.max_axis().unit() * signs),
    }
}

/// The signed distance and normal of a point with x ≥ 0 from the isosceles triangle in XY.
///
/// The nearest corner or side is chosen by where the point lies. Comparing their gaps would not do,
/// since normals that differ by the root of a step have gaps that differ by only a step.
fn from_gable(point: Vec3, half: Vec3) -> (f32, Vec3) {
    let (from_apex, from_foot) =
        (point - Vec3::Y * half.y, point - Vec3::new(half.x, -half.y, 0.0));
    let slope = Vec3::new(half.y, 0.5 * half.x, 0.0).try_normalize().unwrap_or(Vec3::X);
    let downhill = Vec3::new(slope.y, -slope.x, 0.0);
    let from_corner = if from_apex.dot(downhill) < 0.0 {
        from_apex
    } else if from_foot.dot(downhill) > 0.0 && from_foot.x > 0.0 {
        from_foot
    } else {
        Vec3::ZERO
    };
    match (from_corner.try_normalize(), from_apex.dot(slope)) {
        (Some(normal), _) => (from_corner.dot(normal), normal),
        (None, beyond_slope) if beyond_slope > -from_foot.y => (beyond_slope, slope),
        (None, _) => (-from_foot.y, -Vec3::Y),
    }
}

/// `None` where the segments all but cross, so that the line between them has no direction.
fn between_segments(difference: &Difference) -> Option<Estimate> {
    let (on_a, frame) = (Vec3::Y * difference.a.extent.y, &difference.b_in_a);
    let on_b = frame.axes[1] * difference.b.extent.y;
    let first = Segment { start: -on_a, end: on_a };
    let approach =
        first.approach(&Segment { start: frame.origin - on_b, end: frame.origin + on_b });
    let witness =
        Vertex { point: approach.offset * difference.shrink, on_a: first.at(approach.along_first) };
    let normal = witness.point.try_normalize()?;
    let gap = (frame.origin.dot(normal) - on_a.dot(normal).abs() - on_b.dot(normal).abs())
        * difference.shrink;
    let upper = witness.point.dot(normal);
    (upper - gap <= difference.tolerance).then_some(Estimate { gap, normal, upper, witness })
}
