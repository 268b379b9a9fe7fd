//! Shapes into scene JSON.

use std::io::{self, Write};

use standoff_core::{Layers, Pose, Quat, Shape, SolidKind, Vec3};

use super::keys::Keys;
use super::{SceneFile, VERSION};

pub(super) fn scene(scene: &SceneFile, mut out: impl Write) -> io::Result<()> {
    write!(out, "{{\"version\": {VERSION}, \"bodies\": [")?;
    for (handle, body) in scene.world().bodies() {
        let name = scene.name(handle).map(Into::into);
        let layers = (body.layers() != Layers::DEFAULT).then_some(body.layers().bits());
        out.write_all(if handle.index() == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(
            &mut out,
            &Keys { name, layers, ..keys(body.shape(), body.pose())? },
        )?;
    }
    writeln!(out, "\n]}}")
}

fn keys(shape: &Shape, pose: Pose) -> io::Result<Keys<f32>> {
    let arrays = |points: &[Vec3]| Some(points.iter().map(|point| point.to_array()).collect());
    let unwritable = || {
        io::Error::new(
            io::ErrorKind::InvalidInput,
            "a scene file cannot hold a voxel map or a custom shape",
        )
    };
    let mut keys = Keys {
        position: (pose.position() != Vec3::ZERO).then(|| pose.position().into()),
        rotation: (pose.rotation() != Quat::IDENTITY).then(|| pose.rotation().into()),
        ..Keys::default()
    };
    macro_rules! put {
        ($shape:literal, $($key:ident),*) => {{
            $(keys.$key = Some($key.into());)*
            $shape
        }};
    }
    let name = match shape {
        Shape::Solid(solid) => match solid.kind() {
            SolidKind::Sphere { radius } => put!("sphere", radius),
            SolidKind::Capsule { radius, half_height } => put!("capsule", radius, half_height),
            SolidKind::Cylinder { radius, half_height } => put!("cylinder", radius, half_height),
            SolidKind::Cone { radius, half_height } => put!("cone", radius, half_height),
            SolidKind::Cuboid { half_extents } => put!("box", half_extents),
            SolidKind::Ellipsoid { radii } => put!("ellipsoid", radii),
            SolidKind::Wedge { width, height, depth } => put!("wedge", width, height, depth),
            SolidKind::Torus { major_radius, minor_radius } => {
                put!("torus", major_radius, minor_radius)
            }
            _ => return Err(unwritable()),
        },
        Shape::Hull(hull) => {
            keys.points = arrays(hull.vertices());
            "hull"
        }
        Shape::Compound(compound) => {
            let parts = compound.parts().iter().map(|part| self::keys(part.shape(), part.pose()));
            keys.parts = Some(parts.collect::<Result<_, _>>()?);
            "compound"
        }
        Shape::BakedCompound(compound) => {
            let parts = compound.parts().map(|part| self::keys(part.shape(), part.pose()));
            keys.parts = Some(parts.collect::<Result<_, _>>()?);
            "compound"
        }
        Shape::Cloud(cloud) => {
            (keys.points, keys.radius) = (arrays(cloud.points()), Some(cloud.radius()));
            "cloud"
        }
        Shape::HeightField(field) => {
            let rows = field.heights().chunks(field.columns());
            (keys.heights, keys.spacing) =
                (Some(rows.map(Vec::from).collect()), Some(field.spacing()));
            let cells =
                (0..field.rows() - 1).flat_map(|y| (0..field.columns() - 1).map(move |x| [x, y]));
            let holes: Vec<_> = cells.filter(|&[x, y]| field.triangles(x, y).is_none()).collect();
            keys.holes = (!holes.is_empty()).then_some(holes);
            "height_field"
        }
        Shape::Mesh(mesh) => {
            let (scale, triangles) = (mesh.scale(), mesh.triangles().iter());
            // A mirror image is wound the other way, so that its outside stays outside.
            let is_mirrored =
                scale.to_array().iter().filter(|factor| **factor < 0.0).count() % 2 == 1;
            let wound = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
            keys.vertices = Some(mesh.vertices().iter().map(|&at| (at * scale).into()).collect());
            keys.triangles = Some(triangles.map(wound).collect());
            keys.solid = mesh.is_solid().then_some(true);
            "mesh"
        }
        _ => return Err(unwritable()),
    };
    Ok(Keys { shape: name.into(), ..keys })
}
