//! Mesh files as programs write them, and as they get damaged.

use standoff_core::Vec3;
use standoff_import::{ImportError, MeshData, read_mesh};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<MeshData, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read_mesh(folder.path().join(name))
}

fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let error = read(name, bytes).unwrap_err();
    assert!(error.file().unwrap().ends_with(name));
    format!("{}: {}", error.place().unwrap_or_default(), error.cause())
}

/// Each triangle's area, along its normal.
fn areas(mesh: &MeshData) -> impl Iterator<Item = Vec3> {
    mesh.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize]);
        (b - a).cross(c - a) * 0.5
    })
}

fn assert_spans(mesh: &MeshData, low: [f32; 3], high: [f32; 3], tolerance: f32) {
    let corner =
        |pick: fn(Vec3, Vec3) -> Vec3| mesh.vertices().iter().copied().reduce(pick).unwrap();
    let (least, most) = (corner(Vec3::min), corner(Vec3::max));
    let error = (least - low.into()).length().max((most - high.into()).length());
    assert!(error <= tolerance, "{least:?} to {most:?}");
}

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 1 3 4\n";

fn square() -> MeshData {
    read("square.obj", SQUARE).unwrap()
}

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
    assert!(refusal("a.obj", SQUARE.replace("v 0 1", "v 0 nan")).starts_with("face 2: a vertex"));
    assert!(refusal("a.obj", "").contains("no triangles"));
    assert!(refusal("a.ply", SQUARE).contains(".obj, .stl or .dae"));
}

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
        plain.clone().into_bytes(),
    ] {
        assert_eq!(read("a.STL", bytes).unwrap(), square());
    }
    assert!(refusal("a.stl", format!("solid a\n{first}")).contains("EOF"));
    assert!(refusal("a.stl", format!("{plain}solid b\nfacet normal 0 0 1\n")).contains("EOF"));
    assert!(refusal("a.stl", plain.replace("1e0", "one")).starts_with("line 12:"));
}

#[test]
fn a_false_count_of_triangles_is_refused() {
    assert!(refusal("a.stl", binary_stl("solid ", 4_000_000_000)).contains("claims 4000000000"));
    assert!(refusal("a.stl", binary_stl("", 3)).contains("room for 2"));
}

/// A file in centimetres whose geometry `g` has a 3×3 square with a 1×1 square inside it.
fn collada(faces: &str, library: &str, nodes: &str) -> String {
    let inputs = r##"<input semantic="VERTEX" source="#v" offset="0"/>"##;
    format!(
        r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/></asset>
<library_geometries><geometry id="g"><mesh><source id="s">
<float_array id="f">0 0 0 300 0 0 300 300 0 0 300 0 100 100 0 200 100 0 200 200 0 100 200 0</float_array>
<technique_common><accessor source="#f" count="8" stride="3"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="0"/>{}</mesh></geometry></library_geometries>
<library_nodes>{library}</library_nodes>
<library_visual_scenes><visual_scene id="w">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#w"/></scene></COLLADA>"##,
        faces.replace("INPUTS", inputs)
    )
}

const QUAD: &str = "<polylist>INPUTS<vcount>4</vcount><p>0 1 2 3</p></polylist>";
const USE: &str = r##"<instance_geometry url="#g"/>"##;

#[test]
fn collada_face_sets_cover_their_area() {
    for (faces, area) in [
        (QUAD, 9.0),
        (
            r#"<triangles>INPUTS<input semantic="NORMAL" offset="1"/><p>0 9 1 9 2 -1</p></triangles>"#,
            4.5,
        ),
        ("<polygons>INPUTS<p>0 1 2 4 3</p><p>4 5 6</p></polygons>", 6.5),
        ("<polygons>INPUTS<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>", 8.0),
        ("<trifans>INPUTS<p>0 1 2 3</p></trifans>", 9.0),
        ("<tristrips>INPUTS<p>0 1 3 2</p></tristrips>", 9.0),
    ] {
        let mesh = read("a.dae", collada(faces, "", &format!("<node>{USE}</node>"))).unwrap();
        assert!(areas(&mesh).all(|area| area.z > 0.0), "{faces}");
        assert_eq!(areas(&mesh).map(Vec3::length).sum::<f32>(), area, "{faces}");
    }
}

#[test]
fn collada_places_every_instance() {
    let library = format!(r#"<node id="g"><scale>-1 1 1</scale>{USE}</node>"#);
    let nodes = format!(
        r##"<node><translate>0 0 100</translate><rotate>0 0 2 90</rotate><instance_node url="#g"/></node>
        <node><matrix>1 0 0 500 0 1 0 0 0 0 1 0 0 0 0 1</matrix><node>{USE}</node></node>
        <node><lookat>0 0 0 1 0 0 0 0 1</lookat></node>"##
    );
    let mesh = read("a.DAE", format!("\u{feff}{}", collada(QUAD, &library, &nodes))).unwrap();
    assert_eq!(mesh.triangles().len(), 4);
    assert!(areas(&mesh).all(|area| area.z > 0.0));
    assert_spans(&mesh, [-3.0, -3.0, 0.0], [8.0, 3.0, 1.0], 1e-6);
}

#[test]
fn collada_that_never_ends_is_refused() {
    let instance = |id: usize| format!(r##"<instance_node url="#{id}"/>"##);
    let chain = |levels: usize, copies: usize| {
        let node = |id| format!(r#"<node id="{id}">{}</node>"#, instance(id + 1).repeat(copies));
        let nodes: String = (0..levels).map(node).collect();
        collada(QUAD, &format!(r#"{nodes}<node id="{levels}">{USE}</node>"#), &instance(0))
    };
    assert_eq!(read("a.dae", chain(3, 2)).unwrap().triangles().len(), 16);
    assert!(refusal("a.dae", chain(30, 4)).contains("too many instances"));
    assert!(refusal("a.dae", chain(100, 1)).contains("too many levels"));
    let cycle = format!(r#"<node id="0">{}</node>"#, instance(0));
    assert!(refusal("a.dae", collada(QUAD, "", &cycle)).contains("instance of itself"));
    let deep = "<node>".repeat(200_000) + &"</node>".repeat(200_000);
    assert!(read("a.dae", collada(QUAD, "", &deep)).is_err());
    let stray = collada(&QUAD.replace("2 3", "2 8"), "", &format!("<node>{USE}</node>"));
    assert_eq!(refusal("a.dae", stray), "line 7, <p>: there is no vertex 8");
}

#[test]
#[ignore = "needs STANDOFF_DATA"]
fn real_files_match_their_descriptions() {
    let folder = std::path::PathBuf::from(std::env::var_os("STANDOFF_DATA").unwrap());
    let mesh = |name: &str| read_mesh(folder.join("meshes").join(name)).unwrap();
    for (name, triangles) in [
        ("warehouse.stl", 15_003),
        ("boxes.DAE", 224),
        ("stanford-bunny.obj", 69_451),
        ("fandisk.obj", 12_946),
        ("spot.obj", 5_856),
    ] {
        assert_eq!(mesh(name).triangles().len(), triangles, "{name}");
    }
    assert_spans(&mesh("boxes.DAE"), [-0.498, -0.751, 0.348], [0.498, 0.751, 1.823], 1e-3);
}
