//! Opening a device, and turning its failures into errors.

use std::fmt;
use std::sync::Arc;

use standoff_core::bulk::BulkError;

use crate::error::device_error;
use crate::poller::Poller;

/// An open GPU device. Clones share it.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    adapter: wgpu::AdapterInfo,
    buffer_limit: u64,
    poller: Poller,
}

impl Gpu {
    /// Opens the best adapter, which is a software driver if there is no other.
    pub fn new() -> Result<Self, BulkError> {
        pollster::block_on(Self::new_async())
    }

    /// Opens the best adapter that is not a software driver.
    pub fn hardware() -> Result<Self, BulkError> {
        pollster::block_on(Self::hardware_async())
    }

    /// [`new`](Self::new) for async code.
    pub async fn new_async() -> Result<Self, BulkError> {
        Self::open(best_adapter().await?).await
    }

    /// [`hardware`](Self::hardware) for async code.
    pub async fn hardware_async() -> Result<Self, BulkError> {
        let adapter = best_adapter().await?;
        let info = adapter.get_info();
        if !is_hardware(&info) {
            return Err(BulkError::NoAdapter(format!("{} is a software driver", info.name)));
        }
        Self::open(adapter).await
    }

    /// The adapter's name, as its driver gives it.
    pub fn name(&self) -> &str {
        &self.0.adapter.name
    }

    /// Whether this is a real GPU, and not a driver that runs on the CPU.
    pub fn is_hardware(&self) -> bool {
        is_hardware(&self.0.adapter)
    }

    async fn open(adapter: wgpu::Adapter) -> Result<Self, BulkError> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("standoff"),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(device_error)?;
        Self::wrap(device, queue)
    }

    pub(crate) fn wrap(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, BulkError> {
        let limits = device.limits();
        // WGSL counts a buffer's bytes in 32 bits.
        let buffer_limit =
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into());
        Ok(Self(Arc::new(Shared {
            adapter: device.adapter_info(),
            buffer_limit: buffer_limit & !15,
            poller: Poller::start(&device)?,
            device,
            queue,
        })))
    }

    pub(crate) fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    pub(crate) fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    pub(crate) fn poller(&self) -> &Poller {
        &self.0.poller
    }

    /// The most bytes that a shader can see in one buffer.
    pub(crate) fn buffer_limit(&self) -> u64 {
        self.0.buffer_limit
    }

    /// Refuses more items than one buffer can hold, and else gives their size in bytes.
    pub(crate) fn check_size<T>(&self, count: usize) -> Result<u64, BulkError> {
        let (needed, limit) = (bytes_of::<T>(count), self.buffer_limit());
        if needed <= limit { Ok(needed) } else { Err(BulkError::TooLarge { needed, limit }) }
    }

    /// Runs `work` and returns what wgpu objects to, which would otherwise be a panic.
    pub(crate) async fn checked<T>(
        &self,
        work: impl FnOnce() -> Result<T, BulkError>,
    ) -> Result<T, BulkError> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        // Scopes belong to a thread, so they all close before the first await.
        let (result, reports) = {
            let [outer, middle, inner] = [Validation, Internal, OutOfMemory]
                .map(|filter| self.device().push_error_scope(filter));
            (work(), [inner.pop(), middle.pop(), outer.pop()])
        };
        for report in reports {
            if let Some(error) = report.await {
                return Err(device_error(error));
            }
        }
        result
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}

pub(crate) fn bytes_of<T>(count: usize) -> u64 {
    (count as u64).saturating_mul(size_of::<T>() as u64)
}

/// wgpu ranks discrete cards first and software drivers last.
async fn best_adapter() -> Result<wgpu::Adapter, BulkError> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let power_preference =
        wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let request = instance
        .request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() });
    request.await.map_err(|error| BulkError::NoAdapter(error.to_string()))
}

fn is_hardware(adapter: &wgpu::AdapterInfo) -> bool {
    adapter.device_type != wgpu::DeviceType::Cpu
}
