//! Margins that differ from pair to pair.

use core::hash::{Hash, Hasher};

use super::item::{Attachment, Item};
use super::model::{LinkId, Robot};
use crate::error::{self, Error};
use crate::math::{max, min};

/// Margins that differ from the one that a query is given, for [`Scope::with_margins`].
///
/// Many robots have links that are built a few millimetres apart, so one margin that suits their
/// obstacles would refuse every pose. A pair's margin is the first of these that applies:
///
/// 1. its own, from [`Self::for_pairs`];
/// 2. the one for the robot itself or for obstacles, or else the query's, plus each link's padding.
///    The SRDF's margins may raise this, and [`Self::easing_tight_pairs`] may lower it.
///
/// Only a pair's own margin may be negative. A margin that is not finite, or a link that the robot
/// lacks, makes a query fail.
/// Margins do not change what [`Checker::clearance`] measures.
///
/// ```
/// use standoff_core::robot::{Checker, Item, Margins, Scope, Slot};
/// # mod arm { include!("../../tests/data/pendulum_v1.rs"); }
///
/// let mut storage = [Slot::EMPTY; arm::SLOTS];
/// let mut checker = Checker::new(&arm::ROBOT, &mut storage)?;
/// // The rod is always 5 cm from the base.
/// assert!(checker.first_within(&[0.0], 0.1, &Scope::itself())?.is_some());
/// let margins = Margins::new().for_itself(0.02);
/// assert!(checker.first_within(&[0.0], 0.1, &Scope::itself().with_margins(&margins))?.is_none());
/// # Ok::<(), standoff_core::Error>(())
/// ```
///
/// [`Scope::with_margins`]: super::Scope::with_margins
/// [`Checker::clearance`]: super::Checker::clearance
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Margins<'m> {
    itself: Option<f32>,
    obstacles: Option<f32>,
    padding: &'m [(LinkId, f32)],
    pairs: &'m [([Item; 2], f32)],
    eases_tight_pairs: bool,
}

impl<'m> Margins<'m> {
    /// The query's margin for every pair.
    pub const fn new() -> Self {
        Self { itself: None, obstacles: None, padding: &[], pairs: &[], eases_tight_pairs: false }
    }

    /// The margin between the robot's own links and attachments.
    pub const fn for_itself(self, margin: f32) -> Self {
        Self { itself: Some(margin), ..self }
    }

    /// The margin between the robot and obstacles.
    pub const fn for_obstacles(self, margin: f32) -> Self {
        Self { obstacles: Some(margin), ..self }
    }

    /// More margin for each pair that has one of these links in it, as for a cable that the model lacks.
    /// It covers the link's attachments too.
    pub const fn with_padding(self, padding: &'m [(LinkId, f32)]) -> Self {
        Self { padding, ..self }
    }

    /// The whole margin of each of these pairs, in either order. Of two for one pair, the wider counts.
    ///
    /// A negative margin allows that depth of overlap, as for a part on a table. Depths are bounded
    /// between convex pieces, such as a box and one triangle of a mesh. Two pieces that together are
    /// under four times that depth thick could pass through each other, so they may not touch.
    pub const fn for_pairs(self, pairs: &'m [([Item; 2], f32)]) -> Self {
        Self { pairs, ..self }
    }

    /// Asks no more of each of the robot's [tight pairs](Robot::tight_pairs) than baking offered.
    pub const fn easing_tight_pairs(self) -> Self {
        Self { eases_tight_pairs: true, ..self }
    }

    /// The length of its lists together.
    pub(super) fn entries(&self) -> usize {
        self.padding.len() + self.pairs.len()
    }

    /// The pairs that have margins of their own.
    pub(super) fn pairs(&self) -> &'m [([Item; 2], f32)] {
        self.pairs
    }

    /// Feeds in everything else that a margin depends on.
    pub(super) fn hash_general(&self, state: &mut impl Hasher) {
        (
            [self.itself, self.obstacles].map(|margin| margin.map(f32::to_bits)),
            self.eases_tight_pairs,
        )
            .hash(state);
        self.padding.iter().for_each(|&(link, padding)| (link, padding.to_bits()).hash(state));
    }

    pub(super) fn validate(&self, robot: &Robot) -> Result<(), Error> {
        let known = |link: LinkId| robot.links.get(link.index()).map(drop).ok_or(Error::BadIndex);
        error::size(self.itself.unwrap_or(0.0))?;
        error::size(self.obstacles.unwrap_or(0.0))?;
        for &(link, padding) in self.padding {
            known(link).and(error::size(padding))?;
        }
        for &(pair, margin) in self.pairs {
            error::size(margin.abs())?;
            for item in pair {
                if let Item::Link(link) = item {
                    known(link)?;
                }
            }
        }
        Ok(())
    }

    /// The margin of a pair, given the query's. `None` stands for any obstacle, and gives the widest.
    #[inline(never)]
    pub(super) fn of(
        &self,
        robot: &Robot,
        attachments: &[Attachment],
        a: Item,
        b: Option<Item>,
        given: f32,
    ) -> f32 {
        let is_b = |item: Item| b.map_or(!item.is_own(), |b| b == item);
        let own = self.pairs.iter().filter(|&&([x, y], _)| x == a && is_b(y) || y == a && is_b(x));
        let own = own.map(|pair| pair.1).reduce(max);

        let carriers = [Some(a), b].map(|item| item?.carrier(attachments));
        let is_padded = |link: LinkId| carriers.contains(&Some(link));
        let padding: f32 =
            self.padding.iter().filter(|pad| is_padded(pad.0)).map(|pad| pad.1).sum();
        let is_itself = b.is_some_and(Item::is_own);
        let asked = if is_itself { self.itself } else { self.obstacles }.unwrap_or(given);
        let general = min(general(robot, a, b, asked) + padding, f32::MAX);
        match (own, a, b) {
            (Some(own), _, Some(_)) => own,
            (Some(own), _, None) => max(own, general),
            (None, Item::Link(a), Some(Item::Link(b))) if self.eases_tight_pairs => {
                robot.offered_margin([a, b]).map_or(general, |offered| min(offered, general))
            }
            (None, ..) => general,
        }
    }
}

/// The margin that is asked for, or the model's own for this pair if that is wider.
#[inline(always)]
pub(super) fn general(robot: &Robot, a: Item, b: Option<Item>, asked: f32) -> f32 {
    if !robot.has_margins() {
        return asked;
    }
    core::hint::cold_path();
    let links = if let (Item::Link(a), Some(Item::Link(b))) = (a, b) { Some([a, b]) } else { None };
    max(robot.least_margin(links), asked)
}
