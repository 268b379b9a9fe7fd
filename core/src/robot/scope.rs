//! What a robot is checked against.

use super::{LinkId, Margins, Robot};
use crate::{BodyHandle, Error, Mask, Pose, Scene, Shape};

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
    margins: Option<&'s Margins<'s>>,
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
            margins: None,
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

    /// With margins that differ from the query's for some pairs.
    pub const fn with_margins(self, margins: &'s Margins<'s>) -> Self {
        Self { margins: Some(margins), ..self }
    }

    /// The query's own margin, if it and every other are valid.
    #[inline]
    pub(super) fn valid_margin(&self, robot: &Robot, given: f32) -> Result<f32, Error> {
        self.margins.map_or(Ok(()), |margins| margins.validate(robot))?;
        crate::error::size(given)
    }

    /// The margin of a pair, given the query's. `None` stands for any obstacle, and gives the widest.
    #[inline(always)]
    pub(super) fn margin(&self, robot: &Robot, a: Item, b: Option<Item>, given: f32) -> f32 {
        self.margins.map_or(given, |margins| margins.of(robot, a, b, given))
    }

    #[inline]
    pub(super) fn excuses(&self, [a, b]: [Item; 2]) -> bool {
        self.excused.iter().any(|&[x, y]| (x == a && y == b) || (x == b && y == a))
    }
}
