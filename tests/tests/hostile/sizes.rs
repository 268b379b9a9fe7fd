//! The range of sizes within which answers keep their accuracy.

use standoff_core::bulk::RayCaster;
use standoff_core::{Body, Impact, Mask, Pose, Ray, SWEEP_SLOP, Sensor, Sphere, Vec3, World};
use standoff_simd::SimdCaster;
use standoff_tests::{Rng, shapes};

use crate::numbers::cases;
use crate::probe::{KINDS, Probe};

/// The answers to one seeded set of questions, asked at `scale` and divided by it. A miss is -1.
fn answers(seed: u64, scale: f32) -> Option<[f32; 7]> {
    let rng = &mut Rng(seed);
    // The last kind has fixed sizes.
    let [a, b] = [(); 2].map(|()| {
        let half = rng.vector(0.5, 1.0) * Vec3::new(1.0, 0.45, 1.0);
        let pose = Pose::new(rng.vector(-1.0, 1.0) * scale, rng.rotation()).unwrap();
        Probe::new(rng.below(KINDS - 1), half * scale, pose)
    });
    let (a, b) = (a?, b?);
    let (center, away) = (a.pose.position(), rng.direction() * 4.0);
    let aim = rng.vector(-0.3, 0.3) - away;
    let ray = Ray::new(center + away * scale, aim, f32::INFINITY).ok()?;
    let mut world = World::new();
    world.add(Body::new(a.shape.clone(), a.pose)).unwrap();
    let mut in_bulk = [None];
    SimdCaster::new(&world).unwrap().cast(&[ray], Mask::ALL, &mut in_bulk).unwrap();
    let found = a.posed().separation(&b.posed());
    let swept = b.shape.at(Pose::new(ray.origin(), b.pose.rotation()).ok()?);
    let lengths = [
        Some(found.value),
        Some(found.upper - found.lower),
        Some(a.posed().closest_point(b.pose.position()).ok()?.distance),
        swept.sweep(away * -scale, &a.posed()).ok()?.map(|impact| impact.distance),
        world.cast(&ray, Mask::ALL).map(|hit| hit.distance),
        in_bulk[0].map(|hit| hit.distance),
        ray.sphere_span(&Sphere::new(center, scale).ok()?).map(|span| span.entry),
    ];
    Some(lengths.map(|length| length.map_or(-1.0, |length| length / scale)))
}

#[test]
fn answers_from_1e_minus_30_to_1e30_are_those_at_unit_size() {
    let mut hits = 0;
    for seed in 0..600 {
        let expected = answers(seed, 1.0).unwrap();
        hits += usize::from(expected[4] > 0.0);
        for scale in [1e-30, 1e-18, 1e-3, 1e3, 1e18, 1e30] {
            let found = answers(seed, scale).unwrap();
            // The last answer, from `Ray::sphere_span`, has a narrower range.
            let promised = if (1e-18..=1e18).contains(&scale) { 7 } else { 6 };
            let near = (0..promised).all(|i| (found[i] - expected[i]).abs() < 1e-4);
            assert!(near, "seed {seed} at {scale:e}: {found:?}, not {expected:?}");
        }
    }
    assert!((200..580).contains(&hits), "{hits}");
}

/// Each half size is anywhere within six powers of ten, which makes needles, sheets and specks.
fn lopsided(kind: usize, pose: Pose, rng: &mut Rng) -> Option<Probe> {
    Probe::new(kind, [(); 3].map(|()| 10f32.powf(rng.range(-3.0, 3.0))).into(), pose)
}

#[test]
fn needles_sheets_and_specks_are_never_passed() {
    let mut apart = 0;
    cases(10_000, |it| {
        let rng = &mut it.rng;
        let spread = 10f32.powf(rng.range(-3.0, 5.0));
        let moving = lopsided(rng.below(KINDS), rng.rotation().into(), rng);
        let Some((moving, fixed)) = moving.zip(lopsided(rng.below(KINDS), rng.pose(spread), rng))
        else {
            return;
        };
        moving.check_separation(&fixed);
        let (a, b, motion) = (moving.posed(), fixed.posed(), fixed.pose.position() * 2.0);
        // A shape that starts within the slop counts as in contact, and may pass one thinner than that.
        if a.separation(&b).lower > (0.1 * spread).max(SWEEP_SLOP * 2e3) {
            apart += 1;
            let impact = a.sweep(motion, &b).unwrap();
            // They meet by half way, to within the rounding of their own coordinates.
            let size = a.aabb().half_extents().length() + b.aabb().half_extents().length();
            let in_time = |it: Impact| {
                motion.dot(it.normal) >= 0.0
                    && (it.fraction - 0.5001) * motion.length() <= f32::EPSILON * size
            };
            assert!(impact.is_some_and(in_time), "{impact:?} {moving:?} {fixed:?}");
        }
    });
    assert!(apart > 2000, "{apart}");
}

#[test]
fn no_ray_leaves_a_closed_mesh_of_any_promised_size() {
    let rng = &mut Rng(1);
    for scale in [1e-30, 1e-20, 1e-12, 1e12, 1e20, 1e30] {
        let mesh = shapes::blob(8, Vec3::splat(scale), 0.2);
        let rays = shapes::rays_at_seams(&mesh, rng.vector(-0.3, 0.3) * scale);
        let world = shapes::world_of(mesh);
        let mut blocked = vec![false; rays.len()];
        SimdCaster::new(&world).unwrap().any_hit(&rays, Mask::ALL, &mut blocked).unwrap();
        assert!(!blocked.contains(&false), "{scale:e}");
        assert!(rays.iter().all(|ray| world.any_hit(ray, Mask::ALL)), "{scale:e}");

        let (sensor, mut ranges) = (Sensor::camera(64, 64, 0.2).unwrap(), vec![0.0; 64 * 64]);
        let pose = rng.rotation().into();
        SimdCaster::new(&world).unwrap().scan(&sensor, pose, Mask::ALL, &mut ranges).unwrap();
        for (ray, range) in sensor.rays(pose).zip(ranges) {
            let expected = world.cast(&ray, Mask::ALL).unwrap().distance;
            assert!((range - expected).abs() < 1e-5 * scale, "{range:e}, not {expected:e}");
        }
    }
}
