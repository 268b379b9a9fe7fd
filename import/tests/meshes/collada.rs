//! COLLADA.

use standoff_core::Vec3;

use crate::{areas, assert_same_triangles, assert_spans, mesh_of, names, read, refusal, split};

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

fn one_quad() -> String {
    collada(QUAD, "", &format!("<node>{USE}</node>"))
}

#[test]
fn a_param_with_no_name_is_skipped() {
    let params = r#"count="4" stride="6"><param/><param name="X"/><param name="Y"/><param type="float"/><param name="Z"/></accessor>"#;
    let mesh = read("a.dae", one_quad().replace(r#"count="8" stride="3"/>"#, params)).unwrap();
    let mut points: Vec<_> = mesh.vertices().iter().map(|point| point.to_array()).collect();
    points.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_eq!(points, [[0.0, 0.0, 0.0], [1.0, 0.0, 1.0], [2.0, 0.0, 2.0], [3.0, 0.0, 3.0]]);
}

#[test]
fn ids_may_repeat_unless_that_leaves_the_shape_in_doubt() {
    let text = one_quad();
    let first = &text[text.find("<geometry").unwrap()..text.find("</library_geom").unwrap()];
    let with = |second: &str| text.replace(first, &format!("{first}{second}"));
    let larger = first.replace("300", "900");
    for second in [first, &larger.replace(r#"id="g""#, r#"id="h""#)] {
        assert_eq!(read("a.dae", with(second)).unwrap(), read("a.dae", &text).unwrap());
    }
    assert!(refusal("a.dae", with(&larger)).contains("several <geometry>"));
}

#[test]
fn its_own_prefix_is_read_and_a_decimal_comma_is_named() {
    let prefixed = one_quad().replace('<', "<ns0:").replace("<ns0:/", "</ns0:");
    assert_eq!(read("a.dae", prefixed).unwrap(), read("a.dae", one_quad()).unwrap());
    assert!(refusal("a.dae", one_quad().replace("0.01", "0,01")).contains("decimal comma"));
}

#[test]
fn split_instances_keep_their_names_and_share_a_mesh() {
    let library = format!(r#"<node id="n" name="chair"><node name="seat">{USE}</node></node>"#);
    let nodes = format!(
        r##"<node name="left"><rotate>1 2 3 40</rotate><instance_node url="#n"/></node>
        <node name="right"><translate>900 0 0</translate><instance_node url="#n"/></node>
        <node id="mirror"><scale>-2 1 1</scale><node><rotate>0 0 1 30</rotate>{USE}</node></node>"##
    );
    let text = collada(QUAD, &library, &nodes);
    let scene = split("a.dae", &text);
    assert_eq!(names(&scene), ["left", "right", "mirror"]);
    assert!(std::ptr::eq(mesh_of(&scene, 0).triangles(), mesh_of(&scene, 1).triangles()));
    assert_same_triangles(&scene, &read("a.dae", text).unwrap());
}
