//! `standoff scan`.

mod formats;
mod setup;

use std::path::PathBuf;

use anyhow::Result;
use standoff_core::{Mask, Scene};

use self::formats::Job;
pub use self::setup::Setup;
use crate::backend::Backend;
use crate::input::SceneOptions;
use crate::origin::Origin;
use crate::output::Output;
use crate::report::{self, Tally};
use crate::values;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The output is a picture (.png), a cloud (.ply) or ranges (.npy); scan.png by default."
)]
pub struct Scan {
    /// A mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    #[command(flatten)]
    setup: Setup,
    /// See only bodies on these layers; 0 means all
    #[arg(long, default_value = "0", value_parser = values::mask)]
    mask: Mask,
    /// Where the work runs
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

impl Scan {
    pub fn run(self) -> Result<()> {
        let output = self.output.or_file("scan.png");
        let ending = output.ending(&["png", "ply", "npy"])?;
        let origin = self.scene_options.origin;
        output.spare(&self.setup.poses)?;
        let scene = self.scene_options.read(&self.scene, &output)?;
        let (sensor, poses) = self.setup.resolve(scene.world(), origin)?;
        let rays = sensor.ray_count() as u64 * poses.len() as u64;
        let (caster, backend) = self.backend.caster(scene.world(), rays)?;
        let bar = report::bar("scanning", rays);
        let mut job =
            Job { caster, sensor, poses: &poses, mask: self.mask, bar, tally: Tally::default() };
        match ending {
            "png" => job.write_picture(&output, scene.world(), self.setup.up)?,
            "ply" => {
                job.write_cloud(&output, origin, self.scene_options.split.then_some(&scene))?
            }
            _ => job.write_ranges(&output, self.setup.poses.is_some())?,
        }
        job.bar.finish_and_clear();
        job.tally.report(&backend);
        if self.output.path().is_none() {
            report::note("wrote scan.png");
        }
        Ok(())
    }
}

/// Writes a PNG of a scene that another command has made.
pub fn picture(scene: &Scene<'static>, setup: &Setup, output: &Output) -> Result<()> {
    output.spare(&setup.poses)?;
    let (sensor, poses) = setup.resolve(scene, Origin::NONE)?;
    let rays = sensor.ray_count() as u64 * poses.len() as u64;
    let (caster, _) = Backend::Simd.caster(scene, rays)?;
    let (bar, tally) = (report::bar("drawing", rays), Tally::default());
    Job { caster, sensor, poses: &poses, mask: Mask::ALL, bar, tally }
        .write_picture(output, scene, setup.up)
}
