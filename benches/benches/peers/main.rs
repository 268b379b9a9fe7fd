//! standoff beside parry3d, obvhs and Embree, one thread against one, as a Markdown table.
//!
//! Words on the command line pick the rows whose work contains them.

mod bodies;
#[cfg(feature = "embree")]
mod embree;
mod rays;
mod sensors;

/// How a row's times are shown.
#[derive(Clone, Copy)]
enum Unit {
    /// Millions of this many rays a second.
    Rays(usize),
    /// Microseconds for each of this many queries.
    Each(usize),
    Milliseconds,
}

fn row(work: &str, peer: &str, unit: Unit, theirs: f64, ours: f64) {
    let figure = |seconds: f64| match unit {
        Unit::Rays(count) => format!("{:.1} Mrays/s", count as f64 / seconds / 1e6),
        Unit::Each(count) => format!("{:.3} µs", seconds * 1e6 / count as f64),
        Unit::Milliseconds => format!("{:.1} ms", seconds * 1e3),
    };
    println!("| {work} | {peer} | {} | {} | {:.2} |", figure(theirs), figure(ours), theirs / ours);
}

/// Stops the benchmark unless a peer gave our answers. A ray that grazes an edge may go either way,
/// and a peer that is not watertight loses a few, so one in a thousand may differ.
fn check_distances(work: &str, peer: &str, theirs: &[f32], ours: &[f32], tolerance: f32) {
    let differ = theirs
        .iter()
        .zip(ours)
        .filter(|(a, b)| a != b && !((**a - **b).abs() <= tolerance))
        .count();
    assert!(
        theirs.len() == ours.len() && differ * 1000 <= ours.len(),
        "{work}: {peer} differs on {differ} of {}",
        ours.len()
    );
}

fn main() {
    println!("| work | peer | peer's figure | ours | ratio |\n|---|---|---|---|---|");
    standoff_benches::threads(1).install(|| {
        rays::rows();
        sensors::rows();
        bodies::separation_rows();
        bodies::pair_rows();
        bodies::pick_rows();
    });
}
