//! A robot's joints, links and shapes.
//!
//! Links that fixed joints hold together share one frame. Frame 0 is the base, and each other frame
//! turns about, or slides along, its own Z axis: baking changes the basis to make it so.
//!
//! Model files store joints, frames and links as they are here, so their layout is part of that format.

use core::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};

use crate::math::{Transform, Vec3};
use crate::model::layout::ColliderRecord;
use crate::shape::stored::File;
use crate::{Error, Shape};

/// A robot's kinematics, its collision shapes, and the pairs of links to check.
#[derive(Clone, Copy, Debug)]
pub struct Robot<'a> {
    pub(crate) names: &'a str,
    pub(crate) joints: &'a [Joint],
    /// Frame `i + 1`; parents come first.
    pub(crate) frames: &'a [Frame],
    pub(crate) links: &'a [Link],
    pub(crate) colliders: Colliders<'a>,
    pub(crate) pairs: &'a [[u16; 2]],
    /// In the order of their links.
    pub(crate) tight_pairs: &'a [TightPair],
    pub(crate) rules: Rules<'a>,
}

/// What a robot's files say beyond its shapes, its motion and its pairs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules<'a> {
    pub mimics: &'a [Mimic],
    /// In order.
    pub self_only: &'a [u32],
    /// In the order of their links.
    pub margins: &'a [PairMargin],
    /// For the first joints, or all of them.
    pub rates: &'a [Rates],
}

impl Rules<'_> {
    pub const NONE: Self = Self { mimics: &[], self_only: &[], margins: &[], rates: &[] };
}

/// How fast a joint may move, speed up and slow down. Each is zero if the URDF does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Rates {
    /// The URDF's `velocity`.
    pub speed: f32,
    /// Its `acceleration`.
    pub acceleration: f32,
    /// Its `deceleration`, or else its `acceleration`.
    pub braking: f32,
}

/// A joint that follows another, and so takes no position.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Mimic {
    /// A range of bytes in the robot's names.
    pub name: [u32; 2],
    /// The place in the robot's frames of the one that it moves.
    pub frame: u32,
}

/// A margin that a robot's files ask for.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct PairMargin {
    /// Places in the robot's links, the lower first, or [`Self::OTHERS`].
    pub links: [u16; 2],
    /// The gap to keep.
    pub margin: f32,
}

impl PairMargin {
    /// Stands for every pair that has no margin of its own.
    pub const OTHERS: [u16; 2] = [u16::MAX; 2];
}

/// Two links that can never be far apart, the lower first, and the margin that baking offers for them.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct TightPair {
    /// Places in the robot's links.
    pub links: [u16; 2],
    /// Small enough for most of the pair's poses to pass.
    pub margin: f32,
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

// The fields of the next four are for the importer. They are hidden, as `baked::v1` shows the types.

/// A joint that takes a position.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Joint {
    /// A range of bytes in the robot's names.
    #[doc(hidden)]
    pub name: [u32; 2],
    /// The lower and the upper.
    #[doc(hidden)]
    pub limits: [f32; 2],
}

/// A frame that a joint moves.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Frame {
    /// In the parent frame, with the joint at zero.
    #[doc(hidden)]
    pub rest: Transform,
    /// The frame moves by `multiplier * position + offset`.
    #[doc(hidden)]
    pub multiplier: f32,
    /// See `multiplier`.
    #[doc(hidden)]
    pub offset: f32,
    /// The frame that carries it.
    #[doc(hidden)]
    pub parent: u16,
    /// The joint whose position moves it.
    #[doc(hidden)]
    pub joint: u16,
    /// Zero if the frame turns.
    #[doc(hidden)]
    pub sliding: u32,
}

/// A link.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    /// The ends of a capsule that holds the link's colliders; in the frame.
    #[doc(hidden)]
    pub axis: [Vec3; 2],
    /// The radius of that capsule.
    #[doc(hidden)]
    pub radius: f32,
    /// The frame that carries it.
    #[doc(hidden)]
    pub frame: u32,
    /// The first of its colliders, and one past the last.
    #[doc(hidden)]
    pub colliders: [u16; 2],
    /// The link's own axes, in the frame.
    #[doc(hidden)]
    pub place: Transform,
    /// A range of bytes in the robot's names.
    #[doc(hidden)]
    pub name: [u32; 2],
}

/// One of a link's shapes.
#[derive(Clone, Debug)]
pub struct Collider<'a> {
    /// The shape.
    #[doc(hidden)]
    pub shape: Shape<'a>,
    /// In the link's frame.
    #[doc(hidden)]
    pub place: Transform,
}

/// Every link's colliders.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Colliders<'a> {
    Listed(&'a [Collider<'a>]),
    Baked(File<'a>, &'a [ColliderRecord]),
}

impl<'a> Colliders<'a> {
    fn len(&self) -> usize {
        match self {
            Self::Listed(colliders) => colliders.len(),
            Self::Baked(_, records) => records.len(),
        }
    }

    /// One collider's shape and place. A shape that is read from a model file is kept in `read`.
    #[inline]
    pub fn get<'s>(
        &self,
        index: usize,
        read: &'s mut Option<Shape<'a>>,
    ) -> Option<(&'s Shape<'a>, &'a Transform)> {
        match *self {
            Self::Listed(colliders) => {
                colliders.get(index).map(|collider| (&collider.shape, &collider.place))
            }
            Self::Baked(file, records) => {
                let record = records.get(index)?;
                *read = file.shape(&record.shape);
                Some((read.as_ref()?, &record.place))
            }
        }
    }
}

impl Frame {
    #[inline(always)]
    pub(crate) fn slides(&self) -> bool {
        self.sliding != 0
    }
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

    /// The URDF's `velocity` limit of the joint at this place in a pose, lowered so that its mimics keep theirs.
    pub fn speed_limit(&self, joint: usize) -> Option<f32> {
        Some(self.rules.rates.get(joint)?.speed).filter(|&limit| limit > 0.0)
    }

    /// The same for its `acceleration`.
    pub fn acceleration_limit(&self, joint: usize) -> Option<f32> {
        Some(self.rules.rates.get(joint)?.acceleration).filter(|&limit| limit > 0.0)
    }

    /// The same for its `deceleration`, or else its `acceleration`.
    pub fn braking_limit(&self, joint: usize) -> Option<f32> {
        Some(self.rules.rates.get(joint)?.braking).filter(|&limit| limit > 0.0)
    }

    /// Each link and its name, in the URDF's order.
    pub fn links(&self) -> impl Iterator<Item = (LinkId, &'a str)> + use<'a> {
        let robot = *self;
        (0..=u16::MAX)
            .zip(self.links)
            .map(move |(index, link)| (LinkId(index), robot.name(link.name)))
    }

    pub(crate) fn shaped_links(&self) -> impl Iterator<Item = LinkId> + Clone + use<'a> {
        (0..=u16::MAX)
            .zip(self.links)
            .filter(|(_, link)| link.has_shapes())
            .map(|(index, _)| LinkId(index))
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

    /// The checked pairs that can never be far apart, each with a margin that most poses keep. A query
    /// uses those margins only with [`Margins::easing_tight_pairs`](super::Margins::easing_tight_pairs).
    pub fn tight_pairs(&self) -> impl Iterator<Item = ([LinkId; 2], f32)> + use<'a> {
        self.tight_pairs.iter().map(|pair| (pair.links.map(LinkId), pair.margin))
    }

    pub(crate) fn offered_margin(&self, [a, b]: [LinkId; 2]) -> Option<f32> {
        let links = [a.0.min(b.0), a.0.max(b.0)];
        let place = self.tight_pairs.binary_search_by_key(&links, |pair| pair.links).ok()?;
        Some(self.tight_pairs.get(place)?.margin)
    }

    /// Whether a link is checked only against the robot's own links, and never against obstacles or
    /// attachments. An SRDF says so with `disable_default_collisions`.
    #[inline]
    pub fn is_self_only(&self, link: LinkId) -> bool {
        self.rules.self_only.binary_search(&link.0.into()).is_ok()
    }

    /// Whether the robot's files give any margin; see [`Self::least_margin`].
    #[inline]
    pub const fn has_margins(&self) -> bool {
        !self.rules.margins.is_empty()
    }

    /// The margin that the robot's files ask of two links, or with `None` of any other pair; zero if
    /// they give none. An SRDF gives them with `collision_margins`.
    pub fn least_margin(&self, links: Option<[LinkId; 2]>) -> f32 {
        let margins = self.rules.margins;
        let find = |links| margins.get(margins.binary_search_by_key(&links, |it| it.links).ok()?);
        let own = links.and_then(|[a, b]| find([a.0.min(b.0), a.0.max(b.0)]));
        own.or_else(|| find(PairMargin::OTHERS)).map_or(0.0, |found| found.margin)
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

    #[cfg(feature = "alloc")]
    pub(crate) fn cloned_colliders(&self) -> Option<alloc::vec::Vec<Collider<'a>>> {
        let collider = |index| {
            let mut read = None;
            let (shape, place) = self.colliders.get(index, &mut read)?;
            Some(Collider { shape: shape.clone(), place: *place })
        };
        (0..self.colliders.len()).map(collider).collect()
    }

    /// Baked source can be edited, so every index is checked once before any query trusts it.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let frames = self.frames.iter().enumerate().all(|(index, frame)| {
            usize::from(frame.parent) <= index && usize::from(frame.joint) < self.joints.len()
        });
        let links = self.links.iter().all(|link| {
            let [first, end] = link.colliders.map(usize::from);
            link.frame as usize <= self.frames.len() && first <= end && end <= self.colliders.len()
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

    pub(crate) fn name(&self, [start, end]: [u32; 2]) -> &'a str {
        self.names.get(start as usize..end as usize).unwrap_or_default()
    }
}
