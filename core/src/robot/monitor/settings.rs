//! What a monitor must know of the robot's drives and of its surroundings.

use super::line::JointState;
use crate::error::{self, Error};

/// The margin, and how the robot stops. Times are in the unit that speeds are given in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings<'s> {
    pub(super) margin: f32,
    pub(super) period: f32,
    pub(super) delay: f32,
    pub(super) obstacle_speed: f32,
    decelerations: &'s [f32],
    position_errors: &'s [f32],
}

impl<'s> Settings<'s> {
    /// The margin to keep, the time from one tick to the next, and the deceleration that each joint is
    /// sure to reach. The delay is one period, positions are exact, and obstacles stand still.
    pub const fn new(margin: f32, period: f32, decelerations: &'s [f32]) -> Self {
        Self {
            margin,
            period,
            delay: period,
            obstacle_speed: 0.0,
            decelerations,
            position_errors: &[],
        }
    }

    /// The longest time from measuring a pose until braking begins, if the next tick asks for it. It
    /// includes one period, and the age of what is known of the obstacles.
    pub const fn with_delay(self, delay: f32) -> Self {
        Self { delay, ..self }
    }

    /// The most that each joint's measured position can be wrong by.
    pub const fn with_position_errors(self, position_errors: &'s [f32]) -> Self {
        Self { position_errors, ..self }
    }

    /// The speed at which the obstacles, the cloud and the other robot may come nearer while the robot
    /// stops. The cell stands still. Without this, their motion counts only once it has happened.
    pub const fn with_obstacle_speed(self, obstacle_speed: f32) -> Self {
        Self { obstacle_speed, ..self }
    }

    /// Checks the settings, and copies those of each joint into `joints`.
    pub(super) fn validated(&self, joints: &mut [JointState]) -> Result<Settings<'static>, Error> {
        let count = joints.len();
        if self.decelerations.len() != count || ![0, count].contains(&self.position_errors.len()) {
            return Err(Error::JointCount { expected: count });
        }
        for size in [self.margin, self.period, self.delay, self.obstacle_speed] {
            error::size(size)?;
        }
        let brakes =
            self.decelerations.iter().all(|&deceleration| deceleration >= f32::MIN_POSITIVE);
        if !(brakes && self.period > 0.0 && self.delay >= self.period) {
            return Err(Error::BadTiming);
        }
        for (index, (joint, &deceleration)) in joints.iter_mut().zip(self.decelerations).enumerate()
        {
            let error = error::size(self.position_errors.get(index).copied().unwrap_or_default())?;
            *joint = JointState { deceleration, error, ..JointState::default() };
        }
        Ok(Settings { decelerations: &[], position_errors: &[], ..*self })
    }
}
