//! Counts the instructions of each tick of the monitor, over the seeded moves of `moves.rs`.

#![no_std]
#![no_main]

use standoff_core::Error;
use standoff_core::robot::monitor::Verdict;
use standoff_firmware_example::clock::{Clock, Tally};
use standoff_firmware_example::moves::{self, DIGEST, Joints, MOVES, Observer};

struct Counter {
    clock: Clock,
    ticks: Tally,
    stopped: u32,
}

impl Observer for Counter {
    fn tick(
        &mut self,
        _: &Joints,
        _: &Joints,
        run: impl FnOnce() -> Result<Verdict, Error>,
    ) -> Result<Verdict, Error> {
        let (cost, verdict) = self.clock.cost(run);
        self.ticks.add(cost);
        verdict
    }

    fn ended(&mut self, _: &Joints, _: bool, arrived: bool) {
        self.stopped += u32::from(!arrived);
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run())
}

fn run() -> Result<(), Error> {
    // With no FPU, emulating all the moves would take minutes.
    let moves = if cfg!(target_abi = "eabihf") { MOVES } else { 2 };
    let mut counter = Counter { clock: Clock::start(), ticks: Tally::default(), stopped: 0 };
    let digest = moves::run(1, moves, &mut counter)?;
    let Counter { ticks, stopped, .. } = counter;
    defmt::println!("instructions per tick: mean {}, worst {}", ticks.mean(), ticks.worst);
    defmt::println!("{} ticks in {} moves, of which {} were stopped", ticks.count, moves, stopped);
    defmt::assert!(
        moves < MOVES || digest == DIGEST,
        "the moves end elsewhere than on the host: {}",
        digest
    );
    Ok(())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
