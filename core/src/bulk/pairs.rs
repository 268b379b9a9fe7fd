//! The broad phase in bulk.

use alloc::vec::Vec;

use super::BulkError;
use crate::{Pair, Proxy};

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
