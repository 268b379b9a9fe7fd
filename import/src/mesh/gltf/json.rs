//! The parts of a glTF's JSON that bear on geometry. A fault in a material then does not matter.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use gltf::json::buffer::{Buffer, View};
use gltf::json::{Accessor, Mesh};
use serde::Deserialize;

use crate::ImportError;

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

/// The library's own node rounds its transform to `f32`, which would lose map coordinates.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Option<Vec<f32>>,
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
    pub attributes: std::collections::BTreeMap<String, usize>,
}

impl Root {
    pub fn parse(json: &[u8]) -> Result<Self, ImportError> {
        let root: Self = serde_json::from_str(&crate::text::decode(json)?)
            .map_err(|error| ImportError::new(format!("this is not valid glTF 2.0: {error}")))?;
        refuse_unknown(&root.extensions_required)?;
        Ok(root)
    }
}

/// Refuses the first of these extensions that may change geometry and is not read.
pub(super) fn refuse_unknown(extensions: &[String]) -> Result<(), ImportError> {
    let is_known = |name: &str| KNOWN_EXTENSIONS.iter().any(|known| name.starts_with(known));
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
