//! Robots: reading, kinematics, checks and motions.

mod batches;
mod checks;
mod drives;
mod fit;
mod governor;
mod hunt;
mod jogging;
mod margins;
mod monitor;
mod motion;
mod panda;
mod plans;
mod reading;
mod surroundings;

use standoff_core::robot::{Checker, Robot, Scope, Slot};
use standoff_core::{Body, Mesh, Pose, Solid, World};
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::Rng;
use standoff_tests::reference::{rotation, wide};

fn arm() -> RobotModel {
    RobotReader::new().read(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/arm.urdf")).unwrap()
}

/// An arm with the lengths of a UR5, made of cylinders. At zero it is stretched along +X.
fn six_axis() -> RobotModel {
    let rod = |name, [length, radius]: [f32; 2], origin: &str| {
        let shape = format!(r#"<cylinder length="{length}" radius="{radius}"/>"#);
        link(name, &format!(r#"<origin {origin}/><geometry>{shape}</geometry>"#))
    };
    let hinge = |links: [&str; 2], at: &str, axis: &str| {
        let rest = format!(r#"<origin xyz="{at}"/><axis xyz="{axis}"/>"#);
        joint(links[1], "continuous", links, &rest)
    };
    let parts = [
        r#"<link name="base"/>"#.into(),
        rod("shoulder", [0.1, 0.06], r#"xyz="0 0 0.02""#),
        rod("upper_arm", [0.425, 0.05], r#"xyz="0.2125 0 0" rpy="0 1.5708 0""#),
        rod("forearm", [0.34, 0.04], r#"xyz="0.17 0 0" rpy="0 1.5708 0""#),
        rod("wrist_1", [0.06, 0.03], r#"xyz="0 0.093 0""#),
        rod("wrist_2", [0.06, 0.03], r#"xyz="0 0 -0.095" rpy="1.5708 0 0""#),
        rod("flange", [0.03, 0.03], r#"xyz="0 0.067 0" rpy="1.5708 0 0""#),
        hinge(["base", "shoulder"], "0 0 0.089", "0 0 1"),
        hinge(["shoulder", "upper_arm"], "0 0.136 0", "0 1 0"),
        hinge(["upper_arm", "forearm"], "0.425 -0.12 0", "0 1 0"),
        hinge(["forearm", "wrist_1"], "0.392 0 0", "0 1 0"),
        hinge(["wrist_1", "wrist_2"], "0 0.093 0", "0 0 -1"),
        hinge(["wrist_2", "flange"], "0 0 -0.095", "0 1 0"),
    ];
    RobotReader::new()
        .read_str(&urdf(&parts).replace(r#"velocity="1""#, r#"velocity="3.15""#), ".")
        .unwrap()
}

/// A head of this shape that slides along X, Y and Z.
fn gantry(geometry: &str) -> RobotModel {
    let slide = |links: [&str; 2], axis: &str| {
        joint(links[1], "prismatic", links, &format!(r#"<axis xyz="{axis}"/>"#))
    };
    let parts = [
        r#"<link name="frame"/><link name="x"/><link name="y"/>"#.into(),
        link("head", &format!("<geometry>{geometry}</geometry>")),
        slide(["frame", "x"], "1 0 0"),
        slide(["x", "y"], "0 1 0"),
        slide(["y", "head"], "0 0 1"),
    ];
    RobotReader::new().read_str(&urdf(&parts), ".").unwrap()
}

fn cuboid(half: [f32; 3], at: [f32; 3]) -> Body<'static> {
    Body::new(Solid::cuboid(half).unwrap(), Pose::at(at).unwrap())
}

/// A floor of 2 by 2 at a height of zero, with this many squares along each side.
fn floor_mesh(squares: u32) -> Mesh<'static> {
    let (side, at) = (squares + 1, |step: u32| 2.0 * step as f32 / squares as f32 - 1.0);
    let vertices = (0..side * side).map(|index| [at(index % side), at(index / side), 0.0].into());
    let corners = (0..side * squares).filter(|index| index % side < squares);
    let triangles =
        corners.flat_map(|at| [[at, at + 1, at + side], [at + 1, at + side + 1, at + side]]);
    Mesh::new(vertices.collect(), triangles.collect()).unwrap()
}

fn world_of(bodies: impl IntoIterator<Item = Body<'static>>) -> World<'static> {
    let mut world = World::new();
    bodies.into_iter().for_each(|body| _ = world.add(body).unwrap());
    world
}

/// The least gap in one pose.
fn least_gap(robot: &Robot, joints: &[f32], scope: &Scope) -> f32 {
    with_checker(robot, |checker| checker.clearance(joints, scope))
        .unwrap()
        .unwrap()
        .separation
        .value
}

/// The speeds of the six-axis arm that move its flange at `velocity` with no turning.
fn speeds_for(robot: &Robot, joints: &[f32], velocity: [f32; 3]) -> Vec<f32> {
    let (flange, step) = (robot.link("flange").unwrap(), 1e-3);
    let pose = |joints: &[f32]| {
        with_checker(robot, |checker| checker.link_pose(joints, flange, &Scope::itself())).unwrap()
    };
    let mut rows = [[0f64; 7]; 6];
    for joint in 0..6 {
        let [before, after] = [-step, step].map(|by| {
            pose(
                &(0..6)
                    .map(|at| joints[at] + if at == joint { by } else { 0.0 })
                    .collect::<Vec<_>>(),
            )
        });
        let moved = wide(after.position() - before.position());
        let turned = (rotation(after) * rotation(before).inverse()).to_scaled_axis();
        for (row, value) in rows.iter_mut().zip([moved.to_array(), turned.to_array()].concat()) {
            row[joint] = value / f64::from(2.0 * step);
        }
    }
    rows.iter_mut().zip(velocity).for_each(|(row, speed)| row[6] = speed.into());
    for pivot in 0..6 {
        rows[pivot..].sort_by(|a, b| b[pivot].abs().total_cmp(&a[pivot].abs()));
        let unit = rows[pivot].map(|value| value / rows[pivot][pivot]);
        rows = rows.map(|row| std::array::from_fn(|at| row[at] - row[pivot] * unit[at]));
        rows[pivot] = unit;
    }
    rows.iter().map(|row| row[6] as f32).collect()
}

fn with_checker<T>(robot: &Robot, run: impl FnOnce(&mut Checker) -> T) -> T {
    run(&mut Checker::new(robot, &mut vec![Slot::EMPTY; robot.slots_needed()]).unwrap())
}

/// A pose within the limits.
fn random_pose(robot: &Robot, rng: &mut Rng) -> Vec<f32> {
    robot
        .joints()
        .map(|(_, limits)| rng.range(limits.start().max(-4.0), limits.end().min(4.0)))
        .collect()
}

fn link(name: &str, geometry: &str) -> String {
    format!(r#"<link name="{name}"><collision>{geometry}</collision></link>"#)
}

fn ball(name: &str) -> String {
    link(name, r#"<geometry><sphere radius="0.1"/></geometry>"#)
}

fn joint(name: &str, kind: &str, [parent, child]: [&str; 2], rest: &str) -> String {
    let limit = r#"<limit lower="-2" upper="2" effort="1" velocity="1"/>"#;
    format!(
        r#"<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{limit}{rest}</joint>"#
    )
}

fn urdf(elements: &[String]) -> String {
    format!(r#"<robot name="test">{}</robot>"#, elements.join("\n"))
}
