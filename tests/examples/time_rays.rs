//! Prints the seconds that one thread takes to cast a file of rays, for `python/benches/peers.py`.
//!
//! The arguments are a scene, and a file of six `f32`s for each ray.

use std::time::Instant;

use standoff_core::bulk::RayCaster;
use standoff_core::{Mask, Ray};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, scene, rays] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a scene and rays".into());
    };
    let numbers: Vec<_> =
        std::fs::read(rays)?.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect();
    let ray = |&[x, y, z, a, b, c]: &[f32; 6]| Ray::new([x, y, z], [a, b, c], f32::INFINITY);
    let (rows, mut rays) = (numbers.as_chunks().0, Vec::new());
    let mut caster = standoff_simd::SimdCaster::new(standoff_import::read_scene(scene)?.world())?;
    let (pool, mut hits, mut best) =
        (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, vec![None; rows.len()], f64::MAX);
    for _ in 0..5 {
        let start = Instant::now();
        // Python's call starts from numbers too.
        rays.clear();
        for row in rows {
            rays.push(ray(row)?);
        }
        pool.install(|| caster.cast(&rays, Mask::ALL, &mut hits))?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{best}");
    Ok(())
}
