//! Binary trees of boxes: one built once for meshes, one kept up to date for moving bodies.

mod build;
#[cfg(feature = "alloc")]
mod collapse;
pub(crate) mod dynamic;
mod search;

pub use build::build;
#[cfg(feature = "alloc")]
pub use build::build_owned;
#[cfg(feature = "alloc")]
pub use collapse::collapse;
pub use search::STEEPEST;
pub(crate) use search::{MISS, Next, RayProbe, Tree, overlap_cost, search};

use crate::Aabb;

/// No leaf lies deeper than this, so a search needs no longer a stack.
pub const MAX_DEPTH: usize = 64;

/// The most triangles in a mesh, or boxes in a broad phase. Nodes then take 7.5 GB.
pub const MAX_ITEMS: usize = 1 << 27;

const LEAF: u32 = 1 << 31;

/// Storage for the tree of a mesh or of the broad phase: fill an array with [`Node::EMPTY`], [`Node::needed`] long.
//
// Nodes lie depth first with one item to a leaf. The first child follows its parent, and a subtree
// of k items takes 2k - 1 nodes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Node {
    bounds: Aabb,
    /// `LEAF` and an item, or the number of items below.
    link: u32,
}

impl Node {
    /// A node not yet used.
    pub const EMPTY: Self = Self { bounds: Aabb::ORIGIN, link: LEAF };

    /// How many nodes a tree over this many triangles or boxes takes.
    pub const fn needed(items: usize) -> usize {
        items.saturating_mul(2).saturating_sub(1)
    }

    #[doc(hidden)]
    #[inline]
    pub const fn bounds(&self) -> &Aabb {
        &self.bounds
    }

    /// The item, if this is a leaf.
    #[doc(hidden)]
    #[inline]
    pub const fn item(&self) -> Option<u32> {
        if self.link & LEAF != 0 { Some(self.link & !LEAF) } else { None }
    }

    /// The number of items at or below this node.
    #[doc(hidden)]
    #[inline]
    pub const fn count(&self) -> u32 {
        if self.link & LEAF != 0 { 1 } else { self.link }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Tree for [Node] {
    type Place = u32;

    #[inline]
    fn root(&self) -> Option<u32> {
        (!self.is_empty()).then_some(0)
    }

    #[inline]
    fn children(&self, place: u32) -> Option<[u32; 2]> {
        if self.get(place as usize)?.item().is_some() {
            return None;
        }
        Some([place + 1, place + 2 * self.get(place as usize + 1)?.count()])
    }
}

/// Visits the items whose boxes cost no more than the limit, cheapest branch first.
#[inline]
pub(crate) fn search_items(
    nodes: &[Node],
    limit: f32,
    cost: impl Fn(&Aabb) -> f32,
    mut visit: impl FnMut(u32, f32) -> Next,
) {
    search::<_, MAX_DEPTH>(
        nodes,
        limit,
        |place| nodes.get(place as usize).map_or(MISS, |node| cost(&node.bounds)),
        |place, limit| visit(nodes.get(place as usize)?.item()?, limit),
    );
}
