//! The depth of the origin in the difference, in fixed memory (van den Bergen, "Proximity Queries
//! and Penetration Depth Computation on 3D Game Objects", 2001).
//!
//! The faces always form a closed surface. If the origin is behind each, the surface encloses it,
//! and the nearest plane bounds the depth whether or not rounding has kept the polytope convex.

use heapless::Vec;

use super::difference::{Difference, Estimate, Heading, Vertex};
use super::simplex::{SLIVER, Simplex};
use crate::math::{SAFE_SQUARES, Vec3, min, sqrt};
use crate::volume::sliver_normal;

/// One bit for each vertex in a `u64`. With their faces they take 4.5 KiB of stack.
const MAX_VERTICES: usize = 64;
/// By Euler's formula.
const MAX_FACES: usize = 2 * MAX_VERTICES - 4;

/// A new vertex sees a face only if it is this share of the tolerance above it, so that faces in
/// one plane stay or go together.
const COPLANAR: f32 = 1.0 / 32.0;

#[derive(Clone, Copy)]
struct Face {
    /// Outward, of unit length.
    normal: Vec3,
    distance: f32,
    corners: [u8; 3],
}

struct Polytope {
    vertices: Vec<Vertex, MAX_VERTICES>,
    faces: Vec<Face, MAX_FACES>,
    /// Bit j of entry i: the edge from vertex i to j borders the hole being made. Zero between steps.
    rim: [u64; MAX_VERTICES],
}

/// Normals that may yet be better than the best found.
pub(super) type Leads = Vec<Vec3, 24>;

/// Leads this near in cosine, 8°, would climb to the same place.
const SAME_LEAD: f32 = 0.99;

/// Improves `estimate`, starting from what GJK left. Returns whether the bounds met, and if not,
/// adds to `leads`.
#[inline(never)]
pub(super) fn run(
    difference: &mut Difference,
    simplex: &Simplex,
    estimate: &mut Estimate,
    leads: &mut Leads,
) -> bool {
    let mut polytope = Polytope { vertices: Vec::new(), faces: Vec::new(), rim: [0; MAX_VERTICES] };
    if polytope.start(difference, simplex, estimate).is_some() {
        let met = polytope.grow(difference, estimate).is_some();
        if !met {
            polytope.collect_leads(-estimate.gap - 2.0 * difference.tolerance, leads);
        }
        return met;
    }
    // With no room for a tetrahedron the difference is flat, and the shapes just touch.
    let met = difference.bounds_meet(estimate);
    if met && simplex.len < 4 {
        estimate.witness = simplex.witness();
    }
    met
}

impl Polytope {
    /// Fills the simplex up to a tetrahedron, each time looking at right angles to what there is.
    fn start(
        &mut self,
        difference: &mut Difference,
        simplex: &Simplex,
        estimate: &mut Estimate,
    ) -> Option<()> {
        simplex.vertices().try_for_each(|vertex| self.vertices.push(vertex)).ok()?;
        for _ in simplex.len..4 {
            let first = self.vertices.first()?.point;
            let across = match *self.vertices {
                [_, b, c] => plane_normal(b.point - first, c.point - first)?,
                [_, b] => (b.point - first).perpendicular(),
                _ => Vec3::X,
            };
            let normal = if across.dot(first) < 0.0 { -across } else { across };
            let (vertex, gap) = difference.probe_rarely(normal, estimate)?;
            if first.dot(normal) - gap <= difference.tolerance {
                return None;
            }
            self.vertices.push(vertex).ok()?;
        }
        let &[a, b, c, d] = self.vertices.first_chunk()?;
        let below =
            plane_normal(b.point - a.point, c.point - a.point)?.dot(d.point - a.point) < 0.0;
        let (i, j) = if below { (1, 2) } else { (2, 1) };
        [[0, i, j], [i, 0, 3], [j, i, 3], [0, j, 3]]
            .into_iter()
            .try_for_each(|corners| self.add_face(corners))
    }

    /// `None` if the vertices or the iterations run out, or rounding folds the surface.
    #[inline(always)]
    fn grow(&mut self, difference: &mut Difference, estimate: &mut Estimate) -> Option<()> {
        let tolerance = difference.tolerance;
        let mut depth = f32::NEG_INFINITY;
        for _ in 0..MAX_VERTICES {
            let face = self.nearest_face()?;
            if face.distance < depth - tolerance {
                return None;
            }
            depth = face.distance;
            if depth > 0.0 {
                estimate.upper = min(-depth, estimate.upper);
            }
            let (vertex, gap) = difference.probe(Heading::unit(-face.normal), estimate)?;
            if -gap - depth <= tolerance {
                let witness = self.witness(&face, tolerance)?;
                estimate.upper = min(witness.point.length(), estimate.upper);
                if estimate.upper - gap > 2.0 * tolerance {
                    return None;
                }
                estimate.settle(gap, -face.normal, witness);
                return Some(());
            }
            self.add_vertex(vertex, COPLANAR * tolerance)?;
        }
        None
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn nearest_face(&self) -> Option<Face> {
        let (mut least, mut nearest) = (f32::INFINITY, self.faces.first()?);
        for face in &self.faces {
            nearest = core::hint::select_unpredictable(face.distance < least, face, nearest);
            least = min(face.distance, least);
        }
        Some(*nearest)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn corners(&self, [a, b, c]: [u8; 3]) -> Option<[Vertex; 3]> {
        let vertex = |index: u8| self.vertices.get(usize::from(index)).copied();
        Some([vertex(a)?, vertex(b)?, vertex(c)?])
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn add_face(&mut self, corners: [u8; 3]) -> Option<()> {
        let [a, b, c] = self.corners(corners)?;
        let normal = plane_normal(b.point - a.point, c.point - a.point)?;
        self.faces.push(Face { normal, distance: normal.dot(a.point), corners }).ok()
    }

    /// Removes the faces that see `vertex`, and joins the rim of the hole to it.
    #[inline(always)]
    fn add_vertex(&mut self, vertex: Vertex, coplanar: f32) -> Option<()> {
        let apex = self.vertices.len() as u8;
        self.vertices.push(vertex).ok()?;
        let mut seen = 0u128;
        for face in &self.faces {
            seen = seen << 1 | u128::from(face.normal.dot(vertex.point) - face.distance > coplanar);
        }
        // The last face is the lowest bit, so what is moved into a gap has been looked at already.
        let (last, mut starts) = (self.faces.len().checked_sub(1)?, 0u64);
        while seen != 0 {
            let index = last.checked_sub(seen.trailing_zeros() as usize)?;
            seen &= seen - 1;
            let moved = *self.faces.last()?;
            let [a, b, c] =
                core::mem::replace(self.faces.get_mut(index)?, moved).corners.map(usize::from);
            self.faces.pop();
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let (from, to) = (from % MAX_VERTICES, to % MAX_VERTICES);
                // An edge between two removed faces cancels. One met twice would leave a crack.
                let reverse = self.rim[to] >> from & 1;
                if self.rim[from] >> to & 1 != 0 {
                    return None;
                }
                self.rim[to] ^= reverse << from;
                self.rim[from] |= (reverse ^ 1) << to;
                starts |= 1 << from;
            }
        }
        while starts != 0 {
            let from = starts.trailing_zeros() as usize % MAX_VERTICES;
            starts &= starts - 1;
            let mut ends = core::mem::take(&mut self.rim[from]);
            while ends != 0 {
                self.add_face([from as u8, ends.trailing_zeros() as u8, apex])?;
                ends &= ends - 1;
            }
        }
        Some(())
    }

    /// The nearest faces that are within `depth`, each well away from those before it.
    #[cold]
    fn collect_leads(&mut self, depth: f32, leads: &mut Leads) {
        while let Some(nearest) = self.nearest_face().filter(|face| face.distance < depth) {
            if leads.push(-nearest.normal).is_err() {
                break;
            }
            for face in
                self.faces.iter_mut().filter(|face| face.normal.dot(nearest.normal) > SAME_LEAD)
            {
                face.distance = f32::INFINITY;
            }
        }
    }

    /// The point of the surface under the origin. Of several faces in one plane, any may hold it.
    fn witness(&self, nearest: &Face, tolerance: f32) -> Option<Vertex> {
        let foot = nearest.normal * nearest.distance;
        let on = |face: &Face| {
            let vertex = Simplex::nearest_on(self.corners(face.corners)?).0;
            Some(((vertex.point - foot).length_squared(), vertex))
        };
        let mut best = on(nearest)?;
        for face in &self.faces {
            if best.0 <= tolerance * tolerance {
                break;
            }
            if face.distance - face.normal.dot(foot) <= tolerance {
                best = on(face).filter(|other| other.0 < best.0).unwrap_or(best);
            }
        }
        Some(best.1)
    }
}

/// The unit vector along `u × v`, at right angles to both to within rounding.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn plane_normal(u: Vec3, v: Vec3) -> Option<Vec3> {
    let (uu, vv, plain) = (u.length_squared(), v.length_squared(), u.cross(v));
    let squared = plain.length_squared();
    if squared > SLIVER * uu * vv + SAFE_SQUARES.start {
        Some(plain * (1.0 / sqrt(squared)))
    } else {
        sliver_normal(u, v)
    }
}
