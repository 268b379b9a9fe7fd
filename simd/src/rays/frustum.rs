//! Rays from one origin that all run much the same way, and the tests that cull for all at once.
//!
//! As in core's triangle test, one axis is the depth, and a ray is a slope on each of the other two.

use standoff_core::internal::{ROUNDING, Transform, shear_axes};
use standoff_core::{Axis, Vec3};

use super::tree::{Node, octant};
use crate::lanes::{Lanes, Vectors};

/// Slopes are widened by this, which is more than the rounding of any test that culls with them.
const WIDENING: f32 = 4.0 * ROUNDING;

/// Rays that lean farther than this from the depth axis are not a bundle.
const MAX_SLOPE: f32 = 2.0;

/// Depths whose inverses are normal numbers.
const SAFE_DEPTHS: core::ops::Range<f32> = 1e-37..1e37;

/// The least and the greatest slope on each of the two axes across.
type Slopes<T> = [[T; 2]; 2];

/// `N` groups of `N` rays, in the frame of one tree.
pub(super) struct Frustum<L, const N: usize> {
    /// The two axes across, then the depth.
    pub axes: [Axis; 3],
    /// On those axes.
    pub origin: [f32; 3],
    /// -1 if the rays run against the depth axis. Depths are multiplied by it, so they are positive.
    pub sign: f32,
    pub octant: usize,
    /// For each group: its rays' slopes, and their distance for each unit of depth.
    pub groups: [Vectors<L>; N],
    /// By group, last.
    group_slopes: Slopes<[f32; N]>,
    slopes: Slopes<f32>,
    /// For each side: the inverse of its slope, and what to add so that it bounds only the entry or
    /// only the exit.
    sides: Slopes<[f32; 3]>,
}

impl<L: Lanes<N>, const N: usize> Frustum<L, N> {
    /// The rays seen from inside `frame`, unless they spread too widely.
    #[inline(always)]
    pub fn new(origin: Vec3, directions: &[[[f32; N]; 3]; N], frame: &Transform) -> Option<Self> {
        let [x, y, z] = &directions[N / 2];
        let middle = frame.local_vector(Vec3::new(x[0], y[0], z[0]));
        let axes = shear_axes(middle);
        let sign = 1f32.copysign(middle[axes[2]]);
        let across = [
            Vectors::<L>::splat(frame.axes[axes[0] as usize]),
            Vectors::splat(frame.axes[axes[1] as usize]),
        ];
        let along = Vectors::<L>::splat(frame.axes[axes[2] as usize] * sign);

        let zero = L::splat(0.0);
        let (mut groups, mut ranges) =
            ([Vectors { x: zero, y: zero, z: zero }; N], [[[0.0; N]; 2]; 2]);
        let mut bundled = zero.at_most(zero);
        for (index, directions) in directions.iter().enumerate() {
            let direction = Vectors::<L>::load(directions);
            let forward = along.dot(direction);
            let slopes = [across[0].dot(direction) / forward, across[1].dot(direction) / forward];
            groups[index] = Vectors { x: slopes[0], y: slopes[1], z: L::splat(1.0) / forward };
            bundled = bundled
                & zero.below(forward)
                & slopes[0].magnitude().greater(slopes[1].magnitude()).at_most(L::splat(MAX_SLOPE));
            for (range, slopes) in ranges.iter_mut().zip(slopes) {
                range[0][index] = slopes.least().store()[0] - WIDENING;
                range[1][index] = WIDENING - (zero - slopes).least().store()[0];
            }
        }
        // An origin that overflowed would pass every box, the unused ones too.
        let origin = frame.local_point(origin);
        if bundled.bits().count_ones() as usize != N || !origin.is_finite() {
            return None;
        }
        let (mut slopes, mut sides) = ([[0.0; 2]; 2], [[[0.0; 3]; 2]; 2]);
        for axis in 0..2 {
            let [low, high] = [L::load(&ranges[axis][0]), L::load(&ranges[axis][1])];
            slopes[axis] = [low.least().store()[0], -(zero - high).least().store()[0]];
            for side in 0..2 {
                // The low side must not pass the box's high plane, and the other way round.
                let slope = slopes[axis][side];
                let bounds_exit = slope.is_sign_positive() == (side == 0);
                let inverse = (1.0 / slope)
                    .clamp(-standoff_core::internal::STEEPEST, standoff_core::internal::STEEPEST);
                sides[axis][side] = if bounds_exit {
                    [inverse, f32::NEG_INFINITY, 0.0]
                } else {
                    [inverse, 0.0, f32::INFINITY]
                };
            }
        }
        let origin = [origin[axes[0]], origin[axes[1]], origin[axes[2]]];
        Some(Self {
            axes,
            origin,
            sign,
            octant: octant(middle),
            groups,
            group_slopes: ranges,
            slopes,
            sides,
        })
    }

    /// A depth that each box is no nearer than, and the mask of those that some ray may hit by `far`.
    #[inline(always)]
    pub fn cull_boxes(&self, node: &Node<N>, far: f32) -> (L, L) {
        let (planes, origin) =
            (&node.planes[2 * self.axes[2] as usize..], L::splat(self.origin[2]));
        let first = usize::from(self.sign < 0.0);
        let mut entry =
            ((L::load(&planes[first]) - origin) * L::splat(self.sign)).greater(L::splat(0.0));
        let mut exit =
            ((L::load(&planes[first ^ 1]) - origin) * L::splat(self.sign)).lesser(L::splat(far));
        for axis in 0..2 {
            for side in 0..2 {
                let [inverse, not_entry, not_exit] = self.sides[axis][side];
                let plane = L::load(&node.planes[2 * self.axes[axis] as usize + (side ^ 1)]);
                let depth = (plane - L::splat(self.origin[axis])) * L::splat(inverse);
                entry = (depth + L::splat(not_entry)).greater(entry);
                exit = (depth + L::splat(not_exit)).lesser(exit);
            }
        }
        let entry = entry * L::splat(1.0 - ROUNDING);
        (entry, entry.at_most(exit))
    }

    /// The lanes in which a triangle is neither beyond `far` nor wholly outside one side.
    #[inline(always)]
    pub fn cull_triangles(&self, [a, b, c]: [Vectors<L>; 3], far: f32) -> u32 {
        let zero = L::splat(0.0);
        let mut kept =
            (a.z.lesser(b.z).lesser(c.z) * L::splat(1.0 - ROUNDING)).at_most(L::splat(far));
        for (slopes, [at_a, at_b, at_c]) in
            self.slopes.iter().zip([[a.x, b.x, c.x], [a.y, b.y, c.y]])
        {
            let (low, high) = (L::splat(slopes[0]), L::splat(slopes[1]));
            let past_low = (at_a - low * a.z).greater(at_b - low * b.z).greater(at_c - low * c.z);
            let past_high = (at_a - high * a.z).lesser(at_b - high * b.z).lesser(at_c - high * c.z);
            kept = kept & zero.at_most(past_low) & past_high.at_most(zero);
        }
        kept.bits()
    }

    /// For one group after another, `N` bits: those of the `kept` triangles that it may hit by its depth.
    #[inline(always)]
    pub fn cull_by_group(&self, [a, b, c]: [Vectors<L>; 3], kept: u32, depths: &[f32; N]) -> u64 {
        let (nearest, farthest) = (a.z.lesser(b.z).lesser(c.z), a.z.greater(b.z).greater(c.z));
        // A triangle that reaches behind the origin has no least or greatest slope.
        let ahead =
            L::splat(SAFE_DEPTHS.start).below(nearest) & farthest.below(L::splat(SAFE_DEPTHS.end));
        let (one, mut outlines) = (L::splat(1.0), [[nearest; 2]; 2]);
        let per_depth = [one / a.z, one / b.z, one / c.z];
        for (outline, [at_a, at_b, at_c]) in
            outlines.iter_mut().zip([[a.x, b.x, c.x], [a.y, b.y, c.y]])
        {
            let [a, b, c] = [at_a * per_depth[0], at_b * per_depth[1], at_c * per_depth[2]];
            *outline = [
                ahead.choose(a.lesser(b).lesser(c), L::splat(f32::MIN)),
                ahead.choose(a.greater(b).greater(c), L::splat(f32::MAX)),
            ];
        }
        let (nearest, mut tests) = (nearest * L::splat(1.0 - ROUNDING), 0);
        for (group, &depth) in depths.iter().enumerate() {
            let mut meets = nearest.at_most(L::splat(depth));
            for ([least, greatest], [low, high]) in outlines.into_iter().zip(&self.group_slopes) {
                meets = meets
                    & least.at_most(L::splat(high[group]))
                    & L::splat(low[group]).at_most(greatest);
            }
            tests |= u64::from(meets.bits() & kept) << (group * N);
        }
        tests
    }
}
