//! Arms are jogged under a governor as the firmware example does it, and every tick is checked by a query
//! that remembers nothing. A budget must cost little of the travel.
//!
//! `JOG_ROBOT` names the model file of an arm to take in place of the Panda, and `JOG_SEEDS` makes it long.

#[path = "../../../firmware-example/src/jog.rs"]
mod jog;
#[path = "../../../firmware-example/src/random.rs"]
#[expect(dead_code, reason = "other images use the rest")]
mod random;
mod panda {
    include!("../../../firmware-example/panda/model.rs");
}
mod cell {
    include!("../../../firmware-example/cell/model.rs");
}

use std::fmt::Write;

use standoff_core::robot::governor::{Governor, Limits, Settings, Word, words_needed};
use standoff_core::robot::{Checker, Item, LinkId, Robot, Scope};
use standoff_core::{Budget, Vec3};
use standoff_import::ModelFile;
use standoff_import::robot::RobotReader;
use standoff_tests::shapes;

use self::jog::{BUDGET, MARGIN, PERIOD};
use self::random::Random;
use crate::{cuboid, joint, link, urdf, with_checker, world_of};

fn with_arm(run: impl FnOnce(&Robot)) {
    let file = std::env::var("JOG_ROBOT").ok().map(|path| ModelFile::read(path).unwrap());
    run(&file.as_ref().map_or(panda::ROBOT, |file| file.robot().unwrap()));
}

/// The mean travel with the budget and with none, and the share of the ticks that were near the margin.
fn travel(robot: &Robot, scope: &Scope, seeds: u32, ticks: u32) -> ([f32; 2], f32) {
    let (mut storage, mut near) = (vec![Word::EMPTY; words_needed(robot, 4, 7)], 0);
    let travel = [BUDGET, Budget::UNLIMITED].map(|budget| {
        let of = |seed| {
            with_checker(robot, |checker| {
                let watch = |joints: &[f32], tick: &mut dyn FnMut()| {
                    if checker.first_within(joints, MARGIN + 0.002, scope).unwrap().is_some() {
                        let within = checker.first_within(joints, MARGIN, scope).unwrap();
                        assert_eq!(within, None, "seed {seed}: {joints:?}");
                        near += 1;
                    }
                    tick();
                };
                jog::run(robot, scope, (seed, ticks, budget), &mut storage, watch).unwrap()
            })
        };
        (1..=seeds).map(of).sum::<f32>() / seeds as f32
    });
    (travel, near as f32 / (2 * seeds * ticks) as f32)
}

#[test]
fn a_minute_of_jogging_in_a_cell_loses_little_to_the_budget() {
    let seeds = std::env::var("JOG_SEEDS").map_or(1, |count| count.parse().unwrap());
    with_arm(|robot| {
        let gripper = jog::gripper(robot).unwrap();
        let excused = jog::on_table(robot, Item::Cell(cell::body::TABLE)).unwrap();
        let (shelf, held) = (jog::shelf().unwrap(), Scope::itself().with_attachments(&gripper));
        let in_cell = held.and_cell(&cell::SCENE).excusing(&excused);
        for (name, scope) in
            [("among solids", held.and_obstacles(&shelf)), ("in the cell", in_cell)]
        {
            let ([budgeted, unlimited], near) = travel(robot, &scope, seeds, 60_000);
            println!(
                "{name}: {budgeted:.1} rad, and {unlimited:.1} with no budget; {near:.2} near"
            );
            assert!(budgeted > 45.0 && budgeted > 0.9 * unlimited && near > 0.02);
        }
    });
}

#[test]
fn concave_links_keep_their_margin_among_meshes() {
    let (vertices, triangles) = shapes::blob_data(10, Vec3::new(0.2, 0.05, 0.05), 0.4);
    let (folder, mut text) = (tempfile::tempdir().unwrap(), String::new());
    vertices.iter().for_each(|at| writeln!(text, "v {} {} {}", at.x, at.y, at.z).unwrap());
    triangles
        .iter()
        .for_each(|[a, b, c]| writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1).unwrap());
    std::fs::write(folder.path().join("bumps.obj"), text).unwrap();
    let bumpy = r#"<origin xyz="0.2 0 0"/><geometry><mesh filename="bumps.obj"/></geometry>"#;
    let hinge = |links: [&str; 2], at: &str, axis: &str| {
        joint(
            links[1],
            "continuous",
            links,
            &format!(r#"<origin xyz="{at}"/><axis xyz="{axis}"/>"#),
        )
    };
    let parts = [
        r#"<link name="base"/><link name="waist"/>"#.into(),
        link("upper", bumpy),
        link("lower", bumpy),
        link("hand", bumpy),
        hinge(["base", "waist"], "0 0 0.2", "0 0 1"),
        hinge(["waist", "upper"], "0 0 0", "0 1 0"),
        hinge(["upper", "lower"], "0.35 0.16 0", "0 1 0"),
        hinge(["lower", "hand"], "0.35 -0.16 0", "0 1 0"),
    ];
    let model = RobotReader::new().read_str(&urdf(&parts), folder.path()).unwrap();
    let (_, near) = travel(&model.robot(), &Scope::itself().and_cell(&cell::SCENE), 4, 20_000);
    assert!(near > 0.03, "{near}");
}

/// Joint speeds that move the flange at `velocity`, and turn it to point down.
fn speeds_for(checker: &mut Checker, flange: LinkId, joints: &[f32], velocity: Vec3) -> Vec<f32> {
    let (scope, mut rows) = (Scope::itself(), vec![0.0; 6 * joints.len()]);
    checker.jacobian(joints, flange, &scope, &mut rows).unwrap();
    let axis = checker.link_pose(joints, flange, &scope).unwrap().rotation().rotate(Vec3::Z);
    let wanted = [velocity.to_array(), axis.cross(-Vec3::Z).to_array()].concat();
    // Kaczmarz's method: each row in turn is met by the least change.
    let mut speeds = vec![0.0; joints.len()];
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    for (row, wanted) in rows.chunks(joints.len()).zip(wanted).cycle().take(1200) {
        let amount = (wanted - dot(row, &speeds)) / (dot(row, row) + 1e-6);
        speeds.iter_mut().zip(row).for_each(|(speed, part)| *speed += amount * part);
    }
    speeds
}

#[test]
fn a_quick_stroke_over_a_table_loses_little_to_the_budget() {
    with_arm(|robot| {
        let (gripper, [half, middle]) = (jog::gripper(robot).unwrap(), jog::SOLIDS[0]);
        let (table, flange) = (world_of([cuboid(half, middle)]), jog::flange(robot).unwrap());
        let scope = Scope::itself().with_attachments(&gripper).and_obstacles(&table);
        // The part ends 0.14 m beyond the flange, and is to be 0.1 m over the table.
        let (first, mut random) = (Vec3::new(0.45, -0.2, middle[2] + half[2] + 0.24), Random(1));
        with_checker(robot, |checker| {
            let place = |checker: &mut Checker, joints: &[f32]| {
                checker.link_pose(joints, flange, &scope).unwrap().position()
            };
            let start = loop {
                let mut joints =
                    random.joints::<{ jog::MOST_JOINTS }>(robot)[..robot.joint_count()].to_vec();
                for _ in 0..60 {
                    let way = first - place(checker, &joints);
                    let speeds = speeds_for(checker, flange, &joints, way);
                    for ((joint, speed), (_, range)) in
                        joints.iter_mut().zip(speeds).zip(robot.joints())
                    {
                        *joint =
                            (*joint + 0.2 * speed).clamp(0.9 * range.start(), 0.9 * range.end());
                    }
                }
                if (place(checker, &joints) - first).length() < 1e-4
                    && checker.first_within(&joints, 1.5 * MARGIN, &scope).unwrap().is_none()
                {
                    break joints;
                }
            };
            let [budgeted, unlimited] = [BUDGET, Budget::UNLIMITED].map(|budget| {
                let limits = [Limits::new().with_speed(3.0).with_acceleration(10.0)];
                let settings = Settings::new(MARGIN, PERIOD, budget, &limits);
                let mut storage = vec![Word::EMPTY; words_needed(robot, 4, 1)];
                let mut governor = Governor::new(robot, &settings, &start, &mut storage).unwrap();
                let (mut joints, still) = (start.clone(), vec![0.0; start.len()]);
                (0..200).for_each(|_| _ = governor.tick(&joints, &still, PERIOD, &scope));
                let arrival = (1..2000).find(|_| {
                    let wanted = speeds_for(checker, flange, &joints, Vec3::Y);
                    joints = governor.tick(&joints, &wanted, PERIOD, &scope).positions.to_vec();
                    place(checker, &joints).y >= first.y + 0.4
                });
                arrival.unwrap()
            });
            println!("400 mm at 1 m/s take {budgeted} ms, and {unlimited} with no budget");
            assert!(budgeted as f32 <= 1.1 * unlimited as f32 && unlimited < 600);
        });
    });
}
