//! Joint positions from options and from CSV.

use anyhow::{Context, Result};
use standoff_core::robot::Robot;
use standoff_import::ModelFile;
use standoff_import::robot::Positions;

use crate::origin::Coordinate;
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

/// What `--origin` takes from the first positions of a pose, which are a mobile base's.
pub struct Frame(Vec<f64>);

impl Frame {
    pub fn new(robot: &Robot, origin: [f64; 3]) -> Self {
        Self(Positions::new(robot).along_base(origin))
    }

    pub fn in_world(&self, pose: &[f32]) -> Vec<Coordinate> {
        let coordinate = |(joint, &position): (usize, &f32)| match self.0.get(joint) {
            Some(&shift) if shift != 0.0 => Coordinate::Double(shift + f64::from(position)),
            _ => Coordinate::Single(position),
        };
        pose.iter().enumerate().map(coordinate).collect()
    }
}

impl OnePose {
    pub fn read(&self, model: &ModelFile, output: &Output) -> Result<Vec<f32>> {
        self.read_in(&Frame(Vec::new()), model, output)
    }

    pub fn read_in(&self, frame: &Frame, model: &ModelFile, output: &Output) -> Result<Vec<f32>> {
        read_in(frame, model, self.joints.as_deref(), output).context("--joints")
    }
}

/// A pose in any of the forms that [`OnePose`] takes.
pub fn read(model: &ModelFile, text: Option<&str>, output: &Output) -> Result<Vec<f32>> {
    read_in(&Frame(Vec::new()), model, text, output)
}

/// The same, with a mobile base's positions in the world's coordinates.
pub fn read_in(
    frame: &Frame,
    model: &ModelFile,
    text: Option<&str>,
    output: &Output,
) -> Result<Vec<f32>> {
    output.spare(text)?;
    let mut pose = pose(model, text)?;
    pose.iter_mut().zip(&frame.0).for_each(|(position, shift)| *position -= shift);
    let pose = positions(&pose);
    report::warnings(Positions::new(&model.robot()?).far_past_limits(&pose).as_slice());
    Ok(pose)
}

pub fn joint_names<'r>(robot: &Robot<'r>) -> Vec<&'r str> {
    robot.joints().map(|(name, _)| name).collect()
}

pub fn positions(row: &[f64]) -> Vec<f32> {
    row.iter().map(|&position| position as f32).collect()
}

fn pose(model: &ModelFile, text: Option<&str>) -> Result<Vec<f64>> {
    let robot = &model.robot()?;
    let names = joint_names(robot);
    let mut pose: Vec<_> = robot
        .joints()
        .map(|(_, limits)| 0f32.clamp(*limits.start(), *limits.end()).into())
        .collect();
    match text {
        None => {}
        Some(file) if file.to_lowercase().ends_with(".csv") => {
            let mut table = Table::open(file.as_ref(), &names)?;
            super::log::name_unread(&table, model);
            pose = table.next_row()?.context("the file has no rows")?.to_vec();
        }
        Some(text) if text.contains('=') => {
            for setting in text.split(',') {
                let (name, value) = setting
                    .rsplit_once('=')
                    .with_context(|| format!("{setting:?} is not NAME=VALUE"))?;
                let place = names.iter().position(|known| *known == name.trim());
                pose[place.with_context(|| {
                    format!("there is no joint {name:?}; the joints are {names:?}")
                })?] = values::precise(value)?;
            }
        }
        Some(text) => pose = text.split(',').map(values::precise).collect::<Result<_>>()?,
    }
    anyhow::ensure!(
        pose.len() == names.len(),
        "give {} numbers, one for each of {names:?}",
        names.len()
    );
    Ok(pose)
}
