//! Many bodies that come, go and move, and the queries over all of them.

mod baked;
#[cfg(feature = "alloc")]
mod batch;
mod body;
mod contacts;
mod picks;
mod proximity;
mod scene;
#[cfg(feature = "alloc")]
mod stamps;
mod storage;

pub use baked::BakedScene;
pub use body::{Body, BodyHandle, Environment, Filter};
pub use contacts::{Contact, contact};
pub(crate) use picks::trace;
pub use picks::{Hit, SHORTEST_PICK};
pub use proximity::BodyResult;
pub use scene::Scene;
pub(crate) use scene::{Bodies, Found};
#[cfg(feature = "alloc")]
pub(crate) use stamps::Stamps;
#[cfg(feature = "alloc")]
pub use storage::Growable;
pub use storage::{BodyRoom, Fixed, Lent, Storage};

use core::ops::Deref;

use crate::bvh::dynamic::{self, MAX_SLOTS, Slot};
use crate::{Aabb, Error, Layers, MassProperties, Pose, Shape, Vec3};
use scene::Entry;

/// A body that moves in small steps gets a tree box wider by this share of its size, so that most
/// steps leave the tree alone.
const LEEWAY: f32 = 0.1;

/// A world that grows on the heap.
#[cfg(feature = "alloc")]
pub type World<'a> = WorldIn<Growable<'a>>;

/// A world of up to `N` bodies, with no allocator.
pub type FixedWorld<'a, const N: usize> = WorldIn<Fixed<'a, N>>;

/// Bodies in a tree; use it as `World` or [`FixedWorld`]. It dereferences to the [`Scene`] that has
/// the queries. Adding, removing and moving a body each cost O(log n).
#[derive(Clone, Debug)]
pub struct WorldIn<S> {
    storage: S,
    len: usize,
    /// The first of the empty slots, which are chained through `Entry::next_vacant`.
    vacant: Option<u32>,
}

impl<'a, S: Storage<Bodies = Scene<'a>>> WorldIn<S> {
    /// An empty world.
    pub const fn new() -> Self {
        Self { storage: S::EMPTY, len: 0, vacant: None }
    }

    /// The number of bodies.
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bodies.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds a body, or fails with [`Error::Full`]. No world holds more than 2²⁵.
    pub fn add(&mut self, body: Body<'a>) -> Result<BodyHandle, Error> {
        let (handle, aabb) = self.fill_slot(body)?;
        dynamic::insert(&mut self.storage.bodies_mut().0, handle.slot, aabb)
            .ok_or(Error::Corrupt)?;
        Ok(handle)
    }

    /// Puts a body in a slot, but not yet in the tree.
    fn fill_slot(&mut self, body: Body<'a>) -> Result<(BodyHandle, Aabb), Error> {
        let slot = match self.vacant {
            Some(slot) => slot,
            None => self.grow()?,
        };
        let slots = &mut self.storage.bodies_mut().0;
        let entry = &mut slots.get_mut(slot as usize).ok_or(Error::Full)?.value;
        let (aabb, generation) = (body.posed().aabb(), entry.generation);
        (self.vacant, entry.aabb, entry.body) = (entry.next_vacant, aabb, Some(body));
        self.storage.bodies_mut().touch(slot);
        self.len += 1;
        Ok((BodyHandle { slot, generation }, aabb))
    }

    /// Adds a body and gives its mass properties; if it has none, it is not added.
    pub fn add_with_density(
        &mut self,
        body: Body<'a>,
        density: f32,
    ) -> Result<(BodyHandle, MassProperties), Error> {
        let mass = body.shape.mass_properties(density)?;
        Ok((self.add(body)?, mass))
    }

    /// Takes a body out and hands it back.
    pub fn remove(&mut self, handle: BodyHandle) -> Result<Body<'a>, Error> {
        let entry = self.storage.bodies_mut().entry_mut(handle)?;
        let body = entry.body.take().ok_or(Error::StaleHandle)?;
        // A slot that has run out of generations is never used again.
        if let Some(next) = entry.generation.checked_add(1) {
            (entry.generation, entry.next_vacant) = (next, self.vacant.replace(handle.slot));
        }
        dynamic::remove(&mut self.storage.bodies_mut().0, handle.slot).ok_or(Error::Corrupt)?;
        self.storage.bodies_mut().touch(handle.slot);
        self.len -= 1;
        Ok(body)
    }

    /// Moves a body.
    pub fn set_pose(&mut self, handle: BodyHandle, pose: Pose) -> Result<(), Error> {
        self.storage.bodies_mut().body_mut(handle)?.pose = pose;
        self.refit(handle)
    }

    /// Changes a body's shape, as when a mesh's vertices have moved.
    pub fn set_shape(
        &mut self,
        handle: BodyHandle,
        shape: impl Into<Shape<'a>>,
    ) -> Result<(), Error> {
        self.storage.bodies_mut().body_mut(handle)?.shape = shape.into();
        self.refit(handle)
    }

    /// Brings a body's boxes up to date.
    fn refit(&mut self, handle: BodyHandle) -> Result<(), Error> {
        let scene = self.storage.bodies_mut();
        let entry = scene.entry_mut(handle)?;
        let aabb = entry.body.as_ref().ok_or(Error::StaleHandle)?.posed().aabb();
        let step = (aabb.center() - core::mem::replace(&mut entry.aabb, aabb).center())
            .abs()
            .max_element();
        let leeway = LEEWAY * aabb.half_extents().max_element();
        let loosest = aabb.padded(Vec3::splat(3.0 * leeway));
        if !dynamic::leaf_bounds(&scene.0, handle.slot)
            .is_some_and(|leaf| leaf.contains(&aabb) && loosest.contains(leaf))
        {
            let leaf = if step < leeway { aabb.padded(Vec3::splat(leeway)) } else { aabb };
            dynamic::remove(&mut scene.0, handle.slot).ok_or(Error::Corrupt)?;
            dynamic::insert(&mut scene.0, handle.slot, leaf).ok_or(Error::Corrupt)?;
        }
        Ok(())
    }

    /// Changes a body's layers.
    pub fn set_layers(&mut self, handle: BodyHandle, layers: Layers) -> Result<(), Error> {
        self.storage.bodies_mut().body_mut(handle)?.layers = layers;
        Ok(())
    }

    /// Changes whether rays see a body.
    pub fn set_pickable(&mut self, handle: BodyHandle, pickable: bool) -> Result<(), Error> {
        self.storage.bodies_mut().body_mut(handle)?.pickable = pickable;
        Ok(())
    }

    /// Adds an empty slot.
    fn grow(&mut self) -> Result<u32, Error> {
        let slot = self.storage.bodies().0.len();
        if slot >= MAX_SLOTS || !self.storage.grow() {
            return Err(Error::Full);
        }
        if slot > 0 {
            dynamic::release(&mut self.storage.bodies_mut().0, slot as u32)
                .ok_or(Error::Corrupt)?;
        }
        Ok(slot as u32)
    }
}

impl<'a, S: Storage<Bodies = Scene<'a>>> Default for WorldIn<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Storage> Deref for WorldIn<S> {
    type Target = S::Bodies;

    #[inline]
    fn deref(&self) -> &S::Bodies {
        self.storage.bodies()
    }
}

type BodySlot<'a> = Slot<Entry<'a>>;
