//! `--origin`: a scene in map coordinates answers as the same scene does near zero.

use crate::{Folder, assert_near, csv_rows, json_lines};

const EAST: f64 = 500_000.3;
const NORTH: f64 = 5_400_000.1;
const ORIGIN: &str = "--origin 500000,5400000,0";

/// A tetrahedron with sides of 0.2 along the axes, and its square corner at (EAST, NORTH, 0).
fn far_folder() -> Folder {
    let folder = Folder::new();
    let (east, north) = (EAST + 0.2, NORTH + 0.2);
    let points = format!(
        "v {EAST} {NORTH} 0\nv {east} {NORTH} 0\nv {EAST} {north} 0\nv {EAST} {NORTH} 0.2\n"
    );
    folder.put("far.obj", points + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    folder
}

#[track_caller]
fn assert_at(found: [f64; 3], offset: [f64; 3]) {
    let from_corner = [found[0] - EAST, found[1] - NORTH, found[2]];
    from_corner.into_iter().zip(offset).for_each(|(found, right)| assert_near(found, right));
}

fn point(value: &serde_json::Value) -> [f64; 3] {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
fn rays_hit_every_kind_of_body_where_it_is() {
    let folder = far_folder();
    let (x, y) = (EAST + 0.05, NORTH + 0.05);
    folder.put("rays.csv", format!("ox,oy,oz,dx,dy,dz\n{x},{y},1,0,0,-2\n"));
    let corners = [[0.0, 0.0, 0.0], [0.2, 0.0, 0.0], [0.0, 0.2, 0.0], [0.0, 0.0, 0.2]];
    let far = corners.map(|[x, y, z]| [EAST + x, NORTH + y, z]);
    // The same solid in millimetres, turned half round about Z.
    let turned = far.map(|[x, y, z]| format!("v {} {} {}\n", -1e3 * x, -1e3 * y, 1e3 * z));
    folder.put("turned.obj", turned.concat() + "f 2 3 4\n");
    for body in [
        r#"{"shape": "mesh", "file": "far.obj"}"#.to_owned(),
        r#"{"shape": "mesh", "file": "turned.obj", "scale": 0.001, "rotation": [0, 0, 1, 0]}"#
            .into(),
        format!(r#"{{"shape": "hull", "points": {far:?}}}"#),
        format!(r#"{{"shape": "hull", "points": {corners:?}, "position": [{EAST}, {NORTH}, 0]}}"#),
        format!(r#"{{"shape": "mesh", "vertices": {far:?}, "triangles": [[1, 2, 3]]}}"#),
        format!(
            r#"{{"shape": "compound", "parts": [{{"shape": "sphere", "radius": 0.1, "position": [{x}, {y}, 0]}}]}}"#
        ),
    ] {
        folder.scene("far.json", &body);
        let output = folder.command(&format!("cast far.json rays.csv {ORIGIN}")).output().unwrap();
        assert!(!String::from_utf8_lossy(&output.stderr).contains("warning"), "{body}");
        let hit = csv_rows(output.stdout).remove(0);
        assert_at([3, 4, 5].map(|column| hit[column].parse().unwrap()), [0.05, 0.05, 0.1]);
        let without = folder.command("cast far.json rays.csv").output().unwrap();
        assert!(String::from_utf8_lossy(&without.stderr).contains("--origin"), "{body}");
    }
    folder.run(&format!("cast far.obj rays.csv {ORIGIN} -o hits.npy"));
    let (_, hit) = folder.array::<f64>("hits.npy");
    assert_eq!(hit[1], 3.0);
    assert_at([hit[3], hit[4], hit[5]], [0.05, 0.05, 0.1]);
}

#[test]
fn every_output_has_the_origin_added_back() {
    let folder = far_folder();
    let mass = json_lines(folder.run(&format!("mass far.obj --density 6000 {ORIGIN}"))).remove(0);
    assert_near(mass["mass"].as_f64().unwrap(), 8.0);
    assert_at(point(&mass["center_of_mass"]), [0.05; 3]);

    let ball = format!(r#"{{"shape": "sphere", "radius": 0.1, "position": [{EAST}, {NORTH}, 1]}}"#);
    folder.put(
        "pairs.jsonl",
        format!(r#"{{"a": {{"shape": "mesh", "file": "far.obj"}}, "b": {ball}}}"#),
    );
    let answer = json_lines(folder.run(&format!("separation pairs.jsonl {ORIGIN}"))).remove(0);
    assert_at(point(&answer["point_a"]), [0.0, 0.0, 0.2]);
    assert_at(point(&answer["point_b"]), [0.0, 0.0, 0.9]);

    folder.run(&format!("draw far.obj {ORIGIN} -o faces.jsonl"));
    let faces = json_lines(folder.get("faces.jsonl"));
    let base = faces.iter().find(|face| face["id"] == 0).unwrap();
    assert_at(point(&base["points"][0]), [0.0; 3]);

    let above = |z: f64| format!("{},{},{z}", EAST + 0.05, NORTH + 0.05);
    let view = format!("--at {} --look-at {} --size 1x1", above(1.0), above(0.0));
    folder.run(&format!("scan far.obj {view} {ORIGIN} -o cloud.ply"));
    let cloud = folder.get("cloud.ply");
    let (header, row) = cloud.split_at(cloud.len() - 36);
    assert!(str::from_utf8(header).unwrap().contains("vertex 1\nproperty double x"));
    assert_at([0, 1, 2].map(|i| f64::from_le_bytes(row.as_chunks().0[i])), [0.05, 0.05, 0.1]);
}
