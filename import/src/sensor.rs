//! A sensor described in JSON.

use std::path::Path;

use serde::{Deserialize, Serialize};
use standoff_core::{Error, Sensor, Vec3};

use crate::{ImportError, text};

/// The version that this release reads.
const VERSION: u32 = 1;

/// A sensor file that has been read and checked. It owns the tables that its [`Sensor`] borrows.
///
/// ```
/// let json = r#"{"version": 1, "sensor": "lidar", "columns": 512, "elevations": [2, 0, -2]}"#;
/// assert_eq!(standoff_import::SensorFile::parse(json)?.sensor().ray_count(), 512 * 3);
/// # Ok::<(), standoff_import::ImportError>(())
/// ```
#[derive(Clone, Debug)]
pub struct SensorFile {
    keys: Keys,
    tables: Tables,
}

/// Reads a sensor file.
pub fn read_sensor(path: impl AsRef<Path>) -> Result<SensorFile, ImportError> {
    let read = |path| SensorFile::parse(&text::decode(&text::read_document(path)?)?);
    read(path.as_ref()).map_err(|error| error.in_file(path.as_ref()))
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Lidar,
    Camera,
    Directions,
    Grid,
}

/// The file as it is spelt. Angles are in degrees.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a sensor such as {\"version\": 1, \"sensor\": \"lidar\", …}"
)]
struct Keys {
    version: u32,
    sensor: Kind,
    near: Option<f32>,
    range: Option<f32>,
    blind_zone: Option<f32>,
    depth_limits: Option<[f32; 2]>,
    columns: Option<u32>,
    rows: Option<u32>,
    fov: Option<f32>,
    elevation: Option<[f32; 2]>,
    elevations: Option<Vec<f32>>,
    azimuth_offsets: Option<Vec<f32>>,
    first_azimuth: Option<f32>,
    azimuth_step: Option<f32>,
    fx: Option<f32>,
    fy: Option<f32>,
    cx: Option<f32>,
    cy: Option<f32>,
    depth: Option<bool>,
    directions: Option<Vec<[f32; 3]>>,
    spacing: Option<[f32; 2]>,
}

/// The lists of [`Keys`], in the form that core takes.
#[derive(Clone, Debug)]
struct Tables {
    elevations: Vec<f32>,
    offsets: Vec<f32>,
    directions: Vec<Vec3>,
}

impl SensorFile {
    /// Reads the text of a sensor file.
    pub fn parse(json: &str) -> Result<Self, ImportError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        // A later version may have other keys, so it is named before those are.
        if let Ok(Versioned { version }) = serde_json::from_str(json)
            && version != VERSION
        {
            return Err(ImportError::new(format!(
                "this is version {version}, and only version {VERSION} can be read"
            )));
        }
        let keys: Keys = serde_json::from_str(json).map_err(ImportError::new)?;
        keys.refuse_unused()?;
        let radians = |list: &Option<Vec<f32>>| {
            list.iter().flatten().map(|angle| angle.to_radians()).collect()
        };
        let tables = Tables {
            elevations: radians(&keys.elevations),
            offsets: radians(&keys.azimuth_offsets),
            directions: keys
                .directions
                .iter()
                .flatten()
                .map(|&direction| direction.into())
                .collect(),
        };
        let file = Self { keys, tables };
        file.build()?;
        Ok(file)
    }

    /// The sensor.
    pub fn sensor(&self) -> Sensor<'_> {
        self.build().expect("it was built once when the file was read")
    }

    fn build(&self) -> Result<Sensor<'_>, ImportError> {
        let keys = &self.keys;
        let sensor = match keys.sensor {
            Kind::Lidar => self.lidar()?,
            Kind::Camera => self.camera()?,
            Kind::Directions => Sensor::from_directions(&self.tables.directions)
                .map_err(blame("`directions` needs at least one direction"))?,
            Kind::Grid => Sensor::grid(
                need(keys.columns, "columns")?,
                need(keys.rows, "rows")?,
                need(keys.spacing, "spacing")?,
            )
            .map_err(blame("`columns`, `rows` and `spacing` must be above zero"))?,
        };
        let limits = sensor.with_range(keys.near.unwrap_or(0.0), keys.range.unwrap_or(f32::MAX));
        let sensor =
            limits.map_err(|_| ImportError::new("`near` must lie between zero and `range`"))?;
        match (keys.blind_zone, keys.depth_limits) {
            (None, None) => Ok(sensor),
            (Some(zone), None) => {
                sensor.with_blind_zone(zone).map_err(|_| "`blind_zone` must not be negative")
            }
            (None, Some([nearest, farthest])) => sensor
                .with_depth_limits(nearest, farthest)
                .map_err(|_| "`depth_limits` are two depths from zero up, the nearer first"),
            _ => Err("give either `blind_zone` or `depth_limits`"),
        }
        .map_err(ImportError::new)
    }

    fn lidar(&self) -> Result<Sensor<'_>, ImportError> {
        let (keys, Tables { elevations, offsets, .. }) = (&self.keys, &self.tables);
        let columns = need(keys.columns, "columns")?;
        let lidar = match (keys.elevation, &keys.elevations) {
            (Some([low, high]), None) => Sensor::lidar(
                columns,
                need(keys.rows, "rows")?,
                low.to_radians(),
                high.to_radians(),
            ),
            (None, Some(listed)) if keys.rows.is_none_or(|rows| rows as usize == listed.len()) => {
                Sensor::lidar_with_elevations(columns, elevations)
            }
            (None, Some(listed)) => {
                return Err(ImportError::new(format!(
                    "`rows` is not the {} that `elevations` has",
                    listed.len()
                )));
            }
            _ => {
                return Err(ImportError::new(
                    "give either `elevation` and `rows`, or `elevations`",
                ));
            }
        };
        let lidar = lidar.map_err(blame(
            "a lidar needs a column, a row, and elevations from -90 up to 90 degrees",
        ))?;
        let lidar = match (keys.fov, keys.first_azimuth, keys.azimuth_step) {
            (fov, None, None) => lidar
                .with_field_of_view(fov.unwrap_or(360.0).to_radians())
                .map_err(blame("`fov` must be above 0 and at most 360"))?,
            (None, Some(first), Some(step)) => {
                lidar.with_azimuths(first.to_radians(), step.to_radians()).map_err(blame(
                    "`first_azimuth`, and `azimuth_step` over all columns, must be within 720",
                ))?
            }
            _ => {
                return Err(ImportError::new(
                    "give either `fov`, or `first_azimuth` and `azimuth_step`",
                ));
            }
        };
        match keys.azimuth_offsets {
            Some(_) => lidar
                .with_azimuth_offsets(offsets)
                .map_err(blame("`azimuth_offsets` needs one angle within 360 for each row")),
            None => Ok(lidar),
        }
    }

    fn camera(&self) -> Result<Sensor<'_>, ImportError> {
        let Keys { columns, rows, fov, fx, fy, cx, cy, depth, .. } = self.keys;
        let (width, height) = (need(columns, "columns")?, need(rows, "rows")?);
        let camera = match (fov, [fx, fy, cx, cy]) {
            (Some(fov), [None, None, None, None]) => {
                Sensor::camera(width, height, fov.to_radians())
            }
            (None, [Some(fx), Some(fy), Some(cx), Some(cy)]) => {
                Sensor::camera_with_intrinsics(width, height, [fx, fy], [cx, cy])
            }
            _ => {
                return Err(ImportError::new(
                    "give either `fov`, or all of `fx`, `fy`, `cx` and `cy`",
                ));
            }
        };
        let camera = camera.map_err(blame(
            "a camera needs a pixel, and `fov` below 180 or `fx` and `fy` above zero",
        ))?;
        Ok(if depth == Some(true) { camera.with_depth()? } else { camera })
    }
}

impl Keys {
    /// Refuses a key that belongs to another kind of sensor.
    fn refuse_unused(&self) -> Result<(), ImportError> {
        let own: &[_] = match self.sensor {
            Kind::Lidar => &[
                "columns",
                "rows",
                "fov",
                "elevation",
                "elevations",
                "azimuth_offsets",
                "first_azimuth",
                "azimuth_step",
            ],
            Kind::Camera => {
                &["columns", "rows", "fov", "fx", "fy", "cx", "cy", "depth", "depth_limits"]
            }
            Kind::Directions => &["directions"],
            Kind::Grid => &["columns", "rows", "spacing"],
        };
        let spelt = serde_json::to_value(self).map_err(ImportError::new)?;
        let mut given =
            spelt.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        match given.find(|(key, _)| {
            !["version", "sensor", "near", "range", "blind_zone"]
                .iter()
                .chain(own)
                .any(|own| own == key)
        }) {
            Some((key, _)) => Err(ImportError::new(format!(
                "`{key}` has no use in a sensor of the kind {}",
                spelt["sensor"]
            ))),
            None => Ok(()),
        }
    }
}

fn need<T>(value: Option<T>, key: &str) -> Result<T, ImportError> {
    value.ok_or_else(|| ImportError::new(format!("this sensor needs `{key}`")))
}

/// Says `cause` in place of core's general refusal.
fn blame(cause: &'static str) -> impl Fn(Error) -> ImportError {
    move |error| if error == Error::BadSensor { ImportError::new(cause) } else { error.into() }
}
