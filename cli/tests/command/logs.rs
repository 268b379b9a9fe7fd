//! `standoff robot check`: what the columns of a log move, and the names and insides of what is around.

use crate::{Folder, assert_near, csv_rows};

const CHECK: &str = "robot check r.urdf --joints q.csv --scene cell.json";

/// A ball of radius 0.1, at 1 along X from a joint `j` of this kind; and a post of that radius.
fn robot_and_post(kind: &str, [x, y, z]: [f64; 3]) -> Folder {
    let folder = Folder::new();
    folder.put(
        "r.urdf",
        format!(
            r#"<robot name="r"><link name="world"/>
            <link name="arm"><collision><origin xyz="1 0 0"/><geometry><sphere radius="0.1"/></geometry></collision></link>
            <joint name="j" type="{kind}"><parent link="world"/><child link="arm"/><axis xyz="0 0 1"/></joint></robot>"#
        ),
    );
    let post = format!(
        r#"{{"name": "post", "shape": "sphere", "radius": 0.1, "position": [{x}, {y}, {z}]}}"#
    );
    folder.scene("cell.json", &post);
    folder
}

fn number(folder: &Folder, line: &str, [row, column]: [usize; 2]) -> f64 {
    csv_rows(folder.run(line))[row][column].parse().unwrap()
}

#[test]
fn a_continuous_joint_goes_the_way_that_is_asked() {
    let folder = robot_and_post("continuous", [-1.0, 0.0, 0.0]);
    folder.put("q.csv", "j\n2.8\n-2.8\n");
    for (way, verdict) in [("short", "blocked"), ("direct", "clear")] {
        let line = format!("{CHECK} --path --continuous {way}");
        assert_eq!(&csv_rows(folder.run(&line))[0][3], verdict);
        assert!(!folder.messages(&line).contains("half a turn"));
    }
}

#[test]
fn a_floating_base_turns_about_one_axis_between_quaternions() {
    // A third of a turn about (1, 1, 1) takes X to Y, by way of this point.
    let folder = robot_and_post("floating", [2.0 / 3.0, 2.0 / 3.0, 5.0 - 1.0 / 3.0]);
    let header = "j/trans_x,j/trans_y,j/trans_z,j/rot_x,j/rot_y,j/rot_z,j/rot_w";
    folder.put(
        "q.csv",
        format!("{header}\n0,0,5,0,0,0,1\n0,0,5,-0.5,-0.5,-0.5,-0.5\n0,0,5,0,1,0,1\n"),
    );
    let line = format!("{CHECK} --path");
    for (row, squared) in [2.0 / 3.0, 2.0 / 3.0, 4.0 / 3.0f64].into_iter().enumerate() {
        assert_near(number(&folder, &line, [row, 0]), squared.sqrt() - 0.2);
    }
    // The two touch at a chord of 0.2, on a circle whose radius is the root of 2/3.
    let short_by = 2.0 * (0.1 / (2f64 / 3.0).sqrt()).asin() / std::f64::consts::TAU * 3.0;
    assert!((number(&folder, &line, [0, 4]) - (0.5 - short_by)).abs() < 1e-3);

    folder.run("robot bake r.urdf -o fixed.standoff");
    assert!(folder.messages(&CHECK.replace("r.urdf", "fixed.standoff")).contains("--mobile-base"));
    folder.run("robot bake r.urdf --mobile-base -o r.standoff");
    let line = CHECK.replace("r.urdf", "r.standoff");
    assert_near(number(&folder, &line, [2, 0]), (4f64 / 3.0).sqrt() - 0.2);
    assert!(folder.messages(&format!("{line} --path")).contains("give the URDF"));
}

#[test]
fn a_robot_stands_at_the_origin_of_a_baked_scene() {
    let folder = robot_and_post("planar", [500_002.0, 4_000_000.0, 0.0]);
    folder.run("bake cell.json --origin 500000,4000000,0 -o cell.standoff");
    let line = CHECK.replace("cell.json", "cell.standoff");
    folder.put("q.csv", "time\n0\n");
    assert_near(number(&folder, &line, [0, 0]), 0.8);
    folder.put("q.csv", "j/x,j/y,j/theta\n500000.51,4000000,0\n");
    assert_near(number(&folder, &line, [0, 0]), 0.29);
    folder.put("q.csv", "j/x,j/y\n0,0\n");
    folder.refuses(&line, "j/theta");
}

#[test]
fn a_robot_inside_a_hollow_mesh_is_told_so() {
    let folder = robot_and_post("continuous", [0.0; 3]);
    folder.put("q.csv", "j\n0\n");
    let line = CHECK.replace("cell.json", "room.json");
    assert!(folder.messages(&line).contains("inside the closed mesh of body 0"));
    assert!(!folder.messages(&format!("{line} --base 9,0,0")).contains("inside"));
    assert!(number(&folder, &format!("{line} --solid"), [0, 0]) < -3.0);
}

#[test]
fn names_that_mean_two_things_and_margins_that_cannot_be_kept_are_refused() {
    let folder = robot_and_post("continuous", [3.0, 0.0, 0.0]);
    folder.put("q.csv", "j\n0\n");
    folder.run(&format!("{CHECK} --pair-margin arm,post,0.1"));
    folder.refuses(&format!("{CHECK} --pair-margin arm,post,0.1 --excuse arm,post"), "not checked");
    let arm = "robot check samples/arm.urdf --joints samples/arm-poses.csv";
    folder.refuses(&format!("{arm} --pair-margin base,turret,0.1"), "not checked");
    folder.scene(
        "cell.json",
        r#"{"name": "1", "shape": "sphere", "radius": 1}, {"shape": "sphere", "radius": 1}"#,
    );
    folder.refuses(&format!("{CHECK} --excuse arm,1"), "ambiguous");
}

#[test]
fn a_note_may_have_lines_but_not_rows() {
    let folder = robot_and_post("continuous", [3.0, 0.0, 0.0]);
    folder.put("q.csv", "note,j\n\"slowly,\nat 2 mm/s\",0\n5\" pipe,1\n");
    assert_eq!(csv_rows(folder.run(CHECK)).len(), 2);
    for rows in ["note,j\na,0\n\",1\n\",2\n", "j,note\n0,\"open\n1,b\n", "j,\"note\n0,a\n"] {
        folder.put("q.csv", rows);
        folder.refuses(CHECK, "a quote");
    }
}

#[test]
fn outputs_that_cannot_be_written_are_named() {
    let folder = Folder::new();
    folder.put("kept.csv", "old");
    let mut permissions = folder.path("kept.csv").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("kept.csv"), permissions).unwrap();
    folder.refuses("pairs room.json -o kept.csv", "kept.csv: cannot write: it is read-only");
    assert_eq!(folder.get("kept.csv"), b"old");
    #[cfg(target_os = "linux")]
    folder.refuses("pairs room.json -o /dev/full", "/dev/full: cannot write");
}
