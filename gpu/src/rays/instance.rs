//! An instance as the shaders read it.

use standoff_core::bulk::BulkError;
use standoff_core::internal::Instance;
use standoff_core::internal::grids::GridData;
use standoff_core::{Aabb, Error, Shape, SolidKind, Vec3};

use super::meshes::Meshes;
use super::nodes::{NONE, Word};
use crate::error::device_error;

/// The kind, layers, body and root; three axes, each ending with a coordinate of the origin; a
/// solid's size or the high corner of a mesh or a grid, ending with the part; and its low corner.
pub(super) const INSTANCE_WORDS: usize = 6;

/// Within this, no difference or sum of coordinates in the shaders can overflow.
const MAX_COORDINATE: f32 = 1e37;

macro_rules! kinds {
    ($($kind:ident $name:literal,)*) => {
        /// What an instance is. The solids come before `HollowMesh`, and what follows it is filled.
        #[derive(Clone, Copy)]
        pub(super) enum Kind { $($kind,)* }

        /// Each kind, and what the shaders call its number.
        pub(super) const KINDS: &[(Kind, &str)] = &[$((Kind::$kind, $name),)*];
    };
}

kinds! {
    Ellipsoid "ELLIPSOID",
    Cuboid "CUBOID",
    Cylinder "CYLINDER",
    Capsule "CAPSULE",
    Cone "CONE",
    Wedge "WEDGE",
    Torus "TORUS",
    HollowMesh "HOLLOW_MESH",
    SolidMesh "SOLID_MESH",
    Hull "HULL",
    Voxels "VOXELS",
    HeightField "HEIGHT_FIELD",
}

/// The record of an instance. One that rays do not see is in no tree that they walk, and is blank.
pub(super) fn record(
    instance: &Instance,
    meshes: &Meshes,
) -> Result<[Word; INSTANCE_WORDS], BulkError> {
    let mesh = instance.mesh.and_then(|mesh| meshes.get(mesh));
    let (kind, root, size, low) = match (&instance.shape, mesh) {
        _ if !instance.pickable => (Kind::HollowMesh, NONE, Vec3::ZERO, Vec3::ZERO),
        (Shape::Solid(solid), _) => {
            let (kind, size) = describe(solid.kind())?;
            (kind, NONE, size, Vec3::ZERO)
        }
        (shape, Some(mesh)) => {
            check_range(&mesh.bounds)?;
            (mesh_kind(shape), mesh.root, mesh.bounds.max(), mesh.bounds.min())
        }
        (shape, None) if let Some(grid) = GridData::of(shape) => {
            let kind = if grid.heights.is_empty() { Kind::Voxels } else { Kind::HeightField };
            (kind, meshes.grids.start(&grid), grid.bounds.max(), grid.bounds.min())
        }
        (Shape::Hull(_), None) => return Err(Error::Degenerate.into()),
        _ => return Err(BulkError::CustomShape),
    };
    let word = |v: Vec3, last: u32| [v.x.to_bits(), v.y.to_bits(), v.z.to_bits(), last];
    let ([x, y, z], origin) = (instance.frame.axes, instance.frame.origin);
    Ok([
        [kind as u32, instance.layers.bits(), instance.body.index() as u32, root],
        word(x, origin.x.to_bits()),
        word(y, origin.y.to_bits()),
        word(z, origin.z.to_bits()),
        word(size, instance.part.map_or(0, |part| part.index() as u32)),
        word(low, 0),
    ])
}

/// Whether the instance with this record has an inside.
pub(super) fn is_filled(record: &[Word; INSTANCE_WORDS]) -> bool {
    record[0][0] != Kind::HollowMesh as u32
}

pub(super) fn check_range(bounds: &Aabb) -> Result<(), BulkError> {
    if bounds.max().max(-bounds.min()).max_element() <= MAX_COORDINATE {
        Ok(())
    } else {
        Err(device_error(format_args!("the scene has a coordinate beyond {MAX_COORDINATE:e}")))
    }
}

fn mesh_kind(shape: &Shape) -> Kind {
    let Shape::Mesh(mesh) = shape else { return Kind::Hull };
    if mesh.is_solid() { Kind::SolidMesh } else { Kind::HollowMesh }
}

fn describe(solid: SolidKind) -> Result<(Kind, Vec3), BulkError> {
    let round = |radius, half_height| Vec3::new(radius, half_height, radius);
    Ok(match solid {
        SolidKind::Sphere { radius } => (Kind::Ellipsoid, Vec3::splat(radius)),
        SolidKind::Ellipsoid { radii } => (Kind::Ellipsoid, radii),
        SolidKind::Cuboid { half_extents } => (Kind::Cuboid, half_extents),
        SolidKind::Cylinder { radius, half_height } => (Kind::Cylinder, round(radius, half_height)),
        SolidKind::Capsule { radius, half_height } => (Kind::Capsule, round(radius, half_height)),
        SolidKind::Cone { radius, half_height } => (Kind::Cone, round(radius, half_height)),
        SolidKind::Wedge { width, height, depth } => {
            (Kind::Wedge, Vec3::new(width, height, depth) * 0.5)
        }
        SolidKind::Torus { major_radius, minor_radius } => {
            (Kind::Torus, round(major_radius, minor_radius))
        }
        _ => return Err(BulkError::CustomShape),
    })
}
