//! Pairs of jobs in which a little more input could cost far more time.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::hint::black_box;

use standoff_benches::{meshes, race, wanted};
use standoff_core::robot::{Item, Scope};
use standoff_core::{Body, Cloud, Mesh, Pose, Quat, Shape, Solid, Vec3, World};
use standoff_simd::SimdChecker;
use standoff_tests::maps::{panda, panda_poses};
use standoff_tests::{Rng, data};

const POSES: usize = 1000;

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!("| from → to | first, µs | second, µs | × |\n|---|--:|--:|--:|");
    let worlds = [40, 60].map(small_boxes);
    robot_rows("40 → 60 small boxes", worlds.each_ref().map(in_world), 0.0);
    let worlds = [[60, 15], [200, 45]].map(torus);
    robot_rows("a torus of 1,800 → 18,000 triangles", worlds.each_ref().map(in_world), 0.0);
    for (place, height) in [("apart", 0.21), ("overlapping", 0.15)] {
        let slant = about(Vec3::new(0.2, 1.0, 0.7), 0.8);
        for (drawn, slant) in [("along an axis", Quat::IDENTITY), ("at a slant", slant)] {
            crossed_row(
                &format!("cylinders of 150 → 1,500 sides, {place}, {drawn}"),
                height,
                slant,
            );
        }
    }
    if std::env::var_os("STANDOFF_DATA").is_some() {
        let (cloud, pose) = table();
        let cloud = cloud.at(pose);
        // The base stands on the table.
        let excused = ["panda_link0", "panda_link1"]
            .map(|link| [Item::Link(panda().link(link).unwrap()), Item::Cloud]);
        let scope = Scope::itself().and_cloud(&cloud).excusing(&excused[..1]);
        for margin in [0.0, 0.02] {
            let name = format!("a cloud at {margin} m, link 1 excused → checked");
            robot_rows(&name, [scope.excusing(&excused), scope], margin);
        }
    }
}

fn in_world<'w>(world: &'w World) -> Scope<'w> {
    Scope::itself().and_obstacles(world)
}

/// Times a Panda's poses in two scopes, and then its moves a fifth of the way from each to the next.
fn robot_rows(name: &str, scopes: [Scope; 2], margin: f32) {
    let poses = panda_poses(POSES + 1);
    let (from, next) = (poses[..POSES].concat(), poses[1..].concat());
    let to: Vec<_> = from.iter().zip(next).map(|(from, next)| from + 0.2 * (next - from)).collect();
    let checkers = scopes.map(|scope| SimdChecker::new(panda(), &scope, margin).unwrap());
    for (work, to) in [("a pose", None), ("a move", Some(&to))] {
        let jobs = checkers.each_ref().map(|checker| {
            let (from, mut clear) = (&from, [false; POSES]);
            move || match to {
                None => checker.poses_clear(from, &mut clear).unwrap(),
                Some(to) => checker.motions_clear(from, to, &mut clear).unwrap(),
            }
        });
        row(&format!("{name}, {work}"), POSES, jobs);
    }
}

fn about(axis: Vec3, angle: f32) -> Quat {
    Quat::from_axis_angle(axis, angle).unwrap()
}

/// The second cylinder lies across the first, `height` above it. Each is rolled about its own axis, and
/// its vertices are turned by `slant` in its own frame.
fn crossed_row(name: &str, height: f32, slant: Quat) {
    let rolled = about(Vec3::X, 0.4) * slant.inverse();
    let first = Pose::new(Vec3::ZERO, rolled).unwrap();
    let second = Pose::new(Vec3::Z * height, about(Vec3::Z, FRAC_PI_2) * rolled).unwrap();
    let jobs = [150, 1500].map(|sides| {
        let mesh = cylinder(sides, slant);
        move || {
            let shape = Shape::from(mesh.clone());
            black_box(shape.at(first).separation(&shape.at(second)));
        }
    });
    row(name, 1, jobs);
}

fn row(name: &str, count: usize, [mut first, mut second]: [impl FnMut() + Send; 2]) {
    if wanted(name) {
        let times = race(&mut [&mut first, &mut second]);
        let [first, second] = [times[0], times[1]].map(|all| 1e6 * all / count as f64);
        println!("| {name} | {first:.2} | {second:.2} | {:.1} |", second / first);
    }
}

/// Boxes of 4 cm within the arm's reach, and away from its base.
fn small_boxes(count: usize) -> World<'static> {
    let (rng, mut world) = (&mut Rng(1), World::new());
    for _ in 0..count {
        let at = Vec3::Z * 0.4 + rng.direction() * rng.range(0.6, 1.0);
        let pose = Pose::new(at, rng.rotation()).unwrap();
        world.add(Body::new(Solid::cuboid([0.02; 3]).unwrap(), pose)).unwrap();
    }
    world
}

/// A solid ring round the arm, with this many steps the long way round and the short way.
fn torus([long, short]: [u32; 2]) -> World<'static> {
    let mesh = meshes::grid(long + 1, short, |row, column| {
        let (round, up) =
            (TAU * (row % long) as f32 / long as f32, TAU * column as f32 / short as f32);
        let out = 0.7 + 0.1 * up.cos();
        Vec3::new(out * round.cos(), out * round.sin(), 0.4 + 0.1 * up.sin())
    });
    let mut world = World::new();
    world.add(Body::new(mesh.into_solid().unwrap(), Pose::IDENTITY)).unwrap();
    world
}

/// A closed cylinder, 1 m long and 20 cm across, whose sides each run from end to end.
fn cylinder(sides: u32, slant: Quat) -> Mesh<'static> {
    meshes::grid(4, sides, |ring, side| {
        let [x, radius] = [[-0.5, 0.0], [-0.5, 0.1], [0.5, 0.1], [0.5, 0.0]][ring as usize];
        let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
        slant.rotate(Vec3::new(x, radius * cos, radius * sin))
    })
}

/// A real depth picture of a cluttered table, and the pose that puts it before a Panda.
fn table() -> (Shape<'static>, Pose) {
    let file = std::io::BufReader::new(std::fs::File::open(data::path("depth/table.png")).unwrap());
    let mut bytes = vec![0; 2 * 640 * 480];
    png::Decoder::new(file).read_info().unwrap().next_frame(&mut bytes).unwrap();
    let depths = bytes.as_chunks().0.iter().map(|&pair| 1e-3 * f32::from(u16::from_be_bytes(pair)));
    let points = (0..).zip(depths).filter(|(_, depth)| *depth > 0.0).map(|(pixel, depth)| {
        let [column, row] = [pixel % 640, pixel / 640].map(|at: u32| at as f32);
        Vec3::new((column - 319.5) / 525.0, (row - 239.5) / 525.0, 1.0) * depth
    });
    let turn = Vec3::new(-2.2069, 0.11, 0.0);
    let rotation = Quat::from_axis_angle(turn, turn.length()).unwrap();
    let cloud = Cloud::new(points.collect(), 0.005).unwrap();
    (cloud.into(), Pose::new([0.4938, -0.5395, 0.5881], rotation).unwrap())
}
