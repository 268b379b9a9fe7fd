//! Generated meshes, of kinds that the reference data lacks.

use std::f32::consts::{PI, TAU};

use standoff_core::{Mesh, Pose, Vec3};
use standoff_tests::{Rng, shapes};

/// A field of 256 bumpy boulders as one mesh of 1,048,576 triangles.
pub fn boulders() -> Mesh<'static> {
    let (rng, mut vertices, mut triangles) = (&mut Rng(2), Vec::new(), Vec::new());
    for index in 0..256 {
        let at = Vec3::new((index % 16) as f32 - 7.5, (index / 16) as f32 - 7.5, 0.0) * 3.0;
        let pose = Pose::new(at + rng.vector(-0.7, 0.7), rng.rotation()).unwrap();
        let (points, faces) = shapes::blob_data(32, rng.vector(0.6, 1.8), 0.15);
        triangles
            .extend(faces.iter().map(|face| face.map(|corner| corner + vertices.len() as u32)));
        vertices.extend(points.iter().map(|&point| pose.transform_point(point)));
    }
    Mesh::new(vertices, triangles).unwrap()
}

/// A grooved pulley on a long shaft, cut up as CAD tools do it: fine round the axis, and with one
/// long thin triangle from end to end of each straight stretch.
pub fn pulley() -> Mesh<'static> {
    const SIDES: u32 = 256;
    let arc = |[x, radius]: [f32; 2], bend: f32| {
        (0..=8).map(move |step| {
            let (sin, cos) = (PI * step as f32 / 8.0).sin_cos();
            [x - bend.abs() * cos, radius + bend * sin]
        })
    };
    let grooves = (0..5).flat_map(|groove| arc([0.06 * (groove - 2) as f32, 0.5], -0.025));
    let profile: Vec<_> = [[-0.8, 0.0], [-0.8, 0.09], [-0.79, 0.1], [-0.05, 0.1], [-0.05, 0.4]]
        .into_iter()
        .chain([[-0.16, 0.42], [-0.16, 0.5]])
        .chain(grooves)
        .chain([[0.16, 0.5], [0.16, 0.42], [0.05, 0.4], [0.05, 0.15], [0.3, 0.15]])
        .chain(arc([0.35, 0.15], 0.03))
        .chain([[0.7, 0.15], [0.7, 0.0]])
        .collect();
    grid(profile.len() as u32, SIDES, |ring, side| {
        let ([x, radius], angle) = (profile[ring as usize], TAU * side as f32 / SIDES as f32);
        Vec3::new(x, radius * angle.cos(), radius * angle.sin())
    })
}

/// What a spinning scanner makes of a cave: noisy, dense nearby, and stretched where it sees a wall
/// at a slant.
pub fn cave() -> Mesh<'static> {
    const COLUMNS: u32 = 512;
    let rng = &mut Rng(4);
    grid(192, COLUMNS, |row, column| {
        let (up, round) = (2.6 * (row as f32 / 191.0 - 0.5), TAU * column as f32 / COLUMNS as f32);
        let way = Vec3::new(up.cos() * round.cos(), up.cos() * round.sin(), up.sin());
        let wall = 1.0 / (way / Vec3::new(12.0, 4.0, 2.0)).length();
        let folds = 0.12 * (9.0 * round + 2.0 * up).sin() * (7.0 * up).cos();
        way * (wall * (1.0 + folds) + rng.range(-0.01, 0.01))
    })
}

/// Rows of points that each close into a ring, joined by triangles.
pub fn grid(rows: u32, columns: u32, mut point: impl FnMut(u32, u32) -> Vec3) -> Mesh<'static> {
    let vertices = (0..rows * columns).map(|place| point(place / columns, place % columns));
    let triangles = (0..(rows - 1) * columns).flat_map(|here| {
        let next = here / columns * columns + (here + 1) % columns;
        [[here, next, next + columns], [here, next + columns, here + columns]]
    });
    Mesh::new(vertices.collect(), triangles.collect()).unwrap()
}
