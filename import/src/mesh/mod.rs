//! Triangles from OBJ, STL, PLY, COLLADA and glTF files.
//!
//! Each format's reader gives an [`Assembly`] in `f64`. Placing its instances, rounding, welding
//! and closing seams are then the same for all.

mod assembly;
mod collada;
mod gltf;
mod obj;
pub(crate) mod ply;
mod seams;
mod stl;
mod surface;
mod weld;

use std::path::Path;

use glam::DAffine3;
use standoff_core::{Error, Mesh, Vec3};

pub(crate) use self::assembly::{Assembly, Instance};
use self::weld::Welder;
use crate::{ImportError, Warning};

/// The endings of mesh files, for messages.
pub(crate) const ENDINGS: &str = ".obj, .stl, .ply, .dae, .gltf or .glb";

/// Triangles that share vertices. Every vertex is finite, used, and different from the others.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshData {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    warnings: Vec<Warning>,
}

impl MeshData {
    /// The vertices, in the order of their first use.
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// The triangles as indices of vertices, in the file's order and with the file's winding.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// What was doubtful in the file, such as coordinates too large for `f32`.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// An unscaled mesh's triangles, with its equal vertices joined and its seams closed.
    pub(crate) fn welded(mesh: &Mesh) -> Self {
        let mut welder = Welder::default();
        let mut weld = |index: u32| welder.vertex(mesh.vertices()[index as usize]);
        let triangles = mesh.triangles().iter().map(|corners| corners.map(&mut weld)).collect();
        Self::with_seams_closed(welder, triangles)
    }

    fn with_seams_closed(welder: Welder<[u32; 3]>, mut triangles: Vec<[u32; 3]>) -> Self {
        let mut vertices = welder.into_points(|bits| bits.map(f32::from_bits).into());
        seams::close(&mut vertices, &mut triangles);
        Self { vertices, triangles, warnings: Vec::new() }
    }

    /// The mesh for queries, with its tree built.
    pub fn into_mesh(self) -> Result<Mesh<'static>, Error> {
        Mesh::new(self.vertices, self.triangles)
    }
}

/// Reads the surfaces in an `.obj`, `.stl`, `.ply`, `.dae`, `.gltf` or `.glb` file as one mesh. A
/// file with no surface is an error.
///
/// Polygons become triangles, concave ones too, and gaps that are mere rounding are closed. Lines,
/// points and materials are passed over, and so are faces with a NaN vertex, with a warning. Nodes are applied and COLLADA is converted to metres, but
/// as in ROS no format is turned to make another axis point up.
pub fn read_mesh(path: impl AsRef<Path>) -> Result<MeshData, ImportError> {
    let path = path.as_ref();
    read_assembly(path, Objects::Together)?.into_mesh_data(path, DAffine3::IDENTITY)
}

impl Assembly {
    /// The whole of the file at `path` as one mesh, moved by `outer`, with all its warnings.
    pub(crate) fn into_mesh_data(
        self,
        path: &Path,
        outer: DAffine3,
    ) -> Result<MeshData, ImportError> {
        let mut mesh = self.whole(outer).map_err(|error| error.in_file(path))?;
        let warnings = self.warnings.into_iter().chain(mesh.warnings);
        mesh.warnings = warnings.map(|warning| warning.in_file(path)).collect();
        Ok(mesh)
    }
}

/// Whether an OBJ file's objects are to be told apart. If not, its faces keep the file's order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Objects {
    Together,
    Apart,
}

type Reader = fn(&Path, Objects) -> Result<Assembly, ImportError>;

fn reader_for(path: &Path) -> Option<Reader> {
    Some(match path.extension()?.to_ascii_lowercase().to_str()? {
        "obj" => obj::read,
        "stl" => |path, _| stl::read(path),
        "ply" => |path, _| ply::read(path),
        "dae" => |path, _| collada::read(path),
        "gltf" | "glb" => |path, _| gltf::read(path),
        _ => return None,
    })
}

pub(crate) fn is_mesh_file(path: &Path) -> bool {
    reader_for(path).is_some()
}

/// Everything in a mesh file. Each of its instances has triangles, and there is at least one.
pub(crate) fn read_assembly(path: &Path, objects: Objects) -> Result<Assembly, ImportError> {
    let read = || {
        let unknown = || ImportError::new(format!("unknown ending: a mesh file ends in {ENDINGS}"));
        let mut assembly = reader_for(path).ok_or_else(unknown)?(path, objects)?;
        let has_triangles = |&index: &usize| !assembly.surfaces[index].triangles.is_empty();
        assembly.instances.retain(|instance| instance.surfaces.iter().any(has_triangles));
        let unknown: usize = assembly.surfaces.iter().map(|surface| surface.unknown_faces).sum();
        if unknown > 0 {
            let cause =
                format!("faces that have a NaN or infinite vertex are left out: {unknown} in all");
            if assembly.instances.is_empty() {
                return Err(ImportError::new(format!("the mesh is empty, as {cause}")));
            }
            assembly.warnings.push(Warning::new(cause));
        }
        if assembly.instances.is_empty() {
            return Err(ImportError::new("the mesh is empty: the file holds no triangles"));
        }
        Ok(assembly)
    };
    read().map_err(|error| error.in_file(path))
}
