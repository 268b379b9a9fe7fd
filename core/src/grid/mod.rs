//! Shapes on a regular grid: the cells of a voxel map, and a height field.
//!
//! Each is a solid that is the union of convex *blocks*. Neither stores a tree, since the grid implies
//! one: a node is a range of cells, and a small summary of each range says what is in it. Blocks are
//! solid right through, so no shape can be inside a grid without overlapping one.

mod block;
pub(crate) mod heights;
pub(crate) mod voxels;
mod walk;

pub(crate) use block::{Block, Column};
pub use heights::HeightField;
pub use voxels::Voxels;

use crate::budget::{Halt, Next, Searched, Work};
use crate::cast::Surface;
use crate::digest::Digest;
use crate::separation::grid::{Solvers, walled_bounds};
use crate::shape::Shape;
use crate::{Aabb, Error, Ray, Vec3};

/// What every query needs of a grid. All coordinates are in the grid's own frame.
pub(crate) trait Grid {
    /// The box around its cells.
    fn cell_bounds(&self) -> Aabb;

    /// Whether all that is around the cells is an obstacle too. Rays and points do not see that.
    fn is_walled(&self) -> bool;

    /// The box around its cells and its walls.
    fn bounds(&self) -> Aabb {
        let cells = self.cell_bounds();
        if self.is_walled() { walled_bounds(&cells) } else { cells }
    }

    /// Visits the blocks that touch the window and cost no more than the limit, cheapest branch first.
    fn search(&self, search: Search, limit: f32, visit: &mut BlockVisit) -> Searched;

    /// Whether a quick look shows that no block touches the window. It costs at most `price::GRID_NODE`.
    fn is_clear_in(&self, window: &Aabb) -> bool;

    /// The nearest place outside the solid, if `point` is in it. With `walled`, that must be a cell.
    fn way_out(&self, point: Vec3, walled: bool) -> Result<Option<Exit>, Halt>;

    /// The first hit of a ray.
    fn cast(&self, ray: &Ray) -> Option<Surface>;

    /// Visits each place where a ray goes in (`true`) or comes out, nearest first.
    #[cfg(feature = "alloc")]
    fn crossings(&self, ray: &Ray, visit: &mut dyn FnMut(Surface, bool));

    fn digest(&self, digest: &mut Digest);

    fn solvers(&self) -> &'static Solvers {
        &Solvers::ALL
    }
}

/// Takes a block and the limit so far, and returns the new limit.
pub(crate) type BlockVisit<'v> = dyn FnMut(&Block, f32) -> Next + 'v;

/// What a search of a grid looks for.
#[derive(Clone, Copy)]
pub(crate) struct Search<'s> {
    /// Cells that do not touch this box are left out.
    pub window: Aabb,
    /// A lower bound of the cost of everything in a box.
    pub cost: &'s dyn Fn(&Aabb) -> f32,
    pub work: Work<'s>,
}

/// A point of a solid's surface, with the outward unit normal there.
#[derive(Clone, Copy)]
pub(crate) struct Exit {
    pub distance: f32,
    pub point: Vec3,
    pub normal: Vec3,
}

impl Exit {
    /// The way from `point` into `open`, a box that is outside the solid.
    fn into_box(point: Vec3, open: &Aabb) -> Self {
        let nearest = open.closest_point(point);
        let normal = (nearest - point).try_normalize().unwrap_or_else(|| {
            let axis = open.gaps(&Aabb::point(point)).max_axis();
            axis.unit() * 1f32.copysign(open.center()[axis] - point[axis])
        });
        Self { distance: (nearest - point).length(), point: nearest, normal }
    }

    /// The way from `point` out of the box that it is in.
    fn out_of_box(point: Vec3, whole: &Aabb) -> Self {
        let gaps = whole.gaps(&Aabb::point(point));
        let axis = gaps.max_axis();
        let normal = axis.unit() * 1f32.copysign(point[axis] - whole.center()[axis]);
        Self { distance: -gaps[axis], point: point - normal * gaps[axis], normal }
    }

    /// Keeps this exit in `best` if it is nearer, and returns the distance of the one that is kept.
    fn offer(self, best: &mut Option<Self>) -> f32 {
        best.insert(best.filter(|old| old.distance <= self.distance).unwrap_or(self)).distance
    }
}

/// Finds the [`Grid`] in a shape. Each grid carries this pointer, and queries reach its code only
/// through it. So firmware that makes no grid links none of that code.
#[derive(Clone, Copy)]
pub(crate) struct AsGrid(pub for<'s> fn(&'s Shape<'s>) -> Option<&'s dyn Grid>);

impl core::fmt::Debug for AsGrid {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("..")
    }
}

/// Within these, a cell's size times any count of cells, and its inverse, are normal numbers.
const LENGTHS: core::ops::RangeInclusive<f32> = 1e-15..=1e15;

/// The most cells of a grid. Its tables are then indexed in 32 bits with room to spare.
const MOST_CELLS: usize = 1 << 28;

fn check_cell_size(size: f32) -> Result<f32, Error> {
    if LENGTHS.contains(&crate::error::size(size)?) { Ok(size) } else { Err(Error::BadGrid) }
}

/// The cells of one axis that the stretch from `low` to `high` touches, as the first and the last.
/// Both ends are counted in cells. `None` if it misses all `count` of them.
fn cells_touched(low: f32, high: f32, count: u32) -> Option<[u32; 2]> {
    // Finding a position in cells rounds a few times, by a share of no more than the whole axis.
    let doubt = crate::volume::ROUNDING * count as f32;
    let (low, high) = (low - doubt, high + doubt);
    let last = count.saturating_sub(1);
    (!(high < 0.0 || low > count as f32))
        .then_some([(low as u32).min(last), if high < last as f32 { high as u32 } else { last }])
}
