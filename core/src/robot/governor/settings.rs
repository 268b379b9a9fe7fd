//! What a governor must know of the robot's drives and of its surroundings.

use super::setpoint::Axis;
use crate::Budget;
use crate::error::{self, Error};
use crate::math::{Vec3, max, min};
use crate::robot::model::Robot;

/// The age at which what is known of an obstacle is a fault, unless another is given, in seconds. Slow
/// scanners give five frames a second.
const USUAL_MAX_AGE: f32 = 0.5;

/// One joint's limits. Where the URDF has one too, the tighter counts, and where it has none, a speed
/// and an acceleration must be given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    speed: f32,
    acceleration: f32,
    braking: f32,
    range: [f32; 2],
    following_error: f32,
}

impl Limits {
    /// Only those of the URDF, for a joint that follows its setpoints exactly.
    pub const fn new() -> Self {
        let none = f32::INFINITY;
        Self {
            speed: none,
            acceleration: none,
            braking: none,
            range: [-none, none],
            following_error: 0.0,
        }
    }

    /// The highest speed.
    pub const fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// The highest acceleration. It is also the limit on braking, unless that has its own.
    pub const fn with_acceleration(self, acceleration: f32) -> Self {
        Self { acceleration, ..self }
    }

    /// The hardest braking.
    pub const fn with_braking(self, braking: f32) -> Self {
        Self { braking, ..self }
    }

    /// The lowest and the highest position.
    pub const fn with_range(self, low: f32, high: f32) -> Self {
        Self { range: [low, high], ..self }
    }

    /// The most that the joint is away from its setpoint, or from where [the lag](Settings::with_lag)
    /// has left it. The proof allows for this much, and more is a fault. Add the encoder's error to the margin.
    pub const fn with_following_error(self, following_error: f32) -> Self {
        Self { following_error, ..self }
    }

    fn axis(&self, robot: &Robot, joint: usize) -> Result<Axis, Error> {
        let tighter = |own: f32, urdf: Option<f32>| min(urdf.unwrap_or(f32::INFINITY), own);
        let speed = tighter(self.speed, robot.speed_limit(joint));
        let acceleration = tighter(self.acceleration, robot.acceleration_limit(joint));
        let braking = if self.braking == f32::INFINITY { self.acceleration } else { self.braking };
        let braking = tighter(braking, robot.braking_limit(joint));
        let [low, high] = robot.joints.get(joint).ok_or(Error::BadIndex)?.limits;
        let range = [max(low, self.range[0]), min(high, self.range[1])];
        if ![speed, acceleration, braking].iter().all(|rate| rate.is_normal() && *rate > 0.0) {
            return Err(Error::NoLimit { joint });
        } else if !(range[0] <= range[1]) {
            return Err(Error::NegativeSize);
        }
        let error = error::size(self.following_error)?;
        Ok(Axis { speed, acceleration, braking, range, error, residue: 0.0, trail: 0.0 })
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

/// What becomes of a command that would close a gap too fast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Mode {
    /// It loses only the part that closes the gap. That may move joints which were not commanded.
    #[default]
    Slide,
    /// It is slowed as a whole, so that the robot keeps to the commanded path.
    KeepPath,
}

/// The margin, the budget, and the joints' limits. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings<'s> {
    pub(super) margin: f32,
    pub(super) period: f32,
    pub(super) budget: Budget,
    pub(super) mode: Mode,
    pub(super) lag: f32,
    pub(super) obstacle_speed: f32,
    pub(super) max_age: f32,
    pub(super) is_differential: bool,
    limits: &'s [Limits],
}

impl<'s> Settings<'s> {
    /// The margin to keep, the time from one tick to the next, the most work of one tick, and the
    /// limits: one for each joint, or one for all. The servos do not lag, and obstacles stand still.
    pub const fn new(margin: f32, period: f32, budget: Budget, limits: &'s [Limits]) -> Self {
        Self {
            margin,
            period,
            budget,
            mode: Mode::Slide,
            lag: 0.0,
            obstacle_speed: 0.0,
            max_age: USUAL_MAX_AGE,
            is_differential: false,
            limits,
        }
    }

    /// The mode to begin in.
    pub const fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// The longest time by which the servos, all alike, trail their setpoints. The following errors
    /// then need to cover only how the joints differ from that, so the robot can come much nearer.
    pub const fn with_lag(self, lag: f32) -> Self {
        Self { lag, ..self }
    }

    /// The speed at which the obstacles, the cloud and the other robot may come nearer, unless
    /// [the scope gives their own](crate::robot::Scope::with_movers). The cell stands still.
    pub const fn with_obstacle_speed(self, obstacle_speed: f32) -> Self {
        Self { obstacle_speed, ..self }
    }

    /// The [age](crate::robot::Mover::with_age) at which an obstacle is a fault. It is half a second at first.
    pub const fn with_max_age(self, max_age: f32) -> Self {
        Self { max_age, ..self }
    }

    /// The robot's planar root joint is a base on two wheels, which drives along its own X.
    ///
    /// Its three positions stay x, y and the heading. Its three speeds and limits become forward,
    /// sideways, and turning. The sideways speed must be zero.
    pub const fn with_differential_base(self) -> Self {
        Self { is_differential: true, ..self }
    }

    /// Checks the settings, and works out each joint's limits.
    pub(super) fn apply(&self, robot: &Robot, axes: &mut [Axis]) -> Result<(), Error> {
        for size in [self.margin, self.period, self.lag, self.obstacle_speed, self.max_age] {
            error::size(size)?;
        }
        if ![1, axes.len()].contains(&self.limits.len()) {
            return Err(Error::JointCount { expected: axes.len() });
        } else if !(self.period > 0.0) {
            return Err(Error::BadTiming);
        } else if self.is_differential && !has_planar_root(robot) {
            return Err(Error::BadBase);
        }
        for ((joint, axis), limits) in axes.iter_mut().enumerate().zip(self.limits.iter().cycle()) {
            *axis = limits.axis(robot, joint)?;
        }
        Ok(())
    }
}

/// Whether the first three joints slide along X, slide along Y and turn about Z, with nothing between them.
fn has_planar_root(robot: &Robot) -> bool {
    /// Axes that agree this closely were meant to be the same.
    const ALIGNED: f32 = 1.0 - 1e-6;
    let mut place = crate::math::Transform::IDENTITY;
    let frames = (0..).zip(robot.frames).zip([Vec3::X, Vec3::Y, Vec3::Z]);
    let planar = frames.take_while(|&((index, frame), axis)| {
        place = place.then(&frame.rest);
        (frame.parent, frame.joint, frame.slides()) == (index, index, index < 2)
            && (frame.multiplier, frame.offset) == (1.0, 0.0)
            && place.axes[2].dot(axis) > ALIGNED
    });
    planar.count() == 3
}
