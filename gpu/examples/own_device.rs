//! Scans a scene on a wgpu device of your own, and leaves the ranges in a buffer there.

use standoff_core::{Body, Mask, Pose, Sensor, Solid, World};
use standoff_gpu::{GpuCaster, interop, wgpu};

async fn run() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let gpu = interop::from_device(&device, &queue)?;

    let mut world = World::new();
    world.add(Body::new(Solid::sphere(1.0)?, Pose::at([5.0, 0.0, 0.0])?))?;
    let mut caster = GpuCaster::new_async(&gpu, &world).await?;

    // Your own shaders can bind this as an `array<f32>`.
    let camera = Sensor::camera(640, 480, 1.0)?;
    let ranges = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("ranges"),
        size: (camera.ray_count() * size_of::<f32>()) as u64,
        usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    interop::scan(&mut caster, &camera, Pose::IDENTITY, Mask::ALL, &ranges).await?;
    println!("{} ranges are in a buffer on {}", camera.ray_count(), gpu.name());
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    pollster::block_on(run())
}

#[test]
#[ignore = "needs a GPU adapter: on Debian, install mesa-vulkan-drivers and libvulkan1"]
fn runs() {
    main().expect("no adapter? On Debian, install mesa-vulkan-drivers and libvulkan1");
}
