//! Spends a tick's budget on the watches that most need to be measured again.
//!
//! A watch keeps what it has until its survey is complete, so an unfinished survey proves nothing and
//! loses nothing.

use core::cell::Cell;

use super::age::MOST_URGENT;
use super::changes::Threat;
use super::draft::Draft;
use super::leave::Leave;
use super::plane::Wall;
use super::region::BASE_COORDINATES;
use super::state::Guard;
use super::survey::{Detail, Found, Search, Survey, cost};
use super::watch::{Of, Packed, Watch, flag};
use super::way_out;
use crate::budget::{Halt, Ledger, Work, price};
use crate::digest::Digest;
use crate::math::{Vec3, max, min};
use crate::robot::item::{Carried, Item};
use crate::robot::scope::Scope;
use crate::robot::speed::Chain;
use crate::{Budget, Error};

/// A piece needs a plane if it has less than this many times the room that its watch needs, and a few cushions.
const ENOUGH: (f32, f32) = (1.25, 8.0);

/// A survey looks this share of the robot's radius farther than that, so that it lasts.
const AMPLE: f32 = 0.25;

/// GJK is cut off after this many steps, where flat shapes take under ten.
const MOST_ITERATIONS: u32 = 24;
const FEWEST_ITERATIONS: u32 = 4;

/// About what one visit to two pieces costs, apart from GJK.
const BESIDE_THE_SOLVER: u32 = 9000;

/// A survey that ends a tick where it began has *stalled*. It then gets the whole budget, and does with
/// less at each further stall. After this many it takes no shortcuts.
const PLAIN_STALLS: u8 = 2;
/// After this many, it takes only the steps of GJK that fit at the price of the largest hulls.
const SHORT_STALLS: u8 = 3;
const COSTLY_STEP: u32 = 3 * price::SOLVER_STEP;
/// After this many, it leaves out all that only tightens a bound.
const FRUGAL_STALLS: u8 = 5;
/// After this many it is given up, so that the others get their turn.
const MOST_STALLS: u8 = 8;

/// A budget keeps one plane for each of this many units, and at least a few. More would leave too little for surveys.
const BUDGET_PER_PLANE: u32 = 2500;
const FEWEST_PLANES: u32 = 6;

/// Looking at one frame or plane, in a search for one.
const SCAN_PRICE: u32 = 18;
/// Starting a survey and ending it, and ending one that has nothing to look at.
const START_PRICE: u32 = 3100;
const IDLE_PRICE: u32 = 650;

impl Guard<'_> {
    /// Works until no watch is due or `budget` is spent, and returns what is left of it.
    pub(super) fn renew(&mut self, scope: &Scope, budget: u32) -> Result<u32, Error> {
        let trail = core::mem::take(&mut self.trail);
        let ledger = Ledger::new(
            Budget::new(budget),
            Cell::from_mut(&mut *trail).as_slice_of_cells(),
            self.saved,
        );
        let (work, saved_before) = (ledger.work(), self.saved);
        // A small budget still gets somewhere if a solver is sure to fit in it.
        let iterations = match self.stalls {
            ..SHORT_STALLS => budget.saturating_sub(BESIDE_THE_SOLVER) / (2 * price::SOLVER_STEP),
            SHORT_STALLS..FRUGAL_STALLS => budget.saturating_sub(BESIDE_THE_SOLVER) / COSTLY_STEP,
            _ => 0,
        };
        let iterations = iterations.clamp(FEWEST_ITERATIONS, MOST_ITERATIONS);
        let mut has_started = false;
        // Each round pays for a step of a survey, so the loop ends. A survey also leaves its watch not due.
        let outcome = loop {
            if self.survey.is_none() {
                let Some(index) = self.most_urgent(work) else { break Ok(()) };
                has_started = true;
                match self.start(index, scope, work) {
                    Ok(()) => {}
                    Err(halt) => break Err(halt),
                }
            } else if let Err(halt) = self.go_on(scope, iterations, work) {
                break Err(halt);
            }
        };
        let (left, saved) = (work.left().unwrap_or(0), ledger.saved());
        self.trail = trail;
        // A survey that ends a whole tick where it began needs more of the budget, or must do with less.
        let mut place = Digest::EMPTY;
        place.words(self.trail.get(..saved.unwrap_or(0)).unwrap_or_default());
        let is_stalled =
            core::mem::replace(&mut self.place, place) == place && saved == Some(saved_before);
        self.stalls = if is_stalled && !has_started && outcome.is_err() {
            self.stalls.saturating_add(1)
        } else {
            0
        };
        match (outcome, saved) {
            (Err(Halt::Corrupt), _) => return Err(Error::Corrupt),
            (Err(_), Some(saved)) if self.stalls < MOST_STALLS => self.saved = saved,
            // A search whose place does not fit in the trail starts again.
            _ => (self.survey, self.saved) = (None, 0),
        }
        Ok(left)
    }

    /// Looks through the list as far as the budget goes, and takes off it those that no longer belong.
    fn most_urgent(&mut self, work: Work) -> Option<usize> {
        if self.due == 0 {
            return None;
        }
        let highest = if self.unknown > 0 { f32::INFINITY } else { MOST_URGENT };
        let (mut first, watches) = (self.first_listed, self.watches());
        let (mut most, mut before, mut index) = ((None, 0.0), None::<u32>, first);
        while let Some(watch) = watches.get_mut(index as usize)
            && most.1 < highest
            && work.spend(super::state::cost::LISTED_WATCH)
        {
            let next = watch.next;
            if watch.urgency > most.1 {
                most = (Some(index as usize), watch.urgency);
            }
            if watch.belongs_on_list() {
                before = Some(index);
            } else {
                watch.next = Watch::UNLISTED;
                let before = before.and_then(|before| watches.get_mut(before as usize));
                *before.map_or(&mut first, |before| &mut before.next) = next;
            }
            index = next;
        }
        self.first_listed = first;
        most.0
    }

    fn start(&mut self, index: usize, scope: &Scope, work: Work) -> Result<(), Halt> {
        work.pay(IDLE_PRICE.saturating_add(scope.lookup_price()))?;
        let (robot, mut watch) = (self.robot, *self.watches().get(index).ok_or(Halt::Corrupt)?);
        let (pair @ [a, b], group) =
            (watch.items.map(|item| item.item(scope)), watch.items[1].group());
        let has_pairs = match (group, b) {
            (Some(group), _) => scope.source_count(group) > 0 && Scope::meets_others(robot, a),
            (None, Item::Attachment(_)) => scope.has_held_pair(robot, pair),
            (None, _) => scope.itself && !scope.excuses(pair),
        };
        if !has_pairs {
            self.put(index, Watch { room: Watch::IDLE, within: Packed::NONE, ..watch });
            return Ok(());
        }
        let side = |item| Carried::of(item, robot, scope.attachments).ok_or(Halt::Corrupt);
        let sides = [side(a)?, if group.is_some() { Carried::default() } else { side(b)? }];
        let chain = Chain::new(robot, sides.map(|side| side.frame)).ok_or(Halt::Corrupt)?;
        let lists = (self.planes.len() + robot.frames.len()) as u32;
        work.pay((START_PRICE + 4 * SCAN_PRICE * lists).saturating_add(scope.lookup_price()))?;

        let [moving, still] = if chain.is_reversed { [sides[1], sides[0]] } else { sides };
        let place = |frame: u32| {
            if group.is_some() && frame == chain.common { 0 } else { frame as u16 + 1 }
        };
        watch.frames = [moving.frame as u16 + 1, place(still.frame), place(chain.common)];
        // What the watch has proven is about the shapes as they were, which may have been larger.
        let old = if watch.room > Watch::UNKNOWN { watch.radii } else { [0.0; 2] };
        watch.radii = [max(moving.radius, old[0]), max(still.radius, old[1])];
        watch.need =
            watch.movement(self.sums, Of::View) + self.threat(&watch).within(self.view.duration);
        let mut first = self.first_listed;
        watch.list_if_needed(index, &mut first);
        (*self.watches().get_mut(index).ok_or(Halt::Corrupt)?, self.first_listed) = (watch, first);
        self.total_errors();

        let own = self.planes.all().filter(|wall| wall.plane.watch as usize == index);
        let nearest = own.map(|wall| wall.plane).reduce(|a, b| if b.now < a.now { b } else { a });
        let is_apart =
            watch.room >= 0.0 && nearest.is_none_or(|it| it.now >= 0.0 && it.floor >= 0.0);
        let enough = ENOUGH.0 * watch.need + ENOUGH.1 * self.cushion;
        let sign = if chain.is_reversed { -1.0 } else { 1.0 };
        self.found.reset(enough + AMPLE * self.extent.radius);
        let survey = self.survey.insert(Survey {
            watch: index,
            pair,
            group,
            chain,
            widest: max(scope.margin(robot, a, group.is_none().then_some(b), self.margin), 0.0),
            enough,
            error: watch.movement(self.sums, Of::Trial),
            hint: nearest.map_or(Vec3::ZERO, |plane| plane.normal * sign),
            spent: 0.0,
            moved: 0.0,
            old_flags: watch.flags | if is_apart { 0 } else { flag::MAY_ENCLOSE },
            has_new_leave: false,
            has_best_first: false,
            is_at_rest: self.view.is_at_rest,
            is_present: true,
            is_searched: false,
            detail: Detail::None,
            solved: None,
        });
        if let Some(plane) = nearest.filter(|it| it.now < survey.outline_room(self.cushion)) {
            survey.detail = Detail::For(plane.item);
        }
        Ok(())
    }

    /// Runs the survey, or the rest of it.
    fn go_on(&mut self, scope: &Scope, iterations: u32, work: Work) -> Result<(), Halt> {
        let survey = self.survey.as_mut().ok_or(Halt::Corrupt)?;
        let anchor =
            if survey.is_present { &self.present } else { &self.earlier }.anchor(self.robot);
        let index = survey.watch as u32;
        let leaves = self.leaves.get_mut(..self.leave_count).ok_or(Halt::Corrupt)?;
        let leave = leaves.iter().position(|leave| leave.watch == index);
        if !survey.is_searched {
            work.pay(cost::SURVEY)?;
            let mut search = Search {
                survey,
                found: &mut self.found,
                anchor,
                scope,
                leave: leave.and_then(|place| leaves.get(place)),
                proven_errors: if self.has_proven_errors { self.errors } else { &[] },
                margin: self.margin,
                cushion: self.cushion,
                dip: self.dip,
                iterations,
                is_frugal: self.stalls >= FRUGAL_STALLS,
                is_stalled: self.stalls >= PLAIN_STALLS,
                work,
            };
            match search.run() {
                // A search that was taken up again may have ended without going back to its saved place.
                Ok(()) | Err(Halt::Stopped) => work.forget(),
                Err(halt) => return Err(halt),
            }
            let ample = survey.enough + AMPLE * self.extent.radius;
            if let Some(item) = self.found.wants_detail {
                self.found.reset(ample);
                survey.detail = survey.detail.and(item);
                return Ok(());
            }
            // A robot that is still moving may have only just been put inside the margin by its own stop.
            if self.found.wants_leave && survey.is_at_rest && !survey.has_new_leave {
                let place = leave.unwrap_or(self.leave_count);
                let [moving, still] = anchor.frames(survey).ok_or(Halt::Corrupt)?;
                if let Some(slot) = self.leaves.get_mut(place) {
                    let doubt = if survey.old_flags & flag::SEEN == 0 { survey.error } else { 0.0 };
                    let least = self.found.least_within;
                    *slot = Leave { watch: index, place: still.local(&moving), doubt, least };
                    self.leave_count = self.leave_count.max(place + 1);
                    self.found.reset(ample);
                    survey.has_new_leave = true;
                    return Ok(());
                }
            }
            if let Some(best) = self.found.better_first().filter(|_| !survey.has_best_first) {
                self.found.reset(ample);
                (self.found.drafts[0], survey.has_best_first) = (Some(best), true);
                return Ok(());
            }
            survey.is_searched = true;
        }
        let drafts = self.found.drafts.iter().flatten().count() as u32;
        let hinges = survey.chain.len() + if self.has_base { BASE_COORDINATES as u32 } else { 0 };
        let scan = 4 * SCAN_PRICE * self.planes.len() as u32;
        let way_out = self.way_out.map_or(0, |_| way_out::PRICE + hinges * way_out::HINGE_PRICE);
        work.pay(scan + drafts * (2 * cost::DRAFT + 2 * hinges * cost::HINGE + way_out + scan))?;
        if let Some(place) = leave.filter(|_| !self.found.uses_leave) {
            self.drop_leave(place);
        }
        if leave.is_none() && self.keeps_old_proof().is_some() {
            return Ok(());
        }
        self.finish(scope).ok_or(Halt::Corrupt)
    }

    /// Drops a survey whose bounds are so loose that they would trap a robot which the old proof lets move.
    fn keeps_old_proof(&mut self) -> Option<()> {
        let (index, found) = (self.survey.as_ref()?.watch, &self.found);
        let new = found.drafts.iter().flatten().map(Draft::room).fold(found.room, min);
        let is_loose = found.flags & flag::UNSETTLED != 0 && found.within == Packed::NONE;
        let watch = *self.watches().get(index).filter(|_| is_loose)?;
        let own = self.planes.all().filter(|wall| wall.plane.watch as usize == index);
        let old = own.map(|wall| wall.plane.now).fold(watch.room, min);
        (old >= 0.0 && new < min(old, self.cushion)).then(|| {
            self.survey = None;
            self.put(index, Watch { flags: watch.flags | flag::UNSETTLED, ..watch });
        })
    }

    /// Hands what the survey found to its watch.
    #[inline(never)]
    fn finish(&mut self, scope: &Scope) -> Option<()> {
        let survey = self.survey.take()?;
        let index = survey.watch;
        for place in (0..self.planes.len()).rev() {
            if self.planes.get(place)?.plane.watch as usize == index {
                self.planes.remove(place);
            }
        }
        for place in 0..self.found.drafts.len() {
            let Some(draft) = *self.found.drafts.get(place)? else { continue };
            let draft = &draft;
            if draft.room() - self.cushion >= self.found.room {
                continue;
            } else if self.make_room_for(draft, index) {
                self.add_plane(draft, &survey, scope)?;
            } else {
                self.found.give_up(draft, survey.error);
            }
        }
        let Found { room, nearest, within, flags, .. } = self.found;
        let mut watch = *self.watches().get(index)?;
        let spent = survey.spent;
        watch = Watch { room: max(room - spent, f32::MIN), spent, within, flags, ..watch };
        if nearest != Packed::NONE {
            watch.items[1] = nearest;
        }
        self.put(index, watch);
        Some(())
    }

    /// If there is no room for another plane, gives up the one that has the most room, if that is more than the draft's.
    fn make_room_for(&mut self, draft: &Draft, surveyed: usize) -> bool {
        if !self.planes.is_full((self.budget / BUDGET_PER_PLANE).max(FEWEST_PLANES) as usize) {
            return true;
        }
        let all = self.planes.all().map(|wall| wall.plane).enumerate();
        let all = all.filter(|(_, plane)| plane.watch as usize != surveyed);
        let Some((place, &plane)) = all.reduce(|a, b| if b.1.now > a.1.now { b } else { a }) else {
            return false;
        };
        let is_better = plane.now > draft.room();
        let mut first = self.first_listed;
        if is_better && let Some(watch) = self.watches().get_mut(plane.watch as usize) {
            watch.room = min(plane.now - min(plane.cushion, 0.5 * plane.now), watch.room);
            watch.flags |= flag::CROWDED;
            watch.list_if_needed(plane.watch as usize, &mut first);
            self.planes.remove(place);
            self.first_listed = first;
        }
        is_better
    }

    fn add_plane(&mut self, draft: &Draft, survey: &Survey, scope: &Scope) -> Option<()> {
        let stance = if survey.is_present { &self.present } else { &self.earlier };
        let anchor = stance.anchor(self.robot);
        let ((place, pulls), (mut plane, pull_of)) =
            (self.planes.push()?, draft.finish(stance.tilt));
        let mut resting = 0.0;
        anchor.each_hinge(survey, &mut |hinge| {
            let at = |list: &[f32]| list.get(hinge.joint as usize).copied().unwrap_or(f32::NAN);
            let pull = pull_of(hinge, at(stance.pose));
            let tilting =
                plane.spread[0] * pull.tilts[0].abs() + plane.spread[1] * pull.tilts[1].abs();
            resting += (pull.closing.abs() + tilting) * at(self.errors);
            if let Some(place) = pulls.get_mut(plane.hinges as usize) {
                *place = pull;
            }
            plane.hinges += 1;
        })?;
        self.way_out.inspect(|find| find(&anchor, survey, draft, self.extent.radius, pulls));
        if draft.terms.dipped.is_some() {
            // A leave is for the gap that the pieces have, whatever the errors make of it.
            let lower = min(plane.floor - resting, draft.terms.margin) - plane.floor;
            (plane.floor, plane.room) = (plane.floor + lower, plane.room - lower);
        }
        (plane.watch, plane.first_room) = (survey.watch as u32, plane.room);
        plane.room -= survey.moved;
        let wall = Wall { plane: &plane, pulls: pulls.get(..plane.hinges as usize)? };
        let around = wall.around(self.present.pose, self.view.reach);
        (plane.now, plane.least) = (around.room, around.least_room);
        plane.threat = survey.group.map_or(Threat::default(), |group| {
            Threat::of(group, Some(plane.item), scope, self.obstacle_speed)
        });
        plane.weigh(self.view.duration);
        *place = plane;
        Some(())
    }

    /// Stores a watch that has just been measured, and so is not due.
    fn put(&mut self, index: usize, watch: Watch) {
        let mut first = self.first_listed;
        let Some(place) = self.watches().get_mut(index) else { return };
        let old = core::mem::replace(place, Watch { urgency: 0.0, next: place.next, ..watch });
        place.list_if_needed(index, &mut first);
        self.due = self.due.saturating_sub((old.urgency > 0.0).into());
        self.unknown = self.unknown.saturating_sub((old.room == Watch::UNKNOWN).into());
        self.first_listed = first;
        self.has_within |= watch.within != Packed::NONE;
    }
}
