//! The time to build a BSP tree and its growth in polygons, on the meshes in `STANDOFF_DATA` and on
//! generated ones.

use std::path::Path;
use std::time::Instant;

use standoff_core::bsp::{Affine, Bsp, Polygon};
use standoff_core::{Vec3, sin_cos};
use standoff_tests::Rng;

const MESHES: [&str; 4] = ["warehouse.stl", "spot.obj", "fandisk.obj", "stanford-bunny.obj"];

fn main() {
    println!("| polygons of | given | in the tree | growth | depth | build, ms | walk, ms |");
    println!("|---|---|---|---|---|---|---|");
    match std::env::var_os("STANDOFF_DATA") {
        Some(data) => {
            for name in MESHES {
                let mesh = standoff_import::read_mesh(Path::new(&data).join("meshes").join(name));
                let mesh = mesh.unwrap_or_else(|error| panic!("{error}"));
                let corners = |triangle: &[u32; 3]| triangle.map(|i| mesh.vertices()[i as usize]);
                report(name, mesh.triangles().iter().map(corners));
            }
        }
        None => eprintln!("Set STANDOFF_DATA to measure {} too.", MESHES.join(", ")),
    }
    report("one ball", ball(Vec3::ZERO, 160));
    let mut rng = Rng(6);
    report("100 balls", (0..100).flat_map(|_| ball(rng.vector(-10.0, 10.0), 12)));
}

fn ball(center: Vec3, rings: usize) -> impl Iterator<Item = [Vec3; 4]> {
    let point = move |(ring, column): (usize, usize)| {
        let step = std::f32::consts::PI / rings as f32;
        let ((radius, z), (y, x)) = (sin_cos(ring as f32 * step), sin_cos(column as f32 * step));
        center + Vec3::new(x * radius, y * radius, z)
    };
    let quad = move |i, j| [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(point);
    (0..rings).flat_map(move |ring| (0..2 * rings).map(move |column| quad(ring, column)))
}

fn report<const N: usize>(name: &str, faces: impl Iterator<Item = [Vec3; N]>) {
    // Faces with no area are left out.
    let polygons: Vec<Polygon> =
        faces.filter_map(|face| Polygon::new(0, face, &Affine::IDENTITY).ok()).collect();
    let mut tree = Bsp::new();
    let start = Instant::now();
    let counts = tree.build(polygons).expect("the tree fits");
    let build = start.elapsed();
    assert_eq!(tree.back_to_front([3.0, 2.0, 1.0]).flatten().count(), counts.polygons);
    let walk = start.elapsed() - build;
    println!(
        "| {name} | {} | {} | {:.2}× | {} | {:.0} | {:.1} |",
        counts.input,
        counts.polygons,
        counts.polygons as f64 / counts.input as f64,
        counts.depth,
        build.as_secs_f64() * 1e3,
        walk.as_secs_f64() * 1e3,
    );
}
