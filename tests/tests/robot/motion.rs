//! Motions against dense sampling.

use standoff_core::robot::{
    Attachment, Checker, Item, MOTION_SLOP, Margins, MotionStatus, Scope, Stop,
};
use standoff_core::{Body, Cloud, Compound, FixedWorld, Mesh, Part, Pose, Shape, Solid, Vec3};
use standoff_import::robot::RobotReader;
use standoff_tests::Rng;

use crate::{
    arm, ball, cuboid, floor_mesh, gantry, joint, random_pose, urdf, with_checker, world_of,
};

const MARGIN: f32 = 0.01;
/// `MOTION_SLOP` of the arm's reach, rounded up.
const SLOP: f32 = 2.5e-4;

fn between(from: &[f32], to: &[f32], share: f32) -> Vec<f32> {
    from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
}

fn gap(checker: &mut Checker, joints: &[f32], scope: &Scope) -> f32 {
    checker.clearance(joints, scope).unwrap().unwrap().separation.value
}

/// A plate 0.2 mm thick, standing in the XZ plane beside the arm.
fn plate() -> FixedWorld<'static, 1> {
    let mut cell = FixedWorld::new();
    cell.add(Body::new(
        Solid::cuboid([0.3, 1e-4, 0.5]).unwrap(),
        Pose::at([0.6, 0.0, 0.4]).unwrap(),
    ))
    .unwrap();
    cell
}

#[test]
fn a_thin_plate_between_two_clear_poses_is_caught() {
    let (model, cell) = (arm(), plate());
    let (scope, from, to) =
        (Scope::obstacles(&cell), [-1.0, 1.0, 0.5, 0.0, 0.0], [1.0, 1.0, 0.5, 0.0, 0.0]);
    with_checker(&model.robot(), |checker| {
        assert!(gap(checker, &from, &scope) > 0.1 && gap(checker, &to, &scope) > 0.1);
        let motion = checker.check_motion(&from, &to, MARGIN, &scope, 200).unwrap();
        assert!(
            matches!(motion.stop, Some(Stop::Blocked([_, Item::Obstacle(_)])))
                && motion.began_within.is_none()
        );
        assert!((MARGIN..MARGIN + SLOP).contains(&gap(
            checker,
            &between(&from, &to, motion.clear_until),
            &scope
        )));

        let hurried = checker.check_motion(&from, &to, MARGIN, &scope, 2).unwrap();
        assert!(
            hurried.stop == Some(Stop::OutOfWork)
                && 0.0 < hurried.clear_until
                && hurried.clear_until < motion.clear_until
        );
        assert_eq!(checker.check_motion(&from, &to, MARGIN, &scope, 0).unwrap().clear_until, 0.0);
    });
}

#[test]
fn dense_sampling_never_contradicts_a_motion() {
    let (model, cell, rng) = (arm(), plate(), &mut Rng(1));
    let robot = model.robot();
    let [palm, left, right] =
        ["palm", "left_finger", "right_finger"].map(|name| robot.link(name).unwrap());
    let tool =
        [Attachment::new(palm, Solid::sphere(0.01).unwrap(), Pose::at([0.1, 0.0, 0.3]).unwrap())];
    let excused = [left, right].map(|finger| [Item::Link(finger), Item::Attachment(0)]);
    let scope = Scope::itself().and_obstacles(&cell).with_attachments(&tool).excusing(&excused);
    let (mut clear, mut blocked) = (0, 0);
    with_checker(&robot, |checker| {
        for _ in 0..300 {
            let (from, to) = (random_pose(&robot, rng), random_pose(&robot, rng));
            let (motion, began) = (
                checker.check_motion(&from, &to, MARGIN, &scope, 2000).unwrap(),
                gap(checker, &from, &scope),
            );
            assert_eq!(
                motion.began_within.is_some(),
                checker.first_within(&from, MARGIN, &scope).unwrap().is_some()
            );
            let floor = motion.began_within.map_or(MARGIN, |_| began.min(MARGIN) - SLOP);
            let gaps: Vec<_> = (0..=100)
                .map(|step| {
                    gap(
                        checker,
                        &between(&from, &to, motion.clear_until * step as f32 / 100.0),
                        &scope,
                    )
                })
                .collect();
            assert!(gaps.iter().all(|&gap| gap > floor), "{from:?} {to:?} {motion:?}");
            match motion.stop {
                None => clear += 1,
                Some(Stop::Blocked(_)) if motion.began_within.is_none() => {
                    assert!(gaps[100] < MARGIN + SLOP, "stopped early: {motion:?}");
                    blocked += 1;
                }
                Some(_) => {}
            }
        }
    });
    assert!(clear > 50 && blocked > 50, "{clear} clear, {blocked} blocked");
}

#[test]
fn a_robot_inside_the_margin_backs_out_and_cannot_creep_in() {
    let (model, cell) = (arm(), plate());
    let (scope, pose) = (Scope::obstacles(&cell), |waist: f32| [waist, 1.0, 0.5, 0.0, 0.0]);
    with_checker(&model.robot(), |checker| {
        // Inside the margin, and then in contact.
        for (start, touching) in [(-0.19, false), (-0.16, true)] {
            let began = gap(checker, &pose(start), &scope);
            assert!(began < MARGIN && (began < 0.0) == touching, "{began}");
            let out = checker.check_motion(&pose(start), &pose(-1.0), MARGIN, &scope, 200).unwrap();
            assert!(out.status() == MotionStatus::BackingOut && !out.is_clear(), "{out:?}");

            let mut waist = start;
            for _ in 0..1000 {
                waist += 1e-4
                    * checker
                        .check_motion(&pose(waist), &pose(waist + 1e-4), MARGIN, &scope, 8)
                        .unwrap()
                        .clear_until;
            }
            assert_eq!(waist, start);
        }
    });
}

/// A ball of radius 0.1 slides along X past a fixed ball of the same size, so gaps have a closed form.
#[test]
fn only_a_pair_that_starts_inside_the_margin_may_dip() {
    let parts = [
        r#"<link name="rail"/>"#.into(),
        ball("slider"),
        joint("x", "prismatic", ["rail", "slider"], r#"<origin xyz="0 0 1"/><axis xyz="1 0 0"/>"#),
    ];
    let model = RobotReader::new().read_str(&urdf(&parts), ".").unwrap();
    let (margin, slop) = (f64::from(MARGIN), 1.1 * f64::from(MOTION_SLOP));
    let rng = &mut Rng(2);
    let (mut passed, mut dipped, mut blocked) = (0, 0, 0);
    for round in 0..2000 {
        // The gap is least at x = 0. The first round starts 10.03 mm away and passes at 9.90 mm.
        let mut near_margin = |most: f32| margin + slop * f64::from(rng.range(-1.0, most));
        let (one, other) = (near_margin(1.0), near_margin(2.0));
        let (least, began) =
            if round == 0 { (0.0099, 0.01003) } else { (one.min(other), one.max(other)) };
        let side = (0.2 + least) as f32;
        let start = -((0.2 + began).powi(2) - (0.2 + least).powi(2)).sqrt() as f32;
        let gap_at = |x: f32| f64::from(x).hypot(side.into()) - 2.0 * f64::from(0.1f32);
        let mut cell = FixedWorld::<1>::new();
        let post = Body::new(Solid::sphere(0.1).unwrap(), Pose::at([0.0, side, 1.0]).unwrap());
        cell.add(post).unwrap();
        let scope = Scope::obstacles(&cell);
        let [past, back] = [0.5, -0.5].map(|end| {
            with_checker(&model.robot(), |checker| {
                checker.check_motion(&[start], &[end], MARGIN, &scope, 20_000).unwrap()
            })
        });
        assert!(back.may_move(), "round {round} cannot back out: {back:?}");

        let end = start + (0.5 - start) * past.clear_until;
        let nearest = gap_at(end.min(0.0));
        if past.began_within.is_some() {
            assert!(began < margin + 0.1 * slop && nearest > began - slop, "round {round}");
            dipped += usize::from(past.may_move());
        } else {
            assert!(nearest > margin, "round {round} dips to {nearest}: {past:?}");
            assert!(past.is_clear() || gap_at(end) < margin + slop, "round {round} stops early");
            passed += usize::from(past.is_clear());
            blocked += usize::from(!past.is_clear());
        }
    }
    assert!(passed.min(dipped).min(blocked) > 100, "{passed}, {dipped} and {blocked}");
}

#[test]
fn backing_out_of_one_piece_gives_no_leave_to_enter_another() {
    let model = gantry(r#"<sphere radius="0.05"/>"#);
    let balls =
        Cloud::new(vec![Vec3::new(-0.05, 0.0, 0.0), Vec3::new(0.4, 0.058, 0.0)], 0.004).unwrap();
    let wall = |x: f32| [[x, -1.0, -1.0], [x, 1.0, -1.0], [x, 0.0, 1.0]].map(Vec3::from);
    let walls =
        Mesh::new([wall(-0.052), wall(0.555)].concat(), vec![[0, 1, 2], [3, 4, 5]]).unwrap();
    let slab =
        |x| Part::new(Solid::cuboid([0.01, 1.0, 1.0]).unwrap(), Pose::at([x, 0.0, 0.0]).unwrap());
    let slabs = Compound::new(vec![slab(-0.062), slab(0.565)]).unwrap();
    // Where the second piece's margin begins.
    let of_ball = 0.4 - ((0.054 + MARGIN).powi(2) - 0.058f32.powi(2)).sqrt();
    for (shape, limit) in [
        (Shape::from(balls), of_ball),
        (walls.into(), 0.505 - MARGIN),
        (slabs.into(), 0.505 - MARGIN),
    ] {
        let cell = world_of([Body::new(shape, Pose::IDENTITY)]);
        let motion = with_checker(&model.robot(), |checker| {
            checker.check_motion(
                &[0.0; 3],
                &[0.5, 0.0, 0.0],
                MARGIN,
                &Scope::obstacles(&cell),
                1000,
            )
        });
        let motion = motion.unwrap();
        assert!(motion.began_within.is_some() && motion.status() == MotionStatus::Blocked);
        assert!((limit - 1e-3..limit).contains(&(0.5 * motion.clear_until)), "{motion:?}");
    }
}

#[test]
fn a_stopped_robot_goes_on_along_a_floor_of_many_triangles() {
    let model = gantry(r#"<box size="0.8 0.8 0.1"/>"#);
    let cell = world_of([Body::new(floor_mesh(8), Pose::IDENTITY)]);
    with_checker(&model.robot(), |checker| {
        let mut check = |from: [f32; 3], to: [f32; 3]| {
            checker.check_motion(&from, &to, MARGIN, &Scope::obstacles(&cell), 100_000).unwrap()
        };
        let height = 0.2 * (1.0 - check([-0.5, 0.0, 0.2], [-0.5, 0.0, 0.0]).clear_until);
        assert!((height - 0.05 - MARGIN).abs() < 1e-4);
        assert_eq!(check([-0.5, 0.0, height], [0.5, 0.1, height]).status(), MotionStatus::Clear);
    });
}

#[test]
fn a_pair_may_be_allowed_a_depth_that_can_be_bounded() {
    let model = gantry(r#"<box size="0.1 0.1 0.1"/>"#);
    let (robot, head) = (model.robot(), model.robot().link("head").unwrap());
    for table in
        [cuboid([1.0, 1.0, 0.1], [0.0, 0.0, -0.1]), Body::new(floor_mesh(1), Pose::IDENTITY)]
    {
        let cell = world_of([table]);
        let pairs = [([Item::Link(head), Item::Obstacle(cell.bodies().next().unwrap().0)], -0.001)];
        let margins = Margins::new().for_pairs(&pairs);
        let scope = Scope::obstacles(&cell).with_margins(&margins);
        with_checker(&robot, |checker| {
            for (depth, is_clear) in [(0.0, true), (0.0009, true), (0.0011, false), (0.03, false)] {
                let found =
                    checker.first_within(&[0.3, 0.1, 0.05 - depth], MARGIN, &scope).unwrap();
                assert_eq!(found.is_none(), is_clear, "{depth}");
            }
            let down = checker
                .check_motion(&[0.3, 0.1, 0.1], &[0.3, 0.1, 0.0], MARGIN, &scope, 1000)
                .unwrap();
            assert!((0.0509..0.051).contains(&(0.1 * down.clear_until)), "{down:?}");
            assert!(
                checker
                    .check_motion(&[0.3, 0.1, 0.05], &[0.2, 0.1, 0.1], MARGIN, &scope, 1000)
                    .unwrap()
                    .is_clear()
            );
        });
    }
    // A sheet could pass right through a triangle within that depth.
    let (sheet, cell) = (
        gantry(r#"<box size="0.1 0.1 0.001"/>"#),
        world_of([Body::new(floor_mesh(1), Pose::IDENTITY)]),
    );
    let pairs = [([Item::Link(head), Item::Obstacle(cell.bodies().next().unwrap().0)], -0.001)];
    let margins = Margins::new().for_pairs(&pairs);
    let through = with_checker(&sheet.robot(), |checker| {
        let scope = Scope::obstacles(&cell).with_margins(&margins);
        checker.check_motion(&[0.3, 0.1, 0.1], &[0.3, 0.1, -0.1], MARGIN, &scope, 1000).unwrap()
    });
    assert!(through.clear_until < 0.5, "{through:?}");
}

#[test]
fn a_robot_on_slides_loses_no_more_far_from_home_than_its_base_would() {
    let model = gantry(r#"<sphere radius="0.125"/>"#);
    let cell = world_of([cuboid([0.125; 3], [500.5, -300.0, 0.0])]);
    with_checker(&model.robot(), |checker| {
        let (scope, start) = (Scope::obstacles(&cell), [500.0, -300.0, 0.0]);
        let found = checker.clearance(&start, &scope).unwrap().unwrap().separation;
        assert!(
            found.lower > 0.25 - 1e-5 && found.upper < 0.25 + 1e-5 && found.point_a.x == 500.125,
            "{found:?}"
        );
        let motion =
            checker.check_motion(&start, &[501.0, -300.0, 0.0], MARGIN, &scope, 100).unwrap();
        assert!((0.25 - MARGIN - 1e-4..0.25 - MARGIN).contains(&motion.clear_until), "{motion:?}");
        let root = model.robot().link("frame").unwrap();
        assert_eq!(checker.link_pose(&start, root, &scope).unwrap().position(), Vec3::ZERO);
    });
}

#[test]
fn a_second_source_of_one_kind_is_checked_too() {
    let model = gantry(r#"<sphere radius="0.05"/>"#);
    let places = [0.3, 0.6].map(|x| Vec3::new(x, 0.0, 0.0));
    let clouds = places.map(|at| Shape::from(Cloud::new(vec![at], 0.01).unwrap()));
    let clouds = clouds.each_ref().map(|cloud| cloud.at(Pose::IDENTITY));
    let worlds = places.map(|at| world_of([cuboid([0.01; 3], (-at).to_array())]));
    let body = Item::Obstacle(worlds[0].bodies().next().unwrap().0);
    let scope = Scope::obstacles(&worlds[0])
        .and_cloud(&clouds[0])
        .and_cloud(&clouds[1])
        .and_obstacles(&worlds[1]);
    with_checker(&model.robot(), |checker| {
        for (x, item) in
            [(0.3, Item::Cloud), (0.6, Item::Cloud.nth(1)), (-0.3, body), (-0.6, body.nth(1))]
        {
            assert_eq!(
                checker.first_within(&[x, 0.0, 0.0], MARGIN, &scope).unwrap().unwrap()[1],
                item
            );
        }
        let crowded = (4..=Scope::MOST_SOURCES).fold(scope, |scope, _| scope.and_cloud(&clouds[0]));
        assert!(checker.first_within(&[0.0; 3], MARGIN, &crowded).is_err());
    });
}
