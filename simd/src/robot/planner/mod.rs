//! Finds a path on which every segment is proven clear.
//!
//! It is RRT-Connect (Kuffner and LaValle, "RRT-Connect: An Efficient Approach to Single-Query Path
//! Planning", 2000), with the dynamic domains of Yershova, Jaillet, Siméon and LaValle (2005), and then
//! shortcuts. The search weighs each joint by how far it can move the robot. A path's length is Euclidean, in
//! the joints' own units.

mod error;
mod space;

mod slide;
mod tree;

mod connect;
mod shorten;

use alloc::{vec, vec::Vec};

use standoff_core::Error;
use standoff_core::robot::{Checker, Slot};

pub use self::error::{End, PlanError};
use self::space::{Random, Space};
use super::SimdChecker;

/// How to search, for [`SimdChecker::plan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Search {
    seed: u64,
    max_moves: u32,
}

impl Search {
    /// A seed of zero, and up to 200,000 moves.
    pub const fn new() -> Self {
        Self { seed: 0, max_moves: 200_000 }
    }

    /// The same seed and problem give the same path, on CPUs whose lanes are equally wide.
    pub const fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Gives up after this many straight moves have been tried. Shortening takes some hundreds more.
    pub const fn with_max_moves(self, max_moves: u32) -> Self {
        Self { max_moves, ..self }
    }
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

impl SimdChecker<'_> {
    /// A short path from `start` to one of `goals`, which are poses one after another; `None` if the
    /// search gave up. The straight move between each two waypoints is proven clear.
    ///
    /// The waypoints keep the joints' limits. A continuous joint may go either way round, and never
    /// jumps: it moves by under half a turn at each waypoint, and may end whole turns from its goal.
    pub fn plan(
        &self,
        start: &[f32],
        goals: &[f32],
        search: Search,
    ) -> Result<Option<Vec<Vec<f32>>>, PlanError> {
        let expected = self.setting.exact.robot.joint_count();
        if start.len() != expected || !goals.len().is_multiple_of(expected.max(1)) {
            return Err(Error::JointCount { expected }.into());
        } else if goals.is_empty() {
            return Err(PlanError::NoGoal);
        }
        let goals: Vec<_> = goals.chunks(expected).collect();
        self.check_end(End::Start, start)?;
        goals
            .iter()
            .enumerate()
            .try_for_each(|(place, goal)| self.check_end(End::Goal(place), goal))?;

        let space = &Space::new(&self.setting, &[&goals[..], &[start]].concat());
        let mut planner = Planner {
            checker: self,
            space,
            moves_left: search.max_moves,
            random: Random(search.seed),
        };
        while let Some(path) = planner.connect(start, &goals)? {
            let path = planner.shorten(path)?;
            // The trees' edges may have been proven the other way round, or whole turns away.
            if path.windows(2).try_fold(true, |all, ends| {
                planner.is_clear(&ends[0], &ends[1]).map(|it| it && all)
            })? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    fn check_end(&self, end: End, pose: &[f32]) -> Result<(), PlanError> {
        let (exact, mut clear) = (&self.setting.exact, [false]);
        self.poses_clear(pose, &mut clear)?;
        if let Some(joint) =
            exact.robot.joints().zip(pose).position(|((_, limits), at)| !limits.contains(at))
        {
            return Err(PlanError::OutOfRange(end, joint));
        } else if clear[0] {
            return Ok(());
        }
        let mut slots = vec![Slot::EMPTY; exact.robot.slots_needed()];
        let pair = Checker::new(exact.robot, &mut slots)?.first_within(
            pose,
            exact.margin,
            &exact.scope,
        )?;
        pair.map_or(Ok(()), |pair| Err(PlanError::NotClear(end, pair)))
    }
}

type Path = Vec<Vec<f32>>;

/// What finding a path and shortening it share.
struct Planner<'p> {
    checker: &'p SimdChecker<'p>,
    space: &'p Space,
    moves_left: u32,
    random: Random,
}

impl Planner<'_> {
    fn is_clear(&mut self, from: &[f32], to: &[f32]) -> Result<bool, Error> {
        let mut clear = [false];
        self.moves_left = self.moves_left.saturating_sub(1);
        self.checker.motions_clear(from, to, &mut clear).map(|()| clear[0])
    }
}
