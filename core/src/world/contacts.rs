//! The pairs among a scene's bodies.

use super::scene::Found;
use super::{Bodies, BodyHandle, Filter, Scene};
use crate::budget::Work;
use crate::bvh::{MISS, overlap_cost};
use crate::error::{self, Error};
use crate::separation::Goal;
use crate::volume::ROUNDING;
use crate::{Posed, Proxy, Separation, Vec3};

/// Two bodies that cannot be proven farther apart than a margin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Contact {
    /// The first body.
    pub a: BodyHandle,
    /// The second body.
    pub b: BodyHandle,
    /// Their separation, with the normal from `a` to `b`.
    pub separation: Separation,
}

/// The contact of two bodies, unless they are proven farther apart than a valid `margin`.
#[inline]
pub fn contact(
    (a, first): (BodyHandle, &Posed),
    (b, second): (BodyHandle, &Posed),
    margin: f32,
) -> Option<Contact> {
    let separation = first.solve(second, &Goal::up_to(margin));
    (!(separation.lower > margin)).then_some(Contact { a, b, separation })
}

impl Found<'_, '_> {
    fn proxy(&self, margin: f32) -> Proxy {
        Proxy::new(*self.aabb, self.body.layers).grown(margin)
    }
}

impl Scene<'_> {
    /// Every body's proxy, grown for `margin`, in the order of [`BodyHandle::index`].
    pub fn proxies(&self, margin: f32) -> Result<impl Iterator<Item = (BodyHandle, Proxy)>, Error> {
        let margin = error::size(margin)?;
        Ok(self.all().map(move |found| (found.handle, found.proxy(margin))))
    }

    /// The broad phase: visits each pair of [`Self::proxies`] once, lower index first. Bodies of
    /// two environments never pair, which their proxies alone do not tell.
    pub fn pairs(
        &self,
        margin: f32,
        mut visit: impl FnMut(BodyHandle, BodyHandle),
    ) -> Result<(), Error> {
        self.pairs_between(self, margin, |a, b| {
            if a < b {
                visit(a, b);
            }
        })
    }

    /// The broad phase between two scenes: visits each pair of a body here and one in `other`.
    pub fn pairs_between(
        &self,
        other: &Scene,
        margin: f32,
        mut visit: impl FnMut(BodyHandle, BodyHandle),
    ) -> Result<(), Error> {
        for (handle, proxy) in self.proxies(margin)? {
            let filter = Filter::beside(self.body(handle)?.environment);
            // The tree's boxes are not grown, so the region takes their half of the margin too.
            let aabb = proxy.aabb();
            let region = aabb
                .padded(Vec3::splat(0.5 * margin * (1.0 + ROUNDING)) + aabb.extent() * ROUNDING);
            let searched = other.search(
                &filter,
                MISS,
                Work::UNLIMITED,
                |aabb| overlap_cost(&region, aabb),
                |found, limit| {
                    if proxy.pairs_with(&found.proxy(margin)) {
                        visit(handle, found.handle);
                    }
                    Ok(limit)
                },
            );
            error::searched(searched)?;
        }
        Ok(())
    }

    /// The narrow phase for one pair: their contact, unless they are proven farther apart than `margin`.
    pub fn contact(
        &self,
        a: BodyHandle,
        b: BodyHandle,
        margin: f32,
    ) -> Result<Option<Contact>, Error> {
        Ok(contact((a, &self.body(a)?.posed()), (b, &self.body(b)?.posed()), error::size(margin)?))
    }

    /// Both phases: visits every contact within `margin` once.
    pub fn contacts(&self, margin: f32, mut visit: impl FnMut(Contact)) -> Result<(), Error> {
        self.pairs(margin, |a, b| {
            if let Ok(Some(contact)) = self.contact(a, b, margin) {
                visit(contact);
            }
        })
    }
}
