//! What the images share: the robot and its cell, and a way to log, fail and measure the stack.

#![no_std]

// The logger, and the critical section that it needs. A debug probe reads RTT, and QEMU semihosting.
use cortex_m as _;
#[cfg(all(feature = "board", not(feature = "qemu")))]
use defmt_rtt as _;
#[cfg(feature = "qemu")]
use defmt_semihosting as _;
use standoff_core::Error;
use standoff_core::model::Model;
use standoff_core::robot::Robot;

pub mod clock;
pub mod gait;
pub mod jog;
pub mod moves;
pub mod random;
pub mod same_bits;

/// The Franka Panda; see `panda/README.md` for its origin and licence.
pub mod panda {
    include!("../panda/model.rs");
}

/// A table, a shelf and a bin: `standoff bake cell/cell.json -o cell/model.rs`.
pub mod cell {
    include!("../cell/model.rs");
}

/// The robot whose model file is in the second half of the flash, which no image reaches.
pub fn other_robot() -> Result<Option<Robot<'static>>, Error> {
    const START: *const u8 = 0x0808_0000 as _;
    const BYTES: usize = 512 << 10;
    // SAFETY: this is flash, which can always be read and does not change.
    match Model::open(unsafe { core::slice::from_raw_parts(START, BYTES) }) {
        Err(Error::NotAModel) => Ok(None),
        opened => Ok(opened?.robot()),
    }
}

/// Logs the stack's high-water mark, and ends the program with success or the error.
pub fn finish(result: Result<(), Error>) -> ! {
    defmt::println!("stack: {} bytes", stack_used());
    if let Err(error) = result {
        defmt::error!("{}", error);
    }
    semihosting::process::exit(i32::from(result.is_err()))
}

/// `cortex-m-rt` paints the stack at reset, so the first word that has changed is the deepest.
fn stack_used() -> usize {
    unsafe extern "C" {
        static _stack_end: u32;
        static _stack_start: u32;
    }
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    // SAFETY: the addresses are aligned words of RAM, and are only read.
    let painted = |address: &usize| unsafe { (*address as *const u32).read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE;
    top - (bottom..top).step_by(4).find(|address| !painted(address)).unwrap_or(top)
}

/// Logs a panic and ends the program.
pub fn fail(info: &core::panic::PanicInfo) -> ! {
    defmt::error!("panic at line {}", info.location().map(core::panic::Location::line));
    semihosting::process::exit(1)
}
