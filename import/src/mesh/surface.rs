//! Polygons gathered into triangles, with the file's own coordinates in full precision.

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use glam::DVec3;

use super::weld::Welder;
use crate::ImportError;
use crate::error::at_most;
use crate::limits::{MAX_CORNERS, MAX_TRIANGLES};
use crate::precision::Extent;

/// Triangles that share points. Every point is finite and used.
#[derive(Debug)]
pub(crate) struct Surface {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    pub extent: Extent,
    /// How many faces were left out for a corner that is not finite, as a scan has where it saw nothing.
    pub unknown_faces: usize,
}

#[derive(Default)]
pub(super) struct SurfaceBuilder {
    points: Welder<[u64; 3]>,
    triangles: Vec<[u32; 3]>,
    unknown_faces: usize,
}

impl SurfaceBuilder {
    pub fn triangle(&mut self, corners: [DVec3; 3]) -> Result<(), ImportError> {
        at_most(self.triangles.len() + 1, MAX_TRIANGLES, "triangles")?;
        if !self.admits(&corners)? {
            return Ok(());
        }
        let triangle = corners.map(|corner| self.points.index(corner.to_array().map(f64::to_bits)));
        self.triangles.push(triangle);
        Ok(())
    }

    /// Adds an outline, followed in `corners` by the outlines of holes that start at `holes`.
    pub fn polygon(&mut self, corners: &[DVec3], holes: &[usize]) -> Result<(), ImportError> {
        if let &[a, b, c] = corners {
            return self.triangle([a, b, c]);
        }
        at_most(corners.len(), MAX_CORNERS, "corners in one face")?;
        if !self.admits(corners)? {
            return Ok(());
        }
        for triangle in triangulate(corners, holes).as_chunks().0 {
            self.triangle(triangle.map(|corner: usize| corners[corner]))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Surface {
        let Self { points, mut triangles, unknown_faces } = self;
        let points = points.into_points(|bits| bits.map(f64::from_bits).into());
        triangles.shrink_to_fit();
        let extent = Extent::of(points.iter().copied());
        Surface { points, triangles, extent, unknown_faces }
    }

    fn admits(&mut self, corners: &[DVec3]) -> Result<bool, ImportError> {
        if corners.iter().all(|corner| corner.as_vec3().is_finite()) {
            return Ok(true);
        }
        if corners.iter().all(|corner| corner.is_finite()) {
            return Err(ImportError::new("a vertex is too large: in f32 it is infinite"));
        }
        self.unknown_faces += 1;
        Ok(false)
    }
}

/// The places in a strip of the corners of its triangle `index`, all wound alike.
pub(super) fn strip_corners(index: usize) -> [usize; 3] {
    [index + index % 2, index + 1 - index % 2, index + 2]
}

/// The places in a fan of the corners of its triangle `index`.
pub(super) fn fan_corners(index: usize) -> [usize; 3] {
    [0, index + 1, index + 2]
}

/// Three indices of `corners` for each triangle. A convex face is a fan, as in most programs.
fn triangulate(corners: &[DVec3], holes: &[usize]) -> Vec<usize> {
    let outline = holes.first().copied().unwrap_or(corners.len());
    if outline < 3 {
        return Vec::new();
    }
    // Measured from its first corner, a small face far from zero keeps its digits.
    let points: Vec<_> = corners.iter().map(|corner| (*corner - corners[0]).to_array()).collect();
    let mut flat = Vec::new();
    let has_area = project3d_to_2d(&points, outline, &mut flat);
    let turns_left = |i: usize| {
        let [a, b, c] = [0, 1, 2].map(|step| flat[(i + step) % outline]);
        (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0])
    };
    if !has_area || holes.is_empty() && (0..outline).all(turns_left) {
        return (0..outline - 2).flat_map(fan_corners).collect();
    }
    let mut triangles = Vec::new();
    Earcut::new().earcut(flat, holes, &mut triangles);
    triangles
}
