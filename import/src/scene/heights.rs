//! A scene's height fields.

use std::path::Path;

use standoff_core::HeightField;

use super::inputs::Inputs;
use super::keys::{Keys, Scale};
use crate::text::ends_in;
use crate::{ImportError, read_raster};

pub(super) fn field(
    keys: &mut Keys<f64>,
    spacing: [f32; 2],
    folder: &Path,
    inputs: &mut Inputs,
) -> Result<HeightField<'static>, ImportError> {
    let (mut heights, columns) = match (keys.heights.take(), keys.file.take()) {
        (Some(rows), None) => {
            let columns = rows.first().map_or(0, Vec::len);
            if let Some(row) = rows.iter().position(|row| row.len() != columns) {
                return Err(ImportError::new(format!(
                    "row {row} of `heights` is not as long as the first"
                )));
            }
            (rows.concat(), columns)
        }
        (None, Some(file)) => {
            let path = folder.join(file);
            if ends_in(&path, "png") && keys.scale.is_none() {
                return Err(ImportError::new(
                    "a picture has no unit: give the height of one step as `scale`",
                ));
            }
            let raster = read_raster(&path)?;
            inputs.files.push(path);
            (raster.values, raster.columns)
        }
        _ => return Err(ImportError::new("a height_field needs either `heights` or `file`")),
    };
    match keys.scale.take() {
        None => {}
        Some(Scale::Even(scale)) => {
            heights.iter_mut().for_each(|it| *it = (f64::from(*it) * scale) as f32)
        }
        Some(_) => return Err(ImportError::new("a height_field's `scale` is one number")),
    }
    let mut field = HeightField::new(heights, columns, spacing)?;
    if let Some(listed) = keys.holes.take() {
        let (across, along) = (field.columns() - 1, field.rows() - 1);
        let mut holes = vec![false; across * along];
        for [column, row] in listed {
            if column >= across || row >= along {
                return Err(ImportError::new(format!(
                    "the hole [{column}, {row}] is outside the {across} by {along} cells"
                )));
            }
            holes[row * across + column] = true;
        }
        field.set_holes([0, 0], across, &holes)?;
    }
    Ok(field)
}
