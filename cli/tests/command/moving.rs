//! Planning, guarding, and a second robot.

use super::*;

/// With `gantry.urdf`, a ball of radius 0.05 that slides along X and Z, and `cell.json`: a floor at
/// z = -0.1, and a wall up to z = 0.5 around x = 1.5.
fn gantry() -> Folder {
    let folder = Folder::new();
    let slide = |name: &str, parent: &str, child: &str, axis: &str| {
        format!(
            r#"<joint name="{name}" type="prismatic"><parent link="{parent}"/><child link="{child}"/><axis xyz="{axis}"/><limit lower="-2" upper="2"/></joint>"#
        )
    };
    let links = r#"<link name="base"/><link name="bridge"/><link name="tool"><collision><geometry><sphere radius="0.05"/></geometry></collision></link>"#;
    let (x, z) = (slide("x", "base", "bridge", "1 0 0"), slide("z", "bridge", "tool", "0 0 1"));
    folder.put("gantry.urdf", format!(r#"<robot name="gantry">{links}{x}{z}</robot>"#));
    folder.scene(
        "cell.json",
        r#"{"name": "floor", "shape": "box", "half_extents": [3, 3, 0.5], "position": [0, 0, -0.6]},
        {"name": "wall", "shape": "box", "half_extents": [0.01, 3, 0.5], "position": [1.5, 0, 0]}"#,
    );
    folder
}

fn numbers(row: &csv::StringRecord) -> [f64; 2] {
    [0, 1].map(|at| row[at].parse().unwrap())
}

#[test]
fn a_plan_goes_over_the_wall_and_passes_the_check() {
    let (folder, options) = (gantry(), "gantry.urdf --scene cell.json --margin 0.01");
    let plan = format!("robot plan {options} --start 0,0");
    let text = folder.run(&format!("{plan} --goal x=1.9"));
    assert_eq!(text, folder.run(&format!("{plan} --goal 1.9,0")));
    let path: Vec<_> = csv_rows(&text).iter().map(numbers).collect();
    assert_eq!([path[0], path[path.len() - 1]], [[0.0, 0.0], [1.9, 0.0]]);
    assert!(path.iter().any(|&[_, z]| z > 0.56), "{path:?}");
    folder.put("path.csv", text);
    let checked = csv_rows(folder.run(&format!("robot check {options} --joints path.csv --path")));
    assert!(checked[..path.len() - 1].iter().all(|row| &row[6] == "clear"), "{checked:?}");
    folder.refuses(
        &format!("{plan} --goal 1.5,0"),
        "goal 0 is not clear: tool is within its margin of wall",
    );
    folder.refuses(&format!("{plan} --goal 3,0"), "\"x\" outside its limits");
    folder.refuses(&format!("{plan} --goal 1,-1.5 --max-moves 300"), "no path was found");
}

#[test]
fn the_guard_slides_along_the_floor() {
    let folder = gantry();
    folder.put("speeds.csv", "z,x\n".to_owned() + &"-0.1,0.2\n".repeat(5000));
    let guard = "robot guard gantry.urdf --start 0,0 --speeds speeds.csv --scene cell.json --period 0.001 --margin 0.01 --budget 50000";
    let text = folder.run(&format!("{guard} --max-speed 1 --max-acceleration 10"));
    let rows = csv_rows(&text);
    assert!(text.starts_with("x,z,verdict,pair_a,pair_b,gap\n") && rows.len() == 5000);
    assert!(rows.iter().all(|row| numbers(row)[1] >= -0.04));
    let [x, z] = numbers(&rows[4999]);
    assert!(x >= 0.9 && z <= -0.035, "{x}, {z}");
    assert_eq!([&rows[4999][2], &rows[4999][4]], ["sliding", "floor"]);
    let excused = folder
        .run(&format!("{guard} --max-speed 1,0.05 --max-acceleration 10 --excuse tool,floor"));
    assert!((numbers(&csv_rows(excused)[4999])[1] + 0.25).abs() < 1e-3);
    folder.refuses(&format!("{guard} --max-speed 1"), "give --max-acceleration");
}

#[test]
fn a_second_robot_is_an_obstacle_and_a_pair_may_overlap_by_its_depth() {
    let folder = gantry();
    folder.put("poses.csv", "x,z\n0,-0.051\n0,-0.053\n");
    let check = "robot check gantry.urdf --joints poses.csv";
    let rows =
        csv_rows(folder.run(&format!(
            "{check} --other gantry.urdf --other-joints z=-0.551 --other-base 0,0,1"
        )));
    assert_near(rows[0][0].parse().unwrap(), 0.4);
    assert_eq!(&rows[0][2], "other/tool");
    let rows =
        csv_rows(folder.run(&format!("{check} --scene cell.json --pair-margin tool,floor,-0.002")));
    assert_eq!([&rows[0][3], &rows[1][3]], ["true", "false"]);
}

#[test]
fn a_drawing_marks_the_pair_at_fault() {
    let folder = gantry();
    let draw =
        "robot draw gantry.urdf --scene cell.json --at 0,0,0.3 --look-at 1.5,0,0.3 --size 9x9";
    let [clear, touching] = ["1.3", "1.45"].map(|x| {
        let messages = folder.messages(&format!("{draw} --joints {x},0.3"));
        let mut picture =
            png::Decoder::new(std::io::Cursor::new(folder.get("robot.png"))).read_info().unwrap();
        let mut pixels = [0; 9 * 9 * 3];
        picture.next_frame(&mut pixels).unwrap();
        let [red, green, blue] = pixels.as_chunks().0[40].map(u32::from);
        (messages.contains("tool is within its margin of wall"), red > 2 * green.max(blue))
    });
    assert_eq!([clear, touching], [(false, false), (true, true)]);
    folder.run("robot draw gantry.urdf --scene cell.json -o cell.glb");
    assert!(folder.run("pairs cell.glb --split --margin 0.06").contains("floor,tool"));
}
