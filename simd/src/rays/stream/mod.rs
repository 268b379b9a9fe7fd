//! Traces rays that have nothing in common, many at a time.
//!
//! One ray alone keeps the CPU waiting: each step needs the last one's result, and whether a node or
//! a leaf comes next cannot be predicted. So many rays are in flight at once, sorted into queues by
//! what each must do next. A step has no branch that depends on the data, and the steps of different
//! rays overlap. A CPU looks only so far ahead, so each part of a step is a short loop of its own.

mod candidates;
mod flight;
mod one_mesh;

use alloc::{boxed::Box, vec, vec::Vec};
use core::array::from_fn;
use core::marker::PhantomData;

use standoff_core::internal::{Sight, Surface, Transform, Want};
use standoff_core::{Mask, Ray, Shape};

use super::answer::{Answer, Found, NO_SURFACE, NOTHING};
use super::scene::WideScene;
use super::terrain::{Group, Walker};
use super::tree::{DONE, INDEX, INSTANCE, LEAVE, TRIANGLES, Task, prefetch};
use crate::lanes::{Lanes, Vectors};
use candidates::Candidates;
use flight::{Flight, StackRoom, Stacks, aims, in_frame, load_rays};
use one_mesh::OneMesh;

/// Enough rays to hide the ends of the loops, and few enough to stay in the first-level cache.
const IN_FLIGHT: usize = 64;

#[derive(Clone, Copy)]
struct Queue {
    /// With room for a register of the widest lanes past the end.
    members: [u32; IN_FLIGHT + 8],
    len: usize,
}

impl Queue {
    const EMPTY: Self = Self { members: [0; _], len: 0 };

    #[inline(always)]
    fn members(&self) -> impl Iterator<Item = usize> {
        self.members[..self.len.min(IN_FLIGHT)].iter().map(|&member| member as usize % IN_FLIGHT)
    }
}

/// The flights that are at a node, at a block of triangles, or anywhere else.
struct Queues([Queue; 3]);

const NODES: usize = 0;
const BLOCKS: usize = 1;
const LEVELS: usize = 2;

/// What the flights at nodes have found of their boxes. On the stack it would be cleared at every step.
#[repr(align(64))]
struct Tests<const N: usize>([[[f32; N]; 2]; IN_FLIGHT]);

pub(super) struct Stream<'s, 'a, L, const N: usize> {
    scene: &'s WideScene<'a, N>,
    flights: [Flight<'s, N>; IN_FLIGHT],
    sights: [Sight; IN_FLIGHT],
    found: [Found; IN_FLIGHT],
    surfaces: [Surface; IN_FLIGHT],
    /// Whether the mesh that each is in is solid.
    solids: [bool; IN_FLIGHT],
    candidates: Box<Candidates<N>>,
    room: StackRoom,
    /// The room for each flight's stack.
    each: usize,
    /// Each height field that a ray has met, with that ray.
    over_fields: Vec<(u32, u32)>,
    walker: Walker<'s, 'a, N>,
    tests: Tests<N>,
    lanes: PhantomData<L>,
}

/// What one call traces.
struct Batch<'b, A> {
    rays: &'b [Ray],
    /// Those of the rays that are still to be launched.
    sights: &'b [(Sight, usize)],
    answers: &'b mut [A],
    launched: usize,
}

impl<'s, 'a, L: Lanes<N>, const N: usize> Stream<'s, 'a, L, N> {
    pub fn new(scene: &'s WideScene<'a, N>) -> Self {
        // A register of `DONE` below, and room for a whole register above.
        let each = scene.most_waiting() + 2 * N + 1;
        Self {
            scene,
            flights: [Flight::IDLE; IN_FLIGHT],
            sights: [Sight::new(Mask::ALL); IN_FLIGHT],
            found: [Found::MISS; IN_FLIGHT],
            surfaces: [NO_SURFACE; IN_FLIGHT],
            solids: [false; IN_FLIGHT],
            candidates: Box::new(Candidates::EMPTY),
            room: StackRoom::new(IN_FLIGHT * each),
            each,
            over_fields: vec![],
            walker: Walker::new(scene),
            tests: Tests([[[0.0; N]; 2]; _]),
            lanes: PhantomData,
        }
    }

    /// Answers each ray. Each of the `sights` is that of a run of rays, and says where the run ends.
    pub fn trace<A: Answer>(&mut self, rays: &[Ray], sights: &[(Sight, usize)], answers: &mut [A]) {
        let batch = &mut Batch { rays, sights, answers, launched: 0 };
        let (queues, flying) = (&mut Queues([Queue::EMPTY; 3]), rays.len().min(IN_FLIGHT));
        queues.0[LEVELS] = Queue { members: from_fn(|member| member as u32), len: flying };
        let mut one_mesh = OneMesh::of(self.scene, sights);
        if one_mesh.is_none() {
            (0..flying).for_each(|member| self.launch(member, batch));
        }
        // Each of these is a function of its own, so that its loops have the registers to themselves.
        // The end of a loop is mispredicted, so the longest queue goes first.
        loop {
            match (queues.0.each_ref().map(|queue| queue.len), &mut one_mesh) {
                ([0, 0, 0], _) => break,
                ([nodes, blocks, levels], _) if nodes >= blocks.max(levels) => {
                    self.serve_nodes::<A>(queues)
                }
                ([_, blocks, levels], _) if blocks >= levels => self.serve_blocks::<A>(queues),
                (_, Some(mesh)) => self.relaunch(mesh, queues, batch),
                (_, None) => self.serve_levels(queues, batch),
            }
        }
        one_mesh.iter_mut().for_each(|mesh| mesh.answer_hits(batch));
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

    #[inline(never)]
    fn serve_nodes<A: Answer>(&mut self, queues: &mut Queues) {
        L::run(
            #[inline(always)]
            || {
                let (queue, stacks) = (&queues.0[NODES], &mut self.room.stacks());
                for (member, test) in queue.members().zip(&mut self.tests.0) {
                    let [entry, hit] = self.flights[member].test_boxes::<L>();
                    *test = [entry.store(), hit.store()];
                }
                for (member, [entry, hit]) in queue.members().zip(&self.tests.0) {
                    let test = [L::load(entry), L::load(hit)];
                    self.flights[member].push_children(test, stacks, A::WANT);
                }
                queues.pop_each::<L, N, NODES>(&mut self.flights, stacks);
            },
        );
    }

    #[inline(never)]
    fn serve_blocks<A: Answer>(&mut self, queues: &mut Queues) {
        L::run(
            #[inline(always)]
            || {
                let (queue, stacks) = (&queues.0[BLOCKS], &mut self.room.stacks());
                for member in self.candidates.test::<L>(queue, &mut self.flights).members() {
                    let flight = &mut self.flights[member];
                    match A::WANT {
                        Want::Any => flight.push(LEAVE, stacks),
                        _ => flight.prune(L::splat(flight.reach()), stacks),
                    }
                }
                queues.pop_each::<L, N, BLOCKS>(&mut self.flights, stacks);
            },
        );
    }

    /// Does everything that is not a node or a block. Those that go on are aimed `N` at a time.
    #[inline(never)]
    fn serve_levels<A: Answer>(&mut self, queues: &mut Queues, batch: &mut Batch<A>) {
        L::run(
            #[inline(always)]
            || {
                let (mut going, mut frames) = (Queue::EMPTY, [&Transform::IDENTITY; IN_FLIGHT]);
                for member in queues.0[LEVELS].members() {
                    if let Some(frame) = self.change_level(member, batch) {
                        going.members[going.len % IN_FLIGHT] = member as u32;
                        frames[going.len % IN_FLIGHT] = frame;
                        going.len += 1;
                    }
                }
                let mut tasks = [DONE; IN_FLIGHT];
                for first in (0..going.len).step_by(N) {
                    let last = (going.len - first).min(N) - 1;
                    let places: [usize; N] = from_fn(|lane| (first + lane.min(last)) % IN_FLIGHT);
                    let members = places.map(|place| going.members[place] as usize % IN_FLIGHT);
                    self.aim(members, places.map(|place| frames[place]), batch.rays);
                }
                for (member, task) in going.members().zip(&mut tasks) {
                    *task = self.check_start(member, batch.rays, A::WANT);
                }
                queues.0[LEVELS] = going;
                queues.file::<L, N, LEVELS>(&tasks);
            },
        );
    }

    #[inline(always)]
    fn aim(&mut self, members: [usize; N], frames: [&Transform; N], rays: &[Ray]) {
        let flights = members.map(|member| &self.flights[member]);
        let (origin, direction, [near, _]) =
            load_rays::<L, N>(flights.map(|it| &rays[it.ray() as usize]));
        let reaches = L::load(&flights.map(Flight::reach));
        let numbers = L::load(&flights.map(|it| f32::from_bits(it.ray())));
        let mut frame = [Vectors::<L>::splat(frames[0].origin); 4];
        let is_shared = frames.iter().fold(true, |all, &it| all & core::ptr::eq(it, frames[0]));
        if is_shared {
            for (lanes, axis) in frame.iter_mut().zip(frames[0].axes) {
                *lanes = Vectors::splat(axis);
            }
        } else {
            for (index, vectors) in frame.iter_mut().enumerate() {
                let parts = frames.map(|it| it.axes.get(index).unwrap_or(&it.origin));
                *vectors = Vectors::load(&[
                    parts.map(|it| it.x),
                    parts.map(|it| it.y),
                    parts.map(|it| it.z),
                ]);
            }
        }
        let [axes @ .., place] = frame;
        let (origin, direction) = (in_frame(axes, origin.minus(place)), in_frame(axes, direction));
        for (member, aim) in
            members.into_iter().zip(&aims(origin, direction, [near, reaches], numbers))
        {
            self.flights[member].aim(aim);
        }
    }

    #[inline(always)]
    fn launch<A>(&mut self, member: usize, batch: &mut Batch<A>) {
        let (flight, index) = (&mut self.flights[member], batch.launched);
        while batch.sights[0].1 <= index {
            batch.sights = &batch.sights[1..];
        }
        self.sights[member] = batch.sights[0].0;
        let [shared, own] = self.scene.snapshot.roots(&batch.sights[0].0);
        (flight.top, flight.task) = ((member * self.each + N) as u32, shared);
        flight.set_ray(index as u32);
        flight.set_reach(batch.rays[index].reach());
        self.found[member] = Found::MISS;
        if own != DONE {
            flight.push(shared, &mut self.room.stacks());
            flight.task = own;
        }
        L::prefetch(batch.answers.as_ptr().wrapping_add(index));
        L::prefetch(batch.rays.as_ptr().wrapping_add(index + IN_FLIGHT));
        batch.launched += 1;
    }

    /// Takes a flight on to its next node or block, starting the next ray if this one ends. Returns the
    /// frame of that tree, or `None` once there is no ray.
    #[inline(always)]
    fn change_level<A: Answer>(
        &mut self,
        member: usize,
        batch: &mut Batch<A>,
    ) -> Option<&'s Transform> {
        loop {
            let flight = &mut self.flights[member];
            if flight.task == LEAVE {
                let face = core::mem::replace(&mut flight.face, NOTHING);
                let found = Found { distance: flight.reach(), instance: flight.instance, face };
                if face != NOTHING && found.beats(&self.found[member], self.scene) {
                    self.found[member] = found;
                }
                flight.pop(&self.room.stacks());
                if A::WANT == Want::Any {
                    flight.task =
                        core::hint::select_unpredictable(face != NOTHING, DONE, flight.task);
                }
            }
            if flight.task == DONE {
                let (index, surface) = (flight.ray() as usize, &self.surfaces[member]);
                batch.answers[index].set(
                    self.scene,
                    &batch.rays[index],
                    self.found[member],
                    surface,
                );
                if batch.launched == batch.rays.len() {
                    return None;
                }
                self.launch(member, batch);
            }
            let flight = &mut self.flights[member];
            if flight.task < INSTANCE {
                (flight.nodes, flight.instance) = (&self.scene.snapshot.forest.nodes, NOTHING);
                return Some(&Transform::IDENTITY);
            } else if flight.task < LEAVE
                && let Some(frame) = self.meet_instance(member, batch)
            {
                return Some(frame);
            }
        }
    }

    /// Enters a mesh and returns its frame, or casts at any other shape with core's code.
    #[inline(always)]
    fn meet_instance<A: Answer>(
        &mut self,
        member: usize,
        batch: &Batch<A>,
    ) -> Option<&'s Transform> {
        let (flight, stacks) = (&mut self.flights[member], &mut self.room.stacks());
        let (index, ray) = (flight.task & INDEX, flight.ray() as usize);
        let (instance, tree) = self.scene.instance(index);
        let surface = match tree {
            _ if !self.sights[member].admits(instance) => None,
            Some(tree) if tree.root == DONE => None,
            Some(tree) => {
                flight.push(LEAVE, stacks);
                (flight.nodes, flight.blocks) = (&tree.nodes, &tree.blocks);
                (flight.task, flight.instance) = (tree.root, index);
                self.solids[member] = tree.is_solid;
                return Some(&instance.frame);
            }
            None if matches!(instance.shape, Shape::HeightField(_)) => {
                self.over_fields.push((index, flight.ray()));
                None
            }
            None => instance.cast(&batch.rays[ray], flight.reach(), A::WANT),
        };
        self.go_on(member, (index, surface), A::WANT);
        None
    }

    /// Takes a flight that has just been aimed out of its mesh again, if it cannot be traced there.
    #[inline(always)]
    fn check_start(&mut self, member: usize, rays: &[Ray], want: Want) -> Task {
        let (flight, scene) = (&mut self.flights[member], self.scene);
        // An origin that overflowed would pass every box, the unused ones too.
        let (index, is_finite) = (flight.instance, flight.origin().is_finite());
        if index != NOTHING && (self.solids[member] || !is_finite) {
            let (instance, tree) = scene.instance(index);
            let local = instance.local_ray(&rays[flight.ray() as usize], flight.reach());
            let start = local.at(local.near());
            let is_inside =
                tree.is_some_and(|it| it.may_contain(start)) && scene.contains(instance, start);
            if is_inside {
                self.go_on(member, (index, Some(Surface::start_of(&local))), want);
            } else if !is_finite {
                self.go_on(member, (index, None), want);
            }
        }
        self.flights[member].task
    }

    /// Keeps a hit that is not on a face, if there is one, and takes up the next task.
    #[inline(always)]
    fn go_on(&mut self, member: usize, (instance, surface): (u32, Option<Surface>), want: Want) {
        let (flight, stacks) = (&mut self.flights[member], &mut self.room.stacks());
        if let Some(surface) = surface {
            let found = Found { distance: surface.distance, instance, face: NOTHING };
            if found.beats(&self.found[member], self.scene) {
                (self.found[member], self.surfaces[member]) = (found, surface);
            }
            flight.set_reach(surface.distance);
            flight.prune(L::splat(surface.distance), stacks);
        }
        flight.pop(stacks);
        if want == Want::Any && surface.is_some() {
            flight.task = DONE;
        }
    }
}

impl Queues {
    /// Has each member of one queue take up its next task.
    #[inline(always)]
    fn pop_each<L: Lanes<N>, const N: usize, const QUEUE: usize>(
        &mut self,
        flights: &mut [Flight<N>; IN_FLIGHT],
        stacks: &Stacks,
    ) {
        let mut tasks = [DONE; IN_FLIGHT];
        for (member, task) in self.0[QUEUE].members().zip(&mut tasks) {
            let flight = &mut flights[member];
            *task = flight.pop(stacks);
            prefetch::<L, N>(flight.nodes, flight.blocks, *task);
        }
        self.file::<L, N, QUEUE>(&tasks);
    }

    /// Files each member of one queue under its task.
    #[inline(always)]
    fn file<L: Lanes<N>, const N: usize, const QUEUE: usize>(&mut self, tasks: &[Task; IN_FLIGHT]) {
        let mut lens = [self.0[0].len, self.0[1].len, self.0[2].len];
        let served = core::mem::take(&mut lens[QUEUE]);
        for (chunk, tasks) in tasks.as_chunks::<N>().0.iter().enumerate().take(served.div_ceil(N)) {
            let members = self.0[QUEUE].members.as_chunks::<N>().0[chunk];
            let used = (1 << (served - chunk * N).min(N)) - 1;
            let [blocks, instances] =
                [L::sharing(tasks, TRIANGLES).bits(), L::sharing(tasks, INSTANCE).bits()];
            let belongs = [!(blocks | instances), blocks & !instances, instances];
            for kind in 0..3 {
                let room = self.0[kind].members[lens[kind].min(IN_FLIGHT)..]
                    .first_chunk_mut()
                    .expect("a queue can hold every flight");
                lens[kind] += L::pack_bits(belongs[kind] & used, members, room);
            }
        }
        self.0.iter_mut().zip(lens).for_each(|(queue, len)| queue.len = len);
    }
}
