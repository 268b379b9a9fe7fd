//! What to make of the joint positions that users give: those far past a limit, and turns past ±π.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec3};
use standoff_core::internal::baking;
use standoff_core::robot::Robot;

use super::skeleton::widened;
use crate::Warning;

/// A position is far past a limit if it is past it by this share of the joint's range, and by these
/// radians or metres. Calibration and overshoot in a real log stay well within that.
const FAR_SHARE: f32 = 0.1;
const FAR_TURN: f32 = 0.1;
const FAR_SLIDE: f32 = 0.005;

/// A step of half a turn that was written with few digits is not more than half a turn.
const HALF_TURN: f64 = PI + 1e-3;

/// Which way a continuous joint goes from one position to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Turn {
    /// By at most half a turn, as planners take it: from 3 to -3 is through π.
    Short,
    /// Through every number between the two: from 3 to -3 is through zero.
    Direct,
}

impl std::str::FromStr for Turn {
    type Err = crate::ImportError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "short" => Ok(Self::Short),
            "direct" => Ok(Self::Direct),
            _ => Err(crate::ImportError::new("give short or direct")),
        }
    }
}

/// Looks over the poses that a user gives for a robot.
#[derive(Clone, Debug)]
pub struct Positions {
    joints: Vec<Joint>,
    /// The axes of a mobile base's slides, which are the first joints.
    base_slides: Vec<DVec3>,
}

#[derive(Clone, Debug)]
struct Joint {
    name: String,
    limits: [f32; 2],
    /// The limits, and what may be past them without a warning.
    usual: [f32; 2],
    /// Whether it has no limits, and a whole turn of it changes nothing.
    is_continuous: bool,
    /// Whether it is the heading of a planar base, which MoveIt always turns the short way.
    is_heading: bool,
}

impl Positions {
    /// For poses of this robot.
    pub fn new(robot: &Robot) -> Self {
        let frames = baking::frames(robot);
        let names: Vec<_> = robot.joints().map(|(name, _)| name).collect();
        let starts_with = |endings: [&str; 3]| {
            names.len() >= 3 && names.iter().zip(endings).all(|(name, end)| name.ends_with(end))
        };
        let is_planar = starts_with(["/x", "/y", "/theta"]);
        let floats = starts_with(["/trans_x", "/trans_y", "/trans_z"]);
        let joint = |(index, (name, limits)): (u16, (&str, std::ops::RangeInclusive<f32>))| {
            let (low, high) = limits.into_inner();
            let mut moved = frames.iter().filter(|frame| frame.joint == index);
            let slides = moved.clone().all(|frame| frame.sliding != 0);
            let leeway = (FAR_SHARE * (high - low)).max(if slides { FAR_SLIDE } else { FAR_TURN });
            // Exporters write equal limits when none were set. If there is only one, it has no range.
            let leeway = match high - low {
                0.0 => f32::INFINITY,
                f32::INFINITY => FAR_TURN,
                _ => leeway,
            };
            Joint {
                name: name.into(),
                limits: [low, high],
                usual: [low - leeway, high + leeway],
                is_continuous: [low, high] == [f32::NEG_INFINITY, f32::INFINITY]
                    && moved.all(|frame| frame.sliding == 0 && frame.multiplier.fract() == 0.0),
                is_heading: is_planar && index == 2,
            }
        };
        let slides = if floats {
            3
        } else if is_planar {
            2
        } else {
            0
        };
        let slides = frames.iter().filter(|frame| usize::from(frame.joint) < slides);
        let axes = slides.scan(DAffine3::IDENTITY, |place, frame| {
            *place *= widened(&frame.rest);
            Some(place.matrix3.z_axis)
        });
        Self { joints: (0..).zip(robot.joints()).map(joint).collect(), base_slides: axes.collect() }
    }

    /// Warns of the first position that is far past its joint's limits, in whole poses that follow one another.
    pub fn far_past_limits(&self, poses: &[f32]) -> Option<Warning> {
        let is_far = |(joint, at): &(&Joint, &f32)| **at < joint.usual[0] || **at > joint.usual[1];
        let mut rows = poses.chunks(self.joints.len().max(1));
        let (Joint { name, limits: [low, high], .. }, _) =
            rows.find_map(|pose| self.joints.iter().zip(pose).find(is_far))?;
        Some(Warning::new(format!(
            "joint {name:?} is far past its limits of {low} to {high}: positions are radians and metres, not degrees or millimetres"
        )))
    }

    /// Changes the pose `to`, so that the straight path to it turns each continuous joint as asked.
    /// If that was not said and the two ways differ, it warns of the one that is taken.
    pub fn turn(&self, way: Option<Turn>, from: &[f32], to: &mut [f32]) -> Option<Warning> {
        let mut warning = None;
        for ((joint, &from), to) in self.joints.iter().zip(from).zip(to) {
            let step = f64::from(*to) - f64::from(from);
            if !(joint.is_continuous && step.abs() > HALF_TURN && step.is_finite()) {
                continue;
            }
            let taken = way.unwrap_or(if joint.is_heading { Turn::Short } else { Turn::Direct });
            if taken == Turn::Short {
                *to = (f64::from(*to) - TAU * (step / TAU).round()) as f32;
            }
            if way.is_none() && warning.is_none() {
                let taken = match taken {
                    Turn::Short => "the short way, as in MoveIt",
                    Turn::Direct => "the long way, where a planner takes the short way",
                };
                warning = Some(Warning::new(format!(
                    "the continuous joint {:?} steps by more than half a turn, and is taken {taken}: say which with --continuous short or --continuous direct",
                    joint.name
                )));
            }
        }
        warning
    }

    /// For a mobile base in map coordinates: what to take from the position of each of its slides, so
    /// that it is measured from `origin`. It is empty if there is no such base.
    pub fn along_base(&self, origin: [f64; 3]) -> Vec<f64> {
        self.base_slides.iter().map(|axis| axis.dot(origin.into())).collect()
    }
}
