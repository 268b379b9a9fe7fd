//! What a robot is checked against. Nothing that a scope is given is dropped: if it cannot hold
//! something, every query fails.

use super::item::{Attachment, Item, Mover};
use super::kinematics::Posture;
use super::margins::Margins;
use super::model::{LinkId, Robot};
use crate::budget::{Next, Work};
use crate::math::Vec3;
use crate::separation::{Goal, Separation};
use crate::shape::Placed;
use crate::volume::Aabb;
use crate::{BakedScene, Budget, Environment, Error, Mask, Pose, Posed, Scene, Shape};

/// A robot in one pose with its attachments, as an obstacle for another. [`Checker::posed`] makes it.
///
/// [`Checker::posed`]: super::Checker::posed
#[derive(Clone, Copy, Debug)]
pub struct PosedRobot<'p> {
    pub(super) posture: Posture<'p>,
    pub(super) attachments: &'p [Attachment<'p>],
}

/// Something that holds obstacles.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source<'s> {
    World(&'s Scene<'s>),
    Cell(&'s BakedScene<'s>),
    Cloud(&'s Posed<'s>),
    OtherRobot(&'s PosedRobot<'s>),
}

/// Which pairs a query looks at, and where the robot stands.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'s> {
    pub(super) itself: bool,
    /// In the order in which they were given, with no gaps.
    pub(super) sources: [Option<Source<'s>>; Scope::MOST_SOURCES],
    pub(super) has_too_many_sources: bool,
    /// `None` while there are only the robot's own links.
    pub(super) surroundings: Option<&'static SurroundingsCode>,
    pub(super) budget: Budget,
    pub(super) mask: Mask,
    pub(super) environment: Option<Environment>,
    pub(super) attachments: &'s [Attachment<'s>],
    pub(super) excused: &'s [[Item; 2]],
    pub(super) movers: &'s [Mover],
    pub(super) base: Pose,
    pub(super) margins: Option<(&'s Margins<'s>, &'static MarginsCode)>,
}

// A scope points to the code for what it has been given. So firmware that checks only the robot
// itself, at one margin, links none of it.

/// The code for obstacles and attachments.
#[derive(Debug)]
pub(super) struct SurroundingsCode {
    pub search: for<'p> fn(&Posture<'p>, &Scope<'p>, Work, &mut dyn Visitor) -> Result<(), Error>,
    pub shape_count: fn(Item, &Scope) -> u32,
    pub shape: ObstacleShape,
    pub boxes: for<'p> fn(&Posture<'p>, [Item; 2], &Scope<'p>) -> Option<[Aabb; 2]>,
}

type ObstacleShape =
    for<'r, 's> fn(Item, u32, Vec3, &'r Scope<'s>, &'r mut Option<Shape<'s>>) -> Option<Placed<'r>>;

type MarginOf = fn(&Margins, &Robot, &[Attachment], Item, Option<Item>, f32) -> f32;

/// The code for margins that differ from pair to pair.
#[derive(Debug)]
pub(super) struct MarginsCode {
    pub margin: MarginOf,
    /// Decides two shapes whose margin is a depth.
    pub at_depth: fn(&Placed, &Placed, &Goal) -> Separation,
}

/// What a query does with the pairs.
pub(super) trait Visitor {
    /// Pairs of these two that are proven farther apart than this are of no interest. `None` stands
    /// for any obstacle.
    fn limit(&self, a: Item, b: Option<Item>) -> f32;

    /// A pair that may be within the limit, and the direction to try first.
    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<Flow, Error>;

    /// The budget ran out before some obstacles were visited. None is nearer to `item` than `bound`.
    fn unvisited(&mut self, item: Item, bound: f32) -> Flow;
}

pub(super) type Flow = core::ops::ControlFlow<()>;

impl<'s> Scope<'s> {
    /// The most worlds, cells, clouds and other robots together. With more, a query fails.
    pub const MOST_SOURCES: usize = 8;

    /// The robot against itself.
    pub const fn itself() -> Self {
        Self {
            itself: true,
            sources: [None; Scope::MOST_SOURCES],
            has_too_many_sources: false,
            surroundings: None,
            budget: Budget::UNLIMITED,
            mask: Mask::ALL,
            environment: None,
            attachments: &[],
            excused: &[],
            movers: &[],
            base: Pose::IDENTITY,
            margins: None,
        }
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

    /// Also against the bodies of one environment. Without this, the robot meets only shared bodies.
    pub const fn in_environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// With the robot's root link at `base`, in place of the origin.
    pub const fn with_base(self, base: Pose) -> Self {
        Self { base, ..self }
    }

    /// Leaves out these pairs, in either order: the base on its table, or a payload in the fingers.
    pub const fn excusing(self, excused: &'s [[Item; 2]]) -> Self {
        Self { excused, ..self }
    }

    /// Gives these obstacles speeds of their own, for a monitor or a governor.
    pub const fn with_movers(self, movers: &'s [Mover]) -> Self {
        Self { movers, ..self }
    }

    /// What looking up a pair's margin, and whether it is excused, costs.
    pub(super) fn lookup_price(&self) -> u32 {
        /// Comparing one entry of a list with a pair, either way round.
        const ENTRY: u32 = 90;
        let margins = self.margins.map_or(0, |(margins, _)| margins.entries() + 4);
        ENTRY.saturating_mul((self.excused.len() + margins) as u32)
    }

    /// The query's own margin, if it and every other are valid.
    #[inline]
    pub(super) fn valid_margin(&self, robot: &Robot, given: f32) -> Result<f32, Error> {
        self.margins.map_or(Ok(()), |(margins, _)| margins.validate(robot))?;
        crate::error::size(given)
    }

    /// Fails if the scope could not hold all that it was given.
    #[inline]
    pub(super) fn check_sources(&self) -> Result<(), Error> {
        match self.has_too_many_sources {
            true => Err(Error::TooMany { limit: Self::MOST_SOURCES }),
            false => Ok(()),
        }
    }

    /// The margin of a pair, given the query's. `None` stands for any obstacle, and gives the widest.
    #[inline(always)]
    pub(super) fn margin(&self, robot: &Robot, a: Item, b: Option<Item>, given: f32) -> f32 {
        match self.margins {
            None => super::margins::general(robot, a, b, given),
            Some((margins, code)) => {
                core::hint::cold_path();
                (code.margin)(margins, robot, self.attachments, a, b, given)
            }
        }
    }

    #[inline(always)]
    pub(super) fn excuses(&self, pair: [Item; 2]) -> bool {
        !self.excused.is_empty() && self.lists_as_excused(pair)
    }

    /// The same for two links, which are far quicker to compare.
    #[inline(always)]
    pub(super) fn excuses_links(&self, [a, b]: [LinkId; 2]) -> bool {
        self.excused.iter().any(|pair| {
            matches!(*pair, [Item::Link(x), Item::Link(y)] if (x == a && y == b) || (x == b && y == a))
        })
    }

    fn lists_as_excused(&self, [a, b]: [Item; 2]) -> bool {
        self.excused.iter().any(|&[x, y]| (x == a && y == b) || (x == b && y == a))
    }
}

/// Takes an obstacle, its box in the world, and the gap to that box.
pub(super) type ObstacleVisit<'v> = dyn FnMut(Item, &Aabb, f32) -> Next + 'v;
