//! Sensors, as generators of rays.

use core::f32::consts::{FRAC_PI_2, PI, TAU};
use core::ops::Range;

use crate::math::{Pose, Transform, Vec3, sin_cos, sqrt};
use crate::{Error, Ray};

/// A spinning lidar or a pinhole depth camera: a picture with one ray for each pixel.
///
/// It looks along its +X with +Z up. Pixels run row by row from the top left, and the middle of the
/// picture is straight ahead. Angles are in radians, and ranges are measured along each ray.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sensor<'a> {
    optics: Optics<'a>,
    width: u32,
    /// A band of rows starts this far down the whole picture.
    first_row: u32,
    height: u32,
    near: f32,
    reach: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Optics<'a> {
    Rings {
        top: f32,
        step: f32,
        sweep: f32,
    },
    Table {
        elevations: &'a [f32],
        sweep: f32,
    },
    /// `pitch` is a pixel's size on a plane one unit ahead.
    Pinhole {
        pitch: f32,
        middle_row: f32,
    },
}

impl<'a> Sensor<'a> {
    /// The most columns, and the most rows: `f32` then still tells neighbouring rays apart.
    pub const MAX_SIDE: u32 = 1 << 20;
    /// The most rays in one picture, so that a ray's number fits any index.
    pub const MAX_RAYS: usize = 1 << 30;

    /// A lidar that turns a full circle, with rings evenly spaced from `highest` down to `lowest`.
    pub fn lidar(columns: u32, rings: u32, lowest: f32, highest: f32) -> Result<Self, Error> {
        if !(is_elevation(lowest) && is_elevation(highest) && lowest <= highest) {
            return Err(Error::BadSensor);
        }
        let (top, step) = match rings {
            0 | 1 => (0.5 * (lowest + highest), 0.0),
            _ => (highest, (highest - lowest) / (rings - 1) as f32),
        };
        Self::new(Optics::Rings { top, step, sweep: TAU }, columns, rings)
    }

    /// A lidar that turns a full circle, with one row for each elevation, in the order given.
    pub fn lidar_with_elevations(columns: u32, elevations: &'a [f32]) -> Result<Self, Error> {
        if !elevations.iter().copied().all(is_elevation) {
            return Err(Error::BadSensor);
        }
        Self::new(
            Optics::Table { elevations, sweep: TAU },
            columns,
            elevations.len().try_into().unwrap_or(u32::MAX),
        )
    }

    /// A pinhole camera with square pixels and a horizontal field of view below π.
    pub fn camera(width: u32, height: u32, field_of_view: f32) -> Result<Self, Error> {
        if !(0.0 < field_of_view && field_of_view < PI) {
            return Err(Error::BadSensor);
        }
        let (sin, cos) = sin_cos(0.5 * field_of_view);
        let pitch = 2.0 * sin / cos / width as f32;
        Self::new(Optics::Pinhole { pitch, middle_row: 0.5 * height as f32 }, width, height)
    }

    /// Narrows a lidar's columns to an angle of up to a full circle, centred on straight ahead.
    pub fn with_field_of_view(mut self, angle: f32) -> Result<Self, Error> {
        match &mut self.optics {
            Optics::Rings { sweep, .. } | Optics::Table { sweep, .. }
                if 0.0 < angle && angle <= TAU =>
            {
                *sweep = angle
            }
            _ => return Err(Error::BadSensor),
        }
        Ok(self)
    }

    /// Sets every ray's near limit and reach. By default they are zero and unlimited.
    pub fn with_range(self, near: f32, reach: f32) -> Result<Self, Error> {
        let ray = Ray::new(Vec3::ZERO, Vec3::X, reach)?.with_near(near)?;
        Ok(Self { near: ray.near, reach: ray.reach, ..self })
    }

    /// A band of this sensor's rows as a sensor of its own, to scan a large picture piece by piece.
    pub fn rows(&self, rows: Range<u32>) -> Result<Self, Error> {
        if rows.is_empty() || rows.end > self.height {
            return Err(Error::BadSensor);
        }
        Ok(Self { first_row: self.first_row + rows.start, height: rows.end - rows.start, ..*self })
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

    /// The ray through the middle of one pixel, for a sensor at `pose`.
    pub fn ray(&self, pose: Pose, column: u32, row: u32) -> Result<Ray, Error> {
        if column >= self.width || row >= self.height {
            return Err(Error::BadSensor);
        }
        Ok(self.ray_from(&pose.transform(), self.column(column), self.row(row)))
    }

    /// Every ray, row by row, for a sensor at `pose`.
    pub fn rays(&self, pose: Pose) -> impl Iterator<Item = Ray> + use<'a> {
        let (sensor, frame) = (*self, pose.transform());
        let rows = (0..sensor.height).map(move |row| sensor.row(row));
        rows.flat_map(move |row| {
            (0..sensor.width).map(move |column| sensor.ray_from(&frame, sensor.column(column), row))
        })
    }

    /// A column's forward and leftward parts.
    pub(crate) fn column(&self, column: u32) -> [f32; 2] {
        let left_of_middle = 0.5 * self.width as f32 - (column as f32 + 0.5);
        match self.optics {
            Optics::Rings { sweep, .. } | Optics::Table { sweep, .. } => {
                cos_sin(left_of_middle * (sweep / self.width as f32))
            }
            Optics::Pinhole { pitch, .. } => [1.0, left_of_middle * pitch],
        }
    }

    /// A row's level and upward parts.
    pub(crate) fn row(&self, row: u32) -> [f32; 2] {
        let row = self.first_row + row;
        match self.optics {
            Optics::Rings { top, step, .. } => cos_sin(top - step * row as f32),
            Optics::Table { elevations, .. } => {
                cos_sin(elevations.get(row as usize).copied().unwrap_or(0.0))
            }
            Optics::Pinhole { pitch, middle_row } => {
                [1.0, (middle_row - (row as f32 + 0.5)) * pitch]
            }
        }
    }

    #[inline]
    pub(crate) fn ray_from(
        &self,
        frame: &Transform,
        [forward, left]: [f32; 2],
        [level, up]: [f32; 2],
    ) -> Ray {
        let along = frame.vector(Vec3::new(forward * level, left * level, up));
        let direction = along * (1.0 / sqrt(along.length_squared()));
        Ray { origin: frame.origin, direction, near: self.near, reach: self.reach }
    }

    fn new(optics: Optics<'a>, width: u32, height: u32) -> Result<Self, Error> {
        if width == 0 || height == 0 {
            Err(Error::BadSensor)
        } else if width.max(height) > Self::MAX_SIDE {
            Err(Error::TooMany { limit: Self::MAX_SIDE as usize })
        } else if u64::from(width) * u64::from(height) > Self::MAX_RAYS as u64 {
            Err(Error::TooMany { limit: Self::MAX_RAYS })
        } else {
            Ok(Self { optics, width, first_row: 0, height, near: 0.0, reach: f32::MAX })
        }
    }
}

fn is_elevation(angle: f32) -> bool {
    angle.abs() <= FRAC_PI_2
}

fn cos_sin(angle: f32) -> [f32; 2] {
    let (sin, cos) = sin_cos(angle);
    [cos, sin]
}
