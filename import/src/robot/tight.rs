//! Pairs of links that can never be far apart, and so cap the robot's clearance.

use rayon::prelude::*;
use standoff_core::Error;
use standoff_core::robot::{Checker, Robot, Scope, Slot};

use super::poses::Sample;
use super::truth::{Level, Pair, Truth};

/// A pair is tight if it is within this many metres in every sampled pose. Usual margins are a
/// centimetre or two.
const TIGHT: f32 = 0.025;

/// The poses in which a pair's meshes are measured. Its hulls must be near in all of the samples.
const POSES: usize = 100;

/// A gap counts as a new largest if it is this many times the last. A built-in gap wavers a little.
const WIDER: f32 = 1.02;

/// Each tight pair with its largest true gap, which is zero if it always touches.
pub(super) fn find(pairs: &[Pair], truth: &Truth, samples: &[Sample]) -> Vec<(Pair, f32)> {
    let largest_gap = |pair: Pair| {
        samples
            .iter()
            .all(|sample| truth.is_within(pair, sample, TIGHT, Level::Hulls))
            .then_some(())?;
        samples.iter().take(POSES).try_fold(0f32, |largest, sample| {
            // Measuring a gap takes much longer than finding that it is not the largest.
            if truth.is_within(pair, sample, WIDER * largest, Level::Meshes) {
                return Some(largest);
            }
            Some(truth.gap(pair, sample).max(largest)).filter(|&gap| gap <= TIGHT)
        })
    };
    pairs.par_iter().filter_map(|&pair| Some((pair, largest_gap(pair)?))).collect()
}

/// A margin that the one pair of this fitted robot keeps in most of the poses where it is clear at
/// all: half of the gap that three quarters of them have.
pub(super) fn offered_margin(robot: &Robot, samples: &[Sample]) -> Result<f32, Error> {
    let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
    let mut checker = Checker::new(robot, &mut storage)?;
    let mut gaps = Vec::new();
    for sample in samples.iter().take(POSES) {
        let nearest = checker.clearance(&sample.joints_for(robot), &Scope::itself())?;
        gaps.extend(nearest.map(|nearest| nearest.separation.lower).filter(|&gap| gap > 0.0));
    }
    gaps.sort_by(f32::total_cmp);
    Ok(0.5 * gaps.get(gaps.len() / 4).copied().unwrap_or(0.0))
}
