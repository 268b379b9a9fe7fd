//! What the importer needs to read and write scene files and model files.

pub use crate::model::owned::ShapeCopier;
pub use crate::model::write::{Origin, seal, write_robot, write_scene};
pub use crate::robot::model::TightPair;

use alloc::vec::Vec;

use crate::baked::v1;
use crate::model::Model;
use crate::robot::{LinkId, Robot};
use crate::{Hull, Part, Shape};

/// A collider of any shape at `place`, which is laid out as in `baked::v1`.
pub fn collider(shape: Shape, place: [[f32; 3]; 4]) -> v1::Collider {
    v1::Collider { shape, place: v1::sphere(place, 1.0).place }
}

/// The same robot with these tight pairs, which must be in the order of their links.
pub fn with_tight_pairs<'a>(robot: Robot<'a>, tight_pairs: &'a [TightPair]) -> Robot<'a> {
    Robot { tight_pairs, ..robot }
}

/// The bytes that a hull takes in a robot's model file.
pub fn hull_bytes(hull: &Hull) -> usize {
    let lists = size_of_val(hull.vertices()) + size_of_val(&*hull.table).next_multiple_of(4);
    size_of::<crate::shape::stored::HullRecord>() + lists
}

/// A link's shapes, posed in the link's own frame. None of them is a compound.
pub fn link_parts<'a>(robot: &Robot<'a>, link: LinkId) -> Option<Vec<Part<'a>>> {
    let (link, mut parts) = (robot.links.get(link.index())?, Vec::new());
    for index in link.colliders[0]..link.colliders[1] {
        let mut read = None;
        let (shape, place) = robot.colliders.get(index.into(), &mut read)?;
        let pose = link.place.local(place).pose();
        match shape.cloned_parts() {
            Some(own) => {
                parts.extend(own.into_iter().map(|part| Part { pose: pose * part.pose, ..part }))
            }
            None => parts.push(Part::new(shape.clone(), pose)),
        }
    }
    Some(parts)
}

/// A model file that has been opened before, and so need not be checked again.
pub fn reopen(words: &[u32]) -> Option<Model<'_>> {
    Model::unchecked(words)
}

/// The point that was subtracted from a scene's coordinates before it was baked.
pub fn origin(model: &Model) -> Origin {
    model.header.origin
}

/// The name of the robot in a model file.
pub fn robot_name<'a>(model: &Model<'a>) -> Option<&'a str> {
    model.robot_name()
}

/// The same mesh, but its `vertices` and `triangles` come with the scale applied, as programs expect
/// of a mesh from a scene file. They are copied only if those are called.
#[cfg(target_has_atomic = "ptr")]
pub fn showing_scaled_vertices(mesh: crate::Mesh) -> crate::Mesh {
    mesh.showing_scaled_vertices()
}
