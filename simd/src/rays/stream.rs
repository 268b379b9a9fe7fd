//! Traces rays that have nothing in common, many at a time.
//!
//! One ray alone keeps the CPU waiting: each step needs the last one's result, and whether a node or
//! a leaf comes next cannot be predicted. So many rays are in flight at once, sorted into queues by
//! what each must do next. A step has no branch that depends on the data, and the steps of different
//! rays overlap.

use alloc::{vec, vec::Vec};
use core::array::from_fn;
use core::hint::select_unpredictable;
use core::marker::PhantomData;

use standoff_core::{Ray, Shape};
use standoff_core::internal::{Shear, Sight, Surface, Want, WideNode};

use super::answer::{Answer, Found, NO_SURFACE, NOTHING};
use super::scene::WideScene;
use super::terrain::{Group, Walker};
use super::tree::{Block, DONE, Face, INDEX, INSTANCE, LEAVE, Slabs, TRIANGLES, Task, prefetch};
use crate::lanes::{IN_ORDER, Lanes, set_bits};

/// Enough rays to hide the ends of the loops, and few enough to stay in the first-level cache.
const IN_FLIGHT: usize = 64;

/// A ray in flight, in the frame of the tree that it is in.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Flight<'s, const N: usize> {
    nodes: &'s [WideNode<N>],
    slabs: Slabs,
    near: f32,
    reach: f32,
    task: Task,
    /// Where the ray's stack ends in `Stacks`.
    top: u32,
    /// The best hit in the mesh that the ray is in.
    face: u32,
    blocks: &'s [Block<N>],
    faces: &'s [Face],
    shear: Shear,
    instance: u32,
    ray: u32,
}

/// Every ray's waiting tasks, and a distance that each is no nearer than.
struct Stacks {
    tasks: Vec<Task>,
    entries: Vec<f32>,
    each: usize,
}

#[derive(Clone, Copy)]
struct Queue {
    /// With room for a register of the widest lanes past the end.
    members: [u32; IN_FLIGHT + 8],
    len: usize,
}

/// The flights that are at a node, at a block of triangles, or anywhere else.
struct Queues([Queue; 3]);

pub(super) struct Stream<'s, 'a, L, const N: usize> {
    scene: &'s WideScene<'a, N>,
    flights: [Flight<'s, N>; IN_FLIGHT],
    found: [Found; IN_FLIGHT],
    surfaces: [Surface; IN_FLIGHT],
    stacks: Stacks,
    /// Each height field that a ray has met, with that ray.
    over_fields: Vec<(u32, u32)>,
    walker: Walker<'s, 'a, N>,
    lanes: PhantomData<L>,
}

impl<'s, 'a, L: Lanes<N>, const N: usize> Stream<'s, 'a, L, N> {
    pub fn new(scene: &'s WideScene<'a, N>) -> Self {
        // A register of `DONE` below, and room for a whole register above.
        let each = scene.most_waiting() + 2 * N + 1;
        let stacks = Stacks {
            tasks: vec![DONE; IN_FLIGHT * each],
            entries: vec![0.0; IN_FLIGHT * each],
            each,
        };
        let idle = Flight {
            nodes: &[],
            slabs: Slabs::default(),
            near: 0.0,
            reach: 0.0,
            task: DONE,
            top: 0,
            face: NOTHING,
            blocks: &[],
            faces: &[],
            shear: Shear { axes: standoff_core::Axis::ALL, origin: [0.0; 3], slope: [0.0; 3] },
            instance: 0,
            ray: 0,
        };
        Self {
            scene,
            flights: [idle; IN_FLIGHT],
            found: [Found::MISS; IN_FLIGHT],
            surfaces: [NO_SURFACE; IN_FLIGHT],
            stacks,
            over_fields: vec![],
            walker: Walker::new(scene),
            lanes: PhantomData,
        }
    }

    /// Answers each ray. `sights` has one for each, or one for all.
    pub fn trace<A: Answer>(&mut self, rays: &[Ray], sights: &[Sight], answers: &mut [A]) {
        L::run(
            #[inline(always)]
            || {
                let mut queues = Queues([Queue { members: [0; _], len: 0 }; 3]);
                let mut launched = rays.len().min(IN_FLIGHT);
                for (member, ray) in rays[..launched].iter().enumerate() {
                    self.launch(member, member, ray, sights);
                    queues.0[2].members[member] = member as u32;
                }
                queues.0[2].len = launched;
                while queues.0.iter().any(|queue| queue.len > 0) {
                    queues.serve::<L, N, 2>(
                        #[inline(always)]
                        |member| self.change_level(member, (rays, sights), answers, &mut launched),
                    );
                    self.serve_nodes(&mut queues, A::WANT);
                    self.serve_nodes(&mut queues, A::WANT);
                    queues.serve::<L, N, 1>(
                        #[inline(always)]
                        |member| {
                            triangle_step::<L, N>(
                                &mut self.flights[member],
                                &mut self.stacks,
                                A::WANT,
                            )
                        },
                    );
                }
            },
        );
        self.walk_fields(rays, answers);
    }

    fn walk_fields<A: Answer>(&mut self, rays: &[Ray], answers: &mut [A]) {
        self.over_fields.sort_by_key(|&(field, _)| field);
        for met in self.over_fields.chunk_by(|a, b| a.0 == b.0).flat_map(|met| met.chunks(N)) {
            let places: [u32; N] = from_fn(|lane| met[lane.min(met.len() - 1)].1);
            let rays = places.map(|place| &rays[place as usize]);
            let group = Group {
                origins: from_fn(|axis| rays.map(|ray| ray.origin().to_array()[axis])),
                directions: from_fn(|axis| rays.map(|ray| ray.direction().to_array()[axis])),
                nears: rays.map(Ray::near),
                reaches: rays.map(Ray::reach),
                limits: from_fn(|lane| answers[places[lane] as usize].limit(rays[lane].reach())),
                places,
            };
            self.walker.add::<L, A>(met[0].0, (group, (1 << met.len()) - 1), answers);
        }
        self.walker.finish::<L, A>(answers);
        self.over_fields.clear();
    }

    #[inline(always)]
    fn serve_nodes(&mut self, queues: &mut Queues, want: Want) {
        queues.serve::<L, N, 0>(
            #[inline(always)]
            |member| node_step::<L, N>(&mut self.flights[member], &mut self.stacks, want),
        );
    }

    #[inline(always)]
    fn launch(&mut self, member: usize, index: usize, ray: &Ray, sights: &[Sight]) {
        let (flight, snapshot) = (&mut self.flights[member], &self.scene.snapshot);
        let [shared, own] = snapshot.roots(sight_of(sights, index));
        (flight.ray, flight.top) = (index as u32, (member * self.stacks.each + N) as u32);
        (flight.near, flight.reach, flight.task) = (ray.near(), ray.reach(), shared);
        self.found[member] = Found::MISS;
        if own != DONE {
            self.stacks.push(flight, shared);
            flight.task = own;
        }
        // A scene of one instance has no node to aim at.
        if shared.min(own) < TRIANGLES {
            flight.aim(ray, &snapshot.forest.nodes);
        }
    }

    /// Does everything that is not a node or a block, starting the next ray if this one ends.
    /// Returns `DONE` once there is none.
    #[inline(always)]
    fn change_level<A: Answer>(
        &mut self,
        member: usize,
        (rays, sights): (&[Ray], &[Sight]),
        answers: &mut [A],
        launched: &mut usize,
    ) -> Task {
        loop {
            let flight = &mut self.flights[member];
            let ray = &rays[flight.ray as usize];
            if flight.task == LEAVE {
                let face = core::mem::replace(&mut flight.face, NOTHING);
                let found = Found { distance: flight.reach, instance: flight.instance, face };
                if face != NOTHING && found.beats(&self.found[member], self.scene) {
                    self.found[member] = found;
                }
                flight.task = if A::WANT == Want::Any && face != NOTHING {
                    DONE
                } else {
                    self.stacks.pop(flight)
                };
                if flight.task != DONE {
                    flight.aim(ray, &self.scene.snapshot.forest.nodes);
                }
            }
            if flight.task == DONE {
                answers[flight.ray as usize].set(
                    self.scene,
                    ray,
                    self.found[member],
                    &self.surfaces[member],
                );
                let Some(next) = rays.get(*launched) else { return DONE };
                self.launch(member, *launched, next, sights);
                L::prefetch(&raw const answers[*launched]);
                *launched += 1;
            }
            let flight = &self.flights[member];
            match flight.task {
                task if task < INSTANCE => return task,
                task if task < LEAVE => {
                    let index = flight.ray as usize;
                    self.meet_instance(member, &rays[index], sight_of(sights, index), A::WANT)
                }
                _ => {}
            }
        }
    }

    /// Enters a mesh, or casts at any other shape with core's code.
    #[inline(always)]
    fn meet_instance(&mut self, member: usize, ray: &Ray, sight: &Sight, want: Want) {
        let flight = &mut self.flights[member];
        let index = flight.task & INDEX;
        let (instance, tree) = self.scene.instance(index);
        let local = instance.local_ray(ray, flight.reach);
        let surface = match tree {
            _ if !sight.admits(instance) => None,
            Some(tree)
                if tree.may_contain(local.at(local.near()))
                    && self.scene.contains(instance, local.at(local.near())) =>
            {
                Some(Surface::start_of(&local))
            }
            // An origin that overflowed would pass every box, the unused ones too.
            Some(_) if !local.origin().is_finite() => None,
            Some(tree) => {
                self.stacks.push(flight, LEAVE);
                flight.aim(&local, &tree.nodes);
                (flight.blocks, flight.faces) = (&tree.blocks, &tree.faces);
                (flight.shear, flight.instance) = (Shear::new(&local), index);
                flight.task = if tree.root == DONE { self.stacks.pop(flight) } else { tree.root };
                return;
            }
            None if matches!(instance.shape, Shape::HeightField(_)) => {
                self.over_fields.push((index, flight.ray));
                None
            }
            None => instance.cast(ray, flight.reach, want),
        };
        if let Some(surface) = surface {
            let found = Found { distance: surface.distance, instance: index, face: NOTHING };
            if found.beats(&self.found[member], self.scene) {
                (self.found[member], self.surfaces[member]) = (found, surface);
            }
            flight.reach = surface.distance;
            self.stacks.prune::<L, N>(flight);
        }
        flight.task =
            if want == Want::Any && surface.is_some() { DONE } else { self.stacks.pop(flight) };
    }
}

impl<'s, const N: usize> Flight<'s, N> {
    #[inline(always)]
    fn aim(&mut self, ray: &Ray, nodes: &'s [WideNode<N>]) {
        (self.nodes, self.slabs) = (nodes, Slabs::new(ray));
    }
}

#[inline(always)]
fn sight_of(sights: &[Sight], ray: usize) -> &Sight {
    &sights[ray.min(sights.len() - 1)]
}

impl Queues {
    /// Takes each member of one queue a step on, and files it under the task that the step returns.
    #[inline(always)]
    fn serve<L: Lanes<N>, const N: usize, const QUEUE: usize>(
        &mut self,
        mut step: impl FnMut(usize) -> Task,
    ) {
        let (served, mut tasks) = (core::mem::take(&mut self.0[QUEUE].len), [DONE; IN_FLIGHT]);
        for (task, &member) in tasks.iter_mut().zip(&self.0[QUEUE].members[..served]) {
            *task = step(member as usize % IN_FLIGHT);
        }
        // Where a member is filed depends on its step. Filing it at once would make the next step's
        // loads wait for that on some CPUs.
        for (chunk, tasks) in tasks.as_chunks::<N>().0.iter().enumerate().take(served.div_ceil(N)) {
            let members = self.0[QUEUE].members.as_chunks::<N>().0[chunk];
            let used = (1 << (served - chunk * N).min(N)) - 1;
            let [blocks, instances] =
                [L::sharing(tasks, TRIANGLES).bits(), L::sharing(tasks, INSTANCE).bits()];
            // A flight that comes back from changing level with more of that to do has retired.
            let belongs = [
                !(blocks | instances),
                blocks & !instances,
                if QUEUE == 2 { 0 } else { instances },
            ];
            for (queue, bits) in self.0.iter_mut().zip(belongs) {
                let room = queue.members[queue.len..]
                    .first_chunk_mut()
                    .expect("a queue can hold every flight");
                queue.len += L::pack_bits(bits & used, members, room);
            }
        }
    }
}

impl Stacks {
    #[inline(always)]
    fn window<const N: usize>(&mut self, start: u32) -> (&mut [Task; N], &mut [f32; N]) {
        let range = start as usize..start as usize + N;
        let room = "each stack has room for the deepest path and a register more";
        (
            (&mut self.tasks[range.clone()]).try_into().expect(room),
            (&mut self.entries[range]).try_into().expect(room),
        )
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, flight: &mut Flight<N>, task: Task) {
        (self.tasks[flight.top as usize], self.entries[flight.top as usize]) = (task, 0.0);
        flight.top += 1;
    }

    #[inline(always)]
    fn pop<const N: usize>(&self, flight: &mut Flight<N>) -> Task {
        flight.top -= 1;
        self.tasks[flight.top as usize]
    }

    /// Drops what is out of reach among the top `N` tasks. Deeper ones each cost an empty step.
    #[inline(always)]
    fn prune<L: Lanes<N>, const N: usize>(&mut self, flight: &mut Flight<N>) {
        let start = flight.top - N as u32;
        let window = self.window(start);
        let (tasks, entries) = (*window.0, L::load(window.1));
        flight.top = start
            + entries.at_most(L::splat(flight.reach)).pack(IN_ORDER, (&tasks, entries), window)
                as u32;
    }
}

/// Tests a node's boxes. Those that are hit wait, the nearest on top.
#[inline(always)]
fn node_step<L: Lanes<N>, const N: usize>(
    flight: &mut Flight<N>,
    stacks: &mut Stacks,
    want: Want,
) -> Task {
    let node = &flight.nodes[flight.task as usize];
    let (entry, hit) = flight.slabs.test::<L, N>(node, flight.near, flight.reach);
    // Where any hit will do, the nearest first gains less than ordering costs.
    let window = stacks.window(flight.top);
    flight.top += if want == Want::Any {
        L::pack_bits(hit.bits(), node.children, window.0)
    } else {
        hit.pack(node.orders[usize::from(flight.slabs.octant) % 8], (&node.children, entry), window)
    } as u32;
    flight.task = stacks.pop(flight);
    prefetch::<L, N>(flight.nodes, flight.blocks, flight.task);
    flight.task
}

#[inline(always)]
fn triangle_step<L: Lanes<N>, const N: usize>(
    flight: &mut Flight<N>,
    stacks: &mut Stacks,
    want: Want,
) -> Task {
    let (index, shear) = (flight.task & INDEX, &flight.shear);
    let block = &flight.blocks[index as usize];
    let edges = block.edges::<L>(shear);
    let (distances, sure) = edges.distances(L::splat(shear.slope[2]));
    let miss = L::splat(f32::INFINITY);
    let mut distances = sure.choose(distances, miss);
    let doubtful = edges.agree.bits() & !sure.bits();
    if doubtful != 0 {
        distances = L::load(&settle(block, shear, doubtful, distances.store()));
    }
    let (beyond_near, reach) = (L::splat(flight.near).at_most(distances), L::splat(flight.reach));
    if want == Want::Any {
        let hit = (beyond_near & distances.at_most(reach)).bits() != 0;
        flight.face = select_unpredictable(hit, index * N as u32, NOTHING);
        flight.task = select_unpredictable(hit, LEAVE, stacks.pop(flight));
    } else {
        let distances = beyond_near.choose(distances, miss);
        let least = distances.least();
        let (hit, lane) =
            (least.store()[0] <= flight.reach, distances.at_most(least).bits().trailing_zeros());
        flight.face = select_unpredictable(hit, index * N as u32 + lane, flight.face);
        flight.reach = least.lesser(reach).store()[0];
        L::prefetch(flight.faces.as_ptr().wrapping_add(flight.face as usize * usize::from(hit)));
        stacks.prune::<L, N>(flight);
        flight.task = stacks.pop(flight);
    }
    prefetch::<L, N>(flight.nodes, flight.blocks, flight.task);
    flight.task
}

#[cold]
fn settle<const N: usize>(
    block: &Block<N>,
    shear: &Shear,
    doubtful: u32,
    mut distances: [f32; N],
) -> [f32; N] {
    for lane in set_bits(doubtful) {
        distances[lane] = shear.distance(&block.triangle(lane)).unwrap_or(f32::INFINITY);
    }
    distances
}
