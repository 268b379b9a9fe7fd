//! Making a [`HullTree`] from what the importer has fitted, and taking one apart.

use alloc::vec::Vec;

use crate::bvh::{self, Node};
use crate::separation::Piecewise;
use crate::shape::stored::HullTreeRecord;
use crate::shape::{HullEntry, Slice};
use crate::{Aabb, Error, HullTree, Vec3};

/// The most vertices of a piece or a cover.
pub const MOST_VERTICES: usize = HullTree::MOST_VERTICES;

/// The most bytes that a tree takes in a model file: for itself with its padding, for each node, for
/// each piece or cover, and for each vertex.
pub const TREE_BYTES: usize = size_of::<HullTreeRecord>() + 2;
/// See [`TREE_BYTES`].
pub const NODE_BYTES: usize = size_of::<Node>();
/// See [`TREE_BYTES`].
pub const HULL_BYTES: usize = size_of::<HullEntry>();
/// See [`TREE_BYTES`].
pub const VERTEX_BYTES: usize = size_of::<[i16; 3]>();

/// One node of a tree.
#[derive(Clone, Debug)]
pub struct Draft {
    /// Whether it is a leaf.
    pub is_piece: bool,
    /// In steps of the grid. There are none at an inner node that has no cover.
    pub vertices: Vec<[i16; 3]>,
    /// In the shape's units.
    pub radius: f32,
}

/// The tree of these nodes, which are in depth-first order.
pub fn build(drafts: &[Draft], step: f32) -> Result<HullTree<'static>, Error> {
    let (mut hulls, mut vertices) = (Vec::new(), Vec::new());
    for is_piece in [true, false] {
        for (node, draft) in (0..).zip(drafts) {
            if draft.is_piece == is_piece && !draft.vertices.is_empty() {
                vertices.extend_from_slice(&draft.vertices);
                hulls.push(HullEntry { node, end: vertices.len() as u32, radius: draft.radius });
            }
        }
    }
    let unbounded = HullTree {
        nodes: alloc::vec![Node::EMPTY; drafts.len()].into(),
        hulls: hulls.into(),
        vertices: vertices.into(),
        step,
        mirror: Vec3::splat(1.0),
        piecewise: Piecewise::SOLVER,
    };
    let mut boxes = unbounded.pieces().map(|piece| piece.own_bounds());
    let leaves: Vec<Option<Aabb>> =
        drafts.iter().map(|draft| if draft.is_piece { boxes.next() } else { None }).collect();
    drop(boxes);
    let nodes: Slice<Node> = bvh::from_leaves(&leaves).ok_or(Error::Corrupt)?.into();
    Ok(HullTree { nodes, ..unbounded })
}

/// The same tree, mirrored along each axis whose factor is -1.
pub fn mirrored<'a>(tree: &HullTree<'a>, factors: Vec3) -> HullTree<'a> {
    HullTree { mirror: tree.mirror * factors, ..tree.clone() }
}

/// The vertices and the radius of each piece.
pub fn pieces(tree: &HullTree) -> Vec<(Vec<Vec3>, f32)> {
    tree.pieces().map(|piece| (piece.vertices().collect(), piece.radius())).collect()
}

/// The vertices and the radius of each node in depth-first order, and whether it is a piece. A node that
/// has no cover has no vertices.
pub fn nodes(tree: &HullTree) -> Vec<(Vec<Vec3>, f32, bool)> {
    let node = |(place, node): (u32, &Node)| match tree.hull_at(place) {
        Some(hull) => (hull.vertices().collect(), hull.radius(), node.item().is_some()),
        None => (Vec::new(), 0.0, node.item().is_some()),
    };
    (0..).zip(tree.nodes.iter()).map(node).collect()
}
