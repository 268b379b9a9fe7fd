//! The point of any shape's surface that is nearest to a given point.

use super::grid::GridPair;
use super::mesh_point::{PointProbe, nearest_on_triangle, nearest_triangle};
use super::pairs::box_gap;
use super::{Goal, POINT, Separation, convex_pair};
use crate::budget::{Halt, Work};
use crate::math::{Transform, min};
use crate::shape::{Form, Mesh, PartId, Piece, Pieces, Placed, Posed};
use crate::volume::{Aabb, ROUNDING};
use crate::{Error, Vec3};

/// Where a shape's surface is nearest to a point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ClosestPoint {
    /// The distance to the surface, negative from inside.
    pub distance: f32,
    /// The nearest point of the surface.
    pub point: Vec3,
    /// The outward unit normal there. On a mesh that is not solid, it faces the given point, or is
    /// its front if the point is on it.
    pub normal: Vec3,
    /// On a mesh, the triangle's place in [`Mesh::triangles`].
    pub triangle: Option<u32>,
    /// On a compound, which part.
    pub part: Option<PartId>,
}

impl ClosestPoint {
    /// The answer where the arithmetic has overflowed.
    pub(crate) const UNKNOWN: Self = Self::new(Separation::UNKNOWN);

    /// From the separation of the shape, as the first, and the point.
    const fn new(found: Separation) -> Self {
        Self {
            distance: found.value,
            point: found.point_a,
            normal: found.normal,
            triangle: None,
            part: None,
        }
    }
}

impl Posed<'_> {
    /// The signed distance from a finite point, and the nearest point of the surface.
    pub fn closest_point(&self, point: impl Into<Vec3>) -> Result<ClosestPoint, Error> {
        self.closest_to(point.into().finite()?)
    }

    fn closest_to(&self, point: Vec3) -> Result<ClosestPoint, Error> {
        // Working from the shape's position, its distance from the origin costs no digits.
        let origin = self.pose.position;
        let (whole, point) = (self.placed(origin), point - origin);
        let found = match whole.shape.form() {
            _ if !point.is_finite() => Ok(Some(ClosestPoint::UNKNOWN)),
            Form::Convex(_) | Form::Pieces(_) => on_part(&whole, point, f32::MAX),
            Form::Parts(parts) => least_of(&whole, point, f32::MAX, |item, limit| {
                let mut read = None;
                let part = parts.part(item, &mut read)?;
                let found = on_part(&whole.child(&part.shape, &part.pose), point, limit)?;
                Ok(found.map(|found| ClosestPoint { part: Some(PartId::new(item)), ..found }))
            }),
        };
        let found =
            found.map_err(|_| Error::Corrupt)?.unwrap_or(ClosestPoint::new(Separation::FAR));
        // Near the end of the range of `f32`, the arithmetic can overflow.
        let found = if found.point.is_finite() { found } else { ClosestPoint::UNKNOWN };
        Ok(ClosestPoint { point: found.point + origin, ..found })
    }
}

/// The answer for a shape that is not a compound. It may be left out if it is beyond `limit`.
pub(crate) fn on_part(
    part: &Placed,
    point: Vec3,
    limit: f32,
) -> Result<Option<ClosestPoint>, Halt> {
    let on_piece = |piece: &Piece| {
        ClosestPoint::new(convex_pair(
            piece,
            &Piece::point(point),
            &Goal { holes: true, ..Goal::EXACT },
        ))
    };
    match part.shape.form() {
        Form::Convex(convex) => Ok(Some(on_piece(&part.piece(convex)))),
        Form::Pieces(Pieces::Triangles(mesh)) => on_mesh(mesh, part, point, limit),
        Form::Pieces(pieces @ (Pieces::Balls(_) | Pieces::Hulls(_))) => {
            least_of(part, point, limit, |item, _| {
                Ok(Some(on_piece(&pieces.piece(item, part, &mut None)?)))
            })
        }
        Form::Pieces(Pieces::Grid(_)) => on_grid(part, point, limit),
        Form::Parts(_) => Err(Halt::Corrupt),
    }
}

fn on_grid(grid: &Placed, point: Vec3, limit: f32) -> Result<Option<ClosestPoint>, Halt> {
    let Piece { frame, magnitude, .. } = Piece::point(point);
    let (point, mut least) = (Placed { shape: &POINT, frame, magnitude }, None::<Separation>);
    let pair = GridPair::of(grid, &point).ok_or(Halt::Corrupt)?.without_walls();
    pair.measure(&Goal::up_to(limit), &mut |_, found, limit| {
        Ok(min(least.insert(least.map_or(found, |least| least.least(found))).value, limit))
    })?;
    Ok(least.map(ClosestPoint::new))
}

fn on_mesh(
    mesh: &Mesh,
    placed: &Placed,
    point: Vec3,
    limit: f32,
) -> Result<Option<ClosestPoint>, Halt> {
    let local = placed.frame.local_point(point);
    let inside = mesh.contains(local, Work::UNLIMITED)?;
    // From inside, the distance is negative and beats the limit however far the wall is.
    let limit = if inside { f32::MAX } else { limit.abs() };
    let probe = PointProbe::new(mesh, local);
    let Some(index) = nearest_triangle(mesh, &probe, probe.squared(limit))? else {
        // With no limit, only an overflow finds nothing among triangles.
        let overflowed = limit == f32::MAX && mesh.tree().count > 0;
        return Ok(overflowed.then_some(ClosestPoint::UNKNOWN));
    };
    on_triangle(mesh, &placed.frame, &probe, index, inside).map(Some)
}

/// The answer for a mesh at `frame`, given its nearest triangle and whether the point is inside.
pub(crate) fn on_triangle(
    mesh: &Mesh,
    frame: &Transform,
    probe: &PointProbe,
    index: u32,
    inside: bool,
) -> Result<ClosestPoint, Halt> {
    let nearest = nearest_on_triangle(mesh, probe, index)?;
    // On the surface the inside test says "inside" out of doubt, and the triangle knows better.
    let inside =
        if nearest.is_on_surface() { mesh.is_solid() && nearest.is_behind(mesh) } else { inside };
    Ok(ClosestPoint {
        distance: if inside { -nearest.distance } else { nearest.distance },
        point: frame.point(nearest.point),
        normal: frame.vector(nearest.normal(mesh, inside)),
        triangle: Some(nearest.triangle),
        part: None,
    })
}

/// The least of the answers for the parts or the pieces of a shape. Of equals, the first item's wins.
fn least_of(
    whole: &Placed,
    point: Vec3,
    limit: f32,
    mut answer: impl FnMut(u32, f32) -> Result<Option<ClosestPoint>, Halt>,
) -> Result<Option<ClosestPoint>, Halt> {
    let form = whole.shape.form();
    let rounding = Vec3::splat(ROUNDING * (whole.magnitude + point.abs_sum()));
    let region = Aabb::point(whole.frame.local_point(point)).padded(rounding);
    let mut best = None::<(ClosestPoint, u32)>;
    form.tree().search(
        limit,
        Work::UNLIMITED,
        |stored| box_gap(&region, &form.scaled(stored)),
        |item, limit| {
            let Some(found) = answer(item, limit)? else { return Ok(limit) };
            if best.is_none_or(|(old, other)| {
                crate::cast::is_closer((found.distance, item), (old.distance, other))
            }) {
                best = Some((found, item));
            }
            Ok(min(found.distance, limit))
        },
    )?;
    Ok(best.map(|(found, _)| found))
}
