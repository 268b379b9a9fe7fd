//! Rays through a scene. None of them sees a body that is not pickable.

use super::{Bodies, BodyHandle, Filter, Scene};
use crate::budget::{Halt, Work, failed};
use crate::bvh::RayProbe;
use crate::cast::{Surface, Want, is_closer};
use crate::{Aabb, Error, PartId, Pose, Ray, RayHit, Sensor, Vec3};

/// A line pick shorter than this, in the world's units, picks nothing.
pub const SHORTEST_PICK: f32 = 0.001;

/// Where a ray meets a body of a scene. One shape gives a [`RayHit`](crate::RayHit).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Hit {
    /// The body.
    pub body: BodyHandle,
    /// The user's own id of the body.
    pub id: u64,
    /// The distance from the ray's origin.
    pub distance: f32,
    /// That distance as a share of the ray's reach; zero if that is unlimited.
    pub fraction: f32,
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

impl Hit {
    #[inline(always)]
    pub(crate) fn new(ray: &Ray, hit: RayHit, body: BodyHandle, id: u64) -> Self {
        let RayHit { distance, point, normal, triangle, part, inside } = hit;
        // Dividing by an unlimited reach would give a denormal, which is slow.
        let fraction = distance
            / if 0.0 < ray.reach && ray.reach < f32::MAX { ray.reach } else { f32::INFINITY };
        Self { body, id, distance, fraction, point, normal, triangle, part, inside }
    }

    /// The answer where a tree is corrupt: no part of the ray is known to be free.
    #[cold]
    pub(crate) fn blocked(ray: &Ray) -> Self {
        Self::new(ray, Surface::start_of(ray).finish(ray), BodyHandle::CORRUPT, 0)
    }
}

impl Scene<'_> {
    /// The closest hit of `ray`. Of bodies hit at one distance, it is the one with the lowest index.
    pub fn cast<'f>(&self, ray: &Ray, filter: impl Into<Filter<'f>>) -> Option<Hit> {
        trace(self, ray, &filter.into(), Want::Closest, || {})
    }

    /// Whether `ray` hits anything, which is cheaper to find.
    pub fn any_hit<'f>(&self, ray: &Ray, filter: impl Into<Filter<'f>>) -> bool {
        trace(self, ray, &filter.into(), Want::Any, || {}).is_some()
    }

    /// Visits every body along `ray`, each with its first hit, in no particular order.
    pub fn all_hits<'f>(&self, ray: &Ray, filter: impl Into<Filter<'f>>, visit: impl FnMut(Hit)) {
        all_hits(self, ray, &filter.into(), visit);
    }

    /// The closest hit along `vector`, whose length is the reach; nothing under [`SHORTEST_PICK`].
    pub fn line_pick<'f>(
        &self,
        origin: impl Into<Vec3>,
        vector: impl Into<Vec3>,
        filter: impl Into<Filter<'f>>,
    ) -> Result<Option<Hit>, Error> {
        let (origin, vector) = (origin.into().finite()?, vector.into());
        if vector.length() < SHORTEST_PICK {
            return Ok(None);
        }
        Ok(self.cast(&Ray::from_vector(origin, vector)?, filter))
    }

    /// The closest hit through one pixel, `[column, row]`, of a sensor at `pose`.
    pub fn camera_pick<'f>(
        &self,
        sensor: &Sensor,
        pose: Pose,
        [column, row]: [u32; 2],
        filter: impl Into<Filter<'f>>,
    ) -> Result<Option<Hit>, Error> {
        Ok(self.cast(&sensor.ray(pose, column, row)?, filter))
    }

    /// The line pick from a body's origin along its +X, which ignores that body.
    pub fn forward_pick<'f>(
        &self,
        body: BodyHandle,
        reach: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Result<Option<Hit>, Error> {
        let (pose, filter) = (self.body(body)?.pose, filter.into());
        let ray = Ray::new(pose.position, pose.rotation.rotate(Vec3::X), reach)?;
        let accept = |handle, other: &super::Body| handle != body && filter.admits(handle, other);
        Ok(if reach < SHORTEST_PICK { None } else { self.cast(&ray, filter.accepting(&accept)) })
    }

    /// Whether nothing lies between two finite points, the points included.
    pub fn line_of_sight<'f>(
        &self,
        from: impl Into<Vec3>,
        to: impl Into<Vec3>,
        filter: impl Into<Filter<'f>>,
    ) -> Result<bool, Error> {
        let from = from.into();
        let vector = to.into() - from;
        let ray = if vector == Vec3::ZERO {
            Ray::new(from, Vec3::X, 0.0)
        } else {
            Ray::from_vector(from, vector)
        };
        Ok(!self.any_hit(&ray?, filter))
    }
}

/// The closest hit, or any. `on_box` is called for each box tested, so that benchmarks can count them.
#[inline]
pub(crate) fn trace(
    bodies: &(impl Bodies + ?Sized),
    ray: &Ray,
    filter: &Filter,
    want: Want,
    on_box: impl Fn(),
) -> Option<Hit> {
    let probe = RayProbe::new(ray);
    let cost = |aabb: &_| {
        on_box();
        probe.entry(aabb)
    };
    let mut closest = None::<(Surface, BodyHandle, u64)>;
    let searched = bodies.search(filter, ray.reach, Work::UNLIMITED, cost, |found, reach| {
        let seen =
            found.body.pickable.then(|| found.body.posed().surface(&Ray { reach, ..*ray }, want));
        let Some(surface) = seen.flatten() else { return Ok(reach) };
        let new = (surface.distance, found.handle.slot);
        if closest.is_none_or(|(old, handle, _)| is_closer(new, (old.distance, handle.slot))) {
            closest = Some((surface, found.handle, found.body.id));
        }
        if want == Want::Closest { Ok(surface.distance) } else { Err(Halt::Stopped) }
    });
    if failed(searched) {
        return Some(Hit::blocked(ray));
    }
    closest.map(|(surface, body, id)| Hit::new(ray, surface.finish(ray), body, id))
}

pub(super) fn all_hits(
    bodies: &(impl Bodies + ?Sized),
    ray: &Ray,
    filter: &Filter,
    mut visit: impl FnMut(Hit),
) {
    let probe = RayProbe::new(ray);
    let cost = |aabb: &Aabb| probe.entry(aabb);
    let searched = bodies.search(filter, ray.reach, Work::UNLIMITED, cost, |found, reach| {
        if found.body.pickable
            && let Some(surface) = found.body.posed().surface(ray, Want::Closest)
        {
            visit(Hit::new(ray, surface.finish(ray), found.handle, found.body.id));
        }
        Ok(reach)
    });
    if failed(searched) {
        visit(Hit::blocked(ray));
    }
}
