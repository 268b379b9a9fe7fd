//! A position and a rotation.

use core::ops::Mul;

use super::{Quat, Transform, Vec3, clamp};
use crate::Error;

/// A rigid placement: turn, then move. Its position is always finite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pose {
    pub(crate) position: Vec3,
    pub(crate) rotation: Quat,
}

impl Pose {
    /// At the origin, not turned.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY };

    /// A pose from a finite position and a rotation.
    #[inline]
    pub fn new(position: impl Into<Vec3>, rotation: Quat) -> Result<Self, Error> {
        Ok(Self { position: position.into().finite()?, rotation })
    }

    /// A pose at a finite position, not turned.
    #[inline]
    pub fn at(position: impl Into<Vec3>) -> Result<Self, Error> {
        Self::new(position, Quat::IDENTITY)
    }

    /// Where the local origin is.
    #[inline]
    pub const fn position(&self) -> Vec3 {
        self.position
    }

    /// How the local axes are turned.
    #[inline]
    pub const fn rotation(&self) -> Quat {
        self.rotation
    }

    /// A local point in the outer frame.
    #[inline]
    pub fn transform_point(&self, local: Vec3) -> Vec3 {
        self.transform().point(local)
    }

    /// A point of the outer frame in the local one.
    #[inline]
    pub fn inverse_transform_point(&self, outer: Vec3) -> Vec3 {
        self.transform().local_point(outer)
    }

    /// The pose that undoes this one.
    pub fn inverse(&self) -> Self {
        Self::saturating(self.inverse_transform_point(Vec3::ZERO), self.rotation.inverse())
    }

    /// Keeps the position finite where arithmetic overflowed.
    pub(crate) fn saturating(position: Vec3, rotation: Quat) -> Self {
        Self { position: position.map(|c| clamp(c, f32::MIN, f32::MAX)), rotation }
    }

    #[inline]
    pub(crate) fn transform(&self) -> Transform {
        Transform { axes: self.rotation.axes(), origin: self.position }
    }
}

/// `parent * child` places `child`, given in `parent`'s frame, in the outer frame.
impl Mul for Pose {
    type Output = Self;
    fn mul(self, child: Self) -> Self {
        Self::saturating(self.transform_point(child.position), self.rotation * child.rotation)
    }
}

impl From<Quat> for Pose {
    fn from(rotation: Quat) -> Self {
        Self { position: Vec3::ZERO, rotation }
    }
}
