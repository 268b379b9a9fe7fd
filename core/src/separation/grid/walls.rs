//! The space outside a voxel map, as slabs around it.

use crate::{Aabb, Axis, Vec3};

/// How far from the map each layer of slabs ends, in lengths of its longest side. A slab rounds by a
/// share of its size, so those that are nearest are no larger than the map.
const LAYERS: [f32; 3] = [1.0, 32.0, 1024.0];

pub(super) const SLABS: u32 = 6 * LAYERS.len() as u32;

/// The box around all the slabs.
pub(crate) fn walled_bounds(map: &Aabb) -> Aabb {
    out_to(map, LAYERS.last())
}

/// One slab. Those of a layer overlap at its edges.
pub(super) fn slab(map: &Aabb, number: u32) -> Aabb {
    let (layer, side) = (number as usize / 6, number as usize % 6);
    let (inner, outer) =
        (out_to(map, LAYERS.get(layer.wrapping_sub(1))), out_to(map, LAYERS.get(layer)));
    let across = Vec3::from(Axis::ALL.map(|axis| f32::from(axis as usize == side / 2)));
    let with = |corner: Vec3, face: Vec3| corner * (Vec3::splat(1.0) - across) + face * across;
    match side % 2 {
        0 => Aabb { max: with(outer.max, inner.min), ..outer },
        _ => Aabb { min: with(outer.min, inner.max), ..outer },
    }
}

fn out_to(map: &Aabb, lengths: Option<&f32>) -> Aabb {
    let by =
        Vec3::splat(lengths.map_or(0.0, |lengths| lengths * (map.max - map.min).max_element()));
    Aabb { min: map.min - by, max: map.max + by }
}
