//! Several posed shapes as one.

use super::{Form, Placed, Shape, Slice, Summary};
use crate::bvh::{self, MAX_ITEMS, Node};
use crate::math::{Transform, max};
use crate::separation::Piecewise;
use crate::{Aabb, Error, Pose};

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

    /// The box around the part in the compound's frame.
    pub(crate) fn bounds(&self) -> Aabb {
        let frame: Transform = self.pose.transform();
        Placed { shape: &self.shape, frame, magnitude: 0.0 }.part_aabb(2.0 * frame.origin.abs_sum())
    }

    /// A box like [`Self::bounds`] that is quicker to find, and larger if the part is turned.
    pub(crate) fn loose_bounds(&self) -> Aabb {
        self.shape.form().bounds().transformed(&self.pose.transform())
    }
}

/// Names one of a compound's parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
// It holds the index plus one, so that an `Option` of it is no larger and a hit fits a cache line.
pub struct PartId(core::num::NonZeroU32);

impl PartId {
    #[inline]
    pub(crate) const fn new(index: u32) -> Self {
        Self(core::num::NonZeroU32::MIN.saturating_add(index))
    }

    /// The part's place in [`Compound::parts`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl core::fmt::Debug for PartId {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_tuple("PartId").field(&self.index()).finish()
    }
}

/// One or more posed shapes as one body. None of them may be a compound.
#[derive(Clone, Debug)]
pub struct Compound<'a> {
    parts: Slice<'a, Part<'a>>,
    /// Empty if the compound was given no storage for a tree.
    pub(crate) nodes: Slice<'a, Node>,
    pub(crate) summary: Summary,
    pub(super) piecewise: Piecewise,
}

impl<'a> Compound<'a> {
    /// A compound that owns its parts, and builds their tree on the heap.
    #[cfg(feature = "alloc")]
    pub fn new(parts: alloc::vec::Vec<Part<'a>>) -> Result<Self, Error> {
        let bare = Self::with_no_tree(parts.into())?;
        let nodes = bvh::build_owned(bare.parts.iter().map(Part::bounds))?;
        Ok(Self { nodes: nodes.into(), ..bare })
    }

    /// A compound that borrows its parts and has no tree. A query looks at each part, so for more
    /// than dozens use [`Self::borrowed_with_tree`].
    pub fn borrowed(parts: &'a [Part<'a>]) -> Result<Self, Error> {
        Self::with_no_tree(Slice::Borrowed(parts))
    }

    /// A compound that borrows its parts, and builds their tree in `storage`, [`Node::needed`] long.
    pub fn borrowed_with_tree(
        parts: &'a [Part<'a>],
        storage: &'a mut [Node],
    ) -> Result<Self, Error> {
        let bare = Self::borrowed(parts)?;
        let nodes = bvh::build(parts.iter().map(Part::bounds), storage)?;
        Ok(Self { nodes: Slice::Borrowed(nodes), ..bare })
    }

    /// The parts in the order given.
    #[inline]
    pub fn parts(&self) -> &[Part<'a>] {
        &self.parts
    }

    pub(crate) fn with_no_tree(parts: Slice<'a, Part<'a>>) -> Result<Self, Error> {
        if parts.is_empty() {
            return Err(Error::Degenerate);
        } else if parts.len() > MAX_ITEMS {
            return Err(Error::TooMany { limit: MAX_ITEMS });
        }
        let mut summary = Summary { bounds: Aabb::EMPTY, size: 0.0 };
        for part in parts.iter() {
            let form = part.shape.form();
            if let Form::Parts(_) = form {
                return Err(Error::NestedCompound);
            }
            summary.bounds = summary.bounds.union(&part.bounds());
            summary.size = max(form.size(), summary.size);
        }
        Ok(Self { parts, nodes: Slice::Borrowed(&[]), summary, piecewise: Piecewise::SOLVER })
    }
}
