//! The space of joint positions that a plan may use.

use alloc::{vec, vec::Vec};
use core::f32::consts::{PI, TAU};

use crate::robot::cover::Ball;
use crate::robot::rig::Rig;
use crate::robot::setting::Setting;

/// No joint that turns counts for less than this, though it may carry nothing that collides.
const LIGHTEST_TURN: f32 = 0.05;

/// Adding and subtracting this rounds to a whole number.
pub(super) const ROUNDER: f32 = 12_582_912.0;

#[derive(Clone, Copy)]
pub(super) struct Joint {
    /// Where to sample it.
    pub low: f32,
    pub high: f32,
    /// Whether positions a whole turn apart are the same pose, and all within its limits.
    pub wraps: bool,
    /// How far one unit of its position can move the robot, as a share of the robot's radius.
    pub weight: f32,
}

pub(super) struct Space {
    pub joints: Vec<Joint>,
    /// From corner to corner, by the weights.
    pub diagonal: f32,
}

impl Space {
    /// `ends` are the start and the goals.
    pub fn new(Setting { exact, rig, .. }: &Setting, ends: &[&[f32]]) -> Self {
        let weights = weights(rig, exact.robot.joint_count(), exact.radius());
        let joint = |(joint, (_, limits)): (usize, (&str, core::ops::RangeInclusive<f32>))| {
            let mut own = rig.frames.iter().filter(|it| usize::from(it.0.joint) == joint);
            let is_turn = own.all(|(frame, _)| frame.sliding == 0 && frame.multiplier.abs() == 1.0);
            let ((low, high), weight) = (limits.into_inner(), weights[joint]);
            if is_turn && !(high - low).is_finite() {
                return Joint { low: -PI, high: PI, wraps: true, weight };
            }
            // A joint with no end, such as a mobile base's, is tried around the ends of the path.
            let ends = || ends.iter().map(|pose| pose[joint]);
            let (least, most) = (ends().fold(f32::MAX, f32::min), ends().fold(f32::MIN, f32::max));
            let around = (most - least) + 2.0 * exact.radius().max(PI * f32::from(is_turn));
            let bounded =
                |limit: f32, otherwise: f32| if limit.is_finite() { limit } else { otherwise };
            Joint {
                low: bounded(low, least - around),
                high: bounded(high, most + around),
                wraps: false,
                weight,
            }
        };
        let joints: Vec<_> = exact.robot.joints().enumerate().map(joint).collect();
        // A joint that can turn twice round is no farther from itself for that.
        let side = |it: &Joint| it.weight * (it.high - it.low).min(TAU.max(4.0 * exact.radius()));
        Self { diagonal: norm(joints.iter().map(side)), joints }
    }

    /// The distance between two poses by the weights, with no wrapping.
    pub fn effort(&self, from: &[f32], to: &[f32]) -> f32 {
        norm(from.iter().zip(to).zip(&self.joints).map(|((from, to), it)| it.weight * (to - from)))
    }

    pub fn sample(&self, random: &mut Random, pose: &mut [f32]) {
        for (position, Joint { low, high, .. }) in pose.iter_mut().zip(&self.joints) {
            *position = (low + (high - low) * random.draw()).min(*high);
        }
    }

    /// Turns each joint of `pose` that wraps by whole turns, to lie nearest to `near`.
    pub fn unwrap(&self, pose: &mut [f32], near: &[f32]) {
        for ((position, near), joint) in pose.iter_mut().zip(near).zip(&self.joints) {
            let angle = *position - near;
            if joint.wraps && angle.abs() > PI {
                *position = near + (angle - TAU * (angle * (1.0 / TAU) + ROUNDER - ROUNDER));
            }
        }
    }
}

fn weights(rig: &Rig, joints: usize, radius: f32) -> Vec<f32> {
    let radius = if radius.is_normal() { radius } else { 1.0 };
    let mut levers = vec![LIGHTEST_TURN * radius; rig.frames.len() + 1];
    for part in &rig.parts {
        let Ball { centre, radius, .. } = part.balls[0];
        levers[part.frame] = levers[part.frame].max(centre.length() + radius);
    }
    // Children come after their parent.
    let mut weights = vec![f32::EPSILON; joints];
    for (place, (frame, offset)) in rig.frames.iter().enumerate().rev() {
        let (lever, parent, joint) =
            (levers[place + 1], usize::from(frame.parent), usize::from(frame.joint));
        levers[parent] = levers[parent].max(lever + offset);
        let moved = frame.multiplier.abs() * if frame.sliding == 0 { lever } else { 1.0 };
        weights[joint] = weights[joint].max(moved / radius);
    }
    weights
}

/// SplitMix64 (Steele, Lea and Flood, 2014).
pub(super) struct Random(pub u64);

impl Random {
    /// A number from 0 up to 1.
    pub fn draw(&mut self) -> f32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 40) as f32 / (1 << 24) as f32
    }

    /// A whole number below `end`, which is not zero.
    pub fn below(&mut self, end: usize) -> usize {
        ((self.draw() * end as f32) as usize).min(end - 1)
    }
}

/// The Euclidean distance, in the joints' own units.
pub(super) fn distance(from: &[f32], to: &[f32]) -> f32 {
    norm(from.iter().zip(to).map(|(from, to)| to - from))
}

fn norm(parts: impl Iterator<Item = f32>) -> f32 {
    root(parts.map(|part| part * part).sum())
}

fn root(squared: f32) -> f32 {
    wide::f32x4::splat(squared).sqrt().to_array()[0]
}

/// A position that is `share` of the way between two, and never beyond either.
pub(super) fn mix(from: f32, to: f32, share: f32) -> f32 {
    (from + (to - from) * share).max(from.min(to)).min(from.max(to))
}

pub(super) fn between(from: &[f32], to: &[f32], share: f32) -> Vec<f32> {
    from.iter().zip(to).map(|(&from, &to)| mix(from, to, share)).collect()
}
