//! Checks a hull that came from a model file.

use super::{Hull, table};
use crate::shape::mesh::{Closure, Winding, validate};
use crate::volume::{Aabb, ROUNDING};

/// Building a hull passes over points that are only this share of its size in front of a face.
const FACE_TOLERANCE: f32 = 4.0 * ROUNDING;

/// Without a table, checking the faces tries each vertex for each of them. This bounds that work.
const MOST_TRIES: usize = 1 << 27;

impl Hull<'_> {
    /// Whether the box and the table are right for the vertices. Separations trust these.
    pub(crate) fn has_sound_vertices(&self) -> bool {
        Aabb::around(self.vertices.iter().copied()) == Ok(self.bounds)
            && self.most_tried == table::most_tried(&self.table, self.vertices.len())
            && table::is_sound(&self.table, &self.vertices, self.bounds.extent().abs_sum())
    }

    /// Whether the faces close up around the vertices, and no plane cuts any off. Rays trust these.
    pub(crate) fn has_sound_faces(&self) -> bool {
        let size = self.bounds.extent().abs_sum();
        let faces = self.triangles.len().max(self.planes.len());
        let is_quick =
            !self.table.is_empty() || self.vertices.len().saturating_mul(faces) <= MOST_TRIES;
        is_quick
            && validate(&self.vertices, &self.triangles).is_ok()
            && Closure::of(self.faces()).winding() == Ok(Winding::Consistent)
            && self.faces().all(|face| self.lies_behind(&face))
            && self.planes.iter().all(|plane| {
                (plane.normal.length_squared() - 1.0).abs() <= ROUNDING
                    && (plane.normal.dot(self.support(plane.normal)) - plane.offset).abs()
                        <= FACE_TOLERANCE * size
            })
    }
}
