//! A scene's faces in painter's order.

use standoff_core::bsp::{Affine, Bsp, Counts, Polygon, Thickness};
use standoff_core::{Body, BodyHandle, Part, Pose, Scene, Shape, Vec3};

use super::tessellate::faces;
use crate::ImportError;
use crate::error::at_most;

/// The most faces in a drawing. An SVG of so many is already too much for most viewers.
pub const MAX_FACES: usize = 1_000_000;

/// Sides of a circle: as many as keep the scene's round solids to about `FACES_AIM` faces.
const SEGMENTS: std::ops::RangeInclusive<usize> = 8..=48;
const FACES_AIM: usize = 40_000;

/// The thickness of planes as a share of the largest coordinate: some steps of `f32` there.
const RELATIVE_THICKNESS: f32 = 1e-6;

/// A scene's faces in a BSP tree. A polygon's id is the number of its face, counted through the
/// scene, so that in a single mesh it is the triangle's index.
#[derive(Debug)]
pub struct Drawing {
    tree: Bsp,
    faces: Vec<Face>,
}

/// What a polygon is part of.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// The body.
    pub body: BodyHandle,
    /// Whether the back can be seen, as in a mesh but not in a solid.
    pub(super) two_sided: bool,
}

impl Drawing {
    /// Tessellates the bodies and builds the tree. Faces with no area are left out.
    pub fn new(
        scene: &Scene,
        progress: impl FnMut(&Counts),
    ) -> Result<(Self, Counts), ImportError> {
        let solids = scene
            .bodies()
            .flat_map(|(_, body)| parts(body))
            .filter(|(shape, _)| matches!(shape, Shape::Solid(_)));
        // A ball has half the square of the segments as faces.
        let segments = (2 * FACES_AIM / solids.count().max(1)).isqrt() / 4 * 4;
        let segments = segments.clamp(*SEGMENTS.start(), *SEGMENTS.end());
        let (mut all, mut polygons, mut reach) = (Vec::new(), Vec::new(), 0.0f32);
        for (handle, body) in scene.bodies() {
            for (shape, pose) in parts(body) {
                let model = Affine::from(pose);
                faces(shape, segments, &mut |points| {
                    if all.len() > MAX_FACES {
                        return;
                    }
                    polygons.extend(Polygon::new(all.len() as u32, points.iter().copied(), &model));
                    all.push(Face { body: handle, two_sided: matches!(shape, Shape::Mesh(_)) });
                });
                at_most(all.len(), MAX_FACES, "faces to draw")?;
            }
        }
        for point in polygons.iter().flat_map(Polygon::points) {
            reach = reach.max(point.abs().max_element());
        }
        let thickness = RELATIVE_THICKNESS * reach;
        let mut tree = Bsp::with_thickness(Thickness::new(thickness)?);
        let counts = tree.build_with_progress(polygons, progress);
        let counts = counts.map_err(|error| ImportError::new(error).at("splitting the faces"))?;
        Ok((Self { tree, faces: all }, counts))
    }

    /// Every polygon, each before any that could hide it from `eye`.
    pub fn back_to_front(&self, eye: Vec3) -> impl Iterator<Item = (&Polygon, Face)> {
        let polygons = self.tree.back_to_front(eye).flatten();
        polygons.map(|polygon| (polygon, self.faces[polygon.id() as usize]))
    }
}

/// The parts of a compound, or else the body itself, posed in the world.
pub(super) fn parts<'s>(body: &'s Body) -> impl Iterator<Item = (&'s Shape<'s>, Pose)> {
    let (whole, parts): (_, &[Part]) = match body.shape() {
        Shape::Compound(compound) => (None, compound.parts()),
        shape => (Some((shape, body.pose())), &[]),
    };
    whole.into_iter().chain(parts.iter().map(|part| (part.shape(), body.pose() * part.pose())))
}
