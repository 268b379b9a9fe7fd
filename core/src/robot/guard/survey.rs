//! Measures one watch in one pose, its anchor. Every pair of its pieces ends up either behind a draft
//! of a plane, or with at least the survey's `room`.
//!
//! A survey that the budget cuts short goes on at the next tick, in the same pose.

use core::cell::RefCell;

use super::behind::Behind;
use super::draft::{self, Draft, Terms};
use super::leave::Leave;
use super::region::BASE_COORDINATES;
use super::watch::{Packed, flag};
use crate::budget::{Halt, Next, Searched, Work};
use crate::math::{Transform, Vec3, max, min};
use crate::robot::depth;
use crate::robot::item::Item;
use crate::robot::kinematics::Posture;
use crate::robot::obstacles::{self, Group};
use crate::robot::scope::Scope;
use crate::robot::speed::{Chain, Hinge};
use crate::separation::{Goal, Separation, box_gap, measure};
use crate::shape::{Form, Piece, Pieces, Placed, Shape};
use crate::volume::ROUNDING;

/// The most planes of one watch. A link in a corner needs three.
const MOST_DRAFTS: usize = 4;

/// Once a piece of a mesh is found to be far, the search only shows that no other has less than this
/// share of its room. Finding the very nearest would take most of the work.
const ROUGHLY: f32 = 0.9;

/// The outline of a tree of hulls stands for its pieces while it has this many cushions of room, beyond twice
/// the errors. A robot then wears out its plane before it is stopped by it.
const OUTLINE_CUSHIONS: f32 = 4.0;

/// After this many near pieces, the survey looks only a little farther than the nearest: by this share
/// of its room, and this many cushions. A fine mesh or a cloud has too many to visit them all.
const MANY_PIECES: u32 = 100;
const BEYOND_NEAREST: (f32, f32) = (0.5, 8.0);

/// Two separations that differ by less than this share of a cushion are of the same pieces.
const SAME: f32 = 0.01;

/// An overlap that is deeper than this many cushions has no way out that can be trusted.
const DEEPEST: f32 = 12.0;

/// What the parts of a survey cost, in the units of a budget and without their support points.
pub(super) mod cost {
    /// Starting on a watch or taking it up again, with the boxes or capsules of its pair.
    pub const SURVEY: u32 = 1500;
    /// One support point in the guard's own frame, with its sums.
    pub const SUPPORT: u32 = 120;
    /// Starting a draft, or trying to join one.
    pub const DRAFT: u32 = 450;
    /// One joint of a chain.
    pub const HINGE: u32 = 260;
}

/// A robot in the anchor.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    pub posture: Posture<'a>,
    /// Where the base is, if it can move.
    pub base: Option<Vec3>,
}

impl Anchor<'_> {
    /// Visits the hinges of a watch's chain. Those of a base that moves come last.
    #[inline(never)]
    pub fn each_hinge(&self, survey: &Survey, visit: &mut dyn FnMut(&Hinge)) -> Option<()> {
        survey.chain.each_hinge(&self.posture, &mut *visit)?;
        if let Some(base) = self.base.filter(|_| survey.group.is_some()) {
            let first = self.posture.robot.joint_count() as u32;
            let turn = (BASE_COORDINATES as u32 - 1, Vec3::Z, Some(base - self.posture.origin));
            let slides = [(0, Vec3::X, None), (1, Vec3::Y, None), (2, Vec3::Z, None)];
            for (place, axis, through) in [turn].into_iter().chain(slides) {
                visit(&Hinge { joint: first + place, gearing: 1.0, axis, through });
            }
        }
        Some(())
    }

    /// The frame of the moving side, and that of the still side or the world's.
    pub fn frames(&self, survey: &Survey) -> Option<[Transform; 2]> {
        let frame =
            |side: usize| Some(self.posture.slots.get(survey.chain.frames[side] as usize)?.frame);
        let world = Transform { origin: -self.posture.origin, ..Transform::IDENTITY };
        Some([frame(0)?, if survey.group.is_some() { world } else { frame(1)? }])
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Survey {
    pub watch: usize,
    pub pair: [Item; 2],
    pub group: Option<Group>,
    pub chain: Chain,
    /// The widest margin of any of its pairs.
    pub widest: f32,
    /// With this much room a piece needs no plane.
    pub enough: f32,
    /// The most that the joints' errors can bring the two sides together.
    pub error: f32,
    /// The direction to try first.
    pub hint: Vec3,
    /// How much nearer the pair can have come since the anchor, and how much of that was not by the joints.
    pub spent: f32,
    pub moved: f32,
    /// The watch's flags as they were.
    pub old_flags: u16,
    /// Whether it has been begun again, with a new leave or with its nearest plane first.
    pub has_new_leave: bool,
    pub has_best_first: bool,
    /// Whether the robot stood in the anchor, and whether that is still the guard's pose.
    pub is_at_rest: bool,
    pub is_present: bool,
    /// Whether only its planes remain to be made.
    pub is_searched: bool,
    pub detail: Detail,
    /// The separation of two pieces whose visit the last tick could not finish.
    pub solved: Option<Separation>,
}

impl Survey {
    /// The least room with which an outline will do.
    pub fn outline_room(&self, cushion: f32) -> f32 {
        min(2.0 * self.error + OUTLINE_CUSHIONS * cushion, self.enough)
    }
}

/// The second items against which trees of hulls are taken apart. For the rest, their outlines will do.
#[derive(Clone, Copy, Debug)]
pub(super) enum Detail {
    None,
    For(Packed),
    All,
}

impl Detail {
    fn has(self, item: Packed) -> bool {
        matches!(self, Self::All) || matches!(self, Self::For(own) if own == item)
    }

    pub fn and(self, item: Packed) -> Self {
        if matches!(self, Self::None) { Self::For(item) } else { Self::All }
    }
}

fn is_one_piece(shape: &Shape) -> bool {
    match shape.form() {
        Form::Convex(_) => true,
        Form::Pieces(Pieces::Hulls(tree)) => tree.piece_count() == 1,
        _ => false,
    }
}

/// What a survey has found so far.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub room: f32,
    /// What set that room.
    pub nearest: Packed,
    pub drafts: [Option<Draft>; MOST_DRAFTS],
    near_pieces: u32,
    /// How many branches in a row did not fit `behind` a draft.
    pub misses: u32,
    /// An item that is inside its margin.
    pub within: Packed,
    /// The least gap of any pieces that are.
    pub least_within: f32,
    /// Whether some pieces have used the watch's leave, and whether some need a new one.
    pub uses_leave: bool,
    pub wants_leave: bool,
    /// An item that an outline is too near to.
    pub wants_detail: Option<Packed>,
    pub flags: u16,
}

impl Found {
    /// Forgets it all. Pieces that have more than `room` need not be visited.
    #[inline(never)]
    pub fn reset(&mut self, room: f32) {
        // Assigning a whole new value would copy all the drafts' bytes.
        self.drafts.iter_mut().for_each(|draft| *draft = None);
        (self.room, self.nearest, self.within) = (room, Packed::NONE, Packed::NONE);
        (self.near_pieces, self.misses, self.flags) = (0, 0, flag::SEEN);
        self.least_within = f32::MAX;
        (self.uses_leave, self.wants_leave, self.wants_detail) = (false, false, None);
    }

    #[inline(never)]
    pub fn limit_room(&mut self, item: Packed, room: f32) {
        if room < self.room {
            (self.room, self.nearest) = (room, item);
        }
    }

    /// The draft with the least room, if others were made before it that it might have covered. Those of
    /// a flat mesh would stand like steps in the way of a robot that slides along it.
    pub fn better_first(&self) -> Option<Draft> {
        let first = self.drafts[0]?;
        let best =
            self.drafts.iter().flatten().reduce(|a, b| if b.room() < a.room() { b } else { a })?;
        let is_better = best.room() > 0.0 && best.room() < ROUGHLY * first.room();
        (is_better && best.terms.item == first.terms.item).then_some(*best)
    }

    /// Once there have been many, the search looks only a little farther than the nearest.
    pub fn count_near_piece(&mut self, Terms { item, cushion, .. }: Terms, error: f32) {
        self.near_pieces += 1;
        if self.near_pieces >= MANY_PIECES {
            let least = self.drafts.iter().flatten().map(Draft::room).fold(f32::MAX, min);
            let horizon = least * (1.0 + BEYOND_NEAREST.0) + BEYOND_NEAREST.1 * cushion;
            self.limit_room(item, max(horizon, error + cushion));
            self.flags |= flag::CROWDED;
        }
    }

    /// Leaves a draft's pieces to the room that holds in every direction.
    pub fn give_up(&mut self, draft: &Draft, error: f32) {
        let room = draft.room() + if draft.terms.dipped.is_some() { error } else { 0.0 };
        self.limit_room(draft.terms.item, room - min(draft.terms.cushion, 0.5 * draft.room()));
        self.flags |= flag::CROWDED;
    }
}

/// The search of one survey, for one tick.
pub(super) struct Search<'s> {
    pub survey: &'s mut Survey,
    pub found: &'s mut Found,
    pub anchor: Anchor<'s>,
    pub scope: &'s Scope<'s>,
    pub leave: Option<&'s Leave>,
    /// How far around a pose at rest each joint was proven, when the robot was let come there.
    pub proven_errors: &'s [f32],
    pub margin: f32,
    pub cushion: f32,
    pub dip: f32,
    /// The steps of GJK that are sure to fit in a tick.
    pub iterations: u32,
    /// Whether to leave out all that only tightens a bound.
    pub is_frugal: bool,
    /// Whether the last ticks ended where they began. A shortcut that fails may have used up that budget.
    pub is_stalled: bool,
    pub work: Work<'s>,
}

impl Search<'_> {
    pub fn run(&mut self) -> Searched {
        let (scope, posture, pair @ [a, b]) = (self.scope, self.anchor.posture, self.survey.pair);
        if let Some(group) = self.survey.group {
            let region = posture.own_aabb(a, scope.attachments).ok_or(Halt::Corrupt)?;
            let region = posture.in_world(&region);
            return scope.search_group(
                group,
                &region,
                self.limit(),
                self.work,
                &mut |b, aabb, gap| {
                    self.pair([a, b], gap, aabb.closest_point(region.center()) - region.center())?;
                    Ok(self.limit())
                },
            );
        }
        if let (Item::Link(first), Item::Link(second)) = (a, b) {
            let (offset, radii) =
                posture.between_capsules([first.0, second.0]).or(Err(Halt::Corrupt))?;
            return self.pair(
                pair,
                offset.length() - radii - 3.0 * ROUNDING * posture.magnitude,
                offset,
            );
        }
        let [of_a, of_b] = obstacles::boxes(&posture, pair, scope).ok_or(Halt::Corrupt)?;
        self.pair(pair, box_gap(&of_a, &of_b), of_b.center() - of_a.center())
    }

    /// Pieces that are farther apart than this cannot change what the survey finds.
    pub fn limit(&self) -> f32 {
        min(self.survey.widest + max(self.found.room, 0.0) + self.cushion, f32::MAX)
    }

    /// Two items that are at least `rough_gap` apart, roughly along `hint`.
    fn pair(&mut self, pair: [Item; 2], rough_gap: f32, hint: Vec3) -> Searched {
        let (posture, scope, item) = (self.anchor.posture, self.scope, Packed::of(pair[1]));
        if rough_gap > self.limit() || scope.excuses(pair) {
            return Ok(());
        }
        let margin = scope.margin(posture.robot, pair[0], Some(pair[1]), self.margin);
        let room = rough_gap - max(margin, 0.0) - self.cushion;
        if room >= self.survey.enough {
            self.found.limit_room(item, room);
            return Ok(());
        }
        let mut hint = if self.survey.hint == Vec3::ZERO { hint } else { self.survey.hint };
        // Along its normal, one step of the solver finds that separation again. The rest of a visit that has
        // stalled then has this tick to itself.
        let solved = self.survey.solved.take().filter(|_| self.is_stalled);
        solved.inspect(|solved| hint = solved.normal);
        let is_outlined = !self.survey.detail.has(item);
        let outline_gap = max(margin, 0.0) + self.survey.outline_room(self.cushion);
        let (is_reversed, work) = (self.survey.chain.is_reversed, self.work);
        // An allowed depth holds only for pieces that are thick enough, so each must be looked at.
        let may_skip = margin >= 0.0 && !self.is_stalled;
        let is_one_shape = posture.shape_count(pair[usize::from(is_reversed)]) == 1;
        posture.each_shape_pair(pair, scope, work, |a, b| {
            let (mut kept_a, mut kept_b) = (None, None);
            let outlines = [(a, &mut kept_a), (b, &mut kept_b)].map(|(placed, kept)| {
                let Shape::HullTree(tree) = placed.shape else { return None };
                is_outlined.then(|| tree.outline(kept).map(Shape::HullTree))?
            });
            let has_outline = outlines.iter().any(Option::is_some);
            let [a, b] = [(a, &outlines[0]), (b, &outlines[1])].map(|(placed, outline)| Placed {
                shape: outline.as_ref().unwrap_or(placed.shape),
                ..*placed
            });
            let [of_a, of_b] = [a, b].map(|placed| is_one_piece(placed.shape));
            let goal = Goal {
                hint,
                iterations: if solved.is_some() { 1 } else { self.iterations },
                above: self.limit(),
                below: if has_outline { outline_gap } else { 0.0 },
                rough_above: self.survey.widest + self.survey.enough + self.cushion,
                may_enclose: self.survey.old_flags & flag::MAY_ENCLOSE != 0,
                work,
                ..Goal::GAP
            };
            let behind = Behind {
                terms: Terms { item, margin, dipped: None, cushion: self.cushion },
                is_one_piece: is_one_shape && if is_reversed { of_b } else { of_a },
                search: RefCell::new(&mut *self),
            };
            let goal = Goal { shortcut: may_skip.then_some(&behind), ..goal };
            let measured = measure(&a, &b, &goal, &mut |pieces, mut found, _| {
                let mut search = behind.search.try_borrow_mut().or(Err(Halt::Corrupt))?;
                let is_same =
                    |it: &Separation| (it.lower - found.lower).abs() < SAME * search.cushion;
                if let Some(solved) = solved.filter(is_same) {
                    found.upper = min(solved.upper, found.upper);
                }
                if has_outline && !(found.lower > outline_gap) {
                    search.found.wants_detail = Some(item);
                    return Err(Halt::Stopped);
                }
                hint = found.normal;
                let next = search.pieces((item, margin), !(of_a && of_b), pieces, found);
                match next {
                    Err(Halt::OutOfWork(_)) => search.survey.solved = Some(found),
                    // One step is too few for the next pieces.
                    _ if solved.is_some() => _ = work.spend(u32::MAX),
                    _ => {}
                }
                next
            });
            measured.map(drop)
        })
    }

    fn pieces(
        &mut self,
        (item, margin): (Packed, f32),
        in_pieces: bool,
        pieces: Option<[&Piece; 2]>,
        mut found: Separation,
    ) -> Next {
        let room = found.lower - max(margin, 0.0) - self.cushion;
        if room >= min(self.survey.enough, max(self.found.room, self.cushion)) {
            self.found.limit_room(item, if in_pieces { ROUGHLY * room } else { room });
            return Ok(self.limit());
        }
        let Some(pieces) = pieces else { return Err(self.stuck(item)) };
        // All is paid for before anything is changed, since the visit may have to be made again.
        let supports =
            pieces.map(|piece| piece.convex.support_price().saturating_add(cost::SUPPORT));
        let both = supports[0].saturating_add(supports[1]);
        let is_loose =
            |found: &Separation| found.upper - found.lower > max(0.5 * room, 0.5 * self.cushion);
        if found.lower <= 0.0 && !self.is_frugal {
            self.work.pay(depth::price(both))?;
            found = depth::deepen(pieces, found, self.survey.hint);
        } else if is_loose(&found) && !self.is_frugal {
            self.work.pay(depth::faces_price(both))?;
            depth::try_faces(pieces, &mut found, self.survey.hint);
        }
        let is_loose = found.lower > 0.0 && is_loose(&found);
        let margin = depth::margin_for(pieces, &found, margin);
        if !(found.lower > min(margin, 0.0) - DEEPEST * self.cushion) {
            return Err(self.stuck(item));
        }
        let mut terms = Terms { item, margin, dipped: None, cushion: self.cushion };
        let (pieces @ [moving, _], normal) = self.survey.chain.facing(pieces, found.normal);
        if found.lower - margin < self.survey.error + 2.0 * self.cushion {
            self.near_the_margin(pieces, Separation { normal, ..found }, &mut terms, both)?;
        }
        let heights = cost::DRAFT
            + draft::SUPPORTS * moving.convex.support_price().saturating_add(cost::SUPPORT);

        let (work, drafts) = (self.work, &mut self.found);
        let is_alike = |draft: &&mut Draft| {
            draft.terms.item == item && draft.terms.dipped.is_some() == terms.dipped.is_some()
        };
        let (mut has_joined, tries) = (false, if self.is_frugal { 1 } else { MOST_DRAFTS });
        for draft in drafts.drafts.iter_mut().flatten().filter(is_alike).take(tries) {
            work.pay(both)?;
            let gap = depth::shadow_gap(pieces, draft.normal);
            if gap >= draft.gap() - 0.1 * draft.room() {
                work.pay(heights)?;
                has_joined = draft.join(moving, gap, &terms);
                if has_joined {
                    break;
                }
            }
        }
        if has_joined {
            drafts.misses = 0;
        } else {
            work.pay(heights)?;
            self.keep(Draft::new(moving, normal, found.lower, terms));
        }
        let all = &mut self.found;
        if is_loose {
            all.flags |= flag::UNSETTLED;
        }
        all.count_near_piece(Terms { cushion: self.cushion, ..terms }, self.survey.error);
        Ok(self.limit())
    }

    /// Two shapes overlap, too deeply to tell which way leads out.
    fn stuck(&mut self, item: Packed) -> Halt {
        let found = &mut *self.found;
        found.reset(f32::MIN);
        (found.nearest, found.within, found.uses_leave) = (item, item, true);
        found.flags |= flag::TOUCHING | flag::UNSETTLED | flag::CROWDED;
        Halt::Stopped
    }

    /// Keeps the drafts that have the least room.
    fn keep(&mut self, new: Draft) {
        let (found, error) = (&mut *self.found, self.survey.error);
        let room = |draft: &Option<Draft>| draft.as_ref().map_or(f32::INFINITY, Draft::room);
        let roomiest = found.drafts.iter_mut().reduce(|a, b| if room(b) > room(a) { b } else { a });
        let left =
            roomiest.filter(|old| room(old) > new.room()).map_or(Some(new), |old| old.replace(new));
        left.inspect(|draft| found.give_up(draft, error));
    }
}
