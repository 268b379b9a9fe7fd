//! Keeps the guard's invariant from one tick to the next, and finds the watches that are due.

use super::changes::{self, Changes, Known, Threat, Track};
use super::plane::{Around, Wall};
use super::state::{Guard, Outlook, cost};
use super::storage::from_both_ends;
use super::watch::{Of, Packed, Watch, flag};
use crate::error::{self, Error};
use crate::math::{max, min};
use crate::robot::obstacles::Group;
use crate::robot::scope::Scope;

/// A watch is due when its room would begin to limit the robot within this many ticks.
const LEAD_TICKS: f32 = 16.0;

/// A proof is worn when it has lost this share of its room, or when a new one could prove this share more.
const WORN: f32 = 0.25;

/// A plane is worn too when it has lost this share of its room. The pieces may have moved past it.
const LOST: f32 = 0.5;

/// A tight plane is worked out again once in this many ticks.
const TIGHT_TICKS: u32 = 4;

/// No watch that has a proof is more urgent than this, so that a few cannot keep the rest waiting.
const MOST_URGENT: f32 = 2.0;

/// A watch that could not be settled is tried again once in this many ticks.
const RETRY_TICKS: u32 = 16;

impl Guard<'_> {
    /// Brings every proof up to date with the scope, moves on to `pose`, and spends
    /// the budget on what the outlook needs. After an error, nothing is proven.
    pub fn update(
        &mut self,
        scope: &Scope,
        pose: &[f32],
        outlook: &Outlook,
        budget: u32,
    ) -> Result<(), Error> {
        let outcome = self.try_update(scope, pose, outlook, budget);
        if outcome.is_err() {
            self.forget();
        }
        outcome
    }

    fn try_update(
        &mut self,
        scope: &Scope,
        pose: &[f32],
        outlook: &Outlook,
        budget: u32,
    ) -> Result<(), Error> {
        scope.check_sources()?;
        scope.valid_margin(self.robot, self.margin)?;
        for mover in scope.movers {
            error::size(mover.speed).and(error::size(mover.age))?;
            Group::of(mover.item).ok_or(Error::BadIndex)?;
        }
        let counts = Known::counts_for(self.robot, scope);
        let Some((watches, tracks)) = from_both_ends(self.lists, counts) else {
            return Err(Error::StorageTooSmall { needed: Self::words_for(self.robot, counts) });
        };
        let mut changes = self.known.update(self.robot, scope, watches, tracks)?;
        self.has_base_jumped =
            !self.has_base && self.base.replace(scope.base).is_some_and(|old| old != scope.base);
        self.is_surprised = changes.is_all_new || changes.has_new_rules || changes.held_moved > 0.0;
        for group in Group::ALL {
            if self.obstacle_speed > 0.0
                || !scope.movers.is_empty()
                || self.threats[group as usize].speed > 0.0
            {
                self.threats[group as usize] = Threat::of(group, None, scope, self.obstacle_speed);
            }
            let moved = &mut changes.moved[group as usize];
            if self.has_base_jumped {
                *moved = f32::INFINITY;
            }
            self.is_surprised |= *moved > 2.0 * self.threats[group as usize].speed * self.period;
        }
        self.total(pose, outlook.reach).ok_or(Error::BadIndex)?;
        self.ticks = self.ticks.wrapping_add(1);
        self.posed.iter_mut().for_each(|posed| posed.is_present = false);
        self.age_watches(scope, &changes, outlook).ok_or(Error::Corrupt)?;
        let spent = self.age_planes(scope, &changes, outlook).ok_or(Error::Corrupt)?;

        (self.budget, self.left, self.kept_back) = (budget, budget.saturating_sub(spent), 0);
        if self.survey.is_some() || self.due > 0 {
            // Trials get up to half of the budget, unless an unknown watch refuses them anyway.
            let trials = if self.unknown > 0 || self.stalls > 0 {
                0
            } else {
                self.trial_price().saturating_mul(outlook.trials)
            };
            let kept = trials.min(self.left / 2);
            self.left = kept + self.renew(scope, outlook, self.left - kept)?;
        }
        Ok(())
    }

    /// Takes what has changed off the watches' rooms.
    #[inline(never)]
    fn age_watches(&mut self, scope: &Scope, changes: &Changes, outlook: &Outlook) -> Option<()> {
        let (watches, tracks) =
            from_both_ends::<Watch, Track>(self.lists, self.known.counts(self.robot))?;
        let (is_quiet, count) = (changes.is_quiet(), watches.len());
        let surveyed = self.survey.as_ref().map_or(usize::MAX, |survey| survey.watch);
        let mut is_survey_void = surveyed >= count;
        let (mut due, mut unknown, mut tight, mut has_within) = (0, 0, false, false);
        for (index, watch) in watches.iter_mut().enumerate() {
            let mut moved = 0.0;
            if !is_quiet {
                moved = changes.held(watch, scope, tracks)
                    + watch.items[1].group().map_or(0.0, |it| changes.moved[it as usize]);
                let has_new_rules = changes.has_new_rules && watch.take_rules();
                if changes.is_all_new || has_new_rules || moved == f32::INFINITY {
                    (watch.room, is_survey_void) =
                        (Watch::UNKNOWN, is_survey_void || index == surveyed);
                }
            }
            if watch.room == Watch::IDLE {
                continue;
            }
            let spent = moved + watch.movement(self.sums, Of::Step);
            if index == surveyed
                && let Some(survey) = &mut self.survey
            {
                (survey.spent, survey.moved) = (survey.spent + spent, survey.moved + moved);
            }
            has_within |= watch.within != Packed::NONE;
            if watch.room == Watch::UNKNOWN {
                (watch.urgency, due, unknown) = (f32::INFINITY, due + 1, unknown + 1);
                continue;
            }
            let threat = watch.items[1]
                .group()
                .map_or(0.0, |it| self.threats[it as usize].within(outlook.duration));
            watch.need = watch.movement(self.sums, Of::Outlook) + threat;
            (watch.room, watch.spent, watch.urgency) =
                (watch.room - spent, watch.spent + spent, 0.0);
            let wanted = watch.need + LEAD_TICKS * spent;
            if !(watch.room >= wanted)
                || watch.flags & flag::UNSETTLED != 0
                || watch.within != Packed::NONE
            {
                watch.room = max(watch.room, f32::MIN);
                let is_its_turn = self.ticks.wrapping_add(index as u32).is_multiple_of(RETRY_TICKS);
                watch.urgency = urgency(watch, wanted, self.cushion, is_its_turn);
                tight |= !(watch.room >= watch.need);
                due += u32::from(watch.urgency > 0.0);
            }
        }
        if is_survey_void {
            (self.survey, self.saved) = (None, 0);
        }
        // The leaves of watches that are gone must not pass to those that later take their places.
        for place in (0..self.leave_count).rev() {
            if self.leaves.get(place)?.watch as usize >= count {
                self.drop_leave(place);
            }
        }
        (self.due, self.unknown, self.has_tight_watch, self.has_within) =
            (due, unknown, tight, has_within);
        Some(())
    }

    /// The same for the planes. Returns what that cost.
    #[inline(never)]
    fn age_planes(&mut self, scope: &Scope, changes: &Changes, outlook: &Outlook) -> Option<u32> {
        let (watches, tracks) =
            from_both_ends::<Watch, Track>(self.lists, self.known.counts(self.robot))?;
        let mut spent = 0;
        for place in (0..self.planes.len()).rev() {
            let (plane, pulls) = self.planes.get_mut(place)?;
            spent += cost::IDLE_PLANE;
            let Some(watch) =
                watches.get_mut(plane.watch as usize).filter(|it| it.room.is_finite())
            else {
                self.planes.remove(place);
                continue;
            };
            let mut moved = changes.held(watch, scope, tracks);
            if let Some(group) = plane.item.group() {
                if changes.moved[group as usize] > 0.0 {
                    moved += changes::moved(plane.item, scope, tracks);
                    spent += cost::PLANE;
                }
                plane.threat = self.threats[group as usize];
                if !scope.movers.is_empty() {
                    plane.threat = Threat::of(group, Some(plane.item), scope, self.obstacle_speed);
                    spent += cost::PULL * scope.movers.len() as u32;
                }
            }
            plane.room -= moved;
            plane.now -= moved + watch.movement(self.sums, Of::Step);
            plane.least -= moved + watch.movement(self.sums, Of::Growth);
            // Those bounds are rough, so a plane that they make tight is worked out again. One that was
            // tight already can wait for its turn.
            let is_its_turn = self.ticks.wrapping_add(place as u32).is_multiple_of(TIGHT_TICKS);
            let may_wait = plane.is_tight != 0 && plane.now > 0.0 && !is_its_turn;
            if !plane.weigh(outlook.duration) || may_wait {
                continue;
            }
            spent += cost::PLANE + cost::PULL * plane.hinges;
            let wall = Wall { plane, pulls: pulls.get(..plane.hinges as usize)? };
            let Around { room, least_room, gain } = wall.around(self.pose, outlook.reach);
            (plane.now, plane.least) = (room, least_room);
            let (room, lost) = (max(room, self.cushion), plane.first_room - room);
            let is_worn =
                gain > WORN * room || lost > LOST * max(plane.first_room, 2.0 * self.cushion);
            if plane.weigh(outlook.duration) && is_worn {
                self.due += u32::from(watch.urgency == 0.0);
                watch.urgency = max(watch.urgency, 1.0);
            }
        }
        Some(spent)
    }
}

/// How badly a watch that would like to have `wanted` needs to be measured again.
#[inline(never)]
fn urgency(watch: &Watch, wanted: f32, cushion: f32, is_its_turn: bool) -> f32 {
    let room = max(watch.room, cushion);
    let is_short = watch.flags & flag::CROWDED == 0 && watch.room < watch.need;
    let is_worn = watch.room < wanted && watch.spent > WORN * room;
    // What is said of a pair that is inside its margin should stay true.
    let may_be_out = watch.within != Packed::NONE && watch.spent > cushion;
    let is_retried = is_its_turn && (may_be_out || watch.flags & flag::UNSETTLED != 0);
    if is_short || is_worn || is_retried { max(min(wanted / room, MOST_URGENT), WORN) } else { 0.0 }
}
