//! Cells, clouds and second robots in a scope; gradients; and budgets.

use standoff_core::robot::{Attachment, Item, Scope};
use standoff_core::{Body, Budget, Cloud, Pose, Shape, Solid, World};
use standoff_import::SceneFile;
use standoff_tests::{Rng, shapes};

use crate::{arm, random_pose, with_checker};

#[test]
fn each_kind_of_obstacle_counts_as_the_same_bodies_in_a_world_do() {
    let (model, rng) = (arm(), &mut Rng(1));
    let (robot, mut kinds) = (model.robot(), [0; 4]);
    let tool = [Attachment::new(
        robot.link("palm").unwrap(),
        Solid::sphere(0.05).unwrap(),
        Pose::at([0.0, 0.0, 0.2]).unwrap(),
    )];
    for _ in 0..150 {
        let (joints, other_joints, base, other_base) =
            (random_pose(&robot, rng), random_pose(&robot, rng), rng.pose(0.2), rng.pose(1.0));
        let (mut cell, mut all) = (SceneFile::new(), World::new());
        let fixed = Body::new(shapes::blob(4, rng.vector(0.1, 0.3), 0.2), rng.pose(1.0));
        cell.add(None, fixed.clone()).unwrap();
        let mut moving = World::new();
        moving
            .add(Body::new(shapes::convex(rng.below(9), rng.vector(0.1, 0.2), rng), rng.pose(1.0)))
            .unwrap();
        let cloud = Shape::from(
            Cloud::new((0..20).map(|_| rng.vector(-0.2, 0.2)).collect(), 0.01).unwrap(),
        );
        let (seen, file) = (cloud.at(rng.pose(1.0)), cell.bake().unwrap());
        let other_scope = Scope::itself().with_base(other_base).with_attachments(&tool);
        let tool_pose = with_checker(&robot, |checker| {
            checker.link_pose(&other_joints, robot.link("palm").unwrap(), &other_scope)
        })
        .unwrap();
        let links = model.scene(&other_joints).unwrap();
        let links = links
            .world()
            .bodies()
            .map(|(_, link)| Body::new(link.shape().clone(), other_base * link.pose()));
        let others = [
            fixed,
            Body::new(cloud.clone(), seen.pose()),
            Body::new(Solid::sphere(0.05).unwrap(), tool_pose * Pose::at([0.0, 0.0, 0.2]).unwrap()),
        ];
        for body in links.chain(others).chain(moving.bodies().map(|(_, body)| body.clone())) {
            all.add(body).unwrap();
        }
        let expected = with_checker(&robot, |checker| {
            checker.clearance(&joints, &Scope::obstacles(&all).with_base(base))
        })
        .unwrap()
        .unwrap();
        with_checker(&robot, |second| {
            let (other, baked) =
                (second.posed(&other_joints, &other_scope).unwrap(), file.model().scene().unwrap());
            let scope = Scope::obstacles(&moving)
                .and_cell(&baked)
                .and_cloud(&seen)
                .and_robot(&other)
                .with_base(base);
            with_checker(&robot, |checker| {
                let found = checker.clearance(&joints, &scope).unwrap().unwrap();
                assert!(
                    (found.separation.value - expected.separation.value).abs() < 1e-4,
                    "{found:?} {expected:?}"
                );
                kinds[match found.pair[1] {
                    Item::Obstacle(_) => 0,
                    Item::Cell(_) => 1,
                    Item::Cloud => 2,
                    _ => 3,
                }] += 1;
                for units in [0, 3_000, 20_000, 100_000] {
                    let limited = scope.with_budget(Budget::new(units));
                    let bound = checker.clearance(&joints, &limited).unwrap().unwrap().separation;
                    assert!(
                        bound.lower <= found.separation.upper
                            && found.separation.lower <= bound.upper,
                        "{bound:?} {found:?}"
                    );
                    assert!(
                        checker
                            .first_within(&joints, found.separation.upper.max(0.0), &limited)
                            .unwrap()
                            .is_some()
                    );
                }
            });
        });
    }
    assert!(kinds.iter().all(|&count| count > 3), "{kinds:?}");
}

#[test]
fn a_gradient_is_the_slope_of_its_distance() {
    const STEP: f32 = 1e-3;
    let (model, rng) = (arm(), &mut Rng(2));
    let (robot, mut smooth, mut cases) = (model.robot(), 0, 0);
    let mut world = World::new();
    world.add(Body::new(Solid::sphere(0.1).unwrap(), Pose::at([0.4, 0.2, 0.5]).unwrap())).unwrap();
    let scope = Scope::itself().and_obstacles(&world).with_base(rng.pose(0.1));
    let near = |joints: &[f32], distance: f32| {
        let mut found = Vec::new();
        let visit = |near: &standoff_core::robot::NearPair| {
            let mut gradient = vec![0.0; joints.len()];
            near.gradient(&mut gradient).unwrap();
            found.push((near.pair, near.separation.value, gradient));
        };
        with_checker(&robot, |checker| checker.near_pairs(joints, distance, &scope, visit))
            .unwrap();
        found
    };
    for _ in 0..40 {
        let joints = random_pose(&robot, rng);
        let direction: Vec<_> = joints.iter().map(|_| rng.range(-1.0, 1.0)).collect();
        let moved = |by: f32| {
            near(
                &joints
                    .iter()
                    .zip(&direction)
                    .map(|(joint, way)| joint + way * by)
                    .collect::<Vec<_>>(),
                1.0,
            )
        };
        let (before, after) = (moved(-STEP), moved(STEP));
        for (pair, value, gradient) in near(&joints, 0.3) {
            let [before, after] =
                [&before, &after].map(|all| all.iter().find(|near| near.0 == pair).unwrap().1);
            let slope: f32 = gradient.iter().zip(&direction).map(|(part, way)| part * way).sum();
            // Where the nearest points jump, the two sides have different slopes.
            let sides = [(value - before) / STEP, (after - value) / STEP];
            smooth += usize::from(sides.iter().all(|side| (side - slope).abs() < 0.02));
            cases += 1;
        }
    }
    assert!(cases > 100 && 100 * smooth > 90 * cases, "{smooth} of {cases}");
}
