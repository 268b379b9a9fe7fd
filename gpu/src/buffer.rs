//! Device buffers that grow, and are reused from call to call.

use bytemuck::Pod;
use standoff_core::bulk::BulkError;
use wgpu::BufferUsages;

use crate::device::{Gpu, bytes_of};
use crate::error::lost;

/// A binding must hold one element of its array, even when there are no items.
const MIN_BYTES: u64 = 256;
/// Enough items to be worth a thread's while, and few enough to stay in its cache.
pub(crate) const ITEMS_PER_TASK: usize = 2048;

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
        let needed = gpu.check_size::<T>(count)?;
        if needed > self.raw.size() {
            // An eighth to spare, so that slowly growing input seldom needs a new buffer.
            let bytes = (needed + needed / 8).next_multiple_of(MIN_BYTES).min(gpu.buffer_limit());
            *self = Self::new(gpu, bytes, self.raw.usage());
        }
        Ok(())
    }

    /// Replaces the contents with the device's form of `items`, from the next submission on.
    pub(crate) fn upload<S: Sync, T: Pod>(
        &mut self,
        gpu: &Gpu,
        items: &[S],
        convert: impl Fn(&S) -> T + Sync,
    ) -> Result<(), BulkError> {
        self.append(gpu, 0, items, convert)
    }

    /// As [`upload`](Self::upload), after the first `kept` items that are there.
    pub(crate) fn append<S: Sync, T: Pod>(
        &mut self,
        gpu: &Gpu,
        kept: usize,
        items: &[S],
        convert: impl Fn(&S) -> T + Sync,
    ) -> Result<(), BulkError> {
        self.grow::<T>(gpu, kept, kept + items.len())?;
        self.write_at(gpu, bytes_of::<T>(kept), items, convert)
    }

    /// Makes room for `count` items, and keeps the first `kept`.
    pub(crate) fn grow<T>(
        &mut self,
        gpu: &Gpu,
        kept: usize,
        count: usize,
    ) -> Result<(), BulkError> {
        let old = self.raw.clone();
        self.reserve::<T>(gpu, count)?;
        if kept > 0 && self.raw != old {
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&old, 0, &self.raw, 0, bytes_of::<T>(kept));
            gpu.queue().submit([encoder.finish()]);
        }
        Ok(())
    }

    /// Writes `items` from the byte `start` on. There must be room.
    pub(crate) fn write_at<S: Sync, T: Pod>(
        &self,
        gpu: &Gpu,
        start: u64,
        items: &[S],
        convert: impl Fn(&S) -> T + Sync,
    ) -> Result<(), BulkError> {
        let Some(bytes) = wgpu::BufferSize::new(bytes_of::<T>(items.len())) else { return Ok(()) };
        let mut view = gpu.queue().write_buffer_with(&self.raw, start, bytes).ok_or_else(lost)?;
        fill(view.slice(..), items, &convert);
        Ok(())
    }
}

/// Converts `items` into mapped memory, on all cores: one alone cannot keep a card's bus busy.
fn fill<S: Sync, T: Pod>(
    mut bytes: wgpu::WriteOnly<'_, [u8]>,
    items: &[S],
    convert: &(impl Fn(&S) -> T + Sync),
) {
    if items.len() <= ITEMS_PER_TASK {
        let converted: Vec<T> = items.iter().map(convert).collect();
        return bytes.copy_from_slice(bytemuck::cast_slice(&converted));
    }
    let (front, back) = items.split_at(items.len() / 2);
    let (front_bytes, back_bytes) = bytes.split_at(front.len() * size_of::<T>());
    rayon::join(|| fill(front_bytes, front, convert), || fill(back_bytes, back, convert));
}
