//! Counts what a piece of code costs: instructions under QEMU's `-icount`, and cycles on a board.

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::{SYST, syst::SystClkSource};

/// SysTick counts down through 24 bits.
const TICKS: u32 = 0x00ff_ffff;

/// How often SysTick has reached zero, which it does every tenth of a second at 168 MHz.
static LAPS: AtomicU32 = AtomicU32::new(0);

#[cortex_m_rt::exception]
fn SysTick() {
    LAPS.store(LAPS.load(Relaxed) + 1, Relaxed);
}

/// SysTick, with its rate measured against a run of `nop`s.
#[derive(Clone, Copy)]
pub struct Clock {
    ticks_per_million: u64,
}

impl Clock {
    /// Starts SysTick. On a board, it first brings the core to its full speed.
    pub fn start() -> Self {
        #[cfg(not(feature = "qemu"))]
        run_at_168_mhz();
        let mut timer = defmt::unwrap!(cortex_m::Peripherals::take()).SYST;
        timer.set_clock_source(SystClkSource::Core);
        timer.set_reload(TICKS);
        timer.clear_current();
        timer.enable_interrupt();
        timer.enable_counter();
        // On a board a tick is a cycle already.
        Self {
            ticks_per_million: if cfg!(feature = "qemu") {
                ticks(a_million_instructions).0
            } else {
                1_000_000
            },
        }
    }

    /// Runs `work`, and gives its cost and its result.
    pub fn cost<T>(self, work: impl FnOnce() -> T) -> (u32, T) {
        let (spent, result) = ticks(work);
        ((spent * 1_000_000 / self.ticks_per_million) as u32, result)
    }
}

/// The mean and the largest of some costs.
#[derive(Default)]
pub struct Tally {
    total: u64,
    pub count: u32,
    pub worst: u32,
}

impl Tally {
    pub fn add(&mut self, cost: u32) {
        *self = Self {
            total: self.total + u64::from(cost),
            count: self.count + 1,
            worst: self.worst.max(cost),
        };
    }

    pub fn mean(&self) -> u64 {
        self.total / u64::from(self.count.max(1))
    }
}

fn ticks<T>(work: impl FnOnce() -> T) -> (u64, T) {
    let start = now();
    let result = black_box(work());
    (now() - start, result)
}

/// Ticks since the start. A lap that ends between the two readings makes it read again.
#[inline(always)]
fn now() -> u64 {
    loop {
        let (laps, left) = (LAPS.load(Relaxed), SYST::get_current());
        if laps == LAPS.load(Relaxed) {
            return u64::from(laps) << 24 | u64::from(left.wrapping_neg() & TICKS);
        }
    }
}

/// 10,000 rounds of 98 `nop`s, a subtraction and a branch.
#[inline(never)]
fn a_million_instructions() {
    // SAFETY: the loop changes only its own counter.
    unsafe {
        core::arch::asm!("2:", ".rept 98", "nop", ".endr", "subs {0}, #1", "bne 2b", inout(reg) 10_000 => _)
    }
}

/// An STM32F405 starts at 16 MHz, where flash has no wait states and so seems faster than it is. This
/// runs it from its internal oscillator at 168 MHz, with the five wait states that this takes. The
/// registers are those of ST's reference manual RM0090, chapters 3 and 7.
#[cfg(not(feature = "qemu"))]
fn run_at_168_mhz() {
    const FLASH_ACR: *mut u32 = 0x4002_3c00 as _;
    const RCC_CR: *mut u32 = 0x4002_3800 as _;
    const RCC_PLLCFGR: *mut u32 = 0x4002_3804 as _;
    const RCC_CFGR: *mut u32 = 0x4002_3808 as _;

    const FIVE_WAIT_STATES_WITH_CACHES: u32 = 5 | 0b111 << 8;
    /// 16 MHz / 8 × 168 / 2 for the core, and / 7 for USB. Bit 29 is reserved, and is set at reset.
    const PLL_AT_168_MHZ: u32 = 8 | 168 << 6 | 7 << 24 | 1 << 29;
    const PLL_ON: u32 = 1 << 24;
    const PLL_READY: u32 = 1 << 25;
    /// The two peripheral buses may run at a quarter and a half of the core's speed.
    const BUS_DIVIDERS: u32 = 0b101 << 10 | 0b100 << 13;
    const FROM_PLL: u32 = 0b10;

    // SAFETY: these are the chip's own registers, and nothing else uses them.
    unsafe {
        FLASH_ACR.write_volatile(FIVE_WAIT_STATES_WITH_CACHES);
        RCC_PLLCFGR.write_volatile(PLL_AT_168_MHZ);
        RCC_CR.write_volatile(RCC_CR.read_volatile() | PLL_ON);
        while RCC_CR.read_volatile() & PLL_READY == 0 {}
        RCC_CFGR.write_volatile(BUS_DIVIDERS);
        RCC_CFGR.write_volatile(BUS_DIVIDERS | FROM_PLL);
        while RCC_CFGR.read_volatile() >> 2 & 0b11 != FROM_PLL {}
    }
}
