//! Sorting polygons into a tree, in place.
//!
//! The build ends because every node shortens the lists below it. A polygon's plane takes all the
//! pieces of that polygon out of the list, and an extra plane is used only if it divides the list.

use super::plane::Plane;
use super::splitter::{Splitter, choose};
use super::storage::{Link, NONE, Slot};
use super::{Counts, Polygon, Side, Storage, Thickness};
use crate::Error;

pub(super) struct Builder<'a, S, const CORNERS: usize> {
    storage: &'a mut S,
    thickness: Thickness,
    pub counts: Counts,
}

/// A list that grows at its end, so that polygons keep their order.
struct List {
    first: Link,
    last: Link,
}

impl List {
    const EMPTY: Self = Self { first: NONE, last: NONE };
}

impl<'a, S: Storage<CORNERS>, const CORNERS: usize> Builder<'a, S, CORNERS> {
    pub fn new(storage: &'a mut S, thickness: Thickness) -> Self {
        Self { storage, thickness, counts: Counts::default() }
    }

    /// Gives the root.
    pub fn build(
        &mut self,
        polygons: impl IntoIterator<Item = Polygon<CORNERS>>,
        mut progress: impl FnMut(&Counts),
    ) -> Result<Link, Error> {
        let mut all = List::EMPTY;
        for polygon in polygons {
            let link = self.add_polygon(polygon)?;
            self.append(&mut all, link)?;
        }
        self.counts.input = self.counts.polygons;
        let root = self.sort(all.first, NONE)?;
        // Depth first, by the links to parents. `from` is the child just finished, if any.
        let (mut at, mut from, mut depth) = (root, NONE, 1);
        while let Some(&Slot { parent, before, behind, .. }) = self.storage.slots().get(at as usize)
        {
            if from == NONE {
                self.counts.depth = self.counts.depth.max(depth);
                progress(&self.counts);
            }
            if from == NONE && before != NONE {
                let child = self.sort(before, at)?;
                self.slot(at)?.before = child;
                (at, depth) = (child, depth + 1);
            } else if behind != NONE && from != behind {
                let child = self.sort(behind, at)?;
                self.slot(at)?.behind = child;
                (at, from, depth) = (child, NONE, depth + 1);
            } else {
                (at, from, depth) = (parent, at, depth - 1);
            }
        }
        Ok(root)
    }

    /// Makes a node of the list that starts at `first`, leaving an unsorted list on either side.
    fn sort(&mut self, first: Link, parent: Link) -> Result<Link, Error> {
        let node = match choose(self.storage.slots(), first, self.thickness) {
            None => return Ok(NONE),
            Some(Splitter::Polygon(link)) => link,
            Some(Splitter::Extra(plane)) => self.add(Polygon::empty(plane))?,
        };
        let plane = self.slot(node)?.polygon.plane;
        let (mut group, mut before, mut behind) = (List::EMPTY, List::EMPTY, List::EMPTY);
        let mut at = first;
        while let Some(slot) = self.storage.slots().get(at as usize) {
            let next = slot.next;
            match slot.polygon.side(&plane, self.thickness) {
                Side::Coplanar => {
                    self.counts.placed += 1;
                    self.append(&mut group, at)?;
                }
                Side::Before => self.append(&mut before, at)?,
                Side::Behind => self.append(&mut behind, at)?,
                Side::Straddling => {
                    if !self.split(at, &plane, &mut before, &mut behind)? {
                        continue;
                    }
                }
            }
            at = next;
        }
        let slot = self.slot(node)?;
        (slot.group, slot.before, slot.behind) = (group.first, before.first, behind.first);
        slot.parent = parent;
        self.counts.nodes += 1;
        Ok(node)
    }

    /// Deals a straddling polygon to the two lists. Where its pieces would have too many points,
    /// it is instead made two where it stands, and the answer is `false`.
    fn split(
        &mut self,
        at: Link,
        plane: &Plane,
        before: &mut List,
        behind: &mut List,
    ) -> Result<bool, Error> {
        let Slot { polygon, next, .. } = *self.slot(at)?;
        match polygon.cut(plane, self.thickness) {
            Ok(Some(pieces)) => {
                let other = self.add_polygon(pieces.behind)?;
                self.slot(at)?.polygon = pieces.before;
                self.append(before, at)?;
                self.append(behind, other)?;
            }
            Ok(None) if plane.height(polygon.barycenter()) < 0.0 => self.append(before, at)?,
            Ok(None) => self.append(behind, at)?,
            Err(error) => {
                let [first, second] = polygon.clip_ear().ok_or(error)?;
                let other = self.add_polygon(second)?;
                self.slot(other)?.next = next;
                let slot = self.slot(at)?;
                (slot.polygon, slot.next) = (first, other);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn append(&mut self, list: &mut List, link: Link) -> Result<(), Error> {
        self.slot(link)?.next = NONE;
        match self.storage.slots_mut().get_mut(list.last as usize) {
            Some(last) => last.next = link,
            None => list.first = link,
        }
        list.last = link;
        Ok(())
    }

    fn add_polygon(&mut self, polygon: Polygon<CORNERS>) -> Result<Link, Error> {
        self.counts.polygons += 1;
        self.add(polygon)
    }

    fn add(&mut self, polygon: Polygon<CORNERS>) -> Result<Link, Error> {
        let link = self.storage.slots().len() as Link;
        let slot =
            Slot { polygon, next: NONE, group: NONE, parent: NONE, before: NONE, behind: NONE };
        self.storage.append(slot).map(|()| link)
    }

    fn slot(&mut self, link: Link) -> Result<&mut Slot<CORNERS>, Error> {
        self.storage.slots_mut().get_mut(link as usize).ok_or(Error::BadIndex)
    }
}
