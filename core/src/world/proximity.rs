//! A shape against a scene: overlaps, the nearest body, and sweeps.

use super::{BodyHandle, Filter, Scene};
use crate::bvh::{MISS, RayProbe, overlap_cost};
use crate::math::min;
use crate::separation::{Goal, box_gap};
use crate::{Error, Impact, Posed, Separation, Vec3, sweep};

/// A body, and what a query found out about it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct BodyResult<T> {
    /// The body.
    pub body: BodyHandle,
    /// The user's own id of the body.
    pub id: u64,
    /// The answer between the query's shape, as the first, and the body.
    pub result: T,
}

impl Scene<'_> {
    /// Visits the bodies that cannot be proven clear of `shape`, with their ids, in no particular order.
    pub fn overlaps<'f>(
        &self,
        shape: &Posed,
        filter: impl Into<Filter<'f>>,
        mut visit: impl FnMut(BodyHandle, u64),
    ) {
        let region = shape.aabb();
        self.search(
            &filter.into(),
            MISS,
            |aabb| overlap_cost(&region, aabb),
            |found, limit| {
                if region.touches(found.aabb) && shape.is_within(&found.body.posed(), 0.0) {
                    visit(found.handle, found.body.id);
                }
                Some(limit)
            },
        );
    }

    /// The body with the least separation from `shape`. The bounds hold for all admitted bodies together.
    pub fn nearest<'f>(
        &self,
        shape: &Posed,
        filter: impl Into<Filter<'f>>,
    ) -> Option<BodyResult<Separation>> {
        let region = shape.aabb();
        let mut nearest = None::<BodyResult<Separation>>;
        self.search(
            &filter.into(),
            MISS,
            |aabb| box_gap(&region, aabb),
            |found, limit| {
                let result = shape.solve(&found.body.posed(), &Goal::up_to(limit));
                let new = BodyResult { body: found.handle, id: found.body.id, result };
                nearest = Some(nearest.map_or(new, |old| BodyResult {
                    result: old.result.least(result),
                    ..if result.value < old.result.value { new } else { old }
                }));
                Some(min(limit, result.value))
            },
        );
        nearest
    }

    /// The first body that `shape` meets when moved by `motion`, as in [`Posed::sweep`].
    pub fn sweep<'f>(
        &self,
        shape: &Posed,
        motion: impl Into<Vec3>,
        filter: impl Into<Filter<'f>>,
    ) -> Result<Option<BodyResult<Impact>>, Error> {
        let Some(path) = sweep::path(motion.into())? else { return Ok(None) };
        let (probe, region) = (RayProbe::new(&path), shape.aabb());
        let mut first = None;
        self.search(
            &filter.into(),
            path.reach,
            |aabb| sweep::box_contact(&probe, &region, aabb),
            |found, limit| {
                // The whole path is swept, since a shape in contact stops some way before it is refused.
                match shape.sweep_along(&path, &found.body.posed()) {
                    Some(result) if result.distance <= limit => {
                        first = Some(BodyResult { body: found.handle, id: found.body.id, result });
                        Some(result.distance)
                    }
                    _ => Some(limit),
                }
            },
        );
        Ok(first)
    }
}
