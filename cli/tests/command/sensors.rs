//! Sensor files, poses, and the formats that other tools read. The room's walls are 5 from its middle.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use npyz::WriterBuilder;

use crate::{Folder, assert_near, csv_rows};

const CAMERA: &str =
    r#""sensor": "camera", "columns": 3, "rows": 1, "fx": 2, "fy": 2, "cx": 1, "cy": 0"#;
/// As in ROS: ahead, left, behind and right.
const ROS: &str =
    r#""sensor": "lidar", "columns": 4, "elevations": [0], "first_azimuth": 0, "azimuth_step": 90"#;

impl Folder {
    fn sensor(&self, keys: &str) {
        self.put("sensor.json", format!(r#"{{"version": 1, {keys}}}"#));
    }

    fn scan(&self, options: &str) {
        self.run(&format!("scan room.json --sensor-file sensor.json {options}"));
    }

    #[track_caller]
    fn assert_ranges(&self, options: &str, expected: &[f64]) {
        self.scan(&format!("{options} -o ranges.npy"));
        let (_, found) = self.array::<f32>("ranges.npy");
        assert_eq!(found.len(), expected.len());
        found.iter().zip(expected).for_each(|(&found, &known)| assert_near(found.into(), known));
    }

    fn pixels(&self, name: &str) -> Vec<u8> {
        let mut reader =
            png::Decoder::new(std::io::Cursor::new(self.get(name))).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels
    }

    fn put_array(&self, name: &str, width: usize, numbers: &[f64]) {
        let shape = [numbers.len() / width, width].map(|side| side as u64);
        let file = std::fs::File::create(self.path(name)).unwrap();
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&shape)
            .writer(file)
            .begin_nd()
            .unwrap();
        writer.extend(numbers.iter().copied()).and_then(|()| writer.finish()).unwrap();
    }
}

fn float(bytes: &[u8]) -> f64 {
    f32::from_le_bytes(bytes[..4].try_into().unwrap()).into()
}

#[test]
fn a_file_describes_each_kind_of_sensor() {
    let folder = Folder::new();
    let slant = 5.0 * 1.25f64.sqrt();
    for (keys, at, expected) in [
        (CAMERA.into(), "0,0,0", &[slant, 2.0, slant][..]),
        (format!(r#"{CAMERA}, "depth": true"#), "0,0,0", &[5.0, 2.0, 5.0]),
        (ROS.into(), "0,2,0", &[5.0, 3.0, 5.0, 7.0]),
        (format!(r#"{ROS}, "azimuth_offsets": [90]"#), "0,2,0", &[3.0, 5.0, 7.0, 5.0]),
        (
            r#""sensor": "directions", "directions": [[0, 0, 2], [-1, 0, 0]]"#.into(),
            "1,0,1",
            &[4.0, 6.0],
        ),
        (
            r#""sensor": "grid", "columns": 1, "rows": 2, "spacing": [1, 2]"#.into(),
            "2,0,4",
            &[3.0, 9.0],
        ),
    ] {
        folder.sensor(&keys);
        folder.assert_ranges(&format!("--at {at}"), expected);
    }
    folder.sensor(&format!(r#"{ROS}, "near": 4.5, "range": 4.6"#));
    folder.assert_ranges("--at 0,0,0 --range inf", &[5.0; 4]);
    for sample in ["lidar", "camera"] {
        folder.run(&format!(
            "scan samples/scene.json --at 0,0,0.5 --sensor-file samples/{sample}.json"
        ));
    }
}

#[test]
fn a_bad_sensor_file_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (keys, cause) in [
        (format!(r#"{ROS}, "fx": 1"#), "`fx` has no use"),
        (format!(r#"{ROS}, "fov": 90"#), "give either `fov`"),
        (format!(r#"{ROS}, "azimuth_offsets": [1, 2]"#), "for each row"),
        (format!(r#"{ROS}, "colums": 1"#), "unknown field `colums`"),
        (format!(r#"{CAMERA}, "near": 2, "range": 1"#), "`near` must lie"),
        (r#""sensor": "grid", "columns": 1, "rows": 2"#.into(), "needs `spacing`"),
        (r#""sensor": "camera", "columns": 2000000, "rows": 1, "fov": 60"#.into(), "the limit is"),
    ] {
        folder.sensor(&keys);
        folder.refuses("scan room.json --sensor-file sensor.json", cause);
    }
    folder.put("sensor.json", r#"{"version": 2, "lens": 1}"#);
    folder.refuses("scan room.json --sensor-file sensor.json", "sensor.json: this is version 2");
}

#[test]
fn poses_have_angles_or_quaternions_and_may_move() {
    let folder = Folder::new();
    folder.sensor(ROS);
    let turned = [3.0, 5.0, 7.0, 5.0];
    folder.put("poses.csv", format!("x,y,z,yaw\n0,2,0,{FRAC_PI_2}\n"));
    folder.assert_ranges("--poses poses.csv", &turned);
    folder.put_array("poses.npy", 7, &[0.0, 2.0, 0.0, 0.0, 0.0, FRAC_PI_4.sin(), FRAC_PI_4.cos()]);
    folder.assert_ranges("--poses poses.npy", &turned);
    // Roll turns left to up. Pitch then turns ahead to down and up to ahead, and yaw ahead to left.
    folder.put_array("poses.npy", 6, &[0.0, 2.0, 1.0, FRAC_PI_2, FRAC_PI_2, FRAC_PI_2]);
    folder.assert_ranges("--poses poses.npy", &[6.0, 3.0, 4.0, 7.0]);
    folder.put_array("poses.npy", 3, &[0.0, 0.0, 3.0, 0.0, 4.0, 3.0]);
    folder.assert_ranges("--poses poses.npy --moving", &[5.0, 4.0, 5.0, 8.0]);

    for (name, angle) in [("theta", FRAC_PI_2), ("yaw_deg", 90.0), ("Yaw (rad)", FRAC_PI_2)] {
        folder.put("poses.csv", format!("x,y,z,{name}\n0,2,0,{angle}\n"));
        folder.assert_ranges("--poses poses.csv", &turned);
    }
    folder.put("poses.csv", "time,x,y,z,heading\n0,0,0,0,1\n");
    assert!(
        folder
            .messages("scan room.json --poses poses.csv --size 1x1")
            .contains("\"heading\" is not")
    );
    // The axes are the scene's, whichever is up: a pitch about Y is then a turn to the left.
    folder.put("poses.csv", format!("x,y,z,pitch\n0,0,-2,{FRAC_PI_2}\n"));
    folder.assert_ranges("--poses poses.csv --up y", &turned);

    folder.put("poses.csv", "x,y,z,roll,pitch,yaw\n0,0,0,0,0,90\n");
    assert!(folder.messages("scan room.json --poses poses.csv --size 1x1").contains("radians"));
    folder.refuses("scan room.json --poses poses.csv --moving", "two poses");
    folder.put_array("poses.npy", 4, &[0.0; 4]);
    folder.refuses("scan room.json --poses poses.npy", "N×3 or N×6 or N×7");
}

#[test]
fn clouds_have_fields_and_frames() {
    let folder = Folder::new();
    folder.sensor(ROS);
    folder.put("poses.csv", format!("x,y,z,yaw\n0,0,0,0\n1,0,0,{FRAC_PI_2}\n"));
    folder.scan("--poses poses.csv --fields range,time,ring,body --period 2 -o all.pcd");
    let bytes = folder.get("all.pcd");
    let (header, records) = bytes.split_at(bytes.len() - 8 * 38);
    let header = str::from_utf8(header).unwrap();
    assert!(header.contains(
        "normal_z body ring time range\nSIZE 4 4 4 4 4 4 4 2 4 4\nTYPE F F F F F F I U F F\n"
    ));
    assert!(header.ends_with("POINTS 8\nDATA binary\n"));
    // The second scan's last ray points along +X, at the ball.
    let last = &records[7 * 38..];
    assert_eq!(last[24..30], [1, 0, 0, 0, 0, 0]);
    [(0, 2.0), (12, -1.0), (30, 3.5), (34, 1.0)]
        .into_iter()
        .for_each(|(at, known)| assert_near(float(&last[at..]), known));

    folder.scan("--poses poses.csv --per-pose -o frame.bin");
    assert_near(float(&folder.get("frame_000000.bin")), 2.0);
    let second = folder.get("frame_000001.bin");
    second[48..]
        .chunks(4)
        .zip([0.0, -1.0, 0.0, 1.0])
        .for_each(|(bytes, known)| assert_near(float(bytes), known));
    folder.refuses("scan room.json --fields ring -o scan.bin", "--fields is for");
    folder.refuses("scan room.json --per-pose -o -", "needs a file's name");
}

#[test]
fn images_hold_depths_labels_and_normals() {
    let folder = Folder::new();
    folder.sensor(CAMERA);
    let grey = |options: &str| {
        folder.scan(&format!("--at 0,0,0 {options}"));
        folder
            .pixels("scan.png")
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u16::from_be_bytes(bytes))
            .collect::<Vec<_>>()
    };
    assert_eq!(grey("--image depth"), [5000, 2000, 5000]);
    assert_eq!(grey("--image depth --depth-scale 20000"), [0, 40000, 0]);
    assert_eq!(grey("--image label"), [1, 2, 1]);
    assert_eq!(grey("--image label --range 3"), [0, 2, 0]);
    for (frame, expected) in [("world", [128, 128, 255]), ("sensor", [0, 128, 128])] {
        folder.scan(&format!("--at 0,0,0 --look-at 0,0,-1 --image normal --frame {frame}"));
        assert!(
            folder.pixels("scan.png")[3..6]
                .iter()
                .zip(expected)
                .all(|(found, known)| found.abs_diff(known) <= 1)
        );
    }
}

#[test]
fn likely_mistakes_are_named() {
    let folder = Folder::new();
    let inside = "scan room.json --at 3,0,0 --size 4x1";
    assert!(folder.messages(inside).contains("starts inside the body ball"));
    assert!(!folder.messages(&format!("{inside} --ignore ball")).contains("warning"));
    folder.refuses(&format!("{inside} --ignore bal"), "no body \"bal\"");

    folder.put("rays.csv", "ox,oy,oz,dx,dy,dz\n0,0,0,1,0,0\n0,0,0,0,0.707,0.707\n");
    assert!(folder.messages("cast room.json rays.csv").contains("give --range"));
    let rows = csv_rows(folder.run("cast room.json rays.csv --range inf"));
    assert_eq!((&rows[0][2], &rows[1][0]), ("2.0", "0"));
}

#[test]
fn points_get_signed_distances() {
    let folder = Folder::new();
    folder.put("points.csv", "x,y,z\n3,0.25,0\n0,0,4\n0,0,7\n");
    for (options, expected) in
        [("--backend scalar", [-0.75, 1.0, 2.0]), ("--winding", [-2.0, -1.0, 2.0])]
    {
        let rows = csv_rows(folder.run(&format!("points room.json points.csv {options}")));
        assert_eq!(rows.len(), 3);
        for (row, known) in rows.iter().zip(expected) {
            assert_near(row[2].parse().unwrap(), known);
            assert_eq!(row[9].parse(), Ok(known < 0.0));
        }
    }
    assert!(folder.messages("points room.json points.csv").contains("not solid"));
    assert!(folder.messages("points room.json points.csv --winding").contains("not a proof"));
    folder.put_array("points.npy", 3, &[0.0, 0.0, 0.0, 0.0, f64::NAN, 0.0]);
    folder.refuses("points room.json points.npy", "row 1");
}

#[cfg(feature = "gpu")]
#[test]
#[ignore = "needs a GPU adapter: a card, or mesa-vulkan-drivers"]
fn the_adapter_passes_its_check() {
    let report = Folder::new().run("check-gpu");
    assert!(report.contains("watertight: 0 of") && report.ends_with("passed\n"), "{report}");
}
