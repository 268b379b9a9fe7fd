//! The parts of a glTF's JSON that bear on geometry. A fault in a material then does not matter.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat4, DQuat, DVec3};
use gltf::json::Accessor;
use gltf::json::buffer::{Buffer, View};
use gltf::json::mesh::Mode;
use gltf::json::validation::Checked;
use serde::Deserialize;

use crate::{ImportError, Warning};

/// The extensions that are read, and how the names start of those that change only the look.
const KNOWN_EXTENSIONS: [&str; 11] = [
    "EXT_mesh_gpu_instancing",
    "KHR_mesh_quantization",
    "KHR_materials_",
    "EXT_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_technique",
    "KHR_xmp",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a glTF object")]
pub(super) struct Root {
    pub accessors: Vec<Accessor>,
    pub buffers: Vec<Buffer>,
    pub buffer_views: Vec<View>,
    pub meshes: Vec<Mesh>,
    pub nodes: Vec<Node>,
    pub scene: usize,
    pub scenes: Vec<Scene>,
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub nodes: Vec<usize>,
}

/// The library's own mesh refuses one that is empty, as exporters write for a part with no faces.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub weights: Option<Vec<f64>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<usize>,
    pub mode: Checked<Mode>,
    /// What each shape key adds, at a weight of one.
    pub targets: Vec<Attributes>,
}

#[derive(Default, Deserialize)]
pub(super) struct Attributes {
    #[serde(rename = "POSITION")]
    pub positions: Option<usize>,
}

/// The library's own node rounds its transform to `f32`, which would lose map coordinates.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f64>>,
    pub extensions: NodeExtensions,
    matrix: Option<[f64; 16]>,
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub instancing: Option<Instancing>,
}

/// Copies of a node's mesh: the index of an accessor for each attribute, such as `TRANSLATION`.
#[derive(Deserialize)]
pub(super) struct Instancing {
    pub attributes: BTreeMap<String, usize>,
}

impl Root {
    pub fn parse(json: &[u8]) -> Result<Self, ImportError> {
        let root: Self = serde_json::from_str(&crate::text::decode(json)?)
            .map_err(|error| ImportError::new(format!("this is not valid glTF 2.0: {error}")))?;
        refuse_unknown(&root.extensions_required)?;
        Ok(root)
    }

    /// Names what the file holds that is not read, and could be or move geometry.
    pub fn warnings(&self) -> Vec<Warning> {
        // These two only compress, and a file that does not require them has the plain data too.
        let is_copy = |name: &str| name.ends_with("_compression");
        let unknown = self.extensions_used.iter().filter(|name| !is_known(name) && !is_copy(name));
        let unknown = unknown.map(|name| {
            format!("the extension {name:?} is not read, and may move or add geometry")
        });
        let scenes = self.scenes.iter().filter(|scene| !scene.nodes.is_empty()).count();
        let others =
            (scenes > 1).then(|| format!("of its {scenes} scenes, only the default one is read"));
        unknown.chain(others).map(Warning::new).collect()
    }
}

fn is_known(extension: &str) -> bool {
    KNOWN_EXTENSIONS.iter().any(|known| extension.starts_with(known))
}

/// Refuses the first of these extensions that may change geometry and is not read.
pub(super) fn refuse_unknown(extensions: &[String]) -> Result<(), ImportError> {
    match extensions.iter().find(|name| !is_known(name)) {
        Some(name) => Err(ImportError::new(format!(
            "the extension {name:?} is not read: export the file without it"
        ))),
        None => Ok(()),
    }
}

impl Node {
    /// From the node's frame to its parent's.
    pub fn transform(&self) -> DAffine3 {
        match &self.matrix {
            Some(columns) => DAffine3::from_mat4(DMat4::from_cols_array(columns)),
            None => compose(self.translation, self.rotation, self.scale),
        }
    }
}

/// Scales, then turns, then moves.
pub(super) fn compose(
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(
        scale.map_or(DVec3::ONE, DVec3::from),
        rotation.map_or(DQuat::IDENTITY, |rotation| DQuat::from_array(rotation).normalize()),
        translation.into(),
    )
}

/// The item that an index in the file names.
pub(super) fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T, ImportError> {
    list.get(index).ok_or_else(|| ImportError::new(format!("there is no {what} {index}")))
}
