//! Terrain as a grid of heights.

mod cast;
#[cfg(feature = "alloc")]
mod edit;
pub(crate) mod index;
mod tree;

use self::index::{MOST_SIDE, Sides, Span, Terrain};
use self::tree::TileTree;
use super::{
    AsGrid, Block, BlockVisit, Column, Exit, Grid, LENGTHS, MOST_CELLS, Search, cells_touched,
    check_cell_size,
};
use crate::budget::{Halt, Searched, Work, price};
use crate::cast::Surface;
use crate::digest::Digest;
use crate::math::{max, min, scramble};
use crate::separation::{Goal, box_gap, convex_pair};
use crate::shape::{Convex, Piece, Shape, Slice};
use crate::{Aabb, Error, Ray, Triangle, Vec3};

/// Terrain: a height at each point of a grid, and solid ground below.
///
/// Columns run along +X and rows along +Y from the origin, and Z is up. Each cell is two triangles,
/// split from its lowest X and Y to its highest. The ground has upright sides, and ends at a
/// [floor](Self::floor) far below.
///
/// ```
/// use standoff_core::{HeightField, Pose, Shape};
///
/// let heights = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0];
/// let mut storage = [0; HeightField::words_needed(3, 2)];
/// let ground = Shape::from(HeightField::borrowed(&heights, 3, [1.0, 1.0], &[], &mut storage)?);
/// assert_eq!(ground.at(Pose::IDENTITY).closest_point([0.5, 0.5, -0.25])?.distance, -0.25);
/// # Ok::<(), standoff_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HeightField<'a> {
    pub(crate) heights: Slice<'a, f32>,
    /// See `index`.
    pub(crate) words: Slice<'a, u32>,
    pub(crate) sides: Sides,
    pub(crate) spacing: [f32; 2],
    pub(crate) floor: f32,
    /// Of the heights and the holes.
    pub(crate) digest: [u32; 2],
    pub(crate) as_grid: AsGrid,
}

impl<'a> HeightField<'a> {
    /// A field that owns its heights, which are given row by row. `spacing` is the distance between
    /// columns, then between rows.
    #[cfg(feature = "alloc")]
    pub fn new(
        heights: alloc::vec::Vec<f32>,
        columns: usize,
        spacing: [f32; 2],
    ) -> Result<Self, Error> {
        let mut words = alloc::vec![0; sides(heights.len(), columns)?.words()];
        let HeightField { sides, floor, digest, as_grid, .. } =
            HeightField::borrowed(&heights, columns, spacing, &[], &mut words)?;
        Ok(Self {
            heights: heights.into(),
            words: words.into(),
            sides,
            spacing,
            floor,
            digest,
            as_grid,
        })
    }

    /// A field that borrows its heights, and keeps its index in `storage`, [`Self::words_needed`] long.
    /// `holes` is empty, or says for each cell, row by row, whether it is a hole.
    pub fn borrowed(
        heights: &'a [f32],
        columns: usize,
        spacing: [f32; 2],
        holes: &[bool],
        storage: &'a mut [u32],
    ) -> Result<Self, Error> {
        let sides = sides(heights.len(), columns)?;
        let ([across, along], needed) = (sides.cells(), sides.words());
        let expected = across as usize * along as usize;
        if !holes.is_empty() && holes.len() != expected {
            return Err(Error::ValueCount { expected });
        }
        let spacing = [check_cell_size(spacing[0])?, check_cell_size(spacing[1])?];
        let floor = floor_below(lowest(heights)?, sides, spacing);
        let words = storage.get_mut(..needed).ok_or(Error::StorageTooSmall { needed })?;
        let mut digest =
            (0..).zip(heights).fold(0, |all, (at, &height)| all ^ height_digest(at, height));
        index::start(words, sides);
        for (cell, &is_hole) in index::each([0..across, 0..along]).zip(holes) {
            digest ^= set_hole(words, sides, cell, is_hole);
        }
        index::refresh(heights, words, sides, [[0, 0], [across - 1, along - 1]]);
        let (heights, words) = (Slice::Borrowed(heights), Slice::Borrowed(words));
        let digest = bytemuck::must_cast(digest);
        Ok(Self { heights, words, sides, spacing, floor, digest, as_grid: Self::AS_GRID })
    }

    /// How many words of storage a field with this many columns and rows of heights takes: about one
    /// for every five heights.
    pub const fn words_needed(columns: usize, rows: usize) -> usize {
        if columns > MOST_SIDE as usize + 1 || rows > MOST_SIDE as usize + 1 {
            return usize::MAX;
        }
        Sides([columns.saturating_sub(1) as u16, rows.saturating_sub(1) as u16]).words()
    }

    /// The heights, row by row.
    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// The number of heights along X.
    pub const fn columns(&self) -> usize {
        self.sides.0[0] as usize + 1
    }

    /// The number of heights along Y.
    pub const fn rows(&self) -> usize {
        self.sides.0[1] as usize + 1
    }

    /// The distance between columns, then between rows.
    pub const fn spacing(&self) -> [f32; 2] {
        self.spacing
    }

    /// Where the ground ends: as far below the lowest height that the field has had as its longer side is long.
    pub const fn floor(&self) -> f32 {
        self.floor
    }

    /// The two triangles of the cell after this column and row, anticlockwise as seen from above.
    /// `None` for a hole, or beyond the field.
    pub fn triangles(&self, column: usize, row: usize) -> Option<[Triangle; 2]> {
        let cell @ [x, y] = [column.try_into().ok()?, row.try_into().ok()?];
        let [[a, b], [c, d]] = self.terrain().corners(cell)?;
        let [a, b, c, d] = [([x, y], a), ([x + 1, y], b), ([x, y + 1], c), ([x + 1, y + 1], d)]
            .map(|(at, height)| self.point(at, height));
        Some([Triangle { corners: [a, b, d] }, Triangle { corners: [a, d, c] }])
    }

    pub(crate) const AS_GRID: AsGrid = AsGrid(|shape| match shape {
        Shape::HeightField(field) => Some(field),
        _ => None,
    });

    /// Whether queries can trust a field that came from outside.
    pub(crate) fn is_sound(&self) -> bool {
        sides(self.heights.len(), self.columns()) == Ok(self.sides)
            && self.spacing.into_iter().all(|spacing| check_cell_size(spacing).is_ok())
            && lowest(&self.heights).is_ok_and(|lowest| self.floor <= lowest)
            && floor_below(-LENGTHS.end(), self.sides, self.spacing) <= self.floor
            && self.terrain().is_sound()
    }

    #[inline(always)]
    pub(crate) fn terrain(&self) -> Terrain<'_> {
        Terrain { heights: &self.heights, words: &self.words, sides: self.sides }
    }

    #[inline(always)]
    fn point(&self, [x, y]: [u32; 2], z: f32) -> Vec3 {
        Vec3::new(x as i32 as f32 * self.spacing[0], y as i32 as f32 * self.spacing[1], z)
    }

    /// The height of the highest ground.
    #[inline(always)]
    pub(crate) fn highest(&self) -> f32 {
        max(self.terrain().tile_span(self.sides.top(), [0, 0]).high, self.floor)
    }

    /// The first and the last cell that a box may be over, if there are any.
    #[inline(always)]
    fn cells_touched(&self, aabb: &Aabb) -> Option<[[u32; 2]; 2]> {
        let ([columns, rows], [across, along]) = (self.sides.cells(), self.spacing);
        let x = cells_touched(aabb.min.x / across, aabb.max.x / across, columns)?;
        let y = cells_touched(aabb.min.y / along, aabb.max.y / along, rows)?;
        Some([[x[0], y[0]], [x[1], y[1]]])
    }

    /// The ground of one cell.
    #[inline(always)]
    fn columns_of(&self, cell: [u32; 2]) -> Option<[Column; 2]> {
        let [[a, b], [c, d]] = self.terrain().corners(cell)?;
        let [b, c, d] =
            [self.point([1, 0], b - a), self.point([0, 1], c - a), self.point([1, 1], d - a)];
        let (origin, floor) = (self.point(cell, a), self.floor - a);
        let column = |corners| Column { origin, top: Triangle { corners }, floor };
        Some([column([Vec3::ZERO, b, d]), column([Vec3::ZERO, d, c])])
    }

    fn contains(&self, point: Vec3) -> bool {
        let (x, y) = (point.x / self.spacing[0], point.y / self.spacing[1]);
        let [columns, rows] = self.sides.cells();
        let cell = [(x as u32).min(columns - 1), (y as u32).min(rows - 1)];
        self.cell_bounds().touches(&Aabb::point(point))
            && self.terrain().corners(cell).is_some_and(|corners| {
                point.z < cast::height_at(&corners, [x - cell[0] as f32, y - cell[1] as f32])
            })
    }
}

impl Grid for HeightField<'_> {
    fn cell_bounds(&self) -> Aabb {
        Aabb {
            min: self.point([0, 0], self.floor),
            max: self.point(self.sides.cells(), self.highest()),
        }
    }

    fn is_walled(&self) -> bool {
        false
    }

    fn search(&self, search: Search, limit: f32, visit: &mut BlockVisit) -> Searched {
        let ground = |span: Span| {
            (span.high != Span::NO_GROUND && !(span.high < search.window.min.z))
                .then_some([self.floor, span.high])
        };
        TileTree::search(self, ground, search, limit, |cell, mut limit| {
            let Some(columns) = self.columns_of(cell) else { return Ok(limit) };
            search.work.each(0..2, |half| {
                search.work.pay(price::GRID_BLOCK)?;
                limit = visit(&Block::Column(columns[half as usize % 2]), limit)?;
                Ok(())
            })?;
            Ok(limit)
        })
    }

    fn is_clear_in(&self, window: &Aabb) -> bool {
        self.cells_touched(window).is_none_or(|[first, last]| {
            tree::span(&self.terrain(), first, last).high < window.min.z
        })
    }

    fn way_out(&self, point: Vec3, _: bool) -> Result<Option<Exit>, Halt> {
        if !self.contains(point) {
            return Ok(None);
        }
        let whole = self.cell_bounds();
        let mut best = None;
        let limit = Exit::out_of_box(point, &whole).offer(&mut best);
        let cost = |aabb: &Aabb| box_gap(&Aabb::point(point), aabb);
        let window = Aabb::point(point).padded(Vec3::splat(limit));
        let air = |span: Span| Some([max(span.low, whole.min.z), whole.max.z]);
        let search = Search { window, cost: &cost, work: Work::UNLIMITED };
        TileTree::search(self, air, search, limit, |cell @ [x, y], mut limit| {
            let Some(columns) = self.columns_of(cell) else {
                let hole = Aabb {
                    min: self.point(cell, whole.min.z),
                    max: self.point([x + 1, y + 1], whole.max.z),
                };
                return Ok(Exit::into_box(point, &hole).offer(&mut best));
            };
            for Column { origin, top, .. } in columns {
                let triangle = Piece { convex: Convex::triangle(&top), ..Piece::point(Vec3::ZERO) };
                let found = convex_pair(&triangle, &Piece::point(point - origin), &Goal::GAP);
                // On the surface, the line to the nearest point has no direction to trust.
                let normal =
                    if found.lower > 0.0 { -found.normal } else { top.normal().unwrap_or(Vec3::Z) };
                limit = Exit { distance: found.value, point: origin + found.point_a, normal }
                    .offer(&mut best);
            }
            Ok(limit)
        })?;
        Ok(best)
    }

    fn cast(&self, ray: &Ray) -> Option<Surface> {
        self.trace(ray, |surface, _| Some(surface))
    }

    #[cfg(feature = "alloc")]
    fn crossings(&self, ray: &Ray, visit: &mut dyn FnMut(Surface, bool)) {
        self.trace(ray, |surface, enters| {
            visit(surface, enters);
            None::<()>
        });
    }

    fn digest(&self, digest: &mut Digest) {
        digest.words(&[self.spacing, [self.floor; 2]]);
        digest.words(&[self.sides.cells(), self.digest]);
    }
}

/// The cells of a field of `count` heights.
fn sides(count: usize, columns: usize) -> Result<Sides, Error> {
    let rows = count.checked_div(columns).ok_or(Error::BadGrid)?;
    if rows * columns != count {
        Err(Error::ValueCount { expected: (rows + 1) * columns })
    } else if columns.min(rows) < 2 {
        Err(Error::BadGrid)
    } else if columns.max(rows) > MOST_SIDE as usize + 1 {
        Err(Error::TooMany { limit: MOST_SIDE as usize + 1 })
    } else if (columns - 1) * (rows - 1) > MOST_CELLS {
        Err(Error::TooMany { limit: MOST_CELLS })
    } else {
        Ok(Sides([(columns - 1) as u16, (rows - 1) as u16]))
    }
}

/// The lowest of some heights, if all of them are allowed.
fn lowest(heights: &[f32]) -> Result<f32, Error> {
    // Without their signs, the bits of floats are in the order of their sizes, and NaN comes last.
    let largest = heights.iter().fold(0, |most, height| height.abs().to_bits().max(most));
    if crate::error::size(f32::from_bits(largest))? > *LENGTHS.end() {
        return Err(Error::BadGrid);
    }
    Ok(heights.iter().fold(f32::MAX, |least, &height| min(height, least)))
}

fn floor_below(lowest: f32, sides: Sides, spacing: [f32; 2]) -> f32 {
    let [columns, rows] = sides.cells();
    lowest - max(columns as f32 * spacing[0], rows as f32 * spacing[1])
}

/// A field's digest combines these for all its heights, so that an edit can take the old ones out.
#[inline(always)]
fn height_digest(at: u32, height: f32) -> u64 {
    scramble(u64::from(at) << 32 | u64::from(height.to_bits()))
}

/// Makes a cell a hole or ground, and returns what that changes in the digest.
fn set_hole(words: &mut [u32], sides: Sides, cell: [u32; 2], is_hole: bool) -> u64 {
    let (at, bit) = sides.hole_bit(cell);
    let Some(word) = words.get_mut(at).filter(|word| (**word & bit != 0) != is_hole) else {
        return 0;
    };
    *word ^= bit;
    scramble(!((at as u64) << 32 | u64::from(bit)))
}
