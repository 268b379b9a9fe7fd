//! Shapes as a model file stores them, and reading them in place.
//!
//! The manual's page on the model file describes every record here. Reading checks only that an index
//! is within the file; `model::check` checks everything else once, when the file is opened.

use bytemuck::{Pod, Zeroable};

use super::{BakedCompound, Cloud, Hull, HullTree, Interior, Mesh, Shape, Slice, Solid, SolidKind};
use crate::digest::Digest;
use crate::grid::heights::index::Sides;
use crate::grid::voxels::Lattice;
use crate::separation::Piecewise;
use crate::{Aabb, HeightField, Pose, Quat, Vec3, Voxels};

/// Where a list lies in the file.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct List {
    /// In 32-bit words from the start of the file.
    pub start: u32,
    /// The number of items.
    pub len: u32,
}

/// The values of [`ShapeRecord::kind`].
pub(crate) mod kind {
    pub const SPHERE: u32 = 1;
    pub const CAPSULE: u32 = 2;
    pub const CUBOID: u32 = 3;
    pub const CYLINDER: u32 = 4;
    pub const CONE: u32 = 5;
    pub const ELLIPSOID: u32 = 6;
    pub const WEDGE: u32 = 7;
    pub const TORUS: u32 = 8;
    pub const HULL: u32 = 9;
    pub const MESH: u32 = 10;
    pub const CLOUD: u32 = 11;
    pub const COMPOUND: u32 = 12;
    pub const HULL_TREE: u32 = 13;
    pub const VOXELS: u32 = 14;
    pub const HEIGHT_FIELD: u32 = 15;
}

/// One use of a shape. Many uses can share one hull, mesh, cloud or compound.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShapeRecord {
    pub kind: u32,
    /// A solid's dimensions, a mesh's scale, how a tree of hulls is mirrored, or whether a map has walls.
    pub size: Vec3,
    /// For a shape that is not a solid, the word at which its own record starts.
    pub data: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HullRecord {
    pub bounds: [Vec3; 2],
    /// See `Hull::most_tried`.
    pub most_tried: u32,
    pub vertices: List,
    pub table: List,
    pub triangles: List,
    pub planes: List,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MeshRecord {
    pub vertices: List,
    pub triangles: List,
    pub nodes: List,
    pub order: List,
    pub senses: List,
    /// Zero for a mesh that is not solid.
    pub common_sense: i16,
    pub has_volume: u16,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CloudRecord {
    pub points: List,
    pub nodes: List,
    pub radius: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HullTreeRecord {
    pub nodes: List,
    pub hulls: List,
    pub vertices: List,
    pub step: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CompoundRecord {
    pub parts: List,
    pub nodes: List,
    /// See `Summary::size`.
    pub size: f32,
}

/// A voxel map or a height field.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GridRecord {
    pub kind: u32,
    /// The cells along each axis. A height field has 1 along Z.
    pub sides: [u32; 3],
    /// The lowest corner.
    pub origin: Vec3,
    /// A cell's size along X and Y.
    pub spacing: [f32; 2],
    pub words: List,
    pub heights: List,
}

/// Reads a grid from a file. Only a file that has one carries this pointer.
#[derive(Clone, Copy)]
pub(crate) struct GridReader(for<'a> fn(File<'a>, &ShapeRecord) -> Option<Shape<'a>>);

impl GridReader {
    pub const READER: Self = Self(|file, record| file.grid(record));
}

/// A shape with a pose: a part of a compound, or what a body has.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PartRecord {
    pub position: Vec3,
    pub rotation: [f32; 4],
    pub shape: ShapeRecord,
}

impl PartRecord {
    pub fn pose(&self) -> Pose {
        Pose { position: self.position, rotation: Quat::from_unit(self.rotation) }
    }
}

/// The words of a model file.
#[derive(Clone, Copy)]
pub(crate) struct File<'a> {
    pub words: &'a [u32],
    /// `None` if every shape in the file is convex, so that firmware need not link the solver.
    pub piecewise: Option<Piecewise>,
    /// `None` if the file has no grid, for the same reason.
    pub grids: Option<GridReader>,
}

impl<'a> File<'a> {
    #[inline(always)]
    pub fn list<T: Pod>(self, List { start, len }: List) -> Option<&'a [T]> {
        let bytes: &[u8] = bytemuck::must_cast_slice(self.words.get(start as usize..)?);
        bytemuck::try_cast_slice(bytes.get(..(len as usize).checked_mul(size_of::<T>())?)?).ok()
    }

    #[inline(always)]
    pub fn record<T: Pod>(self, start: u32) -> Option<&'a T> {
        self.list(List { start, len: 1 })?.first()
    }

    #[inline(always)]
    fn slice<T: Pod>(self, list: List) -> Option<Slice<'a, T>> {
        self.list(list).map(Slice::Borrowed)
    }

    /// A file is known by its checksum and its length, which are among its first words.
    pub fn digest(self, digest: &mut Digest) {
        digest.words(self.words.first_chunk::<5>().map_or(&[][..], |header| header));
    }

    /// The digest of the shape whose data start with this list.
    fn digest_at(self, list: List) -> [u32; 2] {
        let mut digest = Digest::EMPTY;
        self.digest(&mut digest);
        digest.words(&[list]);
        digest.summary()
    }

    /// The shape that `record` describes. It borrows the file's data.
    #[inline]
    pub fn shape(self, record: &ShapeRecord) -> Option<Shape<'a>> {
        let size @ Vec3 { x, y, z } = record.size;
        let solid = match record.kind {
            kind::SPHERE => SolidKind::Sphere { radius: x },
            kind::CAPSULE => SolidKind::Capsule { radius: x, half_height: y },
            kind::CUBOID => SolidKind::Cuboid { half_extents: size },
            kind::CYLINDER => SolidKind::Cylinder { radius: x, half_height: y },
            kind::CONE => SolidKind::Cone { radius: x, half_height: y },
            kind::ELLIPSOID => SolidKind::Ellipsoid { radii: size },
            kind::WEDGE => SolidKind::Wedge { width: x, height: y, depth: z },
            kind::TORUS => SolidKind::Torus { major_radius: x, minor_radius: y },
            kind::HULL => return Some(Shape::Hull(self.hull(self.record(record.data)?)?)),
            kind::MESH => return Some(Shape::Mesh(self.mesh(self.record(record.data)?, size)?)),
            kind::CLOUD => return Some(Shape::Cloud(self.cloud(self.record(record.data)?)?)),
            kind::HULL_TREE => {
                return Some(self.hull_tree(self.record(record.data)?, size)?.into());
            }
            kind::COMPOUND => {
                return Some(Shape::BakedCompound(BakedCompound::new(
                    self,
                    self.record(record.data)?,
                )?));
            }
            _ => return self.grids?.0(self, record),
        };
        Some(Shape::Solid(Solid(solid)))
    }

    fn grid(self, used: &ShapeRecord) -> Option<Shape<'a>> {
        let record: &GridRecord =
            self.record(used.data).filter(|it: &&GridRecord| it.kind == used.kind)?;
        let (words, digest) = (self.slice(record.words)?, self.digest_at(record.words));
        Some(match record.kind {
            kind::VOXELS => {
                let lattice = Lattice::new(record.origin, record.spacing[0], record.sides).ok()?;
                Voxels { is_walled: used.size.x != 0.0, ..Voxels::new(words, lattice, digest) }
                    .into()
            }
            kind::HEIGHT_FIELD => Shape::HeightField(HeightField {
                heights: self.slice(record.heights)?,
                words,
                sides: Sides([record.sides[0].try_into().ok()?, record.sides[1].try_into().ok()?]),
                spacing: record.spacing,
                floor: record.origin.z,
                digest,
                as_grid: HeightField::AS_GRID,
            }),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn hull(self, record: &HullRecord) -> Option<Hull<'a>> {
        let [min, max] = record.bounds;
        let mut hull = Hull::stored(
            self.list(record.vertices)?,
            self.list(record.table)?,
            Aabb { min, max },
            record.most_tried,
        );
        // A robot's hulls have no faces, and they are read for every pair that is solved.
        if record.triangles.len > 0 {
            (hull.triangles, hull.planes) =
                (self.slice(record.triangles)?, self.slice(record.planes)?);
        }
        Some(hull)
    }

    pub fn mesh(self, record: &MeshRecord, scale: Vec3) -> Option<Mesh<'a>> {
        let (vertices, triangles) = (self.slice(record.vertices)?, self.slice(record.triangles)?);
        let mut mesh =
            Mesh::from_parts(vertices, triangles, self.slice(record.nodes)?, self.piecewise?);
        (mesh.order, mesh.scale) = (self.list(record.order)?, scale);
        if record.common_sense != 0 {
            mesh.interior = Some(Interior {
                senses: self.slice(record.senses)?,
                common_sense: i8::try_from(record.common_sense).ok()?,
                has_volume: record.has_volume != 0,
            });
        }
        Some(mesh)
    }

    pub fn hull_tree(self, record: &HullTreeRecord, mirror: Vec3) -> Option<HullTree<'a>> {
        Some(HullTree {
            piecewise: self.piecewise?,
            nodes: self.slice(record.nodes)?,
            hulls: self.slice(record.hulls)?,
            vertices: self.slice(record.vertices)?,
            step: record.step,
            mirror,
        })
    }

    pub fn cloud(self, record: &CloudRecord) -> Option<Cloud<'a>> {
        let (points, nodes) = (self.slice(record.points)?, self.slice(record.nodes)?);
        let (radius, digest) = (record.radius, self.digest_at(record.points));
        Some(Cloud { points, nodes, radius, digest, piecewise: self.piecewise? })
    }
}

/// Only the length: a file may have millions of words.
impl core::fmt::Debug for File<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "[{} bytes]", size_of_val(self.words))
    }
}
