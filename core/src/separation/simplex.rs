//! The point of a segment, triangle or tetrahedron that is nearest to the origin.
//!
//! Near the answer, a step of GJK shortens the distance by less than `f32` can show while the
//! normal is still turning. So features are chosen by signs and gaps, never by comparing distances,
//! and the normal comes from the edges, not from the nearest point.

use core::hint::select_unpredictable;

use super::difference::Vertex;
use crate::math::{Vec3, min};
use crate::volume::ROUNDING;

/// Below this squared sine between two edges, their plain products have lost too many digits.
pub(super) const SLIVER: f32 = 1.0 / 64.0;

/// The corner, edge or face of a simplex that is nearest to the origin.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    /// Which vertices; a face runs anticlockwise about `direction`.
    corners: [u8; 3],
    len: u8,
    /// The shares of the second and third vertices.
    weights: [f32; 2],
    pub point: Vec3,
    /// Away from the origin, of any length.
    pub direction: Vec3,
}

#[derive(Clone, Copy)]
pub(super) struct Simplex {
    pub vertices: [Vertex; 4],
    pub len: u8,
    weights: [f32; 2],
}

impl Simplex {
    pub const EMPTY: Self = Self { vertices: [Vertex::ZERO; 4], len: 0, weights: [0.0; 2] };

    /// The point of a triangle that is nearest to the origin, and the direction to it.
    #[inline(never)]
    pub fn nearest_on([a, b, c]: [Vertex; 3]) -> (Vertex, Vec3) {
        let mut simplex = Self { vertices: [a, b, c, c], ..Self::EMPTY };
        let feature = simplex.any_face([0, 1, 2]);
        simplex.keep(&feature);
        (simplex.witness(), feature.direction)
    }

    #[inline(always)]
    pub fn holds(&self, point: Vec3) -> bool {
        // `keep` fills the first three places, repeating a vertex if it must.
        let [a, b, c, _] = &self.vertices;
        (self.len > 0) & ((a.point == point) | (b.point == point) | (c.point == point))
    }

    /// Adds a vertex and keeps the nearest feature, or all four vertices if they enclose the origin.
    #[inline(always)]
    pub fn add(&mut self, vertex: Vertex) -> Option<Feature> {
        self.vertices[usize::from(self.len) % 4] = vertex;
        self.len += 1;
        let feature = match self.len {
            1 => self.corner(0),
            2 => self.edge(1, 0),
            3 => self.face([0, 1, 2]),
            _ => self.tetrahedron()?,
        };
        self.keep(&feature);
        Some(feature)
    }

    /// The nearest point, with the point of the first shape that it came from.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn witness(&self) -> Vertex {
        let [a, b, c, _] = self.vertices;
        let mix =
            |a: Vec3, b: Vec3, c: Vec3| a + (b - a) * self.weights[0] + (c - a) * self.weights[1];
        Vertex { point: mix(a.point, b.point, c.point), on_a: mix(a.on_a, b.on_a, c.on_a) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn keep(&mut self, feature: &Feature) {
        let at = |slot: usize| self.vertices[usize::from(feature.corners[slot]) % 4];
        [self.vertices[0], self.vertices[1], self.vertices[2]] = [at(0), at(1), at(2)];
        (self.len, self.weights) = (feature.len, feature.weights);
    }

    #[inline(always)]
    fn at(&self, index: u8) -> Vec3 {
        self.vertices[usize::from(index) % 4].point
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
        let point = a + along * share;
        let direction = point - along * (point.dot(along) * per_square);
        Feature { corners: [i, j, j], len: 2, weights: [share, 0.0], point, direction }
    }

    /// Solves for the weights along the two edges from the last corner. That is well conditioned
    /// unless they are nearly parallel, and in GJK the answer is seldom beyond the third edge.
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

    /// The point with these shares of the second and third corners, about which `normal` turns.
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

    /// With the longest edge as the base, one weight comes from the height above the base and the
    /// other from what is left along it. The point is then right to rounding even in a sliver.
    #[inline(never)]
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

    /// Of the new faces that the origin may be outside of, the one with the widest gap to all four
    /// vertices. `None` if no gap is positive.
    #[inline(always)]
    fn tetrahedron(&self) -> Option<Feature> {
        let apex = self.at(3);
        let [a, b, c] = [self.at(0) - apex, self.at(1) - apex, self.at(2) - apex];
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
            let j = maybe_outside.trailing_zeros() as u8;
            maybe_outside &= maybe_outside - 1;
            let feature = self.face([(j + 1) % 3, j, 3]);
            if alone {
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
