//! What a monitor must know of the robot's drives and of its surroundings.

use super::braking::Drive;
use crate::error::{self, Error};
use crate::robot::guard::BASE_COORDINATES;
use crate::volume::ROUNDING;

/// The lag that is allowed for unless another is given, in seconds. Few industrial servos trail by more.
const USUAL_LAG: f32 = 0.05;

/// A base's heading is summed from the turns between its quaternions, which rounding puts out by this much.
const HEADING_ERROR: f32 = 2.0 * ROUNDING;

/// The margin, and how the robot stops. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings<'s> {
    pub(super) margin: f32,
    pub(super) period: f32,
    pub(super) delay: f32,
    pub(super) lag: f32,
    pub(super) obstacle_speed: f32,
    pub(super) base: Option<[f32; 2]>,
    decelerations: &'s [f32],
    position_errors: &'s [f32],
    following_errors: &'s [f32],
}

impl<'s> Settings<'s> {
    /// The margin to keep, the time from one tick to the next, and the deceleration that each joint is
    /// sure to reach. The delay is one period, the servos lag by up to 50 ms, positions are exact, and
    /// obstacles and the base stand still.
    pub const fn new(margin: f32, period: f32, decelerations: &'s [f32]) -> Self {
        Self {
            margin,
            period,
            delay: period,
            lag: USUAL_LAG,
            obstacle_speed: 0.0,
            base: None,
            decelerations,
            position_errors: &[],
            following_errors: &[],
        }
    }

    /// The longest time from measuring a pose until braking begins, if the next tick asks for it. It
    /// includes one period, and the age of what is known of the obstacles.
    pub const fn with_delay(self, delay: f32) -> Self {
        Self { delay, ..self }
    }

    /// The longest time by which a servo trails its setpoint. What a joint has fallen behind by, up to
    /// this time at its speed, is added to its stop. A joint that keeps up pays nothing for it.
    pub const fn with_lag(self, lag: f32) -> Self {
        Self { lag, ..self }
    }

    /// The most that each joint trails its setpoint by, whatever its speed. It is added to the lag's share.
    pub const fn with_following_errors(self, following_errors: &'s [f32]) -> Self {
        Self { following_errors, ..self }
    }

    /// The most that each joint's measured position can be wrong by.
    pub const fn with_position_errors(self, position_errors: &'s [f32]) -> Self {
        Self { position_errors, ..self }
    }

    /// The speed at which the obstacles, the cloud and the other robot may come nearer while the robot
    /// stops, unless [the scope gives their own](crate::robot::Scope::with_movers). The cell stands
    /// still. Without this, their motion counts only once it has happened.
    pub const fn with_obstacle_speed(self, obstacle_speed: f32) -> Self {
        Self { obstacle_speed, ..self }
    }

    /// For a base that drives, and turns about the world's Z: the decelerations that it is sure to
    /// reach, along its way and in turning. Give each tick [its speeds](super::Command::with_base_speeds).
    pub const fn with_base_braking(self, along: f32, turning: f32) -> Self {
        Self { base: Some([along, turning]), ..self }
    }

    /// Checks the settings, and copies those of each joint into `drives` and `errors`.
    pub(super) fn apply(
        &self,
        joints: usize,
        drives: &mut [Drive],
        errors: &mut [f32],
    ) -> Result<(), Error> {
        let lists = [self.position_errors, self.following_errors];
        if self.decelerations.len() != joints
            || lists.iter().any(|it| ![0, joints].contains(&it.len()))
        {
            return Err(Error::JointCount { expected: joints });
        }
        for size in [self.margin, self.period, self.delay, self.lag, self.obstacle_speed] {
            error::size(size)?;
        }
        if !(self.period > 0.0 && self.delay >= self.period) {
            return Err(Error::BadTiming);
        }
        // A base that brakes along a diagonal gives each axis only a part of its deceleration.
        let [along, turning] = self.base.unwrap_or_default();
        let base = [along / crate::math::sqrt(3.0); 3].into_iter().chain([turning]);
        let decelerations = self.decelerations.iter().copied().chain(base);
        for (index, ((drive, place), deceleration)) in
            drives.iter_mut().zip(errors).zip(decelerations).enumerate()
        {
            if !(deceleration >= f32::MIN_POSITIVE) {
                return Err(Error::BadTiming);
            }
            let [error, following] =
                lists.map(|list| error::size(list.get(index).copied().unwrap_or_default()));
            let error = if index == joints + BASE_COORDINATES - 1 { HEADING_ERROR } else { error? };
            (*drive, *place) = (Drive::new(deceleration, error, following?), error);
        }
        Ok(())
    }
}
