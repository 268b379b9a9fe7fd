//! The steps of `N` rays over a height field. X and Y are counted in cells.
//!
//! A ray keeps only how far it has come, and its cell follows from that. As in core, its height above
//! the ground is tested at both ends of every stretch. The ground is solid, so a ray that rounding lets
//! past one triangle is under the start of the next, and core then casts it. None can slip through.

use core::array::from_fn;

use standoff_core::Vec3;
use standoff_core::internal::grids::{GridData, LEAST_SHIFT, SHIFTS};
use standoff_core::internal::{Instance, Transform};

use super::Group;
use crate::lanes::{Lanes, Vectors};

/// A ray that moves fewer cells than this for each unit of its length stands still on that axis.
const STILL: f32 = 1e-30;

/// The side of the smallest tiles, in cells.
pub(super) const LEAST_TILE: f32 = (1 << LEAST_SHIFT) as f32;

/// The number of sizes of tile that are used, which is as many as a register can look up.
const SIZES: usize = 8;

/// A ray's cell is that of a point this many times as far along it. That outweighs the five roundings
/// between the distance to a face and the cell beyond it, so every step makes progress.
const ONWARD: f32 = 1.0 + 4.0 * f32::EPSILON;

/// A ray that gets more cells than this from its origin is left to core, since `ONWARD` would take it
/// over a noticeable share of one. No field is that long.
const FARTHEST: f32 = 65_536.0;

/// A ray is taken this share of the way down to a tile's highest ground, so that it is still above
/// ground that is level.
const NEARLY: f32 = 0.999;

pub(super) const COLUMNS: usize = 10;

/// `N` rays on their way.
#[derive(Clone, Copy)]
pub(super) struct Walking<L> {
    origin: Vectors<L>,
    direction: Vectors<L>,
    pub start: L,
    end: L,
    /// The side of the tile that each is to look at.
    pub side: L,
    /// Each one's place in its batch, as bits.
    pub number: L,
}

impl<L: Copy> Walking<L> {
    #[inline(always)]
    pub fn columns(self) -> [L; COLUMNS] {
        let Self { origin: from, direction: to, start, end, side, number } = self;
        [from.x, from.y, from.z, to.x, to.y, to.z, start, end, side, number]
    }

    #[inline(always)]
    pub fn from_columns(
        [x, y, z, to_x, to_y, to_z, start, end, side, number]: [L; COLUMNS],
    ) -> Self {
        let direction = Vectors { x: to_x, y: to_y, z: to_z };
        Self { origin: Vectors { x, y, z }, direction, start, end, side, number }
    }
}

/// Where rays are on one axis. Cells are counted from the origin's in the way that each ray runs, so
/// that the rounding does not depend on where in the field that is.
struct Along<L> {
    /// The origin's cell.
    home: L,
    /// 1 or -1.
    sign: L,
    /// How much of its cell the origin has behind it.
    behind: L,
    speed: L,
    /// How many faces the ray has crossed, and the cell that it is in. Rounding can put that outside.
    crossed: L,
    cell: L,
}

impl<L: Copy> Along<L> {
    #[inline(always)]
    fn new<const N: usize>(origin: L, direction: L, distance: L) -> Self
    where
        L: Lanes<N>,
    {
        let (home, one) = (origin.floor(), L::splat(1.0));
        let (sign, speed) = (direction & L::splat(-0.0) | one, direction.magnitude());
        let behind = (origin - home) * sign + (sign.below(one) & one);
        let crossed = (behind + speed * distance).floor();
        Self { home, sign, behind, speed, crossed, cell: home + crossed * sign }
    }

    /// The distance to the face that is this many from the origin; infinite for a ray that stands still.
    #[inline(always)]
    fn distance_to<const N: usize>(&self, faces: L) -> L
    where
        L: Lanes<N>,
    {
        (faces - self.behind) / self.speed
    }

    /// The face by which the ray leaves its tile, counted in tiles, and the distance to it.
    #[inline(always)]
    fn leaving<const N: usize>(&self, side: L, per_side: L) -> (L, L)
    where
        L: Lanes<N>,
    {
        let (zero, one) = (L::splat(0.0), L::splat(1.0));
        let forwards = zero.below(self.sign) & one;
        let face = (self.cell * per_side).floor() + forwards;
        (face, self.distance_to((face * side - self.home) * self.sign + (one - forwards)))
    }

    /// The cell, kept within the field.
    #[inline(always)]
    fn within<const N: usize>(&self, last: f32) -> L
    where
        L: Lanes<N>,
    {
        self.cell.greater(L::splat(0.0)).lesser(L::splat(last))
    }
}

/// What the steps read of a height field.
pub(super) struct Field<'g> {
    grid: GridData<'g>,
    frame: &'g Transform,
    /// The last cell along X and along Y.
    last: [f32; 2],
    largest_tile: f32,
    /// For each size of tile, by its exponent: the word that holds the first tile's highest ground.
    first_highs: [u32; SIZES],
    has_holes: bool,
}

impl<'g> Field<'g> {
    pub fn of(instance: &'g Instance) -> Option<Self> {
        let grid = GridData::of(&instance.shape).filter(|grid| !grid.heights.is_empty())?;
        let mut first_highs = [0; SIZES];
        let largest = grid.top.min(LEAST_SHIFT + SIZES as u32 - 1);
        for shift in LEAST_SHIFT..=largest {
            let exponent = ((1 << shift) as f32).to_bits() >> 23;
            first_highs[exponent as usize % SIZES] = grid.words[shift as usize] + 1;
        }
        // The lowest height of the tile that covers the whole field shows whether it has a hole.
        let lowest = f32::from_bits(grid.words[grid.words[grid.top as usize] as usize]);
        Some(Self {
            grid,
            frame: &instance.frame,
            last: [(grid.sides[0] - 1) as f32, (grid.sides[1] - 1) as f32],
            largest_tile: (1 << largest) as f32,
            first_highs,
            has_holes: lowest == f32::MIN,
        })
    }

    /// The normal of ground that rises by this much across a cell.
    #[inline(always)]
    pub fn normal(&self, along_x: f32, along_y: f32) -> Vec3 {
        Vec3::new(-along_x / self.grid.cell.x, -along_y / self.grid.cell.y, 1.0)
    }

    /// Takes rays to the field's box. Returns them, and the bits of those that look at a tile first,
    /// that look at a cell, and that are left to core.
    #[inline(always)]
    pub fn enter<L: Lanes<N>, const N: usize>(
        &self,
        group: &Group<N>,
        first_number: u32,
    ) -> (Walking<L>, [u32; 3]) {
        let from = Vectors::<L>::load(&group.origins).minus(Vectors::splat(self.frame.origin));
        let origin = self.in_cells(from);
        let direction = self.in_cells(Vectors::load(&group.directions));
        let (bounds, [columns, rows, _]) = (&self.grid.bounds, self.grid.sides);
        let x = slab(origin.x, direction.x, [0.0, columns as f32]);
        let y = slab(origin.y, direction.y, [0.0, rows as f32]);
        let z = slab(origin.z, direction.z, [bounds.min().z, bounds.max().z]);
        let from_above = direction.z.below(L::splat(0.0)).choose(z[0] * L::splat(NEARLY), z[0]);
        let start = x[0].greater(y[0]).greater(from_above).greater(L::load(&group.nears));
        let end = x[1].lesser(y[1]).lesser(z[1]).lesser(L::load(&group.limits));

        let speed = direction.x.magnitude().greater(direction.y.magnitude());
        let (meets, is_near) = (start.at_most(end).bits(), (speed * end).below(L::splat(FARTHEST)));
        // A ray that moves less than a cell on its way down, as a height scanner's does, needs no tile.
        let (is_steep, walks) =
            ((speed * (end - start)).below(L::splat(1.0)).bits(), meets & is_near.bits());
        let number = L::load(&from_fn(|lane| f32::from_bits(first_number + lane as u32)));
        let rays = Walking { origin, direction, start, end, side: L::splat(LEAST_TILE), number };
        (rays, [walks & !is_steep, walks & is_steep, meets & !walks])
    }

    #[inline(always)]
    fn in_cells<L: Lanes<N>, const N: usize>(&self, vector: Vectors<L>) -> Vectors<L> {
        let [x, y, z] = self.frame.axes;
        Vectors {
            x: Vectors::splat(x).dot(vector) / L::splat(self.grid.cell.x),
            y: Vectors::splat(y).dot(vector) / L::splat(self.grid.cell.y),
            z: Vectors::splat(z).dot(vector),
        }
    }

    /// The word that holds the highest ground of each ray's tile. With it come where the ray leaves the
    /// tile, and by which face, counted in tiles.
    #[inline(always)]
    pub fn find_tile<L: Lanes<N>, const N: usize>(&self, rays: &Walking<L>) -> ([u32; N], [L; 3]) {
        let Walking { origin, direction, start, side, .. } = *rays;
        let (onward, one) = (start * L::splat(ONWARD), L::splat(1.0));
        let x = Along::new(origin.x, direction.x, onward);
        let y = Along::new(origin.y, direction.y, onward);
        let per_side = one / side;
        let tiles = L::places(
            [x.within(self.last[0]) * per_side, y.within(self.last[1]) * per_side],
            L::splat(self.last[0]) * per_side + one,
        );
        let firsts = side.by_exponent(&self.first_highs);
        let ((face_x, exit_x), (face_y, exit_y)) =
            (x.leaving(side, per_side), y.leaving(side, per_side));
        let exit = exit_x.lesser(exit_y).lesser(rays.end);
        let words = from_fn(|lane| firsts[lane].wrapping_add(tiles[lane] << 1));
        (words, [exit, exit_x.at_most(exit_y).choose(face_x, face_y), exit])
    }

    #[inline(always)]
    pub fn highest<L: Lanes<N>, const N: usize>(&self, words: [u32; N]) -> L {
        L::gather(self.grid.words, words)
    }

    /// Takes each ray over its tile, or else down to the tile's highest ground and to a smaller tile.
    /// Returns the bits of those that look at a tile next, and of those that look at a cell.
    #[inline(always)]
    pub fn pass_tile<L: Lanes<N>, const N: usize>(
        &self,
        rays: &mut Walking<L>,
        [exit, face, _]: [L; 3],
        high: L,
    ) -> [u32; 2] {
        let Walking { origin, direction, start, side, .. } = *rays;
        let drop = high - origin.z;
        let meets = (direction.z * start).lesser(direction.z * exit).at_most(drop);
        let sinks = direction.z.below(L::splat(0.0));
        let down = (sinks & (drop / direction.z * L::splat(NEARLY))).greater(start);

        // The next tile is a larger one if that is new to the ray too.
        let half_face = face * L::splat(0.5);
        let larger = (side + (half_face.at_most(half_face.floor()) & side))
            .lesser(L::splat(self.largest_tile));
        rays.start = meets.choose(down.lesser(exit), exit);
        rays.side = meets.choose(side * L::splat(0.5), larger);
        let goes_on = meets.bits() | exit.below(rays.end).bits();
        let is_low = rays.side.below(L::splat(LEAST_TILE)).bits();
        [goes_on & !is_low, is_low]
    }

    /// The place of the first height of each ray's cell. With it come where the ray leaves the cell, and
    /// the cell's column and row.
    #[inline(always)]
    pub fn find_cell<L: Lanes<N>, const N: usize>(&self, rays: &Walking<L>) -> ([u32; N], [L; 3]) {
        let (onward, one) = (rays.start * L::splat(ONWARD), L::splat(1.0));
        let x = Along::new(rays.origin.x, rays.direction.x, onward);
        let y = Along::new(rays.origin.y, rays.direction.y, onward);
        let cell = [x.within(self.last[0]), y.within(self.last[1])];
        let exit =
            x.distance_to(x.crossed + one).lesser(y.distance_to(y.crossed + one)).lesser(rays.end);
        (L::places(cell, L::splat(self.last[0] + 2.0)), [exit, cell[0], cell[1]])
    }

    /// The heights at the corners of cells, along X first.
    #[inline(always)]
    pub fn corners<L: Lanes<N>, const N: usize>(&self, places: [u32; N]) -> [L; 4] {
        let (heights, width) = (self.grid.heights, self.grid.sides[0] as usize + 1);
        let [a, b] = L::gather_pairs(&heights[..heights.len() - width], places);
        let [c, d] = L::gather_pairs(&heights[width..], places);
        [a, b, c, d]
    }

    /// Takes each ray over its cell. Returns the bits of those that look at a tile next, that look at a
    /// cell, that hit, and that are left to core. With them come the columns of their `Landings`.
    #[inline(always)]
    pub fn pass_cell<L: Lanes<N>, const N: usize>(
        &self,
        rays: &Walking<L>,
        [exit, column, row]: [L; 3],
        [a, b, c, d]: [L; 4],
    ) -> ([u32; 4], [L; 4]) {
        let (Walking { origin, direction, start, .. }, cell, zero) =
            (*rays, [column, row], L::splat(0.0));
        // The ray is over one triangle up to the diagonal, and then over the other.
        let first = Vectors { x: origin.x - cell[0], y: origin.y - cell[1], z: origin.z - a }
            .plus(direction.times(start));
        let length = exit - start;
        let last = first.plus(direction.times(length));
        let middle =
            ((first.y - first.x) / (direction.x - direction.y)).greater(zero).lesser(length);
        let (along_x, along_y) = (b - a, c - a);
        let ground = [along_x, along_y, (d - c) - along_x];
        let above = [
            height_above(ground, first),
            height_above(ground, first.plus(direction.times(middle))),
            height_above(ground, last),
        ];
        let (by_middle, is_ground) = (above[1].at_most(zero), !self.holes(cell));
        let doubtful = !zero.below(above[0]).bits() & is_ground;
        let hits = (by_middle | above[2].at_most(zero)).bits() & is_ground & !doubtful;

        let (from, to) = (by_middle.choose(zero, middle), by_middle.choose(middle, length));
        let (over, under) =
            (by_middle.choose(above[0], above[1]), by_middle.choose(above[1], above[2]));
        let distance = (start + (from + (to - from) * (over / (over - under)))).lesser(exit);
        let halfway = first.plus(direction.times((from + to) * L::splat(0.5)));
        let is_below = halfway.y.at_most(halfway.x);
        let rises = [is_below.choose(along_x, d - c), is_below.choose(d - b, along_y)];

        // A tile is worth a look if the ray is well above ground that is as rough as this cell.
        let roughness = along_x.magnitude() + along_y.magnitude();
        let is_high = (roughness * L::splat(3.0)).below(above[2]).bits() | !is_ground;
        let goes_on = exit.below(rays.end).bits() & !(hits | doubtful);
        (
            [goes_on & is_high, goes_on & !is_high, hits, doubtful],
            [rays.number, distance, rises[0], rises[1]],
        )
    }

    /// A bit for each of these cells that is a hole.
    #[inline(always)]
    fn holes<L: Lanes<N>, const N: usize>(&self, cells: [L; 2]) -> u32 {
        if !self.has_holes {
            return 0;
        }
        let numbers = L::places(cells, L::splat(self.last[0] + 1.0));
        let words = L::gather(&self.grid.words[SHIFTS..], from_fn(|lane| numbers[lane] / 32));
        let words = words.store();
        L::sharing(&from_fn(|lane| words[lane].to_bits() >> (numbers[lane] % 32)), 1).bits()
    }
}

/// Where a ray enters and leaves a slab.
#[inline(always)]
fn slab<L: Lanes<N>, const N: usize>(origin: L, direction: L, [low, high]: [f32; 2]) -> [L; 2] {
    let (inverse, low, high) = (L::splat(1.0) / direction, L::splat(low), L::splat(high));
    let (to_low, to_high) = ((low - origin) * inverse, (high - origin) * inverse);
    let (is_still, is_within) =
        (direction.magnitude().below(L::splat(STILL)), low.at_most(origin) & origin.at_most(high));
    let (never, always) = (L::splat(f32::NEG_INFINITY), L::splat(f32::INFINITY));
    let leaves = is_still.choose(is_within.choose(always, never), to_low.greater(to_high));
    // An origin that overflowed is in no slab.
    let leaves = origin.magnitude().below(always).choose(leaves, never);
    [is_still.choose(never, to_low.lesser(to_high)), leaves]
}

/// How far a point is above the ground, both measured from the first corner of a cell. The ground is
/// given by how it rises from there along X and Y, and how far the last corner is above that plane.
#[inline(always)]
fn height_above<L: Lanes<N>, const N: usize>(
    [along_x, along_y, twist]: [L; 3],
    at: Vectors<L>,
) -> L {
    at.z - (at.x * along_x + at.y * along_y + at.x.lesser(at.y) * twist)
}
