//! `standoff points`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use standoff_core::bulk::{Inside, ScalarCaster, SurfaceQuery};
use standoff_core::{Mask, Pose};
use standoff_import::is_hollow;
use standoff_simd::SimdCaster;

use crate::backend::{Backend, CPU_BATCH};
use crate::input::SceneOptions;
use crate::output::{Label, Output};
use crate::rows::Rows;
use crate::{report, spots, values};

#[derive(clap::Args, Debug)]
pub struct Points {
    /// A mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    /// CSV with columns x,y,z, or an N×3 .npy
    points: PathBuf,
    /// Give meshes that are not solid an inside too, by winding number: an estimate, not a proof
    #[arg(long)]
    winding: bool,
    /// See only bodies on these layers; 0 means all
    #[arg(long, default_value = "0", value_parser = values::mask)]
    mask: Mask,
    /// Where the work runs; the GPU takes no points
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

impl Points {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&spots::ENDINGS)?;
        self.output.spare([&self.points])?;
        let scene = self.scene_options.read(&self.scene, &self.output)?;
        let origin = self.scene_options.origin;
        let mut rows = Rows::open(&self.points, &["x", "y", "z"], &[3])?;
        let query: Box<dyn SurfaceQuery> = match self.backend {
            Backend::Scalar => Box::new(ScalarCaster::new(scene.world())?),
            Backend::Auto | Backend::Simd => Box::new(SimdCaster::new(scene.world())?),
            Backend::Gpu => bail!("the GPU takes no points: use --backend simd"),
        };
        let mut seen = scene.world().bodies().filter(|(_, body)| self.mask.admits(body.layers()));
        if let Some((body, _)) = seen.find(|(_, body)| is_hollow(body.shape())) {
            let body = Label::of(&scene, body);
            report::note(match self.winding {
                true => format!(
                    "the sign for the mesh of body {body} is an estimate by winding number, not a proof"
                ),
                false => format!(
                    "warning: the mesh of body {body} is not solid, so no point is inside it: give --solid if it is closed, or --winding"
                ),
            });
        }
        let inside = if self.winding { Inside::Winding } else { Inside::Solids };
        let point =
            |row: &[f64]| Ok(Pose::at(origin.subtract([row[0], row[1], row[2]]))?.position());
        let (mut count, mut time) = (0, Duration::ZERO);
        spots::write(&self.output, (&scene, origin), || {
            let points = rows.next_batch(CPU_BATCH, point)?;
            let mut closest = vec![None; points.len()];
            let start = Instant::now();
            query.closest_points(&points, self.mask, inside, &mut closest)?;
            (count, time) = (count + points.len(), time + start.elapsed());
            Ok(closest)
        })?;
        drop(rows);
        report::note(format_args!("{count} points in {:.2} ms", time.as_secs_f64() * 1e3));
        Ok(())
    }
}
