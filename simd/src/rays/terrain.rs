//! Walks all the rays of a tile over a height field together.
//!
//! It is core's walk, with one kind of step: a tile of the field is a level cell at the height of its
//! highest point. A ray that meets such a cell goes on in a smaller one from there, and a ray that meets a
//! true cell has its hit. So no branch depends on one ray. Rays that start in the ground, or come to a
//! side or a hole, are left to core.

use standoff_core::internal::grids::{GridData, LEAST_SHIFT, cell_heights, tile_height};
use standoff_core::internal::{Surface, Transform};
use standoff_core::{HeightField, Vec3};

use super::tile::Rays;
use crate::lanes::{Lanes, Vectors, set_bits};

/// A ray that moves fewer cells than this for each unit of its length stands still on that axis.
const STILL: f32 = 1e-30;

/// Adding 2²³ to a number that is not negative leaves the nearest whole number in the low bits.
const ROUND: f32 = 8_388_608.0;

/// The side of the smallest tiles, in cells.
const LEAST_TILE: f32 = (1 << LEAST_SHIFT) as f32;

/// What became of a tile's rays. Bit `group * N + lane` stands for each.
pub(super) struct Landings<const N: usize> {
    pub hits: u64,
    /// The rays that core must cast.
    pub left: u64,
    distances: [[f32; N]; N],
    /// The X and Y of each hit's normal, whose Z is 1.
    normals: [[[f32; N]; 2]; N],
}

impl<const N: usize> Landings<N> {
    #[inline(always)]
    pub fn surface(&self, group: usize, lane: usize) -> Surface {
        let [x, y] = &self.normals[group];
        Surface::new(self.distances[group][lane], Vec3::new(x[lane], y[lane], 1.0))
    }
}

/// One group of rays. X and Y are counted in cells.
#[derive(Clone, Copy)]
struct Group<L> {
    origin: Vectors<L>,
    direction: Vectors<L>,
    inverse: [L; 2],
    cell: [L; 2],
    /// The side of the range of cells that each ray is to look at.
    side: L,
    start: L,
    end: L,
    /// A hit up to this distance may be on a side of the field or of a hole, or from inside.
    doubtful_until: L,
}

/// Casts `rays` at a field that is at `frame`.
#[inline(always)]
pub(super) fn cast<L: Lanes<N>, const N: usize>(
    (field, grid): (&HeightField, &GridData),
    frame: &Transform,
    rays: &Rays<N>,
) -> Landings<N> {
    let mut found =
        Landings { hits: 0, left: 0, distances: [[0.0; N]; N], normals: [[[0.0; N]; 2]; N] };
    let (first, mut active) = Group::<L>::new(grid, frame, rays, 0);
    let mut groups = [first; N];
    for (index, group) in groups.iter_mut().enumerate().skip(1) {
        let own;
        (*group, own) = Group::new(grid, frame, rays, index);
        active |= own << (index * N);
    }
    let (mut places, mut corners) = ([[[0.0; N]; 3]; N], [[[0.0; N]; 4]; N]);
    let lanes_of = |bits: u64, index: usize| (bits >> (index * N)) as u32 & ((1 << N) - 1);
    while active != 0 {
        let mut at_tiles = 0;
        for (index, (group, place)) in groups.iter().zip(&mut places).enumerate() {
            let [x, y] = group.cell;
            *place =
                [(x + L::splat(ROUND)).store(), (y + L::splat(ROUND)).store(), group.side.store()];
            at_tiles |= u64::from(L::splat(1.0).below(group.side).bits()) << (index * N);
        }
        let cell = |ray: usize| {
            let [x, y, _] = &places[ray / N % N];
            [x[ray % N].to_bits() & 0xffff, y[ray % N].to_bits() & 0xffff]
        };
        for ray in set_bits(active & at_tiles) {
            // The side is a power of two, so its exponent is the tile's shift.
            let shift = (places[ray / N % N][2][ray % N].to_bits() >> 23).wrapping_sub(127) % 16;
            let height = tile_height(field, shift, cell(ray));
            corners[ray / N % N].iter_mut().for_each(|corner| corner[ray % N] = height);
        }
        for ray in set_bits(active & !at_tiles) {
            let Some([[a, b], [c, d]]) = cell_heights(field, cell(ray)) else {
                found.left |= 1 << ray;
                continue;
            };
            let own = &mut corners[ray / N % N];
            [own[0][ray % N], own[1][ray % N], own[2][ray % N], own[3][ray % N]] = [a, b, c, d];
        }
        active &= !found.left;
        for (index, group) in groups.iter_mut().enumerate() {
            let own = lanes_of(active, index);
            if own != 0 {
                let [hits, left, ended] =
                    group.step(grid, &corners[index], own, (&mut found, index));
                found.hits |= u64::from(hits) << (index * N);
                found.left |= u64::from(left) << (index * N);
                active &= !(u64::from(hits | left | ended) << (index * N));
            }
        }
    }
    found
}

impl<L: Copy> Group<L> {
    /// One group at the start of its walk, and which of its rays meet the field's box.
    #[inline(always)]
    fn new<const N: usize>(
        grid: &GridData,
        frame: &Transform,
        rays: &Rays<N>,
        index: usize,
    ) -> (Self, u64)
    where
        L: Lanes<N>,
    {
        let from = match rays.origin {
            Some(origin) => Vectors::<L>::splat(origin),
            None => Vectors::load(&rays.origins[index]),
        };
        let origin = in_cells(grid, frame, from.minus(Vectors::splat(frame.origin)));
        let direction = in_cells(grid, frame, Vectors::load(&rays.directions[index]));
        let [columns, rows] = [grid.sides[0] as f32, grid.sides[1] as f32];
        let (x, [enters_x, leaves_x]) = slab(origin.x, direction.x, [0.0, columns]);
        let (y, [enters_y, leaves_y]) = slab(origin.y, direction.y, [0.0, rows]);
        let (_, [enters_z, leaves_z]) =
            slab(origin.z, direction.z, [grid.bounds.min().z, grid.bounds.max().z]);
        let by_side = enters_x.greater(enters_y).greater(L::splat(rays.near));
        let start = by_side.greater(enters_z);
        let end = leaves_x.lesser(leaves_y).lesser(leaves_z).lesser(L::load(&rays.reaches[index]));
        let cell = [
            floor(
                (origin.x + direction.x * start)
                    .greater(L::splat(0.0))
                    .lesser(L::splat(columns - 1.0)),
            ),
            floor(
                (origin.y + direction.y * start)
                    .greater(L::splat(0.0))
                    .lesser(L::splat(rows - 1.0)),
            ),
        ];
        // A ray that moves less than a cell on its way down, as a height scanner's does, needs no tile.
        let moved = direction.x.magnitude().greater(direction.y.magnitude()) * (end - start);
        let side = moved.below(L::splat(1.0)).choose(L::splat(1.0), L::splat(LEAST_TILE));
        let doubtful_until = direction.z.below(L::splat(0.0)).choose(by_side, start);
        let group =
            Self { origin, direction, inverse: [x, y], cell, side, start, end, doubtful_until };
        (group, start.at_most(end).bits().into())
    }

    /// Takes each ray through one range of cells, whose corners have these heights. Returns those of the
    /// `active` rays that hit, that are left to core, and that have ended.
    #[inline(always)]
    fn step<const N: usize>(
        &mut self,
        grid: &GridData,
        corners: &[[f32; N]; 4],
        active: u32,
        (found, index): (&mut Landings<N>, usize),
    ) -> [u32; 3]
    where
        L: Lanes<N>,
    {
        let (zero, one, start) = (L::splat(0.0), L::splat(1.0), self.start);
        let corners = [
            L::load(&corners[0]),
            L::load(&corners[1]),
            L::load(&corners[2]),
            L::load(&corners[3]),
        ];
        let per_side = one / self.side;
        let (x, y) = (self.range(0, per_side), self.range(1, per_side));
        let end = x.exit.lesser(y.exit).greater(start).lesser(self.end);

        // The ray is over one triangle up to the diagonal, and then over the other.
        let (first, last) = (self.in_cell(start), self.in_cell(end));
        let (before, after) = (first.x - first.y, last.x - last.y);
        let crosses =
            (zero.at_most(before) & after.below(zero)) | (before.below(zero) & zero.at_most(after));
        let middle = crosses.choose(between([start, end], [before, after]), end);
        let above = [
            height_above(corners, first),
            height_above(corners, self.in_cell(middle)),
            height_above(corners, last),
        ];
        let (at_start, by_middle) = (above[0].at_most(zero), above[1].at_most(zero));
        let meets = at_start | by_middle | above[2].at_most(zero);
        let later = between(
            [by_middle.choose(start, middle), by_middle.choose(middle, end)],
            [by_middle.choose(above[0], above[1]), by_middle.choose(above[1], above[2])],
        );
        let distance = meets.choose(at_start.choose(start, later), end);

        let lands = meets & self.side.at_most(one);
        let (landed, left) = (lands.bits() & active, distance.at_most(self.doubtful_until).bits());
        if landed != 0 {
            let is_new = L::sharing(&core::array::from_fn(|lane| 1 << lane), landed);
            let [along_x, along_y] = rises(corners, (at_start | by_middle).choose(before, after));
            let [normal_x, normal_y] = &mut found.normals[index];
            *normal_x = is_new.choose(along_x / L::splat(-grid.cell.x), L::load(normal_x)).store();
            *normal_y = is_new.choose(along_y / L::splat(-grid.cell.y), L::load(normal_y)).store();
            found.distances[index] =
                is_new.choose(distance, L::load(&found.distances[index])).store();
        }

        // A ray that meets nothing goes into the next range, and into a larger one if that is new too.
        let passes = meets.choose(zero, zero.at_most(zero));
        self.doubtful_until = passes.choose(distance, self.doubtful_until);
        let by_x = x.exit.at_most(y.exit);
        self.cell = [
            (passes & by_x).choose(x.next, self.cell_at(0, distance, &x, grid)),
            (passes & y.exit.below(x.exit)).choose(y.next, self.cell_at(1, distance, &y, grid)),
        ];
        let larger = (self.side + self.side).greater(L::splat(LEAST_TILE));
        let ranges = by_x.choose(x.face, y.face) / larger;
        let may_grow =
            ranges.at_most(floor(ranges)) & larger.at_most(L::splat((1 << grid.top) as f32));
        let smaller = L::splat(LEAST_TILE).below(self.side).choose(self.side * L::splat(0.5), one);
        (self.side, self.start) =
            (meets.choose(smaller, may_grow.choose(larger, self.side)), distance);
        let [column, row] = self.cell;
        let is_within = zero.at_most(column.lesser(row))
            & column.below(L::splat(grid.sides[0] as f32))
            & row.below(L::splat(grid.sides[1] as f32));
        let goes_on = meets | (is_within & end.below(self.end));
        [landed & !left, landed & left, active & !goes_on.bits()]
    }

    #[inline(always)]
    fn along(&self, axis: usize) -> (L, L) {
        if axis == 0 {
            (self.origin.x, self.direction.x)
        } else {
            (self.origin.y, self.direction.y)
        }
    }

    #[inline(always)]
    fn range<const N: usize>(&self, axis: usize, per_side: L) -> Range<L>
    where
        L: Lanes<N>,
    {
        let ((origin, direction), one) = (self.along(axis), L::splat(1.0));
        let (low, is_backwards) =
            (floor(self.cell[axis] * per_side) * self.side, direction.below(L::splat(0.0)));
        let face = is_backwards.choose(low, low + self.side);
        let is_still = direction.magnitude().below(L::splat(STILL));
        Range {
            face,
            exit: is_still.choose(L::splat(f32::INFINITY), (face - origin) * self.inverse[axis]),
            next: is_backwards.choose(low - one, face),
            ahead: [
                is_backwards.choose(low, self.cell[axis]),
                is_backwards.choose(self.cell[axis], face - one),
            ],
        }
    }

    /// The cell at a distance, kept from going back or out of the range.
    #[inline(always)]
    fn cell_at<const N: usize>(
        &self,
        axis: usize,
        distance: L,
        range: &Range<L>,
        grid: &GridData,
    ) -> L
    where
        L: Lanes<N>,
    {
        let ((origin, direction), [low, high]) = (self.along(axis), range.ahead);
        floor(
            (origin + direction * distance)
                .greater(low)
                .lesser(high)
                .lesser(L::splat((grid.sides[axis] - 1) as f32)),
        )
    }

    /// The point at a distance, measured from the corner of the cell.
    #[inline(always)]
    fn in_cell<const N: usize>(&self, distance: L) -> Vectors<L>
    where
        L: Lanes<N>,
    {
        let point = self.origin.plus(self.direction.times(distance));
        Vectors { x: point.x - self.cell[0], y: point.y - self.cell[1], z: point.z }
    }
}

/// A range of cells on one axis.
struct Range<L> {
    /// The face that the ray leaves by, how far along the ray that is, and the cell beyond it.
    face: L,
    exit: L,
    next: L,
    /// The lowest and the highest of its cells that the ray has not left behind.
    ahead: [L; 2],
}

#[inline(always)]
fn in_cells<L: Lanes<N>, const N: usize>(
    grid: &GridData,
    frame: &Transform,
    vector: Vectors<L>,
) -> Vectors<L> {
    let [x, y, z] = frame.axes;
    Vectors {
        x: Vectors::splat(x).dot(vector) / L::splat(grid.cell.x),
        y: Vectors::splat(y).dot(vector) / L::splat(grid.cell.y),
        z: Vectors::splat(z).dot(vector),
    }
}

/// The inverse of the direction, and where the ray enters and leaves a slab.
#[inline(always)]
fn slab<L: Lanes<N>, const N: usize>(
    origin: L,
    direction: L,
    [low, high]: [f32; 2],
) -> (L, [L; 2]) {
    let (inverse, low, high) = (L::splat(1.0) / direction, L::splat(low), L::splat(high));
    let (to_low, to_high) = ((low - origin) * inverse, (high - origin) * inverse);
    let (is_still, is_within) =
        (direction.magnitude().below(L::splat(STILL)), low.at_most(origin) & origin.at_most(high));
    let (never, always) = (L::splat(f32::NEG_INFINITY), L::splat(f32::INFINITY));
    let leaves = is_still.choose(is_within.choose(always, never), to_low.greater(to_high));
    // An origin that overflowed is in no slab.
    let leaves = origin.magnitude().below(always).choose(leaves, never);
    (inverse, [is_still.choose(never, to_low.lesser(to_high)), leaves])
}

/// The whole part of numbers that are not negative.
#[inline(always)]
fn floor<L: Lanes<N>, const N: usize>(number: L) -> L {
    let nearest = number + L::splat(ROUND) - L::splat(ROUND);
    nearest - (number.below(nearest) & L::splat(1.0))
}

/// How much the triangle on one side of the diagonal rises across the cell, along X and along Y.
#[inline(always)]
fn rises<L: Lanes<N>, const N: usize>([a, b, c, d]: [L; 4], side: L) -> [L; 2] {
    let is_below = L::splat(0.0).at_most(side);
    [is_below.choose(b - a, d - c), is_below.choose(d - b, c - a)]
}

#[inline(always)]
fn height_above<L: Lanes<N>, const N: usize>(corners: [L; 4], point: Vectors<L>) -> L {
    let [along_x, along_y] = rises(corners, point.x - point.y);
    point.z - (corners[0] + (point.x * along_x + point.y * along_y))
}

/// Where a straight line is zero, given its values at two distances.
#[inline(always)]
fn between<L: Lanes<N>, const N: usize>([start, end]: [L; 2], [first, last]: [L; 2]) -> L {
    (start + (end - start) * (first / (first - last))).greater(start).lesser(end)
}
