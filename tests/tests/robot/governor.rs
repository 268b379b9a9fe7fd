//! What the governor makes of a command. The hunt tries its safety.

use standoff_core::robot::governor::{
    Fault, Governor, Limits, Mode, Settings, Status, Verdict, Word, words_needed,
};
use standoff_core::robot::{Attachment, Item, Margins, Mover, Robot, Scope};
use standoff_core::{Body, Budget, Cloud, Error, HeightField, Pose, Shape, Solid, Vec3};
use standoff_import::robot::RobotReader;

use crate::drives::OVER_THE_TABLE;
use crate::{
    cuboid, floor_mesh, gantry, joint, least_gap, link, six_axis, speeds_for, urdf, with_checker,
    world_of,
};

const MARGIN: f32 = 0.01;
const PERIOD: f32 = 0.001;
const LIMITS: [Limits; 1] = [Limits::new().with_speed(3.0).with_acceleration(10.0)];
const SETTINGS: Settings = Settings::new(MARGIN, PERIOD, Budget::new(50_000), &LIMITS);
const CUBE: &str = r#"<box size="0.2 0.2 0.2"/>"#;

/// A robot that follows its setpoints exactly.
struct Run<'m> {
    governor: Governor<'m>,
    at: Vec<f32>,
    speeds: Vec<f32>,
}

impl Run<'_> {
    fn tick(&mut self, wanted: &[f32], scope: &Scope) -> Verdict {
        let step = self.governor.tick(&self.at, wanted, PERIOD, scope);
        (self.at, self.speeds) = (step.positions.to_vec(), step.speeds.to_vec());
        step.verdict
    }

    /// The last verdict of some ticks.
    fn hold(&mut self, ticks: usize, wanted: &[f32], scope: &Scope) -> Verdict {
        (0..ticks).map(|_| self.tick(wanted, scope)).last().unwrap()
    }
}

fn with_run<T>(
    robot: &Robot,
    settings: Settings,
    start: &[f32],
    run: impl FnOnce(&mut Run) -> T,
) -> T {
    let mut storage = vec![Word::EMPTY; words_needed(robot, 3, 4)];
    let governor = Governor::new(robot, &settings, start, &mut storage).unwrap();
    run(&mut Run { governor, at: start.to_vec(), speeds: vec![0.0; start.len()] })
}

fn floor() -> Body<'static> {
    cuboid([3.0, 3.0, 0.1], [0.0, 0.0, -0.1])
}

#[test]
fn a_gantry_slides_along_a_floor_or_keeps_to_its_path() {
    let model = gantry(CUBE);
    for floor in [
        floor(),
        Body::new(floor_mesh(1), Pose::IDENTITY),
        Body::new(floor_mesh(8), Pose::IDENTITY),
    ] {
        let cell = world_of([floor]);
        let [slid, kept] = [Mode::Slide, Mode::KeepPath].map(|mode| {
            with_run(&model.robot(), SETTINGS.with_mode(mode), &[-0.5, 0.0, 0.15], |run| {
                (run.hold(5000, &[0.2, 0.0, -0.1], &Scope::obstacles(&cell)), run.at.clone())
            })
        });
        let height = |at: &[f32]| at[2] - 0.1 - MARGIN;
        assert!(
            slid.1[0] > 0.48 && slid.1[1].abs() < 1e-3 && (0.0..0.001).contains(&height(&slid.1)),
            "{slid:?}"
        );
        assert!(
            (kept.1[0] + 0.5 - 2.0 * (0.15 - kept.1[2])).abs() < 1e-5
                && (0.0..0.001).contains(&height(&kept.1)),
            "{kept:?}"
        );
        assert_eq!([slid.0.status, kept.0.status], [Status::Sliding, Status::Slowed]);
        assert!(
            (kept.0.gap.unwrap() - height(&kept.1) - MARGIN).abs() < 1e-4 && kept.0.share == 0.0
        );
    }
}

#[test]
fn a_gantry_climbs_over_a_height_field() {
    // Ridges 40 mm high lie across the way, with slopes of one in five.
    let heights: Vec<f32> = (0..21 * 21).map(|at| 0.04 * (at % 21 % 2) as f32).collect();
    let field = HeightField::new(heights, 21, [0.2, 0.2]).unwrap();
    let ground = world_of([Body::new(field, Pose::at([-1.0, -1.0, 0.0]).unwrap())]);
    let (model, scope) = (gantry(r#"<sphere radius="0.05"/>"#), Scope::obstacles(&ground));
    let robot = model.robot();
    with_run(&robot, SETTINGS, &[0.0, 0.0, 0.15], |run| {
        let gaps = (0..4000).map(|_| {
            run.tick(&[0.2, 0.0, -0.1], &scope);
            least_gap(&robot, &run.at, &scope)
        });
        let least = gaps.fold(f32::MAX, f32::min);
        assert!(
            (MARGIN..MARGIN + 0.005).contains(&least) && run.at[0] > 0.6,
            "{least} {:?}",
            run.at
        );
    });
}

#[test]
fn an_arm_loses_only_the_part_that_closes_the_gap() {
    let (model, table) = (six_axis(), world_of([cuboid([0.2, 1.0, 0.1], [0.6, 0.0, -0.03])]));
    let (robot, scope) = (model.robot(), Scope::itself().and_obstacles(&table));
    let flange = |joints: &[f32]| {
        with_checker(&robot, |it| it.link_pose(joints, robot.link("flange").unwrap(), &scope))
            .unwrap()
    };
    let end = with_run(&robot, SETTINGS, &OVER_THE_TABLE, |run| {
        for _ in 0..200 {
            run.hold(10, &speeds_for(&robot, &run.at, [0.0, -0.2, -0.1]), &scope);
        }
        run.at.clone()
    });
    let (start, gap) = (flange(&OVER_THE_TABLE), least_gap(&robot, &end, &scope));
    let moved = flange(&end).position() - start.position();
    assert!(
        moved.y < -0.38 && moved.x.abs() < 0.005 && (MARGIN..MARGIN + 0.002).contains(&gap),
        "{moved:?} {gap}"
    );
    assert!(flange(&end).rotation().axes()[1].dot(start.rotation().axes()[1]) > 0.9999);
}

#[test]
fn a_straight_approach_brakes_once_and_a_reversal_is_obeyed_at_once() {
    let (model, wall) = (six_axis(), world_of([cuboid([0.01, 0.2, 0.3], [0.0, 0.7, 0.1])]));
    let (robot, scope) = (model.robot(), Scope::obstacles(&wall));
    for speed in [0.1, 1.0, 3.0] {
        with_run(
            &robot,
            SETTINGS.with_mode(Mode::KeepPath),
            &[1.0 - 0.4 * speed, 0.0, 0.0, 0.0, 0.0, 0.0],
            |run| {
                let wanted = [speed, 0.0, 0.0, 0.0, 0.0, 0.0];
                let speeds: Vec<_> =
                    (0..4500).map(|_| (run.tick(&wanted, &scope), run.speeds[0]).1).collect();
                let last_peak =
                    (0..speeds.len()).max_by(|&a, &b| speeds[a].total_cmp(&speeds[b])).unwrap();
                assert!(
                    speeds[..last_peak].is_sorted() && speeds[last_peak] > 0.9 * speed,
                    "{speed} {}",
                    speeds[last_peak]
                );
                assert!(
                    speeds[last_peak..].is_sorted_by(|a, b| a >= b),
                    "{:?}",
                    &speeds[last_peak..][..400]
                );
                let gap = least_gap(&robot, &run.at, &scope);
                assert!((MARGIN..MARGIN + 0.0012).contains(&gap), "{gap} at {speed}");
                assert_eq!(run.speeds[0], 0.0);
                run.hold(10, &wanted.map(|speed| -speed), &scope);
                assert!((run.speeds[0] + 0.1).abs() < 1e-6, "{:?}", run.speeds);
            },
        );
    }
}

#[test]
fn a_joint_stops_at_its_limit_and_keeps_the_urdfs_speed() {
    with_run(&gantry(CUBE).robot(), SETTINGS, &[0.0; 3], |run| {
        let verdict = run.hold(1000, &[5.0, 0.0, 0.0], &Scope::itself());
        assert_eq!((run.speeds[0], verdict.status, verdict.pair), (1.0, Status::Slowed, None));
        run.hold(2000, &[5.0, 0.0, 0.0], &Scope::itself());
        assert!(run.speeds[0] == 0.0 && (1.9999..=2.0).contains(&run.at[0]));
    });
}

#[test]
fn a_part_is_set_down_within_its_depth_and_lifted_from_an_overlap() {
    let (model, cell) = (gantry(CUBE), world_of([floor()]));
    let (robot, table) = (model.robot(), Item::Obstacle(cell.bodies().next().unwrap().0));
    let part = [Attachment::new(
        robot.link("head").unwrap(),
        Solid::cuboid([0.02; 3]).unwrap(),
        Pose::at([0.0, 0.0, -0.18]).unwrap(),
    )];
    let (pairs, held) = (
        [([Item::Attachment(0), table], -0.0005)],
        Scope::obstacles(&cell).with_attachments(&part),
    );
    let margins = Margins::new().for_pairs(&pairs);
    with_run(&robot, SETTINGS, &[0.0, 0.0, 0.3], |run| {
        let verdict = run.hold(3000, &[0.0, 0.0, -0.1], &held.with_margins(&margins));
        assert!(
            (0.1995..0.2).contains(&run.at[2]) && verdict.status == Status::Slowed,
            "{:?} {verdict:?}",
            run.at
        );
    });
    with_run(&robot, SETTINGS, &[0.0, 0.0, 0.1997], |run| {
        assert_eq!(run.hold(1000, &[0.0, 0.0, -0.1], &held).status, Status::Overlapping);
        assert!(run.at[2] > 0.1996);
        assert_eq!(run.hold(50, &[0.0, 0.0, 0.1], &held).status, Status::InsideMargin);
        assert_eq!(run.hold(950, &[0.0, 0.0, 0.1], &held).status, Status::Free);
        assert!(run.at[2] > 0.297, "{:?}", run.at);
    });
    with_run(&robot, SETTINGS, &[0.0, 0.0, 0.185], |run| {
        assert_eq!(run.hold(100, &[0.0, 0.0, 0.1], &held).status, Status::Overlapping);
        assert_eq!(run.at[2], 0.185);
    });
}

#[test]
fn a_post_that_is_put_where_a_robot_began_inside_a_margin_keeps_its_own() {
    let (model, mut cell) = (gantry(CUBE), world_of([floor()]));
    with_run(&model.robot(), SETTINGS, &[0.0, 0.0, 0.105], |run| {
        run.hold(1000, &[0.4, 0.0, 0.0], &Scope::obstacles(&cell));
        let verdict = run.hold(200, &[0.0; 3], &Scope::obstacles(&cell));
        assert!(verdict.status == Status::InsideMargin && run.at[0] > 0.35, "{:?}", run.at);
        cell.add(cuboid([0.02, 0.02, 0.2], [-0.125, 0.0, 0.2])).unwrap();
        run.hold(4000, &[-0.2, 0.0, 0.0], &Scope::obstacles(&cell));
        let gap = run.at[0] + 0.005;
        assert!((MARGIN..MARGIN + 0.002).contains(&gap), "{gap}");
    });
}

#[test]
fn fingers_that_move_and_edits_elsewhere_do_not_slow_the_arm() {
    let (model, table) = (
        six_axis(),
        world_of([cuboid([0.2, 1.0, 0.1], [0.6, 0.0, -0.2]), cuboid([0.1; 3], [5.0; 3])]),
    );
    let (robot, flange) = (model.robot(), model.robot().link("flange").unwrap());
    let far = [[Item::Attachment(0), Item::Obstacle(table.bodies().nth(1).unwrap().0)]];
    with_run(&robot, SETTINGS, &OVER_THE_TABLE, |run| {
        for tick in 0..1000 {
            let fingers = [-1.0, 1.0].map(|side| {
                let pose =
                    Pose::at([side * (0.01 + 3e-4 * (tick / 10) as f32), 0.13, 0.0]).unwrap();
                Attachment::new(flange, Solid::cuboid([0.005, 0.03, 0.01]).unwrap(), pose)
            });
            let scope = Scope::itself().and_obstacles(&table).with_attachments(&fingers);
            run.tick(&[0.5, 0.0, 0.0, 0.0, 0.0, 0.0], &scope.excusing(&far[..tick / 100 % 2]));
        }
        assert!(run.at[0] > 0.48, "{:?}", run.at);
    });
}

#[test]
fn a_differential_base_stops_on_its_arc() {
    let body = link("chassis", r#"<geometry><box size="0.6 0.4 0.2"/></geometry>"#);
    let parts = [
        r#"<link name="floor"/>"#.into(),
        body,
        joint("base", "planar", ["floor", "chassis"], r#"<axis xyz="0 0 1"/>"#),
    ];
    let model = RobotReader::new().with_mobile_base().read_str(&urdf(&parts), ".").unwrap();
    let limits = [Limits::new().with_speed(1.0).with_acceleration(0.5)];
    let settings =
        Settings::new(MARGIN, PERIOD, Budget::new(50_000), &limits).with_differential_base();
    // The base drives round a circle of radius 1, on which the post stands.
    let (robot, post) = (model.robot(), world_of([cuboid([0.02, 0.02, 1.0], [0.0, 2.0, 0.0])]));
    with_run(&robot, settings.with_mode(Mode::KeepPath), &[0.0; 3], |run| {
        let mut fastest = 0f32;
        for _ in 0..800 {
            run.hold(10, &[0.8, 0.0, 0.8], &Scope::obstacles(&post));
            fastest = fastest.max(run.speeds[0]);
            assert!((run.at[0].hypot(run.at[1] - 1.0) - 1.0).abs() < 1e-3, "{:?}", run.at);
        }
        assert!(
            fastest == 0.8
                && (MARGIN..MARGIN + 0.001).contains(&least_gap(
                    &robot,
                    &run.at,
                    &Scope::obstacles(&post)
                ))
        );
        assert_eq!(
            run.tick(&[0.0, 0.1, 0.0], &Scope::itself()).status,
            Status::Fault(Fault::Input(Error::BadBase))
        );
    });
    assert!(
        Governor::new(&six_axis().robot(), &settings, &[0.0; 6], &mut [Word::EMPTY; 8000]).is_err()
    );
}

#[test]
fn every_fault_brakes_along_the_proven_stop() {
    let (model, empty) = (gantry(CUBE), world_of([]));
    let (robot, wall) = (model.robot(), world_of([cuboid([0.01, 1.0, 1.0], [0.6, 0.0, 0.0])]));
    let cloud = Shape::from(Cloud::new(vec![Vec3::splat(9.0)], 0.0).unwrap());
    let (seen, old, free) = (
        cloud.at(Pose::IDENTITY),
        [Mover::new(Item::Cloud, 0.1).with_age(0.6)],
        Scope::obstacles(&empty),
    );
    let cases = [
        (Fault::NotFollowing { joint: 1 }, 0.001, PERIOD, 1.0, free),
        (Fault::Late, 0.0, 2.0 * PERIOD, 1.0, free),
        (Fault::Input(Error::NotFinite), 0.0, PERIOD, f32::NAN, free),
        (Fault::Stale, 0.0, PERIOD, 1.0, free.and_cloud(&seen).with_movers(&old)),
        (Fault::BaseMoved, 0.0, PERIOD, 1.0, free.with_base(Pose::at([0.0, 0.0, 0.1]).unwrap())),
        (Fault::StopVoided, 0.0, PERIOD, 1.0, Scope::obstacles(&wall)),
    ];
    for (fault, aside, elapsed, speed, scope) in cases {
        with_run(&robot, SETTINGS, &[0.0; 3], |run| {
            run.hold(500, &[1.0, 0.0, 0.0], &free);
            let step =
                run.governor.tick(&[run.at[0], aside, 0.0], &[speed, 0.0, 0.0], elapsed, &scope);
            assert_eq!(
                (step.verdict.status, step.speeds),
                (Status::Fault(fault), &[0.99, 0.0, 0.0][..])
            );
            run.at = step.positions.to_vec();
            let lasts = matches!(fault, Fault::NotFollowing { .. } | Fault::Late);
            assert_eq!(
                run.hold(200, &[1.0, 0.0, 0.0], &free).status == Status::Fault(fault),
                lasts
            );
            assert_eq!(run.speeds[0], if lasts { 0.0 } else { 1.0 });
            run.governor.reset(&run.at.clone()).unwrap();
            assert_eq!(run.hold(5, &[1.0, 0.0, 0.0], &free).status, Status::Free);
        });
    }
}
