//! Tests the flights that are at blocks of triangles.
//!
//! A ray meets a whole block at once, but only for the signs of its edge functions. Few triangles are
//! left, so for the distances each lane takes one of those, with its own ray.

use super::flight::Flight;
use super::{IN_FLIGHT, Queue};
use crate::lanes::{Lanes, Vectors, set_bits};
use crate::rays::triangle::Edges;

/// The triangles that the flights' lines may pass through.
#[repr(C, align(64))]
pub(super) struct Candidates<const N: usize> {
    /// For each register of pairs: by corner, then by the ray's axes.
    corners: [[[[f32; N]; 3]; 3]; IN_FLIGHT],
    distances: [[f32; N]; IN_FLIGHT],
    /// A flight times `N`, plus a lane of its block. There is room for a register past the end.
    pairs: [u32; 8 * (IN_FLIGHT + 1)],
}

impl<const N: usize> Candidates<N> {
    pub const EMPTY: Self =
        Self { corners: [[[[0.0; N]; 3]; 3]; _], distances: [[0.0; N]; _], pairs: [0; _] };

    /// Has each member of the queue keep its nearest hit, and returns those that have a new one.
    #[inline(always)]
    pub fn test<L: Lanes<N>>(
        &mut self,
        queue: &Queue,
        flights: &mut [Flight<N>; IN_FLIGHT],
    ) -> Queue {
        let (mut tests, mut len) = ([0; IN_FLIGHT], 0);
        for (member, test) in queue.members().zip(&mut tests) {
            *test = flights[member].test_edges::<L>();
        }
        for (member, &test) in queue.members().zip(&tests) {
            let room =
                self.pairs[len..].first_chunk_mut().expect("there is room for every triangle");
            len += L::pack_numbers(test, (member * N) as u32, room);
        }
        // The last register is filled up with the first pair.
        let first = self.pairs[0];
        self.pairs[len..][..N].fill(first);
        let registers = &self.pairs.as_chunks::<N>().0[..len.div_ceil(N)];
        for (pairs, corners) in registers.iter().zip(&mut self.corners) {
            for (to, (member, lane)) in pairs.iter().map(split::<N>).enumerate() {
                flights[member].fetch(lane, (corners, to));
            }
        }
        for ((pairs, corners), found) in
            registers.iter().zip(&self.corners).zip(&mut self.distances)
        {
            *found = distances::<L, N>(flights, pairs, corners);
        }
        // Going backwards lets the first triangle of a block win a tie.
        let (mut struck, mut last) = (Queue::EMPTY, IN_FLIGHT);
        for (pair, &distance) in
            self.pairs[..len].iter().zip(&self.distances.as_flattened()[..len]).rev()
        {
            let (member, lane) = split::<N>(pair);
            let is_new = flights[member].offer(lane, distance) & (member != last);
            struck.members[struck.len.min(IN_FLIGHT)] = member as u32;
            struck.len += usize::from(is_new);
            last = core::hint::select_unpredictable(is_new, member, last);
        }
        struck
    }
}

#[inline(always)]
fn split<const N: usize>(&pair: &u32) -> (usize, usize) {
    (pair as usize / N % IN_FLIGHT, pair as usize % N)
}

/// The distance of each of `N` pairs; infinite for a miss.
#[inline(always)]
fn distances<L: Lanes<N>, const N: usize>(
    flights: &[Flight<N>; IN_FLIGHT],
    pairs: &[u32; N],
    [a, b, c]: &[[[f32; N]; 3]; 3],
) -> [f32; N] {
    let mut shears = [[0.0; 8]; N];
    for (shear, pair) in shears.iter_mut().zip(pairs) {
        *shear = flights[split::<N>(pair).0].shear();
    }
    let [x, y, z, across, up, per_depth, ..] = L::from_rows(&shears);
    let origin = Vectors { x, y, z };
    let corners = [
        Vectors::load(a).minus(origin),
        Vectors::load(b).minus(origin),
        Vectors::load(c).minus(origin),
    ];
    let (distances, sure) = Edges::new(corners, [across, up]).distances(per_depth);
    let mut distances = distances.store();
    for doubtful in set_bits(!sure.bits() & ((1 << N) - 1)).map(|it| it % N) {
        let (member, lane) = split::<N>(&pairs[doubtful]);
        distances[doubtful] = flights[member].settle(lane);
    }
    distances
}
