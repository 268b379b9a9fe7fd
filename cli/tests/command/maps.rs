//! Clouds, height fields, maps and the limits of sensors.

use super::*;

/// The signed distance of each point from a scene.
fn distances(folder: &Folder, scene: &str, points: &str) -> Vec<f64> {
    folder.put("points.csv", format!("x,y,z\n{points}"));
    let text = folder.run(&format!("points {scene} points.csv"));
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let column = reader.headers().unwrap().iter().position(|it| it == "distance").unwrap();
    csv_rows(&text).iter().map(|row| row[column].parse().unwrap()).collect()
}

#[test]
fn a_blind_zone_hides_what_is_behind_it_and_depth_limits_are_flat() {
    check_limits(&["scalar", "simd"]);
}

#[test]
#[ignore = "needs a GPU adapter: install mesa-vulkan-drivers"]
fn the_gpu_has_the_same_limits() {
    check_limits(&["gpu"]);
}

fn check_limits(backends: &[&str]) {
    let folder = Folder::new();
    folder.scene(
        "wall.json",
        r#"{"shape": "box", "half_extents": [1, 50, 50], "position": [3, 0, 0]},
        {"shape": "box", "half_extents": [1, 50, 50], "position": [9, 0, 0]}"#,
    );
    // The wall is at a depth of 2, and the ranges of the outer pixels are 2.4.
    let (far, near, slant) = (f32::INFINITY, f32::NEG_INFINITY, 2.0 * 13f32.sqrt() / 3.0);
    for (keys, outer, middle, hits) in [
        (r#""blind_zone": 2.2"#, slant, near, 2),
        (r#""blind_zone": 2.2, "depth": true"#, 2.0, near, 2),
        (r#""depth_limits": [2.1, 20]"#, near, near, 0),
        (r#""depth_limits": [1, 2.1]"#, slant, 2.0, 3),
        (r#""depth_limits": [1, 1.9], "depth": true"#, far, far, 0),
    ] {
        let camera = r#""version": 1, "sensor": "camera", "columns": 3, "rows": 1, "fov": 90"#;
        folder.put("camera.json", format!("{{{camera}, {keys}}}"));
        for backend in backends {
            let scan =
                format!("scan wall.json --sensor-file camera.json --at 0,0,0 --backend {backend}");
            folder.run(&format!("{scan} -o scan.npy"));
            let (_, found) = folder.array::<f32>("scan.npy");
            for (found, wanted) in found.into_iter().zip([outer, middle, outer]) {
                assert!(
                    found == wanted || (found - wanted).abs() < 1e-5,
                    "{keys}, {backend}: {found}"
                );
            }
            folder.run(&format!("{scan} -o scan.pcd"));
            assert_eq!(standoff_import::read_points(folder.path("scan.pcd")).unwrap().len(), hits);
        }
    }
}

#[test]
fn clouds_load_from_every_encoding_without_their_gaps() {
    let folder = Folder::new();
    let header = |data: &str| {
        format!("# .PCD v0.7\r\nFIELDS rgb x y z\r\nSIZE 4 4 4 4\nTYPE U F F F\nCOUNT 1 1 1 1\nWIDTH 1\nHEIGHT 2\nPOINTS 2\nDATA {data}\n").into_bytes()
    };
    let bytes = |numbers: [f32; 8]| numbers.map(f32::to_le_bytes).concat();
    let nan = f32::NAN;
    folder.put("a.pcd", [header("ascii"), b"7 nan nan nan\n7 1 2 3\n".into()].concat());
    folder
        .put("b.pcd", [header("binary"), bytes([7.0, nan, nan, nan, 7.0, 1.0, 2.0, 3.0])].concat());
    // One run of 32 literal bytes.
    let packed =
        [vec![33, 0, 0, 0, 32, 0, 0, 0, 31], bytes([7.0, 7.0, nan, 1.0, nan, 2.0, nan, 3.0])];
    folder.put("c.pcd", [header("binary_compressed"), packed.concat()].concat());
    let properties = "property float x\nproperty float y\nproperty float z";
    folder.put(
        "d.ply",
        format!(
            "ply\nformat ascii 1.0\nelement vertex 2\n{properties}\nend_header\nnan 0 0\n1 2 3\n"
        ),
    );
    for name in ["a.pcd", "b.pcd", "c.pcd", "d.ply"] {
        assert_near(distances(&folder, &format!("--point-radius 0.5 {name}"), "1,2,5")[0], 1.5);
        folder.scene(
            "cloud.json",
            &format!(r#"{{"shape": "cloud", "file": "{name}", "radius": 1}}"#),
        );
        assert_near(distances(&folder, "cloud.json", "1,2,5")[0], 1.0);
        folder.refuses(&format!("pairs {name}"), "--point-radius");
        let whole = folder.get(name);
        folder.put(name, &whole[..whole.len() - 6]);
        folder.refuses("pairs cloud.json", name);
    }
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn the_real_cloud_is_its_depth_picture() {
    let points = standoff_import::read_points(data("depth/table.pcd")).unwrap();
    let depths = standoff_import::read_raster(data("depth/table.png")).unwrap().values;
    let depths: Vec<_> = depths.into_iter().filter(|&depth| depth > 0.0).collect();
    assert_eq!((points.len(), depths.len()), (171_546, 171_546));
    assert!(
        points.iter().zip(depths).all(|(point, depth)| (1000.0 * point.z - depth).abs() <= 0.51)
    );
}

#[test]
fn height_fields_load_from_numbers_arrays_and_pictures() {
    let folder = Folder::new();
    let mut picture = Vec::new();
    let mut encoder = png::Encoder::new(&mut picture, 3, 2);
    encoder.set_depth(png::BitDepth::Sixteen);
    let steps = [1000u16, 1000, 1000, 3000, 3000, 3000].map(u16::to_be_bytes).concat();
    encoder.write_header().unwrap().write_image_data(&steps).unwrap();
    folder.put("ramp.png", picture);
    let header = format!("{:117}\n", "{'descr': '<f8', 'fortran_order': True, 'shape': (2, 3), }");
    let numbers = [1f64, 3.0, 1.0, 3.0, 1.0, 3.0].map(f64::to_le_bytes).concat();
    folder.put("ramp.npy", [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &numbers].concat());
    let field = |keys: &str| {
        folder.scene(
            "ramp.json",
            &format!(r#"{{"shape": "height_field", "spacing": [5, 2], {keys}}}"#),
        )
    };
    for source in [
        r#""heights": [[1, 1, 1], [3, 3, 3]]"#,
        r#""file": "ramp.npy""#,
        r#""file": "ramp.png", "scale": 0.001"#,
    ] {
        field(&format!(r#"{source}, "holes": [[1, 0]]"#));
        let mut written = Vec::new();
        standoff_import::read_scene(folder.path("ramp.json")).unwrap().write(&mut written).unwrap();
        folder.put("written.json", written);
        for scene in ["ramp.json", "written.json"] {
            let found = distances(&folder, scene, "2,1,2.5\n2,1,1.5\n7,1,1");
            found
                .into_iter()
                .zip([0.125f64.sqrt(), -0.125f64.sqrt(), 2.0])
                .for_each(|(a, b)| assert_near(a, b));
        }
    }
    assert_eq!(
        json_lines(
            folder.run("draw ramp.json -o ramp.jsonl")
                + str::from_utf8(&folder.get("ramp.jsonl")).unwrap()
        )
        .len(),
        2
    );
    for (keys, cause) in [
        (r#""heights": [[1, 1], [1]]"#, "row 1 of `heights`"),
        (r#""file": "ramp.png""#, "`scale`"),
        (r#""file": "ramp.npy", "holes": [[2, 0]]"#, "outside the 2 by 1 cells"),
    ] {
        field(keys);
        folder.refuses("pairs ramp.json", cause);
    }
}

#[test]
fn a_map_from_scanned_pictures_is_free_only_where_they_saw_through() {
    let folder = Folder::new();
    folder.put(
        "camera.json",
        r#"{"version": 1, "sensor": "camera", "columns": 160, "rows": 120, "fov": 90}"#,
    );
    folder.put("poses.csv", "x,y,z\n-1,0,0\n-1,0.2,0\n");
    folder.put("optical.csv", "x,y,z,qx,qy,qz,qw\n-1,0,0,-1,1,-1,1\n-1,0.2,0,-1,1,-1,1\n");
    let map = "map --sensor-file camera.json --min 0,-2,-2 --max 4.8,2,2 --cell 0.1";
    for (pictures, poses) in [("depth.png", "poses.csv"), ("depth.npy", "optical.csv --optical")] {
        folder.run(&format!(
            "scan room.json --sensor-file camera.json --poses poses.csv --image depth -o {pictures}"
        ));
        folder.run(&format!("{map} {pictures} --poses {poses}"));
        // Before the ball, and in its shadow.
        let found = distances(&folder, "map.standoff", "1.5,0,0\n4.4,0,0");
        assert!((0.3..=0.5).contains(&found[0]) && found[1] <= 0.0, "{found:?}");
    }
    folder.run(&format!("{map} depth.png --poses poses.csv -o map.png"));
    assert!(folder.get("map.png").starts_with(b"\x89PNG"));
    folder.refuses(&format!("{map} depth.png depth.npy --poses poses.csv"), "4 against 2");
}
