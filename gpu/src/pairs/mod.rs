//! The broad phase.

mod tree;

use std::fmt;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use standoff_core::bulk::{BulkError, PairFinder};
use standoff_core::{Error, Pair, Proxy};

use self::tree::{BOXES_WGSL, Builder, GROUP, SEARCH_WGSL, SORT_WGSL, TREE_WGSL, Tree, packed};
use crate::buffer::Buffer;
use crate::device::{Gpu, bytes_of};
use crate::job::{Delivery, HEADER_BYTES, Job};
use crate::program::Access::{Read, Write};
use crate::program::{Kernel, Params, Program};

/// The invocations in one dispatch, at 65,535 workgroups.
const MAX_TASKS: usize = 65_535 * GROUP as usize;
/// Places for tasks beyond one a query, so that long searches can be shared out.
const SPARE_TASKS: usize = 1 << 18;
/// The first page holds this many pairs for each query, which is enough for most scenes.
const PAIRS_PER_QUERY: usize = 4;
/// A page that fills up is replaced by one this many times as large.
const PAGE_GROWTH: usize = 8;
/// 64 MiB of pairs: beyond that, a larger page saves no time worth its memory.
const MAX_PAGE: usize = 1 << 23;

type Task = [u32; 3];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Round {
    leaves: u32,
    tasks: u32,
    resumed: u32,
    between: u32,
    pair_room: u32,
    task_room: u32,
}

/// Where pairs go.
pub(crate) enum Output<'a> {
    Host(&'a mut Vec<Pair>),
    Device(&'a wgpu::Buffer),
}

/// Finds pairs with a tree that it builds on the device in each call. It reuses its buffers.
pub struct GpuPairFinder {
    gpu: Gpu,
    builder: Builder,
    program: Program,
    search: Kernel,
    /// Taken during a call, so that one that fails or is dropped leaves nothing half done.
    workspace: Option<Workspace>,
    timed: bool,
    device_time: Option<Duration>,
}

struct Workspace {
    tree: Tree,
    others: Buffer,
    tasks: [Buffer; 2],
    page: Buffer,
    page_size: usize,
    params: Params,
    job: Job,
}

impl GpuPairFinder {
    /// The most proxies in one set. The device's buffer limit may allow fewer.
    pub const MAX_PROXIES: usize = 16_000_000;

    /// Compiles the shaders.
    pub fn new(gpu: &Gpu) -> Result<Self, BulkError> {
        pollster::block_on(Self::new_async(gpu))
    }

    /// [`new`](Self::new) for async code.
    pub async fn new_async(gpu: &Gpu) -> Result<Self, BulkError> {
        gpu.checked(|| {
            let storage = [Read, Read, Read, Read, Read, Write, Write, Write];
            let program = Program::new(gpu, &[BOXES_WGSL, SEARCH_WGSL], &storage);
            Ok(Self {
                gpu: gpu.clone(),
                builder: Builder::new(gpu),
                search: program.kernel(gpu, "search", &[]),
                program,
                workspace: None,
                timed: false,
                device_time: None,
            })
        })
        .await
    }

    /// [`PairFinder::pairs`] for async code.
    pub async fn pairs_async(
        &mut self,
        proxies: &[Proxy],
        pairs: &mut Vec<Pair>,
    ) -> Result<(), BulkError> {
        self.find(None, proxies, Output::Host(pairs)).await.map(drop)
    }

    /// [`PairFinder::pairs_between`] for async code.
    pub async fn pairs_between_async(
        &mut self,
        a: &[Proxy],
        b: &[Proxy],
        pairs: &mut Vec<Pair>,
    ) -> Result<(), BulkError> {
        self.find(Some(a), b, Output::Host(pairs)).await.map(drop)
    }

    /// Sets whether the device times the shaders; see [`GpuCaster::set_timed`](crate::GpuCaster::set_timed).
    pub fn set_timed(&mut self, timed: bool) {
        self.timed = timed;
    }

    /// How long the last call's shaders ran, if any did and the device has timestamp queries. Unless
    /// they are [timed](Self::set_timed), it is how long the host waited for them.
    pub fn device_time(&self) -> Option<Duration> {
        self.device_time
    }

    /// Pairs `others` with `leaves`, or else `leaves` with each other, and counts the pairs.
    pub(crate) async fn find(
        &mut self,
        others: Option<&[Proxy]>,
        leaves: &[Proxy],
        mut output: Output<'_>,
    ) -> Result<usize, BulkError> {
        const { assert!(Self::MAX_PROXIES + SPARE_TASKS <= MAX_TASKS) };
        self.device_time = None;
        if let Output::Host(pairs) = &mut output {
            pairs.clear();
        }
        let queries = others.unwrap_or(leaves).len();
        if queries.max(leaves.len()) > Self::MAX_PROXIES {
            return Err(Error::TooMany { limit: Self::MAX_PROXIES }.into());
        }
        if queries == 0 || leaves.is_empty() {
            return Ok(0);
        }

        let (gpu, kept) = (&self.gpu, self.workspace.take());
        let (mut space, mut round) = gpu
            .checked(|| {
                let mut space = kept.unwrap_or_else(|| Workspace::new(gpu));
                space.load(gpu, others, leaves).map(|round| (space, round))
            })
            .await?;
        let mut total = 0;
        while round.tasks > 0 {
            let ticket = gpu
                .checked(|| {
                    space.make_page(gpu, &mut round)?;
                    space.job.set_timed(gpu, self.timed);
                    let encoder = space
                        .job
                        .compute(space.job.begin(gpu), |pass| self.record(pass, &space, round));
                    space.job.submit(gpu, encoder, round.tasks.div_ceil(GROUP), None)
                })
                .await?;
            let report = space.job.finish(gpu, ticket, |_, _| ()).await?;
            report.add_time_to(&mut self.device_time);
            let [offered, postponed, ..] = report.counters;
            let found = offered.min(round.pair_room) as usize;
            space.deliver(gpu, total, found, &mut output).await?;
            total += found;
            if offered > round.pair_room {
                space.page_size = space.page_size.saturating_mul(PAGE_GROWTH);
            }
            space.tasks.swap(0, 1);
            round = Round { tasks: postponed, resumed: 1, ..round };
        }
        self.workspace = Some(space);

        match (output, bytes_of::<Pair>(total)) {
            (Output::Device(buffer), needed) if needed > buffer.size() => {
                Err(BulkError::TooLarge { needed, limit: buffer.size() })
            }
            _ => Ok(total),
        }
    }

    fn record(&self, pass: &mut wgpu::ComputePass<'_>, space: &Workspace, round: Round) {
        let Workspace { tree, others, tasks: [tasks, next], page, params, job, .. } = space;
        if round.resumed == 0 {
            self.builder.build(&self.gpu, pass, tree);
        }
        params.write(&self.gpu, [round]);
        let storage =
            [others, &tree.pyramid, &tree.branches, &tree.ends, tasks, next, page, job.counters()];
        let bindings = self.program.bind(&self.gpu, params, &storage);
        self.search.run(pass, &bindings, 0, round.tasks.div_ceil(GROUP));
    }
}

impl Workspace {
    fn new(gpu: &Gpu) -> Self {
        Self {
            tree: Tree::new(gpu),
            others: Buffer::storage(gpu),
            tasks: [Buffer::storage(gpu), Buffer::storage(gpu)],
            page: Buffer::storage(gpu),
            page_size: 0,
            params: Params::new(gpu, 1),
            job: Job::new(gpu),
        }
    }

    /// Uploads the proxies, and returns the first round.
    fn load(
        &mut self,
        gpu: &Gpu,
        others: Option<&[Proxy]>,
        leaves: &[Proxy],
    ) -> Result<Round, BulkError> {
        self.tree.load(gpu, leaves)?;
        self.others.upload(gpu, others.unwrap_or_default(), packed)?;
        let queries = others.unwrap_or(leaves).len();
        let task_limit = gpu.buffer_limit() as usize / size_of::<Task>();
        let task_room = (queries + SPARE_TASKS).min(task_limit).max(queries);
        for tasks in &mut self.tasks {
            tasks.reserve::<Task>(gpu, task_room)?;
        }
        self.page_size = self.page_size.max(PAIRS_PER_QUERY * queries);
        Ok(Round {
            leaves: leaves.len() as u32,
            tasks: queries as u32,
            resumed: 0,
            between: others.is_some().into(),
            pair_room: 0,
            task_room: task_room as u32,
        })
    }

    fn make_page(&mut self, gpu: &Gpu, round: &mut Round) -> Result<(), BulkError> {
        let limit = gpu.buffer_limit().saturating_sub(HEADER_BYTES) as usize / size_of::<Pair>();
        self.page_size = self.page_size.min(MAX_PAGE).min(limit).max(1);
        round.pair_room = self.page_size as u32;
        self.page.reserve::<Pair>(gpu, self.page_size)
    }

    /// Puts the page's `found` pairs after the `before` that the output has.
    async fn deliver(
        &mut self,
        gpu: &Gpu,
        before: usize,
        found: usize,
        output: &mut Output<'_>,
    ) -> Result<(), BulkError> {
        let target = match output {
            _ if found == 0 => return Ok(()),
            // The search goes on, to learn how large the buffer should have been.
            Output::Device(buffer) if bytes_of::<Pair>(before + found) > buffer.size() => {
                return Ok(());
            }
            Output::Device(buffer) => Some((*buffer, bytes_of::<Pair>(before))),
            Output::Host(pairs) => {
                pairs.try_reserve(found).map_err(|_| Error::TooMany { limit: before })?;
                None
            }
        };
        let delivery = Delivery { source: &self.page, bytes: bytes_of::<Pair>(found), target };
        let read = |bytes: &[u8]| {
            if let Output::Host(pairs) = output {
                pairs.extend_from_slice(bytemuck::cast_slice(bytes));
            }
        };
        self.job.deliver(gpu, Some(delivery), read).await
    }
}

impl PairFinder for GpuPairFinder {
    fn pairs(&mut self, proxies: &[Proxy], pairs: &mut Vec<Pair>) -> Result<(), BulkError> {
        pollster::block_on(self.pairs_async(proxies, pairs))
    }

    fn pairs_between(
        &mut self,
        a: &[Proxy],
        b: &[Proxy],
        pairs: &mut Vec<Pair>,
    ) -> Result<(), BulkError> {
        pollster::block_on(self.pairs_between_async(a, b, pairs))
    }
}

impl fmt::Debug for GpuPairFinder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuPairFinder").field("gpu", &self.gpu).finish_non_exhaustive()
    }
}

/// The three WGSL modules.
pub fn sources() -> [String; 3] {
    [SORT_WGSL, TREE_WGSL, SEARCH_WGSL].map(|own| [BOXES_WGSL, own].concat())
}
