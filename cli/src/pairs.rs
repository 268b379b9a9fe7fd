//! `standoff pairs`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;
use standoff_core::BodyHandle;

use crate::backend::Backend;
use crate::input::SceneOptions;
use crate::output::{Label, Output, csv_writer};
use crate::{report, values};

/// Pairs solved at a time, so that their contacts need not all be in memory.
const PAIRS_IN_BATCH: usize = 1 << 16;

#[derive(clap::Args, Debug)]
pub struct Pairs {
    /// A scene (.json), or a mesh with --split
    scene: PathBuf,
    /// List pairs that are no farther apart than this
    #[arg(long, default_value = "0", allow_hyphen_values = true, value_parser = values::distance)]
    margin: f32,
    /// Where the broad phase runs
    #[arg(long, value_enum, default_value_t = Backend::Auto)]
    backend: Backend,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

impl Pairs {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&["csv"])?;
        let scene = self.scene_options.read(&self.scene, &self.output)?;
        let (mut finder, backend) = self.backend.pair_finder(scene.world().len() as u64)?;
        let start = Instant::now();
        let pairs = standoff_simd::pairs(scene.world(), &mut *finder, self.margin)?;
        let time = start.elapsed();
        let listed = self.output.write(|out| {
            let bar = report::bar("solving", pairs.len() as u64);
            let mut csv = csv_writer(out, &["a", "b", "separation"])?;
            let mut listed = 0;
            for batch in pairs.chunks(PAIRS_IN_BATCH) {
                let contact = |&[a, b]: &[BodyHandle; 2]| scene.world().contact(a, b, self.margin);
                let contacts: Vec<_> = batch.par_iter().map(contact).collect::<Result<_, _>>()?;
                for contact in contacts.iter().flatten() {
                    let [a, b] = [contact.a, contact.b].map(|body| Label::for_csv(&scene, body));
                    csv.serialize((a, b, contact.separation.value))?;
                    listed += 1u64;
                }
                bar.inc(batch.len() as u64);
            }
            csv.flush()?;
            Ok(listed)
        })?;
        let (bodies, boxes) = (scene.world().len(), pairs.len());
        report::note(format_args!(
            "{bodies} bodies, {boxes} pairs of boxes in {time:.1?} ({backend}), {listed} within the margin"
        ));
        Ok(())
    }
}
