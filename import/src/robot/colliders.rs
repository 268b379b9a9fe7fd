//! The `<collision>` elements of a robot's links, with their meshes loaded.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use standoff_core::{Error, Hull, Mesh, Shape, Solid, Vec3};

use super::package::Packages;
use super::source::{Mirror, Source};
use super::urdf::{self, Collision, Urdf};
use crate::error::at_most;
use crate::hull;
use crate::limits::MAX_TRIANGLES;
use crate::mesh::{Assembly, Objects, read_assembly};
use crate::precision::narrow;
use crate::{ImportError, Warning};

#[derive(Clone, Copy, Debug)]
pub(super) enum Geometry {
    Solid(Solid),
    /// A place in [`Colliders::images`].
    Mesh(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Collider {
    pub geometry: Geometry,
    /// In the link's own frame.
    pub origin: DAffine3,
}

/// A mesh or a mirror image of it, which several links may use.
#[derive(Debug)]
pub(super) struct Image {
    /// A place in [`Colliders::sources`].
    pub source: usize,
    pub mirror: Mirror,
    /// The whole convex hull, mirrored.
    pub hull: Hull<'static>,
}

#[derive(Debug, Default)]
pub(super) struct Colliders {
    /// In the order of the URDF's links.
    pub of_links: Vec<Vec<Collider>>,
    pub images: Vec<Image>,
    /// No two are the same mesh, or mirror images of each other.
    pub sources: Vec<Source>,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<Warning>,
    /// By file, the bits of a scale that does not mirror, and whether it is to be convex: a source, and how the file mirrors it.
    known: HashMap<(PathBuf, [u64; 3], bool), (usize, Mirror)>,
}

impl Colliders {
    pub fn load(urdf: &Urdf, packages: &Packages) -> Result<Self, ImportError> {
        let mut all = Self::default();
        for link in &urdf.links {
            let load = |collision: &Collision| {
                all.collider(collision, packages).map_err(|error| link.fault(collision.line, error))
            };
            let own = link.collisions.iter().map(load).collect::<Result<_, _>>()?;
            all.of_links.push(own);
        }
        Ok(all)
    }

    /// The triangles themselves.
    pub fn mesh(&self, image: &Image) -> Result<Shape<'static>, Error> {
        Ok(self.sources[image.source].mesh().clone().scaled(image.mirror.factors())?.into())
    }

    /// Gives each mesh the inside that a fit would hold, for a model that has the meshes themselves.
    pub fn fill(&mut self) {
        let warnings: Vec<_> = self.sources.par_iter_mut().filter_map(Source::fill).collect();
        self.warnings.extend(warnings);
    }

    fn collider(
        &mut self,
        collision: &Collision,
        packages: &Packages,
    ) -> Result<Collider, ImportError> {
        if let Some((solid, turn)) = collision.geometry.solid()? {
            return Ok(Collider {
                geometry: Geometry::Solid(solid),
                origin: collision.origin * turn,
            });
        }
        let (source, mirror) = match &collision.geometry {
            urdf::Geometry::Mesh { filename, scale, convex } => {
                let (source, mirror) =
                    self.source(packages.resolve(filename)?, scale.abs(), *convex)?;
                (source, mirror.then(Mirror::of_scale(*scale)))
            }
            urdf::Geometry::Hull { points } => {
                let points: Vec<_> = points.iter().copied().map(narrow).collect();
                self.add_source(hull_mesh(&points)?, "".as_ref())?
            }
            _ => unreachable!("every other shape is a solid"),
        };
        Ok(Collider {
            geometry: Geometry::Mesh(self.image(source, mirror)?),
            origin: collision.origin,
        })
    }

    fn source(
        &mut self,
        path: PathBuf,
        scale: DVec3,
        convex: bool,
    ) -> Result<(usize, Mirror), ImportError> {
        let key = (path, scale.to_array().map(f64::to_bits), convex);
        if let Some(&found) = self.known.get(&key) {
            return Ok(found);
        }
        let path = &key.0;
        let mut assembly = read_assembly(path, Objects::Together)?;
        self.files.push(path.clone());
        self.files.append(&mut assembly.files);
        self.warnings.extend(two_readings(&assembly, scale).map(|warning| warning.in_file(path)));
        let data = assembly.into_mesh_data(path, DAffine3::from_scale(scale))?;
        let held: usize = self.sources.iter().map(|source| source.mesh().triangles().len()).sum();
        at_most(held + data.triangles().len(), MAX_TRIANGLES, "triangles in different meshes")?;
        self.warnings.extend_from_slice(data.warnings());
        let mesh = if convex { hull_mesh(data.vertices())? } else { data.into_mesh()? };
        let found = self.add_source(mesh, path)?;
        self.known.insert(key, found);
        Ok(found)
    }

    fn add_source(
        &mut self,
        mesh: Mesh<'static>,
        path: &Path,
    ) -> Result<(usize, Mirror), ImportError> {
        let twin = (self.sources.iter().enumerate())
            .find_map(|(place, source)| Some((place, source.mirror_onto(&mesh)?)));
        if twin.is_none() {
            self.sources
                .push(Source::new(mesh, path).map_err(|e| ImportError::from(e).in_file(path))?);
        }
        Ok(twin.unwrap_or((self.sources.len() - 1, Mirror::NONE)))
    }

    fn image(&mut self, source: usize, mirror: Mirror) -> Result<usize, Error> {
        let is_it = |image: &Image| (image.source, image.mirror) == (source, mirror);
        if let Some(place) = self.images.iter().position(is_it) {
            return Ok(place);
        }
        let whole = self.sources[source].hull();
        let hull = if mirror == Mirror::NONE {
            whole.clone()
        } else {
            hull::around(&Vec::from_iter(whole.vertices().iter().map(|&at| at * mirror.factors())))?
        };
        self.images.push(Image { source, mirror, hull });
        Ok(self.images.len() - 1)
    }
}

fn hull_mesh(points: &[Vec3]) -> Result<Mesh<'static>, Error> {
    let hull = hull::around(points)?;
    Mesh::new(hull.vertices().into(), hull.triangles().into())
}

/// Names what the programs that read a URDF do not agree on.
fn two_readings(mesh: &Assembly, scale: DVec3) -> Option<Warning> {
    if mesh.is_y_up {
        return Some(Warning::new(
            "the mesh is taken as it is, as in Pinocchio; RViz and Drake turn glTF's Y up to Z, \
             and rpy=\"1.5708 0 0\" does the same",
        ));
    }
    let unit = mesh.unit.filter(|&unit| unit != 1.0 && scale != DVec3::ONE)?;
    Some(Warning::new(format!(
        "the file's unit of {unit} m and the URDF's scale are both applied, as in RViz; \
         some programs ignore the unit, so look at the size and keep only one"
    )))
}
