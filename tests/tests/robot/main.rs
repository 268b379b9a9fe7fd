//! Robots: reading, kinematics, checks and motions.

mod batches;
mod checks;
mod fit;
mod margins;
mod monitor;
mod motion;
mod panda;
mod reading;
mod surroundings;

use standoff_core::robot::{Checker, Robot, Slot};
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::Rng;

fn arm() -> RobotModel {
    RobotReader::new().read(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/arm.urdf")).unwrap()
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
