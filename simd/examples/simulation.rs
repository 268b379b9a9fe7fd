//! A simulation that keeps its own state in glam's types: a cart circles on a mesh, a lidar watches
//! it, and another thread asks about the same world.

use standoff_core::bulk::RayCaster;
use standoff_core::{Body, Error, Mask, Mesh, Pose, Quat, Sensor, Solid, World};
use standoff_simd::{SimdCaster, SimdPairFinder};

fn pose(position: glam::Vec3, rotation: glam::Quat) -> Result<Pose, Error> {
    Pose::new(position.to_array(), Quat::try_from(rotation.to_array())?)
}

fn floor() -> Result<Mesh<'static>, Error> {
    let corners = [(-9.0, -9.0), (9.0, -9.0), (9.0, 9.0), (-9.0, 9.0)];
    let vertices = corners.map(|(x, y)| glam::vec3(x, y, 0.0).to_array().into());
    Mesh::new(vertices.to_vec(), vec![[0, 1, 2], [0, 2, 3]])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.add(Body::new(floor()?, Pose::IDENTITY))?;
    let cart = world.add(Body::new(Solid::cuboid([0.5; 3])?, Pose::IDENTITY))?;
    let (mut caster, mut finder) = (SimdCaster::new(&world)?, SimdPairFinder::new());
    let (lidar, mast) = (Sensor::lidar(360, 16, -0.2, 0.2)?, Pose::at([0.0, 0.0, 0.5])?);
    let mut hits = vec![None; lidar.ray_count()];

    for tick in 0..8 {
        let heading = glam::Quat::from_rotation_z(0.3 * tick as f32);
        let position = heading * glam::vec3(4.0, 0.0, 0.5);
        world.set_pose(cart, pose(position, heading)?)?;
        caster.update(&world)?;

        // The caster holds a snapshot, and queries only read the world, so both can run at once.
        let contacts = std::thread::scope(|threads| {
            let contacts = threads.spawn(|| standoff_simd::contacts(&world, &mut finder, 0.01));
            caster.scan_hits(&lidar, mast, Mask::ALL, &mut hits)?;
            contacts.join().expect("no query panics")
        })?;
        assert_eq!(contacts.len(), 1, "the cart rests on the floor");

        let seen = hits.iter().flatten().filter(|hit| hit.body == cart);
        let nearest = seen.min_by(|a, b| a.distance.total_cmp(&b.distance)).ok_or("no cart")?;
        let point = glam::Vec3::from(nearest.point.to_array());
        assert!(point.distance(heading * glam::vec3(3.5, 0.0, 0.5)) < 0.1);
        println!("tick {tick}: the cart is at {point:.2}");
    }
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
