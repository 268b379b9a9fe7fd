//! Wanted speeds in, a safe setpoint out, within a fixed budget of work for each tick.
//!
//! **Why it is safe.** The governor takes a new setpoint only together with a proof of that setpoint's
//! own stop. Otherwise it goes on along the last stop that it proved. So the robot is always on a
//! proven stop, whatever the budget and whatever goes wrong with a tick. That the joints follow their
//! setpoints is part of the proof, and is checked at every tick.
//!
//! **This is not a certified safety function.** It is no substitute for guards, interlocks or a
//! safety-rated controller.
//!
//! ```
//! use standoff_core::robot::governor::{Governor, Limits, Settings, Status, Word, words_needed};
//! use standoff_core::robot::{Item, Scope};
//! use standoff_core::{Body, Budget, FixedWorld, Pose, Solid};
//! # mod arm { include!("../../../tests/data/pendulum_v1.rs"); }
//!
//! let mut cell = FixedWorld::<1>::new();
//! let post = cell.add(Body::new(Solid::sphere(0.1)?, Pose::at([0.0, 0.8, 0.0])?))?;
//! let scope = Scope::itself().and_obstacles(&cell);
//!
//! // A margin of 1 cm, and a tick of 1 ms.
//! let limits = [Limits::new().with_speed(1.0).with_acceleration(10.0)];
//! let settings = Settings::new(0.01, 0.001, Budget::new(50_000), &limits);
//! let mut storage = [Word::EMPTY; words_needed(&arm::ROBOT, 0, 1)];
//! let mut governor = Governor::new(&arm::ROBOT, &settings, &[0.0], &mut storage)?;
//!
//! let mut angle = 0.0;
//! let verdict = loop {
//!     let step = governor.tick(&[angle], &[1.0], 0.001, &scope);
//!     angle = step.positions[0];
//!     if step.speeds[0] == 0.0 && step.verdict.status == Status::Slowed {
//!         break step.verdict;
//!     }
//! };
//! assert_eq!(verdict.pair, Some([Item::Link(arm::link::ROD), Item::Obstacle(post)]));
//! # Ok::<(), standoff_core::Error>(())
//! ```

mod setpoint;
mod settings;
mod steer;
mod verdict;

pub use self::settings::{Limits, Mode, Settings};
pub use self::verdict::{Fault, Status, Step, Verdict};
pub use super::guard::{Load, Word, tick_bound};

use self::setpoint::{Axis, Setpoint};
use self::steer::{Steering, horizon};
use super::guard::{Guard, Outlook, Refusal, Region, Span, take, words};
use super::model::Robot;
use super::scope::Scope;
use crate::Error;
use crate::math::{all_finite, max, min};

/// A tick is late if it comes after this many periods.
const LATE: f32 = 1.5;

/// Proofs are made for the speeds that this many ticks of acceleration would reach.
const TICKS_AHEAD: f32 = 6.0;

/// If the wanted setpoint is refused, the way from it to braking is halved this many times.
const HALVINGS: u32 = 3;

/// A robot that is braking for something speeds up again only for a goal that is this much faster.
const HYSTERESIS: f32 = 1.25;

/// While its command stays the same, it also waits this many ticks after nothing seems to be in the way. A
/// new proof often has a little more room than the last.
const DOUBTED_TICKS: u8 = 150;

/// The goal counts as sliding if the part of it that is across the command is this share of that command.
const SLIDING: f32 = 0.02;

/// What making a stop costs for each joint, in the units of a budget.
const STOP_PRICE: u32 = 130;

/// How many [`Word`]s a governor needs, with up to this many attachments and obstacles that can move.
///
/// Each body that a world has held at once is one such obstacle, and so is each link and attachment of
/// another robot. Cells and clouds need no room.
pub const fn words_needed(robot: &Robot, attachments: usize, obstacles: usize) -> usize {
    let own = robot.joint_count() * (words::<Axis>() + words::<Span>() + 7);
    Guard::words_needed(robot, attachments, obstacles).saturating_add(own)
}

/// Makes a robot's setpoints, in storage that the caller gives.
#[derive(Debug)]
pub struct Governor<'m> {
    guard: Guard<'m>,
    setpoint: Setpoint<'m>,
    mode: Mode,
    budget: u32,
    max_age: f32,
    /// The stop that is being tried, the pose to prove from, and how far from that a stop may reach.
    spans: &'m mut [Span],
    pose: &'m mut [f32],
    reach: &'m mut [f32],
    /// The speeds to steer for, those of the next tick if it brakes, and those that are being tried.
    goal: &'m mut [f32],
    braking: &'m mut [f32],
    trial: &'m mut [f32],
    /// A fault that lasts until a reset.
    latched: Option<Fault>,
    is_stop_proven: bool,
    /// Not zero if it has lately slowed down for something.
    slowing: u8,
    /// A weighted sum of the last wanted speeds, which shows when they change.
    command: f32,
}

impl<'m> Governor<'m> {
    /// A governor whose setpoint is at rest at `positions`. `storage` is [`words_needed`] long.
    pub fn new(
        robot: &'m Robot<'m>,
        settings: &Settings,
        positions: &[f32],
        mut storage: &'m mut [Word],
    ) -> Result<Self, Error> {
        robot.validate()?;
        storage.fill(Word::EMPTY);
        let (rest, count) = (&mut storage, robot.joint_count());
        let Settings { margin, obstacle_speed, period, lag, is_differential, .. } = *settings;
        let mut divide = || {
            let (axes, positions, speeds) =
                (take(rest, count)?, take(rest, count)?, take(rest, count)?);
            Some(Self {
                setpoint: Setpoint {
                    axes,
                    positions,
                    speeds,
                    time_to_rest: 0.0,
                    period,
                    lag,
                    is_differential,
                },
                mode: settings.mode,
                budget: settings.budget.units(),
                max_age: settings.max_age,
                spans: take(rest, count)?,
                pose: take(rest, count)?,
                reach: take(rest, count)?,
                goal: take(rest, count)?,
                braking: take(rest, count)?,
                trial: take(rest, count)?,
                guard: Guard::new(
                    robot,
                    [margin, obstacle_speed, period],
                    false,
                    core::mem::take(rest),
                )?,
                latched: None,
                is_stop_proven: true,
                slowing: 0,
                command: 0.0,
            })
        };
        let mut governor =
            divide().ok_or(Error::StorageTooSmall { needed: words_needed(robot, 0, 0) })?;
        settings.apply(robot, governor.setpoint.axes)?;
        governor.guard.find_ways_out();
        governor.guard.has_proven_errors = true;
        for (error, axis) in governor.guard.errors.iter_mut().zip(&*governor.setpoint.axes) {
            *error = axis.error;
        }
        governor.reset(positions).map(|()| governor)
    }

    /// Puts the setpoint at rest at `positions`, and clears any fault. The robot must stand there.
    pub fn reset(&mut self, positions: &[f32]) -> Result<(), Error> {
        self.check_list(positions)?;
        let Setpoint { axes, positions: own, speeds, .. } = &mut self.setpoint;
        for (((axis, own), speed), position) in
            axes.iter_mut().zip(&mut **own).zip(&mut **speeds).zip(positions)
        {
            (axis.residue, axis.trail, *own, *speed) = (0.0, 0.0, *position, 0.0);
        }
        self.setpoint.time_to_rest = 0.0;
        (self.latched, self.is_stop_proven, self.slowing) = (None, true, 0);
        Ok(())
    }

    /// Sets the mode from the next tick on.
    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
    }

    /// The last position setpoints.
    pub fn positions(&self) -> &[f32] {
        self.setpoint.positions
    }

    /// Takes the joints' measured positions, their wanted speeds and the time since the last tick, and
    /// gives the next setpoints. Call it once in each period, and always send those to the drives.
    ///
    /// The command and the scope may differ in any way from the last tick's. The scope's budget is not used.
    pub fn tick(
        &mut self,
        measured: &[f32],
        wanted: &[f32],
        elapsed: f32,
        scope: &Scope,
    ) -> Step<'_> {
        self.setpoint.brake(self.braking);
        let decided =
            self.check(measured, wanted, elapsed, scope).and_then(|()| self.decide(wanted, scope));
        let verdict = decided.unwrap_or_else(|fault| self.fail(fault));
        self.finish(verdict, wanted)
    }

    /// A tick that only brakes, for when the caller could not gather its input.
    pub fn brake(&mut self, error: Error) -> Step<'_> {
        self.setpoint.brake(self.braking);
        let verdict = self.fail(Fault::Input(error));
        self.finish(verdict, &[])
    }

    fn fail(&mut self, fault: Fault) -> Verdict {
        self.take_braking();
        Verdict {
            status: Status::Fault(fault),
            pair: None,
            gap: None,
            share: 0.0,
            is_stop_proven: false,
        }
    }

    fn take_braking(&mut self) {
        self.trial.iter_mut().zip(&*self.braking).for_each(|(trial, braking)| *trial = *braking);
    }

    fn finish(&mut self, verdict: Verdict, wanted: &[f32]) -> Step<'_> {
        self.setpoint.advance(self.trial);
        let squared = dot(wanted, wanted);
        let share = if squared == 0.0 {
            verdict.share
        } else {
            max(dot(self.trial, wanted) / squared, 0.0)
        };
        Step {
            positions: self.setpoint.positions,
            speeds: self.setpoint.speeds,
            verdict: Verdict { share, ..verdict },
        }
    }

    fn check_list(&self, list: &[f32]) -> Result<(), Error> {
        if list.len() != self.pose.len() {
            return Err(Error::JointCount { expected: self.pose.len() });
        }
        all_finite(list).then_some(()).ok_or(Error::NotFinite)
    }

    fn check(
        &mut self,
        measured: &[f32],
        wanted: &[f32],
        elapsed: f32,
        scope: &Scope,
    ) -> Result<(), Fault> {
        self.check_list(measured).map_err(Fault::Input)?;
        let stray = self.setpoint.follow(measured).map(|joint| Fault::NotFollowing { joint });
        let late = (!(elapsed <= LATE * self.setpoint.period)).then_some(Fault::Late);
        self.latched = self.latched.or(late).or(stray);
        self.latched.map_or(Ok(()), Err)?;
        self.check_list(wanted).map_err(Fault::Input)?;
        if self.setpoint.is_differential && wanted.get(1) != Some(&0.0) {
            return Err(Fault::Input(Error::BadBase));
        }
        if scope.movers.iter().any(|mover| mover.age > self.max_age) {
            Err(Fault::Stale)
        } else {
            Ok(())
        }
    }

    /// Puts the middle of the present stop in `pose`, and what the next ones may reach in `reach`. Returns
    /// how long the present stop and those may take.
    fn look_ahead(&mut self, wanted: &[f32]) -> [f32; 2] {
        let setpoint = &self.setpoint;
        let held = setpoint.stop(self.braking, self.spans);
        let is_asked = wanted.iter().any(|&speed| speed != 0.0);
        for (((fastest, axis), now), wanted) in
            self.trial.iter_mut().zip(&*setpoint.axes).zip(&*setpoint.speeds).zip(wanted)
        {
            let gain = if is_asked { axis.acceleration * setpoint.period } else { 0.0 };
            *fastest = max(min(wanted.abs(), now.abs() + TICKS_AHEAD * gain), now.abs()) + gain;
        }
        let (now, ahead) = (setpoint.braking_time(self.braking), setpoint.braking_time(self.trial));
        let (time_now, time) =
            (setpoint.stop_time(now), setpoint.stop_time(ahead) + 0.5 * horizon(setpoint, ahead));
        let states =
            self.spans.iter().zip(&*setpoint.axes).zip(self.pose.iter_mut().zip(&mut *self.reach));
        for (joint, ((span, axis), (pose, reach))) in states.enumerate() {
            let driven = if setpoint.is_differential && joint < 2 { 0 } else { joint };
            let speeds = self.trial.get(driven).zip(self.braking.get(driven));
            let more = speeds.map_or(0.0, |(fastest, now)| fastest * time - now.abs() * time_now);
            *pose = span.centre;
            *reach = (span.half.abs() + span.width) * 1.125 + more + 0.5 * axis.trail.abs();
        }
        [held, held + ahead - now + setpoint.period]
    }

    /// Puts the next speeds in `trial`.
    fn decide(&mut self, wanted: &[f32], scope: &Scope) -> Result<Verdict, Fault> {
        let [held, duration] = self.look_ahead(wanted);
        let speed_now = self.setpoint.time_to_rest;
        let outlook =
            Outlook { pose: self.pose, reach: self.reach, duration, is_at_rest: speed_now == 0.0 };
        self.guard.update(scope, &outlook, self.budget).map_err(Fault::Input)?;
        self.is_stop_proven &= !self.guard.is_surprised;
        if self.guard.has_base_jumped {
            return Err(Fault::BaseMoved);
        }

        let setpoint = &self.setpoint;
        self.guard.keep_back(true);
        let mut steering = Steering {
            setpoint,
            held: self.spans,
            duration: held,
            mode: self.mode,
            goal: self.goal,
            scratch: self.trial,
        };
        let cause = steering.run(wanted, &mut self.guard);
        self.guard.keep_back(false);
        let mut status = course(self.goal, wanted, self.mode);
        let speed = setpoint.braking_time(self.goal);
        let command = wanted.iter().fold(0.0, |sum, speed| 0.75 * sum + speed);
        let is_same = core::mem::replace(&mut self.command, command) == command;
        let holds_back = match status {
            Status::Free => is_same && speed_now > 0.0,
            _ => status == Status::Slowed && speed < HYSTERESIS * speed_now,
        };
        if self.slowing > 0 && speed > speed_now && holds_back {
            let share = (1.0 - 4.0 * f32::EPSILON) * speed_now / speed;
            self.goal.iter_mut().for_each(|goal| *goal *= share);
            self.slowing -= u8::from(status == Status::Free);
            status = Status::Slowed;
        } else {
            self.slowing = if cause.is_some() && speed < speed_now { DOUBTED_TICKS } else { 0 };
        }
        if !(self.mode == Mode::KeepPath && setpoint.ramp_along(self.goal, self.trial)) {
            setpoint.ramp(self.goal, self.trial);
        }

        let mut trials = Trials { guard: &mut self.guard, setpoint, spans: self.spans };
        let (is_taken, refusal) = if speed > 0.0 {
            trials.best(self.braking, self.trial, self.goal)
        } else {
            (false, None)
        };
        self.is_stop_proven |= is_taken || speed_now <= setpoint.period;
        let mut about = refusal.filter(|it| it.has_pair() || it.is_catching_up).or(cause);
        if let Some(refusal) = refusal {
            status = if refusal.is_catching_up {
                Status::CatchingUp
            } else if status == Status::Free {
                Status::Slowed
            } else {
                status
            };
        }
        if !self.is_stop_proven {
            match trials.admits(self.braking, false) {
                Ok(()) => self.is_stop_proven = true,
                Err(why) if why.is_catching_up => (status, about) = (Status::CatchingUp, Some(why)),
                Err(why) => (status, about) = (Status::Fault(Fault::StopVoided), Some(why)),
            }
        }
        if !is_taken {
            self.take_braking();
        }
        Ok(self.verdict(status, about, scope))
    }

    fn verdict(
        &mut self,
        mut status: Status,
        mut about: Option<Refusal>,
        scope: &Scope,
    ) -> Verdict {
        if status == Status::Free
            && let Some(doubt) = self.guard.in_doubt()
        {
            (status, about) = (Status::CatchingUp, Some(doubt));
        }
        let about = about.filter(|about| about.has_pair() && status != Status::Free);
        let (mut pair, mut gap) =
            (about.map(|about| about.pair(scope)), about.and_then(|about| about.gap));
        if let Some(within) =
            self.guard.within(scope).filter(|_| !matches!(status, Status::Fault(_)))
        {
            status = if within.overlaps { Status::Overlapping } else { Status::InsideMargin };
            (pair, gap) = (Some(within.pair), within.gap);
        }
        Verdict { status, pair, gap, share: 1.0, is_stop_proven: self.is_stop_proven }
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// What steering has made of the wanted speeds.
fn course(goal: &[f32], wanted: &[f32], mode: Mode) -> Status {
    if goal == wanted {
        return Status::Free;
    }
    let (along, squared) = (dot(goal, wanted), dot(wanted, wanted));
    let across = dot(goal, goal) - along * along / squared;
    if mode == Mode::Slide && across > SLIDING * SLIDING * squared {
        Status::Sliding
    } else {
        Status::Slowed
    }
}

/// Tries stops against the guard.
struct Trials<'t, 'm> {
    guard: &'t mut Guard<'m>,
    setpoint: &'t Setpoint<'m>,
    spans: &'t mut [Span],
}

impl Trials<'_, '_> {
    /// Speeds that are `chosen` must also keep the joints' ranges and the planes' cushions.
    #[inline(never)]
    fn admits(&mut self, speeds: &[f32], is_chosen: bool) -> Result<(), Refusal> {
        let duration = self.setpoint.stop(speeds, self.spans);
        if !is_chosen {
            self.spans.iter_mut().for_each(|span| span.heading = 0.0);
        } else if !self.setpoint.is_in_range(speeds, self.spans) {
            return Err(Refusal { is_catching_up: false, ..Refusal::NO_WORK });
        }
        self.guard.admits(Region { spans: self.spans, duration })
    }

    /// Leaves in `speeds` the nearest to them that is admitted, on the way from `braking`. Says whether
    /// there is one, and what refused more.
    fn best(
        &mut self,
        braking: &[f32],
        speeds: &mut [f32],
        scratch: &mut [f32],
    ) -> (bool, Option<Refusal>) {
        let Err(mut refusal) = self.admits(speeds, true) else { return (true, None) };
        let blend = |share: f32, from: &[f32], into: &mut [f32]| {
            for ((into, braking), speed) in into.iter_mut().zip(braking).zip(from) {
                *into = braking + (speed - braking) * share;
            }
        };
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..if self.guard.first_unknown().is_some() { 0 } else { HALVINGS } {
            if self.guard.pay(STOP_PRICE * speeds.len() as u32).is_err() {
                break;
            }
            let share = 0.5 * (low + high);
            blend(share, speeds, scratch);
            match self.admits(scratch, true) {
                Ok(()) => low = share,
                Err(why) => (high, refusal) = (share, if why.has_pair() { why } else { refusal }),
            }
        }
        blend(low, speeds, scratch);
        speeds.iter_mut().zip(scratch).for_each(|(speed, best)| *speed = *best);
        (low > 0.0, Some(refusal))
    }
}
