//! `standoff robot guard`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use standoff_core::Budget;
use standoff_core::robot::governor::{
    Fault, Governor, Limits, Mode, Settings, Status, Word, words_needed,
};
use standoff_core::robot::{Margins, Robot};

use super::cell::CellOptions;
use super::margins::MarginOptions;
use super::model::ModelOptions;
use super::pose::{self, Frame, joint_names, positions};
use crate::output::{Output, csv_writer};
use crate::table::Table;
use crate::values;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The output has a row of position setpoints for each tick, with the verdict, its pair and their gap. The joints follow exactly."
)]
pub struct Guard {
    #[command(flatten)]
    model: ModelOptions,
    /// Where the robot stands at rest: a number for each joint in order, NAME=VALUE for some, or a CSV file's first row
    #[arg(long, value_name = "POSE", allow_hyphen_values = true)]
    start: String,
    /// A CSV file with a column for each joint and a row of wanted speeds for each tick, or - for standard input
    #[arg(long, value_name = "CSV")]
    speeds: PathBuf,
    /// The time from one tick to the next
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = values::positive)]
    period: f32,
    /// The highest speed, for all joints or for each. The URDF's counts too
    #[arg(long, value_name = "V,…", allow_hyphen_values = true, value_delimiter = ',', value_parser = values::positive)]
    max_speed: Vec<f32>,
    /// The highest acceleration, likewise
    #[arg(long, value_name = "A,…", allow_hyphen_values = true, value_delimiter = ',', value_parser = values::positive)]
    max_acceleration: Vec<f32>,
    /// The hardest braking, likewise [default: the acceleration]
    #[arg(long, value_name = "A,…", allow_hyphen_values = true, value_delimiter = ',', value_parser = values::positive)]
    max_braking: Vec<f32>,
    /// The most work of one tick, in about the instructions of a Cortex-M4F
    #[arg(long, value_name = "N")]
    budget: u32,
    /// Slow a command as a whole, in place of sliding along what is in its way
    #[arg(long)]
    keep_path: bool,
    /// The planar base drives on two wheels: its three speeds are forward, sideways (zero) and turning
    #[arg(long)]
    differential: bool,
    #[command(flatten)]
    cell: CellOptions,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    margins: MarginOptions,
}

impl Guard {
    pub fn run(mut self) -> Result<()> {
        self.output.ending(&["csv"])?;
        self.output.spare([&self.speeds])?;
        let model = self.model.load(&self.output)?;
        let robot = model.robot()?;
        let cell = self.cell.read(robot, (&self.model, &model), &self.output)?;
        let frame = Frame::new(&robot, self.cell.origin_of_base());
        let mut pose = pose::read_in(&frame, model.file(), Some(&self.start), &self.output)
            .context("--start")?;
        cell.warn_if_inside(&cell.hollows()?, [&pose[..]].into_iter())?;
        let (lists, limits) = (self.margins.lists(&cell)?, self.limits(&robot)?);
        let margins = self.margins.margins(&lists);
        // Even empty margins cost some of the budget, which firmware that has none does not pay.
        let scope = cell.scope();
        let scope = if margins == Margins::new() { scope } else { scope.with_margins(&margins) };
        let settings =
            Settings::new(self.margins.general(), self.period, Budget::new(self.budget), &limits)
                .with_mode(if self.keep_path { Mode::KeepPath } else { Mode::Slide });
        let settings = if self.differential { settings.with_differential_base() } else { settings };
        let mut storage =
            vec![
                Word::EMPTY;
                words_needed(&robot, cell.attachments.len(), cell.obstacles.world().len())
            ];
        let mut governor = Governor::new(&robot, &settings, &pose, &mut storage).context(
            if self.differential {
                "--differential needs a planar base, with --mobile-base"
            } else {
                "the governor"
            },
        )?;
        let mut header = joint_names(&robot);
        let mut table = Table::open(&self.speeds, &header)?;
        super::log::name_unread(&table, model.file());
        header.extend(["verdict", "pair_a", "pair_b", "gap"]);
        self.output.write(|out| {
            let mut rows = csv_writer(out, &header)?;
            while let Some(wanted) = table.next_row()?.map(positions) {
                let step = governor.tick(&pose, &wanted, self.period, &scope);
                pose.copy_from_slice(step.positions);
                let verdict = step.verdict;
                if let Status::Fault(Fault::Input(error)) = verdict.status {
                    return Err(table.fault(error));
                }
                rows.serialize((
                    frame.in_world(&pose),
                    verdict.status.name(),
                    cell.labels(verdict.pair),
                    verdict.gap,
                ))?;
            }
            Ok(rows.flush()?)
        })
    }

    fn limits(&self, robot: &Robot) -> Result<Vec<Limits>> {
        let names = joint_names(robot);
        let of_joint = |joint: usize| {
            let given = |list: &[f32], option: &str, is_needed: bool| {
                ensure!(
                    list.len() <= 1 || list.len() == names.len(),
                    "{option}: give one number, or one for each of {names:?}"
                );
                ensure!(
                    !(is_needed && list.is_empty()),
                    "give {option}: the robot has no such limit for {:?}",
                    names[joint]
                );
                Ok(list.get(joint).or(list.first()).copied().unwrap_or(f32::INFINITY))
            };
            Ok(Limits::new()
                .with_speed(given(
                    &self.max_speed,
                    "--max-speed",
                    robot.speed_limit(joint).is_none(),
                )?)
                .with_acceleration(given(
                    &self.max_acceleration,
                    "--max-acceleration",
                    robot.acceleration_limit(joint).is_none(),
                )?)
                .with_braking(given(&self.max_braking, "--max-braking", false)?))
        };
        (0..names.len()).map(of_joint).collect()
    }
}
