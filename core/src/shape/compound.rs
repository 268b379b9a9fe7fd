//! Several posed shapes as one.

use super::{Shape, Slice};
use crate::{Error, Pose};

/// A shape, posed in a compound's frame.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub(crate) shape: Shape<'a>,
    pub(crate) pose: Pose,
}

impl<'a> Part<'a> {
    /// A shape with its local origin at `pose`.
    pub fn new(shape: impl Into<Shape<'a>>, pose: Pose) -> Self {
        Self { shape: shape.into(), pose }
    }

    /// The shape.
    pub const fn shape(&self) -> &Shape<'a> {
        &self.shape
    }

    /// Where the shape is in the compound's frame.
    pub const fn pose(&self) -> Pose {
        self.pose
    }
}

/// One or more posed shapes as one body. A query looks at each part, so keep them to dozens.
#[derive(Clone, Debug)]
pub struct Compound<'a> {
    pub(crate) parts: Slice<'a, Part<'a>>,
}

impl<'a> Compound<'a> {
    /// A compound that owns its parts, none of which may be a compound.
    #[cfg(feature = "alloc")]
    pub fn new(parts: alloc::vec::Vec<Part<'a>>) -> Result<Self, Error> {
        Self::checked(parts.into())
    }

    /// A compound that borrows its parts, none of which may be a compound.
    pub fn borrowed(parts: &'a [Part<'a>]) -> Result<Self, Error> {
        Self::checked(Slice::Borrowed(parts))
    }

    /// The parts in the order given.
    #[inline]
    pub fn parts(&self) -> &[Part<'a>] {
        &self.parts
    }

    fn checked(parts: Slice<'a, Part<'a>>) -> Result<Self, Error> {
        if parts.is_empty() {
            Err(Error::Degenerate)
        } else if parts.iter().any(|part| matches!(part.shape, Shape::Compound(_))) {
            Err(Error::NestedCompound)
        } else {
            Ok(Self { parts })
        }
    }
}
