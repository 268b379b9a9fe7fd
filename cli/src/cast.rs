//! `standoff cast`.

use std::path::PathBuf;

use anyhow::Result;
use standoff_core::{Mask, Ray, Vec3};

use crate::backend::{Backend, Rays};
use crate::input::SceneOptions;
use crate::output::Output;
use crate::report::{self, Tally};
use crate::rows::Rows;
use crate::{spots, values};

/// A direction this near to unit length was surely meant to be, even if it was written with few digits.
const UNIT_TOLERANCE: f32 = 0.01;

#[derive(clap::Args, Debug)]
pub struct Cast {
    /// A mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    /// CSV with columns ox,oy,oz,dx,dy,dz, or an N×6 .npy; the direction's length is the reach
    rays: PathBuf,
    /// How far every ray reaches, in place of its direction's length; `inf` for no limit
    #[arg(long, allow_hyphen_values = true, value_parser = values::reach)]
    range: Option<f32>,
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

impl Cast {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&spots::ENDINGS)?;
        self.output.spare([&self.rays])?;
        let scene = self.scene_options.read(&self.scene, &self.output)?;
        let origin = self.scene_options.origin;
        let mut rows = Rows::open(&self.rays, &["ox", "oy", "oz", "dx", "dy", "dz"], &[6])?;
        // CSV counts as no rays: parsing it takes longer than casting, so a GPU would gain nothing.
        let mut chosen =
            self.backend.caster(scene.world(), Rays::Scattered(rows.count().unwrap_or(0)))?;
        let ray = |row: &[f64]| {
            let start = origin.subtract([row[0], row[1], row[2]]);
            let vector = Vec3::from([row[3], row[4], row[5]].map(|value| value as f32));
            Ray::new(start, vector, self.range.unwrap_or(vector.length()))
        };
        let (mut tally, mut all_unit) = (Tally::default(), self.range.is_none());
        spots::write(&self.output, (&scene, origin), || {
            let rays = rows.next_batch(chosen.batch, ray)?;
            all_unit &= rays.iter().all(|ray| (ray.reach() - 1.0).abs() <= UNIT_TOLERANCE);
            let mut hits = vec![None; rays.len()];
            tally.cast(&mut hits, Option::is_some, |hits| {
                chosen.caster.cast(&rays, self.mask, hits)
            })?;
            Ok(hits)
        })?;
        drop(rows);
        if all_unit && tally.rays > 0 && tally.hits == 0 {
            report::note(
                "warning: no ray hit, and each reaches only 1, the length of its direction: give --range",
            );
        }
        tally.report(&chosen.name);
        Ok(())
    }
}
