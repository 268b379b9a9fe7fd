//! One convex hull around all of a mesh, with or without a cap on its vertices.

use glam::DVec3;
use standoff_core::{Aabb, Error, Hull, Pose, Shape, Vec3};

use super::{Fitted, corners};
use crate::precision::{narrow, wide};
use crate::robot::colliders::Image;
use crate::robot::source::Source;

/// A capped hull starts as a box.
pub(in crate::robot) const FEWEST_VERTICES: usize = 8;

/// A capped hull's planes stand off by this share of the mesh's coordinates. It is several `f32`
/// steps, so that rounding the corners cannot uncover the mesh.
const STAND_OFF: f32 = 1e-6;

/// About how many points of a hull's surface are measured against its mesh.
const SAMPLES: usize = 4000;

pub(super) fn fit(image: &Image, source: &Source, cap: Option<usize>) -> Result<Fitted, Error> {
    let bounds = Aabb::around(image.hull.vertices().iter().copied())?;
    let stand_off = STAND_OFF * bounds.max().max(-bounds.min()).max_element();
    let hull = match cap {
        Some(cap) if image.hull.vertices().len() > cap => {
            capped(image.hull.clone(), cap, stand_off.into())?
        }
        _ => image.hull.clone(),
    };
    let shape = Shape::from(hull.clone());
    let volume = shape.mass_properties(1.0).ok().map(|mass| mass.volume);
    let from_mesh = |point: DVec3| source.nearest(point * wide(image.mirror.factors())).distance;
    Ok(Fitted {
        shape,
        offset: DVec3::ZERO,
        outline: corners(&hull),
        pieces: 1,
        vertices: hull.vertices().len(),
        added_distance: surface_points(&hull).map(from_mesh).fold(0.0, f32::max),
        volumes: source.volume().zip(volume).map(Into::into),
    })
}

/// A grid on each face, finer on the large faces that bridge hollows.
pub(super) fn surface_points(hull: &Hull) -> impl Iterator<Item = DVec3> {
    let faces =
        hull.triangles().iter().map(|face| face.map(|index| wide(hull.vertices()[index as usize])));
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).length();
    let total: f64 = faces.clone().map(area).sum();
    faces
        .flat_map(move |face @ [a, b, c]| {
            let steps = ((2.0 * SAMPLES as f64 * area(face) / total).sqrt().round() as u32).max(1);
            // The middles of the grid's triangles that point the same way as the face.
            let places = (0..steps).flat_map(move |i| (0..steps - i).map(move |j| [i, j]));
            places.map(move |place| {
                let [u, v] = place.map(|step| (f64::from(step) + 1.0 / 3.0) / f64::from(steps));
                a + (b - a) * u + (c - a) * v
            })
        })
        .chain(hull.vertices().iter().copied().map(wide))
}

/// A corner of the outer polytope, where three of its planes meet.
#[derive(Clone, Copy)]
struct Corner {
    point: DVec3,
    planes: [usize; 3],
    /// How far the corner is from the true hull, and in which direction.
    excess: f32,
    outward: Vec3,
}

/// Starts from the box around the hull, and cuts off the corner that sticks out most with a plane
/// that touches the hull, for as long as the corners fit the cap. No cut goes into the hull.
fn capped(hull: Hull<'static>, cap: usize, stand_off: f64) -> Result<Hull<'static>, Error> {
    let vertices: Vec<_> = hull.vertices().iter().copied().map(wide).collect();
    let reach = |normal: DVec3| {
        vertices.iter().map(|vertex| vertex.dot(normal)).fold(f64::MIN, f64::max) + stand_off
    };
    let shape = Shape::from(hull);
    let corner = |point: DVec3, planes| {
        let nearest = shape.at(Pose::IDENTITY).closest_point(narrow(point))?;
        Ok::<_, Error>(Corner { point, planes, excess: nearest.distance, outward: nearest.normal })
    };
    let box_corner = |index: usize| {
        let sides = [0, 1, 2].map(|axis| index >> axis & 1);
        let coordinate = |axis: usize| {
            [-1.0, 1.0][sides[axis]] * reach(DVec3::AXES[axis] * [-1.0, 1.0][sides[axis]])
        };
        corner([0, 1, 2].map(coordinate).into(), [0, 1, 2].map(|axis| 2 * axis + sides[axis]))
    };
    let mut corners = (0..FEWEST_VERTICES).map(box_corner).collect::<Result<Vec<_>, _>>()?;
    // A cut may take more corners than it makes, so the cap alone would not end this.
    for plane in 6..6 + 4 * cap {
        let Some(worst) = corners.iter().max_by(|a, b| a.excess.total_cmp(&b.excess)) else {
            break;
        };
        let normal = wide(worst.outward);
        let offset = reach(normal);
        let height = |corner: &Corner| corner.point.dot(normal) - offset;
        let (cut, mut kept): (Vec<Corner>, Vec<Corner>) =
            corners.iter().partition(|corner| height(corner) > 0.0);
        let mut made = Vec::new();
        for (above, below) in
            cut.iter().flat_map(|above| kept.iter().map(move |below| (above, below)))
        {
            // Two corners that share two planes are the ends of an edge.
            let mut shared = above.planes.into_iter().filter(|plane| below.planes.contains(plane));
            if let (Some(first), Some(second)) = (shared.next(), shared.next()) {
                let share = height(above) / (height(above) - height(below));
                made.push(corner(above.point.lerp(below.point, share), [first, second, plane])?);
            }
        }
        kept.append(&mut made);
        if cut.is_empty() || kept.len() > cap {
            break;
        }
        corners = kept;
    }
    Hull::new(&corners.iter().map(|corner| narrow(corner.point)).collect::<Vec<_>>())
}
