//! The options that say how to read a robot and fit it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use standoff_core::Pose;
use standoff_core::robot::Robot;
use standoff_import::ModelFile;
use standoff_import::robot::{Report, RobotModel, RobotReader};

use crate::output::Output;
use crate::report::{bar, note};
use crate::values::{self, two_names};

/// The progress bar's length.
const STEPS: f32 = 1000.0;

#[derive(clap::Args, Debug, Default)]
pub struct ModelOptions {
    /// The robot's URDF with any xacro already expanded, its MJCF, or its model file
    urdf: PathBuf,
    /// An SRDF that lists the pairs of links to leave out
    #[arg(long, value_name = "FILE")]
    srdf: Option<PathBuf>,
    /// A package, or a folder of packages, for package:// meshes; may be repeated
    #[arg(long, value_name = "FOLDER")]
    package_path: Vec<PathBuf>,
    /// Fit the model into this much flash, such as 65536 or 64K
    /// [default: what one hull for each mesh takes, held between 16K and 128K]
    #[arg(long, value_name = "BYTES", value_parser = values::bytes, conflicts_with = "tolerance")]
    flash: Option<usize>,
    /// Cut the meshes into pieces until none stands farther than this from its mesh
    #[arg(long, value_name = "D", allow_hyphen_values = true, value_parser = values::positive)]
    tolerance: Option<f32>,
    /// Cap each hull's vertices (8 or more), growing it so that it still holds its mesh.
    /// Without --flash or --tolerance, each mesh is then one hull
    #[arg(long, value_name = "N")]
    max_vertices: Option<usize>,
    /// Use the meshes themselves, and fit nothing
    #[arg(long, conflicts_with_all = ["flash", "tolerance", "max_vertices"])]
    exact: bool,
    /// Check links that have no collision shape by their visuals
    #[arg(long)]
    visuals: bool,
    /// Let the planar or floating joint at the root take positions. `check` does so whenever it finds their columns
    #[arg(long)]
    mobile_base: bool,
    /// Check this pair of links in any case; may be repeated
    #[arg(long, value_name = "A,B", value_parser = two_names)]
    enable: Vec<[String; 2]>,
    /// Leave this pair of links out; may be repeated
    #[arg(long, value_name = "A,B", value_parser = two_names)]
    disable: Vec<[String; 2]>,
    /// List every finding, every pair that is left out, and each link's fit
    #[arg(long)]
    full_report: bool,
    /// Fail if there is any warning about the robot
    #[arg(long)]
    strict: bool,
}

pub enum Loaded {
    Urdf(Box<RobotModel>),
    File(ModelFile),
}

impl Loaded {
    pub fn file(&self) -> &ModelFile {
        match self {
            Self::Urdf(model) => model.model_file(),
            Self::File(file) => file,
        }
    }

    /// Where the base stands by default. `robot` is this one, perhaps with a base that takes positions.
    pub fn base_pose(&self, robot: &Robot) -> Pose {
        let first_joint = |robot: &Robot| robot.joints().next().map(|it| it.0.to_owned());
        match self {
            Self::Urdf(model) if first_joint(robot) != first_joint(&model.robot()) => {
                Pose::IDENTITY
            }
            _ => self.file().base_pose(),
        }
    }

    pub fn robot(&self) -> Result<Robot<'_>> {
        Ok(match self {
            Self::Urdf(model) => model.robot(),
            Self::File(file) => file.robot()?,
        })
    }
}

impl ModelOptions {
    /// A robot's file, with no options but the folders of packages that this one has.
    pub fn for_file(&self, file: &std::path::Path) -> Self {
        Self { urdf: file.into(), package_path: self.package_path.clone(), ..Self::default() }
    }

    /// Opens a model file, or fits a URDF and reports on it. It fails if `output` is one of its files.
    pub fn load(&self, output: &Output) -> Result<Loaded> {
        let (loaded, report) = if ModelFile::is_named_like_one(&self.urdf) {
            let file = self.open(output)?;
            let report =
                Report::of_robot(&file.robot().with_context(|| self.urdf.display().to_string())?);
            (Loaded::File(file), report)
        } else {
            let bar = bar("fitting the robot", STEPS as u64);
            let model = self
                .reader()?
                .read_with_progress(&self.urdf, |share| bar.set_position((share * STEPS) as u64))?;
            output.spare(model.files())?;
            let report = Report::of_model(&model)?;
            (Loaded::Urdf(Box::new(model)), report)
        };
        report.lines(self.full_report).for_each(note);
        ensure!(
            !(self.strict && report.has_warnings()),
            "--strict allows no warning about the robot"
        );
        Ok(loaded)
    }

    fn open(&self, output: &Output) -> Result<ModelFile> {
        let refits = self.flash.or(self.max_vertices).is_some()
            || self.tolerance.is_some()
            || self.exact
            || self.visuals
            || self.mobile_base;
        let chooses_pairs =
            self.srdf.is_some() || !self.enable.is_empty() || !self.disable.is_empty();
        ensure!(
            !refits && !chooses_pairs,
            "a model file's shapes and pairs are fixed: to change them, give the URDF"
        );
        output.spare([&self.urdf])?;
        Ok(ModelFile::read(&self.urdf)?)
    }

    fn reader(&self) -> Result<RobotReader> {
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
        reader = self.flash.into_iter().fold(reader, RobotReader::with_flash);
        reader = self.tolerance.into_iter().fold(reader, RobotReader::with_tolerance);
        reader = self.max_vertices.into_iter().fold(reader, RobotReader::with_max_vertices);
        if self.exact {
            reader = reader.exact();
        }
        if self.mobile_base {
            reader = reader.with_mobile_base();
        }
        if self.visuals {
            reader = reader.with_visuals();
        }
        reader = self.enable.iter().fold(reader, |reader, [a, b]| reader.enabling(a, b));
        Ok(self.disable.iter().fold(reader, |reader, [a, b]| reader.disabling(a, b)))
    }
}
