//! The point of a segment, triangle or tetrahedron that is nearest to the origin.
//!
//! That point lies on a *feature*: a corner, an edge or a face. Near the answer, a step of GJK
//! shortens the distance by less than `f32` can show while the normal is still turning. So features
//! are chosen by signs and gaps, never by comparing distances. The normal comes from the feature's
//! edges, because the nearest point itself is tiny there and is mostly rounding.

use core::hint::select_unpredictable;

use super::difference::Vertex;
use crate::math::{Vec3, min};
use crate::volume::ROUNDING;

/// Below this squared sine between two edges, their plain products have lost too many digits.
pub(super) const SLIVER: f32 = 1.0 / 64.0;

/// The corner, edge or face of a simplex that is nearest to the origin.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    /// Which vertices, the last repeated if there are fewer than three. A face runs anticlockwise
    /// about `direction`.
    corners: [u8; 3],
    len: u8,
    /// The shares of the second and third vertices.
    weights: [f32; 2],
    pub point: Vec3,
    /// Away from the origin, of any length.
    pub direction: Vec3,
}

/// Up to four vertices, and the feature of them that is nearest to the origin.
///
/// Vertices are named by their places and never moved: copying one so soon after it was written
/// would stall the CPU.
#[derive(Clone, Copy)]
pub(super) struct Simplex {
    vertices: [Vertex; 4],
    /// The places of the feature's vertices, as in `Feature`. A tetrahedron uses the fourth place too.
    corners: [u8; 3],
    pub len: u8,
    weights: [f32; 2],
}

impl Simplex {
    pub const EMPTY: Self =
        Self { vertices: [Vertex::ZERO; 4], corners: [0; 3], len: 0, weights: [0.0; 2] };

    /// The point of a triangle that is nearest to the origin, and the direction to it.
    #[inline(never)]
    pub fn nearest_on([a, b, c]: [Vertex; 3]) -> (Vertex, Vec3) {
        let mut simplex = Self { vertices: [a, b, c, c], ..Self::EMPTY };
        let feature = simplex.any_face([0, 1, 2]);
        simplex.keep(&feature);
        (simplex.witness(), feature.direction)
    }

    pub fn vertices(&self) -> impl Iterator<Item = Vertex> {
        let [i, j, k] = self.corners;
        [i, j, k, self.spare()].into_iter().take(self.len.into()).map(|index| *self.vertex(index))
    }

    /// Whether `point` is already one of the feature's vertices.
    #[inline(always)]
    pub fn holds(&self, point: Vec3) -> bool {
        let [i, j, k] = self.corners;
        (self.len > 0) & ((self.at(i) == point) | (self.at(j) == point) | (self.at(k) == point))
    }

    /// Adds a vertex and keeps the nearest feature, or all four vertices if they enclose the origin.
    #[inline(always)]
    pub fn add(&mut self, vertex: Vertex) -> Option<Feature> {
        let ([i, j, _], new) = (self.corners, self.spare());
        self.vertices[usize::from(new) % 4] = vertex;
        self.len += 1;
        let feature = match self.len {
            1 => self.corner(new),
            2 => self.edge(new, i),
            3 => self.face([i, j, new]),
            _ => self.tetrahedron(new)?,
        };
        self.keep(&feature);
        Some(feature)
    }

    /// The nearest point, with the point of the first shape that it came from.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn witness(&self) -> Vertex {
        let [a, b, c] = self.corners.map(|index| self.vertex(index));
        let mix =
            |a: Vec3, b: Vec3, c: Vec3| a + (b - a) * self.weights[0] + (c - a) * self.weights[1];
        Vertex { point: mix(a.point, b.point, c.point), on_a: mix(a.on_a, b.on_a, c.on_a) }
    }

    #[inline(always)]
    fn keep(&mut self, feature: &Feature) {
        (self.corners, self.len, self.weights) = (feature.corners, feature.len, feature.weights);
    }

    /// The first place that the feature does not use: the lowest clear bit of a mask of its corners.
    #[inline(always)]
    fn spare(&self) -> u8 {
        let [i, j, k] = self.corners;
        (1u32 << (i % 4) | 1 << (j % 4) | 1 << (k % 4)).trailing_ones() as u8
    }

    #[inline(always)]
    fn vertex(&self, index: u8) -> &Vertex {
        &self.vertices[usize::from(index) % 4]
    }

    #[inline(always)]
    fn at(&self, index: u8) -> Vec3 {
        self.vertex(index).point
    }

    #[inline(always)]
    fn corner(&self, i: u8) -> Feature {
        Feature {
            corners: [i; 3],
            len: 1,
            weights: [0.0; 2],
            point: self.at(i),
            direction: self.at(i),
        }
    }

    /// The nearest feature of an edge.
    ///
    /// The line a + s u is nearest where it is square to u: (a + s u)·u = 0, so s = -a·u / u·u. A
    /// share outside 0 to 1 leaves a corner, as does the NaN of an edge with no length. The direction
    /// is the part of a across the line, (u × a) × u / u·u. That equals a + s u, but stays square to
    /// the edge when the sum cancels.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn edge(&self, i: u8, j: u8) -> Feature {
        let (a, along) = (self.at(i), self.at(j) - self.at(i));
        let per_square = 1.0 / along.length_squared();
        let share = -a.dot(along) * per_square;
        if !(share > 0.0) {
            return self.corner(i);
        }
        if share >= 1.0 {
            return self.corner(j);
        }
        let (point, direction) = (a + along * share, along.cross(a).cross(along) * per_square);
        Feature { corners: [i, j, j], len: 2, weights: [share, 0.0], point, direction }
    }

    /// The nearest feature of a triangle whose last corner, c, is the newest.
    ///
    /// With u and v the edges from c, the plane c + s u + t v is nearest where it is square to both:
    ///
    /// ```text
    /// s u·u + t u·v = -c·u        s = (u·v c·v - v·v c·u) / D
    /// s u·v + t v·v = -c·v        t = (u·v c·u - u·u c·v) / D        D = u·u v·v - (u·v)²
    /// ```
    ///
    /// `area` is D, and `along_u` and `along_v` are the numerators. If both are positive, the point
    /// is in the face. If only one is, it is beyond the edge with that share. If neither is, it is
    /// beyond c, and the edge that leads towards the origin is tried. D cancels when the edges are
    /// nearly parallel, and GJK is seldom beyond the third edge, so `any_face` takes those cases.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn face(&self, [i, j, k]: [u8; 3]) -> Feature {
        let c = self.at(k);
        let (u, v) = (self.at(i) - c, self.at(j) - c);
        let (uu, uv, vv, cu, cv) = (u.dot(u), u.dot(v), v.dot(v), c.dot(u), c.dot(v));
        let (area, along_u, along_v) = (uu * vv - uv * uv, uv * cv - vv * cu, uv * cu - uu * cv);
        if !(area > SLIVER * uu * vv && along_u + along_v < area) {
            self.any_face([i, j, k])
        } else if along_u > 0.0 && along_v > 0.0 {
            self.interior([k, i, j], [along_u / area, along_v / area], u.cross(v))
        } else {
            self.edge(k, select_unpredictable(along_u > 0.0 || (along_v <= 0.0 && cu < 0.0), i, j))
        }
    }

    /// The face's point with these shares of the second and third corners. The corners run
    /// anticlockwise about `normal`; two are swapped if it points towards the origin.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn interior(&self, [i, j, k]: [u8; 3], [of_j, of_k]: [f32; 2], normal: Vec3) -> Feature {
        let a = self.at(i);
        let point = a + (self.at(j) - a) * of_j + (self.at(k) - a) * of_k;
        if normal.dot(a) < 0.0 {
            Feature { corners: [i, k, j], len: 3, weights: [of_k, of_j], point, direction: -normal }
        } else {
            Feature { corners: [i, j, k], len: 3, weights: [of_j, of_k], point, direction: normal }
        }
    }

    /// The nearest feature of any triangle, right to rounding even in a sliver.
    ///
    /// Let the longest edge be the base, from a to b, and let `up` lie in the plane, square to the
    /// base. The nearest point p = a + s base + t side has p·up = 0 and p·base = 0. The base drops
    /// out of the first, which gives t = -a·up / side·up, and then the second gives
    /// s = -(a + t side)·base / base·base. An error in t moves the point along `side`, and s takes
    /// back the part of that along the base. What remains is across the triangle, where it is thin.
    ///
    /// Both angles at the base are acute, so a point below it is nearest to the base. Only past c
    /// can a point be beyond two edges, and there the one that leads towards the origin is taken.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    fn any_face(&self, [i, j, k]: [u8; 3]) -> Feature {
        let square = |from, to| (self.at(to) - self.at(from)).length_squared();
        let [i, j, k] = match Vec3::new(square(i, j), square(j, k), square(k, i)).max_axis() {
            crate::Axis::X => [i, j, k],
            crate::Axis::Y => [j, k, i],
            crate::Axis::Z => [k, i, j],
        };
        let (a, c) = (self.at(i), self.at(k));
        let (base, side) = (self.at(j) - a, c - a);
        let per_square = 1.0 / base.length_squared();
        let normal = base.cross(side - base * (side.dot(base) * per_square));
        let up = normal.cross(base);
        let height = side.dot(up);
        let share_c = -a.dot(up) / height;
        let share_b = -(a + side * share_c).dot(base) * per_square;
        let (from, to) = match (share_b < 0.0, share_b + share_c > 1.0) {
            _ if !(share_c > 0.0 && height > 0.0) => (i, j),
            (true, true) => (k, if c.dot(side) > 0.0 { i } else { j }),
            (true, false) => (k, i),
            (false, true) => (k, j),
            (false, false) => return self.interior([i, j, k], [share_b, share_c], normal),
        };
        self.edge(from, to)
    }

    /// The nearest feature of a tetrahedron, or `None` if it encloses the origin.
    ///
    /// The new vertex, the apex, was found beyond the old face, so only the three faces at the apex
    /// can be nearest. For one with edges u and v, the sign of (u × v)·apex says which side the origin
    /// is on, unless it is within rounding of zero. A face wins at once if it is the only one that
    /// the origin may be outside of, or if the origin is outside it and over its interior. Otherwise
    /// the winner is the feature whose direction has the widest gap to all four vertices.
    #[inline(always)]
    fn tetrahedron(&self, new: u8) -> Option<Feature> {
        let (apex, [i, j, k]) = (self.at(new), self.corners);
        let [a, b, c] = [self.at(i) - apex, self.at(j) - apex, self.at(k) - apex];
        let side = |u: Vec3, v: Vec3| {
            (u.cross(v).dot(apex), ROUNDING * u.abs_sum() * v.abs_sum() * apex.abs_sum())
        };
        let (mut maybe_outside, mut outside) = (0u8, 0u8);
        for (behind, rounding) in [side(a, c), side(c, b), side(b, a)] {
            maybe_outside = maybe_outside << 1 | u8::from(!(behind > rounding));
            outside = outside << 1 | u8::from(behind < -rounding);
        }
        let alone = maybe_outside == outside && outside.is_power_of_two();
        let (mut widest, mut best) = (0.0, None);
        while maybe_outside != 0 {
            let side = maybe_outside.trailing_zeros() as usize % 3;
            maybe_outside &= maybe_outside - 1;
            let feature = self.face([[j, k, i][side], [i, j, k][side], new]);
            if alone || (feature.len == 3 && outside >> side & 1 == 1) {
                return Some(feature);
            }
            let gaps = self.vertices.iter().map(|vertex| vertex.point.dot(feature.direction));
            let gap = gaps.fold(f32::MAX, min);
            // The square of the gap along the unit direction, with its sign.
            let gap = gap * (gap.abs() / feature.direction.length_squared());
            if gap > widest {
                (widest, best) = (gap, Some(feature));
            }
        }
        best
    }
}
