//! A car drives a spinning lidar past oncoming traffic and a flag that waves.

use std::f32::consts::TAU;

use standoff_core::bulk::RayCaster;
use standoff_core::{Body, Error, Mask, Mesh, Pose, Sensor, Solid, Vec3, View, World};
use standoff_simd::SimdCaster;

/// In seconds, and metres a second.
const SWEEP: f32 = 0.1;
const SPEED: f32 = 15.0;

/// Where a vehicle of the oncoming traffic is.
fn oncoming(vehicle: usize, time: f32) -> Result<Pose, Error> {
    Pose::at([20.0 + 12.0 * vehicle as f32 - SPEED * time, 3.5, 1.0])
}

/// The corners of a flag by the road: a strip of 16 segments, from a pole at x = 30.
fn flag(time: f32) -> Vec<Vec3> {
    let corner = |index: usize| {
        let along = (index / 2) as f32 / 4.0;
        Vec3::new(
            30.0 + along,
            -4.0 + 0.1 * along * (TAU * (along - time)).sin(),
            1.0 + 2.0 * (index % 2) as f32,
        )
    };
    (0..34).map(corner).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.add(Body::new(Solid::cuboid([200.0, 10.0, 0.1])?, Pose::at([0.0, 0.0, -0.1])?))?;
    let vehicle = Body::new(Solid::cuboid([2.2, 1.0, 1.0])?, Pose::IDENTITY);
    let car = world.add(vehicle.clone())?;
    let traffic = world.add_all(vec![vehicle; 8])?;
    let cloth = Mesh::new(flag(0.0), (0..32).map(|first| [first, first + 1, first + 2]).collect())?;
    let banner = world.add(Body::new(cloth.clone(), Pose::IDENTITY))?;

    // Its beams are in four columns, so each row has an azimuth of its own.
    let offsets: Vec<_> = (0..32).map(|row| [0.07, 0.02, -0.02, -0.07][row % 4]).collect();
    let lidar = Sensor::lidar(1024, 32, -0.3, 0.1)?
        .with_azimuth_offsets(&offsets)?
        .with_range(0.0, 100.0)?;
    let (mut caster, mut hits) = (SimdCaster::new(&world)?, vec![None; lidar.ray_count()]);
    let mast = |time: f32| Pose::at([SPEED * time, 0.0, 1.8]);

    for tick in 0..25 {
        let time = tick as f32 * SWEEP;
        let mut poses = vec![(car, Pose::at([SPEED * time, 0.0, 1.0])?)];
        for (index, &body) in traffic.iter().enumerate() {
            poses.push((body, oncoming(index, time)?));
        }
        world.set_poses(&poses)?;
        world.set_shape(banner, cloth.with_vertices(flag(time))?)?;
        caster.update(&world)?;

        // The lidar moves 1.5 m during each sweep, and sees through the car that carries it.
        let view = View::new(mast(time)?).moving_to(mast(time + SWEEP)?).ignoring(car);
        caster.scan_views_hits(&lidar, &[view], Mask::ALL, &mut hits)?;

        let on_traffic = hits.iter().flatten().filter(|hit| traffic.contains(&hit.body));
        let nearest = on_traffic.map(|hit| hit.distance).fold(f32::INFINITY, f32::min);
        let on_flag = hits.iter().flatten().filter(|hit| hit.body == banner).count();
        assert!((2.49..20.0).contains(&nearest) && on_flag > 0, "{nearest} m, {on_flag} points");
        println!(
            "{time:.1} s: the nearest vehicle is {nearest:.1} m away, and {on_flag} points are on the flag"
        );
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
