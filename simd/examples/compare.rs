//! The same work in scalar and SIMD code, on one thread: the answers, and the times. Run it with `--release`.

use std::time::Instant;

use standoff_core::bulk::{RayCaster, ScalarCaster};
use standoff_core::{Aabb, Body, Mask, Pose, Ray, Sensor, Solid, World};
use standoff_simd::{Aabb4, Ray4, SimdCaster};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn timed<T>(name: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    println!("{name:>20}: {:.1?}", start.elapsed());
    result
}

fn kernels(world: &World) -> Result<()> {
    let boxes: Vec<Aabb> = world.bodies().map(|(_, body)| body.posed().aabb()).collect();
    // Pack once. `standoff_simd::slices` takes any length, but packs on every call.
    let packed: Vec<Aabb4> = boxes.as_chunks().0.iter().map(|&four| Aabb4::new(four)).collect();
    let rays: Vec<Ray> = Sensor::camera(32, 32, 1.0)?.rays(Pose::IDENTITY).collect();

    let scalar = timed("boxes, scalar", || {
        let hits = |ray: &Ray| boxes.iter().filter_map(|aabb| ray.aabb_span(aabb)).count() as u32;
        rays.iter().map(hits).collect::<Vec<_>>()
    });
    let wide = timed("boxes, four-wide", || {
        let hits = |ray: Ray4| {
            packed.iter().map(|four| ray.aabb_spans(four).hits().bits().count_ones()).sum()
        };
        rays.iter().map(Ray4::splat).map(hits).collect::<Vec<u32>>()
    });
    assert!(scalar == wide && scalar.iter().any(|&hits| hits > 0));
    Ok(())
}

fn scan<'a>(name: &str, mut caster: impl RayCaster<'a>) -> Result<Vec<f32>> {
    let camera = Sensor::camera(320, 240, 1.0)?;
    let mut ranges = vec![0.0; camera.ray_count()];
    timed(name, || caster.scan(&camera, Pose::IDENTITY, Mask::ALL, &mut ranges))?;
    Ok(ranges)
}

fn compare() -> Result<()> {
    let mut world = World::new();
    for index in 0..1024 {
        let place = [30.0, (index % 32 - 16) as f32, (index / 32 - 16) as f32];
        world.add(Body::new(Solid::cuboid([0.3; 3])?, Pose::at(place)?))?;
    }
    kernels(&world)?;

    let scalar = scan("scan, scalar", ScalarCaster::new(&world)?)?;
    let four = scan("scan, four-wide", SimdCaster::four_wide(&world)?)?;
    let widest = scan("scan, widest", SimdCaster::new(&world)?)?;
    for simd in [four, widest] {
        assert!(scalar.iter().zip(simd).all(|(&a, b)| a == b || (a - b).abs() < 1e-5 * a.min(b)));
    }
    Ok(())
}

fn main() -> Result<()> {
    // `SimdCaster` uses every thread of the pool that it is called in.
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(compare)
}

#[test]
fn runs() {
    main().unwrap();
}
