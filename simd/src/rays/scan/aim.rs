//! Makes the rays of a tile. They are core's sensor rays, lane for lane.

use alloc::vec::Vec;
use core::array::from_fn;

use standoff_core::internal::{Pattern, Sweep};
use standoff_core::{Vec3, sin_cos};

use super::layout::Layout;
use crate::lanes::{Lanes, Vectors};
use crate::rays::tile::Rays;

/// What is worked out once for a row of tiles.
#[repr(C, align(64))]
pub(super) struct Aim<const N: usize> {
    /// Each group's rows' parts.
    rows: [[[f32; N]; 3]; N],
    /// The first row of the tiles.
    top: Option<usize>,
    /// For each row of a tile, how many columns it is staggered by.
    pub staggers: [usize; N],
    /// For each half of a group in the first tile: where its row starts, counted from the first row,
    /// and its first column.
    pub pixels: [[(usize, usize); 2]; N],
    /// For each such half, where its columns start in the layout.
    starts: [[usize; 2]; N],
    /// When each group's rows are fired.
    row_times: [[f32; N]; N],
    /// The angle of the sweep that `turns` is for.
    angle: f32,
    /// The sine and the cosine of how far the sensor has turned at each of the layout's times.
    turns: [Vec<f32>; 2],
}

impl<const N: usize> Aim<N> {
    pub fn new() -> Self {
        let (rows, row_times) = ([[[0.0; N]; 3]; N], [[0.0; N]; N]);
        Self {
            top: None,
            staggers: [0; N],
            pixels: [[(0, 0); 2]; N],
            starts: [[0; 2]; N],
            rows,
            row_times,
            angle: 0.0,
            turns: Default::default(),
        }
    }

    /// Gets ready for the row of tiles from `top` down.
    pub fn prepare(&mut self, layout: &Layout<N>, sweep: &Sweep, top: usize) {
        let sensor = layout.sensor;
        if sweep.angle != 0.0 && sweep.angle != self.angle && !sensor.is_timed_by_rows() {
            let turns = layout.times.iter().map(|time| sin_cos(sweep.angle * time));
            (self.angle, self.turns) = (sweep.angle, <(Vec<_>, Vec<_>)>::from_iter(turns).into());
        }
        if self.top.replace(top) == Some(top) {
            return;
        }
        if let Pattern::Listed(_) = sensor.pattern() {
            self.starts =
                layout.halves.map(|group| group.map(|(column, _)| top * layout.width + column));
            self.pixels = layout.halves.map(|group| group.map(|(column, _)| (0, column)));
            return;
        }
        // A tile that hangs over the bottom edge repeats the last row.
        let numbers: [u32; N] =
            from_fn(|row| (top + row.min(layout.tile_height - 1)).min(layout.height - 1) as u32);
        let parts = numbers.map(|row| sensor.row(row));
        self.staggers = numbers.map(|row| sensor.stagger(row) as usize);
        for (group, halves) in layout.halves.iter().enumerate() {
            let row = |lane: usize| halves[2 * lane / N].1;
            self.starts[group] = halves.map(|(column, row)| self.staggers[row] + column);
            self.pixels[group] =
                halves.map(|(column, row)| (row * layout.width, self.staggers[row] + column));
            self.rows[group] = from_fn(|part| from_fn(|lane| parts[row(lane)][part]));
            self.row_times[group] = from_fn(|lane| sensor.time(0, numbers[row(lane)]));
        }
    }

    /// Makes the rays of the tile that starts at column `left`.
    #[inline(always)]
    pub fn fire<L: Lanes<N>>(
        &self,
        layout: &Layout<N>,
        sweep: &Sweep,
        left: usize,
        rays: &mut Rays<N>,
    ) {
        let is_moving = sweep.angle != 0.0 || sweep.shift != Vec3::ZERO;
        match layout.sensor.pattern() {
            // The usual case gets a copy of the loop with no branch in it.
            Pattern::Crossed if !is_moving => {
                self.fire_as::<L>(Pattern::Crossed, false, layout, sweep, left, rays)
            }
            pattern => self.fire_as::<L>(pattern, is_moving, layout, sweep, left, rays),
        }
    }

    #[inline(always)]
    fn fire_as<L: Lanes<N>>(
        &self,
        pattern: Pattern,
        is_moving: bool,
        layout: &Layout<N>,
        sweep: &Sweep,
        left: usize,
        rays: &mut Rays<N>,
    ) {
        let start = &sweep.start;
        let is_parallel = matches!(pattern, Pattern::Parallel);
        (rays.near, rays.reaches) = (layout.near, [[layout.reach; N]; N]);
        let is_spread = is_parallel || (is_moving && sweep.shift != Vec3::ZERO);
        rays.origin = (!is_spread).then_some(start.origin);
        // With one length, the two share their bounds checks.
        let (forwards, sides) = (&layout.parts[0][..], &layout.parts[1][..layout.parts[0].len()]);
        let axes = [
            Vectors::<L>::splat(start.axes[0]),
            Vectors::splat(start.axes[1]),
            Vectors::splat(start.axes[2]),
        ];

        for group in 0..N {
            let starts = [left + self.starts[group][0], left + self.starts[group][1]];
            let (forward, side) = (load::<L, N>(forwards, starts), load::<L, N>(sides, starts));
            let row = Vectors::<L>::load(&self.rows[group]);
            let local = match pattern {
                Pattern::Crossed => Vectors {
                    x: forward * row.x - side * row.y,
                    y: side * row.x + forward * row.y,
                    z: row.z,
                },
                Pattern::Parallel => Vectors { x: forward + row.x, y: side + row.y, z: row.z },
                Pattern::Listed(_) => {
                    Vectors { x: forward, y: side, z: load(&layout.parts[2], starts) }
                }
            };
            let mut along =
                axes[0].times(local.x).plus(axes[1].times(local.y)).plus(axes[2].times(local.z));
            let mut origin = Vectors::<L>::splat(start.origin);
            let mut offset = along;
            if is_parallel {
                along = Vectors::splat(start.vector(-Vec3::Z));
            }
            if is_moving {
                let [time, sin, cos] = self.timing::<L>(layout, sweep, group, starts);
                origin = origin.plus(Vectors::splat(sweep.shift).times(time));
                along = turned(along, sweep, sin, cos);
                if is_parallel {
                    offset = turned(offset, sweep, sin, cos);
                }
            }
            if is_spread {
                rays.origins[group] =
                    if is_parallel { origin.plus(offset) } else { origin }.store();
            }
            rays.directions[group] = along.times(L::splat(1.0) / along.dot(along).root()).store();
        }
    }

    /// When a group's rays are fired, and the sine and cosine of how far the sensor has turned by then.
    #[inline(always)]
    fn timing<L: Lanes<N>>(
        &self,
        layout: &Layout<N>,
        sweep: &Sweep,
        group: usize,
        starts: [usize; 2],
    ) -> [L; 3] {
        if layout.sensor.is_timed_by_rows() {
            // Each half of a group is in one row.
            let times = &self.row_times[group];
            let (first, second) =
                (sin_cos(sweep.angle * times[0]), sin_cos(sweep.angle * times[N / 2]));
            let (mut sin, mut cos) = ([first.0; N], [first.1; N]);
            sin[N / 2..].fill(second.0);
            cos[N / 2..].fill(second.1);
            [L::load(times), L::load(&sin), L::load(&cos)]
        } else if sweep.angle == 0.0 {
            [load(&layout.times, starts), L::splat(0.0), L::splat(1.0)]
        } else {
            [
                load(&layout.times, starts),
                load(&self.turns[0], starts),
                load(&self.turns[1], starts),
            ]
        }
    }
}

/// Half a register from each of two places.
#[inline(always)]
fn load<L: Lanes<N>, const N: usize>(values: &[f32], [first, second]: [usize; 2]) -> L {
    let (first, second, mut lanes) =
        (&values[first..][..N / 2], &values[second..][..N / 2], [0.0; N]);
    for lane in 0..N / 2 {
        (lanes[lane], lanes[N / 2 + lane]) = (first[lane], second[lane]);
    }
    L::load(&lanes)
}

/// As in [`Sweep::vector`].
#[inline(always)]
fn turned<L: Lanes<N>, const N: usize>(
    vector: Vectors<L>,
    sweep: &Sweep,
    sin: L,
    cos: L,
) -> Vectors<L> {
    let axis = Vectors::splat(sweep.axis);
    let across = axis.cross(vector);
    vector.plus(across.times(sin)).plus(axis.cross(across).times(L::splat(1.0) - cos))
}
