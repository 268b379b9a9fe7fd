//! OBJ.

use standoff_core::Vec3;

use crate::{SQUARE, areas, mesh_of, names, read, refusal, split, square};

#[test]
fn obj_forms_give_the_clean_result() {
    let points = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
    for text in [
        format!("{points}f 1 2 3 4"),
        format!("{points}f -4 -3 -2 -1 # a quad\n"),
        format!("{points}f 1 2 \\\n 3 4\n"),
        format!(
            "mtllib gone.mtl\nusemtl\n{points}vt 0\nvn 0 0 1\nl 1 2 3\np 1\nf 1/1/1 2//1 3/1 4\n"
        ),
        format!("{points}g a b\nf 1 2 3\no other\nf 1 3 4\nv 9 9 9\n"),
        SQUARE.replace('\n', "\r"),
        SQUARE.replace("v 1 1 0", "v 1 1 0 0.5 0.5 0.5"),
        format!("f 1 2 3 4\n{points}"),
        format!("mtllib C:\\parts\\\n{SQUARE}"),
        format!("\u{feff}{}", SQUARE.replace('\n', "\r\n")),
    ] {
        assert_eq!(read("a.OBJ", &text).unwrap(), square(), "{text}");
    }
    assert_eq!(read("a.obj", [b"# caf\xe9\n", SQUARE.as_bytes()].concat()).unwrap(), square());
}

#[test]
fn concave_faces_keep_their_area_winding_and_corners() {
    // An L, with a corner halfway along a straight side, which a neighbour may share.
    let outline = [[0, 0], [1, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]];
    let points: String = outline.iter().map(|[x, z]| format!("v {x} 5 {z}\n")).collect();
    for first in 0..7 {
        for (step, side) in [(1, -1.0), (6, 1.0)] {
            let face: String = (0..7).map(|i| format!(" {}", (first + i * step) % 7 + 1)).collect();
            let mesh = read("l.obj", format!("{points}f{face}\n")).unwrap();
            assert!(areas(&mesh).all(|area| area.y * side > 0.0), "{face}");
            assert_eq!(areas(&mesh).map(Vec3::length).sum::<f32>(), 3.0);
            assert_eq!((mesh.vertices().len(), mesh.triangles().len()), (7, 5), "{face}");
        }
    }
}

#[test]
fn obj_faults_name_their_line() {
    assert!(refusal("a.obj", "# one\nv 0 0\n").starts_with("line 2: a vertex"));
    let long = format!("{SQUARE}{}f 1 2 9\n{SQUARE}", "f 1 2 3\n".repeat(70_000));
    assert!(refusal("a.obj", long).starts_with("line 70007: the face names"));
    assert!(refusal("a.obj", SQUARE.replace("v 0 1", "v 0 1e60")).starts_with("line 6: a vertex"));
    assert!(refusal("a.obj", "").contains("no triangles"));
    assert!(refusal("a.step", SQUARE).contains(".obj, .stl, .ply"));
    assert!(
        refusal("a.obj", "v 0 0 0\rv 0,5 0 0\r").starts_with("line 2: \"0,5\" has a decimal comma")
    );
}

#[test]
fn objects_are_split_by_name() {
    let groups =
        split("a.obj", format!("{SQUARE}g a\nf 1 2 3\ng b c\nf 1 2 4\ng a\nf 2 3 4\ng none\n"));
    assert_eq!(names(&groups), ["", "a", "b c"]);
    assert_eq!([0, 1, 2].map(|index| mesh_of(&groups, index).triangles().len()), [2, 2, 1]);
    let objects = split("a.obj", format!("o one\n{SQUARE}g red\nf 1 2 3\no two\ng red\nf 1 2 4\n"));
    assert_eq!(names(&objects), ["one", "two"]);
}

#[test]
fn what_is_left_out_or_moved_is_warned_of() {
    let warning = |text: String| read("a.obj", text).unwrap().warnings()[0].to_string();
    assert!(
        warning(format!("{SQUARE}surf 0 1 0 1 1 2 3 4\n")).contains("a.obj: line 7: free-form")
    );
    assert!(warning(SQUARE.replace(" 0\n", " 5400000.1\n")).contains("--origin"));
    assert_eq!(read("a.obj", SQUARE.replace(" 0\n", " 100.1\n")).unwrap().warnings(), []);
}

#[test]
fn what_is_left_out_is_named() {
    for (from, to, expected) in [
        ("v 0 1", "v 0 nan", "NaN"),
        ("v 0 1", "v 0 -nan(ind)", "NaN"),
        ("v 0 1", "v 0 1.#QNAN", "NaN"),
        ("f 1 3", "F 1 3", "line 6: the statement \"F\""),
    ] {
        let mesh = read("a.obj", SQUARE.replace(from, to)).unwrap();
        assert_eq!(mesh.triangles(), [[0, 1, 2]]);
        assert!(mesh.warnings()[0].to_string().contains(expected), "{:?}", mesh.warnings());
    }
}

#[test]
fn an_empty_part_is_passed_over() {
    assert_eq!(read("a.obj", format!("o empty\nv \nf \no full\n{SQUARE}")).unwrap(), square());
}
