//! A node of a tree that is built once, and how such nodes are laid out.
//!
//! Nodes lie in depth-first order. A subtree with k leaves takes 2k - 1 nodes, so the first child
//! directly follows its parent, and the second follows the first child's subtree. Model files store
//! nodes as they are, so this layout is part of that format.

use core::ops::Range;

use crate::Aabb;

/// No leaf lies deeper than this, so a search needs no longer a stack.
pub const MAX_DEPTH: usize = 64;

/// The bits of a leaf's link that hold its first item.
const ITEM_BITS: u32 = 27;

/// The most triangles in a mesh, or boxes in a broad phase. Nodes then take 7.5 GB.
pub const MAX_ITEMS: usize = 1 << ITEM_BITS;

/// The most items in one leaf: four bits lie between the first item and the `LEAF` flag.
#[cfg(feature = "alloc")]
pub(crate) const LONGEST_RUN: u32 = 16;

pub(super) const LEAF: u32 = 1 << 31;

/// Storage for the tree of a shape or of the broad phase: fill an array with [`Node::EMPTY`], [`Node::needed`] long.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Node {
    pub(super) bounds: Aabb,
    /// For an inner node, the number of leaves below it. For a leaf, `LEAF`, then the length of its
    /// run of items less one, then the first item of the run.
    pub(super) link: u32,
}

// SAFETY: a node is `repr(C)` and holds six `f32`s and a `u32`, so it has no padding and any bits
// are valid. Deriving this would need `Aabb` to be `Pod`, and users could then forge boxes.
#[allow(unsafe_code)]
unsafe impl bytemuck::Pod for Node {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl bytemuck::Zeroable for Node {}

impl Node {
    /// A node not yet used.
    pub const EMPTY: Self = Self { bounds: Aabb::ORIGIN, link: LEAF };

    /// How many nodes a tree over this many triangles, parts or boxes takes.
    pub const fn needed(items: usize) -> usize {
        items.saturating_mul(2).saturating_sub(1)
    }

    /// A leaf that holds the `len` items from `first` on.
    #[inline]
    pub(crate) const fn leaf(bounds: Aabb, first: u32, len: u32) -> Self {
        Self { bounds, link: LEAF | (len - 1) << ITEM_BITS | first }
    }

    /// An inner node, whose box and count `fill_inner_nodes` works out later.
    pub(super) const INNER: Self = Self { link: 0, ..Self::EMPTY };

    #[doc(hidden)]
    #[inline]
    pub const fn bounds(&self) -> &Aabb {
        &self.bounds
    }

    /// The item, if this is a leaf of a tree that has one item in each leaf.
    #[doc(hidden)]
    #[inline]
    pub const fn item(&self) -> Option<u32> {
        if self.link & LEAF != 0 { Some(self.link & !LEAF) } else { None }
    }

    /// The number of leaves at or below this node.
    #[doc(hidden)]
    #[inline]
    pub const fn count(&self) -> u32 {
        if self.link & LEAF != 0 { 1 } else { self.link }
    }

    /// The run of items, if this is a leaf.
    #[inline]
    pub(super) fn run(&self) -> Option<Range<u32>> {
        let packed = self.item()?;
        let first = packed % MAX_ITEMS as u32;
        Some(first..first + (packed >> ITEM_BITS) + 1)
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// The places of a node's two children; `None` for a leaf, or if there is no such node.
#[inline]
pub fn children(nodes: &[Node], place: u32) -> Option<[u32; 2]> {
    if nodes.get(place as usize)?.item().is_some() {
        return None;
    }
    Some([place + 1, place.wrapping_add(2 * nodes.get(place as usize + 1)?.count())])
}

/// The node at `place` and all below it, which are a tree of their own.
#[cfg(feature = "alloc")]
#[inline]
pub fn subtree(nodes: &[Node], place: u32) -> &[Node] {
    let rest = &nodes[place as usize..];
    &rest[..Node::needed(rest[0].count() as usize)]
}

/// The tree whose nodes, in depth-first order, are a leaf for each box and an inner node for each
/// `None`. The leaves' items are numbered in that order.
#[cfg(feature = "alloc")]
pub(crate) fn from_leaves(boxes: &[Option<Aabb>]) -> Option<alloc::vec::Vec<Node>> {
    let mut items = 0..;
    let node = |bounds: &Option<Aabb>| match *bounds {
        Some(bounds) => Some(Node::leaf(bounds, items.next()?, 1)),
        None => Some(Node::INNER),
    };
    let mut nodes: alloc::vec::Vec<_> = boxes.iter().map(node).collect::<Option<_>>()?;
    fill_inner_nodes(&mut nodes).map(|()| nodes)
}

/// Works out the box and the count of each inner node from the leaves.
pub(super) fn fill_inner_nodes(nodes: &mut [Node]) -> Option<()> {
    // Children come after their parent, so going backwards meets them first.
    (0..nodes.len() as u32).rev().try_for_each(|place| fill_inner_node(nodes, place))
}

/// Works out the box and the count of one node from its children, if it has any.
#[inline(always)]
pub(super) fn fill_inner_node(nodes: &mut [Node], place: u32) -> Option<()> {
    if let Some([first, second]) = children(nodes, place) {
        let (first, second) = (nodes.get(first as usize)?, nodes.get(second as usize)?);
        let (bounds, link) = (first.bounds.union(&second.bounds), first.count() + second.count());
        *nodes.get_mut(place as usize)? = Node { bounds, link };
    }
    Some(())
}

/// Whether a run of `count` items at `depth` must be halved from here on to stay within `MAX_DEPTH`.
pub(super) fn must_halve(count: u32, depth: u32) -> bool {
    depth + count.next_power_of_two().trailing_zeros() >= MAX_DEPTH as u32
}
