//! MJCF, as a robot and as a scene.

use standoff_core::{Mask, Ray};
use standoff_import::robot::{Reason, RobotReader};

use super::*;

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mjcf").join(name)
}

/// The ranges are those of MuJoCo's `mj_ray`, at every geom from two sides.
#[test]
fn every_geom_stands_where_mujoco_puts_it() {
    let model = RobotReader::new().exact().read(file("crane.xml")).unwrap();
    let joints: Vec<_> =
        model.robot().joints().map(|(name, limits)| (name, *limits.end())).collect();
    let turn = 100f64.to_radians() as f32;
    assert_eq!(joints, [("slew", turn), ("luff", turn), ("reach", 0.2), ("hip", turn)]);
    let scenes = [
        model.true_scene(&[0.4, -0.3, 0.15, 0.7]).unwrap(),
        standoff_import::read_scene(file("crane.xml")).unwrap(),
    ];
    for row in csv_rows(std::fs::read(file("rays.csv")).unwrap()) {
        let [x, y, z, dx, dy, dz, range] = std::array::from_fn(|at| row[at].parse().unwrap());
        let ray = Ray::new([x, y, z], [dx, dy, dz], f32::MAX).unwrap();
        let hits = scenes.iter().filter_map(|scene| scene.world().cast(&ray, Mask::ALL));
        let found = hits.map(|hit| hit.distance).fold(f32::MAX, f32::min);
        assert!((found - range).abs() < 1e-4, "{row:?}: {found}");
    }
    let left_out: Vec<_> =
        model.left_out().iter().map(|it| (it.links.join(" "), it.reason)).collect();
    let adjacent = |links: &str| (links.to_owned(), Reason::Adjacent);
    assert_eq!(
        left_out,
        [
            adjacent("hull boom"),
            ("hull jib".into(), Reason::Mjcf),
            adjacent("hull leg"),
            adjacent("boom jib"),
            adjacent("jib finger")
        ]
    );
    assert!(model.files().iter().any(|path| path.ends_with("yard.xml")));
}

#[test]
fn a_free_root_stands_where_the_file_puts_it_unless_it_is_told_otherwise() {
    let folder = Folder::new();
    let robot = |inside: &str| {
        let body = format!(
            r#"<body pos="0 0 2"><freejoint name="root"/><geom size="0.5"/><body><joint name="a"/>{inside}</body></body>"#
        );
        folder.put(
            "ball.xml",
            format!(
                r#"<mujoco><worldbody><geom type="plane" size="1 1 1"/>{body}</worldbody></mujoco>"#
            ),
        );
    };
    robot("");
    folder.put("still.csv", "a\n0\n");
    folder.put("moved.csv", "a,root/trans_x,root/trans_y,root/trans_z,root/rot_w,root/rot_x,root/rot_y,root/rot_z\n0,0,0,4,1,0,0,0\n");
    let check = "robot check ball.xml --scene ball.xml --joints";
    for (options, gap) in [("still.csv", 1.5), ("still.csv --base 0,0,3", 2.5), ("moved.csv", 3.5)]
    {
        let found: f64 = csv_rows(folder.run(&format!("{check} {options}")))[0][0].parse().unwrap();
        assert!((gap - 5e-4..=gap).contains(&found), "{options}: {found}");
    }
    folder.run("robot bake ball.xml -o ball.standoff");
    let baked = folder.run("robot check ball.standoff --scene ball.xml --joints still.csv");
    assert_eq!(baked, folder.run(&format!("{check} still.csv")));
    for (inside, cause) in [
        ("<composite/>", "<composite>: this is not supported"),
        (r#"<geom type="sdf"/>"#, "\"sdf\" are not supported"),
        (r#"<geom class="leg"/>"#, "no default class \"leg\""),
        (r#"<geom type="box" size="1 1"/>"#, "number 3 of a box's `size`"),
        (r#"<include file="ball.xml"/>"#, "included twice"),
    ] {
        robot(inside);
        folder.refuses(&format!("{check} still.csv"), cause);
    }
}

#[test]
fn a_link_of_any_kind_of_geom_is_baked_and_keeps_its_size() {
    let folder = Folder::new();
    folder.put("still.csv", "lift\n0\n");
    for (kind, size, half_height) in [
        ("sphere", "0.1", 0.1),
        ("capsule", "0.1 0.2", 0.3),
        ("cylinder", "0.1 0.2", 0.2),
        ("box", "0.1 0.2 0.3", 0.3),
        ("ellipsoid", "0.1 0.2 0.3", 0.3),
    ] {
        let body = format!(
            r#"<body pos="0 0 1"><joint name="lift" type="slide"/><geom type="{kind}" size="{size}"/></body>"#
        );
        let floor = r#"<geom type="plane" size="1 1 1"/>"#;
        folder.put("one.xml", format!("<mujoco><worldbody>{floor}{body}</worldbody></mujoco>"));
        folder.run("robot bake one.xml -o one.standoff");
        let rows = folder.run("robot check one.standoff --scene one.xml --joints still.csv");
        let top = csv_rows(rows)[0][0].parse::<f64>().unwrap() + half_height;
        assert!((1.0 - 5e-4..=1.0).contains(&top), "{kind}: {top}");
    }
}
