//! The least that guards a Panda against itself: `first_within`, and nothing else.

#![no_std]
#![no_main]

use core::hint::black_box;

use standoff_core::Error;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_firmware_example::{moves::HOME, panda};

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run())
}

fn run() -> Result<(), Error> {
    let mut storage = [Slot::EMPTY; panda::SLOTS];
    let mut checker = Checker::new(&panda::ROBOT, &mut storage)?;
    defmt::assert!(checker.first_within(black_box(&HOME), 0.01, &Scope::itself())?.is_none());
    defmt::assert!(
        checker.first_within(black_box(&[0.0; panda::JOINTS]), 0.01, &Scope::itself())?.is_some()
    );
    Ok(())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
