//! Core's watertight triangle test, lane for lane.

use standoff_core::internal::SAFE_AREAS;

use crate::lanes::{Lanes, Vectors};

/// The edge functions of `N` pairs of a ray and a triangle.
pub(super) struct Edges<L> {
    edges: [L; 3],
    depths: [L; 3],
    /// Where no two of them disagree in sign.
    pub agree: L,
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
        let disagree = u.lesser(v).lesser(w).below(zero) & zero.below(u.greater(v).greater(w));
        Self { edges, depths: [a.z, b.z, c.z], agree: disagree.choose(zero, zero.at_most(zero)) }
    }

    /// The distances, and the mask of the lanes where they hold. Where `agree` is set and this is
    /// not, core's scalar test must decide.
    #[inline(always)]
    pub fn distances<const N: usize>(&self, distance_per_depth: L) -> (L, L)
    where
        L: Lanes<N>,
    {
        let ([u, v, w], [a, b, c], zero) = (self.edges, self.depths, L::splat(0.0));
        let area = u + v + w;
        let in_range = L::splat(SAFE_AREAS.start).at_most(area.magnitude())
            & area.magnitude().below(L::splat(SAFE_AREAS.end));
        let sure = self.agree
            & in_range
            & zero.below(u.magnitude().lesser(v.magnitude()).lesser(w.magnitude()));
        ((a + (v * (b - a) + w * (c - a)) / area) * distance_per_depth + zero, sure)
    }
}
