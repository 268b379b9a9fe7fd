//! Sensors, as generators of rays.

mod limits;
mod optics;
mod view;

pub use optics::Pattern;
pub(crate) use optics::Pinhole;
pub use view::{Sweep, View};

use core::f32::consts::{FRAC_PI_2, PI, TAU};
use core::ops::Range;

use crate::math::{Pose, SAFE_SQUARES, Vec3, sin_cos, sqrt};
use crate::{Error, Ray};
use optics::{Azimuths, Elevations, Optics};

/// The farthest that a pixel may be from a camera's axis, in focal lengths. Its square is then safe.
const STEEPEST_PIXEL: f32 = 1e9;

/// The widest grid of parallel rays: the largest size for which accuracy is promised.
const WIDEST_GRID: f32 = 1e30;

/// A lidar, a pinhole camera or a height scanner: a picture with one ray for each pixel.
///
/// It looks along its +X with +Z up. Pixels run row by row from the top left, and the middle of the
/// picture is straight ahead. Angles are in radians, and ranges are measured along each ray.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensor<'a> {
    optics: Optics<'a>,
    width: u32,
    height: u32,
    /// A band of rows starts this far down a whole picture of this height.
    first_row: u32,
    whole_height: u32,
    near: f32,
    reach: f32,
    /// A surface that is nearer than this is too near to measure.
    blind_zone: f32,
    /// The farthest depth that a camera measures. With one, the blind zone is a depth too.
    deepest: Option<f32>,
}

impl<'a> Sensor<'a> {
    /// The most columns, and the most rows: `f32` then still tells neighbouring rays apart.
    pub const MAX_SIDE: u32 = 1 << 20;
    /// The most rays in one picture, so that a ray's number fits any index.
    pub const MAX_RAYS: usize = 1 << 30;

    /// A lidar that turns a full circle, with rings evenly spaced from `highest` down to `lowest`.
    ///
    /// Its columns run clockwise as seen from above, from half a column left of straight behind.
    pub fn lidar(columns: u32, rings: u32, lowest: f32, highest: f32) -> Result<Self, Error> {
        require(is_elevation(lowest) && is_elevation(highest) && lowest <= highest)?;
        let (top, step) = match rings {
            0 | 1 => (0.5 * (lowest + highest), 0.0),
            _ => (highest, (highest - lowest) / (rings - 1) as f32),
        };
        Self::new(Optics::lidar(Elevations::Even { top, step }), columns, rings)
    }

    /// A lidar that turns a full circle, with one row for each elevation, in the order given.
    pub fn lidar_with_elevations(columns: u32, elevations: &'a [f32]) -> Result<Self, Error> {
        require(elevations.iter().copied().all(is_elevation))?;
        Self::new(Optics::lidar(Elevations::Listed(elevations)), columns, count(elevations))
    }

    /// A lidar with any pattern: one row, with a column for each direction, in the order of firing.
    pub fn from_directions(directions: &'a [Vec3]) -> Result<Self, Error> {
        for direction in directions {
            if !SAFE_SQUARES.contains(&direction.finite()?.length_squared()) {
                return Err(Error::ZeroDirection);
            }
        }
        Self::new(Optics::Listed(directions), count(directions), 1)
    }

    /// A pinhole camera with square pixels and a horizontal field of view below π.
    pub fn camera(width: u32, height: u32, field_of_view: f32) -> Result<Self, Error> {
        require(0.0 < field_of_view && field_of_view < PI)?;
        let (sin, cos) = sin_cos(0.5 * field_of_view);
        let pitch = [2.0 * sin / cos / width as f32; 2];
        let middle = [0.5 * width as f32, 0.5 * height as f32];
        Self::new(Optics::Pinhole { pitch, middle, depth: false }, width, height)
    }

    /// A pinhole camera from its focal lengths and principal point, in pixels. As in OpenCV and ROS,
    /// the middle of the top left pixel is at (0, 0).
    pub fn camera_with_intrinsics(
        width: u32,
        height: u32,
        [fx, fy]: [f32; 2],
        [cx, cy]: [f32; 2],
    ) -> Result<Self, Error> {
        for (side, focal, center) in [(width, fx, cx), (height, fy, cy)] {
            let steepest = (side as f32 + center.abs()) / focal;
            require(0.0 < steepest && steepest <= STEEPEST_PIXEL)?;
        }
        let (pitch, middle) = ([1.0 / fx, 1.0 / fy], [cx + 0.5, cy + 0.5]);
        Self::new(Optics::Pinhole { pitch, middle, depth: false }, width, height)
    }

    /// A height scanner: parallel rays along -Z, from a grid that is centred in its XY plane.
    ///
    /// The picture is a map with +X at the top and +Y on the left. `spacing` is the distance between
    /// columns, then between rows.
    pub fn grid(columns: u32, rows: u32, spacing: [f32; 2]) -> Result<Self, Error> {
        for (side, spacing) in [columns, rows].into_iter().zip(spacing) {
            require(0.0 < spacing && spacing * side as f32 <= WIDEST_GRID)?;
        }
        Self::new(Optics::Grid { spacing }, columns, rows)
    }

    /// Narrows a lidar's columns to an angle of up to a full circle, centred on straight ahead.
    pub fn with_field_of_view(self, angle: f32) -> Result<Self, Error> {
        require(0.0 < angle && angle <= TAU)?;
        self.with_columns(Azimuths::Centered { field_of_view: angle })
    }

    /// Points a lidar's column `i` at `first + i * step`, anticlockwise from +X as seen from above.
    /// These are the `angle_min` and `angle_increment` of a ROS `LaserScan`. Neither `first` nor the
    /// sum of the steps may pass two turns.
    pub fn with_azimuths(self, first: f32, step: f32) -> Result<Self, Error> {
        require(first.abs() <= 2.0 * TAU && (step * (self.width - 1) as f32).abs() <= 2.0 * TAU)?;
        self.with_columns(Azimuths::Stepped { first, step })
    }

    /// Turns each of a lidar's rows anticlockwise by an angle of its own, of up to a full circle.
    pub fn with_azimuth_offsets(mut self, angles: &'a [f32]) -> Result<Self, Error> {
        let Optics::Lidar { offsets, .. } = &mut self.optics else { return Err(Error::BadSensor) };
        require(count(angles) == self.whole_height)?;
        require(angles.iter().all(|angle| angle.abs() <= TAU))?;
        *offsets = angles;
        Ok(self)
    }

    /// Makes a camera's scans give depth along its axis in place of range. The limits of
    /// [`Self::with_range`], and the distance in a hit, are still measured along the ray.
    pub fn with_depth(mut self) -> Result<Self, Error> {
        let Optics::Pinhole { depth, .. } = &mut self.optics else { return Err(Error::BadSensor) };
        *depth = true;
        Ok(self)
    }

    /// Sets every ray's near limit and reach. By default they are zero and unlimited. What is nearer
    /// than `near` is not there for the sensor; see also [`Self::with_blind_zone`].
    pub fn with_range(self, near: f32, reach: f32) -> Result<Self, Error> {
        let ray = Ray::new(Vec3::ZERO, Vec3::X, reach)?.with_near(near)?;
        Ok(Self { near: ray.near, reach: ray.reach, ..self })
    }

    /// A band of this sensor's rows as a sensor of its own, to scan a large picture piece by piece.
    pub fn rows(&self, rows: Range<u32>) -> Result<Self, Error> {
        require(!rows.is_empty() && rows.end <= self.height)?;
        Ok(Self { first_row: self.first_row + rows.start, height: rows.end - rows.start, ..*self })
    }

    /// Every ray's near limit and reach.
    pub const fn range(&self) -> [f32; 2] {
        [self.near, self.reach]
    }

    /// The number of columns.
    pub const fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub const fn height(&self) -> u32 {
        self.height
    }

    /// The number of rays: the width times the height.
    pub const fn ray_count(&self) -> usize {
        self.width as usize * self.height as usize
    }

    /// When a pixel's ray is fired, as a share of the sweep from 0 to just under 1. A camera takes
    /// its rows in turn, as a rolling shutter does, and any other sensor its columns.
    #[inline]
    pub fn time(&self, column: u32, row: u32) -> f32 {
        match self.optics {
            Optics::Pinhole { .. } => {
                (self.first_row as f32 + row as f32) / self.whole_height as f32
            }
            _ => column as f32 / self.width as f32,
        }
    }

    /// The ray through the middle of one pixel, for a sensor at `pose`.
    pub fn ray(&self, pose: Pose, column: u32, row: u32) -> Result<Ray, Error> {
        require(column < self.width && row < self.height)?;
        Ok(self.fire(&Sweep::still(pose), column, row, self.row(row)))
    }

    /// Every ray, row by row, for a sensor at `pose`.
    pub fn rays(&self, pose: Pose) -> impl Iterator<Item = Ray> + use<'a> {
        self.rays_over(Sweep::still(pose))
    }

    /// Every ray of a view, row by row, each from where the sensor is at its [time](Self::time).
    pub fn view_rays(&self, view: &View) -> impl Iterator<Item = Ray> + use<'a> {
        self.rays_over(Sweep::of(view))
    }

    fn rays_over(&self, sweep: Sweep) -> impl Iterator<Item = Ray> + use<'a> {
        let sensor = *self;
        (0..sensor.height).flat_map(move |row| {
            let parts = sensor.row(row);
            (0..sensor.width).map(move |column| sensor.fire(&sweep, column, row, parts))
        })
    }

    /// The ray of one pixel, given its row's parts.
    #[inline]
    pub(crate) fn fire(&self, sweep: &Sweep, column: u32, row: u32, parts: [f32; 3]) -> Ray {
        let pattern = self.pattern();
        let local = match pattern {
            Pattern::Listed(directions) => *directions.get(column as usize).unwrap_or(&Vec3::X),
            Pattern::Crossed | Pattern::Parallel => pattern.combine(self.column(column), parts),
        };
        let time = self.time(column, row);
        let (origin, along) = match pattern {
            Pattern::Parallel => {
                (sweep.origin(time) + sweep.vector(local, time), sweep.vector(-Vec3::Z, time))
            }
            _ => (sweep.origin(time), sweep.vector(local, time)),
        };
        let direction = along * (1.0 / sqrt(along.length_squared()));
        Ray { origin, direction, near: self.near, reach: self.reach }
    }

    fn with_columns(mut self, columns: Azimuths) -> Result<Self, Error> {
        let Optics::Lidar { azimuths, .. } = &mut self.optics else { return Err(Error::BadSensor) };
        *azimuths = columns;
        Ok(self)
    }

    fn new(optics: Optics<'a>, width: u32, height: u32) -> Result<Self, Error> {
        if width == 0 || height == 0 {
            Err(Error::BadSensor)
        } else if width.max(height) > Self::MAX_SIDE {
            Err(Error::TooMany { limit: Self::MAX_SIDE as usize })
        } else if u64::from(width) * u64::from(height) > Self::MAX_RAYS as u64 {
            Err(Error::TooMany { limit: Self::MAX_RAYS })
        } else {
            let whole_height = height;
            Ok(Self {
                optics,
                width,
                height,
                first_row: 0,
                whole_height,
                near: 0.0,
                reach: f32::MAX,
                blind_zone: 0.0,
                deepest: None,
            })
        }
    }
}

fn require(holds: bool) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::BadSensor) }
}

fn count<T>(items: &[T]) -> u32 {
    items.len().try_into().unwrap_or(u32::MAX)
}

fn is_elevation(angle: f32) -> bool {
    angle.abs() <= FRAC_PI_2
}
