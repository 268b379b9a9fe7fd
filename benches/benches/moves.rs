//! Replays the moves that VAMP's RRT-Connect asked about, with a new checker for each problem.
//!
//! It uses only what the last release has, so it can be copied there to compare with that.

#[expect(dead_code, reason = "the moves have their own ends")]
mod problems;

use std::time::Instant;

use standoff_core::robot::Scope;
use standoff_simd::SimdChecker;

/// The best of the rounds counts. There are no more once they have taken this many seconds.
const SECONDS: f64 = 2.0;

#[derive(Default)]
struct Moves {
    from: Vec<f32>,
    to: Vec<f32>,
    passed_by_vamp: Vec<bool>,
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!(
        "| robot | first round, µs a move | one a call | in batches | a checker, µs | passed | of VAMP's passes, refused |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for name in problems::robots() {
        let (model, problems, columns) = problems::load(name);
        let (robot, joints) = (model.robot(), columns.len());
        let file = std::fs::read(problems::folder(name).join("moves.npy")).unwrap();
        let rows: Vec<f32> = npyz::NpyFile::new(&file[..]).unwrap().into_vec().unwrap();
        let mut moves = std::collections::BTreeMap::<usize, Moves>::new();
        for row in rows.chunks(2 + 2 * joints) {
            let own = moves.entry(row[0] as usize).or_default();
            own.from.extend(columns.iter().map(|column| row[2 + column]));
            own.to.extend(columns.iter().map(|column| row[2 + joints + column]));
            own.passed_by_vamp.push(row[1] == 1.0);
        }
        let verdicts: Vec<_> = moves.values().flat_map(|own| own.passed_by_vamp.clone()).collect();
        let mut clear = vec![false; verdicts.len()];
        let mut round = |per_call: usize| {
            let (start, mut rest) = (Instant::now(), &mut clear[..]);
            for (&problem, Moves { from, to, passed_by_vamp }) in &moves {
                let scope = Scope::itself().and_obstacles(&problems[problem].world);
                let checker = SimdChecker::new(&robot, &scope, 0.0).unwrap();
                let own = rest.split_off_mut(..passed_by_vamp.len()).unwrap();
                if per_call > 0 {
                    let ends = from.chunks(per_call * joints).zip(to.chunks(per_call * joints));
                    for ((from, to), clear) in ends.zip(own.chunks_mut(per_call)) {
                        checker.motions_clear(from, to, clear).unwrap();
                    }
                }
            }
            start.elapsed().as_secs_f64()
        };
        let first = round(1);
        let [single, batched, checkers] = [1, 1 << 20, 0].map(|per_call| {
            let start = Instant::now();
            let rounds = std::iter::repeat_with(|| round(per_call)).enumerate();
            let rounds = rounds.take_while(|(count, _)| {
                *count == 0 || (*count < 30 && start.elapsed().as_secs_f64() < SECONDS)
            });
            rounds.map(|(_, seconds)| seconds).fold(f64::MAX, f64::min)
        });
        let [first, single, batched] =
            [first, single, batched].map(|all| 1e6 * all / verdicts.len() as f64);
        let count = |list: &[bool]| list.iter().filter(|&&it| it).count();
        let refused =
            verdicts.iter().zip(&clear).filter(|&(&theirs, &ours)| theirs && !ours).count();
        println!(
            "| {name} | {first:.2} | {single:.2} | {batched:.2} | {:.1} | {} of {} | {refused} of {} |",
            1e6 * checkers / moves.len() as f64,
            count(&clear),
            clear.len(),
            count(&verdicts),
        );
    }
}
