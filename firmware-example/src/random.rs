//! Seeded inputs that are the same on every CPU.

use standoff_core::robot::Robot;
use standoff_core::{Error, Pose, Quat};

/// Marsaglia's xorshift.
pub struct Random(pub u32);

impl Random {
    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        low + (high - low) * ((self.0 >> 8) as f32 / (1 << 24) as f32)
    }

    pub fn vector(&mut self, low: f32, high: f32) -> [f32; 3] {
        [(); 3].map(|()| self.range(low, high))
    }

    pub fn pose(&mut self, spread: f32) -> Result<Pose, Error> {
        Pose::new(
            self.vector(-spread, spread),
            Quat::from_axis_angle(self.vector(-1.0, 1.0), self.range(-7.0, 7.0))?,
        )
    }

    /// A pose within the limits. Any places beyond the robot's joints are zero.
    pub fn joints<const N: usize>(&mut self, robot: &Robot) -> [f32; N] {
        let mut joints = [0.0; N];
        for (joint, (_, limits)) in joints.iter_mut().zip(robot.joints()) {
            *joint = self.range(limits.start().max(-4.0), limits.end().min(4.0));
        }
        joints
    }
}
