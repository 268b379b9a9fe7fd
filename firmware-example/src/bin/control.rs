//! A 1 kHz control loop that stops a Franka Panda before it hits itself or its cell.

#![no_std]
#![no_main]

use standoff_core::robot::{Checker, Item, Scope, Slot, Stop};
use standoff_core::{Body, Error, FixedWorld, Mask, Pose, Solid, Vec3};
use standoff_firmware_example::panda::{self, joint, link};

type Joints = [f32; panda::JOINTS];

const HOME: Joints = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.02];
/// In metres.
const MARGIN: f32 = 0.01;
/// In radians a tick: 1 rad/s at 1 kHz.
const SPEED: f32 = 0.001;
/// The work that one tick may take. Far from everything, one pose proves a whole tick's motion.
const POSES_PER_TICK: u32 = 8;

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run())
}

fn run() -> Result<(), Error> {
    let mut cell = FixedWorld::<2>::new();
    let table =
        cell.add(Body::new(Solid::cuboid([1.0, 1.0, 0.02])?, Pose::at([0.0, 0.0, -0.02])?))?;
    let wall =
        cell.add(Body::new(Solid::cuboid([0.6, 0.005, 0.5])?, Pose::at([0.3, 0.35, 0.5])?))?;
    let excused = [[Item::Link(link::PANDA_LINK0), Item::Obstacle(table)]];
    let scope = Scope::itself().and_obstacles(&cell).excusing(&excused);

    let mut storage = [Slot::EMPTY; panda::SLOTS];
    let mut checker = Checker::new(&panda::ROBOT, &mut storage)?;
    let mut joints = HOME;

    // Folding the wrist would drive the hand into the forearm.
    let mut target = HOME;
    (target[joint::PANDA_JOINT6], target[joint::PANDA_JOINT7]) = (0.0, 2.3);
    let blocked = move_to(&mut checker, &scope, &mut joints, &target)?;
    defmt::assert!(matches!(blocked, Some([Item::Link(link::PANDA_LINK5), Item::Link(_)])));
    defmt::assert!(move_to(&mut checker, &scope, &mut joints, &HOME)?.is_none());

    // Turning left would swing it into the wall.
    let mut target = HOME;
    target[joint::PANDA_JOINT1] = 2.0;
    let blocked = move_to(&mut checker, &scope, &mut joints, &target)?;
    defmt::assert!(blocked.is_some_and(|pair| pair[1] == Item::Obstacle(wall)));
    defmt::assert!(move_to(&mut checker, &scope, &mut joints, &HOME)?.is_none());

    // A range sensor between the fingers, which point down at the table.
    let tip = checker.link_pose(&joints, link::PANDA_HAND_TCP, &scope)?;
    let echo = cell.line_pick(tip.position(), tip.rotation().rotate(Vec3::Z) * 2.0, Mask::ALL)?;
    defmt::info!("the range sensor reads {} m", echo.map(|hit| hit.distance));
    defmt::assert!(echo.is_some_and(|hit| hit.body == table));
    Ok(())
}

/// Moves a tick at a time, only ever along what is proven clear. Gives the pair that stopped it.
fn move_to(
    checker: &mut Checker,
    scope: &Scope,
    joints: &mut Joints,
    target: &Joints,
) -> Result<Option<[Item; 2]>, Error> {
    // On a board, each round of this loop waits for the timer and then commands the drives.
    while joints != target {
        let next: Joints =
            core::array::from_fn(|i| target[i].max(joints[i] - SPEED).min(joints[i] + SPEED));
        let motion = checker.check_motion(joints, &next, MARGIN, scope, POSES_PER_TICK)?;
        for (joint, next) in joints.iter_mut().zip(next) {
            *joint = if motion.is_clear() {
                next
            } else {
                *joint + (next - *joint) * motion.clear_until
            };
        }
        if let Some(Stop::Blocked(pair)) = motion.stop {
            let names = pair.map(|item| {
                if let Item::Link(link) = item { panda::ROBOT.link_name(link) } else { None }
            });
            defmt::info!(
                "stopped before {} meets {}",
                names[0].unwrap_or_default(),
                names[1].unwrap_or("the cell")
            );
            defmt::assert!(checker.first_within(joints, MARGIN, scope)?.is_none());
            return Ok(Some(pair));
        }
    }
    defmt::info!("arrived");
    Ok(None)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
