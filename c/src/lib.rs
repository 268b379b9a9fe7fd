//! standoff for C and C++. `include/standoff.h` is generated from this crate, and states the contract
//! that every `unsafe` block here relies on: a pointer that is not null points at what it says.

#![no_std]

mod items;
mod memory;
mod monitor;
mod robot;
mod scope;
mod status;

// Only the header uses these.
pub use monitor::{STANDOFF_BYTES_PER_PAIR, STANDOFF_MONITOR_FIXED_BYTES};

/// No query can panic; `firmware-example` proves that by linking. A static library needs a handler all
/// the same.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
