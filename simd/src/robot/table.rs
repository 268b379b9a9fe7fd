//! Proven gaps of a pair that no more than two joints move, over ever finer grids of their positions.
//!
//! Such links are often close in every pose, as at a wrist, so their balls never decide. Each cell holds
//! a lower bound of the gap anywhere in it, and is worked out when it is first needed. Each level halves
//! the cells of the last along one joint.

use alloc::vec::Vec;
use core::f32::consts::{PI, TAU};
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use standoff_core::robot::Robot;

/// The last level, for one joint and for two. A cell of an arm's wrist then loses a few millimetres of the gap.
const DEPTHS: [u32; 3] = [0, 11, 14];

/// A cell is worked out as wider by this share of the last level's on each side, which covers rounding in finding it.
const OVERLAP: f32 = 1.0 / 16.0;

/// What is known of one cell, as the high halves of two sizes. Dropping a low half rounds a size down.
#[derive(Clone, Copy)]
struct Known {
    /// The gap is at least this.
    proven: f32,
    /// It could not be proven above this.
    refused: f32,
}

impl Known {
    const NOTHING: Self = Self { proven: 0.0, refused: f32::INFINITY };

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        Self { proven: f32::from_bits(bits & 0xffff_0000), refused: f32::from_bits(bits << 16) }
    }

    fn bits(self) -> u32 {
        self.proven.to_bits() & 0xffff_0000 | self.refused.to_bits() >> 16
    }
}

#[derive(Debug)]
pub(super) struct GapTable {
    /// With one joint, the second is not used.
    axes: [Axis; 2],
    joints: usize,
    /// A binary tree: the children of cell i are 2i and 2i + 1, and the root is 1.
    cells: Vec<AtomicU32>,
    /// For each cell of the last level, two pieces that it was refused for: one more than the first, in
    /// the high half, and the second. Zero if there are none.
    suspects: Vec<AtomicU32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Axis {
    joint: usize,
    low: f32,
    /// The cells of the last level in one unit of position.
    scale: f32,
    /// Positions a whole turn apart are the same pose.
    wraps: bool,
}

/// Works out a cell: a lower bound of the gap while each joint stays in its range, if one above the given
/// floor can be found, or else the two pieces that are in the way.
pub(super) type Filler<'f> =
    dyn FnMut(&[(usize, Range<f32>)], f32) -> Result<f32, Option<[u32; 2]>> + 'f;

impl GapTable {
    pub fn new(robot: &Robot, joints: &[usize]) -> Option<Self> {
        let (depth, mut axes) = (*DEPTHS.get(joints.len())?, [Axis::default(); 2]);
        for (axis, &joint) in axes.iter_mut().zip(joints) {
            // Beyond its limits, or a turn either way, a pose just goes without the table.
            let (low, high) = robot.joints().nth(joint)?.1.into_inner();
            let frames = standoff_core::internal::baking::frames(robot).iter();
            let is_plain = frames
                .filter(|it| usize::from(it.joint) == joint)
                .all(|it| it.sliding == 0 && it.multiplier.abs() == 1.0);
            let wraps = is_plain && high - low >= TAU;
            let (low, high) = if wraps { (-PI, PI) } else { (low.max(-TAU), high.min(TAU)) };
            let scale = (1 << (depth / joints.len() as u32)) as f32 / (high - low);
            *axis = (high - low > 1e-2 * (low.abs() + high.abs())).then_some(Axis {
                joint,
                low,
                scale,
                wraps,
            })?;
        }
        Some(Self {
            axes,
            joints: joints.len(),
            suspects: (0..1 << depth).map(|_| AtomicU32::new(0)).collect(),
            cells: (0..2 << depth).map(|_| AtomicU32::new(Known::NOTHING.bits())).collect(),
        })
    }

    fn depth(&self) -> u32 {
        DEPTHS[self.joints]
    }

    /// The cells of the last level along one joint.
    fn side(&self) -> f32 {
        (1 << (self.depth() / self.joints.max(1) as u32)) as f32
    }

    /// Where a position is, in cells of the last level. `None` if it is too far out to trust.
    #[inline(always)]
    fn locate(&self, axis: &Axis, position: f32) -> Option<f32> {
        let (at, side) = ((position - axis.low) * axis.scale, self.side());
        let turns = if axis.wraps && at.abs() < 8.0 * side {
            (at / side + 8.0) as i32 as f32 - 8.0
        } else {
            0.0
        };
        Some(at - turns * side).filter(|at| (0.0..side).contains(at))
    }

    #[inline(always)]
    fn known(&self, cell: usize) -> Known {
        Known::from_bits(self.cells[cell].load(Relaxed))
    }

    /// Two threads may do this at once, and what either stores is true.
    fn raise(&self, cell: usize, proven: f32) {
        self.cells[cell].store(Known { proven, ..self.known(cell) }.bits(), Relaxed);
    }

    /// Which cell of the last level has these positions of the joints.
    #[inline(always)]
    fn place_of(&self, position: impl Fn(usize) -> f32) -> Option<usize> {
        let mut steps = [0; 2];
        for (step, axis) in steps.iter_mut().zip(&self.axes[..self.joints]) {
            *step = self.locate(axis, position(axis.joint))? as u16 as usize;
        }
        Some(if self.joints == 2 { spread(steps[0]) << 1 | spread(steps[1]) } else { steps[0] })
    }

    /// Two pieces that are near each other about these positions, if any are known.
    pub fn suspects(&self, position: impl Fn(usize) -> f32) -> Option<[u32; 2]> {
        let both = self.suspects[self.place_of(position)?].load(Relaxed);
        Some([(both >> 16).checked_sub(1)?, both & 0xffff])
    }

    /// Whether the pair's gap is proven above `floor`, which is not negative, given each joint's position.
    #[inline(always)]
    pub fn is_above(
        &self,
        position: impl Fn(usize) -> f32,
        floor: f32,
        filler: &mut Filler,
    ) -> bool {
        let Some(place) = self.place_of(position) else { return false };
        let cell = 1 << self.depth() | place;
        match self.known(cell) {
            known if known.proven > floor || known.refused <= floor => known.proven > floor,
            _ => self.inherit(cell, floor, filler),
        }
    }

    /// Works out a cell from the top down, since one large cell serves many poses.
    #[cold]
    fn inherit(&self, cell: usize, floor: f32, filler: &mut Filler) -> bool {
        for above in (0..=cell.ilog2()).rev().map(|levels| cell >> levels) {
            if self.cell_is_above(above, floor, filler) {
                self.raise(cell, self.known(above).proven);
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn cell_is_above(&self, cell: usize, floor: f32, filler: &mut Filler) -> bool {
        match self.known(cell) {
            known if known.proven > floor || known.refused <= floor => known.proven > floor,
            _ => self.work_out(cell, floor, filler),
        }
    }

    #[cold]
    #[inline(never)]
    fn work_out(&self, cell: usize, floor: f32, filler: &mut Filler) -> bool {
        let (mut low, mut size) = ([0.0; 2], [self.side(); 2]);
        for level in 0..cell.ilog2() {
            let axis = level as usize % self.joints;
            size[axis] *= 0.5;
            low[axis] += size[axis] * (cell >> (cell.ilog2() - 1 - level) & 1) as f32;
        }
        let ranges = [0, 1].map(|place| {
            let Axis { joint, low: start, scale, .. } = self.axes[place];
            let [low, high] = [low[place] - OVERLAP, low[place] + size[place] + OVERLAP];
            (joint, start + low / scale..start + high / scale)
        });
        let found = filler(&ranges[..self.joints], floor);
        if let Err(Some([first, second])) = found
            && let Some(place) = cell.checked_sub(self.suspects.len())
            && let (Ok(first), Ok(second)) = (u16::try_from(first + 1), u16::try_from(second))
        {
            self.suspects[place].store(u32::from(first) << 16 | u32::from(second), Relaxed);
        }
        let gap = found.unwrap_or(floor);
        let (raised, old) =
            (Known::from_bits(Known { proven: gap, ..self.known(cell) }.bits()), self.known(cell));
        let known =
            if raised.proven > floor { raised } else { Known { refused: floor.abs(), ..old } };
        self.cells[cell].store(known.bits(), Relaxed);
        known.proven > floor
    }

    /// Adds to `open`, in order, the shares of a straight path on which the gap is not proven above `floor`.
    #[inline(never)]
    pub fn undecided(
        &self,
        [from, to]: [&[f32]; 2],
        floor: f32,
        filler: &mut Filler,
        open: &mut Vec<Range<f32>>,
    ) {
        let (side, mut start) = (self.side(), 0.0);
        let rates = self.axes.map(|axis| (to[axis.joint] - from[axis.joint]) * axis.scale);
        // A joint that wraps leaves the table at one end and comes in at the other.
        for _ in 0..8 {
            let (mut line, mut end) = (Line { origin: [0.0; 2], rates, floor }, 1.0f32);
            for (place, axis) in self.axes[..self.joints].iter().enumerate() {
                // A quarter of the overlap further on, it is clear which side of a seam is meant.
                let nudge = (0.25 * OVERLAP).copysign(rates[place]) * f32::from(axis.wraps);
                let position = from[axis.joint] + (rates[place] * start + nudge) / axis.scale;
                let Some(at) = self.locate(axis, position).map(|at| at - nudge) else {
                    open.push(start..1.0);
                    return;
                };
                line.origin[place] = at - rates[place] * start;
                let room = if rates[place] < 0.0 { at } else { side - at };
                end = end.min(start + (room + 0.5 * OVERLAP) / rates[place].abs());
            }
            self.walk(&line, 1, [0.0; 2], start..end, filler, open);
            if end >= 1.0 {
                return;
            }
            start = end;
        }
        open.push(start..1.0);
    }

    /// The recursion is no deeper than the table.
    fn walk(
        &self,
        line: &Line,
        cell: usize,
        low: [f32; 2],
        shares: Range<f32>,
        filler: &mut Filler,
        open: &mut Vec<Range<f32>>,
    ) {
        let level = cell.ilog2();
        if self.cell_is_above(cell, line.floor, filler) {
            return;
        } else if level == self.depth() {
            match open.last_mut() {
                Some(last) if last.end == shares.start => last.end = shares.end,
                _ => open.push(shares),
            }
            return;
        }
        let axis = level as usize % self.joints;
        let (mut high, rate) = (low, line.rates[axis]);
        high[axis] += self.side() / (2 << (level as usize / self.joints)) as f32;
        let crossing = (high[axis] - line.origin[axis]) / rate;
        let is_high = |share: f32| line.origin[axis] + rate * share > high[axis];
        let mut visit = |is_high: bool, shares| {
            self.walk(
                line,
                2 * cell + usize::from(is_high),
                if is_high { high } else { low },
                shares,
                filler,
                open,
            )
        };
        if shares.start < crossing && crossing < shares.end {
            visit(rate < 0.0, shares.start..crossing);
            visit(rate > 0.0, crossing..shares.end);
        } else {
            visit(is_high(0.5 * (shares.start + shares.end)), shares);
        }
        // A cell is as good as the worse of its halves, so later paths need not come down this far.
        let least = self.known(2 * cell).proven.min(self.known(2 * cell + 1).proven);
        if least > self.known(cell).proven {
            self.raise(cell, least);
        }
    }
}

/// A path in cells of the last level, and the gap that it must keep.
struct Line {
    origin: [f32; 2],
    rates: [f32; 2],
    floor: f32,
}

/// Moves bit i of a byte to bit 2i.
#[inline(always)]
fn spread(mut bits: usize) -> usize {
    bits = (bits | bits << 4) & 0x0f0f;
    bits = (bits | bits << 2) & 0x3333;
    (bits | bits << 1) & 0x5555
}
