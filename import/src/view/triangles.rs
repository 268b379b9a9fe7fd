//! Any shape as a mesh.

use std::collections::HashMap;

use standoff_core::{Body, Pose, Shape, Vec3};

use super::MAX_FACES;
use super::drawing::parts;
use super::tessellate::faces;
use crate::ImportError;
use crate::error::at_most;

/// Sides of a circle. A round solid's mesh is then within a quarter of a percent of its radius.
const SEGMENTS: usize = 48;

/// A shape's vertices and triangles, anticlockwise from outside. A mesh gives its own, and each part of
/// a compound is a shell of its own.
pub fn triangles(shape: &Shape<'static>) -> Result<(Vec<Vec3>, Vec<[u32; 3]>), ImportError> {
    if let Shape::Mesh(mesh) = shape
        && mesh.scale() == Vec3::splat(1.0)
    {
        return Ok((mesh.vertices().to_vec(), mesh.triangles().to_vec()));
    }
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for (part, pose) in parts(&Body::new(shape.clone(), Pose::IDENTITY)) {
        // Only a mesh has as many faces as it takes memory for.
        let most = if let Shape::Mesh(_) = part { usize::MAX } else { 16 * MAX_FACES };
        let mut known = HashMap::new();
        faces(part, SEGMENTS, &mut |face| {
            if triangles.len() > most {
                return;
            }
            let mut index = |&point: &Vec3| {
                // Adding zero makes the two zeros one.
                *known.entry(point.to_array().map(|it| (it + 0.0).to_bits())).or_insert_with(|| {
                    vertices.push(pose.transform_point(point));
                    vertices.len() as u32 - 1
                })
            };
            let corners: Vec<_> = face.iter().map(&mut index).collect();
            let fan = corners[1..].array_windows().map(|&[b, c]| [corners[0], b, c]);
            triangles.extend(fan.filter(|[a, b, c]| a != b && b != c && c != a));
        });
        at_most(triangles.len(), most, "triangles")?;
    }
    Ok((vertices, triangles))
}
