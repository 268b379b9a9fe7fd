//! The search for the item nearest to a point, two levels of the tree at a step.
//!
//! In the plain search each node waits for the last, and most are opened anyway, since many boxes are
//! about equally far from a point. Four grandchildren are measured side by side, and sorted with no branch.

use core::hint::select_unpredictable;

use super::{MAX_DEPTH, MISS, Tree};
use crate::Aabb;
use crate::budget::{Halt, Next, Searched};
use crate::math::{Vec3, max, min};

/// Each step goes down two levels and leaves three places waiting. The last pushes four.
const MOST_WAITING: usize = MAX_DEPTH / 2 * 3 + 4;

impl Tree<'_> {
    /// As [`Self::search`] with no budget, where a box costs its squared distance from `point` once each axis
    /// has been multiplied by `stretch`. No limit may be negative.
    #[inline]
    pub fn search_nearest(
        &self,
        point: Vec3,
        stretch: Vec3,
        mut limit: f32,
        mut visit: impl FnMut(u32, f32) -> Next,
    ) -> Searched {
        // A cost's bits stand above its place. Numbers that are not negative are in the order of their bits.
        let (mut waiting, mut len) = ([0u64; MOST_WAITING], usize::from(self.count > 0));
        let is_within = |key: u64, limit: f32| (key >> 32) as u32 <= limit.to_bits();
        while let Some(&key) = waiting.get(len.wrapping_sub(1)) {
            len -= 1;
            let place = key as u32;
            if !is_within(key, limit) {
                continue;
            }
            if self.nodes.get(place as usize).is_none_or(|node| node.item().is_some()) {
                for entry in self.run(place)? {
                    limit = visit(self.item(entry), limit)?;
                }
                continue;
            }
            let (places, boxes, mut costs) = self.grandchildren(place).ok_or(Halt::Corrupt)?;
            for (axis, (at, stretch)) in
                point.to_array().into_iter().zip(stretch.to_array()).enumerate()
            {
                let [low, high] = [
                    boxes.map(|it| it.min.to_array()[axis % 3]),
                    boxes.map(|it| it.max.to_array()[axis % 3]),
                ];
                for lane in 0..4 {
                    let outside = (min(max(at, low[lane]), high[lane]) - at) * stretch;
                    costs[lane] += outside * outside;
                }
            }
            let key =
                |lane: usize| u64::from(costs[lane].to_bits()) << 32 | u64::from(places[lane]);
            for key in falling([key(0), key(1), key(2), key(3)]) {
                *waiting.get_mut(len).ok_or(Halt::Corrupt)? = key;
                len += usize::from(is_within(key, limit));
            }
        }
        Ok(())
    }

    /// The places two levels below an inner node, their boxes, and what to add to their costs. A child that
    /// is a leaf stands for itself twice, the second time as a miss.
    #[inline(always)]
    fn grandchildren(&self, place: u32) -> Option<([u32; 4], [Aabb; 4], [f32; 4])> {
        let node = |place: u32| self.nodes.get(place as usize);
        let second_child =
            |parent: u32, first: u32| Some(parent.wrapping_add(2 * node(first)?.count()));
        let below = |child: u32| {
            let is_leaf = node(child)?.item().is_some();
            let first = child + u32::from(!is_leaf);
            let second = select_unpredictable(is_leaf, child, second_child(child, first)?);
            Some((first, second, f32::from_bits(select_unpredictable(is_leaf, MISS.to_bits(), 0))))
        };
        let ((a, b, of_b), (c, d, of_d)) =
            (below(place + 1)?, below(second_child(place, place + 1)?)?);
        let boxes = [node(a)?.bounds, node(b)?.bounds, node(c)?.bounds, node(d)?.bounds];
        // In a damaged tree, a link could lead back up.
        (b.min(c).min(d) > place).then_some(([a, b, c, d], boxes, [0.0, of_b, 0.0, of_d]))
    }
}

#[inline(always)]
fn falling([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    let ordered =
        |a: u64, b: u64| (select_unpredictable(a > b, a, b), select_unpredictable(a > b, b, a));
    let ((a, b), (c, d)) = (ordered(a, b), ordered(c, d));
    let ((a, c), (b, d)) = (ordered(a, c), ordered(b, d));
    let (b, c) = ordered(b, c);
    [a, b, c, d]
}
