//! Whether poses are clear, one in each lane.

use standoff_core::Error;

use super::cells::least_gap;
use super::setting::{Pair, Setting};
use super::sweep::{Doubt, Level, Sweep, Task};
use super::worker::Worker;
use crate::lanes::{Lanes, set_bits};

impl<L: Lanes<N> + 'static, const N: usize> Worker<L, N> {
    #[inline(always)]
    pub(super) fn poses(
        &mut self,
        setting: &Setting,
        poses: &[f32],
        clear: &mut [bool],
    ) -> Result<(), Error> {
        let joints = setting.exact.robot.joint_count();
        for (block, clear) in clear.chunks_mut(N).enumerate() {
            // Lanes beyond the last pose repeat it.
            let last = clear.len() - 1;
            let pose = |lane: usize| &poses[(block * N + lane.min(last)) * joints..][..joints];
            for lane in 0..N {
                self.postures
                    .positions
                    .iter_mut()
                    .zip(pose(lane))
                    .for_each(|(lanes, &position)| lanes[lane] = position);
            }
            // The bits of sizes are in the same order as the sizes, with NaN above them all.
            let largest = |joint: usize| {
                self.postures.positions[joint]
                    .iter()
                    .fold(0, |most, it| it.abs().to_bits().max(most))
            };
            let rounding = setting.exact.rounding(|joint| f32::from_bits(largest(joint)))?;
            self.postures.pose::<false>(&setting.rig, |_| [0.0; N]);
            self.lists.clear();
            let alive = if setting.is_always_blocked { 0 } else { (1 << clear.len()) - 1 };
            let mut sweep = Sweep::<L, N, false> {
                setting,
                frames: &self.postures.frames,
                lists: &mut self.lists,
                rounding,
                ends: [&[]; 2],
                half: 0.0,
                may_cut: false,
                alive,
            };
            sweep.obstacles();
            sweep.itself();
            sweep.balls();
            while let Some((index, lanes)) = sweep.lists.tabled.pop() {
                let (pair, table) = (Pair::Own(index), &setting.rig.pairs[index as usize].table);
                let (Some(table), Some(margin)) = (table, setting.own_margins[index as usize])
                else {
                    continue;
                };
                let mut filler = |ranges: &[_], floor| {
                    least_gap(setting, pair, ranges, floor, &mut self.of_cell)
                };
                let mut open = 0;
                for lane in set_bits(lanes & sweep.alive) {
                    let position = |joint: usize| self.postures.positions[joint][lane];
                    if !table.is_above(position, margin.max(0.0), &mut filler) {
                        let level = table.suspects(position).map(Level::Suspects);
                        sweep.lists.narrow.extend(level.map(|level| Task {
                            pair,
                            level,
                            lanes: 1 << lane,
                            margin,
                        }));
                        open |= 1 << lane;
                    }
                }
                if open != 0 {
                    sweep.lists.add(Task { pair, level: Level::Whole, lanes: open, margin });
                }
            }
            sweep.hulls();
            let mut alive = sweep.alive;
            for &Doubt { pair, lanes, margin } in &self.lists.doubts {
                for lane in set_bits(lanes & alive) {
                    if !setting.exact.is_clear(
                        (setting.items(pair), margin),
                        pose(lane),
                        &mut self.slots,
                    )? {
                        alive &= !(1 << lane);
                    }
                }
            }
            clear.iter_mut().enumerate().for_each(|(lane, clear)| *clear = alive >> lane & 1 == 1);
        }
        Ok(())
    }
}
