//! A tight capsule around some balls.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use standoff_core::{Solid, SolidKind};

use crate::precision::wide;

/// The search looks only at the ball that is farthest along each of this many directions.
const DIRECTIONS: usize = 200;

/// Each round tries every direction, and halves the stride unless it gained.
const ROUNDS: usize = 40;

/// The radius is grown by this share of the coordinates, to cover their rounding to `f32`.
const ROUNDING: f64 = 1e-6;

/// A cylinder's rims count as polygons with this many sides around them.
const RIM_SIDES: u32 = 32;

/// A centre and a radius, which is zero for a corner.
pub(super) type Ball = (DVec3, f64);

/// Balls, in the solid's own frame, whose convex hull holds it. Opening a model file checks the same ones.
pub(super) fn outline(solid: Solid) -> Vec<Ball> {
    let corner = |point: DVec3| (point, 0.0);
    let sign = |index: u32, bit: u32| if index >> bit & 1 == 0 { -1.0 } else { 1.0 };
    match solid.kind() {
        SolidKind::Cuboid { half_extents: half } | SolidKind::Ellipsoid { radii: half } => (0..8)
            .map(|i| corner(wide(half) * DVec3::new(sign(i, 0), sign(i, 1), sign(i, 2))))
            .collect(),
        SolidKind::Capsule { radius, half_height } => (0..2)
            .map(|i| (DVec3::Y * sign(i, 0) * f64::from(half_height), radius.into()))
            .collect(),
        SolidKind::Cylinder { radius, half_height } => {
            let radius = f64::from(radius) / (PI / f64::from(RIM_SIDES)).cos();
            let on_rim = |i: u32| {
                let (sin, cos) = (TAU * f64::from(i / 2) / f64::from(RIM_SIDES)).sin_cos();
                corner(DVec3::new(radius * cos, sign(i, 0) * f64::from(half_height), radius * sin))
            };
            (0..2 * RIM_SIDES).map(on_rim).collect()
        }
        _ => vec![(wide(solid.center_of_mass()), solid.bounding_radius().into())],
    }
}

/// Like [`enclosing`], but quick and not tight.
pub(super) fn any_enclosing(balls: &[Ball]) -> ([[f32; 3]; 2], f32) {
    rounded([DVec3::ZERO; 2], balls)
}

/// The ends and the radius of a capsule that holds every ball. A pattern search makes it small, and
/// whatever it finds, the radius is measured against all the balls.
pub(super) fn enclosing(balls: &[Ball]) -> ([[f32; 3]; 2], f32) {
    let directions: Vec<_> = (0..DIRECTIONS).map(|index| spiral(index, DIRECTIONS)).collect();
    let farthest = |direction: &DVec3| {
        balls
            .iter()
            .max_by(|a, b| (a.0.dot(*direction) + a.1).total_cmp(&(b.0.dot(*direction) + b.1)))
    };
    let mut outline: Vec<Ball> = directions.iter().filter_map(farthest).copied().collect();
    outline.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    outline.dedup();
    let pairs = outline.iter().flat_map(|a| outline.iter().map(|b| [a.0, b.0]));
    let Some([a, b]) =
        pairs.max_by(|p, q| p[0].distance_squared(p[1]).total_cmp(&q[0].distance_squared(q[1])))
    else {
        return ([[0.0; 3]; 2], 0.0);
    };
    let volume = |ends: [DVec3; 2]| {
        let radius = radius(ends, &outline);
        radius * radius * (ends[0].distance(ends[1]) + 4.0 / 3.0 * radius)
    };
    let (mut ends, mut stride) = ([a.lerp(b, 0.2), b.lerp(a, 0.2)], 0.1 * a.distance(b));
    let mut least = volume(ends);
    for round in 0..ROUNDS {
        let before = least;
        for (index, &first) in directions.iter().enumerate() {
            let second = directions[(index * 77 + round * 31) % DIRECTIONS];
            let trial = [ends[0] + first * stride, ends[1] + second * stride];
            if volume(trial) < least {
                (ends, least) = (trial, volume(trial));
            }
        }
        stride *= if least < before { 1.0 } else { 0.5 };
        ends = trimmed(ends, &outline);
        least = volume(ends);
    }
    rounded(ends, balls)
}

fn rounded(ends: [DVec3; 2], balls: &[Ball]) -> ([[f32; 3]; 2], f32) {
    let radius = radius(ends, balls);
    (
        ends.map(|end| end.as_vec3().to_array()),
        (radius + ROUNDING * (radius + ends[0].length() + ends[1].length())) as f32,
    )
}

/// The shortest stretch of the same line that holds the balls within the same radius.
fn trimmed(ends @ [start, end]: [DVec3; 2], balls: &[Ball]) -> [DVec3; 2] {
    let (along, radius) = ((end - start).normalize_or(DVec3::X), radius(ends, balls));
    let (mut first, mut last) = (f64::MAX, f64::MIN);
    for &(center, own) in balls {
        let at = (center - start).dot(along);
        let leeway =
            ((radius - own).powi(2) - center.distance_squared(start + along * at)).max(0.0).sqrt();
        (first, last) = (first.min(at + leeway), last.max(at - leeway));
    }
    [first.min(last), last].map(|at| start + along * at)
}

fn radius([start, end]: [DVec3; 2], balls: &[Ball]) -> f64 {
    let along = end - start;
    let per_square = 1.0 / along.length_squared().max(f64::MIN_POSITIVE);
    let reach = |&(center, radius): &Ball| {
        center.distance(start + along * ((center - start).dot(along) * per_square).clamp(0.0, 1.0))
            + radius
    };
    balls.iter().map(reach).fold(0.0, f64::max)
}

/// One of `count` directions on a Fibonacci spiral, which covers the sphere evenly.
pub(super) fn spiral(index: usize, count: usize) -> DVec3 {
    let z = 1.0 - (2 * index + 1) as f64 / count as f64;
    let (sin, cos) = (index as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos();
    (DVec3::new(cos, sin, 0.0) * (1.0 - z * z).sqrt()).with_z(z)
}
