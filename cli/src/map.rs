//! `standoff map`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use standoff_core::{Body, Pose, Quat, Sensing, Space, VoxelMap};
use standoff_import::view::Up;
use standoff_import::{Raster, SceneFile, SceneReader, read_raster, read_sensor};

use crate::origin::Origin;
use crate::output::Output;
use crate::scan::{self, Setup, poses};
use crate::{bake, input, report, values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Unknown {
    Occupied,
    Free,
}

#[derive(clap::Args, Debug)]
#[command(
    after_help = "The output is a model file (.standoff, .rs or .h), which is a scene to every command, or a picture of the occupied cells (.png); map.standoff by default."
)]
pub struct Map {
    /// A camera's depths or a lidar's ranges (.png or .npy). A file may hold several pictures, one below another
    #[arg(required = true)]
    pictures: Vec<PathBuf>,
    /// A JSON file that describes the sensor
    #[arg(long, value_name = "FILE")]
    sensor_file: PathBuf,
    /// The sensor's pose for each picture, as `scan` takes them
    #[arg(long, value_name = "FILE")]
    poses: PathBuf,
    /// The poses are of the optical frame, with +Z ahead and +Y down
    #[arg(long)]
    optical: bool,
    /// The map's lowest corner
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    min: [f64; 3],
    /// The map's highest corner
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    max: [f64; 3],
    /// The side of a cell
    #[arg(long, value_name = "D", default_value = "0.01", value_parser = values::positive)]
    cell: f32,
    /// The most that a reading is too long by
    #[arg(long, value_name = "D", default_value = "0.005", value_parser = values::distance)]
    error: f32,
    /// The share of each reading that is added to --error
    #[arg(long, value_name = "SHARE", default_value = "0.01", value_parser = values::distance)]
    relative_error: f32,
    /// The steps of a picture of whole numbers for each unit of length
    #[arg(long, default_value = "1000", value_parser = values::positive)]
    depth_scale: f32,
    /// The robot in the pictures, as `robot scene` writes it. It marks no cell, and the space round it is declared free
    #[arg(long, value_name = "SCENE")]
    robot: Option<PathBuf>,
    /// How far round --robot the space is declared free
    #[arg(long, value_name = "D", default_value = "0.05", value_parser = values::distance)]
    padding: f32,
    /// What unseen space counts as in a model file
    #[arg(long, value_enum, default_value_t = Unknown::Occupied)]
    unknown: Unknown,
    /// Where a .png is seen from [default: above and in front]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    at: Option<[f64; 3]>,
    /// The point in the middle of a .png
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    look_at: Option<[f64; 3]>,
    #[command(flatten)]
    output: Output,
}

impl Map {
    pub fn run(self) -> Result<()> {
        let output = self.output.or_file("map.standoff");
        let is_picture = output.ending(&["standoff", "rs", "h", "png"])? == "png";
        output.spare(self.pictures.iter().chain([&self.sensor_file, &self.poses]))?;
        let map = self.build(self.read_robot(&output)?.as_ref())?;
        let is_free = is_picture || self.unknown == Unknown::Free;
        let shape = map.shared_shape(if is_free { Space::Free } else { Space::Occupied });
        let mut scene = SceneFile::new();
        scene.add(Some("map"), Body::new(shape, Pose::IDENTITY))?;
        if is_picture {
            let middle = map.bounds().center().to_array().map(f64::from);
            let look_at = self.look_at.or(self.at.map(|_| middle));
            scan::picture(
                [scene.world(); 2],
                &[],
                (&Setup::camera(self.at, look_at), Origin::NONE),
                &output,
            )?;
        } else {
            bake::write_model(&scene.bake()?, &output)?;
        }
        if self.output.path().is_none() {
            report::note("wrote map.standoff");
        }
        Ok(())
    }

    fn read_robot(&self, output: &Output) -> Result<Option<SceneFile>> {
        let Some(path) = &self.robot else { return Ok(None) };
        let mut reader = SceneReader::new("");
        let mut robot = reader.read(path)?;
        output.spare(reader.files())?;
        report::warnings(reader.warnings());
        input::fill(&mut robot, path)?;
        Ok(Some(robot))
    }

    fn build(&self, robot: Option<&SceneFile>) -> Result<VoxelMap<'static>> {
        let file = read_sensor(&self.sensor_file)?;
        // Only a camera has an axis, and any other sensor keeps its ranges.
        let sensor = file.sensor().with_depth().unwrap_or(file.sensor());
        let poses = poses::read(&self.poses, Up::Z, Origin::NONE)?;
        let turn = if self.optical { Quat::new(0.5, -0.5, 0.5, 0.5)? } else { Quat::IDENTITY };
        let [min, max] = [self.min, self.max].map(|corner| Origin::NONE.subtract(corner));
        let mut map = VoxelMap::new(min, max, self.cell).context("--min, --max and --cell")?;
        let mut sensing = Sensing::new(self.error)?.with_relative_error(self.relative_error)?;
        if let Some(robot) = robot {
            map.declare_free(robot.world(), self.padding)?;
            sensing = sensing.without(robot.world(), self.cell)?;
        }
        let (bar, mut count) = (report::bar("mapping", poses.len() as u64), 0);
        for path in &self.pictures {
            let Raster { mut values, columns, is_whole, .. } = read_raster(path)?;
            ensure!(
                columns == sensor.width() as usize
                    && values.len().is_multiple_of(sensor.ray_count()),
                "{}: it is {columns}x{}, and the sensor is {}x{}",
                path.display(),
                values.len() / columns.max(1),
                sensor.width(),
                sensor.height()
            );
            for value in values.iter_mut().filter(|_| is_whole) {
                // Many cameras mark a pixel that has no reading with the largest number.
                *value =
                    if *value == f32::from(u16::MAX) { 0.0 } else { *value / self.depth_scale };
            }
            for picture in values.chunks(sensor.ray_count()) {
                if let Some(pose) = poses.get(count) {
                    let pose = Pose::new(pose.position(), pose.rotation() * turn)?;
                    map.add_scan(picture, &sensor, pose, &sensing)
                        .with_context(|| path.display().to_string())?;
                }
                count += 1;
                bar.inc(1);
            }
        }
        ensure!(
            count == poses.len(),
            "each picture needs a pose, and there are {count} against {}",
            poses.len()
        );
        Ok(map)
    }
}
