//! Where a world keeps its slots.

use bytemuck::TransparentWrapper;

use super::{BodySlot, Entry, Scene};
#[cfg(feature = "alloc")]
use crate::bvh::dynamic::whole::Looseness;

/// Where a world keeps its bodies: [`Fixed`] or, with `alloc`, `Growable`. It cannot be implemented
/// outside this crate.
///
/// Code that only asks takes a [`Scene`]. Code that edits either kind of world is generic:
///
/// ```
/// use standoff_core::{Body, BodyHandle, Error, FixedWorld, Pose, Scene, Solid, Storage, WorldIn};
///
/// fn add_floor<'a>(world: &mut WorldIn<impl Storage<Bodies = Scene<'a>>>) -> Result<BodyHandle, Error> {
///     world.add(Body::new(Solid::cuboid([5.0, 5.0, 0.1])?, Pose::IDENTITY))
/// }
/// assert_eq!(add_floor(&mut FixedWorld::<0>::new()), Err(Error::Full));
/// ```
pub trait Storage: sealed::Slots {}

pub(super) mod sealed {
    pub trait Slots {
        const EMPTY: Self;
        type Bodies: ?Sized;

        fn bodies(&self) -> &Self::Bodies;
        fn bodies_mut(&mut self) -> &mut Self::Bodies;
        /// Adds an empty slot, if there is room.
        fn grow(&mut self) -> bool;
    }
}

/// Room for `N` bodies, with no allocator.
#[derive(Clone, Debug)]
pub struct Fixed<'a, const N: usize>(heapless::Vec<BodySlot<'a>, N>);

impl<const N: usize> Storage for Fixed<'_, N> {}

impl<'a, const N: usize> sealed::Slots for Fixed<'a, N> {
    const EMPTY: Self = Self(heapless::Vec::new());
    type Bodies = Scene<'a>;

    fn bodies(&self) -> &Scene<'a> {
        Scene::wrap_ref(&self.0)
    }

    fn bodies_mut(&mut self) -> &mut Scene<'a> {
        Scene::wrap_mut(&mut self.0)
    }

    fn grow(&mut self) -> bool {
        self.0.push(BodySlot::new(Entry::VACANT)).is_ok()
    }
}

/// Room for one body of a [`Lent`] world.
#[derive(Clone, Debug, TransparentWrapper)]
#[repr(transparent)]
pub struct BodyRoom<'a>(BodySlot<'a>);

impl Default for BodyRoom<'_> {
    fn default() -> Self {
        Self(BodySlot::new(Entry::VACANT))
    }
}

/// Room for as many bodies as its lender chose when the program ran.
#[derive(Debug)]
pub struct Lent<'a> {
    slots: Option<&'a mut [BodySlot<'a>]>,
    used: usize,
}

impl<'a> Lent<'a> {
    /// An empty world in `rooms`, which are as `BodyRoom::default` makes them.
    pub fn world(rooms: &'a mut [BodyRoom<'a>]) -> super::WorldIn<Self> {
        super::WorldIn {
            storage: Self { slots: Some(BodyRoom::peel_slice_mut(rooms)), used: 0 },
            len: 0,
            vacant: None,
        }
    }
}

impl Storage for Lent<'_> {}

impl<'a> sealed::Slots for Lent<'a> {
    const EMPTY: Self = Self { slots: None, used: 0 };
    type Bodies = Scene<'a>;

    fn bodies(&self) -> &Scene<'a> {
        Scene::wrap_ref(
            self.slots.as_ref().and_then(|slots| slots.get(..self.used)).unwrap_or_default(),
        )
    }

    fn bodies_mut(&mut self) -> &mut Scene<'a> {
        Scene::wrap_mut(
            self.slots.as_mut().and_then(|slots| slots.get_mut(..self.used)).unwrap_or_default(),
        )
    }

    fn grow(&mut self) -> bool {
        let has_room = self.slots.as_ref().is_some_and(|slots| self.used < slots.len());
        self.used += usize::from(has_room);
        has_room
    }
}

/// Room for bodies on the heap.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug)]
pub struct Growable<'a> {
    slots: alloc::vec::Vec<BodySlot<'a>>,
    /// How loose the tree was when it was last built whole.
    pub(super) built: Looseness,
}

#[cfg(feature = "alloc")]
impl Storage for Growable<'_> {}

#[cfg(feature = "alloc")]
impl<'a> sealed::Slots for Growable<'a> {
    const EMPTY: Self = Self { slots: alloc::vec::Vec::new(), built: Looseness::UNKNOWN };
    type Bodies = Scene<'a>;

    #[inline]
    fn bodies(&self) -> &Scene<'a> {
        Scene::wrap_ref(&self.slots)
    }

    fn bodies_mut(&mut self) -> &mut Scene<'a> {
        Scene::wrap_mut(&mut self.slots)
    }

    fn grow(&mut self) -> bool {
        let room = self.slots.try_reserve(1).is_ok();
        if room {
            self.slots.push(BodySlot::new(Entry::VACANT));
        }
        room
    }
}
