//! Maths and bounding volumes.

use glam::DVec3;
use standoff_core::{
    Aabb, Axis, Capsule, Error, Interval, MAX_ANGLE, Obb, Pose, Quat, Ray, SIN_COS_ERROR, Segment,
    Shape, Solid, Sphere, Vec3, pair_count, sin_cos,
};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};

use crate::{assert_mixed, assert_near};

#[test]
fn sine_and_cosine_keep_to_their_stated_error() {
    let rng = &mut Rng(1);
    for range in [1.0, 7.0, 100.0, MAX_ANGLE] {
        for _ in 0..500_000 {
            let angle = rng.range(-range, range);
            assert_near(sin_cos(angle).0, f64::from(angle).sin(), SIN_COS_ERROR.into());
            assert_near(sin_cos(angle).1, f64::from(angle).cos(), SIN_COS_ERROR.into());
        }
    }
}

#[test]
fn poses_match_f64_and_any_length_of_quaternion_is_the_same_turn() {
    let rng = &mut Rng(2);
    for scale in [1e-35, 1e-3, 1.0, 7.0, 1e35].into_iter().cycle().take(1000) {
        let (a, b, point) = (rng.pose(3.0), rng.pose(3.0), rng.vector(-2.0, 2.0));
        let long = Quat::try_from(a.rotation().to_array().map(|c| c * scale)).unwrap();
        assert_near(
            wide(long.rotate(point)).distance(reference::rotation(a) * wide(point)),
            0.0,
            3e-6,
        );
        assert_eq!(Quat::try_from(long.to_array()), Ok(long));
        assert_near(
            reference::local(b, reference::local(a, wide((a * b).transform_point(point))))
                .distance(wide(point)),
            0.0,
            1e-5,
        );
        assert_near(
            (a.inverse().transform_point(point) - a.inverse_transform_point(point)).length(),
            0.0,
            1e-5,
        );
        let [x, _, z] = a.rotation().axes();
        assert_near(
            (Quat::looking(x, z + x).unwrap().rotate(point) - long.rotate(point)).length(),
            0.0,
            1e-5,
        );
    }
    assert_eq!(Quat::new(0.0, 0.0, -0.0, 0.0), Err(Error::ZeroRotation));
    assert_near(
        Quat::from_axis_angle([0.0, 0.0, 5.0], 0.5).unwrap().rotate(Vec3::X).y,
        0.5f64.sin(),
        1e-6,
    );
}

#[test]
fn slab_tests_answer_the_awkward_cases() {
    let span = |origin: [f32; 3], direction: [f32; 3], aabb: &Aabb| {
        Ray::new(origin, direction, 10.0)
            .unwrap()
            .aabb_span(aabb)
            .map(|span| (span.entry, span.exit, span.inside))
    };
    let cube = Aabb::new([0.0; 3], [2.0; 3]).unwrap();
    let flat = Aabb::new([0.0; 3], [2.0, 0.0, 2.0]).unwrap();
    for zero in [0.0, -0.0] {
        assert_eq!(span([-1.0, 1.0, 1.0], [1.0, zero, zero], &cube), Some((1.0, 3.0, false)));
        assert_eq!(span([1.0; 3], [-1.0, zero, zero], &cube), Some((0.0, 1.0, true)));
        assert_eq!(span([-1.0, 2.5, 1.0], [1.0, zero, zero], &cube), None);
        assert_eq!(span([-1.0, zero, 2.0], [1.0, zero, zero], &cube), Some((1.0, 3.0, false)));
        assert_eq!(span([-1.0, zero, 1.0], [1.0, zero, zero], &flat), Some((1.0, 3.0, false)));
        assert_eq!(span([1.0, 4.0, 1.0], [zero, -1.0, zero], &flat), Some((4.0, 4.0, false)));
        assert_eq!(span([3.0, 1.0, 1.0], [1.0, zero, zero], &cube), None);
        assert_eq!(span([-11.0, 1.0, 1.0], [1.0, zero, zero], &cube), None);
        let along = Ray::new([0.0, 1.0, 0.0], [1.0, zero, 0.0], 5.0).unwrap();
        assert_eq!(
            along.slab_span(Axis::Y, cube.slab(Axis::Y)).map(|span| (span.entry, span.exit)),
            Some((0.0, 5.0))
        );
        assert_eq!(along.slab_span(Axis::Y, flat.slab(Axis::Y)), None);
    }
    let far = Ray::new([0.07, 3000.0, 0.0], -Vec3::Y, 4000.0).unwrap();
    assert_near(
        far.sphere_span(&Sphere::new(Vec3::ZERO, 0.1).unwrap()).unwrap().entry,
        3000.0 - 0.0051f64.sqrt(),
        2e-4,
    );
}

#[test]
fn segments_are_right_when_parallel_nearly_so_or_points() {
    let rng = &mut Rng(3);
    let mut touching = 0;
    for round in 0..20_000 {
        let scale = [1.0, 1e-15, 1e15][round % 3];
        let (p, q, u) = (rng.vector(-1.0, 1.0), rng.vector(-1.0, 1.0), rng.vector(-2.0, 2.0));
        let (q, u, v) = match round / 3 % 6 {
            0 => (q, u, u * rng.range(-1.0, 1.0)),
            1 => (q, u, u + rng.direction() * 10f32.powf(rng.range(-7.0, -2.0))),
            2 => (p + q * 1e-4, u, u + rng.direction() * 3e-4),
            3 => (q, Vec3::ZERO, u),
            4 => (q, Vec3::ZERO, Vec3::ZERO),
            _ => (q, u, rng.vector(-2.0, 2.0)),
        };
        let ends = [p, p + u, q, q + v].map(|end| end * scale);
        let [a, b, c, d] = ends.map(wide);
        let expected = reference::minimum(|t| {
            reference::closest_on_segment(c, d, a.lerp(b, t)).distance(a.lerp(b, t))
        });
        let [on_first, on_second] = Segment::new(ends[0], ends[1])
            .unwrap()
            .closest_points(&Segment::new(ends[2], ends[3]).unwrap());
        assert_near(wide(on_first).distance(wide(on_second)), expected, 2e-6 * f64::from(scale));

        let capsules =
            [0, 2].map(|end| Capsule::new(ends[end], ends[end + 1], 0.35 * scale).unwrap());
        let gap = expected - 2.0 * f64::from(capsules[0].radius());
        assert_near(capsules[0].separation(&capsules[1]), gap, 2e-6 * f64::from(scale));
        assert!(
            capsules[0].touches(&capsules[1]) == (gap <= 0.0)
                || (0.0..1e-4 * f64::from(scale)).contains(&gap)
        );
        assert!(capsules[0].aabb().touches(&Sphere::new(on_first, 0.0).unwrap().aabb()));
        touching += usize::from(gap <= 0.0);
    }
    assert_mixed(touching, 20_000);
}

#[test]
fn spheres_and_boxes_have_their_closed_forms() {
    let ball = |center: [f32; 3]| Sphere::new(center, 0.5).unwrap();
    let aabb = Aabb::new([-1.0, -2.0, -3.0], [1.0, 2.0, 3.0]).unwrap();
    assert_eq!(ball([0.0; 3]).separation(&ball([3.0, 4.0, 0.0])), 4.0);
    assert!(
        ball([0.0; 3]).touches(&ball([1.0, 0.0, 0.0]))
            && !ball([0.0; 3]).touches(&ball([1.001, 0.0, 0.0]))
    );
    assert_eq!(
        [[4.0, 6.0, 0.0], [0.25, 0.0, 0.0], [0.0, 0.0, -3.0]]
            .map(|at| ball(at).separation_aabb(&aabb)),
        [4.5, -1.25, -0.5]
    );
    assert!(
        ball([1.5, 0.0, 0.0]).touches_aabb(&aabb) && !ball([1.4, 2.4, 0.0]).touches_aabb(&aabb)
    );
    let capsule = Capsule::new([0.0; 3], [0.0, 2.0, 0.0], 1.0).unwrap();
    assert_eq!(
        [[2.0, 1.0, 0.0], [3.0, 6.0, 0.0]].map(|at| ball(at).separation_capsule(&capsule)),
        [0.5, 3.5]
    );
    assert!(
        ball([1.5, 1.0, 0.0]).touches_capsule(&capsule)
            && !ball([1.6, 1.0, 0.0]).touches_capsule(&capsule)
    );
    let gap = aabb.separation(&Aabb::new([2.0, -9.0, 0.0], [3.0, -5.0, 1.0]).unwrap());
    assert_eq!((gap.separation, gap.axis), (3.0, Axis::Y));
    assert_eq!(aabb.closest_point(Vec3::new(5.0, 1.0, -9.0)), Vec3::new(1.0, 1.0, -3.0));
    assert_eq!(
        Interval::new(0.0, 1.0).unwrap().separation(&Interval::new(-4.0, 0.25).unwrap()),
        -0.25
    );
    assert_eq!(
        [0, 1, 6000, u32::MAX].map(pair_count),
        [0, 0, 17_997_000, 9_223_372_030_412_324_865]
    );
}

#[test]
fn the_fifteen_axes_give_the_depth_and_a_lower_bound_of_the_distance() {
    let rng = &mut Rng(4);
    let mut touching = 0;
    for round in 0..1000 {
        let (halves, mut poses) =
            ([(); 2].map(|()| rng.vector(0.1, 1.5)), [(); 2].map(|()| rng.pose(1.6)));
        if round % 4 == 0 {
            poses[1] = Pose::new(poses[1].position(), poses[0].rotation()).unwrap();
        }
        let [a, b] = [0, 1].map(|side| Obb::from_pose(poses[side], halves[side]).unwrap());
        let shapes = halves.map(|half| Shape::from(Solid::cuboid(half.into()).unwrap()));
        let posed = [0, 1].map(|side| shapes[side].at(poses[side]));
        let (expected, found) =
            (reference::separation(&posed[0], &posed[1], 1e-7).0, a.separation(&b));
        assert_near(found.separation, reference::gap(&posed[0], &posed[1], wide(found.axis)), 1e-5);
        assert!(
            f64::from(found.separation) < expected + 1e-5
                && (expected > 0.0 || f64::from(found.separation) > expected - 1e-5)
        );
        assert_eq!(a.touches(&b), expected <= 0.0);
        let shadows = [a, b].map(|obb| obb.shadow(found.axis * 3.0).unwrap());
        assert_near(
            shadows[0].separation(&shadows[1]),
            a.separation_along(&b, found.axis * 3.0).unwrap(),
            1e-5,
        );
        assert_eq!(a.separation_along(&b, Vec3::ZERO), None);
        assert!(
            (0.0..1e-5).contains(
                &(f64::from(a.aabb().max().x) - reference::support(&posed[0], DVec3::X).x)
            )
        );
        assert_near(
            (a.closest_point(b.center()) - b.center()).length(),
            posed[0].closest_point(b.center()).unwrap().distance.max(0.0),
            1e-5,
        );
        touching += usize::from(expected <= 0.0);
    }
    assert_mixed(touching, 1000);
}
