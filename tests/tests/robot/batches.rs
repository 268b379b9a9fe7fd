//! Batches of poses and motions agree with the scalar path.

use standoff_core::robot::{Attachment, Item, Margins, Robot, Scope};
use standoff_core::{
    Body, Cloud, Error, HeightField, Pose, Sensing, Sensor, Shape, Solid, Space, Vec3, VoxelMap,
    World,
};
use standoff_import::robot::RobotReader;
use standoff_simd::SimdChecker;
use standoff_tests::maps::ShelfFrames;
use standoff_tests::{Rng, data, shapes};

use crate::{arm, random_pose, six_axis, with_checker, world_of};

pub mod panda {
    include!("../../../firmware-example/panda/model.rs");
}

/// More than rounding, and more than the slop of a motion.
const DOUBT: f32 = 5e-4;

/// Returns how many poses and how many motions are clear.
fn assert_agrees(robot: &Robot, scope: &Scope, margin: f32, rng: &mut Rng) -> [usize; 2] {
    const COUNT: usize = 203;
    let from: Vec<_> = (0..COUNT).map(|_| random_pose(robot, rng)).collect();
    let near = |pose: &Vec<f32>| {
        pose.iter()
            .zip(random_pose(robot, rng))
            .map(|(from, far)| from + 0.2 * (far - from))
            .collect()
    };
    let to: Vec<Vec<_>> = from.iter().map(near).collect();
    let new = || SimdChecker::new(robot, scope, margin).unwrap();
    let [wide, narrow] = [new(), new().four_wide()].map(|batch| {
        let (mut poses, mut motions, mut nearest) = ([true; COUNT], [true; COUNT], [None; COUNT]);
        batch.poses_clear(&from.concat(), &mut poses).unwrap();
        batch.motions_clear(&from.concat(), &to.concat(), &mut motions).unwrap();
        batch.clearances(&from.concat(), &mut nearest).unwrap();
        (
            poses,
            motions,
            nearest,
            batch.check_motions(&from.concat(), &to.concat(), COUNT, 10_000).unwrap(),
        )
    });
    with_checker(robot, |checker| {
        for (index, (from, to)) in from.iter().zip(&to).enumerate() {
            let [pose, surely] = [margin, margin + DOUBT]
                .map(|margin| checker.first_within(from, margin, scope).unwrap().is_none());
            let [path, sure_path] = [(margin - DOUBT).max(0.0), margin + DOUBT]
                .map(|margin| checker.check_motion(from, to, margin, scope, 10_000).unwrap());
            let [path, sure_path] = [path, sure_path].map(|motion| motion.is_clear());
            for (poses, motions, nearest, full) in [&wide, &narrow] {
                assert!(poses[index] == pose || pose != surely, "{from:?}");
                assert!(motions[index] == path || path != sure_path, "{from:?} {to:?}");
                assert!(
                    full[index].is_clear()
                        || full[index]
                            == checker.check_motion(from, to, margin, scope, 10_000).unwrap()
                );
                assert_eq!(nearest[index], checker.clearance(from, scope).unwrap());
            }
        }
    });
    [wide.0, wide.1].map(|clear| clear.iter().filter(|&&clear| clear).count())
}

#[test]
fn batches_agree_with_the_scalar_path() {
    let (model, rng, mut clear) = (arm(), &mut Rng(1), [0, 0]);
    for (round, robot) in [model.robot(), panda::ROBOT].into_iter().cycle().take(12).enumerate() {
        let mut world = World::new();
        for kind in 0..[3, 13, 60][round / 2 % 3] {
            let place = Pose::at(rng.direction() * rng.range(1.7, 2.6)).unwrap();
            world.add(Body::new(shapes::any(kind + round, rng), place * rng.pose(0.0))).unwrap();
        }
        world
            .add(Body::new(
                Solid::cuboid([0.2, 0.4, 0.01]).unwrap(),
                Pose::at([0.6, 0.0, 0.4]).unwrap(),
            ))
            .unwrap();
        let cloud = Shape::from(
            Cloud::new((0..40).map(|_| rng.vector(-0.1, 0.1)).collect(), 0.01).unwrap(),
        );
        let (seen, hand) =
            (cloud.at(Pose::at([-0.4, 0.3, 0.6]).unwrap()), robot.pairs().last().unwrap()[1]);
        let tool = [Attachment::new(
            hand,
            Solid::cylinder(0.01, 0.05).unwrap(),
            Pose::at([0.0, 0.0, 0.3]).unwrap(),
        )];
        let excused = [robot.pairs().next().unwrap().map(Item::Link)];
        let padding = [(hand, 0.001)];
        let margins = Margins::new().with_padding(&padding);
        let scope = Scope::itself()
            .and_obstacles(&world)
            .and_cloud(&seen)
            .with_attachments(&tool)
            .excusing(&excused);
        let scope = scope.with_base(rng.pose(0.05)).with_margins(&margins);
        let found = assert_agrees(&robot, &scope, [0.0, 0.004][round / 6], rng);
        clear = [clear[0] + found[0], clear[1] + found[1]];
    }
    assert!(clear.iter().all(|count| (500..2200).contains(count)), "{clear:?}");
}

#[test]
fn batches_agree_among_maps_terrain_and_fine_meshes() {
    let (model, rng) = (arm(), &mut Rng(2));
    let terrain = (0..900).map(|_| rng.range(-0.1, 0.1)).collect();
    let mut map = VoxelMap::new([-1.0; 3], [1.0; 3], 0.04).unwrap();
    let (camera, sensing) = (Sensor::camera(16, 16, 0.5).unwrap(), Sensing::new(0.01).unwrap());
    map.add_depth(&[1.3; 256], &camera, Pose::at([-0.9, 0.0, 0.5]).unwrap(), &sensing).unwrap();
    let obstacles: [(Shape, _); 3] = [
        (HeightField::new(terrain, 30, [0.05; 2]).unwrap().into(), [0.25, -0.7, 0.2]),
        (map.shared_shape(Space::Free).into(), [0.0; 3]),
        (crate::floor_mesh(40).into(), [1.25, 0.0, 0.35]),
    ];
    for (shape, at) in obstacles {
        let world = crate::world_of([Body::new(shape, Pose::at(at).unwrap())]);
        for robot in [model.robot(), panda::ROBOT] {
            let clear = assert_agrees(&robot, &Scope::obstacles(&world), 0.003, rng);
            assert!(clear.iter().all(|count| (80..200).contains(count)), "{clear:?}");
        }
    }
}

/// Sets the margin just above and just below the least gap of a path, and of its start. Returns whether the
/// path had a gap.
fn assert_is_sharp(robot: &Robot, scope: &Scope, ends @ [from, to]: [&[f32]; 2]) -> bool {
    let (least, at_start) = with_checker(robot, |checker| {
        let [by_from, by_to] = &mut [from.to_vec(), to.to_vec()];
        let least = checker.least_clearance(ends, 1e-4, scope, 100_000, [by_from, by_to]);
        (least.unwrap().unwrap(), checker.clearance(from, scope).unwrap().unwrap().separation)
    });
    let is_clear = |margin: f32, to: Option<&[f32]>| {
        let new = || SimdChecker::new(robot, scope, margin).unwrap();
        [new(), new().four_wide()].map(|batch| {
            let mut clear = [false];
            match to {
                Some(to) => batch.motions_clear(from, to, &mut clear).unwrap(),
                None => batch.poses_clear(from, &mut clear).unwrap(),
            }
            clear[0]
        })
    };
    let on_path = [least.lower, least.nearest.separation.upper];
    for ([lower, upper], to) in [(on_path, Some(to)), ([at_start.lower, at_start.upper], None)] {
        assert_eq!(is_clear(upper.max(0.0), to), [false; 2], "{ends:?} at {upper}");
        if lower > DOUBT {
            assert_eq!(is_clear(lower - DOUBT, to), [true; 2], "{ends:?} at {lower}");
        }
    }
    least.lower > DOUBT
}

#[test]
fn a_margin_just_above_the_least_gap_is_refused_and_one_just_below_is_proven() {
    let (models, rng, mut with_gap) = ([arm(), six_axis()], &mut Rng(6), 0);
    for robot in [models[0].robot(), models[1].robot(), panda::ROBOT] {
        for round in 0..60 {
            let shape = match round % 15 {
                13 => shapes::cloud(rng).into(),
                kind => shapes::any(kind, rng),
            };
            let place = Pose::at(rng.direction() * rng.range(1.3, 2.0)).unwrap() * rng.pose(0.0);
            let (world, hand) =
                (world_of([Body::new(shape, place)]), robot.pairs().last().unwrap()[1]);
            let tool = [Attachment::new(
                hand,
                shapes::convex(round / 2 % shapes::CONVEX_KINDS, Vec3::splat(0.04), rng),
                rng.pose(0.2),
            )];
            let scope = match round % 15 {
                14 => Scope::itself(),
                _ => Scope::obstacles(&world).with_attachments(&tool[..round % 2]),
            };
            for _ in 0..3 {
                let [from, far] = [(); 2].map(|()| random_pose(&robot, rng));
                let to: Vec<_> =
                    from.iter().zip(far).map(|(from, far)| from + 0.3 * (far - from)).collect();
                with_gap += usize::from(assert_is_sharp(&robot, &scope, [&from, &to]));
            }
        }
    }
    assert!((200..530).contains(&with_gap), "{with_gap}");
}

#[test]
fn a_robot_far_inside_a_mesh_is_blocked_only_if_that_is_solid() {
    let (room, ready) = (shapes::box_mesh(Vec3::splat(5.0)), ShelfFrames::READY);
    let hand = panda::ROBOT.link("panda_hand").unwrap();
    // The lanes know the hull of a link, and leave a cone to core.
    let cone = [Attachment::new(hand, Solid::cone(0.02, 0.02).unwrap(), Pose::IDENTITY)];
    for (mesh, expected) in [(room.clone(), true), (room.into_solid().unwrap(), false)] {
        let world = world_of([Body::new(mesh, Pose::IDENTITY)]);
        let body = Item::Obstacle(world.bodies().next().unwrap().0);
        for only in [Item::Link(hand), Item::Attachment(0)] {
            let items =
                panda::ROBOT.links().map(|link| Item::Link(link.0)).chain([Item::Attachment(0)]);
            let excused: Vec<_> = items.filter(|&it| it != only).map(|it| [it, body]).collect();
            let scope = Scope::obstacles(&world).with_attachments(&cone).excusing(&excused);
            let (batch, mut clear) =
                (SimdChecker::new(&panda::ROBOT, &scope, 0.0).unwrap(), [!expected; 2]);
            batch.poses_clear(&ready, &mut clear[..1]).unwrap();
            batch.motions_clear(&ready, &ready.map(|at| 0.9 * at), &mut clear[1..]).unwrap();
            assert_eq!(clear, [expected; 2], "{only:?}");
        }
    }
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn no_move_of_a_concave_robot_is_passed_that_core_finds_blocked() {
    let file = |name| data::path("motion-bench/fetch").join(name);
    let model = RobotReader::new().with_srdf(file("fetch.srdf")).read(file("fetch.urdf")).unwrap();
    let table = crate::world_of([crate::cuboid([0.3, 0.6, 0.02], [0.8, 0.0, 0.7])]);
    for margin in [0.0, 0.002] {
        let scope = Scope::itself().and_obstacles(&table);
        let clear = assert_agrees(&model.robot(), &scope, margin, &mut Rng(3));
        assert!(clear.iter().all(|count| (40..190).contains(count)), "{clear:?}");
    }
}

#[test]
fn a_bad_batch_is_an_error_and_never_clear() {
    let batch = SimdChecker::new(&panda::ROBOT, &Scope::itself(), 0.0).unwrap();
    let (mut poses, mut clear) = ([[0.0, -0.8, 0.0, -2.4, 0.0, 1.6, 0.8, 0.02]; 3], [true; 3]);
    assert_eq!(
        batch.poses_clear(&poses.as_flattened()[1..], &mut clear),
        Err(Error::JointCount { expected: 8 })
    );
    for (bad, error) in [(f32::NAN, Error::NotFinite), (1e6, Error::AngleTooLarge)] {
        (poses[2][1], clear) = (bad, [true; 3]);
        assert_eq!(
            (batch.poses_clear(poses.as_flattened(), &mut clear), clear),
            (Err(error), [false; 3])
        );
    }
}

#[test]
fn the_links_of_many_robots_are_where_core_puts_them() {
    let (robot, rng) = (&panda::ROBOT, &mut Rng(27));
    let (width, links) = (robot.joint_count(), robot.links().count());
    let bases: Vec<_> = (0..301).map(|_| rng.pose(2.0)).collect();
    let mut joints: Vec<_> = bases.iter().flat_map(|_| random_pose(robot, rng)).collect();
    let mut poses = vec![Pose::IDENTITY; bases.len() * links];
    standoff_simd::link_poses(robot, &joints, &bases, &mut poses).unwrap();
    with_checker(robot, |checker| {
        for ((&base, joints), poses) in
            bases.iter().zip(joints.chunks(width)).zip(poses.chunks(links))
        {
            for ((link, _), pose) in robot.links().zip(poses) {
                let expected =
                    checker.link_pose(joints, link, &Scope::itself().with_base(base)).unwrap();
                let point = rng.direction();
                assert!(
                    (pose.transform_point(point) - expected.transform_point(point)).length() < 5e-6
                );
            }
        }
    });
    for (position, error) in [(f32::NAN, Error::NotFinite), (1e9, Error::AngleTooLarge)] {
        joints[300 * width + 2] = position;
        assert_eq!(standoff_simd::link_poses(robot, &joints, &bases, &mut poses), Err(error));
    }
    let too_few = standoff_simd::link_poses(robot, &joints[1..], &bases, &mut poses);
    assert_eq!(too_few, Err(Error::JointCount { expected: width }));
}
