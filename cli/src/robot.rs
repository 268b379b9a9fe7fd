//! `standoff robot`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use standoff_core::robot::{Checker, Item, Robot, Scope, Slot};
use standoff_import::robot::{Reason, RobotModel, RobotReader};
use standoff_import::{ModelFile, SceneFile};

use crate::input::SceneOptions;
use crate::output::{Label, Output, csv_text, csv_writer};
use crate::report::{note, spinner, warnings};
use crate::table::Table;
use crate::values;

#[derive(clap::Subcommand, Debug)]
pub enum RobotCommand {
    /// Give the proven clearance of each pose in a CSV file
    Check(Check),
    /// Write the model as a model file (.standoff), or as Rust (.rs) or C (.h) that embeds it
    Bake(Bake),
    /// Write the fitted shapes in one pose as a scene file, for `scan` and `draw`
    Scene(Scene),
}

#[derive(clap::Args, Debug)]
struct Model {
    /// The robot's URDF, with any xacro already expanded, or its model file
    urdf: PathBuf,
    /// An SRDF that lists the pairs of links to leave out
    #[arg(long, value_name = "FILE")]
    srdf: Option<PathBuf>,
    /// A package, or a folder of packages, for package:// meshes; may be repeated
    #[arg(long, value_name = "FOLDER")]
    package_path: Vec<PathBuf>,
    /// Cap each hull's vertices (8 or more), growing it so that it still holds its mesh
    #[arg(long, value_name = "N")]
    max_vertices: Option<usize>,
    /// Check links that have no collision shape by their visuals
    #[arg(long)]
    visuals: bool,
    /// Check this pair of links in any case; may be repeated
    #[arg(long, value_name = "A,B", value_parser = two_names)]
    enable: Vec<[String; 2]>,
    /// Leave this pair of links out; may be repeated
    #[arg(long, value_name = "A,B", value_parser = two_names)]
    disable: Vec<[String; 2]>,
}

#[derive(clap::Args, Debug)]
pub struct Check {
    #[command(flatten)]
    model: Model,
    /// A CSV file with a column for each joint and a row for each pose, or - for standard input
    #[arg(long, value_name = "CSV")]
    joints: PathBuf,
    /// Obstacles: a mesh or a scene, in the frame of the robot's root link, or with that link at --origin
    #[arg(long, value_name = "SCENE")]
    scene: Option<PathBuf>,
    /// Let a link touch a body of the scene, as a base does its table; may be repeated
    #[arg(long, value_name = "LINK,BODY", value_parser = two_names, requires = "scene")]
    excuse: Vec<[String; 2]>,
    #[command(flatten)]
    scene_options: SceneOptions,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args, Debug)]
pub struct Bake {
    #[command(flatten)]
    model: Model,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args, Debug)]
pub struct Scene {
    #[command(flatten)]
    model: Model,
    /// The pose: a number for each joint in order, NAME=VALUE for some, or a CSV file's first row.
    /// A joint that is not given is as near to zero as its limits allow
    #[arg(long, value_name = "POSE", allow_hyphen_values = true)]
    joints: Option<String>,
    #[command(flatten)]
    output: Output,
}

fn two_names(text: &str) -> Result<[String; 2]> {
    let (a, b) = text.split_once(',').context("give two names with a comma between them")?;
    Ok([a.trim().into(), b.trim().into()])
}

impl RobotCommand {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Check(check) => check.run(),
            Self::Bake(Bake { model, output }) => {
                output.ending(crate::bake::ENDINGS)?;
                crate::bake::write_model(&model.load(&output, report_fits)?, &output)
            }
            Self::Scene(Scene { model, joints, output }) => {
                output.ending(&["json"])?;
                output.spare(&joints)?;
                let model = model.load(&output, report_fits)?;
                let scene = model
                    .posed_robot(&pose(&model.robot()?, joints.as_deref()).context("--joints")?)?;
                output.write(|out| Ok(scene.write(out)?))
            }
        }
    }
}

impl Model {
    /// Opens a model file, or fits a URDF and hands that to `report`.
    fn load(&self, output: &Output, report: impl Fn(&RobotModel)) -> Result<ModelFile> {
        if !ModelFile::is_named_like_one(&self.urdf) {
            let model = self.read(output)?;
            report(&model);
            return Ok(model.model_file().clone());
        }
        let refits = self.srdf.is_some()
            || self.max_vertices.is_some()
            || self.visuals
            || !self.enable.is_empty()
            || !self.disable.is_empty();
        anyhow::ensure!(
            !refits,
            "a model file's shapes and pairs are fixed: to change them, give the URDF"
        );
        output.spare([&self.urdf])?;
        let file = ModelFile::read(&self.urdf)?;
        file.robot().with_context(|| self.urdf.display().to_string())?;
        Ok(file)
    }

    /// Reads the robot, and says what is not checked. It fails if `output` is one of its files.
    fn read(&self, output: &Output) -> Result<RobotModel> {
        if let Some([a, b]) = self
            .enable
            .iter()
            .find(|[a, b]| self.disable.iter().any(|pair| pair.contains(a) && pair.contains(b)))
        {
            bail!("the pair {a},{b} is both enabled and disabled");
        }
        let mut reader =
            self.package_path.iter().fold(RobotReader::new(), RobotReader::with_package_path);
        reader = self.srdf.iter().fold(reader, RobotReader::with_srdf);
        reader = self.max_vertices.into_iter().fold(reader, RobotReader::with_max_vertices);
        if self.visuals {
            reader = reader.with_visuals();
        }
        reader = self.enable.iter().fold(reader, |reader, [a, b]| reader.enabling(a, b));
        reader = self.disable.iter().fold(reader, |reader, [a, b]| reader.disabling(a, b));
        let model = {
            let _spinner = spinner("fitting the robot");
            reader.read(&self.urdf)?
        };
        output.spare(model.files())?;
        warnings(model.warnings());
        for pair in model.left_out() {
            let ([a, b], percent) =
                (pair.links.each_ref().map(|name| name.escape_debug()), 100.0 * pair.touching);
            if pair.is_suspect() {
                note(format_args!(
                    "warning: the SRDF disables {a} against {b}, which touch in {percent:.2}% of sampled poses; to check them, add --enable {a},{b}"
                ));
            } else if pair.reason != Reason::Srdf {
                note(format_args!(
                    "left out: {a} against {b} ({}; touching in {percent:.2}% of sampled poses)",
                    pair.reason
                ));
            }
        }
        note(format_args!(
            "{} pairs of links are checked, and {} left out",
            model.robot().pairs().count(),
            model.left_out().len()
        ));
        Ok(model)
    }
}

fn report_fits(model: &RobotModel) {
    let width =
        model.fits().iter().map(|fit| fit.link.escape_debug().count()).fold(4, usize::max).min(60);
    note(format_args!(
        "{:width$}  shapes  vertices  added (mm)  added volume  capsule radius (mm)",
        "link"
    ));
    for fit in model.fits() {
        let volume =
            fit.added_volume.map_or("open mesh".into(), |share| format!("{:.1}%", 100.0 * share));
        let (name, added, radius) = (
            fit.link.escape_debug().to_string(),
            1e3 * fit.added_distance,
            1e3 * fit.capsule_radius,
        );
        note(format_args!(
            "{name:width$}  {:6}  {:8}  {added:10.2}  {volume:>12}  {radius:19.1}",
            fit.shapes, fit.vertices
        ));
    }
}

fn joint_names<'r>(robot: &Robot<'r>) -> Vec<&'r str> {
    robot.joints().map(|(name, _)| name).collect()
}

fn positions(row: &[f64]) -> Vec<f32> {
    row.iter().map(|&position| position as f32).collect()
}

fn pose(robot: &Robot, text: Option<&str>) -> Result<Vec<f32>> {
    let names = joint_names(robot);
    let mut pose: Vec<_> =
        robot.joints().map(|(_, limits)| 0f32.clamp(*limits.start(), *limits.end())).collect();
    match text {
        None => {}
        Some(file) if file.to_lowercase().ends_with(".csv") => {
            let mut table = Table::open(file.as_ref(), &names)?;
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

impl Check {
    fn run(self) -> Result<()> {
        self.output.ending(&["csv"])?;
        self.output.spare([&self.joints])?;
        let model = self.model.load(&self.output, |_| ())?;
        let robot = model.robot()?;
        let obstacles = match &self.scene {
            Some(path) => self.scene_options.read(path, &self.output)?,
            None => SceneFile::new(),
        };
        let mut excused = Vec::new();
        for [link, body] in &self.excuse {
            let link =
                robot.link(link).with_context(|| format!("--excuse: there is no link {link:?}"))?;
            let before = excused.len();
            let named = obstacles
                .world()
                .bodies()
                .filter(|(handle, _)| Label::of(&obstacles, *handle).is(body));
            excused.extend(named.map(|(handle, _)| [Item::Link(link), Item::Obstacle(handle)]));
            anyhow::ensure!(excused.len() > before, "--excuse: there is no body {body:?}");
        }
        let scope = Scope::itself().and_obstacles(obstacles.world()).excusing(&excused);
        let label = |item| match item {
            Item::Obstacle(body) => Label::for_csv(&obstacles, body),
            Item::Link(link) => Label::Name(csv_text(robot.link_name(link).unwrap_or_default())),
            other => unreachable!("the command attaches nothing, and got {other:?}"),
        };

        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let mut checker = Checker::new(&robot, &mut storage)?;
        let mut table = Table::open(&self.joints, &joint_names(&robot))?;
        self.output.write(|out| {
            let mut rows = csv_writer(out, &["clearance", "link_a", "link_b"])?;
            while let Some(joints) = table.next_row()?.map(positions) {
                match checker.clearance(&joints, &scope).map_err(|error| table.fault(error))? {
                    Some(nearest) => rows.serialize((
                        nearest.separation.lower,
                        label(nearest.pair[0]),
                        label(nearest.pair[1]),
                    ))?,
                    None => rows.serialize((f32::INFINITY, "", ""))?,
                }
            }
            Ok(rows.flush()?)
        })
    }
}
