//! A collision mesh as its file gives it, which fits are made from and judged by.

use std::path::{Path, PathBuf};

use glam::DVec3;
use standoff_core::internal::baking;
use standoff_core::{ClosestPoint, Error, Hull, Mesh, Pose, Ray, Shape, Vec3};

use super::capsule::spiral;
use crate::precision::narrow;
use crate::{Warning, fill, hull};

/// A mesh that is not closed has no inside, but it shuts a point in if fewer than `ESCAPES` of this
/// many rays get out. No ray gets out of a shell that is closed, and few through a small hole.
const RAYS: usize = 32;
const ESCAPES: usize = 2;

/// It shelters a point if fewer than this many do.
const ESCAPES_FROM_SHELTER: usize = 8;

#[derive(Debug)]
pub(super) struct Source {
    file: PathBuf,
    /// Solid if it is closed.
    mesh: Mesh<'static>,
    shape: Shape<'static>,
    hull: Hull<'static>,
    /// See [`Self::fill`].
    filled: Option<Mesh<'static>>,
}

/// Which axes a mesh is mirrored along: each factor is 1 or -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Mirror([i8; 3]);

impl Mirror {
    pub const NONE: Self = Self([1; 3]);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(|bits| Self([1, 2, 4].map(|bit| if bits & bit == 0 { 1 } else { -1 })))
    }

    pub fn of_scale(scale: DVec3) -> Self {
        Self(scale.to_array().map(|factor| if factor < 0.0 { -1 } else { 1 }))
    }

    pub fn then(self, other: Self) -> Self {
        Self([0, 1, 2].map(|axis| self.0[axis] * other.0[axis]))
    }

    pub fn factors(self) -> Vec3 {
        self.0.map(f32::from).into()
    }
}

impl Source {
    pub fn new(mesh: Mesh<'static>, file: &Path) -> Result<Self, Error> {
        let hull = hull::around(mesh.vertices())?;
        let mesh = baking::solid_without_depths(mesh.clone()).unwrap_or(mesh);
        Ok(Self { file: file.into(), shape: mesh.clone().into(), mesh, hull, filled: None })
    }

    pub fn mesh(&self) -> &Mesh<'static> {
        &self.mesh
    }

    /// Works out [`Self::filled`], and says if that took a guess or left it hollow.
    pub fn fill(&mut self) -> Option<Warning> {
        let (filled, warning) = fill::mesh(&self.mesh);
        self.filled = filled;
        warning.map(|warning| warning.in_file(&self.file))
    }

    /// The mesh with an inside despite small faults, once [`Self::fill`] has been called.
    pub fn filled(&self) -> &Mesh<'static> {
        self.filled.as_ref().unwrap_or(&self.mesh)
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// `None` unless the mesh is closed.
    pub fn volume(&self) -> Option<f32> {
        let mass = self.mesh.is_solid().then(|| self.shape.mass_properties(1.0))?;
        Some(mass.ok()?.volume)
    }

    pub fn hull(&self) -> &Hull<'static> {
        &self.hull
    }

    /// The nearest point of the surface. The distance is negative if the point is inside or shut in.
    pub fn nearest(&self, point: DVec3) -> ClosestPoint {
        let found = self.shape.at(Pose::IDENTITY).closest_point(narrow(point));
        let mut found = found.expect("a point near a finite mesh is finite");
        if !self.mesh.is_solid() && self.shuts_in(point) {
            found.distance = -found.distance;
        }
        found
    }

    pub fn shuts_in(&self, point: DVec3) -> bool {
        self.lets_out_fewer_than(ESCAPES, point)
    }

    /// Whether the mesh is not closed, and the point may as well be called inside it as outside.
    pub fn shelters(&self, point: DVec3) -> bool {
        !self.mesh.is_solid() && self.lets_out_fewer_than(ESCAPES_FROM_SHELTER, point)
    }

    fn lets_out_fewer_than(&self, rays: usize, point: DVec3) -> bool {
        // A stride that shares no factor with their number tries far-apart directions first.
        let escapes = |&index: &usize| {
            let ray =
                Ray::new(narrow(point), narrow(spiral(index * 13 % RAYS, RAYS)), f32::INFINITY);
            ray.is_ok_and(|ray| !self.shape.at(Pose::IDENTITY).any_hit(&ray))
        };
        (0..RAYS).filter(escapes).nth(rays - 1).is_none()
    }

    /// How to mirror this mesh to get exactly the triangles of `other`, if that can be done.
    pub fn mirror_onto(&self, other: &Mesh) -> Option<Mirror> {
        let counts = |mesh: &Mesh| (mesh.vertices().len(), mesh.triangles().len());
        if counts(&self.mesh) != counts(other) {
            return None;
        }
        let wanted = sorted_triangles(other, Mirror::NONE);
        Mirror::all().find(|&mirror| sorted_triangles(&self.mesh, mirror) == wanted)
    }
}

/// The bits of each triangle's corners, in an order that does not depend on the file's. A mirror
/// image is wound the other way, so that its outside stays outside.
fn sorted_triangles(mesh: &Mesh, mirror: Mirror) -> Vec<[[u32; 3]; 3]> {
    // Adding zero turns -0 into 0.
    let bits = |corner: u32| {
        (mesh.vertices()[corner as usize] * mirror.factors() + Vec3::ZERO)
            .to_array()
            .map(f32::to_bits)
    };
    let is_reversed = mirror.0.iter().product::<i8>() < 0;
    let canonical = |&[a, b, c]: &[u32; 3]| {
        let [a, b, c] = if is_reversed { [a, c, b] } else { [a, b, c] }.map(bits);
        [a, b, c].min([b, c, a]).min([c, a, b])
    };
    let mut triangles: Vec<_> = mesh.triangles().iter().map(canonical).collect();
    triangles.sort_unstable();
    triangles
}
