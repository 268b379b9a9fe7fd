//! Counts the instructions of each tick of the governor, over the seeded jogging of `jog.rs`.
//!
//! It jogs the Panda, or the robot whose model file is in the second half of the flash. A Solo12 or a
//! Talos moves as `gait.rs` says instead.

#![no_std]
#![no_main]

use standoff_core::Error;
use standoff_core::robot::governor::{Load, Word, tick_bound};
use standoff_core::robot::{Item, Robot, Scope};
use standoff_firmware_example::clock::{Clock, Tally};
use standoff_firmware_example::{cell, gait::Gait, jog, panda};

/// Enough for a Talos, and for any arm.
const GAIT_WORDS: usize = 26_700;
const ARM_WORDS: usize = 16_000;
const TICKS: u32 = 20_000;

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run(Clock::start()))
}

fn run(clock: Clock) -> Result<(), Error> {
    let robot = standoff_firmware_example::other_robot()?.unwrap_or(panda::ROBOT);
    match Gait::of(&robot) {
        Some(gait) => count_gait(clock, &robot, gait),
        None => count_jogging(clock, &robot),
    }
}

fn report(name: &str, ticks: &Tally, bound: u32, travel: f32) {
    defmt::println!(
        "instructions per tick {}: mean {}, worst {}, bound {}; travel {}",
        name,
        ticks.mean(),
        ticks.worst,
        bound,
        travel
    );
    defmt::assert!(ticks.worst <= bound);
}

// The stack cannot hold the storage of both of these at once.
#[inline(never)]
fn count_gait(clock: Clock, robot: &Robot, gait: &Gait) -> Result<(), Error> {
    let storage = &mut [Word::EMPTY; GAIT_WORDS];
    let mut ticks = Tally::default();
    let travel = gait.run(robot, TICKS, storage, |tick| ticks.add(clock.cost(tick).0))?;
    report(gait.name, &ticks, tick_bound(robot, Load::default(), jog::BUDGET), travel);
    Ok(())
}

#[inline(never)]
fn count_jogging(clock: Clock, robot: &Robot) -> Result<(), Error> {
    let storage = &mut [Word::EMPTY; ARM_WORDS];
    let mut count = |name: &str, scope: &Scope| {
        let mut ticks = Tally::default();
        let travel = jog::run(robot, scope, (1, TICKS, jog::BUDGET), storage, |_, tick| {
            ticks.add(clock.cost(tick).0)
        })?;
        report(name, &ticks, tick_bound(robot, Load::of(scope), jog::BUDGET), travel);
        Ok::<_, Error>(())
    };
    let gripper = jog::gripper(robot)?;
    let (shelf, held) = (jog::shelf()?, Scope::itself().with_attachments(&gripper));
    count("among solids", &held.and_obstacles(&shelf))?;
    count(
        "in the cell",
        &held
            .and_cell(&cell::SCENE)
            .excusing(&jog::on_table(robot, Item::Cell(cell::body::TABLE))?),
    )
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
