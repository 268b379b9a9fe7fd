//! Searches for a tick of the monitor or the governor that costs more than `tick_bound` allows.
//!
//! It climbs on the cost: it changes the pose, the speeds and the obstacles a little, and keeps what
//! costs more. It does so for the Panda, and for any robot whose model file is in the second half of the flash.

#![no_std]
#![no_main]

use standoff_core::robot::governor::{self, Governor, Limits, Load, tick_bound};
use standoff_core::robot::monitor::{Monitor, Settings, Word};
use standoff_core::robot::{Attachment, Item, Robot, Scope};
use standoff_core::{Body, Budget, Cloud, Error, FixedWorld, Mesh, Node, Pose, Shape, Solid, Vec3};
use standoff_firmware_example::clock::Clock;
use standoff_firmware_example::random::Random;
use standoff_firmware_example::{cell, panda};

const MOST_JOINTS: usize = 64;
const WORDS: usize = 20_000;
const POINTS: usize = 32;
const ROUNDS: u32 = 90;
/// The four corners and four triangles of the mesh that moves.
const MESH_WORDS: u32 = 24;

enum Guard<'g> {
    Monitor(Monitor<'g>),
    Governor(Governor<'g>),
}

#[derive(Clone, Copy)]
struct Input {
    joints: [f32; MOST_JOINTS],
    speeds: [f32; MOST_JOINTS],
    places: [[f32; 3]; 4],
    obstacle_speed: f32,
}

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run(Clock::start()))
}

fn run(clock: Clock) -> Result<(), Error> {
    let storage = defmt::unwrap!(cortex_m::singleton!(: [Word; WORDS] = [Word::EMPTY; WORDS]));
    let other = standoff_firmware_example::other_robot()?;
    for (name, robot) in [("the Panda", panda::ROBOT)]
        .into_iter()
        .chain(other.map(|robot| ("the other robot", robot)))
    {
        for (governs, budget) in [
            (false, 0),
            (false, 30_000),
            (false, 60_000),
            (false, 1_000_000),
            (true, 50_000),
            (true, 300_000),
        ] {
            let mut random = Random(budget + 7);
            let (mut best, mut worst, mut allowed) = (Input::new(&robot, &mut random), 0, 0);
            for round in 0..ROUNDS {
                // Fresh starts come first, and then ever smaller steps from the best of them.
                let input = best.towards(
                    &Input::new(&robot, &mut random),
                    (1600.0 / ((round + 1) * (round + 1)) as f32).min(1.0),
                );
                let cost;
                (cost, allowed) = worst_tick(clock, &robot, &input, (governs, budget), storage)?;
                if cost > worst {
                    (best, worst) = (input, cost);
                }
            }
            defmt::println!(
                "{} under a {} at a budget of {}: the search reaches {}, and the bound is {}",
                name,
                if governs { "governor" } else { "monitor" },
                budget,
                worst,
                allowed
            );
            defmt::assert!(worst <= allowed);
        }
    }
    Ok(())
}

impl Input {
    fn new(robot: &Robot, random: &mut Random) -> Self {
        Self {
            joints: random.joints(robot),
            speeds: [(); MOST_JOINTS].map(|()| random.range(-2.0, 2.0)),
            places: [(); 4].map(|()| random.vector(-0.5, 0.7)),
            obstacle_speed: random.range(0.0, 2.0),
        }
    }

    fn towards(&self, other: &Self, share: f32) -> Self {
        let between = |a: f32, b: f32| a + (b - a) * share;
        Self {
            joints: core::array::from_fn(|i| between(self.joints[i], other.joints[i])),
            speeds: core::array::from_fn(|i| between(self.speeds[i], other.speeds[i])),
            places: core::array::from_fn(|i| {
                core::array::from_fn(|j| between(self.places[i][j], other.places[i][j]))
            }),
            obstacle_speed: between(self.obstacle_speed, other.obstacle_speed),
        }
    }
}

/// The costliest of some ticks in which the speeds keep turning and everything moves, and its bound.
fn worst_tick(
    clock: Clock,
    robot: &Robot,
    input: &Input,
    (governs, budget): (bool, u32),
    storage: &mut [Word],
) -> Result<(u32, u32), Error> {
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|corner| corner * 0.4);
    let (mut nodes, mut cloud_nodes) =
        ([Node::EMPTY; Node::needed(4)], [Node::EMPTY; Cloud::nodes_needed(POINTS)]);
    let mesh = Mesh::borrowed(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]], &mut nodes)?
        .into_solid()?;
    let shapes: [Shape; 3] =
        [mesh.into(), Solid::ellipsoid([0.1, 0.2, 0.05])?.into(), Solid::cone(0.1, 0.2)?.into()];
    let mut world = FixedWorld::<3>::new();
    let mut bodies = [None; 3];
    for (body, shape) in bodies.iter_mut().zip(shapes) {
        *body = Some(world.add(Body::new(shape, Pose::IDENTITY))?);
    }
    let mut random = Random(3);
    let mut points = [(); POINTS].map(|()| Vec3::from(random.vector(-0.2, 0.2)));
    let cloud = Shape::from(Cloud::borrowed(&mut points, 0.01, &mut cloud_nodes)?);
    let hand = robot.pairs().last().ok_or(Error::BadIndex)?[1];
    // Both are let go for one tick, so that the next must make all their watches.
    let held = |z| {
        Ok::<_, Error>(Attachment::new(hand, Solid::cylinder(0.03, 0.1)?, Pose::at([0.0, 0.0, z])?))
    };
    let payload = [held(0.2)?, held(0.25)?];
    let excused = [[Item::Link(hand), Item::Cell(cell::body::TABLE)]];

    let count = robot.joint_count();
    let settings = Settings::new(0.01, 0.001, &[10.0; MOST_JOINTS][..count])
        .with_obstacle_speed(input.obstacle_speed);
    let (mut guard, mut joints, mut worst, mut bound) =
        (Guard::Monitor(Monitor::new(robot, &settings, storage)?), input.joints, 0, 0);
    if governs {
        // It comes up to speed at once.
        let limits = [Limits::new()
            .with_speed(2.0)
            .with_acceleration(300.0)
            .with_braking(10.0)
            .with_following_error(1e-4)];
        let settings = governor::Settings::new(0.01, 0.001, Budget::new(budget), &limits)
            .with_obstacle_speed(input.obstacle_speed);
        guard = Guard::Governor(Governor::new(robot, &settings, &joints[..count], storage)?);
    }
    // A governor's budget is fixed, so it needs longer to have proofs to carry over.
    for tick in 0..if governs { 40 } else { 12 } {
        let shift = 0.001 * tick as f32;
        let pose = |place: usize| {
            Pose::new(
                input.places[place],
                standoff_core::Quat::from_axis_angle([1.0, 2.0, 3.0], shift)?,
            )
        };
        for (place, body) in bodies.into_iter().flatten().enumerate() {
            world.set_pose(body, pose(place)?)?;
        }
        let seen = cloud.at(pose(3)?);
        let scope = Scope::itself()
            .and_cell(&cell::SCENE)
            .and_obstacles(&world)
            .and_cloud(&seen)
            .with_attachments(if tick == 9 { &[] } else { &payload })
            .excusing(&excused);
        let mut speeds = input.speeds;
        speeds[0] += shift;
        // One tick proves everything, so that the next have every proof to carry over.
        let scope = scope.with_budget(if tick == 5 {
            Budget::new(20_000_000)
        } else {
            Budget::new(budget)
        });
        let cost = match &mut guard {
            Guard::Monitor(monitor) => {
                let (cost, verdict) =
                    clock.cost(|| monitor.tick(&joints[..count], &speeds[..count], &scope));
                verdict.map(|_| if tick == 5 { 0 } else { cost })?
            }
            Guard::Governor(governor) => {
                let (cost, ()) = clock
                    .cost(|| _ = governor.tick(&joints[..count], &speeds[..count], 0.001, &scope));
                joints[..count].copy_from_slice(governor.positions());
                cost
            }
        };
        worst = worst.max(cost);
        bound = tick_bound(robot, Load::of(&scope).with_words(MESH_WORDS), Budget::new(budget));
    }
    Ok((worst, bound))
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
