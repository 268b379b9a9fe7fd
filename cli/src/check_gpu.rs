//! `standoff check-gpu`. WGSL lets a driver reorder arithmetic, so the promises about rays are tried
//! on the user's own adapter.

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Result, ensure};
use standoff_core::bulk::RayCaster;
use standoff_core::{Body, Hull, Mask, Mesh, Pose, Quat, Ray, Sensor, Solid, Vec3, View, World};

use crate::backend::{Backend, Rays};

/// The corners of the closed mesh that all rays start in.
const CORNERS: usize = 5000;

/// The same for the check that `auto` makes each time, which casts some 20,000 rays.
const FEW_CORNERS: usize = 200;

/// The sizes that it is tried at: round, tiny, huge, and a rod of very thin triangles.
const STRETCHES: [[f32; 3]; 4] = [[1.0; 3], [1e-6; 3], [1e6; 3], [1.0, 1.0, 1e4]];

/// Distances agree if they are within this share of the scene's diagonal, as the manual promises.
const AGREEMENT: f32 = 1e-5;

/// A ray that grazes an outline or a surface may differ, and about one in this many does.
const GRAZING: usize = 1000;

/// The best of this many runs is timed. The first also compiles the shader.
const RUNS: usize = 3;

type Caster = dyn RayCaster<'static>;

pub fn run() -> Result<()> {
    let start = |backend: Backend| backend.caster(&World::new(), Rays::Scattered(0));
    let (mut gpu, mut simd) = (start(Backend::Gpu)?, start(Backend::Simd)?);
    let out = &mut io::stdout().lock();
    writeln!(out, "adapter: {}", gpu.name.trim_start_matches("gpu, "))?;
    let hull = Hull::new(&spiral(CORNERS))?;
    let (rays, leaks) = count_leaks(&hull, &mut *gpu.caster)?;
    writeln!(out, "watertight: {leaks} of {rays} rays at edges and corners slipped through")?;

    let world = room(&hull)?;
    let tolerance = AGREEMENT * 2.0 * world.aabb().map_or(0.0, |aabb| aabb.half_extents().length());
    let (lidar, camera) = (Sensor::lidar(2048, 256, -0.7, 0.7)?, Sensor::camera(16, 8, 1.2)?);
    let (directions, mut views) = (spiral(1 << 18), Vec::new());
    for forward in spiral(4096) {
        let pose = Pose::new(forward * 2.0, Quat::looking(forward, Vec3::Z)?)?;
        views.push(
            View::new(pose).moving_to(pose * Pose::new(Vec3::Y, Quat::new(0.0, 0.0, 0.1, 1.0)?)?),
        );
    }
    // A stride that shares no factor with their number visits them all, far from their neighbours.
    let ray = |index: usize| {
        Ray::new(directions[index] * 3.0, directions[index * 7919 % directions.len()], f32::MAX)
    };
    let scattered = (0..directions.len()).map(ray).collect::<Result<Vec<_>, _>>()?;

    type Work<'w> =
        &'w dyn Fn(&mut Caster, &mut [f32]) -> Result<(), standoff_core::bulk::BulkError>;
    let works: [(_, _, Work); 3] = [
        ("a lidar", lidar.ray_count(), &|caster, out| {
            caster.scan(&lidar, Pose::IDENTITY, Mask::ALL, out)
        }),
        ("4,096 moving cameras", camera.ray_count() * views.len(), &|caster, out| {
            caster.scan_views(&camera, &views, Mask::ALL, out)
        }),
        ("scattered rays", scattered.len(), &|caster, out| {
            caster.distances(&scattered, Mask::ALL, out)
        }),
    ];
    let mut agrees = true;
    for (name, count, work) in works {
        let measure = |caster: &mut Caster| -> Result<_> {
            let (mut distances, mut best) = (vec![0.0; count], f64::MAX);
            caster.update(&world)?;
            for _ in 0..RUNS {
                let start = Instant::now();
                work(caster, &mut distances)?;
                best = best.min(start.elapsed().as_secs_f64());
            }
            Ok((distances, count as f64 / best / 1e6))
        };
        let ((found, on_gpu), (expected, on_simd)) =
            (measure(&mut *gpu.caster)?, measure(&mut *simd.caster)?);
        let differ =
            found.iter().zip(expected).filter(|&(a, b)| !((a - b).abs() <= tolerance)).count();
        agrees &= differ * GRAZING <= count;
        writeln!(
            out,
            "{name}: {differ} of {count} rays differ; {on_gpu:.1} Mrays/s here, {on_simd:.1} with SIMD"
        )?;
    }
    ensure!(leaks == 0 && agrees, "this adapter does not keep the promises: use --backend simd");
    Ok(writeln!(out, "passed")?)
}

/// Fails if a ray slips through a small closed mesh.
pub fn briefly(caster: &mut Caster) -> Result<()> {
    let (rays, leaks) = count_leaks(&Hull::new(&spiral(FEW_CORNERS))?, caster)?;
    ensure!(leaks == 0, "the GPU let {leaks} of {rays} rays through a closed mesh");
    Ok(())
}

/// Points spread evenly over the unit sphere, each a golden angle round from the last.
fn spiral(count: usize) -> Vec<Vec3> {
    let point = |index: usize| {
        let z = (2 * index + 1) as f64 / count as f64 - 1.0;
        let (sin, cos) = (index as f64 * std::f64::consts::PI * (3.0 - 5f64.sqrt())).sin_cos();
        let across = (1.0 - z * z).sqrt();
        Vec3::from([across * cos, across * sin, z].map(|coordinate| coordinate as f32))
    };
    (0..count).map(point).collect()
}

fn stretched(hull: &Hull, stretch: Vec3) -> Result<Mesh<'static>> {
    Ok(Mesh::new(
        hull.vertices().iter().map(|&at| at * stretch).collect(),
        hull.triangles().into(),
    )?)
}

/// Casts from inside a closed mesh at every corner and the middle of every edge. Returns the number of
/// rays, and of those that got out.
fn count_leaks(hull: &Hull, caster: &mut Caster) -> Result<(usize, usize)> {
    let (mut count, mut leaks) = (0, 0);
    for stretch in STRETCHES.map(Vec3::from) {
        for pose in [Pose::IDENTITY, Quat::new(0.3, -0.5, 0.2, 0.8)?.into()] {
            let (mesh, mut world, mut rays) = (stretched(hull, stretch)?, World::new(), Vec::new());
            let origin = pose.transform_point(Vec3::new(0.1, -0.2, 0.3) * stretch);
            for triangle in mesh.triangles() {
                let [a, b, c] = triangle.map(|corner| mesh.vertices()[corner as usize]);
                for target in [a, b, c, (a + b) * 0.5, (b + c) * 0.5, (c + a) * 0.5] {
                    rays.push(Ray::new(origin, pose.transform_point(target) - origin, f32::MAX)?);
                }
            }
            world.add(Body::new(mesh, pose))?;
            let mut blocked = vec![false; rays.len()];
            caster.update(&world)?;
            caster.any_hit(&rays, Mask::ALL, &mut blocked)?;
            (count, leaks) =
                (count + rays.len(), leaks + blocked.iter().filter(|&&hit| !hit).count());
        }
    }
    Ok((count, leaks))
}

/// A closed room with meshes and solids in it.
fn room(hull: &Hull) -> Result<World<'static>> {
    let mut world = World::new();
    world.add(Body::new(stretched(hull, Vec3::splat(12.0))?, Pose::IDENTITY))?;
    let shapes: [standoff_core::Shape; 6] = [
        stretched(hull, Vec3::new(0.5, 1.0, 0.7))?.into_solid()?.into(),
        Solid::cuboid([0.4, 0.6, 0.8])?.into(),
        Solid::capsule(0.3, 0.6)?.into(),
        Solid::cone(0.6, 0.7)?.into(),
        Solid::cylinder(0.5, 0.7)?.into(),
        Solid::torus(0.7, 0.2)?.into(),
    ];
    for (at, shape) in spiral(60).into_iter().zip(shapes.iter().cycle()) {
        world.add(Body::new(
            shape.clone(),
            Pose::new(at * 8.0, Quat::new(at.y, at.z, at.x, 0.5)?)?,
        ))?;
    }
    Ok(world)
}
