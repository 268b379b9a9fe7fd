//! The work of a caster with one type of lanes, spread over the threads.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

use standoff_core::bulk::{BulkError, Crossing, Inside, RayCaster, SurfaceQuery};
use standoff_core::internal::{Sight, check_output, check_points, count_rays};
use standoff_core::{BodyResult, ClosestPoint, Hit, Mask, Pose, Ray, Scene, Sensor, Vec3, View};

use super::answer::Answer;
use super::scene::WideScene;
use super::search::WideSearch;
use super::stream::Stream;
use super::{RAYS_PER_JOB, scan};
use crate::lanes::{ByWidth, Lanes};
use crate::threads;

/// Points for one job, and rays whose crossings are all listed: about a millisecond of work.
const SEARCHES_PER_JOB: usize = 1024;

/// A caster whose type of lanes is hidden.
pub(crate) trait AnyCaster<'a>: RayCaster<'a> + SurfaceQuery + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn AnyCaster<'a> + 'a>;
}

struct Caster<'a, L, const N: usize> {
    /// Clones share it until one of them is updated.
    scene: Arc<WideScene<'a, N>>,
    lanes: PhantomData<L>,
}

impl<'a> ByWidth for &Scene<'a> {
    type Output = Result<Box<dyn AnyCaster<'a> + 'a>, BulkError>;

    fn with<L: Lanes<N> + 'static, const N: usize>(self) -> Self::Output {
        let mut caster = Caster::<L, N> { scene: Arc::new(WideScene::new()), lanes: PhantomData };
        caster.update(self)?;
        Ok(Box::new(caster))
    }
}

impl<'a, L: Lanes<N> + 'static, const N: usize> AnyCaster<'a> for Caster<'a, L, N> {
    fn boxed_clone(&self) -> Box<dyn AnyCaster<'a> + 'a> {
        Box::new(Self { scene: self.scene.clone(), lanes: PhantomData })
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
        threads::for_each(
            rays.chunks(RAYS_PER_JOB).zip(answers.chunks_mut(RAYS_PER_JOB)),
            || Stream::<L, N>::new(&self.scene),
            |stream, (rays, answers)| {
                stream.trace(rays, &[(Sight::new(mask), rays.len())], answers)
            },
        );
        Ok(())
    }

    fn answer_views<A: Answer>(
        &self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        answers: &mut [A],
    ) -> Result<(), BulkError> {
        check_output(count_rays(sensor, views), answers)?;
        scan::scan::<L, N, A>(&self.scene, (sensor, views), mask, answers);
        Ok(())
    }

    /// `answer` must be inlined, so that it may use the lanes.
    fn answer_points<T: Send>(
        &self,
        points: &[Vec3],
        output: &mut [T],
        answer: impl Fn(Vec3, &mut WideSearch<L, N>) -> T + Send + Sync,
    ) -> Result<(), BulkError> {
        check_points(points, output)?;
        threads::for_each(
            points.chunks(SEARCHES_PER_JOB).zip(output.chunks_mut(SEARCHES_PER_JOB)),
            || WideSearch::new(&self.scene),
            |search, (points, output)| {
                L::run(
                    #[inline(always)]
                    || {
                        for (&point, place) in points.iter().zip(output) {
                            *place = answer(point, search);
                        }
                    },
                )
            },
        );
        Ok(())
    }
}

impl<'a, L: Lanes<N>, const N: usize> RayCaster<'a> for Caster<'a, L, N> {
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        Arc::make_mut(&mut self.scene).update(scene)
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

    fn distances(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        self.answer_rays(rays, mask, distances)
    }

    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.scan_views(sensor, &[pose.into()], mask, ranges)
    }

    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.scan_views_hits(sensor, &[pose.into()], mask, hits)
    }

    fn scan_views(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.answer_views(sensor, views, mask, ranges)?;
        sensor.measure(ranges);
        Ok(())
    }

    fn scan_views_hits(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.answer_views(sensor, views, mask, hits)?;
        sensor.drop_too_deep(hits);
        Ok(())
    }
}

impl<L: Lanes<N>, const N: usize> SurfaceQuery for Caster<'_, L, N> {
    fn closest_points(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        closest: &mut [Option<BodyResult<ClosestPoint>>],
    ) -> Result<(), BulkError> {
        self.answer_points(
            points,
            closest,
            #[inline(always)]
            |point, search| self.scene.snapshot.closest_point(point, (mask, inside), search),
        )
    }

    fn signed_distances(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        self.answer_points(
            points,
            distances,
            #[inline(always)]
            |point, search| {
                let closest = self.scene.snapshot.closest_point(point, (mask, inside), search);
                closest.map_or(f32::INFINITY, |closest| closest.result.distance)
            },
        )
    }

    fn contains(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        contained: &mut [bool],
    ) -> Result<(), BulkError> {
        self.answer_points(
            points,
            contained,
            #[inline(always)]
            |point, search| self.scene.snapshot.contains(point, (mask, inside), search),
        )
    }

    fn crossings(
        &self,
        rays: &[Ray],
        mask: Mask,
        crossings: &mut Vec<Crossing>,
    ) -> Result<(), BulkError> {
        let mut found = vec![Vec::new(); rays.len().div_ceil(SEARCHES_PER_JOB)];
        threads::for_each(
            rays.chunks(SEARCHES_PER_JOB).zip(&mut found).enumerate(),
            || WideSearch::<L, N>::new(&self.scene),
            |search, (job, (rays, found))| {
                L::run(
                    #[inline(always)]
                    || {
                        for ray in (job * SEARCHES_PER_JOB..).zip(rays) {
                            self.scene.snapshot.crossings(ray, mask, search, found);
                        }
                    },
                )
            },
        );
        crossings.clear();
        found.into_iter().for_each(|found| crossings.extend(found));
        Ok(())
    }
}
