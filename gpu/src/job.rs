//! One submission: running it, timing it and bringing its results back.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use futures_channel::oneshot;
use standoff_core::bulk::BulkError;
use wgpu::BufferUsages;

use crate::buffer::Buffer;
use crate::device::Gpu;
use crate::error::{device_error, lost};

/// What a submission's shaders count, starting from zero. The last is the workgroups that ran.
pub(crate) type Counters = [u32; 4];

/// What comes back ahead of the results.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    counters: Counters,
    timestamps: [u64; 2],
}

const COUNTER_BYTES: u64 = size_of::<Counters>() as u64;
/// The room that results leave in a buffer of the largest size.
pub(crate) const HEADER_BYTES: u64 = size_of::<Header>() as u64;

/// Results to copy out of a storage buffer once the shaders have run.
pub(crate) struct Delivery<'a> {
    pub(crate) source: &'a Buffer,
    pub(crate) bytes: u64,
    /// A buffer of the user's and an offset in it; without one, the results come to the host.
    pub(crate) target: Option<(&'a wgpu::Buffer, u64)>,
}

/// The buffers that one submission at a time reports through.
pub(crate) struct Job {
    counters: Buffer,
    staging: Buffer,
    /// Made only on request, since Metal loses the device once there are more than 32 query sets.
    clock: Option<(wgpu::QuerySet, Buffer)>,
}

/// A submission on its way.
pub(crate) struct Ticket {
    submission: Option<wgpu::SubmissionIndex>,
    mapped: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
    bytes: u64,
    groups: u32,
    /// `None` in a browser, which has no such clock.
    submitted: Option<Instant>,
}

/// What a finished submission says about itself.
pub(crate) struct Report {
    pub(crate) counters: Counters,
    /// On a device with timestamp queries: how long the shaders ran if the job is timed, and else how
    /// long the host waited.
    pub(crate) time: Option<Duration>,
}

impl Job {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let staging = Buffer::new(gpu, 0, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        Self { counters: Buffer::storage(gpu), staging, clock: None }
    }

    /// Sets whether submissions are timed on the device, if it can do that.
    pub(crate) fn set_timed(&mut self, gpu: &Gpu, timed: bool) {
        if (timed && has_timestamps(gpu)) == self.clock.is_some() {
            return;
        }
        self.clock = timed.then(|| {
            let queries = gpu.device().create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            });
            (queries, Buffer::new(gpu, 0, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC))
        });
    }

    pub(crate) fn counters(&self) -> &Buffer {
        &self.counters
    }

    /// Starts a submission.
    pub(crate) fn begin(&self, gpu: &Gpu) -> wgpu::CommandEncoder {
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.clear_buffer(self.counters.raw(), 0, None);
        encoder
    }

    /// Waits for all uploads and for `delivery`, and shows `read` what came to the host.
    pub(crate) async fn deliver(
        &mut self,
        gpu: &Gpu,
        delivery: Option<Delivery<'_>>,
        read: impl FnOnce(&[u8]),
    ) -> Result<(), BulkError> {
        let ticket = gpu.checked(|| self.submit(gpu, self.begin(gpu), 0, delivery)).await?;
        self.finish(gpu, ticket, |_, bytes| read(bytes)).await.map(drop)
    }

    /// Adds the dispatches that `record` makes to a submission.
    pub(crate) fn compute(
        &self,
        mut encoder: wgpu::CommandEncoder,
        record: impl FnOnce(&mut wgpu::ComputePass<'_>),
    ) -> wgpu::CommandEncoder {
        let timestamp_writes =
            self.clock.as_ref().map(|(query_set, _)| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(0),
                end_of_pass_write_index: Some(1),
            });
        let descriptor = wgpu::ComputePassDescriptor { label: Some("standoff"), timestamp_writes };
        record(&mut encoder.begin_compute_pass(&descriptor));
        if let Some((queries, resolved)) = &self.clock {
            encoder.resolve_query_set(queries, 0..2, resolved.raw(), 0);
        }
        encoder
    }

    /// Submits work whose last dispatch has `groups` workgroups.
    pub(crate) fn submit(
        &mut self,
        gpu: &Gpu,
        mut encoder: wgpu::CommandEncoder,
        groups: u32,
        delivery: Option<Delivery<'_>>,
    ) -> Result<Ticket, BulkError> {
        let to_host = delivery.as_ref().filter(|it| it.target.is_none()).map_or(0, |it| it.bytes);
        let bytes = HEADER_BYTES + to_host;
        self.staging.reserve::<u8>(gpu, bytes as usize)?;
        let staging = self.staging.raw();
        encoder.copy_buffer_to_buffer(self.counters.raw(), 0, staging, 0, COUNTER_BYTES);
        if let Some((_, resolved)) = &self.clock {
            let length = HEADER_BYTES - COUNTER_BYTES;
            encoder.copy_buffer_to_buffer(resolved.raw(), 0, staging, COUNTER_BYTES, length);
        }
        if let Some(Delivery { source, bytes, target }) = delivery {
            let (target, offset) = target.unwrap_or((staging, HEADER_BYTES));
            encoder.copy_buffer_to_buffer(source.raw(), 0, target, offset, bytes);
        }
        let submission = gpu.queue().submit([encoder.finish()]);
        let (reply, mapped) = oneshot::channel();
        staging.map_async(wgpu::MapMode::Read, ..bytes, |outcome| drop(reply.send(outcome)));
        let submitted = cfg!(not(target_family = "wasm")).then(Instant::now);
        Ok(Ticket { submission, mapped, bytes, groups, submitted })
    }

    /// Waits for the submission, and shows `read` the results that came to the host.
    pub(crate) async fn finish(
        &self,
        gpu: &Gpu,
        ticket: Ticket,
        read: impl FnOnce(Counters, &[u8]),
    ) -> Result<Report, BulkError> {
        gpu.poller().wait(ticket.submission).await?;
        ticket.mapped.await.map_err(|_| lost())?.map_err(|_| lost())?;
        let waited = ticket.submitted.filter(|_| has_timestamps(gpu)).map(|it| it.elapsed());
        let Header { counters, timestamps: [start, end] } = gpu
            .checked(|| {
                let staging = self.staging.raw();
                let view = staging.get_mapped_range(..ticket.bytes).map_err(|_| lost())?;
                let (header, results) = view.split_at(HEADER_BYTES as usize);
                let header: Header = bytemuck::pod_read_unaligned(header);
                // A driver may cut a dispatch short and say nothing.
                if header.counters[3] != ticket.groups {
                    return Err(device_error("the device did not run all of its work"));
                }
                read(header.counters, results);
                drop(view);
                staging.unmap();
                Ok(header)
            })
            .await?;
        let nanos =
            end.saturating_sub(start) as f64 * f64::from(gpu.queue().get_timestamp_period());
        let time = self.clock.as_ref().map(|_| Duration::from_nanos(nanos as u64)).or(waited);
        Ok(Report { counters, time })
    }
}

fn has_timestamps(gpu: &Gpu) -> bool {
    gpu.device().features().contains(wgpu::Features::TIMESTAMP_QUERY)
}

impl Report {
    /// Adds this submission's time to the call's.
    pub(crate) fn add_time_to(&self, total: &mut Option<Duration>) {
        *total = self.time.map(|time| time + total.unwrap_or_default());
    }
}
