//! Changes a patch of a height field, at a cost that depends only on the patch.

use super::{HeightField, floor_below, height_digest, index, lowest, set_hole};
use crate::Error;
use crate::math::min;

impl HeightField<'_> {
    /// Replaces the heights of a patch that starts at a column and a row, and is `columns` wide.
    ///
    /// It works in place, unless the field is borrowed or a clone of it is alive. Then the field is
    /// copied first, and the clone stays as it was.
    pub fn set_heights(
        &mut self,
        start: [usize; 2],
        columns: usize,
        heights: &[f32],
    ) -> Result<(), Error> {
        let (width, [across, along]) = (self.columns(), self.sides.cells());
        let [first, last] = patch(start, columns, heights.len(), [width, self.rows()])?;
        self.floor = min(floor_below(lowest(heights)?, self.sides, self.spacing), self.floor);
        let (all, mut digest) =
            (self.heights.make_mut(), bytemuck::must_cast::<_, u64>(self.digest));
        for ([x, y], &new) in index::each([0, 1].map(|i| first[i]..last[i] + 1)).zip(heights) {
            let at = y * width as u32 + x;
            let old = all.get_mut(at as usize).map_or(new, |old| core::mem::replace(old, new));
            digest ^= height_digest(at, old) ^ height_digest(at, new);
        }
        self.digest = bytemuck::must_cast(digest);
        // A height is a corner of the cells on both sides of it.
        let cells = [
            first.map(|at| at.saturating_sub(1)),
            [last[0].min(across - 1), last[1].min(along - 1)],
        ];
        index::refresh(all, self.words.make_mut(), self.sides, cells);
        Ok(())
    }

    /// Says for each cell of a patch whether it is a hole, as [`Self::set_heights`] gives heights. A
    /// cell has the column and the row of its lowest corner, so there is one less of each.
    pub fn set_holes(
        &mut self,
        start: [usize; 2],
        columns: usize,
        holes: &[bool],
    ) -> Result<(), Error> {
        let [first, last] =
            patch(start, columns, holes.len(), [self.columns() - 1, self.rows() - 1])?;
        let (words, mut digest) =
            (self.words.make_mut(), bytemuck::must_cast::<_, u64>(self.digest));
        for (cell, &is_hole) in index::each([0, 1].map(|i| first[i]..last[i] + 1)).zip(holes) {
            digest ^= set_hole(words, self.sides, cell, is_hole);
        }
        self.digest = bytemuck::must_cast(digest);
        index::refresh(&self.heights, words, self.sides, [first, last]);
        Ok(())
    }
}

/// The first and the last place of a patch of `count` values, which must be within `whole`.
fn patch(
    start: [usize; 2],
    columns: usize,
    count: usize,
    whole: [usize; 2],
) -> Result<[[u32; 2]; 2], Error> {
    let rows = count.checked_div(columns).filter(|_| count > 0).ok_or(Error::BadGrid)?;
    if rows * columns != count {
        return Err(Error::ValueCount { expected: (rows + 1) * columns });
    }
    let end = [start[0].saturating_add(columns), start[1].saturating_add(rows)];
    if end[0] > whole[0] || end[1] > whole[1] {
        return Err(Error::BadIndex);
    }
    Ok([start.map(|at| at as u32), end.map(|at| at as u32 - 1)])
}
