//! Cuts a sensor's picture into tiles, and traces each as a bundle where that pays.

use alloc::vec::Vec;
use core::array::from_fn;

use standoff_core::internal::{self, Transform};
use standoff_core::{Mask, Pose, Ray, Sensor, Vec3};

use super::bundle::Bundle;
use super::scene::{Answer, WideScene};
use super::stream::Stream;
use crate::lanes::{Lanes, Vectors};
use crate::threads;

/// After a bundle fails, up to this many tiles go straight to single rays before one is tried again.
const LONGEST_REST: u32 = 15;

/// Single rays are traced in batches of about this many, so that their memory stays small.
const BATCH: usize = 4096;

pub(super) fn scan<L: Lanes<N>, const N: usize, A: Answer + Default>(
    scene: &WideScene<N>,
    sensor: &Sensor,
    pose: Pose,
    mask: Mask,
    answers: &mut [A],
) {
    let Some(picture) = Picture::<N>::new(sensor, pose) else { return };
    let scratch = || {
        (
            Bundle::new(scene, mask),
            Singles {
                stream: Stream::<L, N>::new(scene, mask),
                rays: Vec::new(),
                pixels: Vec::new(),
                answers: Vec::new(),
            },
        )
    };
    threads::for_each(
        answers.chunks_mut(picture.tile_height * sensor.width() as usize).enumerate(),
        scratch,
        |(bundle, singles), (band, answers)| {
            L::run(
                #[inline(always)]
                || picture.band(band * picture.tile_height, bundle, singles, answers),
            );
        },
    );
}

struct Picture<'s, const N: usize> {
    sensor: &'s Sensor<'s>,
    frame: Transform,
    /// All rays share its origin, near limit and reach.
    first: Ray,
    tile_height: usize,
    /// Each ray's column and row in its tile, by group and lane.
    pixels: [[(usize, usize); N]; N],
    /// The groups side by side in a tile.
    across: usize,
    /// The two parts of each lane's column, for the top groups of one tile after another.
    columns: Vec<[[f32; N]; 2]>,
}

/// The rays of the tiles that were not bundles, and where their answers go.
struct Singles<'s, 'a, L, const N: usize, A> {
    stream: Stream<'s, 'a, L, N>,
    rays: Vec<Ray>,
    pixels: Vec<usize>,
    answers: Vec<A>,
}

impl<L: Lanes<N>, const N: usize, A: Answer + Default> Singles<'_, '_, L, N, A> {
    fn flush(&mut self, band: &mut [A]) {
        self.answers.resize_with(self.rays.len(), A::default);
        self.stream.trace(&self.rays, &mut self.answers);
        for (pixel, answer) in self.pixels.drain(..).zip(self.answers.drain(..)) {
            band[pixel] = answer;
        }
        self.rays.clear();
    }
}

impl<'s, const N: usize> Picture<'s, N> {
    /// Tiles and groups are as near to square in angle as they can be: a lidar's rings are often many
    /// times as far apart as its columns.
    fn new(sensor: &'s Sensor, pose: Pose) -> Option<Self> {
        let (width, height) = (sensor.width(), sensor.height());
        let direction =
            |column: u32, row: u32| Some(sensor.ray(pose, column, row).ok()?.direction());
        let middle = direction(width / 2, height / 2)?;
        let step = |other: Option<Vec3>| other.map_or(f32::MAX, |other| (other - middle).length());
        let stretch = step(direction(width / 2, (height / 2).wrapping_sub(1)))
            / step(direction((width / 2).wrapping_sub(1), height / 2));
        let mut tile_height = N;
        while tile_height > 1 && (tile_height * tile_height) as f32 * stretch > (2 * N * N) as f32 {
            tile_height /= 2;
        }
        let group_height = if tile_height == N { 2 } else { 1 };
        let (group_width, across) = (N / group_height, N * group_height / tile_height);
        let pixels: [[_; N]; N] = from_fn(|group| {
            from_fn(|lane| {
                (
                    group % across * group_width + lane % group_width,
                    group / across * group_height + lane / group_width,
                )
            })
        });
        // A tile that hangs over the picture's edge repeats the last column or row.
        let all: Vec<_> =
            (0..width).map(|column| internal::sensor_column(sensor, column)).collect();
        let columns = all.chunks(N * N / tile_height).flat_map(|tile| {
            pixels[..across].iter().map(|group| {
                [0, 1].map(|part| group.map(|(column, _)| tile[column.min(tile.len() - 1)][part]))
            })
        });
        Some(Self {
            sensor,
            frame: pose.into(),
            first: sensor.ray(pose, 0, 0).ok()?,
            tile_height,
            across,
            columns: columns.collect(),
            pixels,
        })
    }

    /// One row of tiles, from `top` down.
    #[inline(always)]
    fn band<L: Lanes<N>, A: Answer + Default>(
        &self,
        top: usize,
        bundle: &mut Bundle<N>,
        singles: &mut Singles<L, N, A>,
        answers: &mut [A],
    ) {
        let (width, reach) = (self.sensor.width() as usize, self.first.reach());
        let height = answers.len() / width;
        let rows: [_; N] =
            from_fn(|row| internal::sensor_row(self.sensor, (top + row.min(height - 1)) as u32));
        let rows =
            self.pixels.map(|group| [0, 1].map(|part| group.map(|(_, row)| rows[row][part])));
        let (mut rest, mut next_rest) = (0, 0);
        for (left, columns) in
            (0..).step_by(N * N / self.tile_height).zip(self.columns.chunks(self.across))
        {
            self.aim::<L>(bundle, columns, &rows);
            let traced = rest == 0 && bundle.trace::<L>().is_some();
            (rest, next_rest) = match (traced, rest) {
                (true, _) => (0, 0),
                (false, 0) => (next_rest, (2 * next_rest + 1).min(LONGEST_REST)),
                (false, _) => (rest - 1, next_rest),
            };
            for (group, pixels) in self.pixels.iter().enumerate() {
                for (lane, &(column, row)) in pixels.iter().enumerate() {
                    let place = row * width + left + column;
                    match answers.get_mut(place).filter(|_| left + column < width) {
                        Some(answer) if traced => bundle.answer(group, lane, reach, answer),
                        Some(_) => {
                            singles.rays.push(bundle.rays.ray(group, lane, reach));
                            singles.pixels.push(place);
                        }
                        None => {}
                    }
                }
            }
            if singles.rays.len() >= BATCH {
                singles.flush(answers);
            }
        }
        singles.flush(answers);
    }

    /// Core's sensor rays, lane for lane.
    #[inline(always)]
    fn aim<L: Lanes<N>>(
        &self,
        bundle: &mut Bundle<N>,
        columns: &[[[f32; N]; 2]],
        rows: &[[[f32; N]; 2]; N],
    ) {
        let [x, y, z] = self.frame.axes;
        let turn = [[x.x, y.x, z.x], [x.y, y.y, z.y], [x.z, y.z, z.z]];
        let turn = [
            Vectors::<L>::splat(turn[0].into()),
            Vectors::splat(turn[1].into()),
            Vectors::splat(turn[2].into()),
        ];
        let rays = &mut bundle.rays;
        (rays.origin, rays.near, rays.reaches) =
            (self.first.origin(), self.first.near(), [[self.first.reach(); N]; N]);
        for ((directions, [level, up]), [forward, left]) in
            rays.directions.iter_mut().zip(rows).zip(columns.iter().cycle())
        {
            let local = Vectors {
                x: L::load(forward) * L::load(level),
                y: L::load(left) * L::load(level),
                z: L::load(up),
            };
            let along =
                Vectors { x: turn[0].dot(local), y: turn[1].dot(local), z: turn[2].dot(local) };
            let direction = along.times(L::splat(1.0) / along.dot(along).root());
            *directions = [direction.x.store(), direction.y.store(), direction.z.store()];
        }
    }
}
