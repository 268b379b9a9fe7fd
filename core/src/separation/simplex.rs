//! The point of a segment, triangle or tetrahedron that is nearest to the origin.
//!
//! Near the answer, a step of GJK shortens the distance by less than `f32` can show while the
//! normal is still turning. So features are chosen by signs and gaps, never by comparing distances,
//! and the normal comes from the edges, not from the nearest point.

use super::difference::Vertex;
use crate::math::{Vec3, min};
use crate::volume::ROUNDING;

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
        let feature = simplex.face([0, 1, 2]);
        simplex.keep(&feature);
        (simplex.witness(), feature.direction)
    }

    #[inline(always)]
    pub fn holds(&self, point: Vec3) -> bool {
        self.vertices.iter().take(self.len.into()).any(|vertex| vertex.point == point)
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
    #[inline]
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

    /// With the longest edge as the base, one weight comes from the height above the base and the
    /// other from what is left along it. The point is then right to rounding even in a sliver.
    #[inline]
    fn face(&self, [i, j, k]: [u8; 3]) -> Feature {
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
            (false, false) => {
                let point = a + base * share_b + side * share_c;
                return if normal.dot(a) < 0.0 {
                    Feature {
                        corners: [i, k, j],
                        len: 3,
                        weights: [share_c, share_b],
                        point,
                        direction: -normal,
                    }
                } else {
                    Feature {
                        corners: [i, j, k],
                        len: 3,
                        weights: [share_b, share_c],
                        point,
                        direction: normal,
                    }
                };
            }
        };
        self.edge(from, to)
    }

    /// Of the new faces that the origin may be outside of, the one with the widest gap to all four
    /// vertices. `None` if no gap is positive.
    #[inline(always)]
    fn tetrahedron(&self) -> Option<Feature> {
        let apex = self.at(3);
        let (mut widest, mut best) = (0.0, None);
        for (i, j) in [(1, 0), (2, 1), (0, 2)] {
            let (u, v) = (self.at(i) - apex, self.at(j) - apex);
            if u.cross(v).dot(apex) > ROUNDING * u.abs_sum() * v.abs_sum() * apex.abs_sum() {
                continue;
            }
            let feature = self.face([i, j, 3]);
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
