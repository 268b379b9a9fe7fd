//! Where rays come from, and how they are cut into batches.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use standoff_core::bulk::BulkError;
use standoff_core::internal::{Transform, sensor_column, sensor_ray, sensor_row};
use standoff_core::{Pose, Ray, Sensor, Vec3};

use crate::Gpu;
use crate::buffer::Buffer;

/// Enough to fill the largest cards twice over, while a submission stays short on small ones.
const BATCH_RAYS: usize = 1 << 19;

type DeviceRay = [[f32; 4]; 2];

/// The first part of the shader's `Params`; all zeros for uploaded rays.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SensorParams {
    axes: [[f32; 4]; 3],
    origin_and_near: [f32; 4],
    reach: f32,
    width: u32,
}

pub(crate) enum Source<'r> {
    Rays(&'r [Ray]),
    /// Only a table of the columns and rows is uploaded, and the device makes the rays.
    Sensor {
        sensor: Sensor<'r>,
        frame: Transform,
        columns: Vec<[f32; 2]>,
        rows: Vec<[f32; 2]>,
    },
}

impl<'r> Source<'r> {
    pub(crate) fn sensor(sensor: &Sensor<'r>, pose: Pose) -> Self {
        Self::Sensor {
            sensor: *sensor,
            frame: pose.into(),
            columns: (0..sensor.width()).map(|column| sensor_column(sensor, column)).collect(),
            rows: (0..sensor.height()).map(|row| sensor_row(sensor, row)).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Rays(rays) => rays.len(),
            Self::Sensor { sensor, .. } => sensor.ray_count(),
        }
    }

    pub(super) fn ray(&self, index: usize) -> Ray {
        match self {
            Self::Rays(rays) => rays[index],
            Self::Sensor { sensor, frame, columns, rows } => sensor_ray(
                sensor,
                frame,
                columns[index % columns.len()],
                rows[index / columns.len()],
            ),
        }
    }

    /// The rays of each submission. A sensor's are whole rows.
    pub(super) fn batches(&self, gpu: &Gpu) -> impl Iterator<Item = Range<usize>> + use<> {
        let row = if let Self::Sensor { columns, .. } = self { columns.len() } else { 1 };
        let most = BATCH_RAYS.min(gpu.buffer_limit() as usize / size_of::<DeviceRay>());
        let (size, len) = ((most / row).max(1) * row, self.len());
        (0..len).step_by(size).map(move |start| start..len.min(start + size))
    }

    pub(super) fn upload(
        &self,
        gpu: &Gpu,
        batch: Range<usize>,
        buffer: &mut Buffer,
    ) -> Result<SensorParams, BulkError> {
        let word = |v: Vec3, last: f32| [v.x, v.y, v.z, last];
        match self {
            Self::Rays(rays) => {
                buffer.upload(gpu, &rays[batch], |ray| -> DeviceRay {
                    [word(ray.origin(), ray.near()), word(ray.direction(), ray.reach())]
                })?;
                Ok(SensorParams::zeroed())
            }
            Self::Sensor { sensor, frame, columns, rows } => {
                let rows = &rows[batch.start / columns.len()..batch.end / columns.len()];
                buffer.upload(gpu, &[columns, rows].concat(), |&[a, b]| [a, b, 0.0, 0.0])?;
                let ray = self.ray(0);
                Ok(SensorParams {
                    axes: frame.axes.map(|axis| word(axis, 0.0)),
                    origin_and_near: word(frame.origin, ray.near()),
                    reach: ray.reach(),
                    width: sensor.width(),
                })
            }
        }
    }
}
