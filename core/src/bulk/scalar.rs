//! The scalar path for rays and points.

use alloc::vec::Vec;

use super::error::{check_output, check_points, count_rays};
use super::instance::Sight;
use super::rays::distance;
use super::snapshot::{Path, Snapshot};
use super::surfaces::ScalarSearch;
use super::{BulkError, Crossing, Inside, RayCaster, SurfaceQuery};
use crate::cast::Want;
use crate::{BodyResult, ClosestPoint, Hit, Mask, Pose, Ray, Scene, Sensor, Vec3, View};

/// Casts one ray at a time on one thread: the reference for the other paths.
#[derive(Clone, Debug)]
pub struct ScalarCaster<'a> {
    snapshot: Snapshot<'a, 2>,
}

impl<'a> ScalarCaster<'a> {
    /// A caster for the scene as it is now.
    pub fn new(scene: &Scene<'a>) -> Result<Self, BulkError> {
        let mut snapshot = Snapshot::new(Path::Scalar);
        snapshot.update(scene)?;
        Ok(Self { snapshot })
    }

    fn answer_rays<T>(
        &self,
        rays: &[Ray],
        mask: Mask,
        want: Want,
        output: &mut [T],
        keep: impl Fn(Option<Hit>) -> T,
    ) -> Result<(), BulkError> {
        check_output(rays.len(), output)?;
        for (ray, place) in rays.iter().zip(output) {
            *place = keep(self.snapshot.trace(ray, &Sight::new(mask), want));
        }
        Ok(())
    }

    fn answer_views<T>(
        &self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        output: &mut [T],
        keep: impl Fn(Option<Hit>) -> T,
    ) -> Result<(), BulkError> {
        check_output(count_rays(sensor, views), output)?;
        for (view, picture) in views.iter().zip(output.chunks_mut(sensor.ray_count())) {
            for (ray, place) in sensor.view_rays(view).zip(picture) {
                *place = keep(self.snapshot.trace(&ray, &Sight::of(view, mask), Want::Closest));
            }
        }
        Ok(())
    }
}

impl<'a> RayCaster<'a> for ScalarCaster<'a> {
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        self.snapshot.update(scene)
    }

    fn cast(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.answer_rays(rays, mask, Want::Closest, hits, |hit| hit)
    }

    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
        self.answer_rays(rays, mask, Want::Any, blocked, |hit| hit.is_some())
    }

    fn distances(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        self.answer_rays(rays, mask, Want::Closest, distances, distance)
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
        self.answer_views(sensor, views, mask, ranges, distance)?;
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
        self.answer_views(sensor, views, mask, hits, |hit| hit)?;
        sensor.drop_too_deep(hits);
        Ok(())
    }
}

impl SurfaceQuery for ScalarCaster<'_> {
    fn closest_points(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        closest: &mut [Option<BodyResult<ClosestPoint>>],
    ) -> Result<(), BulkError> {
        answer_points(points, closest, |point| {
            self.snapshot.closest_point(point, (mask, inside), &mut ScalarSearch)
        })
    }

    fn signed_distances(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        answer_points(points, distances, |point| {
            let closest = self.snapshot.closest_point(point, (mask, inside), &mut ScalarSearch);
            closest.map_or(f32::INFINITY, |closest| closest.result.distance)
        })
    }

    fn contains(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        contained: &mut [bool],
    ) -> Result<(), BulkError> {
        answer_points(points, contained, |point| {
            self.snapshot.contains(point, (mask, inside), &mut ScalarSearch)
        })
    }

    fn crossings(
        &self,
        rays: &[Ray],
        mask: Mask,
        crossings: &mut Vec<Crossing>,
    ) -> Result<(), BulkError> {
        crossings.clear();
        for ray in rays.iter().enumerate() {
            self.snapshot.crossings(ray, mask, &mut ScalarSearch, crossings);
        }
        Ok(())
    }
}

fn answer_points<T>(
    points: &[Vec3],
    output: &mut [T],
    answer: impl Fn(Vec3) -> T,
) -> Result<(), BulkError> {
    check_points(points, output)?;
    points.iter().zip(output).for_each(|(&point, place)| *place = answer(point));
    Ok(())
}
