//! PLY.

use crate::{read, refusal, square};

const POINTS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];

fn header(format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\ncomment by hand\nelement vertex 4\nproperty double x\n\
         property double y\nproperty double z\nproperty float nx\nelement face 1\n\
         property uchar red\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

fn ascii() -> String {
    let rows = POINTS.map(|[x, y, z]| format!("{x} {y} {z} nan\n"));
    format!("{}{}255 4 0 1 2 3\n", header("ascii"), rows.concat())
}

fn binary(big_endian: bool) -> Vec<u8> {
    let format = if big_endian { "binary_big_endian" } else { "binary_little_endian" };
    let mut fields: Vec<Vec<u8>> = Vec::new();
    for point in POINTS {
        fields.extend(point.map(|value| value.to_le_bytes().into()));
        fields.push(f32::NAN.to_le_bytes().into());
    }
    fields.extend([vec![255], vec![4]]);
    fields.extend((0..4i32).map(|index| index.to_le_bytes().into()));
    if big_endian {
        fields.iter_mut().for_each(|field| field.reverse());
    }
    [header(format).into_bytes(), fields.concat()].concat()
}

#[test]
fn ply_forms_give_the_clean_result() {
    for bytes in [
        ascii().into_bytes(),
        format!("\u{feff}{}\n", ascii()).replace('\n', "\r\n").into_bytes(),
        ascii().replace("vertex_indices", "vertex_index").replace("by hand", "é").into_bytes(),
        binary(false),
        binary(true),
    ] {
        assert_eq!(read("a.PLY", bytes).unwrap(), square());
    }
}

#[test]
fn ply_faults_are_named() {
    for (from, to, expected) in [
        ("2 3\n", "2 4\n", "line 17: the face names a vertex"),
        ("2 3\n", "2\n", "line 17: the face has too few"),
        ("2 3\n", "2 3\n0 3 0 1 2\n", "line 18: the file has more rows"),
        ("face 1", "face 2", "face 1: the file is damaged or cut short"),
        ("face 1", "face 0", "only points"),
        ("face 1", "face 4000000000", "too many triangles"),
        ("double z", "real z", "\"property real z\" is not valid"),
        ("double z", "double w", "x, y and z"),
    ] {
        let message = refusal("a.ply", ascii().replace(from, to));
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal("a.ply", binary(false).split_last().unwrap().1).starts_with("face 0: "));
}

#[test]
fn strips_are_read_and_an_uncounted_face_is_refused() {
    let strips = ascii().replace("face", "tristrips").replace("4 0 1 2 3", "5 1 2 0 3 -1");
    let areas: Vec<_> = crate::areas(&read("a.ply", strips).unwrap()).map(|area| area.z).collect();
    assert_eq!(areas, [0.5, 0.5]);
    let bytes = binary(false);
    assert!(
        refusal("a.ply", [&bytes[..], &bytes[bytes.len() - 18..]].concat()).contains("more rows")
    );
}
