//! Proven gaps of a pair that no more than two joints move, over a grid of their positions.
//!
//! Such links are often close in every pose, as at a wrist, so their capsules never decide. Each cell
//! holds a lower bound of the gap anywhere in it, and is worked out when a pose first falls in it.

use alloc::{vec, vec::Vec};
use core::f32::consts::{PI, TAU};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use standoff_core::Error;
use standoff_core::internal::robots::{PairSolver, Plan, PlannedPair};

/// With these, a cell of an arm's wrist loses a few millimetres of the gap.
const CELLS_ALONG_ONE: usize = 512;
const CELLS_ALONG_TWO: usize = 96;

/// A cell is worked out as wider by this share on each side, which covers rounding in finding it.
const OVERLAP: f32 = 1.0 / 16.0;

/// No bound has these bits, which are a NaN's.
const UNKNOWN: u32 = u32::MAX;

#[derive(Debug)]
pub(super) struct GapTable {
    axes: Vec<Axis>,
    joint_count: usize,
    cells: Vec<AtomicU32>,
}

#[derive(Debug)]
struct Axis {
    joint: usize,
    low: f32,
    cells_per_unit: f32,
    cells: usize,
}

impl GapTable {
    pub fn new(plan: &Plan, pair: &PlannedPair) -> Option<Self> {
        let joints = &plan.chains[pair.chain].joints;
        let cells = *[1, CELLS_ALONG_ONE, CELLS_ALONG_TWO].get(joints.len())?;
        let axis = |&joint: &usize| {
            // Beyond its limits, or a turn either way, a pose just goes without the table.
            let (low, high) = plan.robot.joints().nth(joint)?.1.into_inner();
            let (low, high) =
                if (high - low).is_finite() { (low.max(-TAU), high.min(TAU)) } else { (-PI, PI) };
            (high - low > 1e-3 * (low.abs() + high.abs())).then(|| Axis {
                joint,
                low,
                cells_per_unit: cells as f32 / (high - low),
                cells,
            })
        };
        let axes: Vec<_> = joints.iter().map(axis).collect::<Option<_>>()?;
        let cells = (0..cells.pow(axes.len() as u32)).map(|_| AtomicU32::new(UNKNOWN)).collect();
        Some(Self { axes, joint_count: plan.robot.joint_count(), cells })
    }

    /// A lower bound of the pair's gap, given each joint's position.
    #[inline(always)]
    pub fn gap(
        &self,
        position: impl Fn(usize) -> f32,
        pair: &PlannedPair,
        solver: &mut PairSolver,
    ) -> Result<f32, Error> {
        let mut cell = 0;
        for axis in &self.axes {
            let step = (position(axis.joint) - axis.low) * axis.cells_per_unit;
            if !(step >= 0.0 && step < axis.cells as f32) {
                return Ok(f32::MIN);
            }
            cell = cell * axis.cells + step as u16 as usize;
        }
        match self.cells[cell].load(Relaxed) {
            UNKNOWN => self.work_out(cell, pair, solver),
            bits => Ok(f32::from_bits(bits)),
        }
    }

    /// Two threads may both do this, and then store the same bits.
    #[cold]
    #[inline(never)]
    fn work_out(
        &self,
        cell: usize,
        pair: &PlannedPair,
        solver: &mut PairSolver,
    ) -> Result<f32, Error> {
        let (mut low, mut high, mut rest) =
            (vec![0.0; self.joint_count], vec![0.0; self.joint_count], cell);
        for axis in self.axes.iter().rev() {
            let step = (rest % axis.cells) as f32;
            low[axis.joint] = axis.low + (step - OVERLAP) / axis.cells_per_unit;
            high[axis.joint] = axis.low + (step + 1.0 + OVERLAP) / axis.cells_per_unit;
            rest /= axis.cells;
        }
        let gap = solver.least_gap(pair, [&low, &high])?.max(f32::MIN);
        self.cells[cell].store(gap.to_bits(), Relaxed);
        Ok(gap)
    }
}
