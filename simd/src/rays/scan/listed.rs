//! Sorts a table of directions into tiles of neighbours.
//!
//! The directions are cut into bands of elevation, each about as high as a tile should be wide. Each
//! band is sorted by azimuth and cut into tiles. One counting sort does both.

use alloc::{vec, vec::Vec};

use standoff_core::{Sensor, Vec3};

use super::layout::Layout;

/// The tiles are laid out in rows of this many, which are shared out among the threads.
const TILES_IN_ROW: usize = 16;

/// The cells of the sort for each direction: one for each group. More would order them no better.
const CELLS_PER_DIRECTION: f32 = 0.125;

/// The side of the grid on which the area that the directions cover is measured.
const COARSE: usize = 16;

/// That area and its bounds are measured on about this many of the directions.
const SAMPLE: usize = 4096;

/// The layout of the sorted directions, and each direction's pixel in it. It has times only if
/// `is_timed`.
pub(super) fn layout<'s, const N: usize>(
    sensor: &'s Sensor,
    directions: &[Vec3],
    is_timed: bool,
) -> (Layout<'s, N>, Vec<u32>) {
    let tile = N * N;
    let (bands, columns, mut cells) = cells(directions, tile);

    // Where each cell's directions start. Every band starts a new tile.
    let mut starts = vec![0u32; bands * columns];
    cells.iter().for_each(|&cell| starts[cell as usize] += 1);
    let mut len = 0usize;
    for band in starts.chunks_mut(columns) {
        for start in band {
            len += core::mem::replace(start, len as u32) as usize;
        }
        len = len.next_multiple_of(tile);
    }
    let width = len.min(TILES_IN_ROW * tile);
    let size = len.next_multiple_of(width);
    let mut sorted = vec![u32::MAX; size];
    for (index, cell) in (0..).zip(&mut cells) {
        let start = &mut starts[*cell as usize];
        sorted[*start as usize] = index;
        // From here on, a direction's cell is its pixel.
        *cell = core::mem::replace(start, *start + 1);
    }

    let mut layout = Layout::empty(sensor, [width, size / width], 1);
    let ([mut x, mut y, mut z], mut last) = ([(); 3].map(|()| vec![0.0; size]), 0);
    for (((index, x), y), z) in sorted.iter_mut().zip(&mut x).zip(&mut y).zip(&mut z) {
        // The pixels that are left over repeat the direction before them.
        last = if *index == u32::MAX { last } else { *index };
        (*index, Vec3 { x: *x, y: *y, z: *z }) = (last, directions[last as usize]);
    }
    layout.parts = [x, y, z];
    if is_timed {
        layout.times = sorted.iter().map(|&index| sensor.time(index, 0)).collect();
    }
    (layout, cells)
}

/// The bands and the columns of a grid over the directions, and the cell of each direction.
fn cells(directions: &[Vec3], tile: usize) -> (usize, usize, Vec<u32>) {
    let angles: Vec<[f32; 2]> =
        directions.iter().map(|&direction| pseudo_angles(direction)).collect();
    let (mut low, mut high) = ([f32::MAX; 2], [f32::MIN; 2]);
    // A sample is enough, since what lies outside its bounds goes to the cells at the edge.
    let sample = angles.iter().step_by((angles.len() / SAMPLE) | 1);
    for angle in sample.clone() {
        low = [0, 1].map(|axis| if angle[axis] < low[axis] { angle[axis] } else { low[axis] });
        high = [0, 1].map(|axis| if angle[axis] > high[axis] { angle[axis] } else { high[axis] });
    }
    let spans = [0, 1].map(|axis| (high[axis] - low[axis]).max(f32::EPSILON));
    let grid = |sides: [usize; 2]| {
        let scales = [0, 1].map(|axis| sides[axis] as f32 / spans[axis]);
        move |angle: &[f32; 2]| {
            let step = |axis: usize| {
                (((angle[axis] - low[axis]) * scales[axis]) as u32).min(sides[axis] as u32 - 1)
            };
            step(1) * sides[0] as u32 + step(0)
        }
    };

    let mut covered = [false; COARSE * COARSE];
    sample.map(grid([COARSE; 2])).for_each(|cell| covered[cell as usize] = true);
    let share = covered.iter().filter(|&&cell| cell).count() as f32 / covered.len() as f32;
    // With b bands, a square tile is spans[1] / b on a side, and the tiles fill the covered area.
    let tiles = directions.len().div_ceil(tile);
    let bands_squared = tiles as f32 * spans[1] / (share * spans[0]);
    let bands = (bands_squared as usize).isqrt().clamp(1, tiles);
    let columns = ((CELLS_PER_DIRECTION * directions.len() as f32) as usize).div_ceil(bands).max(1);
    (bands, columns, angles.iter().map(grid([columns, bands])).collect())
}

/// Stand-ins for the azimuth and the elevation, which grow with them and need no trigonometry. They
/// are measured along the edges of an octahedron, on which a right angle is 1.
#[inline(always)]
fn pseudo_angles(direction: Vec3) -> [f32; 2] {
    let level = direction.x.abs() + direction.y.abs();
    let from_ahead = 1.0 - direction.x / (level + f32::MIN_POSITIVE);
    [from_ahead.copysign(direction.y), direction.z / (level + direction.z.abs())]
}
