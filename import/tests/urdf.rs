//! URDF and SRDF files as makers ship them.

use std::fs;

use standoff_core::Vec3;
use standoff_core::robot::{Checker, Scope, Slot};
use standoff_import::ImportError;
use standoff_import::robot::{RobotModel, RobotReader};

/// Two balls that are 0.8 apart when the joint is at zero.
const ROBOT: &str = r#"<robot name="r">
<link name="a"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
<link name="b"><collision><origin xyz="1 0 0"/><geometry><sphere radius="0.1"/></geometry></collision></link>
<joint name="j" type="revolute"><parent link="a"/><child link="b"/>
<axis xyz="0 0 1"/><limit lower="-3" upper="3"/></joint>
</robot>"#;

const BALL: &str = r#"<sphere radius="0.1"/>"#;

fn read_with(reader: RobotReader, bytes: impl AsRef<[u8]>) -> Result<RobotModel, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    let sheet = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nf 1 2 3\n";
    fs::create_dir(folder.path().join("meshes")).unwrap();
    fs::write(folder.path().join("meshes/part.obj"), sheet).unwrap();
    fs::write(folder.path().join("beside.obj"), sheet).unwrap();
    fs::write(folder.path().join("r.urdf"), bytes).unwrap();
    reader.read(folder.path().join("r.urdf"))
}

fn read(bytes: impl AsRef<[u8]>) -> Result<RobotModel, ImportError> {
    read_with(RobotReader::new().enabling("a", "b"), bytes)
}

/// The robot with the first `from` changed.
fn edited(from: &str, to: &str) -> String {
    assert!(ROBOT.contains(from), "{from}");
    ROBOT.replacen(from, to, 1)
}

#[track_caller]
fn assert_clearance(model: &RobotModel, right: f32) {
    let robot = model.robot();
    let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
    let mut checker = Checker::new(&robot, &mut storage).unwrap();
    let found = checker.clearance(&vec![0.0; robot.joint_count()], &Scope::itself());
    let found = found.unwrap().unwrap().separation.lower;
    assert!((right - 1e-4..=right).contains(&found), "{found} against {right}");
}

#[test]
fn xml_that_ros_accepts_gives_the_clean_result() {
    let laughs: String =
        (1..30).map(|i| format!("<!ENTITY e{i} \"&e{0};&e{0};&e{0};\">", i - 1)).collect();
    for text in [
        format!("\n <?xml\tversion = '1.0' ?>{ROBOT}\0"),
        format!("<!DOCTYPE robot [{laughs}]><!-- -- ---->{}", edited("\"r\"", "\"&e29;\"")),
        edited("</link>", "<visual><xacro:blue/></visual><inertial mass='${m}'/></link>"),
        edited("</robot>", "<gazebo>A & B <sensor:ray/></gazebo><xacro:property/></robot>"),
        edited("<limit", r#"<axis xyz="0 0 1"/><limit"#),
        edited("name=\"a\"", "name='&#97;'").replace('\n', "\r"),
        edited(
            "</robot>",
            r#"<link name="w"/><joint name="f" type="planar"><parent link="w"/><child link="a"/></joint></robot>"#,
        ),
    ] {
        let model = read(&text).unwrap_or_else(|error| panic!("{error}: {text}"));
        assert_clearance(&model, 0.8);
        assert_eq!((model.warnings(), model.robot().joint_count()), (&[][..], 1), "{text}");
    }
}

#[test]
fn names_are_decoded_as_the_file_declares() {
    let text = edited("\"j\"", "\"Gelenk-ü\"");
    let declared =
        |encoding: &str| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>{text}");
    for bytes in [
        declared("ISO-8859-1").chars().map(|letter| letter as u8).collect(),
        format!("\u{feff}{}", declared("UTF-16"))
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect(),
        declared("UTF-16").into_bytes(),
    ] {
        assert_eq!(read(bytes).unwrap().robot().joints().next().unwrap().0, "Gelenk-ü");
    }
}

#[test]
fn flat_shapes_placeholders_and_odd_paths_are_kept() {
    for (shape, clearance) in [
        (r#"<box size="0 0 0"/>"#, 0.9),
        (r#"<box size="0.4 0.4 0"/>"#, 0.7),
        (r#"<sphere radius="0"/>"#, 0.9),
        (r#"<cylinder radius="0.2" length="0"/>"#, 0.7),
        (r#"<capsule radius="0.2" length="0"/>"#, 0.7),
        (r#"<mesh filename="package://beside.obj"/>"#, 0.8),
        (r#"<mesh filename="model://meshes\part.obj" scale="2 1 0"/>"#, 0.7),
        (r#"<mesh filename=".\meshes\part.obj" scale="0 0 0"/>"#, 0.9),
    ] {
        assert_clearance(&read(edited(BALL, shape)).unwrap(), clearance);
    }
}

#[test]
fn a_quaternion_near_a_quarter_turn_is_exact_in_any_version() {
    let pitch = std::f64::consts::FRAC_PI_2 - 0.004;
    let (sin, cos) = (pitch / 2.0).sin_cos();
    let text = edited("<axis", &format!(r#"<origin quat_xyzw="0 {sin} 0 {cos}"/><axis"#));
    let scene = read(text).unwrap().scene(&[0.0]).unwrap();
    let (_, ball) = scene.world().bodies().nth(1).unwrap();
    let right = Vec3::new(pitch.cos() as f32, 0.0, -pitch.sin() as f32);
    assert!((ball.posed().aabb().center() - right).length() < 1e-6);
}

#[test]
fn a_joint_with_no_range_is_sampled_all_round() {
    // The balls coincide at zero, and touch within 0.2 radians of it: 6.4% of a turn.
    for limit in
        ["", r#"<limit effort="1"/>"#, r#"<limit lower="0" upper="0"/>"#, r#"<limit upper="-1"/>"#]
    {
        let text = edited(r#"<limit lower="-3" upper="3"/>"#, limit);
        let text = text.replacen("<geometry>", r#"<origin xyz="1 0 0"/><geometry>"#, 1);
        let touching = read_with(RobotReader::new(), text).unwrap().left_out()[0].touching;
        assert!((touching - 0.064).abs() < 0.02, "{limit}: {touching}");
    }
}

#[test]
fn a_link_with_only_visuals_is_named_or_checked() {
    let text = ROBOT.replacen("collision>", "visual>", 2);
    let model = read_with(RobotReader::new(), &text).unwrap();
    assert!(model.warnings()[0].to_string().contains("not checked: \"a\";"));
    let model = read_with(RobotReader::new().with_visuals().enabling("a", "b"), &text).unwrap();
    assert_eq!(model.warnings(), []);
    assert_clearance(&model, 0.8);
}

#[test]
fn what_is_ignored_is_warned_of() {
    for (from, to, expected) in [
        (
            "<geometry>",
            r#"<origin/><origin xyz="5 0 0"/><geometry>"#,
            "line 2, link \"a\": this <origin>",
        ),
        ("</geometry>", r#"<box size="9 9 9"/></geometry>"#, "line 2, link \"a\": this <box>"),
        ("</link>", "<collision><geometry/></collision></link>", "has no shape"),
        ("<axis", r#"<mimic joint="gone"/><axis"#, "line 4, joint \"j\": it mimics \"gone\""),
    ] {
        let model = read(edited(from, to)).unwrap();
        assert_clearance(&model, 0.8);
        assert!(model.warnings()[0].to_string().contains(expected), "{:?}", model.warnings());
    }
}

#[test]
fn a_refusal_names_the_line_and_the_link_or_joint() {
    for (from, to, place, cause) in [
        ("1 0 0", "1 0,5 0 0", "line 3, link \"b\"", "decimal comma"),
        ("1 0 0", "1 0", "line 3, link \"b\"", "needs 3 numbers"),
        ("1 0 0", "1e39 0 0", "line 3, link \"b\"", "too large"),
        ("xyz=\"1 0 0\"", "rpy='1 0 0' quat_xyzw='0 0 0 1'", "line 3, link \"b\"", "disagree"),
        ("0.1", "-1", "line 2, link \"a\"", "negative"),
        (BALL, "<plane/>", "line 2, link \"a\"", "<plane> is not a shape"),
        (BALL, "<mesh filename='no.stl'/>", "line 2, link \"a\"", "missing"),
        (BALL, "<sphere radius=1/>", "line 2, link \"a\"", "name=\"value\""),
        ("</collision>", "</visual>", "line 2, link \"a\"", "`</collision>`"),
        ("</link>", "<xacro:shapes/></link>", "line 2, link \"a\"", "xacro"),
        ("axis xyz", "axis xzy", "line 5, joint \"j\"", "has no `xyz`"),
        ("revolute", "floating", "line 4, joint \"j\"", "except at the root"),
        ("<child link=\"b\"/>", "", "line 4, joint \"j\"", "no <child>"),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let error = read(edited(from, to).replace('\n', line_end)).unwrap_err();
            assert!(error.place() == Some(place) && error.cause().contains(cause), "{error}");
        }
    }
    let doctype = r#"<!DOCTYPE robot [<!ENTITY more SYSTEM "beside.obj">]>"#;
    let error = read(format!("{doctype}{}", edited("</link>", "&more;</link>"))).unwrap_err();
    assert!(error.cause().contains("&more; is not expanded"), "{error}");
}

#[test]
fn what_is_not_read_is_named_once() {
    for (from, to, expected) in [
        ("<axis", r#"<x:origin xyz="5 0 0"/><axis"#, "<x:origin> in <joint>"),
        ("<axis", r#"<origin xzy="5 0 0"/><axis"#, "`xzy` of <origin>"),
        ("<axis", r#"<mimik joint="j"/><axis"#, "<mimik> in <joint>"),
        ("<sphere", r#"<sphere scale="2""#, "`scale` of <sphere>"),
        ("</link>", "<colision/></link>", "<colision> in <link>"),
        ("</robot>", "<collision_filter_group/></robot>", "filter_group"),
    ] {
        let model = read(ROBOT.replace(from, to)).unwrap();
        assert_clearance(&model, 0.8);
        let [warning] = model.warnings() else { panic!("{to}: {:?}", model.warnings()) };
        assert!(warning.to_string().contains(expected), "{warning}");
    }
}

#[test]
fn a_model_file_keeps_the_rates_of_joints_and_their_mimics() {
    let follower = r#"<link name="c"/><joint name="k" type="continuous"><parent link="b"/><child link="c"/>
        <mimic joint="j" multiplier="-4"/><limit velocity="2" acceleration="0"/></joint></robot>"#;
    let text = edited("</robot>", follower)
        .replace(r#"upper="3""#, r#"upper="3" velocity="1" acceleration="7""#);
    let model = read(text).unwrap();
    let file = standoff_import::ModelFile::from_bytes(model.model_file().bytes()).unwrap();
    let robot = file.robot().unwrap();
    assert_eq!((robot.speed_limit(0), robot.braking_limit(0)), (Some(0.5), Some(7.0)));
    assert_eq!((robot.speed_limit(1), file.mimic_joints()), (None, vec!["k"]));
    let freed = file.freeing(&["k"]).unwrap();
    assert_eq!(freed.robot().unwrap().joints().last(), Some(("k", -12.0..=12.0)));
}

#[test]
fn packages_are_found_at_any_depth_and_names_are_decoded() {
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("src/vendor/checkout");
    std::fs::create_dir_all(&package).unwrap();
    std::fs::write(package.join("package.xml"), "<package><name>hand</name></package>").unwrap();
    std::fs::write(package.join("a b.obj"), "v .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 2 3").unwrap();
    let reader = RobotReader::new().with_package_path(folder.path()).enabling("a", "b");
    for start in ["package://hand".into(), format!("file://{}", package.display())] {
        let mesh = format!(r#"<mesh filename="{start}/a%20b.obj"/>"#);
        let text = ROBOT.replacen(r#"<sphere radius="0.1"/>"#, &mesh, 1);
        assert_clearance(&reader.clone().exact().read_str(&text, ".").unwrap(), 0.8);
    }
}

#[test]
fn a_model_file_keeps_the_margins_and_the_self_only_links_of_an_srdf() {
    let folder = tempfile::tempdir().unwrap();
    let srdf = r#"<robot><disable_default_collisions link="b"/><collision_margins default_margin="0.05">
        <pair_margin link1="b" link2="a" margin="0.02"/><pair_margin link1="a" link2="table" margin="1"/>
        </collision_margins><enable_colisions/></robot>"#;
    std::fs::write(folder.path().join("r.srdf"), srdf).unwrap();
    let model =
        RobotReader::new().with_srdf(folder.path().join("r.srdf")).read_str(ROBOT, ".").unwrap();
    let warnings = format!("{:?}", model.warnings());
    assert!(warnings.contains("enable_colisions") && warnings.contains("table"), "{warnings}");
    let file = standoff_import::ModelFile::from_bytes(model.model_file().bytes()).unwrap();
    let robot = file.robot().unwrap();
    let links = ["a", "b"].map(|name| robot.link(name).unwrap());
    assert_eq!(links.map(|link| robot.is_self_only(link)), [false, true]);
    assert_eq!([Some(links), None].map(|pair| robot.least_margin(pair)), [0.02, 0.05]);
    assert_eq!(file.bytes()[8], 2, "the first version has no margins");
}
