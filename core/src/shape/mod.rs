//! What a body can be: a solid, a hull, a mesh, a cloud, a grid, a compound, or a convex shape of the
//! user's own.

mod baked_compound;
mod cloud;
mod compound;
mod convex;
mod form;
mod hull;
mod hull_tree;
mod mass;
mod mesh;
mod posed;
mod slice;
mod solid;
pub(crate) mod stored;

pub use baked_compound::BakedCompound;
pub use cloud::Cloud;
pub use compound::{Compound, Part, PartId};
pub use convex::Support;
pub(crate) use convex::{Convex, Core, Flatness, SUPPORT_SQUARES, farthest};
pub(crate) use form::{Form, Kept, Parts, Pieces, Summary};
pub use hull::Hull;
pub(crate) use hull::Plane;
pub use hull_tree::HullTree;
pub(crate) use hull_tree::{GridHull, HullEntry};
pub use mass::MassProperties;
#[cfg(feature = "alloc")]
pub(crate) use mesh::crossing_step;
pub(crate) use mesh::{Closure, Interior, Winding, validate as validate_triangles};
pub use mesh::{Mesh, PROBE_DIRECTIONS};
pub use posed::Posed;
pub(crate) use posed::{Piece, Placed};
pub(crate) use slice::Slice;
pub use solid::{Solid, SolidKind};

use crate::{Error, HeightField, Pose, Voxels};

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
    /// Balls of one radius around many points.
    Cloud(Cloud<'a>),
    /// A compound that is read in place from a model file.
    BakedCompound(BakedCompound<'a>),
    /// Convex pieces that were fitted around a mesh.
    HullTree(HullTree<'a>),
    /// The cells of a voxel map that are obstacles.
    Voxels(Voxels<'a>),
    /// Terrain, which is solid below its surface.
    HeightField(HeightField<'a>),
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

impl<'a> From<Cloud<'a>> for Shape<'a> {
    fn from(cloud: Cloud<'a>) -> Self {
        Self::Cloud(cloud)
    }
}

impl<'a> From<HullTree<'a>> for Shape<'a> {
    fn from(tree: HullTree<'a>) -> Self {
        Self::HullTree(tree)
    }
}

impl<'a> From<Voxels<'a>> for Shape<'a> {
    fn from(voxels: Voxels<'a>) -> Self {
        Self::Voxels(voxels)
    }
}

impl<'a> From<HeightField<'a>> for Shape<'a> {
    fn from(field: HeightField<'a>) -> Self {
        Self::HeightField(field)
    }
}
