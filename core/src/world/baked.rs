//! The bodies of a model file, and the queries over them.

use super::{Bodies, Body, BodyHandle, BodyResult, Filter, Found, Hit, picks, proximity};
use crate::budget::{Halt, Next, Searched, Work};
use crate::bvh::{Node, Tree};
use crate::cast::Want;
use crate::model::layout::{BodyRecord, name};
use crate::shape::stored::File;
use crate::{Aabb, Environment, Error, Impact, Layers, Posed, Ray, Separation, Vec3};

/// The scene in a [model file](crate::model), queried where it lies. It takes no memory for its
/// bodies, and each query answers as [`Scene`](super::Scene)'s of the same name does.
#[derive(Clone, Copy)]
pub struct BakedScene<'a> {
    pub(crate) file: File<'a>,
    pub(crate) names: &'a str,
    pub(crate) bodies: &'a [BodyRecord],
    pub(crate) nodes: &'a [Node],
}

impl<'a> BakedScene<'a> {
    /// The number of bodies.
    pub const fn len(&self) -> usize {
        self.bodies.len()
    }

    /// Whether there are no bodies.
    pub const fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    /// The body that `handle` names. It borrows its shape from the file.
    pub fn body(&self, handle: BodyHandle) -> Result<Body<'a>, Error> {
        let record = self.record(handle).ok_or(Error::StaleHandle)?;
        Ok(Body {
            shape: self.file.shape(&record.part.shape).ok_or(Error::Corrupt)?,
            pose: record.part.pose(),
            layers: Layers::from_bits(record.layers),
            id: u64::from_le_bytes(record.id),
            pickable: record.pickable != 0,
            environment: record
                .environment
                .checked_sub(1)
                .map(|index| Environment::new(index as usize))
                .transpose()?,
        })
    }

    /// Every body, in the order of [`BodyHandle::index`].
    pub fn bodies(&self) -> impl Iterator<Item = (BodyHandle, Body<'a>)> + use<'a> {
        let scene = *self;
        self.handles().map_while(move |handle| Some((handle, scene.body(handle).ok()?)))
    }

    /// A body's name, if it has one.
    pub fn name(&self, handle: BodyHandle) -> Option<&'a str> {
        name(self.names, self.record(handle).filter(|record| record.has_name != 0)?.name)
    }

    /// The first body with this name.
    pub fn find(&self, name: &str) -> Option<BodyHandle> {
        self.handles().find(|&handle| self.name(handle) == Some(name))
    }

    /// A box around every body, or `None` if there are none.
    pub fn aabb(&self) -> Option<Aabb> {
        self.nodes.first().map(|root| *root.bounds())
    }

    /// The closest hit of `ray`.
    pub fn cast<'f>(&self, ray: &Ray, filter: impl Into<Filter<'f>>) -> Option<Hit> {
        picks::trace(self, ray, &filter.into(), Want::Closest, || {})
    }

    /// Whether `ray` hits anything, which is cheaper to find.
    pub fn any_hit<'f>(&self, ray: &Ray, filter: impl Into<Filter<'f>>) -> bool {
        picks::trace(self, ray, &filter.into(), Want::Any, || {}).is_some()
    }

    /// Visits every body along `ray`, each with its first hit, in no particular order.
    pub fn all_hits<'f>(&self, ray: &Ray, filter: impl Into<Filter<'f>>, visit: impl FnMut(Hit)) {
        picks::all_hits(self, ray, &filter.into(), visit);
    }

    /// Visits the bodies that cannot be proven clear of `shape`, with their ids.
    pub fn overlaps<'f>(
        &self,
        shape: &Posed,
        filter: impl Into<Filter<'f>>,
        visit: impl FnMut(BodyHandle, u64),
    ) {
        proximity::overlaps(self, shape, &filter.into(), visit);
    }

    /// The body with the least separation from `shape`.
    pub fn nearest<'f>(
        &self,
        shape: &Posed,
        filter: impl Into<Filter<'f>>,
    ) -> Option<BodyResult<Separation>> {
        proximity::nearest(self, shape, &filter.into())
    }

    /// The first body that `shape` meets when moved by `motion`.
    pub fn sweep<'f>(
        &self,
        shape: &Posed,
        motion: impl Into<Vec3>,
        filter: impl Into<Filter<'f>>,
    ) -> Result<Option<BodyResult<Impact>>, Error> {
        proximity::first_impact(self, shape, motion.into(), &filter.into())
    }

    pub(crate) fn shape_and_pose(
        &self,
        handle: BodyHandle,
    ) -> Option<(crate::Shape<'a>, crate::Pose)> {
        let part = &self.record(handle)?.part;
        Some((self.file.shape(&part.shape)?, part.pose()))
    }

    pub(crate) fn body_aabb(&self, handle: BodyHandle) -> Option<Aabb> {
        let [min, max] = self.record(handle)?.bounds;
        Some(Aabb { min, max })
    }

    fn handles(&self) -> impl Iterator<Item = BodyHandle> + use<> {
        (0..self.bodies.len() as u32).map(BodyHandle::baked)
    }

    fn record(&self, handle: BodyHandle) -> Option<&'a BodyRecord> {
        self.bodies.get(handle.index()).filter(|_| handle == BodyHandle::baked(handle.slot))
    }
}

impl Bodies for BakedScene<'_> {
    #[inline]
    fn search(
        &self,
        filter: &Filter,
        limit: f32,
        work: Work,
        cost: impl Fn(&Aabb) -> f32,
        mut visit: impl FnMut(Found, f32) -> Next,
    ) -> Searched {
        Tree::new(self.nodes, self.bodies.len()).search(limit, work, cost, |index, limit| {
            let handle = BodyHandle::baked(index);
            let [min, max] = self.record(handle).ok_or(Halt::Corrupt)?.bounds;
            let body = &self.body(handle).map_err(|_| Halt::Corrupt)?;
            let found = Found { handle, body, aabb: &Aabb { min, max } };
            if filter.admits(handle, body) { visit(found, limit) } else { Ok(limit) }
        })
    }
}

impl core::fmt::Debug for BakedScene<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("BakedScene").field("bodies", &self.len()).finish_non_exhaustive()
    }
}
