//! A standing hunt for false clears, on pairs and rays whose answer is known by construction.
//!
//! Each family builds its shapes from a seed and tries a batch of cases on them. `STANDOFF_HUNT` is
//! the number of cases over all families, and `STANDOFF_SEED` is the first seed.

mod cad;
mod convex;
mod meshes;
mod normals;
mod random;
mod rays;

use standoff_tests::Rng;

/// The cases of an ordinary run, which take a few seconds.
const QUICK: u64 = 1_000_000;

/// A family stops after this many failures, so that its report stays readable.
const MOST_FAILURES: usize = 10;

/// The rounding of `f32`, for each unit of length.
const STEP: f64 = f32::EPSILON as f64;

/// What one family has found.
#[derive(Default)]
struct Tally {
    seed: u64,
    cases: u64,
    /// The cases whose answer was "clear" or a miss.
    clear: u64,
    failures: Vec<String>,
}

impl Tally {
    fn count(&mut self, clear: bool) {
        self.cases += 1;
        self.clear += u64::from(clear);
    }

    fn require(&mut self, holds: bool, describe: impl FnOnce() -> String) {
        if !holds && self.failures.len() < MOST_FAILURES {
            self.failures.push(format!("seed {}: {}", self.seed, describe()));
        }
    }
}

/// Runs `batch` on one seed after another, until it has made `percent` of all cases.
fn hunt(percent: f64, mut batch: impl FnMut(&mut Rng, &mut Tally)) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let wanted = setting("STANDOFF_HUNT").unwrap_or(QUICK) as f64 * percent / 100.0;
    let mut tally = Tally { seed: setting("STANDOFF_SEED").unwrap_or(0), ..Tally::default() };
    while (tally.cases as f64) < wanted && tally.failures.len() < MOST_FAILURES {
        batch(&mut Rng(tally.seed), &mut tally);
        tally.seed += 1;
    }
    let Tally { cases, clear, failures, .. } = tally;
    println!("{cases} cases, {clear} of them clear");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // An answer that never varied would pass every other check.
    assert!((cases / 20..cases * 19 / 20).contains(&clear), "{clear} of {cases} cases were clear");
}

/// The least `f32` that is not below `value`.
fn rounded_up(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) < value { nearest.next_up() } else { nearest }
}
