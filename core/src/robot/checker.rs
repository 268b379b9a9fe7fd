//! Queries about one pose.

use core::ops::ControlFlow;

use super::item::Item;
use super::kinematics::{Extent, Posture, Slot};
use super::model::{LinkId, Robot};
use super::scope::{PosedRobot, Scope, Visitor};
use crate::budget::Work;
use crate::error::Error;
use crate::separation::{Goal, Separation};
use crate::{Pose, Vec3};

/// Answers queries about a robot, in storage that the caller gives.
///
/// Every query takes one position for each [joint](Robot::joints). A wrong count or a position that
/// is not finite is an error, never "clear". No query depends on the ones before it.
///
/// Keep it beside the obstacles in a struct, with the storage outside that struct, and make a
/// [`Scope`] for each query.
#[derive(Debug)]
pub struct Checker<'c> {
    pub(super) robot: &'c Robot<'c>,
    pub(super) extent: Extent,
    /// A pose, and the pose that a motion starts from.
    pub(super) slots: [&'c mut [Slot]; 2],
}

/// The nearest pair.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Clearance {
    /// The two items. An obstacle is always the second.
    pub pair: [Item; 2],
    /// Their separation. Its `lower` holds for every pair, and counts the error of the kinematics.
    ///
    /// Both bounds are about the model's shapes. A fitted link is a little larger than its mesh, so
    /// `lower` holds for the mesh too, while the mesh's gap may be above `upper` by the fit's excess.
    pub separation: Separation,
}

impl<'c> Checker<'c> {
    /// A checker that works in `storage`, [`Robot::slots_needed`] long.
    pub fn new(robot: &'c Robot<'c>, storage: &'c mut [Slot]) -> Result<Self, Error> {
        robot.validate()?;
        let needed = robot.slots_needed();
        let halves =
            storage.get_mut(..needed).and_then(|slots| slots.split_at_mut_checked(needed / 2));
        let (now, start) = halves.ok_or(Error::StorageTooSmall { needed })?;
        Ok(Self { robot, extent: robot.prepare(now), slots: [now, start] })
    }

    /// The first pair that cannot be proven more than `margin` apart; `None` if all are clear.
    pub fn first_within(
        &mut self,
        joints: &[f32],
        margin: f32,
        scope: &Scope,
    ) -> Result<Option<[Item; 2]>, Error> {
        let mut first = None;
        self.within(joints, margin, scope, &mut |pair| {
            first = Some(pair);
            ControlFlow::Break(())
        })?;
        Ok(first)
    }

    /// Visits every pair that cannot be proven more than `margin` apart.
    pub fn all_within(
        &mut self,
        joints: &[f32],
        margin: f32,
        scope: &Scope,
        mut visit: impl FnMut([Item; 2]),
    ) -> Result<(), Error> {
        self.within(joints, margin, scope, &mut |pair| {
            visit(pair);
            ControlFlow::Continue(())
        })
    }

    /// The nearest pair and its separation; `None` if the scope has no pairs.
    pub fn clearance(&mut self, joints: &[f32], scope: &Scope) -> Result<Option<Clearance>, Error> {
        let posture = self.posture(joints, scope)?;
        let best = scope.budget.spend_on(|work| {
            let mut nearest = Nearest { posture, scope, work, best: None };
            posture.search(scope, work, &mut nearest).map(|()| nearest.best)
        })?;
        Ok(best.map(|best| Clearance { separation: best.separation.moved(posture.origin), ..best }))
    }

    /// Where a link's own frame is in the world.
    pub fn link_pose(
        &mut self,
        joints: &[f32],
        link: LinkId,
        scope: &Scope,
    ) -> Result<Pose, Error> {
        let posture = self.posture(joints, scope)?;
        let (link, frame) = posture.link(link.0)?;
        let pose = frame.then(&link.place).pose();
        Pose::new(pose.position + posture.origin, pose.rotation)
    }

    /// The robot in one pose, with the scope's base and attachments, for another robot's scope.
    pub fn posed<'p>(
        &'p mut self,
        joints: &[f32],
        scope: &Scope<'p>,
    ) -> Result<PosedRobot<'p>, Error> {
        Ok(PosedRobot { posture: self.posture(joints, scope)?, attachments: scope.attachments })
    }

    pub(super) fn posture(&mut self, joints: &[f32], scope: &Scope) -> Result<Posture<'_>, Error> {
        Posture::new(self.robot, self.extent, scope.base, [joints; 2], 0.0, self.slots[0])
    }

    fn within(
        &mut self,
        joints: &[f32],
        margin: f32,
        scope: &Scope,
        found: &mut dyn FnMut([Item; 2]) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let posture = self.posture(joints, scope)?;
        let margin = scope.valid_margin(posture.robot, margin)?;
        scope.budget.spend_on(|work| {
            posture.search(scope, work, &mut Within { posture, scope, work, margin, found })
        })
    }
}

struct Within<'v> {
    posture: Posture<'v>,
    scope: &'v Scope<'v>,
    work: Work<'v>,
    margin: f32,
    found: &'v mut dyn FnMut([Item; 2]) -> ControlFlow<()>,
}

impl Visitor for Within<'_> {
    #[inline(always)]
    fn limit(&self, a: Item, b: Option<Item>) -> f32 {
        self.scope.margin(self.posture.robot, a, b, self.margin)
    }

    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error> {
        let margin = self.limit(pair[0], Some(pair[1]));
        let goal = Goal { hint, work: self.work, ..Goal::GAP.deciding(margin) };
        let found = self.posture.separation(pair, self.scope, &goal)?;
        Ok(if found.lower > margin { ControlFlow::Continue(()) } else { (self.found)(pair) })
    }

    fn unvisited(&mut self, item: Item, bound: f32) -> ControlFlow<()> {
        if bound > self.limit(item, None) {
            ControlFlow::Continue(())
        } else {
            (self.found)([item, Item::Unvisited])
        }
    }
}

struct Nearest<'v> {
    posture: Posture<'v>,
    scope: &'v Scope<'v>,
    work: Work<'v>,
    best: Option<Clearance>,
}

impl Visitor for Nearest<'_> {
    fn limit(&self, _: Item, _: Option<Item>) -> f32 {
        self.best.map_or(f32::MAX, |best| best.separation.value)
    }

    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error> {
        let found = self.posture.separation(
            pair,
            self.scope,
            &Goal { hint, work: self.work, ..Goal::up_to(self.limit(pair[0], None)) },
        )?;
        self.keep(pair, found);
        Ok(ControlFlow::Continue(()))
    }

    fn unvisited(&mut self, item: Item, bound: f32) -> ControlFlow<()> {
        self.keep([item, Item::Unvisited], Separation::beyond(bound));
        ControlFlow::Continue(())
    }
}

impl Nearest<'_> {
    fn keep(&mut self, pair: [Item; 2], found: Separation) {
        self.best = Some(match self.best {
            Some(old) => Clearance {
                pair: if found.value < old.separation.value { pair } else { old.pair },
                separation: old.separation.least(found),
            },
            None => Clearance { pair, separation: found },
        });
    }
}
