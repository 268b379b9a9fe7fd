//! Moves the guard's pose on, and works out how far that step and any region around it can move each frame.
//!
//! Every region that the guard admits is within its *view*: a reach around its pose, and a duration. The
//! view is a little wider than the caller's outlook, so the pose, and every room with it, can stay as it is
//! for several ticks.

use super::state::{Guard, base_sums};
use super::storage::{Word, take};
use super::watch::Of;
use crate::Error;
use crate::math::{max, min, sqrt};
use crate::robot::scope::Scope;
use crate::volume::ROUNDING;

/// A view is made to last this many ticks, if the outlook goes on changing as it has. It never lasts longer.
const VIEW_TICKS: u32 = 12;

/// It is also this share wider than the outlook, for a change of pace.
const WIDER: f32 = 0.05;

/// What the robot may be asked to do in this tick.
pub(in crate::robot) struct Outlook<'o> {
    /// A pose on the robot's present stop.
    pub pose: &'o [f32],
    /// No region takes a joint farther than this from that pose, or lasts longer.
    pub reach: &'o [f32],
    pub duration: f32,
    /// Whether the robot stands in that pose.
    pub is_at_rest: bool,
}

pub(super) struct View<'m> {
    pub reach: &'m mut [f32],
    pub duration: f32,
    /// Whether the robot stands in the guard's pose.
    pub is_at_rest: bool,
    /// How far it reaches beyond the last one.
    growth: &'m mut [f32],
    /// The reach of the outlook that it was made for, and how many ticks ago that was.
    asked: &'m mut [f32],
    pub age: u32,
}

impl<'m> View<'m> {
    pub const WORDS_PER_COORDINATE: usize = 3;

    pub fn new(count: usize, rest: &mut &'m mut [Word]) -> Option<Self> {
        let (reach, growth, asked) = (take(rest, count)?, take(rest, count)?, take(rest, count)?);
        Some(Self { reach, duration: 0.0, is_at_rest: false, growth, asked, age: 0 })
    }

    /// Becomes the view for an outlook, whose pose follows `last`.
    fn widen(&mut self, outlook: &Outlook, last: &[f32]) {
        let pace = VIEW_TICKS as f32 / core::mem::take(&mut self.age) as f32;
        let steps = outlook.pose.iter().zip(last).map(|(pose, last)| (pose - last).abs());
        let own = self.reach.iter_mut().zip(&mut *self.growth).zip(&mut *self.asked);
        for (((reach, growth), asked), (step, &wanted)) in own.zip(steps.zip(outlook.reach)) {
            let change = pace * (step + max(wanted - *asked, 0.0));
            // A jump of the pose says nothing of the next ticks, so the reach is never more than doubled.
            let new = wanted + min(WIDER * wanted + change, wanted);
            (*growth, *reach, *asked) = (max(step + new - *reach, 0.0), new, wanted);
        }
        (self.duration, self.is_at_rest) = ((1.0 + WIDER) * outlook.duration, outlook.is_at_rest);
    }
}

impl Guard<'_> {
    /// Whether the view will do for one more tick.
    pub(super) fn sees(&self, outlook: &Outlook) -> bool {
        let own = self.present.pose.iter().zip(&*self.view.reach);
        self.view.age < VIEW_TICKS
            && outlook.duration <= self.view.duration
            && outlook.is_at_rest == self.view.is_at_rest
            && own.zip(outlook.pose.iter().zip(outlook.reach)).all(
                |((own, most), (pose, reach))| {
                    (pose - own).abs() + reach <= *most && (pose == own || !outlook.is_at_rest)
                },
            )
    }

    /// Takes on the outlook's pose, with a new view.
    #[inline(never)]
    pub(super) fn move_on(&mut self, scope: &Scope, outlook: &Outlook) -> Result<(), Error> {
        self.view.widen(outlook, self.present.pose);
        self.total(outlook.pose).ok_or(Error::BadIndex)?;
        let (origin, tilt, magnitude) =
            (self.present.origin, self.present.tilt, self.present.magnitude);
        if let Some(survey) = self.survey.as_mut().filter(|survey| survey.is_present) {
            survey.is_present = false;
            core::mem::swap(&mut self.present, &mut self.earlier);
        }
        let present = &mut self.present;
        present.move_to((self.robot, self.extent), outlook.pose, (scope.base, self.heading))?;
        let shift = present.origin - origin;
        for (sums, slot) in self.sums.iter_mut().skip(1).zip(&*present.slots) {
            let (old, new) = (core::mem::replace(&mut sums.place, slot.frame), &slot.frame);
            let apart = |axis: usize| (new.axes[axis] - old.axes[axis]).length_squared();
            let slid = (new.origin - old.origin + shift).length();
            // A turn moves a point of the unit sphere by at most the root of half these squares.
            let turned = sqrt(0.5 * (apart(0) + apart(1) + apart(2)));
            sums.slid = slid + ROUNDING * (slid + magnitude + present.magnitude);
            sums.turned = turned + 2.0 * ROUNDING * (tilt + present.tilt);
        }
        Ok(())
    }

    /// Works out the sums of the step to `pose`, and of the view around it.
    fn total(&mut self, pose: &[f32]) -> Option<()> {
        // For each coordinate: its step, its new reach, and how far that is beyond the old view.
        let amounts = |at: usize| {
            let (step, reach) =
                ((pose.get(at)? - self.present.pose.get(at)?).abs(), *self.view.reach.get(at)?);
            Some([step, reach, *self.view.growth.get(at)?])
        };
        if self.has_base {
            let (joints, base) = (self.robot.joint_count(), self.sums.get_mut(1)?);
            base.is_turned = 1;
            for of in [Of::Step, Of::View, Of::Growth] {
                base.of[of as usize] =
                    base_sums(|at| amounts(joints + at)?.get(of as usize).copied())?;
            }
        }
        for (frame, place) in self.robot.frames.iter().zip(2..) {
            let (above, own) = self.sums.split_at_mut_checked(place)?;
            let (above, own, joint) = (
                above.get(usize::from(frame.parent) + 1)?,
                own.first_mut()?,
                usize::from(frame.joint),
            );
            let amounts @ [_, reach, _] = amounts(joint)?;
            let slid = if frame.slides() {
                frame.amount(*pose.get(joint)?).abs() + frame.multiplier.abs() * reach
            } else {
                0.0
            };
            own.length = if above.is_turned == 0 { 0.0 } else { above.length + own.offset + slid };
            own.is_turned = above.is_turned | u32::from(!frame.slides());
            for ((sums, above), amount) in own.of.iter_mut().zip(&above.of).zip(amounts) {
                *sums = above.below(frame, own.length, amount);
            }
        }
        Some(())
    }
}
