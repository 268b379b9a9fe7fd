//! What a robot is checked against.

use super::LinkId;
use crate::{BodyHandle, Mask, Pose, Scene, Shape};

/// One of the two things in a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Item {
    /// A link of the robot.
    Link(LinkId),
    /// An attachment, by its place in the scope's list.
    Attachment(usize),
    /// A body of the obstacles.
    Obstacle(BodyHandle),
}

/// A tool or a payload that a link carries.
#[derive(Clone, Debug)]
pub struct Attachment<'a> {
    pub(super) link: LinkId,
    pub(super) shape: Shape<'a>,
    pub(super) pose: Pose,
}

impl<'a> Attachment<'a> {
    /// A shape at `pose` in the link's own frame, as the URDF defines it.
    pub fn new(link: LinkId, shape: impl Into<Shape<'a>>, pose: Pose) -> Self {
        Self { link, shape: shape.into(), pose }
    }
}

/// Which pairs a query looks at, and where the robot stands.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'s> {
    pub(super) itself: bool,
    pub(super) obstacles: Option<&'s Scene<'s>>,
    pub(super) mask: Mask,
    pub(super) attachments: &'s [Attachment<'s>],
    pub(super) excused: &'s [[Item; 2]],
    pub(super) base: Pose,
}

impl<'s> Scope<'s> {
    /// The robot against itself.
    pub const fn itself() -> Self {
        Self {
            itself: true,
            obstacles: None,
            mask: Mask::ALL,
            attachments: &[],
            excused: &[],
            base: Pose::IDENTITY,
        }
    }

    /// The robot against obstacles alone.
    pub const fn obstacles(obstacles: &'s Scene<'s>) -> Self {
        Self { itself: false, ..Self::itself().and_obstacles(obstacles) }
    }

    /// Also against obstacles, in place of any given before.
    pub const fn and_obstacles(self, obstacles: &'s Scene<'s>) -> Self {
        Self { obstacles: Some(obstacles), ..self }
    }

    /// Only against the obstacles that `mask` admits.
    pub const fn with_mask(self, mask: Mask) -> Self {
        Self { mask, ..self }
    }

    /// With the robot's root link at `base`, in place of the origin.
    pub const fn with_base(self, base: Pose) -> Self {
        Self { base, ..self }
    }

    /// With tools and payloads. Each is checked against everything that can move relative to it.
    pub const fn with_attachments(self, attachments: &'s [Attachment<'s>]) -> Self {
        Self { attachments, ..self }
    }

    /// Leaves out these pairs, in either order: the base on its table, or a payload in the fingers.
    pub const fn excusing(self, excused: &'s [[Item; 2]]) -> Self {
        Self { excused, ..self }
    }

    #[inline]
    pub(super) fn excuses(&self, [a, b]: [Item; 2]) -> bool {
        self.excused.iter().any(|&[x, y]| (x == a && y == b) || (x == b && y == a))
    }
}
