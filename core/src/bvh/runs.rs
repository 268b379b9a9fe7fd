//! Converts between trees with one item in each leaf, which are fastest, and trees with a run of
//! items in each leaf, which are smallest.

use alloc::vec::Vec;

use super::node::{LEAF, fill_inner_nodes};
use super::{MAX_DEPTH, Node, Tree, build_owned, subtree};
use crate::{Aabb, Error};

/// Makes one leaf of each subtree that has up to `longest` items. Returns the nodes and their order.
pub(crate) fn gather_runs(nodes: &[Node], longest: u32) -> Result<(Vec<Node>, Vec<u32>), Error> {
    let (mut gathered, mut order, mut place) = (Vec::new(), Vec::new(), 0);
    while let Some(node) = nodes.get(place) {
        if node.count() > longest {
            gathered.push(Node::INNER);
            place += 1;
        } else {
            let below = subtree(nodes, place as u32);
            gathered.push(Node::leaf(node.bounds, order.len() as u32, node.count()));
            order.extend(below.iter().filter_map(Node::item));
            place += below.len();
        }
    }
    fill_inner_nodes(&mut gathered).ok_or(Error::Corrupt)?;
    Ok((gathered, order))
}

/// How many nodes [`gather_runs`] leaves.
pub(crate) fn gathered_len(nodes: &[Node], longest: u32) -> usize {
    // Each inner node that stays has two children that stay.
    2 * nodes.iter().filter(|node| node.count() > longest).count() + 1
}

/// The nodes of `tree`, with each leaf replaced by a small tree over its items.
pub(crate) fn split_runs(
    tree: &Tree,
    bounds_of: impl Fn(u32) -> Option<Aabb>,
) -> Result<Vec<Node>, Error> {
    let bounds_of = |item| bounds_of(item).unwrap_or(Aabb::ORIGIN);
    let mut nodes = Vec::with_capacity(Node::needed(tree.count as usize));
    for node in tree.nodes {
        let Some(run) = node.run() else {
            nodes.push(Node::INNER);
            continue;
        };
        let boxes = run.clone().map(|entry| bounds_of(tree.item(entry)));
        nodes.extend(build_owned(boxes)?.into_iter().map(|small| match small.item() {
            Some(nth) => Node { link: LEAF | tree.item(run.start + nth), ..small },
            None => small,
        }));
    }
    fill_inner_nodes(&mut nodes).ok_or(Error::Corrupt)?;
    if depth(&nodes) > MAX_DEPTH { build_owned((0..tree.count).map(bounds_of)) } else { Ok(nodes) }
}

fn depth(nodes: &[Node]) -> usize {
    let (mut coming, mut deepest) = (alloc::vec![0], 0);
    for node in nodes {
        let depth = coming.pop().unwrap_or_default();
        deepest = deepest.max(depth);
        if node.item().is_none() {
            coming.extend([depth + 1; 2]);
        }
    }
    deepest
}
