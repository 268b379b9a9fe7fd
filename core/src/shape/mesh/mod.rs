//! A surface of triangles with its own tree.

#[cfg(feature = "alloc")]
mod burial;
mod closure;
mod interior;
#[cfg(feature = "alloc")]
mod nesting;
#[cfg(feature = "alloc")]
mod refit;
#[cfg(feature = "alloc")]
mod shells;
#[cfg(feature = "alloc")]
mod strays;

use core::ops::RangeInclusive;

pub(crate) use closure::{Closure, Winding};
#[cfg(feature = "alloc")]
use interior::Depths;
pub(crate) use interior::Interior;
pub use interior::PROBE_DIRECTIONS;
#[cfg(feature = "alloc")]
pub(crate) use interior::crossing_step;

use super::Slice;
use crate::bvh::{self, Node, Tree};
use crate::separation::Piecewise;
use crate::volume::{Aabb, Triangle};
use crate::{Error, Vec3};

/// A two-sided surface of triangles with its own tree. Triangles may have no area.
#[derive(Clone, Debug)]
pub struct Mesh<'a> {
    pub(crate) vertices: Slice<'a, Vec3>,
    pub(crate) triangles: Slice<'a, [u32; 3]>,
    /// Over the vertices as they are stored, before `scale`.
    pub(crate) nodes: Slice<'a, Node>,
    /// See [`Tree`]. Only a mesh in a model file has one.
    pub(crate) order: &'a [u32],
    pub(crate) scale: Vec3,
    pub(crate) interior: Option<Interior<'a>>,
    pub(super) piecewise: Piecewise,
}

impl<'a> Mesh<'a> {
    /// The sizes that a factor of [`Self::scaled`] may have. A ray is divided by the scale, and its
    /// arithmetic must stay within the range of `f32`.
    pub const SCALES: RangeInclusive<f32> = 1e-9..=1e9;

    pub(crate) const BURIED: i8 = interior::BURIED;
    pub(crate) const OFF_FACE: f32 = interior::OFF_FACE;
    pub(crate) const STEPS_IN: f32 = interior::STEPS_IN;

    pub(crate) const UNSCALED: Vec3 = Vec3::splat(1.0);

    /// A mesh that owns its finite vertices and its triangles, and builds its tree on the heap.
    #[cfg(feature = "alloc")]
    pub fn new(
        vertices: alloc::vec::Vec<Vec3>,
        triangles: alloc::vec::Vec<[u32; 3]>,
    ) -> Result<Self, Error> {
        validate(&vertices, &triangles)?;
        let bounds = |index: usize| triangle_box(&vertices, &triangles[index]);
        #[cfg(feature = "threads")]
        let nodes = bvh::build_on_threads(triangles.len(), bounds)?;
        #[cfg(not(feature = "threads"))]
        let nodes = bvh::build_owned((0..triangles.len()).map(bounds))?;
        Ok(Self::from_parts(vertices.into(), triangles.into(), nodes.into(), Piecewise::SOLVER))
    }

    /// A mesh that borrows its data, and builds its tree in `storage`, [`Node::needed`] long.
    pub fn borrowed(
        vertices: &'a [Vec3],
        triangles: &'a [[u32; 3]],
        storage: &'a mut [Node],
    ) -> Result<Self, Error> {
        validate(vertices, triangles)?;
        let boxes = triangles.iter().map(|indices| triangle_box(vertices, indices));
        let nodes = Slice::Borrowed(bvh::build(boxes, storage)?);
        Ok(Self::from_parts(
            Slice::Borrowed(vertices),
            Slice::Borrowed(triangles),
            nodes,
            Piecewise::SOLVER,
        ))
    }

    /// Marks a closed mesh as filled: shapes, points and rays inside it then overlap it.
    ///
    /// Inside means inside any of its shells, whichever way each is wound. A shell that lies wholly
    /// within another and is wound against it is a cavity. Triangles may be repeated. A mesh whose inside cannot be known is
    /// refused with [`Error::MixedWinding`]. Telling shells apart takes memory, so without `alloc`
    /// that also goes for a mesh with mirrored, double-sided or repeated faces: bake it to a model file.
    pub fn into_solid(self) -> Result<Self, Error> {
        if self.is_solid() {
            return Ok(self);
        }
        #[cfg(feature = "alloc")]
        let interior = Interior::with_depths(&self, Depths::ToOutside)?;
        #[cfg(not(feature = "alloc"))]
        let interior = Interior::of(&self)?;
        Ok(Self { interior: Some(interior), ..self })
    }

    /// The same for a caller that needs only to know what is inside. A depth is then to any face.
    #[cfg(feature = "alloc")]
    pub(crate) fn into_solid_without_depths(self) -> Result<Self, Error> {
        Ok(Self { interior: Some(Interior::of(&self)?), ..self })
    }

    /// Like [`Self::into_solid`], but loose sheets of triangles may lie beside the shells. They stay as surfaces.
    #[cfg(feature = "alloc")]
    pub(crate) fn into_solid_despite_strays(self) -> Result<Self, Error> {
        let interior = strays::interior(&self, true, Depths::ToOutside)?;
        Ok(Self { interior: Some(interior), ..self })
    }

    /// Whether some faces may lie within the material, where parts of a solid abut or overlap.
    #[inline]
    pub(crate) fn may_bury_faces(&self) -> bool {
        self.interior.as_ref().is_some_and(|interior| interior.common_sense == Self::BURIED)
    }

    /// The mesh stretched along its own axes. It shares its data and its tree with the original.
    ///
    /// A negative factor mirrors it. The factors multiply any that it already has, and the size of each
    /// product must be within [`Self::SCALES`].
    pub fn scaled(self, factors: impl Into<Vec3>) -> Result<Self, Error> {
        let scale = self.scale * factors.into().finite()?;
        if !scale.to_array().iter().all(|factor| Self::SCALES.contains(&factor.abs())) {
            return Err(Error::BadScale);
        }
        if let Some(root) = self.nodes.first() {
            (root.bounds().extent() * scale).finite()?;
        }
        Ok(Self { scale, ..self })
    }

    /// What [`Self::vertices`] are multiplied by, on each axis.
    #[inline]
    pub fn scale(&self) -> Vec3 {
        self.scale
    }

    /// Whether the mesh is marked as filled.
    #[inline]
    pub const fn is_solid(&self) -> bool {
        self.interior.is_some()
    }

    /// The vertices as given, before [`Self::scale`].
    #[inline]
    pub fn vertices(&self) -> &[Vec3] {
        &self.vertices
    }

    /// The triangles as given; a hit names a triangle by its place here.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The corners of one triangle, scaled. A mirror image is wound the other way, so that its
    /// outside stays outside.
    #[inline]
    pub fn triangle(&self, index: u32) -> Option<Triangle> {
        let [a, b, c] = self.stored_triangle(index)?.corners;
        let (a, b, c) = (a * self.scale, b * self.scale, c * self.scale);
        Some(Triangle { corners: if self.is_mirrored() { [a, c, b] } else { [a, b, c] } })
    }

    pub(crate) fn from_parts(
        vertices: Slice<'a, Vec3>,
        triangles: Slice<'a, [u32; 3]>,
        nodes: Slice<'a, Node>,
        piecewise: Piecewise,
    ) -> Self {
        Self {
            vertices,
            triangles,
            nodes,
            order: &[],
            scale: Self::UNSCALED,
            interior: None,
            piecewise,
        }
    }

    /// The solid mesh of a hull's faces.
    #[cfg(feature = "alloc")]
    pub(crate) fn of_hull(hull: &super::Hull) -> Result<Self, Error> {
        let built =
            hull.triangles().is_empty().then(|| super::Hull::new(hull.vertices())).transpose()?;
        let hull = built.as_ref().unwrap_or(hull);
        let mesh = Self::new(hull.vertices().into(), hull.triangles().into())?;
        let outward = Interior { senses: Slice::Borrowed(&[]), common_sense: 1, has_volume: true };
        Ok(Self { interior: Some(outward), ..mesh })
    }

    /// The mesh as it is stored, with no scale.
    #[cfg(feature = "alloc")]
    pub(crate) fn unscaled(&self) -> Self {
        Self { scale: Self::UNSCALED, ..self.clone() }
    }

    /// The corners of one triangle as they are stored, before `scale`.
    #[inline]
    pub(crate) fn stored_triangle(&self, index: u32) -> Option<Triangle> {
        corners(&self.vertices, self.triangles.get(index as usize)?)
    }

    /// The box that the tree must have around one triangle.
    pub(crate) fn stored_bounds(&self, index: u32) -> Option<Aabb> {
        Some(self.stored_triangle(index)?.padded_aabb())
    }

    /// Each triangle's index and its stored corners.
    pub(crate) fn stored_triangles(&self) -> impl Iterator<Item = (u32, Triangle)> + Clone {
        (0..self.tree().count).filter_map(|index| Some((index, self.stored_triangle(index)?)))
    }

    #[inline]
    pub(crate) fn tree(&self) -> Tree<'_> {
        Tree { order: self.order, ..Tree::new(&self.nodes, self.triangles.len()) }
    }

    /// The tree with one triangle in each leaf, as the SIMD and GPU paths want it.
    #[cfg(feature = "alloc")]
    pub(crate) fn full_tree(&self) -> Result<alloc::borrow::Cow<'_, [Node]>, Error> {
        if self.order.is_empty() {
            return Ok((&*self.nodes).into());
        }
        Ok(bvh::split_runs(&self.tree(), |index| self.stored_bounds(index))?.into())
    }

    #[inline]
    fn is_mirrored(&self) -> bool {
        (self.scale.x < 0.0) ^ (self.scale.y < 0.0) ^ (self.scale.z < 0.0)
    }
}

#[cfg_attr(target_os = "none", inline)]
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn corners(vertices: &[Vec3], &[a, b, c]: &[u32; 3]) -> Option<Triangle> {
    let corner = |index: u32| vertices.get(index as usize).copied();
    Some(Triangle { corners: [corner(a)?, corner(b)?, corner(c)?] })
}

pub(crate) fn validate(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Result<(), Error> {
    if !vertices.iter().all(|vertex| vertex.is_finite()) {
        return Err(Error::NotFinite);
    }
    let in_range = triangles.as_flattened().iter().all(|&index| (index as usize) < vertices.len());
    if in_range { Ok(()) } else { Err(Error::BadIndex) }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn triangle_box(vertices: &[Vec3], indices: &[u32; 3]) -> Aabb {
    let Some(triangle) = corners(vertices, indices) else { return Aabb::ORIGIN };
    triangle.padded_aabb()
}
