//! `standoff robot draw`.

use anyhow::{Result, bail};
use standoff_core::robot::{Checker, Slot};
use standoff_core::{Aabb, Body, Pose, Vec3, World};
use standoff_import::view;

use super::cell::CellOptions;
use super::margins::MarginOptions;
use super::model::{Loaded, ModelOptions};
use super::pose::{Frame, OnePose};
use crate::origin::Origin;
use crate::output::Output;
use crate::report::note;
use crate::scan::{self, Setup};

/// The default view takes in the obstacles that lie wholly within this many of the robot's radii.
const SURROUNDINGS: f32 = 4.0;

/// The space between the two robots, as a share of the width of one.
const SPACE: f32 = 0.25;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The meshes are on the left and their fit on the right. With obstacles, a payload, a margin or a .glb, the fit is drawn alone, and each pair within its margin is red. robot.png by default."
)]
pub struct Draw {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pose: OnePose,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    cell: CellOptions,
    #[command(flatten)]
    margins: MarginOptions,
    #[command(flatten, next_help_heading = "The view")]
    setup: Setup,
}

impl Draw {
    pub fn run(mut self) -> Result<()> {
        let output = self.output.or_file("robot.png");
        let is_gltf = output.ending(&["png", "glb"])? == "glb";
        let model = self.model.load(&output)?;
        if is_gltf || self.cell.has_bodies() || self.margins.are_given() {
            self.draw_cell(&model, is_gltf, &output)?;
        } else {
            self.draw_fit(model, &output)?;
        }
        if self.output.path().is_none() {
            note("wrote robot.png");
        }
        Ok(())
    }

    fn draw_cell(&mut self, model: &Loaded, is_gltf: bool, output: &Output) -> Result<()> {
        let robot = model.robot()?;
        let cell = self.cell.read(robot, (&self.model, model), output)?;
        let joints = self.pose.read_in(
            &Frame::new(&robot, self.cell.origin_of_base()),
            model.file(),
            output,
        )?;
        let lists = self.margins.lists(&cell)?;
        let margins = self.margins.margins(&lists);
        let (mut storage, mut pairs) = (vec![Slot::EMPTY; robot.slots_needed()], Vec::new());
        let mut checker = Checker::new(&robot, &mut storage)?;
        let scope = cell.scope().with_margins(&margins);
        checker.all_within(&joints, self.margins.general(), &scope, |pair| pairs.push(pair))?;
        for [a, b] in pairs.iter().map(|&pair| cell.names(pair)) {
            note(format_args!("{a} is within its margin of {b}"));
        }
        let (scene, mut items) = cell.bodies(model.file(), &joints, &mut checker)?;
        items.retain(|(item, _)| pairs.as_flattened().contains(item));
        let marked: Vec<_> = items.into_iter().map(|(_, body)| body).collect();
        if is_gltf {
            let bytes = view::glb(&scene, &marked, self.setup.up)?;
            return output.write(|out| Ok(out.write_all(&bytes)?));
        }
        scan::picture(
            [scene.world(), &subject(scene.world(), cell.obstacles.world().len())?],
            &marked,
            (&self.setup, self.cell.origin()),
            output,
        )
    }

    fn draw_fit(&self, model: Loaded, output: &Output) -> Result<()> {
        let Loaded::Urdf(model) = model else {
            bail!("a model file does not hold the meshes that it was fitted to: give the URDF");
        };
        let joints = self.pose.read(model.model_file(), output)?;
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
        scan::picture([&both; 2], &[], (&self.setup, Origin::NONE), output)
    }
}

/// The robot and what stands by it, without a floor or a hall that would make a speck of it. The first
/// bodies of `cell` are its `obstacles`.
fn subject(cell: &World<'static>, obstacles: usize) -> Result<World<'static>> {
    let bodies = || cell.bodies().map(|(_, body)| (body, body.posed().aabb()));
    let robot = bodies().skip(obstacles).map(|(_, aabb)| aabb).reduce(|a, b| a.union(&b));
    let is_near = |aabb: &Aabb| {
        robot.is_none_or(|robot| {
            let farthest = (aabb.center() - robot.center()).abs() + aabb.half_extents();
            farthest.length() <= SURROUNDINGS * robot.half_extents().length()
        })
    };
    let mut subject = World::new();
    for (body, _) in bodies().filter(|(_, aabb)| is_near(aabb)) {
        subject.add(body.clone())?;
    }
    Ok(subject)
}
