//! Keeps the guard's invariant from one tick to the next, and finds the watches that are due.

use super::changes::{self, Changes, Known, Threat, Track};
use super::outlook::Outlook;
use super::plane::{Around, Wall};
use super::state::{Guard, cost};
use super::storage::from_both_ends;
use super::watch::{Of, Packed, Watch, flag};
use crate::error::{self, Error};
use crate::math::{max, min};
use crate::robot::obstacles::Group;
use crate::robot::scope::Scope;

/// A watch is due when its room would begin to limit the robot within this many ticks.
const LEAD_TICKS: f32 = 24.0;

/// A proof is worn when it has lost this share of its room, or when a new one could prove this share more.
const WORN: f32 = 0.25;

/// A plane is worn too when it has lost this share of its room. The pieces may have moved past it.
const LOST: f32 = 0.5;

/// Trials keep back what they used in the last tick, and the price of this many more.
const MORE_TRIALS: u32 = 2;

/// A tight plane is worked out again once in this many ticks.
const TIGHT_TICKS: u32 = 4;

/// No watch that has a proof is more urgent than this, so that a few cannot keep the rest waiting.
pub(super) const MOST_URGENT: f32 = 2.0;

/// A watch that could not be settled is tried again once in this many ticks.
const RETRY_TICKS: u32 = 16;

/// What has happened since the rooms were last brought up to date.
struct Passed {
    changes: Changes,
    ticks: u32,
    /// If the guard's pose has moved on, the ticks for which it had the last one.
    step_ticks: Option<u32>,
}

impl Guard<'_> {
    /// Brings every proof up to date with the scope, and spends the budget on what the
    /// outlook needs. After an error, nothing is proven.
    pub fn update(&mut self, scope: &Scope, outlook: &Outlook, budget: u32) -> Result<(), Error> {
        let outcome = self.try_update(scope, outlook, budget);
        if outcome.is_err() {
            self.forget();
        }
        outcome
    }

    fn try_update(&mut self, scope: &Scope, outlook: &Outlook, budget: u32) -> Result<(), Error> {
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
        // A mover's age changes at every tick, and the last one to go takes its own speed with it.
        let had_movers = core::mem::replace(&mut self.has_movers, !scope.movers.is_empty());
        let has_new_threats = had_movers || self.has_movers || changes.is_all_new;
        for group in Group::ALL {
            if has_new_threats {
                self.threats[group as usize] = Threat::of(group, None, scope, self.obstacle_speed);
            }
            let moved = &mut changes.moved[group as usize];
            if self.has_base_jumped {
                *moved = f32::INFINITY;
            }
            self.is_surprised |= *moved > 2.0 * self.threats[group as usize].speed * self.period;
        }
        (self.ticks, self.view.age) = (self.ticks.wrapping_add(1), self.view.age + 1);
        let stays = !changes.is_all_new && !self.has_base_jumped && self.sees(outlook);
        let (mut upkeep, mut spent) = (0, 0);
        if !stays || !changes.is_quiet() || has_new_threats {
            let passed = Passed {
                changes,
                ticks: self.ticks.wrapping_sub(core::mem::replace(&mut self.aged, self.ticks)),
                step_ticks: (!stays).then_some(self.view.age),
            };
            if !stays {
                self.move_on(scope, outlook)?;
                upkeep = cost::posing(self.robot);
            }
            upkeep += self.age_watches(scope, &passed).ok_or(Error::Corrupt)?;
            spent = self.age_planes(scope, &passed, budget).ok_or(Error::Corrupt)?;
        }

        let whole = budget.saturating_sub(spent);
        let left = whole.saturating_sub(upkeep.min(budget.saturating_sub(cost::SURE_SHARE)));
        let tried = self.offered.saturating_sub(self.left);
        (self.budget, self.left, self.kept_back) = (budget, left, 0);
        if self.survey.is_some() || self.due > 0 {
            // Trials get up to half of the budget, unless an unknown watch refuses them anyway.
            let trials = if self.unknown > 0 || self.stalls > 0 {
                0
            } else {
                tried.saturating_add(MORE_TRIALS * self.trial_price())
            };
            let kept = trials.min(whole / 2).min(left);
            self.left = kept + self.renew(scope, self.left - kept)?;
        }
        self.offered = self.left;
        Ok(())
    }

    /// Takes what has changed off the watches' rooms. Returns what that cost.
    #[inline(never)]
    fn age_watches(&mut self, scope: &Scope, passed: &Passed) -> Option<u32> {
        let changes = &passed.changes;
        let (watches, tracks) =
            from_both_ends::<Watch, Track>(self.lists, self.known.counts(self.robot))?;
        let (is_quiet, count) = (changes.is_quiet(), watches.len());
        let surveyed = self.survey.as_ref().map_or(usize::MAX, |survey| survey.watch);
        let mut is_survey_void = surveyed >= count;
        let (mut due, mut unknown, mut first_listed, mut has_within) = (0, 0, Watch::LAST, false);
        let threats = self.threats.map(|threat| threat.within(self.view.duration));
        let (mut proofs, lead) = (0, LEAD_TICKS / passed.step_ticks.unwrap_or(1) as f32);
        for (index, watch) in watches.iter_mut().enumerate() {
            watch.next = Watch::UNLISTED;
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
            has_within |= watch.within != Packed::NONE;
            let is_unknown = watch.room == Watch::UNKNOWN;
            let needs_step = passed.step_ticks.is_some() && (!is_unknown || index == surveyed);
            let step = if needs_step { watch.step(self.sums) } else { 0.0 };
            let spent = moved + step;
            if index == surveyed
                && let Some(survey) = &mut self.survey
            {
                (survey.spent, survey.moved) = (survey.spent + spent, survey.moved + moved);
            }
            if is_unknown {
                (watch.urgency, due, unknown) = (f32::INFINITY, due + 1, unknown + 1);
                watch.list_if_needed(index, &mut first_listed);
                continue;
            }
            proofs += 1;
            let threat = watch.items[1].group().map_or(0.0, |it| threats[it as usize]);
            watch.need = watch.movement(self.sums, Of::View) + threat;
            (watch.room, watch.spent) = (watch.room - spent, watch.spent + spent);
            // Only a step shows how fast the joints use up the room, so until the next a watch stays due.
            if passed.step_ticks.is_some() {
                watch.urgency = 0.0;
            }
            let wanted = watch.need + lead * step + LEAD_TICKS * moved;
            if !(watch.room >= wanted)
                || watch.flags & flag::UNSETTLED != 0
                || watch.within != Packed::NONE
            {
                watch.room = max(watch.room, f32::MIN);
                let is_its_turn =
                    self.ticks.wrapping_add(index as u32) % RETRY_TICKS < passed.ticks;
                watch.urgency =
                    max(urgency(watch, wanted, self.cushion, is_its_turn), watch.urgency);
            }
            watch.list_if_needed(index, &mut first_listed);
            due += u32::from(watch.urgency > 0.0);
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
        (self.due, self.unknown, self.first_listed, self.has_within) =
            (due, unknown, first_listed, has_within);
        let each = cost::AGED_WATCH + if is_quiet { 0 } else { cost::CHANGED_WATCH };
        Some(each * count as u32 + cost::AGED_PROOF * (proofs + changes.new_watches))
    }

    /// The same for the planes. Returns what that cost.
    #[inline(never)]
    fn age_planes(&mut self, scope: &Scope, passed: &Passed, budget: u32) -> Option<u32> {
        let (changes, duration) = (&passed.changes, self.view.duration);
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
            (plane.now, plane.least) = (plane.now - moved, plane.least - moved);
            if passed.step_ticks.is_some() {
                plane.now -= watch.step(self.sums);
                plane.least -= watch.movement(self.sums, Of::Growth);
            }
            // Those bounds are rough, so a plane that they make tight is worked out again. One that was
            // tight already can wait for its turn, and any can wait for a larger budget.
            let is_its_turn = self.ticks.wrapping_add(place as u32) % TIGHT_TICKS < passed.ticks;
            let may_wait = plane.is_tight != 0 && plane.now > 0.0 && !is_its_turn;
            if !plane.weigh(duration) || may_wait || spent > cost::planes_share(budget) {
                continue;
            }
            spent += cost::PLANE + cost::PULL * plane.hinges;
            let wall = Wall { plane, pulls: pulls.get(..plane.hinges as usize)? };
            let Around { room, least_room, gain } = wall.around(self.present.pose, self.view.reach);
            (plane.now, plane.least) = (room, least_room);
            // Losing less than a cushion is not worth a survey, unless that leaves no room to move away.
            let least = if room < WORN * self.cushion { f32::MIN_POSITIVE } else { self.cushion };
            let lost = plane.first_room - room;
            let is_worn =
                gain > WORN * max(room, self.cushion) || lost > max(LOST * plane.first_room, least);
            if plane.weigh(duration) && is_worn {
                self.due += u32::from(watch.urgency == 0.0);
                watch.urgency = max(watch.urgency, 1.0);
                watch.list_if_needed(plane.watch as usize, &mut self.first_listed);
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
