//! Spreads work over the current `rayon` pool, or without `std` runs it in place.

#[cfg(feature = "std")]
use rayon::prelude::*;

/// Calls `work` on each job, with scratch space that a run of jobs shares.
pub(crate) fn for_each<J: Send, S>(
    jobs: impl Iterator<Item = J>,
    scratch: impl Fn() -> S + Sync + Send,
    work: impl Fn(&mut S, J) + Sync + Send,
) {
    let jobs: alloc::vec::Vec<J> = jobs.collect();
    // Waking a thread costs more than one job is worth.
    #[cfg(feature = "std")]
    if jobs.len() > 1 && rayon::current_num_threads() > 1 {
        // Each thread takes the next job. Splitting the list instead leaves one idle near the end.
        return jobs.into_iter().par_bridge().for_each_init(scratch, work);
    }
    let mut scratch = scratch();
    jobs.into_iter().for_each(|job| work(&mut scratch, job));
}
