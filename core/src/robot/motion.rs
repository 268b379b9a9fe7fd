//! Proves a straight path in joint space, by strides from one pose to the next (conservative
//! advancement). No pair of pieces passes its floor at any point of the share that is reported.
//!
//! An approach to the margin would take ever smaller strides and never end, so it is stopped a little
//! short. The *slop* is the most that it may be short by, and the constants here divide it up.

use core::cell::Cell;
use core::ops::Range;

use super::checker::Checker;
use super::item::{Carried, Item};
use super::kinematics::Posture;
use super::scope::{Flow, Scope, Visitor};
use super::speed::{Chain, distance_along};
use super::stride::{Approach, DIP, dipped, moved_back};
use crate::budget::{Halt, Work, price};
use crate::error::Error;
use crate::math::{Vec3, max, min};
use crate::separation::{Goal, Separation, convex_pair, measure};
use crate::shape::Piece;

/// A pair is *near* once its proven gap is within this share of the slop from the margin, and a pair
/// that comes near blocks the motion. The last quarter is for rounding, by which the true gap is wider.
pub(super) const NEAR: f32 = 0.75;

/// Strides aim to leave a pair this share of the slop from the margin. It is less than `NEAR`, so an
/// approach comes near in a finite number of strides.
pub(super) const AIM: f32 = 0.5;

/// Within this share of the slop from the margin, a pair may not end nearer than it began, so that
/// many small motions cannot creep in. It is less than `AIM` by what rounding can take, so a robot
/// that was stopped is outside it and can still move along the obstacle.
const NO_CREEP: f32 = 0.25;

/// A near pair blocks the motion once it has only this share left of the room that it began with.
/// Using up the rest would take ever smaller strides.
const ROOM_KEPT: f32 = 0.125;

/// A pair that starts no more than this outside the margin, as a share of the lengths that place a
/// link, counts as inside it. Its gap wavers by as much from pose to pose, so with no leave to dip
/// it could never be proven to back out.
const ON_THE_MARGIN: f32 = 4.0 * f32::EPSILON;

/// A pair that is not closing may still graze by this share of the slop, which is far more than its
/// gap's rounding and far less than a dip.
const GRAZE: f32 = 0.125;

/// Among the pieces of a mesh or a cloud, a stride covers at most this many times the gap. A longer one
/// along a wall of many pieces would have to visit them all.
const FARTHEST_AMONG_PIECES: f32 = 2.0;

/// A gap need not be exact once it is this share of how far the pair can move. That saves a quarter of the
/// solver's steps, and hardly shortens a stride.
const ROUGH_GAP: f32 = 0.1;

/// How much of a motion is proven.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Motion {
    /// The share of the path, from 0 to 1, that the robot may move along.
    pub clear_until: f32,
    /// Why the rest is not proven; `None` if there is no rest.
    pub stop: Option<Stop>,
    /// A pair that was within the margin from the start, or on it to within rounding. Those of its
    /// pieces end no nearer than they began. All others keep the margin throughout.
    pub began_within: Option<[Item; 2]>,
}

/// Why a motion is not proven to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Stop {
    /// This pair reaches the margin, or is within it and gets nearer.
    Blocked([Item; 2]),
    /// The limit on poses, or the budget, ran out. Go on from `clear_until`, or allow more.
    OutOfWork,
}

/// A [`Motion`] in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum MotionStatus {
    /// The whole path is proven to be outside every margin.
    Clear,
    /// The robot may move along the whole path, which begins inside a margin and gets no nearer.
    BackingOut,
    /// A pair ends the path early.
    Blocked,
    /// The work ran out.
    Unproven,
}

impl Motion {
    /// A path that is proven clear.
    pub const CLEAR: Self = Self { clear_until: 1.0, stop: None, began_within: None };

    /// The answer in one word.
    pub const fn status(&self) -> MotionStatus {
        match (self.stop, self.began_within) {
            (None, None) => MotionStatus::Clear,
            (None, Some(_)) => MotionStatus::BackingOut,
            (Some(Stop::Blocked(_)), _) => MotionStatus::Blocked,
            (Some(Stop::OutOfWork), _) => MotionStatus::Unproven,
        }
    }

    /// Whether the whole path is proven to be outside every margin.
    pub const fn is_clear(&self) -> bool {
        matches!(self.status(), MotionStatus::Clear)
    }

    /// Whether the robot may move along the whole path: it is clear, or backs out.
    pub const fn may_move(&self) -> bool {
        self.stop.is_none()
    }
}

impl Checker<'_> {
    /// How far the straight path in joint space keeps every pair more than `margin` apart.
    ///
    /// It looks at no more than `max_poses` poses, each costing about one [`Self::clearance`] at most.
    pub fn check_motion(
        &mut self,
        from: &[f32],
        to: &[f32],
        margin: f32,
        scope: &Scope,
        max_poses: u32,
    ) -> Result<Motion, Error> {
        let question = Question { ends: [from, to], shares: 0.0..1.0, margin, max_poses };
        scope.budget.spend_on(|work| {
            self.advance(question, scope, work, |step| {
                let now = step.now;
                now.search(scope, work, step).map(|_| true)
            })
        })
    }

    /// `visit_pairs` shows each step the pairs to prove, and says whether to go on.
    #[inline(always)]
    pub(super) fn advance(
        &mut self,
        Question { ends, shares, margin, max_poses }: Question,
        scope: &Scope,
        work: Work,
        visit_pairs: impl Fn(&mut Step) -> Result<bool, Error>,
    ) -> Result<Motion, Error> {
        let (margin, [now, start]) = (scope.valid_margin(self.robot, margin)?, &mut self.slots);
        let start = Posture::new(self.robot, self.extent, scope.base, ends, shares.start, start)?;
        let slop = start.slop(self.extent.radius);
        let mut share = shares.start;
        let mut motion =
            Motion { clear_until: share, stop: Some(Stop::OutOfWork), began_within: None };
        for _ in 0..max_poses {
            let now = Posture::new(self.robot, self.extent, scope.base, ends, share, now)?;
            let (rest, found) = (shares.end - share, Findings::default());
            let path = Path { scope, ends, slop, work };
            let began_within = motion.began_within.is_some();
            let mut step = Step {
                path,
                start,
                now,
                share: share - shares.start,
                margin,
                began_within,
                stride: rest,
                found,
                last_distance: Cell::new(None),
            };
            // Findings that the budget cut short are too wide to say that a pair blocks the way.
            if !visit_pairs(&mut step)? || work.left() == Some(0) {
                return Ok(Motion { stop: Some(Stop::OutOfWork), ..motion });
            }
            let Findings { near, within, nearer, blocked } = step.found;
            motion.began_within = motion.began_within.or(within);
            if nearer.is_none() {
                motion.clear_until = share;
            }
            if let Some(pair) = blocked.or(nearer.filter(|_| rest == 0.0)) {
                return Ok(Motion { stop: Some(Stop::Blocked(pair)), ..motion });
            }
            // A near pair must be measured at the last pose too, where it may not have got nearer.
            if step.stride >= rest && (rest == 0.0 || !near) {
                return Ok(Motion { clear_until: shares.end, stop: None, ..motion });
            }
            let next = max((share + step.stride).next_down(), share);
            share = if step.stride >= rest { shares.end } else { next };
            // With a near pair, the next pose counts as clear only once it has been measured.
            if !near {
                motion.clear_until = share;
            }
            // If this was the last pose allowed and a pair is closing in, more poses would not help.
            motion.stop = Some(nearer.map_or(Stop::OutOfWork, Stop::Blocked));
        }
        Ok(motion)
    }
}

/// What [`Checker::advance`] is to prove.
pub(super) struct Question<'q> {
    pub ends: [&'q [f32]; 2],
    pub shares: Range<f32>,
    pub margin: f32,
    pub max_poses: u32,
}

/// A straight path, and what strides along it need.
#[derive(Clone, Copy)]
pub(super) struct Path<'s> {
    pub scope: &'s Scope<'s>,
    pub ends: [&'s [f32]; 2],
    pub slop: f32,
    pub work: Work<'s>,
}

/// Takes two pieces that are near, their separation, their margin and the stride so far, and gives
/// their stride. There are no pieces where one shape lies inside the other.
type WhenNear<'n> = dyn FnMut(Option<[&Piece; 2]>, Separation, f32, f32) -> Result<f32, Halt> + 'n;

/// What the stride of one pair starts from.
#[derive(Clone, Copy)]
pub(super) struct Look {
    pub pair: [Item; 2],
    pub margin: f32,
    pub hint: Vec3,
    /// How far its sides can move relative to each other over the whole path.
    pub distance: f32,
    /// Whether nothing has shown yet that neither shape is inside the other.
    pub may_enclose: bool,
}

impl<'s> Path<'s> {
    /// How far two items can move relative to each other over the whole path.
    pub fn distance(&self, posture: &Posture, [a, b]: [Item; 2]) -> Option<f32> {
        let side = |item| Carried::of(item, posture.robot, self.scope.attachments);
        distance_along(posture.robot, [side(a)?, side(b)?], self.ends)
    }

    pub fn chain(&self, posture: &Posture, [a, b]: [Item; 2]) -> Option<Chain> {
        let frame = |item| Some(Carried::of(item, posture.robot, self.scope.attachments)?.frame);
        Chain::new(posture.robot, [frame(a)?, frame(b)?])
    }

    /// The share of the path from this pose on, up to `wanted`, in which a pair does not come near its
    /// margin. Pieces that are near already are left to `when_near`.
    pub fn stride(
        &self,
        posture: &Posture<'s>,
        Look { pair, margin, mut hint, distance, may_enclose }: Look,
        wanted: f32,
        when_near: &mut WhenNear,
    ) -> Result<f32, Halt> {
        let chain = self.chain(posture, pair).ok_or(Halt::Corrupt)?;
        // The gap must be known well enough to tell whether the pair is near.
        let limit = |stride: f32| min(max(margin, 0.0) + self.slop + distance * stride, f32::MAX);
        let (mut stride, work) = (wanted, self.work);
        posture.each_shape_pair(pair, self.scope, work, |a, b| {
            let (above, rough_above) = (limit(stride), limit(ROUGH_GAP * stride));
            let goal = Goal { hint, above, rough_above, may_enclose, work, ..Goal::GAP };
            let in_pieces = a.shape.form().piecewise().or(b.shape.form().piecewise()).is_some();
            let measured = measure(a, b, &goal, &mut |pieces, found, _| {
                if found.lower > limit(stride) {
                    return Ok(limit(stride));
                }
                let Some(pieces) = pieces else {
                    stride = min(when_near(None, found, margin, stride)?, stride);
                    return Ok(limit(stride));
                };
                let found = super::depth::deepen(pieces, found, hint);
                let margin = super::depth::margin_for(pieces, &found, margin);
                hint = found.normal;
                if found.lower < margin + NEAR * self.slop {
                    stride = min(when_near(Some(pieces), found, margin, stride)?, stride);
                    return Ok(limit(stride));
                }
                if in_pieces {
                    let farthest = FARTHEST_AMONG_PIECES * max(found.lower.abs(), self.slop);
                    stride = min(farthest / distance, stride);
                }
                let room = found.lower - margin - AIM * self.slop;
                if distance * stride > room {
                    work.pay(price::SOLVE + chain.len() * price::NODE)?;
                    let approach = Approach::new(posture, &chain, self.ends, pieces, found.normal);
                    stride = approach.ok_or(Halt::Corrupt)?.stride(room, stride);
                }
                Ok(limit(stride))
            });
            measured.map(drop)
        })?;
        Ok(stride)
    }
}

/// What one pose showed.
#[derive(Default)]
struct Findings {
    /// Whether some pair is near the margin, or inside it.
    near: bool,
    /// A pair that began inside the margin.
    within: Option<[Item; 2]>,
    /// A pair that is nearer than it began, so that the motion may not end at this pose.
    nearer: Option<[Item; 2]>,
    /// A pair that lets the motion go no farther.
    blocked: Option<[Item; 2]>,
}

/// Measures the pairs at one pose, and finds how far ahead the path is safe.
pub(super) struct Step<'s> {
    path: Path<'s>,
    start: Posture<'s>,
    now: Posture<'s>,
    /// The share of the path from `start` to `now`.
    share: f32,
    margin: f32,
    /// Whether an earlier pose found a pair that began inside its margin.
    began_within: bool,
    /// The share of the path ahead that is safe for every pair so far.
    stride: f32,
    found: Findings,
    /// The last answer of `distance`, with its question. A search asks the same several times in a row.
    last_distance: Cell<Option<([Item; 2], f32)>>,
}

/// One pair that has pieces near its margin or inside it. Their strides depend on where they began.
struct NearPair<'n, 's> {
    step: &'n mut Step<'s>,
    pair: [Item; 2],
    chain: Chain,
    /// The separation of the whole pair at the start, once it has been needed.
    began: Option<Separation>,
}

impl NearPair<'_, '_> {
    fn pair_began(&mut self, margin: f32) -> Result<Separation, Halt> {
        let Step { path, start, .. } = &self.step;
        let goal = Goal { work: path.work, ..Goal::up_to(max(margin, 0.0) + 2.0 * path.slop) };
        let measure = || start.separation(self.pair, path.scope, &goal).or(Err(Halt::Corrupt));
        Ok(*self.began.insert(self.began.map_or_else(measure, Ok)?))
    }

    /// One shape lies inside the other, so nothing says which way leads out.
    fn enclosed(&mut self, margin: f32) -> Result<f32, Halt> {
        let began = self.pair_began(margin)?;
        let distance = self.step.distance(self.pair).ok_or(Halt::Corrupt)?;
        let Step { path, now, found, .. } = &mut *self.step;
        let goal = Goal { work: path.work, ..Goal::EXACT };
        let here = now.separation(self.pair, path.scope, &goal).or(Err(Halt::Corrupt))?;
        let room = here.value - (began.value - DIP * path.slop);
        (found.near, found.within) = (true, found.within.or(Some(self.pair)));
        if here.value < began.value {
            found.nearer = Some(self.pair);
        }
        if !(room > ROOM_KEPT * DIP * path.slop && here.upper.is_finite()) {
            found.blocked = Some(self.pair);
        }
        Ok(room / distance)
    }

    fn pieces(
        &mut self,
        pieces: [&Piece; 2],
        mut here: Separation,
        margin: f32,
        wanted: f32,
    ) -> Result<f32, Halt> {
        let Step { path, start, now, share, .. } = *self.step;
        let chain = self.chain;
        let (slop, work, graze) = (path.slop, path.work, GRAZE * path.slop);
        work.pay(4 * price::SOLVE + 2 * chain.len() * price::NODE)?;
        let goal = Goal { hint: here.normal, work, ..Goal::EXACT };
        if here.lower <= 0.0 {
            here = convex_pair(pieces[0], pieces[1], &goal);
        }

        // The same two pieces, as they lay at the start.
        let at_start = |piece, side: usize| {
            let frame = chain.frames[side ^ usize::from(chain.is_reversed)] as usize;
            Some(moved_back(piece, &now.slots.get(frame)?.frame, &start.slots.get(frame)?.frame))
        };
        let (a, b) = at_start(pieces[0], 0).zip(at_start(pieces[1], 1)).ok_or(Halt::Corrupt)?;
        let began = if share == 0.0 { here } else { convex_pair(&a, &b, &goal) };
        let from_start = Approach::new(&start, &chain, path.ends, [&a, &b], began.normal)
            .ok_or(Halt::Corrupt)?;
        let began_inside = !(began.lower > margin + ON_THE_MARGIN * start.magnitude);
        if began_inside {
            self.step.found.within.get_or_insert(self.pair);
        }
        // Pieces that do not close anywhere on the path, as when they turn about their own normal, need
        // no more poses. Their measured gap would waver, and seem to get nearer.
        let graze = if began.lower > 0.0 { min(GRAZE * began.lower, graze) } else { graze };
        if (began_inside || began.lower - margin > graze) && from_start.is_not_closing(1.0, graze) {
            return Ok(wanted);
        }

        let approach =
            Approach::new(&now, &chain, path.ends, pieces, here.normal).ok_or(Halt::Corrupt)?;
        let (near, no_creep) = (margin + NEAR * slop, margin + NO_CREEP * slop);
        let (first_gap, floor, is_blocked) = if !began_inside {
            // A robot that was stopped at a wall may go on along it, to pieces that began far away.
            let whole = self.pair_began(margin)?.lower;
            let first_gap = if whole > margin { min(whole, began.lower) } else { began.lower };
            (first_gap, margin, first_gap >= near)
        } else if here.lower > no_creep {
            // Once they are out, they have no leave to come back.
            (here.lower, margin, approach.stride(0.0, f32::EPSILON) < f32::EPSILON)
        } else {
            (began.lower, dipped(began.lower, DIP * slop), false)
        };
        let found = &mut self.step.found;
        found.near = true;
        let is_nearer = here.value < min(began.value, first_gap + (began.value - began.lower));
        if here.lower <= no_creep && is_nearer && !from_start.is_not_closing(share, graze) {
            found.nearer = Some(self.pair);
        }
        let (room, first_room) = (here.lower - floor, first_gap - floor);
        if is_blocked || !(room > ROOM_KEPT * first_room) {
            found.blocked = Some(self.pair);
            return Ok(0.0);
        }
        // This stride leaves some room, so that rounding cannot take the pieces past their floor.
        Ok(approach.stride(room - 0.5 * ROOM_KEPT * first_room, wanted))
    }
}

impl Step<'_> {
    /// [`Path::distance`], remembered.
    fn distance(&self, [a, b]: [Item; 2]) -> Option<f32> {
        // It is the same for every obstacle.
        let pair = [a, if b.is_own() { b } else { Item::Unvisited }];
        if let Some((_, distance)) = self.last_distance.get().filter(|last| last.0 == pair) {
            return Some(distance);
        }
        let distance = self.path.distance(&self.now, pair)?;
        self.last_distance.set(Some((pair, distance)));
        Some(distance)
    }

    /// Whether this pose has shown a pair that began inside its margin.
    #[cfg(feature = "alloc")]
    pub fn began_inside(&self) -> bool {
        self.found.within.is_some()
    }
}

impl Visitor for Step<'_> {
    fn limit(&self, a: Item, b: Option<Item>) -> f32 {
        let distance = self.distance([a, b.unwrap_or(Item::Unvisited)]);
        let ahead = distance.unwrap_or(f32::INFINITY) * self.stride;
        let margin = self.path.scope.margin(self.now.robot, a, b, self.margin);
        min(max(margin, 0.0) + NEAR * self.path.slop + ahead, f32::MAX)
    }

    fn visit(&mut self, pair @ [a, b]: [Item; 2], hint: Vec3) -> Result<Flow, Error> {
        let Self { path, now, share, stride: wanted, .. } = *self;
        let distance = self.distance(pair).ok_or(Error::BadIndex)?;
        // A pair that does not move is measured once, to see whether it began inside the margin.
        if share > 0.0 && distance == 0.0 {
            return Ok(Flow::Continue(()));
        }
        let margin = path.scope.margin(now.robot, a, Some(b), self.margin);
        // Only a pair that overlaps can come to lie inside the other, and it is then within its margin.
        let may_enclose = share == 0.0 || margin < 0.0 || self.began_within;
        let chain = path.chain(&now, pair).ok_or(Error::BadIndex)?;
        let mut near = NearPair { step: self, pair, chain, began: None };
        let look = Look { pair, margin, hint, distance, may_enclose };
        let stride =
            path.stride(&now, look, wanted, &mut |pieces, found, margin, wanted| match pieces {
                Some(pieces) => near.pieces(pieces, found, margin, wanted),
                None => near.enclosed(margin),
            });
        self.stride = match stride {
            Ok(stride) => max(stride, 0.0),
            Err(Halt::Corrupt) => return Err(Error::Corrupt),
            Err(_) => 0.0,
        };
        Ok(Flow::Continue(()))
    }

    fn unvisited(&mut self, _: Item, _: f32) -> Flow {
        Flow::Break(())
    }
}
