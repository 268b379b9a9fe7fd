//! standoff for C and C++. `include/standoff.h` is generated from this crate, and states the contract
//! that every `unsafe` block here relies on: a pointer that is not null points at what it says.

#![no_std]

mod bodies;
mod governor;
mod items;
mod list;
mod map;
mod memory;
mod monitor;
mod names;
mod robot;
mod rules;
mod scope;
mod shape;
mod status;

// Only the header uses these.
pub use monitor::{
    STANDOFF_BYTES_PER_PAIR, STANDOFF_GUARD_BYTES_PER_LINK, STANDOFF_GUARD_FIXED_BYTES,
};

/// No query can panic; `firmware-example` proves that by linking. A static library needs a handler all
/// the same.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
