//! A tree with no pointers: each box bounds `N` in a row of the level below.

use alloc::{vec, vec::Vec};

use standoff_core::Proxy;

use super::order::morton_order;
use crate::lanes::Lanes;
use crate::threads;

/// `N` boxes. An unused lane is on no layer, so it pairs with nothing.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Group<const N: usize> {
    low: [[f32; N]; 3],
    high: [[f32; N]; 3],
    layers: [u32; N],
}

impl<const N: usize> Group<N> {
    const UNUSED: Self = Self { low: [[f32::MAX; N]; 3], high: [[f32::MIN; N]; 3], layers: [0; N] };

    /// One bit for each of these boxes that pairs with one lane of `other`.
    #[inline(always)]
    pub fn pairing<L: Lanes<N>>(&self, other: &Self, lane: usize) -> u32 {
        let mut pairs = L::sharing(&self.layers, other.layers[lane]);
        for axis in 0..3 {
            pairs = pairs
                & L::load(&self.low[axis]).at_most(L::splat(other.high[axis][lane]))
                & L::splat(other.low[axis][lane]).at_most(L::load(&self.high[axis]));
        }
        pairs.bits()
    }
}

pub(super) struct Pyramid<const N: usize> {
    /// The proxies' own boxes first. Box i of a level bounds group i of the level before.
    pub levels: Vec<Vec<Group<N>>>,
    /// For each box of the first level, its place among the proxies in the low half.
    pub places: Vec<u64>,
}

impl<const N: usize> Pyramid<N> {
    /// With at least `height` levels, of which the last is one group.
    pub fn new(proxies: &[Proxy], height: usize) -> Self {
        let places = morton_order(proxies);
        let mut levels = vec![level(&places, |&key| {
            let proxy = &proxies[key as u32 as usize];
            (proxy.aabb().min().to_array(), proxy.aabb().max().to_array(), proxy.layers().bits())
        })];
        while let Some(below) =
            levels.last().filter(|below| below.len() > 1 || levels.len() < height)
        {
            levels.push(level(below, |group| {
                let low = group.low.map(|lanes| {
                    lanes.into_iter().fold(f32::MAX, |a, b| if a < b { a } else { b })
                });
                let high = group.high.map(|lanes| {
                    lanes.into_iter().fold(f32::MIN, |a, b| if a > b { a } else { b })
                });
                (low, high, group.layers.into_iter().fold(0, |a, b| a | b))
            }));
        }
        Self { levels, places }
    }
}

fn level<T: Sync, const N: usize>(
    items: &[T],
    bounds: impl Fn(&T) -> ([f32; 3], [f32; 3], u32) + Sync + Send,
) -> Vec<Group<N>> {
    /// Fewer groups than this are made before a second thread has woken.
    const GROUPS_PER_JOB: usize = 512;
    threads::collect(items.len().div_ceil(N), GROUPS_PER_JOB, |place| {
        let mut group = Group::UNUSED;
        for (lane, item) in (0..N).zip(&items[place * N..]) {
            let (low, high, layers) = bounds(item);
            (0..3).for_each(|axis| {
                (group.low[axis][lane], group.high[axis][lane]) = (low[axis], high[axis])
            });
            group.layers[lane] = layers;
        }
        group
    })
}
