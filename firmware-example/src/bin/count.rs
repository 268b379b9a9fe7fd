//! Counts the instructions of a self-collision check for the robot whose model file is in flash.

#![no_std]
#![no_main]

use core::hint::black_box;

use standoff_core::Error;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_firmware_example::clock::{Clock, Tally};
use standoff_firmware_example::random::Random;

const MOST_JOINTS: usize = 64;
const SLOTS: usize = 400;

/// Poses are tried until this many are clear, or this many have been tried.
const CLEAR_POSES: u32 = 200;
const MOST_POSES: u32 = 10_000;

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run(Clock::start()))
}

fn run(clock: Clock) -> Result<(), Error> {
    let robot = standoff_firmware_example::other_robot()?.ok_or(Error::NotAModel)?;
    let storage = defmt::unwrap!(cortex_m::singleton!(: [Slot; SLOTS] = [Slot::EMPTY; SLOTS]));
    let mut checker = Checker::new(&robot, storage)?;
    let (mut random, mut tally) = (Random(1), Tally::default());
    for _ in 0..MOST_POSES {
        let joints: [f32; MOST_JOINTS] = random.joints(&robot);
        let joints =
            joints.get(..robot.joint_count()).ok_or(Error::TooMany { limit: MOST_JOINTS })?;
        let (cost, pair) =
            clock.cost(|| checker.first_within(black_box(joints), 0.0, &Scope::itself()));
        // A check stops at the first pair that touches, so only clear poses show its whole cost.
        if pair?.is_none() {
            tally.add(cost);
        }
        if tally.count == CLEAR_POSES {
            break;
        }
    }
    defmt::println!(
        "instructions per clear pose: mean {}, most {} of {} poses",
        tally.mean(),
        tally.worst,
        tally.count
    );
    Ok(())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
