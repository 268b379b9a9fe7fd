//! Measures how often a fitted robot refuses a pose that its meshes leave free.

use std::collections::BTreeSet;

use rayon::prelude::*;
use standoff_core::Error;
use standoff_core::robot::{Checker, Item, Scope, Slot};

use super::poses::{self, Purpose, Sample};
use super::truth::{Level, Pair};
use super::{Refusals, RobotModel};

/// If half of them are free, a share of 3% is measured to within 1%.
const POSES: usize = 2000;

impl RobotModel {
    /// How often the model refuses a pose at this margin although its meshes keep it. The poses are
    /// seeded, and are not those that the model was fitted to.
    pub fn refusals(&self, margin: f32) -> Result<Refusals, Error> {
        let samples = poses::sample(&self.skeleton, Purpose::Judging, POSES)?;
        let verdict = |sample: &Sample| self.wrongly_within(sample, margin);
        let free = samples.par_iter().map(verdict).collect::<Result<Vec<_>, _>>()?;
        let free: Vec<_> = free.into_iter().flatten().collect();

        let robot = self.robot();
        let mut blamed: Vec<_> = robot.links().map(|(_, name)| (name.to_owned(), 0)).collect();
        for pairs in &free {
            let links: BTreeSet<_> = pairs.as_flattened().iter().copied().collect();
            for link in links.into_iter().filter(|&link| self.truth.has_mesh([link; 2])) {
                blamed[usize::from(link)].1 += 1;
            }
        }
        blamed.retain(|link| link.1 > 0);
        blamed.sort_by_key(|link| std::cmp::Reverse(link.1));
        let refused = free.iter().filter(|pairs| !pairs.is_empty()).count();
        Ok(Refusals { sampled: POSES, free: free.len(), refused, blamed })
    }

    /// The pairs that the model finds within the margin, or `None` if the meshes of one really are.
    fn wrongly_within(&self, sample: &Sample, margin: f32) -> Result<Option<Vec<Pair>>, Error> {
        let robot = self.robot();
        let (mut storage, mut pairs) = (vec![Slot::EMPTY; robot.slots_needed()], Vec::new());
        Checker::new(&robot, &mut storage)?.all_within(
            &sample.joints,
            margin,
            &Scope::itself(),
            |pair| {
                if let [Item::Link(a), Item::Link(b)] = pair {
                    pairs.push([a, b].map(|link| link.index() as u16));
                }
            },
        )?;
        // The model holds the meshes, so the pairs that it passes need no second look.
        let is_true = |&pair: &Pair| self.truth.is_within(pair, sample, margin, Level::Meshes);
        Ok((!pairs.iter().any(is_true)).then_some(pairs))
    }
}
