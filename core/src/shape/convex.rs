//! Every convex shape as the solvers see it: a core with a support function, plus a radius.

use core::fmt;

use super::{GridHull, Hull, Solid, SolidKind};
use crate::budget::price;
use crate::math::{Axis, Transform, Vec3, max, min, sqrt};
use crate::volume::{Aabb, ROUNDING, Triangle};

/// A convex shape of the user's own, for [`Shape::Custom`](crate::Shape::Custom).
pub trait Support {
    /// A point of the shape that lies farthest along the unit `direction`, both in local axes.
    ///
    /// The bounds of a query hold if it is right to within a few `f32` steps of the shape's size.
    fn support(&self, direction: Vec3) -> Vec3;
}

impl fmt::Debug for dyn Support + Sync + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("dyn Support")
    }
}

/// The squared lengths that `Convex::support` takes. Its products then cannot overflow, and lose less
/// than `f32::MIN_POSITIVE` of a gap by underflow.
pub(crate) const SUPPORT_SQUARES: core::ops::Range<f32> = 1e-10..4.0;

/// A convex shape without its radius. The first five take their half extents from `Convex::extent`.
#[derive(Clone, Copy)]
pub(crate) enum Core<'s> {
    /// Also a point or a segment along Y, where some extents are zero.
    Cuboid(Flatness),
    /// Also a disc, where the height is zero.
    Cylinder,
    Cone,
    Ellipsoid,
    Wedge,
    Hull(&'s Hull<'s>),
    Grid(&'s GridHull<'s>),
    Triangle(&'s Triangle),
    Custom(&'s dyn Support),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flatness {
    Point,
    Segment,
    Full,
}

#[derive(Clone, Copy)]
pub(crate) struct Convex<'s> {
    pub core: Core<'s>,
    /// The shape is every point within this of the core.
    pub radius: f32,
    /// The core's largest absolute coordinate on each axis.
    pub extent: Vec3,
}

impl<'s> Convex<'s> {
    pub const POINT: Self =
        Self { core: Core::Cuboid(Flatness::Point), radius: 0.0, extent: Vec3::ZERO };

    #[inline(always)]
    pub fn solid(solid: &Solid) -> Self {
        let round = |radius, half_height| Vec3::new(radius, half_height, radius);
        let (core, extent, radius) = match solid.0 {
            SolidKind::Sphere { radius } => (Core::Cuboid(Flatness::Point), Vec3::ZERO, radius),
            SolidKind::Capsule { radius, half_height } => {
                (Core::Cuboid(Flatness::Segment), round(0.0, half_height), radius)
            }
            SolidKind::Cuboid { half_extents } => (Core::Cuboid(Flatness::Full), half_extents, 0.0),
            SolidKind::Cylinder { radius, half_height } => {
                (Core::Cylinder, round(radius, half_height), 0.0)
            }
            SolidKind::Cone { radius, half_height } => {
                (Core::Cone, round(radius, half_height), 0.0)
            }
            SolidKind::Ellipsoid { radii } => (Core::Ellipsoid, radii, 0.0),
            SolidKind::Wedge { width, height, depth } => {
                (Core::Wedge, Vec3::new(width, height, depth) * 0.5, 0.0)
            }
            SolidKind::Torus { major_radius, minor_radius } => {
                (Core::Cylinder, round(major_radius, 0.0), minor_radius)
            }
        };
        Self { core, radius, extent }
    }

    #[inline]
    pub fn hull(hull: &'s Hull<'s>) -> Self {
        Self { core: Core::Hull(hull), radius: 0.0, extent: hull.bounds.extent() }
    }

    #[inline]
    pub fn triangle(triangle: &'s Triangle) -> Self {
        let [a, b, c] = triangle.corners;
        Self {
            core: Core::Triangle(triangle),
            radius: 0.0,
            extent: a.abs().max(b.abs()).max(c.abs()),
        }
    }

    pub fn custom(shape: &'s dyn Support) -> Self {
        let mut convex = Self { core: Core::Custom(shape), radius: 0.0, extent: Vec3::ZERO };
        // The user's function may round by a share of the shape's whole size on any axis, so every
        // axis gets the largest extent.
        convex.extent = Vec3::splat(convex.aabb(&Transform::IDENTITY).extent().max_element());
        if convex.extent.x <= f32::MIN_POSITIVE && shape.support(Vec3::X) == Vec3::ZERO {
            Self::POINT
        } else {
            convex
        }
    }

    #[inline]
    pub fn is_point(&self) -> bool {
        matches!(self.core, Core::Cuboid(Flatness::Point))
    }

    #[inline]
    pub fn is_segment(&self) -> bool {
        matches!(self.core, Core::Cuboid(Flatness::Segment))
    }

    /// A point of the core that is farthest along `direction`; see `SUPPORT_SQUARES`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn support(&self, direction: Vec3) -> Vec3 {
        let half = self.extent;
        let apex_or = |base: Vec3, z: f32| {
            let higher =
                base.x * direction.x + (base.z - z) * direction.z < 2.0 * half.y * direction.y;
            if higher { Vec3::new(0.0, half.y, z) } else { base }
        };
        match self.core {
            Core::Cuboid(_) => half.zip(direction, f32::copysign),
            Core::Cylinder => rim(half.x, half.y.copysign(direction.y), direction),
            Core::Cone => apex_or(rim(half.x, -half.y, direction), 0.0),
            Core::Ellipsoid => half * (half * direction).try_normalize().unwrap_or(Vec3::ZERO),
            Core::Wedge => {
                let z = half.z.copysign(direction.z);
                apex_or(Vec3::new(half.x.copysign(direction.x), -half.y, z), z)
            }
            Core::Hull(hull) => hull.support(direction),
            Core::Triangle(triangle) => farthest(triangle.corners.iter(), direction),
            // The user's function returns its point through memory. Adding zero loads it into registers,
            // or the compiler would send the other arms' points through memory too.
            Core::Custom(shape) => shape.support(direction / direction.length()) + Vec3::ZERO,
            Core::Grid(hull) => hull.support(direction) + Vec3::ZERO,
        }
    }

    /// The most that one support point costs.
    pub fn support_price(&self) -> u32 {
        let vertices = match self.core {
            Core::Hull(hull) => hull.most_tried,
            Core::Grid(hull) => hull.vertices().len() as u32,
            Core::Cuboid(_) => 0,
            // None of these takes longer than a triangle's three corners do.
            Core::Cylinder
            | Core::Cone
            | Core::Ellipsoid
            | Core::Wedge
            | Core::Triangle(_)
            | Core::Custom(_) => 3,
        };
        price::SUPPORT.saturating_add(price::VERTEX.saturating_mul(vertices))
    }

    /// A point of the shape, radius included, that is farthest along the unit `direction`.
    #[inline(never)]
    pub fn outer_support(&self, direction: Vec3) -> Vec3 {
        self.support(direction) + direction * self.radius
    }

    /// The local box around the core.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn core_aabb(&self) -> Aabb {
        match self.core {
            Core::Hull(hull) => hull.bounds,
            Core::Grid(hull) => hull.bounds,
            Core::Triangle(triangle) => triangle.aabb(),
            _ => Aabb { min: -self.extent, max: self.extent },
        }
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn core_size(&self) -> f32 {
        self.core_aabb().half_extents().max_element()
    }

    /// No more than the radius of any ball around the shape: what tolerances scale with.
    #[inline]
    pub fn size(&self) -> f32 {
        self.core_size() + self.radius
    }

    /// Some point well inside the core.
    pub fn middle(&self) -> Vec3 {
        match self.core {
            Core::Hull(_) | Core::Grid(_) | Core::Triangle(_) | Core::Custom(_) => {
                let ends = |axis: Axis| {
                    self.outer_support(axis.unit()) / 6.0 + self.outer_support(-axis.unit()) / 6.0
                };
                ends(Axis::X) + ends(Axis::Y) + ends(Axis::Z)
            }
            _ => Vec3::ZERO,
        }
    }

    /// The tight box around the shape after `transform`, rounded outward.
    pub fn aabb(&self, transform: &Transform) -> Aabb {
        let mut ends = [[0.0; 3]; 2];
        for (sign, end) in [-1.0, 1.0].into_iter().zip(&mut ends) {
            for (axis, coordinate) in Axis::ALL.into_iter().zip(end) {
                let direction = transform.local_vector(axis.unit() * sign);
                // A support point that is NaN bounds nothing.
                *coordinate = sign * min(direction.dot(self.outer_support(direction)), f32::MAX);
            }
        }
        let (low, high) = (Vec3::from(ends[0]), Vec3::from(ends[1]));
        let turned = Aabb { min: low.min(high), max: low.max(high) };
        let rounding = ROUNDING * (self.extent.abs_sum() + self.radius);
        Aabb { min: turned.min + transform.origin, max: turned.max + transform.origin }
            .padded(Vec3::splat(rounding))
    }
}

/// The point of a circle around Y that is farthest along `direction`.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn rim(radius: f32, y: f32, direction: Vec3) -> Vec3 {
    // So near the axis, the centre is as far along as the rim, to far below rounding.
    const ON_AXIS: f32 = 1e-37;
    let squared = max(direction.x * direction.x + direction.z * direction.z, ON_AXIS);
    // 1/length is taken as length/squared, so that the CPU can do the root and the division at once.
    let (length, per_square) = (sqrt(squared), 1.0 / squared);
    Vec3::new(
        direction.x * per_square * length * radius,
        y,
        direction.z * per_square * length * radius,
    )
}

/// The first of the points that are farthest along `direction`.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(crate) fn farthest<'p>(points: impl Iterator<Item = &'p Vec3>, direction: Vec3) -> Vec3 {
    let (mut most, mut best) = (f32::NEG_INFINITY, &Vec3::splat(f32::NAN));
    for point in points {
        let along = point.dot(direction);
        best = core::hint::select_unpredictable(along > most, point, best);
        most = max(along, most);
    }
    *best
}
