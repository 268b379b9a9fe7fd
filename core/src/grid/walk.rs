//! A ray's walk through the cells of a grid, which can cross an aligned range of them in one step.
//!
//! The walk goes from a cell to one that shares a face with it, and each stretch of the ray starts
//! where the last one ended. So whatever the rounding, no part of the ray is left out (Amanatides and
//! Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing", 1987).
//!
//! An axis along which the ray runs backwards is mirrored, so that the walk only ever counts up. Cell
//! `c` is then `!c`, which is `-c - 1`, and aligned ranges stay aligned.

use core::array::from_fn;
use core::hint::select_unpredictable;

use crate::math::{max, min};
use crate::{Axis, Vec3};

/// A ray that moves fewer cells than this for each unit of its length stands still on that axis.
const STILL: f32 = 1e-30;

/// The stretch of a ray that is within some slabs.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub start: f32,
    pub end: f32,
    /// The axis of the face that it starts on; `None` at the ray's own near limit.
    pub start_axis: Option<Axis>,
    /// The same for its end; `None` at the ray's reach.
    pub end_axis: Option<Axis>,
}

impl Stretch {
    pub fn of(ray: &crate::Ray) -> Self {
        Self { start: ray.near, end: ray.reach, start_axis: None, end_axis: None }
    }

    /// The part of it that is between `low` and `high` on one axis.
    #[inline(always)]
    pub fn within(mut self, axis: Axis, along: Along, [low, high]: [f32; 2]) -> Option<Self> {
        if along.is_still() {
            return (low <= along.origin && along.origin <= high).then_some(self);
        }
        let (to_low, to_high) =
            ((low - along.origin) * along.inverse, (high - along.origin) * along.inverse);
        let (enters, leaves) = (min(to_low, to_high), max(to_low, to_high));
        if enters > self.start {
            (self.start, self.start_axis) = (enters, Some(axis));
        }
        if leaves < self.end {
            (self.end, self.end_axis) = (leaves, Some(axis));
        }
        (self.start <= self.end && along.origin.is_finite()).then_some(self)
    }
}

/// A ray on one axis.
#[derive(Clone, Copy)]
pub(super) struct Along {
    pub origin: f32,
    pub direction: f32,
    pub inverse: f32,
}

impl Along {
    #[inline(always)]
    pub fn new(origin: f32, direction: f32) -> Self {
        Self { origin, direction, inverse: 1.0 / direction }
    }

    #[inline(always)]
    pub fn at(self, distance: f32) -> f32 {
        self.origin + self.direction * distance
    }

    #[inline(always)]
    fn is_still(self) -> bool {
        self.direction.abs() < STILL
    }
}

/// Where a ray is in a grid of `N` axes. Its coordinates are counted in cells.
pub(super) struct Walk<const N: usize> {
    /// What is left of the ray.
    pub stretch: Stretch,
    ray: [Along; N],
    /// All bits are set for a mirrored axis.
    mirror: [i32; N],
    /// These are all mirrored.
    cell: [i32; N],
    last_cell: [i32; N],
    origin: [f32; N],
    inverse: [f32; N],
}

impl<const N: usize> Walk<N> {
    /// The walk along the part of `stretch` that is in the grid.
    #[inline(always)]
    pub fn new(ray: [Along; N], sides: [u32; N], mut stretch: Stretch) -> Option<Self> {
        for ((along, side), axis) in ray.into_iter().zip(sides).zip(Axis::ALL) {
            stretch = stretch.within(axis, along, [0.0, side as f32])?;
        }
        let (cells, lengths) = ([0; N], [0.0; N]);
        let mut walk = Self {
            stretch,
            ray,
            mirror: cells,
            cell: cells,
            last_cell: cells,
            origin: lengths,
            inverse: lengths,
        };
        for i in 0..N {
            let (along, last) = (ray[i], sides[i] as i32 - 1);
            let mirror = -i32::from(along.direction < 0.0);
            (walk.mirror[i], walk.last_cell[i]) = (mirror, last | mirror);
            walk.cell[i] = (along.at(stretch.start) as i32).min(last).max(0) ^ mirror;
            // On an axis where the ray stands still, every face is infinitely far ahead.
            let origin = along.origin * 1f32.copysign(along.direction);
            walk.origin[i] = if along.is_still() { f32::NEG_INFINITY } else { origin };
            walk.inverse[i] = along.inverse.abs();
        }
        Some(walk)
    }

    #[inline(always)]
    pub fn cell(&self) -> [u32; N] {
        from_fn(|i| (self.cell[i] ^ self.mirror[i]) as u32)
    }

    /// The cell from which the ray came into this one along `axis`. It may be outside the grid.
    pub fn cell_before(&self, axis: Axis) -> [u32; N] {
        from_fn(|i| ((self.cell[i] - i32::from(i == axis as usize)) ^ self.mirror[i]) as u32)
    }

    /// Where the ray leaves the range of `1 << shift` cells a side that it is in, or else ends.
    #[inline(always)]
    pub fn exit(&self, shift: u32) -> Leaving {
        let (mut distance, mut axis) = (f32::INFINITY, 0);
        for i in 0..N {
            let face = (self.cell[i] | ((1 << shift) - 1)) + 1;
            let own = (face as f32 - self.origin[i]) * self.inverse[i];
            axis = select_unpredictable(own < distance, i, axis);
            distance = min(own, distance);
        }
        Leaving { distance: min(max(distance, self.stretch.start), self.stretch.end), axis, shift }
    }

    /// Goes on into the next range. `None` if the ray has ended, and else the shift of the largest
    /// range that it has newly come into.
    #[inline(always)]
    pub fn leave(&mut self, Leaving { distance, axis, shift }: Leaving) -> Option<u32> {
        if !(distance < self.stretch.end) {
            return None;
        }
        let (mut entered, mut is_past) = (0, false);
        for i in 0..N {
            let next = (self.cell[i] | ((1 << shift) - 1)) + 1;
            let same = if shift == 0 { self.cell[i] } else { self.cell_at(i, distance, shift) };
            self.cell[i] = select_unpredictable(i == axis, next, same);
            entered = select_unpredictable(i == axis, next, entered);
            is_past |= self.cell[i] > self.last_cell[i];
        }
        (self.stretch.start, self.stretch.start_axis) = (distance, Axis::ALL.get(axis).copied());
        if is_past {
            (self.stretch.end, self.stretch.end_axis) = (distance, self.stretch.start_axis);
            return None;
        }
        Some(entered.trailing_zeros())
    }

    /// Goes on to a distance that is within the present range, and on a face across `axis`.
    #[inline(always)]
    pub fn skip_to(&mut self, distance: f32, axis: Axis, shift: u32) {
        for i in 0..N {
            self.cell[i] = self.cell_at(i, distance, shift);
        }
        (self.stretch.start, self.stretch.start_axis) = (distance, Some(axis));
    }

    /// The cell at a distance, kept from going back or out of the present range.
    #[inline(always)]
    fn cell_at(&self, i: usize, distance: f32, shift: u32) -> i32 {
        let (Some(along), Some(&mirror), Some(&cell), Some(&last)) =
            (self.ray.get(i), self.mirror.get(i), self.cell.get(i), self.last_cell.get(i))
        else {
            return 0;
        };
        (along.at(distance) as i32 ^ mirror).min((cell | ((1 << shift) - 1)).min(last)).max(cell)
    }
}

/// Where a ray leaves a range of cells.
#[derive(Clone, Copy)]
pub(super) struct Leaving {
    pub distance: f32,
    axis: usize,
    shift: u32,
}

/// The hit on a face across `axis`, or with none, that of a ray that starts inside.
#[inline(always)]
pub(super) fn on_face(distance: f32, axis: Option<Axis>) -> crate::cast::Surface {
    let surface = crate::cast::Surface::new(distance, axis.map_or(Vec3::ZERO, Axis::unit));
    crate::cast::Surface { inside: axis.is_none(), ..surface }
}
