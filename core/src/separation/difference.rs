//! The Minkowski difference of two cores, which all the solvers search.

use crate::math::{Transform, Vec3, sqrt};
use crate::shape::{Convex, SUPPORT_SQUARES};

/// Every point of core `b` minus every point of core `a`, in `a`'s frame and scaled by `shrink`.
#[derive(Clone, Copy)]
pub(super) struct Difference<'p> {
    pub a: &'p Convex<'p>,
    pub b: &'p Convex<'p>,
    pub b_in_a: Transform,
    pub shrink: f32,
    /// Bounds this near have met.
    pub tolerance: f32,
    /// See `Goal::rough_above`.
    pub rough_above: f32,
    /// The support points still allowed.
    pub iterations: u32,
}

/// A point of the difference, and the unscaled point of `a` that it came from.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub point: Vec3,
    pub on_a: Vec3,
}

impl Vertex {
    pub const ZERO: Self = Self { point: Vec3::ZERO, on_a: Vec3::ZERO };
}

/// A direction to search along. The search starts from `direction`, and so need not wait for the
/// root and the division that `normal` takes.
#[derive(Clone, Copy)]
pub(super) struct Heading {
    direction: Vec3,
    pub normal: Vec3,
}

impl Heading {
    #[inline(always)]
    pub fn unit(normal: Vec3) -> Self {
        Self { direction: normal, normal }
    }

    #[inline(always)]
    pub fn new(direction: Vec3) -> Option<Self> {
        let squared = direction.length_squared();
        if SUPPORT_SQUARES.contains(&squared) {
            Some(Self { direction, normal: direction / sqrt(squared) })
        } else {
            core::hint::cold_path();
            direction.try_normalize().map(Self::unit)
        }
    }
}

/// What is known so far, in the difference's units and before rounding is allowed for.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// The gap along `normal`: a lower bound.
    pub gap: f32,
    pub normal: Vec3,
    pub upper: f32,
    pub witness: Vertex,
}

impl Estimate {
    pub const NOTHING: Self = Self {
        gap: f32::NEG_INFINITY,
        normal: Vec3::Y,
        upper: f32::INFINITY,
        witness: Vertex::ZERO,
    };

    /// Takes this answer, and keeps the upper bound.
    #[inline(always)]
    pub fn settle(&mut self, gap: f32, normal: Vec3, witness: Vertex) {
        *self = Self { gap, normal, witness, upper: self.upper };
    }
}

impl Difference<'_> {
    /// The point that is least along `direction`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn support(&self, direction: Vec3) -> Vertex {
        let on_a = self.a.support(direction);
        let on_b = self.b_in_a.point(self.b.support(-self.b_in_a.local_vector(direction)));
        Vertex { point: (on_b - on_a) * self.shrink, on_a }
    }

    /// The support point and the gap along `normal`, which `estimate` keeps if it is the widest yet.
    /// `None` once the iterations have run out.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn probe(
        &mut self,
        Heading { direction, normal }: Heading,
        estimate: &mut Estimate,
    ) -> Option<(Vertex, f32)> {
        self.iterations = self.iterations.checked_sub(1)?;
        let vertex = self.support(direction);
        let gap = vertex.point.dot(normal);
        if gap > estimate.gap {
            estimate.settle(gap, normal, vertex);
        }
        Some((vertex, gap))
    }

    /// `probe` for the paths that are rarely taken, which share one copy of the support code.
    #[inline(never)]
    pub fn probe_rarely(&mut self, normal: Vec3, estimate: &mut Estimate) -> Option<(Vertex, f32)> {
        self.probe(Heading::unit(normal), estimate)
    }

    /// The gap along `normal`, which no estimate keeps. `None` once the iterations have run out.
    pub fn gap_along(&mut self, normal: Vec3) -> Option<f32> {
        self.probe_rarely(normal, &mut { Estimate::NOTHING }).map(|(_, gap)| gap)
    }

    /// Whether the bounds are so near that no search need go on. Each may be off by the tolerance.
    pub fn bounds_meet(&self, estimate: &Estimate) -> bool {
        estimate.upper - estimate.gap <= 2.0 * self.tolerance
    }
}
