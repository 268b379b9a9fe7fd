//! A shape against a scene: overlaps, the nearest body, and sweeps.

use super::{Bodies, BodyHandle, Filter, Scene};
use crate::budget::{Work, failed};
use crate::bvh::{MISS, RayProbe, overlap_cost};
use crate::math::min;
use crate::separation::{Goal, box_gap};
use crate::{Aabb, Error, Impact, Posed, Separation, Vec3, error, sweep};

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
        visit: impl FnMut(BodyHandle, u64),
    ) {
        overlaps(self, shape, &filter.into(), visit);
    }

    /// The body with the least separation from `shape`. The bounds hold for all admitted bodies together.
    pub fn nearest<'f>(
        &self,
        shape: &Posed,
        filter: impl Into<Filter<'f>>,
    ) -> Option<BodyResult<Separation>> {
        nearest(self, shape, &filter.into())
    }

    /// The first body that `shape` meets when moved by `motion`, as in [`Posed::sweep`].
    pub fn sweep<'f>(
        &self,
        shape: &Posed,
        motion: impl Into<Vec3>,
        filter: impl Into<Filter<'f>>,
    ) -> Result<Option<BodyResult<Impact>>, Error> {
        first_impact(self, shape, motion.into(), &filter.into())
    }
}

pub(super) fn overlaps(
    bodies: &(impl Bodies + ?Sized),
    shape: &Posed,
    filter: &Filter,
    mut visit: impl FnMut(BodyHandle, u64),
) {
    let region = shape.aabb();
    let cost = |aabb: &Aabb| overlap_cost(&region, aabb);
    let searched = bodies.search(filter, MISS, Work::UNLIMITED, cost, |found, limit| {
        if region.touches(found.aabb) && shape.is_within(&found.body.posed(), 0.0) {
            visit(found.handle, found.body.id);
        }
        Ok(limit)
    });
    if failed(searched) {
        visit(BodyHandle::CORRUPT, 0);
    }
}

pub(super) fn nearest(
    bodies: &(impl Bodies + ?Sized),
    shape: &Posed,
    filter: &Filter,
) -> Option<BodyResult<Separation>> {
    let region = shape.aabb();
    let cost = |aabb: &Aabb| box_gap(&region, aabb);
    let mut nearest = None::<BodyResult<Separation>>;
    let searched = bodies.search(filter, MISS, Work::UNLIMITED, cost, |found, limit| {
        let result = shape.solve(&found.body.posed(), &Goal::up_to(limit));
        let new = BodyResult { body: found.handle, id: found.body.id, result };
        nearest = Some(nearest.map_or(new, |old| BodyResult {
            result: old.result.least(result),
            ..if result.value < old.result.value { new } else { old }
        }));
        Ok(min(limit, result.value))
    });
    if failed(searched) {
        return Some(BodyResult { body: BodyHandle::CORRUPT, id: 0, result: Separation::UNKNOWN });
    }
    nearest
}

pub(super) fn first_impact(
    bodies: &(impl Bodies + ?Sized),
    shape: &Posed,
    motion: Vec3,
    filter: &Filter,
) -> Result<Option<BodyResult<Impact>>, Error> {
    let Some(path) = sweep::path(motion)? else { return Ok(None) };
    let (probe, region) = (RayProbe::new(&path), shape.aabb());
    let cost = |aabb: &Aabb| sweep::box_contact(&probe, &region, aabb);
    let mut first = None;
    error::searched(bodies.search(filter, path.reach, Work::UNLIMITED, cost, |found, limit| {
        // The whole path is swept, since a shape in contact stops some way before it is refused.
        match shape.sweep_along(&path, &found.body.posed()) {
            Some(result) if result.distance <= limit => {
                first = Some(BodyResult { body: found.handle, id: found.body.id, result });
                Ok(result.distance)
            }
            _ => Ok(limit),
        }
    }))?;
    Ok(first)
}
