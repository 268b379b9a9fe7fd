//! Whether poses are clear, one in each lane.

use standoff_core::Error;

use super::Worker;
use super::bounds::bounds;
use super::kinematics::of_lane;
use crate::lanes::{Lanes, set_bits};

impl<L: Lanes<N>, const N: usize> Worker<'_, L, N> {
    #[inline(always)]
    pub(super) fn poses(&mut self, poses: &[f32], clear: &mut [bool]) -> Result<(), Error> {
        let (plan, joints) = (self.plan, self.plan.robot.joint_count());
        for (block, clear) in clear.chunks_mut(N).enumerate() {
            let pose = |lane: usize| &poses[(block * N + lane) * joints..][..joints];
            for lane in 0..clear.len() {
                self.posture
                    .positions
                    .iter_mut()
                    .zip(pose(lane))
                    .for_each(|(lanes, &position)| lanes[lane] = position);
            }
            self.posture.pose(plan);
            let mut still_clear = (1u32 << clear.len()) - 1;
            for (pair, table) in plan.pairs.iter().zip(self.tables) {
                let enough = pair.margin + self.rounding;
                let Some((gaps, directions)) = bounds(plan, &self.posture, pair, enough) else {
                    continue;
                };
                for lane in set_bits(still_clear & !L::splat(enough).below(gaps).bits()) {
                    let posture = &self.posture;
                    if let Some(table) = table
                        && table.gap(
                            |joint| posture.positions[joint][lane],
                            pair,
                            &mut self.solver,
                        )? > pair.margin
                    {
                        continue;
                    }
                    if !self.solver.is_clear(
                        pair,
                        #[inline(always)]
                        |frame| posture.frame(frame, lane),
                        of_lane(directions, lane),
                    )? {
                        still_clear &= !(1 << lane);
                    }
                }
            }
            for (lane, clear) in clear.iter_mut().enumerate() {
                *clear = still_clear >> lane & 1 == 1
                    && (!plan.has_unlisted_obstacles
                        || self
                            .solver
                            .checker()
                            .first_within(pose(lane), plan.margin, &plan.scope.without_itself())?
                            .is_none());
            }
        }
        Ok(())
    }
}
