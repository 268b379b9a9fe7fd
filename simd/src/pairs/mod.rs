//! The broad and the narrow phase on every core.

mod bodies;
mod contacts;
mod join;
mod order;
mod pyramid;

use alloc::vec::Vec;

use standoff_core::bulk::{BulkError, PairFinder};
use standoff_core::internal::MAX_ITEMS;
use standoff_core::{Error, Pair, Proxy};

use crate::lanes::{ByWidth, Lanes, choose_width};
pub use bodies::pairs;
pub use contacts::contacts;
use pyramid::Pyramid;

/// Finds pairs on every core, with the widest lanes that the CPU has.
#[derive(Clone, Debug, Default)]
pub struct SimdPairFinder {
    four_wide: bool,
}

impl SimdPairFinder {
    /// A finder.
    pub fn new() -> Self {
        Self::default()
    }

    /// A finder that keeps to four lanes on every CPU.
    pub fn four_wide() -> Self {
        Self { four_wide: true }
    }

    fn find(&self, search: Search) -> Result<(), BulkError> {
        search.pairs.clear();
        let counts = [search.a.len(), search.b.unwrap_or(search.a).len()];
        if counts.iter().any(|&count| count > MAX_ITEMS) {
            return Err(Error::TooMany { limit: MAX_ITEMS }.into());
        }
        if !counts.contains(&0) {
            choose_width(self.four_wide, search);
        }
        Ok(())
    }
}

impl PairFinder for SimdPairFinder {
    fn pairs(&mut self, proxies: &[Proxy], pairs: &mut Vec<Pair>) -> Result<(), BulkError> {
        self.find(Search { a: proxies, b: None, pairs })
    }

    fn pairs_between(
        &mut self,
        a: &[Proxy],
        b: &[Proxy],
        pairs: &mut Vec<Pair>,
    ) -> Result<(), BulkError> {
        self.find(Search { a, b: Some(b), pairs })
    }
}

struct Search<'s> {
    a: &'s [Proxy],
    b: Option<&'s [Proxy]>,
    pairs: &'s mut Vec<Pair>,
}

impl ByWidth for Search<'_> {
    type Output = ();

    fn with<L: Lanes<N> + 'static, const N: usize>(self) {
        let most = self.b.map_or(1, |b| b.len().max(self.a.len()));
        let height = (most - 1).checked_ilog(N).unwrap_or(0) as usize + 1;
        let b = self.b.map(|b| Pyramid::new(b, height));
        join::join::<L, N>(&Pyramid::new(self.a, height), b.as_ref(), self.pairs);
    }
}
