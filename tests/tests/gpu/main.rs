//! The GPU path against brute force, closed forms and the scalar path.

mod buffers;
mod grids;
mod pairs;
mod rays;
mod robust;

use std::sync::{Mutex, OnceLock};

use pollster::block_on;
use standoff_gpu::{Gpu, interop, wgpu};

const NO_ADAPTER: &str = "no GPU adapter; on Debian, install mesa-vulkan-drivers and libvulkan1";

/// Some drivers crash when several threads open devices at once.
static OPENING: Mutex<()> = Mutex::new(());

/// The device that most tests share.
fn gpu() -> &'static Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    GPU.get_or_init(|| {
        let _alone = OPENING.lock();
        Gpu::new().expect(NO_ADAPTER)
    })
}

/// A device opened as a user would: default limits but for the size of a binding, and no features.
fn own_gpu(binding_bytes: Option<u64>) -> Gpu {
    let _alone = OPENING.lock();
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    let mut descriptor = wgpu::DeviceDescriptor::default();
    if let Some(bytes) = binding_bytes {
        descriptor.required_limits.max_storage_buffer_binding_size = bytes;
    }
    let (device, queue) = block_on(adapter.expect(NO_ADAPTER).request_device(&descriptor)).unwrap();
    interop::from_device(&device, &queue).unwrap()
}

/// A buffer to leave results in.
fn target(gpu: &Gpu, bytes: usize) -> wgpu::Buffer {
    interop::device(gpu).0.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    })
}

fn contents<T: bytemuck::Pod>(gpu: &Gpu, buffer: &wgpu::Buffer) -> Vec<T> {
    let (done, mapped) = std::sync::mpsc::channel();
    buffer.map_async(wgpu::MapMode::Read, .., move |outcome| done.send(outcome).unwrap());
    interop::device(gpu).0.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    mapped.recv().unwrap().unwrap();
    let items = bytemuck::cast_slice(&buffer.get_mapped_range(..).unwrap()).to_vec();
    buffer.unmap();
    items
}

/// Polls a future once, as an executor with other work would, and drops it.
fn is_pending_at_first(future: impl Future + Send) -> bool {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    std::pin::pin!(future).poll(&mut context).is_pending()
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn hardware_is_never_a_software_driver() {
    let best = gpu();
    assert!(!best.name().is_empty());
    assert!(!(best.name().contains("llvmpipe") && best.is_hardware()));
    let _alone = OPENING.lock();
    assert_eq!(Gpu::hardware().is_ok(), best.is_hardware());
}
