//! Checks a tree of hulls in a model file.

use super::check::{Check, require};
use crate::bvh::Node;
use crate::math::{Transform, Vec3};
use crate::separation::{Goal, convex_pair};
use crate::shape::stored::HullTreeRecord;
use crate::shape::{GridHull, HullEntry, HullTree, Piece};
use crate::volume::Aabb;

pub(super) fn check_hull_tree(check: &Check, record: &HullTreeRecord) -> Option<()> {
    let nodes = check.claim::<Node>(record.nodes)?;
    let entries = check.claim::<HullEntry>(record.hulls)?;
    check.claim::<[i16; 3]>(record.vertices)?;
    let shape = check.model.file.hull_tree(record, Vec3::splat(1.0))?;
    require(HullTree::STEPS.contains(&record.step) && !nodes.is_empty())?;
    for entry in 0..entries.len() {
        let hull = shape.hull(entry)?;
        crate::error::size(hull.radius()).ok()?;
        require((1..=HullTree::MOST_VERTICES).contains(&hull.vertices().len()))?;
        require(hull.vertices().all(|vertex| hull.bounds.contains(&Aabb::point(vertex))))?;
    }
    let (pieces, covers) = entries.split_at_checked(shape.piece_count())?;
    require(shape.tree().is_sound(|item| Some(shape.hull(item as usize)?.own_bounds())))?;
    for (item, piece) in (0..).zip(pieces) {
        require(nodes.get(piece.node as usize)?.item() == Some(item))?;
    }
    require(covers.is_sorted_by(|a, b| a.node < b.node))?;
    for cover in covers {
        let below = nodes.get(cover.node as usize..)?;
        let below = below.get(..Node::needed(below.first()?.count() as usize))?;
        let cover = shape.hull_at(cover.node)?;
        for item in below.iter().filter_map(Node::item) {
            require(holds(&cover, &shape.hull(item as usize)?))?;
        }
    }
    Some(())
}

/// Whether the ball around each vertex of the piece is in the cover, to within the solver's tolerance.
fn holds(cover: &GridHull, piece: &GridHull) -> bool {
    let room = cover.radius() - piece.radius();
    let core = crate::shape::Convex { radius: 0.0, ..cover.convex() };
    let core = Piece { convex: core, frame: Transform::IDENTITY, magnitude: 0.0 };
    let goal = Goal::EXACT.deciding(room);
    room >= 0.0
        && piece.vertices().all(|at| convex_pair(&core, &Piece::point(at), &goal).lower <= room)
}
