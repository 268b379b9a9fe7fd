//! A body, and the ways to name and choose bodies.

use core::fmt;

use crate::{Layers, Mask, Pose, Posed, Shape};

/// A shape in a world, with its pose, layers and the user's own id.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    pub(super) shape: Shape<'a>,
    pub(super) pose: Pose,
    pub(super) layers: Layers,
    pub(super) id: u64,
    pub(super) pickable: bool,
}

impl<'a> Body<'a> {
    /// A pickable body on the default layer, with id 0.
    pub fn new(shape: impl Into<Shape<'a>>, pose: Pose) -> Self {
        Self { shape: shape.into(), pose, layers: Layers::DEFAULT, id: 0, pickable: true }
    }

    /// Sets the user's own id, which every hit returns.
    pub fn with_id(self, id: u64) -> Self {
        Self { id, ..self }
    }

    /// Sets the layers.
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Sets whether rays see the body. Overlaps, sweeps and pairs always do.
    pub fn with_pickable(self, pickable: bool) -> Self {
        Self { pickable, ..self }
    }

    /// The shape.
    pub const fn shape(&self) -> &Shape<'a> {
        &self.shape
    }

    /// Where the shape's local origin is.
    pub const fn pose(&self) -> Pose {
        self.pose
    }

    /// The shape in its place.
    #[inline]
    pub fn posed(&self) -> Posed<'_> {
        self.shape.at(self.pose)
    }

    /// The layers.
    pub const fn layers(&self) -> Layers {
        self.layers
    }

    /// The user's own id.
    pub const fn id(&self) -> u64 {
        self.id
    }

    /// Whether rays see the body.
    pub const fn is_pickable(&self) -> bool {
        self.pickable
    }
}

/// Names a body in the world that gave it. Once the body is removed, that world refuses it for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct BodyHandle {
    pub(crate) slot: u32,
    pub(crate) generation: u32,
}

impl BodyHandle {
    /// Names no body. A query that cannot return an error reports this one where a tree is corrupt,
    /// so that it never reads as clear.
    pub(crate) const CORRUPT: Self = Self { slot: u32::MAX, generation: u32::MAX };

    /// The handle of a body in a model file. A new world gives the same to the bodies added in order.
    pub(crate) const fn baked(index: u32) -> Self {
        Self { slot: index, generation: 0 }
    }

    /// A small number for side tables. Bodies are numbered in order from 0, and a removed body's
    /// number is used again.
    #[inline]
    pub const fn index(self) -> usize {
        self.slot as usize
    }
}

/// Which bodies a query looks at. A [`Mask`] converts into one.
#[derive(Clone, Copy, Default)]
pub struct Filter<'f> {
    mask: Mask,
    ignored: Option<BodyHandle>,
    accept: Option<&'f Accept<'f>>,
}

type Accept<'f> = dyn Fn(BodyHandle, &Body) -> bool + 'f;

impl<'f> Filter<'f> {
    /// The bodies that `mask` admits.
    pub const fn new(mask: Mask) -> Self {
        Self { mask, ignored: None, accept: None }
    }

    /// Leaves out one body, in place of any left out before.
    pub const fn ignoring(self, body: BodyHandle) -> Self {
        Self { ignored: Some(body), ..self }
    }

    /// Keeps only the bodies for which `accept` is true, in place of any test given before.
    pub const fn accepting(self, accept: &'f (dyn Fn(BodyHandle, &Body) -> bool + 'f)) -> Self {
        Self { accept: Some(accept), ..self }
    }

    #[inline]
    pub(crate) fn admits(&self, handle: BodyHandle, body: &Body) -> bool {
        self.mask.admits(body.layers)
            && self.ignored != Some(handle)
            && self.accept.is_none_or(|accept| accept(handle, body))
    }
}

impl From<Mask> for Filter<'_> {
    fn from(mask: Mask) -> Self {
        Self::new(mask)
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Filter")
            .field("mask", &self.mask)
            .field("ignored", &self.ignored)
            .finish_non_exhaustive()
    }
}
