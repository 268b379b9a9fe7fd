//! One thread's lists, which it keeps from call to call so that a call allocates nothing.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use standoff_core::robot::Slot;

use super::kinematics::Postures;
use super::setting::{Pair, Setting};
use super::sweep::{Lists, Task};
use crate::lanes::Lanes;

/// A stretch of a path that core must prove for one pair.
pub(super) struct Stretch {
    pub pair: Pair,
    pub shares: Range<f32>,
}

/// Stretches of one length, one in each lane, and the tasks that are open in them.
pub(super) struct Cut<const N: usize> {
    pub starts: [f32; N],
    pub length: f32,
    pub tasks: Range<usize>,
}

pub(super) struct Worker<L, const N: usize> {
    pub postures: Postures<L, N>,
    /// For working out the cells of tables.
    pub of_cell: Postures<L, N>,
    pub slots: Vec<Slot>,
    pub lists: Lists,
    pub cuts: Vec<Cut<N>>,
    pub tasks: Vec<Task>,
    pub stretches: Vec<Stretch>,
    pub shares: Vec<Range<f32>>,
}

#[cfg(feature = "std")]
std::thread_local! {
    static IDLE: core::cell::Cell<Option<Box<dyn core::any::Any>>> = const { core::cell::Cell::new(None) };
}

impl<L: Lanes<N> + 'static, const N: usize> Worker<L, N> {
    /// Runs `work` with this thread's worker, in code that may use the lanes.
    #[inline(always)]
    pub fn with<T>(setting: &Setting, work: impl FnOnce(&mut Self) -> T) -> T {
        #[cfg(feature = "std")]
        let mut worker =
            IDLE.take().and_then(|idle| idle.downcast().ok()).unwrap_or_else(Self::new);
        #[cfg(not(feature = "std"))]
        let mut worker = Self::new();
        let robot = setting.exact.robot;
        worker.slots.resize(robot.slots_needed(), Slot::EMPTY);
        let outcome = L::run(
            #[inline(always)]
            || {
                worker.postures.prepare(&setting.rig, robot.joint_count(), setting.base_axes);
                work(&mut worker)
            },
        );
        #[cfg(feature = "std")]
        IDLE.set(Some(worker));
        outcome
    }

    fn new() -> Box<Self> {
        Box::new(Self {
            postures: Postures::new(),
            slots: Vec::new(),
            of_cell: Postures::new(),
            lists: Lists::default(),
            cuts: Vec::new(),
            tasks: Vec::new(),
            stretches: Vec::new(),
            shares: Vec::new(),
        })
    }
}
