//! Guards a moving robot within a fixed budget of work for each tick.
//!
//! The monitor scales the speeds that a program sends to its own drives. To have standoff make the
//! setpoints, and slide along obstacles, use the [governor](super::governor).
//!
//! **Why it is safe.** It allows a speed only together with a proof of the stop that would follow: the
//! box of all poses that the drives can reach if every later command is zero. If the next tick proves
//! nothing, it commands zero, and the robot stays in the last box. What it assumes of the drives is
//! checked against the measured positions at every tick.
//!
//! **This is not a certified safety function.** It is no substitute for guards, interlocks or a
//! safety-rated controller.
//!
//! ```
//! use standoff_core::robot::monitor::{Monitor, Settings, Word, words_needed};
//! use standoff_core::robot::{Item, Scope};
//! use standoff_core::{Body, Budget, FixedWorld, Pose, Solid};
//! # mod arm { include!("../../../tests/data/pendulum_v1.rs"); }
//!
//! let mut cell = FixedWorld::<1>::new();
//! let post = cell.add(Body::new(Solid::sphere(0.1)?, Pose::at([0.0, 0.8, 0.0])?))?;
//! let scope = Scope::itself().and_obstacles(&cell).with_budget(Budget::new(50_000));
//!
//! // A margin of 1 cm, a tick of 1 ms, and a joint that brakes at 10 rad/s².
//! let settings = Settings::new(0.01, 0.001, &[10.0]);
//! let mut storage = [Word::EMPTY; words_needed(&arm::ROBOT, 0, 1)];
//! let mut monitor = Monitor::new(&arm::ROBOT, &settings, &mut storage)?;
//!
//! let mut angle = 0.0;
//! let limit = loop {
//!     let verdict = monitor.tick(&[angle], &[1.0], &scope)?;
//!     angle += verdict.share * 0.001;
//!     if verdict.share < 1e-3 && !verdict.is_catching_up {
//!         break verdict.limit;
//!     }
//! };
//! assert_eq!(limit, Some([Item::Link(arm::link::ROD), Item::Obstacle(post)]));
//! # Ok::<(), standoff_core::Error>(())
//! ```

mod braking;
mod settings;

pub use self::settings::Settings;
pub use super::guard::{Load, Word, tick_bound};

use self::braking::{Drive, Drives, Stop};
use super::guard::{BASE_COORDINATES, Guard, Outlook, Refusal, Region, Span, take, words};
use super::item::Item;
use super::model::Robot;
use super::scope::Scope;
use crate::math::{all_finite, max, min};
use crate::volume::ROUNDING;
use crate::{Error, Quat, Vec3};

/// The allowed speed is one of a fixed ladder, whose rungs are the numbers with this many bits fewer
/// than an `f32`: under 1% apart. So asking for more never gives less.
const RUNG_SHIFT: u32 = 16;

/// The ladder ends at a speed that stops within this share of a period.
const SLOWEST: f32 = 1.0 / 128.0;

/// When the budget is short, proofs are made for this many times the allowed speed, and at least for one
/// that stops within this many ticks.
const HEADROOM: f32 = 1.5;
const TICKS_AHEAD: f32 = 8.0;

/// A base may turn by this many radians in a tick. More counts as a jump.
const MOST_TURN: f32 = 0.1;

/// A robot counts as settling while it has lately been this many times as fast as is allowed now.
const SETTLING: f32 = 2.0;

/// How many [`Word`]s a monitor needs, with up to this many attachments and obstacles that can move.
///
/// Each body that a world has held at once is one such obstacle, and so is each link and attachment of
/// another robot. Cells and clouds need no room.
pub const fn words_needed(robot: &Robot, attachments: usize, obstacles: usize) -> usize {
    let own = (robot.joint_count() + BASE_COORDINATES) * (words::<Drive>() + words::<Span>() + 2);
    Guard::words_needed(robot, attachments, obstacles).saturating_add(own)
}

/// How fast the robot may go.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Verdict {
    /// The share of the commanded speeds, from 0 to 1, at which the robot is proven to stop outside
    /// every margin.
    pub share: f32,
    /// The pair that holds the share below 1. It is [`Item::Unvisited`] twice if no pair is the cause.
    pub limit: Option<[Item; 2]>,
    /// Whether a proof is still being made, or the drives are still settling, so that waiting may
    /// raise the share.
    pub is_catching_up: bool,
    /// A pair that is already within its margin. It may move along or away, and no nearer.
    pub within: Option<[Item; 2]>,
    /// Whether a joint or the base has moved in a way that the settings do not allow for. The share is
    /// then zero, and what earlier ticks proved did not cover that motion.
    pub has_overrun: bool,
}

impl Verdict {
    /// Whether the robot and its whole stop, at the full commanded speeds, are proven to be outside every margin.
    pub fn is_clear(&self) -> bool {
        self.share == 1.0 && self.within.is_none() && !self.is_catching_up
    }
}

/// What one tick is given, for [`Monitor::tick_with`].
#[derive(Clone, Copy, Debug)]
pub struct Command<'c> {
    joints: &'c [f32],
    speeds: &'c [f32],
    present_speeds: &'c [f32],
    base_speeds: [f32; BASE_COORDINATES],
}

impl<'c> Command<'c> {
    /// The joints' measured positions and commanded speeds.
    pub const fn new(joints: &'c [f32], speeds: &'c [f32]) -> Self {
        Self { joints, speeds, present_speeds: &[], base_speeds: [0.0; BASE_COORDINATES] }
    }

    /// The joints' measured speeds. With them, the monitor can take over a robot that is already moving,
    /// and guard drives that slow down later than it would assume.
    pub const fn with_present_speeds(self, present_speeds: &'c [f32]) -> Self {
        Self { present_speeds, ..self }
    }

    /// The commanded velocity of the base in the world, and its speed of turning about the world's Z. The
    /// share applies to these too. They need [`Settings::with_base_braking`].
    pub fn with_base_speeds(self, velocity: impl Into<Vec3>, turning: f32) -> Self {
        let Vec3 { x, y, z } = velocity.into();
        Self { base_speeds: [x, y, z, turning], ..self }
    }
}

/// Keeps each pair's proven gap from tick to tick, in storage that the caller gives.
#[derive(Debug)]
pub struct Monitor<'m> {
    joint_count: usize,
    period: f32,
    guard: Guard<'m>,
    drives: Drives<'m>,
    /// The stop that is being tried, the pose to prove from, and how far from that a stop may reach.
    spans: &'m mut [Span],
    pose: &'m mut [f32],
    reach: &'m mut [f32],
    /// For a base that moves: its last rotation, and the one that its tilt is measured from.
    rotations: Option<[Quat; 2]>,
    ladder: Ladder,
    /// Proofs are made for no faster a command than one with this braking time.
    horizon: f32,
}

impl<'m> Monitor<'m> {
    /// A monitor that has proven nothing yet, for a robot at rest. `storage` is [`words_needed`] long.
    pub fn new(
        robot: &'m Robot<'m>,
        settings: &Settings,
        mut storage: &'m mut [Word],
    ) -> Result<Self, Error> {
        robot.validate()?;
        storage.fill(Word::EMPTY);
        let (has_base, joint_count) = (settings.base.is_some(), robot.joint_count());
        let (rest, count) =
            (&mut storage, joint_count + if has_base { BASE_COORDINATES } else { 0 });
        let Settings { margin, obstacle_speed, period, delay, lag, .. } = *settings;
        let mut divide = || {
            Some(Self {
                joint_count,
                period,
                drives: Drives::new(take(rest, count)?, has_base, [period, delay, lag]),
                spans: take(rest, count)?,
                pose: take(rest, count)?,
                reach: take(rest, count)?,
                guard: Guard::new(
                    robot,
                    [margin, obstacle_speed, period],
                    has_base,
                    core::mem::take(rest),
                )?,
                rotations: None,
                ladder: Ladder {
                    floor: (SLOWEST * period).to_bits() >> RUNG_SHIFT,
                    rung: u32::MAX,
                    stride: 1,
                },
                horizon: f32::INFINITY,
            })
        };
        let monitor =
            divide().ok_or(Error::StorageTooSmall { needed: words_needed(robot, 0, 0) })?;
        settings.apply(joint_count, monitor.drives.all, monitor.guard.errors)?;
        Ok(monitor)
    }

    /// Takes the joints' measured positions and commanded speeds, and says what share of those speeds
    /// is safe. Call it once in each period, with [the scope's budget](Scope::with_budget) set, and send
    /// the drives just that share. After an error, send them zero.
    ///
    /// The command and the scope may differ in any way from the last tick's.
    pub fn tick(
        &mut self,
        joints: &[f32],
        speeds: &[f32],
        scope: &Scope,
    ) -> Result<Verdict, Error> {
        self.tick_with(&Command::new(joints, speeds), scope)
    }

    /// [`tick`](Self::tick) with more inputs.
    pub fn tick_with(&mut self, command: &Command, scope: &Scope) -> Result<Verdict, Error> {
        let has_overrun = self.take_in(command, scope)?;
        let is_at_rest = self.drives.is_at_rest();
        let wanted = self.drives.braking_time(Stop::Planned, 1.0);
        let most = min(self.horizon / wanted, 1.0);
        let duration = self.drives.stop(Stop::Either, most, self.spans);
        let halfway = if is_at_rest || has_overrun { 0.0 } else { self.drives.halfway_time() };
        let states = self.spans.iter().zip(&*self.drives.all);
        for ((pose, reach), (span, drive)) in self.pose.iter_mut().zip(&mut *self.reach).zip(states)
        {
            *pose = drive.near(halfway, *pose);
            *reach = span.reach_from(*pose) + 4.0 * f32::EPSILON * (pose.abs() + span.width);
        }
        let outlook = Outlook { pose: self.pose, reach: self.reach, duration, is_at_rest };
        let updated = self.guard.update(scope, &outlook, scope.budget.units());
        updated.inspect_err(|_| self.drives.command(0.0))?;

        let has_overrun = has_overrun || self.guard.has_base_jumped;
        let mut trials = Trials { guard: &mut self.guard, drives: &self.drives, spans: self.spans };
        let (share, refusal) = match has_overrun {
            true => (0.0, Some(Refusal::NO_WORK)),
            false => trials.largest_share(most, &mut self.ladder),
        };
        self.drives.command(share);
        // Proofs for a speed that is out of reach would only use up the budget.
        self.horizon = match refusal {
            Some(_) if share < most && self.guard.is_behind() => {
                max(HEADROOM * share * wanted, TICKS_AHEAD * self.period)
            }
            _ => HEADROOM * self.horizon,
        };
        let is_settling =
            || self.drives.settling_time() > SETTLING * max(share * wanted, SLOWEST * self.period);
        Ok(Verdict {
            share,
            limit: refusal.map(|refusal| refusal.pair(scope)),
            is_catching_up: match refusal {
                Some(refusal) => refusal.is_catching_up || is_settling(),
                None => self.guard.in_doubt().is_some(),
            },
            within: self.guard.within(scope).map(|within| within.pair),
            has_overrun,
        })
    }

    /// Hands the command and the measurements to the drives, and says whether they have overrun.
    fn take_in(&mut self, command: &Command, scope: &Scope) -> Result<bool, Error> {
        let Command { joints, speeds, present_speeds, base_speeds } = *command;
        let (expected, has_base) = (self.joint_count, self.pose.len() > self.joint_count);
        if joints.len() != expected
            || speeds.len() != expected
            || ![0, expected].contains(&present_speeds.len())
        {
            return Err(Error::JointCount { expected });
        } else if !(all_finite(joints)
            && all_finite(speeds)
            && all_finite(present_speeds)
            && all_finite(&base_speeds))
        {
            return Err(Error::NotFinite);
        } else if !has_base && base_speeds != [0.0; BASE_COORDINATES] {
            return Err(Error::BadBase);
        }
        let has_jumped = has_base && self.turn_base(scope.base.rotation);
        let Vec3 { x, y, z } = scope.base.position;
        self.drives.take_in(0, joints, speeds);
        if has_base {
            self.drives.take_in(expected, &[x, y, z, self.guard.heading], &base_speeds);
        }
        let has_overrun = self.drives.observe(present_speeds);
        Ok(has_overrun || has_jumped)
    }

    /// Follows the base's heading. Says whether it has tilted or jumped, which voids every proof.
    #[inline(never)]
    fn turn_base(&mut self, rotation: Quat) -> bool {
        let [last, level] = self.rotations.unwrap_or([rotation; 2]);
        let [.., z, w] = rotation.product(last.inverse()).to_array();
        let [x, y, ..] = rotation.product(level.inverse()).to_array();
        let tangent = z / w;
        let has_jumped =
            !(2.0 * tangent.abs() <= MOST_TURN && x.abs() + y.abs() <= 0.25 * ROUNDING);
        if has_jumped {
            self.guard.forget();
        } else {
            // Twice the arc tangent, by its series.
            let squared = tangent * tangent;
            self.guard.heading += 2.0 * tangent * (1.0 - squared * (1.0 / 3.0 - squared / 5.0));
        }
        self.rotations = Some([rotation, if has_jumped { rotation } else { level }]);
        has_jumped
    }
}

/// Tries stops against the guard.
struct Trials<'t, 'm> {
    guard: &'t mut Guard<'m>,
    drives: &'t Drives<'m>,
    spans: &'t mut [Span],
}

impl Trials<'_, '_> {
    /// What making a stop costs for each joint, in the units of a budget.
    const PRICE: u32 = 110;

    #[inline(never)]
    fn admits(&mut self, stop: Stop, share: f32) -> Result<(), Refusal> {
        let duration = self.drives.stop(stop, share, self.spans);
        self.guard.admits(Region { spans: self.spans, duration })
    }

    /// The largest share up to `most` whose planned stop is admitted, or zero if its real stop is not.
    /// With it comes what refuses more.
    fn largest_share(&mut self, most: f32, ladder: &mut Ladder) -> (f32, Option<Refusal>) {
        let capped = (most < 1.0).then_some(Refusal::NO_WORK);
        if self.guard.admits_outlook() {
            ladder.rung = u32::MAX;
            return (most, capped);
        }
        self.guard.keep_back(true);
        let (share, refusal) = match self.admits(Stop::Planned, most) {
            Ok(()) => (most, capped),
            Err(refusal) if self.guard.first_unknown().is_some() => (0.0, Some(refusal)),
            Err(refusal) => self.climb(most, refusal, ladder),
        };
        self.guard.keep_back(false);
        match share > 0.0 {
            true => self
                .admits(Stop::Real, share)
                .map_or_else(|why| (0.0, Some(why)), |()| (share, refusal)),
            false => (0.0, refusal),
        }
    }

    /// Searches below `most`. It widens its steps from the last answer, and then halves them.
    fn climb(
        &mut self,
        most: f32,
        mut refusal: Refusal,
        ladder: &mut Ladder,
    ) -> (f32, Option<Refusal>) {
        let wanted = self.drives.braking_time(Stop::Planned, 1.0);
        let share_at = |rung: u32| f32::from_bits(rung << RUNG_SHIFT) / wanted;
        let top = ((most * wanted).to_bits().saturating_sub(1) >> RUNG_SHIFT) + 1;
        let (mut low, mut high, Ladder { floor, mut rung, mut stride }) =
            (ladder.floor, top, *ladder);
        while low + 1 < high {
            rung = rung.max(low + 1).min(high - 1);
            let paid = self.guard.pay(Self::PRICE * self.spans.len() as u32);
            match paid.and_then(|()| self.admits(Stop::Planned, share_at(rung))) {
                Ok(()) => (low, rung) = (rung, (rung + stride).min((rung + high) / 2)),
                Err(why) if why.has_pair() => {
                    (high, rung, refusal) =
                        (rung, rung.saturating_sub(stride).max((low + rung) / 2), why);
                }
                // The budget is spent. The next tick goes on from here.
                Err(_) => {
                    refusal.is_catching_up = true;
                    break;
                }
            }
            stride = (2 * stride).min(1 << RUNG_SHIFT);
        }
        *ladder = match low + 1 < high {
            true => Ladder {
                floor,
                rung: if low > floor { low } else { rung },
                stride: stride.min((high - low).div_ceil(2)),
            },
            false => Ladder { floor, rung: low, stride: 1 },
        };
        (if low > floor { share_at(low) } else { 0.0 }, Some(refusal))
    }
}

/// Where the search for the allowed speed starts. A rung is a braking time.
#[derive(Clone, Copy, Debug)]
struct Ladder {
    /// The rung that stands for zero.
    floor: u32,
    rung: u32,
    stride: u32,
}
