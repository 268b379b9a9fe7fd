//! `standoff robot check`.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use standoff_core::Error;
use standoff_core::robot::{Checker, Item, Scope, Slot, Stop};

use super::cell::{Cell, CellOptions};
use super::margins::MarginOptions;
use super::model::ModelOptions;
use super::pose::{joint_names, positions};
use crate::output::{Label, Output, csv_writer};
use crate::table::Table;

/// The poses that proving one path may look at. A path along a gap a thousandth of the robot's size
/// takes a few thousand.
const MAX_POSES: u32 = 100_000;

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
#[serde(rename_all = "lowercase")]
enum Verdict {
    Clear,
    Blocked,
    /// Proving it took too many poses.
    Unproven,
}

/// The columns of one row. A list is empty if its columns were not asked for.
type Row<'c> =
    ((f32, Names<'c>), Vec<(bool, Names<'c>)>, Vec<(Option<Verdict>, Option<f32>, Names<'c>)>);

impl Check {
    pub fn run(self) -> Result<()> {
        self.output.ending(&["csv"])?;
        self.output.spare([&self.joints])?;
        let model = self.model.load(&self.output)?;
        let robot = model.robot()?;
        let cell = self.cell.read(robot, &self.output)?;
        let lists = self.margins.lists(&cell)?;
        let margins = self.margins.margins(&lists);
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let mut queries = Queries {
            checker: Checker::new(&robot, &mut storage)?,
            scope: cell.scope().with_margins(&margins),
            margin: self.margins.general(),
            cell: &cell,
        };
        let mut header = vec!["clearance", "link_a", "link_b"];
        header
            .extend(["clear", "within_a", "within_b"].iter().filter(|_| self.margins.are_given()));
        header.extend(["path", "clear_until", "path_a", "path_b"].iter().filter(|_| self.path));

        let mut table = Table::open(&self.joints, &joint_names(&robot))?;
        self.output.write(|out| {
            let mut rows = csv_writer(out, &header)?;
            // With --path, a row waits here until the next one has been read.
            let mut waiting = None::<(Vec<f32>, Row)>;
            while let Some(joints) = table.next_row()?.map(positions) {
                let fault = |error| table.fault(error);
                let row = queries.row(&joints, self.margins.are_given()).map_err(fault)?;
                if !self.path {
                    rows.serialize(row)?;
                } else if let Some((from, mut row)) = waiting.replace((joints.clone(), row)) {
                    let (verdict, clear_until, pair) =
                        queries.path(&from, &joints).map_err(fault)?;
                    row.2.push((Some(verdict), Some(clear_until), cell.labels(pair)));
                    rows.serialize(row)?;
                }
            }
            if let Some((_, mut last)) = waiting {
                last.2.push(Default::default());
                rows.serialize(last)?;
            }
            Ok(rows.flush()?)
        })
    }
}

struct Queries<'q> {
    checker: Checker<'q>,
    scope: Scope<'q>,
    margin: f32,
    cell: &'q Cell<'q>,
}

impl<'q> Queries<'q> {
    fn row(&mut self, joints: &[f32], has_margins: bool) -> Result<Row<'q>, Error> {
        let nearest = self.checker.clearance(joints, &self.scope)?;
        let clearance = nearest.map_or(f32::INFINITY, |nearest| nearest.separation.lower);
        let mut verdict = Vec::new();
        if has_margins {
            let within = self.checker.first_within(joints, self.margin, &self.scope)?;
            verdict.push((within.is_none(), self.cell.labels(within)));
        }
        Ok((
            (clearance, self.cell.labels(nearest.map(|nearest| nearest.pair))),
            verdict,
            Vec::new(),
        ))
    }

    /// The verdict, the share of the path that is proven, and the pair that blocks it.
    fn path(
        &mut self,
        from: &[f32],
        to: &[f32],
    ) -> Result<(Verdict, f32, Option<[Item; 2]>), Error> {
        // The library lets a robot back out of a margin, but such a path does not keep it.
        if let Some(pair) = self.checker.first_within(from, self.margin, &self.scope)? {
            return Ok((Verdict::Blocked, 0.0, Some(pair)));
        }
        let motion = self.checker.check_motion(from, to, self.margin, &self.scope, MAX_POSES)?;
        Ok(match (motion.began_within, motion.stop) {
            (Some(pair), _) => (Verdict::Blocked, 0.0, Some(pair)),
            (None, None) => (Verdict::Clear, 1.0, None),
            (None, Some(Stop::Blocked(pair))) => (Verdict::Blocked, motion.clear_until, Some(pair)),
            (None, Some(_)) => (Verdict::Unproven, motion.clear_until, None),
        })
    }
}
