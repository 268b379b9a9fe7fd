//! Finds the pairs by carrying lists of touching boxes down two pyramids.
//!
//! A step opens one box of every pair in a list, tests the other against its `N` children, and
//! writes those that touch to the next list with no branch. The sides take turns.

use alloc::{vec, vec::Vec};

use standoff_core::Pair;

use super::pyramid::Pyramid;
use crate::lanes::Lanes;
use crate::threads;

/// Pairs opened in one step. What they give stays in the first-level cache.
const STEP: usize = 256;

/// Boxes that one job starts from.
const BOXES_PER_JOB: usize = 16 * STEP;

/// Jobs in one round. Their pairs are then moved to the output, so that few are held twice.
const JOBS_PER_ROUND: usize = 64;

/// Pairs of boxes: the next step opens the first column's.
#[derive(Clone)]
struct List {
    columns: [Vec<u32>; 2],
    len: usize,
}

/// A level of a pyramid.
type Side<'p, const N: usize> = (&'p Pyramid<N>, usize);

impl List {
    /// One for the start, and one for each level of each side.
    fn for_each_step<const N: usize>(pyramid: &Pyramid<N>) -> Vec<Self> {
        vec![
            Self { columns: [vec![0; STEP * N], vec![0; STEP * N]], len: 0 };
            2 * pyramid.levels.len()
        ]
    }

    /// Adds `single` paired with the boxes of `group` that `bits` picks.
    #[inline(always)]
    fn add<L: Lanes<N>, const N: usize>(
        [singles, children]: &mut [Vec<u32>; 2],
        len: &mut usize,
        single: u32,
        group: u32,
        bits: u32,
    ) {
        let room = "a step gives at most N pairs for each that it opens";
        *singles[*len..].first_chunk_mut().expect(room) = [single; N];
        *len += L::pack_numbers(
            bits,
            group * N as u32,
            children[*len..].first_chunk_mut().expect(room),
        );
    }
}

/// Every pair within one pyramid, or between two of one height.
pub(super) fn join<L: Lanes<N>, const N: usize>(
    a: &Pyramid<N>,
    b: Option<&Pyramid<N>>,
    pairs: &mut Vec<Pair>,
) {
    // Within one set, each pair first parts at two boxes of one group, so every box of every level
    // is a start. Between two sets, the boxes of one level start against all of the other's.
    let top = a.levels.len() - 1;
    let levels = if b.is_some() { top..=top } else { 0..=top };
    let starts = levels.flat_map(|level| {
        // A start on a higher level stands for more work.
        let (boxes, per_job) = (
            a.levels[level].len() * N,
            BOXES_PER_JOB.checked_shr(N.ilog2() * level as u32).unwrap_or(0).max(1),
        );
        (0..boxes).step_by(per_job).map(move |start| (level, start..boxes.min(start + per_job)))
    });
    let starts: Vec<_> = starts.collect();
    let mut found = vec![Vec::new(); JOBS_PER_ROUND];
    for round in starts.chunks(JOBS_PER_ROUND) {
        threads::for_each(
            round.iter().cloned().zip(&mut found),
            || List::for_each_step(a),
            |lists, ((level, boxes), found)| {
                for start in boxes.clone().step_by(STEP) {
                    let (first, later) = lists.split_at_mut(1);
                    seed::<L, N>(a, b, level, start..boxes.end.min(start + STEP), &mut first[0]);
                    descend::<L, N>(
                        &first[0],
                        [(a, level), (b.unwrap_or(a), level)],
                        later,
                        b.is_none(),
                        found,
                    );
                }
            },
        );
        found.iter_mut().for_each(|found| pairs.append(found));
    }
}

fn seed<L: Lanes<N>, const N: usize>(
    a: &Pyramid<N>,
    b: Option<&Pyramid<N>>,
    level: usize,
    boxes: core::ops::Range<usize>,
    list: &mut List,
) {
    L::run(
        #[inline(always)]
        || {
            let (ours, theirs, mut len) = (&a.levels[level], &b.unwrap_or(a).levels[level], 0);
            for single in boxes {
                let (group, lane) = (single / N, single % N);
                let wanted = if b.is_some() { u32::MAX } else { u32::MAX << lane << 1 };
                let bits = theirs[group].pairing::<L>(&ours[group], lane) & wanted;
                List::add::<L, N>(&mut list.columns, &mut len, single as u32, group as u32, bits);
            }
            list.len = len;
        },
    );
}

/// Takes `list` to the bottom. An even number of steps leaves the columns in their first order.
fn descend<L: Lanes<N>, const N: usize>(
    list: &List,
    sides: [Side<N>; 2],
    lists: &mut [List],
    one_set: bool,
    found: &mut Vec<Pair>,
) {
    let [(opened, level), (other, other_level)] = sides;
    let [groups, singles] = list.columns.each_ref().map(|column| &column[..list.len]);
    if level == 0 {
        return found.extend(groups.iter().zip(singles).map(|(&a, &b)| {
            let (a, b) = (opened.places[a as usize] as u32, other.places[b as usize] as u32);
            if one_set { Pair { a: a.min(b), b: a.max(b) } } else { Pair { a, b } }
        }));
    }
    let (next, later) = lists.split_first_mut().expect("there is a list for each step");
    for (groups, singles) in groups.chunks(STEP).zip(singles.chunks(STEP)) {
        next.len = L::run(
            #[inline(always)]
            || {
                let (children, others, mut len) =
                    (&opened.levels[level - 1], &other.levels[other_level], 0);
                for (&group, &single) in groups.iter().zip(singles) {
                    let bits = children[group as usize]
                        .pairing::<L>(&others[single as usize / N], single as usize % N);
                    List::add::<L, N>(&mut next.columns, &mut len, single, group, bits);
                }
                len
            },
        );
        descend::<L, N>(next, [(other, other_level), (opened, level - 1)], later, one_set, found);
    }
}
