//! The sensor and its poses, from the options.

use std::f32::consts::FRAC_PI_2;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use standoff_core::{Pose, Quat, Scene, Sensor, Vec3};
use standoff_import::SensorFile;
use standoff_import::view::{Up, free_spot, overview};

use super::poses;
use crate::origin::Origin;
use crate::{report, values};

/// With these sizes and angles, in degrees, pixels are square.
const LIDAR_SIZE: [u32; 2] = [2048, 512];
const LIDAR_ELEVATION: [f32; 2] = [-45.0, 45.0];
const CAMERA_SIZE: [u32; 2] = [1600, 1000];

/// A long lens flatters a view of everything; a wide one suits a place that the user chose.
const OVERVIEW_FOV: f32 = 35.0;
const CAMERA_FOV: f32 = 70.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    Lidar,
    Camera,
}

#[derive(clap::Args, Debug)]
pub struct Setup {
    /// [default: a camera for a view from outside or with --look-at, else a lidar]
    #[arg(long, value_enum)]
    sensor: Option<Kind>,
    /// A JSON file that describes the sensor: any lidar, a calibrated camera or a height scanner
    #[arg(long, value_name = "FILE", conflicts_with_all = ["sensor", "size", "fov", "elevation", "rings"])]
    pub sensor_file: Option<PathBuf>,
    /// Where the sensor is [default: in the open if the scene is a room, else outside it]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    at: Option<[f64; 3]>,
    /// The point in the middle of the picture [default: straight along +X]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    look_at: Option<[f64; 3]>,
    /// A quaternion that turns the sensor from upright and looking along +X
    #[arg(long, value_name = "X,Y,Z,W", allow_hyphen_values = true, value_parser = values::rotation)]
    #[arg(requires = "at", conflicts_with = "look_at")]
    rotation: Option<Quat>,
    /// Scan from each row of a CSV or .npy: x,y,z, and optionally qx,qy,qz,qw or roll,pitch,yaw
    #[arg(long, value_name = "FILE", conflicts_with_all = ["at", "look_at", "rotation"])]
    pub poses: Option<PathBuf>,
    /// Which axis points up: y or z
    #[arg(long, value_name = "AXIS", default_value = "z", value_parser = values::up)]
    pub up: Up,
    /// The resolution [default: 2048x512 for a lidar, 1600x1000 for a camera]
    #[arg(long, visible_alias = "resolution", value_name = "COLUMNSxROWS", value_parser = values::size)]
    size: Option<[u32; 2]>,
    /// The horizontal field of view [default: 360 for a lidar, 70 for a camera]
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true, value_parser = values::positive)]
    fov: Option<f32>,
    /// A lidar's lowest and highest ring, in degrees [default: -45,45]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = values::numbers::<2>)]
    elevation: Option<[f32; 2]>,
    /// The elevation of each of a lidar's rows, in place of even rings
    #[arg(long, value_name = "DEGREES,…", allow_hyphen_values = true, value_parser = radians)]
    #[arg(value_delimiter = ',', conflicts_with = "elevation")]
    rings: Vec<f32>,
    /// The nearest distance that the sensor sees [default: 0]
    #[arg(long, allow_hyphen_values = true, value_parser = values::distance)]
    near: Option<f32>,
    /// The farthest distance that the sensor sees [default: unlimited]
    #[arg(long, allow_hyphen_values = true, value_parser = values::reach)]
    range: Option<f32>,
}

fn radians(degrees: &str) -> Result<f32> {
    values::number(degrees).map(f32::to_radians)
}

impl Setup {
    /// A camera, with the defaults for all else.
    pub fn camera(at: Option<[f64; 3]>, look_at: Option<[f64; 3]>) -> Self {
        Self {
            sensor: Some(Kind::Camera),
            sensor_file: None,
            at,
            look_at,
            rotation: None,
            poses: None,
            up: Up::Z,
            size: None,
            fov: None,
            elevation: None,
            rings: Vec::new(),
            near: None,
            range: None,
        }
    }

    /// `file` is what `--sensor-file` holds.
    pub fn resolve<'s>(
        &'s self,
        file: Option<&'s SensorFile>,
        scene: &Scene,
        origin: Origin,
    ) -> Result<(Sensor<'s>, Vec<Pose>)> {
        let kind = self.sensor.or(self.has_rings().then_some(Kind::Lidar));
        let sensor = |usual, fov| match file {
            Some(file) => self.limited(file.sensor()),
            None => self.limited(self.sensor(kind.unwrap_or(usual), fov)?),
        };
        if let Some(path) = &self.poses {
            return Ok((sensor(Kind::Lidar, CAMERA_FOV)?, poses::read(path, self.up, origin)?));
        }
        let [at, look_at] = [self.at, self.look_at].map(|point| Some(origin.subtract(point?)));
        let (usual, fov, position, rotation) = match at.or_else(|| free_spot(scene, self.up)) {
            Some(at) => {
                let rotation = self.rotation.unwrap_or_default() * self.up.looking(Vec3::X)?;
                (
                    if self.look_at.is_some() { Kind::Camera } else { Kind::Lidar },
                    CAMERA_FOV,
                    at,
                    rotation,
                )
            }
            None => {
                let [width, height] = self.size.unwrap_or(CAMERA_SIZE).map(|side| side as f32);
                let fov = self.fov.filter(|_| kind != Some(Kind::Lidar)).unwrap_or(OVERVIEW_FOV);
                let slope = (0.5 * fov.to_radians()).tan();
                let pose = overview(scene, self.up, [slope, slope * height / width]);
                let pose = pose.context("no viewpoint takes in the scene: give --at")?;
                (Kind::Camera, OVERVIEW_FOV, pose.position(), pose.rotation())
            }
        };
        let rotation = match look_at {
            Some(target) => self.up.looking(target - position).context("--look-at")?,
            None => rotation,
        };
        let sensor = sensor(usual, fov)?;
        if self.at.is_none() {
            let [x, y, z] = origin.add_back(position);
            report::note(format_args!("scanning from --at {x},{y},{z}"));
        }
        Ok((sensor, vec![Pose::new(position, rotation)?]))
    }

    fn has_rings(&self) -> bool {
        self.elevation.is_some() || !self.rings.is_empty()
    }

    fn sensor(&self, kind: Kind, camera_fov: f32) -> Result<Sensor<'_>> {
        let too_large = |_| {
            let (side, rays) = (Sensor::MAX_SIDE, Sensor::MAX_RAYS);
            anyhow!("--size is too large: the limits are {side} a side and {rays} rays in all")
        };
        Ok(match kind {
            Kind::Camera => {
                ensure!(!self.has_rings(), "--elevation and --rings are for a lidar");
                let ([width, height], fov) =
                    (self.size.unwrap_or(CAMERA_SIZE), self.fov.unwrap_or(camera_fov));
                ensure!(fov < 180.0, "a camera's --fov must be below 180");
                Sensor::camera(width, height, fov.to_radians()).map_err(too_large)?
            }
            Kind::Lidar => {
                let [columns, rows] = self.size.unwrap_or(LIDAR_SIZE);
                let [low, high] = self.elevation.unwrap_or(LIDAR_ELEVATION).map(f32::to_radians);
                let upright =
                    self.rings.iter().chain([&low, &high]).all(|angle| angle.abs() <= FRAC_PI_2);
                ensure!(upright && low <= high, "elevations run from -90 up to 90 degrees");
                let lidar = if self.rings.is_empty() {
                    Sensor::lidar(columns, rows, low, high)
                } else {
                    let agree = self.size.is_none() || rows as usize == self.rings.len();
                    ensure!(agree, "--size has {rows} rows, and --rings has {}", self.rings.len());
                    Sensor::lidar_with_elevations(columns, &self.rings)
                };
                let sweep = self.fov.unwrap_or(360.0).to_radians();
                lidar
                    .map_err(too_large)?
                    .with_field_of_view(sweep)
                    .context("a lidar's --fov is at most 360")?
            }
        })
    }

    /// Applies `--near` and `--range`, which take the place of a sensor file's.
    fn limited<'s>(&self, sensor: Sensor<'s>) -> Result<Sensor<'s>> {
        let own = sensor.ray(Pose::IDENTITY, 0, 0)?;
        let limited =
            sensor.with_range(self.near.unwrap_or(own.near()), self.range.unwrap_or(own.reach()));
        limited.context("--near is beyond --range")
    }
}
