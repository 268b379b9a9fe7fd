//! A stretch of a line.

use crate::Error;
use crate::math::max;

/// A stretch of a line, ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Interval {
    pub(crate) min: f32,
    pub(crate) max: f32,
}

impl Interval {
    /// The stretch between two finite numbers, `min` not above `max`.
    pub fn new(min: f32, max: f32) -> Result<Self, Error> {
        if !(min.is_finite() && max.is_finite()) {
            return Err(Error::NotFinite);
        }
        if min > max { Err(Error::NegativeSize) } else { Ok(Self { min, max }) }
    }

    /// The lower end.
    #[inline]
    pub const fn min(&self) -> f32 {
        self.min
    }

    /// The upper end.
    #[inline]
    pub const fn max(&self) -> f32 {
        self.max
    }

    /// The gap between the two, or minus the shift that parts them.
    #[inline]
    pub fn separation(&self, other: &Self) -> f32 {
        max(other.min - self.max, self.min - other.max)
    }
}
