//! One look at the poses that are in the lanes. Each lane of each pair ends as proven, as certainly
//! blocked, as a stretch to cut finer, or as a doubt for core.
//!
//! It has three stages, each for what the last leaves open: `broad` finds the pairs that are near, `rough`
//! goes down their trees of balls, and `narrow` their trees of hulls. With `MOVES`, each lane is a stretch
//! of one path and is posed at its middle.

use alloc::vec::Vec;

use standoff_core::Vec3;
use standoff_core::internal::robots::Rounding;

use super::gaps::Gap;
use super::kinematics::Frames;
use super::setting::{Pair, Setting};
use crate::lanes::Lanes;

/// What is left to prove of a pair, in some lanes.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub pair: Pair,
    pub level: Level,
    pub lanes: u32,
    pub margin: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Level {
    /// A ball of the moving side, and a box of the still one.
    Balls([u32; 2]),
    /// All of the pair, by its hulls.
    Whole,
    /// Two nodes of its hulls, and the best direction between them so far.
    Hulls { nodes: [u32; 2], direction: Vec3 },
    /// Two pieces that may well collide. They are only looked at, and another task has the proof.
    Suspects([u32; 2]),
}

/// Some lanes of a pair that only core can decide.
#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub pair: Pair,
    pub lanes: u32,
    pub margin: f32,
}

/// How many of the collisions on earlier paths are looked for first. A planner's next move often has one.
const CULPRITS: usize = 12;

#[derive(Default)]
pub(super) struct Lists {
    /// Pairs that blocked earlier paths, and the balls of each side that showed it. They may be those of
    /// another checker, and are only hints.
    pub culprits: Vec<(Pair, [u32; 2])>,
    /// The tasks on balls, and those on hulls, which wait until the balls have found no collision.
    pub rough: Vec<Task>,
    pub narrow: Vec<Task>,
    /// Pairs that have a table, with their open lanes.
    pub tabled: Vec<(u32, u32)>,
    pub finer: Vec<Task>,
    pub doubts: Vec<Doubt>,
    /// Room for the blocks near a link.
    pub near: Vec<u32>,
    /// Room for the pairs of hulls that wait in a descent, each with a direction and its lanes.
    pub nodes: Vec<([u32; 2], Option<Vec3>, u32)>,
}

impl Lists {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.rough.clear();
        self.narrow.clear();
        self.tabled.clear();
        self.finer.clear();
        self.doubts.clear();
    }

    pub fn blame(&mut self, pair: Pair, balls: [u32; 2]) {
        self.culprits.truncate(CULPRITS - 1);
        self.culprits.insert(0, (pair, balls));
    }

    #[inline(always)]
    pub fn add(&mut self, task: Task) {
        if let Level::Balls(_) = task.level { &mut self.rough } else { &mut self.narrow }
            .push(task);
    }
}

pub(super) struct Sweep<'s, L, const N: usize, const MOVES: bool> {
    pub setting: &'s Setting<'s>,
    pub frames: &'s [Frames<L>],
    pub lists: &'s mut Lists,
    pub rounding: Rounding,
    /// The path, and half of a stretch's share of it.
    pub ends: [&'s [f32]; 2],
    pub half: f32,
    pub may_cut: bool,
    /// The lanes that are not known to be blocked. For a path that is all of them or none.
    pub alive: u32,
}

/// The lanes that one test leaves open, as bits.
#[derive(Clone, Copy)]
pub(super) struct Open {
    /// The volumes are too near.
    pub near: u32,
    /// They move too far.
    pub fast: u32,
}

impl<'s, L: Lanes<N>, const N: usize, const MOVES: bool> Sweep<'s, L, N, MOVES> {
    /// What a proof by balls keeps beyond the margin. A path keeps a slop, as core's own check would.
    #[inline(always)]
    pub fn spare(&self) -> f32 {
        self.rounding.gap + if MOVES { self.rounding.slop } else { 0.0 }
    }

    /// How far each joint moves in half of a stretch, if any does.
    #[inline(always)]
    pub fn travel(&self) -> Option<impl Fn(usize) -> f32 + use<'s, L, N, MOVES>> {
        let ([from, to], half) = (self.ends, self.half);
        MOVES.then_some(move |joint: usize| (to[joint] - from[joint]) * half)
    }

    /// The lanes in which a gap may come down to `floor` within the stretch.
    #[inline(always)]
    pub fn unproven(gap: &Gap<L>, floor: f32, bend: f32) -> u32 {
        !if MOVES {
            gap.approach.below((gap.distance - L::splat(floor + bend)) * gap.distance)
        } else {
            L::splat(floor).below(gap.distance)
        }
        .bits()
    }

    /// The same, sorted. A lane counts as fast if its room is more than `worth` times what its motion takes.
    #[inline(always)]
    pub fn open(&self, gap: &Gap<L>, floor: f32, bend: f32, worth: f32, lanes: u32) -> Open {
        let open = lanes & Self::unproven(gap, floor, bend);
        if !(MOVES && self.may_cut) {
            return Open { near: open, fast: 0 };
        }
        let room = (gap.distance - L::splat(floor + worth * bend)) * gap.distance;
        let fast = open & (gap.approach * L::splat(worth)).below(room).bits();
        Open { near: open & !fast, fast }
    }

    #[inline(always)]
    pub fn block(&mut self, lanes: u32) {
        self.alive &= if MOVES && lanes != 0 { 0 } else { !lanes };
    }
}
