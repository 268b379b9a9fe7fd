//! A triangle, and the watertight ray test.

use super::{Aabb, ROUNDING, Ray};
use crate::Error;
use crate::math::{Axis, Vec3, max, min, power_of_two_below};

/// Three corners. It has two sides, and may have no area.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Triangle {
    pub(crate) corners: [Vec3; 3],
}

impl Triangle {
    /// A triangle from three finite corners.
    pub fn new(a: impl Into<Vec3>, b: impl Into<Vec3>, c: impl Into<Vec3>) -> Result<Self, Error> {
        Ok(Self { corners: [a.into().finite()?, b.into().finite()?, c.into().finite()?] })
    }

    /// The corners in the order given.
    #[inline]
    pub const fn corners(&self) -> [Vec3; 3] {
        self.corners
    }

    /// The unit normal on the side where the corners run anticlockwise, or `None` with no area.
    #[inline]
    pub fn normal(&self) -> Option<Vec3> {
        self.area_vector().try_normalize()
    }

    /// Along the normal, with a length that is neither lost nor infinite at any size.
    #[doc(hidden)]
    #[inline]
    pub fn area_vector(&self) -> Vec3 {
        let [a, b, c] = self.corners;
        let (u, v) = (b - a, c - a);
        let plain = u.cross(v);
        if SAFE_AREAS.contains(&plain.abs_sum()) {
            return plain;
        }
        let rescaled = |edge: Vec3| edge / power_of_two_below(edge.abs().max_element());
        rescaled(u).cross(rescaled(v))
    }

    /// The distance at which `ray` meets either side. No ray passes between triangles that share
    /// an edge or a corner.
    pub fn cast(&self, ray: &Ray) -> Option<f32> {
        let distance = Shear::new(ray).crossing(self)?.distance;
        (ray.near <= distance && distance <= ray.reach).then_some(distance)
    }

    #[inline]
    pub(crate) fn aabb(&self) -> Aabb {
        let [a, b, c] = self.corners;
        Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    /// The box that a tree keeps: wide enough for any ray that [`Shear`] says hits.
    #[inline]
    pub(crate) fn padded_aabb(&self) -> Aabb {
        let tight = self.aabb();
        tight.padded(Vec3::splat(ROUNDING * tight.half_extents().max_element()))
    }
}

/// A ray prepared for the test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection"
/// (2013).
///
/// Each corner is moved to a frame in which the ray is the depth axis. A corner lands on the same
/// point whichever triangle it belongs to, and an edge's function has the right sign or is zero, so
/// there is no crack.
#[derive(Clone, Copy, Debug)]
pub struct Shear {
    /// The two axes across the ray, then the one most along it.
    pub axes: [Axis; 3],
    /// The ray's origin on those axes.
    pub origin: [f32; 3],
    /// The ray's slope on the first two axes, then distance for each unit of depth.
    pub slope: [f32; 3],
}

/// Where a ray's line passes through a triangle.
pub(crate) struct Crossing {
    pub distance: f32,
    /// Which side it comes from; only comparable along one ray.
    pub positive: bool,
    /// Whether it passes along an edge, so that a neighbour reports it too.
    pub on_edge: bool,
}

/// Sums of edge functions between these were computed with no overflow or underflow that matters.
pub const SAFE_AREAS: core::ops::Range<f32> = 1e-24..1e24;

impl Shear {
    /// Prepares `ray`.
    #[inline]
    pub fn new(ray: &Ray) -> Self {
        let axes = ray.direction.abs().max_axis().last();
        let pick = |vector: &Vec3| [vector[axes[0]], vector[axes[1]], vector[axes[2]]];
        let [x, y, z] = pick(&ray.direction);
        Self { axes, origin: pick(&ray.origin), slope: [x / z, y / z, 1.0 / z] }
    }

    /// The signed distance at which the ray's line passes through `triangle`.
    #[inline]
    pub fn distance(&self, triangle: &Triangle) -> Option<f32> {
        self.crossing(triangle).map(|crossing| crossing.distance)
    }

    #[inline]
    pub(crate) fn crossing(&self, triangle: &Triangle) -> Option<Crossing> {
        let [a, b, c] = &triangle.corners;
        let corners = [self.project(a), self.project(b), self.project(c)];
        let edges = edge_functions(corners)?;
        if SAFE_AREAS.contains(&edges.abs_sum()) && edges.abs().min_element() > 0.0 {
            Some(self.interpolate(corners, edges))
        } else {
            self.doubtful_crossing(corners)
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn project(&self, corner: &Vec3) -> Vec3 {
        let [x, y, z] = self.axes;
        let depth = corner[z] - self.origin[2];
        Vec3::new(
            corner[x] - self.origin[0] - self.slope[0] * depth,
            corner[y] - self.origin[1] - self.slope[1] * depth,
            depth,
        )
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn interpolate(&self, [a, b, c]: [Vec3; 3], edges: Vec3) -> Crossing {
        let area = edges.x + edges.y + edges.z;
        // Depths are taken from one corner, so that a far triangle keeps its digits.
        let depth = a.z + (edges.y * (b.z - a.z) + edges.z * (c.z - a.z)) / area;
        Crossing {
            distance: depth * self.slope[2] + 0.0,
            positive: area > 0.0,
            on_edge: edges.abs().min_element() == 0.0,
        }
    }

    /// An edge function was zero, or the products left the range of `f32`.
    #[cold]
    fn doubtful_crossing(&self, corners: [Vec3; 3]) -> Option<Crossing> {
        // A zero puts the ray on an edge's line, perhaps far beyond the edge. The paper settles
        // that in f64; the triangle's outline does it as well.
        let [a, b, c] = corners;
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        if max(low.x, low.y) > 0.0 || min(high.x, high.y) < 0.0 {
            return None;
        }
        let shrink = 0.5 / power_of_two_below(max(max(high.x, high.y), -min(low.x, low.y)));
        let scaled = corners.map(|corner| corner * Vec3::new(shrink, shrink, 1.0));
        let edges = edge_functions(scaled)?;
        Some(self.interpolate(scaled, edges)).filter(|crossing| crossing.distance.is_finite())
    }
}

/// Twice the area that each edge spans with the ray, unless two of them disagree in sign.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn edge_functions([a, b, c]: [Vec3; 3]) -> Option<Vec3> {
    let span = |p: Vec3, q: Vec3| p.x * q.y - p.y * q.x;
    let edges = Vec3::new(span(b, c), span(c, a), span(a, b));
    (!(edges.min_element() < 0.0 && edges.max_element() > 0.0)).then_some(edges)
}
