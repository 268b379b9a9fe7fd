//! A Panda's poses and motions, one at a time and in batches.

use standoff_benches::{race, threads};
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_simd::SimdChecker;
use standoff_tests::Rng;
use standoff_tests::maps::shelf;

mod panda {
    include!("../../firmware-example/panda/model.rs");
}

type Joints = [f32; panda::JOINTS];

fn main() {
    let shelf = shelf();
    println!(
        "| work, µs each | scalar | four lanes | widest lanes | × scalar | two threads × one |\n|---|---|---|---|---|---|"
    );
    for (place, scope) in
        [("alone", Scope::itself()), ("with a shelf", Scope::itself().and_obstacles(&shelf))]
    {
        let (rng, mut slots) = (&mut Rng(1), [Slot::EMPTY; panda::SLOTS]);
        let mut checker = Checker::new(&panda::ROBOT, &mut slots).unwrap();
        let limits: Vec<_> = panda::ROBOT.joints().map(|joint| joint.1).collect();
        let poses = std::iter::repeat_with(|| -> Joints {
            std::array::from_fn(|joint| rng.range(*limits[joint].start(), *limits[joint].end()))
        });
        let free: Vec<_> = poses
            .filter(|pose| checker.first_within(pose, 0.0, &scope).unwrap().is_none())
            .take(40_000)
            .collect();
        let ends: Vec<_> = free[..2000].iter().map(|pose| a_radian_from(pose, rng)).collect();

        let scalar =
            |index: usize| checker.first_within(&free[index], 0.0, &scope).unwrap().is_none();
        row(&format!("a free pose, {place}"), &scope, free.len(), scalar, |batch, clear| {
            batch.poses_clear(free.as_flattened(), clear).unwrap()
        });
        let scalar = |index: usize| {
            checker
                .check_motion(&free[index], &ends[index], 0.0, &scope, 100_000)
                .unwrap()
                .is_clear()
        };
        let starts = free[..ends.len()].as_flattened();
        row(&format!("a move of 1 rad, {place}"), &scope, ends.len(), scalar, |batch, clear| {
            batch.motions_clear(starts, ends.as_flattened(), clear).unwrap()
        });
    }
}

/// The fingers stay as they are.
fn a_radian_from(pose: &Joints, rng: &mut Rng) -> Joints {
    let step: Joints = std::array::from_fn(|joint| {
        if joint == panda::joint::PANDA_FINGER_JOINT1 { 0.0 } else { rng.range(-1.0, 1.0) }
    });
    let length = step.iter().map(|part| part * part).sum::<f32>().sqrt();
    std::array::from_fn(|joint| pose[joint] + step[joint] / length)
}

fn row(
    name: &str,
    scope: &Scope,
    count: usize,
    mut scalar: impl FnMut(usize) -> bool + Send,
    batch: impl Fn(&SimdChecker, &mut [bool]) + Sync,
) {
    let new = || SimdChecker::new(&panda::ROBOT, scope, 0.0).unwrap();
    let (narrow, wide, one, two) = (new().four_wide(), new(), threads(1), threads(2));
    let [mut expected, mut a, mut b, mut c] = [(); 4].map(|()| vec![false; count]);
    let times = race(&mut [
        &mut || expected.iter_mut().enumerate().for_each(|(index, clear)| *clear = scalar(index)),
        &mut || one.install(|| batch(&narrow, &mut a)),
        &mut || one.install(|| batch(&wide, &mut b)),
        &mut || two.install(|| batch(&wide, &mut c)),
    ]);
    // The paths may differ on what is within rounding or the slop of the margin.
    for found in [a, b, c] {
        assert!(
            found.iter().zip(&expected).filter(|(found, expected)| found != expected).count()
                <= count / 200
        );
    }
    let each = |contender: usize| 1e6 * times[contender] / count as f64;
    println!(
        "| {name} | {:.2} | {:.2} | {:.2} | {:.1} | {:.2} |",
        each(0),
        each(1),
        each(2),
        times[0] / times[2],
        times[2] / times[3]
    );
}
