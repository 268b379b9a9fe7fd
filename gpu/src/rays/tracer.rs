//! Runs batches of rays, two at a time, so that the host fills and empties one while the other runs.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use standoff_core::Mask;
use standoff_core::bulk::BulkError;

use super::records::Results;
use super::scene::DeviceScene;
use super::shader::{self, DEEP_STACK, GROUP};
use super::source::{InputParams, Source};
use crate::buffer::Buffer;
use crate::device::Gpu;
use crate::error::lost;
use crate::job::{Delivery, Job, Report};
use crate::program::Access::{Read, Write};
use crate::program::{Kernel, Params, Program};

const BATCHES_IN_FLIGHT: usize = 2;
/// The most long walks that go on at once; their stacks take 25 MB.
const MAX_PARKED: usize = 1 << 13;
/// The size of the shader's `Parked`: a walk, a claim and a stack.
type Parked = [u8; (48 + 4 + 8 * DEEP_STACK).next_multiple_of(16)];
/// Where the host does not wait to hear of unfinished walks, this many rounds follow on the chance.
const BLIND_ROUNDS: u32 = 8;
/// A lane is replaced after this many rounds, long before their count could overflow within a call.
const OLDEST_LANE: u32 = 1 << 30;

/// One call's work.
pub(super) struct Request<'r> {
    pub(super) source: Source<'r>,
    pub(super) mask: Mask,
    pub(super) results: Results,
    /// The user's buffer, if the results stay on the device. Otherwise a hit names its instance in
    /// place of its body, which also tells the host a compound's part.
    pub(super) target: Option<&'r wgpu::Buffer>,
    pub(super) counting: bool,
}

impl<'r> Request<'r> {
    pub(super) fn new(source: Source<'r>, mask: Mask, results: Results) -> Self {
        Self { source, mask, results, target: None, counting: false }
    }
}

/// What one call cost. Nodes and triangles are counted only on request.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) time: Option<Duration>,
    pub(super) nodes: u64,
    pub(super) triangles: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BatchParams {
    input: InputParams,
    count: u32,
    results: u32,
    names_instances: u32,
    mask: u32,
    roots: u32,
    trees: u32,
    slots: u32,
    round: u32,
}

/// The buffers of one batch.
struct Lane {
    params: Params,
    rays: Buffer,
    results: Buffer,
    parked: Buffer,
    /// The rounds of resuming that have used `parked`.
    rounds: u32,
    job: Job,
}

struct Batch {
    rays: Range<usize>,
    params: BatchParams,
    lane: Lane,
}

pub(super) struct Tracer {
    gpu: Gpu,
    program: Program,
    /// Compiled when first needed, by their values of `FILLED`, `RESUMING` and `COUNTING`.
    kernels: HashMap<[bool; 3], Kernel>,
    /// A lane is taken out while it runs, so a call that fails or is dropped leaves none half used.
    idle: Vec<Lane>,
    pub(super) timed: bool,
}

impl Tracer {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let storage = [Read, Read, Read, Read, Write, Read, Write, Write];
        let program = Program::new(gpu, &[&shader::source()], &storage);
        Self { gpu: gpu.clone(), program, kernels: HashMap::new(), idle: Vec::new(), timed: false }
    }

    /// Traces every ray. Unless the request has a target, `read` is shown each batch's results.
    pub(super) async fn run(
        &mut self,
        scene: &DeviceScene<'_>,
        request: &Request<'_>,
        mut read: impl FnMut(Range<usize>, &[u8]),
    ) -> Result<Cost, BulkError> {
        let gpu = &self.gpu.clone();
        let mut batches = request.source.batches(gpu);
        let (mut running, mut cost) = (VecDeque::new(), Cost::default());
        loop {
            for rays in batches.by_ref().take(BATCHES_IN_FLIGHT - running.len()) {
                let kernel = self.kernel(scene, request, false).await?;
                let (batch, ticket) = gpu
                    .checked(|| {
                        let (mut batch, encoder) = self.load(scene, request, rays)?;
                        let encoder = self.dispatch(scene, &mut batch, encoder, &[&kernel]);
                        let (groups, lane) = (batch.groups(), &mut batch.lane);
                        let delivery = delivery(request, &batch.rays, &lane.results);
                        let ticket = lane.job.submit(gpu, encoder, groups, Some(delivery))?;
                        Ok((batch, ticket))
                    })
                    .await?;
                running.push_back((batch, ticket));
            }
            let Some((mut batch, ticket)) = running.pop_front() else { return Ok(cost) };
            let read_if_done = |[unfinished, ..]: [u32; 4], bytes: &[u8]| {
                if unfinished == 0 {
                    read(batch.rays.clone(), bytes);
                }
            };
            let report = batch.lane.job.finish(gpu, ticket, read_if_done).await?;
            if !cost.add(&report) {
                self.resume(scene, request, &mut batch, &mut cost).await?;
                let delivery = delivery(request, &batch.rays, &batch.lane.results);
                batch
                    .lane
                    .job
                    .deliver(gpu, Some(delivery), |bytes| read(batch.rays.clone(), bytes))
                    .await?;
            }
            self.idle.push(batch.lane);
        }
    }

    /// Queues every ray, with a fixed number of rounds for the long walks, and does not wait.
    pub(super) async fn submit(
        &mut self,
        scene: &DeviceScene<'_>,
        request: &Request<'_>,
    ) -> Result<(), BulkError> {
        let gpu = &self.gpu.clone();
        let (first, resume) =
            (self.kernel(scene, request, false).await?, self.kernel(scene, request, true).await?);
        let mut kernels = [&resume; 1 + BLIND_ROUNDS as usize];
        kernels[0] = &first;
        gpu.checked(|| {
            for rays in request.source.batches(gpu) {
                let (mut batch, mut encoder) = self.load(scene, request, rays)?;
                batch.make_room_to_park(gpu)?;
                // If a driver cuts the work short, what it leaves reads as a hit at distance zero.
                encoder.clear_buffer(batch.lane.results.raw(), 0, None);
                let mut encoder = self.dispatch(scene, &mut batch, encoder, &kernels);
                if let Delivery { source, bytes, target: Some((target, offset)) } =
                    delivery(request, &batch.rays, &batch.lane.results)
                {
                    encoder.copy_buffer_to_buffer(source.raw(), 0, target, offset, bytes);
                }
                gpu.queue().submit([encoder.finish()]).ok_or_else(lost)?;
                // The queue runs in order, so the next batch may use the same buffers at once.
                self.idle.push(batch.lane);
            }
            Ok(())
        })
        .await
    }

    async fn kernel(
        &mut self,
        scene: &DeviceScene<'_>,
        request: &Request<'_>,
        resuming: bool,
    ) -> Result<Kernel, BulkError> {
        let (gpu, flags) = (&self.gpu, [scene.is_filled(), resuming, request.counting]);
        if !self.kernels.contains_key(&flags) {
            let [filled, resuming, counting] = flags.map(f64::from);
            let constants = [("FILLED", filled), ("RESUMING", resuming), ("COUNTING", counting)];
            let compile = || Ok(self.program.kernel(gpu, "cast_rays", &constants));
            self.kernels.insert(flags, gpu.checked(compile).await?);
        }
        Ok(self.kernels[&flags].clone())
    }

    /// Starts a submission with a batch's input.
    fn load(
        &mut self,
        scene: &DeviceScene,
        request: &Request,
        rays: Range<usize>,
    ) -> Result<(Batch, wgpu::CommandEncoder), BulkError> {
        let gpu = &self.gpu;
        let mut lane =
            self.idle.pop().filter(|lane| lane.rounds < OLDEST_LANE).unwrap_or_else(|| Lane {
                params: Params::new(gpu, 1 + BLIND_ROUNDS),
                rays: Buffer::storage(gpu),
                results: Buffer::storage(gpu),
                parked: Buffer::storage(gpu),
                rounds: 0,
                job: Job::new(gpu),
            });
        lane.job.set_timed(gpu, self.timed);
        lane.parked.reserve::<Parked>(gpu, 1)?;
        lane.results.reserve::<u8>(gpu, rays.len() * request.results.bytes())?;
        let (mut encoder, snapshot) = (lane.job.begin(gpu), &scene.snapshot);
        let input = (&mut lane.rays, &mut encoder);
        let params = BatchParams {
            input: request.source.load(gpu, rays.clone(), input, |body| snapshot.holds(body))?,
            count: rays.len() as u32,
            results: request.results as u32,
            names_instances: request.target.is_none().into(),
            mask: request.mask.bits(),
            roots: scene.layout.roots as u32,
            trees: snapshot.forest.tree_count() as u32,
            slots: 0,
            round: 0,
        };
        Ok((Batch { rays, params, lane }, encoder))
    }

    /// Adds a round of each kernel to a submission.
    fn dispatch(
        &self,
        scene: &DeviceScene,
        batch: &mut Batch,
        encoder: wgpu::CommandEncoder,
        kernels: &[&Kernel],
    ) -> wgpu::CommandEncoder {
        let (groups, lane) = (batch.groups(), &mut batch.lane);
        let rounds = lane.rounds + 1..=lane.rounds + kernels.len() as u32;
        lane.rounds = *rounds.end();
        lane.params.write(&self.gpu, rounds.map(|round| BatchParams { round, ..batch.params }));
        let (words, [a, b, c]) = (&scene.meshes.words, &scene.meshes.corners);
        let storage =
            [words, a, b, c, &lane.parked, &lane.rays, &lane.results, lane.job.counters()];
        let bindings = self.program.bind(&self.gpu, &lane.params, &storage);
        lane.job.compute(encoder, |pass| {
            (0..).zip(kernels).for_each(|(step, kernel)| kernel.run(pass, &bindings, step, groups));
        })
    }

    /// Takes the unfinished walks to their ends. Every round moves at least one on, and a walk is finite.
    async fn resume(
        &mut self,
        scene: &DeviceScene<'_>,
        request: &Request<'_>,
        batch: &mut Batch,
        cost: &mut Cost,
    ) -> Result<(), BulkError> {
        let (gpu, kernel) = (&self.gpu.clone(), self.kernel(scene, request, true).await?);
        gpu.checked(|| batch.make_room_to_park(gpu)).await?;
        loop {
            let ticket = gpu.checked(|| {
                let (groups, encoder) = (batch.groups(), batch.lane.job.begin(gpu));
                let encoder = self.dispatch(scene, batch, encoder, &[&kernel]);
                batch.lane.job.submit(gpu, encoder, groups, None)
            });
            let ticket = ticket.await?;
            if cost.add(&batch.lane.job.finish(gpu, ticket, |_, _| ()).await?) {
                return Ok(());
            }
        }
    }
}

impl Batch {
    fn groups(&self) -> u32 {
        self.params.count.div_ceil(GROUP)
    }

    fn make_room_to_park(&mut self, gpu: &Gpu) -> Result<(), BulkError> {
        let most = gpu.buffer_limit() as usize / size_of::<Parked>();
        let slots = MAX_PARKED.min(most).min(self.rays.len());
        self.params.slots = slots as u32;
        self.lane.parked.reserve::<Parked>(gpu, slots)
    }
}

impl Cost {
    /// Adds a submission's cost, and says whether it finished every walk.
    fn add(&mut self, report: &Report) -> bool {
        let [unfinished, nodes, triangles, _] = report.counters;
        report.add_time_to(&mut self.time);
        self.nodes += u64::from(nodes);
        self.triangles += u64::from(triangles);
        unfinished == 0
    }
}

fn delivery<'d>(request: &Request<'d>, rays: &Range<usize>, results: &'d Buffer) -> Delivery<'d> {
    let bytes = |rays: usize| rays as u64 * request.results.bytes() as u64;
    let target = request.target.map(|buffer| (buffer, bytes(rays.start)));
    Delivery { source: results, bytes: bytes(rays.len()), target }
}
