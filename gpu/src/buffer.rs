//! Device buffers that grow, and are reused from call to call.

use bytemuck::Pod;
use standoff_core::bulk::BulkError;
use wgpu::BufferUsages;

use crate::Gpu;
use crate::poller::lost;

/// A binding must hold one element of its array, even when there are no items.
const MIN_BYTES: u64 = 256;
/// Items are converted in runs that stay in the CPU's cache on their way to mapped memory.
const UPLOAD_RUN: usize = 1024;

pub(crate) struct Buffer {
    raw: wgpu::Buffer,
}

impl Buffer {
    pub(crate) fn new(gpu: &Gpu, bytes: u64, usage: BufferUsages) -> Self {
        let raw = gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("standoff"),
            size: bytes.max(MIN_BYTES),
            usage,
            mapped_at_creation: false,
        });
        Self { raw }
    }

    /// An empty buffer for shaders to read and write.
    pub(crate) fn storage(gpu: &Gpu) -> Self {
        Self::new(gpu, 0, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
    }

    pub(crate) fn raw(&self) -> &wgpu::Buffer {
        &self.raw
    }

    /// Makes room for `count` items. Growing loses the contents.
    pub(crate) fn reserve<T>(&mut self, gpu: &Gpu, count: usize) -> Result<(), BulkError> {
        let (needed, limit) = (bytes_of::<T>(count), gpu.buffer_limit());
        if needed > limit {
            return Err(BulkError::TooLarge { needed, limit });
        }
        if needed > self.raw.size() {
            // An eighth to spare, so that slowly growing input seldom needs a new buffer.
            let bytes = (needed + needed / 8).next_multiple_of(MIN_BYTES).min(limit);
            *self = Self::new(gpu, bytes, self.raw.usage());
        }
        Ok(())
    }

    /// Replaces the contents with the device's form of `items`, from the next submission on.
    pub(crate) fn upload<S, T: Pod>(
        &mut self,
        gpu: &Gpu,
        items: &[S],
        convert: impl Fn(&S) -> T,
    ) -> Result<(), BulkError> {
        self.reserve::<T>(gpu, items.len())?;
        let Some(bytes) = wgpu::BufferSize::new(bytes_of::<T>(items.len())) else { return Ok(()) };
        let mut view = gpu.queue().write_buffer_with(&self.raw, 0, bytes).ok_or_else(lost)?;
        let mut converted = Vec::with_capacity(UPLOAD_RUN);
        for (index, run) in items.chunks(UPLOAD_RUN).enumerate() {
            converted.clear();
            converted.extend(run.iter().map(&convert));
            let bytes: &[u8] = bytemuck::cast_slice(&converted);
            let start = index * UPLOAD_RUN * size_of::<T>();
            view.slice(start..start + bytes.len()).copy_from_slice(bytes);
        }
        Ok(())
    }
}

pub(crate) fn bytes_of<T>(count: usize) -> u64 {
    (count as u64).saturating_mul(size_of::<T>() as u64)
}
