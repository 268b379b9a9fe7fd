//! What the other standoff crates share with this one. It is not public API, and changes in any
//! release; those crates depend on an exact version.
//!
//! This file has what the SIMD and GPU paths need.

#[cfg(feature = "alloc")]
pub mod baking;
pub mod counting;
#[cfg(feature = "alloc")]
pub mod grids;
#[cfg(feature = "alloc")]
pub mod hull_trees;
#[cfg(feature = "alloc")]
pub mod robots;

pub use crate::bvh::{MAX_DEPTH, MAX_ITEMS, STEEPEST};
pub use crate::cast::{Surface, Want, is_closer};
pub use crate::math::{SAFE_SQUARES, Transform};
pub use crate::sensor::{Pattern, Sweep};
pub use crate::shape::PROBE_DIRECTIONS;
pub use crate::volume::{ROUNDING, Shear};
pub use crate::world::{BodyRoom, Lent, contact};
#[cfg(feature = "alloc")]
pub use crate::{
    bulk::error::{check_output, check_points, count_rays},
    bulk::forest::{ITEM, TreeId},
    bulk::instance::{Instance, Sight},
    bulk::meshes::MeshId,
    bulk::snapshot::{Path, Snapshot},
    bulk::surfaces::{MeshSearch, ScalarSearch},
    bvh::Corners,
    bvh::wide::{FIRST_LEAF, Link, NO_LINK, WideNode, gather, octant},
    separation::PointProbe,
};

use crate::{Mesh, Ray, Sensor, Triangle, Vec3};

/// The mesh's tree, with one triangle in each leaf. Its boxes are already wide enough for the
/// watertight test, given a slab test that is conservative by `ROUNDING` of the distance.
#[cfg(feature = "alloc")]
pub fn mesh_nodes<'m>(
    mesh: &'m Mesh,
) -> Result<alloc::borrow::Cow<'m, [crate::Node]>, crate::Error> {
    mesh.full_tree()
}

/// What a crossing of this triangle counts for in the inside test: 1, -1 or 0.
pub fn triangle_sense(mesh: &Mesh, triangle: u32) -> i8 {
    mesh.interior.as_ref().map_or(0, |interior| interior.sense(triangle))
}

/// Whether the mesh is solid and the local `point` is in it.
#[inline]
pub fn mesh_contains(mesh: &Mesh, point: Vec3) -> bool {
    mesh.contains(point, crate::budget::Work::UNLIMITED).unwrap_or(true)
}

/// A triangle from corners that are known to be finite.
#[inline]
pub const fn triangle(corners: [Vec3; 3]) -> Triangle {
    Triangle { corners }
}

/// A ray from parts that are known to be valid, the direction being of unit length.
#[inline]
pub const fn ray(origin: Vec3, direction: Vec3, near: f32, reach: f32) -> Ray {
    Ray { origin, near, direction, reach }
}

/// The ray of one pixel, given its row's parts.
#[inline]
pub fn sensor_ray(sensor: &Sensor, sweep: &Sweep, [column, row]: [u32; 2], parts: [f32; 3]) -> Ray {
    sensor.fire(sweep, column, row, parts)
}

/// The box around a mesh's stored triangles.
#[inline]
pub fn mesh_bounds(mesh: &Mesh) -> crate::Aabb {
    mesh.nodes.first().map_or(crate::Aabb::ORIGIN, |root| *root.bounds())
}

/// A box from corners that are known to be in order.
#[inline]
pub const fn aabb(min: Vec3, max: Vec3) -> crate::Aabb {
    crate::Aabb { min, max }
}
