//! Writes the shapes of a model file, each once however many bodies or links share it.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use bytemuck::{Pod, Zeroable};

use super::layout::Header;
use super::write::Words;
use crate::bvh::{self, LONGEST_RUN, Node};
use crate::shape::stored::{
    CloudRecord, CompoundRecord, GridRecord, HullRecord, HullTreeRecord, List, MeshRecord,
    PartRecord, ShapeRecord, kind,
};
use crate::{
    Cloud, Error, HeightField, Hull, HullTree, Mesh, Part, Pose, Shape, SolidKind, Vec3, Voxels,
};

/// A mesh's leaves are made as short as this allows: its vertices, triangles and tree together.
const BYTES_PER_TRIANGLE: usize = 36;

/// Tells shared data apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    kind: u32,
    address: usize,
    len: usize,
    /// A hull with and without faces can share its vertices, and a hollow and a solid mesh their tree.
    is_filled: bool,
}

/// The key of a shape that has data of its own.
pub(super) fn key(shape: &Shape) -> Result<Option<Key>, Error> {
    fn at<T>(kind: u32, data: &[T], is_filled: bool) -> Option<Key> {
        Some(Key { kind, address: data.as_ptr().addr(), len: data.len(), is_filled })
    }
    Ok(match shape {
        Shape::Solid(_) => None,
        Shape::Hull(hull) => at(kind::HULL, hull.vertices(), !hull.triangles.is_empty()),
        Shape::Mesh(mesh) => at(kind::MESH, &mesh.nodes, mesh.is_solid()),
        Shape::Cloud(cloud) => at(kind::CLOUD, cloud.tree().nodes, true),
        Shape::HullTree(tree) => at(kind::HULL_TREE, &tree.nodes, true),
        Shape::Voxels(voxels) => at(kind::VOXELS, &voxels.words, true),
        // A clone that has been edited has an index of its own, even if it still shares its heights.
        Shape::HeightField(field) => at(kind::HEIGHT_FIELD, &field.words, true),
        Shape::Compound(compound) => at(kind::COMPOUND, compound.parts(), true),
        Shape::BakedCompound(compound) => at(kind::COMPOUND, compound.tree().nodes, true),
        Shape::Custom(_) => return Err(Error::CannotStore),
    })
}

/// The shapes that have been written.
pub(super) struct Shapes {
    /// Only its lists of shapes are filled in.
    pub header: Header,
    pub grids: List,
    /// The word at which each shape's record starts.
    starts: BTreeMap<Key, u32>,
}

/// The records of one kind that wait to be written as one list.
type Waiting<T> = Vec<(Key, T)>;

impl Shapes {
    pub fn write<'s, 'a: 's>(
        shapes: impl Iterator<Item = &'s Shape<'a>>,
        words: &mut Words,
    ) -> Result<Self, Error> {
        let mut written =
            Self { header: Header::zeroed(), grids: List::default(), starts: BTreeMap::new() };
        let (mut hulls, mut meshes, mut clouds, mut hull_trees, mut compounds) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut grids = Vec::new();
        for shape in shapes {
            let mut waiting = alloc::vec![shape.clone()];
            while let Some(shape) = waiting.pop() {
                let Some(key) = key(&shape)?.filter(|key| written.starts.insert(*key, 0).is_none())
                else {
                    continue;
                };
                match &shape {
                    Shape::Hull(hull) => hulls.push((key, write_hull(hull, words)?)),
                    Shape::Mesh(mesh) => meshes.push((key, write_mesh(mesh, words)?)),
                    Shape::Cloud(cloud) => clouds.push((key, write_cloud(cloud, words)?)),
                    Shape::HullTree(tree) => hull_trees.push((key, write_hull_tree(tree, words)?)),
                    Shape::Voxels(voxels) => grids.push((key, write_voxels(voxels, words)?)),
                    Shape::HeightField(field) => {
                        grids.push((key, write_height_field(field, words)?))
                    }
                    Shape::Compound(_) | Shape::BakedCompound(_) => {
                        let parts = shape.cloned_parts().unwrap_or_default();
                        waiting.extend(parts.iter().rev().map(|part| part.shape.clone()));
                        compounds.push((key, (parts, shape.form().size())));
                    }
                    Shape::Solid(_) | Shape::Custom(_) => {}
                }
            }
        }
        written.header.hulls = written.add(hulls, words)?;
        written.header.meshes = written.add(meshes, words)?;
        written.header.clouds = written.add(clouds, words)?;
        written.header.hull_trees = written.add(hull_trees, words)?;
        written.grids = written.add(grids, words)?;
        // A compound's parts name the records above, so it comes last.
        let compounds = compounds
            .iter()
            .map(|(key, (parts, size))| Ok((*key, written.write_compound(parts, *size, words)?)))
            .collect::<Result<_, Error>>()?;
        written.header.compounds = written.add(compounds, words)?;
        Ok(written)
    }

    pub fn part(&self, shape: &Shape, pose: Pose) -> Result<PartRecord, Error> {
        Ok(PartRecord {
            position: pose.position,
            rotation: pose.rotation.to_array(),
            shape: self.record(shape)?,
        })
    }

    pub fn record(&self, shape: &Shape) -> Result<ShapeRecord, Error> {
        if let Shape::Solid(solid) = shape {
            return Ok(solid_record(solid.kind()));
        }
        let key = key(shape)?.ok_or(Error::CannotStore)?;
        let size = match shape {
            Shape::Mesh(mesh) => mesh.scale,
            Shape::HullTree(tree) => tree.mirror,
            Shape::Voxels(voxels) if voxels.is_walled => Vec3::X,
            _ => Vec3::ZERO,
        };
        Ok(ShapeRecord {
            kind: key.kind,
            size,
            data: *self.starts.get(&key).ok_or(Error::CannotStore)?,
        })
    }

    fn add<T: Pod>(&mut self, waiting: Waiting<T>, words: &mut Words) -> Result<List, Error> {
        let (keys, records): (Vec<_>, Vec<_>) = waiting.into_iter().unzip();
        let list = words.add(&records)?;
        self.starts.extend(keys.into_iter().zip((list.start..).step_by(size_of::<T>() / 4)));
        Ok(list)
    }

    fn write_compound(
        &self,
        parts: &[Part],
        size: f32,
        words: &mut Words,
    ) -> Result<CompoundRecord, Error> {
        let records = parts
            .iter()
            .map(|part| self.part(&part.shape, part.pose))
            .collect::<Result<Vec<_>, _>>()?;
        let nodes = bvh::build_owned(parts.iter().map(Part::bounds))?;
        Ok(CompoundRecord { parts: words.add(&records)?, nodes: words.add(&nodes)?, size })
    }
}

fn solid_record(solid: SolidKind) -> ShapeRecord {
    let (kind, size) = match solid {
        SolidKind::Sphere { radius } => (kind::SPHERE, [radius, 0.0, 0.0]),
        SolidKind::Capsule { radius, half_height } => (kind::CAPSULE, [radius, half_height, 0.0]),
        SolidKind::Cuboid { half_extents } => (kind::CUBOID, half_extents.to_array()),
        SolidKind::Cylinder { radius, half_height } => (kind::CYLINDER, [radius, half_height, 0.0]),
        SolidKind::Cone { radius, half_height } => (kind::CONE, [radius, half_height, 0.0]),
        SolidKind::Ellipsoid { radii } => (kind::ELLIPSOID, radii.to_array()),
        SolidKind::Wedge { width, height, depth } => (kind::WEDGE, [width, height, depth]),
        SolidKind::Torus { major_radius, minor_radius } => {
            (kind::TORUS, [major_radius, minor_radius, 0.0])
        }
    };
    ShapeRecord { kind, size: size.into(), data: 0 }
}

fn write_hull(hull: &Hull, words: &mut Words) -> Result<HullRecord, Error> {
    // Faces that opening could not confirm are left out. Rays then use the vertices alone.
    let hull = if hull.has_sound_faces() { hull.clone() } else { hull.without_faces() };
    Ok(HullRecord {
        bounds: [hull.bounds.min, hull.bounds.max],
        most_tried: hull.most_tried,
        vertices: words.add(hull.vertices())?,
        table: words.add(&hull.table)?,
        triangles: words.add(&hull.triangles)?,
        planes: words.add(&hull.planes)?,
    })
}

fn write_mesh(mesh: &Mesh, words: &mut Words) -> Result<MeshRecord, Error> {
    let senses = mesh.interior.as_ref().map_or(&[][..], |interior| &interior.senses);
    let count = mesh.triangles.len();
    let taken = size_of::<MeshRecord>()
        + size_of_val(&*mesh.vertices)
        + size_of_val(&*mesh.triangles)
        + size_of_val(senses)
        + count * size_of::<u32>();
    let room = (BYTES_PER_TRIANGLE * count).saturating_sub(taken) / size_of::<Node>();
    let full = mesh.full_tree()?;
    let longest = (1..LONGEST_RUN)
        .find(|&longest| bvh::gathered_len(&full, longest) <= room)
        .unwrap_or(LONGEST_RUN);
    let (nodes, order) = bvh::gather_runs(&full, longest)?;
    Ok(MeshRecord {
        vertices: words.add(&mesh.vertices)?,
        triangles: words.add(&mesh.triangles)?,
        nodes: words.add(&nodes)?,
        order: words.add(&order)?,
        senses: words.add(senses)?,
        common_sense: mesh.interior.as_ref().map_or(0, |interior| interior.common_sense.into()),
        has_volume: mesh.interior.as_ref().is_some_and(|interior| interior.has_volume).into(),
    })
}

fn write_cloud(cloud: &Cloud, words: &mut Words) -> Result<CloudRecord, Error> {
    Ok(CloudRecord {
        points: words.add(cloud.points())?,
        nodes: words.add(cloud.tree().nodes)?,
        radius: cloud.radius(),
    })
}

fn write_hull_tree(tree: &HullTree, words: &mut Words) -> Result<HullTreeRecord, Error> {
    Ok(HullTreeRecord {
        nodes: words.add(&tree.nodes)?,
        hulls: words.add(&tree.hulls)?,
        vertices: words.add(&tree.vertices)?,
        step: tree.step,
    })
}

fn write_voxels(voxels: &Voxels, words: &mut Words) -> Result<GridRecord, Error> {
    Ok(GridRecord {
        kind: kind::VOXELS,
        sides: voxels.lattice.sides.cells(),
        origin: voxels.lattice.origin,
        spacing: [voxels.lattice.cell; 2],
        words: words.add(&voxels.words)?,
        heights: List::default(),
    })
}

fn write_height_field(field: &HeightField, words: &mut Words) -> Result<GridRecord, Error> {
    let [columns, rows] = field.sides.cells();
    Ok(GridRecord {
        kind: kind::HEIGHT_FIELD,
        sides: [columns, rows, 1],
        origin: Vec3::new(0.0, 0.0, field.floor),
        spacing: field.spacing,
        words: words.add(&field.words)?,
        heights: words.add(&field.heights)?,
    })
}
