//! Packs a binary tree into nodes of four boxes in 64 bytes.
//!
//! A node's boxes lie on a grid of 255 cells a side, one byte for each face, rounded outward
//! (Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide
//! BVHs", 2017). Its four words are the grid's corner, the low faces, the high faces and the links.
//! The first three each end with a cell's size along one axis.

use standoff_core::internal::collapse;
use standoff_core::{Aabb, Axis, Node};

/// A `vec4<u32>`, the unit that the scene's buffers are counted in.
pub(super) type Word = [u32; 4];

/// Links to nothing.
pub(super) const NONE: u32 = u32::MAX;
pub(super) const WIDTH: usize = 4;
const NODE_WORDS: usize = 4;
const CELLS: f64 = 255.0;

/// Appends `tree` to `words`, which will lie from `base` on, and returns the link to its root.
///
/// `leaf` is given each subtree of up to `leaf_size` items, and returns a link to it.
pub(super) fn pack(
    tree: &[Node],
    leaf_size: u32,
    (words, base): (&mut Vec<Word>, usize),
    leaf: &mut impl FnMut(&[Node]) -> u32,
) -> u32 {
    let Some(root) = tree.first() else { return NONE };
    if root.count() <= leaf_size {
        return leaf(tree);
    }
    let at = words.len();
    words.extend([[NONE; 4]; NODE_WORDS]);
    let (children, count) = collapse::<WIDTH>(tree, 0, leaf_size);
    let children = children[..count].iter().map(|&place| {
        let rest = &tree[place as usize..];
        &rest[..Node::needed(rest[0].count() as usize)]
    });
    let grid = quantize(root.bounds(), children.clone().map(|child| child[0].bounds()));
    words[at..at + grid.len()].copy_from_slice(&grid);
    for (lane, child) in children.enumerate() {
        // The recursion is no deeper than the tree, which is at most `MAX_DEPTH`.
        words[at + grid.len()][lane] = pack(child, leaf_size, (words, base), leaf);
    }
    (base + at) as u32
}

fn quantize<'b>(whole: &Aabb, parts: impl Iterator<Item = &'b Aabb> + Clone) -> [Word; 3] {
    let [x, y, z] = Axis::ALL.map(|axis| {
        let faces = |aabb: &Aabb| [aabb.min()[axis], aabb.max()[axis]].map(f64::from);
        let [start, end] = faces(whole);
        let cell = (((end - start) / CELLS) as f32).next_up().max(f32::MIN_POSITIVE);
        let (mut lows, mut highs) = ([0; WIDTH], [0; WIDTH]);
        for (lane, part) in parts.clone().enumerate() {
            let [low, high] = faces(part).map(|face| (face - start) / f64::from(cell));
            (lows[lane], highs[lane]) = (low as u8, high.ceil() as u8);
        }
        let corner = whole.min()[axis].to_bits();
        ([corner, u32::from_le_bytes(lows), u32::from_le_bytes(highs)], cell.to_bits())
    });
    [0, 1, 2].map(|word| [x.0[word], y.0[word], z.0[word], [x.1, y.1, z.1][word]])
}
