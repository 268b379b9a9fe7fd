//! Whether a straight path in joint space is clear.
//!
//! The path is cut into as many stretches as there are lanes, so the first sweep looks for a collision
//! along all of it. Stretches in which a ball moves too far are cut again. What the balls are too rough
//! for is left to the last, when core proves those stretches for those pairs alone.

use standoff_core::internal::robots::Rounding;
use standoff_core::{Error, Vec3};

use super::setting::{Pair, Setting};
use super::sweep::{Sweep, Task};
use super::table::Filler;
use super::worker::{Cut, Stretch, Worker};
use crate::lanes::{Lanes, set_bits};

/// A stretch is cut into this many. Two of them then fill eight lanes.
const PIECES: usize = 4;

/// No stretch is cut once it is this share of the path. Core's strides are as long as the gaps allow.
const SHORTEST: f32 = 1.0 / 1024.0;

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
        self.tabled.clear();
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
        }
        self.finish(setting, ends, rounding)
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
        self.postures.pose::<true>(rig, |joint| (to[joint] - from[joint]) * half);
        self.lists.doubts.clear();
        self.lists.finer.clear();
        let mut sweep = Sweep::<L, N, true> {
            setting,
            frames: &self.postures.frames,
            lists: &mut self.lists,
            rounding,
            ends,
            squared: cut.length * cut.length,
            whole_bend: 0.0,
            may_cut: cut.length > SHORTEST,
            // No surface is crossed on a clear path, so only its start can be inside something.
            unvouched: L::load(&cut.starts).at_most(L::splat(0.0)).bits(),
            alive: (1 << N) - 1,
        };
        if cut.tasks.is_empty() {
            sweep.obstacles();
            if sweep.alive != 0 {
                sweep.whole_bend = 0.25 * rig.whole_bend(ends);
                sweep.itself(&mut self.tabled);
            }
        }
        for &task in &self.tasks[cut.tasks.clone()] {
            sweep.run(task);
        }
        if sweep.alive == 0 {
            return false;
        }
        for doubt in &self.lists.doubts {
            for start in set_bits(doubt.lanes).map(|lane| cut.starts[lane]) {
                let (pair, margin, hint) = (doubt.pair, doubt.margin, doubt.hint);
                self.stretches.push(Stretch {
                    pair,
                    margin,
                    shares: start..start + cut.length,
                    hint,
                });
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

    /// Looks up the pairs that have tables, and has core prove all that is left.
    #[inline(never)]
    fn finish(
        &mut self,
        setting: &Setting,
        ends: [&[f32]; 2],
        rounding: Rounding,
    ) -> Result<bool, Error> {
        let exact = &setting.exact;
        for &(index, _) in &self.tabled {
            let (pair, table) = (Pair::Own(index), &setting.rig.pairs[index as usize].table);
            let (Some(table), Some(margin)) = (table, setting.own_margins[index as usize]) else {
                continue;
            };
            let items = setting.items(pair).0;
            self.shares.clear();
            let mut filler = Filler { exact, pair: items, slots: &mut self.slots };
            table.undecided(
                ends,
                margin.max(0.0) + rounding.slop,
                &mut filler,
                &mut self.shares,
            )?;
            self.stretches.extend(self.shares.drain(..).map(|shares| Stretch {
                pair,
                margin,
                shares,
                hint: Vec3::ZERO,
            }));
        }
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
        for Stretch { pair, margin, shares, hint } in self.stretches.drain(..) {
            if !exact.stays_clear(
                (setting.items(pair).0, margin),
                ends,
                shares,
                hint,
                (&mut self.slots, &mut self.queue),
            )? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
