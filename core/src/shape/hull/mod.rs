//! The convex hull of some points.

#[cfg(feature = "alloc")]
mod quickhull;
mod sound;
mod table;

use super::mesh::{Closure, Winding, corners, validate};
use super::{Slice, convex};
use crate::volume::{Aabb, ROUNDING, Triangle};
use crate::{Error, Vec3};

/// The convex hull of some points, in their own coordinates.
#[derive(Clone, Debug)]
pub struct Hull<'a> {
    pub(crate) vertices: Slice<'a, Vec3>,
    pub(crate) triangles: Slice<'a, [u32; 3]>,
    /// Empty unless built here; rays then use the support function.
    pub(crate) planes: Slice<'a, Plane>,
    /// See `table`. Empty where trying every vertex is as fast.
    pub(crate) table: Slice<'a, u16>,
    pub(crate) bounds: Aabb,
    /// The most vertices that one support point tries.
    pub(crate) most_tried: u32,
}

/// A face's plane. The inside is where `normal · x <= offset`.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Plane {
    /// The outward unit normal.
    pub normal: Vec3,
    /// The signed distance from the origin.
    pub offset: f32,
}

impl<'a> Hull<'a> {
    /// The hull of finite points, some of which may be interior. They must not all lie in one plane.
    #[cfg(feature = "alloc")]
    pub fn new(points: &[Vec3]) -> Result<Self, Error> {
        let bounds = Aabb::around(points.iter().copied())?;
        let built = quickhull::build(points, &bounds)?;
        let table = table::build(&built.vertices, &built.triangles);
        Ok(Self {
            most_tried: table::most_tried(&table, built.vertices.len()),
            table: table.into(),
            vertices: built.vertices.into(),
            triangles: built.triangles.into(),
            planes: built.planes.into(),
            bounds,
        })
    }

    /// The hull of borrowed points, with no allocator. Queries try every point.
    ///
    /// Only mass needs `triangles`: leave them empty, or give those of a hull built on a desktop.
    pub fn borrowed(vertices: &'a [Vec3], triangles: &'a [[u32; 3]]) -> Result<Self, Error> {
        validate(vertices, triangles)?;
        let bounds = Aabb::around(vertices.iter().copied())?;
        let hull =
            Self { triangles: Slice::Borrowed(triangles), ..Self::baked(vertices, &[], bounds) };
        if Closure::of(hull.faces()).winding()? == Winding::Mixed {
            return Err(Error::MixedWinding);
        }
        if hull.faces().all(|face| hull.lies_behind(&face)) {
            Ok(hull)
        } else {
            Err(Error::NotConvex)
        }
    }

    /// The corners, without the interior points that `new` was given.
    #[inline]
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// The faces, anticlockwise from outside; empty for a hull of bare points.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    pub(crate) const fn baked(vertices: &'a [Vec3], table: &'a [u16], bounds: Aabb) -> Self {
        Self::stored(vertices, table, bounds, table::most_tried(table, vertices.len()))
    }

    #[inline(always)]
    pub(crate) const fn stored(
        vertices: &'a [Vec3],
        table: &'a [u16],
        bounds: Aabb,
        most_tried: u32,
    ) -> Self {
        Self {
            vertices: Slice::Borrowed(vertices),
            triangles: Slice::Borrowed(&[]),
            planes: Slice::Borrowed(&[]),
            table: Slice::Borrowed(table),
            most_tried,
            bounds,
        }
    }

    /// The same hull, for separations alone.
    #[cfg(feature = "alloc")]
    pub(crate) fn without_faces(&self) -> Self {
        Self { triangles: Slice::Borrowed(&[]), planes: Slice::Borrowed(&[]), ..self.clone() }
    }

    pub(super) fn faces(&self) -> impl Iterator<Item = Triangle> + Clone {
        self.triangles.iter().filter_map(|indices| corners(&self.vertices, indices))
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn support(&self, direction: Vec3) -> Vec3 {
        let vertices = &*self.vertices;
        match table::candidates(&self.table, direction) {
            Some(listed) => convex::farthest(
                listed.iter().filter_map(|&index| vertices.get(usize::from(index))),
                direction,
            ),
            None => convex::farthest(vertices.iter(), direction),
        }
    }

    /// Whether no vertex is in front of `face` by more than rounding can explain.
    fn lies_behind(&self, face: &Triangle) -> bool {
        let [a, b, c] = face.corners;
        let (normal, size) = ((b - a).cross(c - a), self.bounds.extent().abs_sum());
        let rounding = ROUNDING * size * size * ((b - a).abs_sum() + (c - a).abs_sum());
        !normal.try_normalize().is_some_and(|unit| normal.dot(self.support(unit) - a) > rounding)
    }
}
