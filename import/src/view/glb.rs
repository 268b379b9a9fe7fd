//! A scene as binary glTF.

use std::f32::consts::FRAC_1_SQRT_2;

use serde_json::json;
use standoff_core::{Aabb, BodyHandle};

use super::paint::marked_color;
use super::{Up, triangles};
use crate::{ImportError, SceneFile};

// The specification's numbers for types and for the uses of a buffer.
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;

/// The bytes of a `.glb` file with a named node for each body, and the `marked` ones red. glTF has Y up,
/// so a root node turns a scene that has Z up.
pub fn glb(scene: &SceneFile, marked: &[BodyHandle], up: Up) -> Result<Vec<u8>, ImportError> {
    let [mut nodes, mut meshes, mut materials, mut accessors, mut views] =
        [const { Vec::new() }; 5];
    let mut buffer = Vec::new();
    for (handle, body) in scene.world().bodies() {
        let (vertices, triangles) = triangles(body.shape())?;
        if triangles.is_empty() {
            continue;
        }
        let mut view = |bytes: &[u8], target| {
            let (offset, length) = (buffer.len(), bytes.len());
            views.push(
                json!({"buffer": 0, "byteOffset": offset, "byteLength": length, "target": target}),
            );
            buffer.extend(bytes);
            views.len() - 1
        };
        let (place, bounds) = (nodes.len(), Aabb::around(vertices.iter().copied())?);
        accessors.push(json!({
            "bufferView": view(bytemuck::cast_slice(&vertices), VERTICES), "componentType": FLOAT,
            "count": vertices.len(), "type": "VEC3",
            "min": bounds.min().to_array(), "max": bounds.max().to_array(),
        }));
        accessors.push(json!({
            "bufferView": view(bytemuck::cast_slice(&triangles), INDICES),
            "componentType": UNSIGNED_INT, "count": 3 * triangles.len(), "type": "SCALAR",
        }));
        // glTF's colours are linear.
        let [red, green, blue] =
            marked_color(handle, marked).to_array().map(|channel| (channel / 255.0).powf(2.2));
        materials.push(json!({"doubleSided": true, "pbrMetallicRoughness":
            {"baseColorFactor": [red, green, blue, 1.0], "metallicFactor": 0.0}}));
        let name =
            scene.name(handle).map_or_else(|| format!("body {}", handle.index()), Into::into);
        meshes.push(json!({"name": name, "primitives": [
            {"attributes": {"POSITION": 2 * place}, "indices": 2 * place + 1, "material": place}]}));
        nodes.push(json!({"name": name, "mesh": place,
            "translation": body.pose().position().to_array(),
            "rotation": body.pose().rotation().to_array()}));
    }
    if nodes.is_empty() {
        return Err(ImportError::new("there is nothing to draw"));
    }
    let root = nodes.len();
    let turn =
        if up == Up::Z { [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2] } else { [0.0, 0.0, 0.0, 1.0] };
    nodes.push(json!({"rotation": turn, "children": (0..root).collect::<Vec<_>>()}));
    let document = json!({
        "asset": {"version": "2.0", "generator": "standoff"}, "scene": 0, "scenes": [{"nodes": [root]}],
        "nodes": nodes, "meshes": meshes, "materials": materials, "accessors": accessors,
        "bufferViews": views, "buffers": [{"byteLength": buffer.len()}],
    });
    // The library works out the length for itself.
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let (json, bin) = (document.to_string().into_bytes().into(), Some(buffer.into()));
    gltf::Glb { header, json, bin }.to_vec().map_err(|error| ImportError::new(error.to_string()))
}
