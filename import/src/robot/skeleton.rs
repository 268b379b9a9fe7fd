//! A URDF's tree of links, as core's frames: one for each moving joint, with the joint's axis as Z.

use std::collections::HashMap;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use standoff_core::internal::Transform;
use standoff_core::internal::baking::Frame;

use super::urdf::{self, JointKind, Mimic, Motion, Urdf};
use super::{BaseJoint, tree};
use crate::precision::{narrow, wide};
use crate::{ImportError, Warning};

/// A joint that takes a position.
#[derive(Clone, Debug)]
pub(super) struct Joint {
    pub name: String,
    pub limits: [f32; 2],
    pub slides: bool,
    /// As a URDF joint's, and low enough for every mimic of it to keep its own.
    pub rates: [f64; 3],
}

#[derive(Clone, Debug)]
pub(super) struct Skeleton {
    pub joints: Vec<Joint>,
    /// Frame `i + 1`; frame 0 is the base.
    pub frames: Vec<Frame>,
    /// For each link of the URDF: its frame, and where it is in it.
    pub links: Vec<(u16, DAffine3)>,
    /// Each mimic joint's name, and its place in `frames`.
    pub mimics: Vec<(String, usize)>,
}

/// A frame, and a place in it.
type Place = (u16, DAffine3);

pub(super) fn rounded(transform: DAffine3) -> Result<Transform, ImportError> {
    let [x, y, z, origin] = transform.to_cols_array_2d().map(|column| narrow(column.into()));
    if [x, y, z, origin].iter().all(|column| column.is_finite()) {
        Ok(Transform { axes: [x, y, z], origin })
    } else {
        Err(standoff_core::Error::NotFinite.into())
    }
}

pub(super) fn widened(&Transform { axes: [x, y, z], origin }: &Transform) -> DAffine3 {
    DAffine3::from_cols(wide(x), wide(y), wide(z), wide(origin))
}

impl Skeleton {
    /// A `base` takes positions, which come before the others.
    pub fn new(
        urdf: &Urdf,
        base: Option<&BaseJoint>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, ImportError> {
        let edges = tree::from_root(urdf)?;
        let mimics = Mimics::new(urdf, warnings)?;
        let of_base = base.iter().flat_map(|base| base.joints().into_iter().zip(base.steps()));
        let (limits, rates) = ([f32::NEG_INFINITY, f32::INFINITY], [f64::INFINITY; 3]);
        let of_base = of_base.map(|(name, (.., slides))| Joint { name, limits, slides, rates });
        if let Some(twin) = of_base.clone().find_map(|joint| mimics.by_name.get(&*joint.name)) {
            return Err(twin.fault("a position of the base has this name too"));
        }
        let driven = urdf.joints.iter().filter(|joint| mimics.of(joint).is_none());
        let joints = driven.filter_map(|joint| {
            let &Motion { slides, limits, .. } = joint.motion()?;
            Some(Joint {
                name: joint.name.clone(),
                limits: limits.map(|end| end as f32),
                slides,
                rates,
            })
        });
        let mut skeleton = Self {
            joints: of_base.chain(joints).collect(),
            frames: Vec::new(),
            links: Vec::new(),
            mimics: Vec::new(),
        };
        let mut root = (0, DAffine3::IDENTITY);
        if let Some(base) = base.filter(|base| base.is_virtual) {
            root = skeleton.add_base(base, root)?;
        }
        skeleton.links = vec![root; urdf.links.len()];
        // The links that no moving joint lies above.
        let mut is_still = vec![true; urdf.links.len()];
        for (index, &tree::Edge { joint, parent, child }) in edges.iter().enumerate() {
            let (frame, place) = skeleton.links[parent];
            let place = (frame, place * joint.origin);
            is_still[child] = is_still[parent] && joint.motion().is_none();
            skeleton.links[child] = match &joint.kind {
                JointKind::Fixed => place,
                JointKind::Moving(motion) => skeleton.add_joint(joint, motion, place, &mimics)?,
                _ if is_still[parent] && tree::carries_every_shape(urdf, &edges, index) => {
                    match base.filter(|base| !base.is_virtual && base.name == joint.name) {
                        Some(base) => skeleton.add_base(base, place)?,
                        None => place,
                    }
                }
                free => {
                    let kind = if let JointKind::Floating = free { "floating" } else { "planar" };
                    return Err(joint.fault(format!(
                        "{kind} joints are not supported, except at the root with every shape below \
                         them: use a fixed joint, or a chain of revolute and prismatic ones"
                    )));
                }
            };
        }
        Ok(skeleton)
    }

    fn add_base(&mut self, base: &BaseJoint, place: Place) -> Result<Place, ImportError> {
        base.steps().into_iter().zip(0..).try_fold(place, |place, ((_, axis, slides), joint)| {
            self.add_frame(place, (axis, slides), joint, [1.0, 0.0])
        })
    }

    fn add_joint(
        &mut self,
        joint: &urdf::Joint,
        &Motion { slides, axis, rates, .. }: &Motion,
        place: Place,
        mimics: &Mimics,
    ) -> Result<Place, ImportError> {
        let (driver, gearing) = mimics.driver(joint);
        let index = self.joints.iter().position(|joint| joint.name == driver.name);
        let index =
            index.ok_or_else(|| joint.fault("it mimics itself, directly or through others"))?;
        if !gearing.iter().all(|value| value.is_finite()) {
            return Err(joint.fault(standoff_core::Error::NotFinite));
        }
        for (least, own) in self.joints[index].rates.iter_mut().zip(rates) {
            *least = least.min(own / f64::from(gearing[0].abs()));
        }
        if driver.name != joint.name {
            self.mimics.push((joint.name.clone(), self.frames.len()));
        }
        self.add_frame(place, (axis, slides), index as u16, gearing)
            .map_err(|error| joint.fault(error))
    }

    /// Adds the frame of a moving joint that stands at `place` in the frame `parent`. Gives the new
    /// frame, and where the child link is in it.
    fn add_frame(
        &mut self,
        (parent, place): Place,
        (axis, slides): (DVec3, bool),
        joint: u16,
        [multiplier, offset]: [f32; 2],
    ) -> Result<Place, ImportError> {
        // Built from two unit vectors, the basis is as exact for -Z as for any other axis.
        let (x, y) = axis.any_orthonormal_pair();
        let basis =
            DAffine3::from_quat(DQuat::from_mat3(&DMat3::from_cols(x, y, axis)).normalize());
        let (rest, sliding) = (rounded(place * basis)?, slides.into());
        self.frames.push(Frame { rest, multiplier, offset, parent, joint, sliding });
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
