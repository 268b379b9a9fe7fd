//! What the broad phase takes and gives.

use crate::error::{self, Error};
use crate::{Aabb, Layers, Vec3};

/// The box and layers that stand for a body in the broad phase.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Proxy {
    aabb: Aabb,
    layers: Layers,
}

impl Proxy {
    /// A box on some layers.
    #[inline]
    pub const fn new(aabb: Aabb, layers: Layers) -> Self {
        Self { aabb, layers }
    }

    /// Grown by half of `margin` and rounded outward, so that boxes within the margin now touch.
    #[inline]
    pub fn with_margin(self, margin: f32) -> Result<Self, Error> {
        Ok(self.grown(error::size(margin)?))
    }

    /// The box.
    #[inline]
    pub const fn aabb(&self) -> Aabb {
        self.aabb
    }

    /// The layers.
    #[inline]
    pub const fn layers(&self) -> Layers {
        self.layers
    }

    /// Whether the two are a pair: their boxes touch and they share a layer.
    #[inline]
    pub fn pairs_with(&self, other: &Self) -> bool {
        self.layers.meets(other.layers) && self.aabb.touches(&other.aabb)
    }

    #[inline]
    pub(crate) fn grown(self, margin: f32) -> Self {
        if margin == 0.0 {
            return self;
        }
        Self { aabb: self.aabb.padded(Vec3::splat(0.5 * margin)), ..self }
    }
}

impl From<Aabb> for Proxy {
    fn from(aabb: Aabb) -> Self {
        Self::new(aabb, Layers::DEFAULT)
    }
}

/// The places of two proxies in their slices. Within one slice, `a` is below `b`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Pair {
    /// The place in the first slice.
    pub a: u32,
    /// The place in the second slice, or in the same one.
    pub b: u32,
}

/// How many pairs there are among `bodies` bodies.
pub const fn pair_count(bodies: u32) -> u64 {
    bodies as u64 * bodies.saturating_sub(1) as u64 / 2
}
