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

    /// The rays that may meet a box, by core's conservative slab test. Bit `group * N + lane` stands for each.
    #[inline(always)]
    pub fn meeting<L: Lanes<N>>(&self, bounds: &Aabb) -> u64 {
        let (low, high, mut rays) = (bounds.min().to_array(), bounds.max().to_array(), 0);
        for group in 0..N {
            let (mut entry, mut exit) = (L::splat(self.near), L::load(&self.reaches[group]));
            for axis in 0..3 {
                let origin = match self.origin {
                    Some(origin) => L::splat(origin.to_array()[axis]),
                    None => L::load(&self.origins[group][axis]),
                };
                let inverse = (L::splat(1.0) / L::load(&self.directions[group][axis]))
                    .greater(L::splat(-STEEPEST))
                    .lesser(L::splat(STEEPEST));
                let (first, second) = (
                    (L::splat(low[axis]) - origin) * inverse,
                    (L::splat(high[axis]) - origin) * inverse,
                );
                (entry, exit) =
                    (first.lesser(second).greater(entry), first.greater(second).lesser(exit));
            }
            rays |=
                u64::from((entry * L::splat(1.0 - ROUNDING)).at_most(exit).bits()) << (group * N);
        }
        rays
    }

    /// A box around the points at the rays' near limits.
    #[inline(always)]
    pub fn starts<L: Lanes<N>>(&self) -> Aabb {
        let (mut low, mut high) = ([L::splat(f32::MAX); 3], [L::splat(f32::MIN); 3]);
        for (origins, directions) in self.origins.iter().zip(&self.directions) {
            let origins = if let Some(origin) = self.origin {
                Vectors::splat(origin)
            } else {
                Vectors::load(origins)
            };
            let Vectors { x, y, z } =
                origins.plus(Vectors::<L>::load(directions).times(L::splat(self.near)));
            low = [low[0].lesser(x), low[1].lesser(y), low[2].lesser(z)];
            high = [high[0].greater(x), high[1].greater(y), high[2].greater(z)];
        }
        let low = Vec3::new(least(low[0]), least(low[1]), least(low[2]));
        internal::aabb(low, Vec3::new(greatest(high[0]), greatest(high[1]), greatest(high[2])))
    }
}
