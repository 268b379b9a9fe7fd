//! Bakes the URDF, and again whenever it or one of its meshes changes.

use std::{env, fs};

use standoff_import::robot::RobotReader;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = RobotReader::new().read("gantry_description/urdf/gantry.urdf")?;
    for file in model.files() {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    Ok(fs::write(format!("{}/gantry.rs", env::var("OUT_DIR")?), model.bake())?)
}
