//! `standoff mass`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::input::SceneOptions;
use crate::origin::{Coordinate, shifted};
use crate::output::{Label, Output, json_line, tidy};
use crate::values;

#[derive(clap::Args, Debug)]
pub struct Mass {
    /// A closed mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    /// Mass for each unit of volume
    #[arg(long, allow_hyphen_values = true, value_parser = values::positive)]
    density: f32,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Answer<'a> {
    body: Label<'a>,
    volume: f32,
    mass: f32,
    center_of_mass: [Coordinate; 3],
    inertia: [[f32; 3]; 3],
    bounding_radius: f32,
}

impl Mass {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&["jsonl", "json"])?;
        let scene = self.scene_options.read(&self.scene, &self.output)?;
        self.output.write(|out| {
            for (handle, body) in scene.world().bodies() {
                let label = Label::of(&scene, handle);
                let found = body.shape().mass_properties(self.density);
                let found =
                    found.with_context(|| format!("{}: body {label}", self.scene.display()))?;
                let shift = Some(scene.shape_origin(handle)).filter(|shift| *shift != [0.0; 3]);
                let answer = Answer {
                    body: label,
                    volume: found.volume,
                    mass: found.mass,
                    center_of_mass: shifted(found.center_of_mass, shift),
                    inertia: found.inertia.map(tidy),
                    bounding_radius: found.bounding_radius,
                };
                json_line(out, &answer)?;
            }
            Ok(())
        })
    }
}
