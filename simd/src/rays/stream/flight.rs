//! A ray in flight, and its steps through a tree.

use alloc::{vec, vec::Vec};
use core::hint::select_unpredictable;

use standoff_core::internal::{ROUNDING, STEEPEST, Shear, Want, WideNode};
use standoff_core::{Axis, Ray, Vec3};

use crate::lanes::{IN_ORDER, Lanes, Vectors};
use crate::rays::answer::NOTHING;
use crate::rays::tree::{Block, DONE, INDEX, Task};

/// One of a box's two planes on an axis, as its offset in a node of eight lanes. With only these two
/// values, a plane is found with no arithmetic and no check.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Plane {
    Low = 0,
    High = 8,
}

/// What follows from the way that a ray runs.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Heading {
    /// For each axis, the plane by which it enters a box and the one by which it leaves.
    planes: [[Plane; 2]; 3],
    octant: u8,
    /// Those of its `Shear`.
    axes: [Axis; 3],
}

/// By the octant, plus eight times the depth axis.
static HEADINGS: [Heading; 32] = {
    use Axis::{X, Y, Z};
    let forwards = Heading { planes: [[Plane::Low, Plane::High]; 3], octant: 0, axes: Axis::ALL };
    let (mut headings, mut index) = ([forwards; 32], 0);
    while index < 24 * 3 {
        let (code, axis) = (index / 3, index % 3);
        headings[code].octant = code as u8 % 8;
        headings[code].axes = [[Y, Z, X], [Z, X, Y], [X, Y, Z]][code / 8];
        if code >> axis & 1 == 1 {
            headings[code].planes[axis] = [Plane::High, Plane::Low];
        }
        index += 1;
    }
    headings
};

/// A ray in the frame of the tree that it is in.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Flight<'s, const N: usize> {
    aim: Aim,
    pub nodes: &'s [WideNode<N>],
    pub blocks: &'s [Block<N>],
    pub task: Task,
    /// Where the ray's stack ends in `Stacks`.
    pub top: u32,
    /// The best hit in the mesh that the ray is in.
    pub face: u32,
    /// That mesh's instance, or `NOTHING` in the scene's tree.
    pub instance: u32,
    heading: Heading,
}

/// A ray, prepared for one tree.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Aim {
    /// The origin, minus the inverse of the direction, the near limit and the reach.
    slabs: [f32; 8],
    /// The origin and the slope of its `Shear`. Then, as bits, its octant plus eight times its depth
    /// axis, and its place in the batch.
    shear: [f32; 8],
}

/// The origins, the directions and the two limits of some rays.
#[inline(always)]
pub(super) fn load_rays<L: Lanes<N>, const N: usize>(
    rays: [&Ray; N],
) -> (Vectors<L>, Vectors<L>, [L; 2]) {
    let mut rows = [[0.0; 8]; N];
    for (row, ray) in rows.iter_mut().zip(rays) {
        let (from, to) = (ray.origin(), ray.direction());
        *row = [from.x, from.y, from.z, ray.near(), to.x, to.y, to.z, ray.reach()];
    }
    let [x, y, z, near, to_x, to_y, to_z, reach] = L::from_rows(&rows);
    (Vectors { x, y, z }, Vectors { x: to_x, y: to_y, z: to_z }, [near, reach])
}

#[inline(always)]
pub(super) fn in_frame<L: Lanes<N>, const N: usize>(
    [x, y, z]: [Vectors<L>; 3],
    outer: Vectors<L>,
) -> Vectors<L> {
    Vectors { x: x.dot(outer), y: y.dot(outer), z: z.dot(outer) }
}

/// Prepares rays for boxes and for triangles, as core's `RayProbe` and `Shear` do.
#[inline(always)]
pub(super) fn aims<L: Lanes<N>, const N: usize>(
    origin: Vectors<L>,
    direction: Vectors<L>,
    [near, reach]: [L; 2],
    numbers: L,
) -> [Aim; N] {
    let bit = |bits: u32| f32::from_bits(bits);
    let ([x, y, z], zero) = ([direction.x, direction.y, direction.z], L::splat(0.0));
    let (mut inverses, mut octant) = ([x, y, z], zero);
    for (axis, inverse) in inverses.iter_mut().enumerate() {
        *inverse =
            (L::splat(-1.0) / *inverse).greater(L::splat(-STEEPEST)).lesser(L::splat(STEEPEST));
        octant = octant | (zero.below(*inverse) & L::splat(bit(1 << axis)));
    }
    let [size_x, size_y, size_z] = [x.magnitude(), y.magnitude(), z.magnitude()];
    let (is_x, is_y) = (size_y.greater(size_z).at_most(size_x), size_z.at_most(size_y));
    let axis = is_x.choose(zero, is_y.choose(L::splat(bit(8)), L::splat(bit(16))));
    let (from, to) = (depth_last(origin, [is_x, is_y]), depth_last(direction, [is_x, is_y]));
    let slope = [to.x / to.z, to.y / to.z, L::splat(1.0) / to.z];
    let [x, y, z] = inverses;
    let slabs = L::into_rows([origin.x, origin.y, origin.z, x, y, z, near, reach]);
    let shears = L::into_rows([
        from.x,
        from.y,
        from.z,
        slope[0],
        slope[1],
        slope[2],
        octant | axis,
        numbers,
    ]);
    let mut aims = [Aim::default(); N];
    for lane in 0..N {
        aims[lane] = Aim { slabs: slabs[lane], shear: shears[lane] };
    }
    aims
}

/// Turns the axes round so that X is last where the first mask is set, and else Y where the second is.
#[inline(always)]
fn depth_last<L: Lanes<N>, const N: usize>(vector: Vectors<L>, [is_x, is_y]: [L; 2]) -> Vectors<L> {
    let Vectors { x, y, z } = vector;
    Vectors { x: y, y: z, z: x }.or(is_x, Vectors { x: z, y: x, z: y }.or(is_y, vector))
}

impl<const N: usize> Flight<'_, N> {
    pub const IDLE: Self = Self {
        aim: Aim { slabs: [0.0; 8], shear: [0.0; 8] },
        nodes: &[],
        blocks: &[],
        task: DONE,
        top: 0,
        face: NOTHING,
        instance: NOTHING,
        heading: HEADINGS[0],
    };

    #[inline(always)]
    pub fn aim(&mut self, aim: &Aim) {
        (self.aim, self.heading) = (*aim, HEADINGS[aim.shear[6].to_bits() as usize % 32]);
    }

    /// The ray's place in its batch.
    #[inline(always)]
    pub fn ray(&self) -> u32 {
        self.aim.shear[7].to_bits()
    }

    #[inline(always)]
    pub fn set_ray(&mut self, place: u32) {
        self.aim.shear[7] = f32::from_bits(place);
    }

    #[inline(always)]
    pub fn origin(&self) -> Vec3 {
        Vec3::new(self.aim.slabs[0], self.aim.slabs[1], self.aim.slabs[2])
    }

    #[inline(always)]
    fn near(&self) -> f32 {
        self.aim.slabs[6]
    }

    #[inline(always)]
    pub fn reach(&self) -> f32 {
        self.aim.slabs[7]
    }

    #[inline(always)]
    pub fn set_reach(&mut self, reach: f32) {
        self.aim.slabs[7] = reach;
    }

    /// Core's conservative slab test on the boxes of the ray's node: a distance that each is no nearer
    /// than, and the mask of those that are hit.
    #[inline(always)]
    pub fn test_boxes<L: Lanes<N>>(&self) -> [L; 2] {
        let planes = self.nodes[self.task as usize].planes.as_flattened();
        let mut span = [L::splat(self.near()), L::splat(self.reach())];
        for axis in 0..3 {
            let (origin, inverse) =
                (L::splat(self.aim.slabs[axis]), L::splat(self.aim.slabs[3 + axis]));
            let plane = |side: usize| {
                let first = 2 * N * axis + self.heading.planes[axis][side] as usize / (8 / N);
                planes[first..].first_chunk().expect("a node has two planes on each axis")
            };
            let (entry, exit) = (plane(0), plane(1));
            span[0] = ((origin - L::load(entry)) * inverse).greater(span[0]);
            span[1] = ((origin - L::load(exit)) * inverse).lesser(span[1]);
        }
        let entry = span[0] * L::splat(1.0 - ROUNDING);
        [entry, entry.at_most(span[1])]
    }

    /// Puts the children that were hit on the stack, the nearest on top.
    #[inline(always)]
    pub fn push_children<L: Lanes<N>>(
        &mut self,
        [entry, hit]: [L; 2],
        stacks: &mut Stacks,
        want: Want,
    ) {
        let (node, window) = (&self.nodes[self.task as usize], stacks.window(self.top));
        // Where any hit will do, the nearest first gains less than ordering costs.
        self.top += if want == Want::Any {
            L::pack_bits(hit.bits(), node.children, window.0)
        } else {
            hit.pack(
                node.orders[usize::from(self.heading.octant) % 8],
                (&node.children, entry),
                window,
            )
        } as u32;
    }

    /// A bit for each triangle of the ray's block that its line may pass through.
    #[inline(always)]
    pub fn test_edges<L: Lanes<N>>(&self) -> u32 {
        let (block, shear) = (self.block(), &self.aim.shear);
        let edges = block.edges::<L>(
            &self.heading.axes,
            [shear[0], shear[1], shear[2]],
            [shear[3], shear[4]],
        );
        edges.agreeing() & block.used
    }

    #[inline(always)]
    fn block(&self) -> &Block<N> {
        &self.blocks[(self.task & INDEX) as usize]
    }

    /// Writes the corners of one triangle of the block, on the ray's axes, to one lane of `corners`.
    #[inline(always)]
    pub fn fetch(&self, lane: usize, (corners, to): (&mut [[[f32; N]; 3]; 3], usize)) {
        let block = self.block();
        for (index, corner) in corners.iter_mut().enumerate() {
            for (axis, lanes) in corner.iter_mut().enumerate() {
                lanes[to] = block.coordinates[self.heading.axes[axis] as usize][index][lane];
            }
        }
    }

    /// The origin and the slope of its `Shear`, and two other numbers.
    #[inline(always)]
    pub fn shear(&self) -> [f32; 8] {
        self.aim.shear
    }

    /// Core's test of one triangle of the block.
    #[cold]
    pub fn settle(&self, lane: usize) -> f32 {
        let [x, y, z, across, up, per_depth, ..] = self.aim.shear;
        let shear =
            Shear { axes: self.heading.axes, origin: [x, y, z], slope: [across, up, per_depth] };
        shear.distance(&self.block().triangle(lane)).unwrap_or(f32::INFINITY)
    }

    /// Keeps a hit on one triangle of the block if it is the nearest, and says whether it is.
    #[inline(always)]
    pub fn offer(&mut self, lane: usize, distance: f32) -> bool {
        // Numbers that are not negative are in the order of their bits, and the rest come after them.
        // A choice between floats would be compiled to a branch.
        let [near, reach] = [self.near(), self.reach()].map(|limit| limit.abs().to_bits());
        let distance = (distance + 0.0).to_bits();
        let (hit, face) = (
            (near <= distance) & (distance <= reach),
            (self.task & INDEX) * N as u32 + lane as u32,
        );
        self.face = select_unpredictable(hit, face, self.face);
        self.set_reach(f32::from_bits(
            select_unpredictable(near <= distance, distance, reach).min(reach),
        ));
        hit
    }

    /// Drops what is out of reach among the top `N` tasks. Deeper ones each cost an empty step.
    #[inline(always)]
    pub fn prune<L: Lanes<N>>(&mut self, reach: L, stacks: &mut Stacks) {
        let start = self.top - N as u32;
        let window = stacks.window(start);
        let (tasks, entries) = (*window.0, L::load(window.1));
        self.top = start + entries.at_most(reach).pack(IN_ORDER, (&tasks, entries), window) as u32;
    }

    #[inline(always)]
    pub fn push(&mut self, task: Task, stacks: &mut Stacks) {
        (stacks.tasks[self.top as usize], stacks.entries[self.top as usize]) = (task, 0.0);
        self.top += 1;
    }

    /// Takes up the next task.
    #[inline(always)]
    pub fn pop(&mut self, stacks: &Stacks) -> Task {
        self.top -= 1;
        self.task = stacks.tasks[self.top as usize];
        self.task
    }
}

/// The memory of the `Stacks`.
pub(super) struct StackRoom(Vec<Task>, Vec<f32>);

impl StackRoom {
    pub fn new(len: usize) -> Self {
        Self(vec![DONE; len], vec![0.0; len])
    }

    #[inline(always)]
    pub fn stacks(&mut self) -> Stacks<'_> {
        // With one length, the two share their bounds checks.
        Stacks { entries: &mut self.1[..self.0.len()], tasks: &mut self.0 }
    }
}

/// Every ray's waiting tasks, and a distance that each is no nearer than.
pub(super) struct Stacks<'r> {
    tasks: &'r mut [Task],
    entries: &'r mut [f32],
}

impl Stacks<'_> {
    #[inline(always)]
    fn window<const N: usize>(&mut self, start: u32) -> (&mut [Task; N], &mut [f32; N]) {
        let range = start as usize..start as usize + N;
        let room = "each stack has room for the deepest path and a register more";
        (
            (&mut self.tasks[range.clone()]).try_into().expect(room),
            (&mut self.entries[range]).try_into().expect(room),
        )
    }
}
