//! A search of a grid that is run again and again on a small budget ends where one with no limit does.

use core::cell::Cell;

use super::super::{Goal, measure};
use crate::budget::{Budget, Halt, Ledger, Work};
use crate::math::{min, sin_cos};
use crate::{Cloud, HeightField, Node, Pose, Shape, Solid, Space, Vec3, VoxelMap};

/// Measures the pairs within `least`, and lowers it to the least of them.
fn run(pair: [&Shape; 2], at: Pose, least: &mut f32, work: Work) -> Result<f32, Halt> {
    let (a, b) = (pair[0].at(at), pair[1].at(Pose::IDENTITY));
    let goal = Goal { above: *least, work, ..Goal::GAP };
    measure(&a.placed(Vec3::ZERO), &b.placed(Vec3::ZERO), &goal, &mut |_, found, _| {
        *least = min(found.value, *least);
        Ok(*least)
    })
}

#[test]
fn a_search_that_goes_on_later_finds_the_same_gap() {
    let (mut cells, mut index) =
        ([0; VoxelMap::words_needed([40; 3])], [0; HeightField::words_needed(40, 40)]);
    let mut map = VoxelMap::borrowed([0.0; 3], [2.0; 3], 0.05, &mut cells).unwrap();
    let hollow = Shape::from(Solid::sphere(0.7).unwrap());
    map.declare_free(&hollow.at(Pose::at([1.0, 1.0, 1.5]).unwrap()), 0.1).unwrap();
    let heights: [f32; 1600] = core::array::from_fn(|at| 0.8 + 0.1 * sin_cos(at as f32).0);
    let field = HeightField::borrowed(&heights, 40, [0.05; 2], &[], &mut index).unwrap();
    let mut points: [Vec3; 20] =
        core::array::from_fn(|at| Vec3::new(at as f32, (at % 3) as f32, 0.0) * 0.01);
    let mut nodes = [Node::EMPTY; Cloud::nodes_needed(20)];
    let cloud = Cloud::borrowed(&mut points, 0.01, &mut nodes).unwrap().into();
    let (brick, mut pauses) = (Solid::cuboid([0.1, 0.05, 0.02]).unwrap().into(), 0);
    for grid in [map.shape(Space::Occupied).into(), Shape::from(field)] {
        for (own, step) in
            [&brick, &cloud].into_iter().flat_map(|own| (0..10).map(move |step| (own, step)))
        {
            let at = Pose::at([0.9, 1.1, 1.0 + 0.1 * step as f32]).unwrap();
            let ([mut expected, mut found], mut saved) = ([[0.3, f32::MAX][step % 2]; 2], 0);
            run([own, &grid], at, &mut expected, Work::UNLIMITED).unwrap();
            let trail = [const { Cell::new(0) }; 128];
            for round in 0.. {
                let ledger = Ledger::new(Budget::new(25_000), &trail, saved);
                let Err(halt) = run([own, &grid], at, &mut found, ledger.work()) else { break };
                assert!(round < 5000 && min(halt.unvisited().unwrap(), found) <= expected + 1e-5);
                (saved, pauses) = (ledger.saved().unwrap(), pauses + 1);
            }
            assert!(
                expected > 0.0 && (found - expected).abs() < 1e-5,
                "{found} against {expected}"
            );
        }
    }
    assert!(pauses > 100);
}
