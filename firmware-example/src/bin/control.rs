//! A 1 kHz control loop in which a monitor slows and stops a Franka Panda before it hits itself or its cell.

#![no_std]
#![no_main]

use standoff_core::robot::monitor::{Monitor, Settings, Word, words_needed};
use standoff_core::robot::{Item, Scope};
use standoff_core::{Body, Budget, Error, FixedWorld, Pose, Solid};
use standoff_firmware_example::cell;
use standoff_firmware_example::panda::{self, joint, link};

type Joints = [f32; panda::JOINTS];

const HOME: Joints = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.02];
/// In metres, seconds and radians.
const MARGIN: f32 = 0.01;
const PERIOD: f32 = 0.001;
const LAG: f32 = 0.03;
const DECELERATIONS: Joints = [10.0; panda::JOINTS];
/// The most instructions that one tick may spend on proofs.
const BUDGET: Budget = Budget::new(60_000);

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run())
}

fn run() -> Result<(), Error> {
    // The cell stays in flash. Things that come, go and move are bodies of a small world.
    let mut world = FixedWorld::<2>::new();
    let post =
        world.add(Body::new(Solid::cuboid([0.02, 0.02, 0.5])?, Pose::at([0.1, 0.35, 0.5])?))?;
    let excused = [[Item::Link(link::PANDA_LINK0), Item::Cell(cell::body::TABLE)]];
    let scope = Scope::itself()
        .and_cell(&cell::SCENE)
        .and_obstacles(&world)
        .excusing(&excused)
        .with_budget(BUDGET);

    let settings =
        Settings::new(MARGIN, PERIOD, &DECELERATIONS).with_delay(2.0 * PERIOD).with_lag(LAG);
    let mut storage = [Word::EMPTY; words_needed(&panda::ROBOT, 0, 2)];
    let mut monitor = Monitor::new(&panda::ROBOT, &settings, &mut storage)?;
    let mut arm = Arm { ramps: [0.0; panda::JOINTS], speeds: [0.0; panda::JOINTS], joints: HOME };

    // Folding the wrist would drive the hand into the forearm.
    let mut target = HOME;
    (target[joint::PANDA_JOINT6], target[joint::PANDA_JOINT7]) = (0.0, 2.3);
    let limit = move_to(&mut monitor, &scope, &mut arm, &target)?;
    defmt::assert!(matches!(limit, Some([Item::Link(link::PANDA_LINK5), Item::Link(_)])));
    defmt::assert!(move_to(&mut monitor, &scope, &mut arm, &HOME)?.is_none());

    // Turning left would swing it into the post.
    let mut target = HOME;
    target[joint::PANDA_JOINT1] = 2.0;
    let limit = move_to(&mut monitor, &scope, &mut arm, &target)?;
    defmt::assert!(limit.is_some_and(|pair| pair[1] == Item::Obstacle(post)));
    defmt::assert!(move_to(&mut monitor, &scope, &mut arm, &HOME)?.is_none());
    Ok(())
}

/// Drives that ramp to their command in step, and joints that lag behind them.
struct Arm {
    ramps: Joints,
    speeds: Joints,
    joints: Joints,
}

impl Arm {
    fn drive(&mut self, command: Joints) {
        let time = |joint: usize| (command[joint] - self.ramps[joint]).abs() / DECELERATIONS[joint];
        let share = PERIOD / (0..panda::JOINTS).map(time).fold(PERIOD, f32::max);
        for (joint, command) in command.into_iter().enumerate() {
            self.ramps[joint] += (command - self.ramps[joint]) * share;
            self.speeds[joint] += (self.ramps[joint] - self.speeds[joint]) * (PERIOD / LAG);
            self.joints[joint] += self.speeds[joint] * PERIOD;
        }
    }
}

/// Moves towards a target at up to 1 rad/s. Gives the pair that stopped it, if one did.
fn move_to(
    monitor: &mut Monitor,
    scope: &Scope,
    arm: &mut Arm,
    target: &Joints,
) -> Result<Option<[Item; 2]>, Error> {
    /// In radians.
    const ARRIVED: f32 = 0.001;
    const SLOWING: f32 = 0.2;
    // On a board, each round of this loop waits for the timer, reads the encoders and commands the drives.
    loop {
        let way: Joints = core::array::from_fn(|joint| target[joint] - arm.joints[joint]);
        let left = way.iter().fold(0.0, |most, way| way.abs().max(most));
        let speeds = way.map(|way| way / left.max(SLOWING));
        let verdict = monitor.tick(&arm.joints, &speeds, scope)?;
        defmt::assert!(!verdict.has_overrun && verdict.within.is_none());
        arm.drive(speeds.map(|speed| speed * verdict.share));
        if left < ARRIVED {
            defmt::info!("arrived");
            return Ok(None);
        } else if let Some(pair) =
            verdict.limit.filter(|_| verdict.share < 0.001 && !verdict.is_catching_up)
        {
            let name = |item| {
                if let Item::Link(link) = item { panda::ROBOT.link_name(link) } else { None }
            };
            defmt::info!(
                "stopped before {} meets {}",
                name(pair[0]).unwrap_or_default(),
                name(pair[1]).unwrap_or("an obstacle")
            );
            return Ok(Some(pair));
        }
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
