//! Rays and views that are already on the device.

use pollster::block_on;
use standoff_core::bulk::{BulkError, RayCaster};
use standoff_core::{Body, Environment, Mask, Pose, Ray, Sensor, Solid, Vec3, View, World};
use standoff_gpu::interop::{self, DeviceHit, DeviceRay, DeviceView, Results};
use standoff_gpu::{Gpu, GpuCaster, wgpu};
use standoff_tests::{Rng, shapes};

use crate::{contents, gpu, own_gpu, target};

fn source<T: bytemuck::Pod>(gpu: &Gpu, items: &[T]) -> wgpu::Buffer {
    let (device, queue) = interop::device(gpu);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size_of_val(items) as u64,
        usage: wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    queue.write_buffer(&buffer, 0, bytemuck::cast_slice(items));
    buffer
}

fn distances(gpu: &Gpu, caster: &mut GpuCaster, rays: &[DeviceRay]) -> Vec<f32> {
    let (input, output) = (source(gpu, rays), target(gpu, 4 * rays.len()));
    block_on(interop::submit_rays(
        caster,
        &input,
        rays.len(),
        Mask::ALL,
        Results::Distances,
        &output,
    ))
    .unwrap();
    contents(gpu, &output)
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn views_in_a_buffer_give_what_views_from_the_host_do() {
    // With bindings this small, the views take several batches that end within a picture.
    let (gpu, rng, mut world) = (&own_gpu(Some(1 << 16)), &mut Rng(1), World::new());
    let environment = |index: usize| Environment::new(index % 4).unwrap();
    let bodies = (0..20).map(|index| shapes::body(3.0, rng).with_environment(environment(index)));
    let bodies = world.add_all(bodies).unwrap();
    let view = |index: usize| {
        let view = View::new(rng.pose(3.0)).moving_to(rng.pose(3.0));
        view.ignoring(bodies[index % 20]).in_environment(environment(index))
    };
    let (views, lidar): (Vec<_>, _) =
        ((0..50).map(view).collect(), Sensor::lidar(21, 7, -0.5, 0.5).unwrap());
    let (mut caster, mut hits) = (GpuCaster::new(gpu, &world).unwrap(), vec![None; 50 * 147]);
    caster.scan_views_hits(&lidar, &views, Mask::ALL, &mut hits).unwrap();

    let records: Vec<_> = views.into_iter().map(DeviceView::from).collect();
    let (input, output) = (source(gpu, &records), target(gpu, 24 * hits.len()));
    let mut submit = |count| {
        block_on(interop::submit_views(
            &mut caster,
            &lidar,
            &input,
            count,
            Mask::ALL,
            Results::Hits,
            &output,
        ))
    };
    assert_eq!(submit(51), Err(BulkError::TooLarge { needed: 51 * 64, limit: 50 * 64 }));
    submit(50).unwrap();
    for (found, hit) in contents::<DeviceHit>(gpu, &output).into_iter().zip(&hits) {
        let expected = hit.map_or((f32::INFINITY, DeviceHit::NONE), |hit| {
            (hit.distance, hit.body.index() as u32)
        });
        assert_eq!((found.distance, found.body), expected);
    }
    assert!((200..6000).contains(&hits.iter().flatten().count()));
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn a_ray_with_no_answer_is_nan_and_never_a_miss() {
    // A ray down through the holes of these rings takes many rounds, and one through them all too many.
    let mut world = shapes::world_of(Solid::sphere(0.5).unwrap());
    let ring =
        |ring| Body::new(Solid::torus(1.0, 0.2).unwrap(), Pose::at(Vec3::Y * ring as f32).unwrap());
    world.add_all((1..600).map(ring)).unwrap();
    let mut caster = GpuCaster::new(gpu(), &world).unwrap();
    let down = |from: f32| DeviceRay::from(Ray::new([0.0, from, 0.0], -Vec3::Y, 1e3).unwrap());
    let near = down(2.0);
    let answered = [
        DeviceRay { direction: [0.0, -7.0, 0.0], reach: f32::INFINITY, ..near },
        down(60.0),
        DeviceRay { reach: 1.0, ..near },
    ];
    let found = distances(gpu(), &mut caster, &answered);
    assert!(
        (found[0] - 1.5).abs() < 1e-5
            && (found[1] - 59.5).abs() < 1e-4
            && found[2] == f32::INFINITY,
        "{found:?}"
    );
    let unanswered = [
        down(700.0),
        DeviceRay { origin: [f32::NAN; 3], ..near },
        DeviceRay { direction: [0.0; 3], ..near },
        DeviceRay { near: -1.0, ..near },
        DeviceRay { reach: f32::NAN, ..near },
    ];
    assert!(distances(gpu(), &mut caster, &unanswered).iter().all(|distance| distance.is_nan()));
    // The walk that was left parked does not disturb the next call.
    assert_eq!(distances(gpu(), &mut caster, &answered), found);
}

#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn the_device_times_its_shaders_on_request() {
    let has_clock = interop::device(gpu()).0.features().contains(wgpu::Features::TIMESTAMP_QUERY);
    let mut caster = GpuCaster::new(gpu(), &shapes::world_of(Solid::sphere(0.5).unwrap())).unwrap();
    for timed in [false, true, false] {
        caster.set_timed(timed);
        caster
            .scan(&Sensor::camera(8, 8, 1.0).unwrap(), Pose::IDENTITY, Mask::ALL, &mut [0.0; 64])
            .unwrap();
        assert_eq!(caster.device_time().is_some(), has_clock);
    }
}
