//! Makes one watch's proof longer, or makes it anew, a step at a time.
//!
//! A step poses the robot at the end of the proof. One that the budget cuts short goes on at the next
//! tick, in the pose that it began with.

use super::changes::Changes;
use super::line::{FrameSums, Joints, Turn, movements};
use super::step::{DIP, MOST_KEPT, Search, Step};
use super::watch::{Demand, LASTING_TICKS, Packed, Proof, REST_TICKS, Watch, flag};
use crate::Error;
use crate::budget::{Halt, Work, price};
use crate::math::{Vec3, max, min};
use crate::robot::approach::{Approach, JointMotion, walk_to_common_frame};
use crate::robot::items::Carried;
use crate::robot::kinematics::{Extent, Posture};
use crate::robot::{Robot, Scope, Slot};
use crate::separation::Goal;

/// A new proof aims for a reserve of this share of the robot's radius, beyond what it needs.
const AMPLE: f32 = 0.12;

/// A stride is no longer than this many stops and leads. Looking farther means more pieces to visit.
const LONGEST_STRIDE: f32 = 2.5;

/// A capsule or a box is near enough to the truth if it leaves room for this many stops and leads.
const ENOUGH: f32 = 1.5;

/// GJK is cut off after this many steps, where flat shapes take under ten.
const MOST_ITERATIONS: u32 = 24;

/// What the parts of a step cost, in the units of a budget.
mod cost {
    /// Starting a job, and ending a step.
    pub const JOB: u32 = 700;
    /// Starting a step or taking it up again, with the boxes or capsules of the pair.
    pub const STEP: u32 = 2200;
    /// For each frame between the two sides, at the start of a job and of a step.
    pub const CHAIN_FRAME: u32 = 260;
    /// Posing the robot, for each frame and each link.
    pub const FRAME: u32 = 260;
    pub const LINK: u32 = 70;
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    pub watch: usize,
    /// The proof so far. It replaces the watch's once it is as good.
    proof: Proof,
    /// The frames between the two sides.
    chain: u32,
    /// Whether it started from the robot's own pose, and has not yet finished a step.
    is_at_start: bool,
    /// Whether the step was taken again with another floor. Once is enough.
    has_new_floor: bool,
    /// Whether no earlier proof shows that neither shape is inside the other.
    may_enclose: bool,
    /// How much nearer the pair can have come, since the job's last step ended.
    drift: f32,
    step: Option<Step>,
}

impl Job {
    /// Pays for what has changed since the last tick, and says whether the job can go on.
    pub fn age(
        &mut self,
        watch: &Watch,
        changes: &Changes,
        turn: Option<&Turn>,
        sums: &[FrameSums],
    ) -> bool {
        self.drift += watch.moved(changes);
        if let Some(turn) = turn {
            let Some(apart) = movements(sums, &watch.sides, watch.common) else { return false };
            let mut turned = Proof { reserve: self.proof.reserve - self.drift, ..self.proof };
            if !turned.turn(turn, watch.speed, &apart) {
                return false;
            }
            (self.drift, self.proof.until) = (self.proof.reserve - turned.reserve, turned.until);
            self.step.iter_mut().for_each(|step| step.has_turned = true);
        }
        self.drift < self.proof.reserve
    }
}

/// What jobs work with, for one tick.
pub(super) struct Prover<'p, 'm> {
    robot: &'p Robot<'p>,
    extent: Extent,
    scope: &'p Scope<'p>,
    joints: &'p Joints<'m>,
    sums: &'p [FrameSums],
    slots: &'p mut [Slot],
    demand: &'p Demand,
    work: Work<'p>,
    /// The time that the slots were posed for in this tick, and that pose's rounding.
    posed: Option<(f32, f32, f32)>,
    error: Option<Error>,
}

impl<'p, 'm> Prover<'p, 'm> {
    pub fn new(
        (robot, extent): (&'p Robot<'p>, Extent),
        scope: &'p Scope<'p>,
        (joints, sums): (&'p Joints<'m>, &'p [FrameSums]),
        slots: &'p mut [Slot],
        demand: &'p Demand,
        work: Work<'p>,
    ) -> Self {
        Self { robot, extent, scope, joints, sums, slots, demand, work, posed: None, error: None }
    }

    /// Why the robot could not be posed, if it could not.
    pub fn error(&self) -> Result<(), Error> {
        self.error.map_or(Ok(()), Err)
    }

    pub fn start(&self, index: usize, watch: &mut Watch) -> Result<Job, Halt> {
        self.work.pay(cost::JOB)?;
        let side =
            |item| Carried::of(item, self.robot, self.scope.attachments).ok_or(Halt::Corrupt);
        let ([a, b], mut chain) = (watch.pair(self.scope), 0);
        watch.sides = [side(a)?, side(b)?];
        let still = |_: &_| Some(JointMotion { rate: 0.0, slid: 0.0 });
        let common =
            walk_to_common_frame(self.robot.frames, watch.sides, still, |_, _, _, _, _| {
                chain += 1;
                self.work.spend(cost::LINK).then_some(())
            });
        watch.common = common.ok_or(Halt::OutOfWork(f32::MAX))?;
        watch.speed =
            max(movements(self.sums, &watch.sides, watch.common).ok_or(Halt::Corrupt)?.speed, 0.0);

        let now = self.demand.line.now;
        let is_at_start = watch.flags & flag::RENEW != 0 || watch.proof.until <= now;
        let ample = self.wanted(watch) + AMPLE * self.extent.radius;
        let proof = if is_at_start {
            Proof { reserve: ample, until: now, ..watch.proof }
        } else {
            watch.proof
        };
        let may_enclose = !(watch.proof.reserve >= 0.0);
        Ok(Job {
            watch: index,
            proof,
            chain,
            is_at_start,
            has_new_floor: false,
            may_enclose,
            drift: 0.0,
            step: None,
        })
    }

    /// The reserve that would allow full speed for some ticks.
    fn wanted(&self, watch: &Watch) -> f32 {
        watch.needed(self.demand) + 2.0 * LASTING_TICKS * watch.spending
    }

    /// Takes one step, or the rest of one, and says whether the job is done.
    pub fn step(&mut self, job: &mut Job, watch: &mut Watch) -> Result<bool, Halt> {
        let demand = self.demand;
        if job.step.is_none() {
            job.proof.reserve -= core::mem::take(&mut job.drift);
            job.proof.catch_up(
                if job.is_at_start { job.proof.until } else { demand.line.now },
                watch.speed,
            );
        }
        let fixed = cost::JOB + cost::STEP + job.chain * cost::CHAIN_FRAME;
        let (tilt, magnitude) = job
            .step
            .map_or_else(|| self.pose(job.proof.until), |step| Ok((step.tilt, step.magnitude)))?;
        if !self.work.spend(fixed.saturating_add(2 * self.scope.lookup_price())) {
            return Err(Halt::OutOfWork(f32::MAX));
        }
        let posture = Posture { robot: self.robot, slots: self.slots, tilt, magnitude };
        let approach = Approach::new(&posture, watch.sides, &|frame| self.joints.motion(frame))
            .ok_or(Halt::Corrupt)?;
        let error =
            max(movements(self.sums, &watch.sides, watch.common).ok_or(Halt::Corrupt)?.error, 0.0);
        let [a, b] = watch.pair(self.scope);
        let ahead = demand.stop + demand.line.pace * demand.lead;
        let step = job.step.get_or_insert_with(|| {
            let second = Some(b).filter(|b| b.is_own());
            let stride = max(min(LONGEST_STRIDE * ahead, demand.line.end - job.proof.until), 0.0);
            Step {
                tilt,
                magnitude,
                widest: self.scope.margin(self.robot, a, second, demand.margin) + error,
                reserve: job.proof.reserve,
                stride,
                least_room: f32::MAX,
                farthest: job.proof.reserve + approach.distance_in(stride),
                has_turned: false,
                nearest: watch.items[1],
                deepest: (Packed::NONE, 0.0, Some(0.0)),
                hint: Vec3::ZERO,
            }
        });
        let wanted = self.wanted(watch);
        let mut search = Search {
            posture: &posture,
            scope: self.scope,
            demand,
            approach: &approach,
            proof: &job.proof,
            step,
            work: self.work,
            goal: Goal {
                iterations: self.iterations(),
                may_enclose: job.may_enclose,
                work: self.work,
                ..Goal::GAP
            },
            error,
            wanted,
            low_room: demand.low_room + LASTING_TICKS * min(watch.spending, demand.low_room),
            enough: wanted
                + max(
                    2.0 * approach.distance_in(ENOUGH * ahead),
                    0.25 * AMPLE * self.extent.radius,
                ),
        };
        match search.run([a, b], watch) {
            Ok(()) | Err(Halt::Stopped) => {
                // A step that was taken up again may have ended without going back to its saved place.
                self.work.forget();
                Ok(job.finish_step(watch, demand))
            }
            Err(halt) => Err(halt),
        }
    }

    /// Poses the robot at a time on the line, and gives that pose's rounding.
    fn pose(&mut self, time: f32) -> Result<(f32, f32), Halt> {
        if let Some((_, tilt, magnitude)) = self.posed.filter(|posed| posed.0 == time) {
            return Ok((tilt, magnitude));
        }
        self.work.pay(
            cost::FRAME * self.robot.frames.len() as u32
                + cost::LINK * self.robot.links.len() as u32,
        )?;
        let (ends, share) =
            ([&*self.joints.ends[0], &*self.joints.ends[1]], time / self.demand.line.end);
        let posture =
            Posture::new(self.robot, self.extent, self.scope.base, ends, share, self.slots);
        let Posture { tilt, magnitude, .. } =
            posture.inspect_err(|&error| self.error = Some(error)).or(Err(Halt::Corrupt))?;
        self.posed = Some((time, tilt, magnitude));
        Ok((tilt, magnitude))
    }

    /// As many steps of GJK as are sure to fit in one tick, so that a small budget still gets somewhere.
    fn iterations(&self) -> u32 {
        const BEFORE_AND_AFTER: u32 = 20_000;
        (self.scope.budget.units().saturating_sub(BEFORE_AND_AFTER) / (2 * price::SOLVER_STEP))
            .clamp(4, MOST_ITERATIONS)
    }
}

impl Job {
    /// Adds the step to the proof, and hands that to the watch if it is good enough. Says whether it did.
    fn finish_step(&mut self, watch: &mut Watch, demand: &Demand) -> bool {
        let Some(step) = self.step.take() else { return false };
        if self.is_at_start && !self.has_new_floor && self.set_floor(&step, demand) {
            self.has_new_floor = true;
            return false;
        }
        let drift = core::mem::take(&mut self.drift);
        let (reserve, stride) = if step.has_turned {
            // The gap in that pose still holds, and is good for a stride in any direction.
            let room = min(step.least_room, step.farthest) - drift;
            let reserve = min(step.reserve - drift, MOST_KEPT * room);
            (reserve, min((room - reserve) / watch.speed, demand.line.end))
        } else {
            (step.reserve - drift, step.stride)
        };
        let advances = self.proof.until + stride > self.proof.until || demand.line.pace == 0.0;
        let is_blocked = !(step.has_turned || advances && reserve >= 0.0);
        if reserve >= 0.0 || self.is_at_start {
            // A reserve of minus infinity would mean that the pair has not been looked at.
            self.proof.reserve = max(reserve, f32::MIN);
            self.proof.until = min(self.proof.until + max(stride, 0.0), demand.line.end);
        }
        self.proof.catch_up(demand.line.now, watch.speed);
        if core::mem::take(&mut self.is_at_start) {
            (watch.rest, self.may_enclose) = (REST_TICKS, false);
        }
        watch.items[1] = step.nearest;

        let old = if watch.proof.reserve >= demand.line.wobble {
            watch.lead(&watch.proof, demand)
        } else {
            f32::MIN
        };
        let is_as_good =
            watch.lead(&self.proof, demand) >= min(old, demand.line.pace * demand.lead);
        let can_go_on =
            !is_blocked && self.proof.reserve > 0.0 && self.proof.until < demand.line.end;
        if can_go_on && !is_as_good {
            return false;
        }
        watch.proof = self.proof;
        if is_blocked {
            (watch.flags, watch.rest) = (watch.flags | flag::BLOCKED, REST_TICKS);
        }
        watch.weigh(demand);
        true
    }

    /// Decides, from the gaps in the robot's own pose, what may stay inside its margin. Says whether
    /// that has changed, so that the step must be taken again.
    fn set_floor(&mut self, step: &Step, demand: &Demand) -> bool {
        let (within, _, gap) = step.deepest;
        let was_within = within == self.proof.within && within != Packed::NONE;
        // A dip never takes more than half of what is left.
        let dipped = |gap: f32| max(gap - DIP * demand.slop, 0.5 * gap);
        // The floor follows a pair that backs out. Only a gap below it, which the robot's own motion
        // cannot have caused, lowers it.
        let floor = match gap {
            Some(gap) if was_within && gap > self.proof.floor => max(dipped(gap), self.proof.floor),
            Some(gap) => dipped(gap),
            None if was_within => self.proof.floor,
            // The margin itself is then the floor.
            None => f32::MAX,
        };
        let must_redo = within != self.proof.within || (was_within && floor != self.proof.floor);
        (self.proof.within, self.proof.floor) = (within, floor);
        must_redo
    }
}
