//! Builds a tree over points quickly enough to do it for every frame of a sensor.
//!
//! The points are sorted in place, so each leaf is a run of them. A run is cut across the middle of
//! its longest side, as judged from a few of its points.

use super::node::{fill_inner_nodes, must_halve};
use super::{MAX_DEPTH, MAX_ITEMS, Node};
use crate::{Aabb, Error, Vec3};

/// No leaf has fewer points than this, unless the whole tree has. It bounds the number of nodes.
const FEWEST: usize = 4;

/// A longer run is cut in two. Shorter leaves would make searches a little quicker, and every frame slower.
const MOST: usize = 3 * FEWEST;

/// The number of points that a cut is chosen from. More cost time and hardly improve the tree.
const SAMPLE: usize = 4;

/// The most nodes that a tree over this many points can take.
pub(crate) const fn cluster_nodes_needed(points: usize) -> usize {
    Node::needed(points.div_ceil(FEWEST))
}

/// Sorts `points` and builds their tree in the front of `storage`, with boxes grown by `padding`.
pub(crate) fn cluster<'n>(
    points: &mut [Vec3],
    padding: f32,
    storage: &'n mut [Node],
) -> Result<&'n [Node], Error> {
    if points.len() > MAX_ITEMS {
        return Err(Error::TooMany { limit: MAX_ITEMS });
    }
    let needed = cluster_nodes_needed(points.len());
    let nodes = storage.get_mut(..needed).ok_or(Error::StorageTooSmall { needed })?;
    grow(points, padding, nodes).ok_or(Error::Corrupt)
}

fn grow<'n>(points: &mut [Vec3], padding: f32, nodes: &'n mut [Node]) -> Option<&'n [Node]> {
    // The length and depth of each run that waits for its node. The runs follow one another.
    let mut waiting = heapless::Vec::<(u32, u32), { MAX_DEPTH + 1 }>::new();
    if !points.is_empty() {
        waiting.push((points.len() as u32, 0)).ok()?;
    }
    let (mut first, mut used) = (0, 0);
    while let Some((len, depth)) = waiting.pop() {
        let run = points.get_mut(first as usize..)?.get_mut(..len as usize)?;
        *nodes.get_mut(used)? = if run.len() <= MOST {
            first += len;
            Node::leaf(around(run, 1).padded(Vec3::splat(padding)), first - len, len)
        } else {
            let before = if must_halve(len, depth) { len / 2 } else { cut(run) as u32 };
            waiting.push((len - before, depth + 1)).ok()?;
            waiting.push((before, depth + 1)).ok()?;
            Node::INNER
        };
        used += 1;
    }
    let nodes = nodes.get_mut(..used)?;
    fill_inner_nodes(nodes)?;
    Some(nodes)
}

/// The box around every `step`th point.
#[inline(never)]
fn around(points: &[Vec3], step: usize) -> Aabb {
    let Some(&first) = points.first() else { return Aabb::ORIGIN };
    let (mut low, mut high, mut index) = (first, first, step);
    while let Some(&point) = points.get(index) {
        (low, high) = (low.min(point), high.max(point));
        index += step;
    }
    Aabb { min: low, max: high }
}

/// Moves the points of the first child to the front of `run`, and counts them.
fn cut(run: &mut [Vec3]) -> usize {
    let sample = around(run, run.len().div_ceil(SAMPLE));
    let axis = sample.half_extents().max_axis();
    let middle = sample.center()[axis];
    let mut rest = &mut *run;
    let mut before = 0;
    while let [first, others @ ..] = rest {
        rest = others;
        if first[axis] >= middle {
            // Swap it with the last point that belongs in front, if there is one.
            let Some(last) = rest.iter().rposition(|point| point[axis] < middle) else { break };
            let Some((between, [found, ..])) = rest.split_at_mut_checked(last) else { break };
            core::mem::swap(first, found);
            rest = between;
        }
        before += 1;
    }
    // If the sampled points coincide, nothing lies in front of them and any cut is as good.
    if before == 0 {
        run.len() / 2
    } else {
        before.max(FEWEST).min(run.len().saturating_sub(FEWEST))
    }
}
