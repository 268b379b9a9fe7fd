//! The pairs that are near, with the gradient of each distance, for a controller that steers away.

use core::ops::ControlFlow;

use super::checker::Checker;
use super::item::Item;
use super::kinematics::Posture;
use super::scope::{Scope, Visitor};
use crate::Vec3;
use crate::budget::Work;
use crate::error::{self, Error};
use crate::separation::{Goal, Separation};

/// Two items that are not proven farther apart than some distance.
#[derive(Clone, Copy, Debug)]
pub struct NearPair<'p> {
    /// The two items. An obstacle is always the second.
    pub pair: [Item; 2],
    /// Their separation, with its points in the world. Its `upper` is infinite if the budget ran out
    /// before they were measured, and only `lower` is then of use.
    pub separation: Separation,
    posture: &'p Posture<'p>,
    scope: &'p Scope<'p>,
    /// The separation as measured from the posture's origin, where it has all its digits.
    found: Separation,
}

impl NearPair<'_> {
    /// How fast the distance grows with each joint's position: one number for each joint. It is zero
    /// for a pair that was not measured.
    pub fn gradient(&self, by_joint: &mut [f32]) -> Result<(), Error> {
        self.posture.gradient(self.pair, &self.found, self.scope, by_joint)
    }
}

impl Checker<'_> {
    /// Visits every pair that is not proven more than `distance` apart, in no particular order.
    pub fn near_pairs(
        &mut self,
        joints: &[f32],
        distance: f32,
        scope: &Scope,
        mut visit: impl FnMut(&NearPair),
    ) -> Result<(), Error> {
        let (distance, posture) = (error::size(distance)?, self.posture(joints, scope)?);
        scope.budget.spend_on(|work| {
            posture.search(
                scope,
                work,
                &mut Near { posture, scope, work, distance, visit: &mut visit },
            )
        })
    }
}

struct Near<'v> {
    posture: Posture<'v>,
    scope: &'v Scope<'v>,
    work: Work<'v>,
    distance: f32,
    visit: &'v mut dyn FnMut(&NearPair),
}

impl Near<'_> {
    fn report(&mut self, pair: [Item; 2], found: Separation) {
        if !(found.lower > self.distance) {
            let separation = found.moved(self.posture.origin);
            (self.visit)(&NearPair {
                pair,
                separation,
                posture: &self.posture,
                scope: self.scope,
                found,
            });
        }
    }
}

impl Visitor for Near<'_> {
    fn limit(&self, _: Item, _: Option<Item>) -> f32 {
        self.distance
    }

    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error> {
        let goal = Goal { hint, work: self.work, ..Goal::up_to(self.distance) };
        self.report(pair, self.posture.separation(pair, self.scope, &goal)?);
        Ok(ControlFlow::Continue(()))
    }

    fn unvisited(&mut self, item: Item, bound: f32) -> ControlFlow<()> {
        self.report([item, Item::Unvisited], Separation::beyond(bound));
        ControlFlow::Continue(())
    }
}
