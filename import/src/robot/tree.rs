//! Checks that a URDF's joints join its links into one tree.

use std::collections::HashMap;

use super::urdf::{Joint, Urdf};
use crate::ImportError;

/// A joint with the places of its two links in the URDF.
pub(super) struct Edge<'u> {
    pub joint: &'u Joint,
    pub parent: usize,
    pub child: usize,
}

/// Every joint, each after the one that places its parent link.
pub(super) fn from_root(urdf: &Urdf) -> Result<Vec<Edge<'_>>, ImportError> {
    let link_fault = |place: usize, cause: String| {
        let link = &urdf.links[place];
        link.fault(link.line, ImportError::new(cause))
    };
    let mut places = HashMap::new();
    for (place, link) in urdf.links.iter().enumerate() {
        if places.insert(link.name.as_str(), place).is_some() {
            return Err(link_fault(place, "two links have this name".into()));
        }
    }
    let mut below: Vec<Vec<Edge>> = urdf.links.iter().map(|_| Vec::new()).collect();
    let mut has_parent = vec![false; urdf.links.len()];
    for joint in &urdf.joints {
        let place = |name: &str| {
            places
                .get(name)
                .copied()
                .ok_or_else(|| joint.fault(format!("there is no link {name:?}")))
        };
        let (parent, child) = (place(&joint.parent)?, place(&joint.child)?);
        if std::mem::replace(&mut has_parent[child], true) {
            let cause =
                format!("link {:?} already has a parent: a URDF must be a tree", joint.child);
            return Err(joint.fault(cause));
        }
        below[parent].push(Edge { joint, parent, child });
    }
    let mut waiting: Vec<_> = (0..urdf.links.len()).filter(|&link| !has_parent[link]).collect();
    if let [first, second, ..] = waiting[..] {
        let first = &urdf.links[first].name;
        let cause = format!("it and link {first:?} both have no parent: join them with a joint");
        return Err(link_fault(second, cause));
    }
    if urdf.links.is_empty() {
        return Err(ImportError::new("the robot has no links").at_line(urdf.line));
    }
    let mut edges = Vec::new();
    while let Some(parent) = waiting.pop() {
        waiting.extend(below[parent].iter().map(|edge| edge.child));
        edges.append(&mut below[parent]);
    }
    match below.iter().flatten().next() {
        Some(edge) => Err(edge.joint.fault("it is in or below a loop: a URDF must be a tree")),
        None => Ok(edges),
    }
}

/// Whether every link that has a shape hangs from `edges[index]`.
pub(super) fn carries_every_shape(urdf: &Urdf, edges: &[Edge], index: usize) -> bool {
    let mut carried = vec![false; urdf.links.len()];
    carried[edges[index].child] = true;
    for edge in &edges[index + 1..] {
        carried[edge.child] = carried[edge.parent];
    }
    urdf.links.iter().zip(carried).all(|(link, carried)| carried || link.collisions.is_empty())
}

/// The two links with shapes on either side of each moving joint, where there are such.
///
/// A joint's own link may be a bare frame. The link that it is fixed to then stands in for a parent,
/// and the only link that is fixed to it for a child. A wall that is fixed beside a robot's base, or a
/// tool on a link that has a shape of its own, is never a neighbour.
pub(super) fn neighbors(urdf: &Urdf) -> Result<Vec<[usize; 2]>, ImportError> {
    let edges = from_root(urdf)?;
    let has_shape = |link: usize| !urdf.links[link].collisions.is_empty();
    let fixed = || edges.iter().filter(|edge| edge.joint.motion().is_none());
    let mut above: Vec<_> =
        (0..urdf.links.len()).map(|link| has_shape(link).then_some(link)).collect();
    let mut below: Vec<Vec<_>> = above.iter().map(|own| own.iter().copied().collect()).collect();
    for edge in fixed() {
        above[edge.child] = above[edge.child].or(above[edge.parent]);
    }
    for edge in fixed().rev().filter(|edge| !has_shape(edge.parent)) {
        let first_shapes = below[edge.child].clone();
        below[edge.parent].extend(first_shapes);
    }
    let across = |edge: &Edge| match (edge.joint.motion(), &below[edge.child][..]) {
        (Some(_), &[only]) => Some([above[edge.parent]?, only]),
        _ => None,
    };
    Ok(edges.iter().filter_map(across).collect())
}
