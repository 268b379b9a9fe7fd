//! What a robot is checked against.

use super::kinematics::Posture;
use super::search::Surroundings;
use super::{LinkId, Margins, Robot};
use crate::{BakedScene, BodyHandle, Budget, Error, Mask, Pose, Posed, Scene, Shape};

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
    /// A body of the [cell](Scope::and_cell).
    Cell(BodyHandle),
    /// The [cloud](Scope::and_cloud).
    Cloud,
    /// A link of the [other robot](Scope::and_robot).
    OtherLink(LinkId),
    /// An attachment of the other robot.
    OtherAttachment(usize),
    /// Whichever obstacles the budget left unvisited.
    Unvisited,
}

impl Item {
    /// Whether it moves with the robot: a link or an attachment.
    #[inline(always)]
    pub(super) const fn is_own(self) -> bool {
        matches!(self, Self::Link(_) | Self::Attachment(_))
    }
}

/// A robot in one pose with its attachments, as an obstacle for another. [`Checker::posed`] makes it.
///
/// [`Checker::posed`]: super::Checker::posed
#[derive(Clone, Copy, Debug)]
pub struct PosedRobot<'p> {
    pub(super) posture: Posture<'p>,
    pub(super) attachments: &'p [Attachment<'p>],
    pub(super) base: Pose,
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
}

type MarginOf = fn(&Margins, &Robot, Item, Option<Item>, f32) -> f32;

/// Which pairs a query looks at, and where the robot stands.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'s> {
    pub(super) itself: bool,
    pub(super) obstacles: Option<&'s Scene<'s>>,
    pub(super) cell: Option<&'s BakedScene<'s>>,
    pub(super) cloud: Option<&'s Posed<'s>>,
    pub(super) other: Option<&'s PosedRobot<'s>>,
    /// `None` while there are only the robot's own links.
    pub(super) surroundings: Option<Surroundings>,
    pub(super) budget: Budget,
    pub(super) mask: Mask,
    pub(super) attachments: &'s [Attachment<'s>],
    pub(super) excused: &'s [[Item; 2]],
    pub(super) base: Pose,
    pub(super) margins: Option<&'s Margins<'s>>,
    /// Works out a pair's margin. It is a pointer, so that firmware with one margin does not link it.
    margin_of: Option<MarginOf>,
}

impl<'s> Scope<'s> {
    /// The robot against itself.
    pub const fn itself() -> Self {
        Self {
            itself: true,
            obstacles: None,
            cell: None,
            cloud: None,
            other: None,
            surroundings: None,
            budget: Budget::UNLIMITED,
            mask: Mask::ALL,
            attachments: &[],
            excused: &[],
            base: Pose::IDENTITY,
            margins: None,
            margin_of: None,
        }
    }

    /// The robot against obstacles alone.
    pub const fn obstacles(obstacles: &'s Scene<'s>) -> Self {
        Self { itself: false, ..Self::itself().and_obstacles(obstacles) }
    }

    /// Also against obstacles, in place of any given before.
    pub const fn and_obstacles(self, obstacles: &'s Scene<'s>) -> Self {
        Self { obstacles: Some(obstacles), ..self.surrounded() }
    }

    /// Also against a cell that is read in place from a model file, and never moves.
    pub const fn and_cell(self, cell: &'s BakedScene<'s>) -> Self {
        Self { cell: Some(cell), ..self.surrounded() }
    }

    /// Also against what a sensor sees: usually a [`Cloud`](crate::Cloud), at the sensor's pose.
    /// Leave out the points that are on the robot itself.
    pub const fn and_cloud(self, cloud: &'s Posed<'s>) -> Self {
        Self { cloud: Some(cloud), ..self.surrounded() }
    }

    /// Also against a second robot.
    pub const fn and_robot(self, other: &'s PosedRobot<'s>) -> Self {
        Self { other: Some(other), ..self.surrounded() }
    }

    /// Not against itself: leaves out every pair of the robot's own links and attachments.
    pub const fn without_itself(self) -> Self {
        Self { itself: false, ..self }
    }

    /// Limits the work of each query. What it does not prove counts as within any margin.
    pub const fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Only against the bodies of the obstacles and the cell that `mask` admits.
    pub const fn with_mask(self, mask: Mask) -> Self {
        Self { mask, ..self }
    }

    /// With the robot's root link at `base`, in place of the origin.
    pub const fn with_base(self, base: Pose) -> Self {
        Self { base, ..self }
    }

    /// With tools and payloads. Each is checked against everything that can move relative to it.
    pub const fn with_attachments(self, attachments: &'s [Attachment<'s>]) -> Self {
        Self { attachments, ..self.surrounded() }
    }

    /// Leaves out these pairs, in either order: the base on its table, or a payload in the fingers.
    pub const fn excusing(self, excused: &'s [[Item; 2]]) -> Self {
        Self { excused, ..self }
    }

    /// With margins that differ from the query's for some pairs.
    pub const fn with_margins(self, margins: &'s Margins<'s>) -> Self {
        Self {
            margins: Some(margins),
            margin_of: Some(|margins, robot, a, b, given| margins.of(robot, a, b, given)),
            ..self
        }
    }

    const fn surrounded(self) -> Self {
        Self { surroundings: Some(Surroundings::SEARCH), ..self }
    }

    /// What looking up a pair's margin, and whether it is excused, costs.
    pub(super) fn lookup_price(&self) -> u32 {
        /// Comparing one entry of a list with a pair, either way round.
        const ENTRY: u32 = 90;
        let entries = self.excused.len() + self.margins.map_or(0, |margins| margins.entries() + 4);
        ENTRY.saturating_mul(entries as u32)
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
        let Some(of) = self.margin_of else { return given };
        core::hint::cold_path();
        self.margins.map_or(given, |margins| of(margins, robot, a, b, given))
    }

    #[inline]
    pub(super) fn excuses(&self, [a, b]: [Item; 2]) -> bool {
        self.excused.iter().any(|&[x, y]| (x == a && y == b) || (x == b && y == a))
    }
}
