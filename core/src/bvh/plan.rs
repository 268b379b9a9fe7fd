//! Chooses the nodes of a binary tree that a wide one keeps, so that their boxes have the least area in
//! all (Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide
//! BVHs", 2017). A ray's steps are in proportion to that area.

use alloc::{vec, vec::Vec};
use core::hint::select_unpredictable;

use super::Node;
use crate::math::{Quad, min, power_of_two_below};

/// A subtree that fits a leaf is still divided among spare lanes, if its box has this share of the root's
/// area. Dividing smaller ones would take much memory and save few steps.
const LARGE_LEAF: f32 = 1.0 / 128.0;

/// Added to each area, so that fewer nodes win among boxes that have none.
const LEAST_AREA: f32 = 1e-12;

/// A node of the binary tree that the wide one may keep. Its first child is the next part.
#[derive(Clone, Copy)]
struct Part {
    /// The least area of all its boxes if it is given one lane, two lanes, and so on.
    areas: [f32; 8],
    place: u32,
    /// Its second child; 0 if it is never divided.
    second: u32,
}

/// Part 0 is the root.
pub(super) struct Plan<const N: usize>(Vec<Part>);

impl<const N: usize> Plan<N> {
    pub fn new(nodes: &[Node], leaf_size: u32) -> Self {
        // Areas are taken relative to the root, so that sizes of 1e30 or 1e-30 compare as well as any.
        let shrink = 0.5 / power_of_two_below(nodes[0].bounds.half_extents().max_element());
        let area = |node: &Node| {
            let size = node.bounds.half_extents() * shrink;
            min(size.x * (size.y + size.z) + size.y * size.z, 1e6) + LEAST_AREA
        };
        let (large, mut place) = (LARGE_LEAF * area(&nodes[0]), 0);
        let mut parts = Vec::with_capacity(2 * nodes.len() / (leaf_size as usize + 1) + 1);
        while let Some(node) = nodes.get(place) {
            let (area, count) = (area(node), node.count());
            let may_divide = (count > leaf_size) | ((count > 1) & (area > large));
            parts.push(Part { areas: [area; 8], place: place as u32, second: may_divide.into() });
            place += select_unpredictable(may_divide, 1, Node::needed(count as usize));
        }
        // Going backwards meets both subtrees of a node just before it, so their roots are on top.
        let mut roots = vec![];
        for index in (0..parts.len()).rev() {
            if parts[index].second != 0 {
                let (first, second) = (roots.pop().unwrap_or(0), roots.pop().unwrap_or(0));
                let divided =
                    least_sums(&parts[first as usize].areas, &parts[second as usize].areas);
                let part = &mut parts[index];
                let is_node = nodes[part.place as usize].count() > leaf_size;
                let whole = part.areas[0] + if is_node { divided[N - 1] } else { 0.0 };
                (part.areas, part.second) = (divided.map(|divided| min(divided, whole)), second);
            }
            roots.push(index as u32);
        }
        Self(parts)
    }

    /// Where a part is in the binary tree.
    #[inline(always)]
    pub fn place(&self, part: usize) -> usize {
        self.0[part].place as usize
    }

    /// The children of a part that is given these lanes, and the lanes of each. `None` if it is best
    /// kept whole. One that is given all `N` is always divided.
    #[inline(always)]
    pub fn divide(&self, part: usize, lanes: usize) -> Option<[(usize, usize); 2]> {
        let Part { areas, second, .. } = &self.0[part];
        if lanes < N && !(areas[lanes - 1] < areas[0]) {
            return None;
        }
        let (first, second) = (part + 1, *second as usize);
        let (of_first, of_second) = (&self.0[first].areas, &self.0[second].areas);
        let (mut least, mut best) = (f32::INFINITY, 1);
        for share in 1..lanes {
            let area = of_first[share - 1] + of_second[lanes - share - 1];
            (least, best) = (min(area, least), select_unpredictable(area < least, share, best));
        }
        Some([(first, best), (second, lanes - best)])
    }
}

/// For each number of lanes, the least area of two parts that share them. One lane cannot be shared.
#[inline(always)]
fn least_sums(first: &[f32; 8], second: &[f32; 8]) -> [f32; 8] {
    let mut least = [Quad::splat(f32::INFINITY); 2];
    for share in 1..8 {
        for (half, least) in least.iter_mut().enumerate() {
            let others = core::array::from_fn(|lane| {
                (4 * half + lane).checked_sub(share).map_or(f32::INFINITY, |index| second[index])
            });
            *least = least.min(Quad::splat(first[share - 1]) + Quad::new(others));
        }
    }
    bytemuck::must_cast(least.map(Quad::to_array))
}
