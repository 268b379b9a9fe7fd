//! A polygon, and splitting it by a plane.

use super::plane::Plane;
use super::{Affine, Side, Thickness};
use crate::Error;
use crate::math::{Vec3, power_of_two_below};

/// The sine of the largest angle between the normals of parallel polygons.
const PARALLEL_SINE: f32 = 1e-5;

/// A flat outline in world space, with room for `CORNERS` points (at least 4).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Polygon<const CORNERS: usize = 8> {
    /// A piece keeps the plane of the whole, whatever the rounding of its own points.
    pub(super) plane: Plane,
    points: [Vec3; CORNERS],
    count: u16,
    piece: bool,
    never_split: bool,
    id: u32,
}

/// The two parts of a polygon that straddled a plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pieces<const CORNERS: usize = 8> {
    /// The part on the side against the plane's normal.
    pub before: Polygon<CORNERS>,
    /// The part on the normal's side.
    pub behind: Polygon<CORNERS>,
}

impl<const CORNERS: usize> Polygon<CORNERS> {
    /// A polygon from finite points that enclose some area, placed by `model`.
    ///
    /// The normal is on the side where the points run anticlockwise. A mirroring `model` reverses
    /// their order, so that the outside of a body stays outside. A point that repeats its
    /// neighbour is dropped.
    pub fn new(
        id: u32,
        points: impl IntoIterator<Item = impl Into<Vec3>>,
        model: &Affine,
    ) -> Result<Self, Error> {
        let mut polygon = Self { id, ..Self::empty(Plane { anchor: Vec3::ZERO, normal: Vec3::Z }) };
        for point in points {
            polygon.push(model.0.point(point.into()).finite()?)?;
        }
        polygon.close();
        if model.mirrors() {
            polygon.points.get_mut(..polygon.count.into()).unwrap_or_default().reverse();
        }
        polygon.plane = polygon.fit_plane().ok_or(Error::Degenerate)?;
        Ok(polygon)
    }

    /// The same polygon, marked so that it is never split, as a text label must not be.
    #[must_use]
    pub const fn never_split(self) -> Self {
        Self { never_split: true, ..self }
    }

    /// The caller's number for it, which its pieces keep.
    pub const fn id(&self) -> u32 {
        self.id
    }

    /// The points in world space.
    #[inline]
    pub fn points(&self) -> &[Vec3] {
        self.points.get(..self.count.into()).unwrap_or_default()
    }

    /// The mean of the points.
    pub fn barycenter(&self) -> Vec3 {
        let [first, ..] = *self.points() else { return self.plane.anchor };
        let share = 1.0 / f32::from(self.count);
        let spokes = self.points().iter().map(|&point| point * share - first * share);
        first + spokes.fold(Vec3::ZERO, |sum, spoke| sum + spoke)
    }

    /// The unit normal, which its pieces keep.
    pub const fn normal(&self) -> Vec3 {
        self.plane.normal
    }

    /// The area, or infinity where it overflows.
    pub fn area(&self) -> f32 {
        crate::math::min(0.5 * self.twice_area(1.0).dot(self.plane.normal).abs(), f32::INFINITY)
    }

    /// Whether it came from a split.
    pub const fn is_piece(&self) -> bool {
        self.piece
    }

    /// Whether it is marked [`never_split`](Self::never_split).
    pub const fn is_never_split(&self) -> bool {
        self.never_split
    }

    /// Whether the normals are the same or opposite, within 1e-5 radians.
    pub fn is_parallel(&self, other: &Self) -> bool {
        self.normal().cross(other.normal()).length_squared() <= PARALLEL_SINE * PARALLEL_SINE
    }

    /// Whether every point lies on the plane of `other`.
    pub fn is_coplanar(&self, other: &Self, thickness: Thickness) -> bool {
        self.side_of(other, thickness) == Side::Coplanar
    }

    /// Where it lies from the plane of `other`.
    pub fn side_of(&self, other: &Self, thickness: Thickness) -> Side {
        self.side(&other.plane, thickness)
    }

    /// Its parts on each side of the plane of `other`.
    ///
    /// There are none if it does not straddle, is never split, or a part would have fewer than
    /// three points. A concave polygon gives one outline on each side too: parts that the cut
    /// separates stay joined along it by a strip of no width. A part with more than `CORNERS`
    /// points is [`Error::TooMany`].
    pub fn split(
        &self,
        other: &Self,
        thickness: Thickness,
    ) -> Result<Option<Pieces<CORNERS>>, Error> {
        self.cut(&other.plane, thickness)
    }

    /// No points: a plane alone.
    pub(super) const fn empty(plane: Plane) -> Self {
        const { assert!(4 <= CORNERS && CORNERS <= u16::MAX as usize, "CORNERS is at least 4") };
        let points = [Vec3::ZERO; CORNERS];
        Self { plane, points, count: 0, piece: false, never_split: false, id: 0 }
    }

    #[inline]
    pub(super) fn side(&self, plane: &Plane, thickness: Thickness) -> Side {
        // Even a polygon that is not quite flat lies on its own plane.
        if self.plane == *plane { Side::Coplanar } else { plane.side(self.points(), thickness) }
    }

    pub(super) fn cut(
        &self,
        plane: &Plane,
        thickness: Thickness,
    ) -> Result<Option<Pieces<CORNERS>>, Error> {
        if self.never_split || self.side(plane, thickness) != Side::Straddling {
            return Ok(None);
        }
        let (mut before, mut behind) = (self.empty_piece(), self.empty_piece());
        let thickness = thickness.distance();
        for (from, to) in self.edges() {
            let (start, end) = (plane.height(from), plane.height(to));
            if !(start > thickness) {
                before.push(from)?;
            }
            if !(start < -thickness) {
                behind.push(from)?;
            }
            // Always from the side before, so that a neighbour on this edge gets the same point.
            let crossing = if start < -thickness && end > thickness {
                from + (to - from) * (start / (start - end))
            } else if end < -thickness && start > thickness {
                to + (from - to) * (end / (end - start))
            } else {
                continue;
            };
            if !crossing.is_finite() {
                return Ok(None);
            }
            before.push(crossing)?;
            behind.push(crossing)?;
        }
        before.close();
        behind.close();
        Ok((before.count >= 3 && behind.count >= 3).then_some(Pieces { before, behind }))
    }

    /// A triangle clipped from one corner, and the rest: two pieces with fewer points each.
    pub(super) fn clip_ear(&self) -> Option<[Self; 2]> {
        let points = self.points();
        let ear = |tip: usize| {
            let previous = points.get(tip.wrapping_sub(1)).or(points.last())?;
            Some([*previous, *points.get(tip)?, *points.get(tip + 1).or(points.first())?])
        };
        let turn = |a: Vec3, b: Vec3, c: Vec3| (b - a).cross(c - a).dot(self.normal());
        let is_clear = |[a, b, c]: [Vec3; 3]| {
            let covers =
                |p: Vec3| turn(a, b, p) >= 0.0 && turn(b, c, p) >= 0.0 && turn(c, a, p) >= 0.0;
            turn(a, b, c) > 0.0 && !points.iter().any(|&p| p != a && p != b && p != c && covers(p))
        };
        // An outline that crosses itself may have no clear ear, and then any will do.
        let tip = (0..points.len()).find(|&tip| ear(tip).is_some_and(is_clear)).unwrap_or(0);
        let (mut clipped, mut rest) = (self.empty_piece(), self.empty_piece());
        clipped.points.iter_mut().zip(ear(tip)?).for_each(|(to, from)| *to = from);
        let others = points.iter().enumerate().filter(|&(index, _)| index != tip);
        rest.points.iter_mut().zip(others).for_each(|(to, (_, from))| *to = *from);
        (clipped.count, rest.count) = (3, self.count - 1);
        (rest.count >= 3).then_some([clipped, rest])
    }

    fn empty_piece(&self) -> Self {
        Self { id: self.id, piece: true, ..Self::empty(self.plane) }
    }

    fn push(&mut self, point: Vec3) -> Result<(), Error> {
        if self.points().last() != Some(&point) {
            let free = self.points.get_mut(usize::from(self.count));
            *free.ok_or(Error::TooMany { limit: CORNERS })? = point;
            self.count += 1;
        }
        Ok(())
    }

    /// Drops a last point that repeats the first.
    fn close(&mut self) {
        if matches!(self.points(), [first, .., last] if first == last) {
            self.count -= 1;
        }
    }

    fn edges(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        let points = self.points();
        points.iter().copied().zip(points.iter().skip(1).chain(points.first()).copied())
    }

    /// Newell's sum, about the first point and with lengths multiplied by `scale`.
    fn twice_area(&self, scale: f32) -> Vec3 {
        let [first, ..] = *self.points() else { return Vec3::ZERO };
        let spoke = |point: Vec3| (point - first) * scale;
        self.edges().fold(Vec3::ZERO, |sum, (from, to)| sum + spoke(from).cross(spoke(to)))
    }

    fn fit_plane(&self) -> Option<Plane> {
        let anchor = *self.points().first()?;
        let spokes = self.points().iter().map(|&point| point - anchor);
        let longest = spokes.reduce(|a, b| if b.abs_sum() > a.abs_sum() { b } else { a })?;
        let rough = self.twice_area(1.0 / power_of_two_below(longest.abs_sum()));
        // Rounding can tilt a sliver's normal along its length, which would lift its far end off
        // its own plane.
        let (rough, along) = (rough.try_normalize()?, longest.try_normalize()?);
        Some(Plane { anchor, normal: (rough - along * along.dot(rough)).try_normalize()? })
    }
}
