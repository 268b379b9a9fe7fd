//! Sorts a table of directions into tiles of neighbours.
//!
//! The directions are cut into bands of elevation, each about as high as a tile should be wide. Each
//! band is sorted by azimuth and cut into tiles. One counting sort does both.

use alloc::{vec, vec::Vec};

use standoff_core::{Sensor, Vec3};

use super::layout::Layout;

/// The tiles are laid out in rows of this many, which are shared out among the threads.
const TILES_IN_ROW: usize = 16;

/// The cells of the sort for each direction. More would order a tile's groups no better.
const CELLS_PER_DIRECTION: f32 = 0.5;

/// The side of the grid on which the area that the directions cover is measured.
const COARSE: usize = 16;

/// The layout of the sorted directions, and each direction's pixel in it.
pub(super) fn layout<'s, const N: usize>(
    sensor: &'s Sensor,
    directions: &[Vec3],
) -> (Layout<'s, N>, Vec<u32>) {
    let tile = N * N;
    let (bands, columns, cells) = cells(directions, tile);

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
    let mut sorted = vec![u32::MAX; len.next_multiple_of(width)];
    let mut place = |(&cell, index): (&u32, u32)| {
        let start = &mut starts[cell as usize];
        sorted[*start as usize] = index;
        core::mem::replace(start, *start + 1)
    };
    let places = cells.iter().zip(0..).map(&mut place).collect();

    // The pixels that are left over repeat the direction before them.
    for pixel in 1..sorted.len() {
        if sorted[pixel] == u32::MAX {
            sorted[pixel] = sorted[pixel - 1];
        }
    }
    let mut layout = Layout::empty(sensor, [width, sorted.len() / width], 1);
    layout.parts = [0, 1, 2].map(|axis| {
        sorted.iter().map(|&index| directions[index as usize].to_array()[axis]).collect()
    });
    layout.times = sorted.iter().map(|&index| sensor.time(index, 0)).collect();
    (layout, places)
}

/// The bands and the columns of a grid over the directions, and the cell of each direction.
fn cells(directions: &[Vec3], tile: usize) -> (usize, usize, Vec<u32>) {
    let angles: Vec<[f32; 2]> =
        directions.iter().map(|&direction| pseudo_angles(direction)).collect();
    let (mut low, mut high) = ([f32::MAX; 2], [f32::MIN; 2]);
    for angle in &angles {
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
    angles.iter().map(grid([COARSE; 2])).for_each(|cell| covered[cell as usize] = true);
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
