//! Every caster agrees with the scene's own picks.

use standoff_core::bulk::{BulkError, RayCaster, ScalarCaster};
use standoff_core::{Body, Hit, Mask, Mesh, Pose, Ray, Scene, Sensor, Solid, Vec3, World};
use standoff_simd::SimdCaster;
use standoff_tests::{Rng, shapes};

fn casters<'a>(scene: &Scene<'a>) -> [Box<dyn RayCaster<'a> + 'a>; 3] {
    [
        Box::new(ScalarCaster::new(scene).unwrap()),
        Box::new(SimdCaster::new(scene).unwrap()),
        Box::new(SimdCaster::four_wide(scene).unwrap()),
    ]
}

/// Returns how many rays hit.
#[track_caller]
fn assert_agrees(scene: &Scene, rays: &[Ray], mask: Mask, hits: &[Option<Hit>]) -> usize {
    for (ray, found) in rays.iter().zip(hits) {
        let expected = scene.cast(ray, mask);
        let key = |hit: Option<Hit>| {
            hit.map(|hit| (hit.body, hit.id, hit.inside, hit.triangle, hit.part))
        };
        assert_eq!(key(*found), key(expected), "{ray:?}");
        if let Some((found, expected)) = found.zip(expected) {
            let near = (found.distance - expected.distance).abs() < 2e-4
                && (found.normal - expected.normal).length() < 2e-3;
            assert!(near && found.point == ray.at(found.distance), "{found:?} {expected:?}");
        }
    }
    hits.iter().flatten().count()
}

fn check_rays<'a>(
    caster: &mut dyn RayCaster<'a>,
    scene: &Scene,
    rays: &[Ray],
    mask: Mask,
) -> usize {
    let (mut hits, mut blocked) = (vec![None; rays.len()], vec![false; rays.len()]);
    caster.cast(rays, mask, &mut hits).and(caster.any_hit(rays, mask, &mut blocked)).unwrap();
    assert!(hits.iter().map(Option::is_some).eq(blocked));
    assert_agrees(scene, rays, mask, &hits)
}

fn check_scan<'a>(
    caster: &mut dyn RayCaster<'a>,
    scene: &Scene,
    sensor: &Sensor,
    pose: Pose,
    mask: Mask,
) -> usize {
    let (mut hits, mut ranges) = (vec![None; sensor.ray_count()], vec![0.0; sensor.ray_count()]);
    caster
        .scan_hits(sensor, pose, mask, &mut hits)
        .and(caster.scan(sensor, pose, mask, &mut ranges))
        .unwrap();
    assert!(hits.iter().map(|hit| hit.map_or(f32::INFINITY, |hit| hit.distance)).eq(ranges));
    assert_agrees(scene, &sensor.rays(pose).collect::<Vec<_>>(), mask, &hits)
}

#[test]
fn worlds_of_every_shape_agree_before_and_after_moves() {
    let rng = &mut Rng(1);
    for (count, spread) in [(0, 1.0), (1, 0.5), (3, 1.0), (300, 9.0)] {
        let mut world = World::new();
        let handles: Vec<_> =
            (0..count).map(|_| world.add(shapes::body(spread, rng)).unwrap()).collect();
        for mut caster in casters(&world) {
            for mask in [Mask::ALL, Mask::from_bits(5)] {
                handles
                    .iter()
                    .for_each(|&handle| world.set_pose(handle, rng.pose(spread)).unwrap());
                caster.update(&world).unwrap();
                let rays: Vec<_> =
                    (0..9000).map(|_| shapes::ray(1.5 * spread, spread, rng)).collect();
                let hits = check_rays(&mut *caster, &world, &rays, mask);
                assert!(count < 300 || (2000..8000).contains(&hits), "{hits}");
                for sensor in [
                    Sensor::camera(101, 67, 0.8),
                    Sensor::lidar(150, 13, -0.5, 0.5).and_then(|lidar| lidar.with_range(0.4, 7.0)),
                ] {
                    check_scan(&mut *caster, &world, &sensor.unwrap(), rng.pose(spread), mask);
                }
            }
            assert_eq!(
                caster.cast(&[], Mask::ALL, &mut [None]),
                Err(BulkError::OutputLength { rays: 0, output: 1 })
            );
        }
    }
}

#[test]
fn scans_of_fine_and_coarse_meshes_agree() {
    let rng = &mut Rng(2);
    let mut world = World::new();
    let shared = shapes::blob(40, Vec3::splat(1.0), 0.3);
    for mesh in [shapes::soup(3000, 0.05, rng), shared.clone(), shared, shapes::soup(20, 9.0, rng)]
    {
        world.add(Body::new(mesh, rng.pose(3.0))).unwrap();
    }
    for mut caster in casters(&world) {
        let mut hits = 0;
        for sensor in [
            Sensor::camera(200, 150, 1.2),
            Sensor::camera(9, 9, 3.1),
            Sensor::lidar(500, 60, -1.57, 1.57),
        ]
        .iter()
        .cycle()
        .take(9)
        {
            hits += check_scan(&mut *caster, &world, &sensor.unwrap(), rng.pose(3.0), Mask::ALL);
        }
        assert!(hits > 50_000, "{hits}");
    }
}

#[test]
fn no_ray_leaves_a_closed_mesh() {
    let rng = &mut Rng(3);
    for scale in [1.0, 1e-12, 1e12] {
        for mesh in [
            shapes::blob(30, Vec3::new(1.0, 0.7, 1.3) * scale, 0.2),
            shapes::box_mesh(Vec3::new(900.0, 1.0, 1.0) * scale),
        ] {
            let world = shapes::world_of(mesh.clone());
            for origin in [Vec3::ZERO, rng.vector(-0.3, 0.3) * scale] {
                let rays = shapes::rays_at_seams(&mesh, origin);
                // An odd width and a right angle put rays on the box's edges and diagonals.
                let camera = Sensor::camera(129, 129, std::f32::consts::FRAC_PI_2).unwrap();
                for mut caster in casters(&world) {
                    let (mut hits, mut ranges) =
                        (vec![None; rays.len()], vec![0.0; camera.ray_count()]);
                    caster.cast(&rays, Mask::ALL, &mut hits).unwrap();
                    caster
                        .scan(&camera, Pose::at(origin).unwrap(), Mask::ALL, &mut ranges)
                        .unwrap();
                    assert!(
                        hits.iter().all(Option::is_some)
                            && ranges.iter().all(|range| range.is_finite())
                    );
                }
            }
        }
    }
}

#[test]
fn awkward_meshes_build_and_answer() {
    let flat =
        |size: f32, z: f32| [[-size, -size, z], [size, -size, z], [0.0, size, z]].map(Vec3::from);
    let cases: [(Vec<[Vec3; 3]>, _); 5] = [
        (vec![], None),
        (vec![flat(1.0, 2.0); 5000], Some(2.0)),
        (vec![flat(0.0, 2.0); 5000], None),
        ((0..500).map(|i| flat(1.0, 3.0 + i as f32)).chain([flat(1e30, 2.0)]).collect(), Some(2.0)),
        // Each is much larger than all before it, which tempts a builder into a chain.
        (
            (0..400)
                .map(|i| 1e-30 * 1.2f32.powi(i) * 1.2f32.powi(i))
                .map(|size| flat(size, size.max(2.0)))
                .collect(),
            Some(2.0),
        ),
    ];
    for (triangles, expected) in cases {
        let indices = (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        let world = shapes::world_of(Mesh::new(triangles.concat(), indices).unwrap());
        for mut caster in casters(&world) {
            let mut hits = [None];
            caster
                .cast(
                    &[Ray::new(Vec3::ZERO, Vec3::Z, f32::INFINITY).unwrap()],
                    Mask::ALL,
                    &mut hits,
                )
                .unwrap();
            assert_eq!(hits[0].map(|hit| hit.distance), expected);
        }
    }
}

#[test]
fn of_coincident_bodies_the_first_is_hit() {
    let (mut world, place) = (World::new(), Pose::at([4.0, 0.0, 0.0]).unwrap());
    for id in 0..20 {
        world.add(Body::new(shapes::box_mesh(Vec3::splat(1.0)), place).with_id(id)).unwrap();
        world.add(Body::new(Solid::sphere(1.0).unwrap(), place).with_id(99)).unwrap();
    }
    for mut caster in casters(&world) {
        let (camera, mut hits) = (Sensor::camera(16, 16, 0.1).unwrap(), [None; 256]);
        caster.scan_hits(&camera, Pose::IDENTITY, Mask::ALL, &mut hits).unwrap();
        assert!(hits.iter().all(|hit| hit.is_some_and(|hit| hit.id == 0)));
    }
}

#[test]
fn clouds_scaled_meshes_and_parts_agree() {
    let rng = &mut Rng(77);
    let world = shapes::every_kind(3.0, rng);
    let rays: Vec<_> = (0..4000).map(|_| shapes::ray(5.0, 3.0, rng)).collect();
    let sensor = Sensor::camera(64, 48, 1.2).unwrap();
    for mut caster in casters(&world) {
        assert!(check_rays(&mut *caster, &world, &rays, Mask::ALL) > 1000);
        assert!(
            check_scan(
                &mut *caster,
                &world,
                &sensor,
                Pose::at([-8.0, 0.0, 0.0]).unwrap(),
                Mask::ALL
            ) > 300
        );
    }
}
