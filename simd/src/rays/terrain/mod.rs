//! Casts many rays at a height field, once everything else has answered them.
//!
//! A ray skips the tiles of the field that it passes over, and walks cell by cell where it is near the
//! ground. One ray takes three steps and its neighbour thirty, so lanes that kept their rays would mostly
//! be idle. Here each round takes every ray one step on, and sorts those that are left into two packed
//! lists by the kind of their next step. Rays that start in the ground, or come to a side or to the wall
//! of a hole, are left to core.

mod steps;

use alloc::{vec, vec::Vec};
use core::ops::Range;

use standoff_core::internal::{self, Surface};
use standoff_core::{Ray, Vec3};

use super::answer::Answer;
use super::scene::WideScene;
use crate::lanes::{Lanes, set_bits};
use steps::{COLUMNS, Field, LEAST_TILE, Walking};

/// Rays are walked this many at a time. With fewer, the last few of a batch would take a large share
/// of its time. More would not stay in the cache.
const BATCH: usize = 1024;

/// The registers of rays that go through one part of a step before the next part starts.
const RUN: usize = 16;

/// A register is written whole, so each end of a list has room for one more.
const ROOM: usize = BATCH + 2 * 8;

/// `N` rays in the world's frame, and the places of their answers.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Group<const N: usize> {
    pub origins: [[f32; N]; 3],
    pub directions: [[f32; N]; 3],
    pub nears: [f32; N],
    pub reaches: [f32; N],
    /// How far each still has to look, given what it has hit.
    pub limits: [f32; N],
    pub places: [u32; N],
}

impl<const N: usize> Group<N> {
    #[inline(always)]
    fn ray(&self, lane: usize) -> Ray {
        let of_lane = |[x, y, z]: &[[f32; N]; 3]| Vec3::new(x[lane], y[lane], z[lane]);
        let (origin, direction) = (of_lane(&self.origins), of_lane(&self.directions));
        internal::ray(origin, direction, self.nears[lane], self.reaches[lane])
    }
}

/// Rays on their way, a column for each of their numbers. Those that are to look at a tile next fill
/// it from the front, and those that are to look at a cell from the back.
struct Lists {
    columns: [[f32; ROOM]; COLUMNS],
}

/// How many rays are at each end of the `Lists`.
#[derive(Clone, Copy, Default)]
struct Counts {
    tiles: usize,
    cells: usize,
}

impl Lists {
    /// The `N` rays from `first` on.
    #[inline(always)]
    fn get<L: Lanes<N>, const N: usize>(&self, first: usize) -> Walking<L> {
        let (first, mut columns) = (first.min(ROOM - N), [L::splat(0.0); COLUMNS]);
        for (lanes, column) in columns.iter_mut().zip(&self.columns) {
            *lanes = L::load(column[first..].first_chunk().expect("it was kept in range"));
        }
        Walking::from_columns(columns)
    }

    /// Adds the lanes whose bits are in `tiles` or in `cells` to those lists.
    #[inline(always)]
    fn add<L: Lanes<N>, const N: usize>(
        &mut self,
        counts: &mut Counts,
        rays: Walking<L>,
        [tiles, cells]: [u32; 2],
    ) {
        let (front, back) = (counts.tiles.min(BATCH), ROOM - N - counts.cells.min(BATCH));
        let order = L::parting(tiles, cells);
        for (column, lanes) in self.columns.iter_mut().zip(rays.columns()) {
            let parted = lanes.shuffled(order).store();
            column[front..][..N].copy_from_slice(&parted);
            column[back..][..N].copy_from_slice(&parted);
        }
        counts.tiles += tiles.count_ones() as usize;
        counts.cells += cells.count_ones() as usize;
    }
}

/// The hits of a batch: each one's ray, its distance, and how the ground rises along X and Y.
struct Landings {
    columns: [[f32; ROOM]; 4],
    len: usize,
    /// The rays that core must cast.
    doubtful: Vec<u32>,
}

/// Gathers rays for one height field after another, and walks them in batches.
pub(super) struct Walker<'s, 'a, const N: usize> {
    scene: &'s WideScene<'a, N>,
    /// The field that `groups` are for.
    instance: u32,
    /// With a bit for each lane in use.
    groups: Vec<(Group<N>, u32)>,
    /// The lists of this round and of the next, and the hits. Most scenes never need them.
    work: Vec<([Lists; 2], Landings)>,
}

impl<'s, 'a, const N: usize> Walker<'s, 'a, N> {
    pub fn new(scene: &'s WideScene<'a, N>) -> Self {
        Self { scene, instance: 0, groups: vec![], work: vec![] }
    }

    /// Asks for the `used` lanes to be cast at a height field by the next [`Self::finish`]. Their
    /// answers must already be in `answers`, and are replaced where the ground is nearer.
    #[inline(always)]
    pub fn add<L: Lanes<N>, A: Answer>(
        &mut self,
        instance: u32,
        (group, used): (Group<N>, u32),
        answers: &mut [A],
    ) {
        if instance != self.instance || self.groups.len() == BATCH / N {
            self.finish::<L, A>(answers);
            self.instance = instance;
        }
        self.groups.push((group, used));
    }

    #[inline(never)]
    pub fn finish<L: Lanes<N>, A: Answer>(&mut self, answers: &mut [A]) {
        if self.groups.is_empty() {
            return;
        }
        let (instance, _) = self.scene.instance(self.instance);
        let field = Field::of(instance).expect("only height fields are walked");
        if self.work.is_empty() {
            let lists = || Lists { columns: [[0.0; ROOM]; COLUMNS] };
            let landings = Landings { columns: [[0.0; ROOM]; 4], len: 0, doubtful: vec![] };
            self.work.push(([lists(), lists()], landings));
        }
        let (lists, landings) = &mut self.work[0];
        L::run(
            #[inline(always)]
            || walk::<L, N>(&field, &self.groups, lists, landings, A::HAS_NORMAL),
        );

        let [numbers, distances, along_x, along_y] = &landings.columns;
        for hit in 0..core::mem::take(&mut landings.len).min(ROOM) {
            let number = numbers[hit].to_bits() as usize;
            let (group, lane) = (&self.groups[number / N].0, number % N);
            let surface = Surface::new(distances[hit], field.normal(along_x[hit], along_y[hit]));
            answers[group.places[lane] as usize].offer(instance, &group.ray(lane), &surface);
        }
        for number in landings.doubtful.drain(..).map(|number| number as usize) {
            let (group, lane) = (&self.groups[number / N].0, number % N);
            let (ray, answer) = (group.ray(lane), &mut answers[group.places[lane] as usize]);
            if let Some(surface) = instance.cast(&ray, answer.limit(ray.reach()), A::WANT) {
                answer.offer(instance, &ray, &surface);
            }
        }
        self.groups.clear();
    }
}

#[inline(always)]
fn walk<L: Lanes<N>, const N: usize>(
    field: &Field,
    groups: &[(Group<N>, u32)],
    [this, next]: &mut [Lists; 2],
    landings: &mut Landings,
    has_normal: bool,
) {
    let (mut this, mut next, mut counts) = (this, next, Counts::default());
    for (index, (group, used)) in groups.iter().enumerate() {
        let (rays, [tiles, cells, doubtful]) = field.enter::<L, N>(group, (index * N) as u32);
        this.add(&mut counts, rays, [tiles & used, cells & used]);
        landings.doubt(rays.number, doubtful & used);
    }
    let mut run = Run {
        looks: [[L::splat(0.0); 3]; RUN],
        places: [[0; N]; RUN],
        heights: [[L::splat(0.0); 4]; RUN],
        bits: [[0; 4]; RUN],
    };
    while counts.tiles + counts.cells > 0 {
        let Counts { tiles, cells } = core::mem::take(&mut counts);
        for done in (0..tiles).step_by(RUN * N) {
            run.pass_tiles(field, (this, done..tiles), (next, &mut counts));
        }
        for done in (0..cells).step_by(RUN * N) {
            run.pass_cells(field, (this, done..cells), (next, &mut counts), (landings, has_normal));
        }
        core::mem::swap(&mut this, &mut next);
    }
}

/// What `RUN` registers of rays hand from one part of their step to the next. A CPU looks only so far
/// ahead, so each part is a short loop of its own.
struct Run<L, const N: usize> {
    looks: [[L; 3]; RUN],
    places: [[u32; N]; RUN],
    heights: [[L; 4]; RUN],
    bits: [[u32; 4]; RUN],
}

impl<L: Lanes<N>, const N: usize> Run<L, N> {
    /// Takes the first of the rays that are `left` at the front of `this` one step on, into `next`.
    #[inline(always)]
    fn pass_tiles(
        &mut self,
        field: &Field,
        (this, left): (&Lists, Range<usize>),
        (next, counts): (&mut Lists, &mut Counts),
    ) {
        let (len, first) = (left.len().div_ceil(N).min(RUN), |index: usize| left.start + index * N);
        for index in 0..len {
            (self.places[index], self.looks[index]) =
                field.find_tile(&this.get::<L, N>(first(index)));
        }
        for index in 0..len {
            self.heights[index][0] = field.highest(self.places[index]);
        }
        for index in 0..len {
            let mut rays = this.get::<L, N>(first(index));
            [self.bits[index][0], self.bits[index][1]] =
                field.pass_tile(&mut rays, self.looks[index], self.heights[index][0]);
            [self.looks[index][0], self.looks[index][1]] = [rays.start, rays.side];
        }
        for index in 0..len {
            let (mut rays, used) =
                (this.get::<L, N>(first(index)), (1 << (left.end - first(index)).min(N)) - 1);
            [rays.start, rays.side, _] = self.looks[index];
            next.add(counts, rays, [self.bits[index][0] & used, self.bits[index][1] & used]);
        }
    }

    /// The same for those at the back, which are counted from there.
    #[inline(always)]
    fn pass_cells(
        &mut self,
        field: &Field,
        (this, left): (&Lists, Range<usize>),
        (next, counts): (&mut Lists, &mut Counts),
        (landings, has_normal): (&mut Landings, bool),
    ) {
        let (len, first) =
            (left.len().div_ceil(N).min(RUN), |index: usize| ROOM - N - left.start - index * N);
        for index in 0..len {
            (self.places[index], self.looks[index]) =
                field.find_cell(&this.get::<L, N>(first(index)));
        }
        for index in 0..len {
            self.heights[index] = field.corners(self.places[index]);
        }
        // What is found takes the place of the heights.
        for index in 0..len {
            let rays = this.get::<L, N>(first(index));
            (self.bits[index], self.heights[index]) =
                field.pass_cell(&rays, self.looks[index], self.heights[index]);
        }
        for index in 0..len {
            let mut rays = this.get::<L, N>(first(index));
            let used = ((1 << N) - 1) & (u32::MAX << N.saturating_sub(left.len() - index * N));
            let [tiles, cells, hits, doubtful] = self.bits[index].map(|bits| bits & used);
            (rays.start, rays.side) = (self.looks[index][0], L::splat(LEAST_TILE));
            next.add(counts, rays, [tiles, cells]);
            landings.doubt(rays.number, doubtful);
            landings.add(&self.heights[index][..if has_normal { 4 } else { 2 }], hits);
        }
    }
}

impl Landings {
    #[inline(always)]
    fn add<L: Lanes<N>, const N: usize>(&mut self, columns: &[L], bits: u32) {
        let (order, first) = (L::parting(bits, 0), self.len.min(BATCH));
        for (column, lanes) in self.columns.iter_mut().zip(columns) {
            column[first..][..N].copy_from_slice(&lanes.shuffled(order).store());
        }
        self.len += bits.count_ones() as usize;
    }

    #[inline(always)]
    fn doubt<L: Lanes<N>, const N: usize>(&mut self, numbers: L, bits: u32) {
        if bits != 0 {
            core::hint::cold_path();
            let numbers = numbers.store();
            self.doubtful.extend(set_bits(bits).map(|lane| numbers[lane % N].to_bits()));
        }
    }
}
