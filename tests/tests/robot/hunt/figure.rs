//! Convex shapes in f64, and the distance between two by trying every pair of features.

use glam::{DAffine3, DVec3};
use standoff_tests::reference::{closest_on_segment, closest_on_triangle};

/// Every point within `radius` of a point, a segment, a triangle or a box.
#[derive(Clone)]
pub struct Figure {
    pub corners: Vec<DVec3>,
    pub radius: f64,
}

const BOX_FACES: [[usize; 4]; 6] =
    [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];

impl Figure {
    pub fn ball(centre: DVec3, radius: f64) -> Self {
        Self { corners: vec![centre], radius }
    }

    pub fn cuboid(half: DVec3) -> Self {
        let side = |corner: usize| [1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 });
        Self {
            corners: (0..8).map(|corner| half * DVec3::from(side(corner))).collect(),
            radius: 0.0,
        }
    }

    pub fn at(&self, place: DAffine3) -> Self {
        let mut moved = self.clone();
        moved.place(self, place);
        moved
    }

    /// Becomes `local` at `place`, and returns how far that moved any point.
    pub fn place(&mut self, local: &Self, place: DAffine3) -> f64 {
        let mut farthest = 0f64;
        for (corner, &local) in self.corners.iter_mut().zip(&local.corners) {
            let new = place.transform_point3(local);
            farthest = farthest.max(new.distance_squared(std::mem::replace(corner, new)));
        }
        farthest.sqrt()
    }

    fn edges(&self) -> Vec<[DVec3; 2]> {
        let count = self.corners.len();
        let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
        let is_edge = |[a, b]: &[usize; 2]| count < 8 || (a ^ b).is_power_of_two();
        pairs.filter(is_edge).map(|ends| ends.map(|end| self.corners[end])).collect()
    }

    fn triangles(&self) -> Vec<[DVec3; 3]> {
        let faces: Vec<_> = match self.corners.len() {
            8 => BOX_FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
            3 => vec![[0, 1, 2]],
            _ => vec![],
        };
        faces.into_iter().map(|face| face.map(|corner| self.corners[corner])).collect()
    }

    /// The gap between their shadows on a unit direction from this to the other. The true gap is no less.
    pub fn gap_along(&self, other: &Self, direction: DVec3) -> f64 {
        let foremost = |figure: &Self, way: DVec3| {
            figure.corners.iter().map(|it| it.dot(way)).fold(f64::MIN, f64::max) + figure.radius
        };
        -foremost(other, -direction) - foremost(self, direction)
    }

    /// The gap and its direction, if the two do not overlap.
    pub fn gap(&self, other: &Self) -> (f64, DVec3) {
        let mut least = DVec3::MAX;
        let mut offer = |between: DVec3| {
            if between.length_squared() < least.length_squared() {
                least = between;
            }
        };
        for (a, b, sign) in [(self, other, 1.0), (other, self, -1.0)] {
            let (edges, triangles) = (b.edges(), b.triangles());
            for &corner in &a.corners {
                let on_faces = triangles.iter().map(|&face| closest_on_triangle(face, corner));
                let on_edges = edges.iter().map(|&[p, q]| closest_on_segment(p, q, corner));
                let points = on_faces.chain(on_edges.take(1)).chain([b.corners[0]]);
                points.for_each(|point| offer((point - corner) * sign));
            }
        }
        let edges = other.edges();
        for [p, q] in self.edges() {
            for &[r, s] in &edges {
                // Only a nearest point inside both edges is new.
                let normal = (q - p).cross(s - r);
                let share =
                    |along: DVec3| (r - p).cross(along).dot(normal) / normal.length_squared();
                if [share(s - r), share(q - p)].iter().all(|share| (0.0..=1.0).contains(share)) {
                    offer((r - p).project_onto(normal));
                }
            }
        }
        (least.length() - self.radius - other.radius, least.normalize())
    }
}
