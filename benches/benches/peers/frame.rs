//! One frame of 1,024 legged robots on terrain: posing them, updating the scene, and three sensors each.

use standoff_benches::{race, wanted};
use standoff_core::bulk::RayCaster;
use standoff_core::{
    Body, Environment, Layers, Mask, Mesh, Pose, Quat, Ray, Sensor, Shape, Vec3, View, World,
};
use standoff_simd::SimdCaster;
use standoff_tests::{Rng, maps, shapes};

use crate::embree::Fleet;
use crate::rays::MISS;
use crate::{Unit, check_distances, row};

const ROBOTS: usize = 1024;
const SIDE: usize = 1024;
const SPACING: f32 = 0.1;

/// A trunk, and a hip, a thigh and a shin on each of four legs.
const LINKS: usize = 13;
const LEG: f32 = 0.21;

/// Height scanners see only the ground, which is on the default layer.
const ROBOT_LAYER: Layers = Layers::from_bits(2);

struct Robot {
    base: Pose,
    joints: [[f32; 3]; 4],
}

impl Robot {
    fn links(&self) -> impl Iterator<Item = Pose> {
        let legs = self.joints.iter().enumerate().flat_map(|(leg, &[roll, swing, knee])| {
            let (ahead, left) = ([1.0, -1.0][leg / 2], [1.0, -1.0][leg % 2]);
            let joint = |at: [f32; 3], axis, angle| {
                Pose::new(at, Quat::from_axis_angle(axis, angle).unwrap()).unwrap()
            };
            let hip = self.base * joint([0.19 * ahead, 0.05 * left, 0.0], Vec3::X, roll);
            let thigh = hip * joint([0.0, 0.1 * left, 0.0], Vec3::Y, swing);
            [hip, thigh, thigh * joint([0.0, 0.0, -LEG], Vec3::Y, knee)]
        });
        [self.base].into_iter().chain(legs)
    }
}

/// About a Go2's size, with some 60,000 triangles in all.
fn link_meshes() -> Vec<Mesh<'static>> {
    let lump = |rings, radii: [f32; 3], down: f32| {
        let (vertices, triangles) = shapes::blob_data(rings, radii.into(), 0.05);
        Mesh::new(vertices.into_iter().map(|at| at - Vec3::Z * down).collect(), triangles).unwrap()
    };
    let leg = [
        lump(30, [0.05; 3], 0.0),
        lump(30, [0.03, 0.02, 0.12], LEG / 2.0),
        lump(30, [0.015, 0.015, 0.11], LEG / 2.0),
    ];
    [lump(64, [0.28, 0.1, 0.07], 0.0)]
        .into_iter()
        .chain(leg.iter().cycle().cloned())
        .take(LINKS)
        .collect()
}

/// Embree has a scene of instances for each robot, and is given its rays ready made.
pub fn rows() {
    const WORK: &str = "1,024 robots, a frame of three sensors";
    if !wanted(WORK) {
        return;
    }
    let (field, meshes, rng) = (maps::terrain(SIDE, SPACING), link_meshes(), &mut Rng(4));
    let (surface, ground) = (maps::surface(&field), Shape::from(field));
    let mut robot = || {
        let [x, y] = [(); 2].map(|()| rng.range(5.0, SIDE as f32 * SPACING - 5.0));
        let foot = ground.at(Pose::IDENTITY).cast(&Ray::new([x, y, 9.0], -Vec3::Z, 99.0).unwrap());
        let yaw = Quat::from_axis_angle(Vec3::Z, rng.range(-3.0, 3.0)).unwrap();
        let base = Pose::new(foot.unwrap().point + Vec3::Z * 0.35, yaw).unwrap();
        Robot {
            base,
            joints: [(); 4].map(|()| [0.0, 0.7, -1.5].map(|rest| rest + rng.range(-0.3, 0.3))),
        }
    };
    let robots: Vec<_> = (0..ROBOTS).map(|_| robot()).collect();
    let environment = |robot: usize| Environment::new(robot).unwrap();
    let (mut world, mut handles) = (World::new(), Vec::new());
    world.add(Body::new(ground.clone(), Pose::IDENTITY)).unwrap();
    for (index, mesh) in meshes.iter().cycle().take(ROBOTS * LINKS).enumerate() {
        let body = Body::new(mesh.clone(), Pose::IDENTITY).with_layers(ROBOT_LAYER);
        handles.push(world.add(body.with_environment(environment(index / LINKS))).unwrap());
    }

    let mount = |at: [f32; 3], pitch| {
        Pose::new(at, Quat::from_axis_angle(Vec3::Y, pitch).unwrap()).unwrap()
    };
    let sensors = [
        (Sensor::grid(12, 16, [0.1; 2]), mount([0.0, 0.0, 20.0], 0.0), false),
        (
            Sensor::lidar(92, 16, -0.5, 0.1).and_then(|it| it.with_range(0.0, 30.0)),
            mount([0.2, 0.0, 0.12], 0.0),
            true,
        ),
        (
            Sensor::camera(48, 32, 1.5).and_then(|it| it.with_range(0.0, 10.0)),
            mount([0.31, 0.0, 0.02], 0.5),
            true,
        ),
    ]
    .map(|(sensor, mount, sees_robot)| {
        let view = |(index, robot): (usize, &Robot)| {
            View::new(robot.base * mount).in_environment(environment(index))
        };
        let (sensor, views) =
            (sensor.unwrap(), Vec::from_iter(robots.iter().enumerate().map(view)));
        let rays = Vec::from_iter(views.iter().flat_map(|view| sensor.view_rays(view)));
        (sensor, views, rays, sees_robot)
    });
    let count = sensors.iter().map(|(_, _, rays, _)| rays.len()).sum();
    let (mut ours, fleet) =
        (SimdCaster::new(&world).unwrap(), Fleet::new(&surface, &meshes, ROBOTS));
    let (mut ranges, mut answers) = (vec![0.0; count], vec![MISS; count]);
    // The robots bob by a hair, so that every frame has new poses and the same answers.
    let poses = |frame: &mut u32| {
        *frame += 1;
        let bob = Pose::at(Vec3::Z * (1e-6 * (*frame % 2) as f32)).unwrap();
        Vec::from_iter(robots.iter().flat_map(Robot::links).map(|pose| bob * pose))
    };
    let [mut their_frame, mut our_frame] = [0; 2];
    for (peer, trace) in Fleet::WAYS {
        let mut theirs = || {
            fleet.pose(&poses(&mut their_frame));
            let mut rest = &mut answers[..];
            for (sensor, _, rays, sees_robot) in &sensors {
                for (robot, rays) in rays.chunks(sensor.ray_count()).enumerate() {
                    let answers = rest.split_off_mut(..rays.len()).unwrap();
                    trace(
                        &fleet,
                        sees_robot.then_some(robot),
                        rays,
                        sensor.width() as usize,
                        answers,
                    );
                }
            }
        };
        let mut own = || {
            world
                .set_poses(&Vec::from_iter(handles.iter().copied().zip(poses(&mut our_frame))))
                .unwrap();
            ours.update(&world).unwrap();
            let mut rest = &mut ranges[..];
            for (sensor, views, rays, sees_robot) in &sensors {
                let mask =
                    if *sees_robot { Mask::ALL } else { Mask::from_bits(Layers::DEFAULT.bits()) };
                ours.scan_views(sensor, views, mask, rest.split_off_mut(..rays.len()).unwrap())
                    .unwrap();
            }
        };
        let times = race(&mut [&mut theirs, &mut own]);
        check_distances(
            WORK,
            peer,
            &Vec::from_iter(answers.iter().map(|answer| answer.0)),
            &ranges,
            2e-3,
        );
        row(WORK, peer, Unit::Rays(count), times[0], times[1]);
    }
}
