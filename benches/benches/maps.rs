//! Filling a voxel map, checking poses in it, and making a height field, all on one thread.
//!
//! With `STANDOFF_DATA` it also uses the real frame. `benches/maps.py` does the same work with peers.

use std::hint::black_box;
use std::time::Instant;

use standoff_benches::{race, wanted};
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_core::{
    HeightField, Pose, Quat, Scene, Sensing, Sensor, Shape, Solid, Space, Vec3, VoxelMap,
};
use standoff_tests::maps::{self, ShelfFrames};
use standoff_tests::{data, shapes};

fn row(work: &str, seconds: f64) {
    let (figure, unit) =
        if seconds < 1e-4 { (seconds * 1e6, "µs") } else { (seconds * 1e3, "ms") };
    println!("| {work} | {figure:.2} {unit} |");
}

/// The best time of `run`, each time on something new.
fn best<T>(prepare: impl Fn() -> T, run: impl Fn(&mut T)) -> f64 {
    let once = |_| {
        let (mut subject, start) = (prepare(), Instant::now());
        run(black_box(&mut subject));
        start.elapsed().as_secs_f64()
    };
    (0..20).map(once).fold(f64::MAX, f64::min)
}

fn main() {
    println!("| work | time |\n|---|--:|");
    if wanted("shelf") {
        shelf_rows();
    }
    if wanted("real") && std::env::var_os("STANDOFF_DATA").is_some() {
        real_rows();
    }
    if wanted("lidar") {
        let (lidar, pose) =
            (Sensor::lidar(1024, 64, -0.4, 0.4).unwrap(), Pose::at([0.0, 0.0, 0.5]).unwrap());
        let ranges =
            maps::scan(&shapes::world_of(shapes::box_mesh(Vec3::new(9.0, 7.0, 2.0))), &lidar, pose);
        let map = || VoxelMap::new([-10.0, -10.0, -2.5], [10.0, 10.0, 2.5], 0.1).unwrap();
        let add = |map: &mut VoxelMap| {
            map.add_scan(&ranges, &lidar, pose, &Sensing::new(0.03).unwrap()).unwrap()
        };
        row("lidar: a first scan of 1,024 × 64 at 10 cm", best(map, add));
    }
    if wanted("field") {
        let mut field = maps::terrain(4096, 0.1);
        let make = |heights: &mut Vec<f32>| {
            drop(HeightField::new(std::mem::take(heights), 4096, [0.1; 2]).unwrap())
        };
        row("field: making one of 4,096 × 4,096", best(|| field.heights().to_vec(), make));
        let patch = &mut || field.set_heights([1000, 2000], 64, &[0.5; 64 * 64]).unwrap();
        row("field: a patch of 64 × 64", race(&mut [patch])[0]);
    }
}

fn shelf_rows() {
    let frames = ShelfFrames::take();
    row(
        "shelf: a new map, and declaring the start free",
        best(|| (), |()| drop(frames.first_map())),
    );
    row(
        "shelf: each of the first three frames",
        best(|| frames.first_map(), |map| frames.add_to(map)) / 3.0,
    );
    let mut map = frames.first_map();
    row("shelf: each later frame", race(&mut [&mut || frames.add_to(&mut map)])[0] / 3.0);

    let poses = maps::panda_poses(2000);
    let check = |scene: &Scene| {
        let (mut slots, scope) =
            (vec![Slot::EMPTY; maps::panda().slots_needed()], Scope::obstacles(scene));
        let mut checker = Checker::new(maps::panda(), &mut slots).unwrap();
        poses.iter().for_each(|pose| _ = black_box(checker.first_within(pose, 0.0, &scope)));
    };
    let [boxes, all, seen] = [
        maps::shelf(),
        shapes::world_of(map.shape(Space::Occupied)),
        shapes::world_of(map.shape(Space::Free)),
    ];
    let times = race(&mut [&mut || check(&boxes), &mut || check(&all), &mut || check(&seen)]);
    for (work, time) in
        ["its boxes", "its map", "its map, with unknown space free"].iter().zip(times)
    {
        row(&format!("shelf: a pose against {work}"), time / poses.len() as f64);
    }
}

fn real_rows() {
    let file = std::io::BufReader::new(std::fs::File::open(data::path("depth/table.png")).unwrap());
    let mut bytes = vec![0; 2 * 640 * 480];
    png::Decoder::new(file).read_info().unwrap().next_frame(&mut bytes).unwrap();
    let depths: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).collect();
    let camera = Sensor::camera_with_intrinsics(640, 480, [525.0; 2], [319.5, 239.5]).unwrap();
    let turn = Vec3::new(-2.2069, 0.11, 0.0);
    let optical = Quat::from_axis_angle(turn, turn.length()).unwrap();
    let looking = Quat::looking(optical.rotate(Vec3::Z), optical.rotate(-Vec3::Y)).unwrap();
    let (pose, sensing) =
        (Pose::new([0.4938, -0.5395, 0.5881], looking).unwrap(), Sensing::new(0.005).unwrap());
    let new = || VoxelMap::new([-1.2, -1.2, -0.2], [1.2, 1.2, 1.4], 0.01).unwrap();
    let add = |map: &mut VoxelMap| map.add_depth(&depths, &camera, pose, &sensing).unwrap();
    row("real: the frame", best(new, add));

    let mut map = new();
    add(&mut map);
    let (seen, hand) =
        (Shape::from(map.shape(Space::Free)), Shape::from(Solid::capsule(0.05, 0.1).unwrap()));
    // The same lattice of places as in `maps.py`.
    let place = |at: usize| {
        Vec3::new(
            0.1 + 0.04 * (at % 20) as f32,
            -0.3 + 0.04 * (at / 20 % 20) as f32,
            0.04 + 0.08 * (at / 400) as f32,
        )
    };
    let hands: Vec<_> = (0..2000).map(|at| hand.at(Pose::at(place(at)).unwrap())).collect();
    let (seen, mut touching, mut total) = (seen.at(Pose::IDENTITY), 0, 0.0);
    let times = race(&mut [
        &mut || touching = hands.iter().filter(|hand| hand.is_within(&seen, 0.0)).count(),
        &mut || total = hands.iter().map(|hand| hand.separation(&seen).value.max(0.0)).sum(),
    ]);
    row(&format!("real: whether a capsule touches ({touching} do)"), times[0] / 2000.0);
    row(
        &format!("real: a capsule's distance ({:.4} on average)", total / 2000.0),
        times[1] / 2000.0,
    );
}
