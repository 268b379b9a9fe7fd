//! Runs batches of rays, two at a time, so that the host fills and empties one while the other runs.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use standoff_core::Mask;
use standoff_core::bulk::BulkError;
use standoff_core::internal::{MAX_DEPTH, PROBE_DIRECTIONS, ROUNDING};

use super::nodes::WIDTH;
use super::scene::DeviceScene;
use super::source::{SensorParams, Source};
use crate::Gpu;
use crate::buffer::Buffer;
use crate::interop::DeviceHit;
use crate::job::{Delivery, Job, Report, Ticket};
use crate::program::Access::{Read, Write};
use crate::program::{Kernel, Params, Program};

/// As in the shader.
const GROUP: u32 = 64;
const BATCHES_IN_FLIGHT: usize = 2;
/// All but one child wait at each level of both trees, and so does the way out of the mesh.
const DEEP_STACK: usize = 2 * MAX_DEPTH * (WIDTH - 1) + 1;
/// The most long walks that go on at once; their stacks take 25 MB.
const MAX_PARKED: usize = 1 << 13;
/// The size of the shader's `Parked`: a walk and its stack.
type Parked = [u8; (48 + 8 * DEEP_STACK).next_multiple_of(16)];

/// What to find out about each ray, numbered as in the shader.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Hits,
    Ranges,
    Blocked,
    /// Hits for the host, which name the instance in place of the body, and so a compound's part too.
    InstanceHits,
}

impl Output {
    /// The size of one ray's result.
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Hits | Self::InstanceHits => size_of::<DeviceHit>(),
            Self::Ranges | Self::Blocked => size_of::<u32>(),
        }
    }
}

/// One call's work.
pub(crate) struct Request<'r> {
    pub(crate) source: Source<'r>,
    pub(crate) mask: Mask,
    pub(crate) output: Output,
    /// The user's buffer, if the results stay on the device.
    pub(crate) target: Option<&'r wgpu::Buffer>,
    pub(crate) counting: bool,
}

impl<'r> Request<'r> {
    pub(crate) fn new(source: Source<'r>, mask: Mask, output: Output) -> Self {
        Self { source, mask, output, target: None, counting: false }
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
    sensor: SensorParams,
    count: u32,
    output: u32,
    mask: u32,
    root: u32,
    slots: u32,
    first_resumed: u32,
}

/// The buffers of one batch.
struct Lane {
    params: Params,
    rays: Buffer,
    results: Buffer,
    parked: Buffer,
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
}

impl Tracer {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let probes = PROBE_DIRECTIONS.map(|it| format!("vec3f({}, {}, {})", it.x, it.y, it.z));
        let constants = format!(
            "const ROUNDING = {ROUNDING:e}f; const DEEP_STACK = {DEEP_STACK}u;
             const PROBE_COUNT = {}u; const PROBE_DIRECTIONS = array({});",
            probes.len(),
            probes.join(", "),
        );
        let sources = [
            &constants,
            include_str!("ray.wgsl"),
            include_str!("triangle.wgsl"),
            include_str!("solids.wgsl"),
            include_str!("walk.wgsl"),
            include_str!("cast.wgsl"),
        ];
        let storage = [Read, Read, Read, Read, Write, Read, Write, Write];
        let program = Program::new(gpu, &sources, &storage);
        Self { gpu: gpu.clone(), program, kernels: HashMap::new(), idle: Vec::new() }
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
                let mut batch = gpu.checked(|| self.load(scene, request, rays)).await?;
                let ticket = self.submit(scene, request, &mut batch).await?;
                running.push_back((batch, ticket));
            }
            let Some((mut batch, ticket)) = running.pop_front() else { return Ok(cost) };
            let read_if_done = |[unfinished, ..]: [u32; 4], bytes: &[u8]| {
                if unfinished == 0 {
                    read(batch.rays.clone(), bytes);
                }
            };
            let report = batch.lane.job.finish(gpu, ticket, read_if_done).await?;
            if let Some(first) = cost.add(&report) {
                self.resume(scene, request, &mut batch, first, &mut cost).await?;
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

    fn load(
        &mut self,
        scene: &DeviceScene,
        request: &Request,
        rays: Range<usize>,
    ) -> Result<Batch, BulkError> {
        let gpu = &self.gpu;
        let mut lane = self.idle.pop().unwrap_or_else(|| Lane {
            params: Params::new(gpu, 1),
            rays: Buffer::storage(gpu),
            results: Buffer::storage(gpu),
            parked: Buffer::storage(gpu),
            job: Job::new(gpu),
        });
        lane.parked.reserve::<Parked>(gpu, 1)?;
        lane.results.reserve::<u8>(gpu, rays.len() * request.output.bytes())?;
        let params = BatchParams {
            sensor: request.source.upload(gpu, rays.clone(), &mut lane.rays)?,
            count: rays.len() as u32,
            output: request.output as u32,
            mask: request.mask.bits(),
            root: scene.root,
            slots: 0,
            first_resumed: 0,
        };
        Ok(Batch { rays, params, lane })
    }

    async fn submit(
        &mut self,
        scene: &DeviceScene<'_>,
        request: &Request<'_>,
        Batch { rays, params, lane }: &mut Batch,
    ) -> Result<Ticket, BulkError> {
        let (gpu, resuming) = (&self.gpu, params.slots > 0);
        let flags = [scene.filled, resuming, request.counting];
        if !self.kernels.contains_key(&flags) {
            let [filled, resuming, counting] = flags.map(f64::from);
            let constants = [("FILLED", filled), ("RESUMING", resuming), ("COUNTING", counting)];
            let compile = || Ok(self.program.kernel(gpu, "cast_rays", &constants));
            self.kernels.insert(flags, gpu.checked(compile).await?);
        }
        gpu.checked(|| {
            lane.params.write(gpu, [*params]);
            let (words, [a, b, c]) = (&scene.meshes.words, &scene.meshes.corners);
            let storage =
                [words, a, b, c, &lane.parked, &lane.rays, &lane.results, lane.job.counters()];
            let bindings = self.program.bind(gpu, &lane.params, &storage);
            let groups = params.count.div_ceil(GROUP);
            let encoder =
                lane.job.compute(gpu, |pass| self.kernels[&flags].run(pass, &bindings, 0, groups));
            let delivery = (!resuming).then(|| delivery(request, rays, &lane.results));
            lane.job.submit(gpu, encoder, groups, delivery)
        })
        .await
    }

    /// Takes the unfinished walks, from invocation `first` on, to their ends. Every round moves the
    /// first of them on, and a walk is finite.
    async fn resume(
        &mut self,
        scene: &DeviceScene<'_>,
        request: &Request<'_>,
        batch: &mut Batch,
        first: u32,
        cost: &mut Cost,
    ) -> Result<(), BulkError> {
        let gpu = &self.gpu.clone();
        let most = gpu.buffer_limit() as usize / size_of::<Parked>();
        let slots = MAX_PARKED.min(most).min(batch.rays.len());
        gpu.checked(|| batch.lane.parked.reserve::<Parked>(gpu, slots)).await?;
        let mut unfinished = Some(first);
        while let Some(first_resumed) = unfinished {
            batch.params = BatchParams { slots: slots as u32, first_resumed, ..batch.params };
            let ticket = self.submit(scene, request, batch).await?;
            unfinished = cost.add(&batch.lane.job.finish(gpu, ticket, |_, _| ()).await?);
        }
        Ok(())
    }
}

impl Cost {
    /// Adds a submission's cost, and returns its first unfinished invocation.
    fn add(&mut self, report: &Report) -> Option<u32> {
        let [unfinished, nodes, triangles, _] = report.counters;
        report.add_time_to(&mut self.time);
        self.nodes += u64::from(nodes);
        self.triangles += u64::from(triangles);
        (unfinished != 0).then_some(!unfinished)
    }
}

fn delivery<'d>(request: &Request<'d>, rays: &Range<usize>, results: &'d Buffer) -> Delivery<'d> {
    let bytes = |rays: usize| rays as u64 * request.output.bytes() as u64;
    let target = request.target.map(|buffer| (buffer, bytes(rays.start)));
    Delivery { source: results, bytes: bytes(rays.len()), target }
}
