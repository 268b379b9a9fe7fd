//! A compound that is read in place from a model file.

use super::stored::{CompoundRecord, File, PartRecord};
use super::{Part, Summary};
use crate::bvh::{Node, Tree};
use crate::separation::Piecewise;
use crate::volume::Aabb;

/// A compound in a [model file](crate::model). It answers every query as the
/// [`Compound`](crate::Compound) that was baked does, and takes no memory for its parts.
#[derive(Clone, Copy)]
pub struct BakedCompound<'a> {
    pub(crate) file: File<'a>,
    records: &'a [PartRecord],
    nodes: &'a [Node],
    size: f32,
    pub(super) piecewise: Piecewise,
}

impl<'a> BakedCompound<'a> {
    /// The parts in the order given. Each borrows its data from the file.
    pub fn parts(&self) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let compound = *self;
        (0..self.tree().count).map_while(move |index| compound.part(index))
    }

    pub(crate) fn new(file: File<'a>, record: &CompoundRecord) -> Option<Self> {
        let (records, nodes) = (file.list(record.parts)?, file.list(record.nodes)?);
        Some(Self { file, records, nodes, size: record.size, piecewise: file.piecewise? })
    }

    pub(crate) fn part(&self, index: u32) -> Option<Part<'a>> {
        let record = self.records.get(index as usize)?;
        Some(Part { shape: self.file.shape(&record.shape)?, pose: record.pose() })
    }

    #[inline]
    pub(crate) fn tree(&self) -> Tree<'a> {
        Tree::new(self.nodes, self.records.len())
    }

    pub(super) fn summary(&self) -> Summary {
        let bounds = self.nodes.first().map_or(Aabb::EVERYWHERE, |root| *root.bounds());
        Summary { bounds, size: self.size }
    }
}

impl core::fmt::Debug for BakedCompound<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("BakedCompound").field("parts", &self.records.len()).finish_non_exhaustive()
    }
}
