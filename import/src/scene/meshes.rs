//! The mesh files of a scene. Each is read once, and bodies that use it alike share one mesh.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use standoff_core::{Error, Mesh};

use super::inputs::Inputs;
use super::placement::{Anchored, Placement};
use crate::ImportError;
use crate::error::at_most;
use crate::limits::MAX_TRIANGLES;
use crate::mesh::{Assembly, Instance, Objects, read_assembly};
use crate::precision::{anchor, narrow};

/// Two nodes share a mesh if their stretches agree to this share of the largest. It is about the
/// rounding of a rotation that a file gives in `f32`.
const SAME_STRETCH: f64 = 1e-6;

#[derive(Debug, Default)]
pub(super) struct Meshes {
    /// By canonical path, each with its centre.
    files: HashMap<PathBuf, (Assembly, DVec3)>,
    /// By file, the bits of the scale and of the anchor, and whether it is solid.
    built: HashMap<(PathBuf, [[u64; 3]; 2], bool), Mesh<'static>>,
    /// The triangles in all the meshes that have been built.
    triangles: usize,
}

/// One named node or object of a file.
pub(super) struct Object {
    pub name: Option<Arc<str>>,
    pub placement: Placement,
    pub mesh: Anchored<Mesh<'static>>,
}

impl Meshes {
    /// A whole file as one mesh. `origin` is the user's, in the frame of the scaled mesh.
    pub fn whole(
        &mut self,
        path: &Path,
        scale: DVec3,
        solid: bool,
        origin: Option<DVec3>,
        inputs: &mut Inputs,
    ) -> Result<Anchored<Mesh<'static>>, ImportError> {
        if scale.to_array().contains(&0.0) {
            return Err(Error::Degenerate.into());
        }
        let identity =
            path.canonicalize().map_err(|error| ImportError::new(error).in_file(path))?;
        let (assembly, center) = match self.files.entry(identity.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let assembly = read(path, Objects::Together, inputs)?;
                let center = assembly.center(&assembly.instances);
                place.insert((assembly, center))
            }
        };
        let anchor = anchor(*center * scale, origin);
        let shift = anchor.unwrap_or_default();
        let shared = anchor.is_none() && can_share(scale);
        let (scale, later) = if shared { (DVec3::ONE, scale) } else { (scale, DVec3::ONE) };
        let place = match self.built.entry((identity, [scale, shift].map(bits), solid)) {
            Entry::Occupied(known) => return Ok((scaled(known.get(), later)?, anchor)),
            Entry::Vacant(place) => place,
        };
        let outer = DAffine3::from_mat3_translation(DMat3::from_diagonal(scale), -shift);
        let mesh = build(assembly, &assembly.instances, outer, &mut self.triangles, path, inputs)?;
        let mesh = if solid { mesh.into_solid()? } else { mesh };
        Ok((scaled(place.insert(mesh), later)?, anchor))
    }

    /// A file as a mesh for each of its nodes or objects.
    pub fn split(
        &mut self,
        path: &Path,
        origin: Option<DVec3>,
        inputs: &mut Inputs,
    ) -> Result<Vec<Object>, ImportError> {
        let assembly = read(path, Objects::Apart, inputs)?;
        let (mut built, mut objects) = (HashMap::new(), Vec::new());
        for instance in &assembly.instances {
            // A body can turn and move its mesh, and scale it along its axes. A shear goes into the mesh
            // itself.
            let (rotation, stretch) = rotation_and_stretch(instance.transform.matrix3);
            let placement = Placement::new(instance.transform.translation, rotation);
            let stretched =
                [Instance { transform: DAffine3::from_mat3(stretch), ..instance.clone() }];
            let anchor = anchor(assembly.center(&stretched), placement.local(origin));
            let shift = anchor.unwrap_or_default();
            let later = along_axes(stretch).filter(|&scale| anchor.is_none() && can_share(scale));
            let stretch = if later.is_some() { DMat3::IDENTITY } else { stretch };
            let stretched =
                [Instance { transform: DAffine3::from_mat3(stretch), ..instance.clone() }];
            let mesh = match built.entry((&instance.surfaces, stretch_key(stretch), bits(shift))) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    let (outer, count) = (DAffine3::from_translation(-shift), &mut self.triangles);
                    place.insert(build(&assembly, &stretched, outer, count, path, inputs)?)
                }
            };
            let name = instance.name.clone();
            objects.push(Object {
                name,
                placement,
                mesh: (scaled(mesh, later.unwrap_or(DVec3::ONE))?, anchor),
            });
        }
        Ok(objects)
    }
}

fn read(path: &Path, objects: Objects, inputs: &mut Inputs) -> Result<Assembly, ImportError> {
    let mut assembly = read_assembly(path, objects)?;
    inputs.files.push(path.into());
    inputs.files.append(&mut assembly.files);
    inputs.warnings.extend(assembly.warnings.drain(..).map(|warning| warning.in_file(path)));
    Ok(assembly)
}

/// One mesh of some instances, whose triangles are added to the count of the scene's.
fn build(
    assembly: &Assembly,
    instances: &[Instance],
    outer: DAffine3,
    triangles: &mut usize,
    path: &Path,
    inputs: &mut Inputs,
) -> Result<Mesh<'static>, ImportError> {
    *triangles += assembly.triangle_count(instances);
    at_most(*triangles, MAX_TRIANGLES, "triangles in different meshes")?;
    let data = assembly.merge(instances, outer).map_err(|error| error.in_file(path))?;
    inputs.warn_of_rounding(data.warnings().first().map(|warning| warning.clone().in_file(path)));
    Ok(data.into_mesh()?)
}

/// Whether a mesh of this scale can share the unscaled one's vertices and tree.
fn can_share(scale: DVec3) -> bool {
    narrow(scale).to_array().iter().all(|factor| Mesh::SCALES.contains(&factor.abs()))
}

fn scaled(mesh: &Mesh<'static>, scale: DVec3) -> Result<Mesh<'static>, Error> {
    mesh.clone().scaled(narrow(scale))
}

/// The factors of a stretch that has no shear. Those that are one but for rounding are exactly one.
fn along_axes(stretch: DMat3) -> Option<DVec3> {
    let scale = DVec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
    let is_plain =
        stretch.abs_diff_eq(DMat3::from_diagonal(scale), SAME_STRETCH * scale.abs().min_element());
    is_plain.then(|| if scale.abs_diff_eq(DVec3::ONE, SAME_STRETCH) { DVec3::ONE } else { scale })
}

fn bits(vector: DVec3) -> [u64; 3] {
    vector.to_array().map(f64::to_bits)
}

/// Factors a matrix into a rotation that follows a stretch, which may also shear or mirror.
fn rotation_and_stretch(matrix: DMat3) -> (DQuat, DMat3) {
    let axes = || {
        let x = matrix.x_axis.try_normalize()?;
        let z = x.cross(matrix.y_axis).try_normalize()?;
        Some(DMat3::from_cols(x, z.cross(x), z))
    };
    let rotation = axes().map_or(DQuat::IDENTITY, |axes| DQuat::from_mat3(&axes).normalize());
    (rotation, DMat3::from_quat(rotation.inverse()) * matrix)
}

/// A value that is equal for stretches that differ only by rounding, but for a few that lie either
/// side of a step. Those merely get a mesh each.
fn stretch_key(stretch: DMat3) -> (i64, [i64; 9]) {
    let entries = stretch.to_cols_array();
    let exponent = entries.iter().fold(0f64, |most, entry| most.max(entry.abs())).log2().round();
    let step = SAME_STRETCH * exponent.exp2();
    (exponent as i64, entries.map(|entry| (entry / step).round() as i64))
}
