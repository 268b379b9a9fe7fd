//! Gathering polygons into a welded triangle mesh.

use std::hash::BuildHasher;

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use hashbrown::{DefaultHashBuilder, HashTable};
use standoff_core::Vec3;

use super::MeshData;
use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_CORNERS, MAX_TRIANGLES};

#[derive(Default)]
pub(super) struct Builder {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// Indices of `vertices`, found by position: a third of the memory of a map.
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Builder {
    pub fn triangle(&mut self, corners: [Vec3; 3]) -> Result<(), ImportError> {
        at_most(self.triangles.len() + 1, MAX_TRIANGLES, "triangles")?;
        all_finite(&corners)?;
        let triangle = corners.map(|corner| self.weld(corner));
        self.triangles.push(triangle);
        Ok(())
    }

    /// Adds an outline, followed in `corners` by the outlines of holes that start at `holes`.
    pub fn polygon(&mut self, corners: &[Vec3], holes: &[usize]) -> Result<(), ImportError> {
        if let &[a, b, c] = corners {
            return self.triangle([a, b, c]);
        }
        at_most(corners.len(), MAX_CORNERS, "corners in one face")?;
        all_finite(corners)?;
        for triangle in triangulate(corners, holes).as_chunks().0 {
            self.triangle(triangle.map(|corner: usize| corners[corner]))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<MeshData, ImportError> {
        if self.triangles.is_empty() {
            return Err(ImportError::new("the file holds no triangles"));
        }
        self.vertices.shrink_to_fit();
        self.triangles.shrink_to_fit();
        Ok(MeshData { vertices: self.vertices, triangles: self.triangles })
    }

    fn weld(&mut self, corner: Vec3) -> u32 {
        // Adding zero turns −0 into 0, so that equal positions have equal bits.
        let corner = corner + Vec3::ZERO;
        let hash = |vertex: Vec3| self.hasher.hash_one(vertex.to_array().map(f32::to_bits));
        let vertex = |index: &u32| self.vertices[*index as usize];
        let entry = self.known.entry(hash(corner), |i| vertex(i) == corner, |i| hash(vertex(i)));
        let next = self.vertices.len() as u32;
        let index = *entry.or_insert(next).get();
        if index == next {
            self.vertices.push(corner);
        }
        index
    }
}

fn all_finite(corners: &[Vec3]) -> Result<(), ImportError> {
    if corners.iter().all(|corner| corner.is_finite()) {
        Ok(())
    } else {
        Err(ImportError::new("a vertex is NaN or infinite"))
    }
}

/// Three indices of `corners` for each triangle. A convex face is a fan, as in most programs.
fn triangulate(corners: &[Vec3], holes: &[usize]) -> Vec<usize> {
    let outline = holes.first().copied().unwrap_or(corners.len());
    let points: Vec<_> = corners.iter().map(|corner| corner.to_array().map(f64::from)).collect();
    let mut flat = Vec::new();
    let has_area = project3d_to_2d(&points, outline, &mut flat);
    let turns_left = |i: usize| {
        let [a, b, c] = [0, 1, 2].map(|step| flat[(i + step) % outline]);
        (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0])
    };
    if !has_area || holes.is_empty() && (0..outline).all(turns_left) {
        return (2..outline).flat_map(|i| [0, i - 1, i]).collect();
    }
    let mut triangles = Vec::new();
    Earcut::new().earcut(flat, holes, &mut triangles);
    triangles
}
