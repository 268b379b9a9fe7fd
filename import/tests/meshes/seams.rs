//! Gaps that are mere rounding are closed, and no others.

use standoff_import::MeshData;

use crate::read;

/// A tetrahedron of this size, whose last face has its first corner moved by `gap`.
fn tetrahedron(size: f64, gap: f64) -> String {
    format!(
        "v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\nv {size} {gap} {gap}\n\
         f -5 -3 -4\nf -5 -4 -2\nf -5 -2 -3\nf -1 -3 -2\n"
    )
}

fn is_closed(mesh: MeshData) -> bool {
    mesh.into_mesh().unwrap().into_solid().is_ok()
}

#[test]
fn a_seam_closes_at_any_scale_and_a_real_gap_stays() {
    for size in [1e-4, 1.0, 2500.0] {
        for (share, closes) in [(1.2e-16, true), (-1.2e-16, true), (2e-7, true), (1e-5, false)] {
            let mesh = read("a.obj", tetrahedron(size, share * size)).unwrap();
            assert_eq!((mesh.triangles().len(), mesh.vertices().len()), (4, 5 - closes as usize));
            assert_eq!(is_closed(mesh), closes, "{size}, {share}");
        }
    }
}

#[test]
fn a_sphere_from_sines_and_cosines_is_closed() {
    let point = |ring: u32, step: u32| {
        let [down, round] = [ring, step].map(|i| f64::from(i) * std::f64::consts::PI / 8.0);
        format!("v {} {} {}\n", down.sin() * round.cos(), down.sin() * round.sin(), down.cos())
    };
    let quad =
        |(i, j)| [point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)].concat();
    let quads = (0..8).flat_map(|i| (0..16).map(move |j| (i, j))).map(quad);
    let text: String = quads.map(|points| points + "f -4 -3 -2\nf -4 -2 -1\n").collect();
    assert!(is_closed(read("a.obj", text).unwrap()));
}

#[test]
fn thin_and_tiny_parts_beside_a_huge_one_keep_their_shape() {
    let tiny_sheet = "v 0 0 1\nv 1e-4 0 1\nv 0 1e-4 1\nf -3 -2 -1\n";
    let thin_solid =
        "v 0 0 2\nv 9 0 2\nv 0 9 2\nv 0 0 2.0001\nf -4 -2 -3\nf -4 -3 -1\nf -4 -1 -2\nf -3 -2 -1\n";
    let mesh = read("a.obj", tetrahedron(1e4, 0.0) + tiny_sheet + thin_solid).unwrap();
    assert_eq!(mesh.vertices().len(), 4 + 3 + 4);
}
