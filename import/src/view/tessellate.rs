//! The faces of any shape.

use std::f32::consts::TAU;

use standoff_core::{Shape, SolidKind, Vec3, sin_cos};

/// Calls `face` with each flat face of a shape that is not a compound, anticlockwise from outside.
/// A full circle has `segments` sides, a multiple of 4.
pub(super) fn faces(shape: &Shape, segments: usize, face: &mut impl FnMut(&[Vec3])) {
    let (vertices, triangles) = match shape {
        Shape::Solid(solid) => return solid_faces(solid.kind(), segments, face),
        Shape::Hull(hull) => (hull.vertices(), hull.triangles()),
        Shape::Mesh(mesh) => {
            return (0..)
                .map_while(|index| mesh.triangle(index))
                .for_each(|triangle| face(&triangle.corners()));
        }
        Shape::Cloud(cloud) => {
            // A cloud has many balls, so each is drawn as coarsely as can be.
            let mut ball = Vec::new();
            solid_faces(SolidKind::Sphere { radius: cloud.radius() }, 4, &mut |points| {
                ball.push(points.to_vec())
            });
            for (&center, points) in cloud
                .points()
                .iter()
                .flat_map(|center| ball.iter().map(move |points| (center, points)))
            {
                face(&points.iter().map(|&point| point + center).collect::<Vec<_>>());
            }
            return;
        }
        Shape::HeightField(field) => {
            let cells = (1..field.rows()).flat_map(|y| (1..field.columns()).map(move |x| (x, y)));
            let triangles = cells.filter_map(|(x, y)| field.triangles(x - 1, y - 1)).flatten();
            return triangles.for_each(|triangle| face(&triangle.corners()));
        }
        Shape::Voxels(voxels) => {
            // Only damaged storage stops the walk, and what came before is still worth drawing.
            let _ = voxels.for_each_box(|cells| {
                let (low, high) = (cells.min(), cells.max());
                let outline = [[low.x, low.y], [high.x, low.y], [high.x, high.y], [low.x, high.y]];
                prism(&outline, [low.z, high.z], face);
            });
            return;
        }
        _ => return,
    };
    for triangle in triangles {
        face(&triangle.map(|index| vertices[index as usize]));
    }
}

fn solid_faces(kind: SolidKind, segments: usize, face: &mut impl FnMut(&[Vec3])) {
    // From the lower pole to the upper, with the halves moved `apart`.
    let rounded = |radius: f32, apart: f32| -> Vec<[f32; 2]> {
        let half = (1..=segments / 4).map(|step| {
            let (sin, cos) = sin_cos(TAU * step as f32 / segments as f32);
            [radius * sin, if step == segments / 4 { apart } else { apart + radius * cos }]
        });
        let upper: Vec<_> = std::iter::once([0.0, apart + radius]).chain(half).collect();
        upper.iter().map(|&[r, y]| [r, -y]).chain(upper.iter().rev().copied()).collect()
    };
    let mut stretch = Vec3::splat(1.0);
    let mut profile = match kind {
        SolidKind::Cuboid { half_extents: Vec3 { x, y, z } } => {
            return prism(&[[-x, -y], [x, -y], [x, y], [-x, y]], [-z, z], face);
        }
        SolidKind::Wedge { width, height, depth } => {
            let (x, y) = (0.5 * width, 0.5 * height);
            return prism(&[[-x, -y], [x, -y], [0.0, y]], [-0.5 * depth, 0.5 * depth], face);
        }
        SolidKind::Sphere { radius } => rounded(radius, 0.0),
        SolidKind::Capsule { radius, half_height } => rounded(radius, half_height),
        SolidKind::Ellipsoid { radii } => {
            stretch = radii;
            rounded(1.0, 0.0)
        }
        SolidKind::Cylinder { radius: r, half_height: y } => {
            vec![[0.0, -y], [r, -y], [r, y], [0.0, y]]
        }
        SolidKind::Cone { radius, half_height: y } => vec![[0.0, -y], [radius, -y], [0.0, y]],
        SolidKind::Torus { major_radius, minor_radius } => {
            let tube = circle((segments / 2).max(4));
            tube.iter()
                .map(|(sin, cos)| [major_radius + minor_radius * cos, minor_radius * sin])
                .collect()
        }
        _ => return,
    };
    profile.dedup();
    let point =
        |[r, y]: [f32; 2], (sin, cos): (f32, f32)| Vec3::new(r * cos, y, -r * sin) * stretch;
    let turn = circle(segments);
    for &[low, high] in profile.array_windows() {
        for &[from, to] in turn.array_windows() {
            face(&[point(low, from), point(low, to), point(high, to), point(high, from)]);
        }
    }
}

/// Sines and cosines all the way round, ending exactly where they began.
fn circle(segments: usize) -> Vec<(f32, f32)> {
    (0..=segments).map(|step| sin_cos(TAU * (step % segments) as f32 / segments as f32)).collect()
}

/// An anticlockwise outline in XY, extruded between two heights.
fn prism(outline: &[[f32; 2]], [low, high]: [f32; 2], face: &mut impl FnMut(&[Vec3])) {
    let end = |z: f32| outline.iter().map(|&[x, y]| Vec3::new(x, y, z)).collect::<Vec<_>>();
    let (front, mut back) = (end(high), end(low));
    for from in 0..outline.len() {
        let to = (from + 1) % outline.len();
        face(&[back[from], back[to], front[to], front[from]]);
    }
    back.reverse();
    face(&front);
    face(&back);
}

#[cfg(test)]
mod tests {
    use standoff_core::Solid;

    use super::*;

    #[test]
    fn faces_enclose_the_volume_of_each_solid() {
        for solid in [
            Solid::sphere(0.7),
            Solid::capsule(0.5, 2.0),
            Solid::cuboid([1.0, 2.0, 3.0]),
            Solid::cylinder(0.5, 2.0),
            Solid::cone(0.5, 2.0),
            Solid::ellipsoid([1.0, 2.0, 3.0]),
            Solid::wedge(1.0, 2.0, 3.0),
            Solid::torus(2.0, 0.5),
        ] {
            let solid = solid.unwrap();
            let mut volume = 0.0;
            // From a point off centre, so that a missing or inverted face always shows.
            let spoke = |point: Vec3| point - Vec3::new(0.3, 0.4, 0.5);
            faces(&solid.into(), 128, &mut |face| {
                for &[b, c] in face[1..].array_windows() {
                    volume += spoke(face[0]).dot(spoke(b).cross(spoke(c))) / 6.0;
                }
            });
            assert!((0.997..1.0001).contains(&(volume / solid.volume())), "{solid:?}: {volume}");
        }
    }
}
