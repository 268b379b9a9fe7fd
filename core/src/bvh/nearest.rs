//! The search for the item nearest to a point.
//!
//! It starts as the plain search does, down the nearer branch each time, which soon finds a good limit.
//! But each node waits for the last, and in a long search most are opened in any order, since many boxes
//! are about equally far from the point. So a search that goes on opens four nodes at a time, with no
//! branch that depends on the data, and visits its items in batches. Their memory is fetched side by side.

use core::hint::select_unpredictable;
use core::ops::Range;

use super::node::LEAF;
use super::{MAX_DEPTH, MAX_ITEMS, Node, Tree};
use crate::budget::{Halt, Next, Searched};
use crate::math::{Quad, Vec3, prefetch};

/// A microcontroller waits for no memory, and keeps to the plain search.
const HAS_ROUNDS: bool = !cfg!(target_os = "none");

/// The nodes that are opened one by one. A search among large triangles hardly takes more.
const PLAIN_STEPS: u32 = 28;

/// The nodes that a round opens. With more, many would be opened that the first ones rule out.
const WIDTH: usize = 4;

/// Leaves are visited once this many wait.
const BATCH: usize = 8;

/// The most items that are visited at once: a batch that was one short, and the leaves of a round.
pub(crate) const NEAREST_AT_ONCE: usize = if HAS_ROUNDS { BATCH + 2 * WIDTH } else { 2 };

/// Rounds pause while more nodes than this wait. The plain search then adds at most `MAX_DEPTH`.
const CROWDED: usize = MAX_DEPTH - 2 * WIDTH;

const MOST_WAITING: usize = if HAS_ROUNDS { 2 * MAX_DEPTH } else { MAX_DEPTH };

/// A cost's bits stand above a place. Numbers that are not negative are in the order of their bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64);

impl Key {
    /// The root, beyond any limit.
    const NONE: Self = Self(u64::MAX << 32);

    #[inline(always)]
    fn new(cost: f32, place: usize) -> Self {
        Self(u64::from(cost.to_bits()) << 32 | place as u64)
    }

    #[inline(always)]
    fn place(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    fn is_within(self, limit: f32) -> bool {
        (self.0 >> 32) as u32 <= limit.to_bits()
    }
}

/// What a search does with the items that it comes to.
pub(crate) trait Nearer {
    /// Looks at up to [`NEAREST_AT_ONCE`] items, and gives the limit from then on.
    fn visit(&mut self, items: &[u32], limit: f32) -> Next;
    /// Hears of an item that may be visited soon.
    fn expect(&self, item: u32);
}

struct Search<'t, V> {
    tree: Tree<'t>,
    point: Quad,
    stretch: Quad,
    limit: f32,
    visitor: V,
}

/// The inner nodes and the leaves that wait.
struct Waiting<'w> {
    nodes: &'w mut [Key; MOST_WAITING],
    len: usize,
    /// Their links, without the flag.
    leaves: &'w mut [u32; NEAREST_AT_ONCE],
    found: usize,
}

impl Tree<'_> {
    /// As [`Self::search`] with no budget, where a box costs its squared distance from `point` once each axis
    /// has been multiplied by `stretch`. No limit may be negative.
    #[inline]
    pub fn search_nearest(
        &self,
        point: Vec3,
        stretch: Vec3,
        limit: f32,
        mut visitor: impl Nearer,
    ) -> Searched {
        if self.nodes.first().is_none_or(|root| root.item().is_some()) {
            return visit_run(*self, self.run(0)?, limit, &mut visitor).map(drop);
        }
        let (point, stretch) = (Quad::of(point), Quad::of(stretch));
        let mut search = Search { tree: *self, point, stretch, limit, visitor };
        let waiting =
            &mut Waiting { nodes: &mut [Key(0); _], len: 1, leaves: &mut [0; _], found: 0 };
        let mut steps = 0;
        while waiting.len > 0 {
            if HAS_ROUNDS && steps >= PLAIN_STEPS && waiting.len <= CROWDED {
                search.rounds(waiting)?;
            } else {
                waiting.len -= 1;
                steps += search.descend(waiting.nodes[waiting.len % MOST_WAITING], waiting)?;
            }
            search.visit(waiting)?;
        }
        Ok(())
    }
}

impl<'t, V: Nearer> Search<'t, V> {
    /// Goes down the nearer branch until it meets a leaf or the limit, and counts the nodes opened.
    #[inline(always)]
    fn descend(&mut self, mut next: Key, waiting: &mut Waiting) -> Result<u32, Halt> {
        let mut steps = 0;
        while next.is_within(self.limit) {
            let [(first, a), (second, b)] = self.children(next.place())?;
            let [of_a, of_b, ..] = self.costs([a, b, a, b]);
            let (of_a, of_b) = (Key::new(of_a, first), Key::new(of_b, second));
            let near = select_unpredictable(of_a < of_b, a.link, b.link);
            let far = a.link ^ b.link ^ near;
            (next, steps) = (of_a.min(of_b), steps + 1);
            if waiting.found + 2 > NEAREST_AT_ONCE {
                self.visit(waiting)?;
            }
            (waiting.len < MOST_WAITING).then_some(()).ok_or(Halt::Corrupt)?;
            let other = waiting.sort_out(of_a.max(of_b), far, self.limit);
            waiting.add_node(other, self.limit);
            if near & LEAF != 0 {
                waiting.sort_out(next, near, self.limit);
                break;
            }
        }
        Ok(steps)
    }

    /// Opens the latest nodes, `WIDTH` at a time, until there is a batch of leaves.
    #[inline(always)]
    fn rounds(&mut self, waiting: &mut Waiting) -> Searched {
        let (limit, all) = (self.limit, core::mem::take(&mut waiting.len));
        for index in 0..all {
            waiting.add_node(waiting.nodes[index % MOST_WAITING], limit);
        }
        while waiting.found < BATCH && (1..=CROWDED).contains(&waiting.len) {
            let parents: [Key; WIDTH] = core::array::from_fn(|lane| {
                let index = (waiting.len + lane).wrapping_sub(WIDTH);
                select_unpredictable(
                    index < MOST_WAITING,
                    waiting.nodes[index % MOST_WAITING],
                    Key::NONE,
                )
            });
            waiting.len = waiting.len.saturating_sub(WIDTH);
            let [a, b, c, d] = parents;
            let ([a, b], [c, d]) = (self.open_two([a, b])?, self.open_two([c, d])?);
            for [(first, of_first), (second, of_second)] in [a, b, c, d] {
                let first = waiting.sort_out(first, of_first, limit);
                let second = waiting.sort_out(second, of_second, limit);
                waiting.add_node(first.max(second), limit);
                waiting.add_node(first.min(second), limit);
            }
        }
        Ok(())
    }

    /// The key and the link of each child of two nodes.
    #[inline(always)]
    fn open_two(&self, parents: [Key; 2]) -> Result<[[(Key, u32); 2]; 2], Halt> {
        let ([a, b], [c, d]) =
            (self.children(parents[0].place())?, self.children(parents[1].place())?);
        prefetch(self.tree.nodes, b.0 + 2);
        prefetch(self.tree.nodes, d.0 + 2);
        let costs = self.costs([a.1, b.1, c.1, d.1]);
        let child = |lane: usize, (place, node): (usize, &Node)| {
            let key = select_unpredictable(
                parents[lane / 2] == Key::NONE,
                Key::NONE,
                Key::new(costs[lane], place),
            );
            self.visitor.expect(select_unpredictable(node.link & LEAF != 0, node.link & !LEAF, 0));
            (key, node.link)
        };
        Ok([[child(0, a), child(1, b)], [child(2, c), child(3, d)]])
    }

    /// The places and the nodes of an inner node's children.
    #[inline(always)]
    fn children(&self, place: usize) -> Result<[(usize, &'t Node); 2], Halt> {
        let nodes = self.tree.nodes;
        let [first, next] =
            nodes.get(place + 1..).and_then(<[_]>::first_chunk).ok_or(Halt::Corrupt)?;
        // A leaf's link is negative. The count is never 0, so not even a damaged tree leads back up.
        let size = |node: &Node| 2 * (node.link as i32).max(1) as usize;
        // The first child's own second child can be fetched while this one is awaited.
        prefetch(nodes, (place + 1).wrapping_add(size(next)));
        let second =
            if usize::BITS > 32 { place + size(first) } else { place.saturating_add(size(first)) };
        Ok([(place + 1, first), (second, nodes.get(second).ok_or(Halt::Corrupt)?)])
    }

    #[inline(always)]
    fn costs(&self, [a, b, c, d]: [&Node; 4]) -> [f32; 4] {
        let outside = |node: &Node| {
            let [low, high] = Quad::corners(&node.bounds);
            (self.point.max(low).min(high) - self.point) * self.stretch
        };
        let [x, y, z] = Quad::by_axis([outside(a), outside(b), outside(c), outside(d)]);
        (x * x + y * y + z * z).to_array()
    }

    /// Visits the items of the leaves that wait.
    #[inline(always)]
    fn visit(&mut self, waiting: &mut Waiting) -> Searched {
        let leaves =
            waiting.leaves.get(..core::mem::take(&mut waiting.found)).ok_or(Halt::Corrupt)?;
        // As in every tree that is not from a model file, a leaf with a run of one holds its item.
        if self.tree.order.is_empty()
            && leaves.iter().fold(0, |all, leaf| all | leaf) < MAX_ITEMS as u32
        {
            if !leaves.is_empty() {
                self.limit = self.visitor.visit(leaves, self.limit)?;
            }
            return Ok(());
        }
        for &leaf in leaves.iter().rev() {
            let run = Node { link: LEAF | leaf, ..Node::EMPTY }.run().ok_or(Halt::Corrupt)?;
            self.limit = visit_run(self.tree, run, self.limit, &mut self.visitor)?;
        }
        Ok(())
    }
}

#[inline(never)]
fn visit_run(tree: Tree, mut run: Range<u32>, mut limit: f32, visitor: &mut impl Nearer) -> Next {
    while !run.is_empty() {
        let mut items = [0; NEAREST_AT_ONCE];
        let len =
            items.iter_mut().zip(&mut run).map(|(item, entry)| *item = tree.item(entry)).count();
        limit = visitor.visit(items.get(..len).ok_or(Halt::Corrupt)?, limit)?;
    }
    Ok(limit)
}

impl Waiting<'_> {
    #[inline(always)]
    fn add_node(&mut self, key: Key, limit: f32) {
        self.nodes[self.len % MOST_WAITING] = key;
        self.len += usize::from(key.is_within(limit));
    }

    /// Keeps a child if it is a leaf within the limit, and gives its key back if it is no leaf.
    #[inline(always)]
    fn sort_out(&mut self, key: Key, link: u32, limit: f32) -> Key {
        let is_leaf = link & LEAF != 0;
        self.leaves[self.found % NEAREST_AT_ONCE] = link & !LEAF;
        self.found += usize::from(is_leaf & key.is_within(limit));
        select_unpredictable(is_leaf, Key::NONE, key)
    }
}
