//! `standoff cast`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use standoff_core::{Hit, Mask, Ray};
use standoff_import::SceneFile;

use crate::backend::{Backend, RAYS_IN_BATCH};
use crate::input::SceneOptions;
use crate::origin::Origin;
use crate::output::{Label, Output, csv_writer, tidy};
use crate::report::{self, Tally};
use crate::table::Table;
use crate::{npy, values};

const COLUMNS: [&str; 10] =
    ["body", "triangle", "distance", "x", "y", "z", "nx", "ny", "nz", "inside"];

#[derive(clap::Args, Debug)]
pub struct Cast {
    /// A mesh (.obj, .stl, .ply, .dae, .gltf, .glb) or a scene (.json)
    scene: PathBuf,
    /// CSV with columns ox,oy,oz,dx,dy,dz, or an N×6 .npy; the direction's length is the reach
    rays: PathBuf,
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
    pub fn run(self) -> Result<()> {
        let ending = self.output.ending(&["csv", "npy"])?;
        let origin = self.scene_options.origin;
        self.output.spare([&self.rays])?;
        let scene = self.scene_options.read(&self.scene, &self.output)?;
        let mut source = Rays::open(&self.rays)?;
        let (mut caster, backend) = self.backend.caster(scene.world(), source.known_count())?;
        let mut tally = Tally::default();
        let mut each_hit = |write: &mut dyn FnMut(&Option<Hit>) -> Result<()>| loop {
            let rays = source.next_batch(&self.rays, origin)?;
            if rays.is_empty() {
                return Ok(tally.rays);
            }
            let mut hits = vec![None; rays.len()];
            tally.cast(&mut hits, Option::is_some, |hits| caster.cast(&rays, self.mask, hits))?;
            hits.iter().try_for_each(&mut *write)?;
        };
        if ending == "npy" {
            self.output.write_counted(
                |out| each_hit(&mut |hit| write_numbers(out, hit, origin)),
                |out, count| npy::write_header::<f64>(out, &[count, COLUMNS.len() as u64]),
            )?;
        } else {
            self.output.write(|out| {
                let mut csv = csv_writer(out, &COLUMNS)?;
                each_hit(&mut |hit| write_row(&mut csv, &scene, hit, origin))?;
                Ok(csv.flush()?)
            })?;
        }
        drop(source);
        tally.report(&backend);
        Ok(())
    }
}

enum Rays {
    Csv(Table),
    Npy(npy::Rows<6>, ProgressBar),
}

impl Rays {
    fn open(path: &Path) -> Result<Self> {
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy")) {
            return Table::open(path, &["ox", "oy", "oz", "dx", "dy", "dz"]).map(Self::Csv);
        }
        let rows = npy::Rows::open(path).with_context(|| path.display().to_string())?;
        let bar = report::bar("casting", rows.count());
        Ok(Self::Npy(rows, bar))
    }

    /// CSV counts as none: parsing it takes longer than casting, so a GPU would gain nothing.
    fn known_count(&self) -> u64 {
        match self {
            Self::Csv(_) => 0,
            Self::Npy(rows, _) => rows.count(),
        }
    }

    fn next_batch(&mut self, path: &Path, origin: Origin) -> Result<Vec<Ray>> {
        let ray = |row: &[f64]| {
            let vector = [row[3], row[4], row[5]].map(|value| value as f32);
            Ray::from_vector(origin.subtract([row[0], row[1], row[2]]), vector)
        };
        let mut rays = Vec::new();
        match self {
            Self::Csv(table) => {
                while rays.len() < RAYS_IN_BATCH
                    && let Some(row) = table.next_row()?
                {
                    rays.push(ray(row).map_err(|error| table.fault(error))?);
                }
            }
            Self::Npy(rows, bar) => {
                let block = rows.next_block(RAYS_IN_BATCH);
                let block =
                    block.with_context(|| format!("{}: the rows end too soon", path.display()))?;
                for (row, index) in block.iter().zip(bar.position()..) {
                    rays.push(
                        ray(row).with_context(|| format!("{}: row {index}", path.display()))?,
                    );
                }
                bar.inc(rays.len() as u64);
            }
        }
        Ok(rays)
    }
}

fn write_row(
    csv: &mut csv::Writer<impl Write>,
    scene: &SceneFile,
    hit: &Option<Hit>,
    origin: Origin,
) -> Result<()> {
    let Some(hit) = hit else { return Ok(csv.write_record([""; COLUMNS.len()])?) };
    let (body, point, normal) =
        (Label::for_csv(scene, hit.body), origin.add_back(hit.point), tidy(hit.normal));
    Ok(csv.serialize((body, hit.triangle, hit.distance, point, normal, hit.inside))?)
}

/// In `f64`, which holds every index exactly.
fn write_numbers(out: &mut dyn Write, hit: &Option<Hit>, origin: Origin) -> Result<()> {
    let mut row = [f64::NAN; COLUMNS.len()];
    row[..3].copy_from_slice(&[-1.0, -1.0, f64::INFINITY]);
    if let Some(hit) = hit {
        let [x, y, z] = origin.add_back(hit.point).map(f64::from);
        let [nx, ny, nz] = tidy(hit.normal).map(f64::from);
        let (body, triangle) = (hit.body.index() as f64, hit.triangle.map_or(-1.0, f64::from));
        row = [body, triangle, hit.distance.into(), x, y, z, nx, ny, nz, hit.inside.into()];
    }
    Ok(out.write_all(row.map(f64::to_ne_bytes).as_flattened())?)
}
