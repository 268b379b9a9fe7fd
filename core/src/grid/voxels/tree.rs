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
    /// Its X, Y and Z, in ten bits each.
    node: u32,
    /// The first and then the last of the children on X, Y and Z, in two bits each. Above those are the
    /// flags, and above those the level.
    rest: u32,
}

impl Place {
    const IS_LEAF: u32 = 1 << 12;
    const IS_EMPTY: u32 = 1 << 13;
    const LEVEL_SHIFT: u32 = 14;
    const EMPTY: Self = Self { node: 0, rest: Self::IS_LEAF | Self::IS_EMPTY };

    #[inline(always)]
    fn new(level: u32, [x, y, z]: [u32; 3], [first, last]: [[u32; 3]; 2], is_leaf: bool) -> Self {
        let packed = |[x, y, z]: [u32; 3]| x | y << 2 | z << 4;
        let flags = if is_leaf { Self::IS_LEAF } else { 0 };
        Self {
            node: x | y << 10 | z << 20,
            rest: packed(first) | packed(last) << 6 | flags | level << Self::LEVEL_SHIFT,
        }
    }

    #[inline(always)]
    fn node(self) -> [u32; 3] {
        [self.node & 0x3ff, self.node >> 10 & 0x3ff, self.node >> 20]
    }

    #[inline(always)]
    fn range(self) -> [[u32; 3]; 2] {
        [child([0; 3], self.rest & 63), child([0; 3], self.rest >> 6 & 63)]
    }

    #[inline(always)]
    fn level(self) -> u32 {
        self.rest >> Self::LEVEL_SHIFT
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
        let cost = |place: Place| {
            if place.rest & Place::IS_EMPTY != 0 { MISS } else { cost(&tree.bounds(&place)) }
        };
        bvh::search::<_, DEPTH>(&tree, limit, work, cost, |place, limit| {
            work.pay(price::GRID_BLOCK)?;
            visit(&tree.bounds(&place), limit)
        })
    }

    #[inline(always)]
    fn bounds(&self, place: &Place) -> Aabb {
        let ([first, last], node, sides) =
            (place.range(), place.node(), self.lattice.sides.cells());
        let face = |i: usize, child: u32| {
            ((4 * node[i % 3] + child) << (2 * place.level())).min(sides[i % 3])
        };
        Aabb {
            min: self.lattice.corner([face(0, first[0]), face(1, first[1]), face(2, first[2])]),
            max: self.lattice.corner([
                face(0, last[0] + 1),
                face(1, last[1] + 1),
                face(2, last[2] + 1),
            ]),
        }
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
            return Place::new(level, node, range, mask & all == range_mask(range));
        }
    }
}

impl Branches for CellTree<'_> {
    type Place = Place;

    const PRICE: u32 = price::GRID_NODE;

    fn pack(&self, place: Place) -> Option<[u32; 2]> {
        Some([place.node, place.rest])
    }

    fn unpack(&self, [node, rest]: [u32; 2]) -> Option<Place> {
        Some(Place { node, rest }).filter(|place| place.level() <= self.lattice.sides.top())
    }

    fn root(&self) -> Option<Place> {
        let top = self.lattice.sides.top();
        Some(self.place(top, [0; 3], window_mask(top, [0; 3], &self.window)))
    }

    #[inline(always)]
    fn children(&self, place: Place) -> Option<[Place; 2]> {
        if place.rest & Place::IS_LEAF != 0 {
            return None;
        }
        let range @ [first, mut last] = place.range();
        let [x, y, z] = [last[0] - first[0], last[1] - first[1], last[2] - first[2]];
        if z >= x.max(y) {
            last[2] = first[2] + z / 2;
        } else if y >= x {
            last[1] = first[1] + y / 2;
        } else {
            last[0] = first[0] + x / 2;
        }
        let (half, level, node) = (range_mask([first, last]), place.level(), place.node());
        Some([self.place(level, node, half), self.place(level, node, range_mask(range) & !half)])
    }
}
