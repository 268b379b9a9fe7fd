//! A sensor's readings, and how far to trust them.

use super::Occupant;
use crate::math::{max, min};
use crate::{Error, Vec3, error};

/// One number for each ray of a sensor.
///
/// Zero, NaN and minus infinity mean no reading. Infinity means that nothing is within the sensor's reach.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Readings<'r> {
    /// In the map's own unit.
    Lengths(&'r [f32]),
    /// For a map in metres. 65,535 is no reading too, since many cameras mark one so.
    Millimetres(&'r [u16]),
}

impl Readings<'_> {
    pub(super) fn checked(self, expected: usize) -> Result<Self, Error> {
        let is_negative = |&length: &f32| (f32::MIN..0.0).contains(&length);
        match self {
            Self::Lengths(all) if all.len() != expected => Err(Error::ValueCount { expected }),
            Self::Millimetres(all) if all.len() != expected => Err(Error::ValueCount { expected }),
            Self::Lengths(all) if all.iter().fold(false, |any, it| any | is_negative(it)) => {
                Err(Error::NegativeSize)
            }
            _ => Ok(self),
        }
    }

    /// Copies the readings from `first` on as lengths, with zero for no reading.
    #[inline(always)]
    pub(super) fn read(self, first: usize, lengths: &mut [f32]) {
        match self {
            Self::Lengths(all) => {
                let own = all.get(first..).unwrap_or_default();
                lengths.iter_mut().zip(own).for_each(|(length, &it)| *length = max(it, 0.0));
            }
            Self::Millimetres(all) => {
                for (length, &it) in lengths.iter_mut().zip(all.get(first..).unwrap_or_default()) {
                    *length = f32::from(if it == u16::MAX { 0 } else { it }) * 1e-3;
                }
            }
        }
    }
}

macro_rules! readings_from {
    ($($number:ty => $kind:ident),*) => {$(
        impl<'r> From<&'r [$number]> for Readings<'r> {
            fn from(all: &'r [$number]) -> Self {
                Self::$kind(all)
            }
        }

        impl<'r, const N: usize> From<&'r [$number; N]> for Readings<'r> {
            fn from(all: &'r [$number; N]) -> Self {
                Self::$kind(all)
            }
        }

        #[cfg(feature = "alloc")]
        impl<'r> From<&'r alloc::vec::Vec<$number>> for Readings<'r> {
            fn from(all: &'r alloc::vec::Vec<$number>) -> Self {
                Self::$kind(all)
            }
        }
    )*};
}

readings_from!(f32 => Lengths, u16 => Millimetres);

/// How far a frame's readings can be trusted, and whose are to be left out.
#[derive(Clone, Copy)]
pub struct Sensing<'s> {
    error: f32,
    relative_error: f32,
    without: Option<(&'s dyn Occupant, f32)>,
}

impl<'s> Sensing<'s> {
    /// Readings that are never longer than the truth by more than `error`.
    pub fn new(error: f32) -> Result<Self, Error> {
        Ok(Self { error: error::size(error)?, relative_error: 0.0, without: None })
    }

    /// Adds this share of each reading to its error.
    pub fn with_relative_error(self, share: f32) -> Result<Self, Error> {
        Ok(Self { relative_error: error::size(share)?, ..self })
    }

    /// Keeps readings from marking cells if they end on `occupant`, to within their error and `padding`.
    /// They still free the space that they pass through, and nothing else is freed.
    pub fn without(self, occupant: &'s dyn Occupant, padding: f32) -> Result<Self, Error> {
        Ok(Self { without: Some((occupant, error::size(padding)?)), ..self })
    }

    /// How far a reading shows the space to be empty. The corner of a box can come between rays that are
    /// `spacing` radians apart, and be nearer than they are by as much as the gap between them.
    #[inline(always)]
    pub(super) fn empty_length(&self, reading: f32, spacing: f32) -> f32 {
        reading * max(1.0 - self.relative_error - spacing, 0.0) - self.error
    }

    pub(super) fn sieve(&self) -> Sieve<'_> {
        Sieve { sensing: self, last: None }
    }
}

impl core::fmt::Debug for Sensing<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Sensing")
            .field("error", &self.error)
            .field("relative_error", &self.relative_error)
            .finish_non_exhaustive()
    }
}

/// Tells the readings of obstacles from those of the occupant. Readings come in order, and a distance
/// changes no faster than the point moves, so the last distance settles most of them.
pub(super) struct Sieve<'s> {
    sensing: &'s Sensing<'s>,
    /// A point, its distance, and the limit that was given for that.
    last: Option<(Vec3, f32, f32)>,
}

impl Sieve<'_> {
    /// `stretch` is how far the point moves for each unit of its reading.
    #[inline(never)]
    pub fn is_obstacle(&mut self, point: Vec3, reading: f32, stretch: f32) -> bool {
        let Sensing { error, relative_error, without: Some((occupant, padding)) } = *self.sensing
        else {
            return true;
        };
        let tolerance = padding + (error + relative_error * reading) * stretch;
        if let Some((last, distance, limit)) = self.last {
            let moved = (point - last).length();
            if min(distance, limit) - moved > tolerance {
                return true;
            } else if distance <= limit && distance + moved <= tolerance {
                return false;
            }
        }
        // It is measured farther than it need be, to serve the next readings too.
        let limit = 2.0 * tolerance;
        let distance = occupant.distance(point, limit);
        self.last = Some((point, distance, limit));
        !(distance <= tolerance)
    }
}
