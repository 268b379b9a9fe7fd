//! Bulk rays over wide trees.

mod bundle;
mod frustum;
mod scan;
mod scene;
mod stream;
mod tree;
mod triangle;

use alloc::boxed::Box;
use core::fmt;
use core::marker::PhantomData;

use standoff_core::bulk::{BulkError, RayCaster};
use standoff_core::internal::check_output;
use standoff_core::{Hit, Mask, Pose, Ray, Scene, Sensor};

use crate::lanes::{ByWidth, Lanes, choose_width};
use crate::threads;
use scene::{Answer, WideScene};
use stream::Stream;

/// Rays for one job: enough that the last few, which have no crowd to hide behind, hardly count.
const RAYS_PER_JOB: usize = 8192;

/// Casts rays in bulk on every core, with the widest lanes that the CPU has.
///
/// ```
/// use standoff_core::bulk::RayCaster;
/// use standoff_core::{Body, Mask, Pose, Ray, Solid, World};
///
/// let mut world = World::new();
/// world.add(Body::new(Solid::sphere(1.0)?, Pose::at([5.0, 0.0, 0.0])?))?;
/// let mut caster = standoff_simd::SimdCaster::new(&world)?;
///
/// let mut hits = [None];
/// caster.cast(&[Ray::new([0.0; 3], [1.0, 0.0, 0.0], 10.0)?], Mask::ALL, &mut hits)?;
/// assert_eq!(hits[0].map(|hit| hit.distance), Some(4.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SimdCaster<'a>(Boxed<'a>);

type Boxed<'a> = Box<dyn RayCaster<'a> + Send + Sync + 'a>;

impl<'a> SimdCaster<'a> {
    /// A caster for the scene as it is now.
    pub fn new(scene: &Scene<'a>) -> Result<Self, BulkError> {
        choose_width(false, scene).map(Self)
    }

    /// A caster that keeps to four lanes on every CPU.
    pub fn four_wide(scene: &Scene<'a>) -> Result<Self, BulkError> {
        choose_width(true, scene).map(Self)
    }
}

impl fmt::Debug for SimdCaster<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SimdCaster").finish_non_exhaustive()
    }
}

impl<'a> RayCaster<'a> for SimdCaster<'a> {
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        self.0.update(scene)
    }

    fn cast(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.0.cast(rays, mask, hits)
    }

    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
        self.0.any_hit(rays, mask, blocked)
    }

    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.0.scan(sensor, pose, mask, ranges)
    }

    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.0.scan_hits(sensor, pose, mask, hits)
    }
}

struct Caster<'a, L, const N: usize> {
    scene: WideScene<'a, N>,
    lanes: PhantomData<L>,
}

impl<'a> ByWidth for &Scene<'a> {
    type Output = Result<Boxed<'a>, BulkError>;

    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> Self::Output {
        Ok(Box::new(Caster::<L, N> { scene: WideScene::new(self, None)?, lanes: PhantomData }))
    }
}

impl<L: Lanes<N>, const N: usize> Caster<'_, L, N> {
    fn answer_rays<A: Answer>(
        &self,
        rays: &[Ray],
        mask: Mask,
        answers: &mut [A],
    ) -> Result<(), BulkError> {
        check_output(rays.len(), answers)?;
        let jobs = rays.chunks(RAYS_PER_JOB).zip(answers.chunks_mut(RAYS_PER_JOB));
        threads::for_each(
            jobs,
            || Stream::<L, N>::new(&self.scene, mask),
            |stream, (rays, answers)| stream.trace(rays, answers),
        );
        Ok(())
    }

    fn answer_sensor<A: Answer + Default>(
        &self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        answers: &mut [A],
    ) -> Result<(), BulkError> {
        check_output(sensor.ray_count(), answers)?;
        scan::scan::<L, N, A>(&self.scene, sensor, pose, mask, answers);
        Ok(())
    }
}

impl<'a, L: Lanes<N>, const N: usize> RayCaster<'a> for Caster<'a, L, N> {
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        WideScene::new(scene, Some(&self.scene)).map(|new| self.scene = new)
    }

    fn cast(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.answer_rays(rays, mask, hits)
    }

    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
        self.answer_rays(rays, mask, blocked)
    }

    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.answer_sensor(sensor, pose, mask, ranges)
    }

    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.answer_sensor(sensor, pose, mask, hits)
    }
}
