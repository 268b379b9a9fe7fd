//! Rays in bulk.

use super::BulkError;
use super::instances::{Instances, check_output};
use crate::cast::Want;
use crate::{Hit, Mask, Pose, Ray, Scene, Sensor};

/// Casts many rays at a snapshot of a scene. Every output slice has one place for each ray.
///
/// As with [`Scene::cast`], bodies that are not pickable are not seen.
pub trait RayCaster<'a> {
    /// Takes a new snapshot. Meshes that were in the last one are not built or uploaded again.
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError>;

    /// The closest hit of each ray.
    fn cast(&mut self, rays: &[Ray], mask: Mask, hits: &mut [Option<Hit>])
    -> Result<(), BulkError>;

    /// Whether each ray hits anything.
    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError>;

    /// The distance to each pixel's closest hit, row by row; infinity for a miss.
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
}

/// Casts one ray at a time on one thread: the reference for the other paths.
#[derive(Clone, Debug)]
pub struct ScalarCaster<'a> {
    instances: Instances<'a>,
}

impl<'a> ScalarCaster<'a> {
    /// A caster for the scene as it is now.
    pub fn new(scene: &Scene<'a>) -> Result<Self, BulkError> {
        Ok(Self { instances: Instances::new(scene)? })
    }

    fn fill<T>(
        &self,
        rays: impl Iterator<Item = Ray>,
        mask: Mask,
        want: Want,
        output: &mut [T],
        keep: impl Fn(Option<Hit>) -> T,
    ) {
        for (ray, place) in rays.zip(output) {
            *place = keep(self.instances.trace(&ray, mask, want));
        }
    }
}

impl<'a> RayCaster<'a> for ScalarCaster<'a> {
    fn update(&mut self, scene: &Scene<'a>) -> Result<(), BulkError> {
        Self::new(scene).map(|new| *self = new)
    }

    fn cast(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        check_output(rays.len(), hits)?;
        self.fill(rays.iter().copied(), mask, Want::Closest, hits, |hit| hit);
        Ok(())
    }

    fn any_hit(&mut self, rays: &[Ray], mask: Mask, blocked: &mut [bool]) -> Result<(), BulkError> {
        check_output(rays.len(), blocked)?;
        self.fill(rays.iter().copied(), mask, Want::Any, blocked, |hit| hit.is_some());
        Ok(())
    }

    fn scan(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        check_output(sensor.ray_count(), ranges)?;
        self.fill(sensor.rays(pose), mask, Want::Closest, ranges, |hit| {
            hit.map_or(f32::INFINITY, |hit| hit.distance)
        });
        Ok(())
    }

    fn scan_hits(
        &mut self,
        sensor: &Sensor,
        pose: Pose,
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        check_output(sensor.ray_count(), hits)?;
        self.fill(sensor.rays(pose), mask, Want::Closest, hits, |hit| hit);
        Ok(())
    }
}
