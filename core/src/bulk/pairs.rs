//! The broad phase in bulk.

use alloc::vec::Vec;

use super::BulkError;
use crate::bvh::MAX_ITEMS;
use crate::{Node, Pair, Proxy, find_pairs, find_pairs_between};

/// Finds the proxies that [pair](Proxy::pairs_with). Every path finds the same set, each pair once,
/// in an order of its own.
pub trait PairFinder {
    /// Replaces the contents of `pairs` with the pairs within one set.
    fn pairs(&mut self, proxies: &[Proxy], pairs: &mut Vec<Pair>) -> Result<(), BulkError>;

    /// Replaces the contents of `pairs` with the pairs of one proxy from `a` and one from `b`.
    fn pairs_between(
        &mut self,
        a: &[Proxy],
        b: &[Proxy],
        pairs: &mut Vec<Pair>,
    ) -> Result<(), BulkError>;
}

/// The broad phase of [`find_pairs`] on one thread, with storage that it keeps between calls.
#[derive(Clone, Debug, Default)]
pub struct ScalarPairFinder {
    nodes: Vec<Node>,
}

impl ScalarPairFinder {
    /// A finder with no storage yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn storage(&mut self, items: usize) -> &mut [Node] {
        // Too many items are refused before the storage is looked at.
        if items <= MAX_ITEMS {
            self.nodes.resize(Node::needed(items), Node::EMPTY);
        }
        &mut self.nodes
    }
}

impl PairFinder for ScalarPairFinder {
    fn pairs(&mut self, proxies: &[Proxy], pairs: &mut Vec<Pair>) -> Result<(), BulkError> {
        pairs.clear();
        Ok(find_pairs(proxies, self.storage(proxies.len()), |pair| pairs.push(pair))?)
    }

    fn pairs_between(
        &mut self,
        a: &[Proxy],
        b: &[Proxy],
        pairs: &mut Vec<Pair>,
    ) -> Result<(), BulkError> {
        pairs.clear();
        Ok(find_pairs_between(a, b, self.storage(b.len()), |pair| pairs.push(pair))?)
    }
}
