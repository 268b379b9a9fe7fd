//! Joint positions from options and from CSV.

use anyhow::{Context, Result};
use standoff_core::robot::Robot;
use standoff_import::ModelFile;
use standoff_import::robot::Positions;

use crate::output::Output;
use crate::table::Table;
use crate::{report, values};

/// The `--joints` option of the commands that take one pose.
#[derive(clap::Args, Debug)]
pub struct OnePose {
    /// The pose: a number for each joint in order, NAME=VALUE for some, or a CSV file's first row.
    /// A joint that is not given is as near to zero as its limits allow
    #[arg(long, value_name = "POSE", allow_hyphen_values = true)]
    joints: Option<String>,
}

impl OnePose {
    pub fn read(&self, model: &ModelFile, output: &Output) -> Result<Vec<f32>> {
        output.spare(&self.joints)?;
        let pose = pose(model, self.joints.as_deref()).context("--joints")?;
        report::warnings(Positions::new(&model.robot()?).far_past_limits(&pose).as_slice());
        Ok(pose)
    }
}

pub fn joint_names<'r>(robot: &Robot<'r>) -> Vec<&'r str> {
    robot.joints().map(|(name, _)| name).collect()
}

pub fn positions(row: &[f64]) -> Vec<f32> {
    row.iter().map(|&position| position as f32).collect()
}

fn pose(model: &ModelFile, text: Option<&str>) -> Result<Vec<f32>> {
    let robot = &model.robot()?;
    let names = joint_names(robot);
    let mut pose: Vec<_> =
        robot.joints().map(|(_, limits)| 0f32.clamp(*limits.start(), *limits.end())).collect();
    match text {
        None => {}
        Some(file) if file.to_lowercase().ends_with(".csv") => {
            let mut table = Table::open(file.as_ref(), &names)?;
            super::log::name_unread(&table, model);
            pose = positions(table.next_row()?.context("the file has no rows")?);
        }
        Some(text) if text.contains('=') => {
            for setting in text.split(',') {
                let (name, value) = setting
                    .rsplit_once('=')
                    .with_context(|| format!("{setting:?} is not NAME=VALUE"))?;
                let place = names.iter().position(|known| *known == name.trim());
                pose[place.with_context(|| {
                    format!("there is no joint {name:?}; the joints are {names:?}")
                })?] = values::number(value)?;
            }
        }
        Some(text) => pose = text.split(',').map(values::number).collect::<Result<_>>()?,
    }
    anyhow::ensure!(
        pose.len() == names.len(),
        "give {} numbers, one for each of {names:?}",
        names.len()
    );
    Ok(pose)
}
