//! The binary tree that a height field's tiles imply.
//!
//! A place in it is a rectangle of cells, and the root is the window. A place is split where the
//! largest tiles meet, so that it soon lies within one tile and has that tile's span.

use super::HeightField;
use super::index::{LEAST_SHIFT, SHIFTS, Span, Terrain};
use crate::Aabb;
use crate::budget::{Next, Searched, price};
use crate::bvh::{self, Branches, MISS};
use crate::grid::Search;

/// A place is split at most once for each bit of each axis.
const DEPTH: usize = 2 * SHIFTS;

pub(super) struct TileTree {
    window: Place,
}

/// The first and the last cell.
type Place = [[u16; 2]; 2];

impl TileTree {
    /// Visits cells. `wanted` turns the span of some cells into the heights between which the search
    /// wants anything there.
    #[inline(always)]
    pub fn search(
        field: &HeightField,
        wanted: impl Fn(Span) -> Option<[f32; 2]>,
        Search { window, cost, work }: Search,
        limit: f32,
        mut visit: impl FnMut([u32; 2], f32) -> Next,
    ) -> Searched {
        let Some(window) = field.cells_touched(&window) else { return Ok(()) };
        let (terrain, tree) =
            (field.terrain(), Self { window: window.map(|cell| cell.map(|at| at as u16)) });
        let cost = |place: Place| {
            let [first, last] = [wide(place[0]), wide(place[1])];
            wanted(span(&terrain, first, last)).map_or(MISS, |[low, high]| {
                cost(&Aabb {
                    min: field.point(first, low),
                    max: field.point(last.map(|at| at + 1), high),
                })
            })
        };
        bvh::search::<_, DEPTH>(&tree, limit, work, cost, |[cell, _], limit| {
            visit(wide(cell), limit)
        })
    }
}

#[inline(always)]
fn wide([x, y]: [u16; 2]) -> [u32; 2] {
    [x.into(), y.into()]
}

/// A span that holds those of the cells from the first to the last.
#[inline(always)]
pub(super) fn span(terrain: &Terrain, first: [u32; 2], last: [u32; 2]) -> Span {
    // With this shift, the cells are in at most two tiles on each axis.
    let shift = u32::BITS - ((last[0] - first[0]) | (last[1] - first[1])).leading_zeros();
    if shift < LEAST_SHIFT {
        return union_of(first, last, |cell| terrain.cell_span(cell));
    }
    let tile = |cell: [u32; 2]| cell.map(|at| at >> shift);
    union_of(tile(first), tile(last), |tile| terrain.tile_span(shift, tile))
}

#[inline(always)]
fn union_of(
    [left, bottom]: [u32; 2],
    [right, top]: [u32; 2],
    span: impl Fn([u32; 2]) -> Span,
) -> Span {
    let mut all = Span::EMPTY;
    for y in bottom..top + 1 {
        for x in left..right + 1 {
            all = all.union(span([x, y]));
        }
    }
    all
}

impl Branches for TileTree {
    type Place = Place;

    const PRICE: u32 = price::GRID_NODE;

    fn pack(&self, place: Place) -> Option<[u32; 2]> {
        Some(bytemuck::must_cast(place))
    }

    fn unpack(&self, words: [u32; 2]) -> Option<Place> {
        let place @ [first, last]: Place = bytemuck::must_cast(words);
        (first[0] <= last[0] && first[1] <= last[1]).then_some(place)
    }

    fn root(&self) -> Option<Place> {
        Some(self.window)
    }

    #[inline(always)]
    fn children(&self, [first @ [left, bottom], last @ [right, top]]: Place) -> Option<[Place; 2]> {
        // The highest bit in which the ends differ is where the largest tiles meet.
        let middle =
            |low: u16, high: u16| (low ^ high).checked_ilog2().map(|bit| high >> bit << bit);
        Some(if right - left >= top - bottom {
            let x = middle(left, right)?;
            [[first, [x - 1, top]], [[x, bottom], last]]
        } else {
            let y = middle(bottom, top)?;
            [[first, [right, y - 1]], [[left, y], last]]
        })
    }
}
