//! A ray against one shape.

mod pieces;
mod solid;
mod span;
mod torus;

use crate::budget::Halt;
use crate::math::{Transform, Vec3};
use crate::shape::{Convex, Core, Form, PartId, Piece, Pieces, Posed, Shape};
use crate::sweep::advance;
use crate::volume::Ray;
use span::Span;
#[cfg(feature = "alloc")]
pub(crate) use torus::gap as torus_gap;

/// Where a ray meets one shape. A scene gives a [`Hit`](crate::Hit), which also names the body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RayHit {
    /// The distance from the ray's origin.
    pub distance: f32,
    /// The point, in world space.
    pub point: Vec3,
    /// The surface's unit normal, facing the ray; the reversed direction if `inside`.
    pub normal: Vec3,
    /// On a mesh, the triangle's place in [`Mesh::triangles`](crate::Mesh::triangles).
    pub triangle: Option<u32>,
    /// On a compound, which part.
    pub part: Option<PartId>,
    /// Whether the ray started inside, so that the hit is at its near limit.
    pub inside: bool,
}

/// A hit, before it is placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// The distance from the ray's origin.
    pub distance: f32,
    /// Along the normal, either way and of any length; unused if `inside`.
    pub normal: Vec3,
    /// On a mesh, which triangle.
    pub triangle: Option<u32>,
    /// On a compound, which part.
    pub part: Option<PartId>,
    /// Whether the ray started inside.
    pub inside: bool,
}

impl Surface {
    /// A hit from outside, on a shape with no triangles or parts.
    #[inline]
    pub const fn new(distance: f32, normal: Vec3) -> Self {
        Self { distance, normal, triangle: None, part: None, inside: false }
    }

    /// The hit of a ray that starts inside.
    #[inline]
    pub fn start_of(ray: &Ray) -> Self {
        Self { inside: true, ..Self::new(ray.near, Vec3::ZERO) }
    }

    /// The same hit, seen from outside `frame`.
    #[inline]
    pub fn outside(self, frame: &Transform) -> Self {
        Self { normal: frame.vector(self.normal), ..self }
    }

    /// The finished hit. `ray` is in the same frame as the normal.
    #[inline]
    pub fn finish(&self, ray: &Ray) -> RayHit {
        self.finish_with(
            self.normal.try_normalize().filter(|_| !self.inside).unwrap_or(ray.direction),
            ray,
        )
    }

    /// The same, given the normal at unit length.
    #[inline(always)]
    pub(crate) fn finish_with(&self, normal: Vec3, ray: &Ray) -> RayHit {
        let Self { distance, triangle, part, inside, .. } = *self;
        RayHit {
            distance,
            point: ray.at(distance),
            normal: normal * -1f32.copysign(normal.dot(ray.direction)),
            triangle,
            part,
            inside,
        }
    }
}

/// Whether a search wants the closest hit, or any will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// The closest hit.
    Closest,
    /// The first hit found.
    Any,
}

/// The rule for the closest hit, given as a distance and the index of a body, part or triangle: the
/// nearer wins, and of two at one distance, the lower index.
#[inline(always)]
pub fn is_closer<I: Ord>((distance, index): (f32, I), (old_distance, old_index): (f32, I)) -> bool {
    (distance < old_distance) | ((distance == old_distance) & (index < old_index))
}

impl Posed<'_> {
    /// The closest hit of `ray`. It sees a torus's hole, and both sides of a mesh.
    pub fn cast(&self, ray: &Ray) -> Option<RayHit> {
        Some(self.surface(ray, Want::Closest)?.finish(ray))
    }

    /// Whether `ray` hits at all, which is cheaper to find.
    pub fn any_hit(&self, ray: &Ray) -> bool {
        self.surface(ray, Want::Any).is_some()
    }

    #[inline]
    pub(crate) fn surface(&self, ray: &Ray, want: Want) -> Option<Surface> {
        let frame = self.pose.transform();
        let ray = ray.local(&frame);
        let found = match self.shape.parts() {
            Some(parts) => pieces::cast_parts(parts, &ray, want).unwrap_or_else(|_| blocked(&ray)),
            None => cast_part(self.shape, &ray, want),
        };
        Some(found?.outside(&frame))
    }
}

/// A ray in the frame of a shape that is not a compound.
pub fn cast_part(shape: &Shape, ray: &Ray, want: Want) -> Option<Surface> {
    // A solid has a formula of its own, which also sees the hole that a torus's convex form lacks.
    if let Shape::Solid(solid) = shape {
        return solid::cast(solid, ray);
    }
    let found = match shape.form() {
        Form::Convex(Convex { core: Core::Hull(hull), .. }) if !hull.planes.is_empty() => {
            return Span::behind(&hull.planes, ray)?.hit(ray);
        }
        Form::Convex(convex) => return cast_by_support(convex, ray),
        Form::Pieces(Pieces::Triangles(mesh)) => pieces::cast_mesh(mesh, ray, want),
        Form::Pieces(Pieces::Balls(cloud)) => pieces::cast_cloud(cloud, ray, want),
        Form::Pieces(Pieces::Hulls(tree)) => pieces::cast_hulls(tree, ray, want),
        Form::Pieces(Pieces::Grid(_)) => {
            shape.grid().map(|grid| grid.cast(ray)).ok_or(Halt::Corrupt)
        }
        Form::Parts(_) => return blocked(ray),
    };
    found.unwrap_or_else(|_| blocked(ray))
}

/// The answer for a shape that is corrupt: no part of the ray is known to be free.
#[cold]
fn blocked(ray: &Ray) -> Option<Surface> {
    Some(Surface::start_of(ray))
}

/// Sweeps a point, for shapes that have only a support function.
#[inline(never)]
fn cast_by_support(convex: Convex, ray: &Ray) -> Option<Surface> {
    let shape = Piece { convex, frame: Transform::IDENTITY, magnitude: 0.0 };
    let (moved, contact) = advance(
        &Piece::point(ray.at(ray.near)),
        &shape,
        ray.direction,
        ray.reach - ray.near,
        None,
    )?;
    let distance = crate::math::min(ray.near + moved, ray.reach);
    let inside = moved == 0.0 && contact.value < 0.0;
    contact
        .lower
        .is_finite()
        .then_some(Surface { inside, ..Surface::new(distance, contact.normal) })
}
