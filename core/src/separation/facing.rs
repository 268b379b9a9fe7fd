//! A shortcut for the gap between two meshes whose convex hulls are apart.
//!
//! The boxes around large, slanted triangles are loose, so the search over pairs of boxes tries
//! thousands of pairs. But the direction that parts the hulls shows which few triangles face each other:
//! no two are nearer than the gap between their shadows along it.

use super::mesh_point::nearest_on_mesh;
use super::pairs::{PairSearch, PieceVisit, box_gap};
use super::{Goal, convex_pair};
use crate::budget::{Halt, Next, Work};
use crate::math::{Vec3, max};
use crate::shape::{Convex, Core, Form, Mesh, Piece, Pieces, Placed, Support, farthest};
use crate::volume::{Aabb, ROUNDING, Triangle};

/// A hull's support point is found by trying every vertex. On a finer mesh that takes longer than it saves.
const MOST_VERTICES: usize = 32_768;

/// Visits the pairs of triangles that may be within the limit. `None` if the shortcut does not apply.
/// If it does, neither mesh is inside the other.
#[inline(never)]
pub(super) fn search(
    a: &Placed,
    b: &Placed,
    (hint, by_pairs): (Vec3, PairSearch),
    limit: f32,
    visit: &mut PieceVisit,
) -> Option<Next> {
    let (mesh_a, mesh_b) = (coarse_mesh(a)?, coarse_mesh(b)?);
    let hulls = [HullOf(mesh_a), HullOf(mesh_b)];
    let (hull_a, hull_b) = (hulls[0].at(a), hulls[1].at(b));
    let apart = convex_pair(&hull_a, &hull_b, &Goal { hint, above: limit, ..Goal::GAP });
    if !(apart.lower > 0.0) {
        return None;
    }
    if apart.lower > limit {
        return Some(Ok(limit));
    }
    // A shadow is a sum of products of these lengths, on each side.
    let lengths =
        a.magnitude + b.magnitude + hull_a.convex.extent.abs_sum() + hull_b.convex.extent.abs_sum();
    let rounding = 2.0 * ROUNDING * lengths + f32::MIN_POSITIVE;
    let (of_a, of_b) =
        (Shadows::new(a, mesh_a, apart.normal), Shadows::new(b, mesh_b, -apart.normal));
    // Each side's shadows are measured towards the other, so a gap is minus the sum of two.
    let start_of_b = apart.normal.dot(hull_b.support(-apart.normal));
    // Shadows rule out little until the limit is near the gap, so the triangles where the hulls are
    // nearest come first.
    let nearest = |placed: &Placed, mesh: &Mesh, point| {
        let found =
            nearest_on_mesh(mesh, placed.frame.local_point(point), f32::MAX, Work::UNLIMITED);
        mesh.triangle(found.ok()??.triangle)
    };
    let (first, second) = (nearest(a, mesh_a, apart.point_a)?, nearest(b, mesh_b, apart.point_b)?);
    let limit =
        match visit(&a.piece(Convex::triangle(&first)), &b.piece(Convex::triangle(&second)), limit)
        {
            Ok(limit) => limit,
            halted => return Some(halted),
        };
    if is_lost_in_its_box(&first) && is_lost_in_its_box(&second) {
        return Some(by_pairs.pieces_of_parts(a, b, limit, visit));
    }
    let mut visit = |first: &Triangle, second: &Triangle, limit| {
        visit(&a.piece(Convex::triangle(first)), &b.piece(Convex::triangle(second)), limit)
    };
    let (in_b, mut last) = (b.frame.local(&a.frame), limit);
    let searched =
        of_a.search(start_of_b - rounding, &|_| 0.0, limit, &mut |first, shadow, mut limit| {
            let region = first.aabb().transformed_and_grown(&in_b, rounding);
            of_b.search(
                -shadow - rounding,
                &|aabb| box_gap(&region, aabb),
                limit,
                &mut |second, _, _| {
                    limit = visit(first, second, limit)?;
                    Ok(limit)
                },
            )?;
            last = limit;
            Ok(limit)
        });
    Some(searched.map(|()| last))
}

/// Whether a triangle is a sliver that lies across its mesh's axes. The boxes of such triangles rule nothing
/// out, and the search over pairs does better with the shadows of their bundles, once it has a good limit.
#[inline(never)]
fn is_lost_in_its_box(triangle: &Triangle) -> bool {
    /// Its area is under this share of that of the box's sides.
    const SLIVER: f32 = 0.01;
    let ([a, b, c], Vec3 { x, y, z }) = (triangle.corners, triangle.aabb().half_extents());
    0.5 * (b - a).cross(c - a).abs_sum() < SLIVER * 4.0 * (x * y + y * z + z * x)
}

fn coarse_mesh<'s>(placed: &Placed<'s>) -> Option<&'s Mesh<'s>> {
    let Form::Pieces(Pieces::Triangles(mesh)) = placed.shape.form() else { return None };
    (mesh.tree().count > 0 && mesh.vertices.len() <= MOST_VERTICES).then_some(mesh)
}

/// The convex hull of a mesh's vertices.
struct HullOf<'m>(&'m Mesh<'m>);

impl HullOf<'_> {
    fn at(&self, placed: &Placed) -> Piece<'_> {
        // A vertex that no triangle uses is outside the mesh's box.
        let largest =
            self.0.vertices.iter().fold(Vec3::ZERO, |most, vertex| most.max(vertex.abs()));
        let extent = Vec3::splat((largest * self.0.scale.abs()).max_element());
        placed.piece(Convex { core: Core::Custom(self), radius: 0.0, extent })
    }
}

impl Support for HullOf<'_> {
    fn support(&self, direction: Vec3) -> Vec3 {
        farthest(self.0.vertices.iter(), direction * self.0.scale) * self.0.scale
    }
}

/// How far the parts of a mesh extend along a direction.
struct Shadows<'m> {
    mesh: &'m Mesh<'m>,
    /// The direction in the mesh's own axes.
    local: Vec3,
    /// How far along it the mesh's origin is.
    origin: f32,
}

impl<'m> Shadows<'m> {
    fn new(placed: &Placed, mesh: &'m Mesh<'m>, direction: Vec3) -> Self {
        Self {
            mesh,
            local: placed.frame.local_vector(direction),
            origin: direction.dot(placed.frame.origin),
        }
    }

    /// Visits each triangle, with its shadow, that comes within the limit of `end`. `other_cost` is a
    /// second lower bound for what is in a box.
    fn search(
        &self,
        end: f32,
        other_cost: &dyn Fn(&Aabb) -> f32,
        limit: f32,
        visit: &mut dyn FnMut(&Triangle, f32, f32) -> Next,
    ) -> Result<(), Halt> {
        let cost = |stored: &Aabb| {
            let aabb = stored.scaled(self.mesh.scale);
            let extent = (aabb.min * self.local).max(aabb.max * self.local).dot(Vec3::splat(1.0));
            max(end - (self.origin + extent), other_cost(&aabb))
        };
        self.mesh.tree().search(limit, Work::UNLIMITED, cost, |index, limit| {
            let triangle = self.mesh.triangle(index).ok_or(Halt::Corrupt)?;
            let shadow =
                self.origin + farthest(triangle.corners.iter(), self.local).dot(self.local);
            if end - shadow > limit { Ok(limit) } else { visit(&triangle, shadow, limit) }
        })
    }
}
