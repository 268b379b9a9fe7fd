//! Rays, views and hits as they lie in a buffer.

use bytemuck::{Pod, Zeroable};
use standoff_core::{Ray, View};

/// A ray's closest hit as it lies in a buffer: 24 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DeviceHit {
    /// The distance from the ray's origin; infinity for a miss.
    pub distance: f32,
    /// The body's [index](standoff_core::BodyHandle::index), or [`NONE`](Self::NONE) for a miss.
    pub body: u32,
    /// On a mesh, the triangle; else [`INSIDE`](Self::INSIDE) or [`NONE`](Self::NONE).
    pub triangle: u32,
    /// The unit normal in world space, facing the ray; zero for a miss.
    pub normal: [f32; 3],
}

impl DeviceHit {
    /// No body, or no triangle.
    pub const NONE: u32 = u32::MAX;
    /// In place of a triangle: the ray started inside the body.
    pub const INSIDE: u32 = u32::MAX - 1;
}

/// A ray as it lies in a buffer: 32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DeviceRay {
    /// Where distances are measured from.
    pub origin: [f32; 3],
    /// The near limit, from zero to `reach`.
    pub near: f32,
    /// Of any length but zero.
    pub direction: [f32; 3],
    /// The far limit, which may be infinity.
    pub reach: f32,
}

impl From<Ray> for DeviceRay {
    fn from(ray: Ray) -> Self {
        let (origin, direction) = (ray.origin().to_array(), ray.direction().to_array());
        Self { origin, near: ray.near(), direction, reach: ray.reach() }
    }
}

/// A [`View`] as it lies in a buffer: 64 bytes. For one that stands still, give the same pose twice.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DeviceView {
    /// The position at the start of the sweep.
    pub start_position: [f32; 3],
    /// The [index](standoff_core::BodyHandle::index) of the body to leave out, or [`DeviceHit::NONE`].
    pub ignored: u32,
    /// The rotation at the start, as a quaternion `[x, y, z, w]` of about unit length.
    pub start_rotation: [f32; 4],
    /// The position at the end of the sweep.
    pub end_position: [f32; 3],
    /// The [index](standoff_core::Environment::index) of the environment, or [`DeviceHit::NONE`].
    pub environment: u32,
    /// The rotation at the end.
    pub end_rotation: [f32; 4],
}

impl From<View> for DeviceView {
    fn from(view: View) -> Self {
        Self {
            start_position: view.start().position().to_array(),
            ignored: view.ignored().map_or(DeviceHit::NONE, |body| body.index() as u32),
            start_rotation: view.start().rotation().to_array(),
            end_position: view.end().position().to_array(),
            environment: view.environment().map_or(DeviceHit::NONE, |it| it.index() as u32),
            end_rotation: view.end().rotation().to_array(),
        }
    }
}

/// What to write for each ray.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Results {
    /// Its closest hit, as a [`DeviceHit`].
    Hits,
    /// The distance to that, as an `f32`; infinity for a miss, and minus infinity in a blind zone.
    Distances,
    /// A `u32`: 0 if it hits nothing.
    Blocked,
}

impl Results {
    /// The size of one ray's result.
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Hits => size_of::<DeviceHit>(),
            Self::Distances | Self::Blocked => size_of::<u32>(),
        }
    }
}
