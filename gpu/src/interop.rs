//! Running on a wgpu device of your own, and leaving results there.
//!
//! A `target` is a buffer on that device with the usage `COPY_DST`. Results fill it from its start,
//! and are there when the future resolves; one that is too small is [`BulkError::TooLarge`].
//!
//! ```no_run
//! use standoff_core::{Mask, Pose, Sensor, World};
//! use standoff_gpu::{GpuCaster, interop, wgpu};
//!
//! async fn depth(device: &wgpu::Device, queue: &wgpu::Queue, world: &World<'_>, target: &wgpu::Buffer)
//! -> Result<(), standoff_core::bulk::BulkError> {
//!     let mut caster = GpuCaster::new_async(&interop::from_device(device, queue)?, world).await?;
//!     interop::scan(&mut caster, &Sensor::camera(640, 480, 1.0)?, Pose::IDENTITY, Mask::ALL, target).await
//! }
//! ```
//!
//! The example `own_device` is a whole program.

use bytemuck::{Pod, Zeroable};
use standoff_core::bulk::BulkError;
use standoff_core::{Mask, Pose, Proxy, Ray, Sensor};

use crate::rays::{Output, Source};
use crate::{Gpu, GpuCaster, GpuPairFinder, pairs};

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

/// Runs on a device that you opened. wgpu's default limits are enough, and no feature is needed.
pub fn from_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Gpu, BulkError> {
    Gpu::wrap(device.clone(), queue.clone())
}

/// The device and queue that `gpu` runs on.
pub fn device(gpu: &Gpu) -> (&wgpu::Device, &wgpu::Queue) {
    (gpu.device(), gpu.queue())
}

/// Writes each ray's closest hit to `target` as a [`DeviceHit`].
pub async fn cast(
    caster: &mut GpuCaster<'_>,
    rays: &[Ray],
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::Rays(rays), mask, Output::Hits).await
}

/// Writes a `u32` for each ray to `target`: 1 if it hits anything, else 0.
pub async fn any_hit(
    caster: &mut GpuCaster<'_>,
    rays: &[Ray],
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::Rays(rays), mask, Output::Blocked).await
}

/// Writes each pixel's range to `target` as an `f32`, row by row; infinity for a miss.
pub async fn scan(
    caster: &mut GpuCaster<'_>,
    sensor: &Sensor<'_>,
    pose: Pose,
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::sensor(sensor, pose), mask, Output::Ranges).await
}

/// Writes each pixel's closest hit to `target` as a [`DeviceHit`], row by row.
pub async fn scan_hits(
    caster: &mut GpuCaster<'_>,
    sensor: &Sensor<'_>,
    pose: Pose,
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::sensor(sensor, pose), mask, Output::Hits).await
}

/// Writes the pairs within one set to `target` as `vec2<u32>`, and counts them.
///
/// If they do not fit, [`BulkError::TooLarge`] gives the bytes that they need.
pub async fn pairs(
    finder: &mut GpuPairFinder,
    proxies: &[Proxy],
    target: &wgpu::Buffer,
) -> Result<usize, BulkError> {
    finder.find(None, proxies, pairs::Output::Device(target)).await
}

/// As [`pairs`], for the pairs of one proxy from `a` and one from `b`.
pub async fn pairs_between(
    finder: &mut GpuPairFinder,
    a: &[Proxy],
    b: &[Proxy],
    target: &wgpu::Buffer,
) -> Result<usize, BulkError> {
    finder.find(Some(a), b, pairs::Output::Device(target)).await
}
