//! Fits a convex hull around a collision mesh, and measures what that adds.

use glam::DVec3;
use standoff_core::{Aabb, Error, Hull, Mesh, Pose, Shape, Vec3};

use crate::precision::{narrow, wide};
use crate::{ImportError, hull};

/// A capped hull starts as a box.
pub(super) const FEWEST_VERTICES: usize = 8;

/// A capped hull's planes stand off by this share of the mesh's coordinates. It is several `f32`
/// steps, so that rounding the corners cannot uncover the mesh.
const STAND_OFF: f32 = 1e-6;

/// About how many points of a hull's surface are measured against its mesh.
const SAMPLES: usize = 4000;

/// A hull, and how it compares with its mesh.
#[derive(Clone)]
pub(super) struct Fitted {
    pub hull: Hull<'static>,
    /// The farthest that a sampled point of the hull's surface is from the mesh.
    pub added_distance: f32,
    /// The volumes of the mesh and of the hull, if the mesh is closed.
    pub volumes: Option<[f32; 2]>,
}

pub(super) fn fit(mesh: Mesh<'static>, max_vertices: Option<usize>) -> Result<Fitted, ImportError> {
    let bounds = Aabb::around(mesh.vertices().iter().copied())
        .map_err(|_| ImportError::new("the mesh has no triangles"))?;
    let stand_off = STAND_OFF * bounds.max().max(-bounds.min()).max_element();
    let whole = hull::around(mesh.vertices())?;
    let hull = match max_vertices {
        Some(cap) if whole.vertices().len() > cap => capped(whole, cap, stand_off.into())?,
        _ => whole,
    };
    let shapes = [Shape::from(mesh), Shape::from(hull.clone())];
    let [of_mesh, of_hull] =
        shapes.each_ref().map(|shape| shape.mass_properties(1.0).ok().map(|mass| mass.volume));
    Ok(Fitted {
        added_distance: added_distance(&hull, &shapes[0])?,
        volumes: of_mesh.zip(of_hull).map(Into::into),
        hull,
    })
}

/// Samples a grid on each face, finer on the large faces that bridge hollows.
fn added_distance(hull: &Hull, mesh: &Shape) -> Result<f32, Error> {
    let faces =
        hull.triangles().iter().map(|face| face.map(|index| wide(hull.vertices()[index as usize])));
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).length();
    let total: f64 = faces.clone().map(area).sum();
    let mut farthest = 0f32;
    for face @ [a, b, c] in faces {
        let steps = ((2.0 * SAMPLES as f64 * area(face) / total).sqrt().round() as u32).max(1);
        for (i, j) in (0..=steps).flat_map(|i| (0..=steps - i).map(move |j| (i, j))) {
            let point = a + ((b - a) * f64::from(i) + (c - a) * f64::from(j)) / f64::from(steps);
            farthest = farthest.max(mesh.at(Pose::IDENTITY).closest_point(narrow(point))?.distance);
        }
    }
    Ok(farthest)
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
