//! Planes around a convex piece, which rule out the blocks of a grid far more cheaply than a solver does.
//!
//! The gap from a plane that has the piece behind it is a lower bound of the separation. The fence starts
//! as the piece's own box, and each solved block adds the plane that parts it from the piece. Over a
//! table or level ground, that one plane rules out all the other blocks.

use core::array::from_fn;
use core::cell::Cell;

use crate::grid::Block;
use crate::math::{Transform, max, min};
use crate::separation::box_gap;
use crate::shape::{Piece, Placed};
use crate::volume::ROUNDING;
use crate::{Aabb, Vec3};

/// The six faces of the box, and the last six planes that were learnt: three registers of four.
const PLANES: usize = 12;
const FACES: usize = 6;

/// Everything here is in the grid's frame.
pub(super) struct Fence<'f> {
    piece: &'f Piece<'f>,
    /// Where the piece is.
    frame: Transform,
    /// The box around the piece's core.
    region: Aabb,
    /// The piece's radius, and all that rounding can have moved it by.
    radius: f32,
    /// The X, Y and Z of each unit normal, and then how far along it the core extends.
    planes: [[Cell<f32>; PLANES]; 4],
    /// The number of planes that have been learnt.
    learnt: Cell<usize>,
}

impl<'f> Fence<'f> {
    #[inline(always)]
    pub fn new(piece: &'f Piece<'f>, grid: &Placed) -> Self {
        let (frame, core) = (grid.frame.local(&piece.frame), piece.convex.core_aabb());
        let lengths =
            piece.magnitude + grid.magnitude + piece.convex.extent.abs_sum() + piece.convex.radius;
        let fence = Self {
            piece,
            frame,
            region: core.transformed(&frame),
            radius: piece.convex.radius + ROUNDING * lengths + f32::MIN_POSITIVE,
            planes: [0.0, 0.0, 0.0, f32::MAX].map(|unused| from_fn(|_| Cell::new(unused))),
            learnt: Cell::new(0),
        };
        let ends = core.min.to_array().into_iter().zip(core.max.to_array());
        for (index, (axis, (low, high))) in frame.axes.into_iter().zip(ends).enumerate() {
            fence.set(2 * index, axis, high);
            fence.set(2 * index + 1, -axis, -low);
        }
        fence
    }

    /// A box that every point within `limit` of the piece is in.
    pub fn window(&self, limit: f32) -> Aabb {
        self.region.padded(Vec3::splat(self.radius + max(limit, 0.0)))
    }

    /// Adds the plane that touches the piece with this unit normal.
    pub fn learn(&self, normal: Vec3) {
        let own = self.frame.local_vector(normal);
        let place = FACES + self.learnt.replace(self.learnt.get() + 1) % (PLANES - FACES);
        self.set(place, normal, own.dot(self.piece.convex.support(own)));
    }

    /// A lower bound of the separation from anything in a box.
    #[inline(always)]
    pub fn gap(&self, aabb: &Aabb) -> f32 {
        max(widest(self.plane_gaps(aabb), aabb), box_gap(&self.region, aabb)) - self.radius
    }

    /// A lower bound of the separation from a block.
    pub fn block_gap(&self, block: &Block) -> f32 {
        match block {
            Block::Box(aabb) => self.gap(aabb),
            Block::Column(column) => {
                let [a, b, c] = &column.edges();
                let mut gaps = self.plane_gaps(a);
                for ((gap, b), c) in gaps.iter_mut().zip(self.plane_gaps(b)).zip(self.plane_gaps(c))
                {
                    *gap = min(min(*gap, b), c);
                }
                widest(gaps, &block.bounds()) - self.radius
            }
        }
    }

    #[inline(always)]
    fn plane_gaps(&self, &Aabb { min: low, max: high }: &Aabb) -> [f32; PLANES] {
        let [x, y, z, extent] = &self.planes;
        let least =
            |along: &Cell<f32>, low: f32, high: f32| min(along.get() * low, along.get() * high);
        let mut gaps = [0.0; PLANES];
        for i in 0..PLANES {
            let nearest = least(&x[i], low.x, high.x)
                + least(&y[i], low.y, high.y)
                + least(&z[i], low.z, high.z);
            gaps[i] = nearest - extent[i].get();
        }
        gaps
    }

    /// `extent` is measured from the piece's own origin.
    #[inline(always)]
    fn set(&self, place: usize, normal: Vec3, extent: f32) {
        let values = [normal.x, normal.y, normal.z, extent + normal.dot(self.frame.origin)];
        for (column, value) in self.planes.iter().zip(values) {
            column.get(place).inspect(|cell| cell.set(value));
        }
    }
}

/// The widest of the gaps from the planes, less the rounding of what is in `aabb`.
#[inline(always)]
fn widest(gaps: [f32; PLANES], aabb: &Aabb) -> f32 {
    let [mut a, mut b, mut c, mut d] = [f32::MIN; 4];
    for four in gaps.as_chunks::<4>().0 {
        [a, b, c, d] = [max(four[0], a), max(four[1], b), max(four[2], c), max(four[3], d)];
    }
    max(max(a, b), max(c, d)) - ROUNDING * aabb.extent().abs_sum()
}
