//! `standoff-core` against f64 references, brute force and closed forms.

mod composite;
mod deep;
mod grids;
mod mass;
mod model_file;
mod pieces;
mod rays;
mod separation;
mod shells;
mod sweep;
mod volumes;
mod world;

/// Fails unless a fair share of the cases went each way, so that a test cannot pass on nothing.
#[track_caller]
fn assert_mixed(hits: usize, cases: usize) {
    assert!((cases / 5..=cases * 4 / 5).contains(&hits), "{hits} of {cases} cases hit");
}

#[track_caller]
fn assert_near(found: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (found, expected) = (found.into(), expected.into());
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
