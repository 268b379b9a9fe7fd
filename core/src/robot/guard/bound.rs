//! The most Cortex-M4F instructions that one tick can take.
//!
//! Whatever measures or tries anything pays from the budget first. These prices are for the rest, which
//! runs once for each joint and each thing that can move. Each is a little over the longest path through
//! its code, and the firmware example searches for a tick that passes their sum.

use super::plane::Planes;
use super::state::cost;
use super::watch::Watch;
use crate::Budget;
use crate::robot::model::Robot;
use crate::robot::scope::Scope;

/// A run of short surveys among meshes can take a little more than it pays, so a quarter is added.
const SURVEY_EXTRA: u64 = 4;

const FIXED: u32 = 3500;
const FRAME: u32 = 1000;
const MOVER: u32 = 450;
/// An excused pair, a margin or a mover's speed.
const RULE: u32 = 400;
/// A word of the vertices and triangles of a mesh or a hull that can move.
const WORD: u32 = 12;

/// What a scope holds, as far as the cost of a tick depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Its attachments.
    pub attachments: u32,
    /// Its kinds of obstacle, of these four: worlds, cells, clouds and other robots.
    pub kinds: u32,
    /// Its worlds' bodies, its clouds, and its other robots' links and attachments.
    pub movers: u32,
    /// Its excused pairs, margins, paddings and [`Mover`](crate::robot::Mover)s.
    pub rules: u32,
    /// The 32-bit words of the hulls and meshes that are attached, or are bodies of a world. Clouds, maps
    /// and whatever is in a cell count for nothing.
    pub words: u32,
}

impl Load {
    /// A scope whose attachments and bodies are all solids.
    pub const fn new(attachments: u32, kinds: u32, movers: u32, rules: u32) -> Self {
        Self { attachments, kinds, movers, rules, words: 0 }
    }

    /// With this many words of hulls and meshes.
    pub const fn with_words(self, words: u32) -> Self {
        Self { words, ..self }
    }

    /// The counts of a scope, but for its words.
    pub fn of(scope: &Scope) -> Self {
        let kinds =
            crate::robot::obstacles::Group::ALL.map(|group| scope.source_count(group).min(1));
        let margins = scope.margins.map_or(0, |(margins, _)| margins.entries());
        Self::new(
            scope.attachments.len() as u32,
            kinds.iter().sum(),
            scope.sources().map(|source| source.places()).sum(),
            (scope.excused.len() + margins + scope.movers.len()) as u32,
        )
    }
}

/// The most Cortex-M4F instructions that one tick of a monitor or a governor takes, whatever the pose,
/// the command and the edits. It holds for `opt-level = "s"` with LTO, and leaves out a custom shape's own code.
pub const fn tick_bound(robot: &Robot, load: Load, budget: Budget) -> u32 {
    let (mut shaped, mut link) = (0, 0);
    while link < robot.links.len() {
        let [first, end] = robot.links[link].colliders;
        (shaped, link) = (shaped + (first < end) as u64, link + 1);
    }
    let (held, frames) = (load.attachments as u64, robot.frames.len() as u64);
    let watches = Watch::count(robot, held as usize) as u64;
    // Any watch of an attachment may be new, which is priced as a proof is.
    let proofs = robot.pairs.len() as u64 + shaped * load.kinds as u64 + watches
        - Watch::count(robot, 0) as u64;
    let upkeep = cost::posing(robot) as u64
        + cost::AGED_PROOF as u64 * proofs
        + (cost::AGED_WATCH + cost::CHANGED_WATCH) as u64 * watches;
    let (share, budget) = (cost::planes_share(budget.units()) as u64, budget.units() as u64);
    // Each plane has what moved taken off it, and a share of the budget may go on working some out again.
    let plane = (cost::IDLE_PLANE + cost::PLANE) as u64 + cost::PULL as u64 * load.rules as u64;
    let planes = Planes::most(robot.links.len()) as u64 * plane + share;
    // Upkeep is done whatever the budget, and paid from it as far as it goes.
    let sure = if budget < cost::SURE_SHARE as u64 { budget } else { cost::SURE_SHARE as u64 };
    let with_upkeep = upkeep + larger(sure + sure / SURVEY_EXTRA, planes);
    let total = larger(budget + budget / SURVEY_EXTRA, with_upkeep)
        + FIXED as u64
        + FRAME as u64 * frames
        + MOVER as u64 * (load.movers as u64 + held)
        + (RULE as u64 + 8 * robot.pairs.len() as u64) * load.rules as u64
        + WORD as u64 * load.words as u64;
    if total > u32::MAX as u64 { u32::MAX } else { total as u32 }
}

const fn larger(a: u64, b: u64) -> u64 {
    if a > b { a } else { b }
}
