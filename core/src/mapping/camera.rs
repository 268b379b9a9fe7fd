//! Adds a pinhole camera's picture to a map.
//!
//! A cube is empty if it is wholly in view, and every pixel in and just around its outline sees past
//! its far side.

use core::array::from_fn;

use super::carve::{Brick, Editor, Seen, Witness, set_bits};
use super::tiles::{Picture, Pixels, Rectangle};
use super::{Readings, Sensing};
use crate::grid::voxels::Lattice;
use crate::grid::voxels::bits::child;
use crate::math::{Transform, clamp, max, min, sqrt};
use crate::sensor::Pinhole;
use crate::volume::ROUNDING;
use crate::{Pose, Sensor, Vec3};

/// A picture of up to this many pixels is read where it lies, so that a small sensor needs no heap.
#[cfg(feature = "alloc")]
const SMALL_PICTURE: u32 = 1024;

/// A row is worked on in runs of this many pixels, which the compiler does four or more at a time.
const RUN: usize = 32;

pub(super) struct Camera {
    frame: Transform,
    lens: Pinhole,
    /// The pixels for each unit of slope, along a row and down a column.
    focal: [f32; 2],
}

impl Camera {
    /// `None` if the sensor is not a camera.
    pub fn new(sensor: &Sensor, pose: Pose) -> Option<Self> {
        let lens = sensor.pinhole()?;
        Some(Self { frame: pose.transform(), lens, focal: lens.pitch.map(|pitch| 1.0 / pitch) })
    }

    pub fn add(&self, map: &mut Editor, readings: Readings, sensing: &Sensing) {
        self.carve(map, readings, sensing);
        self.mark(map, readings, sensing);
    }

    #[inline(never)]
    fn carve(&self, map: &mut Editor, readings: Readings, sensing: &Sensing) {
        let size = self.lens.size;
        #[cfg(feature = "alloc")]
        if size[0] * size[1] > SMALL_PICTURE {
            let tiles = super::tiles::Tiles::new(size, 0.0, |pixels| {
                for (depths, row) in pixels.chunks_mut(size[0] as usize).zip(0..) {
                    self.empty_depths(readings, sensing, [0, row], depths);
                }
            });
            return map.carve(&Frame::new(self, &tiles, map.lattice.cell));
        }
        let pixel = |column, row| {
            let mut depth = [0.0];
            self.empty_depths(readings, sensing, [column, row], &mut depth);
            depth[0]
        };
        map.carve(&Frame::new(self, &Pixels { size, pixel: &pixel }, map.lattice.cell));
    }

    /// How far to the left of the axis a column looks, or how far above it a row does, one unit ahead.
    #[inline(always)]
    fn slope(&self, axis: usize, pixel: u32) -> f32 {
        (self.lens.center[axis % 2] - pixel as i32 as f32) * self.lens.pitch[axis % 2]
    }

    /// The depths up to which some pixels of a row, from `column` on, see empty space.
    #[inline(always)]
    fn empty_depths(
        &self,
        readings: Readings,
        sensing: &Sensing,
        [column, row]: [u32; 2],
        depths: &mut [f32],
    ) {
        let Pinhole { size, pitch, reach, measures_depth, .. } = self.lens;
        readings.read((row * size[0] + column) as usize, depths);
        let (up, spacing) = (self.slope(1, row), max(pitch[0], pitch[1]));
        if measures_depth && reach == f32::MAX {
            return depths
                .iter_mut()
                .for_each(|depth| *depth = sensing.empty_length(min(*depth, reach), spacing));
        }
        for (index, depth) in depths.iter_mut().enumerate() {
            let left = self.slope(0, column + index as u32);
            let cosine = 1.0 / sqrt(1.0 + left * left + up * up);
            let seen = min(if measures_depth { *depth } else { *depth * cosine }, reach * cosine);
            *depth = sensing.empty_length(seen, spacing);
        }
    }

    #[inline(never)]
    fn mark(&self, map: &mut Editor, readings: Readings, sensing: &Sensing) {
        let (mut sieve, [width, height], lattice) = (sensing.sieve(), self.lens.size, map.lattice);
        let Transform { axes: [ahead, leftward, upward], origin } = self.frame;
        for row in 0..height {
            let middle = ahead + upward * self.slope(1, row);
            let along = |column: u32| middle + leftward * self.slope(0, column);
            for first in (0..width).step_by(RUN) {
                let mut depths = [0.0; RUN];
                let own = depths.get_mut(..RUN.min((width - first) as usize)).unwrap_or_default();
                readings.read((row * width + first) as usize, own);
                if !self.lens.measures_depth {
                    own.iter_mut()
                        .zip(first..)
                        .for_each(|(range, column)| *range /= along(column).length());
                }
                let point = |i: usize| origin + along(first + i as u32) * depths[i % RUN];
                // Neighbours mostly end in one cell, and then only the first need be looked up.
                let mut cells = [u32::MAX; RUN + 1];
                for i in 0..RUN {
                    cells[i + 1] =
                        if depths[i] > 0.0 { cell_code(&lattice, point(i)) } else { u32::MAX };
                }
                let is_new = |i: usize| (cells[i + 1] != cells[i]) & (cells[i + 1] != u32::MAX);
                let mut waiting = (0..RUN).fold(0u32, |bits, i| bits | u32::from(is_new(i)) << i);
                while let Some(i) = set_bits(waiting.into()).next().map(|i| i as usize % RUN) {
                    waiting &= waiting - 1;
                    let is_obstacle = || {
                        let stretch = along(first + i as u32).length();
                        let (reading, stretch) = if self.lens.measures_depth {
                            (depths[i], stretch)
                        } else {
                            (depths[i] * stretch, 1.0)
                        };
                        sieve.is_obstacle(point(i), reading, stretch)
                    };
                    if map.mark(point(i), is_obstacle) && cells.get(i + 2) == cells.get(i + 1) {
                        waiting |= 2 << i;
                    }
                }
            }
        }
    }
}

/// A number that only points of the same cell share, or `u32::MAX` outside the map.
#[inline(always)]
fn cell_code(lattice: &Lattice, point: Vec3) -> u32 {
    let (Vec3 { x, y, z }, [columns, rows, layers]) =
        (lattice.in_cells(point), lattice.sides.cells());
    let within = |at: f32, side: u32| (0.0 <= at) & (at < side as f32);
    let [whole_x, whole_y, whole_z] = [whole_part(x), whole_part(y), whole_part(z)];
    let code = whole_z
        .wrapping_mul(rows)
        .wrapping_add(whole_y)
        .wrapping_mul(columns)
        .wrapping_add(whole_x);
    if within(x, columns) & within(y, rows) & within(z, layers) { code } else { u32::MAX }
}

/// A camera with one picture. Points here are in its frame, so their X is their depth.
struct Frame<'f, P> {
    camera: &'f Camera,
    picture: &'f P,
    /// How far a cube of half side 1 extends along each of the camera's axes.
    spread: Vec3,
    /// From the first cell of a brick to each, by axis.
    offsets: [[f32; 64]; 3],
}

/// The pixels that a cube may cover, as their middles are counted.
#[derive(Clone, Copy)]
struct Outline {
    columns: [f32; 2],
    rows: [f32; 2],
}

impl<'f, P: Picture> Frame<'f, P> {
    fn new(camera: &'f Camera, picture: &'f P, cell: f32) -> Self {
        let offset = |axis: Vec3| {
            from_fn(|number| {
                axis.dot(child([0; 3], number as u32).map(|at| at as f32).into()) * cell
            })
        };
        let spread = camera.frame.axes.map(Vec3::abs_sum).into();
        Self { camera, picture, spread, offsets: camera.frame.axes.map(offset) }
    }

    /// A cube's centre, and its half extents with room for rounding.
    #[inline(always)]
    fn local(&self, center: Vec3, half: f32) -> (Vec3, Vec3) {
        let center = self.camera.frame.local_point(center);
        (center, self.spread * half + Vec3::splat(ROUNDING * center.abs_sum()))
    }

    /// The outline of a box that is wholly in front of the camera.
    ///
    /// If its centre has the slope s = y / x, a point of it that is (dx, dy) away has the slope
    /// s + (dy - s dx) / (x + dx). That differs from s by at most (half.y + |s| half.x) / (x - half.x).
    #[inline(always)]
    fn outline(&self, center: Vec3, half: Vec3) -> Outline {
        let (per_depth, per_nearest) = (1.0 / center.x, 1.0 / (center.x - half.x));
        let ends = |across: f32, half_across: f32, middle: f32, focal: f32| {
            let slope = across * per_depth;
            let spread = (half_across + slope.abs() * half.x) * per_nearest;
            [middle - (slope + spread) * focal, middle - (slope - spread) * focal]
        };
        let Camera { lens: Pinhole { center: [column, row], .. }, focal, .. } = *self.camera;
        Outline {
            columns: ends(center.y, half.y, column, focal[0]),
            rows: ends(center.z, half.z, row, focal[1]),
        }
    }

    /// Whether there are pixels all around an outline.
    #[inline(always)]
    fn surrounds(&self, Outline { columns, rows }: Outline) -> bool {
        let [right, bottom] = self.camera.lens.size.map(|size| (size - 1) as f32);
        (0.0 <= columns[0]) & (columns[1] < right) & (0.0 <= rows[0]) & (rows[1] < bottom)
    }

    /// The pixels in and just around an outline, as far as the picture has them.
    #[inline(always)]
    fn pixels(&self, Outline { columns, rows }: Outline) -> Rectangle {
        let ends = |[first, last]: [f32; 2], size: u32| {
            let end = (size - 1) as f32;
            let first = clamp(first, 0.0, end);
            [whole_part(first), whole_part(clamp(last + 1.0, first, end))]
        };
        let [width, height] = self.camera.lens.size;
        Rectangle { columns: ends(columns, width), rows: ends(rows, height) }
    }

    /// Whether a box is wholly beyond one side of the view.
    #[inline(always)]
    fn is_out_of_view(&self, center: Vec3, half: Vec3) -> bool {
        let is_beyond = |axis: usize, across: f32, half_across: f32| {
            let (most, least) = (
                self.camera.slope(axis, 0),
                self.camera.slope(axis, self.camera.lens.size[axis] - 1),
            );
            across - half_across > most * center.x + most.abs() * half.x
                || across + half_across < least * center.x - least.abs() * half.x
        };
        is_beyond(0, center.y, half.y) || is_beyond(1, center.z, half.z)
    }
}

impl<P: Picture> Witness for Frame<'_, P> {
    fn cube(&self, center: Vec3, half: f32) -> Seen {
        let ((center, half), near) = (self.local(center, half), self.camera.lens.near);
        if !(center.x + half.x > near) || self.is_out_of_view(center, half) {
            return Seen::None;
        } else if !(center.x - half.x > near) {
            return Seen::Some;
        }
        let outline = self.outline(center, half);
        let pixels = self.pixels(outline);
        if self.surrounds(outline) && self.picture.all_beyond(&pixels, center.x + half.x) {
            Seen::All
        } else if self.picture.any_beyond(&pixels, center.x - half.x) {
            Seen::Some
        } else {
            Seen::None
        }
    }

    /// The same test for the cells of a brick, laid out so that the compiler does several at once.
    fn cells(&self, brick: &Brick, wanted: u64) -> u64 {
        /// One layer of the brick.
        const CELLS: usize = 16;
        let (first, half) = self.local(brick.first, brick.half);
        let [x, y, z] = self.offsets.each_ref().map(|offsets| offsets.as_chunks::<CELLS>().0);
        let mut empty = 0;
        for (((x, y), z), start) in x.iter().zip(y).zip(z).zip((0..).step_by(CELLS)) {
            let wanted = (wanted >> start) as u16;
            if wanted == 0 {
                continue;
            }
            let (mut ends, mut fars) = ([[0; CELLS]; 4], [0.0; CELLS]);
            for i in 0..CELLS {
                let center = first + Vec3::new(x[i], y[i], z[i]);
                let outline = self.outline(center, half);
                let Rectangle { columns, rows } = self.pixels(outline);
                let is_in_view =
                    (center.x - half.x > self.camera.lens.near) & self.surrounds(outline);
                [ends[0][i], ends[1][i], ends[2][i], ends[3][i]] =
                    [columns[0], columns[1], rows[0], rows[1]];
                fars[i] = if is_in_view { center.x + half.x } else { f32::INFINITY };
            }
            // One pixel is enough to rule out most of the cells that are hidden.
            let may_be_seen = |i: usize| {
                self.picture.pixel(ends[0][i % CELLS], ends[2][i % CELLS]) > fars[i % CELLS]
            };
            let candidates = (0..CELLS).fold(0, |bits, i| bits | u16::from(may_be_seen(i)) << i);
            for i in set_bits((wanted & candidates).into()).map(|i| i as usize % CELLS) {
                let pixels =
                    Rectangle { columns: [ends[0][i], ends[1][i]], rows: [ends[2][i], ends[3][i]] };
                empty |= u64::from(self.picture.all_beyond(&pixels, fars[i])) << (start + i);
            }
        }
        empty
    }
}

/// The whole part of a number from 0 to 2²². Unlike a cast, this has no special cases, and so can be
/// done for several numbers at once.
#[inline(always)]
fn whole_part(number: f32) -> u32 {
    /// Adding 2²³ leaves the nearest whole number in the low bits.
    const ROUND: f32 = 8_388_608.0;
    let shifted = number + ROUND;
    shifted.to_bits().wrapping_sub(ROUND.to_bits() + u32::from(shifted - ROUND > number))
}
