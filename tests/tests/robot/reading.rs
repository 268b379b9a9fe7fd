//! URDF and SRDF files, and what is fitted to them.

use std::fs;

use standoff_core::robot::Scope;
use standoff_core::{Pose, Vec3};
use standoff_import::robot::{Reason, RobotModel, RobotReader};
use standoff_tests::shapes;

use crate::{arm, ball, joint, link, urdf, with_checker};

pub fn obj((vertices, triangles): &(Vec<Vec3>, Vec<[u32; 3]>)) -> String {
    let vertices = vertices.iter().map(|v| format!("v {} {} {}\n", v.x, v.y, v.z));
    vertices
        .chain(triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)))
        .collect()
}

pub fn mesh_link(file: &str, scale: &str) -> String {
    urdf(&[link(
        "part",
        &format!(r#"<geometry><mesh filename="{file}" scale="{scale}"/></geometry>"#),
    )])
}

fn left_out(model: &RobotModel) -> Vec<(String, Reason)> {
    model.left_out().iter().map(|pair| (pair.links.join("+"), pair.reason)).collect()
}

#[test]
fn a_hull_holds_its_concave_mirrored_mesh_at_any_cap() {
    let folder = tempfile::tempdir().unwrap();
    let (mut vertices, triangles) = shapes::blob_data(24, Vec3::new(0.1, 0.2, 0.3), 0.3);
    vertices.iter_mut().for_each(|vertex| vertex.x += 0.5);
    let data = (vertices, triangles);
    fs::write(folder.path().join("part.OBJ"), obj(&data)).unwrap();
    let mut added = Vec::new();
    for cap in [8, 9, 20, 60, 100_000] {
        let model = RobotReader::new()
            .with_max_vertices(cap)
            .read_str(&mesh_link("part.OBJ", "-2 1 1"), folder.path())
            .unwrap();
        let scene = model.scene(&[]).unwrap();
        let (_, hull) = scene.world().bodies().next().unwrap();
        let outside = data.0.iter().map(|&vertex| {
            hull.posed().closest_point(vertex * Vec3::new(-2.0, 1.0, 1.0)).unwrap().distance
        });
        assert!((-2e-5..1e-7).contains(&outside.fold(f32::MIN, f32::max)), "cap {cap}");
        let fit = &model.fits()[0];
        assert!(
            fit.vertices <= cap && fit.added_distance > 0.02 && fit.capsule_radius < 0.5,
            "{fit:?}"
        );
        added.push(fit.added_volume.unwrap());
    }
    assert!(
        added.is_sorted_by(|a, b| a >= b) && added[4] > 0.2 && added[3] < 1.6 * added[4],
        "{added:?}"
    );
}

#[test]
fn meshes_are_found_in_packages_and_a_flat_one_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (package, elsewhere) = (folder.path().join("checkout"), tempfile::tempdir().unwrap());
    fs::create_dir_all(package.join("urdf")).unwrap();
    fs::write(package.join("package.xml"), "<package><name>tool</name></package>").unwrap();
    fs::write(
        package.join("flat.obj"),
        obj(&(vec![Vec3::ZERO, Vec3::X, Vec3::Y], vec![[0, 1, 2]])),
    )
    .unwrap();
    let text = mesh_link("package://tool/flat.obj", "1 1 1");
    assert!(
        RobotReader::new().read_str(&text, package.join("urdf")).unwrap().fits()[0].added_distance
            < 1e-5
    );
    let missing = RobotReader::new().read_str(&text, elsewhere.path()).unwrap_err().to_string();
    assert!(missing.contains("link \"part\"") && missing.contains("--package-path"), "{missing}");
    assert_eq!(
        RobotReader::new()
            .with_package_path(&package)
            .read_str(&text, elsewhere.path())
            .unwrap()
            .files()
            .len(),
        1
    );
}

#[test]
fn cylinders_lie_along_z_and_visuals_do_not_matter() {
    let text = r#"<robot name="r"><link name="post"><visual><geometry><mesh/></geometry></visual><inertial/>
        <collision><geometry><cylinder radius="0.1" length="2"/></geometry></collision></link><gazebo>${x}</gazebo></robot>"#;
    let scene = RobotReader::new().read_str(text, ".").unwrap().scene(&[]).unwrap();
    assert!((scene.world().aabb().unwrap().max() - Vec3::new(0.1, 0.1, 1.0)).length() < 1e-4);
}

#[test]
fn what_cannot_be_read_says_what_to_do() {
    let two = |joints: &[String]| urdf(&[&[ball("a"), ball("b")], joints].concat());
    let cases = [
        (two(&[joint("j", "floating", ["a", "b"], "")]), "floating joints are not supported"),
        (two(&[joint("j", "revolute", ["a", "b"], r#"<axis xyz="0 0 0"/>"#)]), "axis"),
        (two(&[joint("j", "revolute", ["a", "b"], r#"<origin xyz="nan 0 0"/>"#)]), "NaN"),
        (two(&[joint("j", "revolute", ["a", "b"], r#"<mimic joint="j"/>"#)]), "mimics"),
        (two(&[joint("j", "revolute", ["a", "b"], r#"<origin xyz="${x} 0 0"/>"#)]), "xacro"),
        (two(&[joint("j", "fixed", ["a", "c"], "")]), "no link \"c\""),
        (two(&[joint("j", "fixed", ["a", "b"], ""), joint("k", "fixed", ["b", "a"], "")]), "loop"),
        (two(&[]), "both have no parent"),
        (two(&[r#"<xacro:include filename="x"/>"#.into()]), "xacro"),
        (r#"<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot>"#.into(), "xacro"),
        (urdf(&[ball("a"), ball("a")]), "two links"),
        (mesh_link("nothing.stl", "1 1 1"), "missing"),
    ];
    for (text, expected) in cases {
        let message = RobotReader::new().read_str(&text, ".").unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn pairs_follow_the_rules_the_srdf_and_the_overrides() {
    let model = arm();
    assert!(
        model
            .robot()
            .joints()
            .map(|joint| joint.0)
            .eq(["waist", "shoulder", "elbow", "wrist", "grip"])
    );
    // The fingers are coupled, and are checked all the same.
    assert_eq!(model.robot().pairs().count(), 15);
    assert!(left_out(&model).iter().all(|pair| pair.1 == Reason::Adjacent));

    // `c` turns about `a`'s centre, `d` is welded to it, and `e` slides past them.
    let joints = [
        ("b", "a", "revolute"),
        ("c", "b", "revolute"),
        ("d", "c", "fixed"),
        ("e", "d", "prismatic"),
    ];
    let mut elements = ["a", "b", "c", "d", "e"].map(ball).to_vec();
    elements.extend(
        joints
            .map(|(child, parent, kind)| joint(&format!("to_{child}"), kind, [parent, child], "")),
    );
    let (text, folder) = (urdf(&elements), tempfile::tempdir().unwrap());
    let model = RobotReader::new().read_str(&text, ".").unwrap();
    assert!(
        left_out(&model).contains(&("a+d".into(), Reason::AlwaysTouching))
            && model.robot().pairs().count() == 3
    );

    let srdf = folder.path().join("r.srdf");
    fs::write(&srdf, r#"<robot><disable_collisions link1="e" link2="a"/><disable_collisions link1="a" link2="b"/></robot>"#).unwrap();
    let reader = RobotReader::new().with_srdf(&srdf);
    let model = reader.read_str(&text, ".").unwrap();
    assert_eq!(model.robot().pairs().count(), 7);
    assert!(model.left_out().iter().map(|pair| pair.is_suspect()).eq([false, true]));
    assert!((model.left_out()[1].touching - 0.1).abs() < 0.03);
    let model = reader.clone().enabling("a", "e").disabling("e", "b").read_str(&text, ".").unwrap();
    assert_eq!(left_out(&model), [("a+b".into(), Reason::Srdf), ("b+e".into(), Reason::Disabled)]);
    assert!(
        reader.clone().enabling("c", "d").read_str(&text, ".").is_err()
            && reader.disabling("a", "z").read_str(&text, ".").is_err()
    );
}

#[test]
fn a_model_baked_as_version_1_still_answers() {
    mod pendulum {
        include!("../../../core/tests/data/pendulum_v1.rs");
    }
    with_checker(&pendulum::ROBOT, |checker| {
        let found = checker.clearance(&[0.7], &Scope::itself()).unwrap().unwrap();
        assert!((found.separation.value - 0.05).abs() < 1e-5);
        let pose: Pose = checker.link_pose(&[0.7], pendulum::link::ROD, &Scope::itself()).unwrap();
        assert!((pose.transform_point(Vec3::X).y - 0.7f32.sin()).abs() < 1e-6);
    });
}

#[test]
fn only_the_shaped_links_on_either_side_of_a_joint_are_neighbors() {
    let bare = |name: &str| format!(r#"<link name="{name}"/>"#);
    let far = |(place, name): (usize, &str)| {
        let origin = format!(r#"<origin xyz="0 0 {place}"/>"#);
        link(name, &format!(r#"{origin}<geometry><sphere radius="0.1"/></geometry>"#))
    };
    let joints = [
        ("fixed", ["world", "wall"]),
        ("fixed", ["world", "base"]),
        ("fixed", ["base", "mount"]),
        ("revolute", ["mount", "flange"]),
        ("fixed", ["flange", "arm"]),
        ("fixed", ["arm", "tool"]),
        ("revolute", ["arm", "gimbal"]),
        ("revolute", ["gimbal", "hand"]),
        ("revolute", ["world", "door"]),
    ];
    let elements =
        (["wall", "base", "arm", "tool", "hand", "door"].into_iter().enumerate().map(far))
            .chain(["world", "mount", "flange", "gimbal"].map(bare))
            .chain(joints.map(|(kind, links)| joint(links[1], kind, links, "")));
    let model = RobotReader::new().read_str(&urdf(&elements.collect::<Vec<_>>()), ".").unwrap();
    assert_eq!(left_out(&model), [("base+arm".into(), Reason::Adjacent)]);
}

#[test]
fn links_built_a_hair_apart_are_left_out_unless_they_really_collide() {
    // `b` circles `a` 30 µm from it. Set off the axis by 60 µm, it cuts into `a` for part of each turn.
    let reasons = |off_axis: f32| {
        let at = |x: f32| {
            format!(r#"<origin xyz="{x} 0 0"/><geometry><sphere radius="0.1"/></geometry>"#)
        };
        let elements = [
            link("a", &at(off_axis)),
            r#"<link name="between"/>"#.into(),
            link("b", &at(0.20003)),
            joint("first", "continuous", ["a", "between"], r#"<axis xyz="0 0 1"/>"#),
            joint("second", "continuous", ["between", "b"], r#"<axis xyz="0 0 1"/>"#),
        ];
        left_out(&RobotReader::new().read_str(&urdf(&elements), ".").unwrap())
    };
    assert_eq!(reasons(0.0), [("a+b".into(), Reason::HairApart)]);
    assert_eq!(reasons(6e-5), []);
}
