//! `standoff robot`.

mod cell;
mod check;
mod draw;
mod guard;
mod log;
mod margins;
mod model;
mod plan;
mod pose;

use anyhow::Result;

use self::model::ModelOptions;
use self::pose::OnePose;
use crate::output::Output;

#[derive(clap::Subcommand, Debug)]
pub enum RobotCommand {
    /// Give the proven clearance of each pose in a CSV file
    Check(Box<check::Check>),
    /// Find a path on which every segment is proven clear
    Plan(Box<plan::Plan>),
    /// Turn wanted joint speeds into safe setpoints, as the governor does in firmware
    Guard(Box<guard::Guard>),
    /// Write the model as a model file (.standoff), or as Rust (.rs) or C (.h) that embeds it
    Bake(Bake),
    /// Write the fitted shapes in one pose as a scene file, for `scan` and `draw`
    Scene(Scene),
    /// Draw the meshes beside their fit, or the robot among its obstacles
    Draw(Box<draw::Draw>),
}

#[derive(clap::Args, Debug)]
pub struct Bake {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args, Debug)]
pub struct Scene {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pose: OnePose,
    #[command(flatten)]
    output: Output,
}

impl RobotCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Check(check) => check.run(),
            Self::Plan(plan) => plan.run(),
            Self::Guard(guard) => guard.run(),
            Self::Bake(Bake { model, output }) => {
                output.ending(crate::bake::ENDINGS)?;
                let model = model.load(&output)?;
                crate::bake::write_model(model.file(), &output)
            }
            Self::Scene(Scene { model, pose, output }) => {
                output.ending(&["json"])?;
                let model = model.load(&output)?;
                let scene = model.file().posed_robot(&pose.read(model.file(), &output)?)?;
                let scene = scene.moved(model.base_pose(&model.robot()?))?;
                output.write(|out| Ok(scene.write(out)?))
            }
            Self::Draw(draw) => draw.run(),
        }
    }
}
