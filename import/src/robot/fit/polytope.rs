//! A convex hull of few vertices, with the radius that makes it hold many points.
//!
//! The points lie on a grid of 16 bits. A product of three differences then fits in the 53 bits of an
//! `f64`, so no test of which side a point is on ever rounds, and points in one plane need no care.

use std::collections::BinaryHeap;

use glam::DVec3;

/// The largest coordinates, with one step to spare for giving flat points a volume.
const GRID_EDGE: DVec3 = DVec3::splat((i16::MAX - 1) as f64);

/// A vertex moves by at most this many times the radius. At a sharp edge it would have to go far.
const FARTHEST_PUSH: f64 = 2.0;

/// Enough for the few faces around a vertex to agree.
const PUSH_ROUNDS: usize = 16;

/// How closely a polytope follows its points: it takes vertices until it reaches either limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Detail {
    pub vertices: usize,
    pub radius: f64,
}

/// Everything within `radius` of the hull of `vertices`.
#[derive(Clone, Debug)]
pub(super) struct Polytope {
    pub vertices: Vec<DVec3>,
    pub faces: Vec<Face>,
    pub radius: f64,
    /// About how far it stands from the hull of its points, for want of more vertices.
    pub coarseness: f64,
    /// The vertices that it took to get that close. Pushing them out may leave some inside.
    pub taken: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Face {
    /// Anticlockwise from outside.
    pub corners: [DVec3; 3],
    /// Outward, and twice the face's area long.
    pub normal: DVec3,
}

impl Polytope {
    /// Starts from a tetrahedron and adds the farthest point, one at a time. There must be a point,
    /// and all must be on the grid.
    pub fn around(points: &[DVec3], detail: Detail) -> Self {
        let [a, b, c, d] = tetrahedron(points);
        let faces = [[a, c, b], [a, b, d], [b, c, d], [c, a, d]].map(Face::new).to_vec();
        let mut polytope =
            Self { vertices: vec![a, b, c, d], faces, radius: 0.0, coarseness: 0.0, taken: 0 };
        // A distance only shrinks as the hull grows, so an old one is worked out again only when it
        // comes to the top. The bits of floats that are not negative are in the order of their values.
        // Of points that are equally far, as along an edge, the one farthest from zero is a corner.
        let keyed = |polytope: &Self, index: usize| {
            let distance = polytope.distance_from_core(points[index])?;
            Some((distance.to_bits(), points[index].length_squared().to_bits(), index))
        };
        let mut outside: BinaryHeap<_> =
            (0..points.len()).filter_map(|index| keyed(&polytope, index)).collect();
        while let Some((.., index)) = outside.pop() {
            let Some(fresh) = keyed(&polytope, index) else { continue };
            let distance = f64::from_bits(fresh.0);
            if outside.peek().is_some_and(|next| fresh < *next) {
                outside.push(fresh);
            } else if distance <= detail.radius || polytope.vertices.len() >= detail.vertices {
                (polytope.radius, polytope.coarseness) = (distance, distance);
                break;
            } else {
                polytope.add(points[index]);
            }
        }
        Self { taken: polytope.vertices.len(), ..polytope }
    }

    /// The same vertices, each moved out until its faces clear the points, if that takes less room.
    ///
    /// A radius stands off everywhere by as much as the worst place needs. This leaves flat faces where
    /// they are. Whatever the vertices become, the radius is measured again.
    pub fn pushed_out(self, points: &[DVec3]) -> Self {
        let outside: Vec<_> = points
            .iter()
            .copied()
            .filter(|&point| self.faces.iter().any(|face| face.is_below(point)))
            .collect();
        let needs = self.faces.iter().map(|face| {
            let normal = face.normal.normalize();
            let heights = outside.iter().map(|&point| (point - face.corners[0]).dot(normal));
            (face.corners, normal, heights.fold(0.0, f64::max))
        });
        let needs: Vec<_> = needs.collect();
        let moved = |&vertex: &DVec3| {
            let own = needs.iter().filter(|need| need.0.contains(&vertex));
            let shift = shortest_shift(&own.map(|need| (need.1, need.2)).collect::<Vec<_>>());
            let moved = vertex + shift.clamp_length_max(FARTHEST_PUSH * self.radius);
            moved.round().clamp(-GRID_EDGE, GRID_EDGE)
        };
        let moved: Vec<_> = self.vertices.iter().map(moved).collect();
        let pushed = Self::around(&moved, Detail { vertices: moved.len(), radius: 0.0 });
        let radius =
            points.iter().filter_map(|&point| pushed.distance_from_core(point)).fold(0.0, f64::max);
        let pushed = Self { radius, coarseness: self.coarseness, taken: self.taken, ..pushed };
        if pushed.volume() < self.volume() { pushed } else { self }
    }

    /// The distance from the hull of the vertices, or `None` if the point is in it.
    pub fn distance_from_core(&self, point: DVec3) -> Option<f64> {
        // The nearest point lies on a face that the point is above.
        let mut least = None::<f64>;
        for face in self.faces.iter().filter(|face| face.is_below(point)) {
            let (squared, is_over_face) = face.distance_squared(point);
            if is_over_face {
                return Some(squared.sqrt());
            }
            least = Some(least.map_or(squared, |least| least.min(squared)));
        }
        least.map(f64::sqrt)
    }

    /// The distance from the surface, radius included; negative inside.
    pub fn signed_distance(&self, point: DVec3) -> f64 {
        let height =
            |face: &Face| (point - face.corners[0]).dot(face.normal) / face.normal.length();
        let depth = || self.faces.iter().map(height).fold(f64::MIN, f64::max);
        self.distance_from_core(point).unwrap_or_else(depth) - self.radius
    }

    pub fn area(&self) -> f64 {
        self.faces.iter().map(Face::area).sum()
    }

    /// With the radius as a skin of even thickness.
    pub fn volume(&self) -> f64 {
        let cones = self.faces.iter().map(|face| face.normal.dot(face.corners[0]));
        cones.sum::<f64>() / 6.0 + self.area() * self.radius
    }

    /// Replaces the faces that see `apex` by a cone from their rim to it.
    fn add(&mut self, apex: DVec3) {
        let seen = self.faces.extract_if(.., |face| face.is_below(apex));
        let edges: Vec<[DVec3; 2]> = seen.flat_map(|face| face.edges()).collect();
        let rim = edges.iter().filter(|&&[from, to]| !edges.contains(&[to, from]));
        self.faces.extend(rim.clone().map(|&[from, to]| Face::new([from, to, apex])));
        // A vertex that had only such faces around it is now inside.
        let starts_at = |vertex: DVec3| move |edge: &[DVec3; 2]| edge[0] == vertex;
        self.vertices.retain(|&vertex| {
            !edges.iter().any(starts_at(vertex)) || rim.clone().any(starts_at(vertex))
        });
        self.vertices.push(apex);
    }
}

impl Face {
    fn new(corners @ [a, b, c]: [DVec3; 3]) -> Self {
        Self { corners, normal: (b - a).cross(c - a) }
    }

    pub fn area(&self) -> f64 {
        0.5 * self.normal.length()
    }

    fn edges(&self) -> [[DVec3; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }

    fn is_below(&self, point: DVec3) -> bool {
        (point - self.corners[0]).dot(self.normal) > 0.0
    }

    /// Also gives whether the nearest point is straight below.
    fn distance_squared(&self, point: DVec3) -> (f64, bool) {
        let mut least = f64::INFINITY;
        for [from, to] in self.edges() {
            let (along, offset) = (to - from, point - from);
            if along.cross(offset).dot(self.normal) < 0.0 {
                let share = (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
                least = least.min(offset.distance_squared(along * share));
            }
        }
        if least.is_finite() {
            return (least, false);
        }
        ((point - self.corners[0]).dot(self.normal).powi(2) / self.normal.length_squared(), true)
    }
}

/// Nearly the shortest vector that goes at least the given way along each unit normal, by Hildreth's
/// method: each round corrects the push along one normal after another, and never lets it be negative.
fn shortest_shift(needs: &[(DVec3, f64)]) -> DVec3 {
    let (mut shift, mut pushes) = (DVec3::ZERO, vec![0.0; needs.len()]);
    for _ in 0..PUSH_ROUNDS {
        for (&(normal, need), push) in needs.iter().zip(&mut pushes) {
            let change = (need - shift.dot(normal)).max(-*push);
            (shift, *push) = (shift + normal * change, *push + change);
        }
    }
    shift
}

/// The distance from a triangle, which may have no area.
pub(super) fn distance_from_triangle(point: DVec3, corners: [DVec3; 3]) -> f64 {
    let face = Face::new(corners);
    if face.normal.length_squared() > 0.0 {
        return face.distance_squared(point).0.sqrt();
    }
    corners.iter().map(|corner| corner.distance(point)).fold(f64::MAX, f64::min)
}

/// Four points that are far apart, with the last above the others as they run anticlockwise. Where
/// the points span too few dimensions, a neighbour on the grid stands in.
fn tetrahedron(points: &[DVec3]) -> [DVec3; 4] {
    let farthest = |from: DVec3, measure: &dyn Fn(DVec3) -> f64| {
        let best = |points: &[DVec3]| {
            let measured = points.iter().map(|&point| (measure(point - from), point));
            let by_corner = |a: DVec3, b: DVec3| a.length_squared().total_cmp(&b.length_squared());
            measured
                .max_by(|a, b| a.0.total_cmp(&b.0).then(by_corner(a.1, b.1)))
                .filter(|best| best.0 > 0.0)
        };
        let found = best(points).or_else(|| best(&DVec3::AXES.map(|axis| from + axis)));
        found.expect("one of three axes leaves any line or plane").1
    };
    let far_out = points
        .iter()
        .max_by(|a, b| a.distance_squared(points[0]).total_cmp(&b.distance_squared(points[0])));
    let a = *far_out.expect("there is a point");
    let b = farthest(a, &|offset| offset.length_squared());
    let c = farthest(a, &|offset| offset.cross(b - a).length_squared());
    let normal = (b - a).cross(c - a);
    let d = farthest(a, &|offset| offset.dot(normal).abs());
    if (d - a).dot(normal) > 0.0 { [a, b, c, d] } else { [a, c, b, d] }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small grids make points that repeat, and that share lines and planes.
    #[test]
    fn no_point_sticks_out_along_any_direction() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut rounded = 0;
        for _ in 0..400 {
            let sides = [(); 3].map(|()| [0, 1, 3, 32_000][random.usize(..4)]);
            let (count, vertices) = (random.usize(1..200), random.usize(4..30));
            let mut point = || DVec3::from(sides.map(|side| f64::from(random.i32(-side..=side))));
            let points: Vec<_> = (0..count).map(|_| point()).collect();
            let polytope =
                Polytope::around(&points, Detail { vertices, radius: 0.0 }).pushed_out(&points);
            assert!(polytope.vertices.len() <= vertices);
            rounded += usize::from(polytope.radius > 0.0);
            let around = (0..100).map(|_| DVec3::from([(); 3].map(|()| random.f64() - 0.5)));
            for direction in around.chain(polytope.faces.iter().map(|face| face.normal)) {
                let farthest = |points: &[DVec3]| {
                    points
                        .iter()
                        .map(|point| point.dot(direction.normalize()))
                        .fold(f64::MIN, f64::max)
                };
                assert!(farthest(&points) <= farthest(&polytope.vertices) + polytope.radius + 1e-9);
            }
        }
        assert!((80..320).contains(&rounded), "{rounded}");
    }
}
