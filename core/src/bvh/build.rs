//! Builds a tree by the binned surface area heuristic (Wald, "On fast Construction of SAH-based
//! Bounding Volume Hierarchies", 2007), with no memory but the tree's own.
//!
//! The n items start in the last n of the 2n - 1 nodes and are sorted there, while the tree grows
//! from the front. With p leaves written, at most n - 1 inner nodes are too, so the tree never
//! reaches the next item, at n - 1 + p.

use core::hint::select_unpredictable;
use core::num::NonZero;

use super::node::{fill_inner_nodes, must_halve};
use super::{MAX_DEPTH, MAX_ITEMS, Node};
use crate::math::{Quad, min, power_of_two_below};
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
        if let [leaf] = *items {
            first += 1;
            *nodes.get_mut(place)? = leaf;
        } else {
            let split = split(items, depth);
            waiting.push((count - split, depth + 1)).ok()?;
            waiting.push((split, depth + 1)).ok()?;
            nodes.get_mut(place)?.link = Node::INNER.link;
        }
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

#[derive(Clone, Copy)]
struct Bounds {
    low: Quad,
    high: Quad,
}

impl Bounds {
    const EMPTY: Self = Self { low: Quad::splat(f32::MAX), high: Quad::splat(f32::MIN) };

    #[inline(always)]
    fn of(node: &Node) -> Self {
        let [low, high] = Quad::corners(&node.bounds);
        Self { low, high }
    }

    #[inline(always)]
    fn center(&self) -> Quad {
        Quad::splat(0.5) * self.low + Quad::splat(0.5) * self.high
    }

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        *self = Self { low: self.low.min(other.low), high: self.high.max(other.high) };
    }

    #[inline(always)]
    fn size(&self) -> Vec3 {
        (self.high - self.low).vector()
    }

    /// The cost of tracing `count` items in this box, with lengths multiplied by `shrink`.
    #[inline(always)]
    fn cost(&self, count: u32, shrink: f32) -> f32 {
        let size = ((self.high - self.low) * Quad::splat(shrink)).vector();
        (size.x * (size.y + size.z) + size.y * size.z) * count.div_ceil(BLOCK) as f32
    }

    fn aabb(&self) -> Aabb {
        Aabb { min: self.low.vector(), max: self.high.vector() }
    }
}

/// The first item, and every one that is a whole number of steps after it.
#[inline(always)]
fn every(step: NonZero<usize>, items: &[Node]) -> impl Iterator<Item = &Node> {
    let mut next = 0;
    core::iter::from_fn(move || items.get(next).inspect(|_| next += step.get()))
}

/// The box around the items' centres.
#[inline(always)]
fn center_bounds<'n>(items: impl Iterator<Item = &'n Node>) -> Bounds {
    let mut centers = Bounds::EMPTY;
    for center in items.map(|item| Bounds::of(item).center()) {
        centers.add(&Bounds { low: center, high: center });
    }
    centers
}

/// Moves the items before the best plane to the front, and counts them.
#[inline(always)]
fn divide(items: &mut [Node]) -> u32 {
    let sample @ (_, step) =
        (&*items, NonZero::new(items.len() / SAMPLE).unwrap_or(NonZero::<usize>::MIN));
    let centers = center_bounds(every(step, items));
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
fn best_plane<const BINS: usize>(
    (items, step): (&[Node], NonZero<usize>),
    centers: &Bounds,
) -> Option<(crate::Axis, f32)> {
    // The bins of this many items are found before any is filled. Some CPUs start no load until they
    // know where every earlier store goes. A microcontroller gains nothing by it.
    const AT_ONCE: usize = if cfg!(target_os = "none") { 1 } else { 32 };
    // Floats between 2²³ and 2²⁴ are one apart. So adding 1.5 × 2²³ rounds a small number to a whole
    // one, which can be read from the low bits of the sum. Unlike a cast, this needs no range check.
    const ROUND: f32 = 12_582_912.0;
    // Taking just under a half off first turns rounding to nearest into rounding down.
    const ROUND_DOWN: f32 = 0.499;
    // The highest centre lands this far short of the last bin's end, so that none needs clamping.
    const SHORT_OF_END: f32 = 0.01;
    let per_length = Quad::of(
        (Vec3::splat(BINS as f32 - SHORT_OF_END) / centers.size().abs()).min(Vec3::splat(f32::MAX)),
    );
    let mut boxes = [[Bounds::EMPTY; BINS]; 3];
    let (mut counts, total) = ([[0u32; BINS]; 3], items.len().div_ceil(step.get()));
    for items in items.chunks(AT_ONCE.saturating_mul(step.get()).max(1)) {
        let mut bins = [Quad::splat(0.0); AT_ONCE];
        for (item, bins) in every(step, items).zip(&mut bins) {
            let offset = Bounds::of(item).center() - centers.low;
            *bins = offset * per_length - Quad::splat(ROUND_DOWN) + Quad::splat(ROUND);
        }
        for (item, bins) in every(step, items).zip(&bins) {
            let item = Bounds::of(item);
            for ((boxes, counts), bin) in boxes.iter_mut().zip(&mut counts).zip(bins.to_array()) {
                let bin = bin.to_bits() as usize % BINS;
                boxes[bin].add(&item);
                counts[bin] += 1;
            }
        }
    }

    // Areas are taken relative to the node, so that sizes of 1e30 or 1e-30 compare as well as any.
    let mut bounds = Bounds::EMPTY;
    boxes[0].iter().for_each(|bin| bounds.add(bin));
    let shrink = 1.0 / power_of_two_below(bounds.size().max_element());
    let (mut least, mut best) = (f32::INFINITY, usize::MAX);
    for ((boxes, counts), axis) in boxes.iter().zip(&counts).zip(0..) {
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
            let cost = select_unpredictable((count > 0) & ((count as usize) < total), cost, least);
            best = select_unpredictable(cost < least, axis * BINS + bin, best);
            least = min(cost, least);
        }
    }
    let (axis, bin) = (*crate::Axis::ALL.get(best / BINS)?, best % BINS);
    Some((axis, centers.aabb().min[axis] + centers.size()[axis] * (bin as f32 / BINS as f32)))
}
