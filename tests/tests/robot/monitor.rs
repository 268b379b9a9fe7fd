//! The monitor, against queries that remember nothing.

use standoff_core::robot::monitor::{Monitor, Settings, Verdict, Word, words_needed};
use standoff_core::robot::{Attachment, Item, Robot, Scope};
use standoff_core::{Body, Budget, Cloud, Error, Node, Pose, Shape, Solid, Vec3, World};
use standoff_import::SceneFile;
use standoff_import::robot::{RobotModel, RobotReader};
use standoff_tests::{Rng, shapes};

use crate::{arm, ball, joint, link, random_pose, urdf, with_checker};

const MARGIN: f32 = 0.01;
const PERIOD: f32 = 0.001;
const DECELERATION: f32 = 10.0;

fn with_monitor<T>(
    robot: &Robot,
    settings: impl FnOnce(Settings) -> Settings,
    run: impl FnOnce(&mut Monitor) -> T,
) -> T {
    let (decelerations, mut storage) =
        (vec![DECELERATION; robot.joint_count()], vec![Word::EMPTY; words_needed(robot, 1, 20)]);
    run(&mut Monitor::new(
        robot,
        &settings(Settings::new(MARGIN, PERIOD, &decelerations)),
        &mut storage,
    )
    .unwrap())
}

/// Ticks in one pose until the monitor has caught up.
fn settled(monitor: &mut Monitor, joints: &[f32], speeds: &[f32], scope: &Scope) -> Verdict {
    let verdicts = (0..5000).map(|_| monitor.tick(joints, speeds, scope).unwrap());
    verdicts.skip(60).find(|verdict| !verdict.is_catching_up).unwrap()
}

/// A ball of radius 0.1 that slides along X at a height of 1.
fn slider() -> RobotModel {
    let parts = [
        r#"<link name="rail"/>"#.into(),
        ball("slider"),
        joint("x", "prismatic", ["rail", "slider"], r#"<origin xyz="0 0 1"/><axis xyz="1 0 0"/>"#),
    ];
    RobotReader::new().read_str(&urdf(&parts), ".").unwrap()
}

fn post_at(x: f32) -> Body<'static> {
    Body::new(Solid::sphere(0.1).unwrap(), Pose::at([x, 0.0, 1.0]).unwrap())
}

#[test]
fn the_share_is_that_of_the_stopping_distance() {
    let (model, mut world) = (slider(), World::new());
    world.add(post_at(0.31)).unwrap();
    for (delay, error, obstacle_speed) in
        [(PERIOD, 0.0, 0.0), (0.05, 0.0, 0.0), (PERIOD, 0.04, 0.0), (0.01, 0.0, 0.5)]
    {
        let errors = [error];
        let decelerations = [DECELERATION];
        let settings = Settings::new(MARGIN, PERIOD, &decelerations)
            .with_delay(delay)
            .with_lag(0.0)
            .with_position_errors(&errors)
            .with_obstacle_speed(obstacle_speed);
        let (robot, mut storage) = (model.robot(), [Word::EMPTY; 2000]);
        let mut monitor = Monitor::new(&robot, &settings, &mut storage).unwrap();
        let speed = 3.0 * settled(&mut monitor, &[0.0], &[3.0], &Scope::obstacles(&world)).share;
        let time = delay + speed / DECELERATION;
        let used =
            speed * delay + speed * speed / (2.0 * DECELERATION) + error + obstacle_speed * time;
        assert!(used <= 0.1, "{used} at {speed}");
        // The plan brakes a twentieth more gently, and allows for the delay three times.
        let spare = (speed + obstacle_speed) * 2.0 * delay + 0.05 * used;
        assert!(used + spare > 0.097, "{used} at {speed}");
    }
}

#[test]
fn nothing_is_judged_from_stale_gaps() {
    let model = slider();
    let (robot, hand) = (model.robot(), model.robot().link("slider").unwrap());
    let rod = |length: f32| {
        [Attachment::new(hand, Solid::cuboid([length, 0.01, 0.01]).unwrap(), Pose::IDENTITY)]
    };
    with_monitor(
        &robot,
        |settings| settings,
        |monitor| {
            // With no budget, the monitor can only go by what it has already proven.
            let mut assert_noticed = |before: &Scope, joint: f32, after: &Scope| {
                assert_eq!(settled(monitor, &[0.0], &[1.0], before).share, 1.0);
                assert_eq!(
                    monitor
                        .tick(&[0.0], &[1.0], &before.with_budget(Budget::new(0)))
                        .unwrap()
                        .share,
                    1.0
                );
                for budget in [Budget::new(0), Budget::UNLIMITED] {
                    assert!(
                        monitor.tick(&[joint], &[1.0], &after.with_budget(budget)).unwrap().share
                            < 0.5
                    );
                }
            };
            let mut far = World::new();
            let post = far.add(post_at(2.0)).unwrap();
            let scope = Scope::obstacles(&far);
            assert_noticed(&scope, 1.785, &scope);
            assert_noticed(&scope, 0.0, &scope.with_base(Pose::at([1.785, 0.0, 0.0]).unwrap()));
            assert_noticed(
                &scope.with_attachments(&rod(0.2)),
                0.0,
                &scope.with_attachments(&rod(1.885)),
            );

            let (mut moved, mut added, mut replaced) = (far.clone(), far.clone(), World::new());
            moved.set_pose(post, post_at(0.215).pose()).unwrap();
            added.add(post_at(0.215)).unwrap();
            replaced.add(Body::new(Solid::sphere(1.885).unwrap(), post_at(2.0).pose())).unwrap();
            for changed in [&moved, &added, &replaced] {
                assert_noticed(&scope, 0.0, &Scope::obstacles(changed));
            }
            assert_noticed(
                &Scope::obstacles(&moved).excusing(&[[Item::Link(hand), Item::Obstacle(post)]]),
                0.0,
                &Scope::obstacles(&moved),
            );

            let [far_cell, near_cell] = [2.0, 0.215].map(|x| {
                let mut cell = SceneFile::new();
                cell.add(None, post_at(x)).unwrap();
                cell.bake().unwrap()
            });
            let [far_cell, near_cell] =
                [&far_cell, &near_cell].map(|file| file.model().scene().unwrap());
            assert_noticed(
                &Scope::itself().and_cell(&far_cell),
                0.0,
                &Scope::itself().and_cell(&near_cell),
            );
        },
    );
}

#[test]
fn a_new_frame_in_the_same_buffer_is_noticed() {
    let model = slider();
    let (mut points, mut nodes) =
        ([Vec3::splat(-3.0), Vec3::splat(3.0), Vec3::ZERO], [Node::EMPTY; Cloud::nodes_needed(3)]);
    with_monitor(
        &model.robot(),
        |settings| settings,
        |monitor| {
            for (x, is_near) in [(2.0, false), (0.115, true), (2.0, false)] {
                points[2] = Vec3::new(x, 0.0, 1.0);
                let cloud = Shape::from(Cloud::borrowed(&mut points, 0.0, &mut nodes).unwrap());
                let verdict = monitor
                    .tick(&[0.0], &[1.0], &Scope::itself().and_cloud(&cloud.at(Pose::IDENTITY)))
                    .unwrap();
                assert_eq!(verdict.limit.map(|pair| pair[1]), is_near.then_some(Item::Cloud));
            }
        },
    );
}

/// A block that spins about Z, 5 mm above a plate.
fn spindle() -> RobotModel {
    let block =
        |name, size: &str| link(name, &format!(r#"<geometry><box size="{size}"/></geometry>"#));
    let parts = [
        block("plate", "1 1 0.1"),
        block("block", "0.3 0.1 0.1"),
        joint(
            "spin",
            "continuous",
            ["plate", "block"],
            r#"<origin xyz="0 0 0.105"/><axis xyz="0 0 1"/>"#,
        ),
    ];
    RobotReader::new().enabling("plate", "block").read_str(&urdf(&parts), ".").unwrap()
}

#[test]
fn motion_that_cannot_close_a_gap_is_not_blocked() {
    let (model, scope) = (spindle(), Scope::itself());
    let motion = with_checker(&model.robot(), |checker| {
        checker.check_motion(&[0.3], &[6.0], MARGIN, &scope, 2)
    })
    .unwrap();
    assert!(motion.may_move() && motion.began_within.is_some(), "{motion:?}");
    with_monitor(
        &model.robot(),
        |settings| settings,
        |monitor| {
            for tick in 0..3000 {
                let verdict = monitor
                    .tick(
                        &[2.0 * PERIOD * tick as f32],
                        &[2.0],
                        &scope.with_budget(Budget::new(60_000)),
                    )
                    .unwrap();
                assert!(
                    tick < 3 || (verdict.share == 1.0 && verdict.within.is_some()),
                    "{tick} {verdict:?}"
                );
            }
        },
    );
}

#[test]
fn a_robot_inside_the_margin_backs_out_and_cannot_creep_in() {
    let (model, mut world, rng) = (slider(), World::new(), &mut Rng(1));
    world.add(post_at(0.205)).unwrap();
    with_monitor(
        &model.robot(),
        |settings| settings,
        |monitor| {
            let (mut x, mut speed) = (0.0, 0.0);
            for tick in 0..20_000 {
                if tick % 7 == 0 {
                    speed = if x < -1e-4 { 0.01 } else { rng.range(-0.02, 0.3) };
                }
                x += speed
                    * PERIOD
                    * monitor.tick(&[x], &[speed], &Scope::obstacles(&world)).unwrap().share;
                assert!(x < 0.001, "{x} at tick {tick}");
            }
            let verdicts: Vec<_> = (0..100)
                .map(|tick| {
                    monitor
                        .tick(&[x - PERIOD * tick as f32], &[-1.0], &Scope::obstacles(&world))
                        .unwrap()
                })
                .collect();
            assert!(
                verdicts.iter().all(|verdict| verdict.share == 1.0)
                    && verdicts[0].within.is_some()
                    && verdicts[99].within.is_none()
            );
        },
    );
}

#[test]
fn work_that_does_not_fit_goes_on_in_the_next_tick() {
    // Every triangle of a hollow ball around the slider is about as near as any other.
    let (model, shell) = (slider(), shapes::blob(24, Vec3::splat(0.125), 0.0));
    let mut world = World::new();
    world.add(Body::new(shell, Pose::at([0.0, 0.0, 1.0]).unwrap())).unwrap();
    let [at_once, in_pieces] = [Budget::UNLIMITED, Budget::new(25_000)].map(|budget| {
        with_monitor(
            &model.robot(),
            |settings| settings,
            |monitor| {
                let scope = Scope::obstacles(&world).with_budget(budget);
                let first = monitor.tick(&[0.0], &[1.0], &scope).unwrap();
                (first.share, settled(monitor, &[0.0], &[1.0], &scope).share)
            },
        )
    });
    assert!(
        at_once.0 > 0.4 && in_pieces.0 == 0.0 && in_pieces.1 > 0.4 && in_pieces.1 < 0.55,
        "{at_once:?} {in_pieces:?}"
    );

    // A solid mesh that holds the slider is found too, however the search is cut up.
    let mut world = World::new();
    world
        .add(Body::new(
            shapes::blob(24, Vec3::splat(3.0), 0.1).into_solid().unwrap(),
            Pose::IDENTITY,
        ))
        .unwrap();
    for units in (21_000..30_000).step_by(1000) {
        let scope = Scope::obstacles(&world).with_budget(Budget::new(units));
        let [inside, outside] = [0.0, 3.6].map(|x| {
            with_monitor(
                &model.robot(),
                |settings| settings,
                |monitor| settled(monitor, &[x], &[1.0], &scope),
            )
        });
        assert!(
            inside.share == 0.0 && inside.within.is_some() && outside.share == 1.0,
            "{inside:?} {outside:?}"
        );
    }
}

#[test]
fn a_solver_that_is_cut_short_does_not_let_a_pair_into_its_margin() {
    // Round shapes take many steps, and a small budget allows four.
    let (model, rng, mut near) = (slider(), &mut Rng(5), 0);
    let (robot, hand) = (model.robot(), model.robot().link("slider").unwrap());
    for round in 0..100 {
        let round_shape =
            |rng: &mut Rng| Solid::ellipsoid(rng.vector(0.15, 0.6).to_array()).unwrap();
        let tool = [Attachment::new(hand, round_shape(rng), rng.pose(0.01))];
        let mut world = World::new();
        let place = Pose::at([1.3, 0.0, 1.0]).unwrap() * rng.pose(0.1);
        world.add(Body::new(round_shape(rng), place)).unwrap();
        let (scope, mut x) = (Scope::obstacles(&world).with_attachments(&tool), 0.0);
        let run = |monitor: &mut Monitor| {
            for tick in 0..3000 {
                let budget = Budget::new(if tick / 40 % 2 == 0 { 25_000 } else { 100_000 });
                let verdict = monitor.tick(&[x], &[1.0], &scope.with_budget(budget)).unwrap();
                x += verdict.share * PERIOD;
            }
        };
        with_monitor(&robot, |settings| settings, run);
        let nearest = with_checker(&robot, |checker| checker.clearance(&[x], &scope));
        let gap = nearest.unwrap().unwrap().separation.upper;
        assert!(gap >= MARGIN, "round {round}: {gap}");
        near += usize::from(gap < MARGIN + 0.005);
    }
    assert!(near > 90, "{near}");
}

/// Six links in a row, each made of eight beads.
fn snake() -> RobotModel {
    let bead = |index: usize| {
        let (x, shape) = (0.04 + 0.02 * index as f32, r#"<box size="0.015 0.03 0.03"/>"#);
        format!(r#"<collision><origin xyz="{x} 0 0"/><geometry>{shape}</geometry></collision>"#)
    };
    let (names, beads) = (["a", "b", "c", "d", "e", "f"], (0..8).map(bead).collect::<String>());
    let links = names.iter().map(|name| format!(r#"<link name="{name}">{beads}</link>"#));
    let joints =
        names.array_windows().zip(["0 0 1", "0 1 0"].iter().cycle()).map(|(pair, axis)| {
            let rest = format!(r#"<origin xyz="0.22 0 0"/><axis xyz="{axis}"/>"#);
            joint(pair[1], "revolute", *pair, &rest)
        });
    RobotReader::new().read_str(&urdf(&links.chain(joints).collect::<Vec<_>>()), ".").unwrap()
}

#[test]
fn a_search_that_need_not_go_on_leaves_no_place_for_the_next_to_take() {
    // Slowing down makes a rough bound good enough for a pair whose search the budget has cut short.
    let (model, rng, mut cell) = (snake(), &mut Rng(4), SceneFile::new());
    for _ in 0..8 {
        let lump = shapes::blob(6, Vec3::splat(0.1), 0.2);
        cell.add(None, Body::new(lump, rng.pose(0.6))).unwrap();
    }
    let (file, robot, mut moving) = (cell.bake().unwrap(), model.robot(), 0);
    let baked = file.model().scene().unwrap();
    let scope = Scope::itself().and_cell(&baked);
    for round in 0..300 {
        let joints = random_pose(&robot, rng);
        let way: Vec<_> = joints.iter().map(|_| rng.range(-2.0, 2.0)).collect();
        let within = with_checker(&robot, |checker| checker.first_within(&joints, MARGIN, &scope));
        let run = |monitor: &mut Monitor| {
            for _ in 0..200 {
                let pace = rng.range(0.05, 1.0);
                let speeds: Vec<_> = way.iter().map(|speed| speed * pace).collect();
                let budget = Budget::new(rng.range(5e3, 4e4) as u32);
                let verdict = monitor.tick(&joints, &speeds, &scope.with_budget(budget)).unwrap();
                moving += usize::from(verdict.share > 0.0);
                let is_missed = within.unwrap().is_some() && verdict.within.is_none();
                assert!(!(is_missed && verdict.share > 0.0), "round {round}: {verdict:?}");
            }
        };
        with_monitor(&robot, |settings| settings, run);
    }
    assert!(moving > 10_000, "{moving}");
}

#[test]
fn curved_paths_noise_and_moving_obstacles_never_give_a_share_that_cannot_stop() {
    let (model, rng) = (arm(), &mut Rng(3));
    let (robot, mut full, mut slowed) = (model.robot(), 0, 0);
    let tool = [Attachment::new(
        robot.link("palm").unwrap(),
        Solid::capsule(0.02, 0.05).unwrap(),
        Pose::at([0.0, 0.0, 0.25]).unwrap(),
    )];
    let rounds = std::env::var("HOSTILE_ROUNDS").map_or(1, |count| count.parse().unwrap());
    for round in 0..24 * rounds {
        let (mut world, mut cell) = (World::new(), SceneFile::new());
        let small = |kind: usize, rng: &mut Rng| shapes::convex(kind, rng.vector(0.03, 0.2), rng);
        let (start, velocity) =
            (rng.pose(0.7), rng.direction() * if round % 2 == 0 { 0.0 } else { 0.2 });
        let mover = world.add(Body::new(small(round, rng), start)).unwrap();
        cell.add(None, Body::new(shapes::soup(30, 0.1, rng), rng.pose(0.2))).unwrap();
        cell.add(
            None,
            Body::new(shapes::blob(5, Vec3::splat(0.2), 0.2).into_solid().unwrap(), rng.pose(0.8)),
        )
        .unwrap();
        let file = cell.bake().unwrap();
        let baked = file.model().scene().unwrap();
        let (noise, budget) =
            ([0.0, 2e-5, 1e-3][round % 3], Budget::new([40_000, 200_000][round / 6 % 2]));
        let errors = vec![noise; robot.joint_count()];
        let decelerations = vec![DECELERATION; robot.joint_count()];
        let settings = Settings::new(MARGIN, PERIOD, &decelerations).with_position_errors(&errors);
        let mut storage = vec![Word::EMPTY; words_needed(&robot, 1, 1)];
        let mut monitor = Monitor::new(&robot, &settings, &mut storage).unwrap();
        with_checker(&robot, |checker| {
            let mut joints = random_pose(&robot, rng);
            let (mut speeds, mut turning) = (vec![0.0; joints.len()], vec![0.0; joints.len()]);
            for tick in 0..1200 {
                if tick % 300 == 0 {
                    // The last joint is the gripper's, and moves in metres.
                    speeds.iter_mut().take(4).for_each(|speed| *speed = rng.range(-1.5, 1.5));
                    turning
                        .iter_mut()
                        .take(4)
                        .for_each(|turn| *turn = rng.range(-4.0, 4.0) * (round / 3 % 2) as f32);
                }
                world
                    .set_pose(mover, Pose::at(velocity * (PERIOD * tick as f32)).unwrap() * start)
                    .unwrap();
                let scope =
                    Scope::itself().and_obstacles(&world).and_cell(&baked).with_attachments(&tool);
                speeds.iter_mut().zip(&turning).for_each(|(speed, turn)| *speed += turn * PERIOD);
                let measured: Vec<_> =
                    joints.iter().map(|joint| joint + rng.range(-noise, noise)).collect();
                let verdict = monitor.tick(&measured, &speeds, &scope.with_budget(budget)).unwrap();
                let braking =
                    speeds.iter().fold(0f32, |most, speed| most.max(speed.abs())) / DECELERATION;
                let at = |time: f32| {
                    joints
                        .iter()
                        .zip(&speeds)
                        .map(|(joint, speed)| joint + speed * time)
                        .collect::<Vec<_>>()
                };
                let stop = verdict.share * (PERIOD + 0.5 * verdict.share * braking);
                if verdict.share > 0.0 && tick % 3 == 0 {
                    // A pair that is already inside, or as good as, answers to its own floor.
                    let mut near = Vec::new();
                    checker
                        .all_within(&joints, MARGIN + 20.0 * noise + 1e-3, &scope, |pair| {
                            near.push(pair)
                        })
                        .unwrap();
                    near.retain(|_| verdict.within.is_some());
                    for step in 0..=4 {
                        let found = checker
                            .first_within(
                                &at(stop * step as f32 / 4.0),
                                MARGIN - 2e-5,
                                &scope.excusing(&near),
                            )
                            .unwrap();
                        assert_eq!(found, None, "round {round}, tick {tick}: {verdict:?}");
                    }
                }
                joints = at(verdict.share * PERIOD);
                *(if verdict.share == 1.0 { &mut full } else { &mut slowed }) += 1;
            }
        });
    }
    println!("{full} ticks at full speed, and {slowed} slowed");
    assert!(4 * full > slowed && 20 * slowed > full, "{full} {slowed}");
}

#[test]
fn bad_input_is_an_error() {
    let model = slider();
    let (robot, mut storage) = (model.robot(), [Word::EMPTY; 1600]);
    let mut new = |settings: Settings| Monitor::new(&robot, &settings, &mut storage).err();
    assert_eq!(new(Settings::new(MARGIN, PERIOD, &[])), Some(Error::JointCount { expected: 1 }));
    assert_eq!(new(Settings::new(MARGIN, PERIOD, &[0.0])), Some(Error::BadTiming));
    assert_eq!(new(Settings::new(MARGIN, PERIOD, &[1.0]).with_delay(0.0)), Some(Error::BadTiming));
    assert_eq!(new(Settings::new(f32::NAN, PERIOD, &[1.0])), Some(Error::NotFinite));

    let mut monitor =
        Monitor::new(&robot, &Settings::new(MARGIN, PERIOD, &[1.0]), &mut storage).unwrap();
    assert_eq!(monitor.tick(&[f32::NAN], &[0.0], &Scope::itself()), Err(Error::NotFinite));
    let mut crowd = World::new();
    (0..50).for_each(|index| _ = crowd.add(post_at(5.0 + index as f32)).unwrap());
    assert!(matches!(
        monitor.tick(&[0.0], &[0.0], &Scope::obstacles(&crowd)),
        Err(Error::StorageTooSmall { .. })
    ));
    assert_eq!(monitor.tick(&[0.0], &[0.0], &Scope::itself()).unwrap().share, 1.0);
}
