//! A branch of a mesh whose triangles are about as long as the branch, like the side of a cylinder.
//!
//! The boxes in two such bundles that cross nearly all overlap, so a search by boxes would try every two
//! triangles. But along the line that joins two of their long edges, their shadows part as soon as the
//! triangles do.

use crate::bvh::Node;
use crate::math::{Transform, Vec3, max};
use crate::shape::Mesh;
use crate::volume::{ROUNDING, Segment};

/// The last leaf of a bundle is at least this share of the bundle's length.
const LONG: f32 = 0.75;

pub(super) struct Bundle<'m> {
    mesh: &'m Mesh<'m>,
    /// The places of its root and of its last leaf. All its nodes lie between them.
    places: [u32; 2],
    extent: Vec3,
}

impl<'m> Bundle<'m> {
    /// A branch of fewer leaves passes for a bundle in any mesh, and its shadow saves nothing.
    pub const FEWEST_LEAVES: u32 = 4;

    /// `None` if the branch at `place` is no bundle. A leaf is always one.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn at(mesh: &'m Mesh<'m>, place: u32) -> Option<Self> {
        let (nodes, scale) = (mesh.tree().nodes, mesh.scale.abs());
        let root = nodes.get(place as usize)?;
        let last = place.checked_add(root.count().checked_sub(1)? * 2)?;
        let length = |node: &Node| (node.bounds().half_extents() * scale).max_element();
        (length(nodes.get(last as usize)?) >= LONG * length(root)).then(|| Self {
            mesh,
            places: [place, last],
            extent: root.bounds().extent() * scale,
        })
    }

    /// A lower bound of the separation from `other`, whose frame is given in this one's, and may be out
    /// by `rounding`.
    pub fn gap(&self, other: &Self, frame: &Transform, rounding: f32) -> Option<f32> {
        let Segment { start, end } = other.long_edge()?;
        let edge = Segment { start: frame.point(start), end: frame.point(end) };
        let normal = self.long_edge()?.approach(&edge).offset.try_normalize()?;
        let reaches = self.reach(normal)? + other.reach(frame.local_vector(-normal))?;
        let lengths = self.extent.abs_sum() + other.extent.abs_sum() + frame.origin.abs_sum();
        let gap = normal.dot(frame.origin) - reaches - 2.0 * (rounding + ROUNDING * lengths);
        Some(gap).filter(|gap| gap.is_finite())
    }

    /// The longest edge of one of its triangles.
    #[inline(never)]
    fn long_edge(&self) -> Option<Segment> {
        let tree = self.mesh.tree();
        let [a, b, c] =
            self.mesh.triangle(tree.item(tree.run(self.places[1]).ok()?.start))?.corners;
        let [ab, bc, ca] = [b - a, c - b, a - c].map(Vec3::length_squared);
        let (start, end) = if ab >= max(bc, ca) {
            (a, b)
        } else if bc >= ca {
            (b, c)
        } else {
            (c, a)
        };
        Some(Segment { start, end })
    }

    /// How far its triangles extend along a direction.
    #[inline(never)]
    fn reach(&self, direction: Vec3) -> Option<f32> {
        let (tree, stored, mut most) = (self.mesh.tree(), direction * self.mesh.scale, f32::MIN);
        for place in self.places[0]..self.places[1] + 1 {
            for entry in tree.run(place).unwrap_or(0..0) {
                let [a, b, c] = self.mesh.stored_triangle(tree.item(entry))?.corners;
                most = max(max(max(a.dot(stored), b.dot(stored)), c.dot(stored)), most);
            }
        }
        Some(most)
    }
}
