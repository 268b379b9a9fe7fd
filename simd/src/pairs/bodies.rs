//! The broad phase among a scene's bodies, one environment at a time.

use alloc::vec::Vec;

use standoff_core::bulk::{BulkError, PairFinder};
use standoff_core::{BodyHandle, Error, Pair, Proxy, Scene};

/// Up to this many bodies, trying every pair is quicker than starting a finder.
const FEW: usize = 64;

/// The pairs of [`Scene::pairs`] in the bodies' order, from `finder`.
pub fn pairs(
    scene: &Scene,
    finder: &mut dyn PairFinder,
    margin: f32,
) -> Result<Vec<[BodyHandle; 2]>, BulkError> {
    let (handles, proxies): (Vec<_>, Vec<_>) = scene.proxies(margin)?.unzip();
    let mut pairs = among(scene, &proxies, finder)?;
    pairs.sort_unstable();
    Ok(pairs.iter().map(|pair| [pair.a, pair.b].map(|place| handles[place as usize])).collect())
}

/// The pairs of the scene's `proxies`, the lower place first.
///
/// Environments often lie in one place, so each is searched by itself: together, their number would
/// be squared.
pub(super) fn among(
    scene: &Scene,
    proxies: &[Proxy],
    finder: &mut dyn PairFinder,
) -> Result<Vec<Pair>, BulkError> {
    let mut pairs = Vec::new();
    if scene.bodies().all(|(_, body)| body.environment().is_none()) {
        finder.pairs(proxies, &mut pairs)?;
        let is_known = |pair: &Pair| (pair.a.max(pair.b) as usize) < proxies.len();
        return if pairs.iter().all(is_known) { Ok(pairs) } else { Err(Error::BadIndex.into()) };
    }
    let mut order: Vec<_> =
        scene.bodies().map(|(_, body)| body.environment()).zip(0u32..).collect();
    order.sort_unstable();
    let sorted: Vec<_> = order.iter().map(|&(_, place)| proxies[place as usize]).collect();
    let mut keep = |found: &[Pair], starts: [usize; 2]| {
        for pair in found {
            let place = |start: usize, index: u32| order.get(start + index as usize);
            let (a, b) =
                place(starts[0], pair.a).zip(place(starts[1], pair.b)).ok_or(Error::BadIndex)?;
            pairs.push(Pair { a: a.1.min(b.1), b: a.1.max(b.1) });
        }
        Ok::<_, Error>(())
    };
    let (mut found, mut start) = (Vec::new(), 0);
    for group in order.chunk_by(|a, b| a.0 == b.0) {
        let own = &sorted[start..start + group.len()];
        if own.len() <= FEW {
            let all = (0..own.len() as u32).flat_map(|b| (0..b).map(move |a| Pair { a, b }));
            found.clear();
            found.extend(all.filter(|pair| own[pair.a as usize].pairs_with(&own[pair.b as usize])));
        } else {
            finder.pairs(own, &mut found)?;
        }
        keep(&found, [start; 2])?;
        start += group.len();
    }
    let shared = order.partition_point(|(environment, _)| environment.is_none());
    finder.pairs_between(&sorted[..shared], &sorted[shared..], &mut found)?;
    keep(&found, [0, shared])?;
    Ok(pairs)
}
