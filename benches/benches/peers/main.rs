//! standoff beside parry3d, obvhs and Embree, one thread against one, as Markdown tables.
//!
//! Words on the command line pick the rows whose work contains them.

mod bodies;
#[cfg(feature = "embree")]
mod embree;
#[cfg(feature = "embree")]
mod frame;
mod meshes;
mod rays;
mod sensors;
mod summary;
mod terrain;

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
    summary::record(work, peer, theirs / ours);
}

/// Stops the benchmark unless a peer gave our answers. A ray that grazes an edge may go either way,
/// and a peer that is not watertight loses a few, so one in a thousand may differ.
fn check_distances(work: &str, peer: &str, theirs: &[f32], ours: &[f32], tolerance: f32) {
    let differ = differences(theirs, ours, tolerance);
    assert!(differ * 1000 <= ours.len(), "{work}: {peer} differs on {differ} of {}", ours.len());
}

/// parry3d is the less accurate, and now and then fails, so this only shows that it did the same work.
fn check_roughly(work: &str, theirs: &[f32], ours: &[f32], tolerance: f32) {
    let agree = ours.len() - differences(theirs, ours, tolerance);
    assert!(agree * 100 >= 95 * ours.len(), "{work}: parry3d agrees on {agree} of {}", ours.len());
}

fn differences(theirs: &[f32], ours: &[f32], tolerance: f32) -> usize {
    assert_eq!(theirs.len(), ours.len());
    theirs.iter().zip(ours).filter(|(a, b)| a != b && !((**a - **b).abs() <= tolerance)).count()
}

fn main() {
    println!("| work | peer | peer's figure | ours | ratio |\n|---|---|---|---|---|");
    standoff_benches::threads(1).install(|| {
        rays::rows();
        sensors::rows();
        #[cfg(feature = "embree")]
        frame::rows();
        terrain::ray_rows();
        terrain::separation_rows();
        meshes::rows();
        bodies::separation_rows();
        bodies::sphere_rows();
        bodies::sweep_rows();
        bodies::compound_row();
        bodies::pair_rows();
        bodies::pick_rows();
    });
    summary::print();
}
