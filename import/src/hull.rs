//! Convex hulls of points that may lie in one plane.

use standoff_core::internal::hull_trees;
use standoff_core::{Aabb, Error, Hull, Shape, Vec3};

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

/// Shapes that a scene file can hold and that can be drawn, in place of one from a robot's model: a
/// hull of bare points gets its faces back, and a tree of hulls becomes a hull for each piece.
pub(crate) fn drawable(shape: Shape<'static>) -> Result<Vec<Shape<'static>>, Error> {
    Ok(match &shape {
        Shape::Hull(bare) if bare.triangles().is_empty() => vec![around(bare.vertices())?.into()],
        Shape::HullTree(tree) => {
            let ball = around_unit_ball();
            let grown = |(vertices, radius): (Vec<Vec3>, f32)| {
                let points =
                    vertices.iter().flat_map(|&at| ball.iter().map(move |&out| at + out * radius));
                Ok(around(&points.collect::<Vec<_>>())?.into())
            };
            hull_trees::pieces(tree).into_iter().map(grown).collect::<Result<_, Error>>()?
        }
        _ => vec![shape],
    })
}

/// How far from the centre the corners of [`around_unit_ball`] are. On the unit sphere, the faces of
/// their hull would be 0.9226 from it.
pub(crate) const BALL_CORNERS: f32 = 1.085;

/// The corners of an icosahedron and of the dodecahedron that is dual to it.
fn around_unit_ball() -> Vec<Vec3> {
    const GOLDEN: f32 = 1.618_034;
    let mut corners = Vec::new();
    for [x, y, z] in [[0.0, 1.0, GOLDEN], [0.0, GOLDEN, 1.0 / GOLDEN], [1.0; 3]] {
        for turned in [[x, y, z], [y, z, x], [z, x, y]].map(Vec3::from) {
            let signs =
                (0..8).map(|bits| [1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 }));
            for corner in
                signs.map(|signs| turned * Vec3::from(signs) * (BALL_CORNERS / turned.length()))
            {
                if !corners.contains(&corner) {
                    corners.push(corner);
                }
            }
        }
    }
    corners
}

#[cfg(test)]
mod tests {
    use standoff_core::Pose;

    use super::*;

    #[test]
    fn the_corners_hold_the_unit_ball() {
        let hull = Shape::from(Hull::new(&around_unit_ball()).unwrap());
        let depth = -hull.at(Pose::IDENTITY).closest_point(Vec3::ZERO).unwrap().distance;
        assert!((1.0005..1.01).contains(&depth), "{depth}");
    }
}
