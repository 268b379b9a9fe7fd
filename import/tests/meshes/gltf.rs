//! glTF and GLB.

use serde_json::{Value, json};
use standoff_import::SceneReader;

use crate::{
    areas, assert_same_triangles, assert_spans, mesh_of, names, read, refusal, split, square,
};

/// The unit square's corners as `f32`, and then its two triangles as `u16`.
fn buffer() -> Vec<u8> {
    let corners = [0f32, 0., 0., 1., 0., 0., 1., 1., 0., 0., 1., 0.].map(f32::to_le_bytes);
    [corners.as_flattened(), [0u16, 1, 2, 0, 2, 3].map(u16::to_le_bytes).as_flattened()].concat()
}

/// A file whose mesh 0 is that square, with these nodes and no scene.
fn document(nodes: Value) -> Value {
    json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 60}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 12}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "meshes": [{"name": "tile", "primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "nodes": nodes,
    })
}

fn glb(document: &Value) -> Vec<u8> {
    let mut json = document.to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let chunks =
        [&length(json.len())[..], b"JSON", &json, &length(60), b"BIN\0", &buffer()].concat();
    [&b"glTF\x02\0\0\0"[..], &length(12 + chunks.len()), &chunks].concat()
}

/// The plain square as a GLB, after one change.
fn edited(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut document = document(json!([{"mesh": 0}]));
    edit(&mut document);
    glb(&document)
}

#[test]
fn buffers_are_found_inside_inline_and_beside_the_file() {
    assert_eq!(read("a.GLB", edited(|_| {})).unwrap(), square());
    let mut text = document(json!([{"mesh": 0}]));
    let inline: String = buffer().iter().map(|byte| format!("%{byte:02x}")).collect();
    text["buffers"][0]["uri"] = format!("data:application/octet-stream,{inline}").into();
    assert_eq!(read("a.gltf", text.to_string()).unwrap(), square());

    text["buffers"][0]["uri"] = "my%20data.bin".into();
    assert!(refusal("a.gltf", text.to_string()).contains("\"my data.bin\" is missing"));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.gltf"), text.to_string()).unwrap();
    std::fs::write(folder.path().join("my data.bin"), buffer()).unwrap();
    let mut reader = SceneReader::new(folder.path());
    assert_eq!(mesh_of(&reader.read("a.gltf").unwrap(), 0).vertices(), square().vertices());
    assert_eq!(reader.files(), ["a.gltf", "my data.bin"].map(|name| folder.path().join(name)));
}

#[test]
fn nodes_place_every_instance_and_split_into_shared_meshes() {
    let mut document = document(json!([
        {"name": "shelf", "translation": [0, 0, 1], "rotation": [0, 0, 1, 1], "children": [1, 2]},
        {"mesh": 0, "name": "top"},
        {"mesh": 0, "scale": [-3, 1, 1]},
        {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1]},
        {"mesh": 0, "translation": [99, 0, 0]},
    ]));
    document["scenes"] = json!([{"nodes": [4]}, {"nodes": [0, 3]}]);
    document["scene"] = 1.into();
    let whole = read("a.glb", glb(&document)).unwrap();
    assert_spans(&whole, [-1.0, -3.0, 0.0], [6.0, 1.0, 1.0], 1e-6);
    assert!(areas(&whole).all(|area| area.z > 0.0));
    let scene = split("a.glb", glb(&document));
    assert_eq!(names(&scene), ["top", "shelf", "tile"]);
    assert!(std::ptr::eq(mesh_of(&scene, 0).vertices(), mesh_of(&scene, 2).vertices()));
    assert_same_triangles(&scene, &whole);
}

#[test]
fn fans_sparse_and_quantised_accessors_and_gpu_instances_are_read() {
    let primitive = |mode| json!([{"attributes": {"POSITION": 0}, "mode": mode}]);
    let fan = edited(|file| file["meshes"][0]["primitives"] = primitive(6));
    assert_eq!(read("a.glb", fan).unwrap(), square());

    // Vertex 2 is replaced by the value of vertex 1.
    let sparse = json!({"count": 1, "values": {"bufferView": 0, "byteOffset": 12},
        "indices": {"bufferView": 1, "byteOffset": 4, "componentType": 5123}});
    let mesh = read("a.glb", edited(|file| file["accessors"][0]["sparse"] = sparse)).unwrap();
    assert_eq!(mesh.triangles(), [[0, 1, 1], [0, 1, 2]]);

    // The bytes of the indices, as the positions (0, 0, 1), (0, 2, 0), (0, 0, 2) and (0, 3, 0).
    let quantised = edited(|file| {
        file["extensionsRequired"] = json!(["KHR_mesh_quantization", "KHR_texture_transform"]);
        file["accessors"][0]["bufferView"] = 1.into();
        file["accessors"][0]["componentType"] = 5121.into();
        file["accessors"][0]["normalized"] = true.into();
        file["nodes"][0]["scale"] = json!([255, 255, 255]);
    });
    assert_spans(&read("a.glb", quantised).unwrap(), [0.0; 3], [0.0, 3.0, 2.0], 1e-6);

    let copies = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let mesh = read("a.glb", edited(|file| file["nodes"][0]["extensions"] = copies)).unwrap();
    assert_eq!((mesh.triangles().len(), mesh.vertices().len()), (8, 9));
    assert_spans(&mesh, [0.0; 3], [2.0, 2.0, 0.0], 0.0);
}

#[test]
fn a_node_in_map_coordinates_keeps_its_digits() {
    let folder = tempfile::tempdir().unwrap();
    let far = edited(|file| file["nodes"][0]["translation"] = json!([0, 5_400_000.1, 0]));
    std::fs::write(folder.path().join("a.glb"), far).unwrap();
    let reader = || SceneReader::new(folder.path()).with_origin([0.0, 5.4e6, 0.0]);
    for mut reader in [reader(), reader().splitting()] {
        let bounds = reader.read("a.glb").unwrap().world().aabb().unwrap();
        assert!((bounds.center().y - 0.6).abs() < 1e-5 && reader.warnings().is_empty());
    }
}

#[test]
fn what_is_not_read_is_refused_by_name() {
    let draco = json!(["KHR_draco_mesh_compression"]);
    let refuses = |edit: &dyn Fn(&mut Value), expected: &str| {
        let message = refusal("a.glb", edited(edit));
        assert!(message.contains(expected), "{message}");
    };
    refuses(&|file| file["extensionsRequired"] = draco.clone(), "KHR_draco_mesh_compression");
    let undeclared = |file: &mut Value| {
        file["extensionsUsed"] = draco.clone();
        file["accessors"][0]["bufferView"] = Value::Null;
    };
    refuses(&undeclared, "KHR_draco_mesh_compression");
    refuses(&|file| file["nodes"][0]["skin"] = 0.into(), "skins");
    refuses(&|file| file["nodes"][0]["mesh"] = 7.into(), "node 0: there is no mesh 7");
    refuses(&|file| file["accessors"][0]["count"] = 3.into(), "index 3 is out of range");
    refuses(&|file| file["accessors"][0]["count"] = u64::MAX.into(), "past the end");
    let endless = |file: &mut Value| {
        file["scenes"] = json!([{"nodes": [0]}]);
        file["nodes"][0]["children"] = json!([0, 0]);
    };
    refuses(&endless, "too many levels");
    assert!(refusal("a.glb", &edited(|_| {})[..100]).contains("cut short"));
}

#[test]
fn each_node_has_its_own_weights_for_shape_keys() {
    let file = edited(|file| {
        // The key adds the positions to themselves, and the second key has no data.
        file["accessors"]
            .as_array_mut()
            .unwrap()
            .push(json!({"componentType": 5126, "count": 4, "type": "VEC3"}));
        file["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}, {"POSITION": 2}]);
        file["meshes"][0]["weights"] = json!([1, 1]);
        file["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "weights": [-4, 0]}]);
    });
    assert_spans(&read("a.glb", file).unwrap(), [-3.0, -3.0, 0.0], [2.0, 2.0, 0.0], 0.0);
}
