//! GJK's choice of directions, for code that finds its own support points.

use super::difference::Vertex;
use super::simplex::Simplex;
use crate::math::Vec3;

/// Steers a search for the point of a convex set that is nearest to the origin. It proves nothing.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "it is not public API")]
pub struct Steering(Simplex);

impl Steering {
    /// No points yet.
    pub const START: Self = Self(Simplex::EMPTY);

    /// Takes in a point of the set, which is about 1 across. Gives the nearest point of those so far, and
    /// the direction to search along next. `None` if they enclose the origin.
    #[inline(always)]
    pub fn add(&mut self, point: Vec3) -> Option<(Vec3, Vec3)> {
        let nearest = self.0.add(Vertex { point, on_a: Vec3::ZERO })?;
        Some((nearest.point, nearest.direction))
    }

    /// Whether this point would only give the last step again.
    #[inline(always)]
    pub fn holds(&self, point: Vec3) -> bool {
        self.0.holds(point)
    }
}
