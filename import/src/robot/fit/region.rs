//! The part of a mesh that lies in one convex cell.
//!
//! Cutting by planes divides space into cells, and each piece holds all the material in its cell.
//! That material is a polyhedron, and each of its corners is either a corner of a triangle as the
//! cell clips it, or a corner of the cell that lies inside the solid. A convex shape that holds
//! those points therefore holds all of it.

use glam::{DMat3, DVec3};

use super::grid::Grid;

/// A corner of a cell is kept if it is outside a plane by less than this many steps. It is far more
/// than the error of solving for the corner.
const ON_PLANE: f64 = 1e-3;

/// Three planes whose unit normals span less volume than this share a line, to within rounding. Then
/// two of them meet another plane at the same corner.
const SHARED_LINE: f64 = 1e-9;

/// The half-space `normal · x <= offset`, with a unit normal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub normal: DVec3,
    pub offset: f64,
}

impl Plane {
    /// `None` if the normal has no direction.
    pub fn through(point: DVec3, normal: DVec3) -> Option<Self> {
        normal.try_normalize().map(|normal| Self { normal, offset: normal.dot(point) })
    }

    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// Where the edge crosses the plane, if its ends are on different sides.
    pub fn crossing(&self, [from, to]: [DVec3; 2]) -> Option<DVec3> {
        let (first, second) = (self.height(from), self.height(to));
        ((first > 0.0) != (second > 0.0)).then(|| from.lerp(to, first / (first - second)))
    }

    fn flipped(self) -> Self {
        Self { normal: -self.normal, offset: -self.offset }
    }
}

pub(super) struct Region {
    /// The cell.
    pub planes: Vec<Plane>,
    pub triangles: Vec<[DVec3; 3]>,
    /// The cell's corners that are inside the solid.
    pub corners: Vec<DVec3>,
}

impl Region {
    pub fn whole(grid: &Grid) -> Self {
        Self { planes: Vec::new(), triangles: grid.triangles().collect(), corners: Vec::new() }
    }

    /// The points that a piece must hold, each once and rounded to the grid.
    pub fn points(&self) -> Vec<DVec3> {
        let all = self.triangles.as_flattened().iter().chain(&self.corners);
        let mut points: Vec<_> = all.map(|point| point.round().as_ivec3().to_array()).collect();
        points.sort_unstable();
        points.dedup();
        points.into_iter().map(|point| point.map(f64::from).into()).collect()
    }

    /// The regions below and above a plane; `None` if either is empty.
    pub fn split(&self, plane: Plane, grid: &Grid) -> Option<[Self; 2]> {
        let on_plane = self.corners_on(plane, grid);
        let mut halves = [plane, plane.flipped()].map(|side| Self {
            planes: self.planes.iter().copied().chain([side]).collect(),
            triangles: Vec::new(),
            corners: on_plane.clone(),
        });
        let side_of = |point: DVec3| usize::from(plane.height(point) > 0.0);
        for &corner in &self.corners {
            halves[side_of(corner)].corners.push(corner);
        }
        for &triangle in &self.triangles {
            // If the plane cuts a triangle, one corner is alone on its side.
            let sides = triangle.map(side_of);
            let Some(lone) =
                (0..3).find(|&i| sides.iter().filter(|&&s| s == sides[i]).count() == 1)
            else {
                halves[sides[0]].triangles.push(triangle);
                continue;
            };
            let [a, b, c] = [0, 1, 2].map(|turn| triangle[(lone + turn) % 3]);
            let [near_b, near_c] = [b, c]
                .map(|end| plane.crossing([a, end]).expect("the ends are on different sides"));
            halves[sides[lone]].triangles.push([a, near_b, near_c]);
            halves[1 - sides[lone]].triangles.extend([[near_b, b, c], [near_b, c, near_c]]);
        }
        let is_empty = |half: &Self| half.triangles.is_empty() && half.corners.is_empty();
        (!halves.iter().any(is_empty)).then_some(halves)
    }

    /// Where the cell's edges pass through `plane` inside the solid, or so near that it is in doubt.
    pub fn corners_on(&self, plane: Plane, grid: &Grid) -> Vec<DVec3> {
        let pairs = self.planes.iter().enumerate().flat_map(|(index, first)| {
            self.planes[..index].iter().map(move |second| [*first, *second, plane])
        });
        let meeting = pairs.filter_map(|three| {
            let [a, b, c] = three.map(|plane| plane.normal);
            let normals = DMat3::from_cols(a, b, c).transpose();
            let offsets = DVec3::from(three.map(|plane| plane.offset));
            (normals.determinant().abs() > SHARED_LINE).then(|| {
                // A second step wins back the digits that nearly parallel planes lose in the first.
                let first = normals.inverse() * offsets;
                first + normals.inverse() * (offsets - normals * first)
            })
        });
        meeting
            .filter(|corner| corner.abs().max_element() < f64::from(i16::MAX - 1))
            .filter(|&corner| self.planes.iter().all(|plane| plane.height(corner) <= ON_PLANE))
            .filter(|&corner| grid.nearest(corner).distance <= grid.doubt())
            .collect()
    }
}
