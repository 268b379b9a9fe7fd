//! The things that a pair is made of. Each is carried by one frame of the robot, or stands in the world.

use super::model::{LinkId, Robot};
use crate::{BodyHandle, Pose, Shape};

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
    /// A body of the [cell](super::Scope::and_cell).
    Cell(BodyHandle),
    /// The [cloud](super::Scope::and_cloud).
    Cloud,
    /// A link of the [other robot](super::Scope::and_robot).
    OtherLink(LinkId),
    /// An attachment of the other robot.
    OtherAttachment(usize),
    /// Whichever obstacles the budget left unvisited.
    Unvisited,
    /// A body of a later world of obstacles; see [`Item::nth`].
    NthObstacle(u8, BodyHandle),
    /// A body of a later cell.
    NthCell(u8, BodyHandle),
    /// A later cloud.
    NthCloud(u8),
    /// A link of a later robot.
    NthLink(u8, LinkId),
    /// An attachment of a later robot.
    NthAttachment(u8, usize),
}

impl Item {
    /// The same item of a later world, cell, cloud or robot of the scope. Each kind is counted from
    /// zero in the order in which it was given, so the second cloud is `Item::Cloud.nth(1)`.
    pub const fn nth(self, n: u8) -> Self {
        match self.split().0 {
            first if n == 0 => first,
            Self::Obstacle(body) => Self::NthObstacle(n, body),
            Self::Cell(body) => Self::NthCell(n, body),
            Self::Cloud => Self::NthCloud(n),
            Self::OtherLink(link) => Self::NthLink(n, link),
            Self::OtherAttachment(index) => Self::NthAttachment(n, index),
            own => own,
        }
    }

    /// The reverse of [`Self::nth`].
    pub const fn split(self) -> (Self, u8) {
        match self {
            Self::NthObstacle(n, body) => (Self::Obstacle(body), n),
            Self::NthCell(n, body) => (Self::Cell(body), n),
            Self::NthCloud(n) => (Self::Cloud, n),
            Self::NthLink(n, link) => (Self::OtherLink(link), n),
            Self::NthAttachment(n, index) => (Self::OtherAttachment(index), n),
            first => (first, 0),
        }
    }

    /// Whether it moves with the robot: a link or an attachment.
    #[inline(always)]
    pub(super) const fn is_own(self) -> bool {
        matches!(self, Self::Link(_) | Self::Attachment(_))
    }

    /// The link that it is, or is attached to.
    pub(super) fn carrier(self, attachments: &[Attachment]) -> Option<LinkId> {
        match self {
            Self::Link(link) => Some(link),
            Self::Attachment(index) => Some(attachments.get(index)?.link),
            _ => None,
        }
    }
}

/// A tool or a payload that a link carries.
#[derive(Clone, Debug)]
pub struct Attachment<'a> {
    pub(super) link: LinkId,
    pub(super) shape: Shape<'a>,
    pub(super) pose: Pose,
    /// No point of the shape is farther than this from the link's origin.
    pub(super) radius: f32,
}

impl<'a> Attachment<'a> {
    /// A shape at `pose` in the link's own frame, as the URDF defines it.
    pub fn new(link: LinkId, shape: impl Into<Shape<'a>>, pose: Pose) -> Self {
        let shape = shape.into();
        Self { link, radius: shape.at(pose).aabb().extent().length(), shape, pose }
    }

    /// The same shape on the same link, at another pose.
    pub fn moved_to(&self, pose: Pose) -> Self {
        Self::new(self.link, self.shape.clone(), pose)
    }
}

/// An obstacle that may be moving, for [`Scope::with_movers`](super::Scope::with_movers).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mover {
    pub(super) item: Item,
    pub(super) speed: f32,
    pub(super) age: f32,
}

impl Mover {
    /// No point of `item` moves faster than `speed`.
    pub const fn new(item: Item, speed: f32) -> Self {
        Self { item, speed, age: 0.0 }
    }

    /// The obstacle.
    pub const fn item(&self) -> Item {
        self.item
    }

    /// It was seen this long ago, and may have moved since.
    pub const fn with_age(self, age: f32) -> Self {
        Self { age, ..self }
    }
}

/// One side of a pair, as the kinematics sees it.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Carried {
    /// The frame that carries it. An obstacle stands with the base, in frame 0.
    pub frame: u32,
    /// No point of it is farther than this from the frame's origin.
    pub radius: f32,
}

impl Carried {
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn of(item: Item, robot: &Robot, attachments: &[Attachment]) -> Option<Self> {
        if !item.is_own() {
            return Some(Self::default());
        }
        let link = robot.links.get(item.carrier(attachments)?.index())?;
        let radius = match item {
            Item::Attachment(index) => attachments.get(index)?.radius + link.place.origin.length(),
            _ => link.farthest(),
        };
        Some(Self { frame: link.frame, radius })
    }
}
