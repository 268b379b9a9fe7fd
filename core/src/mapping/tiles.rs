//! The least and the most of a picture's values over a rectangle of pixels.
//!
//! A *tile* of shift s is an aligned square of 2ˢ pixels a side. A rectangle is rounded outward to the
//! smallest tiles of which it spans at most four each way, so a picture that keeps each tile's values
//! answers in a few steps. A picture with no memory for that rounds the same way, and gives the same map.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

#[cfg(feature = "alloc")]
use crate::math::{max, min};

/// The first and the last column, and the first and the last row. All are in the picture.
#[derive(Clone, Copy)]
pub(super) struct Rectangle {
    pub columns: [u32; 2],
    pub rows: [u32; 2],
}

impl Rectangle {
    #[inline(always)]
    fn shift(&self) -> u32 {
        let span = (self.columns[1] - self.columns[0]).max(self.rows[1] - self.rows[0]);
        // The least shift for which the span is at most three tiles.
        u32::BITS - (span.saturating_sub(1) / 3).leading_zeros()
    }
}

/// A picture of how far the space along each pixel is empty.
pub(super) trait Picture {
    fn pixel(&self, column: u32, row: u32) -> f32;

    fn all_beyond(&self, rectangle: &Rectangle, length: f32) -> bool;

    fn any_beyond(&self, rectangle: &Rectangle, length: f32) -> bool;
}

/// A picture that works out each pixel when it is asked for it.
pub(super) struct Pixels<'p> {
    pub size: [u32; 2],
    pub pixel: &'p dyn Fn(u32, u32) -> f32,
}

impl Pixels<'_> {
    fn values(&self, rectangle: &Rectangle) -> impl Iterator<Item = f32> {
        let rest = (1 << rectangle.shift()) - 1;
        let rounded =
            |[first, last]: [u32; 2], size: u32| first & !rest..((last | rest) + 1).min(size);
        let columns = rounded(rectangle.columns, self.size[0]);
        rounded(rectangle.rows, self.size[1])
            .flat_map(move |row| columns.clone().map(move |column| (self.pixel)(column, row)))
    }
}

impl Picture for Pixels<'_> {
    fn pixel(&self, column: u32, row: u32) -> f32 {
        (self.pixel)(column, row)
    }

    fn all_beyond(&self, rectangle: &Rectangle, length: f32) -> bool {
        self.values(rectangle).all(|value| value > length)
    }

    fn any_beyond(&self, rectangle: &Rectangle, length: f32) -> bool {
        self.values(rectangle).any(|value| value > length)
    }
}

/// A picture that keeps the least and the most of every tile.
#[cfg(feature = "alloc")]
pub(super) struct Tiles {
    /// By shift.
    levels: Vec<Level>,
}

#[cfg(feature = "alloc")]
struct Level {
    width: usize,
    /// Row by row, and then `SPARE` more.
    least: Vec<f32>,
    /// Empty for single pixels.
    most: Vec<f32>,
}

#[cfg(feature = "alloc")]
impl Tiles {
    /// Four tiles of a row are read at once, so this many may lie past the end.
    const SPARE: usize = 3;

    /// `fill` writes the pixels, row by row. They start as `background`.
    pub fn new([width, height]: [u32; 2], background: f32, fill: impl FnOnce(&mut [f32])) -> Self {
        let (mut width, mut height) = (width as usize, height as usize);
        let mut least = alloc::vec![background; width * height + Self::SPARE];
        fill(&mut least[..width * height]);
        let mut levels = alloc::vec![Level { width, least, most: Vec::new() }];
        while let Some(last) = levels.last().filter(|_| width.max(height) > 1) {
            let least = halved(&last.least[..width * height], width, min);
            let most = halved(&last.most()[..width * height], width, max);
            (width, height) = (width.div_ceil(2), height.div_ceil(2));
            levels.push(Level { width, least, most });
        }
        Self { levels }
    }

    /// Combines the tiles of each of a rectangle's columns, and says which columns are `wanted`.
    #[inline(always)]
    fn any_column(
        &self,
        rectangle: &Rectangle,
        values: impl Fn(&Level) -> &[f32],
        combine: impl Fn(f32, f32) -> f32,
        wanted: impl Fn(f32) -> bool,
    ) -> Option<bool> {
        let shift = rectangle.shift();
        let level = self.levels.get(shift as usize)?;
        let [left, right] = rectangle.columns.map(|at| (at >> shift) as usize);
        let [top, bottom] = rectangle.rows.map(|at| (at >> shift) as usize);
        // Reading a row twice costs less than a branch on how many there are.
        let row = |row: usize| {
            values(level).get(row.min(bottom) * level.width + left..)?.first_chunk::<4>()
        };
        let [a, b, c, d] = [row(top)?, row(top + 1)?, row(top + 2)?, row(bottom)?];
        let columns: [f32; 4] =
            core::array::from_fn(|i| combine(combine(a[i], b[i]), combine(c[i], d[i])));
        let found = (0..4).fold(0u32, |bits, i| bits | u32::from(wanted(columns[i])) << i);
        Some(found & ((2 << (right - left)) - 1) != 0)
    }
}

#[cfg(feature = "alloc")]
impl Level {
    fn most(&self) -> &[f32] {
        if self.most.is_empty() { &self.least } else { &self.most }
    }
}

#[cfg(feature = "alloc")]
impl Picture for Tiles {
    #[inline(always)]
    fn pixel(&self, column: u32, row: u32) -> f32 {
        let Level { width, least, .. } = &self.levels[0];
        least.get(row as usize * width + column as usize).copied().unwrap_or(0.0)
    }

    #[inline(always)]
    fn all_beyond(&self, rectangle: &Rectangle, length: f32) -> bool {
        self.any_column(rectangle, |level| &level.least, min, |value| !(value > length))
            == Some(false)
    }

    #[inline(always)]
    fn any_beyond(&self, rectangle: &Rectangle, length: f32) -> bool {
        self.any_column(rectangle, Level::most, max, |value| value > length) != Some(false)
    }
}

/// The next level's values, each of which combines a square of four.
#[cfg(feature = "alloc")]
#[inline(always)]
fn halved(values: &[f32], width: usize, combine: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let mut halves =
        Vec::with_capacity(values.len() / 4 + width + values.len() / width + Tiles::SPARE);
    for rows in values.chunks(2 * width) {
        let ((upper, upper_rest), (lower, lower_rest)) =
            (rows[..width].as_chunks::<2>(), rows[rows.len() - width..].as_chunks::<2>());
        halves.extend(
            upper.iter().zip(lower).map(|(&[a, b], &[c, d])| combine(combine(a, c), combine(b, d))),
        );
        halves.extend(upper_rest.iter().zip(lower_rest).map(|(&a, &b)| combine(a, b)));
    }
    halves.extend([0.0; Tiles::SPARE]);
    halves
}
