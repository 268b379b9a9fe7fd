//! Seeded random geometry.

use standoff_core::{Pose, Quat, Vec3};

/// SplitMix64 (Steele, Lea and Flood, 2014): the same numbers on every machine and in every release.
#[derive(Clone, Debug)]
pub struct Rng(pub u64);

impl Rng {
    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// A whole number below `end`.
    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    /// A number between `low` and `high`.
    pub fn range(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * ((self.bits() >> 40) as f32 / (1 << 24) as f32)
    }

    /// A point with every coordinate between `low` and `high`.
    pub fn vector(&mut self, low: f32, high: f32) -> Vec3 {
        Vec3::new(self.range(low, high), self.range(low, high), self.range(low, high))
    }

    /// A unit vector, uniform over the sphere.
    pub fn direction(&mut self) -> Vec3 {
        loop {
            let point = self.vector(-1.0, 1.0);
            if (0.01..1.0).contains(&point.length_squared()) {
                return point / point.length();
            }
        }
    }

    /// Any rotation.
    pub fn rotation(&mut self) -> Quat {
        let Vec3 { x, y, z } = self.vector(-1.0, 1.0);
        Quat::new(x, y, z, self.range(-1.0, 1.0)).unwrap()
    }

    /// Any rotation, at a position within `spread` of the origin on each axis.
    pub fn pose(&mut self, spread: f32) -> Pose {
        Pose::new(self.vector(-spread, spread), self.rotation()).unwrap()
    }
}
