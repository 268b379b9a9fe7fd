//! Changes the cells of a map. Freeing goes from large cubes to small ones, so it costs only the
//! boundary of what it frees, and nothing where the map is already free.

use crate::Vec3;
use crate::grid::voxels::Lattice;
use crate::grid::voxels::bits::{BitsMut, LEVELS, bit, child};
use crate::volume::ROUNDING;

/// How much of a cube is known to be empty.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seen {
    All,
    /// Perhaps some of the smaller cubes in it.
    Some,
    None,
}

/// Something that knows of empty space.
pub(super) trait Witness {
    /// Whether its word also holds against a cell that was seen to be occupied.
    const CLEARS_OCCUPIED: bool = true;

    fn cube(&self, center: Vec3, half: f32) -> Seen;

    /// Those of the `wanted` cells of a brick that are wholly empty.
    fn cells(&self, brick: &Brick, wanted: u64) -> u64 {
        /// The lowest cell of each cube of 2 × 2 × 2, and all the cells of the first.
        const CORNERS: u64 = 0x0505_0000_0505;
        const CUBE: u64 = 0x0033_0033;
        let mut empty = 0;
        for corner in set_bits(CORNERS) {
            let own = wanted & CUBE << corner;
            let center = brick.center(corner) + Vec3::splat(0.5 * brick.cell);
            let is_empty = |&cell: &u32| self.cube(brick.center(cell), brick.half) == Seen::All;
            empty |= match if own == 0 { Seen::None } else { self.cube(center, 2.0 * brick.half) } {
                Seen::All => own,
                Seen::Some => set_bits(own).filter(is_empty).fold(0, |all, cell| all | 1 << cell),
                Seen::None => 0,
            };
        }
        empty
    }
}

/// Where the cells of a brick are.
pub(super) struct Brick {
    /// The centre of the first.
    pub first: Vec3,
    pub cell: f32,
    /// Half of `cell`, and the rounding of a cell's place.
    pub half: f32,
}

impl Brick {
    fn center(&self, number: u32) -> Vec3 {
        self.first + Vec3::from(child([0; 3], number).map(|at| at as f32)) * self.cell
    }
}

/// A map that is being changed. An occupied cell is never free.
pub(super) struct Editor<'e> {
    pub lattice: Lattice,
    pub not_free: BitsMut<'e>,
    pub occupied: BitsMut<'e>,
}

/// A node whose children are being gone through.
struct Opened {
    node: [u32; 3],
    /// Those that are still to come.
    children: u64,
    is_empty: bool,
}

impl Editor<'_> {
    /// Makes free the cells that `witness` knows to be wholly empty.
    pub fn carve<W: Witness>(&mut self, witness: &W) {
        let (lattice, top) = (self.lattice, self.lattice.sides.top());
        let rounding = ROUNDING * lattice.bounds().extent().max_element();
        // The top node is the only child of one that the map does not store.
        let mut path = heapless::Vec::<Opened, LEVELS>::new();
        let mut opened = Some(Opened { node: [0; 3], children: 1, is_empty: false });
        while let Some(mut parent) = opened.take().or_else(|| path.pop()) {
            let Some(number) = set_bits(parent.children).next() else { continue };
            let (level, node) = (top - path.len() as u32, child(parent.node, number));
            let side = (4 << (2 * level)) as f32 * lattice.cell;
            let corner = lattice.corner(node.map(|at| at << (2 * level + 2)));
            let seen = match parent.is_empty {
                true => Seen::All,
                false => witness.cube(corner + Vec3::splat(0.5 * side), 0.5 * side + rounding),
            };
            parent.children &= parent.children - 1;
            if seen == Seen::None {
                opened = Some(parent);
                continue;
            }
            let children = self.not_free.read().masks(level, node).any;
            if level > 0 {
                opened = path.push(parent).ok().map(|()| Opened {
                    node,
                    children,
                    is_empty: seen == Seen::All,
                });
                continue;
            }
            let (cell, half) = (lattice.cell, 0.5 * lattice.cell);
            let brick = Brick { first: corner + Vec3::splat(half), cell, half: half + rounding };
            let mut empty =
                if seen == Seen::All { children } else { witness.cells(&brick, children) };
            if empty != 0 {
                if W::CLEARS_OCCUPIED {
                    self.occupied.change(node, |old| old & !empty);
                } else {
                    empty &= !self.occupied.read().masks(0, node).any;
                }
                self.not_free.change(node, |old| old & !empty);
            }
            opened = Some(parent);
        }
    }

    /// Makes the cell that holds `point` occupied, if `counts` agrees. That is asked only where it matters.
    /// Returns whether another point in the same cell could still change it.
    #[inline(always)]
    pub fn mark(&mut self, point: Vec3, counts: impl FnOnce() -> bool) -> bool {
        let Some(cell) =
            self.lattice.cell_at(point).filter(|&cell| !self.occupied.read().is_set(cell))
        else {
            return false;
        };
        counts().then(|| self.occupy(cell)).is_none()
    }

    #[inline(never)]
    fn occupy(&mut self, cell: [u32; 3]) {
        for plane in [&mut self.occupied, &mut self.not_free] {
            plane.change(cell.map(|at| at >> 2), |old| old | bit(cell));
        }
    }
}

/// The numbers of the set bits, lowest first.
#[inline(always)]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
