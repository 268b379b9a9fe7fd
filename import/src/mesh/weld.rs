//! Giving equal positions one index.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

/// A list of different points, each held as the bits of its coordinates.
#[derive(Default)]
pub(super) struct Welder<Bits> {
    points: Vec<Bits>,
    /// Indices of `points`, found by position. This takes a third of the memory of a map.
    known: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Welder<[u32; 3]> {
    pub fn vertex(&mut self, vertex: standoff_core::Vec3) -> u32 {
        // Adding zero turns −0 into 0, so that equal positions have equal bits.
        self.index(vertex.to_array().map(|coordinate| (coordinate + 0.0).to_bits()))
    }
}

impl<Bits: Copy + Eq + Hash> Welder<Bits> {
    /// The index of a point, which is added if it is new.
    pub fn index(&mut self, point: Bits) -> u32 {
        let stored = |index: &u32| self.points[*index as usize];
        let hash = |point: Bits| self.hasher.hash_one(point);
        let entry = self.known.entry(hash(point), |i| stored(i) == point, |i| hash(stored(i)));
        let next = self.points.len() as u32;
        let index = *entry.or_insert(next).get();
        if index == next {
            self.points.push(point);
        }
        index
    }

    /// The points, in the order in which they were first seen.
    pub fn into_points<Point>(self, from_bits: impl Fn(Bits) -> Point) -> Vec<Point> {
        drop(self.known);
        let mut points: Vec<_> = self.points.into_iter().map(from_bits).collect();
        points.shrink_to_fit();
        points
    }
}
