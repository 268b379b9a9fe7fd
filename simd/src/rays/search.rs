//! One point or one ray against a mesh's wide tree, for core's queries about surfaces.

use core::marker::PhantomData;

use standoff_core::internal::{
    MAX_DEPTH, MeshId, MeshSearch, PointProbe, ScalarSearch, Shear, is_closer,
};
use standoff_core::{Mesh, Ray};

use super::scene::WideScene;
use super::tree::{DONE, INDEX, Slabs, TRIANGLES, Task};
use super::triangle::Edges;
use crate::lanes::{IN_ORDER, Lanes, Vectors, set_bits};

/// All but one child of each node on the way wait, and there is room for a register above them.
const STACK: usize = 8 * MAX_DEPTH;

/// The searches of one thread. Call them from within `L::run`.
pub(super) struct WideSearch<'s, 'a, L, const N: usize> {
    scene: &'s WideScene<'a, N>,
    tasks: [Task; STACK],
    /// The least that each waiting task may cost.
    costs: [f32; STACK],
    lanes: PhantomData<L>,
}

impl<'s, 'a, L: Lanes<N>, const N: usize> WideSearch<'s, 'a, L, N> {
    pub fn new(scene: &'s WideScene<'a, N>) -> Self {
        Self { scene, tasks: [DONE; STACK], costs: [0.0; STACK], lanes: PhantomData }
    }

    /// Puts the children that `mask` chooses on the stack from `len` on, and counts them.
    #[inline(always)]
    fn push(&mut self, len: usize, mask: L, children: (&[Task; N], L)) -> usize {
        let room = "the stack has room for the deepest path and a register more";
        let tasks = self.tasks[len..].first_chunk_mut().expect(room);
        mask.pack(IN_ORDER, children, (tasks, self.costs[len..].first_chunk_mut().expect(room)))
    }
}

impl<L: Lanes<N>, const N: usize> MeshSearch for WideSearch<'_, '_, L, N> {
    #[inline(always)]
    fn along(&mut self, id: MeshId, mesh: &Mesh, ray: &Ray, mut visit: impl FnMut(u32)) {
        let Some(tree) = self.scene.tree(id) else {
            return ScalarSearch.along(id, mesh, ray, visit);
        };
        let (slabs, shear) = (Slabs::new(ray), Shear::new(ray));
        self.tasks[0] = tree.root;
        let mut len = usize::from(tree.root != DONE);
        while len > 0 {
            len -= 1;
            let task = self.tasks[len];
            if let Some(node) = tree.nodes.get(task as usize) {
                let (entry, hit) = slabs.test::<L, N>(node, ray.near(), ray.reach());
                len += self.push(len, hit, (&node.children, entry));
                continue;
            }
            let (index, block) = ((task & INDEX) as usize, &tree.blocks[(task & INDEX) as usize]);
            let edges: Edges<L> =
                block.edges(&shear.axes, shear.origin, [shear.slope[0], shear.slope[1]]);
            for lane in set_bits(edges.agreeing() & block.used) {
                visit(tree.faces[index * N + lane].triangle);
            }
        }
    }

    #[inline(always)]
    fn nearest(&mut self, id: MeshId, mesh: &Mesh, probe: &PointProbe, limit: f32) -> Option<u32> {
        let Some(tree) = self.scene.tree(id) else {
            return ScalarSearch.nearest(id, mesh, probe, limit);
        };
        let (point, stretch) =
            (Vectors::<L>::splat(probe.stored), Vectors::<L>::splat(probe.stretch));
        let (mut best, mut task, mut len) = ((limit, u32::MAX), tree.root, 0);
        while task != DONE {
            if task < TRIANGLES {
                let node = &tree.nodes[task as usize];
                let [low_x, high_x, low_y, high_y, low_z, high_z] = &node.planes;
                let gaps = Vectors {
                    x: gap(point.x, low_x, high_x),
                    y: gap(point.y, low_y, high_y),
                    z: gap(point.z, low_z, high_z),
                };
                let gaps = gaps.scaled(stretch);
                let costs = gaps.dot(gaps);
                let (least, within) = (costs.least(), costs.at_most(L::splat(best.0)));
                if within.bits() != 0 {
                    // The nearest child is next, and the others wait.
                    let lane = costs.at_most(least).bits().trailing_zeros() as usize % N;
                    let others = within & L::sharing(&const { lane_bits() }, !(1 << lane));
                    len += self.push(len, others, (&node.children, costs));
                    task = node.children[lane];
                    continue;
                }
            } else {
                let (index, block) =
                    ((task & INDEX) as usize, &tree.blocks[(task & INDEX) as usize]);
                let squares = squared_distances([
                    block.corner(0).minus(point).scaled(stretch),
                    block.corner(1).minus(point).scaled(stretch),
                    block.corner(2).minus(point).scaled(stretch),
                ]);
                let least = squares.lesser(L::splat(best.0)).least();
                for lane in set_bits(squares.at_most(least).bits() & block.used) {
                    let found = (least.store()[0], tree.faces[index * N + lane].triangle);
                    best = if is_closer(found, best) { found } else { best };
                }
            }
            task = DONE;
            while len > 0 && task == DONE {
                len -= 1;
                task = if self.costs[len] <= best.0 { self.tasks[len] } else { DONE };
            }
        }
        (best.1 != u32::MAX).then_some(best.1)
    }

    #[inline(always)]
    fn roots(&self, mut squares: [f32; 8]) -> [f32; 8] {
        for lanes in squares.as_chunks_mut::<N>().0 {
            *lanes = L::load(lanes).root().store();
        }
        squares
    }
}

/// Each lane's own bit.
const fn lane_bits<const N: usize>() -> [u32; N] {
    let (mut bits, mut lane) = ([0; N], 0);
    while lane < N {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
}

/// How far a coordinate is outside each slab. It is infinitely far from an unused lane.
#[inline(always)]
fn gap<L: Lanes<N>, const N: usize>(at: L, low: &[f32; N], high: &[f32; N]) -> L {
    let (low, high) = (L::load(low), L::load(high));
    high.below(low)
        .choose(L::splat(f32::INFINITY), (low - at).greater(at - high).greater(L::splat(0.0)))
}

/// Each triangle's squared distance from the origin. This is core's `nearest_to_origin`, lane for
/// lane, and `core/src/separation/mesh_point.rs` derives it.
#[inline(always)]
fn squared_distances<L: Lanes<N>, const N: usize>([p, q, r]: [Vectors<L>; 3]) -> L {
    let (zero, one) = (L::splat(0.0), L::splat(1.0));
    let [pq, qr, rp] = [q.minus(p), r.minus(q), p.minus(r)];
    let [pq, qr, rp] = [pq.dot(pq), qr.dot(qr), rp.dot(rp)];
    let (first, second) = (qr.at_most(pq) & rp.at_most(pq), rp.at_most(qr));
    let a = p.or(first, q.or(second, r));
    let b = q.or(first, r.or(second, p));
    let c = r.or(first, p.or(second, q));
    let (base, squared) = (b.minus(a), first.choose(pq, second.choose(qr, rp)));
    let (s, k) = ((zero - a.dot(base)) / squared, c.minus(a).dot(base) / squared);
    let (height, on_base) = (c.minus(a).minus(base.times(k)), a.plus(base.times(s)));
    let t = (zero - on_base.dot(height)) / height.dot(height);

    let is_above = zero.below(t);
    let is_over_face = is_above & (t * k).at_most(s) & s.at_most(one - t * (one - k));
    let start = a.or(s.below(k), b).or(is_above, a);
    let edge = c.or(is_above, b).minus(start);
    let share = ((zero - start.dot(edge)) / edge.dot(edge)).greater(zero).lesser(one);
    let nearest = on_base.plus(height.times(t)).or(is_over_face, start.plus(edge.times(share)));
    nearest.dot(nearest)
}
