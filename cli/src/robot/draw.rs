//! `standoff robot draw`.

use anyhow::{Result, bail};
use standoff_core::{Body, Pose, Vec3, World};

use super::model::{Loaded, ModelOptions};
use super::pose::OnePose;
use crate::output::Output;
use crate::report::note;
use crate::scan::{self, Setup};

/// The space between the two robots, as a share of the width of one.
const SPACE: f32 = 0.25;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The meshes are on the left and their fit on the right; robot.png by default."
)]
pub struct Draw {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pose: OnePose,
    #[command(flatten)]
    output: Output,
    #[command(flatten, next_help_heading = "The view")]
    setup: Setup,
}

impl Draw {
    pub fn run(self) -> Result<()> {
        let output = self.output.or_file("robot.png");
        output.ending(&["png"])?;
        let Loaded::Urdf(model) = self.model.load(&output)? else {
            bail!("a model file does not hold the meshes that it was fitted to: give the URDF");
        };
        let joints = self.pose.read(model.model_file(), &output)?;
        let (meshes, fit) = (model.true_scene(&joints)?, model.scene(&joints)?);
        // The default view looks along Y and a little along -X, so this is to its right.
        let right = Vec3::new(2.0, 1.0, 0.0) / 5f32.sqrt();
        let farthest = |direction: Vec3| {
            let points =
                fit.world().bodies().filter_map(|(_, body)| body.posed().support(direction));
            points.map(|point| point.dot(direction)).reduce(f32::max).unwrap_or(0.0)
        };
        let beside = Pose::at(right * ((1.0 + SPACE) * (farthest(right) + farthest(-right))))?;
        let mut both = World::new();
        for (scene, place) in [(&meshes, Pose::IDENTITY), (&fit, beside)] {
            for (_, body) in scene.world().bodies() {
                both.add(Body::new(body.shape().clone(), place * body.pose()).with_id(body.id()))?;
            }
        }
        scan::picture(&both, &self.setup, &output)?;
        if self.output.path().is_none() {
            note("wrote robot.png");
        }
        Ok(())
    }
}
