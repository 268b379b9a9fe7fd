//! Pairs with known separations.

use standoff_tests::data;
use standoff_tests::reference::{self, wide};

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn every_pair_is_within_its_tolerance_and_bounds() {
    let files = ["separation.jsonl", "separation-reported.jsonl", "separation-deep.jsonl"];
    let cases = files.map(data::json_cases).concat();
    let (mut tight, mut worst) = (0, 0f64);
    for (line, case) in cases.iter().enumerate() {
        let (a, b) = (data::body(&case["a"]), data::body(&case["b"]));
        let [lower, upper, tolerance] =
            ["lower", "upper", "tolerance"].map(|key| case[key].as_f64().unwrap());
        let (found, swapped) = (a.posed().separation(&b.posed()), b.posed().separation(&a.posed()));
        let (value, gap) =
            (f64::from(found.value), reference::gap(&a.posed(), &b.posed(), wide(found.normal)));
        let errors = [
            lower - value,
            value - upper,
            (gap - value).abs(),
            (f64::from(swapped.value) - value).abs(),
        ];
        let error = errors.into_iter().fold(0.0, f64::max) / tolerance;
        let bounded = [found, swapped]
            .iter()
            .all(|found| f64::from(found.lower) <= upper && f64::from(found.upper) >= lower);
        assert!(error <= 1.0 && bounded, "line {}: {errors:?} {found:?}\n{case}", line + 1);
        tight += usize::from(f64::from(found.upper - found.lower) <= 10.0 * tolerance);
        worst = worst.max(error);
    }
    println!(
        "worst error {worst:.2} tolerances; {tight} of {} have bounds within ten",
        cases.len()
    );
    assert!(tight * 100 >= 95 * cases.len());
}
