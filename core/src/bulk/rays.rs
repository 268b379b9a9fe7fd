//! Rays in bulk.

use alloc::{vec, vec::Vec};

use super::BulkError;
use super::error::{check_output, count_rays};
use crate::{Hit, Mask, Pose, Ray, Scene, Sensor, View};

/// Casts many rays at a snapshot of a scene. Every output slice has one place for each ray.
///
/// As with [`Scene::cast`], bodies that are not pickable are not seen.
pub trait RayCaster<'a> {
    /// Takes a new snapshot. It costs in proportion to what differs from the last one, and meshes
    /// that were in that are not built or uploaded again.
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError>;

    /// The closest hit of each ray.
    fn cast(&mut self, rays: &[Ray], mask: Mask, hits: &mut [Option<Hit>])
    -> Result<(), BulkError>;

    /// Whether each ray hits anything.
    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError>;

    /// The distance to each pixel's closest hit, row by row; infinity for a miss. It is a depth if
    /// the sensor [measures that](Sensor::with_depth), and minus infinity in its
    /// [blind zone](Sensor::with_blind_zone).
    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError>;

    /// Each pixel's closest hit, row by row.
    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError>;

    /// Only the distance to each ray's closest hit; infinity for a miss.
    fn distances(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        check_output(rays.len(), distances)?;
        let mut hits = vec![None; rays.len()];
        self.cast(rays, mask, &mut hits)?;
        distances.iter_mut().zip(hits).for_each(|(place, hit)| *place = distance(hit));
        Ok(())
    }

    /// [`scan`](Self::scan) for many views of one sensor, one picture after another.
    fn scan_views(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        check_output(count_rays(sensor, views), ranges)?;
        for (view, ranges) in views.iter().zip(ranges.chunks_mut(sensor.ray_count())) {
            self.distances(&plain_rays(sensor, view)?, mask, ranges)?;
        }
        sensor.measure(ranges);
        Ok(())
    }

    /// [`scan_hits`](Self::scan_hits) for many views of one sensor, one picture after another.
    fn scan_views_hits(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        check_output(count_rays(sensor, views), hits)?;
        let mut pictures = views.iter().zip(hits.chunks_mut(sensor.ray_count()));
        pictures.try_for_each(|(view, hits)| self.cast(&plain_rays(sensor, view)?, mask, hits))?;
        sensor.drop_too_deep(hits);
        Ok(())
    }
}

/// The rays of a view that sees no more and no less than `cast` does.
fn plain_rays(sensor: &Sensor, view: &View) -> Result<Vec<Ray>, BulkError> {
    if view.ignored().is_some() || view.environment().is_some() {
        return Err(BulkError::Unsupported);
    }
    Ok(sensor.view_rays(view).collect())
}

pub(super) fn distance(hit: Option<Hit>) -> f32 {
    hit.map_or(f32::INFINITY, |hit| hit.distance)
}
