//! Whether a straight path in joint space is clear.
//!
//! The path is cut into as many stretches as there are lanes, so the first sweep looks for a collision
//! along all of it. Stretches in which a ball moves too far are cut again. What the lanes cannot
//! decide is left to the last, when core proves those stretches for those pairs alone.

use core::ops::Range;

use standoff_core::Error;
use standoff_core::internal::robots::Rounding;

use super::cells::least_gap;
use super::setting::{Pair, Setting};
use super::sweep::{Level, Sweep, Task};
use super::worker::{Cut, Stretch, Worker};
use crate::lanes::{Lanes, set_bits};

/// A stretch is cut into this many. Two of them then fill eight lanes.
const PIECES: usize = 4;

/// No stretch is cut once it is this share of the path. Core's strides are as long as the gaps allow.
const SHORTEST: f32 = 1.0 / 1024.0;

/// What a table leaves open is cut into at least this many stretches.
const FEWEST_PIECES: f32 = 2.0;

/// Stretches of one pair that are no farther apart than this are proven in one go.
const JOINED: f32 = 1.0 / 16.0;

impl<L: Lanes<N> + 'static, const N: usize> Worker<L, N> {
    #[inline(always)]
    pub(super) fn motion(
        &mut self,
        setting: &Setting,
        ends @ [from, to]: [&[f32]; 2],
    ) -> Result<bool, Error> {
        // A NaN must not be lost in taking the larger.
        let rounding = setting.exact.rounding(|joint| {
            from[joint].abs().max(to[joint].abs()) + 0.0 * (from[joint] + to[joint])
        })?;
        if setting.is_always_blocked {
            return Ok(false);
        }
        self.cuts.clear();
        self.tasks.clear();
        self.stretches.clear();
        // These are all powers of two and their multiples, and so exact.
        let length = 1.0 / N as f32;
        let mut next = Some(Cut {
            starts: core::array::from_fn(|lane| lane as f32 * length),
            length,
            tasks: 0..0,
        });
        while let Some(cut) = next.take().or_else(|| self.cuts.pop()) {
            if !self.sweep(setting, ends, &cut, rounding) {
                return Ok(false);
            }
            self.cut_finer(&cut);
            if !self.lists.tabled.is_empty() {
                self.look_up(setting, ends, rounding);
            }
        }
        if self.stretches.is_empty() { Ok(true) } else { self.finish(setting, ends) }
    }

    /// Runs a cut's tasks, or every pair if it has none. False if it meets a pose that is not clear.
    #[inline(always)]
    fn sweep(
        &mut self,
        setting: &Setting,
        ends @ [from, to]: [&[f32]; 2],
        cut: &Cut<N>,
        rounding: Rounding,
    ) -> bool {
        let (half, rig) = (0.5 * cut.length, &setting.rig);
        let shares = L::load(&cut.starts) + L::splat(half);
        for ((lanes, &from), &to) in self.postures.positions.iter_mut().zip(from).zip(to) {
            *lanes = (L::splat(from) + L::splat(to - from) * shares).store();
        }
        self.postures.pose::<true>(rig, |joint| [(to[joint] - from[joint]) * half; N]);
        self.lists.clear();
        let mut sweep = Sweep::<L, N, true> {
            setting,
            frames: &self.postures.frames,
            lists: &mut self.lists,
            rounding,
            ends,
            half,
            may_cut: cut.length > SHORTEST,
            alive: (1 << N) - 1,
        };
        if cut.tasks.is_empty() {
            if sweep.is_blocked_again() {
                return false;
            }
            sweep.obstacles();
            if sweep.alive == 0 {
                return false;
            }
            sweep.itself();
        }
        self.tasks[cut.tasks.clone()].iter().for_each(|&task| sweep.lists.add(task));
        sweep.balls();
        sweep.hulls();
        if sweep.alive == 0 {
            return false;
        }
        for doubt in &self.lists.doubts {
            for start in set_bits(doubt.lanes).map(|lane| cut.starts[lane]) {
                self.stretches
                    .push(Stretch { pair: doubt.pair, shares: start..start + cut.length });
            }
        }
        true
    }

    /// Makes cuts of the stretches that the last sweep left as too long.
    #[inline(always)]
    fn cut_finer(&mut self, cut: &Cut<N>) {
        let mut open = self.lists.finer.iter().fold(0, |lanes, task| lanes | task.lanes);
        let length = cut.length / PIECES as f32;
        while open != 0 {
            // For each group of new lanes, the bit of the old lane that it divides.
            let (mut starts, mut sources) = ([1.0 - length; N], [0; N]);
            for (starts, source) in starts.chunks_exact_mut(PIECES).zip(&mut sources) {
                if open != 0 {
                    let start = cut.starts[open.trailing_zeros() as usize];
                    starts
                        .iter_mut()
                        .zip(0..)
                        .for_each(|(own, piece)| *own = start + length * piece as f32);
                    (*source, open) = (open & open.wrapping_neg(), open & (open - 1));
                }
            }
            let first = self.tasks.len();
            for task in &self.lists.finer {
                let group = |group: usize| {
                    if task.lanes & sources[group] != 0 {
                        ((1 << PIECES) - 1) << (group * PIECES)
                    } else {
                        0
                    }
                };
                let lanes = (0..N / PIECES).map(group).sum();
                if lanes != 0 {
                    self.tasks.push(Task { lanes, ..*task });
                }
            }
            self.cuts.push(Cut { starts, length, tasks: first..self.tasks.len() });
        }
    }

    /// Makes cuts of the stretches that the tables do not prove.
    #[inline(never)]
    fn look_up(&mut self, setting: &Setting, ends: [&[f32]; 2], rounding: Rounding) {
        for (index, _) in self.lists.tabled.drain(..) {
            let (pair, table) = (Pair::Own(index), &setting.rig.pairs[index as usize].table);
            let (Some(table), Some(margin)) = (table, setting.own_margins[index as usize]) else {
                continue;
            };
            let mut filler =
                |ranges: &[_], floor| least_gap(setting, pair, ranges, floor, &mut self.of_cell);
            table.undecided(ends, margin.max(0.0) + rounding.slop, &mut filler, &mut self.shares);
            for (starts, length, count) in self.shares.drain(..).flat_map(stretches_over::<N>) {
                let (first, [from, to]) = (self.tasks.len(), ends);
                for (lane, start) in starts.iter().enumerate().take(count) {
                    let share = start + 0.5 * length;
                    let suspects =
                        table.suspects(|joint| from[joint] + (to[joint] - from[joint]) * share);
                    let task = |nodes| Task {
                        pair,
                        level: Level::Suspects(nodes),
                        lanes: 1 << lane,
                        margin,
                    };
                    self.tasks.extend(suspects.map(task));
                }
                self.tasks.push(Task {
                    pair,
                    level: Level::Whole,
                    lanes: (1 << count) - 1,
                    margin,
                });
                self.cuts.push(Cut { starts, length, tasks: first..self.tasks.len() });
            }
        }
    }

    /// Has core prove the stretches that are left.
    #[inline(never)]
    fn finish(&mut self, setting: &Setting, ends: [&[f32]; 2]) -> Result<bool, Error> {
        self.stretches.sort_unstable_by(|a, b| {
            a.pair.cmp(&b.pair).then(a.shares.start.total_cmp(&b.shares.start))
        });
        self.stretches.dedup_by(|next, joined| {
            let is_near =
                next.pair == joined.pair && next.shares.start - joined.shares.end <= JOINED;
            if is_near {
                joined.shares.end = next.shares.end.max(joined.shares.end);
            }
            is_near
        });
        for Stretch { pair, shares } in self.stretches.drain(..) {
            if !setting.exact.stays_clear(setting.items(pair), ends, shares, &mut self.slots)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// A few stretches that cover some shares of a path, in lanes: their starts, their length, and how many
/// lanes they fill. The length is a power of two.
fn stretches_over<const N: usize>(
    shares: Range<f32>,
) -> impl Iterator<Item = ([f32; N], f32, usize)> {
    let in_path = (FEWEST_PIECES / (shares.end - shares.start).max(SHORTEST)) as usize;
    let in_path = in_path.next_power_of_two().max(N);
    let place = |share: f32| ((share * in_path as f32) as usize).min(in_path - 1);
    let (last, length) = (place(shares.end), 1.0 / in_path as f32);
    (place(shares.start)..=last).step_by(N).map(move |first| {
        let starts = core::array::from_fn(|lane| (first + lane).min(last) as f32 * length);
        (starts, length, (last - first + 1).min(N))
    })
}
