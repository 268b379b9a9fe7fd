//! Walking a tree. Nodes know their parents, so no stack is needed however deep it is.

use super::Polygon;
use super::storage::{Link, NONE, Slot};
use crate::math::Vec3;

/// The three times that a walk is at a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    Enter,
    Between,
    Leave,
}

#[derive(Clone, Debug)]
pub(super) struct Walk<'a, const CORNERS: usize> {
    slots: &'a [Slot<CORNERS>],
    at: Link,
    step: Step,
}

impl<'a, const CORNERS: usize> Walk<'a, CORNERS> {
    pub fn new(slots: &'a [Slot<CORNERS>], root: Link) -> Self {
        Self { slots, at: root, step: Step::Enter }
    }

    /// Gives the present step and moves on. `before_first` orders a node's children.
    pub fn step(
        &mut self,
        before_first: impl Fn(&Slot<CORNERS>) -> bool,
    ) -> Option<(Step, Link, &'a Slot<CORNERS>)> {
        let children = |node: &Slot<CORNERS>| {
            if before_first(node) { (node.before, node.behind) } else { (node.behind, node.before) }
        };
        let (at, step) = (self.at, self.step);
        let node = self.slots.get(at as usize)?;
        (self.at, self.step) = match (step, children(node)) {
            (Step::Enter, (NONE, _)) => (at, Step::Between),
            (Step::Between, (_, NONE)) => (at, Step::Leave),
            (Step::Enter, (child, _)) | (Step::Between, (_, child)) => (child, Step::Enter),
            (Step::Leave, _) => match self.slots.get(node.parent as usize).map(children) {
                Some((first, _)) if first == at => (node.parent, Step::Between),
                _ => (node.parent, Step::Leave),
            },
        };
        Some((step, at, node))
    }
}

/// The groups of a tree in their order from an eye. Flatten it to get the polygons.
#[derive(Clone, Debug)]
pub struct Groups<'a, const CORNERS: usize = 8> {
    walk: Walk<'a, CORNERS>,
    eye: Vec3,
    near_first: bool,
}

impl<'a, const CORNERS: usize> Groups<'a, CORNERS> {
    pub(super) fn new(walk: Walk<'a, CORNERS>, eye: Vec3, near_first: bool) -> Self {
        Self { walk, eye, near_first }
    }
}

impl<'a, const CORNERS: usize> Iterator for Groups<'a, CORNERS> {
    type Item = Group<'a, CORNERS>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let eye_before = |node: &Slot<CORNERS>| node.polygon.plane.height(self.eye) < 0.0;
            let (step, _, node) = self.walk.step(|node| eye_before(node) == self.near_first)?;
            if step == Step::Between && node.group != NONE {
                return Some(Group::new(self.walk.slots, node.group));
            }
        }
    }
}

/// One or more polygons on one plane, in the order in which they were given.
#[derive(Clone, Debug)]
pub struct Group<'a, const CORNERS: usize = 8> {
    slots: &'a [Slot<CORNERS>],
    at: Link,
}

impl<'a, const CORNERS: usize> Group<'a, CORNERS> {
    pub(super) fn new(slots: &'a [Slot<CORNERS>], first: Link) -> Self {
        Self { slots, at: first }
    }
}

impl<'a, const CORNERS: usize> Iterator for Group<'a, CORNERS> {
    type Item = &'a Polygon<CORNERS>;

    fn next(&mut self) -> Option<Self::Item> {
        let slot = self.slots.get(self.at as usize)?;
        self.at = slot.next;
        Some(&slot.polygon)
    }
}
