//! Sorts boxes along a Morton curve, so that neighbours in the list are neighbours in space.

use alloc::{vec, vec::Vec};
use core::mem::take;

use standoff_core::{Proxy, Vec3};

use crate::threads;

/// Bits for each axis, and for each pass of the radix sort.
const BITS: u32 = 10;
const CELLS: usize = 1 << BITS;

/// Fewer keys than this sort faster by comparing.
const FEW: usize = 256;

/// A cell with more boxes than this is sorted again on a grid of its own, so that a tight cluster
/// in a wide world keeps its order.
const CROWDED: usize = 16;

/// One pass over fewer keys than this ends before a second thread has woken.
const FEWEST_PER_THREAD: usize = 8192;

/// The places of `proxies` in Morton order, each in the low half of a key.
pub(super) fn morton_order(proxies: &[Proxy]) -> Vec<u64> {
    let mut keys = threads::collect(proxies.len(), FEWEST_PER_THREAD, |place| place as u64);
    order(proxies, &mut keys, &mut vec![0; proxies.len()]);
    keys
}

/// Sorts a run of keys on a grid that just holds their boxes' centres. Each crowded cell is a
/// thousand times smaller than its grid, so the range of `f32` allows under 30 levels of them.
fn order(proxies: &[Proxy], keys: &mut [u64], mut spare: &mut [u64]) {
    let center = |key: u64| proxies[key as u32 as usize].aabb().center();
    let (len, share) = (keys.len(), keys.len().div_ceil(threads::count()).max(FEWEST_PER_THREAD));
    let nothing = (Vec3::splat(f32::MAX), Vec3::splat(f32::MIN));
    let union = |a: (Vec3, Vec3), b: (Vec3, Vec3)| (a.0.min(b.0), a.1.max(b.1));
    let boxes = threads::collect(len.div_ceil(share), 1, |part| {
        let centers = keys[part * share..].iter().take(share).map(|&key| center(key));
        centers.fold(nothing, |around, center| union(around, (center, center)))
    });
    let (low, high) = boxes.into_iter().fold(nothing, union);
    // Cells are cubes, so that boxes in a plane are not sorted by the noise across it.
    let per_half_length = (CELLS - 1) as f32 / (high * 0.5 - low * 0.5).max_element();
    if len < 2 || !per_half_length.is_finite() {
        return;
    }
    let encode = |key: &mut u64| {
        let cell = (center(*key) * 0.5 - low * 0.5) * per_half_length;
        let code = spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2;
        *key = u64::from(code) << 32 | *key & u64::from(u32::MAX);
    };
    threads::for_each(keys.chunks_mut(share), || (), |(), keys| keys.iter_mut().for_each(encode));
    if len < FEW {
        keys.sort_unstable();
    } else {
        radix_sort(keys, spare, share);
    }

    // Too few boxes to be worth a thread stay with this one.
    let crowded = keys
        .chunk_by_mut(|a, b| a >> 32 == b >> 32)
        .filter(|cell| CROWDED < cell.len() && cell.len() < len)
        .map(|cell| (cut_off(&mut spare, cell.len()), cell));
    if share >= len {
        crowded.for_each(|(spare, cell)| order(proxies, cell, spare));
    } else {
        threads::for_each(crowded, || (), |(), (spare, cell)| order(proxies, cell, spare));
    }
}

fn cut_off<'k>(keys: &mut &'k mut [u64], len: usize) -> &'k mut [u64] {
    let front;
    (front, *keys) = take(keys).split_at_mut(len);
    front
}

/// The bits of a cell number, each followed by two zeros.
#[inline(always)]
fn spread(cell: f32) -> u32 {
    static SPREAD: [u32; CELLS] = {
        let mut table = [0; CELLS];
        let mut cell = 1;
        while cell < CELLS {
            table[cell] = table[cell / 2] << 3 | (cell % 2) as u32;
            cell += 1;
        }
        table
    };
    // Adding 2²³ leaves the nearest whole number in the low bits.
    SPREAD[(cell + 8_388_608.0).to_bits() as usize % CELLS]
}

#[inline(always)]
fn digit(key: u64, pass: u32) -> usize {
    (key >> (32 + BITS * pass)) as usize % CELLS
}

/// Sorts by the high halves. Each thread takes `share` keys.
fn radix_sort(keys: &mut [u64], spare: &mut [u64], share: usize) {
    let (mut from, mut to) = (keys, spare);
    for pass in 0..3 {
        match share < from.len() {
            true => deal_on_threads(from, to, pass, share),
            false => deal(from, to, pass),
        }
        (from, to) = (to, from);
    }
    // Three passes end in the spare.
    let parts = to.chunks_mut(share).zip(from.chunks(share));
    threads::for_each(parts, || (), |(), (to, from)| to.copy_from_slice(from));
}

fn count_digits(keys: &[u64], pass: u32) -> [u32; CELLS] {
    let mut counts = [0; CELLS];
    keys.iter().for_each(|&key| counts[digit(key, pass)] += 1);
    counts
}

/// Copies keys in the order of one digit, and otherwise in the order that they have.
fn deal(from: &[u64], to: &mut [u64], pass: u32) {
    let mut starts = count_digits(from, pass);
    starts.iter_mut().fold(0, |total, start| total + core::mem::replace(start, total));
    for &key in from {
        let start = &mut starts[digit(key, pass)];
        to[*start as usize] = key;
        *start += 1;
    }
}

/// [`deal`], with each digit's stretch of the output cut into a piece for each thread.
fn deal_on_threads(from: &[u64], mut to: &mut [u64], pass: u32, share: usize) {
    let parts: Vec<_> = from.chunks(share).collect();
    let counts = threads::collect(parts.len(), 1, |part| count_digits(parts[part], pass));
    let mut places: Vec<_> = parts.iter().map(|_| Vec::with_capacity(CELLS)).collect();
    for digit in 0..CELLS {
        for (places, counts) in places.iter_mut().zip(&counts) {
            places.push(cut_off(&mut to, counts[digit] as usize).iter_mut());
        }
    }
    threads::for_each(
        parts.into_iter().zip(places),
        || (),
        |(), (keys, mut places)| {
            for &key in keys {
                *places[digit(key, pass)].next().expect("each key was counted") = key;
            }
        },
    );
}
