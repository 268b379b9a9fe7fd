//! Turns the wanted speeds into a *goal* that brings the robot smoothly up to what is in its way.
//! Nothing here is needed for safety: the guard has the last word on every setpoint.
//!
//! The end of the present stop is some *slack* short of a plane, or of a joint's limit. The goal may
//! close on that at the speed which would use up the slack in a quarter of the braking time. An approach
//! then brakes at about two thirds of the limit, which leaves some for corrections.

use super::setpoint::Setpoint;
use super::settings::Mode;
use crate::math::{clamp, max, min};
use crate::robot::guard::{Guard, Refusal, Span, Wall};

/// The slack is used up in this share of the braking time, and this many periods.
const HORIZON: (f32, f32) = (0.25, 4.0);

/// The goal stays this share of a cushion farther off than the guard asks, so that the two do not fight.
const STANDOFF: f32 = 0.5;

/// The same for a joint's limit, as a share of its size.
const RANGE_STANDOFF: f32 = 1e-5;

/// A robot that slides with too little slack backs off at up to this share of its speed.
const BACKING_OFF: f32 = 0.05;

/// Sliding along one plane may close on another, so they are gone through up to this many times.
const PASSES: u32 = 3;

/// The closing speeds of this many planes are kept from one pass to the next.
const KEPT: usize = 16;

/// A goal that is slower than this share of the command is zero, so that an approach comes to an end.
const SLOWEST: f32 = 1e-4;

/// What steering costs for each joint of a plane, in the units of a budget: to test it, and to obey it.
const TEST_PRICE: u32 = 70;
const OBEY_PRICE: u32 = 300;

pub(super) struct Steering<'s, 'm> {
    pub setpoint: &'s Setpoint<'m>,
    /// The present stop, and how long it may take.
    pub held: &'s [Span],
    pub duration: f32,
    pub mode: Mode,
    pub goal: &'s mut [f32],
    pub scratch: &'s mut [f32],
}

/// How far ahead of the present stop steering looks, as a time at the present speeds.
pub(super) fn horizon(setpoint: &Setpoint, braking_time: f32) -> f32 {
    HORIZON.0 * braking_time + HORIZON.1 * setpoint.period
}

impl Steering<'_, '_> {
    /// Fills in the goal. Returns the pair that changed it most recently, if a pair did.
    #[inline(never)]
    pub fn run(&mut self, wanted: &[f32], guard: &mut Guard) -> Option<Refusal> {
        self.goal.iter_mut().zip(wanted).for_each(|(goal, wanted)| *goal = *wanted);
        self.keep_speed_limits();
        let (setpoint, asked) = (self.setpoint, self.setpoint.braking_time(self.goal));
        let braking_time = setpoint.time_to_rest;
        let horizon = horizon(setpoint, braking_time);
        // One step of Newton's method towards the speed at which the slack is just the horizon's worth.
        let pace = 1.0 / (braking_time + 2.0 * horizon + setpoint.lag);
        let allowed = |closing: f32, slack: f32| closing + (slack - horizon * closing) * pace;
        let way = setpoint.chord(setpoint.speeds, 0.5 * braking_time).map(|chord| chord.0);

        let (mut cause, mut kept, mut spent, budget) = (None, [f32::NAN; KEPT], 0, guard.spare());
        for _ in 0..if self.mode == Mode::Slide { PASSES } else { 1 } {
            self.keep_ranges(allowed);
            let mut is_settled = true;
            for (place, wall) in guard.walls().enumerate() {
                spent += TEST_PRICE * (wall.plane.hinges + 2);
                if spent > budget {
                    break;
                }
                let (closing, slopes) = wall.closing(|joint| in_world(self.goal, way, joint));
                if !(closing > 0.0) {
                    continue;
                }
                spent += OBEY_PRICE * (wall.plane.hinges + 2);
                let most = kept.get(place).copied().filter(|most| !most.is_nan());
                let most =
                    most.unwrap_or_else(|| self.most_closing(&wall, way, guard.cushion, allowed));
                if let Some(kept) = kept.get_mut(place) {
                    *kept = most;
                }
                if closing > most {
                    match self.mode {
                        Mode::Slide => self.slide(&wall, slopes, way, closing - most),
                        Mode::KeepPath => self.scale(max(most, 0.0) / closing),
                    }
                    // A small correction cannot have undone the others.
                    is_settled &= closing - most < 0.01 * most.abs();
                    cause = Some(*wall.plane);
                }
            }
            if is_settled {
                break;
            }
        }
        guard.spend(spent);
        if cause.is_some() {
            self.keep_ranges(allowed);
            self.keep_speed_limits();
        }
        if setpoint.braking_time(self.goal) < SLOWEST * asked {
            self.scale(0.0);
        }
        cause.map(|plane| guard.refusal_of(&plane))
    }

    fn scale(&mut self, share: f32) {
        self.goal.iter_mut().for_each(|goal| *goal *= share);
    }

    fn keep_speed_limits(&mut self) {
        let shares =
            self.setpoint.axes.iter().zip(&*self.goal).map(|(axis, goal)| axis.speed / goal.abs());
        let share = shares.fold(1.0, |least, share| min(share, least));
        if share < 1.0 {
            for (axis, goal) in self.setpoint.axes.iter().zip(&mut *self.goal) {
                *goal = clamp(*goal * share, -axis.speed, axis.speed);
            }
        }
    }

    fn keep_ranges(&mut self, allowed: impl Fn(f32, f32) -> f32) {
        let (mut share, first) = (1.0, if self.setpoint.is_differential { 2 } else { 0 });
        let setpoint = self.setpoint;
        let time = setpoint.stop_time(setpoint.time_to_rest) - setpoint.period;
        let states = setpoint.axes.iter().zip(&*setpoint.positions).zip(&*setpoint.speeds);
        for (((axis, position), speed), goal) in states.zip(&mut *self.goal).skip(first) {
            let (sign, limit) =
                if *goal < 0.0 { (-1.0, axis.range[0]) } else { (1.0, axis.range[1]) };
            let slack = sign * (limit - position - speed * time) - RANGE_STANDOFF * limit.abs();
            let most =
                if limit.is_finite() { max(allowed(sign * speed, slack), 0.0) } else { f32::MAX };
            match self.mode {
                _ if goal.abs() <= most => {}
                Mode::Slide => *goal = sign * most,
                Mode::KeepPath => share = min(most / goal.abs(), share),
            }
        }
        if share < 1.0 {
            self.scale(share);
        }
    }

    /// The highest speed at which the goal may close on a plane.
    fn most_closing(
        &self,
        wall: &Wall,
        way: Option<[f32; 2]>,
        cushion: f32,
        allowed: impl Fn(f32, f32) -> f32,
    ) -> f32 {
        let (plane, loss, now) =
            (wall.plane, wall.loss(self.held), |joint| in_world(self.setpoint.speeds, way, joint));
        let kept = plane.cushion + STANDOFF * cushion + plane.threat.within(self.duration);
        let speed: f32 =
            wall.pulls.iter().map(|pull| pull.lever.length * now(pull.joint as usize).abs()).sum();
        max(allowed(wall.closing(now).0, plane.room - loss - kept), -BACKING_OFF * speed)
    }

    /// Takes `excess` off the speed at which the goal closes on a plane, by moving straight away from it.
    fn slide(&mut self, wall: &Wall, slopes: [f32; 2], way: Option<[f32; 2]>, excess: f32) {
        self.scratch.fill(0.0);
        let closing = |pull: &crate::robot::guard::Pull| {
            pull.closing + slopes[0] * pull.tilts[0] + slopes[1] * pull.tilts[1]
        };
        for pull in wall.pulls {
            let (joint, part) = match (way, pull.joint) {
                (Some([x, y]), joint @ (0 | 1)) => (0, if joint == 0 { x } else { y }),
                (_, joint) => (joint as usize, 1.0),
            };
            // A base on wheels cannot move straight away, so there each joint gives way as much as it closes.
            let towards = if way.is_some() { closing(pull) } else { pull.towards };
            if let Some(sum) = self.scratch.get_mut(joint) {
                *sum += part * towards;
            }
        }
        let rate: f32 = wall
            .pulls
            .iter()
            .map(|pull| closing(pull) * in_world(self.scratch, way, pull.joint as usize))
            .sum();
        let amount = excess / rate;
        if rate > 0.0 && amount.is_finite() {
            self.goal
                .iter_mut()
                .zip(&*self.scratch)
                .for_each(|(goal, towards)| *goal -= towards * amount);
        } else {
            self.scale(0.0);
        }
    }
}

/// A joint's speed, where a differential base that is heading `way` has its forward speed in the first.
#[inline(always)]
fn in_world(speeds: &[f32], way: Option<[f32; 2]>, joint: usize) -> f32 {
    let speed = |joint: usize| speeds.get(joint).copied().unwrap_or_default();
    match (way, joint) {
        (Some([x, _]), 0) => speed(0) * x,
        (Some([_, y]), 1) => speed(0) * y,
        _ => speed(joint),
    }
}
