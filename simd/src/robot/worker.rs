//! One thread's lists, which it keeps from call to call so that a call allocates nothing.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use standoff_core::internal::robots::{Queue, Rounding};
use standoff_core::robot::Slot;
use standoff_core::{Error, Vec3};

use super::kinematics::Postures;
use super::setting::{Pair, Setting};
use super::sweep::{Lists, Task};
use crate::lanes::Lanes;

/// A stretch of a path that the exact solver must prove for one pair.
pub(super) struct Stretch {
    pub pair: Pair,
    pub margin: f32,
    pub shares: Range<f32>,
    pub hint: Vec3,
}

/// Stretches of one length, one in each lane, and the tasks that are open in them.
pub(super) struct Cut<const N: usize> {
    pub starts: [f32; N],
    pub length: f32,
    pub tasks: Range<usize>,
}

pub(super) struct Worker<L, const N: usize> {
    pub postures: Postures<L, N>,
    pub slots: Vec<Slot>,
    pub queue: Queue,
    pub lists: Lists,
    /// Pairs that have a table, with their open lanes.
    pub tabled: Vec<(u32, u32)>,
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
                worker.postures.prepare(
                    &setting.rig,
                    robot.joint_count(),
                    setting.exact.base_axes(),
                );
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
            queue: Queue::default(),
            lists: Lists::new(),
            tabled: Vec::new(),
            cuts: Vec::new(),
            tasks: Vec::new(),
            stretches: Vec::new(),
            shares: Vec::new(),
        })
    }

    /// The exact solver's answer for one pair in one lane, which is `share` of the way between `ends`.
    #[inline(always)]
    pub fn is_clear(
        &mut self,
        setting: &Setting,
        (pair, margin, hint): (Pair, f32, Vec3),
        (lane, ends, share): (usize, [&[f32]; 2], f32),
        rounding: Rounding,
    ) -> Result<bool, Error> {
        let (items, [a, b]) = setting.items(pair);
        let frames = [
            (a, self.postures.frames[a].of_lane(lane)),
            (b, self.postures.frames[b].of_lane(lane)),
        ];
        match setting.exact.is_clear_in_lane(
            (items, margin),
            frames,
            hint,
            rounding,
            &mut self.slots,
        )? {
            Some(is_clear) => Ok(is_clear),
            None => setting.exact.is_clear((items, margin), ends, share, &mut self.slots),
        }
    }
}
