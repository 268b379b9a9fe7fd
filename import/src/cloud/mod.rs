//! Points from PCD and PLY files.

mod pcd;

use std::path::Path;

use standoff_core::Vec3;

use crate::mesh::ply;
use crate::text::ends_in;
use crate::{ImportError, Warning};

/// Reads the points of a `.pcd` or `.ply` file, organised or not. Those that are not finite are skipped.
pub fn read_points(path: impl AsRef<Path>) -> Result<Vec<Vec3>, ImportError> {
    let (points, _) = read(path.as_ref())?;
    Ok(points.into_iter().map(|point| point.map(|it| it as f32).into()).collect())
}

pub(crate) fn is_cloud_file(path: &Path) -> bool {
    ends_in(path, "pcd") || ends_in(path, "ply")
}

pub(crate) fn read(path: &Path) -> Result<(Vec<[f64; 3]>, Option<Warning>), ImportError> {
    let read = if ends_in(path, "pcd") {
        pcd::read(path).map(|points| (points, None))
    } else if ends_in(path, "ply") {
        ply::read_vertices(path)
    } else {
        Err(ImportError::new("unknown ending: a cloud ends in .pcd or .ply"))
    };
    let (points, warning) = read.map_err(|error| error.in_file(path))?;
    let finite = points.into_iter().filter(|point| point.as_vec3().is_finite());
    Ok((finite.map(Into::into).collect(), warning.map(|warning| warning.in_file(path))))
}
