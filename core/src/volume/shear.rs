//! The watertight ray test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).
//!
//! The corners are sheared into a frame in which the ray is the Z axis. A corner lands on the same
//! point whichever triangle it belongs to. The *edge function* of an edge from p to q is
//! p.x q.y - p.y q.x, and the ray passes through the triangle if the three agree in sign. Rounding
//! can turn one into zero but never change its sign, so no crack opens between triangles.
//!
//! The paper also uses the edge functions as the weights of the opposite corners, to interpolate the
//! depth. That fails where the triangle looks thin from the ray, as a sliver does from anywhere and
//! any triangle does from its own plane: the products cancel, and the weighted point slides far along
//! the triangle. Here the weights are corrected first, so that the point is always within a few
//! steps of both the ray and the triangle.

use super::triangle::sliver_normal;
use super::{Ray, Triangle};
use crate::math::{Axis, Vec3, max, min, power_of_two_below};

/// How far rounding can move a hit off its triangle, as a share of the distance to the farthest
/// corner, summed over the axes. Shearing and interpolating each round about four times, by at most
/// half an epsilon.
const HIT_ROUNDING: f32 = 4.0 * f32::EPSILON;

/// A ray prepared for the watertight triangle test.
#[derive(Clone, Copy, Debug)]
pub struct Shear {
    /// The two axes across the ray, then the one most along it.
    pub axes: [Axis; 3],
    /// The ray's origin on those axes.
    pub origin: [f32; 3],
    /// The ray's slope on the first two axes, then distance for each unit of depth.
    pub slope: [f32; 3],
}

/// Where a ray's line passes through a triangle.
pub(crate) struct Crossing {
    /// Negative behind the ray's origin, and zero if rounding hides which side of it this is.
    pub distance: f32,
    /// Which side of the triangle the ray comes from. It is only comparable along one ray.
    pub positive: bool,
    /// Whether the crossing cannot be trusted for counting. Either it is on an edge, so that a
    /// neighbour reports it too, or the ray starts within rounding of the triangle's plane.
    pub on_edge: bool,
}

impl Shear {
    /// A weight times a coordinate is the product of three lengths. Sums of those in this range lost
    /// nothing that matters to underflow, and leave room to multiply a weight by a depth.
    pub const SAFE_MOMENTS: core::ops::Range<f32> = 1e-24..1e24;

    /// Moments that cancel to this share of their size are left as they are. That moves the hit by
    /// at most two steps of the triangle's length, and spares most hits a second division.
    pub const BALANCED: f32 = 4.0 * f32::EPSILON;

    /// Prepares `ray`.
    #[inline]
    pub fn new(ray: &Ray) -> Self {
        let axes = ray.direction.abs().max_axis().last();
        let pick = |vector: &Vec3| [vector[axes[0]], vector[axes[1]], vector[axes[2]]];
        let [x, y, z] = pick(&ray.direction);
        Self { axes, origin: pick(&ray.origin), slope: [x / z, y / z, 1.0 / z] }
    }

    /// The signed distance at which the ray's line passes through `triangle`.
    #[inline]
    pub fn distance(&self, triangle: &Triangle) -> Option<f32> {
        let corners = self.project(triangle);
        Some(self.interpolate(corners, weights(corners)?))
    }

    /// The same, with what it takes to count the crossings of a closed surface.
    pub(crate) fn crossing(&self, triangle: &Triangle) -> Option<Crossing> {
        let corners = self.project(triangle);
        let weights = weights(corners)?;
        let starts_in_plane = plane_passes_origin(corners);
        Some(Crossing {
            distance: if starts_in_plane { 0.0 } else { self.interpolate(corners, weights) },
            positive: weights.max_element() > 0.0,
            on_edge: starts_in_plane || weights.abs().min_element() == 0.0,
        })
    }

    /// Whether the ray leaves through the side on which the corners run anticlockwise. The test looks
    /// along the depth axis, so it sees a ray that runs against that axis mirrored.
    #[inline]
    pub(crate) fn leaves_front(&self, crossing: &Crossing) -> bool {
        crossing.positive == (self.slope[2] > 0.0)
    }

    /// The corners in the frame where the ray is the Z axis.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn project(&self, triangle: &Triangle) -> [Vec3; 3] {
        let [a, b, c] = &triangle.corners;
        [self.project_corner(a), self.project_corner(b), self.project_corner(c)]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn project_corner(&self, corner: &Vec3) -> Vec3 {
        let [x, y, z] = self.axes;
        let depth = corner[z] - self.origin[2];
        Vec3::new(
            corner[x] - self.origin[0] - self.slope[0] * depth,
            corner[y] - self.origin[1] - self.slope[1] * depth,
            depth,
        )
    }

    /// The distance to the point that has these weights of the corners.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn interpolate(&self, [a, b, c]: [Vec3; 3], weights: Vec3) -> f32 {
        let total = weights.x + weights.y + weights.z;
        // Depths are taken from one corner, so that a far triangle keeps its digits.
        let depth = a.z + (weights.y * (b.z - a.z) + weights.z * (c.z - a.z)) / total;
        // Adding zero turns -0 into 0.
        depth * self.slope[2] + 0.0
    }
}

/// The weights of the corners at the point where the Z axis passes through, if it does. They share
/// one sign, and do not add up to one.
///
/// The plane x = 0 has one corner alone on its side. It cuts the two edges from that corner, and each
/// of their edge functions is the y of the cut times the edge's extent in x. So these two place the
/// hit between the cuts with an error of only a step of y, however much they cancel. What is left is
/// for the hit to have x = 0: the corners' *moments*, weight times x, must add up to nothing. Where
/// they do not, scaling the weights on one side of the plane makes it so.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn weights(corners @ [a, b, c]: [Vec3; 3]) -> Option<Vec3> {
    let edge = |p: Vec3, q: Vec3| p.x * q.y - p.y * q.x;
    let edges = Vec3::new(edge(b, c), edge(c, a), edge(a, b));
    let (least, greatest) = (edges.min_element(), edges.max_element());
    if least < 0.0 && greatest > 0.0 {
        return None;
    }
    let x = Vec3::new(a.x, b.x, c.x);
    let moments = edges * x;
    // The third moment is about the sum or the difference of the other two.
    let (size, excess) = (moments.x.abs() + moments.y.abs(), moments.x + moments.y + moments.z);
    if !((least > 0.0 || greatest < 0.0) && Shear::SAFE_MOMENTS.contains(&size)) {
        return exact_weights(corners);
    }
    if excess.abs() <= Shear::BALANCED * size {
        return Some(edges);
    }
    let on_left = moments.zip(x, |moment, x| if x < 0.0 { moment } else { 0.0 });
    let left = on_left.x + on_left.y + on_left.z;
    let balance = left / (left - excess);
    Some(edges.zip(x, |edge, x| if x < 0.0 { edge } else { edge * balance }))
}

/// The weights where an edge function rounded to zero, or the products left the range of `f32`. The
/// paper turns to `f64` here.
#[cold]
fn exact_weights([a, b, c]: [Vec3; 3]) -> Option<Vec3> {
    let (low, high) = (a.min(b).min(c), a.max(b).max(c));
    // Most rays that come here are in line with an edge but far beyond its end.
    if max(low.x, low.y) > 0.0 || min(high.x, high.y) < 0.0 {
        return None;
    }
    // Scaling by powers of two is exact, and changes every weight by the same factor.
    let shrink = high.max(-low).map(|extent| 1.0 / power_of_two_below(extent));
    let (a, b, c) = (a * shrink, b * shrink, c * shrink);
    let edges = Vec3::new(exact_edge(b, c), exact_edge(c, a), exact_edge(a, b));
    // A triangle that is seen exactly edge on has no area, which gives NaN and so a miss.
    let weights = edges / edges.abs_sum();
    let agree = weights.min_element() >= 0.0 || weights.max_element() <= 0.0;
    (agree && weights.is_finite() && (high.z - low.z).is_finite()).then_some(weights)
}

/// An edge function with the right sign and nearly all of its digits.
#[inline(never)]
fn exact_edge(p: Vec3, q: Vec3) -> f32 {
    let (forward, backward) = (exact_product(p.x, q.y), exact_product(p.y, q.x));
    (forward.0 - backward.0) + (forward.1 - backward.1)
}

/// The rounded product, and what rounding took from it (Dekker, "A Floating-Point Technique for
/// Extending the Available Precision", 1971).
fn exact_product(a: f32, b: f32) -> (f32, f32) {
    /// 2¹² + 1, which splits 24 bits into halves whose products are exact.
    const SPLITTER: f32 = 4097.0;
    let halves = |value: f32| {
        let spread = value * SPLITTER;
        let high = spread - (spread - value);
        (high, value - high)
    };
    let ((a_high, a_low), (b_high, b_low), product) = (halves(a), halves(b), a * b);
    (product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// Whether the corners' plane may pass within rounding of the origin.
fn plane_passes_origin([a, b, c]: [Vec3; 3]) -> bool {
    let size = max(max(a.abs_sum(), b.abs_sum()), c.abs_sum());
    let shrink = 1.0 / power_of_two_below(size);
    let normal = sliver_normal((b - a) * shrink, (c - a) * shrink);
    !normal.is_some_and(|normal| normal.dot(a).abs() > HIT_ROUNDING * size)
}
