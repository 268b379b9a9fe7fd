//! One point against a snapshot.

use super::forest::TreeId;
use super::instance::Instance;
use super::meshes::MeshId;
use super::snapshot::Snapshot;
use super::surfaces::{Inside, MeshSearch, ScalarSearch};
use crate::bvh::MISS;
use crate::bvh::wide::Link;
use crate::math::{Transform, max};
use crate::separation::{PointProbe, on_part, on_triangle};
use crate::shape::{PROBE_DIRECTIONS, Placed, crossing_step};
use crate::volume::{ROUNDING, Shear};
use crate::{Aabb, BodyResult, ClosestPoint, Mask, Mesh, Ray, Shape, Vec3};

impl<const N: usize> Snapshot<'_, N> {
    /// The body with the least signed distance from a finite point.
    #[inline(always)]
    pub fn closest_point(
        &self,
        point: Vec3,
        (mask, inside): (Mask, Inside),
        search: &mut impl MeshSearch,
    ) -> Option<BodyResult<ClosestPoint>> {
        let mut best = None::<(u32, ClosestPoint)>;
        let cost = |aabb: &Aabb| (aabb.closest_point(point) - point).length() * (1.0 - ROUNDING);
        self.forest.search(
            self.roots_for_points(),
            MISS,
            cost,
            #[inline(always)]
            |place, limit| {
                let instance = &self.instances[place as usize];
                if mask.admits(instance.layers)
                    && let Some(found) = self.closest_on(instance, point, limit, inside, search)
                    && best.is_none_or(|(other, old)| {
                        self.beats((found.distance, place), (old.distance, other))
                    })
                {
                    best = Some((place, found));
                    // From inside one body, any other whose box holds the point may be deeper.
                    return Some(max(found.distance, 0.0));
                }
                Some(limit)
            },
        );
        let (place, found) = best?;
        let instance = &self.instances[place as usize];
        let result = ClosestPoint {
            point: found.point + instance.rigid.origin,
            part: instance.part,
            ..found
        };
        Some(BodyResult { body: instance.body, id: instance.id, result })
    }

    /// Whether a finite point is in any body.
    #[inline(always)]
    pub fn contains(
        &self,
        point: Vec3,
        (mask, inside): (Mask, Inside),
        search: &mut impl MeshSearch,
    ) -> bool {
        let (region, mut contained) = (Aabb::point(point), false);
        let cost = |aabb: &Aabb| crate::bvh::overlap_cost(&region, aabb);
        self.forest.search(
            self.roots_for_points(),
            0.0,
            cost,
            #[inline(always)]
            |place, limit| {
                let instance = &self.instances[place as usize];
                contained = mask.admits(instance.layers)
                    && match (&instance.shape, instance.mesh) {
                        (Shape::Mesh(mesh), Some(id)) => {
                            let stored = instance.rigid.local_point(point) / mesh.scale;
                            self.mesh_contains(id, mesh, stored, inside, search)
                        }
                        _ => on_convex(instance, point, 0.0)
                            .is_some_and(|found| found.distance <= 0.0),
                    };
                (!contained).then_some(limit)
            },
        );
        contained
    }

    fn roots_for_points(&self) -> [Link; 2] {
        [TreeId::HIDDEN, TreeId::SHARED].map(|tree| self.forest.root(tree))
    }

    /// The answer for one instance, measured from its origin. It may be left out beyond `limit`.
    #[inline(always)]
    fn closest_on(
        &self,
        instance: &Instance,
        point: Vec3,
        limit: f32,
        inside: Inside,
        search: &mut impl MeshSearch,
    ) -> Option<ClosestPoint> {
        let (Shape::Mesh(mesh), Some(id)) = (&instance.shape, instance.mesh) else {
            return on_convex(instance, point, limit);
        };
        let local = instance.rigid.local_point(point);
        if !local.is_finite() {
            return Some(ClosestPoint::UNKNOWN);
        }
        let probe = PointProbe::new(mesh, local);
        let is_inside = self.mesh_contains(id, mesh, probe.stored, inside, search);
        // From inside, the distance is negative and beats the limit however far the wall is.
        let limit = probe.squared(if is_inside { f32::MAX } else { limit * (1.0 + ROUNDING) });
        let triangle = search.nearest(id, mesh, &probe, limit)?;
        let found = on_triangle(mesh, &centered(instance), &probe, triangle, is_inside).ok()?;
        if inside == Inside::Winding && mesh.interior.is_none() {
            return Some(self.facing_out(instance, (id, mesh), local, found));
        }
        Some(found)
    }

    /// On the surface, a normal comes from how its triangle is wound. This turns it away from the side
    /// that the winding number calls the inside, if there is one.
    #[inline(never)]
    fn facing_out(
        &self,
        instance: &Instance,
        (id, mesh): (MeshId, &Mesh),
        local: Vec3,
        found: ClosestPoint,
    ) -> ClosestPoint {
        /// The two sides are tried this many roundings away, where neither is in doubt.
        const STEP: f32 = 8.0;
        let extent = mesh.nodes.first().map_or(Vec3::ZERO, |root| root.bounds().extent());
        let rounding = ROUNDING * (extent * mesh.scale).abs_sum();
        let on_surface = (found.distance.abs() <= rounding).then(|| self.meshes.winding_tree(id));
        let Some(tree) = on_surface.flatten() else { return found };
        let step = instance.rigid.local_vector(found.normal) * (STEP * rounding);
        let [ahead, behind] = [local + step, local - step].map(|point| {
            tree.as_ref()
                .winding_number(point / mesh.scale, |squares| ScalarSearch.roots(squares))
                .abs()
        });
        if ahead > behind + 0.5 { ClosestPoint { normal: -found.normal, ..found } } else { found }
    }

    /// Whether a point that has been divided by the scale is inside. When in doubt, it is.
    #[inline(always)]
    fn mesh_contains(
        &self,
        id: MeshId,
        mesh: &Mesh,
        point: Vec3,
        inside: Inside,
        search: &mut impl MeshSearch,
    ) -> bool {
        if !mesh.nodes.first().is_some_and(|root| root.bounds().touches(&Aabb::point(point))) {
            return false;
        }
        let Some(interior) = &mesh.interior else {
            let Some(tree) =
                (inside == Inside::Winding).then(|| self.meshes.winding_tree(id)).flatten()
            else {
                return false;
            };
            let number = tree.as_ref().winding_number(
                point,
                #[inline(always)]
                |squares| search.roots(squares),
            );
            return number.abs() > 0.5;
        };
        for direction in PROBE_DIRECTIONS {
            let ray = Ray { origin: point, direction, near: 0.0, reach: f32::MAX };
            let (shear, mut number) = (Shear::new(&ray), Some(0i32));
            search.along(id, mesh, &ray, |index| {
                let step = mesh.stored_triangle(index).and_then(|it| crossing_step(&shear, &it));
                number = number
                    .zip(step)
                    .map(|(sum, step)| sum + i32::from(step * interior.sense(index)));
            });
            if let Some(number) = number {
                return number != 0;
            }
        }
        true
    }
}

/// The instance's frame with its origin at zero. Working from there, its distance from the world's
/// origin costs no digits.
fn centered(instance: &Instance) -> Transform {
    Transform { origin: Vec3::ZERO, ..instance.rigid }
}

/// The answer for any shape but a mesh, measured from the instance's origin.
#[inline(never)]
fn on_convex(instance: &Instance, point: Vec3, limit: f32) -> Option<ClosestPoint> {
    let placed = Placed { shape: &instance.shape, frame: centered(instance), magnitude: 0.0 };
    let point = point - instance.rigid.origin;
    let found = point.is_finite().then(|| on_part(&placed, point, limit).ok()).flatten();
    found.unwrap_or(Some(ClosestPoint::UNKNOWN))
}
