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
    assert_near(check("")[0].parse().unwrap(), 0.05);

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
