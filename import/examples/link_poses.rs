//! Prints where each link of a robot is, as a line of JSON, for `tests/pinocchio/link_poses.py`.
//!
//! Usage: `link_poses URDF PACKAGE_PATH '{"JOINT": POSITION, …}'`

use std::collections::HashMap;
use std::error::Error;

use standoff_core::robot::{Checker, Scope, Slot};
use standoff_import::robot::RobotReader;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [urdf, packages, positions] = &arguments[..] else {
        return Err("give a URDF, a package path and the joint positions".into());
    };
    let positions: HashMap<String, f32> = serde_json::from_str(positions)?;
    let model = RobotReader::new().with_package_path(packages).read(urdf)?;
    let robot = model.robot();
    let position =
        |(name, _)| positions.get(name).copied().ok_or(format!("{name} has no position"));
    let joints = robot.joints().map(position).collect::<Result<Vec<_>, _>>()?;
    let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
    let mut checker = Checker::new(&robot, &mut storage)?;
    for (link, name) in robot.links() {
        let pose = checker.link_pose(&joints, link, &Scope::itself())?;
        let (position, rotation) = (pose.position().to_array(), pose.rotation().to_array());
        println!(
            "{}",
            serde_json::json!({"link": name, "position": position, "rotation": rotation})
        );
    }
    Ok(())
}
