//! Rays at meshes, on every path.
//!
//! A hit must be within a few steps of the triangle that it names. Its distance is then right to as
//! many steps, divided by the cosine of the angle of incidence.

use glam::DVec3;
use standoff_core::bulk::{RayCaster, ScalarCaster};
use standoff_core::{Body, Hit, Mask, Mesh, Pose, Ray, Scene, Sensor, World};
use standoff_simd::SimdCaster;
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};

use crate::cad::{Layout, Model, placed, point_on};
use crate::random::{self, between, magnitude, narrow, pick};
use crate::{STEP, Tally, hunt};

const BATCH: usize = 256;

/// How far a hit may be from its triangle, in steps of the mesh's size and the ray's length.
const FEW_STEPS: f64 = 8.0;

/// The casters under test, which are given one scene after another.
struct Paths(Vec<(&'static str, Box<dyn RayCaster<'static>>)>);

impl Paths {
    fn cpu() -> Self {
        let empty: &Scene = &World::new();
        Self(vec![
            ("scalar", Box::new(ScalarCaster::new(empty).unwrap())),
            ("widest SIMD", Box::new(SimdCaster::new(empty).unwrap())),
            ("four-wide SIMD", Box::new(SimdCaster::four_wide(empty).unwrap())),
        ])
    }

    fn show(&mut self, mesh: Mesh<'static>, pose: Pose) {
        let mut world = World::new();
        world.add(Body::new(mesh, pose)).unwrap();
        self.0.iter_mut().for_each(|(_, caster)| caster.update(&world).unwrap());
    }

    /// Casts `rays` on each path, through `scan` if they are a sensor's. `fault` says what is wrong
    /// with the hit of the ray at an index.
    fn check(
        &mut self,
        rays: &[Ray],
        scan: Option<(&Sensor, Pose)>,
        tally: &mut Tally,
        fault: impl Fn(usize, Option<Hit>) -> Option<String>,
    ) {
        let mut hits = vec![None; rays.len()];
        for (name, caster) in &mut self.0 {
            match scan {
                Some((sensor, pose)) => caster.scan_hits(sensor, pose, Mask::ALL, &mut hits),
                None => caster.cast(rays, Mask::ALL, &mut hits),
            }
            .unwrap();
            for (index, &hit) in hits.iter().enumerate() {
                let fault = fault(index, hit);
                tally.require(fault.is_none(), || format!("{name}: {fault:?} {:?}", rays[index]));
            }
        }
        hits.iter().for_each(|hit| tally.count(hit.is_none()));
    }
}

/// How many steps `hit` is from the triangle that it names, if that is more than a few.
fn off_its_triangle(mesh: &Mesh, pose: Pose, size: f64, ray: &Ray, hit: Hit) -> Option<String> {
    let corners = mesh.triangle(hit.triangle?).unwrap().corners().map(wide);
    let distance = f64::from(hit.distance);
    let point = reference::local(pose, wide(ray.origin()) + wide(ray.direction()) * distance);
    let off = reference::closest_on_triangle(corners, point).distance(point);
    let steps = off / (STEP * (size + distance));
    (!(steps <= FEW_STEPS)).then(|| format!("the hit is {steps} steps off {corners:?}"))
}

fn ray_between(origin: DVec3, target: DVec3) -> Option<Ray> {
    let origin = narrow(origin);
    Ray::new(origin, narrow((target - wide(origin)).try_normalize()?), f32::INFINITY).ok()
}

/// Rays from inside a shell, most at its edges and corners, must stop at its wall or before. If the
/// mesh is solid, they must say that they start inside. Rays from outside only have their hits checked.
fn at_shells(paths: &mut Paths, layout: Layout, rng: &mut Rng, tally: &mut Tally) {
    let model = Model::new(layout, random::scale(rng), rng);
    let (pose, solid) = (random::pose(rng, model.size), rng.below(4) == 0);
    let mesh = if solid { model.mesh.clone().into_solid() } else { Ok(model.mesh.clone()) };
    match mesh {
        Ok(mesh) => paths.show(mesh, pose),
        Err(error) => return tally.require(false, || format!("{error}: {model:?}")),
    }
    // Nearer to the wall than this, a ray may start on either side of it.
    let rounding = FEW_STEPS * STEP * model.size;
    let fault = |ray: &Ray, latest: Option<f64>, hit: Option<Hit>| match (hit, latest) {
        (None, Some(_)) => Some(format!("leaks from {model:?}")),
        (Some(hit), Some(_)) if solid && !hit.inside => Some(format!("is not in {model:?}")),
        (Some(hit), Some(latest)) if f64::from(hit.distance) > latest => {
            Some(format!("stops at {}, not by {latest}, in {model:?}", hit.distance))
        }
        _ => off_its_triangle(&model.mesh, pose, model.size, ray, hit?),
    };

    let (mut rays, mut latest) = (Vec::new(), Vec::new());
    for _ in 0..BATCH {
        let is_inside = rng.below(3) > 0;
        let sample = if is_inside { model.inside(rng) } else { model.outside(rng) };
        let origin = placed(pose, sample.point);
        let wall = placed(pose, sample.shell.surface_point(rng));
        let anywhere = origin + random::direction(rng) * model.size;
        let target = pick(rng, [wall, anywhere]);
        let Some(ray) = ray_between(origin, target) else { continue };
        let room = sample.room - origin.distance(wide(ray.origin()));
        // A ray with a ball of room around its origin leaves a convex shell no more slowly than the
        // cone that touches that ball.
        let length =
            if target == wall { wall.distance(wide(ray.origin())) } else { 2.0 * model.size };
        rays.push(ray);
        latest.push((is_inside && room > rounding).then(|| length * (1.0 + 2.0 * rounding / room)));
    }
    paths.check(&rays, None, tally, |index, hit| fault(&rays[index], latest[index], hit));

    // A sensor's rays take another way through the SIMD path, as bundles.
    let sample = model.inside(rng);
    let origin = placed(pose, sample.point);
    let stand = Pose::new(narrow(origin), random::rotation(rng)).unwrap();
    let room = sample.room - origin.distance(wide(stand.position()));
    let sensor = match rng.below(2) {
        0 => Sensor::lidar(32, 8, -0.2, 0.2),
        _ => Sensor::camera(16, 16, magnitude(rng, -3.0, 0.0) as f32),
    };
    let sensor = sensor.unwrap().with_range(0.0, f32::MAX).unwrap();
    let (rays, latest): (Vec<_>, _) =
        (sensor.rays(stand).collect(), (room > rounding).then_some(f64::MAX));
    paths
        .check(&rays, Some((&sensor, stand)), tally, |index, hit| fault(&rays[index], latest, hit));
}

/// Rays in a triangle's plane, or all but, must miss it or hit on it.
fn in_a_plane(paths: &mut Paths, rng: &mut Rng, tally: &mut Tally) {
    let scale = random::scale(rng);
    // The triangle lies in the level plane of a lidar that stands at `ramp`.
    let ramp = Pose::new(narrow(random::direction(rng) * scale), random::rotation(rng)).unwrap();
    let level = |rng: &mut Rng| wide(rng.vector(-1.0, 1.0)).with_z(0.0) * scale;
    let [a, b, c] = [(); 3].map(|()| level(rng));
    let thinness = pick(rng, [0.0, -6.0]);
    let c = a.lerp(b, random::share(rng)).lerp(c, magnitude(rng, thinness, 0.0));
    let corners = [a, b, c].map(|corner| placed(ramp, corner));
    let mesh = Mesh::new(corners.map(narrow).into(), vec![[0, 1, 2]]).unwrap();
    let size = corners.map(DVec3::length).into_iter().fold(0.0, f64::max);
    paths.show(mesh.clone(), Pose::IDENTITY);
    let fault =
        |ray: &Ray, hit: Option<Hit>| off_its_triangle(&mesh, Pose::IDENTITY, size, ray, hit?);

    let ray = |_| {
        let lift = magnitude(rng, -8.0, -2.0) * pick(rng, [0.0, scale]);
        let origin = level(rng) * between(rng, 0.0, 3.0) + DVec3::Z * lift;
        ray_between(placed(ramp, origin), point_on(corners, rng))
    };
    let rays: Vec<_> = (0..BATCH).filter_map(ray).collect();
    paths.check(&rays, None, tally, |index, hit| fault(&rays[index], hit));
    let lidar = Sensor::lidar(64, 1, 0.0, 0.0).unwrap().with_range(0.0, f32::MAX).unwrap();
    let rays: Vec<_> = lidar.rays(ramp).collect();
    paths.check(&rays, Some((&lidar, ramp)), tally, |index, hit| fault(&rays[index], hit));
}

#[test]
fn no_ray_leaves_one_shell() {
    let mut paths = Paths::cpu();
    hunt(20.0, |rng, tally| at_shells(&mut paths, Layout::one_shell(rng), rng, tally));
}

#[test]
fn no_ray_leaves_many_shells() {
    let mut paths = Paths::cpu();
    hunt(10.0, |rng, tally| at_shells(&mut paths, Layout::many_shells(rng), rng, tally));
}

#[test]
fn a_ray_in_a_triangles_plane_misses_or_hits_on_it() {
    let mut paths = Paths::cpu();
    hunt(10.0, |rng, tally| in_a_plane(&mut paths, rng, tally));
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn the_gpu_keeps_the_same_promises() {
    use standoff_gpu::{Gpu, GpuCaster};
    let gpu = Gpu::new().expect("no GPU adapter; on Debian, install mesa-vulkan-drivers");
    let mut paths = Paths(vec![("GPU", Box::new(GpuCaster::new(&gpu, &World::new()).unwrap()))]);
    hunt(10.0, |rng, tally| in_a_plane(&mut paths, rng, tally));
    hunt(20.0, |rng, tally| at_shells(&mut paths, Layout::one_shell(rng), rng, tally));
    hunt(10.0, |rng, tally| at_shells(&mut paths, Layout::many_shells(rng), rng, tally));
}
