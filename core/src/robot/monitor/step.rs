//! One step of a job: a search of the pieces that are near, in one pose.
//!
//! Each piece has some *room*: its gap, less the margin and the error. The step keeps a part of the
//! least room as the reserve, and spends the rest on a stride along the line.

use super::watch::{Demand, Packed, Proof, Watch};
use crate::budget::{Halt, Next, Searched, Work};
use crate::math::{Vec3, max, min};
use crate::robot::approach::{Approach, MOST_SUPPORTS};
use crate::robot::kinematics::Posture;
use crate::robot::{Item, Scope, obstacles};
use crate::separation::{Goal, Separation, box_gap, measure};
use crate::shape::Piece;
use crate::volume::ROUNDING;

/// The share of its room that a piece keeps as the reserve. More would need more steps, and less would
/// need more proofs made anew when the robot turns.
const KEPT: f32 = 0.4;

/// The most that it keeps, where obstacles that move call for a large reserve.
pub(super) const MOST_KEPT: f32 = 0.8;

/// Once a piece of a mesh is measured, the search only shows that no other has less than this share of
/// its room. Finding the very nearest would take most of the work.
const ROUGHLY: f32 = 0.9;
const ROUGHLY_WHEN_FAR: f32 = 0.7;

/// With less than this many times the low room, pieces are measured exactly and along their normals.
const NEAR: f32 = 4.0;

/// A pair that is found inside its margin may come this many slops nearer, so that it can move along.
pub(super) const DIP: f32 = 3.0;

/// Turning a piece's gap into a stride, without the support points.
const STRIDE_PRICE: u32 = 500;
/// Trying one length of stride along a normal, without the support points.
const TRIAL_PRICE: u32 = 450;

/// What a step has found so far.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// The rounding of its pose; see [`Posture`].
    pub tilt: f32,
    pub magnitude: f32,
    /// The widest margin of any obstacle in the group, with the error.
    pub widest: f32,
    pub reserve: f32,
    pub stride: f32,
    /// No piece has less room than this. Those that have more need not be visited.
    pub least_room: f32,
    pub farthest: f32,
    /// Whether the line has changed since the step began, so that `stride` is along another one.
    pub has_turned: bool,
    /// What limited the stride.
    pub nearest: Packed,
    /// The item that is deepest inside its margin, by how much, and its gap less the error if known.
    pub deepest: (Packed, f32, Option<f32>),
    pub hint: Vec3,
}

/// The search of one step.
pub(super) struct Search<'s> {
    pub posture: &'s Posture<'s>,
    pub scope: &'s Scope<'s>,
    pub demand: &'s Demand,
    pub approach: &'s Approach,
    pub proof: &'s Proof,
    pub step: &'s mut Step,
    pub work: Work<'s>,
    pub goal: Goal<'s>,
    /// How far the errors in the joints' positions can bring the pair together.
    pub error: f32,
    /// The reserve to keep if there is room for it.
    pub wanted: f32,
    /// With less room than this, a piece may not close.
    pub low_room: f32,
    /// With this much room, a rough bound will do.
    pub enough: f32,
}

impl Search<'_> {
    pub fn run(&mut self, [a, b]: [Item; 2], watch: &Watch) -> Searched {
        let scope = self.scope;
        if let Some(group) = watch.items[1].group() {
            let region =
                scope.in_world(&self.posture.own_aabb(a, scope.attachments).ok_or(Halt::Corrupt)?);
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
        match [a, b] {
            // What one frame carries is held together on purpose.
            [_, Item::Attachment(_)] if watch.sides[0].frame == watch.sides[1].frame => Ok(()),
            [Item::Link(first), Item::Link(second)] => {
                let (offset, radii) =
                    self.posture.between_capsules([first.0, second.0]).or(Err(Halt::Corrupt))?;
                self.pair(
                    [a, b],
                    offset.length() - radii - 3.0 * ROUNDING * self.posture.magnitude,
                    offset,
                )
            }
            _ => {
                let [of_a, of_b] =
                    obstacles::boxes(self.posture, [a, b], scope).ok_or(Halt::Corrupt)?;
                self.pair([a, b], box_gap(&of_a, &of_b), of_b.center() - of_a.center())
            }
        }
    }

    /// Pieces that are farther apart than this cannot change what the step finds.
    fn limit(&self) -> f32 {
        min(self.step.widest + self.step.farthest, f32::MAX)
    }

    /// Two items that are at least `rough_gap` apart, roughly along `hint`.
    fn pair(&mut self, pair: [Item; 2], rough_gap: f32, hint: Vec3) -> Searched {
        if rough_gap > self.limit() || self.scope.excuses(pair) {
            return Ok(());
        }
        let second = Packed::of(pair[1]);
        let margin =
            self.scope.margin(self.posture.robot, pair[0], Some(pair[1]), self.demand.margin);
        if rough_gap - margin - self.error >= self.enough {
            self.roughly(second, rough_gap - margin - self.error);
            return Ok(());
        }
        if self.step.hint == Vec3::ZERO {
            self.step.hint = hint;
        }
        let (posture, scope) = (self.posture, self.scope);
        posture.each_shape_pair(pair, scope, self.work, |a, b| {
            let in_pieces = a.shape.form().piecewise().or(b.shape.form().piecewise()).is_some();
            let goal = Goal {
                hint: if in_pieces { Vec3::ZERO } else { self.step.hint },
                above: self.limit(),
                rough_above: if in_pieces { self.step.widest + self.near() } else { f32::INFINITY },
                ..self.goal
            };
            measure(a, b, &goal, &mut |pieces, found, _| {
                self.piece(second, margin, in_pieces, pieces, found)
            })
            .map(drop)
        })?;
        self.step.hint = Vec3::ZERO;
        Ok(())
    }

    fn near(&self) -> f32 {
        NEAR * self.low_room
    }

    /// Whether the bounds are as close as those of a solver that has finished. A small budget allows
    /// it so few steps that they may be far apart.
    fn is_settled(&self, pieces: &[&Piece; 2], found: &Separation) -> bool {
        let lengths =
            |piece: &Piece| piece.magnitude + piece.convex.extent.abs_sum() + piece.convex.radius;
        // Each bound is widened by a rounding, and the solver's own tolerance is under a slop and one more.
        let rounding = 3.0 * ROUNDING * (lengths(pieces[0]) + lengths(pieces[1]));
        found.upper - found.lower <= self.demand.slop + rounding
    }

    fn kept(&self, room: f32) -> f32 {
        max(KEPT * room, min(self.wanted, MOST_KEPT * room))
    }

    /// Takes in something that has this much room, whichever way it moves.
    fn roughly(&mut self, item: Packed, room: f32) {
        self.step.reserve = min(self.kept(room), self.step.reserve);
        self.shorten(item, room, self.approach.time_for(room - self.step.reserve));
    }

    fn shorten(&mut self, item: Packed, room: f32, stride: f32) {
        let step = &mut *self.step;
        if stride < step.stride || (room < step.least_room && step.nearest.is_any()) {
            step.nearest = item;
        }
        (step.stride, step.least_room) = (min(stride, step.stride), min(room, step.least_room));
        step.farthest =
            min(max(step.reserve, 0.0) + self.approach.distance_in(step.stride), step.farthest);
    }

    /// Takes in the separation of two pieces, of which the second belongs to `item`.
    fn piece(
        &mut self,
        item: Packed,
        margin: f32,
        in_pieces: bool,
        pieces: Option<[&Piece; 2]>,
        found: Separation,
    ) -> Next {
        if found.lower > self.limit() {
            return Ok(self.limit());
        }
        let gap = found.lower - self.error;
        // Only a pair that is really inside its margin may stay there, so a loose bound must not say so.
        let is_usable = |pieces: &_| gap > margin || self.is_settled(pieces, &found);
        let Some(pieces) = pieces.filter(|pieces| found.lower > 0.0 && is_usable(pieces)) else {
            // Nothing shows which way leads out.
            let is_within = found.upper - self.error <= margin + self.demand.slop;
            if is_within || pieces.is_none() || item == self.proof.within {
                self.step.deepest = (item, f32::MAX, None);
            }
            (self.step.reserve, self.step.stride, self.step.least_room, self.step.nearest) =
                (f32::MIN, 0.0, f32::MIN, item);
            return Err(Halt::Stopped);
        };
        if margin - gap >= self.step.deepest.1 {
            self.step.deepest = (item, margin - gap, Some(gap));
        }
        let (floor, low_room) = match item == self.proof.within {
            true => (min(self.proof.floor, margin), 0.5 * DIP * self.demand.slop),
            false => (margin, self.low_room),
        };
        let room = gap - floor;
        self.work.pay(STRIDE_PRICE)?;
        self.step.hint = found.normal;
        if in_pieces && room >= self.near() {
            self.roughly(item, if room >= self.enough { ROUGHLY_WHEN_FAR } else { ROUGHLY } * room);
            return Ok(self.limit());
        }
        // A second obstacle inside its margin has no floor of its own, and may only not close.
        let own_room = if room > 0.0 { room } else { min(self.demand.slop, found.lower) };
        self.step.reserve = min(self.kept(own_room), self.step.reserve);
        let (spare, mut wanted) = (own_room - self.step.reserve, self.step.stride);
        if in_pieces {
            let farthest = own_room + 2.0 * self.demand.low_room;
            wanted = min(self.approach.time_for(farthest - self.step.reserve), wanted);
        }
        if !(room > low_room && self.approach.time_for(spare) >= wanted) {
            let supports =
                pieces[0].convex.support_price().saturating_add(pieces[1].convex.support_price());
            let trials = if room > low_room { 3 } else { MOST_SUPPORTS };
            self.work.pay(supports.saturating_add(TRIAL_PRICE).saturating_mul(trials))?;
        }
        let stride = match room > low_room {
            true => self.approach.stride(pieces, found.normal, spare, wanted),
            false => self.approach.stride_not_closing(pieces, found.normal, spare, wanted),
        };
        // If the line turns, a piece with little room must not be taken to allow a stride in any direction.
        self.shorten(item, if room > low_room { room } else { self.step.reserve }, stride);
        Ok(self.limit())
    }
}
