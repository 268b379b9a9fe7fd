//! The broad and the narrow phase on every core.

mod join;
mod order;
mod pyramid;

use alloc::{vec, vec::Vec};

use standoff_core::bulk::{BulkError, PairFinder};
use standoff_core::internal::MAX_ITEMS;
use standoff_core::{Contact, Error, Pair, Proxy, Scene};

use crate::lanes::{ByWidth, Lanes, choose_width};
use crate::threads;
use pyramid::Pyramid;

/// Pairs for one job of the narrow phase: about a millisecond of work.
const PAIRS_PER_JOB: usize = 1024;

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

/// Every contact within `margin`, in the bodies' order: `finder`'s broad phase, then the narrow phase
/// on every core.
///
/// ```
/// use standoff_core::{Body, Pose, Solid, World};
/// use standoff_simd::{SimdPairFinder, contacts};
///
/// let mut world = World::new();
/// for x in [0.0, 2.5, 9.0] {
///     world.add(Body::new(Solid::sphere(1.0)?, Pose::at([x, 0.0, 0.0])?))?;
/// }
/// let near = contacts(&world, &mut SimdPairFinder::new(), 1.0)?;
/// assert_eq!((near.len(), near[0].separation.value), (1, 0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn contacts(
    scene: &Scene,
    finder: &mut dyn PairFinder,
    margin: f32,
) -> Result<Vec<Contact>, BulkError> {
    let (handles, proxies): (Vec<_>, Vec<_>) = scene.proxies(margin)?.unzip();
    let mut pairs = Vec::new();
    finder.pairs(&proxies, &mut pairs)?;
    pairs.sort_unstable();
    let contact = |pair: &Pair| {
        let handle = |place: u32| handles.get(place as usize).copied().ok_or(Error::BadIndex);
        scene.contact(handle(pair.a)?, handle(pair.b)?, margin)
    };
    let mut contacts = Vec::new();
    // In rounds, so that few contacts are held twice.
    for round in pairs.chunks(256 * PAIRS_PER_JOB) {
        let mut found = vec![Ok(Vec::new()); round.len().div_ceil(PAIRS_PER_JOB)];
        threads::for_each(
            round.chunks(PAIRS_PER_JOB).zip(&mut found),
            || (),
            |(), (pairs, found)| {
                *found = pairs.iter().map(contact).filter_map(Result::transpose).collect();
            },
        );
        found.into_iter().try_for_each(|found| found.map(|found| contacts.extend(found)))?;
    }
    Ok(contacts)
}
