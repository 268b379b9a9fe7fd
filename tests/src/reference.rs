//! Geometry in f64, written apart from the library: plain, slow, and with memory to spare.

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};
use standoff_core::{Pose, Posed, Ray, Shape, SolidKind, Vec3};

/// A vector in f64.
pub fn wide(vector: Vec3) -> DVec3 {
    DVec3::from(vector.to_array().map(f64::from))
}

/// A pose's rotation in f64.
pub fn rotation(pose: Pose) -> DQuat {
    DQuat::from_array(pose.rotation().to_array().map(f64::from)).normalize()
}

/// A world point in the frame of `pose`.
pub fn local(pose: Pose, point: DVec3) -> DVec3 {
    rotation(pose).inverse() * (point - wide(pose.position()))
}

/// The point of a solid or a hull that is farthest along the unit `direction`.
pub fn support(posed: &Posed, direction: DVec3) -> DVec3 {
    let d = rotation(posed.pose()).inverse() * direction;
    let farthest = |points: &mut dyn Iterator<Item = DVec3>| {
        points.max_by(|a, b| a.dot(d).total_cmp(&b.dot(d))).unwrap()
    };
    let (out, up) = (d.with_y(0.0).normalize_or_zero(), DVec3::Y * d.y.signum());
    let f = f64::from;
    let point = match posed.shape() {
        Shape::Hull(hull) => farthest(&mut hull.vertices().iter().copied().map(wide)),
        Shape::Solid(solid) => match solid.kind() {
            SolidKind::Sphere { radius } => d * f(radius),
            SolidKind::Capsule { radius, half_height } => d * f(radius) + up * f(half_height),
            SolidKind::Cuboid { half_extents } => wide(half_extents) * d.signum(),
            SolidKind::Cylinder { radius, half_height } => out * f(radius) + up * f(half_height),
            SolidKind::Cone { radius, half_height: h } => {
                farthest(&mut [DVec3::Y * f(h), out * f(radius) - DVec3::Y * f(h)].into_iter())
            }
            SolidKind::Ellipsoid { radii } => wide(radii) * (wide(radii) * d).normalize(),
            SolidKind::Wedge { width, height, depth } => {
                let half = wide(Vec3::new(width, height, depth)) / 2.0;
                farthest(
                    &mut [(0.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
                        .map(|(x, y)| half * DVec3::new(x, y, d.z.signum()))
                        .into_iter(),
                )
            }
            SolidKind::Torus { major_radius, minor_radius } => {
                out * f(major_radius) + d * f(minor_radius)
            }
            other => panic!("no reference for {other:?}"),
        },
        other => panic!("no reference for {other:?}"),
    };
    rotation(posed.pose()) * point + wide(posed.pose().position())
}

/// The gap between the shadows of two convex shapes on `normal`.
pub fn gap(a: &Posed, b: &Posed, normal: DVec3) -> f64 {
    let normal = normal.normalize();
    (support(b, -normal) - support(a, normal)).dot(normal)
}

/// The error allowed in a separation: 1e-4 of the smaller shape, and 16 steps of the lengths involved.
pub fn tolerance(a: &Posed, b: &Posed) -> f64 {
    let radius =
        |posed: &Posed| f64::from(posed.shape().mass_properties(1.0).unwrap().bounding_radius);
    let apart = wide(a.pose().position()).distance(wide(b.pose().position()));
    1e-4 * radius(a).min(radius(b))
        + 16.0 * f64::from(f32::EPSILON) * (radius(a) + radius(b) + apart)
}

/// Bounds of the separation of two convex shapes, within `precision` unless they are nearly symmetric.
///
/// It grows a hull inside the Minkowski difference towards its nearest point from the origin.
pub fn separation(a: &Posed, b: &Posed, precision: f64) -> (f64, f64) {
    const STEPS: usize = 700;
    let least = |normal: DVec3| support(b, -normal) - support(a, normal);
    let seeds: Vec<_> =
        (0..64).map(|i| least(wide(crate::Rng(i).direction()).normalize())).collect();
    let most = |key: &dyn Fn(DVec3) -> f64| {
        *seeds.iter().max_by(|p, q| key(**p).total_cmp(&key(**q))).unwrap()
    };
    let p = most(&|x| x.distance(seeds[0]));
    let q = most(&|x| x.distance(p));
    let r = most(&|x| (x - p).cross(q - p).length());
    let plane =
        |corners @ [a, b, c]: [DVec3; 3]| (corners, (b - a).cross(c - a).normalize_or_zero());
    let mut faces = vec![plane([p, q, r]), plane([p, r, q])];
    let mut next = most(&|x| (x - p).dot(faces[0].1).abs());
    let (mut lower, mut upper) = (f64::NEG_INFINITY, f64::INFINITY);
    for _ in 0..STEPS {
        let seen =
            faces.extract_if(.., |([a, ..], normal)| (next - *a).dot(*normal) > 1e-6 * precision);
        let edges: Vec<_> = seen.flat_map(|([a, b, c], _)| [(a, b), (b, c), (c, a)]).collect();
        faces.extend(
            edges
                .iter()
                .filter(|&&(a, b)| !edges.contains(&(b, a)))
                .map(|&(a, b)| plane([a, b, next])),
        );
        let (height, outward) = faces
            .iter()
            .map(|([a, ..], normal)| (-a.dot(*normal), *normal))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap();
        let (distance, normal) = if height <= 1e-6 * precision {
            (height, -outward)
        } else {
            let points =
                faces.iter().map(|(corners, _)| closest_on_triangle(*corners, DVec3::ZERO));
            points
                .min_by(|a, b| a.length().total_cmp(&b.length()))
                .map(|point| (point.length(), point.normalize()))
                .unwrap()
        };
        next = least(normal);
        (lower, upper) = (lower.max(next.dot(normal)), distance);
        if upper - lower < precision {
            break;
        }
    }
    (lower, upper)
}

/// The point of a segment that is nearest to `point`.
pub fn closest_on_segment(a: DVec3, b: DVec3, point: DVec3) -> DVec3 {
    if a == b {
        a
    } else {
        a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0))
    }
}

/// The point of a triangle that is nearest to `point`.
pub fn closest_on_triangle([a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(p, q)| (q - p).cross(point - p).dot(normal) > 0.0) {
        return point - (point - a).project_onto(normal);
    }
    edges
        .map(|(p, q)| closest_on_segment(p, q, point))
        .into_iter()
        .min_by(|p, q| p.distance(point).total_cmp(&q.distance(point)))
        .unwrap()
}

/// The least value of a convex function on `0..=1`.
pub fn minimum(f: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..100 {
        let third = (high - low) / 3.0;
        if f(low + third) < f(high - third) { high -= third } else { low += third }
    }
    f(low)
}

/// Negative inside a solid or a hull, and never more than the distance to it outside.
pub fn implicit(shape: &Shape, p: DVec3) -> f64 {
    let (f, across) = (f64::from, p.xz().length());
    let gable = |x: f64, half_base: f64, h: f64| {
        (DVec2::new(x, p.y - h).dot(DVec2::new(2.0 * h, half_base).normalize())).max(-p.y - h)
    };
    match shape {
        Shape::Hull(hull) => {
            let height = |face: &[u32; 3]| {
                let [a, b, c] = face.map(|index| wide(hull.vertices()[index as usize]));
                (p - a).dot((b - a).cross(c - a).normalize())
            };
            hull.triangles().iter().map(height).fold(f64::MIN, f64::max)
        }
        Shape::Solid(solid) => match solid.kind() {
            SolidKind::Sphere { radius } => p.length() - f(radius),
            SolidKind::Capsule { radius, half_height } => {
                across.hypot((p.y.abs() - f(half_height)).max(0.0)) - f(radius)
            }
            SolidKind::Cuboid { half_extents } => (p.abs() - wide(half_extents)).max_element(),
            SolidKind::Cylinder { radius, half_height } => {
                (across - f(radius)).max(p.y.abs() - f(half_height))
            }
            SolidKind::Cone { radius, half_height } => gable(across, f(radius), f(half_height)),
            SolidKind::Ellipsoid { radii } => {
                ((p / wide(radii)).length() - 1.0) * wide(radii).min_element()
            }
            SolidKind::Wedge { width, height, depth } => {
                gable(p.x.abs(), f(width) / 2.0, f(height) / 2.0).max(p.z.abs() - f(depth) / 2.0)
            }
            SolidKind::Torus { major_radius, minor_radius } => {
                (across - f(major_radius)).hypot(p.y) - f(minor_radius)
            }
            other => panic!("no reference for {other:?}"),
        },
        other => panic!("no reference for {other:?}"),
    }
}

/// As [`implicit`] for a world point, but with a torus's hole filled, as separations see it.
pub fn outside_convex(posed: &Posed, point: DVec3) -> f64 {
    let p = local(posed.pose(), point);
    if let Shape::Solid(solid) = posed.shape()
        && let SolidKind::Torus { major_radius, minor_radius } = solid.kind()
    {
        let beyond_rim = (p.xz().length() - f64::from(major_radius)).max(0.0);
        return beyond_rim.hypot(p.y) - f64::from(minor_radius);
    }
    implicit(posed.shape(), p)
}

/// The distance at which `ray` first comes within `grow` of a solid or a hull, by marching.
pub fn march(posed: &Posed, ray: &Ray, grow: f64) -> Option<f64> {
    let mut distance = f64::from(ray.near());
    while distance <= f64::from(ray.reach()) {
        let step = implicit(
            posed.shape(),
            local(posed.pose(), wide(ray.origin()) + wide(ray.direction()) * distance),
        ) - grow;
        if step < 1e-3 * grow.abs() {
            return Some(distance);
        }
        distance += step;
    }
    None
}

/// The distance at which `ray` meets a triangle (Möller and Trumbore, 1997).
pub fn ray_triangle(ray: &Ray, [a, b, c]: [DVec3; 3]) -> Option<f64> {
    let (from, direction) = (wide(ray.origin()) - a, wide(ray.direction()));
    let (p, q) = (direction.cross(c - a), from.cross(b - a));
    let [u, v, t] = [from.dot(p), direction.dot(q), (c - a).dot(q)].map(|x| x / (b - a).dot(p));
    (u >= 0.0
        && v >= 0.0
        && u + v <= 1.0
        && (f64::from(ray.near())..=f64::from(ray.reach())).contains(&t))
    .then_some(t)
}
