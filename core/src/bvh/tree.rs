//! A tree over the items of a shape, wherever its nodes are stored.

use core::ops::Range;

use super::{Branches, MAX_DEPTH, MAX_ITEMS, Node, children, search};
use crate::Aabb;
use crate::budget::{Halt, Next, Searched, Work, price};

/// A tree over `count` items: the triangles of a mesh, the points of a cloud or the parts of a
/// compound.
///
/// Each leaf holds a run of consecutive entries. An entry is an item's own number or, if there is an
/// `order`, the place in it where that number is. With no nodes, the root is a leaf that holds every
/// item.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'t> {
    pub nodes: &'t [Node],
    pub order: &'t [u32],
    pub count: u32,
}

impl<'t> Tree<'t> {
    /// The tree of a shape that is its own only item.
    pub const SINGLE: Self = Self::new(&[], 1);

    /// A tree whose entries are the items themselves.
    #[inline]
    pub const fn new(nodes: &'t [Node], count: usize) -> Self {
        Self { nodes, order: &[], count: count as u32 }
    }

    /// The entries of the leaf at `place`.
    #[inline(always)]
    pub fn run(&self, place: u32) -> Result<Range<u32>, Halt> {
        match self.nodes.get(place as usize) {
            Some(node) => node.run().ok_or(Halt::Corrupt),
            None if self.nodes.is_empty() => Ok(0..self.count),
            None => Err(Halt::Corrupt),
        }
    }

    #[inline(always)]
    pub fn item(&self, entry: u32) -> u32 {
        // An entry past the end of `order` is past the last item too, which the caller then finds.
        self.order.get(entry as usize).copied().unwrap_or(entry)
    }

    /// Visits the items of the leaves whose boxes cost no more than the limit, cheapest branch first.
    #[inline]
    pub fn search(
        &self,
        limit: f32,
        work: Work,
        cost: impl Fn(&Aabb) -> f32,
        mut visit: impl FnMut(u32, f32) -> Next,
    ) -> Searched {
        // A node that is missing must be visited, so that the search can report it.
        let cost_at = |place: u32| {
            self.nodes.get(place as usize).map_or(f32::NEG_INFINITY, |node| cost(node.bounds()))
        };
        search::<_, MAX_DEPTH>(self, limit, work, cost_at, |place, mut limit| {
            work.each(self.run(place)?, |entry| {
                work.pay(price::ITEM)?;
                limit = visit(self.item(entry), limit)?;
                Ok(())
            })?;
            Ok(limit)
        })
    }

    /// Whether searches can trust a tree that came from outside: it has the right shape and depth,
    /// it reaches every item, and each box holds what lies below it.
    pub fn is_sound(&self, bounds_of: impl Fn(u32) -> Option<Aabb>) -> bool {
        self.check(bounds_of).is_some()
    }

    fn check(&self, bounds_of: impl Fn(u32) -> Option<Aabb>) -> Option<()> {
        let require = |holds: bool| holds.then_some(());
        require(self.count as usize <= MAX_ITEMS && self.nodes.is_empty() == (self.count == 0))?;
        require(self.order.is_empty() || self.order.len() == self.count as usize)?;
        // The leaf count and the depth of each subtree that is still to come.
        let mut expected = heapless::Vec::<(u32, usize), { MAX_DEPTH + 1 }>::new();
        if let Some(root) = self.nodes.first() {
            expected.push((root.count(), 0)).ok()?;
        }
        let mut items = Multiset::default();
        for (place, node) in (0..).zip(self.nodes) {
            let (count, depth) = expected.pop()?;
            let bounds = Aabb::new(node.bounds().min, node.bounds().max).ok()?;
            require(node.count() == count && depth <= MAX_DEPTH)?;
            if let Some(run) = node.run() {
                for item in run.map(|entry| self.item(entry)) {
                    require(item < self.count && bounds.contains(&bounds_of(item)?))?;
                    items.add(item);
                }
                continue;
            }
            let [first, second] = children(self.nodes, place)?;
            let (first, second) =
                (self.nodes.get(first as usize)?, self.nodes.get(second as usize)?);
            require(bounds.contains(first.bounds()) && bounds.contains(second.bounds()))?;
            require(0 < first.count() && first.count() < count)?;
            expected.push((count - first.count(), depth + 1)).ok()?;
            expected.push((first.count(), depth + 1)).ok()?;
        }
        let mut all = Multiset::default();
        (0..self.count).for_each(|item| all.add(item));
        require(expected.is_empty() && items == all)
    }
}

/// Tells two lists of numbers apart whatever their order, with no memory for each number. Lists that
/// differ agree with a chance of 2⁻⁶⁴.
#[derive(Default, PartialEq)]
struct Multiset(u64);

impl Multiset {
    fn add(&mut self, item: u32) {
        self.0 = self.0.wrapping_add(crate::math::scramble(u64::from(item) + 1));
    }
}

impl Branches for Tree<'_> {
    type Place = u32;

    fn pack(&self, place: u32) -> Option<[u32; 2]> {
        Some([place, 0])
    }

    fn unpack(&self, [place, _]: [u32; 2]) -> Option<u32> {
        Some(place)
    }

    #[inline]
    fn root(&self) -> Option<u32> {
        (self.count > 0).then_some(0)
    }

    #[inline]
    fn children(&self, place: u32) -> Option<[u32; 2]> {
        children(self.nodes, place)
    }
}
