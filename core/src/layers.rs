//! Which bodies may meet.

use core::ops::BitOr;

/// A set of up to 32 layers. Two bodies can pair when they share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Layers(u32);

impl Layers {
    /// The first layer alone, which a new body is on.
    pub const DEFAULT: Self = Self(1);
    /// Every layer.
    pub const ALL: Self = Self(u32::MAX);

    /// The layers whose bits are set.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// One bit for each layer.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether the two share a layer.
    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Default for Layers {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl BitOr for Layers {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The layers that a query looks at. Unlike in [`Layers`], no bits at all means every body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Mask(u32);

impl Mask {
    /// Every body, even one on no layer.
    pub const ALL: Self = Self(0);

    /// The layers whose bits are set; 0 means all.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// One bit for each layer; 0 means all.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether a query with this mask sees a body on `layers`.
    #[inline]
    pub const fn admits(self, layers: Layers) -> bool {
        self.0 == 0 || self.0 & layers.0 != 0
    }
}

impl From<Layers> for Mask {
    fn from(layers: Layers) -> Self {
        Self(layers.0)
    }
}
