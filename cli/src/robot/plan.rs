//! `standoff robot plan`.

use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use standoff_simd::{PlanError, Search, SimdChecker};

use super::cell::{Cell, CellOptions};
use super::margins::MarginOptions;
use super::model::ModelOptions;
use super::pose::{self, Frame, joint_names};
use crate::output::{Output, csv_writer};
use crate::report::note;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The output has a row for each waypoint, and `robot check --path` passes it with the same options."
)]
pub struct Plan {
    #[command(flatten)]
    model: ModelOptions,
    /// The first pose: a number for each joint in order, NAME=VALUE for some, or a CSV file's first row
    #[arg(long, value_name = "POSE", allow_hyphen_values = true)]
    start: String,
    /// A pose to reach, in the same forms; if it is repeated, any one will do
    #[arg(long, value_name = "POSE", allow_hyphen_values = true, required = true)]
    goal: Vec<String>,
    /// The same seed gives the same path
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Give up after trying this many straight moves [default: 200000]
    #[arg(long, value_name = "N")]
    max_moves: Option<u32>,
    #[command(flatten)]
    cell: CellOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    margins: MarginOptions,
}

impl Plan {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&["csv"])?;
        let model = self.model.load(&self.output)?;
        let robot = model.robot()?;
        let cell = self.cell.read(robot, (&self.model, &model), &self.output)?;
        let frame = Frame::new(&robot, self.cell.origin_of_base());
        let read = |text: &String| pose::read_in(&frame, model.file(), Some(text), &self.output);
        let start = read(&self.start).context("--start")?;
        let goals: Vec<_> = self.goal.iter().map(read).collect::<Result<_>>().context("--goal")?;
        cell.warn_if_inside(&cell.hollows()?, goals.iter().chain([&start]).map(Vec::as_slice))?;
        let lists = self.margins.lists(&cell)?;
        let margins = self.margins.margins(&lists);
        let (scope, began) = (cell.scope().with_margins(&margins), Instant::now());
        let search = self
            .max_moves
            .into_iter()
            .fold(Search::new().with_seed(self.seed), Search::with_max_moves);
        let path = SimdChecker::new(&robot, &scope, self.margins.general())?
            .plan(&start, &goals.concat(), search)
            .map_err(|error| named(error, &cell))?
            .context(
                "no path was found: there may be none, or try another --seed or more --max-moves",
            )?;
        let time = began.elapsed();
        self.output.write(|out| {
            let mut rows = csv_writer(out, &joint_names(&robot))?;
            path.iter().try_for_each(|waypoint| rows.serialize(frame.in_world(waypoint)))?;
            Ok(rows.flush()?)
        })?;
        note(format_args!("{} waypoints in {time:.1?}", path.len()));
        Ok(())
    }
}

fn named(error: PlanError, cell: &Cell) -> anyhow::Error {
    match error {
        PlanError::NotClear(end, pair) => {
            let [a, b] = cell.names(pair);
            anyhow!("{end} is not clear: {a} is within its margin of {b}")
        }
        PlanError::OutOfRange(end, joint) => {
            anyhow!("{end} has the joint {:?} outside its limits", joint_names(&cell.robot)[joint])
        }
        other => other.into(),
    }
}
