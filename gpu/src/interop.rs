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
//! [`submit_rays`] and [`submit_views`] also read their input from the device, and never wait for it.
//!
//! The example `own_device` is a whole program.

use standoff_core::bulk::BulkError;
use standoff_core::{Mask, Pose, Proxy, Ray, Sensor};

use crate::rays::Source;
pub use crate::rays::{DeviceHit, DeviceRay, DeviceView, Results};
use crate::{Gpu, GpuCaster, GpuPairFinder, pairs};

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
    caster.leave_in(target, Source::Rays(rays), mask, Results::Hits).await
}

/// Writes a `u32` for each ray to `target`: 1 if it hits anything, else 0.
pub async fn any_hit(
    caster: &mut GpuCaster<'_>,
    rays: &[Ray],
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::Rays(rays), mask, Results::Blocked).await
}

/// Writes each pixel's range to `target` as an `f32`, row by row; infinity for a miss.
pub async fn scan(
    caster: &mut GpuCaster<'_>,
    sensor: &Sensor<'_>,
    pose: Pose,
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::views(sensor, &[pose.into()]), mask, Results::Distances).await
}

/// Writes each pixel's closest hit to `target` as a [`DeviceHit`], row by row.
pub async fn scan_hits(
    caster: &mut GpuCaster<'_>,
    sensor: &Sensor<'_>,
    pose: Pose,
    mask: Mask,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.leave_in(target, Source::views(sensor, &[pose.into()]), mask, Results::Hits).await
}

/// Submits the first `count` [`DeviceRay`]s in `rays`, which needs the usage `COPY_SRC`.
///
/// The future resolves once the work is queued, and does not wait for the device. Work that you
/// submit afterwards finds the results in `target`.
///
/// With no wait there can be no error for a single ray. One that is not valid, or that is still
/// unfinished after some 16,000 steps, gets a NaN as its distance and counts as blocked.
pub async fn submit_rays(
    caster: &mut GpuCaster<'_>,
    rays: &wgpu::Buffer,
    count: usize,
    mask: Mask,
    results: Results,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.submit(target, Source::DeviceRays(rays, count), mask, results).await
}

/// As [`submit_rays`], for the pictures that `sensor` takes from the first `count` [`DeviceView`]s
/// in `views`, one after another.
pub async fn submit_views(
    caster: &mut GpuCaster<'_>,
    sensor: &Sensor<'_>,
    views: &wgpu::Buffer,
    count: usize,
    mask: Mask,
    results: Results,
    target: &wgpu::Buffer,
) -> Result<(), BulkError> {
    caster.submit(target, Source::device_views(sensor, views, count), mask, results).await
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
