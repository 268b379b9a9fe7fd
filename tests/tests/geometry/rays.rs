//! Rays against solids and meshes, and sensors.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::DVec3;
use standoff_core::{Error, Mesh, Node, Pose, Quat, Ray, Sensor, Shape, Solid, Triangle, Vec3};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};
use standoff_tests::shapes;

use crate::{assert_mixed, assert_near};

/// The hit must lie between those on the shape grown and shrunk by `slack`.
fn check_solid(shape: &Shape, pose: Pose, ray: &Ray, slack: f64) -> bool {
    let posed = shape.at(pose);
    let found = posed.cast(ray);
    assert_eq!(posed.any_hit(ray), found.is_some());
    let distance = found.map_or(f64::INFINITY, |hit| hit.distance.into());
    let [early, late] =
        [slack, -slack].map(|grow| reference::march(&posed, ray, grow).unwrap_or(f64::INFINITY));
    assert!(
        early - slack <= distance && distance <= late + slack,
        "{distance} is not in {early}..{late}: {posed:?} {ray:?}"
    );
    found.is_some()
}

#[test]
fn solids_match_marching_from_near_and_far_at_every_size() {
    let rng = &mut Rng(1);
    let mut hits = 0;
    for round in 0..18_000 {
        let (scale, spread) = ([1.0, 1e-9, 1e9, 1.0][round / 9 % 4], [2.0, 300.0][round / 36 % 2]);
        let thin = if round / 9 % 4 == 3 { Vec3::new(1.0, 0.02, 0.5) } else { Vec3::splat(scale) };
        let shape = shapes::convex(round, rng.vector(0.3, 1.5) * thin, rng);
        let (pose, ray) = (rng.pose(0.3 * scale), shapes::ray(spread * scale, scale, rng));
        hits +=
            usize::from(check_solid(&shape, pose, &ray, f64::from(scale * (2e-5 + 1e-6 * spread))));
    }
    assert_mixed(hits, 18_000);
}

#[test]
fn solids_match_marching_along_axes_faces_and_through_the_apex() {
    let rng = &mut Rng(2);
    let mut hits = 0;
    for round in 0..9000 {
        let shape = shapes::convex(round, Vec3::new(1.0, [0.5, 1.0][round / 9 % 2], 1.0), rng);
        let mut grid = |steps: usize| {
            Vec3::from([(); 3].map(|()| (rng.below(2 * steps + 1) as f32 - steps as f32) * 0.5))
        };
        let (through, direction) = (grid(2), grid(1));
        let Ok(ray) = Ray::new(through - direction * 4.0, direction, 10.0) else { continue };
        hits += usize::from(check_solid(&shape, Pose::IDENTITY, &ray, 1e-3));
    }
    assert_mixed(hits, 9000);
}

#[test]
fn normals_are_true_and_face_the_ray() {
    let rng = &mut Rng(3);
    let (mut hits, mut wrong) = (0, 0);
    for kind in 0..9000 {
        let (shape, pose, ray) = (
            shapes::convex(kind, rng.vector(0.5, 1.5), rng),
            rng.pose(0.3),
            shapes::ray(2.0, 1.0, rng),
        );
        let Some(hit) = shape.at(pose).cast(&ray) else { continue };
        let implicit = |point: DVec3| reference::implicit(&shape, reference::local(pose, point));
        assert_eq!(hit.inside, implicit(wide(ray.at(ray.near()))) < 0.0);
        if hit.inside {
            assert_eq!((hit.distance, hit.normal), (ray.near(), -ray.direction()));
            continue;
        }
        let slope = DVec3::from(DVec3::AXES.map(|axis| {
            implicit(wide(hit.point) + axis * 1e-7) - implicit(wide(hit.point) - axis * 1e-7)
        }));
        assert!(hit.normal.dot(ray.direction()) <= 0.0);
        (hits, wrong) =
            (hits + 1, wrong + usize::from(slope.normalize().distance(wide(hit.normal)) > 1e-4));
    }
    assert_mixed(hits, 9000);
    assert!(wrong <= 2, "only a hit on an edge may differ, and {wrong} did");
}

#[test]
fn a_mesh_in_the_callers_storage_matches_every_triangle_in_f64() {
    let rng = &mut Rng(4);
    let soup = shapes::soup(500, 0.12, rng);
    let mut storage = [Node::EMPTY; Node::needed(500)];
    let short = Mesh::borrowed(soup.vertices(), soup.triangles(), &mut storage[1..]).unwrap_err();
    assert_eq!(short, Error::StorageTooSmall { needed: 999 });
    let shape =
        Shape::from(Mesh::borrowed(soup.vertices(), soup.triangles(), &mut storage).unwrap());
    let mut hits = 0;
    for _ in 0..3000 {
        let ray = shapes::ray(1.5, 1.0, rng);
        let each = (0..500).filter_map(|index| {
            Some((reference::ray_triangle(&ray, soup.triangle(index)?.corners().map(wide))?, index))
        });
        let (found, expected) =
            (shape.at(Pose::IDENTITY).cast(&ray), each.min_by(|a, b| a.0.total_cmp(&b.0)));
        assert_eq!(found.and_then(|hit| hit.triangle), expected.map(|hit| hit.1));
        assert_eq!(shape.at(Pose::IDENTITY).any_hit(&ray), expected.is_some());
        assert_near(found.map_or(0.0, |hit| hit.distance), expected.map_or(0.0, |hit| hit.0), 1e-5);
        hits += usize::from(found.is_some());
    }
    assert_mixed(hits, 3000);
}

#[test]
fn a_triangle_of_any_size_is_hit_and_one_with_no_area_is_not() {
    for size in [1e-30, 1e-20, 1e-4, 1.0, 1e20, 1e30] {
        let triangle = Triangle::new(Vec3::ZERO, Vec3::X * size, Vec3::Y * size).unwrap();
        let down_at = |x: f32| Ray::new([x * size, 0.25 * size, 2.0], -Vec3::Z, 9.0).unwrap();
        assert_eq!(
            [0.25, 0.0, 0.8, -0.01].map(|x| triangle.cast(&down_at(x))),
            [Some(2.0), Some(2.0), None, None],
            "{size}"
        );
        assert_eq!(triangle.normal(), Some(Vec3::Z));
    }
    let rng = &mut Rng(5);
    for _ in 0..20_000 {
        let (start, along) = (rng.vector(-1.0, 1.0), rng.direction());
        let line = Triangle::new(start, start + along * 0.3, start + along).unwrap();
        let (origin, beyond) = (rng.vector(-3.0, 3.0), start + along * rng.range(1.5, 4.0));
        assert_eq!(line.cast(&Ray::new(origin, beyond - origin, 99.0).unwrap()), None);
    }
}

#[test]
fn sensors_look_along_x_and_start_at_the_top_left() {
    let assert_along = |ray: Ray, expected: [f32; 3]| {
        assert_near(
            (ray.direction() - Vec3::from(expected).try_normalize().unwrap()).length(),
            0.0,
            1e-6,
        )
    };
    let camera = Sensor::camera(4, 2, FRAC_PI_2).unwrap().with_range(0.5, 9.0).unwrap();
    let first = camera.rays(Pose::IDENTITY).next().unwrap();
    assert_along(first, [1.0, 0.75, 0.25]);
    assert_eq!((first.near(), first.reach()), (0.5, 9.0));
    assert!(
        camera.rows(1..2).unwrap().rays(Pose::IDENTITY).eq(camera.rays(Pose::IDENTITY).skip(4))
    );

    let lidar = Sensor::lidar(4, 3, -FRAC_PI_4, FRAC_PI_4).unwrap();
    assert_along(lidar.ray(Pose::IDENTITY, 0, 0).unwrap(), [-1.0, 1.0, 2f32.sqrt()]);
    assert_along(lidar.ray(Pose::IDENTITY, 2, 1).unwrap(), [1.0, -1.0, 0.0]);
    let table = Sensor::lidar_with_elevations(1, &[0.0, -FRAC_PI_4]).unwrap();
    assert_along(
        table.ray(Quat::looking(Vec3::Y, Vec3::Z).unwrap().into(), 0, 1).unwrap(),
        [0.0, 1.0, -1.0],
    );
    assert_along(
        lidar.with_field_of_view(2.0 * FRAC_PI_2).unwrap().ray(Pose::IDENTITY, 1, 1).unwrap(),
        [1.0, (FRAC_PI_4 / 2.0).tan(), 0.0],
    );

    assert_eq!(camera.ray(Pose::IDENTITY, 4, 0), Err(Error::BadSensor));
    assert!(matches!(
        Sensor::camera(1_000_000_000, 1_000_000_000, 1.0),
        Err(Error::TooMany { .. })
    ));
}

#[test]
fn a_ray_that_starts_in_a_solid_mesh_says_so() {
    let cube = Shape::from(shapes::box_mesh(Vec3::splat(1.0)).into_solid().unwrap());
    let solid = Shape::from(Solid::cuboid([1.0; 3]).unwrap());
    let rng = &mut Rng(6);
    for _ in 0..2000 {
        let ray = shapes::ray(1.5, 1.0, rng);
        let [found, expected] = [&cube, &solid]
            .map(|shape| shape.at(Pose::IDENTITY).cast(&ray).map(|hit| (hit.inside, hit.normal)));
        assert_eq!(found, expected);
    }
}
