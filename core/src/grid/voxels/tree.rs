//! The binary tree that a map's masks imply.
//!
//! A place in it is some of the children of one node, and it is split by halving their range. Only
//! children that have a wanted cell in the window count, so every box is tight, and a search goes
//! straight down to the window. Children that are wholly wanted and fill their range are one leaf.

use super::bits::{Bits, LEVELS, Masks, child, range_mask, range_of, window_mask};
use super::{Lattice, Voxels};
use crate::Aabb;
use crate::budget::{Next, Searched, price};
use crate::bvh::{self, Branches, MISS};
use crate::grid::Search;

/// The children of a node are halved at most twice on each axis.
const DEPTH: usize = 6 * LEVELS;

pub(super) struct CellTree<'t> {
    bits: Bits<'t>,
    lattice: Lattice,
    /// Whether the cells that are set are wanted, or the others.
    wants_set: bool,
    /// Its first and its last cell.
    window: [[u32; 3]; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The children. There may be none.
    mask: u64,
    node: [u16; 3],
    level: u8,
    is_leaf: bool,
    /// The first and the last of the children on each axis.
    range: [[u8; 3]; 2],
}

impl Place {
    const EMPTY: Self = Self { mask: 0, node: [0; 3], level: 0, is_leaf: true, range: [[0; 3]; 2] };

    #[inline(always)]
    fn range(&self) -> [[u32; 3]; 2] {
        self.range.map(|end| end.map(u32::from))
    }
}

impl CellTree<'_> {
    /// Visits boxes of wanted cells.
    pub fn search(
        voxels: &Voxels,
        wants_set: bool,
        Search { window, cost, work }: Search,
        limit: f32,
        visit: &mut dyn FnMut(&Aabb, f32) -> Next,
    ) -> Searched {
        let lattice = voxels.lattice;
        let Some(window) = lattice.cells_touched(&window) else { return Ok(()) };
        let tree = CellTree { bits: voxels.bits(), lattice, wants_set, window };
        let cost = |place: Place| if place.mask == 0 { MISS } else { cost(&tree.bounds(&place)) };
        bvh::search::<_, DEPTH>(&tree, limit, work, cost, |place, limit| {
            work.pay(price::GRID_BLOCK)?;
            visit(&tree.bounds(&place), limit)
        })
    }

    #[inline(always)]
    fn bounds(&self, place: &Place) -> Aabb {
        let ([first, last], sides) = (place.range(), self.lattice.sides.cells());
        let corner = |child: [u32; 3]| {
            self.lattice.corner(core::array::from_fn(|i| {
                ((4 * u32::from(place.node[i]) + child[i]) << (2 * place.level)).min(sides[i])
            }))
        };
        Aabb { min: corner(first), max: corner(last.map(|at| at + 1)) }
    }

    #[inline(always)]
    fn wanted(&self, level: u32, node: [u32; 3]) -> Masks {
        let Masks { any, all } = self.bits.masks(level, node);
        if self.wants_set { Masks { any, all } } else { Masks { any: !all, all: !any } }
    }

    /// The place of the wanted children that are among these. It goes down while there is only one.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn place(&self, mut level: u32, mut node: [u32; 3], mut among: u64) -> Place {
        loop {
            let Masks { any, all } = self.wanted(level, node);
            let mask = any & among;
            if mask == 0 {
                return Place::EMPTY;
            }
            if mask.is_power_of_two() && mask & all == 0 && level > 0 {
                (level, node) = (level - 1, child(node, mask.trailing_zeros()));
                among = window_mask(level, node, &self.window);
                continue;
            }
            let range = range_of(mask);
            return Place {
                mask,
                node: node.map(|at| at as u16),
                level: level as u8,
                is_leaf: mask & all == range_mask(range),
                range: range.map(|end| end.map(|at| at as u8)),
            };
        }
    }
}

impl Branches for CellTree<'_> {
    type Place = Place;

    const PRICE: u32 = price::GRID_NODE;

    fn pack(&self, place: Place) -> Option<[u32; 2]> {
        let [x, y, z] = place.node.map(u32::from);
        let range = place.range.as_flattened().iter().fold(0, |all, &at| all << 2 | u32::from(at));
        Some([x | y << 10 | z << 20, range | u32::from(place.level) << 12])
    }

    fn unpack(&self, [node, rest]: [u32; 2]) -> Option<Place> {
        let range = [[10, 8, 6], [4, 2, 0]].map(|end| end.map(|shift| rest >> shift & 3));
        let is_in_order = range[0].iter().zip(range[1]).all(|(&first, last)| first <= last);
        let (level, node) = (rest >> 12, [0, 10, 20].map(|shift| node >> shift & 0x3ff));
        (is_in_order && level <= self.lattice.sides.top())
            .then(|| self.place(level, node, range_mask(range)))
    }

    fn root(&self) -> Option<Place> {
        let top = self.lattice.sides.top();
        Some(self.place(top, [0; 3], window_mask(top, [0; 3], &self.window)))
    }

    #[inline(always)]
    fn children(&self, place: Place) -> Option<[Place; 2]> {
        if place.is_leaf {
            return None;
        }
        let [first, mut last] = place.range();
        let [x, y, z]: [u32; 3] = core::array::from_fn(|i| last[i] - first[i]);
        let axis = if z >= x.max(y) { 2 } else { usize::from(y >= x) };
        last = core::array::from_fn(|i| if i == axis { (first[i] + last[i]) / 2 } else { last[i] });
        let (half, level, node) =
            (range_mask([first, last]), place.level.into(), place.node.map(u32::from));
        Some([
            self.place(level, node, place.mask & half),
            self.place(level, node, place.mask & !half),
        ])
    }
}
