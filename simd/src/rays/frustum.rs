//! Rays that start near one another and run much the same way, and the tests that cull for all at once.
//!
//! As in core's triangle test, one axis is the depth. On each of the other two, a ray is at
//! `offset + slope * depth`, measured from the frustum's origin. Rays from one point have no offsets,
//! and parallel rays have one slope. Either way, the least offset and the least slope give a plane
//! that no ray crosses, and so do the greatest.

use standoff_core::internal::{ROUNDING, STEEPEST, Shear, Transform, WideNode, octant};
use standoff_core::{Axis, Vec3};

use super::tile::Rays;
use crate::lanes::{Lanes, Vectors, greatest, least};

/// Slopes are widened by this, which is more than the rounding of any test that culls with them.
const WIDENING: f32 = 4.0 * ROUNDING;

/// Rays that lean farther than this from the depth axis are not a bundle.
const MAX_SLOPE: f32 = 2.0;

/// Rays whose slopes differ by less than this are culled as parallel ones. Either way is safe.
const PARALLEL: f32 = 1e-3;

/// Depths whose inverses are normal numbers.
const SAFE_DEPTHS: core::ops::Range<f32> = 1e-37..1e37;

/// The least and the greatest value on each of the two axes across.
type Ranges<T> = [[T; 2]; 2];

/// `N` groups of `N` rays, in the frame of one tree.
pub(super) struct Frustum<L, const N: usize> {
    /// The two axes across, then the depth.
    pub axes: [Axis; 3],
    /// On those axes. No ray starts behind it.
    pub origin: [f32; 3],
    /// -1 if the rays run against the depth axis. Depths are multiplied by it, so they are positive.
    pub sign: f32,
    pub octant: usize,
    /// For each group: its rays' slopes, and their distance for each unit of depth.
    pub groups: [Vectors<L>; N],
    /// Whether the rays start at different points, which are then in `origins`.
    pub is_spread: bool,
    /// Whether they also run the same way. Offsets then tell the groups apart, and else slopes do.
    is_parallel: bool,
    /// For each group, on `axes`.
    pub origins: [Vectors<L>; N],
    /// No ray starts deeper than this.
    pub deepest_start: f32,
    group_slopes: Ranges<[f32; N]>,
    group_offsets: Ranges<[f32; N]>,
    slopes: Ranges<f32>,
    offsets: Ranges<f32>,
    /// For each side: the inverse of its slope, and what to add so that it bounds only the entry or
    /// only the exit.
    sides: Ranges<[f32; 3]>,
}

impl<L: Lanes<N>, const N: usize> Frustum<L, N> {
    /// A place for [`Self::aim`] to fill.
    #[inline(always)]
    pub fn new() -> Self {
        let (vectors, ranges) = ([Vectors::splat(Vec3::ZERO); N], [[[0.0; N]; 2]; 2]);
        Self {
            axes: Axis::ALL,
            origin: [0.0; 3],
            sign: 1.0,
            octant: 0,
            groups: vectors,
            is_spread: false,
            is_parallel: false,
            origins: vectors,
            deepest_start: 0.0,
            group_slopes: ranges,
            group_offsets: ranges,
            slopes: [[0.0; 2]; 2],
            offsets: [[0.0; 2]; 2],
            sides: [[[0.0; 3]; 2]; 2],
        }
    }

    /// Takes the rays as seen from inside `frame`. `None` if they spread too widely.
    #[inline(always)]
    pub fn aim(&mut self, rays: &Rays<N>, frame: &Transform) -> Option<()> {
        let [x, y, z] = &rays.directions[N / 2];
        let middle = frame.local_vector(Vec3::new(x[0], y[0], z[0]));
        let axes = Shear::new(&standoff_core::internal::ray(Vec3::ZERO, middle, 0.0, 0.0)).axes;
        (self.axes, self.sign, self.octant) =
            (axes, 1f32.copysign(middle[axes[2]]), octant(middle));
        let across = [
            Vectors::<L>::splat(frame.axes[axes[0] as usize]),
            Vectors::splat(frame.axes[axes[1] as usize]),
        ];
        let along = Vectors::<L>::splat(frame.axes[axes[2] as usize] * self.sign);

        let zero = L::splat(0.0);
        let mut bundled = zero.at_most(zero);
        for (index, directions) in rays.directions.iter().enumerate() {
            let direction = Vectors::<L>::load(directions);
            let forward = along.dot(direction);
            let slopes = [across[0].dot(direction) / forward, across[1].dot(direction) / forward];
            self.groups[index] = Vectors { x: slopes[0], y: slopes[1], z: L::splat(1.0) / forward };
            bundled = bundled
                & zero.below(forward)
                & slopes[0].magnitude().greater(slopes[1].magnitude()).at_most(L::splat(MAX_SLOPE));
            for (range, slopes) in self.group_slopes.iter_mut().zip(slopes) {
                range[0][index] = least(slopes) - WIDENING;
                range[1][index] = greatest(slopes) + WIDENING;
            }
        }
        (bundled.bits().count_ones() as usize == N).then_some(())?;
        let slopes @ [[low_x, high_x], [low_y, high_y]] = overall::<L, N>(&self.group_slopes);
        (self.slopes, self.is_spread) = (slopes, rays.origin.is_none());
        self.is_parallel = self.is_spread && (high_x - low_x).max(high_y - low_y) < PARALLEL;
        if let Some(origin) = rays.origin {
            let origin = frame.local_point(origin);
            self.origin = [origin[axes[0]], origin[axes[1]], origin[axes[2]]];
            (self.offsets, self.deepest_start) = ([[0.0; 2]; 2], 0.0);
        } else {
            self.measure_origins(&rays.origins, frame)?;
        }
        // An origin that overflowed would pass every box, the unused ones too.
        Vec3::from(self.origin).is_finite().then_some(())?;

        for axis in 0..2 {
            for side in 0..2 {
                // The low side must not pass the box's high plane, and the other way round.
                let slope = self.slopes[axis][side];
                let inverse = (1.0 / slope).clamp(-STEEPEST, STEEPEST);
                let shift = -self.offsets[axis][side] * inverse;
                shift.is_finite().then_some(())?;
                self.sides[axis][side] = if slope.is_sign_positive() == (side == 0) {
                    [inverse, f32::NEG_INFINITY, shift]
                } else {
                    [inverse, shift, f32::INFINITY]
                };
            }
        }
        Some(())
    }

    /// Works out the origin and the offsets of rays that start at different points.
    #[inline(always)]
    fn measure_origins(&mut self, origins: &[[[f32; N]; 3]; N], frame: &Transform) -> Option<()> {
        let [x, y, z] = self.axes;
        let axes = [frame.axes[x as usize], frame.axes[y as usize], frame.axes[z as usize]];
        let (sign, mut shallowest) = (L::splat(self.sign), L::splat(f32::MAX));
        for (local, origins) in self.origins.iter_mut().zip(origins) {
            let outer = Vectors::<L>::load(origins).minus(Vectors::splat(frame.origin));
            *local = Vectors {
                x: Vectors::splat(axes[0]).dot(outer),
                y: Vectors::splat(axes[1]).dot(outer),
                z: Vectors::splat(axes[2]).dot(outer),
            };
            shallowest = (local.z * sign).lesser(shallowest);
        }
        let middle = self.origins[N / 2];
        self.origin = [middle.x.store()[0], middle.y.store()[0], least(shallowest) * self.sign];

        let (mut deepest, mut sizes) = (L::splat(0.0), L::splat(0.0));
        let mut ranges = [[L::splat(f32::MAX), L::splat(f32::MIN)]; 2];
        for (group, (origins, rays)) in self.origins.iter().zip(&self.groups).enumerate() {
            let start = origins.minus(Vectors::splat(self.origin.into()));
            let depth = start.z * sign;
            let size = start.x.magnitude() + start.y.magnitude() + depth;
            let offsets = [start.x - rays.x * depth, start.y - rays.y * depth];
            for (axis, offsets) in offsets.into_iter().enumerate() {
                let (low, high) =
                    (offsets - size * L::splat(WIDENING), offsets + size * L::splat(WIDENING));
                ranges[axis] = [low.lesser(ranges[axis][0]), high.greater(ranges[axis][1])];
                if self.is_parallel {
                    self.group_offsets[axis][0][group] = least(low);
                    self.group_offsets[axis][1][group] = greatest(high);
                }
            }
            (deepest, sizes) = (depth.greater(deepest), sizes + size);
        }
        let [x, y] = ranges;
        self.offsets = [[least(x[0]), greatest(x[1])], [least(y[0]), greatest(y[1])]];
        self.deepest_start = greatest(deepest);
        (sizes.below(L::splat(SAFE_DEPTHS.end)).bits().count_ones() as usize == N).then_some(())
    }

    /// A depth that each box is no nearer than, and the mask of those that some ray may hit by `far`.
    #[inline(always)]
    pub fn cull_boxes(&self, node: &WideNode<N>, far: f32) -> (L, L) {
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
    pub fn cull_triangles(&self, corners @ [a, b, c]: [Vectors<L>; 3], far: f32) -> u32 {
        let mut kept =
            (a.z.lesser(b.z).lesser(c.z) * L::splat(1.0 - ROUNDING)).at_most(L::splat(far));
        for ([least, greatest], [low, high]) in
            self.offsets_of(corners).into_iter().zip(self.offsets)
        {
            kept = kept & L::splat(low).at_most(greatest) & least.at_most(L::splat(high));
        }
        kept.bits()
    }

    /// The offsets that a ray with one of the frustum's slopes may have if it hits each triangle.
    #[inline(always)]
    fn offsets_of(&self, [a, b, c]: [Vectors<L>; 3]) -> Ranges<L> {
        let mut offsets = [[a.z; 2]; 2];
        for (axis, [at_a, at_b, at_c]) in [[a.x, b.x, c.x], [a.y, b.y, c.y]].into_iter().enumerate()
        {
            let (low, high) = (L::splat(self.slopes[axis][0]), L::splat(self.slopes[axis][1]));
            offsets[axis] = [
                (at_a - high * a.z).lesser(at_b - high * b.z).lesser(at_c - high * c.z),
                (at_a - low * a.z).greater(at_b - low * b.z).greater(at_c - low * c.z),
            ];
        }
        offsets
    }

    /// The slopes that a ray with one of the frustum's offsets may have if it hits each triangle.
    #[inline(always)]
    fn slopes_of(&self, [a, b, c]: [Vectors<L>; 3]) -> Ranges<L> {
        let (nearest, farthest) = (a.z.lesser(b.z).lesser(c.z), a.z.greater(b.z).greater(c.z));
        // A triangle that reaches behind the origin has no least or greatest slope.
        let ahead =
            L::splat(SAFE_DEPTHS.start).below(nearest) & farthest.below(L::splat(SAFE_DEPTHS.end));
        let (one, mut slopes) = (L::splat(1.0), [[nearest; 2]; 2]);
        let [per_a, per_b, per_c] = [one / a.z, one / b.z, one / c.z];
        for (axis, [a, b, c]) in [[a.x, b.x, c.x], [a.y, b.y, c.y]].into_iter().enumerate() {
            let (least, greatest) = if self.is_spread {
                let (low, high) =
                    (L::splat(self.offsets[axis][0]), L::splat(self.offsets[axis][1]));
                (
                    ((a - high) * per_a).lesser((b - high) * per_b).lesser((c - high) * per_c),
                    ((a - low) * per_a).greater((b - low) * per_b).greater((c - low) * per_c),
                )
            } else {
                let [a, b, c] = [a * per_a, b * per_b, c * per_c];
                (a.lesser(b).lesser(c), a.greater(b).greater(c))
            };
            slopes[axis] = [
                ahead.choose(least, L::splat(f32::MIN)),
                ahead.choose(greatest, L::splat(f32::MAX)),
            ];
        }
        slopes
    }

    /// For one group after another, `N` bits: those of the `kept` triangles that it may hit by its depth.
    #[inline(always)]
    pub fn cull_by_group(
        &self,
        corners @ [a, b, c]: [Vectors<L>; 3],
        kept: u32,
        depths: &[f32; N],
    ) -> u64 {
        let nearest = a.z.lesser(b.z).lesser(c.z) * L::splat(1.0 - ROUNDING);
        let (of_triangles, of_groups) = match self.is_parallel {
            true => (self.offsets_of(corners), &self.group_offsets),
            false => (self.slopes_of(corners), &self.group_slopes),
        };
        let mut tests = 0;
        for (group, &depth) in depths.iter().enumerate() {
            let mut meets = nearest.at_most(L::splat(depth));
            for ([least, greatest], [low, high]) in of_triangles.into_iter().zip(of_groups) {
                meets = meets
                    & least.at_most(L::splat(high[group]))
                    & L::splat(low[group]).at_most(greatest);
            }
            tests |= u64::from(meets.bits() & kept) << (group * N);
        }
        tests
    }
}

/// The ranges of all the groups together.
#[inline(always)]
fn overall<L: Lanes<N>, const N: usize>([x, y]: &Ranges<[f32; N]>) -> Ranges<f32> {
    [
        [least(L::load(&x[0])), greatest(L::load(&x[1]))],
        [least(L::load(&y[0])), greatest(L::load(&y[1]))],
    ]
}
