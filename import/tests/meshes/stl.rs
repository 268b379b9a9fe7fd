//! STL.

use crate::{read, refusal, square};

fn binary_stl(header: &str, count: u32) -> Vec<u8> {
    let mesh = square();
    let mut bytes = format!("{header:80}").into_bytes();
    bytes.extend(count.to_le_bytes());
    for triangle in mesh.triangles() {
        bytes.extend([0; 12]);
        let corners = triangle.map(|index| mesh.vertices()[index as usize].to_array());
        bytes.extend(corners.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
        bytes.extend([0; 2]);
    }
    bytes
}

#[test]
fn stl_forms_give_the_clean_result() {
    let facet = |b: &str, c: &str| {
        format!(
            "facet normal nan 0 1\n outer loop\n vertex -0 0 0\n vertex {b} 0\n vertex {c} 0\n endloop\nendfacet\n"
        )
    };
    let (first, second) = (facet("1 0", "1 1"), facet("1e0 1", "0 1"));
    let plain = format!("solid a\n{first}{second}endsolid a\n");
    for bytes in [
        binary_stl("", 2),
        binary_stl("solid part\n", 2),
        format!("solid\n{first}endsolid\n\nsolid b\n{second}endsolid\n\n").into_bytes(),
        format!("\u{feff}{}", plain.replace('\n', "\r\n").to_uppercase()).into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
        plain.replace("endsolid", "end solid").into_bytes(),
        plain.replace("loop\n", "loop ").into_bytes(),
        [binary_stl("", 2), vec![0; 316]].concat(),
        plain.clone().into_bytes(),
    ] {
        assert_eq!(read("a.STL", bytes).unwrap(), square());
    }
    assert!(refusal("a.stl", format!("solid a\n{first}")).contains("cut short"));
    assert!(
        refusal("a.stl", format!("{plain}solid b\nfacet normal 0 0 1\n")).contains("cut short")
    );
    assert!(refusal("a.stl", plain.replace("1e0", "one")).starts_with("line 12:"));
}

#[test]
fn a_false_count_of_triangles_is_refused() {
    assert!(refusal("a.stl", binary_stl("solid ", 4_000_000_000)).contains("claims 4000000000"));
    assert!(refusal("a.stl", binary_stl("", 3)).contains("room for 2"));
    assert!(refusal("a.stl", [binary_stl("", 1), vec![7]].concat()).starts_with("header: "));
}

#[test]
fn triangles_beyond_the_count_are_read_with_a_warning() {
    for count in [0, 1] {
        let mesh = read("a.stl", binary_stl("", count)).unwrap();
        assert_eq!(
            (mesh.vertices(), mesh.triangles()),
            (square().vertices(), square().triangles())
        );
        assert!(mesh.warnings()[0].to_string().contains("room for 2"));
    }
}

#[test]
fn a_file_with_no_triangles_is_called_empty() {
    for bytes in [&[][..], &[b' '; 80], &[0; 80], &[0; 84], b"solid a\nendsolid a\n"] {
        assert!(refusal("a.stl", bytes).contains("empty"), "{bytes:?}");
    }
}
