//! A mesh's tree, gathered into nodes of `N` boxes and leaves of `N` triangles.

use alloc::{vec, vec::Vec};
use core::array::from_fn;

use standoff_core::internal::{
    self, Corners, FIRST_LEAF, ITEM, NO_LINK, ROUNDING, SAFE_SQUARES, STEEPEST, WideNode, gather,
    octant,
};
use standoff_core::{Aabb, Axis, Error, Mesh, Ray, Triangle, Vec3};
use wide::f32x4;

use super::triangle::Edges;
use crate::lanes::{Lanes, Vectors};
use crate::threads;

/// Fewer blocks than this are read before a second thread has woken.
const BLOCKS_PER_JOB: usize = 512;

/// What a traversal does next: a kind in the top two bits, and an index. A node's link is a task.
pub(super) type Task = u32;

pub(super) const TRIANGLES: Task = FIRST_LEAF;
pub(super) const INSTANCE: Task = ITEM;
/// The mesh that was entered is done.
pub(super) const LEAVE: Task = INSTANCE | TRIANGLES;
pub(super) const DONE: Task = NO_LINK;
pub(super) const INDEX: Task = TRIANGLES - 1;

/// A ray, prepared for testing boxes.
pub(super) struct Slabs {
    origin: Vec3,
    inverse: Vec3,
    /// For each axis, 1 if the ray enters by the high plane.
    entry_sides: [u8; 3],
}

impl Slabs {
    #[inline(always)]
    pub fn new(ray: &Ray) -> Self {
        let octant = octant(ray.direction()) as u8;
        let inverse = (Vec3::splat(1.0) / ray.direction())
            .max(Vec3::splat(-STEEPEST))
            .min(Vec3::splat(STEEPEST));
        Self {
            origin: ray.origin(),
            inverse,
            entry_sides: [octant & 1, octant >> 1 & 1, octant >> 2],
        }
    }

    /// Core's conservative slab test on `N` boxes: a distance that each is no nearer than, and the
    /// mask of those that are hit.
    #[inline(always)]
    pub fn test<L: Lanes<N>, const N: usize>(
        &self,
        node: &WideNode<N>,
        near: f32,
        reach: f32,
    ) -> (L, L) {
        let (origin, inverse) = (self.origin.to_array(), self.inverse.to_array());
        let (mut entry, mut exit) = (L::splat(near), L::splat(reach));
        for axis in 0..3 {
            let (origin, inverse) = (L::splat(origin[axis]), L::splat(inverse[axis]));
            let side = usize::from(self.entry_sides[axis] & 1);
            entry = ((L::load(&node.planes[2 * axis + side]) - origin) * inverse).greater(entry);
            exit = ((L::load(&node.planes[2 * axis + (side ^ 1)]) - origin) * inverse).lesser(exit);
        }
        let entry = entry * L::splat(1.0 - ROUNDING);
        (entry, entry.at_most(exit))
    }
}

/// Unused lanes repeat the last triangle.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct Block<const N: usize> {
    /// By axis, then by corner.
    pub coordinates: [[[f32; N]; 3]; 3],
    /// One bit for each lane in use.
    pub used: u32,
}

/// What a hit reports of a triangle. Traversal never reads it, so it is kept out of the blocks.
#[derive(Clone, Copy)]
pub(super) struct Face {
    pub normal: Vec3,
    pub triangle: u32,
}

impl<const N: usize> Block<N> {
    #[inline(always)]
    pub fn triangle(&self, lane: usize) -> Triangle {
        let [x, y, z] = &self.coordinates;
        let corner = |corner: usize| Vec3::new(x[corner][lane], y[corner][lane], z[corner][lane]);
        internal::triangle([corner(0), corner(1), corner(2)])
    }

    /// One corner of each triangle.
    #[inline(always)]
    pub fn corner<L: Lanes<N>>(&self, corner: usize) -> Vectors<L> {
        let [x, y, z] = &self.coordinates;
        Vectors { x: L::load(&x[corner]), y: L::load(&y[corner]), z: L::load(&z[corner]) }
    }

    /// The edge functions of each triangle and one ray, which is given as its `Shear` has it.
    #[inline(always)]
    pub fn edges<L: Lanes<N>>(
        &self,
        axes: &[Axis; 3],
        origin: [f32; 3],
        slope: [f32; 2],
    ) -> Edges<L> {
        let along = |axis: usize| &self.coordinates[axes[axis] as usize];
        let (x, y, z, origin) = (along(0), along(1), along(2), Vectors::<L>::splat(origin.into()));
        let corners = [
            Vectors { x: L::load(&x[0]), y: L::load(&y[0]), z: L::load(&z[0]) }.minus(origin),
            Vectors { x: L::load(&x[1]), y: L::load(&y[1]), z: L::load(&z[1]) }.minus(origin),
            Vectors { x: L::load(&x[2]), y: L::load(&y[2]), z: L::load(&z[2]) }.minus(origin),
        ];
        Edges::new(corners, [L::splat(slope[0]), L::splat(slope[1])])
    }

    /// Reads the corners of the triangles that `faces` name, and works out their normals. Returns
    /// the box around them.
    #[inline]
    fn read(
        &mut self,
        (vertices, triangles): (&[Vec3], &[[u32; 3]]),
        faces: &mut [Face; N],
    ) -> Corners {
        let (mut low, mut high) = (f32x4::splat(f32::MAX), f32x4::splat(f32::MIN));
        for first in (0..N).step_by(4) {
            // By corner, then by triangle. Transposing four points gives a register for each axis.
            let mut points = [[f32x4::ZERO; 4]; 3];
            for lane in 0..4 {
                for (corner, vertex) in
                    triangles[faces[first + lane].triangle as usize].into_iter().enumerate()
                {
                    let Vec3 { x, y, z } = vertices[vertex as usize];
                    let point = f32x4::from_array([x, y, z, z]);
                    (points[corner][lane], low, high) =
                        (point, low.lesser(point), high.greater(point));
                }
            }
            let mut corners = [Vectors::splat(Vec3::ZERO); 3];
            for corner in 0..3 {
                let [x, y, z, _] = f32x4::transpose(points[corner]);
                for (axis, lanes) in [x, y, z].into_iter().enumerate() {
                    self.coordinates[axis][corner][first..][..4].copy_from_slice(lanes.as_array());
                }
                corners[corner] = Vectors { x, y, z };
            }
            let [a, b, c] = corners;
            // Core's normals, four at a time unless a triangle's size is extreme.
            let cross = b.minus(a).cross(c.minus(a));
            let squared = cross.dot(cross);
            let length = squared.sqrt();
            let normals =
                f32x4::transpose([cross.x / length, cross.y / length, cross.z / length, squared]);
            for (lane, normal) in (first..).zip(normals) {
                let [x, y, z, squared] = normal.to_array();
                faces[lane].normal = match SAFE_SQUARES.contains(&squared) {
                    true => Vec3::new(x, y, z),
                    false => self.normal(lane),
                };
            }
        }
        Corners([low.to_array(), high.to_array()])
    }

    #[cold]
    fn normal(&self, lane: usize) -> Vec3 {
        self.triangle(lane).normal().unwrap_or(Vec3::Z)
    }
}

#[derive(Clone)]
pub(super) struct Tree<const N: usize> {
    /// `DONE` if there are no triangles.
    pub root: Task,
    /// Each comes before its children.
    pub nodes: Vec<WideNode<N>>,
    pub blocks: Vec<Block<N>>,
    /// One for each lane of each block.
    pub faces: Vec<Face>,
    /// The most nodes on the way to a block.
    pub depth: usize,
    /// The mesh's box.
    pub bounds: Aabb,
    pub is_solid: bool,
}

impl<const N: usize> Tree<N> {
    pub fn new(mesh: &Mesh) -> Result<Self, Error> {
        // Leaves come out about three quarters full.
        let mut leaves = Vec::with_capacity(mesh.triangles().len() * 3 / (2 * N) + 1);
        let (binary, mut nodes) = (internal::mesh_nodes(mesh)?, vec![]);
        let leaf = |subtree| {
            leaves.push(subtree);
            TRIANGLES | (leaves.len() - 1) as u32
        };
        let tree = gather(&binary, N as u32, (&mut nodes, &mut vec![]), leaf);
        let data = (mesh.vertices(), mesh.triangles());
        let (blocks, faces) = threads::unzip(leaves.len(), BLOCKS_PER_JOB, |leaf| {
            let (mut items, mut count) = ([0; N], 0);
            for node in leaves[leaf] {
                items[count % N] = node.item().unwrap_or_default();
                count += usize::from(node.item().is_some());
            }
            let mut block = Block { coordinates: [[[0.0; N]; 3]; 3], used: (1 << count) - 1 };
            let mut faces: [Face; N] =
                from_fn(|lane| Face { normal: Vec3::Z, triangle: items[lane.min(count - 1)] });
            block.read(data, &mut faces);
            (block, faces)
        });
        Ok(Self {
            root: tree.root,
            nodes,
            blocks,
            faces: faces.into_flattened(),
            depth: tree.depth,
            bounds: internal::mesh_bounds(mesh),
            is_solid: mesh.is_solid(),
        })
    }

    /// Fits the tree to a mesh that has the same triangles over other vertices.
    pub fn refit(&mut self, mesh: &Mesh) {
        let data = (mesh.vertices(), mesh.triangles());
        let leaves = self.blocks.iter_mut().zip(self.faces.as_chunks_mut().0);
        let of_blocks: Vec<_> =
            leaves.map(|(block, faces)| block.read(data, faces).padded()).collect();
        let mut of_nodes = vec![Corners::EMPTY; self.nodes.len()];
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            let mut whole = Corners::EMPTY;
            for lane in 0..N {
                let child = node.children[lane];
                let boxes = if child < TRIANGLES { &of_nodes } else { &of_blocks };
                let bounds = *boxes.get((child & INDEX) as usize).unwrap_or(&Corners::EMPTY);
                node.set_bounds(lane, &bounds.aabb());
                whole = whole.union(bounds);
            }
            of_nodes[index] = whole;
        }
        (self.bounds, self.is_solid) = (internal::mesh_bounds(mesh), mesh.is_solid());
    }

    /// Whether the mesh is solid, and its box holds `point`.
    #[inline(always)]
    pub fn may_contain(&self, point: Vec3) -> bool {
        self.is_solid && self.bounds.touches(&internal::aabb(point, point))
    }
}

/// Asks for what `task` will read. In a large mesh, waiting for it is most of the cost.
#[inline(always)]
pub(super) fn prefetch<L: Lanes<N>, const N: usize>(
    nodes: &[WideNode<N>],
    blocks: &[Block<N>],
    task: Task,
) {
    /// A mesh with no more bytes of triangles than this stays in the second-level cache.
    const CACHED_BYTES: usize = 1 << 20;
    if size_of_val(blocks) > CACHED_BYTES {
        let index = (task & INDEX) as usize * usize::from(task < INSTANCE);
        let (node, block) =
            (nodes.as_ptr().wrapping_add(index), blocks.as_ptr().wrapping_add(index));
        L::prefetch(core::hint::select_unpredictable(task < TRIANGLES, node.cast(), block));
    }
}
