//! Points in bulk, and every crossing along a ray.

use alloc::vec::Vec;

use super::BulkError;
use super::meshes::MeshId;
use super::winding::Eight;
use crate::budget::Work;
use crate::bvh::RayProbe;
use crate::math::sqrt;
use crate::separation::{PointProbe, nearest_triangle};
use crate::{Aabb, BodyResult, ClosestPoint, Hit, Mask, Mesh, Ray, Vec3};

/// Which shapes have an inside, where distances are negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inside {
    /// Every shape but a mesh that is not [solid](Mesh::into_solid).
    #[default]
    Solids,
    /// Those meshes too: a point in a mesh's box is inside if its generalised winding number is
    /// beyond ±½. This suits an open scan that is wound one way throughout. **It is an estimate and
    /// not a proof**: it closes each hole with a smooth surface of its own choosing.
    Winding,
}

/// Where a ray passes through a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Crossing {
    /// The ray's place in the slice that was given.
    pub ray: usize,
    /// The body, the point and the normal, which faces the ray. It is never `inside`.
    pub hit: Hit,
    /// Whether the ray goes in here. On a mesh that is not solid, whether it meets the side from
    /// which the triangle's corners run anticlockwise.
    pub enters: bool,
}

/// Asks about the surfaces in a caster's snapshot. The scalar and SIMD casters have it.
///
/// Points must be finite, and each output slice has one place for each. They see every body that is
/// in no environment, pickable or not.
pub trait SurfaceQuery {
    /// For each point, the body with the least signed distance and the nearest point of its
    /// surface; `None` if `mask` admits no body.
    fn closest_points(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        closest: &mut [Option<BodyResult<ClosestPoint>>],
    ) -> Result<(), BulkError>;

    /// Only the distances of [`closest_points`](Self::closest_points); infinity in place of `None`.
    fn signed_distances(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        distances: &mut [f32],
    ) -> Result<(), BulkError>;

    /// Whether each point is in a body. One within rounding of a surface may go either way.
    fn contains(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        contained: &mut [bool],
    ) -> Result<(), BulkError>;

    /// Replaces the contents of `crossings` with every place where a ray passes into or out of a
    /// body, sorted by ray and then by distance. Each part of a compound and each ball of a cloud
    /// counts by itself. A ray through an edge that triangles share crosses once.
    fn crossings(
        &self,
        rays: &[Ray],
        mask: Mask,
        crossings: &mut Vec<Crossing>,
    ) -> Result<(), BulkError>;
}

/// The searches in one mesh, which are all that differs between the scalar and the SIMD path.
pub trait MeshSearch {
    /// Visits the triangles that `ray` may cross, each once.
    fn along(&mut self, id: MeshId, mesh: &Mesh, ray: &Ray, visit: impl FnMut(u32));

    /// The nearest triangle within a squared distance, as `probe` measures it. Of equals, the first.
    fn nearest(&mut self, id: MeshId, mesh: &Mesh, probe: &PointProbe, limit: f32) -> Option<u32>;

    /// The square root of each lane.
    fn roots(&self, squares: Eight) -> Eight;
}

/// Searches a mesh's own tree.
#[derive(Clone, Copy, Debug)]
pub struct ScalarSearch;

impl MeshSearch for ScalarSearch {
    fn along(&mut self, _: MeshId, mesh: &Mesh, ray: &Ray, mut visit: impl FnMut(u32)) {
        let probe = RayProbe::new(ray);
        let cost = |aabb: &Aabb| probe.entry(aabb);
        let searched = mesh.tree().search(ray.reach, Work::UNLIMITED, cost, |index, limit| {
            visit(index);
            Ok(limit)
        });
        debug_assert!(searched.is_ok(), "a mesh's tree is checked when it is built or opened");
    }

    fn nearest(&mut self, _: MeshId, mesh: &Mesh, probe: &PointProbe, limit: f32) -> Option<u32> {
        nearest_triangle(mesh, probe, limit).ok()?
    }

    fn roots(&self, squares: Eight) -> Eight {
        squares.map(sqrt)
    }
}
