//! `standoff robot`.

use crate::{Folder, assert_near, csv_rows};

#[test]
fn check_reads_joints_by_name_and_sees_obstacles() {
    let folder = Folder::new();
    folder.put("poses.csv", "GRIP,note,wrist,elbow,shoulder,waist\n0.02,up,0,0,0,0\n");
    let check = |options: &str| {
        csv_rows(folder.run(&format!("robot check samples/arm.urdf --joints poses.csv{options}")))
            .remove(0)
    };
    assert_near(check("")[0].parse().unwrap(), 0.04);
    assert_near(check(" --disable left_finger,right_finger")[0].parse().unwrap(), 0.05);

    folder.scene(
        "cell.json",
        r#"{"shape": "box", "half_extents": [1, 1, 0.1], "position": [0, 0, -0.1], "name": "table"},
        {"shape": "sphere", "radius": 0.1, "position": [0.17, 0, 0.53], "name": "=lamp"}"#,
    );
    assert_eq!(&check(" --scene cell.json")[2], "table");
    let excused = check(" --scene cell.json --excuse base,table");
    assert_near(excused[0].parse().unwrap(), 0.02);
    assert_eq!((&excused[1], &excused[2]), ("upper_arm", "'=lamp"));
    assert_eq!(&check(" --enable base,turret")[1], "base");

    folder.put("short.csv", "waist,shoulder,elbow,wrist\n0,0,0,0\n");
    folder.refuses("robot check samples/arm.urdf --joints short.csv", "grip");
    folder.refuses("robot bake samples/arm.urdf --enable base,palm --disable palm,base", "both");
}

#[test]
fn bake_names_the_joints_and_scene_poses_the_links() {
    let folder = Folder::new();
    let source = folder.run("robot bake samples/arm.urdf");
    assert!(source.contains("pub const GRIP: usize = 4;") && !source.contains("GRIP_MIRROR"));

    folder.put("ray.csv", "ox,oy,oz,dx,dy,dz\n0.35,0,2,0,0,-2\n");
    for pose in ["shoulder=1.5707963", "0,1.5707963,0,0,0"] {
        folder.run(&format!("robot scene samples/arm.urdf --joints {pose} -o arm.json"));
        let hit = csv_rows(folder.run("cast arm.json ray.csv")).remove(0);
        assert_eq!(&hit[0], "upper_arm");
        assert_near(hit[2].parse().unwrap(), 2.0 - 0.23);
    }
    folder.refuses("robot scene samples/arm.urdf --joints 1,2", "give 5 numbers");
}

#[test]
fn model_files_stand_in_for_a_urdf_and_a_scene() {
    let folder = Folder::new();
    folder.run("robot bake samples/arm.urdf -o arm.standoff");
    folder.run("bake room.json -o ROOM.STANDOFF");
    let check = |robot: &str, scene: &str| {
        folder.run(&format!("robot check {robot} --joints samples/arm-poses.csv --scene {scene}"))
    };
    assert_eq!(check("arm.standoff", "ROOM.STANDOFF"), check("samples/arm.urdf", "room.json"));
    assert_eq!(folder.run("robot bake arm.standoff"), folder.run("robot bake samples/arm.urdf"));
    assert_eq!(
        folder.run("mass ROOM.STANDOFF --density 1"),
        folder.run("mass room.json --density 1")
    );
    assert!(folder.run("bake room.json").contains("pub const BALL"));
    folder.refuses("mass arm.standoff --density 1", "holds a robot");
    folder.refuses("robot scene ROOM.STANDOFF", "holds a scene");
    folder.refuses("robot scene arm.standoff --max-vertices 8", "give the URDF");
    folder.put("cut.standoff", &folder.get("arm.standoff")[..200]);
    folder.refuses("robot scene cut.standoff", "damaged or cut short");
}

/// A ball of radius 0.02 that slides along X between the prongs of a fork, 0.17 from each at zero.
fn fork() -> Folder {
    let folder = Folder::new();
    for file in ["robot.urdf", "u.stl"] {
        let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/fork");
        folder.put(file, std::fs::read(format!("{cases}/{file}")).unwrap());
    }
    folder.put("poses.csv", "z,x\n0,0\n0,0.1\n0,0.3\n");
    folder
}

fn stderr(folder: &Folder, line: &str) -> String {
    String::from_utf8(folder.command(line).output().unwrap().stderr).unwrap()
}

#[test]
fn every_way_to_fit_frees_the_fork_and_bakes_the_same_on_any_threads() {
    let folder = fork();
    for options in
        ["", " --exact", " --flash 2K", " --tolerance 0.0003", " --flash 4096 --max-vertices 12"]
    {
        let rows =
            csv_rows(folder.run(&format!("robot check robot.urdf --joints poses.csv{options}")));
        assert!(
            (0.1695..=0.17).contains(&rows[0][0].parse::<f64>().unwrap()),
            "{options}: {rows:?}"
        );
        let bake = |threads: &str| {
            let mut command =
                folder.command(&format!("robot bake robot.urdf -o fork.standoff{options}"));
            assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
            folder.get("fork.standoff")
        };
        assert_eq!(bake("1"), bake("5"));
        assert_eq!(csv_rows(folder.run("robot check fork.standoff --joints poses.csv")), rows);
    }
    folder.refuses("robot bake robot.urdf --flash 300", "at least");
    folder.refuses("robot bake robot.urdf --tolerance 1e-9", "--exact");
    folder.refuses("robot check fork.standoff --joints poses.csv --exact", "give the URDF");

    // The scene's pieces leave the way between the prongs open too.
    folder.run("robot scene robot.urdf -o fork.json");
    assert_near(csv_rows(folder.run("pairs fork.json --margin 1"))[0][2].parse().unwrap(), 0.17);
    folder.run("robot draw robot.urdf --size 64x48");
    assert!(folder.get("robot.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_report_is_short_and_strict_fails_on_its_warnings() {
    let folder = fork();
    assert!(
        stderr(&folder, "robot bake robot.urdf")
            .contains("no shape, and are not checked: carriage")
    );
    folder.run("robot bake robot.urdf --strict");
    // One hull fills the fork, and that must change only the refusals, never the pairs.
    let one_hull = stderr(&folder, "robot bake robot.urdf --max-vertices 8");
    assert!(
        one_hull.contains("warning: at a margin of 0 mm, the fit refuses 100.0%"),
        "{one_hull}"
    );
    assert!(one_hull.contains("blame: frame") && one_hull.contains("1 pairs of links are checked"));
    folder.refuses("robot bake robot.urdf --max-vertices 8 --strict -o fork.rs", "--strict");
    assert!(!folder.path("fork.rs").exists());
    folder.refuses("robot bake robot.urdf --disable frame,tool --strict", "no pairs");

    // Eight balls that all slide through each other, and an SRDF that hides that.
    let names = || (0..8).map(|index| format!("l{index}"));
    let ball = r#"<collision><geometry><sphere radius="0.1"/></geometry></collision>"#;
    let links = names().map(|name| {
        let ends = format!(r#"<parent link="base"/><child link="{name}"/><limit lower="-1" upper="1"/>"#);
        format!(r#"<link name="{name}">{ball}</link><joint name="{name}" type="prismatic">{ends}</joint>"#)
    });
    folder.put(
        "row.urdf",
        format!(r#"<robot name="r"><link name="base"/>{}</robot>"#, links.collect::<String>()),
    );
    folder.put("row.srdf", r#"<robot><disable_default_collisions link="l0"/></robot>"#);
    let count = |more: &str| {
        stderr(&folder, &format!("robot bake row.urdf --srdf row.srdf{more}"))
            .matches("--enable")
            .count()
    };
    assert_eq!((count(""), count(" --full-report")), (5, 7));
}

#[test]
fn check_takes_a_base_a_payload_margins_and_a_path() {
    let folder = fork();
    let check = |options: &str| {
        csv_rows(folder.run(&format!("robot check robot.urdf --joints poses.csv {options}")))
    };
    let column = |options: &str, column: usize| {
        check(options).iter().map(|row| row[column].to_owned()).collect::<Vec<_>>()
    };
    folder.scene(
        "cell.json",
        r#"{"shape": "sphere", "radius": 0.1, "position": [5, 0, 1.2], "name": "lamp"}"#,
    );
    // Turned half round about Z, the tool is right below the lamp in the second pose.
    let far =
        check("--scene cell.json --obstacles-only --excuse frame,lamp --base 5.1,0,0,0,0,1,0")
            .remove(1);
    assert_near(far[0].parse().unwrap(), 0.88);

    folder.scene("load.json", r#"{"shape": "sphere", "radius": 0.03, "position": [0.05, 0, 0]}"#);
    let loaded = check("--payload tool,load.json").remove(0);
    assert_near(loaded[0].parse().unwrap(), 0.11);
    assert_eq!((&loaded[1], &loaded[2]), ("frame", "payload"));
    assert_near(
        check("--payload tool,load.json --excuse frame,payload")[0][0].parse().unwrap(),
        0.17,
    );

    // The gaps are 0.17 and 0.07 in the first two poses.
    for (options, clear) in [
        ("--margin 0.05", ["true", "true"]),
        ("--margin 0.05 --pad tool,0.05", ["true", "false"]),
        ("--margin 0.5 --self-margin 0.1", ["true", "false"]),
        ("--margin 0.01 --pair-margin tool,frame,0.2", ["false", "false"]),
    ] {
        assert_eq!(column(options, 3)[..2], clear, "{options}");
    }
    folder.refuses("robot check robot.urdf --joints poses.csv --pad arm,0.1", "no link \"arm\"");

    // The last pose is beyond a prong, and clear, but the way there is not.
    let rows = check("--path");
    assert!(rows[2][0].parse::<f64>().unwrap() > 0.0);
    assert_eq!(
        [&rows[0][3], &rows[1][3], &rows[2][3], &rows[1][5]],
        ["clear", "blocked", "", "frame"]
    );
    assert!((0.34..=0.35).contains(&rows[1][4].parse::<f64>().unwrap()), "{rows:?}");
    assert_eq!(column("--path --margin 0.1", 6), ["blocked", "blocked", ""]);
}
