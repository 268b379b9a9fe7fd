//! Kinematics and one-pose checks against f64 and brute force.

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use standoff_core::robot::{Attachment, Checker, Item, Scope, Slot};
use standoff_core::{Body, Error, Layers, Mask, Pose, Solid, Vec3, World};
use standoff_import::robot::RobotReader;
use standoff_tests::reference::wide;
use standoff_tests::{Rng, shapes};

use crate::{arm, ball, joint, random_pose, urdf, with_checker};

#[test]
fn random_trees_match_f64_and_clearance_is_never_above_it() {
    const LINKS: usize = 12;
    let rng = &mut Rng(1);
    for _ in 0..12 {
        // For each link: its parent, origin, axis, kind, and the joint that it mimics, with how.
        let (mut elements, mut tree, mut moving) =
            (vec![ball("l0")], Vec::new(), Vec::<usize>::new());
        for child in 1..LINKS {
            let (parent, kind) = (
                child - 1 - rng.below(child.min(3)),
                ["revolute", "continuous", "prismatic", "fixed"][rng.below(4)],
            );
            let [xyz, rpy] = [0.5, 3.0].map(|range| wide(rng.vector(-range, range)));
            let axis = [wide(rng.vector(-3.0, 3.0)), -DVec3::Z][usize::from(rng.below(4) == 0)];
            let mimic = (!moving.is_empty() && rng.below(3) == 0)
                .then(|| (moving[rng.below(moving.len())], wide(rng.vector(-2.0, 2.0))));
            let words = |v: DVec3| format!("{} {} {}", v.x, v.y, v.z);
            let follows = mimic.map_or(String::new(), |(other, how)| {
                format!(r#"<mimic joint="j{other}" multiplier="{}" offset="{}"/>"#, how.x, how.y)
            });
            let rest = format!(
                r#"<origin xyz="{}" rpy="{}"/><axis xyz="{}"/>{follows}"#,
                words(xyz),
                words(rpy),
                words(axis)
            );
            // Children come before parents in the file.
            elements.insert(
                0,
                joint(
                    &format!("j{child}"),
                    kind,
                    [&format!("l{parent}"), &format!("l{child}")],
                    &rest,
                ),
            );
            elements.push(ball(&format!("l{child}")));
            let origin = DAffine3::from_rotation_translation(
                DQuat::from_euler(EulerRot::ZYX, rpy.z, rpy.y, rpy.x),
                xyz,
            );
            tree.push((parent, origin, axis.normalize(), kind, mimic));
            moving.extend((kind != "fixed").then_some(child));
        }
        let model = RobotReader::new().read_str(&urdf(&elements), ".").unwrap();
        let robot = model.robot();
        for _ in 0..50 {
            let joints = random_pose(&robot, rng);
            let (mut amounts, mut frames) = (vec![0.0], vec![DAffine3::IDENTITY]);
            for (child, &(parent, origin, axis, kind, mimic)) in (1..).zip(&tree) {
                let own = robot
                    .joints()
                    .position(|joint| joint.0 == format!("j{child}"))
                    .map_or(0.0, |place| joints[place].into());
                amounts.push(mimic.map_or(own, |(other, how)| amounts[other] * how.x + how.y));
                let motion = match kind {
                    "fixed" => DAffine3::IDENTITY,
                    "prismatic" => DAffine3::from_translation(axis * amounts[child]),
                    _ => DAffine3::from_axis_angle(axis, amounts[child]),
                };
                frames.push(frames[parent] * origin * motion);
            }
            with_checker(&robot, |checker| {
                for (link, _) in robot.links() {
                    let found = checker
                        .link_pose(&joints, link, &Scope::itself())
                        .unwrap()
                        .transform_point(Vec3::new(0.3, 0.2, 0.1));
                    assert!(
                        wide(found).distance(
                            frames[link.index()].transform_point3(DVec3::new(0.3, 0.2, 0.1))
                        ) < 2e-5
                    );
                }
                let gaps = robot.pairs().map(|[a, b]| {
                    frames[a.index()].translation.distance(frames[b.index()].translation) - 0.2
                });
                let (expected, found) = (
                    gaps.fold(f64::MAX, f64::min),
                    checker.clearance(&joints, &Scope::itself()).unwrap().unwrap().separation,
                );
                assert!(
                    (f64::from(found.lower)..=f64::from(found.upper)).contains(&expected)
                        && (f64::from(found.value) - expected).abs() < 2e-5
                );
            });
        }
    }
}

#[test]
fn obstacles_attachments_and_excuses_match_brute_force() {
    let (model, rng, mut cell) = (arm(), &mut Rng(2), World::new());
    let robot = model.robot();
    let base = Pose::new([40.0, -3.0, 1.0], rng.rotation()).unwrap();
    for kind in 0..14 {
        let place = Pose::new(rng.direction() * rng.range(1.7, 2.3), rng.rotation()).unwrap();
        cell.add(
            Body::new(shapes::any(kind, rng), base * place)
                .with_layers(Layers::from_bits(1 + kind as u32 % 3)),
        )
        .unwrap();
    }
    let [palm, left, right] =
        ["palm", "left_finger", "right_finger"].map(|name| robot.link(name).unwrap());
    let (rod, held) = (Solid::capsule(0.015, 0.25).unwrap(), Pose::at([0.0, 0.0, 0.1]).unwrap());
    let payload = [Attachment::new(palm, rod, held)];
    let excused =
        [[Item::Attachment(0), Item::Link(left)], [Item::Link(right), Item::Attachment(0)]];
    let scope = Scope::itself()
        .and_obstacles(&cell)
        .with_mask(Mask::from_bits(1))
        .with_base(base)
        .with_attachments(&payload)
        .excusing(&excused);
    let mut within = 0;
    for _ in 0..150 {
        let joints = random_pose(&robot, rng);
        let (scene, rod) = (model.scene(&joints).unwrap(), rod.into());
        let links: Vec<_> =
            scene.world().bodies().map(|(_, body)| body.shape().at(base * body.pose())).collect();
        with_checker(&robot, |checker| {
            let rod = standoff_core::Shape::at(
                &rod,
                checker.link_pose(&joints, palm, &scope).unwrap() * held,
            );
            let obstacles = || {
                cell.bodies()
                    .filter(|(_, body)| body.layers().bits() & 1 != 0)
                    .map(|(_, body)| body.posed())
            };
            let pairs = robot.pairs().map(|[a, b]| (links[a.index()], links[b.index()]));
            let pairs = pairs.chain(links[..palm.index()].iter().map(|link| (*link, rod)));
            let pairs = pairs.chain(
                links
                    .iter()
                    .chain([&rod])
                    .flat_map(|own| obstacles().map(move |obstacle| (*own, obstacle))),
            );
            let expected = pairs.map(|(a, b)| a.separation(&b).value).fold(f32::MAX, f32::min);
            let found = checker.clearance(&joints, &scope).unwrap().unwrap().separation;
            assert!(
                (found.value - expected).abs() < 1e-4 && found.lower < found.value,
                "{found:?} {expected}"
            );
            assert!((found.point_a - base.position()).length() < 2.0);
            assert!(
                checker.first_within(&joints, expected.max(0.0) + 2e-4, &scope).unwrap().is_some()
            );
            assert!(
                expected < 1e-3
                    || checker.first_within(&joints, expected - 1e-3, &scope).unwrap().is_none()
            );
            within += usize::from(expected < 0.03);
        });
    }
    assert!((20..130).contains(&within), "{within}");
}

#[test]
fn bad_joints_are_errors_and_never_clear() {
    let model = arm();
    let (robot, scope, good) = (model.robot(), Scope::itself(), [0.0; 5]);
    assert_eq!(
        Checker::new(&robot, &mut [Slot::EMPTY; 3]).unwrap_err(),
        Error::StorageTooSmall { needed: 14 }
    );
    with_checker(&robot, |checker| {
        let count = Error::JointCount { expected: 5 };
        let cases: [(&[f32], _); 5] = [
            (&[0.0; 4], count),
            (&[0.0; 6], count),
            (&[0.0, 0.0, 0.0, 0.0, f32::NAN], Error::NotFinite),
            (&[f32::INFINITY; 5], Error::NotFinite),
            (&[1e9, 0.0, 0.0, 0.0, 0.0], Error::AngleTooLarge),
        ];
        for (joints, error) in cases {
            assert_eq!(checker.first_within(joints, 0.0, &scope), Err(error));
            assert_eq!(checker.clearance(joints, &scope), Err(error));
            assert_eq!(checker.check_motion(&good, joints, 0.0, &scope, 9), Err(error));
            assert_eq!(checker.check_motion(joints, &good, 0.0, &scope, 0), Err(error));
        }
        assert_eq!(checker.first_within(&good, f32::NAN, &scope), Err(Error::NotFinite));
    });
}
