//! A URDF's tree of links, as core's frames: one for each moving joint, with the joint's axis as Z.

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DQuat};

use super::tree;
use super::urdf::{self, JointKind, Mimic, Motion, Urdf};
use crate::{ImportError, Warning};

/// A joint that takes a position.
#[derive(Clone, Debug)]
pub(super) struct Joint {
    pub name: String,
    pub limits: [f32; 2],
    pub slides: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Frame {
    pub parent: u16,
    pub rest: Numbers,
    pub slides: bool,
    pub joint: u16,
    /// The multiplier and the offset.
    pub gearing: [f32; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Skeleton {
    pub joints: Vec<Joint>,
    /// Frame `i + 1`; frame 0 is the base.
    pub frames: Vec<Frame>,
    /// For each link of the URDF: its frame, and where it is in it.
    pub links: Vec<(u16, DAffine3)>,
}

/// A transform as `standoff_core::baked::v1` takes it.
pub(super) type Numbers = [[f32; 3]; 4];

pub(super) fn numbers(transform: DAffine3) -> Result<Numbers, ImportError> {
    let numbers = transform.to_cols_array_2d().map(|column| column.map(|value| value as f32));
    if numbers.as_flattened().iter().all(|value| value.is_finite()) {
        Ok(numbers)
    } else {
        Err(standoff_core::Error::NotFinite.into())
    }
}

impl Skeleton {
    pub fn new(urdf: &Urdf, warnings: &mut Vec<Warning>) -> Result<Self, ImportError> {
        let edges = tree::from_root(urdf)?;
        let mimics = Mimics::new(urdf, warnings)?;
        let driven = urdf.joints.iter().filter(|joint| mimics.of(joint).is_none());
        let joints = driven.filter_map(|joint| {
            let &Motion { slides, limits, .. } = joint.motion()?;
            Some(Joint { name: joint.name.clone(), limits: limits.map(|end| end as f32), slides })
        });
        let mut skeleton = Self {
            joints: joints.collect(),
            frames: Vec::new(),
            links: vec![(0, DAffine3::IDENTITY); urdf.links.len()],
        };
        for (index, &tree::Edge { joint, parent, child }) in edges.iter().enumerate() {
            let (frame, place) = skeleton.links[parent];
            let place = place * joint.origin;
            skeleton.links[child] = match &joint.kind {
                JointKind::Fixed => (frame, place),
                // It only gives the base's pose, which is not one of a pose's joint positions.
                JointKind::Free(_)
                    if frame == 0 && tree::carries_every_shape(urdf, &edges, index) =>
                {
                    (frame, place)
                }
                JointKind::Free(kind) => {
                    return Err(joint.fault(format!(
                        "{kind} joints are not supported, except at the root with every shape below \
                         them: use a fixed joint, or a chain of revolute and prismatic ones"
                    )));
                }
                JointKind::Moving(motion) => {
                    skeleton.add_frame(joint, motion, (frame, place), &mimics)?
                }
            };
        }
        Ok(skeleton)
    }

    /// Adds the frame of a moving joint that stands at `place` in the frame `parent`. Gives the new
    /// frame, and where the child link is in it.
    fn add_frame(
        &mut self,
        joint: &urdf::Joint,
        &Motion { slides, axis, .. }: &Motion,
        (parent, place): (u16, DAffine3),
        mimics: &Mimics,
    ) -> Result<(u16, DAffine3), ImportError> {
        // Built from two unit vectors, the basis is as exact for -Z as for any other axis.
        let (x, y) = axis.any_orthonormal_pair();
        let basis =
            DAffine3::from_quat(DQuat::from_mat3(&DMat3::from_cols(x, y, axis)).normalize());
        let (driver, gearing) = mimics.driver(joint);
        let index = self.joints.iter().position(|joint| joint.name == driver.name);
        let index =
            index.ok_or_else(|| joint.fault("it mimics itself, directly or through others"))?;
        if !gearing.iter().all(|value| value.is_finite()) {
            return Err(joint.fault(standoff_core::Error::NotFinite));
        }
        let rest = numbers(place * basis).map_err(|error| joint.fault(error))?;
        self.frames.push(Frame { parent, rest, slides, joint: index as u16, gearing });
        Ok((self.frames.len() as u16, basis.inverse()))
    }
}

/// Finds the joints that others follow.
struct Mimics<'u> {
    by_name: HashMap<&'u str, &'u urdf::Joint>,
}

impl<'u> Mimics<'u> {
    fn new(urdf: &'u Urdf, warnings: &mut Vec<Warning>) -> Result<Self, ImportError> {
        let mut by_name = HashMap::new();
        for joint in &urdf.joints {
            if by_name.insert(joint.name.as_str(), joint).is_some() {
                return Err(joint.fault("two joints have this name"));
            }
        }
        let mimics = Self { by_name };
        for joint in urdf.joints.iter().filter(|joint| mimics.of(joint).is_none()) {
            if let Some(mimic) = joint.motion().and_then(|motion| motion.mimic.as_ref()) {
                warnings.push(Warning(joint.fault(format!(
                    "it mimics {:?}, which is not a moving joint, so it takes a position of its own",
                    mimic.joint
                ))));
            }
        }
        Ok(mimics)
    }

    /// The moving joint that this one follows, and how.
    fn of(&self, joint: &'u urdf::Joint) -> Option<(&'u urdf::Joint, &'u Mimic)> {
        let mimic = joint.motion()?.mimic.as_ref()?;
        let leader = self.by_name.get(mimic.joint.as_str())?;
        leader.motion().map(|_| (*leader, mimic))
    }

    /// The end of a chain of mimics, with the multiplier and the offset from its position to this
    /// joint's. If the chain is a loop, the joint that is given still follows another.
    fn driver(&self, mut joint: &'u urdf::Joint) -> (&'u urdf::Joint, [f32; 2]) {
        let (mut multiplier, mut offset) = (1.0, 0.0);
        for _ in 0..self.by_name.len() {
            let Some((leader, mimic)) = self.of(joint) else { break };
            offset += multiplier * mimic.offset;
            multiplier *= mimic.multiplier;
            joint = leader;
        }
        (joint, [multiplier as f32, offset as f32])
    }
}
