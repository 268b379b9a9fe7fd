//! How a sensor's picture is cut into tiles of `N` groups of `N` rays.

use alloc::vec::Vec;
use core::array::from_fn;

use standoff_core::internal::Pattern;
use standoff_core::{Pose, Sensor, Vec3};

/// Rays that are farther apart than this, in radians, are *sparse*, as in a very small camera.
const SPARSE_ANGLE: f32 = 0.04;

/// The tiles of a picture, and what its columns add to their rays.
pub(super) struct Layout<'s, const N: usize> {
    pub sensor: &'s Sensor<'s>,
    pub width: usize,
    pub height: usize,
    pub near: f32,
    pub reach: f32,
    pub tile_width: usize,
    pub tile_height: usize,
    pub is_sparse: bool,
    /// Each half of a group is a run of pixels in one row. This is the column and the row in the tile
    /// at which it starts.
    pub halves: [[(usize, usize); 2]; N],
    /// Each column's parts, or each listed direction. They run on past the last column, for the
    /// tiles that hang over the edge or wrap round it.
    pub parts: [Vec<f32>; 3],
    /// When each of those is fired.
    pub times: Vec<f32>,
}

impl<'s, const N: usize> Layout<'s, N> {
    /// The layout of a sensor that is made of columns and rows.
    ///
    /// Rows with azimuth offsets are *staggered*: a tile takes other columns from each, so that its
    /// rays still lie side by side.
    pub fn new(sensor: &'s Sensor) -> Self {
        let (width, height) = (sensor.width() as usize, sensor.height() as usize);
        let [across, down] = spacing(sensor);
        let mut layout = Self::empty(sensor, [width, height], tile_height::<N>(down / across));
        layout.is_sparse = sensor.pattern() == Pattern::Crossed && across.min(down) > SPARSE_ANGLE;
        let is_staggered = (0..sensor.height()).any(|row| sensor.stagger(row) != 0);
        let columns: Vec<_> = (0..sensor.width()).map(|column| sensor.column(column)).collect();
        for index in 0..width * (1 + usize::from(is_staggered)) + N * N {
            let column = if is_staggered { index % width } else { index.min(width - 1) };
            let [forward, left] = columns[column];
            layout.push(Vec3::new(forward, left, 0.0), sensor.time(column as u32, 0));
        }
        layout
    }

    /// A layout with no columns yet.
    pub fn empty(sensor: &'s Sensor, [width, height]: [usize; 2], tile_height: usize) -> Self {
        // In a square tile a group has two rows, so that it is nearer to square too.
        let group_height = if tile_height == N { 2 } else { 1 };
        let (group_width, across) = (N / group_height, N * group_height / tile_height);
        let halves = from_fn(|group| {
            let (left, top) = (group % across * group_width, group / across * group_height);
            [0, N / 2].map(|lane| (left + lane % group_width, top + lane / group_width))
        });
        let first = sensor.ray(Pose::IDENTITY, 0, 0).expect("a sensor has at least one pixel");
        let (near, reach) = (first.near(), first.reach());
        let (parts, times) = Default::default();
        Self {
            sensor,
            width,
            height,
            near,
            reach,
            tile_width: N * N / tile_height,
            tile_height,
            is_sparse: false,
            halves,
            parts,
            times,
        }
    }

    /// Adds a column.
    #[inline]
    pub fn push(&mut self, parts: Vec3, time: f32) {
        self.parts.iter_mut().zip(parts.to_array()).for_each(|(all, part)| all.push(part));
        self.times.push(time);
    }
}

/// How far apart the columns and the rows are in the middle of the picture.
fn spacing(sensor: &Sensor) -> [f32; 2] {
    let (width, height, pattern) = (sensor.width(), sensor.height(), sensor.pattern());
    let pixel = |column: u32, row: u32| {
        let column = sensor.column((column + sensor.stagger(row)) % width);
        let combined = pattern.combine(column, sensor.row(row));
        if pattern == Pattern::Parallel { Some(combined) } else { combined.try_normalize() }
    };
    let (column, row) = (width / 2, height / 2);
    let step = |other: Option<Vec3>| {
        other.zip(pixel(column, row)).map_or(f32::MAX, |(a, b)| (a - b).length())
    };
    [
        step(column.checked_sub(1).and_then(|left| pixel(left, row))),
        step(row.checked_sub(1).and_then(|above| pixel(column, above))),
    ]
}

/// Tiles are as near to square in angle as they can be: a lidar's rings are often many times as far
/// apart as its columns. `stretch` is that ratio.
fn tile_height<const N: usize>(stretch: f32) -> usize {
    let mut tile_height = N;
    while tile_height > 1 && (tile_height * tile_height) as f32 * stretch > (2 * N * N) as f32 {
        tile_height /= 2;
    }
    tile_height
}
