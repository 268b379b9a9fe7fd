//! What a body can be: a solid, a hull, a compound, a mesh, or a convex shape of the user's own.

mod compound;
mod convex;
mod hull;
mod mass;
mod mesh;
mod posed;
mod slice;
mod solid;

pub use compound::{Compound, Part};
pub use convex::Support;
pub(crate) use convex::{Convex, Core, SUPPORT_SQUARES};
pub use hull::{Hull, Plane};
pub use mass::MassProperties;
pub use mesh::{Interior, Mesh, PROBE_DIRECTIONS};
pub use posed::Posed;
pub(crate) use posed::{Element, Placed};
pub(crate) use slice::Slice;
pub use solid::{Solid, SolidKind};

use crate::{Error, Pose};

/// Any shape. Cloning is cheap: vertices and trees are borrowed or shared, never copied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape<'a> {
    /// A sphere, capsule, box, cylinder, cone, ellipsoid, wedge or torus.
    Solid(Solid),
    /// The convex hull of some points.
    Hull(Hull<'a>),
    /// Several posed shapes as one.
    Compound(Compound<'a>),
    /// A surface of triangles.
    Mesh(Mesh<'a>),
    /// A convex shape that the user's code defines.
    Custom(&'a (dyn Support + Sync)),
}

impl Shape<'_> {
    /// The shape with its local origin at `pose`.
    #[inline]
    pub fn at(&self, pose: Pose) -> Posed<'_> {
        Posed { shape: self, pose }
    }

    /// The shape with its centre of mass at `pose`; fails where [`Self::mass_properties`] does.
    pub fn at_center_of_mass(&self, pose: Pose) -> Result<Posed<'_>, Error> {
        Ok(self.at(pose * Pose::at(-self.center_of_mass()?)?))
    }
}

impl From<Solid> for Shape<'_> {
    fn from(solid: Solid) -> Self {
        Self::Solid(solid)
    }
}

impl<'a> From<Hull<'a>> for Shape<'a> {
    fn from(hull: Hull<'a>) -> Self {
        Self::Hull(hull)
    }
}

impl<'a> From<Compound<'a>> for Shape<'a> {
    fn from(compound: Compound<'a>) -> Self {
        Self::Compound(compound)
    }
}

impl<'a> From<Mesh<'a>> for Shape<'a> {
    fn from(mesh: Mesh<'a>) -> Self {
        Self::Mesh(mesh)
    }
}
