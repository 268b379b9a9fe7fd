//! Cuts a sensor's picture into square tiles, and traces each as a bundle where that pays.

use alloc::vec::Vec;

use standoff_core::internal::{self, Transform};
use standoff_core::{Mask, Pose, Ray, Sensor};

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
    let Ok(first) = sensor.ray(pose, 0, 0) else { return };
    let columns: Vec<_> =
        (0..sensor.width()).map(|column| internal::sensor_column(sensor, column)).collect();
    let picture = Picture { sensor, frame: pose.into(), first, columns };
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
        answers.chunks_mut(N * picture.columns.len()).enumerate(),
        scratch,
        |(bundle, singles), (band, answers)| {
            L::run(
                #[inline(always)]
                || picture.band(band * N, bundle, singles, answers),
            );
        },
    );
}

struct Picture<'s, const N: usize> {
    sensor: &'s Sensor<'s>,
    frame: Transform,
    /// All rays share its origin, near limit and reach.
    first: Ray,
    columns: Vec<[f32; 2]>,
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

/// A ray's column and row in its tile. A group is two rows of half the tile's width, which is nearer
/// to a square than one row would be.
#[inline(always)]
const fn pixel<const N: usize>(group: usize, lane: usize) -> (usize, usize) {
    (group % 2 * (N / 2) + lane % (N / 2), group / 2 * 2 + lane / (N / 2))
}

impl<const N: usize> Picture<'_, N> {
    /// Up to `N` rows, from `top` down.
    #[inline(always)]
    fn band<L: Lanes<N>, A: Answer + Default>(
        &self,
        top: usize,
        bundle: &mut Bundle<N>,
        singles: &mut Singles<L, N, A>,
        answers: &mut [A],
    ) {
        let (width, height) = (self.columns.len(), answers.len() / self.columns.len());
        // A tile that hangs over the picture's edge repeats the last row or column.
        let rows: [_; N] = core::array::from_fn(|row| {
            internal::sensor_row(self.sensor, (top + row.min(height - 1)) as u32)
        });
        let rows = [0, 1].map(|part| {
            core::array::from_fn(|group| {
                core::array::from_fn(|lane| rows[pixel::<N>(group, lane).1][part])
            })
        });
        let (mut rest, mut next_rest) = (0, 0);
        for (tile, columns) in self.columns.chunks(N).enumerate() {
            self.aim::<L>(bundle, columns, &rows);
            let traced = rest == 0 && bundle.trace::<L>().is_some();
            (rest, next_rest) = match (traced, rest) {
                (true, _) => (0, 0),
                (false, 0) => (next_rest, (2 * next_rest + 1).min(LONGEST_REST)),
                (false, _) => (rest - 1, next_rest),
            };
            for group in 0..N {
                for lane in 0..N {
                    let (column, row) = pixel::<N>(group, lane);
                    if column >= columns.len() || row >= height {
                        continue;
                    }
                    let place = row * width + tile * N + column;
                    if traced {
                        bundle.answer(group, lane, self.first.reach(), &mut answers[place]);
                    } else {
                        singles.rays.push(bundle.rays.ray(group, lane, self.first.reach()));
                        singles.pixels.push(place);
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
        columns: &[[f32; 2]],
        [levels, ups]: &[[[f32; N]; N]; 2],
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
        for half in 0..2 {
            let (mut forward, mut left) = ([0.0; N], [0.0; N]);
            for lane in 0..N {
                [forward[lane], left[lane]] =
                    columns[pixel::<N>(half, lane).0.min(columns.len() - 1)];
            }
            for group in (half..N).step_by(2) {
                let level = L::load(&levels[group]);
                let local = Vectors {
                    x: L::load(&forward) * level,
                    y: L::load(&left) * level,
                    z: L::load(&ups[group]),
                };
                let along =
                    Vectors { x: turn[0].dot(local), y: turn[1].dot(local), z: turn[2].dot(local) };
                let direction = along.times(L::splat(1.0) / along.dot(along).root());
                rays.directions[group] =
                    [direction.x.store(), direction.y.store(), direction.z.store()];
            }
        }
    }
}
