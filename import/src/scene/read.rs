//! Scene JSON into shapes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;
use standoff_core::{Body, Compound, Hull, Layers, Mesh, Part, Pose, Quat, Shape, Solid, Vec3};

use super::keys::{Keys, Scale};
use super::{SceneFile, VERSION};
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_NESTING, MAX_TRIANGLES};
use crate::{ImportError, MeshData, read_mesh};

const SHAPES: &str =
    "sphere, capsule, cylinder, cone, box, ellipsoid, wedge, torus, hull, compound and mesh";

/// Reads scenes and single bodies from JSON text. It loads each mesh file once, and shares it.
#[derive(Debug)]
pub struct SceneReader {
    folder: PathBuf,
    files: HashMap<PathBuf, MeshData>,
    /// By file, the bits of the scale, and whether it is solid.
    meshes: HashMap<(PathBuf, [u32; 3], bool), Mesh<'static>>,
    /// The triangles in `meshes`.
    triangles: usize,
    /// The bodies and parts in the text being read.
    bodies: usize,
}

/// Bodies are parsed one at a time, after the version is known to be right.
#[derive(Deserialize)]
#[serde(expecting = "a scene such as {\"version\": 1, \"bodies\": []}")]
struct Outline<'a> {
    version: f64,
    #[serde(borrow)]
    bodies: Option<Vec<&'a RawValue>>,
}

impl SceneReader {
    /// A reader that looks for mesh files relative to `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let (files, meshes) = Default::default();
        Self { folder: folder.into(), files, meshes, triangles: 0, bodies: 0 }
    }

    /// The scene in `{"version": 1, "bodies": [BODY, …]}`.
    pub fn scene(&mut self, json: &str) -> Result<SceneFile, ImportError> {
        let json = json.trim_start_matches('\u{feff}');
        let Outline { version, bodies } = serde_json::from_str(json).map_err(|error| {
            syntax(&error).at(format!("line {}, column {}", error.line(), error.column()))
        })?;
        if version != f64::from(VERSION) {
            let cause = format!(
                "the scene has version {version}, and this release reads version {VERSION}"
            );
            return Err(ImportError::new(cause));
        }
        let texts = bodies.ok_or_else(|| ImportError::new("missing field `bodies`"))?;
        at_most(texts.len(), MAX_BODIES, "bodies")?;
        self.bodies = 0;
        let mut scene = SceneFile::new();
        for (index, text) in texts.into_iter().map(RawValue::get).enumerate() {
            let place = |line_in_body: usize| {
                let before = &json[..text.as_ptr().addr() - json.as_ptr().addr()];
                format!("line {}, body {index}", before.matches('\n').count() + line_in_body)
            };
            let mut keys =
                serde_json::from_str(text).map_err(|e| syntax(&e).at(place(e.line())))?;
            let body = self.build(&mut keys, 0).map_err(|error| error.at(place(1)))?;
            scene.add(keys.name.as_deref(), body)?;
        }
        Ok(scene)
    }

    /// One body, as in a scene's `bodies`.
    pub fn body(&mut self, json: &str) -> Result<Body<'static>, ImportError> {
        self.bodies = 0;
        self.build(&mut serde_json::from_str(json).map_err(|error| syntax(&error))?, 0)
    }

    fn build(&mut self, keys: &mut Keys, depth: usize) -> Result<Body<'static>, ImportError> {
        self.bodies += 1;
        at_most(self.bodies, MAX_BODIES, "bodies and parts")?;
        at_most(depth, MAX_NESTING, "levels of compounds")?;
        let name = keys.name.clone();
        let named = |error: ImportError| match &name {
            Some(name) => error.at(format!("named {name:?}")),
            None => error,
        };
        let pose = pose(keys).map_err(named)?;
        let shape = self.shape(keys, depth).map_err(named)?;
        keys.none_left().map_err(named)?;
        let layers = keys.layers.map_or(Layers::DEFAULT, Layers::from_bits);
        Ok(Body::new(shape, pose).with_layers(layers))
    }

    fn shape(&mut self, keys: &mut Keys, depth: usize) -> Result<Shape<'static>, ImportError> {
        macro_rules! take {
            ($key:ident) => {
                keys.$key.take().ok_or_else(|| {
                    ImportError::new(format!("the {} lacks `{}`", keys.shape, stringify!($key)))
                })?
            };
        }
        let vectors =
            |points: Vec<[f32; 3]>| points.into_iter().map(Vec3::from).collect::<Vec<_>>();
        Ok(match keys.shape.as_str() {
            "sphere" => Solid::sphere(take!(radius))?.into(),
            "capsule" => Solid::capsule(take!(radius), take!(half_height))?.into(),
            "cylinder" => Solid::cylinder(take!(radius), take!(half_height))?.into(),
            "cone" => Solid::cone(take!(radius), take!(half_height))?.into(),
            "box" => Solid::cuboid(take!(half_extents))?.into(),
            "ellipsoid" => Solid::ellipsoid(take!(radii))?.into(),
            "wedge" => Solid::wedge(take!(width), take!(height), take!(depth))?.into(),
            "torus" => Solid::torus(take!(major_radius), take!(minor_radius))?.into(),
            "hull" => Hull::new(&vectors(take!(points)))?.into(),
            "compound" => self.compound(take!(parts), depth)?.into(),
            "mesh" => {
                let solid = keys.solid.take().unwrap_or(false);
                Shape::Mesh(match keys.file.take() {
                    Some(file) => self.mesh_file(Path::new(&file), keys.scale.take(), solid)?,
                    None => filled(Mesh::new(vectors(take!(vertices)), take!(triangles))?, solid)?,
                })
            }
            other => {
                return Err(ImportError::new(format!(
                    "unknown shape {other:?}: the shapes are {SHAPES}"
                )));
            }
        })
    }

    /// The parts of an inner compound become parts of the outer one.
    fn compound(
        &mut self,
        listed: Vec<Keys>,
        depth: usize,
    ) -> Result<Compound<'static>, ImportError> {
        let mut parts = Vec::new();
        for (index, mut keys) in listed.into_iter().enumerate() {
            let body = self
                .build(&mut keys, depth + 1)
                .map_err(|error| error.at(format!("part {index}")))?;
            match body.shape() {
                Shape::Compound(inner) => {
                    let moved = |part: &Part<'static>| {
                        Part::new(part.shape().clone(), body.pose() * part.pose())
                    };
                    parts.extend(inner.parts().iter().map(moved));
                }
                shape => parts.push(Part::new(shape.clone(), body.pose())),
            }
        }
        Ok(Compound::new(parts)?)
    }

    fn mesh_file(
        &mut self,
        file: &Path,
        scale: Option<Scale>,
        solid: bool,
    ) -> Result<Mesh<'static>, ImportError> {
        let scale = match scale.unwrap_or(Scale::Even(1.0)) {
            Scale::Even(factor) => [factor; 3],
            Scale::EachAxis(factors) => factors,
        };
        let path = self.folder.join(file);
        let identity =
            path.canonicalize().map_err(|error| ImportError::new(error).in_file(&path))?;
        let place = match self.meshes.entry((identity.clone(), scale.map(f32::to_bits), solid)) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(place) => place,
        };
        let data = match self.files.entry(identity) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(read_mesh(&path)?),
        };
        self.triangles += data.triangles().len();
        at_most(self.triangles, MAX_TRIANGLES, "triangles in different meshes")?;
        let mesh = data.clone().scaled(scale.into())?.into_mesh()?;
        Ok(place.insert(filled(mesh, solid)?).clone())
    }
}

fn pose(keys: &Keys) -> Result<Pose, ImportError> {
    let rotation = keys.rotation.map_or(Ok(Quat::IDENTITY), Quat::try_from)?;
    Ok(Pose::new(keys.position.unwrap_or_default(), rotation)?)
}

fn filled(mesh: Mesh<'static>, solid: bool) -> Result<Mesh<'static>, ImportError> {
    Ok(if solid { mesh.into_solid()? } else { mesh })
}

/// The error without its position, which counts from the start of the text that was parsed.
fn syntax(error: &serde_json::Error) -> ImportError {
    let text = error.to_string();
    ImportError::new(text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause))
}
