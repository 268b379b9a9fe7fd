//! Spreads work over the current `rayon` pool, or without `std` runs it in place.

use alloc::vec::Vec;

#[cfg(feature = "std")]
use rayon::prelude::*;

/// How many jobs can run at once.
pub(crate) fn count() -> usize {
    #[cfg(feature = "std")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "std"))]
    1
}

/// Calls `work` on each job, with scratch space that a run of jobs shares.
pub(crate) fn for_each<J: Send, S>(
    jobs: impl Iterator<Item = J>,
    scratch: impl Fn() -> S + Sync + Send,
    work: impl Fn(&mut S, J) + Sync + Send,
) {
    let jobs: Vec<J> = jobs.collect();
    // Waking a thread costs more than one job is worth.
    #[cfg(feature = "std")]
    if jobs.len() > 1 && count() > 1 {
        // Each thread takes the next job. Splitting the list instead leaves one idle near the end.
        return jobs.into_iter().par_bridge().for_each_init(scratch, work);
    }
    let mut scratch = scratch();
    jobs.into_iter().for_each(|job| work(&mut scratch, job));
}

/// `len` items, each made from its place. A thread makes at least `per_job` of them in a row, and is
/// the first to touch their memory, which costs as much as making them.
pub(crate) fn collect<T: Send>(
    len: usize,
    per_job: usize,
    item: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    #[cfg(feature = "std")]
    if len >= 2 * per_job && count() > 1 {
        return (0..len).into_par_iter().with_min_len(per_job).map(item).collect();
    }
    let _ = per_job;
    (0..len).map(item).collect()
}

/// [`collect`], of two lists at once.
pub(crate) fn unzip<A: Send, B: Send>(
    len: usize,
    per_job: usize,
    items: impl Fn(usize) -> (A, B) + Sync + Send,
) -> (Vec<A>, Vec<B>) {
    #[cfg(feature = "std")]
    if len >= 2 * per_job && count() > 1 {
        return (0..len).into_par_iter().with_min_len(per_job).map(items).unzip();
    }
    let _ = per_job;
    (0..len).map(items).unzip()
}
