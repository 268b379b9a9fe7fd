//! The rays of one tile of a picture: `N` groups of `N`.

use standoff_core::internal::{ROUNDING, STEEPEST};
use standoff_core::{Aabb, Ray, Vec3, internal};

use crate::lanes::{Lanes, Vectors, greatest, least};

/// The rays, by group and lane. The arrays come first, so that no register straddles a cache line.
#[repr(C, align(64))]
pub(super) struct Rays<const N: usize> {
    /// By group, then axis.
    pub directions: [[[f32; N]; 3]; N],
    /// Where each starts, unless they share `origin`.
    pub origins: [[[f32; N]; 3]; N],
    /// Shrinks as hits are found.
    pub reaches: [[f32; N]; N],
    pub origin: Option<Vec3>,
    pub near: f32,
}

impl<const N: usize> Rays<N> {
    #[inline(always)]
    pub fn ray(&self, group: usize, lane: usize, reach: f32) -> Ray {
        let ([x, y, z], [from_x, from_y, from_z]) = (&self.directions[group], &self.origins[group]);
        let origin = self.origin.unwrap_or(Vec3::new(from_x[lane], from_y[lane], from_z[lane]));
        internal::ray(origin, Vec3::new(x[lane], y[lane], z[lane]), self.near, reach)
    }

    /// The rays that may meet a box. Bit `group * N + lane` stands for each.
    #[inline(always)]
    pub fn meeting<L: Lanes<N>>(&self, bounds: &Aabb) -> u64 {
        let mut rays = 0;
        for group in 0..N {
            let limits = [L::splat(self.near), L::load(&self.reaches[group])];
            let hit =
                meets(bounds, self.origins(group), Vectors::load(&self.directions[group]), limits);
            rays |= u64::from(hit.bits()) << (group * N);
        }
        rays
    }

    #[inline(always)]
    pub fn origins<L: Lanes<N>>(&self, group: usize) -> Vectors<L> {
        match self.origin {
            Some(origin) => Vectors::splat(origin),
            None => Vectors::load(&self.origins[group]),
        }
    }

    /// A box around the points at the rays' near limits.
    #[inline(always)]
    pub fn starts<L: Lanes<N>>(&self) -> Aabb {
        let (mut low, mut high) = ([L::splat(f32::MAX); 3], [L::splat(f32::MIN); 3]);
        for (group, directions) in self.directions.iter().enumerate() {
            let Vectors { x, y, z } =
                self.origins(group).plus(Vectors::<L>::load(directions).times(L::splat(self.near)));
            low = [low[0].lesser(x), low[1].lesser(y), low[2].lesser(z)];
            high = [high[0].greater(x), high[1].greater(y), high[2].greater(z)];
        }
        let low = Vec3::new(least(low[0]), least(low[1]), least(low[2]));
        internal::aabb(low, Vec3::new(greatest(high[0]), greatest(high[1]), greatest(high[2])))
    }
}

/// The mask of the rays that may meet a box within their limits, by core's conservative slab test.
#[inline(always)]
pub(super) fn meets<L: Lanes<N>, const N: usize>(
    bounds: &Aabb,
    origin: Vectors<L>,
    direction: Vectors<L>,
    [mut entry, mut exit]: [L; 2],
) -> L {
    let (low, high) = (bounds.min().to_array(), bounds.max().to_array());
    let axes = [(origin.x, direction.x), (origin.y, direction.y), (origin.z, direction.z)];
    for (axis, (origin, direction)) in axes.into_iter().enumerate() {
        let inverse =
            (L::splat(1.0) / direction).greater(L::splat(-STEEPEST)).lesser(L::splat(STEEPEST));
        let first = (L::splat(low[axis]) - origin) * inverse;
        let second = (L::splat(high[axis]) - origin) * inverse;
        (entry, exit) = (first.lesser(second).greater(entry), first.greater(second).lesser(exit));
    }
    (entry * L::splat(1.0 - ROUNDING)).at_most(exit)
}
