//! Plans each of MotionBenchMaker's problems whose ends are 1 mm clear, with a new checker for each.

mod problems;

use std::time::Instant;

use standoff_core::robot::Scope;
use standoff_simd::{Search, SimdChecker};

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!(
        "| robot | solved | median, µs | slowest tenth, µs | median length |\n|---|--:|--:|--:|--:|"
    );
    for name in problems::robots() {
        let (model, problems, _) = problems::load(name);
        let (robot, mut times, mut lengths) = (model.robot(), Vec::new(), Vec::new());
        for problems::Problem { ends, world } in &problems {
            let (scope, mut clear) = (Scope::itself().and_obstacles(world), [false; 2]);
            SimdChecker::new(&robot, &scope, 0.001)
                .unwrap()
                .poses_clear(&ends.concat(), &mut clear)
                .unwrap();
            // A few of the problems have a joint at a limit that their file has rounded outward.
            let [start, goal] = ends.each_ref().map(|end| -> Vec<_> {
                robot
                    .joints()
                    .zip(end)
                    .map(|((_, limits), at)| at.clamp(*limits.start(), *limits.end()))
                    .collect()
            });
            if clear == [true; 2] {
                let began = Instant::now();
                let path = SimdChecker::new(&robot, &scope, 0.0)
                    .unwrap()
                    .plan(&start, &goal, Search::new())
                    .unwrap();
                times.push(1e6 * began.elapsed().as_secs_f32());
                let length = |ends: &[Vec<f32>]| {
                    ends[0].iter().zip(&ends[1]).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
                };
                lengths.extend(path.map(|path| path.windows(2).map(length).sum::<f32>()));
            }
        }
        times.sort_by(f32::total_cmp);
        lengths.sort_by(f32::total_cmp);
        let (count, solved) = (times.len(), lengths.len());
        println!(
            "| {name} | {solved} of {count} | {:.0} | {:.0} | {:.2} |",
            times[count / 2],
            times[count * 9 / 10],
            lengths[solved / 2]
        );
    }
}
