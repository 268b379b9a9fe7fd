//! What a mesh file holds, before it is rounded to `f32`: surfaces, and placed copies of them.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::MeshData;
use super::surface::Surface;
use super::weld::Welder;
use crate::precision::{Extent, narrow};
use crate::{ImportError, Warning};

#[derive(Debug, Default)]
pub(crate) struct Assembly {
    pub surfaces: Vec<Surface>,
    pub instances: Vec<Instance>,
    /// The other files that were read for it, such as a glTF's buffers.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    /// The metres in the file's unit, if it gives one. The instances have it applied.
    pub unit: Option<f64>,
    /// Whether the format says that Y is up, and some programs turn it for that.
    pub is_y_up: bool,
}

/// A node or an object that has triangles.
#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub name: Option<Arc<str>>,
    /// Places in the assembly's `surfaces`.
    pub surfaces: Arc<[usize]>,
    /// From the surfaces' coordinates to the file's.
    pub transform: DAffine3,
}

impl Assembly {
    /// Adds a surface that is used once, where it is.
    pub(super) fn with(mut self, name: Option<Arc<str>>, surface: Surface) -> Self {
        let surfaces = [self.surfaces.len()].into();
        self.instances.push(Instance { name, surfaces, transform: DAffine3::IDENTITY });
        self.surfaces.push(surface);
        self
    }

    fn surfaces_of(&self, instance: &Instance) -> impl Iterator<Item = &Surface> {
        instance.surfaces.iter().map(|&index| &self.surfaces[index])
    }

    pub fn triangle_count(&self, instances: &[Instance]) -> usize {
        let surfaces = instances.iter().flat_map(|instance| self.surfaces_of(instance));
        surfaces.map(|surface| surface.triangles.len()).sum()
    }

    /// A point near the middle of these instances.
    pub fn center(&self, instances: &[Instance]) -> DVec3 {
        let centers = instances.iter().flat_map(|instance| {
            let surfaces = self.surfaces_of(instance).filter(|surface| !surface.points.is_empty());
            surfaces.map(|surface| instance.transform.transform_point3(surface.extent.center()))
        });
        Extent::of(centers).center()
    }

    /// All the instances as one mesh, moved by `outer` before they are rounded.
    pub fn whole(&self, outer: DAffine3) -> Result<MeshData, ImportError> {
        self.merge(&self.instances, outer)
    }

    /// Some instances as one mesh, moved by `outer` before they are rounded. A mirror image is wound
    /// the other way, so that its outside stays outside.
    pub fn merge(&self, instances: &[Instance], outer: DAffine3) -> Result<MeshData, ImportError> {
        let (mut welder, mut extent) = (Welder::default(), Extent::EMPTY);
        let mut triangles = Vec::with_capacity(self.triangle_count(instances));
        let mut indices = Vec::new();
        for instance in instances {
            let transform = outer * instance.transform;
            let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
            for surface in self.surfaces_of(instance) {
                indices.clear();
                for &point in &surface.points {
                    let point = transform.transform_point3(point);
                    if !narrow(point).is_finite() {
                        return Err(ImportError::new("a vertex is NaN or infinite once placed"));
                    }
                    extent = extent.with(point);
                    indices.push(welder.vertex(narrow(point)));
                }
                let placed = |triangle: &[u32; 3]| order.map(|i| indices[triangle[i] as usize]);
                triangles.extend(surface.triangles.iter().map(placed));
            }
        }
        let warnings = extent.warning().map(Warning).into_iter().collect();
        Ok(MeshData { warnings, ..MeshData::with_seams_closed(welder, triangles) })
    }
}
