//! Whether straight paths in joint space are clear.
//!
//! A path is cut into as many stretches as there are lanes, and posed at the middle of each. A pair is
//! clear along a stretch if its gap there is more than it can move in half of it. Where a pair's gap is
//! too small for that, the stretch is cut again. Where its volumes are too rough for any cut to help,
//! core proves the stretch for that pair alone.

use alloc::vec::Vec;
use core::ops::Range;

use standoff_core::Error;

use super::Worker;
use super::bounds::bounds;
use super::kinematics::of_lane;
use crate::lanes::{Lanes, set_bits};

/// A stretch is cut again only while a pair moves more than this share of its capsule's radius in half
/// of it. Below that, it is the capsule that is too rough, and not the stretch.
const FINEST: f32 = 0.25;

/// Paths of more stretches than this are left to core, whose steps are as long as the gaps allow.
const MOST_STRETCHES: f32 = 4096.0;

/// For a scope with more obstacles than are listed.
const MOST_POSES: u32 = 1 << 20;

#[derive(Default)]
pub(super) struct Scratch {
    /// For each chain, over the whole path.
    speeds: Vec<f32>,
    /// The stretches that wait to be cut: where each starts, its length, and its pairs in `listed`.
    waiting: Vec<(f32, f32, Range<usize>)>,
    listed: Vec<u32>,
    /// The pairs of one cut that some lanes left undecided, with those lanes.
    undecided: Vec<(u32, u32)>,
    /// The stretches that core must prove, each for one pair.
    exact: Vec<(u32, Range<f32>)>,
}

impl<L: Lanes<N>, const N: usize> Worker<'_, L, N> {
    #[inline(always)]
    pub(super) fn motions(&mut self, ends: [&[f32]; 2], clear: &mut [bool]) -> Result<(), Error> {
        let (plan, joints) = (self.plan, self.plan.robot.joint_count());
        self.paths.speeds.resize(plan.chains.len(), 0.0);
        for (index, clear) in clear.iter_mut().enumerate() {
            let ends @ [from, to] = ends.map(|poses| &poses[index * joints..][..joints]);
            *clear = self.may_be_clear(ends)? && self.is_exactly_clear(ends)?;
            if *clear && plan.has_unlisted_obstacles {
                let motion = self.solver.checker().check_motion(
                    from,
                    to,
                    plan.margin,
                    &plan.scope.without_itself(),
                    MOST_POSES,
                )?;
                *clear = motion.is_clear();
            }
        }
        Ok(())
    }

    /// Proves what the volumes can, and lists the rest in `exact`. False if it meets a pose that is not clear.
    #[inline(always)]
    fn may_be_clear(&mut self, [from, to]: [&[f32]; 2]) -> Result<bool, Error> {
        let (plan, paths) = (self.plan, &mut self.paths);
        plan.speeds([from, to], &mut paths.speeds);
        paths.exact.clear();
        paths.waiting.clear();
        paths.listed.truncate(plan.pairs.len());
        paths.listed.extend(paths.listed.len() as u32..plan.pairs.len() as u32);
        paths.waiting.push((0.0, 1.0, 0..plan.pairs.len()));
        while let Some((start, whole, pairs)) = paths.waiting.pop() {
            // These are all powers of two and their multiples, and so exact.
            let length = whole / N as f32;
            let shares: [f32; N] =
                core::array::from_fn(|lane| start + length * (lane as f32 + 0.5));
            for ((lanes, &from), &to) in self.posture.positions.iter_mut().zip(from).zip(to) {
                *lanes = (L::splat(from) + L::splat(to - from) * L::load(&shares)).store();
            }
            self.posture.pose(plan);
            paths.undecided.clear();
            for &index in &paths.listed[pairs] {
                let (pair, posture) = (&plan.pairs[index as usize], &self.posture);
                let (floor, moved) =
                    (pair.margin + self.rounding, 0.5 * length * paths.speeds[pair.chain]);
                let Some((gaps, directions)) = bounds(plan, posture, pair, floor + moved) else {
                    continue;
                };
                let can_cut = length * MOST_STRETCHES > 1.0
                    && moved > FINEST * posture.sizes[pair.first].radius;
                let (mut to_cut, mut worst) = (0, None::<(usize, f32)>);
                for lane in set_bits(((1 << N) - 1) & !L::splat(floor + moved).below(gaps).bits()) {
                    let mut gap = gaps.store()[lane].max(f32::MIN);
                    if let Some(table) = &self.tables[index as usize] {
                        gap = gap.max(table.gap(
                            |joint| posture.positions[joint][lane],
                            pair,
                            &mut self.solver,
                        )?);
                    }
                    if gap > floor + moved {
                        continue;
                    } else if can_cut && gap > floor + 0.5 * moved / N as f32 {
                        to_cut |= 1 << lane;
                        continue;
                    }
                    let stretch = start + length * lane as f32..start + length * (lane + 1) as f32;
                    match paths.exact.last_mut() {
                        Some((last, joined)) if *last == index && joined.end == stretch.start => {
                            joined.end = stretch.end
                        }
                        _ => paths.exact.push((index, stretch)),
                    }
                    if gap < worst.map_or(floor, |worst| worst.1) {
                        worst = Some((lane, gap));
                    }
                }
                // One look at the likeliest pose often ends a path that is blocked, where a proof would
                // first creep up to the contact.
                if let Some((lane, _)) = worst.filter(|_| whole == 1.0)
                    && !self.solver.is_clear(
                        pair,
                        #[inline(always)]
                        |frame| posture.frame(frame, lane),
                        of_lane(directions, lane),
                    )?
                {
                    return Ok(false);
                }
                if to_cut != 0 {
                    paths.undecided.push((index, to_cut));
                }
            }
            for lane in set_bits(paths.undecided.iter().fold(0, |lanes, pair| lanes | pair.1)) {
                let first = paths.listed.len();
                paths.listed.extend(
                    paths
                        .undecided
                        .iter()
                        .filter(|pair| pair.1 >> lane & 1 == 1)
                        .map(|pair| pair.0),
                );
                paths.waiting.push((
                    start + length * lane as f32,
                    length,
                    first..paths.listed.len(),
                ));
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn is_exactly_clear(&mut self, ends: [&[f32]; 2]) -> Result<bool, Error> {
        let exact = &mut self.paths.exact;
        exact.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.start.total_cmp(&b.1.start)));
        // One of core's steps usually covers a short gap between two stretches for nothing.
        exact.dedup_by(|next, (pair, joined)| {
            let is_near = next.0 == *pair && next.1.start - joined.end <= 1.0 / N as f32;
            if is_near {
                joined.end = next.1.end;
            }
            is_near
        });
        for (pair, stretch) in exact.drain(..) {
            if !self.solver.stays_clear(&self.plan.pairs[pair as usize], ends, stretch)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
