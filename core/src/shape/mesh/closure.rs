//! Whether triangles close up, found with no memory.
//!
//! Each edge is hashed to 64 bits from the positions of its ends. In a closed surface every edge has
//! a partner, and partners cancel in an exclusive or. If the surface is also wound one way throughout,
//! partners run in opposite senses and cancel in a signed sum too. A surface that is open passes with
//! a chance of 2⁻⁶⁴.

use crate::math::{Vec3, scramble};
use crate::{Error, Triangle};

/// How a closed surface is wound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Winding {
    /// Neighbouring triangles agree on which side is the front.
    Consistent,
    Mixed,
}

/// The edges seen so far that have not met a partner.
#[derive(Clone, Copy, Default)]
pub(crate) struct Closure {
    unmatched: u64,
    signed: u64,
}

impl Closure {
    pub fn of(triangles: impl Iterator<Item = Triangle>) -> Self {
        let mut closure = Self::default();
        triangles.for_each(|triangle| closure.add(&triangle, 1));
        closure
    }

    /// Adds a triangle as it is wound if `sense` is 1, reversed if it is -1, and not at all if it is 0.
    pub fn add(&mut self, triangle: &Triangle, sense: i8) {
        let [a, b, c] = triangle.corners.map(position_hash);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            if from != to && sense != 0 {
                let edge = scramble(scramble(from.min(to)) ^ from.max(to));
                let forwards = (from < to) == (sense > 0);
                self.unmatched ^= edge;
                self.signed =
                    self.signed.wrapping_add(if forwards { edge } else { edge.wrapping_neg() });
            }
        }
    }

    /// How the triangles are wound, or [`Error::OpenMesh`].
    pub fn winding(self) -> Result<Winding, Error> {
        match (self.unmatched, self.signed) {
            (0, 0) => Ok(Winding::Consistent),
            (0, _) => Ok(Winding::Mixed),
            _ => Err(Error::OpenMesh),
        }
    }
}

pub(super) fn position_hash(corner: Vec3) -> u64 {
    // Adding zero turns -0 into 0.
    corner.to_array().iter().fold(1, |hash, at| scramble(hash ^ u64::from((at + 0.0).to_bits())))
}
