//! A mesh on the grid of 16 bits that its pieces' vertices lie on.

use glam::DVec3;

use crate::precision::{Extent, wide};
use crate::robot::source::Source;

/// The mesh spans this many steps each way from the grid's centre, which leaves room for pieces to
/// stand off.
const HALF_SPAN: f64 = 30_000.0;

/// A mesh with no size still needs a grid. This step is far below anything that matters.
const FINEST_STEP: f32 = 1e-12;

/// Added to the radius of every piece, in steps. Rounding a point to the grid moves it by up to √3/2,
/// and the rest is far more than cutting in `f64` and storing in `f32` can lose.
pub(super) const ROUNDING: f64 = 1.0;

/// Lengths and points here are in steps from the grid's centre, unless they are called local.
pub(super) struct Grid<'s> {
    pub source: &'s Source,
    /// In the mesh's own frame.
    pub center: DVec3,
    /// A value that `f32` holds exactly.
    pub step: f64,
}

/// Where a mesh is nearest to a point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Nearest {
    /// Negative if the point is inside, or shut in.
    pub distance: f64,
    pub point: DVec3,
    pub triangle: [DVec3; 3],
}

impl<'s> Grid<'s> {
    pub fn new(source: &'s Source) -> Self {
        let vertices = || source.hull().vertices().iter().copied().map(wide);
        let center = Extent::of(vertices()).center();
        let half =
            vertices().map(|vertex| (vertex - center).abs().max_element()).fold(0.0, f64::max);
        Self { source, center, step: ((half / HALF_SPAN) as f32).max(FINEST_STEP).into() }
    }

    pub fn in_steps(&self, local: DVec3) -> DVec3 {
        (local - self.center) / self.step
    }

    pub fn local(&self, point: DVec3) -> DVec3 {
        point * self.step + self.center
    }

    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        (0..self.source.mesh().triangles().len()).map(|index| self.triangle(index))
    }

    pub fn nearest(&self, point: DVec3) -> Nearest {
        let found = self.source.nearest(self.local(point));
        Nearest {
            distance: f64::from(found.distance) / self.step,
            point: self.in_steps(wide(found.point)),
            triangle: self.triangle(found.triangle.unwrap_or_default() as usize),
        }
    }

    /// How wrong a distance from [`Self::nearest`] can be, since it is found in `f32`.
    pub fn doubt(&self) -> f64 {
        let largest = self.center.abs().max_element() / self.step + HALF_SPAN;
        16.0 * f64::from(f32::EPSILON) * largest
    }

    fn triangle(&self, index: usize) -> [DVec3; 3] {
        let mesh = self.source.mesh();
        mesh.triangles()[index].map(|corner| self.in_steps(wide(mesh.vertices()[corner as usize])))
    }
}
