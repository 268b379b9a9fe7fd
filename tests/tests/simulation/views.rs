//! Each kind of scan equals the same rays cast one by one.

use standoff_core::bulk::{BulkError, RayCaster, ScalarCaster};
use standoff_core::{
    Body, Environment, Hit, Mask, Pose, Quat, Ray, Scene, Sensor, Solid, Vec3, View, World,
};
use standoff_tests::{Rng, shapes};

use crate::{Path, check_views, on_every_path};

on_every_path!(every_sensor_agrees, views_see_their_own_environment, no_moving_scan_leaks);

/// A floor of fine triangles, and bodies of every kind above it.
fn yard(rng: &mut Rng) -> World<'static> {
    let mut world = World::new();
    let floor = shapes::blob(24, Vec3::new(9.0, 9.0, 1.0), 0.1);
    world.add(Body::new(floor, Pose::at([0.0, 0.0, -4.0]).unwrap())).unwrap();
    world.add_all((0..30).map(|_| shapes::body(6.5, rng))).unwrap();
    world
}

/// Still, moving, turning, both, and both by very much.
fn motions(start: Pose, rng: &mut Rng) -> [View; 5] {
    let turn = Quat::from_axis_angle(rng.direction(), 0.2).unwrap();
    let step = |shift: Vec3, turn| start * Pose::new(shift, turn).unwrap();
    let shift = rng.direction() * 0.7;
    let ends = [
        start,
        step(shift, Quat::IDENTITY),
        step(Vec3::ZERO, turn),
        step(shift, turn),
        rng.pose(4.0),
    ];
    ends.map(|end| View::new(start).moving_to(end))
}

fn with_every_sensor(rng: &mut Rng, mut check: impl FnMut(&Sensor, &mut Rng)) {
    let offsets: Vec<_> = (0..13).map(|row| [0.07, 0.02, -0.02, -0.07][row % 4]).collect();
    let lidar = Sensor::lidar(301, 13, -0.3, 0.1).unwrap().with_azimuth_offsets(&offsets).unwrap();
    let cone: Vec<_> = (0..3000).map(|_| Vec3::X * 3.0 + rng.direction()).collect();
    let sphere: Vec<_> =
        (0..500).map(|_| rng.direction()).chain([Vec3::Z, -Vec3::X, Vec3::Z]).collect();
    let camera = Sensor::camera_with_intrinsics(45, 37, [90.0, 70.0], [10.0, 20.0]).unwrap();
    let sensors = [
        lidar,
        lidar.with_azimuths(-0.5, 0.004).unwrap().with_range(0.3, 9.0).unwrap().rows(2..9).unwrap(),
        camera.with_depth().unwrap(),
        camera.with_depth().unwrap().rows(30..37).unwrap(),
        Sensor::camera(131, 67, 0.5).unwrap(),
        Sensor::from_directions(&cone).unwrap(),
        Sensor::from_directions(&sphere).unwrap(),
        Sensor::from_directions(&cone[..1]).unwrap(),
        Sensor::grid(43, 29, [0.03, 0.05]).unwrap(),
        Sensor::lidar(3, 1, 0.0, 0.0).unwrap(),
    ];
    sensors.iter().for_each(|sensor| check(sensor, rng));
}

fn every_sensor_agrees(path: Path) {
    let rng = &mut Rng(1);
    let world = yard(rng);
    let (mut caster, mut shares) = (path(&world), Vec::new());
    with_every_sensor(rng, |sensor, rng| {
        let views = motions(rng.pose(3.0), rng);
        shares.push(check_views(&mut *caster, &world, sensor, &views, Mask::ALL));
        check_views(&mut *caster, &world, sensor, &views[3..4], Mask::from_bits(3));
    });
    let mean = shares.iter().sum::<f32>() / shares.len() as f32;
    assert!((0.2..0.8).contains(&mean), "{shares:?}");
}

fn no_moving_scan_leaks(path: Path) {
    let rng = &mut Rng(2);
    for scale in [Vec3::splat(1.0), Vec3::new(2.0, -1.0, 3.0)] {
        let mut world = World::new();
        let room = shapes::blob(16, Vec3::splat(14.0), 0.1).scaled(scale).unwrap();
        world.add(Body::new(room, rng.pose(1.0))).unwrap();
        let mut caster = path(&world);
        with_every_sensor(rng, |sensor, rng| {
            let (sensor, views) =
                (sensor.with_range(0.0, f32::MAX).unwrap(), motions(rng.pose(2.0), rng));
            let mut ranges = vec![0.0; sensor.ray_count() * views.len()];
            caster.scan_views(&sensor, &views, Mask::ALL, &mut ranges).unwrap();
            assert!(ranges.iter().all(|range| (0.5..60.0).contains(range)));
        });
    }
}

fn views_see_their_own_environment(path: Path) {
    let rng = &mut Rng(3);
    let mut world = yard(rng);
    let mut views = Vec::new();
    for index in (0..120).step_by(3) {
        let (environment, pose) = (Environment::new(index).unwrap(), rng.pose(3.0));
        let own = (0..index % 7).map(|_| shapes::body(3.0, rng).with_environment(environment));
        world.add_all(own).unwrap();
        let carrier = Body::new(Solid::sphere(0.2).unwrap(), pose).with_environment(environment);
        let carrier = world.add(carrier).unwrap();
        let view = View::new(pose).in_environment(environment);
        let unused = Environment::new(index * 100 + 1).unwrap();
        views.extend([view, view.ignoring(carrier), pose.into(), view.in_environment(unused)]);
    }
    // A stale handle leaves nothing out, not even the body that has its place now.
    let body = world.remove(views[1].ignored().unwrap()).unwrap();
    world.add(body).unwrap();

    let (mut caster, camera) = (path(&world), Sensor::camera(16, 8, 1.0).unwrap());
    assert!((0.3..0.9).contains(&check_views(&mut *caster, &world, &camera, &views, Mask::ALL)));
    let mut ranges = vec![0.0; 128 * views.len()];
    caster.scan_views(&camera, &views, Mask::ALL, &mut ranges).unwrap();
    let blind: Vec<_> = ranges.chunks(128).map(|picture| picture == [0.0; 128]).collect();
    assert!(blind[1] && blind.iter().step_by(4).all(|&blind| blind));
    assert!(blind.iter().filter(|&&blind| blind).count() < views.len() / 2);

    assert_eq!(caster.scan_views(&camera, &[], Mask::ALL, &mut []), Ok(()));
    let refusal = caster.scan_views(&camera, &views[..2], Mask::ALL, &mut ranges[..128]);
    assert_eq!(refusal, Err(BulkError::OutputLength { rays: 256, output: 128 }));
}

/// A caster from another crate, which has only the methods that the trait requires.
struct Foreign(ScalarCaster<'static>);

impl RayCaster<'static> for Foreign {
    fn update(&mut self, scene: &Scene<'static>) -> Result<(), BulkError> {
        self.0.update(scene)
    }
    fn cast(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.0.cast(rays, mask, hits)
    }
    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
        self.0.any_hit(rays, mask, blocked)
    }
    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.0.scan(sensor, pose, mask, ranges)
    }
    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.0.scan_hits(sensor, pose, mask, hits)
    }
}

#[test]
fn another_crates_caster_gets_views_or_says_that_it_cannot() {
    let path: Path = |scene| Box::new(Foreign(ScalarCaster::new(scene).unwrap()));
    every_sensor_agrees(path);
    let view = View::default().in_environment(Environment::new(0).unwrap());
    let refusal = path(&World::new()).scan_views(
        &Sensor::camera(1, 1, 1.0).unwrap(),
        &[view],
        Mask::ALL,
        &mut [0.0],
    );
    assert_eq!(refusal, Err(BulkError::Unsupported));
}

#[test]
fn threads_share_a_simd_caster() {
    let rng = &mut Rng(4);
    let (world, lidar) = (yard(rng), Sensor::lidar(90, 8, -0.4, 0.0).unwrap());
    let caster = standoff_simd::SimdCaster::new(&world).unwrap();
    let mut emptied = caster.clone();
    emptied.update(&World::new()).unwrap();
    std::thread::scope(|threads| {
        for view in [(); 3].map(|()| View::new(Pose::at(rng.vector(-2.0, 2.0)).unwrap())) {
            let (caster, world) = (&caster, &world);
            threads.spawn(move || {
                assert!(check_views(&mut caster.clone(), world, &lidar, &[view], Mask::ALL) > 0.0)
            });
        }
    });
    assert_eq!(
        check_views(&mut emptied, &World::new(), &lidar, &[View::default()], Mask::ALL),
        0.0
    );
}
