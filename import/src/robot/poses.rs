//! Seeded random poses of a robot.

use std::f32::consts::PI;

use glam::{DAffine3, DQuat, DVec3};
use rayon::prelude::*;
use standoff_core::robot::Robot;
use standoff_core::{Error, Pose, Quat};

use super::skeleton::{Joint, Skeleton, widened};
use crate::precision::narrow;

/// Where a slide has no limit, it is sampled this far each way, in metres.
const UNLIMITED_SLIDE: f32 = 1.0;

/// What poses are for. Each purpose has poses of its own, so that a fit is never judged on those that
/// it was fitted to.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    ChoosingPairs = 0,
    Fitting = 1,
    Judging = 2,
}

pub(super) struct Sample {
    joints: Vec<f32>,
    /// Where each link's own frame is.
    pub links: Vec<Pose>,
}

impl Sample {
    /// The pose for the fitted robot, with any base that takes positions at home.
    pub fn joints_for(&self, robot: &Robot) -> Vec<f32> {
        [&vec![0.0; robot.joint_count() - self.joints.len()][..], &self.joints].concat()
    }
}

/// Gives poses spread evenly within the joints' limits.
pub(super) struct Sampler<'s> {
    skeleton: &'s Skeleton,
    random: fastrand::Rng,
}

impl<'s> Sampler<'s> {
    pub fn new(skeleton: &'s Skeleton, purpose: Purpose) -> Self {
        Self { skeleton, random: fastrand::Rng::with_seed(purpose as u64) }
    }

    pub fn take(&mut self, count: usize) -> Result<Vec<Sample>, Error> {
        self.take_by(count, fastrand::Rng::f32)
    }

    /// Poses in which most joints are at one of their limits, where end stops are.
    pub fn take_extreme(&mut self, count: usize) -> Result<Vec<Sample>, Error> {
        self.take_by(count, |random| (5.0 * random.f32() - 2.0).clamp(0.0, 1.0))
    }

    /// `share` draws how far through its range a joint is.
    fn take_by(
        &mut self,
        count: usize,
        share: fn(&mut fastrand::Rng) -> f32,
    ) -> Result<Vec<Sample>, Error> {
        let (skeleton, ranges) = (self.skeleton, self.skeleton.joints.iter().map(sampled_range));
        let draw =
            |_| ranges.clone().map(|(low, width)| low + width * share(&mut self.random)).collect();
        let all: Vec<Vec<f32>> = (0..count).map(draw).collect();
        all.into_par_iter()
            .map(|joints| Ok(Sample { links: link_poses(skeleton, &joints)?, joints }))
            .collect()
    }
}

pub(super) fn rigid(transform: DAffine3) -> Result<Pose, Error> {
    let rotation = DQuat::from_mat3(&transform.matrix3).as_quat().to_array();
    Pose::new(narrow(transform.translation), Quat::try_from(rotation)?)
}

/// The lowest position to sample a joint at, and the width of the range.
fn sampled_range(joint: &Joint) -> (f32, f32) {
    let widest = if joint.slides { 2.0 * UNLIMITED_SLIDE } else { 2.0 * PI };
    let [low, high] = joint.limits;
    let width = high - low;
    if width == 0.0 {
        // Exporters write equal limits when none were set, and queries do not enforce them.
        (low - 0.5 * widest, widest)
    } else if width <= widest || joint.slides && width.is_finite() {
        (low, width)
    } else {
        ((-0.5 * widest).min(high - widest).max(low), widest)
    }
}

fn link_poses(skeleton: &Skeleton, joints: &[f32]) -> Result<Vec<Pose>, Error> {
    let mut frames = vec![DAffine3::IDENTITY];
    for frame in &skeleton.frames {
        let [multiplier, offset] = [frame.multiplier, frame.offset].map(f64::from);
        let position = multiplier * f64::from(joints[usize::from(frame.joint)]) + offset;
        let motion = if frame.sliding != 0 {
            DAffine3::from_translation(DVec3::Z * position)
        } else {
            DAffine3::from_rotation_z(position)
        };
        frames.push(frames[usize::from(frame.parent)] * widened(&frame.rest) * motion);
    }
    skeleton.links.iter().map(|&(frame, place)| rigid(frames[usize::from(frame)] * place)).collect()
}
