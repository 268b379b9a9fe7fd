//! Refitting and rebuilding the whole tree, for when most of its items move or are new.

use alloc::{vec, vec::Vec};

use super::{
    Branch, LEAF, NONE, Place, ROOT, SPARE, Slot, Subtree, attach, both, release, target_mut,
};
use crate::Aabb;

/// The mean of the logarithms of the inner nodes' areas. Unlike their sum, it is not ruled by a few
/// huge boxes, such as those around a floor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Looseness(u32);

impl Looseness {
    /// Any tree is much worse than this.
    pub const UNKNOWN: Self = Self(0);

    /// Whether the typical box has twice the area that it had.
    pub fn is_much_worse_than(self, built: Self) -> bool {
        // A float's bits are close to its logarithm, and doubling it adds one to the exponent.
        self.0 > built.0 + (1 << (f32::MANTISSA_DIGITS - 1))
    }
}

/// Changes an item's box and none above it; `refit` must follow.
#[inline]
#[must_use]
pub(crate) fn set_leaf<T>(slots: &mut [Slot<T>], item: u32, bounds: Aabb) -> Option<()> {
    let place = slots.get(item as usize)?.leaf as usize;
    slots.get_mut(place / 2)?.node.branches[place % 2].bounds = bounds;
    Some(())
}

/// Works out every inner box and height from the leaves.
pub(crate) fn refit<T>(slots: &mut [Slot<T>]) -> Option<Looseness> {
    // Level by level, so that the reads of one level need not wait for one another.
    let is_inner = |target: &u32| target & LEAF == 0;
    let mut nodes = Vec::with_capacity(slots.len());
    nodes.extend(Some(slots.first()?.node.branches[ROOT as usize].target).filter(is_inner));
    for index in 0..slots.len() {
        let Some(&node) = nodes.get(index) else { break };
        let targets = slots.get(node as usize)?.node.branches.map(|branch| branch.target);
        nodes.extend(targets.into_iter().filter(is_inner));
    }
    let mut logarithms = 0;
    for &node in nodes.iter().rev() {
        let joined = Subtree::joining(node, both(slots, node)?.each_ref());
        logarithms += u64::from(joined.branch.bounds.area().abs().to_bits());
        attach(slots, slots.get(node as usize)?.node.parent, joined)?;
    }
    Some(Looseness((logarithms / nodes.len().max(1) as u64) as u32))
}

/// Replaces the tree with one over `items`, each a box and a slot. Every node is split at the median
/// of its longest axis, so the tree is balanced as later edits need it to be.
pub(crate) fn rebuild<T>(slots: &mut [Slot<T>], items: &mut [(Aabb, u32)]) -> Option<Looseness> {
    if items.is_empty() {
        return Some(Looseness::UNKNOWN);
    }
    *target_mut(slots, SPARE)? = NONE;
    (items.len()..slots.len()).try_for_each(|node| release(slots, node as u32))?;
    let mut next_node = 1;
    let mut waiting: Vec<(Place, _)> = vec![(ROOT, items)];
    while let Some((place, items)) = waiting.pop() {
        if let [(bounds, item)] = *items {
            attach(
                slots,
                place,
                Subtree { branch: Branch { bounds, target: LEAF | item }, height: 0 },
            )?;
            continue;
        }
        let (node, middle) = (next_node, items.len() / 2);
        next_node += 1;
        attach(
            slots,
            place,
            Subtree { branch: Branch { bounds: Aabb::EMPTY, target: node }, height: 1 },
        )?;
        // A few dozen centres are enough to find the longest axis.
        let sample = items.iter().step_by(1 + items.len() / 32);
        let centers =
            sample.fold(Aabb::EMPTY, |all, (bounds, _)| all.union(&Aabb::point(bounds.center())));
        let axis = centers.half_extents().max_axis();
        let along = |(bounds, _): &(Aabb, u32)| 0.5 * bounds.min[axis] + 0.5 * bounds.max[axis];
        items.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
        let (first, second) = items.split_at_mut(middle);
        waiting.extend([(2 * node + 1, second), (2 * node, first)]);
    }
    refit(slots)
}
