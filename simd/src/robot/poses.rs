//! Whether poses are clear, one in each lane.

use standoff_core::{Error, Vec3};

use super::setting::{Pair, Setting};
use super::sweep::Sweep;
use super::table::Filler;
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
            self.postures.pose::<false>(&setting.rig, |_| 0.0);
            self.lists.doubts.clear();
            self.tabled.clear();
            let alive = if setting.is_always_blocked { 0 } else { (1 << clear.len()) - 1 };
            let mut sweep = Sweep::<L, N, false> {
                setting,
                frames: &self.postures.frames,
                lists: &mut self.lists,
                rounding,
                ends: [&[]; 2],
                squared: 0.0,
                whole_bend: 0.0,
                may_cut: false,
                unvouched: alive,
                alive,
            };
            sweep.obstacles();
            sweep.itself(&mut self.tabled);
            let mut alive = sweep.alive;

            for place in 0..self.tabled.len() {
                let (index, lanes) = self.tabled[place];
                let (pair, table) = (Pair::Own(index), &setting.rig.pairs[index as usize].table);
                let (Some(table), Some(margin)) = (table, setting.own_margins[index as usize])
                else {
                    continue;
                };
                for lane in set_bits(lanes & alive) {
                    let mut filler = Filler {
                        exact: &setting.exact,
                        pair: setting.items(pair).0,
                        slots: &mut self.slots,
                    };
                    if !table.is_above(
                        |joint| self.postures.positions[joint][lane],
                        margin.max(0.0),
                        &mut filler,
                    )? && !self.is_clear(
                        setting,
                        (pair, margin, Vec3::ZERO),
                        (lane, [pose(lane); 2], 0.0),
                        rounding,
                    )? {
                        alive &= !(1 << lane);
                    }
                }
            }
            for place in 0..self.lists.doubts.len() {
                let doubt = self.lists.doubts[place];
                for lane in set_bits(doubt.lanes & alive) {
                    let hint = if doubt.lanes.count_ones() == 1 { doubt.hint } else { Vec3::ZERO };
                    if !self.is_clear(
                        setting,
                        (doubt.pair, doubt.margin, hint),
                        (lane, [pose(lane); 2], 0.0),
                        rounding,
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
