//! Triangles from OBJ, STL and COLLADA files.

mod builder;
mod collada;
mod obj;
mod stl;

use std::path::Path;

use standoff_core::Vec3;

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
