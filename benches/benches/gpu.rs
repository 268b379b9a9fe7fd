//! The GPU path beside the SIMD path on all cores, at sizes that show where one overtakes the other.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use standoff_core::bulk::{BulkError, PairFinder, RayCaster};
use standoff_core::{Body, Mask, Mesh, Pose, Ray, Sensor, Vec3, World};
use standoff_gpu::{Gpu, GpuCaster, GpuPairFinder};
use standoff_simd::{SimdCaster, SimdPairFinder};
use standoff_tests::Rng;
use standoff_tests::layouts::Layout;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// A free spot in the warehouse, and in the generated hall.
const EYE: Vec3 = Vec3::new(0.0, 0.0, 1.2);
/// A lidar with `n` rings has `4n` columns, so these give from 4,096 to 16,777,216 rays.
const RINGS: [u32; 7] = [32, 64, 128, 256, 512, 1024, 2048];
const UPLOADED_RAYS: [usize; 6] = [1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22];
const BOXES: [usize; 4] = [1000, 10_000, 100_000, 1_000_000];
/// Each figure is the best of the runs that fit in this time, after one to warm up.
const PATIENCE: Duration = Duration::from_millis(300);
/// The paths may part on a ray that grazes an outline: one in this many, at most.
const GRAZING: usize = 10_000;
const NODE_BYTES: f64 = 64.0;
const TRIANGLE_BYTES: f64 = 48.0;

fn main() -> Outcome {
    let gpu = Gpu::new()?;
    let (name, world) = scene()?;
    println!(
        "Adapter: {}. SIMD threads: {}. Scene: {name}.",
        gpu.name(),
        std::thread::available_parallelism()?
    );
    warn_of_software(&gpu);
    let mut caster = GpuCaster::new(&gpu, &world)?;
    caster.set_timed(true);
    print_counts(&mut caster, &world)?;

    println!(
        "\n| work | size | device, ms | end to end, ms | SIMD, ms | GPU, M/s | SIMD time / GPU time |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    time_rays(&mut caster, &world)?;
    time_pairs(&gpu)?;
    warn_of_software(&gpu);
    Ok(())
}

fn warn_of_software(gpu: &Gpu) {
    if !gpu.is_hardware() {
        println!("\n**THIS IS A SOFTWARE DRIVER. ITS TIMES SAY NOTHING ABOUT A GPU.**");
    }
}

fn scene() -> Outcome<(&'static str, World<'static>)> {
    let (name, mesh) = match std::env::var_os("STANDOFF_DATA") {
        Some(data) => {
            let read = standoff_import::read_mesh(Path::new(&data).join("meshes/warehouse.stl"))?;
            ("warehouse.stl", Mesh::new(read.vertices().to_vec(), read.triangles().to_vec())?)
        }
        None => ("a generated hall (set STANDOFF_DATA for the warehouse)", hall()?),
    };
    let mut world = World::new();
    world.add(Body::new(mesh, Pose::IDENTITY))?;
    Ok((name, world))
}

/// A room with 1,250 crates along two sides of an aisle.
fn hall() -> Outcome<Mesh<'static>> {
    const FACES: [[u32; 4]; 6] =
        [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    let mut rng = Rng(1);
    let crates = (0..1250).map(|index| {
        let x = rng.range(1.5, 7.0) * [1.0, -1.0][index % 2];
        (Vec3::new(x, rng.range(-10.0, 10.0), rng.range(0.3, 4.0)), rng.vector(0.05, 0.3))
    });
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for (center, half) in crates.chain([(Vec3::Z * 3.0, Vec3::new(7.5, 10.5, 3.0))]) {
        for [a, b, c, d] in FACES.map(|face| face.map(|corner| vertices.len() as u32 + corner)) {
            triangles.extend([[a, b, c], [a, c, d]]);
        }
        let side = |corner: u32| [1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 });
        vertices.extend((0..8).map(|corner| center + half * Vec3::from(side(corner))));
    }
    Ok(Mesh::new(vertices, triangles)?)
}

fn lidar(rings: u32) -> Outcome<Sensor<'static>> {
    Ok(Sensor::lidar(4 * rings, rings, -0.4, 0.4)?)
}

/// Rays from anywhere in the scene's box, in any direction.
fn scattered(world: &World, count: usize) -> Outcome<Vec<Ray>> {
    let (bounds, mut rng) = (world.aabb().ok_or("the scene is empty")?, Rng(2));
    let ray = |_| {
        let origin = bounds.center() + bounds.half_extents() * rng.vector(-1.0, 1.0);
        Ray::new(origin, rng.direction(), f32::INFINITY)
    };
    Ok((0..count).map(ray).collect::<Result<_, _>>()?)
}

fn print_counts(caster: &mut GpuCaster, world: &World) -> Outcome {
    println!("\n| for each ray | nodes | triangles | bytes of them read | bytes up | bytes down |");
    println!("|---|--:|--:|--:|--:|--:|");
    let scan: Vec<_> = lidar(256)?.rays(Pose::at(EYE)?).collect();
    let uploaded = scattered(world, scan.len())?;
    for (work, rays, up, down) in
        [("lidar ranges", scan, 0, 4), ("scattered hits", uploaded, 32, 24)]
    {
        let [nodes, triangles] = caster.count_work(&rays)?.map(|it| it as f64 / rays.len() as f64);
        let read = nodes * NODE_BYTES + triangles * TRIANGLE_BYTES;
        println!("| {work} | {nodes:.1} | {triangles:.1} | {read:.0} | {up} | {down} |");
    }
    Ok(())
}

fn time_rays<'a>(gpu: &mut GpuCaster<'a>, world: &World<'a>) -> Outcome {
    let (mut simd, pose) = (SimdCaster::new(world)?, Pose::at(EYE)?);
    for rings in RINGS {
        let sensor = lidar(rings)?;
        let [mut ours, mut theirs] = [(); 2].map(|()| vec![0.0; sensor.ray_count()]);
        let on_gpu =
            best(|| gpu.scan(&sensor, pose, Mask::ALL, &mut ours).map(|()| gpu.device_time()))?;
        let on_cpu = best(|| simd.scan(&sensor, pose, Mask::ALL, &mut theirs).map(|()| None))?;
        check_ranges(ours.into_iter().zip(theirs))?;
        print_row("lidar scan, ranges read back", sensor.ray_count(), on_gpu, on_cpu);
    }
    for count in UPLOADED_RAYS {
        let rays = scattered(world, count)?;
        let [mut ours, mut theirs] = [(); 2].map(|()| vec![None; count]);
        let on_gpu = best(|| gpu.cast(&rays, Mask::ALL, &mut ours).map(|()| gpu.device_time()))?;
        let on_cpu = best(|| simd.cast(&rays, Mask::ALL, &mut theirs).map(|()| None))?;
        let [ours, theirs] = [ours, theirs]
            .map(|hits| hits.into_iter().map(|hit| hit.map_or(f32::INFINITY, |it| it.distance)));
        check_ranges(ours.zip(theirs))?;
        print_row("uploaded rays, closest hits", count, on_gpu, on_cpu);
    }
    Ok(())
}

fn check_ranges(ranges: impl ExactSizeIterator<Item = (f32, f32)>) -> Outcome {
    let count = ranges.len();
    let differ = ranges.filter(|(a, b)| !(a == b || (a - b).abs() < 1e-3)).count();
    if differ <= count.div_ceil(GRAZING) {
        Ok(())
    } else {
        Err(format!("{differ} of {count} rays differ").into())
    }
}

fn time_pairs(gpu: &Gpu) -> Outcome {
    let (mut gpu, mut simd) = (GpuPairFinder::new(gpu)?, SimdPairFinder::new());
    gpu.set_timed(true);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for layout in Layout::ALL {
        let sizes = if layout == Layout::Uniform { &BOXES } else { &BOXES[BOXES.len() - 1..] };
        for &count in sizes {
            let proxies = layout.proxies(count, 3);
            let on_gpu = best(|| gpu.pairs(&proxies, &mut ours).map(|()| gpu.device_time()))?;
            let on_cpu = best(|| simd.pairs(&proxies, &mut theirs).map(|()| None))?;
            ours.sort_unstable();
            theirs.sort_unstable();
            if ours != theirs {
                return Err(format!("the pairs of {count} boxes differ in {layout:?}").into());
            }
            print_row(&format!("{layout:?} boxes, {} pairs", ours.len()), count, on_gpu, on_cpu);
        }
    }
    Ok(())
}

/// The time from end to end, and on the device.
type Times = (Duration, Option<Duration>);

fn best(mut work: impl FnMut() -> Result<Option<Duration>, BulkError>) -> Outcome<Times> {
    work()?;
    let (began, mut best) = (Instant::now(), (Duration::MAX, None));
    while best.0 == Duration::MAX || began.elapsed() < PATIENCE {
        let start = Instant::now();
        let device = work()?;
        best = best.min((start.elapsed(), device));
    }
    Ok(best)
}

fn print_row(work: &str, size: usize, (whole, device): Times, (simd, _): Times) {
    let millis = |time: Duration| format!("{:.3}", time.as_secs_f64() * 1e3);
    println!(
        "| {work} | {size} | {} | {} | {} | {:.1} | {:.2} |",
        device.map_or("no timestamps".into(), millis),
        millis(whole),
        millis(simd),
        size as f64 / whole.as_secs_f64() / 1e6,
        simd.div_duration_f64(whole),
    );
}
