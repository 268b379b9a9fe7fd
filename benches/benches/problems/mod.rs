//! MotionBenchMaker's planning problems, from `motion-bench/` under `STANDOFF_DATA`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::value::RawValue;
use standoff_core::World;
use standoff_import::SceneReader;
use standoff_import::robot::{RobotModel, RobotReader};

pub struct Problem {
    pub ends: [Vec<f32>; 2],
    pub world: World<'static>,
}

/// The robots that the command line names, or all four.
pub fn robots() -> impl Iterator<Item = &'static str> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = move |name: &&str| words.is_empty() || words.iter().any(|word| word == name);
    ["panda", "ur5", "fetch", "baxter"].into_iter().filter(is_wanted)
}

pub fn folder(name: &str) -> PathBuf {
    let data = std::env::var_os("STANDOFF_DATA")
        .expect("set STANDOFF_DATA to the reference data's folder");
    PathBuf::from(data).join("motion-bench").join(name)
}

/// A robot, its problems, and the place of each of its joints among the keys of a problem's `start`.
pub fn load(name: &str) -> (RobotModel, Vec<Problem>, Vec<usize>) {
    let file = |extension: &str| folder(name).join(format!("{name}.{extension}"));
    let model = RobotReader::new().with_srdf(file("srdf")).read(file("urdf")).unwrap();
    let joints: Vec<_> = model.robot().joints().map(|joint| joint.0.to_owned()).collect();
    let text = std::fs::read_to_string(folder(name).join("problems.jsonl")).unwrap();
    let problem = |line| {
        let keys: BTreeMap<&str, &RawValue> = serde_json::from_str(line).unwrap();
        let ends = ["start", "goal"].map(|end| {
            let pose: BTreeMap<String, f32> = serde_json::from_str(keys[end].get()).unwrap();
            joints.iter().map(|joint| pose[joint]).collect()
        });
        let scene = format!(r#"{{"version": 1, "bodies": {}}}"#, keys["bodies"]);
        Problem { ends, world: SceneReader::new(".").scene(&scene).unwrap().into_world() }
    };
    let problems = text.lines().map(problem).collect();
    let start = |joint: &String| text.find(&format!("\"{joint}\""));
    let columns = joints
        .iter()
        .map(|joint| joints.iter().filter(|other| start(other) < start(joint)).count());
    let columns = columns.collect();
    (model, problems, columns)
}
