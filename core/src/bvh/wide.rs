//! Gathers a binary tree into nodes of `N` boxes, for the paths that test several boxes at once.

use alloc::{vec, vec::Vec};
use core::array::from_fn;

use super::plan::Plan;
use super::{Node, subtree};
use crate::{Aabb, Vec3};

/// Leads to a node, by its index, or to a leaf. A leaf's link is [`FIRST_LEAF`] or more.
pub type Link = u32;

/// No node has an index this high.
pub const FIRST_LEAF: Link = 1 << 30;

/// The link of an unused lane, and the root of an empty tree.
pub const NO_LINK: Link = u32::MAX;

/// Up to `N` boxes, one in each *lane*. `N` is at most 8.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub struct WideNode<const N: usize> {
    /// The low and the high plane on X, then on Y and Z. An unused lane is inside out, so that no
    /// test passes it.
    pub planes: [[f32; N]; 6],
    /// What is in each box.
    pub children: [Link; N],
    /// For each [`octant`], the lanes from farthest to nearest, four bits each. Looking the order up
    /// is cheaper than sorting (Fuetterling et al., "Accelerated Single Ray Tracing for Wide Vector
    /// Units", 2017).
    pub orders: [u32; 8],
}

/// One bit for each axis along which `direction` runs backwards.
#[inline(always)]
pub fn octant(direction: Vec3) -> usize {
    let backwards = |coordinate: f32| usize::from(coordinate.is_sign_negative());
    backwards(direction.x) | backwards(direction.y) << 1 | backwards(direction.z) << 2
}

impl<const N: usize> WideNode<N> {
    pub(crate) const UNUSED: Self = {
        let (low, high) = ([f32::MAX; N], [f32::MIN; N]);
        Self { planes: [low, high, low, high, low, high], children: [NO_LINK; N], orders: [0; 8] }
    };

    /// The lanes in use, with their links.
    #[inline]
    pub fn used(&self) -> impl Iterator<Item = (usize, Link)> + Clone + use<N> {
        self.children.into_iter().enumerate().filter(|&(_, link)| link != NO_LINK)
    }

    /// One lane's box.
    #[inline]
    pub fn bounds(&self, lane: usize) -> Aabb {
        let plane = |index: usize| self.planes[index][lane];
        Aabb {
            min: Vec3::new(plane(0), plane(2), plane(4)),
            max: Vec3::new(plane(1), plane(3), plane(5)),
        }
    }

    /// Sets one lane's box.
    #[inline]
    pub fn set_bounds(&mut self, lane: usize, &Aabb { min, max }: &Aabb) {
        for (planes, plane) in
            self.planes.iter_mut().zip([min.x, max.x, min.y, max.y, min.z, max.z])
        {
            planes[lane] = plane;
        }
    }

    /// The box around all the lanes.
    #[inline]
    pub fn whole(&self) -> Aabb {
        (1..N).fold(self.bounds(0), |whole, lane| whole.union(&self.bounds(lane)))
    }

    /// Works out `orders` from the boxes' centres, for a node that came from no binary tree.
    pub(crate) fn reorder(&mut self) {
        let centers: [Vec3; N] = from_fn(|lane| self.bounds(lane).center());
        self.orders = from_fn(|octant| {
            let backwards =
                Vec3::from([1, 2, 4].map(|bit| if octant & bit == 0 { -1.0 } else { 1.0 }));
            let nearness = centers.map(|center| center.dot(backwards));
            let mut lanes: [usize; N] = from_fn(|lane| lane);
            lanes.sort_unstable_by(|&a, &b| nearness[a].total_cmp(&nearness[b]));
            lanes.iter().rev().fold(0, |order, &lane| order << 4 | lane as u32)
        });
    }
}

/// A tree that [`gather`] has made.
#[derive(Clone, Copy, Debug)]
pub struct Gathered {
    /// The link to its root.
    pub root: Link,
    /// The most nodes on the way to a leaf.
    pub depth: usize,
}

/// Adds `binary` to `nodes`, using the places in `spare` first. With none, every node comes before
/// its children. `leaf` is given each subtree of up to `leaf_size` items, and returns a link to it.
pub fn gather<'b, const N: usize>(
    binary: &'b [Node],
    leaf_size: u32,
    (nodes, spare): (&mut Vec<WideNode<N>>, &mut Vec<Link>),
    mut leaf: impl FnMut(&'b [Node]) -> Link,
) -> Gathered {
    if binary.is_empty() {
        return Gathered { root: NO_LINK, depth: 0 };
    }
    let (plan, mut unfilled) = (Plan::<N>::new(binary, leaf_size), vec![]);
    let mut link_to = |part: usize, depth: usize, nodes: &mut Vec<_>, unfilled: &mut Vec<_>| {
        if binary[plan.place(part)].count() <= leaf_size {
            return leaf(subtree(binary, plan.place(part) as u32));
        }
        let link = new_node(nodes, spare);
        unfilled.push((link, part, depth + 1));
        link
    };
    let mut tree = Gathered { root: link_to(0, 0, nodes, &mut unfilled), depth: 0 };
    while let Some((link, part, depth)) = unfilled.pop() {
        tree.depth = tree.depth.max(depth);
        let (parts, len, orders) = open(binary, &plan, part);
        let mut node = WideNode { orders, ..WideNode::UNUSED };
        for (lane, &child) in parts[..len].iter().enumerate() {
            node.set_bounds(lane, binary[plan.place(child)].bounds());
            node.children[lane] = link_to(child, depth, nodes, &mut unfilled);
        }
        nodes[link as usize] = node;
    }
    tree
}

/// Takes a spare place, or adds one.
pub(crate) fn new_node<const N: usize>(
    nodes: &mut Vec<WideNode<N>>,
    spare: &mut Vec<Link>,
) -> Link {
    spare.pop().unwrap_or_else(|| {
        nodes.push(WideNode::UNUSED);
        nodes.len() as Link - 1
    })
}

/// The up to `N` parts that the wide node of a part holds, how many there are, and their orders.
///
/// When a part is opened, its two children take its place in each order, sorted along the axis on which
/// they differ most.
#[inline]
fn open<const N: usize>(
    nodes: &[Node],
    plan: &Plan<N>,
    whole: usize,
) -> ([usize; N], usize, [u32; 8]) {
    /// For each axis, a bit in the byte of each octant that runs backwards along it.
    const BACKWARDS: [u64; 3] =
        [0x0100_0100_0100_0100, 0x0101_0000_0101_0000, 0x0101_0101_0000_0000];
    const EVERY: u64 = 0x0101_0101_0101_0101;
    // Each lane's part, and the lanes that it may use. Each takes those places in every order, from
    // the ones in `firsts`, which has a byte for each octant.
    let (mut parts, mut shares, mut firsts) = ([whole; N], [N; N], [0u64; N]);
    let (mut lane, mut len) = (0, 1);
    while lane < len {
        let Some([(first, share), (second, rest)]) = plan.divide(parts[lane], shares[lane]) else {
            lane += 1;
            continue;
        };
        let center = |part: usize| nodes[plan.place(part)].bounds.center();
        let apart = center(second) - center(first);
        let axis = apart.abs().max_axis();
        let first_is_nearer = BACKWARDS[axis as usize] ^ (EVERY * u64::from(!(apart[axis] < 0.0)));
        (parts[lane], shares[lane], parts[len], shares[len]) = (first, share, second, rest);
        firsts[len] = firsts[lane] + (first_is_nearer ^ EVERY) * share as u64;
        firsts[lane] += first_is_nearer * rest as u64;
        len += 1;
    }
    // The places that a part has to spare go to unused lanes.
    let (mut orders, mut unused) = ([0; 8], len);
    for (lane, (&share, &first)) in shares.iter().zip(&firsts).enumerate().take(len) {
        let mut lanes = lane;
        for spare in 1..share {
            lanes |= unused << (4 * spare);
            unused += 1;
        }
        for (order, first) in orders.iter_mut().zip(first.to_le_bytes()) {
            *order |= (lanes as u32) << (4 * first);
        }
    }
    (parts, len, orders)
}
