//! Proves a whole motion clear, by conservative advancement (Schwarzer, Saha and Latombe, "Exact
//! Collision Checking of Robot Paths", 2004).
//!
//! A pair's *room* is how much nearer it may get. `approach` bounds how much of the path it takes to
//! use that up, and the next pose to look at is the nearest such limit.
//!
//! An approach to the margin would take ever smaller steps and never end, so it is stopped a little
//! short. The *slop* is the most that it may be short by, and the constants here divide it up.

use core::ops::ControlFlow;

use super::approach::{Approach, JointMotion, walk_to_common_frame};
use super::items::Carried;
use super::kinematics::Posture;
use super::model::Frame;
use super::search::Visitor;
use super::{Checker, Item, Scope};
use crate::budget::{Halt, Work};
use crate::error::Error;
use crate::math::{Vec3, max, min};
use crate::separation::{Goal, measure};
use crate::volume::ROUNDING;

/// A motion stops within this distance of the margin, as a share of the robot's reach. A pair that
/// starts inside the margin may dip this much on its way out.
pub const MOTION_SLOP: f32 = 2e-4;

/// The slop is never less than this many times the rounding of one link's position. A pair has two
/// sides, so rounding then takes no more than a quarter of the slop from its gap.
const LEAST_SLOP: f32 = 8.0 * ROUNDING;

/// A pair is *near* once its proven gap is within this share of the slop from the margin, and a pair
/// that comes near blocks the motion. The last quarter is for rounding, by which the true gap is wider.
const NEAR: f32 = 0.75;

/// Steps aim to leave a pair this share of the slop from the margin. It is less than `NEAR`, so an
/// approach comes near in a finite number of steps.
const AIM: f32 = 0.5;

/// Within this share of the slop from the margin, a pair may not end nearer than it began, so that
/// many small motions cannot creep in. It is less than `AIM` by what rounding can take, so a robot
/// that was stopped is outside it and can still move along the obstacle.
const NO_CREEP: f32 = 0.25;

/// A pair that starts inside the margin may dip by this share of the slop. As with `NEAR`, the rest
/// is for rounding.
const DIP: f32 = 0.75;

/// A dip leaves at least this share of the gap that the pair began with, so it never makes contact.
const GAP_KEPT: f32 = 0.5;

/// A near pair blocks the motion once it has only this share left of the room that it began with.
/// Using up the rest would take ever smaller steps.
const ROOM_KEPT: f32 = 0.125;

/// A pair that starts no more than this outside the margin, as a share of the lengths that place a
/// link, counts as inside it. Its gap wavers by as much from pose to pose, so with no leave to dip
/// it could never be proven to back out.
const ON_THE_MARGIN: f32 = 4.0 * f32::EPSILON;

/// A pair that is not closing may still graze by this share of the slop, which is far more than its
/// gap's rounding and far less than a dip.
const GRAZE: f32 = 0.125;

/// Among the pieces of a mesh or a cloud, a stride covers at most this many times the gap.
const FARTHEST_AMONG_PIECES: f32 = 2.0;

/// How much of a motion is proven clear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Motion {
    /// The share of the path, from 0 to 1, that the robot may move along.
    pub clear_until: f32,
    /// Why the rest is not proven; `None` if there is no rest.
    pub stop: Option<Stop>,
    /// A pair that was within the margin from the start, or on it to within rounding. For such pairs
    /// "clear" means that they end no nearer than they began. All others keep the margin throughout.
    pub began_within: Option<[Item; 2]>,
}

/// Why a motion is not proven clear to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Stop {
    /// This pair reaches the margin, or is within it and gets nearer.
    Blocked([Item; 2]),
    /// The limit on poses, or the budget, ran out. Go on from `clear_until`, or allow more.
    OutOfWork,
}

impl Motion {
    /// Whether the robot may move along the whole path.
    pub const fn is_clear(&self) -> bool {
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
        scope.budget.spend_on(|work| self.advance([from, to], margin, scope, max_poses, work))
    }

    fn advance(
        &mut self,
        [from, to]: [&[f32]; 2],
        margin: f32,
        scope: &Scope,
        max_poses: u32,
        work: Work,
    ) -> Result<Motion, Error> {
        let (margin, [now, start]) = (scope.valid_margin(self.robot, margin)?, &mut self.slots);
        let start = Posture::new(self.robot, self.extent, scope.base, [from, to], 0.0, start)?;
        let slop = max(MOTION_SLOP * self.extent.radius, LEAST_SLOP * start.magnitude);
        let mut motion =
            Motion { clear_until: 0.0, stop: Some(Stop::OutOfWork), began_within: None };
        let mut share = 0.0;
        for _ in 0..max_poses {
            let now = Posture::new(self.robot, self.extent, scope.base, [from, to], share, now)?;
            let rest = 1.0 - share;
            let mut step = Step {
                start,
                now,
                scope,
                work,
                ends: [from, to],
                margin,
                slop,
                first: share == 0.0,
                stride: rest,
                found: Findings::default(),
            };
            now.search(scope, work, &mut step)?;
            // Findings that the budget cut short are too wide to say that a pair blocks the way.
            if work.left() == Some(0) {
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
                return Ok(Motion { clear_until: 1.0, stop: None, ..motion });
            }
            share = if step.stride >= rest {
                1.0
            } else {
                max((share + step.stride).next_down(), share)
            };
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

#[cfg(feature = "alloc")]
impl Checker<'_> {
    /// Whether one pair is proven not to come near its `margin` over some shares of the path.
    pub(super) fn pair_stays_clear(
        &mut self,
        pair: [Item; 2],
        ends: [&[f32]; 2],
        shares: core::ops::Range<f32>,
        margin: f32,
        scope: &Scope,
    ) -> Result<bool, Error> {
        /// Each step covers at least a quarter of a slop, so only an absurdly long path takes more.
        const MOST_POSES: u32 = 1 << 20;
        let mut share = shares.start;
        for _ in 0..MOST_POSES {
            let now =
                Posture::new(self.robot, self.extent, scope.base, ends, share, self.slots[0])?;
            let (slop, rest) = (
                max(MOTION_SLOP * self.extent.radius, LEAST_SLOP * now.magnitude),
                shares.end - share,
            );
            let (work, first, found) =
                (Work::UNLIMITED, share == shares.start, Findings::default());
            let step = Step {
                start: now,
                now,
                scope,
                work,
                ends,
                margin,
                slop,
                first,
                stride: rest,
                found,
            };
            let floor = (margin + AIM * slop, false);
            let (stride, gap) = step.stride_above(
                (&now, pair, Vec3::ZERO),
                &step.approach(&now, pair)?,
                floor,
                rest,
            )?;
            if gap < step.near_gap(margin) || stride >= rest {
                return Ok(gap >= step.near_gap(margin));
            }
            share = (share + stride).next_down();
        }
        Ok(false)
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
struct Step<'s> {
    start: Posture<'s>,
    now: Posture<'s>,
    scope: &'s Scope<'s>,
    work: Work<'s>,
    ends: [&'s [f32]; 2],
    margin: f32,
    slop: f32,
    /// Whether this is the pose that the motion starts from.
    first: bool,
    /// The share of the path ahead that is safe for every pair so far.
    stride: f32,
    found: Findings,
}

impl<'s> Step<'s> {
    fn sides(&self, a: Item, b: Option<Item>) -> Option<[Carried; 2]> {
        let side = |item| Carried::of(item, self.now.robot, self.scope.attachments);
        Some([side(a)?, side(b.unwrap_or(Item::Unvisited))?])
    }

    fn joint_motion(&self, frame: &Frame) -> Option<JointMotion> {
        let (from, to) = (
            *self.ends[0].get(usize::from(frame.joint))?,
            *self.ends[1].get(usize::from(frame.joint))?,
        );
        let slid = if frame.slides() {
            max(frame.amount(from).abs(), frame.amount(to).abs())
        } else {
            0.0
        };
        Some(JointMotion { rate: frame.multiplier * (to - from), slid })
    }

    /// A bound of how far two items move relative to each other over the whole path.
    fn speed(&self, a: Item, b: Option<Item>) -> Option<f32> {
        let mut speed = 0.0;
        let motion = |frame: &Frame| self.joint_motion(frame);
        walk_to_common_frame(
            self.now.robot.frames,
            self.sides(a, b)?,
            motion,
            |_, _, frame, rate, lever| {
                speed += rate.abs() * if frame.slides() { 1.0 } else { lever };
                Some(())
            },
        )?;
        Some(speed * (1.0 + ROUNDING * (1.0 + self.now.tilt)))
    }

    fn approach(&self, posture: &Posture, [a, b]: [Item; 2]) -> Result<Approach, Error> {
        let sides = self.sides(a, Some(b)).ok_or(Error::BadIndex)?;
        Approach::new(posture, sides, &|frame| self.joint_motion(frame)).ok_or(Error::BadIndex)
    }

    /// How much of the path, up to `wanted`, keeps a pair at least `floor` apart, and its least gap in
    /// this pose. With `only_if_not_closing`, no piece that is within the floor may close at all.
    fn stride_above(
        &self,
        (posture, pair, hint): (&Posture<'s>, [Item; 2], Vec3),
        approach: &Approach,
        (floor, only_if_not_closing): (f32, bool),
        wanted: f32,
    ) -> Result<(f32, f32), Error> {
        let (mut stride, mut least, mut hint) = (wanted, f32::MAX, hint);
        // The gap must be known well enough to tell whether the pair is near.
        let limit = |stride: f32| min(floor + self.slop + approach.distance_in(stride), f32::MAX);
        let searched = posture.each_shape_pair(pair, self.scope, self.work, |a, b| {
            let goal = Goal {
                hint,
                above: limit(stride),
                may_enclose: self.first,
                work: self.work,
                ..Goal::GAP
            };
            let in_pieces = a.shape.form().piecewise().or(b.shape.form().piecewise()).is_some();
            measure(a, b, &goal, &mut |pieces, found, _| {
                let room = found.lower - floor;
                (least, hint) = (min(found.lower, least), found.normal);
                // A long stride along a wall of many pieces would have to visit them all.
                if in_pieces && !only_if_not_closing {
                    stride = min(
                        approach.time_for(FARTHEST_AMONG_PIECES * max(found.lower, self.slop)),
                        stride,
                    );
                }
                stride = match pieces.filter(|_| found.lower > 0.0) {
                    Some(pieces) if only_if_not_closing && room < self.slop => approach
                        .stride_not_closing(
                            pieces,
                            found.normal,
                            GRAZE * min(self.slop, found.lower),
                            stride,
                        ),
                    Some(pieces) if room > 0.0 => {
                        approach.stride(pieces, found.normal, room, stride)
                    }
                    _ => 0.0,
                };
                let is_of_use = if only_if_not_closing { stride >= wanted } else { room > 0.0 };
                if is_of_use { Ok(limit(stride)) } else { Err(Halt::Stopped) }
            })
            .map(drop)
        });
        match searched {
            Ok(()) | Err(Halt::Stopped) => Ok((stride, least)),
            Err(Halt::OutOfWork(_)) => Ok((0.0, f32::MAX)),
            Err(Halt::Corrupt) => Err(Error::BadIndex),
        }
    }

    fn margin(&self, a: Item, b: Option<Item>) -> f32 {
        self.scope.margin(self.now.robot, a, b, self.margin)
    }

    /// The gap below which a pair with this margin is near.
    fn near_gap(&self, margin: f32) -> f32 {
        margin + NEAR * self.slop
    }

    /// The stride of a pair that is near the margin or inside it, which depends on where it began.
    fn stride_when_near(
        &mut self,
        pair: [Item; 2],
        hint: Vec3,
        approach: &Approach,
    ) -> Result<f32, Error> {
        let (margin, slop) = (self.margin(pair[0], Some(pair[1])), self.slop);
        let goal = Goal { hint, work: self.work, ..Goal::up_to(self.near_gap(margin) + slop) };
        let now = self.now.separation(pair, self.scope, &goal)?;
        let began =
            if self.first { now } else { self.start.separation(pair, self.scope, &goal)? };
        let is_outside = began.lower > margin + ON_THE_MARGIN * self.start.magnitude;
        if !is_outside {
            self.found.within.get_or_insert(pair);
        }
        // A pair that does not close anywhere on the path, as when it turns about its own normal, needs
        // no more poses. Its measured gap would waver, and seem to get nearer.
        if !is_outside || began.lower - margin > GRAZE * slop {
            let from_start = self.approach(&self.start, pair)?;
            if self
                .stride_above(
                    (&self.start, pair, began.normal),
                    &from_start,
                    (began.lower, true),
                    1.0,
                )?
                .0
                >= 1.0
            {
                return Ok(f32::MAX);
            }
        }
        self.found.near = true;
        let dipped = began.lower - DIP * slop;
        let least_gap = match began.lower > 0.0 {
            _ if is_outside => margin,
            true => max(dipped, GAP_KEPT * began.lower),
            false => dipped,
        };
        if now.lower <= margin + NO_CREEP * slop && now.value < began.value {
            self.found.nearer = Some(pair);
        }
        let (room, first_room) = (now.lower - least_gap, began.lower - least_gap);
        if began.lower >= self.near_gap(margin) || !(room > ROOM_KEPT * first_room) {
            self.found.blocked = Some(pair);
        }
        // This stride leaves some room, so that rounding cannot take the pair past its least gap.
        let kept = (least_gap + 0.5 * ROOM_KEPT * first_room, false);
        let along_normal =
            self.stride_above((&self.now, pair, now.normal), approach, kept, self.stride)?.0;
        Ok(max(along_normal, room / approach.speed))
    }
}

impl Visitor for Step<'_> {
    fn limit(&self, a: Item, b: Option<Item>) -> f32 {
        let ahead = self.speed(a, b).unwrap_or(f32::INFINITY) * self.stride;
        min(self.near_gap(self.margin(a, b)) + ahead, f32::MAX)
    }

    fn visit(&mut self, pair @ [a, b]: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error> {
        let approach = self.approach(&self.now, pair)?;
        // A pair that does not move is measured once, to see whether it began inside the margin.
        if approach.speed == 0.0 && !self.first {
            return Ok(ControlFlow::Continue(()));
        }
        let margin = self.margin(a, Some(b));
        let floor = (margin + AIM * self.slop, false);
        let (mut stride, gap) =
            self.stride_above((&self.now, pair, hint), &approach, floor, self.stride)?;
        if gap < self.near_gap(margin) {
            stride = self.stride_when_near(pair, hint, &approach)?;
        }
        self.stride = min(max(stride, 0.0), self.stride);
        Ok(ControlFlow::Continue(()))
    }

    fn unvisited(&mut self, _: Item, _: f32) -> ControlFlow<()> {
        ControlFlow::Break(())
    }
}
