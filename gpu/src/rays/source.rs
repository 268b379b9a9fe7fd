//! Where rays come from, and how they are cut into batches.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use standoff_core::bulk::BulkError;
use standoff_core::internal::{Pattern, Sweep, sensor_ray};
use standoff_core::{BodyHandle, Ray, Sensor, View};

use super::records::{DeviceHit, DeviceRay, DeviceView};
use crate::buffer::Buffer;
use crate::device::{Gpu, bytes_of};

/// Enough to fill the largest cards twice over, while a submission stays short on small ones.
const BATCH_RAYS: usize = 1 << 19;

/// Many small pictures go in one submission, up to the 65,535 workgroups of 64 that a dispatch has.
const BATCH_OF_VIEWS: usize = 65_535 * 64;

/// Pictures of up to this many rays count as small.
const SMALL_PICTURE: usize = 1 << 16;

/// A `vec4<f32>`, the unit that the input buffer is counted in.
type Entry = [f32; 4];

/// What the input buffer holds.
#[derive(Clone, Copy)]
pub(super) enum Input {
    /// Rays from the host.
    CheckedRays,
    /// Rays from the user's buffer, which may be anything.
    RawRays,
    /// A sensor's columns, rows and views, as for all that follow. Its rays start at one point.
    Fan,
    DepthCamera,
    Parallel,
}

/// The first part of the shader's `Params`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct InputParams {
    input: u32,
    near: f32,
    reach: f32,
    width: u32,
    height: u32,
    first_row: u32,
    blind_zone: f32,
    deepest: f32,
}

pub(crate) enum Source<'r> {
    Rays(&'r [Ray]),
    DeviceRays(&'r wgpu::Buffer, usize),
    /// Only the views and a table of the columns and rows are uploaded, and the device makes the rays.
    Sensor {
        sensor: Sensor<'r>,
        table: Vec<Entry>,
        views: Views<'r>,
    },
}

pub(crate) enum Views<'r> {
    Host(Vec<(View, Sweep)>),
    Device(&'r wgpu::Buffer, usize),
}

impl<'r> Source<'r> {
    pub(crate) fn views(sensor: &Sensor<'r>, views: &[View]) -> Self {
        Self::sensor(
            sensor,
            Views::Host(views.iter().map(|view| (*view, Sweep::of(view))).collect()),
        )
    }

    pub(crate) fn device_views(sensor: &Sensor<'r>, views: &'r wgpu::Buffer, count: usize) -> Self {
        Self::sensor(sensor, Views::Device(views, count))
    }

    /// Each entry of the table is a column's or a row's parts, and what it adds to a ray's time.
    fn sensor(sensor: &Sensor<'r>, views: Views<'r>) -> Self {
        let columns = (0..sensor.width()).map(|column| {
            let [x, y, z] = match (sensor.pattern(), sensor.column(column)) {
                (Pattern::Listed(directions), _) => directions[column as usize].to_array(),
                (_, [forward, left]) => [forward, left, 0.0],
            };
            [x, y, z, sensor.time(column, 0) - sensor.time(0, 0)]
        });
        let rows = (0..sensor.height()).map(|row| {
            let [x, y, z] = sensor.row(row);
            [x, y, z, sensor.time(0, row)]
        });
        Self::Sensor { sensor: *sensor, table: columns.chain(rows).collect(), views }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Rays(rays) => rays.len(),
            Self::DeviceRays(_, count) => *count,
            Self::Sensor { sensor, views: Views::Host(views), .. } => {
                sensor.ray_count().saturating_mul(views.len())
            }
            Self::Sensor { sensor, views: Views::Device(_, count), .. } => {
                sensor.ray_count().saturating_mul(*count)
            }
        }
    }

    /// Refuses a buffer of the user's that is shorter than its count.
    pub(super) fn check(&self) -> Result<(), BulkError> {
        let (needed, limit) = match self {
            Self::DeviceRays(buffer, count) => (bytes_of::<DeviceRay>(*count), buffer.size()),
            Self::Sensor { views: Views::Device(buffer, count), .. } => {
                (bytes_of::<DeviceView>(*count), buffer.size())
            }
            Self::Rays(_) | Self::Sensor { .. } => return Ok(()),
        };
        if needed <= limit { Ok(()) } else { Err(BulkError::TooLarge { needed, limit }) }
    }

    /// One ray, if the host knows it.
    pub(super) fn ray(&self, index: usize) -> Option<Ray> {
        match self {
            Self::Rays(rays) => Some(rays[index]),
            Self::Sensor { sensor, table, views: Views::Host(views) } => {
                let (width, pixel) = (sensor.width() as usize, index % sensor.ray_count());
                let ([x, y, z, _], (_, sweep)) =
                    (table[width + pixel / width], &views[index / sensor.ray_count()]);
                Some(sensor_ray(
                    sensor,
                    sweep,
                    [pixel % width, pixel / width].map(|it| it as u32),
                    [x, y, z],
                ))
            }
            Self::DeviceRays(..) | Self::Sensor { .. } => None,
        }
    }

    /// The rays of each submission. A sensor's are whole rows.
    pub(super) fn batches(&self, gpu: &Gpu) -> impl Iterator<Item = Range<usize>> + use<> {
        let room = gpu.buffer_limit() as usize;
        let size = match self {
            Self::Sensor { sensor, .. } => {
                let most =
                    if sensor.ray_count() <= SMALL_PICTURE { BATCH_OF_VIEWS } else { BATCH_RAYS };
                // The views take half of the input buffer at most.
                let by_views =
                    (room / 2 / size_of::<DeviceView>()).saturating_mul(sensor.ray_count());
                let (most, row) = (
                    most.min(room / size_of::<DeviceRay>()).min(by_views),
                    sensor.width() as usize,
                );
                (most / row).max(1) * row
            }
            Self::Rays(_) | Self::DeviceRays(..) => BATCH_RAYS.min(room / size_of::<DeviceRay>()),
        };
        let len = self.len();
        (0..len).step_by(size).map(move |start| start..len.min(start + size))
    }

    /// Fills `buffer` for one batch, by uploads or by copies in `encoder`. `is_present` says whether
    /// a body is in the scene: the device knows bodies by index, which a stale handle shares.
    pub(super) fn load(
        &self,
        gpu: &Gpu,
        batch: Range<usize>,
        (buffer, encoder): (&mut Buffer, &mut wgpu::CommandEncoder),
        is_present: impl Fn(BodyHandle) -> bool + Sync,
    ) -> Result<InputParams, BulkError> {
        let of_rays = |input: Input| InputParams { input: input as u32, ..Zeroable::zeroed() };
        let (sensor, table, views) = match self {
            Self::Rays(rays) => {
                buffer.upload(gpu, &rays[batch], |&ray| DeviceRay::from(ray))?;
                return Ok(of_rays(Input::CheckedRays));
            }
            Self::DeviceRays(rays, _) => {
                buffer.reserve::<DeviceRay>(gpu, batch.len())?;
                let [start, len] = [batch.start, batch.len()].map(bytes_of::<DeviceRay>);
                encoder.copy_buffer_to_buffer(rays, start, buffer.raw(), 0, len);
                return Ok(of_rays(Input::RawRays));
            }
            Self::Sensor { sensor, table, views } => (sensor, table, views),
        };
        let used = batch.start / sensor.ray_count()..batch.end.div_ceil(sensor.ray_count());
        let [first, len] = [used.start, used.len()].map(bytes_of::<DeviceView>);
        let after_table = bytes_of::<Entry>(table.len());
        buffer.reserve::<u8>(gpu, (after_table + len) as usize)?;
        buffer.write_at(gpu, 0, table, |&entry| entry)?;
        match views {
            Views::Device(views, _) => {
                encoder.copy_buffer_to_buffer(views, first, buffer.raw(), after_table, len)
            }
            Views::Host(views) => {
                buffer.write_at(gpu, after_table, &views[used], |&(view, _)| {
                    let is_stale = view.ignored().is_some_and(|body| !is_present(body));
                    let record = DeviceView::from(view);
                    DeviceView {
                        ignored: if is_stale { DeviceHit::NONE } else { record.ignored },
                        ..record
                    }
                })?
            }
        }
        let input = match sensor.pattern() {
            Pattern::Parallel => Input::Parallel,
            _ if sensor.measures_depth() => Input::DepthCamera,
            _ => Input::Fan,
        };
        let ray = sensor.ray(Default::default(), 0, 0)?;
        Ok(InputParams {
            input: input as u32,
            near: ray.near(),
            reach: ray.reach(),
            blind_zone: sensor.blind_zone(),
            deepest: sensor.deepest().unwrap_or(-1.0),
            width: sensor.width(),
            height: sensor.height(),
            first_row: (batch.start % sensor.ray_count()) as u32 / sensor.width(),
        })
    }
}
