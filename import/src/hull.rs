//! Convex hulls of points that may lie in one plane.

use standoff_core::{Aabb, Error, Hull, Vec3};

/// Flat points are thickened by this share of their largest coordinate. It is several `f32` steps,
/// so that the thickness survives rounding.
const THICKENING: f32 = 1e-6;

/// The half-thickness that a size of zero is given, since core's shapes must have a volume. In
/// metres it is a tenth of a micrometre, far below what a robot can repeat.
pub(crate) const THINNEST: f32 = 1e-7;

/// The hull of some points. If they have no volume, it is made just thick enough to have one.
pub(crate) fn around(points: &[Vec3]) -> Result<Hull<'static>, Error> {
    match Hull::new(points) {
        Err(Error::Degenerate) if !points.is_empty() => {
            let bounds = Aabb::around(points.iter().copied())?;
            let largest = bounds.max().max(-bounds.min()).max_element();
            let step = if largest > 0.0 { THICKENING * largest } else { THINNEST };
            let steps = [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z];
            let thick = points.iter().flat_map(|&point| steps.map(|axis| point + axis * step));
            Hull::new(&thick.collect::<Vec<_>>())
        }
        hull => hull,
    }
}

/// The same shape, but a hull of bare points gets its faces back, so that it can be drawn.
pub(crate) fn with_faces(shape: standoff_core::Shape<'static>) -> standoff_core::Shape<'static> {
    match &shape {
        standoff_core::Shape::Hull(bare) if bare.triangles().is_empty() => {
            Hull::new(bare.vertices()).map_or(shape, Into::into)
        }
        _ => shape,
    }
}
