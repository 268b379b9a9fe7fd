//! Cuts a sensor's pictures into tiles, and traces each as a bundle where that pays.

mod aim;
mod layout;
mod listed;

use alloc::{vec, vec::Vec};

use standoff_core::internal::{Pattern, Sight, Sweep};
use standoff_core::{Mask, Ray, Sensor, View};

use super::RAYS_PER_JOB;
use super::answer::Answer;
use super::bundle::Bundle;
use super::frustum::Frustum;
use super::scene::WideScene;
use super::stream::Stream;
use super::terrain::{Group, Walker};
use crate::lanes::{Lanes, set_bits};
use crate::threads;
use aim::Aim;
use layout::Layout;

/// The work allowed for each ray of a bundle, in tests of one register: about what tracing it alone
/// would take.
const BUDGET_PER_RAY: usize = 28;

/// Sparse rays share only the top of a tree, and each test is slower for being hard to predict. They
/// gain from a bundle only where they see a few large triangles.
const SPARSE_BUDGET_PER_RAY: usize = 6;

/// After a bundle fails, up to this many tiles go straight to single rays before one is tried again.
const LONGEST_REST: u32 = 15;

/// Single rays are traced in batches of about this many, so that their memory stays small.
const BATCH: usize = 2048;

/// A table of directions is traced in an order of its own, into a buffer for about this many rays.
const REORDERED_RAYS: usize = 1 << 17;

/// Answers every ray of every view.
pub(super) fn scan<L: Lanes<N>, const N: usize, A: Answer>(
    scene: &WideScene<N>,
    (sensor, views): (&Sensor, &[View]),
    mask: Mask,
    answers: &mut [A],
) {
    let Pattern::Listed(directions) = sensor.pattern() else {
        return scan_pictures::<L, N, A>(scene, &Layout::new(sensor), views, mask, answers);
    };
    let is_timed = views.iter().any(|view| view.start() != view.end());
    let (layout, places) = listed::layout(sensor, directions, is_timed);
    let (size, mut reordered) = (layout.width * layout.height, vec![]);
    let views_at_once = REORDERED_RAYS.div_ceil(size);
    let outputs = answers.chunks_mut(views_at_once * places.len());
    for (views, answers) in views.chunks(views_at_once).zip(outputs) {
        reordered.resize(views.len() * size, A::default());
        scan_pictures::<L, N, A>(scene, &layout, views, mask, &mut reordered);
        for (answers, picture) in answers.chunks_mut(places.len()).zip(reordered.chunks(size)) {
            answers
                .iter_mut()
                .zip(&places)
                .for_each(|(answer, &at)| *answer = picture[at as usize]);
        }
    }
}

/// One thread's share of the work at a time: some whole pictures, or one row of tiles of a large one.
struct Job<'j, A> {
    views: &'j [View],
    /// The first row.
    top: usize,
    answers: &'j mut [A],
}

fn scan_pictures<L: Lanes<N>, const N: usize, A: Answer>(
    scene: &WideScene<N>,
    layout: &Layout<N>,
    views: &[View],
    mask: Mask,
    answers: &mut [A],
) {
    let size = layout.width * layout.height;
    let views_in_job = (RAYS_PER_JOB / size).max(1);
    let rows_in_job =
        if size > RAYS_PER_JOB { layout.tile_height } else { views_in_job * layout.height };
    let pictures = views.chunks(views_in_job).zip(answers.chunks_mut(views_in_job * size));
    let jobs = pictures.flat_map(|(views, answers)| {
        let bands = answers.chunks_mut(rows_in_job * layout.width).zip((0..).step_by(rows_in_job));
        bands.map(move |(answers, top)| Job { views, top, answers })
    });
    let scanner = || Scanner::<L, N, A> {
        layout,
        mask,
        aim: Aim::new(),
        bundle: Bundle::new(scene, layout.is_sparse),
        walker: Walker::new(scene),
        singles: Singles {
            stream: Stream::new(scene),
            rays: vec![],
            sights: vec![],
            pixels: vec![],
            answers: vec![],
        },
    };
    threads::for_each(jobs, scanner, |scanner, job| {
        L::run(
            #[inline(always)]
            || scanner.run(job),
        );
    });
}

/// What one thread works with.
struct Scanner<'s, 'a, L, const N: usize, A> {
    layout: &'s Layout<'s, N>,
    mask: Mask,
    aim: Aim<N>,
    bundle: Bundle<'s, 'a, N>,
    walker: Walker<'s, 'a, N>,
    singles: Singles<'s, 'a, L, N, A>,
}

impl<L: Lanes<N>, const N: usize, A: Answer> Scanner<'_, '_, L, N, A> {
    #[inline(always)]
    fn run(&mut self, Job { views, top, answers }: Job<A>) {
        let Layout { width, tile_height, is_sparse, .. } = *self.layout;
        let budget = N * N * if is_sparse { SPARSE_BUDGET_PER_RAY } else { BUDGET_PER_RAY };
        let (rows, mut backoff) = (
            answers.len() / views.len() / width,
            Backoff { is_wary: is_sparse, rest: 0, next_rest: 0 },
        );
        let frusta = &mut [Frustum::new(), Frustum::new()];
        for (index, view) in views.iter().enumerate() {
            let (sweep, sight) = (Sweep::of(view), Sight::of(view, self.mask));
            for first in (0..rows).step_by(tile_height) {
                self.aim.prepare(self.layout, &sweep, top + first);
                let (start, height) =
                    ((index * rows + first) * width, tile_height.min(rows - first));
                for left in (0..width).step_by(self.layout.tile_width) {
                    self.aim.fire::<L>(self.layout, &sweep, left, &mut self.bundle.rays);
                    // A tile's hits fill a cache line each, and are fetched while it is traced.
                    for &(row, column) in
                        self.aim.pixels.as_flattened().iter().filter(|_| size_of::<A>() > 4)
                    {
                        let first = answers.as_ptr().wrapping_add(start + row + left + column);
                        (0..N / 2).for_each(|lane| L::prefetch(first.wrapping_add(lane)));
                    }
                    let traced = backoff.rest == 0
                        && self.bundle.trace::<L>(&sight, budget, frusta).is_some();
                    if !traced {
                        self.bundle.give_up();
                    }
                    let singles = self.bundle.left;
                    let has_paid = !self.bundle.fields.is_empty()
                        || singles.count_ones() as usize <= N * N / 2;
                    backoff.record(traced && has_paid);
                    self.deliver((start, height, left), sight, answers);
                    if self.singles.rays.len() >= BATCH {
                        self.singles.flush(answers);
                    }
                }
            }
        }
        self.singles.flush(answers);
        self.walker.finish::<L, A>(answers);
    }

    /// Writes a tile's answers, and hands on the rays that are to be traced alone or cast at height fields.
    /// The tile is `left` columns into `height` rows, the first of which is at `start` in `answers`.
    #[inline(always)]
    fn deliver(&mut self, tile: (usize, usize, usize), sight: Sight, answers: &mut [A]) {
        let (Bundle { rays, left: singles, fields, .. }, reach) = (&self.bundle, self.layout.reach);
        if self.deliver_whole(tile, answers) && fields.is_empty() {
            return;
        }
        let mut pixels = [([0; N], 0); N];
        for (group, pixels) in pixels.iter_mut().enumerate() {
            *pixels = self.pixels(tile, group);
        }
        let alone = |group: usize| (singles >> (group * N)) as u32;
        if !self.is_whole(tile) {
            for (group, (places, used)) in pixels.iter().enumerate() {
                for lane in set_bits(used & !alone(group)).map(|lane| lane % N) {
                    self.bundle.answer(group, lane, reach, &mut answers[places[lane] as usize]);
                }
            }
        }
        if *singles != 0 {
            for (group, &(places, used)) in pixels.iter().enumerate() {
                for lane in set_bits(used & alone(group)).map(|lane| lane % N) {
                    self.singles.rays.push(rays.ray(group, lane, reach));
                    self.singles.pixels.push(places[lane]);
                }
            }
            self.singles.sights.push((sight, self.singles.rays.len()));
        }
        for &field in fields {
            for (index, &(places, used)) in pixels.iter().enumerate() {
                let group = Group {
                    origins: rays.origins::<L>(index).store(),
                    directions: rays.directions[index],
                    nears: [rays.near; N],
                    reaches: [reach; N],
                    limits: rays.reaches[index],
                    places,
                };
                self.walker.add::<L, A>(field, (group, used & !alone(index)), answers);
            }
        }
    }

    /// Whether the bundle has answered all of a tile, and each half of a group is one run of the picture.
    #[inline(always)]
    fn is_whole(&self, (_, height, left): (usize, usize, usize)) -> bool {
        let (width, right) = (self.layout.width, left + self.layout.tile_width);
        let wraps = |stagger: &usize| left + stagger < width && width < right + stagger;
        self.bundle.left == 0
            && height == self.layout.tile_height
            && right <= width
            && !self.aim.staggers.iter().any(wraps)
    }

    /// Writes the answers of a tile that is whole, and says whether it is.
    #[inline(always)]
    fn deliver_whole(
        &self,
        tile @ (start, _, left): (usize, usize, usize),
        answers: &mut [A],
    ) -> bool {
        if !self.is_whole(tile) {
            return false;
        }
        let (width, is_all_misses) = (self.layout.width, self.bundle.is_all_misses());
        let wrapped = |column: usize| if column < width { column } else { column - width };
        for (group, pixels) in self.aim.pixels.iter().enumerate() {
            for (half, &(row, column)) in pixels.iter().enumerate() {
                let answers = &mut answers[start + row + wrapped(left + column)..][..N / 2];
                if is_all_misses {
                    answers.iter_mut().for_each(A::set_miss);
                    continue;
                }
                for (lane, answer) in answers.iter_mut().enumerate() {
                    self.bundle.answer(group, half * N / 2 + lane, self.layout.reach, answer);
                }
            }
        }
        true
    }

    /// The places of a group's answers, and a bit for each lane that does not hang over the picture's edge.
    #[inline(always)]
    fn pixels(
        &self,
        (start, height, left): (usize, usize, usize),
        group: usize,
    ) -> ([u32; N], u32) {
        let (mut places, mut used, width) = ([0; N], 0, self.layout.width);
        for (half, &(column, row)) in self.layout.halves[group].iter().enumerate() {
            let first = (left + column + self.aim.staggers[row % N]) as u32;
            for (place, column) in places[half * N / 2..][..N / 2].iter_mut().zip(first..) {
                *place =
                    (start + row * width) as u32 + column.min(column.wrapping_sub(width as u32));
            }
            let len = if row < height { width.saturating_sub(left + column).min(N / 2) } else { 0 };
            used |= ((1 << len) - 1) << (half * N / 2);
        }
        (places, used)
    }
}

/// Skips bundles for a while after one has failed, and for longer after each further failure.
struct Backoff {
    /// Whether one success says little about the next tile, as among sparse rays.
    is_wary: bool,
    /// The tiles still to skip.
    rest: u32,
    next_rest: u32,
}

impl Backoff {
    #[inline(always)]
    fn record(&mut self, traced: bool) {
        (self.rest, self.next_rest) = match (traced, self.rest) {
            (true, _) if self.is_wary => (0, self.next_rest.saturating_sub(1)),
            (true, _) => (0, 0),
            (false, 0) => (self.next_rest, (2 * self.next_rest + 1).min(LONGEST_REST)),
            (false, rest) => (rest - 1, self.next_rest),
        };
    }
}

/// The rays of the tiles that were not bundles, and where their answers go.
struct Singles<'s, 'a, L, const N: usize, A> {
    stream: Stream<'s, 'a, L, N>,
    rays: Vec<Ray>,
    sights: Vec<(Sight, usize)>,
    pixels: Vec<u32>,
    answers: Vec<A>,
}

impl<L: Lanes<N>, const N: usize, A: Answer> Singles<'_, '_, L, N, A> {
    #[inline(never)]
    fn flush(&mut self, output: &mut [A]) {
        self.answers.resize(self.rays.len(), A::default());
        self.stream.trace(&self.rays, &self.sights, &mut self.answers);
        for (pixel, &answer) in self.pixels.drain(..).zip(&self.answers) {
            output[pixel as usize] = answer;
        }
        self.rays.clear();
        self.sights.clear();
    }
}
