//! Builds a tree by the binned surface area heuristic (Wald, "On fast Construction of SAH-based
//! Bounding Volume Hierarchies", 2007), with no memory but the tree's own.
//!
//! The n items start in the last n of the 2n - 1 nodes and are sorted there, while the tree grows
//! from the front. With p leaves written, at most n - 1 inner nodes are too, so the tree never
//! reaches the next item, at n - 1 + p.

use super::node::{fill_inner_nodes, must_halve};
use super::{MAX_DEPTH, MAX_ITEMS, Node};
use crate::math::{min, power_of_two_below};
use crate::{Aabb, Error, Vec3};

/// More bins than this build more slowly and trace no faster.
const MAX_BINS: usize = 16;

/// The SIMD path tests at least this many triangles at once, so costs are counted in blocks of them.
const BLOCK: u32 = 4;

/// In a run at least twice this long, the plane is chosen from evenly spaced items: at least this
/// many, and fewer than twice as many.
const SAMPLE: usize = 1024;

/// Builds a tree over `boxes` in the front of `storage`, and returns that part.
pub fn build(
    boxes: impl ExactSizeIterator<Item = Aabb>,
    storage: &mut [Node],
) -> Result<&[Node], Error> {
    let count = boxes.len();
    if count > MAX_ITEMS {
        return Err(Error::TooMany { limit: MAX_ITEMS });
    }
    let needed = Node::needed(count);
    let nodes = storage.get_mut(..needed).ok_or(Error::StorageTooSmall { needed })?;
    let first = count.saturating_sub(1);
    for ((node, bounds), item) in nodes.iter_mut().skip(first).zip(boxes).zip(0..) {
        *node = Node::leaf(bounds, item, 1);
    }
    grow(nodes, 0).ok_or(Error::Corrupt)?;
    Ok(nodes)
}

/// Builds a tree over `boxes` on the heap.
#[cfg(feature = "alloc")]
pub fn build_owned(
    boxes: impl ExactSizeIterator<Item = Aabb>,
) -> Result<alloc::vec::Vec<Node>, Error> {
    // Too many boxes are refused before the storage is looked at.
    let len = if boxes.len() > MAX_ITEMS { 0 } else { Node::needed(boxes.len()) };
    let mut nodes = alloc::vec![Node::EMPTY; len];
    build(boxes, &mut nodes)?;
    Ok(nodes)
}

/// Turns the items at the end of `nodes` into a tree whose root lies at `depth`.
pub(super) fn grow(nodes: &mut [Node], depth: u32) -> Option<()> {
    let mut first = nodes.len() / 2;
    // The count and depth of each run of items that waits; the runs follow one another.
    let mut waiting = heapless::Vec::<(u32, u32), { MAX_DEPTH + 1 }>::new();
    waiting.push(((nodes.len() - first) as u32, depth)).ok()?;
    for place in 0..nodes.len() {
        let (count, depth) = waiting.pop()?;
        let items = nodes.get_mut(first..first + count as usize)?;
        *nodes.get_mut(place)? = if let [leaf] = *items {
            first += 1;
            leaf
        } else {
            let split = split(items, depth);
            waiting.push((count - split, depth + 1)).ok()?;
            waiting.push((split, depth + 1)).ok()?;
            Node::INNER
        };
    }
    fill_inner_nodes(nodes)
}

/// Moves the items of the first child to the front, and counts them. Each child gets at least one.
#[inline(always)]
pub(super) fn split(items: &mut [Node], depth: u32) -> u32 {
    let count = items.len() as u32;
    let split = if must_halve(count, depth) || count == 2 { 0 } else { divide(items) };
    if split == 0 || split == count { count / 2 } else { split }
}

/// Four numbers, of which the last is ignored, so that the compiler uses vector instructions.
type Lanes = [f32; 4];

#[inline(always)]
fn zip(a: Lanes, b: Lanes, f: impl Fn(f32, f32) -> f32) -> Lanes {
    [f(a[0], b[0]), f(a[1], b[1]), f(a[2], b[2]), f(a[3], b[3])]
}

/// A box, stored as its low corner and its negated high corner. Since max(a, b) = -min(-a, -b), a
/// union is then a `min` in every lane, which is one instruction. With `min` in some lanes and `max`
/// in others, the compiler computes both and blends them, at three times the latency.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Bounds {
    low: Lanes,
    minus_high: Lanes,
}

impl Bounds {
    const EMPTY: Self = Self { low: [f32::MAX; 4], minus_high: [f32::MAX; 4] };

    #[inline(always)]
    fn of(node: &Node) -> Self {
        let Aabb { min, max } = node.bounds;
        // The ignored fourth lanes take the floats that lie next in the node, so each half is one load.
        Self { low: [min.x, min.y, min.z, max.x], minus_high: [-max.x, -max.y, -max.z, -min.z] }
    }

    #[inline(always)]
    fn center(&self) -> Lanes {
        zip(self.low, self.minus_high, |low, minus_high| 0.5 * low - 0.5 * minus_high)
    }

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        *self = Self {
            low: zip(self.low, other.low, min),
            minus_high: zip(self.minus_high, other.minus_high, min),
        };
    }

    #[inline(always)]
    fn size(&self) -> Vec3 {
        let [x, y, z, _] = zip(self.low, self.minus_high, |low, minus_high| -minus_high - low);
        Vec3::new(x, y, z)
    }

    /// The cost of tracing `count` items in this box, with lengths multiplied by `shrink`.
    #[inline(always)]
    fn cost(&self, count: u32, shrink: f32) -> f32 {
        let size = self.size() * shrink;
        (size.x * (size.y + size.z) + size.y * size.z) * count.div_ceil(BLOCK) as f32
    }

    fn aabb(&self) -> Aabb {
        let corner = |[x, y, z, _]: Lanes| Vec3::new(x, y, z);
        Aabb { min: corner(self.low), max: -corner(self.minus_high) }
    }
}

/// The box around the items' centres.
#[inline(always)]
fn center_bounds<'n>(items: impl Iterator<Item = &'n Node>) -> Bounds {
    let mut centers = Bounds::EMPTY;
    for center in items.map(|item| Bounds::of(item).center()) {
        centers.add(&Bounds { low: center, minus_high: zip(center, center, |center, _| -center) });
    }
    centers
}

/// Moves the items before the best plane to the front, and counts them.
#[inline(always)]
fn divide(items: &mut [Node]) -> u32 {
    let sample = items.iter().step_by((items.len() / SAMPLE).max(1));
    let centers = center_bounds(sample.clone());
    let best = match items.len() {
        // So few that the middle plane is as good as any.
        count if count <= 2 * BLOCK as usize => None,
        count if count <= 2 * MAX_BINS => best_plane::<{ MAX_BINS / 4 }>(sample, &centers),
        _ => best_plane::<MAX_BINS>(sample, &centers),
    };
    let (axis, plane) = best.unwrap_or_else(|| {
        let axis = centers.size().max_axis();
        (axis, centers.aabb().center()[axis])
    });
    partition(items, |item| 0.5 * item.bounds.min[axis] + 0.5 * item.bounds.max[axis] < plane)
        .unwrap_or(0) as u32
}

/// Moves the items that are `in_front` before the others, and counts them.
///
/// A branch on each item would be mispredicted half the time. So the answers for `WORD` items are
/// first gathered as the bits of a number, at each end of the slice, and only the misplaced items are
/// then swapped (Edelkamp and Weiss, "BlockQuicksort", 2016).
#[inline(always)]
fn partition(items: &mut [Node], in_front: impl Fn(&Node) -> bool) -> Option<usize> {
    // Half a `u64`, so that the last stretch, which is under two words long, fits in one.
    const WORD: usize = u64::BITS as usize / 2;
    // Bit i is set if item i belongs in front.
    let fronts = |items: &[Node]| {
        items.iter().rev().fold(0u64, |bits, item| bits << 1 | u64::from(in_front(item)))
    };
    // Swaps the items that the lowest set bits of two masks name, until one mask is used up.
    let swap = |items: &mut [Node], [(a, a_bits), (b, b_bits)]: [(usize, &mut u64); 2]| {
        while *a_bits != 0 && *b_bits != 0 {
            let [a, b] = items
                .get_disjoint_mut([
                    a + a_bits.trailing_zeros() as usize,
                    b + b_bits.trailing_zeros() as usize,
                ])
                .ok()?;
            core::mem::swap(a, b);
            // `x & (x - 1)` clears the lowest set bit.
            (*a_bits, *b_bits) = (*a_bits & (*a_bits - 1), *b_bits & (*b_bits - 1));
        }
        Some(())
    };
    // `early` marks the items of the word at `start` that belong behind, and `late` those of the word
    // before `end` that belong in front. An end moves on once its mask is empty.
    let (mut start, mut end, mut early, mut late) = (0, items.len(), 0, 0);
    while end - start >= 2 * WORD {
        early = if early == 0 {
            fronts(items.get(start..start + WORD)?) ^ ((1 << WORD) - 1)
        } else {
            early
        };
        late = if late == 0 { fronts(items.get(end - WORD..end)?) } else { late };
        swap(items, [(start, &mut early), (end - WORD, &mut late)])?;
        start += if early == 0 { WORD } else { 0 };
        end -= if late == 0 { WORD } else { 0 };
    }
    // In what is left, the front ends at the number of set bits. Set bits beyond that are misplaced,
    // and as many clear bits before it.
    let bits = fronts(items.get(start..end)?);
    let border = bits.count_ones();
    swap(items, [(start, &mut !bits), (start, &mut (bits >> border << border))])?;
    Some(start + border as usize)
}

/// The cheapest plane between two of `BINS` equal bins of the centres, on any axis.
#[inline(never)]
fn best_plane<'n, const BINS: usize>(
    items: impl ExactSizeIterator<Item = &'n Node>,
    centers: &Bounds,
) -> Option<(crate::Axis, f32)> {
    // Floats between 2²³ and 2²⁴ are one apart. So adding 1.5 × 2²³ rounds a small number to a whole
    // one, which can be read from the low bits of the sum. Unlike a cast, this needs no range check.
    const ROUND: f32 = 12_582_912.0;
    // Taking just under a half off first turns rounding to nearest into rounding down.
    const ROUND_DOWN: f32 = 0.499;
    // The highest centre lands this far short of the last bin's end, so that none needs clamping.
    const SHORT_OF_END: f32 = 0.01;
    let per_length = zip(centers.minus_high, centers.low, |minus_high, low| {
        min((BINS as f32 - SHORT_OF_END) / (-minus_high - low).abs(), f32::MAX)
    });
    let mut boxes = [[Bounds::EMPTY; BINS]; 3];
    let (mut counts, total) = ([[0u32; BINS]; 3], items.len());
    for item in items {
        let item = Bounds::of(item);
        let offset = zip(item.center(), centers.low, |center, low| center - low);
        let bins = zip(offset, per_length, |offset, per| offset * per - ROUND_DOWN + ROUND);
        for ((boxes, counts), bin) in boxes.iter_mut().zip(&mut counts).zip(bins) {
            let bin = bin.to_bits() as usize % BINS;
            boxes[bin].add(&item);
            counts[bin] += 1;
        }
    }

    // Areas are taken relative to the node, so that sizes of 1e30 or 1e-30 compare as well as any.
    let mut bounds = Bounds::EMPTY;
    boxes[0].iter().for_each(|bin| bounds.add(bin));
    let shrink = 1.0 / power_of_two_below(bounds.size().max_element());
    let (mut least, mut best) = (f32::INFINITY, None);
    for ((boxes, counts), axis) in boxes.iter().zip(&counts).zip(crate::Axis::ALL) {
        let mut above = [0.0; BINS];
        let (mut side, mut count) = (Bounds::EMPTY, 0);
        for bin in (1..BINS).rev() {
            side.add(&boxes[bin]);
            count += counts[bin];
            above[bin] = side.cost(count, shrink);
        }
        (side, count) = (Bounds::EMPTY, 0);
        for bin in 1..BINS {
            side.add(&boxes[bin - 1]);
            count += counts[bin - 1];
            let cost = side.cost(count, shrink) + above[bin];
            if cost < least && count > 0 && (count as usize) < total {
                (least, best) = (cost, Some((axis, bin)));
            }
        }
    }
    let (axis, bin) = best?;
    Some((axis, centers.aabb().min[axis] + centers.size()[axis] * (bin as f32 / BINS as f32)))
}
