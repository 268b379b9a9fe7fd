//! Starts and ends the flights of rays that can see only one mesh, such as a map.
//!
//! A ray takes only some six steps in a mesh, so finding its way there and back is a third of the work.
//! Here there is no way to find, and rays are made ready `N` at a time.

use core::array::from_fn;

use standoff_core::Ray;
use standoff_core::internal::{Instance, Sight};

use super::flight::{Aim, aims, in_frame, load_rays};
use super::{Batch, IN_FLIGHT, LEVELS, Queues, Stream};
use crate::lanes::{Lanes, Vectors};
use crate::rays::answer::{Answer, NOTHING};
use crate::rays::scene::WideScene;
use crate::rays::tile::meets;
use crate::rays::tree::{DONE, INDEX, INSTANCE, Tree};

pub(super) struct OneMesh<'s, 'a, const N: usize> {
    instance: &'s Instance<'a>,
    tree: &'s Tree<N>,
    /// Rays that meet the mesh's box, and wait for a flight.
    ready: [Aim; IN_FLIGHT + 8],
    waiting: usize,
    /// The ray, the distance and the face of each hit of the last round. Its face is being fetched.
    hits: [(u32, f32, u32); IN_FLIGHT],
    unanswered: usize,
}

impl<'s, 'a, const N: usize> OneMesh<'s, 'a, N> {
    /// `None` unless every sight is of one and the same hollow mesh.
    pub fn of(scene: &'s WideScene<'a, N>, sights: &[(Sight, usize)]) -> Option<Self> {
        let roots @ [shared, _] = [scene.snapshot.roots(&sights.first()?.0)[0], DONE];
        let (instance, tree) =
            (shared & !INDEX == INSTANCE).then(|| scene.instance(shared & INDEX))?;
        let tree = tree.filter(|tree| tree.root != DONE && !tree.is_solid)?;
        let sees_it = |(sight, _): &(Sight, _)| {
            scene.snapshot.roots(sight) == roots && sight.admits(instance)
        };
        sights.iter().all(sees_it).then(|| Self {
            instance,
            tree,
            ready: [Aim::default(); _],
            waiting: 0,
            hits: [(0, 0.0, 0); _],
            unanswered: 0,
        })
    }

    /// Makes `N` more rays ready, less those that miss the box.
    #[inline(always)]
    fn prepare<L: Lanes<N>, A: Answer>(&mut self, batch: &mut Batch<A>) {
        let (first, count) = (batch.launched, (batch.rays.len() - batch.launched).min(N));
        L::prefetch(batch.rays.as_ptr().wrapping_add(first + IN_FLIGHT).cast::<[Ray; N]>());
        L::prefetch(batch.answers.as_ptr().wrapping_add(first + IN_FLIGHT).cast::<[A; N]>());
        let (origin, direction, limits) = match batch.rays[first..].first_chunk::<N>() {
            Some(rays) => load_rays::<L, N>(rays.each_ref()),
            None => load_rays::<L, N>(from_fn(|lane| &batch.rays[first + lane.min(count - 1)])),
        };
        let (frame, numbers) =
            (&self.instance.frame, from_fn(|lane| f32::from_bits((first + lane) as u32)));
        let [x, y, z] = frame.axes;
        let axes = [Vectors::splat(x), Vectors::splat(y), Vectors::splat(z)];
        let origin = in_frame(axes, origin.minus(Vectors::splat(frame.origin)));
        let direction = in_frame(axes, direction);
        // An origin that overflowed would pass every box, the unused ones too.
        let zeros = origin.times(L::splat(0.0));
        let is_finite = (zeros.x + zeros.y + zeros.z).at_most(L::splat(0.0));
        let kept = (meets(&self.tree.bounds, origin, direction, limits) & is_finite).bits()
            & ((1 << count) - 1);
        let aims = aims(origin, direction, limits, L::load(&numbers));
        for (lane, aim) in aims.into_iter().enumerate() {
            self.ready[self.waiting.min(IN_FLIGHT + 7)] = aim;
            self.waiting += (kept >> lane & 1) as usize;
        }
        batch.answers[first..][..count].iter_mut().for_each(A::set_miss);
        batch.launched += count;
    }

    #[inline(always)]
    pub fn answer_hits<A: Answer>(&mut self, batch: &mut Batch<A>) {
        for &(ray, distance, face) in &self.hits[..core::mem::take(&mut self.unanswered)] {
            let (ray, face) = (ray as usize, &self.tree.faces[face as usize]);
            batch.answers[ray].set_face(self.instance, &batch.rays[ray], distance, face);
        }
    }
}

impl<'s, L: Lanes<N>, const N: usize> Stream<'s, '_, L, N> {
    /// Gives each flight that has ended another ray.
    #[inline(never)]
    pub(super) fn relaunch<A: Answer>(
        &mut self,
        mesh: &mut OneMesh<'s, '_, N>,
        queues: &mut Queues,
        batch: &mut Batch<A>,
    ) {
        L::run(
            #[inline(always)]
            || {
                mesh.answer_hits(batch);
                let (queue, tree, mut hits) = (&mut queues.0[LEVELS], mesh.tree, 0);
                for member in queue.members() {
                    let flight = &mut self.flights[member];
                    let face = core::mem::replace(&mut flight.face, NOTHING);
                    mesh.hits[hits % IN_FLIGHT] = (flight.ray(), flight.reach(), face);
                    hits += usize::from(face != NOTHING);
                }
                mesh.unanswered = hits;
                for &(_, _, face) in mesh.hits[..hits].iter().filter(|_| A::HAS_NORMAL) {
                    L::prefetch(tree.faces.as_ptr().wrapping_add(face as usize));
                }
                while mesh.waiting < queue.len && batch.launched < batch.rays.len() {
                    mesh.prepare::<L, A>(batch);
                }
                queue.len = queue.len.min(mesh.waiting);
                mesh.waiting -= queue.len;
                for (member, aim) in queue.members().zip(&mesh.ready[mesh.waiting..]) {
                    let flight = &mut self.flights[member];
                    flight.aim(aim);
                    (flight.nodes, flight.blocks) = (&tree.nodes, &tree.blocks);
                    (flight.task, flight.top) = (tree.root, (member * self.each + N) as u32);
                }
                queues.file::<L, N, LEVELS>(&[tree.root; IN_FLIGHT]);
            },
        );
    }
}
