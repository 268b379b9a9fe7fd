//! The robot in one pose, in the guard's storage.

use super::storage::{Word, take, words};
use super::survey::Anchor;
use crate::Error;
use crate::math::{Pose, Quat, Vec3, sin_cos};
use crate::robot::kinematics::{Extent, Posture, Slot};
use crate::robot::model::Robot;

pub(super) struct Stance<'m> {
    /// One for each joint, and then those of a base that moves.
    pub pose: &'m mut [f32],
    pub slots: &'m mut [Slot],
    /// Where that base is.
    base: Option<Vec3>,
    /// These are the posture's.
    pub origin: Vec3,
    pub tilt: f32,
    pub magnitude: f32,
}

impl<'m> Stance<'m> {
    pub const fn words_needed(robot: &Robot, coordinates: usize) -> usize {
        coordinates + robot.slots_needed() / 2 * words::<Slot>()
    }

    pub fn new(
        robot: &Robot,
        coordinates: usize,
        rest: &mut &'m mut [Word],
    ) -> Option<(Self, Extent)> {
        let (pose, slots) = (take(rest, coordinates)?, take(rest, robot.slots_needed() / 2)?);
        let extent = robot.prepare(slots);
        Some((
            Self { pose, slots, base: None, origin: Vec3::ZERO, tilt: 0.0, magnitude: 0.0 },
            extent,
        ))
    }

    /// Moves to `pose`. `base` is the scope's, in which a base that moves has turned by `heading`.
    pub fn move_to(
        &mut self,
        (robot, extent): (&Robot, Extent),
        pose: &[f32],
        (mut base, heading): (Pose, f32),
    ) -> Result<(), Error> {
        self.pose.iter_mut().zip(pose).for_each(|(own, position)| *own = *position);
        let (joints, rest) = pose.split_at_checked(robot.joint_count()).ok_or(Error::BadIndex)?;
        if let [x, y, z, turned] = *rest {
            let (sin, cos) = sin_cos(0.5 * (turned - heading));
            let rotation = Quat::from_unit([0.0, 0.0, sin, cos]).product(base.rotation);
            base = Pose { position: Vec3::new(x, y, z), rotation };
            self.base = Some(base.position);
        }
        let posture = Posture::new(robot, extent, base, [joints; 2], 0.0, self.slots)?;
        (self.origin, self.tilt, self.magnitude) =
            (posture.origin, posture.tilt, posture.magnitude);
        Ok(())
    }

    pub fn anchor<'a>(&'a self, robot: &'a Robot) -> Anchor<'a> {
        let Self { origin, tilt, magnitude, base, .. } = *self;
        Anchor { posture: Posture { robot, slots: self.slots, origin, tilt, magnitude }, base }
    }
}
