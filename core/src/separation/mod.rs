//! How far apart two shapes are, or how deeply they overlap.
//!
//! Along any unit direction n, the gap between two convex shapes' shadows is a lower bound of their
//! separation, and the separation is the largest such gap. Two points, one in each shape, give an
//! upper bound, and so does a polytope inside their Minkowski difference that encloses the origin.
//! The solvers only propose directions, points and polytopes. So a solver that stops early or goes
//! astray leaves the bounds wider, never wrong.

mod ball;
mod bundle;
mod closed_form;
mod convex_pair;
mod difference;
mod enclosed;
mod epa;
mod facing;
mod gjk;
pub(crate) mod grid;
mod mesh_point;
mod pairs;
mod piecewise;
mod point;
mod polish;
mod simplex;
#[cfg(feature = "alloc")]
pub(crate) mod steering;

pub(crate) use convex_pair::{Depth, convex_pair, paid_pair};
pub(crate) use enclosed::is_enclosed;
#[cfg(feature = "alloc")]
pub use mesh_point::PointProbe;
pub(crate) use pairs::{PairSearch, Shortcut, box_gap};
pub(crate) use piecewise::{Piecewise, measure};
pub use point::ClosestPoint;
#[cfg(feature = "alloc")]
pub(crate) use {mesh_point::nearest_triangle, point::on_part, point::on_triangle};

use crate::budget::{Budget, Work};
use crate::shape::{Form, Placed, Posed};
use crate::{Shape, Solid, SolidKind, Vec3};

/// A point, as a shape.
pub(crate) static POINT: Shape = Shape::Solid(Solid(SolidKind::Sphere { radius: 0.0 }));

/// How far apart two shapes are, or how deeply they overlap.
///
/// Between shapes made of pieces, it is the least over their triangles, points, cells and parts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Separation {
    /// Positive is the gap, zero is touching, negative is minus the depth of overlap.
    pub value: f32,
    /// Never above the true value, rounding included. The shapes are proven apart if it is positive.
    pub lower: f32,
    /// Never below the true value, rounding included.
    pub upper: f32,
    /// The unit direction from the first shape to the second, along which the gap is `value`.
    pub normal: Vec3,
    /// The first shape's nearest or deepest point, in world space.
    pub point_a: Vec3,
    /// The second shape's nearest or deepest point, in world space.
    pub point_b: Vec3,
}

impl Separation {
    /// The answer where there is nothing to be near, as with a mesh of no triangles.
    pub(crate) const FAR: Self = Self {
        value: f32::MAX,
        lower: f32::MAX,
        upper: f32::INFINITY,
        normal: Vec3::X,
        point_a: Vec3::ZERO,
        point_b: Vec3::ZERO,
    };

    /// The answer where arithmetic overflowed.
    pub(crate) const UNKNOWN: Self = Self { value: 0.0, lower: f32::NEG_INFINITY, ..Self::FAR };

    /// The answer for shapes that were not measured, but are known to be at least `bound` apart.
    pub(crate) fn beyond(bound: f32) -> Self {
        Self { value: crate::math::max(bound, 0.0), lower: bound, ..Self::FAR }
    }

    #[inline]
    pub(crate) fn swapped(self) -> Self {
        Self { normal: -self.normal, point_a: self.point_b, point_b: self.point_a, ..self }
    }

    #[inline]
    pub(crate) fn moved(self, by: Vec3) -> Self {
        Self { point_a: self.point_a + by, point_b: self.point_b + by, ..self }
    }

    /// The separation from the union of two shapes, given that from each.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn least(self, other: Self) -> Self {
        use crate::math::min;
        let nearer = if other.value < self.value { other } else { self };
        Self { lower: min(self.lower, other.lower), upper: min(self.upper, other.upper), ..nearer }
    }
}

/// What a search is after, and when it may stop.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'w> {
    /// The support points that one pair of convex pieces may take.
    pub iterations: u32,
    /// The direction to try first, or zero.
    pub hint: Vec3,
    /// Stop once the separation is proven above this; only `lower` is then of use.
    pub above: f32,
    /// Stop once the separation cannot be proven above this.
    pub below: f32,
    /// Above this gap, `lower` need only be within an eighth of the way down to it from the truth.
    pub rough_above: f32,
    /// Whether a point sees a torus's hole.
    pub holes: bool,
    /// `None` if an overlap need only be found, and not measured.
    pub depth: Option<Depth>,
    /// Whether one shape may lie inside the other where no surfaces are near.
    pub may_enclose: bool,
    pub shortcut: Option<&'w dyn Shortcut>,
    pub work: Work<'w>,
}

impl Goal<'_> {
    /// The gap if there is one, and else only that there is none.
    pub const GAP: Self = Self {
        iterations: Solver::DEFAULT_ITERATIONS,
        hint: Vec3::ZERO,
        above: f32::MAX,
        below: 0.0,
        rough_above: f32::INFINITY,
        holes: false,
        depth: None,
        may_enclose: true,
        shortcut: None,
        work: Work::UNLIMITED,
    };

    pub const EXACT: Self =
        Self { below: f32::NEG_INFINITY, depth: Some(Depth::SOLVER), ..Self::GAP };

    /// The whole answer if it is within `limit`.
    pub const fn up_to(limit: f32) -> Self {
        Self { above: limit, ..Self::EXACT }
    }

    /// Only which side of `margin` the answer is on.
    pub const fn deciding(self, margin: f32) -> Self {
        Self { above: margin, below: margin, ..self }
    }
}

/// A warm-start cache for one pair of shapes, and a limit on the work for it.
///
/// It remembers the last normal. While the shapes move little, [`Self::is_within`] then usually
/// needs one support point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Solver {
    iterations: u32,
    budget: Budget,
    last_normal: Vec3,
}

impl Solver {
    /// Most pairs take under 30. Only deep, nearly symmetric overlaps of curved shapes come near.
    const DEFAULT_ITERATIONS: u32 = 2048;

    /// A cold cache with the default limit.
    pub const fn new() -> Self {
        Self {
            iterations: Self::DEFAULT_ITERATIONS,
            budget: Budget::UNLIMITED,
            last_normal: Vec3::ZERO,
        }
    }

    /// Limits the support points for each pair of convex pieces, to at least 1. Fewer widen the bounds.
    pub const fn with_iteration_limit(self, iterations: u32) -> Self {
        Self { iterations: if iterations == 0 { 1 } else { iterations }, ..self }
    }

    /// Limits the work of each query, over all its pieces. A query that runs out has wider bounds.
    pub const fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// The same as [`Posed::separation`], starting from the last answer.
    pub fn separation(&mut self, a: &Posed, b: &Posed) -> Separation {
        self.solve(a, b, self.goal())
    }

    /// The same as [`Posed::is_within`], starting from the last answer.
    pub fn is_within(&mut self, a: &Posed, b: &Posed, margin: f32) -> bool {
        margin.is_nan() || !(self.solve(a, b, self.goal().deciding(margin)).lower > margin)
    }

    fn goal(&self) -> Goal<'static> {
        Goal { iterations: self.iterations, hint: self.last_normal, ..Goal::EXACT }
    }

    fn solve(&mut self, a: &Posed, b: &Posed, goal: Goal) -> Separation {
        let found = self.budget.spend_on(|work| a.solve(b, &Goal { work, ..goal }));
        self.last_normal = found.normal;
        found
    }
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Posed<'_> {
    /// The signed separation from `other`, with bounds, normal and points.
    pub fn separation(&self, other: &Posed) -> Separation {
        self.solve(other, &Goal::EXACT)
    }

    /// Whether no gap wider than `margin` can be proven. It stops as soon as it knows.
    pub fn is_within(&self, other: &Posed, margin: f32) -> bool {
        Solver::new().is_within(self, other, margin)
    }

    /// Works from this shape's position, so that the distance from the origin costs no digits.
    #[inline]
    pub(crate) fn solve(&self, other: &Posed, goal: &Goal) -> Separation {
        if let Some(found) = ball::solve(self, other, goal.holes) {
            return found;
        }
        let origin = self.pose.position;
        solve(&self.placed(origin), &other.placed(origin), goal).moved(origin)
    }
}

/// The separation of any two shapes in one frame.
#[inline]
pub(crate) fn solve(a: &Placed, b: &Placed, goal: &Goal) -> Separation {
    match (a.shape.form(), b.shape.form()) {
        (Form::Convex(of_a), Form::Convex(of_b)) => {
            convex_pair(&a.piece(of_a), &b.piece(of_b), goal)
        }
        (of_a, of_b) => {
            let solver = of_a.piecewise().or(of_b.piecewise());
            solver.map_or(Separation::UNKNOWN, |solver| solver.least(a, b, goal))
        }
    }
}
