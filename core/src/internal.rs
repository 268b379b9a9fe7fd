//! What the other standoff crates share with this one. It is not public API, and changes in any
//! release; those crates depend on an exact version.

#[cfg(feature = "alloc")]
pub use crate::bulk::instances::{Instance, Instances, check_output};
#[cfg(feature = "alloc")]
pub use crate::bvh::collapse;
pub use crate::bvh::{MAX_DEPTH, MAX_ITEMS, STEEPEST};
pub use crate::cast::{Surface, Want, cast_part};
pub use crate::math::{SAFE_SQUARES, Transform};
pub use crate::shape::{Interior, PROBE_DIRECTIONS, Plane};
pub use crate::volume::{ROUNDING, Shear};

use crate::baked::v1;
use crate::{Filter, Hull, Mesh, Node, Ray, Scene, Sensor, Shape, Triangle, Vec3};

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

/// The mesh's tree. Its boxes are already wide enough for the watertight test, given a slab test
/// that is conservative by `ROUNDING` of the distance.
pub fn mesh_nodes<'m>(mesh: &'m Mesh) -> &'m [Node] {
    &mesh.nodes
}

/// How to count crossings, if the mesh is solid.
pub fn mesh_interior(mesh: &Mesh) -> Option<Interior> {
    mesh.interior
}

/// Whether the mesh is solid and the local `point` is in it.
#[inline]
pub fn mesh_contains(mesh: &Mesh, point: Vec3) -> bool {
    mesh.contains(point)
}

/// The planes of a hull from `Hull::new`; empty for a borrowed one.
pub fn hull_planes<'h>(hull: &'h Hull) -> &'h [Plane] {
    &hull.planes
}

/// The hull's support table, for baking.
pub fn hull_table<'h>(hull: &'h Hull) -> &'h [u16] {
    &hull.table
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

/// How many boxes `Scene::cast` tests for `ray`.
pub fn boxes_tested(scene: &Scene, ray: &Ray) -> u32 {
    let count = core::cell::Cell::new(0);
    scene.trace(ray, &Filter::default(), Want::Closest, || count.set(count.get() + 1));
    count.get()
}

/// A collider of any shape at `place`, which is laid out as in `baked::v1`.
pub fn collider(shape: Shape, place: [[f32; 3]; 4]) -> v1::Collider {
    v1::Collider { shape, place: v1::sphere(place, 1.0).place }
}

/// The bytes that a robot, a joint, a frame, a link and a collider take on a 32-bit target.
pub const BAKED_BYTES: [usize; 5] = [48, 16, 64, 92, 108];
