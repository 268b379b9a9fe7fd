//! A concave shape as a tree of small convex hulls, which is what baking fits around a robot's mesh.
//!
//! Each leaf is a *piece*, and the shape is their union. An inner node may have a *cover*, a hull that
//! holds every piece below it, so that a search goes down only where the cover is near. Both are
//! everything within a radius of the hull of a few vertices, which lie on a grid of 16 bits.

use core::hash::Hasher;

use bytemuck::{Pod, Zeroable};

use super::{Convex, Core, Slice};
use crate::bvh::{Node, Tree};
use crate::digest::Digest;
use crate::math::Vec3;
use crate::separation::Piecewise;
use crate::volume::{Aabb, ROUNDING};

/// Convex pieces that together hold a mesh. `standoff-import` fits them to a robot's links.
#[derive(Clone, Debug)]
pub struct HullTree<'a> {
    /// Their boxes are those of the shape before `mirror`.
    pub(crate) nodes: Slice<'a, Node>,
    /// The pieces in the order of their items, and then the covers in the order of their nodes.
    pub(crate) hulls: Slice<'a, HullEntry>,
    pub(crate) vertices: Slice<'a, [i16; 3]>,
    /// The length of one step of the grid.
    pub(crate) step: f32,
    /// 1 or -1 for each axis, so that mirror images share their data.
    pub(crate) mirror: Vec3,
    pub(crate) piecewise: Piecewise,
}

/// A piece or a cover.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HullEntry {
    pub node: u32,
    /// Its vertices end here, and start where those of the entry before it end.
    pub end: u32,
    pub radius: f32,
}

/// A piece or a cover without its radius, as the solvers see it.
#[derive(Clone, Copy)]
pub(crate) struct GridHull<'s> {
    vertices: &'s [[i16; 3]],
    /// The grid's step along each axis, negative where the shape is mirrored.
    steps: Vec3,
    /// The box of its node, which holds its vertices.
    pub bounds: Aabb,
    radius: f32,
}

impl HullTree<'_> {
    /// A support point is found by trying every vertex, so this bounds what one unit of work costs.
    pub(crate) const MOST_VERTICES: usize = 32;

    /// The steps for which a direction times the step, and a vertex times the step, are normal numbers.
    pub(crate) const STEPS: core::ops::RangeInclusive<f32> = 1e-15..=1e30;

    #[inline]
    pub(crate) fn tree(&self) -> Tree<'_> {
        Tree::new(&self.nodes, self.piece_count())
    }

    #[inline]
    pub(crate) fn piece_count(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The hull of one entry. A piece's entry is its item.
    pub(crate) fn hull(&self, entry: usize) -> Option<GridHull<'_>> {
        let HullEntry { node, end, radius } = *self.hulls.get(entry)?;
        let start = self.hulls.get(entry.wrapping_sub(1)).map_or(0, |before| before.end);
        Some(GridHull {
            vertices: self.vertices.get(start as usize..end as usize)?,
            steps: self.mirror * self.step,
            bounds: self.nodes.get(node as usize)?.bounds().scaled(self.mirror),
            radius,
        })
    }

    /// The piece or the cover at a node, if it has one.
    pub(crate) fn hull_at(&self, place: u32) -> Option<GridHull<'_>> {
        if let Some(item) = self.nodes.get(place as usize)?.item() {
            return self.hull(item as usize);
        }
        let covers = self.hulls.get(self.piece_count()..)?;
        let found = covers.binary_search_by_key(&place, |cover| cover.node).ok()?;
        self.hull(self.piece_count() + found)
    }

    /// The cover of the whole tree, as a tree of one piece. `None` if it has no cover or no other pieces.
    pub(crate) fn outline<'o>(
        &'o self,
        kept: &'o mut Option<(Node, HullEntry)>,
    ) -> Option<HullTree<'o>> {
        let (root, cover) =
            (self.nodes.first()?, self.hull_at(0).filter(|_| self.piece_count() > 1)?);
        let entry = HullEntry { node: 0, end: cover.vertices.len() as u32, radius: cover.radius };
        let bounds = root.bounds().padded(Vec3::splat(cover.radius * (1.0 + ROUNDING)));
        let (node, entry) = kept.insert((Node::leaf(bounds, 0, 1), entry));
        Some(HullTree {
            nodes: Slice::Borrowed(core::slice::from_ref(node)),
            hulls: Slice::Borrowed(core::slice::from_ref(entry)),
            vertices: Slice::Borrowed(cover.vertices),
            ..*self
        })
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = GridHull<'_>> {
        (0..self.piece_count()).filter_map(|item| self.hull(item))
    }
}

impl GridHull<'_> {
    #[inline]
    pub fn convex(&self) -> Convex<'_> {
        // A cover's own vertices are those of pieces, so they are within its node's box too.
        Convex { core: Core::Grid(self), radius: self.radius, extent: self.bounds.extent() }
    }

    /// Takes in which hull of its tree it is.
    pub fn identify(&self, digest: &mut Digest) {
        digest.write_usize(self.vertices.as_ptr().addr());
        digest.words(&[self.steps]);
    }

    pub fn radius(&self) -> f32 {
        self.radius
    }

    pub fn vertices(&self) -> impl ExactSizeIterator<Item = Vec3> {
        self.vertices.iter().map(|vertex| Vec3::from(vertex.map(f32::from)) * self.steps)
    }

    /// The box around it, radius included and rounded outward.
    pub fn own_bounds(&self) -> Aabb {
        let core = self.vertices().fold(Aabb::EMPTY, |all, at| all.union(&Aabb::point(at)));
        core.padded(Vec3::splat(self.radius * (1.0 + ROUNDING)))
    }

    /// The first of the vertices that are farthest along `direction`.
    #[inline(never)]
    pub fn support(&self, direction: Vec3) -> Vec3 {
        let direction = direction * self.steps;
        let (mut most, mut best) = (f32::NEG_INFINITY, &[0; 3]);
        for vertex @ &[x, y, z] in self.vertices {
            let along = Vec3::new(x.into(), y.into(), z.into()).dot(direction);
            best = core::hint::select_unpredictable(along > most, vertex, best);
            most = crate::math::max(along, most);
        }
        let &[x, y, z] = best;
        Vec3::new(x.into(), y.into(), z.into()) * self.steps
    }
}
