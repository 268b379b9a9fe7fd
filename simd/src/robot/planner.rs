//! Finds a path on which every segment is proven clear.
//!
//! It is RRT-Connect (Kuffner and LaValle, "RRT-Connect: An Efficient Approach to Single-Query Path
//! Planning", 2000), with the dynamic domains of Yershova, Jaillet, Siméon and LaValle (2005), and then
//! shortcuts. Distances are Euclidean in the joints' own units.

use alloc::{vec, vec::Vec};
use core::f32::consts::{PI, TAU};
use core::fmt;

use standoff_core::Error;
use standoff_core::robot::{Checker, Item, Slot};

use super::SimdChecker;

/// A tree grows by at most this share of the diagonal of the joints' ranges.
const STEP: f32 = 0.1;

/// A node from which a step has failed takes only samples within this many steps.
const DOMAIN: f32 = 4.0;

/// Shortening ends after this many tries in a row that gain nothing, or this many in all, for each joint.
const FRUITLESS: usize = 3;
const MOST_TRIES: usize = 32;

/// One try draws up to this many shortcuts, until one would save enough.
const DRAWS: u32 = 16;

/// A shortcut is tried only if it would save this share of the path.
const LEAST_GAIN: f32 = 0.004;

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

    /// Gives up after this many straight moves have been tried. Shortening takes a few hundred more.
    pub const fn with_max_moves(self, max_moves: u32) -> Self {
        Self { max_moves, ..self }
    }
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

/// The start, or one of the goals by its place in their list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the enum says it")]
pub enum End {
    Start,
    Goal(usize),
}

/// Why there is nothing to search for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlanError {
    /// This pair is not proven outside its margin at this end.
    NotClear(End, [Item; 2]),
    /// This joint is outside its limits at this end.
    OutOfRange(End, usize),
    /// No goal was given.
    NoGoal,
    /// A pose is not valid.
    Input(Error),
}

impl From<Error> for PlanError {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("the start"),
            Self::Goal(place) => write!(f, "goal {place}"),
        }
    }
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotClear(end, [a, b]) => {
                write!(f, "{end} is not clear: {a:?} is within its margin of {b:?}")
            }
            Self::OutOfRange(end, joint) => write!(f, "{end} has joint {joint} outside its limits"),
            Self::NoGoal => f.write_str("no goal was given"),
            Self::Input(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for PlanError {}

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

        let mut planner = Planner::new(self, start, &goals, search);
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

/// Poses that are joined to a root by proven moves.
struct Tree {
    /// For each joint, every node's position. So the nearest node is found in lanes.
    columns: Vec<Vec<f32>>,
    /// A root is its own parent.
    parents: Vec<usize>,
    /// Whether a step from each node has failed.
    is_hemmed_in: Vec<bool>,
}

impl Tree {
    fn new(roots: &[&[f32]]) -> Self {
        let mut tree = Self {
            columns: vec![Vec::new(); roots[0].len()],
            parents: vec![],
            is_hemmed_in: vec![],
        };
        roots.iter().enumerate().for_each(|(place, root)| _ = tree.add(root, place));
        tree
    }

    fn add(&mut self, pose: &[f32], parent: usize) -> usize {
        self.columns.iter_mut().zip(pose).for_each(|(column, &position)| column.push(position));
        self.parents.push(parent);
        self.is_hemmed_in.push(false);
        self.parents.len() - 1
    }

    fn read(&self, node: usize, pose: &mut [f32]) {
        pose.iter_mut().zip(&self.columns).for_each(|(position, column)| *position = column[node]);
    }

    /// From a node to its root.
    fn branch(&self, node: usize) -> Path {
        let nodes = core::iter::successors(Some(node), |&node| {
            Some(self.parents[node]).filter(|&it| it != node)
        });
        nodes.map(|node| self.columns.iter().map(|column| column[node]).collect()).collect()
    }
}

struct Planner<'p> {
    checker: &'p SimdChecker<'p>,
    /// For each joint, where to sample it, and whether it wraps.
    ranges: Vec<(f32, f32, bool)>,
    step: f32,
    moves_left: u32,
    /// SplitMix64 (Steele, Lea and Flood, 2014).
    random: u64,
    squares: Vec<f32>,
}

/// The same angle, within half a turn of zero.
#[inline(always)]
fn wrapped(angle: f32) -> f32 {
    /// Adding and subtracting this rounds to a whole number.
    const ROUNDER: f32 = 12_582_912.0;
    angle - TAU * (angle * (1.0 / TAU) + ROUNDER - ROUNDER)
}

fn distance(from: &[f32], to: &[f32]) -> f32 {
    root(from.iter().zip(to).map(|(from, to)| (to - from) * (to - from)).sum())
}

fn root(squared: f32) -> f32 {
    wide::f32x4::splat(squared).sqrt().to_array()[0]
}

fn between(from: &[f32], to: &[f32], share: f32) -> Vec<f32> {
    from.iter()
        .zip(to)
        .map(|(from, to)| (from + (to - from) * share).clamp(from.min(*to), from.max(*to)))
        .collect()
}

impl<'p> Planner<'p> {
    fn new(checker: &'p SimdChecker<'p>, start: &[f32], goals: &[&[f32]], search: Search) -> Self {
        let exact = &checker.setting.exact;
        let frames = standoff_core::internal::baking::frames(exact.robot);
        let range = |(joint, (_, limits)): (usize, (&str, core::ops::RangeInclusive<f32>))| {
            let mut own = frames.iter().filter(|frame| usize::from(frame.joint) == joint);
            let is_turn = own.all(|frame| frame.sliding == 0 && frame.multiplier.abs() == 1.0);
            let (low, high) = limits.into_inner();
            if is_turn && !(high - low).is_finite() {
                return (-PI, PI, true);
            }
            // A joint with no end, such as a mobile base's, is tried around the ends of the path.
            let ends = || goals.iter().chain([&start]).map(|pose| pose[joint]);
            let (least, most) = (ends().fold(f32::MAX, f32::min), ends().fold(f32::MIN, f32::max));
            let around = (most - least) + 2.0 * exact.radius().max(PI * f32::from(is_turn));
            let bounded =
                |limit: f32, otherwise: f32| if limit.is_finite() { limit } else { otherwise };
            (bounded(low, least - around), bounded(high, most + around), false)
        };
        let ranges: Vec<_> = exact.robot.joints().enumerate().map(range).collect();
        // A joint that can turn twice round is no farther from itself for that.
        let step = STEP
            * root(
                ranges
                    .iter()
                    .map(|it| (it.1 - it.0).min(TAU.max(4.0 * exact.radius())))
                    .map(|it| it * it)
                    .sum(),
            );
        Self {
            checker,
            ranges,
            step,
            moves_left: search.max_moves,
            random: search.seed,
            squares: Vec::new(),
        }
    }

    /// A number from 0 to 1.
    fn draw(&mut self) -> f32 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.random ^ (self.random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 40) as f32 / (1 << 24) as f32
    }

    fn is_clear(&mut self, from: &[f32], to: &[f32]) -> Result<bool, Error> {
        let mut clear = [false];
        self.moves_left = self.moves_left.saturating_sub(1);
        self.checker.motions_clear(from, to, &mut clear).map(|()| clear[0])
    }

    /// Turns each joint of `pose` that wraps by whole turns, to lie nearest to `near`.
    fn unwrap(&self, pose: &mut [f32], near: &[f32]) {
        for ((position, near), range) in pose.iter_mut().zip(near).zip(&self.ranges) {
            if range.2 && (*position - near).abs() > PI {
                *position = near + wrapped(*position - near);
            }
        }
    }

    fn nearest(&mut self, tree: &Tree, pose: &[f32]) -> usize {
        self.squares.clear();
        self.squares.resize(tree.parents.len(), 0.0);
        for ((column, &target), range) in tree.columns.iter().zip(pose).zip(&self.ranges) {
            let sums = self.squares.iter_mut().zip(column);
            match range.2 {
                true => {
                    sums.for_each(|(sum, at)| *sum += wrapped(at - target) * wrapped(at - target))
                }
                false => sums.for_each(|(sum, at)| *sum += (at - target) * (at - target)),
            }
        }
        // Squares are in the order of their bits, and whole numbers are compared in lanes.
        let least = self.squares.iter().map(|square| square.to_bits() as i32).min();
        self.squares.iter().position(|square| Some(square.to_bits() as i32) == least).unwrap_or(0)
    }

    /// Grows a tree from each end until they meet, or the moves run out.
    fn connect(&mut self, start: &[f32], goals: &[&[f32]]) -> Result<Option<Path>, Error> {
        for goal in goals {
            let mut goal = goal.to_vec();
            self.unwrap(&mut goal, start);
            if self.moves_left > 0 && self.is_clear(start, &goal)? {
                return Ok(Some(vec![start.to_vec(), goal]));
            }
        }
        let mut trees = [Tree::new(&[start]), Tree::new(goals)];
        let [mut sample, mut from, mut to] = [(); 3].map(|()| start.to_vec());
        // A sample that no node takes costs no move, so the samples have a limit of their own.
        for _ in 0..u64::from(self.moves_left) * 16 {
            if self.moves_left == 0 {
                break;
            }
            // The smaller tree is usually the one that is hemmed in, and needs the samples.
            let side = usize::from(trees[1].parents.len() <= trees[0].parents.len());
            for (joint, position) in sample.iter_mut().enumerate() {
                let (low, high, _) = self.ranges[joint];
                *position = (low + (high - low) * self.draw()).min(high);
            }
            let near = self.nearest(&trees[side], &sample);
            trees[side].read(near, &mut from);
            self.unwrap(&mut sample, &from);
            let length = distance(&from, &sample);
            if trees[side].is_hemmed_in[near] && length > DOMAIN * self.step && self.draw() > 0.1 {
                continue;
            }
            // Short steps lead out of tight places, and long ones cross open space.
            let step = self.step
                * if trees[side].is_hemmed_in[near] { 0.25 + 0.75 * self.draw() } else { 1.0 };
            let share = (step / length).min(1.0);
            sample.iter_mut().zip(&from).for_each(|(to, from)| *to = from + (*to - from) * share);
            if !self.is_clear(&from, &sample)? {
                trees[side].is_hemmed_in[near] = true;
                continue;
            }
            let new = trees[side].add(&sample, near);

            let other = &mut trees[1 - side];
            let mut node = self.nearest(other, &sample);
            other.read(node, &mut from);
            self.unwrap(&mut sample, &from);
            let steps = (distance(&from, &sample) / self.step) as u32 + 1;
            for left in (1..=steps).rev() {
                to.iter_mut()
                    .zip(from.iter().zip(&sample))
                    .for_each(|(to, (from, end))| *to = from + (end - from) / left as f32);
                if !self.is_clear(&from, &to)? {
                    break;
                } else if left == 1 {
                    let [first, second] = if side == 0 { [new, node] } else { [node, new] };
                    let mut path: Path = trees[0]
                        .branch(first)
                        .into_iter()
                        .rev()
                        .chain(trees[1].branch(second))
                        .collect();
                    for place in 1..path.len() {
                        let (before, rest) = path.split_at_mut(place);
                        self.unwrap(&mut rest[0], &before[place - 1]);
                    }
                    return Ok(Some(path));
                }
                node = other.add(&to, node);
                from.copy_from_slice(&to);
            }
        }
        Ok(None)
    }

    /// Leaves out each waypoint that the path can do without.
    fn drop_waypoints(&mut self, path: &mut Path) -> Result<(), Error> {
        let mut first = 0;
        while first + 2 < path.len() {
            for last in (first + 2..path.len()).rev() {
                if self.is_clear(&path[first], &path[last])? {
                    path.drain(first + 1..last);
                    break;
                }
            }
            first += 1;
        }
        Ok(())
    }

    fn shorten(&mut self, mut path: Path) -> Result<Path, Error> {
        self.drop_waypoints(&mut path)?;
        let mut fruitless = 0;
        for _ in 0..MOST_TRIES * self.ranges.len() {
            if path.len() <= 2 || fruitless >= FRUITLESS * self.ranges.len() {
                break;
            }
            fruitless = if self.try_shortcut(&mut path)? { 0 } else { fruitless + 1 };
        }
        self.drop_waypoints(&mut path)?;
        // A step of over half a turn would read as a wrap the other way.
        let mut place = 1;
        while place < path.len() {
            let is_long = path[place]
                .iter()
                .zip(&path[place - 1])
                .zip(&self.ranges)
                .any(|((to, from), range)| range.2 && (to - from).abs() >= PI);
            match is_long {
                true => path.insert(place, between(&path[place - 1], &path[place], 0.5)),
                false => place += 1,
            }
        }
        Ok(path)
    }

    /// Tries to cut one corner of the path, between two points drawn on either side of it.
    fn try_shortcut(&mut self, path: &mut Path) -> Result<bool, Error> {
        let lengths: Vec<_> = path.windows(2).map(|ends| distance(&ends[0], &ends[1])).collect();
        let whole: f32 = lengths.iter().sum();
        for _ in 0..DRAWS {
            let [first, second] = [(); 2].map(|()| {
                let mut along = whole * self.draw();
                let segment = lengths
                    .iter()
                    .position(|length| (along -= length, along < 0.0).1)
                    .unwrap_or(lengths.len() - 1);
                (segment, (1.0 + along / lengths[segment]).clamp(0.0, 1.0))
            });
            let [(first, from_share), (last, to_share)] =
                if first.0 < second.0 { [first, second] } else { [second, first] };
            let [from, to] = [(first, from_share), (last, to_share)]
                .map(|(at, share)| between(&path[at], &path[at + 1], share));
            let old = lengths[first..last].iter().sum::<f32>() + lengths[last] * to_share
                - lengths[first] * from_share;
            if first < last && old - distance(&from, &to) > LEAST_GAIN * whole {
                let is_clear = self.is_clear(&from, &to)?;
                if is_clear {
                    path.splice(first + 1..=last, [from, to]);
                }
                return Ok(is_clear);
            }
        }
        Ok(false)
    }
}
