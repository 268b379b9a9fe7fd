//! Builds the same tree as [`build`](super::build) on the threads of the current `rayon` pool.
//!
//! A subtree's nodes lie in a row, so once its items have been split, each child is a job of its own.

use alloc::{vec, vec::Vec};

use rayon::prelude::*;

use super::build::{grow, split};
use super::node::fill_inner_node;
use super::{MAX_ITEMS, Node, build_owned};
use crate::{Aabb, Error};

/// A tree over this many items takes about as long as waking a few threads does.
const FEWEST_PER_JOB: usize = 1024;

/// Splits are uneven, so it takes several jobs for each thread to keep them all busy.
const JOBS_PER_THREAD: usize = 8;

/// The nodes of a subtree, with its items at their end.
struct Unbuilt<'n> {
    nodes: &'n mut [Node],
    place: u32,
    depth: u32,
}

/// Builds a tree over `count` boxes on the heap.
pub(crate) fn build_on_threads(
    count: usize,
    bounds: impl Fn(usize) -> Aabb + Sync,
) -> Result<Vec<Node>, Error> {
    // Asking for the number of threads starts them, so small trees do not ask.
    if !(4 * FEWEST_PER_JOB..=MAX_ITEMS).contains(&count) || rayon::current_num_threads() == 1 {
        return build_owned((0..count).map(bounds));
    }
    let node = |place: usize| match place.checked_sub(count - 1) {
        Some(item) => Node::leaf(bounds(item), item as u32, 1),
        None => Node::INNER,
    };
    let mut nodes: Vec<_> =
        (0..Node::needed(count)).into_par_iter().with_min_len(FEWEST_PER_JOB).map(node).collect();

    let per_job = (count / (JOBS_PER_THREAD * rayon::current_num_threads())).max(FEWEST_PER_JOB);
    let (mut level, mut jobs, mut top) =
        (vec![Unbuilt { nodes: &mut nodes, place: 0, depth: 0 }], Vec::new(), Vec::new());
    while !level.is_empty() {
        top.extend(level.iter().map(|part| part.place));
        let children: Vec<_> = level.into_par_iter().flat_map_iter(Unbuilt::divide).collect();
        let small: Vec<_>;
        (small, level) =
            children.into_iter().partition(|part| part.nodes.len() <= Node::needed(per_job));
        jobs.extend(small);
    }
    let grown = jobs.into_par_iter().with_max_len(1).try_for_each(|job| grow(job.nodes, job.depth));
    let filled =
        |()| top.into_iter().rev().try_for_each(|place| fill_inner_node(&mut nodes, place));
    grown.and_then(filled).ok_or(Error::Corrupt)?;
    Ok(nodes)
}

impl Unbuilt<'_> {
    fn divide(self) -> [Self; 2] {
        let Self { nodes, place, depth } = self;
        let items = nodes.len() / 2;
        let count = split(&mut nodes[items..], depth) as usize;
        // The second child's items are already at the end of its nodes.
        nodes.copy_within(items..items + count, count);
        nodes[0] = Node::INNER;
        let (first, second) = nodes[1..].split_at_mut(Node::needed(count));
        [(first, 1), (second, 2 * count as u32)].map(|(nodes, offset)| Self {
            nodes,
            place: place + offset,
            depth: depth + 1,
        })
    }
}
