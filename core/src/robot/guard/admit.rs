//! Whether a region fits in the rooms that the guard has. A trial that the budget does not cover fails.

use super::changes::Threat;
use super::plane::{Plane, Wall};
use super::region::Region;
use super::state::{Guard, cost};
use super::storage::take;
use super::watch::{Of, Packed, Watch, flag};
use crate::math::min;
use crate::robot::item::Item;
use crate::robot::scope::Scope;

/// Why a region is not admitted.
#[derive(Clone, Copy, Debug)]
pub(in crate::robot) struct Refusal {
    pub pair: [Packed; 2],
    /// A lower bound of the pair's gap in the guard's pose, if there is one.
    pub gap: Option<f32>,
    /// Whether more work may admit it.
    pub is_catching_up: bool,
}

impl Refusal {
    /// No pair is the cause.
    pub const NO_WORK: Self = Self { pair: [Packed::NONE; 2], gap: None, is_catching_up: true };

    pub fn has_pair(&self) -> bool {
        self.pair[0] != Packed::NONE
    }

    pub fn pair(&self, scope: &Scope) -> [Item; 2] {
        self.pair.map(|item| item.item(scope))
    }
}

/// A pair that is inside its margin.
pub(in crate::robot) struct Within {
    pub pair: [Item; 2],
    pub gap: Option<f32>,
    pub overlaps: bool,
}

impl Guard<'_> {
    /// Whether every pair is proven to keep its floor throughout a region.
    #[inline(never)]
    pub fn admits(&mut self, region: Region) -> Result<(), Refusal> {
        let (mut moves, mut is_foreseen) = (false, region.duration <= self.view.duration);
        for ((span, &position), &reach) in
            region.spans.iter().zip(&*self.present.pose).zip(&*self.view.reach)
        {
            (moves, is_foreseen) =
                (moves | (span.moves != 0), is_foreseen & (span.reach_from(position) <= reach));
        }
        if !moves {
            return Ok(());
        } else if let Some(refusal) = self.first_unknown() {
            return Err(refusal);
        } else if !is_foreseen {
            return Err(Refusal::NO_WORK);
        } else if self.admits_outlook() {
            return Ok(());
        }
        self.pay(cost::FRAME * self.robot.frames.len() as u32)?;
        let of = |at: usize, position: f32, _| {
            region.spans.get(at).map(|span| (span.reach_from(position), span.moves))
        };
        self.total_trial(&of).ok_or(Refusal::NO_WORK)?;
        let count = Watch::count(self.robot, self.known.attachments);
        let watches: &[Watch] = take(&mut &mut *self.lists, count).ok_or(Refusal::NO_WORK)?;
        let mut pay = |price: u32| {
            self.left.checked_sub(price).map(|left| self.left = left).ok_or(Refusal::NO_WORK)
        };
        // An obstacle that moves must find the robot at rest, whichever link it is coming for. Only the one
        // that is already inside a link's margin leaves the other links free.
        let matters = |watch: &Watch, item: Packed, threat: Threat| {
            watch.is_moved(self.sums) || (threat.speed > 0.0 && item != watch.within)
        };
        for wall @ Wall { plane, .. } in self.planes.all().filter(|wall| wall.plane.is_tight != 0) {
            let watch = watches.get(plane.watch as usize).ok_or(Refusal::NO_WORK)?;
            if matters(watch, plane.item, plane.threat) {
                pay(cost::PLANE + cost::PULL * plane.hinges)?;
                let slack =
                    plane.room - wall.loss(region.spans) - plane.threat.within(region.duration);
                let heading =
                    |joint: usize| region.spans.get(joint).map_or(0.0, |span| span.heading);
                if !(slack >= plane.cushion || (slack >= 0.0 && wall.closing(heading).0 <= 0.0)) {
                    let pair = [watch.items[0], plane.item];
                    return Err(Refusal {
                        pair,
                        gap: Some(plane.floor + plane.now),
                        is_catching_up: watch.urgency > 0.0,
                    });
                }
            }
        }
        for watch in Watch::listed(watches, self.first_listed) {
            pay(cost::LISTED_WATCH)?;
            if !watch.is_tight() {
                continue;
            }
            pay(cost::TIGHT_WATCH)?;
            let threat =
                watch.items[1].group().map_or(Threat::default(), |it| self.threats[it as usize]);
            let need = watch.movement(self.sums, Of::Trial) + threat.within(region.duration);
            if !(watch.room >= need) && matters(watch, watch.items[1], threat) {
                let is_catching_up = watch.urgency > 0.0;
                return Err(Refusal { pair: watch.items, gap: None, is_catching_up });
            }
        }
        Ok(())
    }

    /// Whether every region within the outlook is admitted, so that none need be tried.
    pub fn admits_outlook(&mut self) -> bool {
        self.unknown == 0 && self.tight_watches().next().is_none() && self.walls().next().is_none()
    }

    fn tight_watches(&mut self) -> impl Iterator<Item = &Watch> {
        self.listed_watches().filter(|watch| watch.is_tight())
    }

    fn listed_watches(&mut self) -> impl Iterator<Item = &Watch> {
        let first = self.first_listed;
        Watch::listed(if first == Watch::LAST { &[] } else { self.watches() }, first)
    }

    /// Keeps back enough of the tick's budget for one more trial, or releases it.
    pub fn keep_back(&mut self, is_kept: bool) {
        let all = self.left + self.kept_back;
        self.kept_back = if is_kept { self.trial_price().min(all) } else { 0 };
        self.left = all - self.kept_back;
    }

    /// The most that one trial costs.
    pub(super) fn trial_price(&mut self) -> u32 {
        let planes: u32 =
            self.walls().map(|wall| cost::PLANE + cost::PULL * wall.plane.hinges).sum();
        let price = |it: &Watch| cost::LISTED_WATCH + u32::from(it.is_tight()) * cost::TIGHT_WATCH;
        let watches: u32 = self.listed_watches().map(price).sum();
        planes
            + watches
            + if planes + watches > 0 { cost::FRAME * self.robot.frames.len() as u32 } else { 0 }
    }

    /// Whether the budget has left some watch waiting to be measured again, though all are known.
    pub fn is_behind(&self) -> bool {
        self.unknown == 0 && (self.due > 0 || self.survey.is_some() || self.left < self.budget / 8)
    }

    /// What is left of the tick's budget.
    pub fn spare(&self) -> u32 {
        self.left
    }

    /// Takes what some work has cost off that.
    pub fn spend(&mut self, price: u32) {
        self.left = self.left.saturating_sub(price);
    }

    /// Takes some of what is left of the tick's budget.
    pub fn pay(&mut self, price: u32) -> Result<(), Refusal> {
        self.left = self.left.checked_sub(price).ok_or(Refusal::NO_WORK)?;
        Ok(())
    }

    /// The planes that some region in the view may not pass.
    pub fn walls(&self) -> impl Iterator<Item = Wall<'_>> + Clone {
        self.planes.all().filter(|wall| wall.plane.is_tight != 0)
    }

    /// What one of those would refuse with.
    pub fn refusal_of(&mut self, plane: &Plane) -> Refusal {
        let first =
            self.watches().get(plane.watch as usize).map_or(Packed::NONE, |watch| watch.items[0]);
        Refusal {
            pair: [first, plane.item],
            gap: Some(plane.floor + plane.now),
            is_catching_up: false,
        }
    }

    /// A watch of which nothing is known.
    pub fn first_unknown(&mut self) -> Option<Refusal> {
        if self.unknown == 0 {
            return None;
        }
        let watch = self.listed_watches().find(|watch| watch.room == Watch::UNKNOWN);
        Some(Refusal {
            pair: watch.map_or([Packed::NONE; 2], |watch| watch.items),
            ..Refusal::NO_WORK
        })
    }

    /// A pair that was inside its margin when it was last measured. One that overlaps comes first.
    pub fn within(&mut self, scope: &Scope) -> Option<Within> {
        if !self.has_within {
            return None;
        }
        let inside =
            self.watches().iter().enumerate().filter(|(_, watch)| watch.within != Packed::NONE);
        let (index, &watch) = inside
            .reduce(|a, b| if b.1.flags & !a.1.flags & flag::TOUCHING != 0 { b } else { a })?;
        let own =
            self.planes.all().map(|wall| wall.plane).filter(|plane| plane.watch as usize == index);
        Some(Within {
            pair: [watch.items[0].item(scope), watch.within.item(scope)],
            gap: own.map(|plane| plane.floor + plane.now).reduce(min),
            overlaps: watch.flags & flag::TOUCHING != 0,
        })
    }

    /// A pair that is not proven to be outside its margin in the present pose, though it was when measured.
    pub fn in_doubt(&mut self) -> Option<Refusal> {
        let plane = self.walls().map(|wall| *wall.plane).find(|plane| !(plane.now >= 0.0));
        let refusal = self.first_unknown().or(plane.map(|plane| self.refusal_of(&plane)));
        if refusal.is_some() {
            return refusal.map(|refusal| Refusal { is_catching_up: true, ..refusal });
        }
        let watch =
            self.tight_watches().find(|it| !(it.room >= 0.0) && it.within == Packed::NONE)?;
        Some(Refusal { pair: watch.items, ..Refusal::NO_WORK })
    }
}
