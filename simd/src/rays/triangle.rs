//! Core's watertight triangle test, lane for lane. `core/src/volume/shear.rs` derives it.

use standoff_core::internal::Shear;

use crate::lanes::{Lanes, Vectors};

/// The edge functions of `N` pairs of a ray and a triangle.
pub(super) struct Edges<L> {
    /// Each is opposite the corner with the same place in `across` and `depths`.
    edges: [L; 3],
    /// The corners' first coordinates, where the ray is the depth axis.
    across: [L; 3],
    depths: [L; 3],
    /// Positive where all three share a sign, and negative where two of them disagree.
    agreement: L,
}

impl<L: Copy> Edges<L> {
    /// `corners` are relative to the ray's origin with the depth in Z, and `slope` is the ray's.
    #[inline(always)]
    pub fn new<const N: usize>([a, b, c]: [Vectors<L>; 3], slope: [L; 2]) -> Self
    where
        L: Lanes<N>,
    {
        let (ax, ay) = (a.x - slope[0] * a.z, a.y - slope[1] * a.z);
        let (bx, by) = (b.x - slope[0] * b.z, b.y - slope[1] * b.z);
        let (cx, cy) = (c.x - slope[0] * c.z, c.y - slope[1] * c.z);
        let edges @ [u, v, w] = [bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx];
        let zero = L::splat(0.0);
        let agreement = u.lesser(v).lesser(w).greater(zero - u.greater(v).greater(w));
        Self { edges, across: [ax, bx, cx], depths: [a.z, b.z, c.z], agreement }
    }

    /// A bit for each lane where no two edge functions disagree in sign.
    #[inline(always)]
    pub fn agreeing<const N: usize>(&self) -> u32
    where
        L: Lanes<N>,
    {
        // An edge function that overflowed to NaN must not count as a miss.
        self.agreement.below(L::splat(0.0)).bits() ^ ((1 << N) - 1)
    }

    /// The distances, and the mask of the lanes where they hold. Where the edges agree and this is
    /// not set, core's scalar test must decide.
    #[inline(always)]
    pub fn distances<const N: usize>(&self, distance_per_depth: L) -> (L, L)
    where
        L: Lanes<N>,
    {
        let ([mut u, mut v, mut w], [ax, bx, cx], zero) = (self.edges, self.across, L::splat(0.0));
        let moments = [u * ax, v * bx, w * cx];
        let size = moments[0].magnitude() + moments[1].magnitude();
        let excess = moments[0] + moments[1] + moments[2];
        let sure = zero.below(self.agreement)
            & L::splat(Shear::SAFE_MOMENTS.start).at_most(size)
            & size.below(L::splat(Shear::SAFE_MOMENTS.end));
        let unbalanced = sure & (L::splat(Shear::BALANCED) * size).below(excess.magnitude());
        if unbalanced.bits() != 0 {
            core::hint::cold_path();
            let on_left = [ax.below(zero), bx.below(zero), cx.below(zero)];
            let left =
                (moments[0] & on_left[0]) + (moments[1] & on_left[1]) + (moments[2] & on_left[2]);
            let balance = unbalanced.choose(left / (left - excess), L::splat(1.0));
            u = on_left[0].choose(u, u * balance);
            v = on_left[1].choose(v, v * balance);
            w = on_left[2].choose(w, w * balance);
        }
        let [a, b, c] = self.depths;
        ((a + (v * (b - a) + w * (c - a)) / (u + v + w)) * distance_per_depth + zero, sure)
    }
}
