//! Planes, and the side of one that points lie on.

use crate::Error;
use crate::math::Vec3;

/// How far from a plane a point may be and still lie on it, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Thickness(f32);

impl Thickness {
    /// 1e-5: a few steps of `f32` in a scene some tens of units across.
    pub const DEFAULT: Self = Self(1e-5);

    /// A distance that is finite and not negative.
    pub fn new(distance: f32) -> Result<Self, Error> {
        crate::error::size(distance).map(Self)
    }

    /// The distance, to either side of the plane.
    pub const fn distance(self) -> f32 {
        self.0
    }
}

impl Default for Thickness {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Where a polygon lies from a plane. Points on the plane count for neither side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Side {
    /// Every point is on the plane.
    Coplanar,
    /// On the side against the normal.
    Before,
    /// On the normal's side.
    Behind,
    /// On both sides.
    Straddling,
}

/// A plane keeps a point, not an offset from the origin, so that distances round alike everywhere.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Plane {
    pub anchor: Vec3,
    pub normal: Vec3,
}

impl Plane {
    /// The distance of `point` towards the normal's side.
    #[inline]
    pub fn height(&self, point: Vec3) -> f32 {
        (point - self.anchor).dot(self.normal)
    }

    #[inline]
    pub fn side(&self, points: &[Vec3], Thickness(thickness): Thickness) -> Side {
        let (mut before, mut behind) = (false, false);
        for &point in points {
            let height = self.height(point);
            before |= height < -thickness;
            behind |= height > thickness;
        }
        match (before, behind) {
            (false, false) => Side::Coplanar,
            (true, false) => Side::Before,
            (false, true) => Side::Behind,
            (true, true) => Side::Straddling,
        }
    }
}
