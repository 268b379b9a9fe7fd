//! Chooses the pairs of links to check.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::poses::Sample;
use super::skeleton::Skeleton;
use super::srdf::{self, Rule};
use super::truth::{HAIRLINE, Level, Pair, Truth};
use super::urdf::Urdf;
use super::{LeftOut, Reason, tree};
use crate::ImportError;

/// Poses sampled: a pair that touches in one pose of 500 is then seen 98 times in 100.
pub(super) const POSES: usize = 2000;

/// Further poses at the joints' limits, for a pair that is left out and touches in none of the others.
pub(super) const EXTREME_POSES: usize = 40;

/// A pair's sampling ends early after this many poses in which its hulls touch, since each of those
/// takes a test of the meshes. Its share is then known to within 3%.
const MESH_TESTS: usize = 300;

/// A pair that touches in this share of the poses is taken to be built that way.
const NEARLY_ALWAYS: f32 = 0.95;

/// A pair that is apart in this many more poses than twice its allowance will not reach that share.
const CLEARLY_APART: f32 = 10.0;

pub(super) struct Chosen {
    /// In order.
    pub checked: Vec<Pair>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Copy)]
enum Choice {
    Check,
    LeaveOut(Reason),
    /// Check it unless it nearly always touches.
    Open,
}

pub(super) struct Chooser<'c> {
    pub urdf: &'c Urdf,
    pub skeleton: &'c Skeleton,
    pub truth: &'c Truth,
    pub samples: &'c [Sample],
    pub extremes: &'c [Sample],
}

impl Chooser<'_> {
    /// Of the `overrides`, later ones win.
    pub fn choose(
        &self,
        srdf: Option<&[Rule]>,
        overrides: &[([String; 2], bool)],
    ) -> Result<Chosen, ImportError> {
        let links = &self.urdf.links;
        let places = srdf::places(self.urdf);
        let first = if srdf.is_some() { Choice::Check } else { Choice::Open };
        let mut choices: BTreeMap<_, _> = self.movable().map(|pair| (pair, first)).collect();
        // Says whether the pair is one that could be checked.
        let mut set = |a: u16, b: u16, check: bool, reason: Reason| {
            let choice = if check { Choice::Check } else { Choice::LeaveOut(reason) };
            choices.get_mut(&[a.min(b), a.max(b)]).map(|old| *old = choice).is_some()
        };
        if let Some(left_out) = &self.urdf.left_out {
            for &([a, b], reason) in left_out {
                set(a, b, false, reason);
            }
        } else if srdf.is_none() {
            for [a, b] in tree::neighbors(self.urdf)? {
                set(a as u16, b as u16, false, Reason::Adjacent);
            }
        }
        for &Rule { link, partner, check } in srdf.unwrap_or_default() {
            for other in partner.map_or(0..links.len() as u16, |partner| partner..partner + 1) {
                set(link, other, check, Reason::Srdf);
            }
        }
        for ([a, b], check) in overrides {
            let place = |name: &String| {
                places.get(name.as_str()).copied().ok_or_else(|| {
                    ImportError::new(format!("there is no link {name:?} to enable or disable"))
                })
            };
            if !set(place(a)?, place(b)?, *check, Reason::Disabled) && *check {
                return Err(ImportError::new(format!(
                    "links {a:?} and {b:?} cannot be checked: one has no collision shape, or no joint moves one relative to the other"
                )));
            }
        }

        let choices = Vec::from_iter(choices);
        let outcomes: Vec<_> =
            choices.par_iter().map(|&(pair, choice)| self.left_out(pair, choice)).collect();
        let checked = choices.iter().zip(&outcomes).filter(|(_, left_out)| left_out.is_none());
        let checked = checked.map(|((pair, _), _)| *pair).collect();
        Ok(Chosen { checked, left_out: outcomes.into_iter().flatten().collect() })
    }

    /// The pairs of links that have shapes, and a joint between them.
    fn movable(&self) -> impl Iterator<Item = Pair> {
        let all = (0u16..).zip(self.urdf.links.iter().zip(&self.skeleton.links));
        let shaped = all.filter(|(_, (link, _))| !link.collisions.is_empty());
        let shaped = shaped.map(|(place, (_, &(frame, _)))| (place, frame));
        shaped.clone().flat_map(move |(a, first)| {
            shaped
                .clone()
                .filter(move |&(b, second)| a < b && first != second)
                .map(move |(b, _)| [a, b])
        })
    }

    fn left_out(&self, pair: Pair, choice: Choice) -> Option<LeftOut> {
        let (reason, touching) = match choice {
            Choice::Check => return None,
            Choice::LeaveOut(reason) => (reason, self.share_touching(pair)),
            Choice::Open => {
                let is_apart = |touching: f32, poses: f32| {
                    poses - touching > CLEARLY_APART + 2.0 * (1.0 - NEARLY_ALWAYS) * poses
                };
                let usual = |share: &f32| *share >= NEARLY_ALWAYS;
                Some(self.share_within(HAIRLINE, pair, is_apart)).filter(usual)?;
                // Links that are built a hair apart could never be proven clear. They are left out, unless
                // that is seen to hide real collisions.
                match self.share_within(0.0, pair, |_, _| false) {
                    0.0 => (Reason::HairApart, self.share_touching(pair)),
                    touching => (Reason::AlwaysTouching, Some(touching).filter(usual)?),
                }
            }
        };
        let links = pair.map(|link| self.urdf.links[usize::from(link)].name.clone());
        Some(LeftOut { links, reason, touching })
    }

    /// The share of the poses in which the meshes touch, with those at the limits if it would be none.
    fn share_touching(&self, pair: Pair) -> f32 {
        let touches = |sample: &&Sample| self.truth.is_within(pair, sample, 0.0, Level::Meshes);
        match self.share_within(0.0, pair, |_, _| false) {
            0.0 => {
                self.extremes.iter().filter(touches).count() as f32 / (POSES + EXTREME_POSES) as f32
            }
            share => share,
        }
    }

    /// The share of the sampled poses in which the meshes are within `margin`. It stops early if
    /// `is_enough` says so, given how many poses were and how many have been tried.
    fn share_within(&self, margin: f32, pair: Pair, is_enough: impl Fn(f32, f32) -> bool) -> f32 {
        let (mut poses, mut tests, mut touching) = (0.0, 0, 0.0);
        for sample in self.samples {
            poses += 1.0;
            if self.truth.is_within(pair, sample, margin, Level::Hulls) {
                tests += usize::from(self.truth.has_mesh(pair));
                touching += f32::from(self.truth.confirms(pair, sample, margin));
            }
            if tests == MESH_TESTS || is_enough(touching, poses) {
                break;
            }
        }
        touching / poses
    }
}
