//! The output of `cast` and `points`: a spot on a surface for each row of the input.

use std::io::Write;

use anyhow::Result;
use standoff_core::{BodyHandle, BodyResult, ClosestPoint, Hit, Vec3};
use standoff_import::SceneFile;

use crate::npy;
use crate::origin::Origin;
use crate::output::{Label, Output, csv_writer, tidy};

pub const ENDINGS: [&str; 2] = ["csv", "npy"];

const COLUMNS: [&str; 10] =
    ["body", "triangle", "distance", "x", "y", "z", "nx", "ny", "nz", "inside"];

pub struct Spot {
    body: BodyHandle,
    triangle: Option<u32>,
    distance: f32,
    point: Vec3,
    normal: Vec3,
    inside: bool,
}

impl From<Hit> for Spot {
    fn from(Hit { body, triangle, distance, point, normal, inside, .. }: Hit) -> Self {
        Self { body, triangle, distance, point, normal, inside }
    }
}

impl From<BodyResult<ClosestPoint>> for Spot {
    fn from(BodyResult { body, result, .. }: BodyResult<ClosestPoint>) -> Self {
        let ClosestPoint { triangle, distance, point, normal, .. } = result;
        Self { body, triangle, distance: distance + 0.0, point, normal, inside: distance < 0.0 }
    }
}

/// Writes what `next_batch` gives, until that is empty.
pub fn write<T: Into<Spot>>(
    output: &Output,
    (scene, origin): (&SceneFile, Origin),
    mut next_batch: impl FnMut() -> Result<Vec<Option<T>>>,
) -> Result<()> {
    let mut each_spot = |write: &mut dyn FnMut(Option<Spot>) -> Result<()>| {
        let mut count = 0;
        loop {
            let batch = next_batch()?;
            if batch.is_empty() {
                return Ok(count);
            }
            count += batch.len() as u64;
            batch.into_iter().try_for_each(|found| write(found.map(Into::into)))?;
        }
    };
    if output.ending(&ENDINGS)? == "npy" {
        return output.write_counted(
            |out| each_spot(&mut |spot| write_numbers(out, spot, origin)),
            |out, count| npy::write_header::<f64>(out, &[count, COLUMNS.len() as u64]),
        );
    }
    output.write(|out| {
        let mut csv = csv_writer(out, &COLUMNS)?;
        each_spot(&mut |spot| write_row(&mut csv, scene, spot, origin))?;
        Ok(csv.flush()?)
    })
}

fn write_row(
    csv: &mut csv::Writer<impl Write>,
    scene: &SceneFile,
    spot: Option<Spot>,
    origin: Origin,
) -> Result<()> {
    let Some(spot) = spot else { return Ok(csv.write_record([""; COLUMNS.len()])?) };
    let (body, point, normal) =
        (Label::for_csv(scene, spot.body), origin.add_back(spot.point), tidy(spot.normal));
    Ok(csv.serialize((body, spot.triangle, spot.distance, point, normal, spot.inside))?)
}

/// In `f64`, which holds every index exactly.
fn write_numbers(out: &mut dyn Write, spot: Option<Spot>, origin: Origin) -> Result<()> {
    let mut row = [f64::NAN; COLUMNS.len()];
    row[..3].copy_from_slice(&[-1.0, -1.0, f64::INFINITY]);
    if let Some(spot) = spot {
        let [x, y, z] = origin.add_back(spot.point).map(f64::from);
        let [nx, ny, nz] = tidy(spot.normal).map(f64::from);
        let (body, triangle) = (spot.body.index() as f64, spot.triangle.map_or(-1.0, f64::from));
        row = [body, triangle, spot.distance.into(), x, y, z, nx, ny, nz, spot.inside.into()];
    }
    Ok(out.write_all(row.map(f64::to_ne_bytes).as_flattened())?)
}
