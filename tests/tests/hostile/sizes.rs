//! The range of sizes within which answers keep their accuracy.

use standoff_core::bulk::RayCaster;
use standoff_core::{Body, Mask, Pose, Ray, Sphere, Vec3, World};
use standoff_simd::SimdCaster;
use standoff_tests::Rng;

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
