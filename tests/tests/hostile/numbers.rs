//! Seeded numbers from the far ends of `f32`.

use std::fmt::Debug;
use std::iter::repeat_with;

use standoff_core::{Pose, Quat, Ray, Vec3};
use standoff_tests::Rng;

use crate::probe::{KINDS, Probe};

const SIZES: [f32; 14] = [
    0.0,
    1e-45,
    1e-42,
    f32::MIN_POSITIVE,
    1e-30,
    1e-20,
    1e-10,
    1.0,
    1e10,
    1e20,
    1e30,
    1e38,
    f32::MAX,
    f32::INFINITY,
];

/// The numbers of one case.
pub struct Hostile {
    pub rng: Rng,
    /// The size that most of them share, so that they are comparable.
    usual: f32,
    /// One number in this many has a size of its own.
    odd: usize,
}

/// Runs `count` cases, each with a seed of its own, times the variable `HOSTILE_ROUNDS` if it is set.
pub fn cases(count: u64, mut case: impl FnMut(&mut Hostile)) {
    let rounds = std::env::var("HOSTILE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for seed in 0..count * rounds {
        let mut rng = Rng(seed);
        let (usual, odd) = (SIZES[1 + rng.below(SIZES.len() - 2)], [1, 4, 1000][rng.below(3)]);
        case(&mut Hostile { rng, usual, odd });
    }
}

impl Hostile {
    /// Any number of either sign, NaN included.
    pub fn number(&mut self) -> f32 {
        let rng = &mut self.rng;
        let size = match rng.below(self.odd) {
            0 => SIZES.get(rng.below(SIZES.len() + 1)).copied().unwrap_or(f32::NAN),
            _ => self.usual,
        };
        size * [1.0, 0.5, rng.range(0.0, 1.0)][rng.below(3)] * [1.0, -1.0][rng.below(2)]
    }

    pub fn vector(&mut self) -> Vec3 {
        [(); 3].map(|()| self.number()).into()
    }

    /// The first value that a constructor accepts.
    pub fn accepted<T>(&mut self, mut make: impl FnMut(&mut Self) -> Option<T>) -> T {
        let attempt = |tries| {
            // Some things cannot be made at some sizes.
            self.odd = if tries < 20 { self.odd } else { 1 };
            make(self)
        };
        (0..10_000).find_map(attempt).expect("everything is refused")
    }

    /// A finite number that is not negative.
    pub fn size(&mut self) -> f32 {
        self.accepted(|it| Some(it.number().abs()).filter(|size| size.is_finite()))
    }

    pub fn point(&mut self) -> Vec3 {
        self.accepted(|it| Some(it.vector()).filter(|point| point.is_finite()))
    }

    pub fn points(&mut self, count: usize) -> Vec<Vec3> {
        repeat_with(|| self.point()).take(count).collect()
    }

    pub fn rotation(&mut self) -> Quat {
        let Vec3 { x, y, z } = self.vector();
        let given = Quat::new(x, y, z, self.number()).unwrap_or_default();
        [Quat::IDENTITY, self.rng.rotation(), given][self.rng.below(3)]
    }

    pub fn pose(&mut self) -> Pose {
        let position = [Vec3::ZERO, self.point(), self.point()][self.rng.below(3)];
        self.pose_at(position)
    }

    pub fn pose_at(&mut self, position: Vec3) -> Pose {
        Pose::new(position, self.rotation()).unwrap()
    }

    pub fn ray(&mut self) -> Ray {
        let ray = self.accepted(|it| {
            let reach = [f32::INFINITY, it.number()][it.rng.below(2)];
            Ray::new(it.vector(), it.vector(), reach).ok()
        });
        ray.with_near(self.number()).unwrap_or(ray)
    }

    pub fn probe(&mut self) -> Probe {
        let pose = self.pose();
        self.probe_at(pose.position())
    }

    pub fn probe_at(&mut self, position: Vec3) -> Probe {
        let (kind, pose) = (self.rng.below(KINDS), self.pose_at(position));
        self.accepted(|it| Probe::new(kind, it.vector().abs(), pose))
    }
}

/// Passes `result` on, if none of its numbers is NaN.
#[track_caller]
pub fn no_nan<T: Debug>(result: T, given: impl Debug) -> T {
    assert!(!format!("{result:?}").contains("NaN"), "{result:?}\nfrom {given:?}");
    result
}
