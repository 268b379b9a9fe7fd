//! Proves a whole motion clear, by conservative advancement (Schwarzer, Saha and Latombe, "Exact
//! Collision Checking of Robot Paths", 2004).
//!
//! No point of a link moves faster, relative to another link, than the sum over the joints between
//! them of the joint's speed times the point's greatest distance from it. So a pair with some room
//! to spare is safe for room / speed more of the path, and the next pose to look at is the nearest
//! such limit.

use core::ops::ControlFlow;

use super::kinematics::Posture;
use super::search::Visitor;
use super::{Checker, Item, Scope};
use crate::error::{self, Error};
use crate::math::{Vec3, max, min};
use crate::separation::{Goal, Separation};
use crate::volume::ROUNDING;

/// A motion stops within this distance of the margin, as a share of the robot's reach. A pair that
/// starts inside the margin may dip this much on its way out.
pub const MOTION_SLOP: f32 = 2e-4;

/// How much of a motion is proven clear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Motion {
    /// The share of the path, from 0 to 1, that the robot may move along.
    pub clear_until: f32,
    /// Why the rest is not proven; `None` if there is no rest.
    pub stop: Option<Stop>,
    /// A pair that was within the margin from the start. For such pairs "clear" means that they end
    /// no nearer than they began.
    pub began_within: Option<[Item; 2]>,
}

/// Why a motion is not proven clear to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Stop {
    /// This pair reaches the margin, or is within it and gets nearer.
    Blocked([Item; 2]),
    /// The limit on poses ran out. Go on from `clear_until`, or allow more.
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
        let (margin, [now, start]) = (error::size(margin)?, &mut self.slots);
        let start = Posture::new(self.robot, self.extent, scope.base, [from, to], 0.0, start)?;
        // Rounding eats into a gap from both sides, and the slop must leave room for it.
        let slop = max(MOTION_SLOP * self.extent.reach, 8.0 * ROUNDING * start.travel);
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
                ends: [from, to],
                margin,
                slop,
                first: share == 0.0,
                stride: rest,
                found: Findings::default(),
            };
            now.search(scope, &mut step)?;
            let Findings { near, within, nearer, blocked } = step.found;
            motion.began_within = motion.began_within.or(within);
            if nearer.is_none() {
                motion.clear_until = share;
            }
            if let Some(pair) = blocked.or(nearer.filter(|_| rest == 0.0)) {
                return Ok(Motion { stop: Some(Stop::Blocked(pair)), ..motion });
            }
            // A pair near the margin must be seen again at the end.
            if step.stride >= rest && (rest == 0.0 || !near) {
                return Ok(Motion { clear_until: 1.0, stop: None, ..motion });
            }
            share = if step.stride >= rest {
                1.0
            } else {
                max((share + step.stride).next_down(), share)
            };
            if !near {
                motion.clear_until = share;
            }
            // If the work ends here, a pair that is closing in is the reason, and more would not help.
            motion.stop = Some(nearer.map_or(Stop::OutOfWork, Stop::Blocked));
        }
        Ok(motion)
    }
}

/// What one pose showed.
#[derive(Default)]
struct Findings {
    /// Some pair is within the slop of the margin, or nearer.
    near: bool,
    within: Option<[Item; 2]>,
    /// A pair that is nearer than it began, and than it may end.
    nearer: Option<[Item; 2]>,
    blocked: Option<[Item; 2]>,
}

struct Step<'s> {
    start: Posture<'s>,
    now: Posture<'s>,
    scope: &'s Scope<'s>,
    ends: [&'s [f32]; 2],
    margin: f32,
    slop: f32,
    first: bool,
    /// The share of the path ahead that is safe for every pair so far.
    stride: f32,
    found: Findings,
}

impl Step<'_> {
    /// A bound of how far two items move relative to each other over the whole path.
    fn speed(&self, a: Item, b: Option<Item>) -> Option<f32> {
        let mut sides = [self.now.frame_and_reach(a, self.scope).ok()?, (0, 0.0)];
        if let Some(b @ (Item::Link(_) | Item::Attachment(_))) = b {
            sides[1] = self.now.frame_and_reach(b, self.scope).ok()?;
        }
        let mut speed = 0.0;
        // Parents come first, so stepping the later frame up meets the common one.
        while sides[0].0 != sides[1].0 {
            let (index, reach) = &mut sides[usize::from(sides[1].0 > sides[0].0)];
            let frame = self.now.robot.chain(*index).next()?;
            let (from, to) = (
                *self.ends[0].get(usize::from(frame.joint))?,
                *self.ends[1].get(usize::from(frame.joint))?,
            );
            speed +=
                (frame.multiplier * (to - from)).abs() * if frame.slides { 1.0 } else { *reach };
            let slid = if frame.slides {
                max(frame.amount(from).abs(), frame.amount(to).abs())
            } else {
                0.0
            };
            (*index, *reach) = (frame.parent, *reach + frame.rest.origin.length() + slid);
        }
        Some(speed * (1.0 + ROUNDING * (1.0 + self.now.tilt)))
    }

    /// The room of a pair that is within the slop of the margin, or nearer.
    fn room_when_near(&mut self, pair: [Item; 2], now: &Separation) -> Result<f32, Error> {
        let (margin, slop) = (self.margin, self.slop);
        let began = if self.first {
            *now
        } else {
            self.start.separation(pair, self.scope, &Goal::up_to(margin + slop))?
        };
        self.found.near = true;
        if !(began.lower > margin) {
            self.found.within.get_or_insert(pair);
        }
        // A pair with a quarter of the slop to spare keeps to the margin. Any other may dip, but
        // never from a gap into contact, and never to end nearer: many motions cannot creep in.
        let spare = margin + 0.25 * slop;
        let floor = match began.lower {
            began if began > spare => margin,
            began if began > 0.0 => max(began - slop, 0.5 * began),
            began => began - slop,
        };
        if now.lower <= spare && now.value < began.value {
            self.found.nearer = Some(pair);
        }
        let room = now.lower - floor;
        if began.lower >= margin + slop || !(room > 0.125 * (began.lower - floor)) {
            self.found.blocked = Some(pair);
        }
        Ok(room)
    }
}

impl Visitor for Step<'_> {
    fn limit(&self, a: Item, b: Option<Item>) -> f32 {
        min(
            self.margin + self.slop + self.speed(a, b).unwrap_or(f32::INFINITY) * self.stride,
            f32::MAX,
        )
    }

    fn visit(&mut self, pair @ [a, b]: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error> {
        let speed = self.speed(a, Some(b)).ok_or(Error::BadIndex)?;
        if speed == 0.0 && !self.first {
            return Ok(ControlFlow::Continue(()));
        }
        let now = self.now.separation(
            pair,
            self.scope,
            &Goal { hint, ..Goal::up_to(self.limit(a, Some(b))) },
        )?;
        // Aiming half the slop short of the margin makes the approach end.
        let room = if now.lower >= self.margin + self.slop {
            now.lower - self.margin - 0.5 * self.slop
        } else {
            self.room_when_near(pair, &now)?
        };
        self.stride = min(max(room / speed, 0.0), self.stride);
        Ok(ControlFlow::Continue(()))
    }
}
