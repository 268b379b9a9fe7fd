//! Where a tree keeps its polygons.

use super::Polygon;
use crate::Error;

/// The most polygons and extra planes in a [`Bsp`](super::Bsp). Polygons that all pass through each
/// other multiply without practical bound; this many take about 600 MB.
#[cfg(feature = "alloc")]
pub const MAX_POLYGONS: usize = 1 << 22;

/// The index of a slot. One that is out of range, as `NONE` always is, ends a list or a branch.
pub(super) type Link = u32;
pub(super) const NONE: Link = Link::MAX;

/// A polygon, and room for the node whose plane it may give. No node needs storage of its own.
#[derive(Clone, Copy, Debug)]
pub struct Slot<const CORNERS: usize> {
    pub(super) polygon: Polygon<CORNERS>,
    /// The next polygon in its group, or in its list while that is still unsorted.
    pub(super) next: Link,
    /// The first polygon on the node's plane.
    pub(super) group: Link,
    pub(super) parent: Link,
    /// Each child is the head of an unsorted list until the build reaches it.
    pub(super) before: Link,
    pub(super) behind: Link,
}

/// The slots of a list, with their links.
pub(super) fn list<const CORNERS: usize>(
    slots: &[Slot<CORNERS>],
    mut link: Link,
) -> impl Iterator<Item = (Link, &Polygon<CORNERS>)> {
    core::iter::from_fn(move || {
        let slot = slots.get(link as usize)?;
        Some((core::mem::replace(&mut link, slot.next), &slot.polygon))
    })
}

/// Where a tree keeps its polygons: [`Fixed`] or, with `alloc`, `Growable`. It cannot be implemented
/// outside this crate.
pub trait Storage<const CORNERS: usize>: Slots<CORNERS> {}

pub trait Slots<const CORNERS: usize> {
    const EMPTY: Self;
    fn slots(&self) -> &[Slot<CORNERS>];
    fn slots_mut(&mut self) -> &mut [Slot<CORNERS>];
    fn append(&mut self, slot: Slot<CORNERS>) -> Result<(), Error>;
    fn remove_all(&mut self);
}

/// Room for `CAPACITY` polygons, with no allocator.
#[derive(Clone, Debug)]
pub struct Fixed<const CAPACITY: usize, const CORNERS: usize>(
    heapless::Vec<Slot<CORNERS>, CAPACITY>,
);

impl<const CAPACITY: usize, const CORNERS: usize> Storage<CORNERS> for Fixed<CAPACITY, CORNERS> {}

impl<const CAPACITY: usize, const CORNERS: usize> Slots<CORNERS> for Fixed<CAPACITY, CORNERS> {
    const EMPTY: Self = Self(heapless::Vec::new());

    fn slots(&self) -> &[Slot<CORNERS>] {
        &self.0
    }

    fn slots_mut(&mut self) -> &mut [Slot<CORNERS>] {
        &mut self.0
    }

    fn append(&mut self, slot: Slot<CORNERS>) -> Result<(), Error> {
        self.0.push(slot).map_err(|_| Error::Full)
    }

    fn remove_all(&mut self) {
        self.0.clear();
    }
}

/// Room for polygons on the heap.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug)]
pub struct Growable<const CORNERS: usize>(alloc::vec::Vec<Slot<CORNERS>>);

#[cfg(feature = "alloc")]
impl<const CORNERS: usize> Storage<CORNERS> for Growable<CORNERS> {}

#[cfg(feature = "alloc")]
impl<const CORNERS: usize> Slots<CORNERS> for Growable<CORNERS> {
    const EMPTY: Self = Self(alloc::vec::Vec::new());

    fn slots(&self) -> &[Slot<CORNERS>] {
        &self.0
    }

    fn slots_mut(&mut self) -> &mut [Slot<CORNERS>] {
        &mut self.0
    }

    fn append(&mut self, slot: Slot<CORNERS>) -> Result<(), Error> {
        if self.0.len() == MAX_POLYGONS {
            return Err(Error::TooMany { limit: MAX_POLYGONS });
        }
        self.0.push(slot);
        Ok(())
    }

    fn remove_all(&mut self) {
        self.0.clear();
    }
}
