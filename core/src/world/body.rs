//! A body, and the ways to name and choose bodies.

use core::fmt;
use core::num::NonZeroU32;

use crate::{Error, Layers, Mask, Pose, Posed, Shape};

/// A shape in a world, with its pose, layers and the user's own id.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    pub(super) shape: Shape<'a>,
    pub(super) pose: Pose,
    pub(super) layers: Layers,
    pub(super) id: u64,
    pub(super) pickable: bool,
    pub(super) environment: Option<Environment>,
}

impl<'a> Body<'a> {
    /// A pickable body on the default layer, with id 0.
    pub fn new(shape: impl Into<Shape<'a>>, pose: Pose) -> Self {
        Self {
            shape: shape.into(),
            pose,
            layers: Layers::DEFAULT,
            id: 0,
            pickable: true,
            environment: None,
        }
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

    /// Puts the body in an environment. Only queries in that environment then see it.
    pub fn with_environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// The environment; `None` for a shared body.
    pub const fn environment(&self) -> Option<Environment> {
        self.environment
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

/// One of many scenes that share a world and may lie in the same place, as in learning.
///
/// A query in an environment sees its bodies and the *shared* ones, which are in none. A query that is
/// in no environment sees only the shared bodies. Bodies of two environments never pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Environment(NonZeroU32);

impl Environment {
    /// The most environments. Casters keep a table as long as the highest index in use.
    pub const MAX_COUNT: usize = 1 << 20;

    /// The environment with an index below [`Self::MAX_COUNT`].
    pub const fn new(index: usize) -> Result<Self, Error> {
        if index < Self::MAX_COUNT {
            Ok(Self(NonZeroU32::MIN.saturating_add(index as u32)))
        } else {
            Err(Error::TooMany { limit: Self::MAX_COUNT })
        }
    }

    /// Its index.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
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
    environment: Option<Environment>,
    /// Whether the bodies of every environment are admitted, as a shared body pairs with them all.
    everywhere: bool,
    accept: Option<&'f Accept<'f>>,
}

type Accept<'f> = dyn Fn(BodyHandle, &Body) -> bool + 'f;

impl<'f> Filter<'f> {
    /// The bodies that `mask` admits.
    pub const fn new(mask: Mask) -> Self {
        Self { mask, ignored: None, environment: None, everywhere: false, accept: None }
    }

    /// Leaves out one body, in place of any left out before.
    pub const fn ignoring(self, body: BodyHandle) -> Self {
        Self { ignored: Some(body), ..self }
    }

    /// Takes in the bodies of `environment`, beside the shared ones.
    pub const fn in_environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Keeps only the bodies for which `accept` is true, in place of any test given before.
    pub const fn accepting(self, accept: &'f (dyn Fn(BodyHandle, &Body) -> bool + 'f)) -> Self {
        Self { accept: Some(accept), ..self }
    }

    /// The bodies that one in `environment` can pair with.
    pub(super) const fn beside(environment: Option<Environment>) -> Self {
        Self { environment, everywhere: environment.is_none(), ..Self::new(Mask::ALL) }
    }

    #[inline]
    pub(crate) fn admits(&self, handle: BodyHandle, body: &Body) -> bool {
        self.mask.admits(body.layers)
            && self.ignored != Some(handle)
            && (body.environment.is_none()
                || body.environment == self.environment
                || self.everywhere)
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
            .field("environment", &self.environment)
            .finish_non_exhaustive()
    }
}
