//! `standoff robot check`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use standoff_core::robot::{Checker, Item, Motion, MotionStatus, Scope, Slot, Stop};
use standoff_core::{Error, World};
use standoff_import::robot::{Hollows, Turn};
use standoff_simd::SimdChecker;

use super::cell::{Cell, CellOptions};
use super::log::{self, Log};
use super::margins::MarginOptions;
use super::model::ModelOptions;
use crate::output::{Label, Output, csv_writer};

/// The poses that proving one path may look at. A path along a gap a thousandth of the robot's size
/// takes a few thousand.
const MAX_POSES: u32 = 100_000;

/// Enough to keep every core busy, and few enough that rows come out steadily.
const POSES_PER_BATCH: usize = 4096;

#[derive(clap::Args, Debug)]
pub struct Check {
    #[command(flatten)]
    model: ModelOptions,
    /// A CSV file with a column for each joint and a row for each pose, or - for standard input
    #[arg(long, value_name = "CSV")]
    joints: PathBuf,
    /// Also prove the straight path in joint space from each row to the next
    #[arg(long)]
    path: bool,
    /// How a path takes a continuous joint that steps by more than half a turn: the `short` way, as
    /// planners do, or `direct` through the numbers between [default: direct, with a warning]
    #[arg(long, value_name = "WAY", requires = "path")]
    continuous: Option<Turn>,
    #[command(flatten)]
    cell: CellOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    margins: MarginOptions,
}

type Names<'c> = [Option<Label<'c>>; 2];

/// What is known of the path from one row to the next.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Clear,
    /// It starts inside a margin, and gets no nearer.
    BackingOut,
    Blocked,
    /// Proving it took too many poses.
    Unproven,
}

/// The columns of one row. A list is empty if its columns were not asked for.
type Row<'c> =
    ((f32, Names<'c>), Vec<(bool, Names<'c>)>, Vec<(Option<Verdict>, Option<f32>, Names<'c>)>);

impl Check {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&["csv"])?;
        self.output.spare([&self.joints])?;
        let model = self.model.load(&self.output)?;
        let (mut log, file) = Log::open(&self.joints, &model, self.path, self.continuous)?;
        let robot = file.robot()?;
        let cell = self.cell.read(robot, (&self.model, &model), &self.output)?;
        log.measure_from(self.cell.origin_of_base());
        let lists = self.margins.lists(&cell)?;
        let has_margins = self.margins.are_given() || robot.has_margins();
        let margins = self.margins.margins(&lists);
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let (scope, margin) = (cell.scope().with_margins(&margins), self.margins.general());
        let mut queries = Queries {
            batches: SimdChecker::new(&robot, &scope, margin)?,
            checker: Checker::new(&robot, &mut storage)?,
            scope,
            margin,
            cell: &cell,
            hollows: Some(cell.hollows()?),
            has_margins,
            has_paths: self.path,
        };
        let mut header = vec!["clearance", "link_a", "link_b"];
        header.extend(["clear", "within_a", "within_b"].iter().filter(|_| has_margins));
        header.extend(["path", "clear_until", "path_a", "path_b"].iter().filter(|_| self.path));

        self.output.write(|out| {
            let mut rows = csv_writer(out, &header)?;
            let mut poses = Vec::new();
            loop {
                while poses.len() < POSES_PER_BATCH
                    && let Some(row) = log.next_row()?
                {
                    queries.validate(&row.pose).map_err(|error| log.fault(error))?;
                    poses.push(row);
                }
                // The last pose of a full batch is where a path ends. It then starts the next batch.
                let is_last = poses.len() < POSES_PER_BATCH;
                let count = poses.len() - usize::from(!is_last);
                for row in queries.rows(&poses)?.into_iter().take(count) {
                    rows.serialize(row)?;
                }
                poses.drain(..count);
                if is_last {
                    return Ok(rows.flush()?);
                }
            }
        })
    }
}

struct Queries<'q> {
    batches: SimdChecker<'q>,
    /// Names the pair, where a batch finds that a pose is not clear.
    checker: Checker<'q>,
    scope: Scope<'q>,
    margin: f32,
    cell: &'q Cell<'q>,
    /// Until the robot has been found in one.
    hollows: Option<Hollows>,
    has_margins: bool,
    has_paths: bool,
}

impl<'q> Queries<'q> {
    /// Refuses a pose by itself, since a batch would not say which of its poses is at fault.
    fn validate(&mut self, pose: &[f32]) -> Result<(), Error> {
        self.checker.first_within(pose, 0.0, &Scope::obstacles(&World::new())).map(drop)
    }

    fn warn_if_inside(&mut self, poses: &[log::Row]) -> Result<(), Error> {
        let Some(hollows) = &self.hollows else { return Ok(()) };
        let poses = poses.iter().map(|row| &row.pose[..]);
        if self.cell.warn_if_inside(hollows, poses)? {
            self.hollows = None;
        }
        Ok(())
    }

    fn rows(&mut self, poses: &[log::Row]) -> Result<Vec<Row<'q>>, Error> {
        self.warn_if_inside(poses)?;
        let all: Vec<_> = poses.iter().flat_map(|row| &row.pose).copied().collect();
        let Self { has_margins, has_paths, .. } = *self;
        let (mut nearest, mut clear) = (vec![None; poses.len()], vec![true; poses.len()]);
        self.batches.clearances(&all, &mut nearest)?;
        if has_margins || has_paths {
            self.batches.poses_clear(&all, &mut clear)?;
        }
        let paths = poses.iter().skip(1).filter_map(|row| row.path.as_ref());
        let [from, to] =
            [0, 1].map(|end| Vec::from_iter(paths.clone().flat_map(|ends| &ends[end]).copied()));
        let motions = self.batches.check_motions(&from, &to, paths.count(), MAX_POSES)?;
        let row = |(index, log::Row { pose, .. }): (usize, &log::Row)| {
            let within = match clear[index] {
                true => None,
                false => self.checker.first_within(pose, self.margin, &self.scope)?,
            };
            let nearest = nearest[index];
            let clearance = nearest.map_or(f32::INFINITY, |nearest| nearest.separation.lower);
            let path = motions.get(index).map_or_else(Default::default, |motion| {
                let (verdict, clear_until, pair) = judge_path(within, motion);
                (Some(verdict), Some(clear_until), self.cell.labels(pair))
            });
            Ok((
                (clearance, self.cell.labels(nearest.map(|nearest| nearest.pair))),
                Vec::from_iter(has_margins.then(|| (within.is_none(), self.cell.labels(within)))),
                Vec::from_iter(has_paths.then_some(path)),
            ))
        };
        poses.iter().enumerate().map(row).collect()
    }
}

/// The verdict, the share of the path that is proven, and the pair that blocks it.
fn judge_path(within: Option<[Item; 2]>, motion: &Motion) -> (Verdict, f32, Option<[Item; 2]>) {
    // A path that backs out of a margin does not keep it, so none of it is proven clear.
    match (within.or(motion.began_within), motion.stop) {
        (pair, _) if motion.status() == MotionStatus::BackingOut => {
            (Verdict::BackingOut, 0.0, pair)
        }
        (Some(pair), _) => (Verdict::Blocked, 0.0, Some(pair)),
        (None, None) => (Verdict::Clear, 1.0, None),
        (None, Some(Stop::Blocked(pair))) => (Verdict::Blocked, motion.clear_until, Some(pair)),
        (None, Some(_)) => (Verdict::Unproven, motion.clear_until, None),
    }
}
