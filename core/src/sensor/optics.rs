//! Where each pixel of a sensor looks, in the sensor's own frame.
//!
//! Most sensors are the product of their columns and their rows. Each column and each row has a few
//! *parts*, so that the SIMD and GPU paths can make all the rays from two short tables.

use core::f32::consts::TAU;

use super::Sensor;
use crate::math::{Vec3, min, sin_cos};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Optics<'a> {
    Lidar {
        azimuths: Azimuths,
        elevations: Elevations<'a>,
        /// Each row's own azimuth, which is added to the column's; empty if there are none.
        offsets: &'a [f32],
    },
    Pinhole {
        /// A pixel's width and height on a plane one unit ahead.
        pitch: [f32; 2],
        /// Where the axis is, in pixels from the picture's top left corner.
        middle: [f32; 2],
        depth: bool,
    },
    Listed(&'a [Vec3]),
    Grid {
        spacing: [f32; 2],
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Azimuths {
    Centered { field_of_view: f32 },
    Stepped { first: f32, step: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Elevations<'a> {
    Even { top: f32, step: f32 },
    Listed(&'a [f32]),
}

impl<'a> Optics<'a> {
    pub fn lidar(elevations: Elevations<'a>) -> Self {
        Self::Lidar {
            azimuths: Azimuths::Centered { field_of_view: TAU },
            elevations,
            offsets: &[],
        }
    }
}

/// All that there is to know of a camera.
#[derive(Clone, Copy)]
pub(crate) struct Pinhole {
    /// Its columns and rows.
    pub size: [u32; 2],
    /// A pixel's width and height on a plane one unit ahead.
    pub pitch: [f32; 2],
    /// Where the axis is, with the middle of the top left pixel at (0, 0).
    pub center: [f32; 2],
    pub near: f32,
    pub reach: f32,
    pub measures_depth: bool,
}

/// How a sensor's rays are made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern<'a> {
    /// They start at the sensor. A row's parts are a direction, and a column's turn it about Z.
    Crossed,
    /// They run along -Z. A row's parts are a point, and a column's move it in X and Y.
    Parallel,
    /// They start at the sensor, and each column has its direction here.
    Listed(&'a [Vec3]),
}

impl Pattern<'_> {
    /// The direction of a crossed pixel, or the origin of a parallel one.
    #[inline]
    pub fn combine(&self, [forward, left]: [f32; 2], [x, y, z]: [f32; 3]) -> Vec3 {
        match self {
            Self::Parallel => Vec3::new(forward + x, left + y, z),
            _ => Vec3::new(forward * x - left * y, left * x + forward * y, z),
        }
    }
}

impl<'a> Sensor<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn pattern(&self) -> Pattern<'a> {
        match self.optics {
            Optics::Lidar { .. } | Optics::Pinhole { .. } => Pattern::Crossed,
            Optics::Listed(directions) => Pattern::Listed(directions),
            Optics::Grid { .. } => Pattern::Parallel,
        }
    }

    /// A column's forward and leftward parts.
    #[doc(hidden)]
    #[inline]
    pub fn column(&self, column: u32) -> [f32; 2] {
        let left_of = |middle: f32| middle - (column as f32 + 0.5);
        let width = self.width as f32;
        match self.optics {
            Optics::Lidar { azimuths: Azimuths::Centered { field_of_view }, .. } => {
                cos_sin(left_of(0.5 * width) * (field_of_view / width))
            }
            Optics::Lidar { azimuths: Azimuths::Stepped { first, step }, .. } => {
                cos_sin(first + step * column as f32)
            }
            Optics::Pinhole { pitch, middle, .. } => [1.0, left_of(middle[0]) * pitch[0]],
            Optics::Grid { spacing } => [0.0, left_of(0.5 * width) * spacing[0]],
            Optics::Listed(_) => [1.0, 0.0],
        }
    }

    /// A row's forward, leftward and upward parts.
    #[doc(hidden)]
    pub fn row(&self, row: u32) -> [f32; 3] {
        let row = self.first_row + row;
        let above = |middle: f32| middle - (row as f32 + 0.5);
        let listed = |angles: &[f32]| angles.get(row as usize).copied().unwrap_or(0.0);
        match self.optics {
            Optics::Lidar { elevations, offsets, .. } => {
                let [level, up] = cos_sin(match elevations {
                    Elevations::Even { top, step } => top - step * row as f32,
                    Elevations::Listed(angles) => listed(angles),
                });
                let [forward, left] = cos_sin(listed(offsets));
                [level * forward, level * left, up]
            }
            Optics::Pinhole { pitch, middle, .. } => [1.0, 0.0, above(middle[1]) * pitch[1]],
            Optics::Grid { spacing } => {
                [above(0.5 * self.whole_height as f32) * spacing[1], 0.0, 0.0]
            }
            Optics::Listed(_) => [1.0, 0.0, 0.0],
        }
    }

    /// The column of `row` that looks where column 0 would with no azimuth offset.
    #[doc(hidden)]
    pub fn stagger(&self, row: u32) -> u32 {
        let (Optics::Lidar { offsets, .. }, Some(step)) = (self.optics, self.azimuth_step()) else {
            return 0;
        };
        let columns =
            offsets.get((self.first_row + row) as usize).map_or(0.0, |angle| -angle / step);
        ((columns + 0.5f32.copysign(columns)) as i32).rem_euclid(self.width.max(1) as i32) as u32
    }

    /// The angle from each of a lidar's columns to the next, anticlockwise.
    pub(crate) fn azimuth_step(&self) -> Option<f32> {
        let Optics::Lidar { azimuths, .. } = self.optics else { return None };
        Some(match azimuths {
            Azimuths::Centered { field_of_view } => -field_of_view / self.width as f32,
            Azimuths::Stepped { step, .. } => step,
        })
    }

    pub(crate) fn pinhole(&self) -> Option<Pinhole> {
        let Optics::Pinhole { pitch, middle, depth } = self.optics else { return None };
        let Self { width, height, near, reach, .. } = *self;
        // No ray's range is shorter than its depth.
        let reach = min(reach, self.deepest.unwrap_or(reach));
        let center = [middle[0] - 0.5, middle[1] - 0.5 - self.first_row as f32];
        Some(Pinhole { size: [width, height], pitch, center, near, reach, measures_depth: depth })
    }

    /// Whether time runs down the rows, and not along the columns.
    #[doc(hidden)]
    pub fn is_timed_by_rows(&self) -> bool {
        matches!(self.optics, Optics::Pinhole { .. })
    }

    /// Whether scans give depth along the axis; see [`Self::with_depth`].
    pub fn measures_depth(&self) -> bool {
        matches!(self.optics, Optics::Pinhole { depth: true, .. })
    }
}

#[inline]
fn cos_sin(angle: f32) -> [f32; 2] {
    let (sin, cos) = sin_cos(angle);
    [cos, sin]
}
