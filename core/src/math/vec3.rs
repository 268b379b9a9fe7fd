//! A point or a direction.

use core::hint::select_unpredictable;
use core::ops::{Add, AddAssign, Div, Index, Mul, Neg, Sub, SubAssign};

use super::{max, min, power_of_two_below, sqrt};
use crate::Error;

/// A coordinate axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Axis {
    /// The first axis.
    X,
    /// The second axis.
    Y,
    /// The third axis.
    Z,
}

impl Axis {
    /// The three axes in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// The other two axes in right-handed order, then this one. A table, so that there is no branch.
    #[inline(always)]
    pub(crate) const fn last(self) -> [Self; 3] {
        const ORDERS: [[Axis; 3]; 3] =
            [[Axis::Y, Axis::Z, Axis::X], [Axis::Z, Axis::X, Axis::Y], Axis::ALL];
        ORDERS[self as usize]
    }

    /// The unit vector along this axis.
    #[inline]
    pub const fn unit(self) -> Vec3 {
        match self {
            Self::X => Vec3::X,
            Self::Y => Vec3::Y,
            Self::Z => Vec3::Z,
        }
    }
}

/// A point or a direction: three plain numbers, not validated.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "[f32; 3]", into = "[f32; 3]"))]
#[repr(C)]
pub struct Vec3 {
    /// The first coordinate.
    pub x: f32,
    /// The second coordinate.
    pub y: f32,
    /// The third coordinate.
    pub z: f32,
}

/// Squared lengths between these lose nothing to underflow or overflow.
pub const SAFE_SQUARES: core::ops::Range<f32> = 1e-30..1e30;

impl Vec3 {
    /// The origin.
    pub const ZERO: Self = Self::splat(0.0);
    /// The unit vector along X.
    pub const X: Self = Self::new(1.0, 0.0, 0.0);
    /// The unit vector along Y.
    pub const Y: Self = Self::new(0.0, 1.0, 0.0);
    /// The unit vector along Z.
    pub const Z: Self = Self::new(0.0, 0.0, 1.0);

    /// A vector from its coordinates.
    #[inline(always)]
    pub const fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    /// A vector with three equal coordinates.
    #[inline(always)]
    pub const fn splat(value: f32) -> Self {
        Self::new(value, value, value)
    }

    /// The coordinates as `[x, y, z]`.
    #[inline(always)]
    pub const fn to_array(self) -> [f32; 3] {
        [self.x, self.y, self.z]
    }

    /// The dot product.
    #[inline(always)]
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The right-handed cross product.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The squared length.
    #[inline(always)]
    pub fn length_squared(self) -> f32 {
        self.dot(self)
    }

    /// The length, also where its square would overflow or vanish.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn length(self) -> f32 {
        let squared = self.length_squared();
        if SAFE_SQUARES.contains(&squared) { sqrt(squared) } else { self.extreme_length() }
    }

    #[cold]
    fn extreme_length(self) -> f32 {
        let unit = power_of_two_below(self.abs().max_element());
        sqrt((self / unit).length_squared()) * unit
    }

    /// The unit vector this way, or `None` for a vector that is zero or not finite.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn try_normalize(mut self) -> Option<Self> {
        if !SAFE_SQUARES.contains(&self.length_squared()) {
            core::hint::cold_path();
            if !self.is_finite() || self == Self::ZERO {
                return None;
            }
            self = self / power_of_two_below(self.abs().max_element());
        }
        Some(self / sqrt(self.length_squared()))
    }

    /// Whether no coordinate is NaN or infinite.
    #[inline]
    pub const fn is_finite(self) -> bool {
        self.x.is_finite() && self.y.is_finite() && self.z.is_finite()
    }

    /// The absolute value of each coordinate.
    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f32::abs)
    }

    /// The smaller of each pair of coordinates.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, min)
    }

    /// The larger of each pair of coordinates.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, max)
    }

    /// The largest coordinate.
    #[inline(always)]
    pub fn max_element(self) -> f32 {
        max(max(self.x, self.y), self.z)
    }

    #[inline(always)]
    pub(crate) fn min_element(self) -> f32 {
        min(min(self.x, self.y), self.z)
    }

    /// The axis of the largest coordinate; the first of equals.
    #[inline]
    pub(crate) fn max_axis(self) -> Axis {
        let of_the_others = select_unpredictable(self.y >= self.z, Axis::Y, Axis::Z);
        select_unpredictable((self.x >= self.y) & (self.x >= self.z), Axis::X, of_the_others)
    }

    /// The sum of the absolute coordinates: a cheap upper bound of the length.
    #[inline(always)]
    pub(crate) fn abs_sum(self) -> f32 {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    /// Some unit vector at right angles to this one.
    pub(crate) fn perpendicular(self) -> Self {
        let least = (-self.abs()).max_axis().unit();
        self.cross(least).try_normalize().unwrap_or(Self::Y)
    }

    #[inline]
    pub(crate) fn finite(self) -> Result<Self, Error> {
        if self.is_finite() { Ok(self) } else { Err(Error::NotFinite) }
    }

    #[inline(always)]
    pub(crate) fn map(self, f: impl Fn(f32) -> f32) -> Self {
        Self::new(f(self.x), f(self.y), f(self.z))
    }

    #[inline(always)]
    pub(crate) fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        Self::new(f(self.x, other.x), f(self.y, other.y), f(self.z, other.z))
    }
}

/// Coordinate by coordinate, between two vectors or a vector and a number.
macro_rules! operator {
    ($name:ident, $method:ident $(, $number:ty)?) => {
        impl $name for Vec3 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }
        $(impl $name<$number> for Vec3 {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: $number) -> Self {
                self.zip(Self::splat(other), f32::$method)
            }
        })?
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul, f32);
operator!(Div, div, f32);

impl Mul<Vec3> for f32 {
    type Output = Vec3;
    #[inline(always)]
    fn mul(self, vector: Vec3) -> Vec3 {
        vector * self
    }
}

impl Neg for Vec3 {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.map(f32::neg)
    }
}

impl AddAssign for Vec3 {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec3 {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Index<Axis> for Vec3 {
    type Output = f32;
    #[inline(always)]
    fn index(&self, axis: Axis) -> &f32 {
        &bytemuck::must_cast_ref::<_, [f32; 3]>(self)[axis as usize]
    }
}

impl From<[f32; 3]> for Vec3 {
    #[inline(always)]
    fn from([x, y, z]: [f32; 3]) -> Self {
        Self::new(x, y, z)
    }
}

impl From<Vec3> for [f32; 3] {
    #[inline(always)]
    fn from(vector: Vec3) -> Self {
        vector.to_array()
    }
}
