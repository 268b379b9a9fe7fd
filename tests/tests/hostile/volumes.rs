//! Maths, bounding volumes and their four-wide kernels.

use standoff_core::{
    Aabb, Axis, Capsule, Interval, Obb, Pose, Quat, Ray, Segment, Sensor, Sphere, Triangle, Vec3,
    sin_cos,
};
use standoff_simd::slices;

use crate::numbers::{cases, no_nan};
use crate::probe::wide;

#[track_caller]
fn assert_unit(vector: Vec3) {
    assert!((wide(vector).length() - 1.0).abs() < 1e-5, "{vector:?}");
}

#[test]
fn constructors_refuse_what_is_not_finite() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        for point in [[bad, 1.0, 1.0], [1.0, bad, 1.0], [1.0, 1.0, bad]].map(Vec3::from) {
            let refusals = [
                Pose::at(point).err(),
                Quat::new(point.x, point.y, point.z, 1.0).err(),
                Quat::from_axis_angle(point, 1.0).err(),
                Quat::from_axis_angle(Vec3::X, bad).err(),
                Quat::looking(point, Vec3::Z).err(),
                Quat::looking(Vec3::X, point).err(),
                Interval::new(bad, bad).err(),
                Aabb::new(Vec3::ZERO, point).err(),
                Aabb::around([Vec3::ZERO, point]).err(),
                Sphere::new(point, 1.0).err(),
                Sphere::new(Vec3::ZERO, bad).err(),
                Capsule::new(Vec3::ZERO, point, 1.0).err(),
                Obb::from_pose(Pose::IDENTITY, point).err(),
                Obb::new(Vec3::ZERO, [Vec3::X, Vec3::Y, point], Vec3::X).err(),
                Triangle::new(Vec3::X, Vec3::Y, point).err(),
                Ray::new(point, Vec3::X, 1.0).err(),
                Ray::new(Vec3::ZERO, Vec3::X, -bad.abs()).err(),
                Ray::from_vector(Vec3::ZERO, point).err(),
            ];
            assert!(refusals.iter().all(Option::is_some), "{point:?}: {refusals:?}");
        }
    }
}

#[test]
fn directions_and_rotations_have_unit_length() {
    cases(20_000, |it| {
        let (u, v, angle) = (it.vector(), it.vector(), it.number());
        u.try_normalize().into_iter().for_each(assert_unit);
        assert_eq!(u.try_normalize().is_some(), u.is_finite() && u != Vec3::ZERO);
        let turns = [Quat::from_axis_angle(u, angle), Quat::looking(u, v), Ok(it.rotation())];
        for turn in turns.into_iter().flatten() {
            (turn * it.rotation().inverse()).axes().into_iter().for_each(assert_unit);
        }
        assert!(angle.abs() > 1.0 || angle.is_nan() || sin_cos(angle).1 > 0.5);
        let (a, b) = (it.pose(), it.pose());
        assert!((a * b.inverse()).position().is_finite());
    });
}

#[test]
fn sensors_give_as_many_unit_rays_as_they_say() {
    cases(5000, |it| {
        let [columns, rows] = [(); 2].map(|()| [0, 1, 2, 7, 1 << 20, u32::MAX][it.rng.below(6)]);
        let angles = [it.number(), it.number()];
        let sensors = [
            Sensor::camera(columns, rows, angles[0]),
            Sensor::lidar(columns, rows, angles[0], angles[1]),
            Sensor::lidar_with_elevations(columns, &angles[..it.rng.below(3)]),
        ];
        for sensor in sensors.into_iter().flatten() {
            let sensor = sensor.with_field_of_view(it.number()).unwrap_or(sensor);
            let sensor = sensor.with_range(it.number(), it.number()).unwrap_or(sensor);
            let sensor = sensor.rows(it.rng.below(3) as u32..rows).unwrap_or(sensor);
            let rays: Vec<_> = sensor.rays(it.pose()).take(50).collect();
            assert_eq!(rays.len(), sensor.ray_count().min(50));
            no_nan(rays, sensor).iter().for_each(|ray| assert_unit(ray.direction()));
            assert!(sensor.ray(it.pose(), u32::MAX, 0).is_err());
        }
    });
}

#[test]
fn volumes_that_share_a_point_touch() {
    cases(30_000, |it| {
        let shared = it.point();
        let boxes = [(); 2].map(|()| Aabb::around([shared, it.point()]).unwrap());
        let spheres = [shared, it.point()].map(|center| {
            let radius = (wide(center).distance(wide(shared)) as f32).next_up();
            Sphere::new(center, radius).or(Sphere::new(shared, it.size())).unwrap()
        });
        let capsules = [(); 2].map(|()| Capsule::new(it.point(), shared, it.size()).unwrap());
        let turned =
            [(); 2].map(|()| Obb::from_pose(it.pose_at(shared), it.point().abs()).unwrap());
        let touching = [
            boxes[0].touches(&boxes[1]),
            spheres[0].touches(&spheres[1]),
            spheres[1].touches_aabb(&boxes[0]),
            spheres[1].touches_capsule(&capsules[0]),
            capsules[0].touches(&capsules[1]),
            turned[0].touches(&turned[1]),
            turned[0].aabb().touches(&capsules[0].aabb()),
            spheres[1].aabb().touches(&boxes[0]),
            slices::sphere_touches(&spheres[0], &spheres).all(|touches| touches),
            slices::aabb_touches(&boxes[0], &boxes).all(|touches| touches),
        ];
        assert_eq!(touching, [true; 10], "{boxes:?} {spheres:?} {capsules:?} {turned:?}");
    });
}

#[test]
fn no_answer_about_volumes_is_nan() {
    cases(10_000, |it| {
        let (point, ray) = (it.point(), it.ray());
        let boxes @ [a, b] = [(); 2].map(|()| Aabb::around(it.points(2)).unwrap());
        let slab = a.slab(Axis::X);
        no_nan((a.separation(&b), a.center(), a.half_extents(), a.closest_point(point)), boxes);
        no_nan((slab.separation(&b.slab(Axis::Y)), ray.slab_span(Axis::X, slab)), (boxes, ray));
        no_nan(slices::ray_aabbs(&ray, &boxes).collect::<Vec<_>>(), (boxes, ray));

        let capsules @ [c, d] =
            [(); 2].map(|()| Capsule::new(it.point(), it.point(), it.size()).unwrap());
        no_nan((c.separation(&d), c.aabb()), capsules);
        no_nan(Segment::closest_points(&c.segment(), &d.segment()), capsules);
        no_nan(c.segment().closest_point(point), (c, point));

        let spheres @ [s, t] = [(); 2].map(|()| Sphere::new(it.point(), it.size()).unwrap());
        no_nan(
            (s.separation(&t), s.separation_aabb(&a), s.separation_capsule(&c)),
            (spheres, a, c),
        );
        no_nan(slices::ray_spheres(&ray, &spheres).collect::<Vec<_>>(), (spheres, ray));

        let turned @ [p, q] =
            [(); 2].map(|()| Obb::from_pose(it.pose(), it.point().abs()).unwrap());
        no_nan((p.separation(&q), p.separation_along(&q, it.vector()), p.aabb()), turned);
        no_nan((p.shadow(it.vector()), p.closest_point(point)), (p, point));

        let triangle = Triangle::new(it.point(), it.point(), it.point()).unwrap();
        no_nan((triangle.normal(), triangle.cast(&ray)), (triangle, ray));
    });
}
