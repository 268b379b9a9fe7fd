//! Sorts boxes along a Morton curve, so that neighbours in the list are neighbours in space.

use alloc::{vec, vec::Vec};

use standoff_core::{Proxy, Vec3};

/// Bits for each axis, and for each pass of the radix sort.
const BITS: u32 = 10;
const CELLS: usize = 1 << BITS;

/// Fewer keys than this sort faster by comparing.
const FEW: usize = 256;

/// A cell with more boxes than this is sorted again on a grid of its own, so that a tight cluster
/// in a wide world keeps its order.
const CROWDED: usize = 16;

/// The places of `proxies` in Morton order, each in the low half of a key.
pub(super) fn morton_order(proxies: &[Proxy]) -> Vec<u64> {
    let center = |key: u64| proxies[key as u32 as usize].aabb().center();
    let mut keys: Vec<u64> = (0..proxies.len() as u64).collect();
    let mut spare = vec![0; keys.len()];
    let mut unsorted = vec![(0, keys.len())];
    while let Some((start, len)) = unsorted.pop() {
        let run = &mut keys[start..][..len];
        let around =
            |(low, high): (Vec3, Vec3), key: &u64| (low.min(center(*key)), high.max(center(*key)));
        let (low, high) = run.iter().fold((Vec3::splat(f32::MAX), Vec3::splat(f32::MIN)), around);
        // Cells are cubes, so that boxes in a plane are not sorted by the noise across it.
        let per_half_length = (CELLS - 1) as f32 / (high * 0.5 - low * 0.5).max_element();
        if len < 2 || !per_half_length.is_finite() {
            continue;
        }
        for key in run.iter_mut() {
            let cell = (center(*key) * 0.5 - low * 0.5) * per_half_length;
            *key = u64::from(spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2) << 32
                | *key & u64::from(u32::MAX);
        }
        sort(run, &mut spare[..len]);
        let mut cell_start = start;
        for cell in run.chunk_by(|a, b| a >> 32 == b >> 32) {
            if CROWDED < cell.len() && cell.len() < len {
                unsorted.push((cell_start, cell.len()));
            }
            cell_start += cell.len();
        }
    }
    keys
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

fn sort(keys: &mut [u64], spare: &mut [u64]) {
    if keys.len() < FEW {
        return keys.sort_unstable();
    }
    let digit = |key: u64, pass: usize| (key >> (32 + BITS * pass as u32)) as usize % CELLS;
    let mut starts = [[0u32; CELLS]; 3];
    for &key in keys.iter() {
        (0..3).for_each(|pass| starts[pass][digit(key, pass)] += 1);
    }
    let (mut from, mut to) = (keys, spare);
    for (pass, starts) in starts.iter_mut().enumerate() {
        starts.iter_mut().fold(0, |total, start| total + core::mem::replace(start, total));
        for &key in from.iter() {
            let start = &mut starts[digit(key, pass)];
            to[*start as usize] = key;
            *start += 1;
        }
        (from, to) = (to, from);
    }
    // Three passes end in the spare.
    to.copy_from_slice(from);
}
