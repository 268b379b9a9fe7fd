//! Finds the pairs whose outermost balls are too near to prove anything.

use standoff_core::internal::mesh_contains;
use standoff_core::{Shape, Vec3};

use super::blocks::Block;
use super::gaps::{Gap, Point};
use super::kinematics::of_lane;
use super::rig::Part;
use super::setting::{Pair, Setting};
use super::sweep::{Doubt, Level, Sweep, Task};
use crate::lanes::{Lanes, greatest, least, set_bits};

impl<L: Lanes<N>, const N: usize, const MOVES: bool> Sweep<'_, L, N, MOVES> {
    #[inline(always)]
    fn bend(&self, sides: [(usize, f32); 2]) -> f32 {
        if MOVES { self.half * self.half * self.setting.rig.bend(sides, self.ends) } else { 0.0 }
    }

    /// Whether the balls that blocked an earlier path block this one too.
    #[inline(always)]
    pub fn is_blocked_again(&mut self) -> bool {
        for (place, &(pair, balls)) in self.lists.culprits.iter().enumerate() {
            if self.hits(pair, balls).is_some_and(|lanes| lanes != 0) {
                self.lists.culprits.swap(place, place / 2);
                return true;
            }
        }
        false
    }

    /// The lanes in which the insides of a pair's balls are surely within its margin. `None` if the
    /// setting has no such pair or balls, or if they cannot show that.
    #[inline(always)]
    fn hits(&self, pair: Pair, balls: [u32; 2]) -> Option<u32> {
        let Setting { rig, blocks, own_margins, .. } = self.setting;
        let (offset, margin, reach) = match pair {
            Pair::Outer(place, block) => {
                let (part, block) =
                    (rig.parts.get(place as usize)?, blocks.all.get(block as usize)?);
                let ball = part.balls.get(balls[0] as usize).filter(|_| block.is_exact())?;
                let point = Point::of::<false, N>(&self.frames[part.frame], ball.centre);
                let gap = block.gap::<false, L, N>(point.into::<false, N>(&block.frame));
                let reach = ball.inner + block.radius - block.obstacle.rounding;
                (gap.offset, self.setting.outer_margin(place as usize, block)?, reach)
            }
            Pair::Own(place) => {
                let [a, b] = rig.pairs.get(place as usize)?.sides.map(|part| &rig.parts[part]);
                let (of_a, of_b) =
                    (a.balls.get(balls[0] as usize)?, b.balls.get(balls[1] as usize)?);
                let offset = self.between((a.frame, of_a.centre), (b.frame, of_b.centre)).offset;
                (offset, own_margins[place as usize]?, of_a.inner + of_b.inner)
            }
        };
        let reach = (margin + reach - self.rounding.gap).max(0.0);
        // A depth is for core to allow.
        (margin >= 0.0).then_some(offset.dot(offset).below(L::splat(reach * reach)).bits())
    }

    /// Lists the parts that move near an obstacle. It stops at a collision on a path.
    #[inline(always)]
    pub fn obstacles(&mut self) {
        let Setting { rig, blocks, group_margins, .. } = self.setting;
        // The robot's far end collides most often.
        for (group, &widest) in rig.groups.iter().zip(group_margins).rev() {
            let Some(widest) = widest else { continue };
            let frame = &self.frames[group.frame];
            let point @ Point { at, motion } = Point::of::<MOVES, N>(frame, group.centre);
            let bend = self.bend([(group.frame, group.lever), (0, 0.0)]);
            let floor = widest + self.spare();
            let mut region = [[L::splat(0.0); 3]; 2];
            for (axis, (at, motion)) in
                [(at.x, motion.x), (at.y, motion.y), (at.z, motion.z)].into_iter().enumerate()
            {
                let reach = L::splat(group.radius + floor + bend)
                    + if MOVES { motion.magnitude() } else { L::splat(0.0) };
                region[0][axis] = L::splat(least(at - reach));
                region[1][axis] = L::splat(greatest(at + reach));
            }
            blocks.near(region, &mut self.lists.near);
            for place in 0..self.lists.near.len() {
                let index = self.lists.near[place];
                let block = &blocks.all[index as usize];
                let floor = floor + block.radius + block.obstacle.rounding;
                let gap = block.gap::<MOVES, L, N>(point.into::<MOVES, N>(&block.frame));
                let lanes = self.alive & Self::unproven(&gap, floor + group.radius, bend);
                if lanes == 0 {
                    continue;
                }
                for &place in group.parts.iter().rev() {
                    let (part, mut lanes) = (&rig.parts[place], lanes);
                    let Some(margin) = self.setting.outer_margin(place, block) else { continue };
                    if group.parts.len() > 1 {
                        let point = Point::of::<MOVES, N>(frame, part.balls[0].centre);
                        let gap = block.gap::<MOVES, L, N>(point.into::<MOVES, N>(&block.frame));
                        lanes &= Self::unproven(&gap, floor + part.balls[0].radius, bend);
                    }
                    if lanes != 0 {
                        let pair = Pair::Outer(place as u32, index);
                        let task = Task { pair, level: Level::Balls([0; 2]), lanes, margin };
                        self.probe(part, block, &task);
                        if self.alive == 0 {
                            return;
                        }
                        self.lists.rough.push(task);
                    }
                }
            }
        }
    }

    /// Blocks the lanes in which a few balls or points inside a part show that it is within its margin of a
    /// block.
    #[inline(always)]
    fn probe(&mut self, part: &Part, block: &Block, &Task { pair, lanes, margin, .. }: &Task) {
        let frame = &self.frames[part.frame];
        if block.is_exact() {
            for &ball in &part.probes {
                let hits = self.hits(pair, [ball, 0]).unwrap_or(0);
                self.block(hits);
                if MOVES && hits != 0 {
                    return self.lists.blame(pair, [ball, 0]);
                }
            }
        } else if let Some(Shape::Mesh(mesh)) = &block.obstacle.shape
            && mesh.is_solid()
        {
            if margin < 0.0 {
                return self.lists.doubts.push(Doubt { pair, lanes, margin });
            }
            // Nothing later looks inside a mesh. A clear path crosses no surface, so one lane will do for it.
            let lanes = if MOVES { lanes & lanes.wrapping_neg() } else { lanes };
            let mut inside = 0;
            for &sample in &part.samples {
                let at = Point::of::<false, N>(frame, sample).into::<false, N>(&block.frame).at;
                for lane in set_bits(lanes & self.alive & !inside) {
                    inside |= u32::from(mesh_contains(mesh, of_lane(at, lane))) << lane;
                }
            }
            if part.hulls.is_some() {
                self.block(inside);
            } else if inside != 0 {
                let lanes = if MOVES { self.alive } else { inside };
                self.lists.doubts.push(Doubt { pair, lanes, margin });
            }
        }
    }

    /// Lists the robot's own pairs that are near.
    #[inline(always)]
    pub fn itself(&mut self) {
        let Setting { rig, own_margins, meetings, .. } = self.setting;
        let whole_bend =
            if MOVES { self.half * self.half * rig.whole_bend(self.ends) } else { 0.0 };
        for &(meeting, widest) in meetings {
            let meeting = &rig.meetings[meeting as usize];
            let [a, b] = meeting.groups.map(|group| &rig.groups[group]);
            let (gap, floor) =
                (self.between((a.frame, a.centre), (b.frame, b.centre)), widest + self.spare());
            // Most groups are so far apart that the bend of the whole robot will do.
            if self.alive & Self::unproven(&gap, floor + a.radius + b.radius, whole_bend) == 0 {
                continue;
            }
            let bend = self.bend([(a.frame, a.lever), (b.frame, b.lever)]);
            let lanes = self.alive & Self::unproven(&gap, floor + a.radius + b.radius, bend);
            for index in meeting.pairs.clone().filter(|_| lanes != 0) {
                let (Some(margin), pair, mut lanes) =
                    (own_margins[index], &rig.pairs[index], lanes)
                else {
                    continue;
                };
                if meeting.pairs.len() > 1 {
                    let [a, b] = pair.parts.map(|part| &rig.parts[part]);
                    let gap =
                        self.between((a.frame, a.balls[0].centre), (b.frame, b.balls[0].centre));
                    lanes &=
                        Self::unproven(&gap, floor + a.balls[0].radius + b.balls[0].radius, bend);
                }
                if lanes != 0 && pair.table.is_some() {
                    self.lists.tabled.push((index as u32, lanes));
                } else if lanes != 0 {
                    let (pair, level) = (Pair::Own(index as u32), Level::Balls([0; 2]));
                    self.lists.rough.push(Task { pair, level, lanes, margin });
                }
            }
        }
    }

    #[inline(always)]
    fn between(&self, (frame_a, a): (usize, Vec3), (frame_b, b): (usize, Vec3)) -> Gap<L> {
        let (of_a, of_b) = (&self.frames[frame_a], &self.frames[frame_b]);
        let at = of_a.point(a);
        // Along the line between two points, it does not matter at which of them a turn is taken.
        let motion = if MOVES {
            of_a.linear.minus(of_b.linear).plus(of_a.angular.minus(of_b.angular).cross(at))
        } else {
            at
        };
        Gap::new::<MOVES, N>(of_b.point(b).minus(at), motion)
    }
}
