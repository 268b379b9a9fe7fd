//! A ray against one shape.

mod solid;
mod span;
mod torus;

use crate::bvh::{self, RayProbe};
use crate::math::{Transform, Vec3};
use crate::separation::Piece;
use crate::shape::{Convex, Mesh, Posed, Shape};
use crate::sweep::advance;
use crate::volume::{Ray, Shear};
use span::Span;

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
    /// On a mesh, the triangle's place in [`Mesh::triangles`].
    pub triangle: Option<u32>,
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
    /// Whether the ray started inside.
    pub inside: bool,
}

impl Surface {
    /// The hit of a ray that starts inside.
    #[inline]
    pub fn start_of(ray: &Ray) -> Self {
        Self { distance: ray.near, normal: Vec3::ZERO, triangle: None, inside: true }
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
        let Self { distance, triangle, inside, .. } = *self;
        RayHit {
            distance,
            point: ray.at(distance),
            normal: normal * -1f32.copysign(normal.dot(ray.direction)),
            triangle,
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
        let mut ray = ray.local(&frame);
        let Shape::Compound(compound) = self.shape else {
            return Some(cast_part(self.shape, &ray, want)?.outside(&frame));
        };
        let mut closest = None::<Surface>;
        for part in compound.parts() {
            let frame = part.pose.transform();
            let Some(found) = cast_part(&part.shape, &ray.local(&frame), want) else { continue };
            if closest.is_none() || found.distance < ray.reach {
                (closest, ray.reach) = (Some(found.outside(&frame)), found.distance);
            }
            if want == Want::Any {
                break;
            }
        }
        Some(closest?.outside(&frame))
    }
}

/// A ray in the frame of a shape that is not a compound.
pub fn cast_part(shape: &Shape, ray: &Ray, want: Want) -> Option<Surface> {
    match shape {
        Shape::Solid(solid) => solid::cast(solid, ray),
        Shape::Hull(hull) if hull.planes.is_empty() => cast_by_support(Convex::hull(hull), ray),
        Shape::Hull(hull) => Span::behind(&hull.planes, ray)?.hit(ray),
        Shape::Mesh(mesh) => cast_mesh(mesh, ray, want),
        Shape::Custom(shape) => cast_by_support(Convex::custom(*shape), ray),
        Shape::Compound(_) => None,
    }
}

fn cast_mesh(mesh: &Mesh, ray: &Ray, want: Want) -> Option<Surface> {
    if mesh.contains(ray.at(ray.near)) {
        return Some(Surface::start_of(ray));
    }
    let (boxes, shear) = (RayProbe::new(ray), Shear::new(ray));
    let mut closest = None;
    bvh::search_items(
        &mesh.nodes,
        ray.reach,
        |aabb| boxes.entry(aabb),
        |index, reach| match shear.distance(&mesh.triangle(index)?) {
            Some(distance) if ray.near <= distance && distance <= reach => {
                closest = Some((distance, index));
                (want == Want::Closest).then_some(distance)
            }
            _ => Some(reach),
        },
    );
    let (distance, index) = closest?;
    Some(Surface {
        distance,
        normal: mesh.triangle(index)?.area_vector(),
        triangle: Some(index),
        inside: false,
    })
}

/// Sweeps a point, for shapes that have only a support function.
#[inline(never)]
fn cast_by_support(convex: Convex, ray: &Ray) -> Option<Surface> {
    let shape = Piece { convex, frame: Transform::IDENTITY, travel: 0.0 };
    let (moved, contact) = advance(
        &Piece::point(ray.at(ray.near)),
        &shape,
        ray.direction,
        ray.reach - ray.near,
        None,
    )?;
    let distance = crate::math::min(ray.near + moved, ray.reach);
    contact.lower.is_finite().then_some(Surface {
        distance,
        normal: contact.normal,
        triangle: None,
        inside: moved == 0.0 && contact.value < 0.0,
    })
}
