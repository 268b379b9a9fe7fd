//! Rays with known answers, on every path.

use standoff_core::bulk::{RayCaster, ScalarCaster};
use standoff_core::{Mask, Pose, Ray, Scene, Shape, Vec3, World};
use standoff_simd::SimdCaster;
use standoff_tests::reference::{self, wide};
use standoff_tests::{data, shapes};

type Path = fn(&Scene<'static>) -> Box<dyn RayCaster<'static>>;

fn distances(path: Path, scene: &Scene<'static>, rays: &[Ray]) -> Vec<Option<f64>> {
    let mut hits = vec![None; rays.len()];
    path(scene).cast(rays, Mask::ALL, &mut hits).unwrap();
    hits.iter().map(|hit| hit.map(|hit| hit.distance.into())).collect()
}

#[track_caller]
fn assert_distance(found: Option<f64>, expected: Option<f64>, tolerance: f64, ray: &Ray) {
    let right = found
        .zip(expected)
        .map_or(found == expected, |(found, expected)| (found - expected).abs() <= tolerance);
    assert!(right, "{found:?} is not within {tolerance} of {expected:?}: {ray:?}");
}

fn meshes(path: Path) {
    for (mesh, cases) in
        [("warehouse.stl", "rays-warehouse.csv"), ("stanford-bunny.obj", "rays-stanford-bunny.csv")]
    {
        let (world, cases) = (shapes::world_of(data::mesh(mesh)), data::csv_cases(cases));
        let vector = |fields: &[Option<f64>]| [0, 1, 2].map(|axis| fields[axis].unwrap() as f32);
        let rays: Vec<_> = cases
            .iter()
            .map(|row| Ray::from_vector(vector(row), vector(&row[3..])).unwrap())
            .collect();
        let tolerance = 2e-5 * f64::from(world.aabb().unwrap().half_extents().length());
        for ((found, row), ray) in distances(path, &world, &rays).into_iter().zip(&cases).zip(&rays)
        {
            assert_distance(found, row[6], tolerance, ray);
        }
    }
}

fn bodies(path: Path) {
    for case in
        [data::json_cases("rays-solids.jsonl"), data::json_cases("rays-reported.jsonl")].concat()
    {
        let (mut world, expected) = (World::new(), case["rays"].as_array().unwrap());
        world.add(data::body(&case["body"])).unwrap();
        let vector =
            |json: &serde_json::Value| [0, 1, 2].map(|axis| json[axis].as_f64().unwrap() as f32);
        let rays: Vec<_> = expected
            .iter()
            .map(|ray| Ray::from_vector(vector(&ray["origin"]), vector(&ray["direction"])).unwrap())
            .collect();
        for ((found, expected), ray) in
            distances(path, &world, &rays).into_iter().zip(expected).zip(&rays)
        {
            assert_distance(
                found,
                expected["distance"].as_f64(),
                expected["tolerance"].as_f64().unwrap(),
                ray,
            );
        }
    }
}

fn seams(path: Path) {
    for mesh in ["spot.obj", "fandisk.obj"].map(data::mesh) {
        let solid = Shape::from(mesh.clone().into_solid().unwrap());
        let inside: Vec3 = solid.mass_properties(1.0).unwrap().center_of_mass;
        assert!(solid.at(Pose::IDENTITY).closest_point(inside).unwrap().distance < 0.0);
        let rays = shapes::rays_at_seams(&mesh, inside);
        assert_eq!(
            distances(path, &shapes::world_of(mesh), &rays).iter().flatten().count(),
            rays.len()
        );
    }
}

/// A ray in a triangle's plane misses, or hits on the triangle.
fn coplanar(path: Path) {
    let scene = standoff_import::read_scene(data::path("cases/rays-coplanar/scene.json")).unwrap();
    let Shape::Mesh(mesh) = scene.world().bodies().next().unwrap().1.shape() else { panic!() };
    let corners = mesh.triangle(0).unwrap().corners().map(wide);
    // The file ends with 4,000 rows of six `f32`s.
    let bytes = std::fs::read(data::path("cases/rays-coplanar/rays.npy")).unwrap();
    let rows = bytes.rchunks(24).take(4000).map(bytemuck::pod_read_unaligned::<[[f32; 3]; 2]>);
    let rays: Vec<_> =
        rows.map(|[origin, vector]| Ray::from_vector(origin, vector).unwrap()).collect();
    for (found, ray) in distances(path, scene.world(), &rays).into_iter().zip(&rays) {
        let Some(distance) = found else { continue };
        let point = wide(ray.origin()) + wide(ray.direction()) * distance;
        assert!(reference::closest_on_triangle(corners, point).distance(point) <= 1e-4, "{ray:?}");
    }
}

fn check(path: Path) {
    coplanar(path);
    meshes(path);
    bodies(path);
    seams(path);
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn scalar() {
    check(|scene| Box::new(ScalarCaster::new(scene).unwrap()));
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn simd() {
    check(|scene| Box::new(SimdCaster::new(scene).unwrap()));
    check(|scene| Box::new(SimdCaster::four_wide(scene).unwrap()));
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs STANDOFF_DATA and a GPU adapter"]
fn gpu() {
    use standoff_gpu::{Gpu, GpuCaster};
    static GPU: std::sync::LazyLock<Gpu> = std::sync::LazyLock::new(|| {
        Gpu::new().expect("no GPU adapter; on Debian, install mesa-vulkan-drivers")
    });
    check(|scene| Box::new(GpuCaster::new(&GPU, scene).unwrap()));
}
