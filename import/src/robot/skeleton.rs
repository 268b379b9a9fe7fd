//! A URDF's tree of links, as core's frames: one for each moving joint, with the joint's axis as Z.

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use urdf_rs::JointType;

use crate::ImportError;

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

/// Roll about X, then pitch about Y, then yaw about Z, all fixed axes.
pub(super) fn transform(origin: &urdf_rs::Pose) -> DAffine3 {
    let [roll, pitch, yaw] = origin.rpy.0;
    let turn =
        DMat3::from_rotation_z(yaw) * DMat3::from_rotation_y(pitch) * DMat3::from_rotation_x(roll);
    DAffine3::from_mat3_translation(turn, origin.xyz.0.into())
}

fn fault(joint: &urdf_rs::Joint, cause: impl std::fmt::Display) -> ImportError {
    ImportError::new(cause).at(format!("joint {:?}", joint.name))
}

fn places<'u>(
    names: impl Iterator<Item = &'u String>,
    what: &str,
) -> Result<HashMap<&'u str, usize>, ImportError> {
    let mut places = HashMap::new();
    for (place, name) in names.enumerate() {
        if places.insert(name.as_str(), place).is_some() {
            return Err(ImportError::new(format!("two {what} are named {name:?}")));
        }
    }
    Ok(places)
}

impl Skeleton {
    pub fn new(urdf: &urdf_rs::Robot) -> Result<Self, ImportError> {
        let link_places = places(urdf.links.iter().map(|link| &link.name), "links")?;
        let joint_places = places(urdf.joints.iter().map(|joint| &joint.name), "joints")?;
        let (mut children, mut has_parent) =
            (vec![Vec::new(); urdf.links.len()], vec![false; urdf.links.len()]);
        for joint in &urdf.joints {
            let place = |name: &str| {
                link_places
                    .get(name)
                    .copied()
                    .ok_or_else(|| fault(joint, format!("there is no link {name:?}")))
            };
            let (parent, child) = (place(&joint.parent.link)?, place(&joint.child.link)?);
            if std::mem::replace(&mut has_parent[child], true) {
                return Err(fault(
                    joint,
                    format!(
                        "link {:?} already has a parent: a URDF must be a tree",
                        joint.child.link
                    ),
                ));
            }
            children[parent].push((joint, child));
        }
        let roots: Vec<_> = (0..urdf.links.len()).filter(|&link| !has_parent[link]).collect();
        if let [first, second, ..] = roots[..] {
            let [first, second] = [first, second].map(|link| &urdf.links[link].name);
            return Err(ImportError::new(format!(
                "links {first:?} and {second:?} both have no parent: join them with a joint"
            )));
        }

        let driven = urdf
            .joints
            .iter()
            .filter(|joint| joint.joint_type != JointType::Fixed && joint.mimic.is_none());
        let joints = driven.map(limits).collect::<Result<Vec<_>, _>>()?;
        let mut skeleton = Self {
            joints,
            frames: Vec::new(),
            links: vec![(0, DAffine3::IDENTITY); urdf.links.len()],
        };
        let (mut waiting, mut reached) = (roots, 0);
        while let Some(parent) = waiting.pop() {
            reached += 1;
            for &(joint, child) in &children[parent] {
                skeleton.links[child] = skeleton.attach(
                    joint,
                    skeleton.links[parent],
                    |name| Some(&urdf.joints[*joint_places.get(name)?]),
                    urdf.joints.len(),
                )?;
                waiting.push(child);
            }
        }
        if reached == 0 || reached < urdf.links.len() {
            return Err(ImportError::new(
                "there are no links, or their joints form a loop: a URDF must be a tree",
            ));
        }
        Ok(skeleton)
    }

    /// The child link's frame and its place in it, given the parent link's.
    fn attach<'u>(
        &mut self,
        joint: &'u urdf_rs::Joint,
        (parent, place): (u16, DAffine3),
        named: impl Fn(&str) -> Option<&'u urdf_rs::Joint>,
        joint_count: usize,
    ) -> Result<(u16, DAffine3), ImportError> {
        let place = place * transform(&joint.origin);
        let slides = match joint.joint_type {
            JointType::Fixed => return Ok((parent, place)),
            JointType::Revolute | JointType::Continuous => false,
            JointType::Prismatic => true,
            ref other => {
                let kind = format!("{other:?}").to_lowercase();
                return Err(fault(
                    joint,
                    format!(
                        "{kind} joints are not supported: use a fixed joint, or a chain of revolute and prismatic ones"
                    ),
                ));
            }
        };
        let axis = DVec3::from(joint.axis.xyz.0)
            .try_normalize()
            .ok_or_else(|| fault(joint, "the axis must be finite and not zero"))?;
        // Built from two unit vectors, the basis is as exact for -Z as for any other axis.
        let (x, y) = axis.any_orthonormal_pair();
        let basis =
            DAffine3::from_quat(DQuat::from_mat3(&DMat3::from_cols(x, y, axis)).normalize());

        let (mut driver, mut multiplier, mut offset) = (joint, 1.0, 0.0);
        for _ in 0..joint_count {
            let Some(mimic) = &driver.mimic else { break };
            (multiplier, offset) = (
                multiplier * mimic.multiplier.unwrap_or(1.0),
                offset + multiplier * mimic.offset.unwrap_or(0.0),
            );
            driver = named(&mimic.joint).ok_or_else(|| {
                fault(driver, format!("it mimics {:?}, and there is no such joint", mimic.joint))
            })?;
        }
        let index = self.joints.iter().position(|joint| joint.name == driver.name);
        let index = index
            .ok_or_else(|| fault(joint, "it mimics a fixed joint, or itself through others"))?;
        let gearing = [multiplier as f32, offset as f32];
        if !gearing.iter().all(|value| value.is_finite()) {
            return Err(fault(joint, standoff_core::Error::NotFinite));
        }
        let rest = numbers(place * basis).map_err(|error| fault(joint, error))?;
        self.frames.push(Frame { parent, rest, slides, joint: index as u16, gearing });
        Ok((self.frames.len() as u16, basis.inverse()))
    }
}

fn limits(joint: &urdf_rs::Joint) -> Result<Joint, ImportError> {
    let limits = match joint.joint_type {
        JointType::Continuous => [f32::NEG_INFINITY, f32::INFINITY],
        _ => [joint.limit.lower as f32, joint.limit.upper as f32],
    };
    if !(limits[0] <= limits[1]) {
        return Err(fault(joint, "the lower limit is above the upper one"));
    }
    Ok(Joint { name: joint.name.clone(), limits, slides: joint.joint_type == JointType::Prismatic })
}
