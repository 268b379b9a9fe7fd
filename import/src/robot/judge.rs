//! Measures how often a fitted robot refuses a pose that its meshes leave free.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use standoff_core::Error;
use standoff_core::robot::{Checker, Item, Scope, Slot};

use super::poses::{Purpose, Sample, Sampler};
use super::truth::{HAIRLINE, Level, Pair};
use super::{Refusals, RobotModel};

/// Poses are tried in batches of this many, until enough are free to measure a share of 3% to within
/// 1%, or the batches run out.
const BATCH: usize = 1000;
const BATCHES: usize = 12;
const ENOUGH_FREE: usize = 400;

/// Most poses of some robots are not free, and mostly for the same few pairs. This many of those are
/// tested before anything else.
const SUSPECTS: usize = 8;

impl RobotModel {
    /// How often the model refuses a pose at this margin although its meshes keep it. The poses are
    /// seeded, and are not those that the model was fitted to.
    pub fn refusals(&self, margin: f32) -> Result<Refusals, Error> {
        let mut sampler = Sampler::new(&self.skeleton, Purpose::Judging);
        let (mut free, mut hairline, mut sampled, mut suspects) = (Vec::new(), 0, 0, Vec::new());
        while free.len() < ENOUGH_FREE && sampled < BATCH * BATCHES {
            let verdict = |sample: &Sample| self.verdict(sample, margin, &suspects);
            let verdicts: Vec<_> =
                sampler.take(BATCH)?.par_iter().map(verdict).collect::<Result<_, _>>()?;
            let mut counts = BTreeMap::<Pair, usize>::new();
            for verdict in verdicts {
                match verdict {
                    Verdict::Free(pairs) => free.push(pairs),
                    Verdict::Hairline => hairline += 1,
                    Verdict::Within(pair) => *counts.entry(pair).or_default() += 1,
                }
            }
            sampled += BATCH;
            // A pair that is always within the margin leaves nothing to find.
            if counts.values().any(|&count| count == BATCH) {
                break;
            }
            suspects = counts.keys().copied().collect();
            suspects.sort_by_key(|pair| Reverse(counts[pair]));
            suspects.truncate(SUSPECTS);
        }

        let robot = self.robot();
        let mut blamed: Vec<_> = robot.links().map(|(_, name)| (name.to_owned(), 0)).collect();
        for pairs in &free {
            let links: BTreeSet<_> = pairs.as_flattened().iter().copied().collect();
            for link in links.into_iter().filter(|&link| self.truth.has_mesh([link; 2])) {
                blamed[usize::from(link)].1 += 1;
            }
        }
        blamed.retain(|link| link.1 > 0);
        blamed.sort_by_key(|link| Reverse(link.1));
        let refused = hairline + free.iter().filter(|pairs| !pairs.is_empty()).count();
        Ok(Refusals { sampled, free: hairline + free.len(), refused, hairline, blamed })
    }

    fn verdict(&self, sample: &Sample, margin: f32, suspects: &[Pair]) -> Result<Verdict, Error> {
        let is_true = |pair: &&Pair| self.truth.is_within(**pair, sample, margin, Level::Meshes);
        if let Some(&pair) = suspects.iter().find(is_true) {
            return Ok(Verdict::Within(pair));
        }
        // The meshes are held to this margin alone, so the fit must be too.
        let robot = self.parts.without_margins();
        let (mut storage, mut pairs) = (vec![Slot::EMPTY; robot.slots_needed()], Vec::new());
        Checker::new(&robot, &mut storage)?.all_within(
            &sample.joints_for(&robot),
            margin,
            &Scope::itself(),
            |pair| {
                if let [Item::Link(a), Item::Link(b)] = pair {
                    pairs.push([a, b].map(|link| link.index() as u16));
                }
            },
        )?;
        // The model holds the meshes, so the pairs that it passes need no second look.
        if let Some(&pair) = pairs.iter().find(is_true) {
            return Ok(Verdict::Within(pair));
        }
        let is_hairline =
            |&pair: &Pair| self.truth.is_within(pair, sample, margin + HAIRLINE, Level::Meshes);
        Ok(if pairs.iter().any(is_hairline) { Verdict::Hairline } else { Verdict::Free(pairs) })
    }
}

enum Verdict {
    /// The meshes keep the margin. These are the pairs that the model finds within it all the same.
    Free(Vec<Pair>),
    /// The model refuses the pose, and the meshes keep the margin by no more than `HAIRLINE`.
    Hairline,
    /// This pair's meshes do not keep it.
    Within(Pair),
}
