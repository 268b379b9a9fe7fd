//! What a height field keeps beside its heights: its holes, and the range of heights in each *tile*.
//!
//! A tile of *shift* s is an aligned square of 2ˢ cells a side. The words start with where the tiles of
//! each shift start. Then comes a bit for each cell that says whether it is a hole, and then each
//! tile's lowest and highest height. Cells and tiles run along X first.

use core::ops::Range;

use crate::math::{max, min};

/// The smallest tiles. With all the larger ones they take two thirds of a byte for each point.
pub const LEAST_SHIFT: u32 = 2;

/// The number of shifts. A tile of the last holds `MOST_SIDE` cells a side.
pub const SHIFTS: usize = 16;

pub(super) const MOST_SIDE: u32 = 1 << (SHIFTS - 1);

/// The lowest and the highest height of a tile.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Span {
    /// `NO_GROUND` if it has a hole.
    pub low: f32,
    /// `NO_GROUND` if it is all holes.
    pub high: f32,
}

impl Span {
    pub const NO_GROUND: f32 = f32::MIN;
    pub const HOLE: Self = Self { low: Self::NO_GROUND, high: Self::NO_GROUND };
    pub const EMPTY: Self = Self { low: f32::MAX, high: f32::MIN };
    /// Stands in for what is missing, and rules nothing out.
    const UNKNOWN: Self = Self { low: f32::MIN, high: f32::MAX };

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { low: min(self.low, other.low), high: max(self.high, other.high) }
    }

    #[inline(always)]
    fn with(self, height: f32) -> Self {
        self.union(Self { low: height, high: height })
    }
}

/// The number of cells along X and Y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sides(pub [u16; 2]);

impl Sides {
    #[inline(always)]
    pub const fn cells(self) -> [u32; 2] {
        [self.0[0] as u32, self.0[1] as u32]
    }

    #[inline(always)]
    const fn tiles(self, shift: u32) -> [u32; 2] {
        let ([x, y], rest) = (self.cells(), (1 << shift) - 1);
        [(x + rest) >> shift, (y + rest) >> shift]
    }

    /// The least shift that has only one tile.
    #[inline(always)]
    pub const fn top(self) -> u32 {
        let [x, y] = self.cells();
        (x.saturating_sub(1) | y.saturating_sub(1) | ((1 << LEAST_SHIFT) - 1)).ilog2() + 1
    }

    /// The word at which the tiles of a shift start.
    pub const fn start(self, shift: u32) -> usize {
        let [x, y] = self.cells();
        let (mut start, mut below) = (SHIFTS + (x as usize * y as usize).div_ceil(32), LEAST_SHIFT);
        while below < shift && below <= self.top() {
            let [x, y] = self.tiles(below);
            start += 2 * x as usize * y as usize;
            below += 1;
        }
        start
    }

    pub const fn words(self) -> usize {
        self.start(SHIFTS as u32)
    }

    /// The word and the bit that say whether a cell is a hole.
    #[inline(always)]
    pub(super) fn hole_bit(self, [x, y]: [u32; 2]) -> (usize, u32) {
        let number = y * self.cells()[0] + x;
        (SHIFTS + number as usize / 32, 1 << (number % 32))
    }
}

/// A field's heights and its index, to read.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'t> {
    pub heights: &'t [f32],
    pub words: &'t [u32],
    pub sides: Sides,
}

impl Terrain<'_> {
    /// The heights at a cell's corners, by Y and then by X; `None` for a hole, or beyond the field.
    #[inline(always)]
    pub fn corners(&self, cell @ [x, y]: [u32; 2]) -> Option<[[f32; 2]; 2]> {
        let [columns, rows] = self.sides.cells();
        if x >= columns || y >= rows {
            return None;
        }
        let (word, bit) = self.sides.hole_bit(cell);
        let pair =
            |y: u32| self.heights.get((y * (columns + 1) + x) as usize..)?.first_chunk().copied();
        (self.words.get(word)? & bit == 0).then_some([pair(y)?, pair(y + 1)?])
    }

    #[inline(always)]
    pub fn cell_span(&self, cell: [u32; 2]) -> Span {
        self.corners(cell).map_or(Span::HOLE, |[[a, b], [c, d]]| Span {
            low: min(min(a, b), min(c, d)),
            high: max(max(a, b), max(c, d)),
        })
    }

    #[inline(always)]
    pub fn tile_span(&self, shift: u32, tile: [u32; 2]) -> Span {
        let words = self.place(shift, tile).and_then(|at| self.words.get(at..)?.first_chunk());
        words.map_or(Span::UNKNOWN, |&[low, high]| Span {
            low: f32::from_bits(low),
            high: f32::from_bits(high),
        })
    }

    /// Whether the index is that of the heights, as a model file's must be.
    pub fn is_sound(&self) -> bool {
        let sides = self.sides;
        let agrees = |shift: u32| {
            let [columns, rows] = sides.tiles(shift);
            each([0..columns, 0..rows])
                .all(|tile| self.tile_span(shift, tile) == self.worked_out(shift, tile))
        };
        self.words.len() == sides.words()
            && (0..SHIFTS as u32)
                .zip(self.words)
                .all(|(shift, &start)| start as usize == sides.start(shift))
            && (LEAST_SHIFT..=sides.top()).all(agrees)
    }

    #[inline(always)]
    fn place(&self, shift: u32, [x, y]: [u32; 2]) -> Option<usize> {
        let start = *self.words.get(shift as usize)? as usize;
        start.checked_add(2 * (y * self.sides.tiles(shift)[0] + x) as usize)
    }

    /// A tile's span, from the smaller tiles or the cells in it.
    #[inline(always)]
    fn worked_out(&self, shift: u32, [x, y]: [u32; 2]) -> Span {
        let (step, [columns, rows]) = match shift {
            LEAST_SHIFT => (LEAST_SHIFT, self.sides.cells()),
            _ => (1, self.sides.tiles(shift - 1)),
        };
        let parts =
            [x << step..((x + 1) << step).min(columns), y << step..((y + 1) << step).min(rows)];
        if shift > LEAST_SHIFT {
            return each(parts)
                .fold(Span::EMPTY, |all, tile| all.union(self.tile_span(shift - 1, tile)));
        }
        self.span_with_no_holes(&parts).unwrap_or_else(|| {
            each(parts).fold(Span::EMPTY, |all, cell| all.union(self.cell_span(cell)))
        })
    }

    /// The span of a whole smallest tile, unless it may have a hole. This reads each height once, and
    /// is most of the work of making a field.
    #[inline(always)]
    fn span_with_no_holes(&self, [xs, ys]: &[Range<u32>; 2]) -> Option<Span> {
        const POINTS: usize = (1 << LEAST_SHIFT) + 1;
        let (columns, mut spans) = (self.sides.cells()[0] + 1, [Span::EMPTY; POINTS]);
        let has_no_hole = |cell| self.words.get(self.sides.hole_bit(cell).0) == Some(&0);
        if xs.len() + 1 < POINTS
            || !ys.clone().all(|y| has_no_hole([xs.start, y]) && has_no_hole([xs.end - 1, y]))
        {
            return None;
        }
        for y in ys.start..ys.end + 1 {
            let row: &[f32; POINTS] =
                self.heights.get((y * columns + xs.start) as usize..)?.first_chunk()?;
            spans.iter_mut().zip(row).for_each(|(span, &height)| *span = span.with(height));
        }
        spans.into_iter().reduce(Span::union)
    }
}

/// Every place in a range of X and a range of Y.
#[inline(always)]
pub(super) fn each([xs, ys]: [Range<u32>; 2]) -> impl Iterator<Item = [u32; 2]> {
    ys.flat_map(move |y| xs.clone().map(move |x| [x, y]))
}

/// Starts an index with no holes. Its tiles are still to be refreshed.
pub(super) fn start(words: &mut [u32], sides: Sides) {
    words.fill(0);
    for (shift, start) in (0..SHIFTS as u32).zip(words) {
        *start = sides.start(shift) as u32;
    }
}

/// Works out again the tiles that hold any cell from the first to the last.
pub(super) fn refresh(
    heights: &[f32],
    words: &mut [u32],
    sides: Sides,
    [first, last]: [[u32; 2]; 2],
) {
    for shift in LEAST_SHIFT..=sides.top() {
        let tiles = |first: u32, last: u32| first >> shift..(last >> shift) + 1;
        each([tiles(first[0], last[0]), tiles(first[1], last[1])]).for_each(|tile| {
            let terrain = Terrain { heights, words, sides };
            let (Span { low, high }, at) =
                (terrain.worked_out(shift, tile), terrain.place(shift, tile));
            if let Some(span) = at.and_then(|at| words.get_mut(at..)?.first_chunk_mut()) {
                *span = [low.to_bits(), high.to_bits()];
            }
        });
    }
}
