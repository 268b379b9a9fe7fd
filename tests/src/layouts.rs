//! Sets of boxes that trouble a broad phase.

use standoff_core::{Aabb, Layers, Pair, Proxy, Vec3};

use crate::Rng;

/// How a set of boxes is laid out. Each gives a few pairs a box, whatever the count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Evenly spread through a cube.
    Uniform,
    /// Eight tight clusters, very far apart.
    Clusters,
    /// Standing on one huge floor.
    Floor,
    /// Sizes spread over four powers of ten.
    MixedSizes,
    /// Flat, and all in one plane.
    Plane,
    /// Along one line.
    Line,
    /// Unit cubes on a grid, which touch exactly.
    Grid,
}

impl Layout {
    /// Every layout.
    pub const ALL: [Self; 7] = [
        Self::Uniform,
        Self::Clusters,
        Self::Floor,
        Self::MixedSizes,
        Self::Plane,
        Self::Line,
        Self::Grid,
    ];

    /// `count` boxes on the default layer.
    pub fn proxies(self, count: usize, seed: u64) -> Vec<Proxy> {
        let mut rng = Rng(seed);
        (0..count).map(|index| self.aabb(index, count as f32, &mut rng).into()).collect()
    }

    fn aabb(self, index: usize, count: f32, rng: &mut Rng) -> Aabb {
        let (cube, square) = (1.3 * count.cbrt(), 1.3 * count.sqrt());
        let (at, half) = (rng.vector(0.0, 1.0), rng.vector(0.25, 0.75));
        let flat = Vec3::new(1.0, 1.0, 0.0);
        let (center, half) = match self {
            Self::Uniform => (at * cube, half),
            Self::Clusters => (Rng(index as u64 % 8).vector(-1e5, 1e5) + at * (0.5 * cube), half),
            Self::Floor if index == 0 => (-Vec3::Z, Vec3::new(1e5, 1e5, 1.0)),
            Self::Floor => (at * flat * square + Vec3::Z * half.z, half),
            // As in nature, there are a thousand boxes of one size for each that is ten times as wide.
            Self::MixedSizes => (
                at * (100.0 * cube),
                half * (100.0 / ((index + 1) as f32 / count).cbrt())
                    * [0.5, 0.05, 0.001][index % 3],
            ),
            Self::Plane => (at * flat * square, half * flat),
            Self::Line => (Vec3::X * (at.x * count), half),
            Self::Grid => {
                (Vec3::from((at * (1.5 * cube)).to_array().map(f32::floor)), Vec3::splat(0.5))
            }
        };
        Aabb::new(center - half, center + half).unwrap()
    }
}

/// The same boxes on random subsets of three layers, the empty one included.
pub fn with_random_layers(proxies: &[Proxy], seed: u64) -> Vec<Proxy> {
    let mut rng = Rng(seed);
    proxies
        .iter()
        .map(|proxy| Proxy::new(proxy.aabb(), Layers::from_bits(rng.below(8) as u32)))
        .collect()
}

/// Every pair of one box from `a` and one from `b`, sorted, by trying them all.
pub fn brute_force_between(a: &[Proxy], b: &[Proxy]) -> Vec<Pair> {
    let corners = |proxy: &Proxy| (proxy.aabb().min().to_array(), proxy.aabb().max().to_array());
    let mut pairs = Vec::new();
    for (i, first) in (0..).zip(a) {
        let (low, high) = corners(first);
        for (j, second) in (0..).zip(b) {
            let (min, max) = corners(second);
            let touch = (0..3).all(|axis| low[axis] <= max[axis] && min[axis] <= high[axis]);
            if touch && first.layers().bits() & second.layers().bits() != 0 {
                pairs.push(Pair { a: i, b: j });
            }
        }
    }
    pairs
}

/// Every pair within one set, sorted, by trying them all.
pub fn brute_force(proxies: &[Proxy]) -> Vec<Pair> {
    brute_force_between(proxies, proxies).into_iter().filter(|pair| pair.a < pair.b).collect()
}
