//! The bodies of a world, whatever its storage.

use super::{Body, BodyHandle, BodySlot, Filter};
use crate::budget::{Halt, Next, Searched, Work};
use crate::bvh::dynamic;
use crate::{Aabb, Error};

/// The bodies of a world, and every query over them.
///
/// Any world dereferences to it, as a `Vec` does to a slice, so functions take `&Scene`.
#[derive(Debug, bytemuck::TransparentWrapper)]
#[repr(transparent)]
pub struct Scene<'a>(pub(super) [BodySlot<'a>]);

#[derive(Clone, Debug)]
pub(super) struct Entry<'a> {
    pub body: Option<Body<'a>>,
    /// The tight box; the tree's may be wider.
    pub aabb: Aabb,
    /// Counts the bodies that have left this slot.
    pub generation: u32,
    pub next_vacant: Option<u32>,
    #[cfg(feature = "alloc")]
    pub stamps: super::Stamps,
}

impl Entry<'_> {
    pub const VACANT: Self = Self {
        body: None,
        aabb: Aabb::ORIGIN,
        generation: 0,
        next_vacant: None,
        #[cfg(feature = "alloc")]
        stamps: super::Stamps::UNKNOWN,
    };
}

/// A body, as a search finds it.
#[derive(Clone, Copy)]
pub(crate) struct Found<'s, 'a> {
    pub handle: BodyHandle,
    pub body: &'s Body<'a>,
    pub aabb: &'s Aabb,
}

/// Bodies in a tree of boxes: a world's, or a model file's. Each query is written once, over this.
pub(crate) trait Bodies {
    /// Visits the admitted bodies whose boxes cost no more than the limit.
    fn search(
        &self,
        filter: &Filter,
        limit: f32,
        work: Work,
        cost: impl Fn(&Aabb) -> f32,
        visit: impl FnMut(Found, f32) -> Next,
    ) -> Searched;
}

impl Bodies for Scene<'_> {
    #[inline]
    fn search(
        &self,
        filter: &Filter,
        limit: f32,
        work: Work,
        cost: impl Fn(&Aabb) -> f32,
        mut visit: impl FnMut(Found, f32) -> Next,
    ) -> Searched {
        dynamic::search_items(&self.0, limit, work, cost, |slot, limit| {
            let found = self.found(slot).ok_or(Halt::Corrupt)?;
            if filter.admits(found.handle, found.body) { visit(found, limit) } else { Ok(limit) }
        })
    }
}

impl<'a> Scene<'a> {
    /// The body that `handle` names.
    pub fn body(&self, handle: BodyHandle) -> Result<&Body<'a>, Error> {
        self.found(handle.slot)
            .filter(|found| found.handle == handle)
            .map(|found| found.body)
            .ok_or(Error::StaleHandle)
    }

    /// Every body, in the order of [`BodyHandle::index`].
    pub fn bodies(&self) -> impl Iterator<Item = (BodyHandle, &Body<'a>)> {
        self.all().map(|found| (found.handle, found.body))
    }

    /// A box around every body, or `None` if there are none.
    pub fn aabb(&self) -> Option<Aabb> {
        dynamic::bounds(&self.0)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Found<'_, 'a>> {
        (0..self.0.len() as u32).filter_map(|slot| self.found(slot))
    }

    /// One more than the highest index that a body has had.
    pub(crate) fn slot_count(&self) -> u32 {
        self.0.len() as u32
    }

    #[inline]
    pub(crate) fn found(&self, slot: u32) -> Option<Found<'_, 'a>> {
        let entry = &self.0.get(slot as usize)?.value;
        Some(Found {
            handle: BodyHandle { slot, generation: entry.generation },
            body: entry.body.as_ref()?,
            aabb: &entry.aabb,
        })
    }

    pub(super) fn entry_mut(&mut self, handle: BodyHandle) -> Result<&mut Entry<'a>, Error> {
        let entry = self.0.get_mut(handle.index()).map(|slot| &mut slot.value);
        entry.filter(|entry| entry.generation == handle.generation).ok_or(Error::StaleHandle)
    }

    /// Tells the casters that a slot has changed.
    #[inline]
    pub(super) fn touch(&mut self, _slot: u32) {
        #[cfg(feature = "alloc")]
        self.stamp(_slot, super::stamps::Stamp::draw());
    }

    /// A body to change.
    pub(super) fn body_mut(&mut self, handle: BodyHandle) -> Result<&mut Body<'a>, Error> {
        self.touch(handle.slot);
        self.entry_mut(handle)?.body.as_mut().ok_or(Error::StaleHandle)
    }
}
