//! Bulk rays and points over wide trees.

mod answer;
mod bundle;
mod caster;
mod frustum;
mod scan;
mod scene;
mod search;
mod stream;
mod terrain;
mod tile;
mod tree;
mod triangle;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use standoff_core::bulk::{BulkError, Crossing, Inside, RayCaster, SurfaceQuery};
use standoff_core::{BodyResult, ClosestPoint, Hit, Mask, Pose, Ray, Scene, Sensor, Vec3, View};

use crate::lanes::choose_width;
use caster::AnyCaster;

/// Rays for one job. The last few of a job run with no others to overlap, and among this many they
/// hardly count.
const RAYS_PER_JOB: usize = 8192;

/// Casts rays in bulk on every core, with the widest lanes that the CPU has.
///
/// Threads share a caster by cloning it, which copies nothing: clones use one snapshot until one of
/// them is updated.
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
pub struct SimdCaster<'a>(Box<dyn AnyCaster<'a> + 'a>);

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

impl Clone for SimdCaster<'_> {
    fn clone(&self) -> Self {
        Self(self.0.boxed_clone())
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

    fn distances(
        &mut self,
        rays: &[Ray],
        mask: Mask,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        self.0.distances(rays, mask, distances)
    }

    fn scan_views(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        ranges: &mut [f32],
    ) -> Result<(), BulkError> {
        self.0.scan_views(sensor, views, mask, ranges)
    }

    fn scan_views_hits(
        &mut self,
        sensor: &Sensor,
        views: &[View],
        mask: Mask,
        hits: &mut [Option<Hit>],
    ) -> Result<(), BulkError> {
        self.0.scan_views_hits(sensor, views, mask, hits)
    }
}

impl SurfaceQuery for SimdCaster<'_> {
    fn closest_points(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        closest: &mut [Option<BodyResult<ClosestPoint>>],
    ) -> Result<(), BulkError> {
        self.0.closest_points(points, mask, inside, closest)
    }

    fn signed_distances(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        distances: &mut [f32],
    ) -> Result<(), BulkError> {
        self.0.signed_distances(points, mask, inside, distances)
    }

    fn contains(
        &self,
        points: &[Vec3],
        mask: Mask,
        inside: Inside,
        contained: &mut [bool],
    ) -> Result<(), BulkError> {
        self.0.contains(points, mask, inside, contained)
    }

    fn crossings(
        &self,
        rays: &[Ray],
        mask: Mask,
        crossings: &mut Vec<Crossing>,
    ) -> Result<(), BulkError> {
        self.0.crossings(rays, mask, crossings)
    }
}
