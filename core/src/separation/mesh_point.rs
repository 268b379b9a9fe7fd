//! The point of a mesh that is nearest to a given point.

mod buried;

pub(super) use self::buried::way_outside;
use crate::budget::{Halt, Next, Work};
use crate::bvh::{NEAREST_AT_ONCE, Nearer};
use crate::cast::is_closer;
use crate::math::{Numbers, Quad, Vec3, clamp, min, power_of_two_below, prefetch, sqrt};
use crate::shape::{Mesh, Pieces};
use crate::volume::{Aabb, ROUNDING};

/// Where a mesh is nearest to a point, in the mesh's own frame.
pub(super) struct Nearest {
    /// Never negative.
    pub distance: f32,
    pub point: Vec3,
    pub triangle: u32,
    /// How far rounding can have moved `distance`.
    pub rounding: f32,
    /// From `point` towards the given point, of any length.
    away: Vec3,
}

impl Nearest {
    /// Whether the given point is so near that rounding could put it on either side.
    pub fn is_on_surface(&self) -> bool {
        self.distance <= self.rounding
    }

    /// The outward unit normal, given whether the point is inside. On a surface that has no inside,
    /// outward is the side from which its corners run anticlockwise.
    pub fn normal(&self, mesh: &Mesh, inside: bool) -> Vec3 {
        let of_face = mesh.outward_normal(self.triangle);
        let away = self.away.try_normalize();
        match (of_face, away) {
            (Some(of_face), _) if self.is_on_surface() => of_face,
            (_, Some(away)) => away * if inside { -1.0 } else { 1.0 },
            (of_face, None) => of_face.unwrap_or(Vec3::X),
        }
    }

    /// Whether the given point is behind the nearest triangle.
    pub fn is_behind(&self, mesh: &Mesh) -> bool {
        mesh.outward_normal(self.triangle).is_some_and(|normal| normal.dot(self.away) < 0.0)
    }
}

/// A point, prepared for a search of one mesh.
///
/// The search compares squared distances. Lengths are scaled by a power of two to about 1, so that
/// these neither overflow nor vanish.
#[derive(Clone, Copy, Debug)]
pub struct PointProbe {
    /// The point, divided by the mesh's scale.
    pub stored: Vec3,
    /// What an offset from `stored` is multiplied by, to measure it.
    pub stretch: Vec3,
    point: Vec3,
    unit: f32,
}

impl PointProbe {
    #[inline]
    pub(crate) fn new(mesh: &Mesh, point: Vec3) -> Self {
        let unit = power_of_two_below(
            Pieces::Triangles(mesh).bounds().extent().max(point.abs()).max_element(),
        );
        Self { stored: point / mesh.scale, stretch: mesh.scale / unit, point, unit }
    }

    /// A distance as the search measures it.
    #[inline]
    pub(crate) fn squared(&self, distance: f32) -> f32 {
        let scaled = min(distance / self.unit, f32::MAX);
        min(scaled * scaled, f32::MAX)
    }

    /// The squared distance to a stored box.
    #[inline(always)]
    fn squared_to_box(&self, aabb: &Aabb) -> f32 {
        let outside = (aabb.min - self.stored).max(self.stored - aabb.max).max(Vec3::ZERO);
        (outside * self.stretch).length_squared()
    }

    #[inline(always)]
    fn corners(&self, mesh: &Mesh, index: u32) -> Result<[Vec3; 3], Halt> {
        let [a, b, c] = mesh.stored_triangle(index).ok_or(Halt::Corrupt)?.corners;
        let from_point = |corner: Vec3| (corner - self.stored) * self.stretch;
        Ok([from_point(a), from_point(b), from_point(c)])
    }
}

/// The nearest point of any of the mesh's triangles to the local `point`, if it is within `limit`.
pub(super) fn nearest_on_mesh(
    mesh: &Mesh,
    point: Vec3,
    limit: f32,
    work: Work,
) -> Result<Option<Nearest>, Halt> {
    let (probe, mut best) = (PointProbe::new(mesh, point), None);
    let visit = |index, least| {
        let corners @ [a, b, c] = probe.corners(mesh, index)?;
        let is_beyond = excess([a.to_array(), b.to_array(), c.to_array()], least) > 0.0;
        Ok(if is_beyond { least } else { offer(corners, (index, least), &mut best) })
    };
    mesh.tree().search(probe.squared(limit), work, |aabb| probe.squared_to_box(aabb), visit)?;
    best.map(|index| measure(mesh, &probe, index)).transpose()
}

/// The nearest triangle within a squared distance. Of equals, the first.
pub(crate) fn nearest_triangle(
    mesh: &Mesh,
    probe: &PointProbe,
    limit: f32,
) -> Result<Option<u32>, Halt> {
    let mut best = None;
    let visitor = Triangles {
        vertices: mesh.vertices(),
        triangles: mesh.triangles(),
        probe,
        best: &mut best,
    };
    mesh.tree().search_nearest(probe.stored, probe.stretch, limit, visitor)?;
    Ok(best)
}

struct Triangles<'t> {
    vertices: &'t [Vec3],
    triangles: &'t [[u32; 3]],
    probe: &'t PointProbe,
    best: &'t mut Option<u32>,
}

impl Nearer for Triangles<'_> {
    #[inline(always)]
    fn visit(&mut self, indices: &[u32], mut least: f32) -> Next {
        if NEAREST_AT_ONCE > 2 && indices.len() > 2 {
            return self.visit_batch(indices, least);
        }
        for &index in indices.iter().rev() {
            least = self.offer(self.corners(index)?, index, least);
        }
        Ok(least)
    }

    #[inline(always)]
    fn expect(&self, index: u32) {
        prefetch(self.triangles, index as usize);
    }
}

impl Triangles<'_> {
    /// As [`PointProbe::corners`].
    #[inline(always)]
    fn corners(&self, index: u32) -> Result<[Quad; 3], Halt> {
        let [a, b, c] = *self.triangles.get(index as usize).ok_or(Halt::Corrupt)?;
        let corner = |vertex: u32| {
            let vertex = Quad::of(*self.vertices.get(vertex as usize).ok_or(Halt::Corrupt)?);
            Ok((vertex - Quad::of(self.probe.stored)) * Quad::of(self.probe.stretch))
        };
        Ok([corner(a)?, corner(b)?, corner(c)?])
    }

    #[inline(always)]
    fn offer(&mut self, [a, b, c]: [Quad; 3], index: u32, least: f32) -> f32 {
        offer([a.vector(), b.vector(), c.vector()], (index, least), self.best)
    }

    #[inline(never)]
    fn visit_batch(&mut self, indices: &[u32], mut least: f32) -> Next {
        let mut all = [[Quad::splat(0.0); 3]; NEAREST_AT_ONCE];
        for (corners, &index) in all.iter_mut().zip(indices) {
            *corners = self.corners(index)?;
        }
        // Most are ruled out four at a time.
        let mut kept = (1u32 << indices.len().min(NEAREST_AT_ONCE)) - 1;
        for (four, first) in all.as_chunks::<4>().0.iter().zip((0..indices.len()).step_by(4)) {
            let corner = |corner: usize| {
                Quad::by_axis([four[0][corner], four[1][corner], four[2][corner], four[3][corner]])
            };
            for (lane, excess) in
                excess([corner(0), corner(1), corner(2)], least).to_array().into_iter().enumerate()
            {
                kept &= !(u32::from(excess > 0.0) << (first + lane));
            }
        }
        // The latest is the likeliest to be near.
        while let Some(last) = kept.checked_ilog2() {
            kept ^= 1 << last;
            let index = *indices.get(last as usize).ok_or(Halt::Corrupt)?;
            least = self.offer(all[last as usize % NEAREST_AT_ONCE], index, least);
        }
        Ok(least)
    }
}

/// Keeps a triangle as the `best` if it is nearer than the root of `least`, and gives the new least.
#[inline(always)]
fn offer(corners: [Vec3; 3], (index, least): (u32, f32), best: &mut Option<u32>) -> f32 {
    let squared = nearest_to_origin(corners).0.length_squared();
    if is_closer((squared, index), (least, best.unwrap_or(u32::MAX))) {
        *best = Some(index);
        return squared;
    }
    least
}

/// Positive for a triangle, or each of four, that is surely farther from the origin than the root of `squared`.
///
/// Seen from afar, a triangle is hardly nearer than the plane that faces its middle and touches its
/// first corner. That plane takes no division, and no branch that is hard to predict.
#[inline(always)]
fn excess<T: Numbers>([a, b, c]: [[T; 3]; 3], squared: f32) -> T {
    // The probe's unit keeps coordinates below 4, so this covers the rounding of both ways to measure.
    const DOUBT: f32 = 32.0 * ROUNDING;
    let middle = [a[0] + b[0] + c[0], a[1] + b[1] + c[1], a[2] + b[2] + c[2]];
    let along = |[x, y, z]: [T; 3]| x * middle[0] + y * middle[1] + z * middle[2];
    let (gap, reach) = (along(a).lesser(along(b)).lesser(along(c)), sqrt(squared) + DOUBT);
    gap * gap.magnitude() - T::all(reach * reach) * along(middle)
}

/// The nearest point of the mesh's surface, given the nearest triangle. From within a solid, faces that
/// lie within it too are no surface.
#[inline]
pub(super) fn nearest_on_triangle(
    mesh: &Mesh,
    probe: &PointProbe,
    index: u32,
) -> Result<Nearest, Halt> {
    let nearest = measure(mesh, probe, index)?;
    if mesh.may_bury_faces() && mesh.contains(probe.point, Work::UNLIMITED)? {
        return Ok(way_outside(mesh, probe.point, &nearest)?.unwrap_or(nearest));
    }
    Ok(nearest)
}

/// The nearest point of one triangle.
fn measure(mesh: &Mesh, probe: &PointProbe, index: u32) -> Result<Nearest, Halt> {
    let (PointProbe { point, unit, .. }, corners) = (*probe, probe.corners(mesh, index)?);
    let (offset, face) = nearest_to_origin(corners);
    // Over a face, its normal gives the direction more exactly than a short offset does.
    let across = face.and_then(|[base, height]| {
        base.try_normalize()?.cross(height.try_normalize()?).try_normalize()
    });
    let away = across
        .filter(|_| offset != Vec3::ZERO)
        .map_or(-offset, |normal| normal * -1f32.copysign(normal.dot(offset)));
    let lengths =
        corners.iter().fold(point.abs_sum() / unit, |sum, corner| sum + corner.abs().max_element());
    Ok(Nearest {
        distance: sqrt(offset.length_squared()) * unit,
        point: point + offset * unit,
        triangle: index,
        rounding: ROUNDING * lengths * unit,
        away,
    })
}

/// The point of a triangle that is nearest to the origin and, if that is within the face, two vectors
/// that span the face.
///
/// Take the longest edge as the base e, from a to b, and let h be the height of the third corner c
/// above it, so that c = a + k e + h with k between 0 and 1. The origin projects onto the plane at
/// a + s e + t h. Projecting along e first and along h second keeps the digits of a thin triangle, which
/// barycentric coordinates would lose. Both angles at the base are acute, so with t ≤ 0 the nearest point
/// is on the base. With t k ≤ s ≤ 1 - t (1 - k) it is the projection. Otherwise it is on the edge that
/// runs to c on the same side of k as s.
#[inline(always)]
fn nearest_to_origin([p, q, r]: [Vec3; 3]) -> (Vec3, Option<[Vec3; 2]>) {
    let [pq, qr, rp] =
        [(q - p).length_squared(), (r - q).length_squared(), (p - r).length_squared()];
    let ([a, b, c], squared) = if pq >= qr && pq >= rp {
        ([p, q, r], pq)
    } else if qr >= rp {
        ([q, r, p], qr)
    } else {
        ([r, p, q], rp)
    };
    // An edge of no length gives NaN, which fails every test below and clamps to the start.
    let base = b - a;
    let (s, k) = (-a.dot(base) / squared, (c - a).dot(base) / squared);
    let (height, on_base) = (c - a - base * k, a + base * s);
    let t = -on_base.dot(height) / height.length_squared();
    if !(t > 0.0) {
        return (a + base * clamp(s, 0.0, 1.0), None);
    }
    if t * k <= s && s <= 1.0 - t * (1.0 - k) {
        return (on_base + height * t, Some([base, height]));
    }
    let start = if s < k { a } else { b };
    let edge = c - start;
    (start + edge * clamp(-start.dot(edge) / edge.length_squared(), 0.0, 1.0), None)
}
