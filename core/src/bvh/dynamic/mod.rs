//! A tree whose items come, go and move, in a slice with one slot for each item.
//!
//! An item joins the branch that it enlarges least. On the way back up, each node swaps subtrees
//! where that shrinks a box (Kensler, "Tree Rotations for Improving Bounding Volume Hierarchies",
//! 2008), within a limit on the difference in height that keeps the depth logarithmic.
//!
//! n items need n - 1 inner nodes, so each slot stores one beside its item; the two are unrelated.
//! The first slot's node is a header: its first branch is the root, and its second heads the list of
//! spare nodes.

#[cfg(feature = "alloc")]
pub(crate) mod whole;

use super::node::LEAF;
use super::{Branches, MAX_DEPTH, search};
use crate::Aabb;
use crate::budget::{Next, Searched, Work};

/// Sibling heights differ by at most this. A tree of height h then has at least N(h) = N(h - 1) +
/// N(h - 5) leaves, and N(`MAX_DEPTH`) is above `MAX_SLOTS`.
const IMBALANCE: u8 = 4;

/// A swap looks two levels down, so after this many unchanged nodes in a row nothing is new above.
const SETTLED: u32 = 3;

pub(crate) const MAX_SLOTS: usize = 1 << 25;

/// Marks an empty tree, and the end of the spare list.
const NONE: u32 = u32::MAX;

/// One of a node's two branches: twice the node's slot, plus the side.
type Place = u32;
const ROOT: Place = 0;
const SPARE: Place = 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    bounds: Aabb,
    /// `LEAF` and an item's slot, or a node's slot.
    target: u32,
}

/// An inner node holds the boxes of both its children, so that a step of a search reads one cache line.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(target_pointer_width = "64", repr(align(64)))]
struct InnerNode {
    branches: [Branch; 2],
    heights: [u8; 2],
    /// The branch that leads here.
    parent: Place,
}

#[derive(Clone, Debug)]
pub(crate) struct Slot<T> {
    node: InnerNode,
    /// The branch that leads to this slot's item.
    leaf: Place,
    pub value: T,
}

impl<T> Slot<T> {
    pub const fn new(value: T) -> Self {
        let unused = Branch { bounds: Aabb::EMPTY, target: NONE };
        Self {
            node: InnerNode { branches: [unused; 2], heights: [0; 2], parent: NONE },
            leaf: NONE,
            value,
        }
    }
}

/// A subtree, lifted out of its place.
#[derive(Clone, Copy)]
struct Subtree {
    branch: Branch,
    height: u8,
}

impl Subtree {
    #[cfg_attr(target_os = "none", inline(never))]
    fn joining(target: u32, [a, b]: [&Self; 2]) -> Self {
        let bounds = a.branch.bounds.union(&b.branch.bounds);
        Self { branch: Branch { bounds, target }, height: 1 + a.height.max(b.height) }
    }

    fn balances(&self, other: &Self) -> bool {
        self.height.abs_diff(other.height) <= IMBALANCE
    }
}

#[inline(always)]
fn branch<T>(slots: &[Slot<T>], place: Place) -> Option<&Branch> {
    Some(&slots.get(place as usize / 2)?.node.branches[place as usize % 2])
}

fn subtree<T>(slots: &[Slot<T>], place: Place) -> Option<Subtree> {
    let (node, side) = (&slots.get(place as usize / 2)?.node, place as usize % 2);
    Some(Subtree { branch: node.branches[side], height: node.heights[side] })
}

#[cfg_attr(target_os = "none", inline(never))]
fn both<T>(slots: &[Slot<T>], node: u32) -> Option<[Subtree; 2]> {
    Some([subtree(slots, 2 * node)?, subtree(slots, 2 * node + 1)?])
}

/// Puts `tree` at `place`, and points its link to its parent back at `place`.
#[cfg_attr(target_os = "none", inline(never))]
fn attach<T>(slots: &mut [Slot<T>], place: Place, tree: Subtree) -> Option<()> {
    let (node, side) = (&mut slots.get_mut(place as usize / 2)?.node, place as usize % 2);
    (node.branches[side], node.heights[side]) = (tree.branch, tree.height);
    let slot = slots.get_mut((tree.branch.target & !LEAF) as usize)?;
    *(if tree.height == 0 { &mut slot.leaf } else { &mut slot.node.parent }) = place;
    Some(())
}

fn target_mut<T>(slots: &mut [Slot<T>], place: Place) -> Option<&mut u32> {
    Some(&mut slots.get_mut(place as usize / 2)?.node.branches[place as usize % 2].target)
}

/// Makes a node spare. Call it once for each slot added after the first.
#[must_use]
pub(crate) fn release<T>(slots: &mut [Slot<T>], node: u32) -> Option<()> {
    slots.get_mut(node as usize)?.node.parent = core::mem::replace(target_mut(slots, SPARE)?, node);
    Some(())
}

/// The box that `item` was inserted with.
pub(crate) fn leaf_bounds<T>(slots: &[Slot<T>], item: u32) -> Option<&Aabb> {
    Some(&branch(slots, slots.get(item as usize)?.leaf)?.bounds)
}

/// The box around every item.
pub(crate) fn bounds<T>(slots: &[Slot<T>]) -> Option<Aabb> {
    Some(slots.root()?.bounds)
}

/// Adds the item in this slot. `None` means that the tree is corrupt, here and in `remove`.
#[must_use]
pub(crate) fn insert<T>(slots: &mut [Slot<T>], item: u32, bounds: Aabb) -> Option<()> {
    let leaf = Subtree { branch: Branch { bounds, target: LEAF | item }, height: 0 };
    if (&*slots).root().is_none() {
        return attach(slots, ROOT, leaf);
    }
    let place = best_sibling(slots, &bounds)?;
    let sibling = subtree(slots, place)?;
    let node = branch(slots, SPARE)?.target;
    let spare = &mut slots.get_mut(node as usize)?.node;
    *target_mut(slots, SPARE)? = core::mem::replace(&mut spare.parent, place);
    attach(slots, 2 * node, sibling)?;
    attach(slots, 2 * node + 1, leaf)?;
    refit(slots, node)
}

#[must_use]
pub(crate) fn remove<T>(slots: &mut [Slot<T>], item: u32) -> Option<()> {
    let place = slots.get(item as usize)?.leaf;
    if place == ROOT {
        *target_mut(slots, ROOT)? = NONE;
        return Some(());
    }
    let parent = slots.get(place as usize / 2)?.node.parent;
    attach(slots, parent, subtree(slots, place ^ 1)?)?;
    release(slots, place / 2)?;
    refit(slots, parent / 2)
}

/// Walks down to the subtree that a new leaf should be paired with.
fn best_sibling<T>(slots: &[Slot<T>], bounds: &Aabb) -> Option<Place> {
    let mut place = ROOT;
    for _ in 0..MAX_DEPTH {
        let here = subtree(slots, place)?;
        if here.height == 0 {
            break;
        }
        // The least area that going into a child can add, then how far away it is.
        let estimate = |child: &Subtree| {
            let old = &child.branch.bounds;
            let joined = old.union(bounds).area();
            let added =
                if child.height == 0 { joined } else { joined - old.area() + bounds.area() };
            (added, (old.center() - bounds.center()).length_squared())
        };
        let [first, second] = both(slots, here.branch.target)?;
        let (first, second) = (estimate(&first), estimate(&second));
        let (side, added) = if second < first { (1, second.0) } else { (0, first.0) };
        if here.height <= IMBALANCE && here.branch.bounds.area() < added {
            break;
        }
        place = 2 * here.branch.target + side;
    }
    Some(place)
}

/// Improves and refits each node from `node` up to the root.
fn refit<T>(slots: &mut [Slot<T>], mut node: u32) -> Option<()> {
    let mut unchanged = 0;
    for _ in 0..=MAX_DEPTH {
        if node == 0 || unchanged == SETTLED {
            break;
        }
        let parent = slots.get(node as usize)?.node.parent;
        let old = subtree(slots, parent)?;
        if let Some(places) = best_swap(slots, node, old.height) {
            swap(slots, node, places)?;
        }
        let new = Subtree::joining(node, both(slots, node)?.each_ref());
        attach(slots, parent, new)?;
        unchanged = if (new.branch.bounds, new.height) == (old.branch.bounds, old.height) {
            unchanged + 1
        } else {
            0
        };
        node = parent / 2;
    }
    Some(())
}

/// Exchanges two subtrees below `node`, and refits the nodes between.
fn swap<T>(slots: &mut [Slot<T>], node: u32, [a, b]: [Place; 2]) -> Option<()> {
    let (at_a, at_b) = (subtree(slots, a)?, subtree(slots, b)?);
    attach(slots, a, at_b)?;
    attach(slots, b, at_a)?;
    for lower in [a / 2, b / 2].into_iter().filter(|&lower| lower != node) {
        let parent = slots.get(lower as usize)?.node.parent;
        attach(slots, parent, Subtree::joining(lower, both(slots, lower)?.each_ref()))?;
    }
    Some(())
}

/// The exchange below `node` that saves most area, of those that leave it balanced and within one
/// level of the height it had. If it is out of balance, lifting the tallest grandchild qualifies.
fn best_swap<T>(slots: &[Slot<T>], node: u32, old_height: u8) -> Option<[Place; 2]> {
    let children = both(slots, node)?;
    let below =
        |child: &Subtree| if child.height == 0 { None } else { both(slots, child.branch.target) };
    let grandchildren = [below(&children[0]), below(&children[1])];
    let must = !children[0].balances(&children[1]);
    let (mut most, mut best) = (0.0, None);
    let mut consider = |new: [&Subtree; 2], saved: f32, places: [Place; 2]| {
        let height = 1 + new[0].height.max(new[1].height);
        let allowed = new[0].balances(new[1]) && height.abs_diff(old_height) <= 1;
        if allowed && (saved > most || (must && best.is_none())) {
            (most, best) = (saved, Some(places));
        }
    };
    let area = |tree: &Subtree| tree.branch.bounds.area();
    for (side, lifted_side) in (0..4usize).map(|choice| (choice / 2 % 2, choice % 2)) {
        let (Some(pair), opened, sunk) =
            (&grandchildren[side], &children[side], &children[1 - side])
        else {
            continue;
        };
        let (lifted, kept) = (&pair[lifted_side], &pair[1 - lifted_side]);
        let lifted_place = 2 * opened.branch.target + lifted_side as u32;
        if kept.balances(sunk) {
            let joined = Subtree::joining(NONE, [kept, sunk]);
            consider(
                [lifted, &joined],
                area(opened) - area(&joined),
                [lifted_place, 2 * node + 1 - side as u32],
            );
        }
        if let (0, Some([cousin, other])) = (side, &grandchildren[1])
            && kept.balances(cousin)
            && lifted.balances(other)
        {
            let new =
                [Subtree::joining(NONE, [kept, cousin]), Subtree::joining(NONE, [lifted, other])];
            let saved = area(opened) + area(sunk) - area(&new[0]) - area(&new[1]);
            consider(new.each_ref(), saved, [lifted_place, 2 * sunk.branch.target]);
        }
    }
    best
}

impl<'s, T> Branches for &'s [Slot<T>] {
    type Place = &'s Branch;

    #[inline]
    fn root(&self) -> Option<&'s Branch> {
        branch(self, ROOT).filter(|root| root.target != NONE)
    }

    /// A leaf's target is beyond every slot.
    #[inline(always)]
    fn children(&self, branch: &Branch) -> Option<[&'s Branch; 2]> {
        Some(self.get(branch.target as usize)?.node.branches.each_ref())
    }
}

/// Visits the slots whose boxes cost no more than the limit, cheapest branch first.
#[inline]
pub(crate) fn search_items<T>(
    slots: &[Slot<T>],
    limit: f32,
    work: Work,
    cost: impl Fn(&Aabb) -> f32,
    mut visit: impl FnMut(u32, f32) -> Next,
) -> Searched {
    search::<_, MAX_DEPTH>(
        &slots,
        limit,
        work,
        #[inline(always)]
        |branch| {
            // Reading ahead starts the next level on its way from memory while this box is tested.
            #[cfg(target_pointer_width = "64")]
            core::hint::black_box(
                slots.get((branch.target & !LEAF) as usize).map_or(0, |slot| slot.node.parent),
            );
            cost(&branch.bounds)
        },
        |branch, limit| visit(branch.target & !LEAF, limit),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Vec3;

    #[test]
    fn the_most_slots_fit_the_search_stack() {
        let mut fewest = [1u64; MAX_DEPTH + 1];
        for height in 1..=MAX_DEPTH {
            fewest[height] =
                fewest[height - 1] + fewest[height.saturating_sub(1 + IMBALANCE as usize)];
        }
        assert!(fewest[MAX_DEPTH] > MAX_SLOTS as u64);
    }

    #[test]
    fn sorted_nested_and_identical_boxes_stay_balanced() {
        const COUNT: u32 = 500;
        let layouts: [fn(f32) -> Aabb; 3] = [
            |i| Aabb::point(Vec3::X * i).padded(Vec3::splat(0.4)),
            |i| Aabb::ORIGIN.padded(Vec3::splat(i * i * i * i * 1e20)),
            |_| Aabb::ORIGIN,
        ];
        for layout in layouts {
            let mut slots = [const { Slot::new(()) }; COUNT as usize];
            (1..COUNT).for_each(|node| release(&mut slots, node).unwrap());
            (0..COUNT).for_each(|item| insert(&mut slots, item, layout(item as f32)).unwrap());
            for item in (0..2 * COUNT).map(|step| step * 7 % COUNT) {
                remove(&mut slots, item).unwrap();
                insert(&mut slots, item, layout((COUNT - item) as f32)).unwrap();
                for node in 1..COUNT {
                    let [a, b] = both(&slots, node).unwrap();
                    let above = subtree(&slots, slots[node as usize].node.parent).unwrap();
                    assert!(a.balances(&b));
                    assert_eq!(above.height, 1 + a.height.max(b.height));
                    assert_eq!(above.branch.bounds, a.branch.bounds.union(&b.branch.bounds));
                }
            }
        }
    }
}
