//! Scaled vertices for a mesh that shares unscaled ones, made only if somebody asks for them.
//!
//! Programs rely on a scene file's `scale` being applied to [`Mesh::vertices`]. Queries never call
//! that, so a thousand instances of one file still cost the memory of one.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

use super::Mesh;
use crate::Vec3;

#[derive(Clone, Debug, Default)]
pub(super) struct ScaledCopy(Arc<Copies>);

#[derive(Debug, Default)]
struct Copies {
    vertices: OnceBox<Vec<Vec3>>,
    triangles: OnceBox<Vec<[u32; 3]>>,
}

impl ScaledCopy {
    pub fn vertices(&self, mesh: &Mesh) -> &[Vec3] {
        let scaled = mesh.vertices.iter().map(|&vertex| vertex * mesh.scale);
        self.0.vertices.get_or_init(|| Box::new(scaled.collect()))
    }

    pub fn triangles<'m>(&'m self, mesh: &'m Mesh) -> &'m [[u32; 3]] {
        if !mesh.is_mirrored() {
            return &mesh.triangles;
        }
        let rewound = mesh.triangles.iter().map(|&[a, b, c]| [a, c, b]);
        self.0.triangles.get_or_init(|| Box::new(rewound.collect()))
    }
}

impl Mesh<'_> {
    /// The same mesh, but its `vertices` and `triangles` come with the scale applied.
    pub(crate) fn showing_scaled_vertices(self) -> Self {
        Self { scaled_copy: (self.scale != Self::UNSCALED).then(ScaledCopy::default), ..self }
    }
}
