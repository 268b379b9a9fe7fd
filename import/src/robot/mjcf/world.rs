//! The geoms of an MJCF file that are no part of its robot.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{DAffine3, DVec3};
use standoff_core::{HeightField, Shape, Solid};

use super::Mjcf;
use super::document::Node;
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_RASTER_VALUES};
use crate::precision::narrow;
use crate::robot::urdf::Geometry;
use crate::{ImportError, Warning, hull, read_mesh, read_raster, text, xml};

/// A plane has no end, and becomes a slab that goes at least this far each way from its middle. A larger
/// one would round its gaps by more than a tenth of a millimetre.
const PLANE_REACH: f64 = 50.0;
const PLANE_THICKNESS: f64 = 10.0;

pub(crate) struct Placed {
    pub name: Option<String>,
    pub place: DAffine3,
    pub shape: Shape<'static>,
}

/// `files` and `warnings` gain those of this file.
pub(crate) fn read_world(
    path: &Path,
    files: &mut Vec<PathBuf>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Placed>, ImportError> {
    let (text, folder) = (xml::read(path)?, path.parent().unwrap_or(path));
    let root = xml::parse(&text)?;
    if root.tag != "mujoco" {
        let cause =
            format!("the outermost element is <{}>, and only MJCF's <mujoco> is a scene", root.tag);
        return Err(ImportError::new(cause).at_line(root.line));
    }
    let mjcf = Mjcf::new(&root, folder)?;
    files.extend(mjcf.files.iter().cloned().chain([path.into()]));
    let mut world = World { mjcf: &mjcf, folder, files, warnings, assets: HashMap::new() };
    let (robot, mut places, mut found) = (mjcf.jointed_tops(), Vec::<DAffine3>::new(), Vec::new());
    let mut first_visual = None;
    for (index, body) in mjcf.bodies.iter().enumerate() {
        places.push(places.get(body.parent).map_or(body.place, |&parent| parent * body.place));
        for (frame, geom) in body.geoms.iter().filter(|_| !robot.contains(&body.top)) {
            if !mjcf.collides(geom)? {
                first_visual.get_or_insert(geom);
                continue;
            }
            at_most(found.len() + 1, MAX_BODIES, "bodies")?;
            let (place, shape) = world.shape(geom)?;
            let name = geom.text("name").or((index > 0).then_some(&body.name)).map(Into::into);
            found.push(Placed { name, place: places[index] * *frame * place, shape });
        }
    }
    let left_out = "it is left out, as is every geom whose contype and conaffinity are zero";
    warnings.extend(first_visual.map(|geom| geom.warning(left_out)));
    Ok(found)
}

struct World<'w> {
    mjcf: &'w Mjcf,
    folder: &'w Path,
    files: &'w mut Vec<PathBuf>,
    warnings: &'w mut Vec<Warning>,
    /// The shapes that geoms share, by their type and the name of their asset.
    assets: HashMap<(String, String), Shape<'static>>,
}

impl World<'_> {
    fn shape(&mut self, geom: &Node) -> Result<(DAffine3, Shape<'static>), ImportError> {
        let (kind, place) =
            (geom.text("type").unwrap_or_default(), self.mjcf.compiler.place(geom)?);
        let moved = |by: DVec3| place * DAffine3::from_translation(by);
        if kind == "plane" {
            let size = geom.list("size")?;
            let [x, y] =
                [0, 1].map(|axis| size.get(axis).map_or(PLANE_REACH, |it| it.max(PLANE_REACH)));
            let slab = Solid::cuboid([x, y, PLANE_THICKNESS / 2.0].map(|half| half as f32))?;
            return Ok((moved(DVec3::NEG_Z * PLANE_THICKNESS / 2.0), slab.into()));
        } else if kind == "hfield" {
            let asset = self.mjcf.asset(geom, kind)?;
            let [x, y, height, _] =
                asset.numbers("size")?.ok_or_else(|| asset.fault("it has no `size`"))?;
            let field = self.shared(geom, kind, |world| world.field(&asset, [x, y, height]))?;
            return Ok((moved(DVec3::new(-x, -y, 0.0)), field));
        }
        let (place, geometry) = self.mjcf.shape(geom)?;
        match geometry.solid().map_err(|error| geom.fault(error))? {
            Some((solid, turn)) => Ok((place * turn, solid.into())),
            None => Ok((place, self.shared(geom, kind, |world| world.hull(geometry))?)),
        }
    }

    fn shared(
        &mut self,
        geom: &Node,
        kind: &str,
        make: impl FnOnce(&mut Self) -> Result<Shape<'static>, ImportError>,
    ) -> Result<Shape<'static>, ImportError> {
        let key = (kind.to_owned(), geom.required(kind)?.to_owned());
        if !self.assets.contains_key(&key) {
            let shape = make(self).map_err(|error| geom.fault(error))?;
            self.assets.insert(key.clone(), shape);
        }
        Ok(self.assets[&key].clone())
    }

    fn hull(&mut self, geometry: Geometry) -> Result<Shape<'static>, ImportError> {
        let points: Vec<_> = match geometry {
            Geometry::Mesh { filename, scale, .. } => {
                let path = self.folder.join(filename);
                let mesh = read_mesh(&path)?;
                self.warnings.extend_from_slice(mesh.warnings());
                self.files.push(path);
                mesh.vertices().iter().map(|&vertex| vertex * narrow(scale)).collect()
            }
            Geometry::Hull { points } => points.into_iter().map(narrow).collect(),
            _ => Vec::new(),
        };
        Ok(hull::around(&points)?.into())
    }

    /// As in MuJoCo, the heights are stretched to run from zero to `height`.
    fn field(
        &mut self,
        asset: &Node,
        [x, y, height]: [f64; 3],
    ) -> Result<Shape<'static>, ImportError> {
        let (mut heights, columns) = self.elevations(asset)?;
        let low = heights.iter().copied().fold(f32::MAX, f32::min);
        let span = heights.iter().copied().fold(low, f32::max) - low;
        let scale = if span > 0.0 { height as f32 / span } else { 0.0 };
        heights.iter_mut().for_each(|it| *it = (*it - low) * scale);
        let step = |half: f64, count: usize| (2.0 * half / (count.max(2) - 1) as f64) as f32;
        let spacing = [step(x, columns), step(y, heights.len() / columns.max(1))];
        Ok(HeightField::new(heights, columns, spacing)?.into())
    }

    /// The rows from the lowest Y, and their length. Pictures and text start from the highest.
    fn elevations(&mut self, asset: &Node) -> Result<(Vec<f32>, usize), ImportError> {
        let flipped = |values: &[f32], columns: usize| {
            (values.rchunks(columns.max(1)).flatten().copied().collect(), columns)
        };
        let Some(file) = asset.text("file") else {
            let count =
                |key| asset.numbers(key).map(|given| given.map_or(0, |[count]| count as usize));
            let (columns, total) = (count("ncol")?, count("ncol")?.saturating_mul(count("nrow")?));
            at_most(total, MAX_RASTER_VALUES, "heights")?;
            let values: Vec<_> = asset.list("elevation")?.into_iter().map(|it| it as f32).collect();
            if values.is_empty() {
                self.warnings.push(asset.warning("it has no heights, so it is flat"));
                return Ok((vec![0.0; total], columns));
            } else if values.len() != total {
                return Err(ImportError::new(format!("`elevation` needs {total} numbers")));
            }
            return Ok(flipped(&values, columns));
        };
        let path = self.folder.join(self.mjcf.compiler.asset_path(file));
        self.files.push(path.clone());
        if text::ends_in(&path, "png") {
            return read_raster(&path).map(|picture| flipped(&picture.values, picture.columns));
        }
        let bytes = text::read_document(&path).map_err(|error| error.in_file(&path))?;
        let count = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
        match bytes.as_chunks() {
            ([rows, columns, values @ ..], [])
                if count(rows).checked_mul(count(columns)) == Some(values.len()) =>
            {
                Ok((values.iter().map(|&word| f32::from_le_bytes(word)).collect(), count(columns)))
            }
            _ => Err(ImportError::new("this is neither a .png nor MuJoCo's binary height field")
                .in_file(&path)),
        }
    }
}
