//! Random numbers that favour what breaks geometry: extremes, exact zeros and near alignment.

use std::f32::consts::FRAC_PI_2;

use glam::DVec3;
use standoff_core::{Pose, Quat, Shape, Vec3};
use standoff_tests::reference::wide;
use standoff_tests::{Rng, shapes};

pub fn narrow(vector: DVec3) -> Vec3 {
    vector.as_vec3().to_array().into()
}

pub fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.below(N)]
}

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f64 {
    rng.range(low, high).into()
}

/// A number between two powers of ten, each magnitude as likely as any other.
pub fn magnitude(rng: &mut Rng, low: f32, high: f32) -> f64 {
    10f32.powf(rng.range(low, high)).into()
}

/// The unit of a whole scene.
pub fn scale(rng: &mut Rng) -> f64 {
    let decades = pick(rng, [0.0, 2.0, 2.0, 12.0]);
    magnitude(rng, -decades, decades)
}

/// A share from zero to one, often at an end or very near it.
pub fn share(rng: &mut Rng) -> f64 {
    let from_end = match rng.below(4) {
        0 => 0.0,
        1 => magnitude(rng, -8.0, 0.0),
        _ => between(rng, 0.0, 1.0),
    };
    pick(rng, [from_end, 1.0 - from_end])
}

/// A unit vector along an axis, nearly so, or anywhere.
pub fn direction(rng: &mut Rng) -> DVec3 {
    let axis = pick(rng, DVec3::AXES) * pick(rng, [-1.0, 1.0]);
    match rng.below(4) {
        0 => axis,
        1 => axis + wide(rng.direction()) * magnitude(rng, -8.0, -1.0),
        _ => wide(rng.direction()),
    }
    .normalize()
}

/// No turn, a quarter turn, nearly either, or any turn.
pub fn rotation(rng: &mut Rng) -> Quat {
    match rng.below(4) {
        0 => Quat::IDENTITY,
        1 => {
            let angle = pick(rng, [FRAC_PI_2, 2.0 * FRAC_PI_2, 1e-6, 1e-3]);
            Quat::from_axis_angle(narrow(direction(rng)), angle).unwrap()
        }
        _ => rng.rotation(),
    }
}

/// A pose at the origin, within `size` of it, or a thousand times as far.
pub fn pose(rng: &mut Rng, size: f64) -> Pose {
    let position = direction(rng) * size * pick(rng, [0.0, 0.0, 1.0, 1e3]);
    Pose::new(narrow(position), rotation(rng)).unwrap()
}

/// A solid or a hull of about `size`: chunky, a plate or a needle.
pub fn convex(rng: &mut Rng, size: f64) -> Shape<'static> {
    let half = [(); 3].map(|()| match rng.below(3) {
        0 => 1.0,
        1 => between(rng, 0.3, 1.0),
        _ => magnitude(rng, -4.0, 0.0),
    });
    shapes::convex(rng.below(shapes::CONVEX_KINDS), narrow(DVec3::from(half) * size), rng)
}
