//! Running on a wgpu device of your own, and leaving results there.

use standoff_core::Proxy;
use standoff_core::bulk::BulkError;

use crate::pairs::Output;
use crate::{Gpu, GpuPairFinder};

/// Runs on a device that you opened. wgpu's default limits are enough, and no feature is needed.
pub fn from_device(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Gpu, BulkError> {
    Gpu::wrap(device.clone(), queue.clone())
}

/// The device and queue that `gpu` runs on.
pub fn device(gpu: &Gpu) -> (&wgpu::Device, &wgpu::Queue) {
    (gpu.device(), gpu.queue())
}

/// Writes the pairs within one set to `target` as `vec2<u32>`, and counts them.
///
/// If they do not fit, [`BulkError::TooLarge`] gives the bytes that they need.
pub async fn pairs(
    finder: &mut GpuPairFinder,
    proxies: &[Proxy],
    target: &wgpu::Buffer,
) -> Result<usize, BulkError> {
    finder.find(None, proxies, Output::Device(target)).await
}

/// As [`pairs`], for the pairs of one proxy from `a` and one from `b`.
pub async fn pairs_between(
    finder: &mut GpuPairFinder,
    a: &[Proxy],
    b: &[Proxy],
    target: &wgpu::Buffer,
) -> Result<usize, BulkError> {
    finder.find(Some(a), b, Output::Device(target)).await
}
