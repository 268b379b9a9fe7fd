//! Why bulk work failed.

use alloc::string::String;
use core::fmt;

use crate::{Sensor, Vec3, View};

/// Why bulk work failed. After an error the output holds nothing of use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BulkError {
    /// The input was refused.
    Input(crate::Error),
    /// The output slice does not have one place for each ray or point.
    OutputLength {
        /// The number of rays or points.
        rays: usize,
        /// The length of the output.
        output: usize,
    },
    /// This path cannot run a shape that the user's own code defines.
    CustomShape,
    /// There is no GPU adapter to run on; the text says what was tried.
    NoAdapter(String),
    /// The scene or the boxes need a larger buffer than the device allows.
    TooLarge {
        /// The bytes needed.
        needed: u64,
        /// The bytes allowed.
        limit: u64,
    },
    /// The device was lost, ran out of memory or left work unfinished; the text says which.
    Device(String),
    /// This caster cannot leave a body out or see an environment.
    Unsupported,
}

impl fmt::Display for BulkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::OutputLength { rays, output } => {
                write!(f, "the output has {output} places for {rays} rays or points")
            }
            Self::CustomShape => f.write_str("custom shapes run only on the scalar and SIMD paths"),
            Self::NoAdapter(tried) => write!(f, "no GPU adapter: {tried}"),
            Self::TooLarge { needed, limit } => {
                write!(f, "a buffer of {needed} bytes is needed, and the device allows {limit}")
            }
            Self::Unsupported => {
                f.write_str("this caster cannot leave a body out or see an environment")
            }
            Self::Device(cause) => write!(f, "the GPU failed: {cause}"),
        }
    }
}

impl core::error::Error for BulkError {}

impl From<crate::Error> for BulkError {
    fn from(error: crate::Error) -> Self {
        Self::Input(error)
    }
}

/// Refuses an output that does not have one place for each ray.
pub fn check_output<T>(rays: usize, output: &[T]) -> Result<(), BulkError> {
    if output.len() == rays {
        Ok(())
    } else {
        Err(BulkError::OutputLength { rays, output: output.len() })
    }
}

/// Refuses points that are not finite, and an output that does not have one place for each.
pub fn check_points<T>(points: &[Vec3], output: &[T]) -> Result<(), BulkError> {
    points.iter().try_for_each(|point| point.finite().map(drop))?;
    check_output(points.len(), output)
}

/// The rays of all the views. If that overflows, no output is as long.
pub fn count_rays(sensor: &Sensor, views: &[View]) -> usize {
    sensor.ray_count().saturating_mul(views.len())
}
