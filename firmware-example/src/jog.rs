//! An arm with a gripper and a part is jogged at random under a governor. The `jog` image counts the
//! instructions, and the host's test `jogging` compares the same run with one that has no budget.

use standoff_core::robot::governor::{Governor, Limits, Settings, Step, Word};
use standoff_core::robot::{Attachment, Checker, Item, LinkId, Robot, Scope, Slot};
use standoff_core::{Body, Budget, Error, FixedWorld, Pose, Solid, Vec3};

use super::random::Random;

pub const MOST_JOINTS: usize = 48;
const MOST_SLOTS: usize = 64;
pub type Joints = [f32; MOST_JOINTS];

/// In metres, seconds and radians.
pub const MARGIN: f32 = 0.01;
pub const PERIOD: f32 = 0.001;
pub const BUDGET: Budget = Budget::new(50_000);
pub const LIMITS: [Limits; 1] = [Limits::new().with_speed(1.0).with_acceleration(10.0)];

/// The command changes after this many ticks.
const HOLD: u32 = 500;

/// A table and a shelf: the half sizes and the middle of each box.
pub const SOLIDS: [[[f32; 3]; 2]; 7] = [
    [[1.0, 1.0, 0.02], [0.0, 0.0, -0.08]],
    [[0.15, 0.45, 0.01], [0.65, 0.0, 0.25]],
    [[0.15, 0.45, 0.01], [0.65, 0.0, 0.55]],
    [[0.15, 0.45, 0.01], [0.65, 0.0, 0.85]],
    [[0.15, 0.01, 0.43], [0.65, -0.45, 0.43]],
    [[0.15, 0.01, 0.43], [0.65, 0.45, 0.43]],
    [[0.01, 0.45, 0.43], [0.8, 0.0, 0.43]],
];

pub fn shelf() -> Result<FixedWorld<'static, 7>, Error> {
    let mut world = FixedWorld::new();
    for [half, middle] in SOLIDS {
        world.add(Body::new(Solid::cuboid(half)?, Pose::at(middle)?))?;
    }
    Ok(world)
}

pub fn flange(robot: &Robot) -> Result<LinkId, Error> {
    ["tool0", "panda_hand_tcp"].into_iter().find_map(|name| robot.link(name)).ok_or(Error::BadIndex)
}

/// A palm, two fingers and a part, along the Z axis of the robot's flange.
pub fn gripper(robot: &Robot) -> Result<[Attachment<'static>; 4], Error> {
    let flange = flange(robot)?;
    let cuboid = |half, [x, z]: [f32; 2]| {
        Ok::<_, Error>(Attachment::new(flange, Solid::cuboid(half)?, Pose::at([x, 0.0, z])?))
    };
    Ok([
        cuboid([0.045, 0.02, 0.025], [0.0, 0.04])?,
        cuboid([0.005, 0.01, 0.03], [-0.025, 0.095])?,
        cuboid([0.005, 0.01, 0.03], [0.025, 0.095])?,
        cuboid([0.02, 0.02, 0.02], [0.0, 0.12])?,
    ])
}

/// The first seeded pose that is well clear, but for links that are never clear.
pub fn start(robot: &Robot, scope: &Scope, random: &mut Random) -> Result<Joints, Error> {
    let mut slots = [Slot::EMPTY; MOST_SLOTS];
    let mut checker = Checker::new(robot, &mut slots)?;
    loop {
        let joints: Joints = random.joints(robot);
        if checker.first_within(&joints[..robot.joint_count()], 1.5 * MARGIN, scope)?.is_none() {
            return Ok(joints);
        }
    }
}

/// Excuses the robot's lowest links from the table that they stand on.
pub fn on_table(robot: &Robot, table: Item) -> Result<[[Item; 2]; 1], Error> {
    let base = ["base_link", "panda_link0"].into_iter().find_map(|name| robot.link(name));
    Ok([[Item::Link(base.ok_or(Error::BadIndex)?), table]])
}

/// Jogs for some ticks, each of which `watch` runs, given its pose. Returns the length of the path in joint space.
pub fn run(
    robot: &Robot,
    scope: &Scope,
    (seed, ticks, budget): (u32, u32, Budget),
    storage: &mut [Word],
    mut watch: impl FnMut(&[f32], &mut dyn FnMut()),
) -> Result<f32, Error> {
    let (count, mut random) = (robot.joint_count(), Random(seed));
    let (mut joints, mut wanted) = (start(robot, scope, &mut random)?, [0.0; MOST_JOINTS]);
    let settings = Settings::new(MARGIN, PERIOD, budget, &LIMITS);
    let mut governor = Governor::new(robot, &settings, &joints[..count], storage)?;
    let mut travel = 0.0;
    for tick in 0..ticks {
        if tick % HOLD == 0 {
            for (speed, joint) in wanted.iter_mut().zip(0..count) {
                *speed = random.range(-1.0, 1.0)
                    * robot.speed_limit(joint).map_or(1.0, |it| it.min(1.0));
            }
        }
        let before = joints;
        watch(&before[..count], &mut || {
            let Step { positions, .. } =
                governor.tick(&before[..count], &wanted[..count], PERIOD, scope);
            joints[..count].copy_from_slice(positions);
        });
        travel += length(joints.iter().zip(before).take(count).map(|(new, old)| new - old));
    }
    Ok(travel)
}

/// `core` has no square root, but a vector has a length.
fn length(parts: impl Iterator<Item = f32>) -> f32 {
    parts.fold(0.0, |so_far, part| Vec3::new(so_far, part, 0.0).length())
}
