//! Rays in bulk.

mod instance;
mod meshes;
mod nodes;
mod records;
mod scene;
pub(crate) mod shader;
mod source;
mod tracer;

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use bytemuck::Pod;
use pollster::block_on;
use rayon::prelude::*;
use standoff_core::bulk::{BulkError, RayCaster};
use standoff_core::internal::check_output;
use standoff_core::{Hit, Mask, Pose, Ray, Scene, Sensor, View};

pub use self::records::{DeviceHit, DeviceRay, DeviceView, Results};
use self::scene::DeviceScene;
pub(crate) use self::source::Source;
use self::tracer::{Cost, Request, Tracer};
use crate::buffer::ITEMS_PER_TASK;
use crate::device::Gpu;
use crate::error::device_error;

/// Casts rays at a snapshot of a scene that is kept on the device. It reuses its buffers.
pub struct GpuCaster<'a> {
    gpu: Gpu,
    tracer: Tracer,
    /// Taken during an update, so that rays never meet half of one.
    scene: Option<DeviceScene<'a>>,
    cost: Cost,
}

impl<'a> GpuCaster<'a> {
    /// Uploads the scene as it is now. It may not hold a custom shape.
    pub fn new(gpu: &Gpu, scene: &Scene<'a>) -> Result<Self, BulkError> {
        block_on(Self::new_async(gpu, scene))
    }

    /// [`new`](Self::new) for async code.
    pub async fn new_async(gpu: &Gpu, scene: &Scene<'a>) -> Result<Self, BulkError> {
        let tracer = gpu.checked(|| Ok(Tracer::new(gpu))).await?;
        let mut caster = Self { gpu: gpu.clone(), tracer, scene: None, cost: Cost::default() };
        caster.update_async(scene).await?;
        Ok(caster)
    }

    /// [`RayCaster::update`] for async code. Until one succeeds after one that did not, rays fail.
    pub async fn update_async(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        let mut updated = match self.scene.take() {
            Some(last) => last,
            None => self.gpu.checked(|| Ok(DeviceScene::empty(&self.gpu))).await?,
        };
        updated.update(&self.gpu, scene).await?;
        self.scene = Some(updated);
        Ok(())
    }

    /// [`RayCaster::cast`] for async code.
    pub async fn cast_async(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.fill_hits(Source::Rays(rays), mask, hits).await
    }

    /// [`RayCaster::any_hit`] for async code.
    pub async fn any_hit_async(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        blocked: &mut [bool],
    ) -> Result<(), BulkError> {
        let request = Request::new(Source::Rays(rays), mask, Results::Blocked);
        self.fill(&request, blocked, |_, _, &found: &u32| found != 0).await
    }

    /// [`RayCaster::scan`] for async code.
    pub async fn scan_async(
        &mut self,
        sensor: &Sensor<'_>,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.scan_views_async(sensor, &[pose.into()], mask, ranges).await
    }

    /// [`RayCaster::scan_hits`] for async code.
    pub async fn scan_hits_async(
        &mut self,
        sensor: &Sensor<'_>,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.scan_views_hits_async(sensor, &[pose.into()], mask, hits).await
    }

    /// [`RayCaster::distances`] for async code.
    pub async fn distances_async(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        let request = Request::new(Source::Rays(rays), mask, Results::Distances);
        self.fill(&request, distances, |_, _, &distance| distance).await
    }

    /// [`RayCaster::scan_views`] for async code.
    pub async fn scan_views_async(
        &mut self,
        sensor: &Sensor<'_>,
        views: &[View],
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        let request = Request::new(Source::views(sensor, views), mask, Results::Distances);
        self.fill(&request, ranges, |_, _, &range| range).await
    }

    /// [`RayCaster::scan_views_hits`] for async code.
    pub async fn scan_views_hits_async(
        &mut self,
        sensor: &Sensor<'_>,
        views: &[View],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.fill_hits(Source::views(sensor, views), mask, hits).await
    }

    /// Sets whether the device times the shaders, for [`device_time`](Self::device_time). That takes
    /// up to two timestamp query sets, of which Metal allows only 32, so it is off at first.
    pub fn set_timed(&mut self, timed: bool) {
        self.tracer.timed = timed;
    }

    /// How long the last rays' shaders ran, if any did and the device has timestamp queries. Unless
    /// they are [timed](Self::set_timed), it is how long the host waited for them.
    pub fn device_time(&self) -> Option<Duration> {
        self.cost.time
    }

    /// How many nodes and triangles the closest hits of `rays` take; for the benchmark only.
    #[doc(hidden)]
    pub fn count_work(&mut self, rays: &[Ray]) -> Result<[u64; 2], BulkError> {
        let request = Request::new(Source::Rays(rays), Mask::ALL, Results::Distances);
        block_on(self.run(&Request { counting: true, ..request }, |_, _, _| ()))?;
        Ok([self.cost.nodes, self.cost.triangles])
    }

    /// Writes the results to `target`, and waits for them.
    pub(crate) async fn leave_in(
        &mut self,
        target: &wgpu::Buffer,
        source: Source<'_>,
        mask: Mask,
        results: Results,
    ) -> Result<(), BulkError> {
        self.run(&request_into(target, source, mask, results)?, |_, _, _| ()).await
    }

    /// The same with no wait.
    pub(crate) async fn submit(
        &mut self,
        target: &wgpu::Buffer,
        source: Source<'_>,
        mask: Mask,
        results: Results,
    ) -> Result<(), BulkError> {
        self.cost = Cost::default();
        self.tracer
            .submit(updated(&self.scene)?, &request_into(target, source, mask, results)?)
            .await
    }

    async fn fill_hits(
        &mut self,
        source: Source<'_>,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        let request = Request::new(source, mask, Results::Hits);
        self.fill(&request, hits, |scene, ray, found| scene.hit(&request.source.ray(ray)?, found))
            .await
    }

    /// Fills `output` with what `convert` makes of each ray's number and result, on all cores.
    async fn fill<R: Pod + Sync, T: Send>(
        &mut self,
        request: &Request<'_>,
        output: &mut [T],
        convert: impl Fn(&DeviceScene, usize, &R) -> T + Sync,
    ) -> Result<(), BulkError> {
        check_output(request.source.len(), output)?;
        self.run(request, |scene, rays, bytes| {
            let results = bytemuck::cast_slice::<_, R>(bytes).par_iter().zip(rays.clone());
            let places = output[rays].par_iter_mut().zip(results).with_min_len(ITEMS_PER_TASK);
            places.for_each(|(place, (result, ray))| *place = convert(scene, ray, result));
        })
        .await
    }

    async fn run(
        &mut self,
        request: &Request<'_>,
        mut read: impl FnMut(&DeviceScene, Range<usize>, &[u8]),
    ) -> Result<(), BulkError> {
        self.cost = Cost::default();
        let scene = updated(&self.scene)?;
        self.cost = self.tracer.run(scene, request, |rays, bytes| read(scene, rays, bytes)).await?;
        Ok(())
    }
}

fn updated<'s, 'a>(scene: &'s Option<DeviceScene<'a>>) -> Result<&'s DeviceScene<'a>, BulkError> {
    scene.as_ref().ok_or_else(|| device_error("the last update did not finish"))
}

fn request_into<'r>(
    target: &'r wgpu::Buffer,
    source: Source<'r>,
    mask: Mask,
    results: Results,
) -> Result<Request<'r>, BulkError> {
    source.check()?;
    let needed = (source.len() as u64).saturating_mul(results.bytes() as u64);
    if needed > target.size() {
        return Err(BulkError::TooLarge { needed, limit: target.size() });
    }
    Ok(Request { target: Some(target), ..Request::new(source, mask, results) })
}

impl<'a> RayCaster<'a> for GpuCaster<'a> {
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        block_on(self.update_async(scene))
    }

    fn cast(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        block_on(self.cast_async(rays, mask, hits))
    }

    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
        block_on(self.any_hit_async(rays, mask, blocked))
    }

    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        block_on(self.scan_async(sensor, pose, mask, ranges))
    }

    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        block_on(self.scan_hits_async(sensor, pose, mask, hits))
    }

    fn distances(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        block_on(self.distances_async(rays, mask, distances))
    }

    fn scan_views(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        block_on(self.scan_views_async(sensor, views, mask, ranges))
    }

    fn scan_views_hits(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        block_on(self.scan_views_hits_async(sensor, views, mask, hits))
    }
}

impl fmt::Debug for GpuCaster<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuCaster").field("gpu", &self.gpu).finish_non_exhaustive()
    }
}
