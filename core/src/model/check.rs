//! Checks everything in a model file that a query will trust. A right checksum shows only that the
//! file is as it was written, and not who wrote it.

use core::cell::Cell;

use bytemuck::Pod;

use super::Model;
use super::check_grid::check_grids;
use super::check_hull_tree::check_hull_tree;
use super::check_robot::check_robot;
use super::layout::{BodyRecord, name};
use crate::bvh::{Node, Tree};
use crate::shape::stored::{
    CloudRecord, CompoundRecord, GridRecord, HullRecord, HullTreeRecord, List, MeshRecord,
    PartRecord, ShapeRecord, kind,
};
use crate::shape::{BakedCompound, Closure, Form, Winding, validate_triangles};
use crate::{Aabb, Mesh, Part, Pose, Quat, Shape, Solid, Vec3};

/// `Some` if the file is sound.
pub(super) fn check(model: &Model) -> Option<()> {
    let (header, file) = (model.header, model.file);
    let check = Check { model, unclaimed: Cell::new(size_of_val(file.words)) };
    require(check.claim::<u8>(header.names)?.len() == model.names().len())?;
    check.claim(header.hulls)?.iter().try_for_each(|hull| check.hull(hull))?;
    check.claim(header.meshes)?.iter().try_for_each(|mesh| check.mesh(mesh))?;
    check.claim(header.clouds)?.iter().try_for_each(|cloud| check.cloud(cloud))?;
    check.claim(header.hull_trees)?.iter().try_for_each(|tree| check_hull_tree(&check, tree))?;
    check_grids(&check)?;
    check.claim(header.compounds)?.iter().try_for_each(|compound| check.compound(compound))?;
    match model.scene_record() {
        Some(scene) => check.scene(check.claim(scene.bodies)?, check.claim(scene.nodes)?),
        None => check_robot(&check),
    }
}

pub(super) fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

pub(super) struct Check<'c, 'a> {
    pub model: &'c Model<'a>,
    /// The bytes that no list has claimed yet. Without this, many records could name one long list,
    /// and a small file would take very long to check.
    unclaimed: Cell<usize>,
}

impl<'a> Check<'_, 'a> {
    pub fn claim<T: Pod>(&self, list: List) -> Option<&'a [T]> {
        let items = self.model.file.list(list)?;
        self.unclaimed.set(self.unclaimed.get().checked_sub(size_of_val(items))?);
        Some(items)
    }

    /// The shape of a record, if it is a valid solid or names an entry of one of the header's lists.
    pub fn shape(&self, record: &ShapeRecord) -> Option<Shape<'a>> {
        let header = self.model.header;
        let shape = self.model.file.shape(record)?;
        require(match record.kind {
            kind::HULL => is_entry::<HullRecord>(header.hulls, record.data),
            kind::MESH => is_entry::<MeshRecord>(header.meshes, record.data),
            kind::CLOUD => is_entry::<CloudRecord>(header.clouds, record.data),
            kind::COMPOUND => is_entry::<CompoundRecord>(header.compounds, record.data),
            kind::VOXELS | kind::HEIGHT_FIELD => {
                is_entry::<GridRecord>(header.grids(self.model.file.words), record.data)
            }
            kind::HULL_TREE => {
                is_entry::<HullTreeRecord>(header.hull_trees, record.data)
                    && record.size.abs() == Vec3::splat(1.0)
            }
            _ => matches!(&shape, Shape::Solid(solid) if Solid::new(solid.kind()).is_ok()),
        })?;
        if let Shape::Mesh(mesh) = &shape {
            mesh.clone().scaled(Mesh::UNSCALED).ok()?;
        }
        Some(shape)
    }

    fn hull(&self, record: &HullRecord) -> Option<()> {
        self.claim::<Vec3>(record.vertices)?;
        self.claim::<u16>(record.table)?;
        self.claim::<[u32; 3]>(record.triangles)?;
        self.claim::<crate::shape::Plane>(record.planes)?;
        let hull = self.model.file.hull(record)?;
        require(hull.has_sound_vertices() && hull.has_sound_faces())
    }

    fn mesh(&self, record: &MeshRecord) -> Option<()> {
        let triangles = self.claim(record.triangles)?;
        validate_triangles(self.claim(record.vertices)?, triangles).ok()?;
        self.claim::<Node>(record.nodes)?;
        require(self.claim::<u32>(record.order)?.len() == triangles.len())?;
        let senses = self.claim::<i8>(record.senses)?;
        require(senses.is_empty() || senses.len() == triangles.len())?;
        require(
            senses.iter().all(|sense| (-Mesh::BURIED..=Mesh::BURIED).contains(sense))
                && (-1..=Mesh::BURIED.into()).contains(&record.common_sense),
        )?;

        let mesh = self.model.file.mesh(record, Mesh::UNSCALED)?;
        require(mesh.tree().is_sound(|triangle| mesh.stored_bounds(triangle)))?;
        let Some(interior) = &mesh.interior else { return Some(()) };
        let mut closure = Closure::default();
        for (index, triangle) in mesh.stored_triangles() {
            closure.add(&triangle, interior.sense(index));
        }
        require(closure.winding() == Ok(Winding::Consistent))
    }

    fn cloud(&self, record: &CloudRecord) -> Option<()> {
        require(self.claim::<Vec3>(record.points)?.iter().all(|point| point.is_finite()))?;
        self.claim::<Node>(record.nodes)?;
        crate::error::size(record.radius).ok()?;
        let cloud = self.model.file.cloud(record)?;
        require(cloud.tree().is_sound(|point| cloud.ball_bounds(point)))
    }

    fn compound(&self, record: &CompoundRecord) -> Option<()> {
        self.claim::<Node>(record.nodes)?;
        let mut size = None;
        for part in self.claim(record.parts)? {
            let part = self.part(part)?;
            let form = part.shape.form();
            require(!matches!(form, Form::Parts(_)))?;
            size = Some(crate::math::max(form.size(), size.unwrap_or(0.0)));
        }
        let compound = BakedCompound::new(self.model.file, record)?;
        require(
            size == Some(record.size)
                && compound.tree().is_sound(|item| Some(compound.part(item)?.bounds())),
        )
    }

    fn part(&self, record: &PartRecord) -> Option<Part<'a>> {
        // A constructor leaves a unit quaternion as it is.
        let pose = Pose::new(record.position, Quat::try_from(record.rotation).ok()?).ok()?;
        require(pose == record.pose())?;
        Some(Part { shape: self.shape(&record.shape)?, pose })
    }

    fn scene(&self, bodies: &[BodyRecord], nodes: &[Node]) -> Option<()> {
        let bounds = |body: &BodyRecord| Aabb::new(body.bounds[0], body.bounds[1]).ok();
        // Finding the names checks all their text, so it is done once.
        let names = self.model.names();
        for body in bodies {
            let part = self.part(&body.part)?;
            require(bounds(body)?.contains(&part.shape.at(part.pose).aabb()))?;
            name(names, body.name)?;
            require(body.environment as usize <= crate::Environment::MAX_COUNT)?;
        }
        require(Tree::new(nodes, bodies.len()).is_sound(|item| bounds(bodies.get(item as usize)?)))
    }
}

/// Whether one of the `T`s of `list` starts at this word.
fn is_entry<T>(list: List, word: u32) -> bool {
    let stride = size_of::<T>() as u32 / 4;
    word.checked_sub(list.start)
        .is_some_and(|offset| offset % stride == 0 && offset / stride < list.len)
}
