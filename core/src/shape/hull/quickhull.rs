//! Builds a hull by Quickhull (Barber, Dobkin and Huhdanpaa, 1996) in exact integer arithmetic.
//!
//! Points are snapped to a grid far finer than `f32`, on which no test rounds. So coplanar and
//! repeated points need no tolerance, and a point is left out only if it is within a grid step of
//! the hull.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::{vec, vec::Vec};

use super::Plane;
use crate::bvh::MAX_ITEMS;
use crate::math::power_of_two_below;
use crate::{Aabb, Error, Vec3};

/// Grid coordinates stay within ±2³⁸, so a product of three differences fits in 128 bits.
const GRID_STEPS: f32 = (1u64 << 37) as f32;

type Point = [i128; 3];

pub(super) struct Built {
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub planes: Vec<Plane>,
}

struct Face {
    corners: [u32; 3],
    /// The face across the edge that starts at each corner.
    neighbors: [usize; 3],
    normal: Point,
    /// Points above this face that no other face has claimed.
    outside: Vec<u32>,
    alive: bool,
}

struct Builder {
    grid: Vec<[i64; 3]>,
    faces: Vec<Face>,
    /// Dead faces, whose places can be used again.
    spare: Vec<usize>,
    waiting: VecDeque<usize>,
}

pub(super) fn build(points: &[Vec3], bounds: &Aabb) -> Result<Built, Error> {
    if points.len() > MAX_ITEMS {
        return Err(Error::TooMany { limit: MAX_ITEMS });
    }
    // Each axis has its own power of two, so that thin hulls keep their digits.
    let unit = bounds.extent().map(power_of_two_below);
    let grid = points
        .iter()
        .map(|&point| (point / unit * GRID_STEPS).to_array().map(|c| c as i64))
        .collect();
    let mut builder =
        Builder { grid, faces: Vec::new(), spare: Vec::new(), waiting: VecDeque::new() };
    builder.start().ok_or(Error::Degenerate)?;
    while let Some(face) = builder.waiting.pop_front() {
        builder.raise(face);
    }
    Ok(builder.finish(points, unit))
}

impl Builder {
    fn offset(&self, from: u32, to: u32) -> Point {
        let (from, to) = (self.grid[from as usize], self.grid[to as usize]);
        [0, 1, 2].map(|axis| i128::from(to[axis] - from[axis]))
    }

    fn normal(&self, [a, b, c]: [u32; 3]) -> Point {
        let (u, v) = (self.offset(a, b), self.offset(a, c));
        [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]
    }

    fn height(&self, face: usize, point: u32) -> i128 {
        let face = &self.faces[face];
        dot(face.normal, self.offset(face.corners[0], point))
    }

    /// Starts from a triangle with two sides, far enough apart to span the points.
    fn start(&mut self) -> Option<()> {
        let all = 0..self.grid.len() as u32;
        let size = |vector: Point| vector.iter().map(|c| c.abs()).sum::<i128>();
        let a = all.clone().min_by_key(|&p| self.grid[p as usize])?;
        let b = all.clone().max_by_key(|&p| self.grid[p as usize])?;
        let c =
            all.clone().max_by_key(|&p| (size(self.normal([a, b, p])), self.grid[p as usize]))?;
        let sides = [self.add([a, b, c], [1; 3]), self.add([a, c, b], [0; 3])];
        // Points in the triangle's plane are above neither side, so the others are handed out only
        // once a fourth corner has given it a volume.
        let height = |&p: &u32| (self.height(sides[0], p).abs(), self.grid[p as usize]);
        self.claim(&sides, all.clone().max_by_key(height).into_iter());
        let below_apex = self.waiting.pop_front()?;
        self.raise(below_apex);
        self.claim(&[0, 1, 2, 3], all);
        Some(())
    }

    fn add(&mut self, corners: [u32; 3], neighbors: [usize; 3]) -> usize {
        let face = Face {
            corners,
            neighbors,
            normal: self.normal(corners),
            outside: Vec::new(),
            alive: true,
        };
        let place = self.spare.pop().unwrap_or(self.faces.len());
        match self.faces.get_mut(place) {
            Some(old) => *old = face,
            None => self.faces.push(face),
        }
        place
    }

    /// Hands each point to a face that it is above, and drops those that are inside.
    fn claim(&mut self, faces: &[usize], points: impl Iterator<Item = u32>) {
        for point in points {
            if let Some(&face) = faces.iter().find(|&&face| self.height(face, point) > 0) {
                self.faces[face].outside.push(point);
            }
        }
        self.waiting.extend(faces.iter().filter(|&&face| !self.faces[face].outside.is_empty()));
    }

    /// Replaces every face that sees the highest point above `face` by a cone to that point.
    fn raise(&mut self, face: usize) {
        // The grid position settles ties in favour of a true corner.
        let key = |&point: &u32| (self.height(face, point), self.grid[point as usize]);
        let Some(apex) = self.faces[face].outside.iter().copied().max_by_key(key) else { return };
        self.faces[face].alive = false;
        let (mut seen, mut horizon, mut orphans) = (vec![face], Vec::new(), Vec::new());
        while let Some(face) = seen.pop() {
            orphans.append(&mut core::mem::take(&mut self.faces[face].outside));
            self.spare.push(face);
            let Face { corners, neighbors, .. } = self.faces[face];
            for (edge, neighbor) in neighbors.into_iter().enumerate() {
                if self.height(neighbor, apex) <= 0 {
                    horizon.push((corners[edge], corners[(edge + 1) % 3], neighbor));
                } else if core::mem::take(&mut self.faces[neighbor].alive) {
                    seen.push(neighbor);
                }
            }
        }
        let cone: Vec<_> = horizon
            .iter()
            .map(|&(from, to, beyond)| self.add([from, to, apex], [beyond; 3]))
            .collect();
        let starting_at: BTreeMap<_, _> =
            horizon.iter().map(|edge| edge.0).zip(cone.iter().copied()).collect();
        for (&(_, to, beyond), &new) in horizon.iter().zip(&cone) {
            if let Some(edge) = self.faces[beyond].corners.iter().position(|&corner| corner == to) {
                self.faces[beyond].neighbors[edge] = new;
            }
            let next = starting_at[&to];
            self.faces[new].neighbors[1] = next;
            self.faces[next].neighbors[2] = new;
        }
        self.claim(&cone, orphans.into_iter());
    }

    fn finish(self, points: &[Vec3], unit: Vec3) -> Built {
        let faces = || self.faces.iter().filter(|face| face.alive);
        let mut used: Vec<u32> = faces().flat_map(|face| face.corners).collect();
        used.sort_unstable();
        used.dedup();
        let renumber = |corner: u32| used.partition_point(|&other| other < corner) as u32;
        // The exact normal is right even for a sliver, which one computed in f32 would not be.
        let plane = |face: &Face| {
            let on_grid = Vec3::from(face.normal.map(|c| c as f32)).try_normalize()?;
            let normal = (on_grid * (Vec3::splat(unit.min_element()) / unit)).try_normalize()?;
            Some(Plane { normal, offset: normal.dot(points[face.corners[0] as usize]) })
        };
        let mut planes: Vec<_> = faces().filter_map(plane).collect();
        planes.sort_by_key(|plane| plane.normal.to_array().map(f32::to_bits));
        planes.dedup_by_key(|plane| plane.normal);
        Built {
            vertices: used.iter().map(|&index| points[index as usize]).collect(),
            triangles: faces().map(|face| face.corners.map(renumber)).collect(),
            planes,
        }
    }
}

fn dot(a: Point, b: Point) -> i128 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
