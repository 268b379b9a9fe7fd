//! The cells of a voxel map that are obstacles, as a shape.

pub(crate) mod bits;
mod tree;

use self::bits::{Bits, MOST_SIDE, Sides, bit};
use self::tree::CellTree;
use super::walk::{Along, Stretch, Walk, on_face};
use super::{
    AsGrid, Block, BlockVisit, Exit, Grid, MOST_CELLS, Search, cells_touched, check_cell_size,
};
use crate::budget::{Halt, Searched, Work};
use crate::cast::Surface;
use crate::digest::Digest;
use crate::separation::box_gap;
use crate::shape::{Shape, Slice};
use crate::volume::ROUNDING;
use crate::{Aabb, Axis, Error, Ray, Space, Vec3};

/// The cells of a [`VoxelMap`](crate::VoxelMap) that are obstacles, each a solid cube.
#[derive(Clone, Debug)]
pub struct Voxels<'a> {
    pub(crate) words: Slice<'a, u32>,
    pub(crate) lattice: Lattice,
    pub(crate) is_walled: bool,
    /// Of the cells alone.
    pub(crate) digest: [u32; 2],
    pub(crate) as_grid: AsGrid,
}

impl<'a> Voxels<'a> {
    pub(crate) fn new(words: Slice<'a, u32>, lattice: Lattice, digest: [u32; 2]) -> Self {
        let as_grid = AsGrid(|shape| match shape {
            Shape::Voxels(voxels) => Some(voxels),
            _ => None,
        });
        Self { words, lattice, is_walled: false, digest, as_grid }
    }

    /// Says what the space outside the map counts as, for a robot or any other shape. Rays and points
    /// see only the cells.
    pub fn with_outside(mut self, outside: Space) -> Self {
        self.is_walled = outside == Space::Occupied;
        self
    }

    /// The box around the map's cells.
    pub fn bounds(&self) -> Aabb {
        self.lattice.bounds()
    }

    /// The length of a cell's side.
    pub const fn cell_size(&self) -> f32 {
        self.lattice.cell
    }

    /// Visits boxes that together are the obstacle cells, and do not overlap.
    pub fn for_each_box(&self, mut visit: impl FnMut(Aabb)) -> Result<(), Error> {
        let search = Search { window: Aabb::EVERYWHERE, cost: &|_| 0.0, work: Work::UNLIMITED };
        crate::error::searched(CellTree::search(self, true, search, 0.0, &mut |aabb, limit| {
            visit(*aabb);
            Ok(limit)
        }))
    }

    #[inline(always)]
    pub(crate) fn bits(&self) -> Bits<'_> {
        Bits { words: &self.words, sides: self.lattice.sides }
    }

    /// Visits each place where the ray goes in or comes out, until `visit` returns an answer.
    #[inline(always)]
    fn trace<T>(&self, ray: &Ray, mut visit: impl FnMut(Surface, bool) -> Option<T>) -> Option<T> {
        let (bits, per_length) = (self.bits(), 1.0 / self.lattice.cell);
        let (origin, direction) = (self.lattice.in_cells(ray.origin), ray.direction * per_length);
        let along = Axis::ALL.map(|axis| Along::new(origin[axis], direction[axis]));
        let mut walk = Walk::new(along, bits.sides.cells(), Stretch::of(ray))?;
        let (top, mut is_inside) = (bits.sides.top(), false);
        let mut level = top;
        loop {
            let child = walk.cell().map(|at| at >> (2 * level));
            let masks = bits.masks(level, child.map(|at| at >> 2));
            let is_set = masks.any & bit(child) != 0;
            if is_set && masks.all & bit(child) == 0 {
                level = level.checked_sub(1)?;
                continue;
            }
            if is_set != core::mem::replace(&mut is_inside, is_set)
                && let Some(answer) =
                    visit(on_face(walk.stretch.start, walk.stretch.start_axis), is_set)
            {
                return Some(answer);
            }
            let Some(shift) = walk.leave(walk.exit(2 * level)) else { break };
            level = top.min(shift / 2);
        }
        let Stretch { end, end_axis, .. } = walk.stretch;
        if is_inside && end_axis.is_some() { visit(on_face(end, end_axis), false) } else { None }
    }
}

impl Grid for Voxels<'_> {
    fn cell_bounds(&self) -> Aabb {
        self.bounds()
    }

    fn is_walled(&self) -> bool {
        self.is_walled
    }

    fn search(&self, search: Search, limit: f32, visit: &mut BlockVisit) -> Searched {
        CellTree::search(self, true, search, limit, &mut |aabb, limit| {
            visit(&Block::Box(*aabb), limit)
        })
    }

    fn is_clear_in(&self, window: &Aabb) -> bool {
        self.lattice.cells_touched(window).is_none_or(|cells| self.bits().are_clear(&cells))
    }

    fn way_out(&self, point: Vec3, walled: bool) -> Result<Option<Exit>, Halt> {
        if !self.lattice.cell_at(point).is_some_and(|cell| self.bits().is_set(cell)) {
            return Ok(None);
        }
        let mut best = (!walled).then(|| Exit::out_of_box(point, &self.bounds()));
        let cost = |aabb: &Aabb| box_gap(&Aabb::point(point), aabb);
        let search = Search { window: Aabb::EVERYWHERE, cost: &cost, work: Work::UNLIMITED };
        let limit = best.map_or(f32::MAX, |exit| exit.distance);
        CellTree::search(self, false, search, limit, &mut |open, _| {
            Ok(Exit::into_box(point, open).offer(&mut best))
        })?;
        Ok(best)
    }

    fn cast(&self, ray: &Ray) -> Option<Surface> {
        self.trace(ray, |surface, _| Some(surface))
    }

    #[cfg(feature = "alloc")]
    fn crossings(&self, ray: &Ray, visit: &mut dyn FnMut(Surface, bool)) {
        self.trace(ray, |surface, enters| {
            visit(surface, enters);
            None::<()>
        });
    }

    fn digest(&self, digest: &mut Digest) {
        let Lattice { origin, cell, sides } = self.lattice;
        digest.words(&[origin, Vec3::splat(cell)]);
        digest.words(&[sides.cells(), [self.digest[0], self.digest[1], self.is_walled.into()]]);
    }
}

/// Where the cells of a map are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lattice {
    /// The lowest corner of the first cell.
    pub origin: Vec3,
    pub cell: f32,
    pub sides: Sides,
}

impl Lattice {
    /// A corner may be this many cells from zero. `f32` then still places it to a 64th of a cell.
    const FARTHEST_CELL: f32 = (1 << 18) as f32;

    pub fn new(origin: Vec3, cell: f32, sides: [u32; 3]) -> Result<Self, Error> {
        let farthest = origin.finite()?.abs().max_element();
        if farthest > Self::FARTHEST_CELL * check_cell_size(cell)? || sides.contains(&0) {
            Err(Error::BadGrid)
        } else if sides.iter().any(|&side| side > MOST_SIDE) {
            Err(Error::TooMany { limit: MOST_SIDE as usize })
        } else if sides.iter().map(|&side| u64::from(side)).product::<u64>() > MOST_CELLS as u64 {
            Err(Error::TooMany { limit: MOST_CELLS })
        } else {
            Ok(Self { origin, cell, sides: Sides(sides.map(|side| side as u16)) })
        }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.origin, max: self.corner(self.sides.cells()) }
    }

    /// The lowest corner of a cell.
    #[inline(always)]
    pub fn corner(&self, [x, y, z]: [u32; 3]) -> Vec3 {
        self.origin + Vec3::new(x as i32 as f32, y as i32 as f32, z as i32 as f32) * self.cell
    }

    /// A point, counted in cells from the origin.
    #[inline(always)]
    pub fn in_cells(&self, point: Vec3) -> Vec3 {
        (point - self.origin) * (1.0 / self.cell)
    }

    /// The first and the last cell that a box may touch, if there are any.
    #[inline(always)]
    fn cells_touched(&self, aabb: &Aabb) -> Option<[[u32; 3]; 2]> {
        // The corners of cells round by a share of the origin, which may be many cells from zero.
        let (pad, [columns, rows, layers]) = (self.origin.abs() * ROUNDING, self.sides.cells());
        let (low, high) = (self.in_cells(aabb.min - pad), self.in_cells(aabb.max + pad));
        let [x, y, z] = [
            cells_touched(low.x, high.x, columns)?,
            cells_touched(low.y, high.y, rows)?,
            cells_touched(low.z, high.z, layers)?,
        ];
        Some([[x[0], y[0], z[0]], [x[1], y[1], z[1]]])
    }

    /// The cell that holds a point, if there is one.
    #[inline(always)]
    pub fn cell_at(&self, point: Vec3) -> Option<[u32; 3]> {
        let (Vec3 { x, y, z }, [columns, rows, layers]) =
            (self.in_cells(point), self.sides.cells());
        let within = |at: f32, side: u32| (0.0 <= at) & (at < side as f32);
        (within(x, columns) & within(y, rows) & within(z, layers))
            .then_some([x as u32, y as u32, z as u32])
    }
}
