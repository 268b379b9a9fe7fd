use crate::{Folder, assert_near};

/// The ranges of a scan of the room.
fn ranges(folder: &Folder, options: &str) -> (Vec<u64>, Vec<f32>) {
    folder.run(&format!("scan room.json {options} -o ranges.npy"));
    folder.array("ranges.npy")
}

fn picture(folder: &Folder, name: &str) -> (u32, u32, Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.get(name))).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    (info.width, info.height, pixels.as_chunks().0.to_vec())
}

#[test]
fn options_aim_the_sensor() {
    let folder = Folder::new();
    let ahead = "--size 1x1 --at -1,0,0";
    // Three columns look left, ahead and right.
    let level = "--at -1,-2,3 --size 3x1 --fov 270 --elevation 0,0";
    for (options, expected) in [
        (ahead.to_owned(), &[3.0][..]),
        (format!("{ahead} --mask 1"), &[6.0]),
        (format!("{ahead} --near 5.5"), &[6.0]),
        (format!("{ahead} --rotation 0,0,-1,0"), &[4.0]),
        (format!("{ahead} --look-at -1,0,-9"), &[5.0]),
        (level.to_owned(), &[7.0, 6.0, 3.0]),
        (format!("{level} --up y"), &[8.0, 6.0, 2.0]),
        ("--at 0,0,1 --size 1x2 --elevation -90,90".to_owned(), &[4.0, 6.0]),
        ("--at 0,0,1 --size 1x2 --rings -90,90".to_owned(), &[6.0, 4.0]),
        (
            "--at 0,0,0 --size 2x1 --sensor camera --fov 90 --mask 1".to_owned(),
            &[31.25f64.sqrt(); 2],
        ),
    ] {
        let (_, found) = ranges(&folder, &options);
        assert_eq!(found.len(), expected.len());
        found.iter().zip(expected).for_each(|(&found, &known)| assert_near(found.into(), known));
    }
    assert_eq!(ranges(&folder, &format!("{ahead} --range 2")), (vec![1, 1], vec![f32::INFINITY]));
}

#[test]
fn a_file_of_poses_is_scanned_in_order() {
    let folder = Folder::new();
    folder.put("poses.csv", "time,x,y,z,qw,qx,qy,qz\n0,0,0,0,1,0,0,0\n1,1,0,0,0,0,0,1\n");
    assert_eq!(ranges(&folder, "--poses poses.csv --size 1x1"), (vec![2, 1, 1], vec![2.0, 6.0]));
    folder.run("scan room.json --poses poses.csv --size 8x3");
    assert_eq!(picture(&folder, "scan.png").1, 6);
    folder.put("poses.csv", "x,y,z,qw\n0,0,0,1\n");
    folder.refuses("scan room.json --poses poses.csv", "no column `qx`");
}

#[test]
fn a_cloud_of_several_bands_lies_on_the_surfaces() {
    let folder = Folder::new();
    folder.run("scan room.json --at 0,1,2 --size 1000x300 -o cloud.ply");
    let bytes = folder.get("cloud.ply");
    let (header, points) = bytes.split_at(bytes.len() - 300_000 * 24);
    let header = str::from_utf8(header).unwrap();
    assert!(header.contains("element vertex 300000\n") && header.ends_with("end_header\n"));
    let (_, ranges) = ranges(&folder, "--at 0,1,2 --size 1000x300");
    for (point, range) in points.as_chunks::<4>().0.chunks(6).zip(ranges) {
        let [x, y, z] = [0, 1, 2].map(|axis| f64::from(f32::from_le_bytes(point[axis])));
        let (wall, ball) =
            (x.abs().max(y.abs()).max(z.abs()) - 5.0, (x - 3.0).hypot(y).hypot(z) - 1.0);
        assert_near(wall.abs().min(ball.abs()), 0.0);
        assert_near(x.hypot(y - 1.0).hypot(z - 2.0), range.into());
    }
}

#[test]
fn with_no_options_an_object_is_seen_whole_and_a_room_from_within() {
    let folder = Folder::new();
    for scene in ["samples/scene.json", "samples/stairs.obj"] {
        folder.run(&format!("scan {scene}"));
        let (width, _, pixels) = picture(&folder, "scan.png");
        let rows: Vec<_> = pixels.chunks(width as usize).collect();
        let sides = rows.iter().flat_map(|row| [&row[0], &row[row.len() - 1]]);
        assert!(sides.chain(rows[0]).chain(rows[rows.len() - 1]).all(|pixel| *pixel == pixels[0]));
        assert!(pixels.iter().filter(|&&pixel| pixel != pixels[0]).count() > pixels.len() / 4);
    }
    assert!(ranges(&folder, "--size 32x8").1.iter().all(|&range| range < 17.4));
    folder.scene("empty.json", "");
    folder.run("scan empty.json --size 4x4");
    assert_eq!(picture(&folder, "scan.png").2.len(), 16);
}

#[test]
fn impossible_scans_are_refused() {
    let folder = Folder::new();
    for (options, expected) in [
        ("--size 1000000000x1000000000", "--size is too large"),
        ("--size 30000x30000", "picture is too large"),
        ("--size 0x5", "columns and rows"),
        ("--at 1,2", "3 numbers"),
        ("--at 1,2,nan", "not a finite number"),
        ("--at 1,2,3 --look-at 1,2,3", "zero length"),
        ("--sensor camera --fov 180", "below 180"),
        ("--elevation 10,-10", "from -90"),
        ("--near 3 --range 2", "beyond --range"),
        ("-o scan.jpg", ".png or .ply or .npy"),
    ] {
        folder.refuses(&format!("scan room.json {options}"), expected);
    }
}

#[test]
#[cfg(feature = "gpu")]
#[ignore = "needs a GPU adapter: install mesa-vulkan-drivers"]
fn the_gpu_agrees_with_the_scalar_path() {
    let folder = Folder::new();
    let [scalar, gpu] = ["scalar", "gpu"]
        .map(|path| ranges(&folder, &format!("--at 0,1,2 --size 64x16 --backend {path}")));
    assert_eq!(scalar.0, gpu.0);
    scalar.1.iter().zip(gpu.1).for_each(|(&known, found)| assert_near(found.into(), known.into()));
    let pairs =
        |path| folder.run(&format!("pairs samples/scene.json --margin 0.5 --backend {path}"));
    assert_eq!(pairs("gpu"), pairs("scalar"));
}

#[test]
#[cfg(not(feature = "gpu"))]
fn a_build_without_the_gpu_says_so() {
    Folder::new().refuses("scan room.json --backend gpu", "without its `gpu` feature");
}
