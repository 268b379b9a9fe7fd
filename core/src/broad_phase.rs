//! All pairs among plain slices of boxes, with no allocator.

use crate::bvh::{self, MAX_ITEMS, Node};
use crate::{Aabb, Error, Pair, Proxy};

/// Visits each pair within `proxies` once. `storage` is [`Node::needed`] long for their number.
pub fn find_pairs(
    proxies: &[Proxy],
    storage: &mut [Node],
    mut visit: impl FnMut(Pair),
) -> Result<(), Error> {
    let nodes = bvh::build(proxies.iter().map(Proxy::aabb), storage)?;
    // Each leaf looks only at the nodes after it, so a pair is met once.
    for (place, node) in nodes.iter().enumerate() {
        let Some((a, proxy)) = node.item().and_then(|a| Some((a, proxies.get(a as usize)?))) else {
            continue;
        };
        for b in
            touching(nodes, place + 1, proxy.aabb()).filter(|&b| shares_layer(proxy, proxies, b))
        {
            visit(Pair { a: a.min(b), b: a.max(b) });
        }
    }
    Ok(())
}

/// Visits each pair of one proxy from `a` and one from `b`. `storage` is [`Node::needed`] long for
/// the number in `b`.
pub fn find_pairs_between(
    a: &[Proxy],
    b: &[Proxy],
    storage: &mut [Node],
    mut visit: impl FnMut(Pair),
) -> Result<(), Error> {
    if a.len() > MAX_ITEMS {
        return Err(Error::TooMany { limit: MAX_ITEMS });
    }
    let nodes = bvh::build(b.iter().map(Proxy::aabb), storage)?;
    for (index, proxy) in (0..).zip(a) {
        for other in touching(nodes, 0, proxy.aabb()).filter(|&other| shares_layer(proxy, b, other))
        {
            visit(Pair { a: index, b: other });
        }
    }
    Ok(())
}

fn shares_layer(proxy: &Proxy, others: &[Proxy], index: u32) -> bool {
    others.get(index as usize).is_some_and(|other| proxy.layers().meets(other.layers()))
}

/// The items from `place` on whose boxes touch `region`. Depth-first order needs no stack: a miss
/// jumps over its subtree.
fn touching(nodes: &[Node], mut place: usize, region: Aabb) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        while let Some(node) = nodes.get(place) {
            let touches = region.touches(node.bounds());
            place += if touches { 1 } else { Node::needed(node.count() as usize) };
            if touches && node.item().is_some() {
                return node.item();
            }
        }
        None
    })
}
