//! The planner's paths keep their margin at every sampled pose, by core's own check.

use standoff_core::robot::{Item, Robot, Scope};
use standoff_simd::{End, PlanError, Search, SimdChecker};
use standoff_tests::Rng;
use standoff_tests::maps::ShelfFrames;

use crate::batches::panda;
use crate::{cuboid, gantry, random_pose, six_axis, with_checker, world_of};

const MARGIN: f32 = 0.005;

fn assert_clear(robot: &Robot, scope: &Scope, path: &[Vec<f32>]) {
    with_checker(robot, |checker| {
        for ends in path.windows(2) {
            for share in (0..=100).map(|step| step as f32 / 100.0) {
                let pose: Vec<_> =
                    ends[0].iter().zip(&ends[1]).map(|(a, b)| a + (b - a) * share).collect();
                assert_eq!(checker.first_within(&pose, MARGIN, scope), Ok(None), "{pose:?}");
            }
        }
    });
    for pose in path {
        assert!(robot.joints().zip(pose).all(|((_, limits), at)| limits.contains(at)), "{pose:?}");
    }
}

#[test]
fn paths_round_a_shelf_are_clear_and_the_same_for_one_seed() {
    let boards = [0.25, 0.55, 0.85].map(|height| cuboid([0.15, 0.45, 0.01], [0.5, 0.0, height]));
    let (world, model, rng) = (world_of(boards), six_axis(), &mut Rng(5));
    let (scope, mut detours) = (Scope::itself().and_obstacles(&world), 0);
    for robot in [panda::ROBOT, model.robot()] {
        let checker = SimdChecker::new(&robot, &scope, MARGIN).unwrap();
        for seed in 0..25 {
            let [start, first, second] = [(); 3].map(|()| {
                let is_clear = |pose: &Vec<f32>| {
                    with_checker(&robot, |it| it.first_within(pose, 1.5 * MARGIN, &scope))
                        == Ok(None)
                };
                std::iter::repeat_with(|| random_pose(&robot, rng)).find(is_clear).unwrap()
            });
            let plan = || {
                checker.plan(&start, &[&first[..], &second].concat(), Search::new().with_seed(seed))
            };
            let path = plan().unwrap().unwrap();
            assert_clear(&robot, &scope, &path);
            let is_at = |goal: &Vec<f32>| {
                goal.iter()
                    .zip(path.last().unwrap())
                    .all(|(a, b)| (0.5 * (a - b)).sin().abs() < 1e-5)
            };
            assert!(path[0] == start && (is_at(&first) || is_at(&second)));
            detours += usize::from(path.len() > 2);
            assert_eq!(plan(), Ok(Some(path)));
        }
    }
    assert!(detours >= 10, "{detours}");
}

#[test]
fn a_hand_finds_its_way_out_of_a_narrow_pocket() {
    let (robot, ready) = (panda::ROBOT, ShelfFrames::READY);
    let low = [0.0, 0.35, 0.0, -2.0, 0.0, 2.35, 0.785, 0.02];
    let hand = robot.link("panda_hand").unwrap();
    let at =
        with_checker(&robot, |it| it.link_pose(&low, hand, &Scope::itself())).unwrap().position();
    let pocket = world_of([
        cuboid([0.005, 0.15, 0.1], [at.x - 0.06, 0.0, at.z - 0.11]),
        cuboid([0.005, 0.15, 0.1], [at.x + 0.06, 0.0, at.z - 0.11]),
        cuboid([0.06, 0.005, 0.1], [at.x, -0.13, at.z - 0.11]),
        cuboid([0.06, 0.005, 0.1], [at.x, 0.13, at.z - 0.11]),
    ]);
    let scope = Scope::itself().and_obstacles(&pocket);
    let checker = SimdChecker::new(&robot, &scope, MARGIN).unwrap();
    let away = [2.0, ready[1], 0.0, ready[3], 1.0, ready[5], -1.0, 0.02];
    for seed in 0..10 {
        let search = Search::new().with_seed(seed).with_max_moves(3000);
        let path = checker.plan(&low, &away, search).unwrap().unwrap();
        assert!(path.len() > 2);
        assert_clear(&robot, &scope, &path);
    }
}

#[test]
fn a_continuous_joint_goes_the_way_that_is_free() {
    let (model, post) = (six_axis(), world_of([cuboid([0.3, 0.02, 2.0], [0.45, 0.0, 0.0])]));
    let (robot, scope) = (model.robot(), Scope::obstacles(&post));
    let [start, goal] = [2.5, -2.5].map(|angle| [angle, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let path = SimdChecker::new(&robot, &scope, MARGIN).unwrap().plan(&start, &goal, Search::new());
    let path = path.unwrap().unwrap();
    assert!(
        path.len() == 2 && (path[1][0] - (std::f32::consts::TAU - 2.5)).abs() < 1e-5,
        "{path:?}"
    );
}

#[test]
fn bad_ends_are_named_and_a_closed_wall_gives_no_path() {
    let (model, wall) =
        (gantry(r#"<sphere radius="0.1"/>"#), world_of([cuboid([0.001, 9.0, 9.0], [0.0; 3])]));
    let robot = model.robot();
    let checker = SimdChecker::new(&robot, &Scope::obstacles(&wall), MARGIN).unwrap();
    let plan =
        |goal: &[f32]| checker.plan(&[-1.0, 0.0, 0.0], goal, Search::new().with_max_moves(2000));
    let pair =
        [Item::Link(robot.link("head").unwrap()), Item::Obstacle(wall.bodies().next().unwrap().0)];
    assert_eq!(plan(&[1.0, 0.0, 0.0]), Ok(None));
    assert_eq!(
        plan(&[1.0, 0.0, 0.0, 0.05, 0.0, 0.0]),
        Err(PlanError::NotClear(End::Goal(1), pair))
    );
    assert_eq!(plan(&[1.0, 3.0, 0.0]), Err(PlanError::OutOfRange(End::Goal(0), 1)));
    assert_eq!(plan(&[]), Err(PlanError::NoGoal));
}
