//! Counts the instructions of a self-collision check, and compares many answers with the host's.
//!
//! Under QEMU's `-icount`, SysTick advances with the instructions run. On a board the same numbers
//! come out in cycles.

#![no_std]
#![no_main]

use core::hint::black_box;

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use standoff_core::Error;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_firmware_example::panda;

#[path = "../same_bits.rs"]
mod same_bits;
use same_bits::{EXPECTED, MARGIN, POSES, Random, WRIST};

/// SysTick counts down through 24 bits.
const TICKS: u32 = 0x00ff_ffff;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut timer = defmt::unwrap!(cortex_m::Peripherals::take()).SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(TICKS);
    timer.clear_current();
    timer.enable_counter();
    standoff_firmware_example::finish(run())
}

fn run() -> Result<(), Error> {
    let mut storage = [Slot::EMPTY; panda::SLOTS];
    let mut checker = Checker::new(&panda::ROBOT, &mut storage)?;
    // Excusing the two wrist pairs leaves exactly the SRDF's.
    let (as_srdf, with_wrist) = (Scope::itself().excusing(&WRIST), Scope::itself());
    measure("check", |joints| {
        checker.first_within(joints, MARGIN, &as_srdf).map(|pair| pair.is_some())
    })?;
    measure("check with the wrist pairs", |joints| {
        checker.first_within(joints, MARGIN, &with_wrist).map(|pair| pair.is_some())
    })?;
    measure("clearance", |joints| {
        checker
            .clearance(joints, &as_srdf)
            .map(|nearest| nearest.is_some_and(|nearest| nearest.separation.lower <= MARGIN))
    })?;

    for (found, (name, expected)) in same_bits::digests()?.into_iter().zip(EXPECTED) {
        defmt::assert!(
            found == expected,
            "the digest of {} is {:#x}, and the host's is {:#x}",
            name,
            found,
            expected
        );
    }
    defmt::println!(
        "same bits as the host: robot, separations, rays, pairs, masses and a BSP tree"
    );
    Ok(())
}

fn measure(name: &str, mut query: impl FnMut(&[f32]) -> Result<bool, Error>) -> Result<(), Error> {
    let (million, ()) = ticks(a_million_instructions);
    let (mut random, mut total, mut worst, mut within) = (Random(1), 0, 0, 0);
    for _ in 0..POSES {
        let joints = random.joints(&panda::ROBOT);
        let (spent, answer) = ticks(|| query(black_box(&joints)));
        (total, worst, within) = (total + spent, worst.max(spent), within + u32::from(answer?));
    }
    let (mean, worst) =
        (total * 1_000_000 / million / u64::from(POSES), worst * 1_000_000 / million);
    defmt::println!(
        "instructions per {}: mean {}, worst {} ({} of {} poses within the margin)",
        name,
        mean,
        worst,
        within,
        POSES
    );
    Ok(())
}

/// 10,000 rounds of 98 `nop`s, a subtraction and a branch.
#[inline(never)]
fn a_million_instructions() {
    // SAFETY: the loop changes only its own counter.
    unsafe {
        core::arch::asm!("2:", ".rept 98", "nop", ".endr", "subs {0}, #1", "bne 2b", inout(reg) 10_000 => _)
    }
}

fn ticks<T>(work: impl FnOnce() -> T) -> (u64, T) {
    let start = SYST::get_current();
    let result = black_box(work());
    ((start.wrapping_sub(SYST::get_current()) & TICKS).into(), result)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
