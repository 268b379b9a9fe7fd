//! Triangles from OBJ, STL and COLLADA files.

mod builder;
mod collada;
mod obj;
mod stl;

use std::path::Path;

use standoff_core::{Error, Mesh, Vec3};

use crate::ImportError;

/// Triangles that share vertices. Every vertex is finite, used, and different from the others.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshData {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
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

    /// The mesh for queries, with its tree built.
    pub fn into_mesh(self) -> Result<Mesh<'static>, Error> {
        Mesh::new(self.vertices, self.triangles)
    }

    /// Stretched along each axis. A mirror image is wound the other way, so its outside stays outside.
    pub(crate) fn scaled(mut self, scale: Vec3) -> Result<Self, Error> {
        let factors = scale.to_array();
        if factors.contains(&0.0) {
            return Err(Error::Degenerate);
        }
        self.vertices.iter_mut().for_each(|vertex| *vertex = *vertex * scale);
        if factors.iter().filter(|&&factor| factor < 0.0).count() % 2 == 1 {
            self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        self.vertices
            .iter()
            .all(|vertex| vertex.is_finite())
            .then_some(self)
            .ok_or(Error::NotFinite)
    }
}

/// Reads the surfaces in an `.obj`, `.stl` or `.dae` file; one with no surface is an error.
///
/// Polygons become triangles, concave ones too. Lines, points and materials are passed over.
/// COLLADA is converted to metres and its nodes are applied, but as in ROS its `up_axis` is not.
pub fn read_mesh(path: impl AsRef<Path>) -> Result<MeshData, ImportError> {
    let path = path.as_ref();
    let mut mesh = builder::Builder::default();
    let read = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::read(path, &mut mesh),
        Some("stl") => stl::read(path, &mut mesh),
        Some("dae") => collada::read(path, &mut mesh),
        _ => Err(ImportError::new("unknown ending: a mesh file ends in .obj, .stl or .dae")),
    };
    read.and_then(|()| mesh.finish()).map_err(|error| error.in_file(path))
}
