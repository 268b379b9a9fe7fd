//! What the other standoff crates share with this one. It is not public API, and changes in any
//! release; those crates depend on an exact version.
//!
//! This file has what the SIMD and GPU paths need.

#[cfg(feature = "alloc")]
pub mod baking;
pub mod counting;

#[cfg(feature = "alloc")]
pub use crate::bulk::instances::{Instance, Instances, check_output};
pub use crate::bvh::{MAX_DEPTH, MAX_ITEMS, STEEPEST, children};
#[cfg(feature = "alloc")]
pub use crate::bvh::{collapse, subtree};
pub use crate::cast::{Surface, Want, cast_part, is_closer};
pub use crate::math::{SAFE_SQUARES, Transform};
pub use crate::shape::{PROBE_DIRECTIONS, Plane};
pub use crate::volume::{ROUNDING, Shear};

use crate::{Hull, Mesh, Ray, Sensor, Triangle, Vec3};

/// Equal for meshes that share their data, for as long as a clone of one is alive.
pub type MeshKey = (usize, usize);

/// What tells this mesh's data from any other's.
pub fn mesh_key(mesh: &Mesh) -> MeshKey {
    (mesh.nodes.as_ptr().addr(), mesh.nodes.len())
}

/// The axes of the triangle test for a ray this way: the two across, then the depth.
#[inline(always)]
pub fn shear_axes(direction: Vec3) -> [crate::Axis; 3] {
    direction.abs().max_axis().last()
}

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

/// The planes of a hull from `Hull::new`; empty for a borrowed one.
pub fn hull_planes<'h>(hull: &'h Hull) -> &'h [Plane] {
    &hull.planes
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

/// A column's `[forward, left]`. With a row's `[level, up]`, a ray runs along
/// `(forward * level, left * level, up)` in the sensor's frame.
pub fn sensor_column(sensor: &Sensor, column: u32) -> [f32; 2] {
    sensor.column(column)
}

/// A row's `[level, up]`.
pub fn sensor_row(sensor: &Sensor, row: u32) -> [f32; 2] {
    sensor.row(row)
}

/// The ray of one column and one row.
#[inline]
pub fn sensor_ray(sensor: &Sensor, frame: &Transform, column: [f32; 2], row: [f32; 2]) -> Ray {
    sensor.ray_from(frame, column, row)
}
