//! A straight line between two points.

use crate::Error;
use crate::math::{Vec3, clamp, power_of_two_below};

/// A straight line between two points, which may be the same.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Segment {
    pub(crate) start: Vec3,
    pub(crate) end: Vec3,
}

/// Lengths whose fourth powers `f32` holds with digits to spare. Others are scaled into this range.
const SAFE_LENGTHS: core::ops::Range<f32> = 1e-4..1e8;

impl Segment {
    /// The segment between two finite points.
    pub fn new(start: impl Into<Vec3>, end: impl Into<Vec3>) -> Result<Self, Error> {
        Ok(Self { start: start.into().finite()?, end: end.into().finite()? })
    }

    /// The first end.
    #[inline]
    pub const fn start(&self) -> Vec3 {
        self.start
    }

    /// The second end.
    #[inline]
    pub const fn end(&self) -> Vec3 {
        self.end
    }

    /// The point of the segment that is nearest to `point`.
    #[inline]
    pub fn closest_point(&self, point: Vec3) -> Vec3 {
        self.closest_points(&Self::point(point))[0]
    }

    /// A nearest pair of points: one on this segment, one on `other`.
    #[inline]
    pub fn closest_points(&self, other: &Self) -> [Vec3; 2] {
        let approach = self.approach(other);
        // Ends too far apart to subtract give NaN, which the clamp turns into a number.
        [(self, approach.along_first), (other, approach.along_second)].map(|(line, share)| {
            line.at(share).max(line.start.min(line.end)).min(line.start.max(line.end))
        })
    }

    #[inline]
    pub(crate) const fn point(point: Vec3) -> Self {
        Self { start: point, end: point }
    }

    #[inline]
    pub(crate) fn at(&self, share: f32) -> Vec3 {
        if share == 1.0 { self.end } else { self.start + (self.end - self.start) * share }
    }

    /// Where the two come nearest.
    ///
    /// The lines come nearest at s = (r × v)·n / n·n along the first, where u and v are the
    /// directions, n = u × v and r joins the starts. Unlike the usual form in dot products, this
    /// keeps its digits for nearly parallel lines. Clamping s, then projecting onto each segment in
    /// turn, settles the ends. Parallel lines and points give NaN, which clamps to the start.
    #[inline]
    pub(crate) fn approach(&self, other: &Self) -> Approach {
        let given = [self.end - self.start, other.end - other.start, other.start - self.start];
        let [mut u, mut v, mut r] = given;
        let size = u.abs_sum() + v.abs_sum() + r.abs_sum();
        if !SAFE_LENGTHS.contains(&size) {
            let shrink = 1.0 / power_of_two_below(size);
            (u, v, r) = (u * shrink, v * shrink, r * shrink);
        }
        let n = u.cross(v);
        let on_line = clamp(r.cross(v).dot(n) / n.length_squared(), 0.0, 1.0);
        let along_second = clamp((u * on_line - r).dot(v) / v.length_squared(), 0.0, 1.0);
        let along_first = clamp((v * along_second + r).dot(u) / u.length_squared(), 0.0, 1.0);
        let [u, v, r] = given;
        Approach { along_first, along_second, offset: r + v * along_second - u * along_first, size }
    }
}

/// Where two segments come nearest.
pub(crate) struct Approach {
    pub along_first: f32,
    pub along_second: f32,
    /// From the first segment's point to the second's.
    pub offset: Vec3,
    /// The sum of the lengths involved, which rounding scales with.
    pub size: f32,
}
