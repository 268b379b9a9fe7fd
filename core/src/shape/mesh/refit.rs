//! Moving a mesh's vertices without building its tree again.

use alloc::vec::Vec;

use super::{Closure, Depths, Interior, Mesh, Winding};
use crate::shape::mass::signed_volume;
use crate::{Error, Vec3, bvh};

impl Mesh<'_> {
    /// The same triangles over as many new, finite vertices, which replace [`Self::vertices`].
    ///
    /// The tree keeps its shape and only its boxes move, which is many times as fast as
    /// [`Self::new`]. Answers stay right however far the vertices go, but queries slow down once
    /// triangles that were neighbours have drifted apart. A solid mesh must stay closed, and no shell
    /// of it may turn inside out while another does not.
    pub fn with_vertices(&self, vertices: Vec<Vec3>) -> Result<Self, Error> {
        if vertices.len() != self.vertices.len() {
            return Err(Error::VertexCount { expected: self.vertices.len() });
        }
        if !vertices.iter().fold(true, |finite, vertex| finite & vertex.is_finite()) {
            return Err(Error::NotFinite);
        }
        let nodes =
            bvh::refitted(self.tree(), &vertices, &self.triangles).ok_or(Error::Corrupt)?.into();
        let mut moved = Self { vertices: vertices.into(), nodes, ..self.clone() };
        if self.interior.as_ref().is_some_and(|interior| !still_holds(interior, &moved)) {
            moved.interior = None;
            moved.interior = Some(Interior::with_depths(&moved, Depths::ToOutside)?);
        }
        // This checks the new size.
        moved.scaled(Self::UNSCALED)
    }
}

/// Whether a mesh that was wound one way throughout is still closed, and still wound that way.
fn still_holds(interior: &Interior, mesh: &Mesh) -> bool {
    let triangles = mesh.stored_triangles().map(|(_, triangle)| triangle);
    interior.senses.is_empty()
        && Closure::of(triangles.clone()).winding() == Ok(Winding::Consistent)
        && signed_volume(triangles.map(|triangle| (triangle, interior.common_sense))).0 > 0.0
}
