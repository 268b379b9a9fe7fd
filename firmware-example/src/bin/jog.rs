//! Counts the instructions of each tick of the governor, over the seeded jogging of `jog.rs`.
//!
//! It jogs the Panda, or the robot whose model file is in the second half of the flash. One with no
//! flange has no gripper, and only itself to keep clear of.

#![no_std]
#![no_main]

use standoff_core::Error;
use standoff_core::robot::governor::{Load, Word, tick_bound};
use standoff_core::robot::{Item, Scope};
use standoff_firmware_example::clock::{Clock, Tally};
use standoff_firmware_example::{cell, jog, panda};

const WORDS: usize = 24_000;
const TICKS: u32 = 20_000;

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run(Clock::start()))
}

fn run(clock: Clock) -> Result<(), Error> {
    static mut STORAGE: [Word; WORDS] = [Word::EMPTY; WORDS];
    // SAFETY: this function runs once, and nothing else names the storage.
    let storage = unsafe { (&raw mut STORAGE).as_mut_unchecked() };
    let robot = standoff_firmware_example::other_robot()?.unwrap_or(panda::ROBOT);
    let mut count = |name: &str, scope: &Scope| {
        let mut ticks = Tally::default();
        let travel = jog::run(&robot, scope, (1, TICKS, jog::BUDGET), storage, |tick| {
            ticks.add(clock.cost(tick).0)
        })?;
        let bound = tick_bound(&robot, Load::of(scope), jog::BUDGET);
        defmt::println!(
            "instructions per tick {}: mean {}, worst {}, bound {}; travel {}",
            name,
            ticks.mean(),
            ticks.worst,
            bound,
            travel
        );
        defmt::assert!(ticks.worst <= bound);
        Ok::<_, Error>(())
    };
    let Ok(gripper) = jog::gripper(&robot) else { return count("alone", &Scope::itself()) };
    let (shelf, held) = (jog::shelf()?, Scope::itself().with_attachments(&gripper));
    count("among solids", &held.and_obstacles(&shelf))?;
    count(
        "in the cell",
        &held
            .and_cell(&cell::SCENE)
            .excusing(&jog::on_table(&robot, Item::Cell(cell::body::TABLE))?),
    )
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
