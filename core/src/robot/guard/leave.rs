//! Applies `stride`'s rule for pieces inside their margin to what a survey finds.
//!
//! Only pieces that the robot cannot have brought there by itself get a *leave* to be inside. Their floor
//! comes from the gap that they had in that place, measured again each time, so no edit lowers it.

use super::draft::Terms;
use super::region::BASE_COORDINATES;
use super::survey::{Search, cost};
use super::watch::flag;
use crate::budget::{Halt, Searched};
use crate::math::{Transform, max, min};
use crate::robot::depth;
use crate::robot::speed::Ball;
use crate::robot::stride::{dipped, moved_back};
use crate::separation::{Goal, Separation, paid_pair};
use crate::shape::Piece;

/// With this share of a cushion as their room, two pieces can still move apart.
const LEAST_ROOM: f32 = 0.5;

/// The gap that two pieces had at a leave is never taken for less than it was, beyond this share of a cushion.
const LEAVE_ERROR: f32 = 0.1;

/// Where a watch's pieces were found inside their margin.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Leave {
    pub watch: u32,
    /// The moving side's frame, in that of the still side or in the world.
    pub place: Transform,
    /// Pieces count as inside there if they were no more than this outside.
    pub doubt: f32,
    /// The least gap that any of them had there.
    pub least: f32,
}

impl Search<'_> {
    /// Sets the terms of pieces that may be inside their margin. They are given moving side first.
    #[inline(never)]
    pub(super) fn near_the_margin(
        &mut self,
        [moving, still]: [&Piece; 2],
        here: Separation,
        terms: &mut Terms,
        supports: u32,
    ) -> Searched {
        let (survey, margin) = (&*self.survey, terms.margin);
        self.work
            .pay(2 * supports + (survey.chain.len() + BASE_COORDINATES as u32) * cost::HINGE)?;
        // No proof lets the robot come within this doubt of the margin by itself, so pieces that are there
        // count as inside. At the first look, so does all that the errors leave in doubt.
        let mut doubt = survey.error;
        if survey.old_flags & flag::SEEN != 0 {
            let nearest = Ball { centre: moving.support(here.normal), radius: 0.0, magnitude: 0.0 };
            doubt = 0.0;
            self.anchor.each_hinge(survey, &mut |hinge| {
                let error =
                    self.proven_errors.get(hinge.joint as usize).copied().unwrap_or_default();
                doubt += hinge.effect(&nearest, here.normal, 0.0).closing.abs() * error;
            });
        }
        // Only pieces that really are inside may stay there, so a loose bound must not say so.
        let widest = if here.value > 0.0 { here.upper } else { here.lower };
        let is_inside = widest - doubt <= margin;
        let mut is_unsettled = here.lower - doubt <= margin && !is_inside;
        let (mut is_covered, mut may_be_covered) = (false, false);
        // Pieces that are out, with room to go on, have no leave to come back. Nor has an obstacle that comes
        // to where the robot was.
        let room = LEAST_ROOM * self.cushion;
        if let Some(leave) = self.leave.filter(|_| here.lower - survey.error < margin + room) {
            let inside = margin + max(doubt, leave.doubt);
            let [lower, upper] = self.gaps_at(leave, [moving, still], &here, inside, supports)?;
            let covers = |began: f32| began <= inside && widest > dipped(began, self.dip);
            // A bound that is too low would let the pieces nearer, so it only stops them getting a new leave.
            let began = max(lower, upper - LEAVE_ERROR * self.cushion);
            let floor = dipped(began, self.dip);
            (is_covered, may_be_covered) = (covers(began), covers(lower));
            is_unsettled |= may_be_covered;
            if is_covered {
                terms.dipped = Some(floor);
                // Pieces that have backed out may not be sent back in.
                if here.lower > min(began + self.dip, margin + doubt) {
                    terms.cushion = max(here.lower - floor, terms.cushion);
                }
                is_unsettled = here.lower - floor < room;
            }
        }
        let found = &mut self.found;
        found.uses_leave |= may_be_covered;
        found.wants_leave |= is_inside && !may_be_covered;
        if is_inside || (is_covered && here.lower - doubt <= margin) {
            found.least_within = min(here.lower, found.least_within);
            if found.flags & flag::TOUCHING == 0 {
                found.within = terms.item;
            }
            found.flags |= if here.lower <= 0.0 { flag::TOUCHING } else { 0 };
        }
        if is_unsettled || found.wants_leave {
            found.flags |= flag::UNSETTLED;
        }
        Ok(())
    }

    /// The least and the most that the gap of two pieces can have been at a leave. Above `inside`, they are rough.
    fn gaps_at(
        &self,
        leave: &Leave,
        [moving, still]: [&Piece; 2],
        here: &Separation,
        inside: f32,
        supports: u32,
    ) -> Result<[f32; 2], Halt> {
        let [carrier, base] = self.anchor.frames(self.survey).ok_or(Halt::Corrupt)?;
        let then = base.then(&leave.place);
        if carrier == then {
            return Ok([here.lower, if here.value > 0.0 { here.upper } else { here.lower }]);
        }
        let (earlier, work) = (moved_back(moving, &carrier, &then), self.work);
        let (hint, iterations, above) = (here.normal, self.iterations, max(inside, 0.0));
        let goal = Goal { hint, iterations, above, work, ..Goal::GAP };
        let mut found = paid_pair(&earlier, still, &goal)?;
        if found.lower > 0.0 {
            return Ok([found.lower, found.upper]);
        } else if !self.is_frugal {
            work.pay(depth::price(supports))?;
            found = depth::deepen([&earlier, still], found, hint);
        }
        // No depth is proven from above, but none was greater than the leave's own.
        Ok([max(found.lower, leave.least); 2])
    }
}
