//! A shape deep inside a round one, where very many ways out are almost equally short.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use standoff_core::{Hull, Pose, Posed, Quat, Shape, Solid, Vec3};
use standoff_tests::Rng;
use standoff_tests::reference::{self, wide};
use standoff_tests::shapes;

use crate::separation::witness_error;

/// The greatest value of `f` from zero to `end`. Every peak among the samples is narrowed down.
fn highest(end: f64, samples: usize, f: impl Fn(f64) -> f64) -> f64 {
    let step = end / samples as f64;
    let values: Vec<_> = (0..samples + 3).map(|index| f((index as f64 - 1.0) * step)).collect();
    let mut peaks: Vec<_> = (0..=samples)
        .filter(|&index| values[index + 1] >= values[index].max(values[index + 2]))
        .collect();
    // On a level ring every sample is a peak.
    peaks.sort_by(|&a, &b| values[b + 1].total_cmp(&values[a + 1]));
    let narrow = |&index: &usize| {
        let (mut at, mut best, mut stride) = (index as f64 * step, values[index + 1], step);
        while stride > 1e-8 {
            stride /= 2.0;
            for trial in [at - stride, at + stride] {
                let value = f(trial);
                (at, best) = if value > best { (trial, value) } else { (at, best) };
            }
        }
        best
    };
    peaks.iter().take(6).map(narrow).fold(f64::MIN, f64::max)
}

/// The widest gap over all normals, by longitude and latitude about the first shape's Y axis.
fn widest_gap(a: &Posed, b: &Posed) -> f64 {
    let turn = reference::rotation(a.pose());
    if let Shape::Hull(hull) = a.shape() {
        // Its peaks are too many and too sharp to sample, but most are at its faces.
        let gap = |face: &[u32; 3]| {
            let [p, q, r] = face.map(|index| wide(hull.vertices()[index as usize]));
            reference::gap(a, b, turn * (q - p).cross(r - p))
        };
        let grown = reference::separation(a, b, 0.1 * reference::tolerance(a, b)).0;
        return hull.triangles().iter().map(gap).fold(grown, f64::max);
    }
    highest(TAU, 120, |around| {
        let out = DVec3::new(around.cos(), 0.0, around.sin());
        highest(PI, 24, |down| {
            reference::gap(a, b, turn * (out * down.sin() + DVec3::Y * down.cos()))
        })
    })
}

/// A number between two powers of ten, each magnitude as likely as any other.
fn magnitude(rng: &mut Rng, low: f32, high: f32) -> f32 {
    10f32.powf(rng.range(low, high))
}

/// Puts shapes of every kind and size near the centre or the axis of a round one of radius 1.
fn check<S: Into<Shape<'static>>>(round: impl Fn(&mut Rng) -> S) {
    let cases = std::env::var("STANDOFF_CASES").map_or(90, |cases| cases.parse().unwrap());
    let (mut worst, mut failures) = ([0f64; 2], Vec::new());
    for seed in 0..cases {
        let rng = &mut Rng(seed as u64);
        let outer = round(rng).into();
        let proportions = [(); 3].map(|()| [1.0, magnitude(rng, -2.0, 0.0)][rng.below(2)]);
        let half = Vec3::from(proportions) * magnitude(rng, -4.0, 0.0);
        let inner = shapes::convex(seed, half, rng);
        let along = Vec3::Y * [0.0, rng.range(-0.3, 0.3)][rng.below(2)];
        let offset = rng.direction() * [0.0, magnitude(rng, -5.0, -0.5)][rng.below(2)];
        let turn = [Quat::IDENTITY, rng.rotation(), rng.rotation()][rng.below(3)];
        let place = [Pose::IDENTITY, rng.pose(1.0)][rng.below(2)];
        let (a, b) = (outer.at(place), inner.at(place * Pose::new(along + offset, turn).unwrap()));

        let (widest, tolerance) = (widest_gap(&a, &b), reference::tolerance(&a, &b));
        for (a, b) in [(&a, &b), (&b, &a)] {
            let found = a.separation(b);
            let (value, gap) = (f64::from(found.value), reference::gap(a, b, wide(found.normal)));
            assert!(f64::from(found.lower) <= gap && f64::from(found.upper) >= widest, "{seed}");
            let depth_error = (widest - value).max((gap - value).abs()) / tolerance;
            let errors = [depth_error, witness_error(a, b, &found)];
            if errors.iter().any(|&error| error > 1.0) {
                failures.push(format!(
                    "seed {seed}: {errors:.1?} {} {half:?} {along:?} {offset:?}",
                    seed % 9
                ));
            }
            worst = [0, 1].map(|kind| worst[kind].max(errors[kind]));
        }
    }
    println!("worst errors of the depth and the points, in tolerances: {worst:.2?}");
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

/// One, or a little more or less.
fn nearly_one(rng: &mut Rng) -> f32 {
    1.0 + magnitude(rng, -6.0, -0.3) * [-1.0, 0.0, 1.0][rng.below(3)]
}

#[test]
fn in_a_round_ellipsoid() {
    check(|rng| Solid::ellipsoid([1.0, nearly_one(rng), nearly_one(rng)]).unwrap());
}

#[test]
fn in_a_long_ellipsoid() {
    check(|rng| Solid::ellipsoid([1.0, 1.0 + magnitude(rng, -2.0, 1.0), 1.0]).unwrap());
}

#[test]
fn in_a_cylinder() {
    check(|rng| Solid::cylinder(1.0, [nearly_one(rng), 3.0][rng.below(2)]).unwrap());
}

#[test]
fn in_a_cone() {
    check(|rng| Solid::cone(1.0, magnitude(rng, -0.5, 1.0)).unwrap());
}

#[test]
fn in_a_round_hull() {
    check(|rng| {
        // A spiral spreads the points evenly, so that all faces are about as far from the centre.
        let count = 70 + rng.below(100);
        let point = |index: usize| {
            let (y, around) = ((2 * index + 1) as f32 / count as f32 - 1.0, 2.4 * index as f32);
            Vec3::new(around.cos(), 0.0, around.sin()) * (1.0 - y * y).sqrt() + Vec3::Y * y
        };
        Hull::new(&(0..count).map(point).collect::<Vec<_>>()).unwrap()
    });
}
