//! Sensors, many views, scenes that move and points in bulk, on every path.

mod mapping;
mod moving;
mod sensors;
mod surfaces;
mod views;

use standoff_core::bulk::{RayCaster, ScalarCaster};
use standoff_core::{Filter, Hit, Mask, Ray, Scene, Sensor, View};
use standoff_simd::SimdCaster;

/// Makes a caster of one path.
type Path = fn(&Scene<'static>) -> Box<dyn RayCaster<'static>>;

const CPU_PATHS: [Path; 3] = [
    |scene| Box::new(ScalarCaster::new(scene).unwrap()),
    |scene| Box::new(SimdCaster::new(scene).unwrap()),
    |scene| Box::new(SimdCaster::four_wide(scene).unwrap()),
];

#[cfg(feature = "gpu")]
const GPU_PATH: Path = |scene| {
    use standoff_gpu::{Gpu, GpuCaster};
    static GPU: std::sync::LazyLock<Gpu> = std::sync::LazyLock::new(|| {
        Gpu::new().expect("no GPU adapter; on Debian, install mesa-vulkan-drivers")
    });
    Box::new(GpuCaster::new(&GPU, scene).unwrap())
};

/// Makes each function that takes a path into a test for the CPU and one for the GPU.
macro_rules! on_every_path {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            #[test]
            fn cpu() {
                crate::CPU_PATHS.into_iter().for_each(super::$check);
            }

            #[cfg(feature = "gpu")]
            #[test]
            #[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
            fn gpu() {
                super::$check(crate::GPU_PATH);
            }
        }
    )*};
}
use on_every_path;

/// A ray is moved by this much to tell whether it grazes an outline. The scenes are some 10 across.
const NUDGE: f32 = 1e-4;

/// Holds a hit to the scene's own, for the ray or for one within rounding of it.
#[track_caller]
fn assert_agrees(scene: &Scene, ray: &Ray, filter: Filter, found: Option<Hit>) {
    let agrees = |ray: &Ray, tolerance: f32| match (found, scene.cast(ray, filter)) {
        (Some(found), Some(own)) => {
            (found.body, found.id, found.part, found.inside)
                == (own.body, own.id, own.part, own.inside)
                && found.triangle.is_some() == own.triangle.is_some()
                && (found.distance - own.distance).abs() <= tolerance
        }
        (found, own) => found == own,
    };
    let nudges = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(standoff_core::Vec3::from);
    let mut nudged = nudges.into_iter().flat_map(|axis| [axis * NUDGE, axis * -NUDGE]).map(|by| {
        Ray::new(ray.origin() + by, ray.direction(), ray.reach())
            .unwrap()
            .with_near(ray.near())
            .unwrap()
    });
    // Where a nudge changes the distance by more than this, the ray grazes a surface.
    let grazes = |other: &Ray| {
        scene
            .cast(other, filter)
            .zip(scene.cast(ray, filter))
            .is_none_or(|(a, b)| (a.distance - b.distance).abs() > 10.0 * NUDGE)
    };
    assert!(
        agrees(ray, 2.0 * NUDGE) || nudged.any(|other| grazes(&other) && agrees(&other, 0.1)),
        "{ray:?} hits {found:?}, not {:?}",
        scene.cast(ray, filter)
    );
}

/// Holds scans to the same rays cast one by one, and returns the share that hit.
#[track_caller]
fn check_views(
    caster: &mut dyn RayCaster<'static>,
    scene: &Scene,
    sensor: &Sensor,
    views: &[View],
    mask: Mask,
) -> f32 {
    let count = sensor.ray_count() * views.len();
    let (mut hits, mut ranges) = (vec![None; count], vec![-1.0; count]);
    caster.scan_views_hits(sensor, views, mask, &mut hits).unwrap();
    caster.scan_views(sensor, views, mask, &mut ranges).unwrap();
    let rays = views.iter().flat_map(|view| sensor.view_rays(view).map(move |ray| (view, ray)));
    let local = sensor.rays(Default::default()).collect::<Vec<_>>().into_iter().cycle();
    for (((view, ray), local), (&hit, range)) in rays.zip(local).zip(hits.iter().zip(ranges)) {
        assert_agrees(scene, &ray, view.filter(mask), hit);
        let share = if sensor.measures_depth() { local.direction().x } else { 1.0 };
        let expected = hit.map_or(f32::INFINITY, |hit| hit.distance * share);
        assert!(range == expected || (range - expected).abs() < 1e-5, "{range} for {hit:?}");
    }
    hits.iter().flatten().count() as f32 / count as f32
}
