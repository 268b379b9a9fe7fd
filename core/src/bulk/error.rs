//! Why bulk work failed.

use alloc::string::String;
use core::fmt;

/// Why bulk work failed. After an error the output holds nothing of use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BulkError {
    /// The input was refused.
    Input(crate::Error),
    /// The output slice does not have one place for each ray.
    OutputLength {
        /// The number of rays.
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
}

impl fmt::Display for BulkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::OutputLength { rays, output } => {
                write!(f, "the output has {output} places for {rays} rays")
            }
            Self::CustomShape => f.write_str("custom shapes run only on the scalar and SIMD paths"),
            Self::NoAdapter(tried) => write!(f, "no GPU adapter: {tried}"),
            Self::TooLarge { needed, limit } => {
                write!(f, "a buffer of {needed} bytes is needed, and the device allows {limit}")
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
