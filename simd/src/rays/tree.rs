//! Core's binary trees, gathered into nodes of `N` boxes and leaves of `N` triangles.

use alloc::{vec, vec::Vec};

use standoff_core::internal::{self, SAFE_SQUARES, collapse};
use standoff_core::{Mesh, Triangle, Vec3};

use wide::f32x4;

use crate::lanes::{Lanes, Vectors};

/// What a traversal does next: a kind in the top two bits, and an index.
pub(super) type Task = u32;

pub(super) const NODE: Task = 0;
pub(super) const TRIANGLES: Task = 1 << 30;
pub(super) const INSTANCE: Task = 2 << 30;
/// The mesh that was entered is done.
pub(super) const LEAVE: Task = 3 << 30;
pub(super) const DONE: Task = u32::MAX;
pub(super) const INDEX: Task = TRIANGLES - 1;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Node<const N: usize> {
    /// The low and the high plane on X, then on Y and Z. An unused lane is inside out.
    pub planes: [[f32; N]; 6],
    pub children: [Task; N],
    /// For each octant of directions, the lanes from farthest to nearest. Looking the order up is
    /// cheaper than sorting (Fuetterling et al., "Accelerated Single Ray Tracing for Wide Vector
    /// Units", 2017).
    pub orders: [u32; 8],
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

    /// Core's normals, four at a time unless a triangle's size is extreme.
    fn normals(&self) -> impl Iterator<Item = Vec3> {
        (0..N).step_by(4).flat_map(|first| {
            let four = |lanes: &[f32; N]| {
                f32x4::from_array(core::array::from_fn(|lane| lanes[first + lane]))
            };
            let [x, y, z] = &self.coordinates;
            let [a, b, c] = [0, 1, 2].map(|corner| Vectors {
                x: four(&x[corner]),
                y: four(&y[corner]),
                z: four(&z[corner]),
            });
            let (u, v) = (b.minus(a), c.minus(a));
            let cross = Vectors {
                x: u.y * v.z - u.z * v.y,
                y: u.z * v.x - u.x * v.z,
                z: u.x * v.y - u.y * v.x,
            };
            let squared = cross.dot(cross);
            let [x, y, z] =
                [cross.x, cross.y, cross.z].map(|part| (part / squared.sqrt()).to_array());
            [0, 1, 2, 3].map(|lane| match SAFE_SQUARES.contains(&squared.as_array()[lane]) {
                true => Vec3::new(x[lane], y[lane], z[lane]),
                false => self.triangle(first + lane).normal().unwrap_or(Vec3::Z),
            })
        })
    }
}

pub(super) struct Tree<const N: usize> {
    pub root: Option<Task>,
    pub nodes: Vec<Node<N>>,
    pub blocks: Vec<Block<N>>,
    /// One for each lane of each block.
    pub faces: Vec<Face>,
    /// The most tasks that a traversal can have waiting.
    pub most_waiting: usize,
}

impl<const N: usize> Tree<N> {
    pub fn over_instances(binary: &[standoff_core::Node]) -> Self {
        Self::gather(binary, 1, |leaves| INSTANCE | leaves[0].item().unwrap_or_default())
    }

    pub fn over_triangles(mesh: &Mesh) -> Result<Self, standoff_core::Error> {
        let binary = &*internal::mesh_nodes(mesh)?;
        // Leaves come out about three quarters full.
        let mut blocks = Vec::with_capacity(mesh.triangles().len() * 3 / (2 * N) + 1);
        let mut faces = Vec::with_capacity(N * blocks.capacity());
        let (vertices, triangles) = (mesh.vertices(), mesh.triangles());
        let tree = Self::gather(binary, N as u32, |subtree| {
            let (mut items, mut count) = ([0; N], 0);
            for node in subtree {
                items[count % N] = node.item().unwrap_or_default();
                count += usize::from(node.item().is_some());
            }
            let mut block = Block { coordinates: [[[0.0; N]; 3]; 3], used: (1 << count) - 1 };
            for lane in 0..N {
                let corners = triangles[items[lane.min(count - 1)] as usize]
                    .map(|vertex| vertices[vertex as usize]);
                for (index, corner) in corners.into_iter().enumerate() {
                    let [x, y, z] = &mut block.coordinates;
                    Vec3 { x: x[index][lane], y: y[index][lane], z: z[index][lane] } = corner;
                }
            }
            faces.extend(
                (0..N)
                    .zip(block.normals())
                    .map(|(lane, normal)| Face { normal, triangle: items[lane] }),
            );
            blocks.push(block);
            TRIANGLES | (blocks.len() - 1) as u32
        });
        Ok(Self { blocks, faces, ..tree })
    }

    /// `leaf` turns the binary nodes of a subtree of up to `leaf_size` items into a task.
    fn gather(
        binary: &[standoff_core::Node],
        leaf_size: u32,
        mut leaf: impl FnMut(&[standoff_core::Node]) -> Task,
    ) -> Self {
        let unused = Node {
            planes: [f32::MAX, f32::MIN, f32::MAX, f32::MIN, f32::MAX, f32::MIN]
                .map(|plane| [plane; N]),
            children: [DONE; N],
            orders: [0; 8],
        };
        let mut tree = Self {
            root: None,
            nodes: Vec::new(),
            blocks: Vec::new(),
            faces: Vec::new(),
            most_waiting: 1,
        };
        let mut unfilled = vec![];
        let mut task_for =
            |place: u32, waiting: usize, nodes: &mut Vec<Node<N>>, unfilled: &mut Vec<_>| {
                let count = binary[place as usize].count();
                if count <= leaf_size {
                    return leaf(
                        &binary[place as usize..][..standoff_core::Node::needed(count as usize)],
                    );
                }
                unfilled.push((nodes.len(), place, waiting));
                nodes.push(unused);
                NODE | (nodes.len() - 1) as u32
            };
        if !binary.is_empty() {
            tree.root = Some(task_for(0, 0, &mut tree.nodes, &mut unfilled));
        }
        while let Some((index, place, waiting)) = unfilled.pop() {
            let (mut places, len) = collapse::<N>(binary, place, leaf_size);
            places[..len].sort_unstable();
            tree.most_waiting = tree.most_waiting.max(waiting + len);
            // The unused lanes follow the used ones in every order.
            let spare = (len..N).fold(0, |order, lane| order | (lane as u32) << (4 * lane));
            let mut node = Node {
                orders: orders(binary, place, &places[..len], 0).map(|order| order | spare),
                ..unused
            };
            for (lane, &child) in places[..len].iter().enumerate() {
                let bounds = binary[child as usize].bounds();
                let (low, high) = (bounds.min(), bounds.max());
                for (planes, plane) in
                    node.planes.iter_mut().zip([low.x, high.x, low.y, high.y, low.z, high.z])
                {
                    planes[lane] = plane;
                }
                node.children[lane] =
                    task_for(child, waiting + len - 1, &mut tree.nodes, &mut unfilled);
            }
            tree.nodes[index] = node;
        }
        tree
    }
}

/// For each octant, the far-to-near order of the sorted `places` below `place`, numbered from
/// `first_lane`. Each fork is ordered along the axis on which its two boxes differ most.
fn orders(binary: &[standoff_core::Node], place: u32, places: &[u32], first_lane: u32) -> [u32; 8] {
    if places.len() == 1 {
        return [first_lane; 8];
    }
    let (first, second) = (place + 1, place + 2 * binary[place as usize + 1].count());
    let (in_first, in_second) = places.split_at(places.partition_point(|&other| other < second));
    let a = orders(binary, first, in_first, first_lane);
    let b = orders(binary, second, in_second, first_lane + in_first.len() as u32);
    let apart = (binary[second as usize].bounds().center()
        - binary[first as usize].bounds().center())
    .to_array();
    let axis = (1..3)
        .fold(0, |best, axis| if apart[axis].abs() > apart[best].abs() { axis } else { best });
    core::array::from_fn(|octant| {
        let first_is_nearer = (octant >> axis & 1 == 1) == (apart[axis] < 0.0);
        if first_is_nearer {
            b[octant] | a[octant] << (4 * in_second.len())
        } else {
            a[octant] | b[octant] << (4 * in_first.len())
        }
    })
}

/// One bit for each axis along which `direction` runs backwards.
#[inline(always)]
pub(super) fn octant(direction: Vec3) -> usize {
    let backwards = |coordinate: f32| usize::from(coordinate.is_sign_negative());
    backwards(direction.x) | backwards(direction.y) << 1 | backwards(direction.z) << 2
}

/// Asks for what `task` will read. In a large mesh, waiting for it is most of the cost.
#[inline(always)]
pub(super) fn prefetch<L: Lanes<N>, const N: usize>(
    nodes: &[Node<N>],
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
