//! Every crossing of one ray in a snapshot.

use alloc::vec::Vec;

use super::instance::{Instance, Sight};
use super::meshes::MeshId;
use super::snapshot::Snapshot;
use super::surfaces::{Crossing, MeshSearch};
use crate::budget::Work;
use crate::bvh::RayProbe;
use crate::cast::{Surface, Want, cast_part, torus_gap};
use crate::math::{max, min};
use crate::volume::Shear;
use crate::{Aabb, Mask, Mesh, Ray, Shape, Solid, SolidKind, Triangle, Vec3};

impl<const N: usize> Snapshot<'_, N> {
    /// Adds the crossings of the ray numbered `index` to `crossings`, nearest first.
    #[inline(always)]
    pub fn crossings(
        &self,
        (index, ray): (usize, &Ray),
        mask: Mask,
        search: &mut impl MeshSearch,
        crossings: &mut Vec<Crossing>,
    ) {
        let (probe, sight, first) = (RayProbe::new(ray), Sight::new(mask), crossings.len());
        let cost = |aabb: &Aabb| probe.entry(aabb);
        self.forest.search(
            self.roots(&sight),
            ray.reach,
            cost,
            #[inline(always)]
            |place, reach| {
                let instance = &self.instances[place as usize];
                let add = &mut |surface: Surface, enters| {
                    let hit = instance.hit(ray, &surface.outside(&instance.frame));
                    crossings.push(Crossing { ray: index, hit, enters });
                };
                let local = instance.local_ray(ray, reach);
                match (&instance.shape, instance.mesh) {
                    _ if !sight.admits(instance) || !local.origin.is_finite() => {}
                    (Shape::Mesh(mesh), Some(id)) => through_mesh(id, mesh, &local, search, add),
                    _ => through_convex(instance, &local, add),
                }
                Some(reach)
            },
        );
        crossings[first..].sort_unstable_by(|a, b| {
            let rank = |it: &Crossing| (it.hit.body, it.hit.part, !it.enters, it.hit.triangle);
            a.hit.distance.total_cmp(&b.hit.distance).then(rank(a).cmp(&rank(b)))
        });
    }
}

/// `ray` is in the frame of the stored mesh.
#[inline(always)]
fn through_mesh(
    id: MeshId,
    mesh: &Mesh,
    ray: &Ray,
    search: &mut impl MeshSearch,
    add: &mut dyn FnMut(Surface, bool),
) {
    let shear = Shear::new(ray);
    let mut on_edges = Vec::<(u32, Triangle, Surface, bool)>::new();
    let mut cross = |index: u32| {
        let triangle = mesh.stored_triangle(index)?;
        let distance = shear.distance(&triangle).filter(|&at| ray.near <= at && at <= ray.reach)?;
        // A triangle with no sense repeats another.
        let sense = mesh.interior.as_ref().map_or(1, |interior| interior.sense(index));
        let crossing = shear.crossing(&triangle).filter(|_| sense != 0)?;
        let enters = shear.leaves_front(&crossing) == (sense < 0);
        let surface =
            Surface { triangle: Some(index), ..Surface::new(distance, triangle.area_vector()) };
        if crossing.on_edge {
            on_edges.push((index, triangle, surface, enters));
        } else {
            add(surface, enters);
        }
        Some(())
    };
    search.along(id, mesh, ray, |index| cross(index).unwrap_or(()));

    // Every triangle around an edge or a corner reports a ray through it. The first speaks for all
    // that share a corner with it and are crossed the same way.
    on_edges.sort_unstable_by_key(|&(index, ..)| index);
    let mut kept = Vec::<(Triangle, bool)>::new();
    for (_, triangle, surface, enters) in on_edges {
        let touches =
            |other: &Triangle| other.corners.iter().any(|it| triangle.corners.contains(it));
        if !kept.iter().any(|(other, same)| *same == enters && touches(other)) {
            kept.push((triangle, enters));
            add(surface, enters);
        }
    }
}

/// For any shape but a mesh. `ray` is in its frame.
#[inline(never)]
fn through_convex(instance: &Instance, ray: &Ray, add: &mut dyn FnMut(Surface, bool)) {
    let shape = &instance.shape;
    if let Some(grid) = shape.grid() {
        return grid.crossings(ray, &mut |surface, enters| {
            if !surface.inside {
                add(surface, enters);
            }
        });
    }
    match shape {
        Shape::Cloud(cloud) => {
            let Ok(ball) = Solid::sphere(cloud.radius()).map(Shape::from) else { return };
            let probe = RayProbe::new(ray);
            let cost = |aabb: &Aabb| probe.entry(aabb);
            let searched = cloud.tree().search(ray.reach, Work::UNLIMITED, cost, |index, limit| {
                let center = cloud.points().get(index as usize).copied().unwrap_or(Vec3::ZERO);
                in_and_out(&ball, &Ray { origin: ray.origin - center, ..*ray }, add);
                Ok(limit)
            });
            debug_assert!(searched.is_ok(), "a cloud's tree is checked when it is built or opened");
        }
        Shape::Solid(Solid(SolidKind::Torus { major_radius, minor_radius }))
            if let Some(gap) = torus_gap(*major_radius, *minor_radius, ray) =>
        {
            in_and_out(shape, &Ray { reach: min(gap, ray.reach), ..*ray }, add);
            in_and_out(shape, &Ray { near: max(gap, ray.near), ..*ray }, add);
        }
        _ => in_and_out(shape, ray, add),
    }
}

/// Adds the entry and the exit of a ray that passes through `shape` at most once. The exit is the
/// first hit of a ray that comes back from beyond the shape.
fn in_and_out(shape: &Shape, ray: &Ray, add: &mut dyn FnMut(Surface, bool)) {
    let first_hit =
        |ray: &Ray| (ray.near <= ray.reach).then(|| cast_part(shape, ray, Want::Closest))?;
    let Some(entry) = first_hit(ray) else { return };
    if !entry.inside {
        add(entry, true);
    }
    let bounds = shape.form().bounds();
    let beyond =
        (bounds.center() - ray.origin).dot(ray.direction) + 2.0 * bounds.half_extents().length();
    let end = min(beyond, ray.reach);
    let back =
        Ray { origin: ray.at(end), direction: -ray.direction, near: 0.0, reach: end - ray.near };
    match first_hit(&back) {
        Some(exit) if exit.inside => {}
        Some(exit) => {
            add(Surface { distance: max(end - exit.distance, entry.distance), ..exit }, false)
        }
        // The ray only grazed the shape, and the one back missed it.
        None if !entry.inside => add(entry, false),
        None => {}
    }
}
