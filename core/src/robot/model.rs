//! A robot's joints, links and shapes.
//!
//! Links that fixed joints hold together share one frame. Frame 0 is the base, and each other frame
//! turns about, or slides along, its own Z axis: baking changes the basis to make it so.

use core::ops::RangeInclusive;

use crate::math::Transform;
use crate::{Capsule, Error, Shape};

/// A robot's kinematics, its collision shapes, and the pairs of links to check.
#[derive(Clone, Copy, Debug)]
pub struct Robot<'a> {
    pub(crate) names: &'a str,
    pub(crate) joints: &'a [Joint],
    /// Frame `i + 1`; parents come first.
    pub(crate) frames: &'a [Frame],
    pub(crate) links: &'a [Link],
    pub(crate) colliders: &'a [Collider<'a>],
    pub(crate) pairs: &'a [[u16; 2]],
}

/// Names one of a robot's links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LinkId(pub(crate) u16);

impl LinkId {
    /// The link's place in the URDF.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A joint that takes a position.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub(crate) name: [u32; 2],
    pub(crate) limits: [f32; 2],
}

/// A frame that a joint moves.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// In the parent frame, with the joint at zero.
    pub(crate) rest: Transform,
    /// The frame moves by `multiplier * position + offset`.
    pub(crate) multiplier: f32,
    pub(crate) offset: f32,
    pub(crate) parent: u16,
    pub(crate) joint: u16,
    pub(crate) slides: bool,
}

/// A link.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// Holds the link's colliders; in the frame.
    pub(crate) capsule: Capsule,
    pub(crate) frame: u16,
    pub(crate) colliders: [u16; 2],
    /// The link's own axes, in the frame.
    pub(crate) place: Transform,
    pub(crate) name: [u32; 2],
}

/// One of a link's convex shapes.
#[derive(Clone, Debug)]
pub struct Collider<'a> {
    pub(crate) shape: Shape<'a>,
    /// In the link's frame.
    pub(crate) place: Transform,
}

impl Link {
    #[inline]
    pub(crate) fn has_shapes(&self) -> bool {
        self.colliders[0] < self.colliders[1]
    }
}

impl<'a> Robot<'a> {
    /// How many joint positions a pose has. Fixed and mimic joints take none.
    pub const fn joint_count(&self) -> usize {
        self.joints.len()
    }

    /// Each joint's name and limits, in the order of a pose. Queries do not enforce the limits.
    pub fn joints(&self) -> impl Iterator<Item = (&'a str, RangeInclusive<f32>)> + use<'a> {
        let robot = *self;
        self.joints
            .iter()
            .map(move |joint| (robot.name(joint.name), joint.limits[0]..=joint.limits[1]))
    }

    /// Each link and its name, in the URDF's order.
    pub fn links(&self) -> impl Iterator<Item = (LinkId, &'a str)> + use<'a> {
        let robot = *self;
        (0..=u16::MAX)
            .zip(self.links)
            .map(move |(index, link)| (LinkId(index), robot.name(link.name)))
    }

    /// The link with this name.
    pub fn link(&self, name: &str) -> Option<LinkId> {
        self.links().find(|link| link.1 == name).map(|link| link.0)
    }

    /// A link's name.
    pub fn link_name(&self, link: LinkId) -> Option<&'a str> {
        Some(self.name(self.links.get(link.index())?.name))
    }

    /// The pairs of links that a self-collision check looks at.
    pub fn pairs(&self) -> impl Iterator<Item = [LinkId; 2]> + use<'a> {
        self.pairs.iter().map(|pair| pair.map(LinkId))
    }

    /// How many [`Slot`](super::Slot)s a checker needs.
    pub const fn slots_needed(&self) -> usize {
        // A motion check holds two poses.
        2 * if self.links.len() > self.frames.len() {
            self.links.len()
        } else {
            self.frames.len() + 1
        }
    }

    pub(crate) fn colliders_of(&self, link: &Link) -> Option<&'a [Collider<'a>]> {
        self.colliders.get(link.colliders[0].into()..link.colliders[1].into())
    }

    /// Baked source can be edited, so every index is checked once before any query trusts it.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let frames = self.frames.iter().enumerate().all(|(index, frame)| {
            usize::from(frame.parent) <= index && usize::from(frame.joint) < self.joints.len()
        });
        let links = self.links.iter().all(|link| {
            usize::from(link.frame) <= self.frames.len() && self.colliders_of(link).is_some()
        });
        let pairs =
            self.pairs.as_flattened().iter().all(|&link| usize::from(link) < self.links.len());
        // Kinematics sees a position only through a frame, and must refuse every one that is NaN.
        let joints = (0..self.joints.len())
            .all(|joint| self.frames.iter().any(|frame| usize::from(frame.joint) == joint));
        if frames
            && joints
            && links
            && pairs
            && self.links.len().max(self.frames.len()) < usize::from(u16::MAX)
        {
            Ok(())
        } else {
            Err(Error::BadIndex)
        }
    }

    fn name(&self, [start, end]: [u32; 2]) -> &'a str {
        self.names.get(start as usize..end as usize).unwrap_or_default()
    }
}
