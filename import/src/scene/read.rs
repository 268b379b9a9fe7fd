//! Scene files and mesh files into bodies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use standoff_core::internal::baking::ShapeCopier;
use standoff_core::{Body, Cloud, Compound, Layers, Mesh, Part, Pose, Shape, Solid, Vec3};

use super::inputs::Inputs;
use super::keys::Scale;
use super::meshes::{Meshes, Object};
use super::placement::{Anchored, Placement};
use super::{SceneFile, VERSION, heights};
use crate::error::at_most;
use crate::limits::{MAX_BODIES, MAX_NESTING};
use crate::mesh::{ENDINGS, is_mesh_file};
use crate::precision::{Extent, anchor, narrow, rounding_of, rounding_warning, wide};
use crate::robot::mjcf;
use crate::{ImportError, ModelFile, Warning, cloud, hull, solid_mesh, text};

type Keys = super::keys::Keys<f64>;

const SHAPES: &str = "sphere, capsule, cylinder, cone, box, ellipsoid, wedge, torus, hull, cloud, compound, mesh and height_field";

/// Reads scenes and single bodies. It loads each mesh file once, and shares it.
#[derive(Debug)]
pub struct SceneReader {
    folder: PathBuf,
    origin: Option<DVec3>,
    split: bool,
    point_radius: Option<f32>,
    meshes: Meshes,
    inputs: Inputs,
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

/// The keys that editors and people add to any JSON file, and that say nothing about its bodies.
const REMARKS: [&str; 4] = ["$schema", "comment", "description", "name"];

impl SceneReader {
    /// A reader that looks for mesh files relative to `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let (meshes, inputs) = Default::default();
        Self {
            folder: folder.into(),
            origin: None,
            split: false,
            point_radius: None,
            meshes,
            inputs,
            bodies: 0,
        }
    }

    /// Subtracts this point from every coordinate before it is rounded to `f32`, so that a scene in
    /// map coordinates keeps its detail. Queries and their answers are then measured from it.
    pub fn with_origin(self, origin: [f64; 3]) -> Self {
        Self { origin: Some(origin.into()).filter(|origin| *origin != DVec3::ZERO), ..self }
    }

    /// Makes [`read`](Self::read) give a named body for each node or object of a glTF, COLLADA or
    /// OBJ file. Nodes that place the same geometry at the same scale share one mesh.
    pub fn splitting(self) -> Self {
        Self { split: true, ..self }
    }

    /// Makes [`read`](Self::read) take a PCD or PLY file as a cloud, with a ball of this radius at each point.
    pub fn with_point_radius(self, radius: f32) -> Self {
        Self { point_radius: Some(radius), ..self }
    }

    /// Every file that has been read so far.
    pub fn files(&self) -> &[PathBuf] {
        &self.inputs.files
    }

    /// What was doubtful in everything that has been read so far.
    pub fn warnings(&self) -> &[Warning] {
        &self.inputs.warnings
    }

    /// Reads a `.json` scene file, a `.standoff` model file or a [mesh file](crate::read_mesh), relative to the reader's
    /// folder. A scene's own mesh files are relative to the scene.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<SceneFile, ImportError> {
        let path = &self.folder.join(path);
        let warned = self.inputs.warnings.len();
        let is_cloud = self.point_radius.is_some() && cloud::is_cloud_file(path);
        let scene = if is_cloud || text::ends_in(path, "pcd") {
            self.read_cloud_file(path)
        } else if is_mesh_file(path) {
            self.read_mesh_file(path)
        } else if ModelFile::is_named_like_one(path) {
            self.read_model_file(path)
        } else if text::ends_in(path, "json") {
            self.read_scene_file(path)
        } else if text::ends_in(path, "xml") || text::ends_in(path, "mjcf") {
            self.read_mjcf(path)
        } else {
            Err(ImportError::new(format!(
                "unknown ending: a scene ends in .json, .standoff, .xml, .pcd, {ENDINGS}"
            )))
        };
        for warning in &mut self.inputs.warnings[warned..] {
            *warning = warning.clone().in_file(path);
        }
        scene.map_err(|error| error.in_file(path))
    }

    fn read_scene_file(&mut self, path: &Path) -> Result<SceneFile, ImportError> {
        if self.split {
            return Err(ImportError::new("only a mesh file can be split, and this is a scene"));
        }
        let bytes = text::read_document(path)?;
        let json = text::decode(&bytes)?;
        self.inputs.files.push(path.into());
        let folder = std::mem::replace(&mut self.folder, path.parent().unwrap_or(path).into());
        let scene = self.scene(&json);
        self.folder = folder;
        scene
    }

    /// The bodies of a model file, copied so that they can be moved, added to and removed.
    pub fn copy_model(&mut self, file: &ModelFile) -> Result<SceneFile, ImportError> {
        let holds_a_robot = || {
            ImportError::new(
                "this model file holds a robot, not a scene: pose it with `standoff robot scene`",
            )
        };
        let baked = file.model().scene().ok_or_else(holds_a_robot)?;
        at_most(baked.len(), MAX_BODIES, "bodies")?;
        if self.origin.is_none() && file.origin() != [0.0; 3] {
            let [x, y, z] = file.origin();
            self.inputs.warn_of_rounding(Some(Warning::new(format!(
                "the scene was baked round an origin, and is now measured from zero, where a robot stands too: give --origin {x},{y},{z}"
            ))));
        }
        let shift = DVec3::from(file.origin()) - self.origin.unwrap_or_default();
        let (mut scene, mut copier) = (self.empty_scene(), ShapeCopier::default());
        for (handle, body) in baked.bodies() {
            let placement = Placement::new(
                wide(body.pose().position()) + shift,
                DQuat::from_array(body.pose().rotation().to_array().map(f64::from)),
            );
            let (copy, _) = self.place((copier.copy(body.shape())?, None), placement, None)?;
            let copy = body.environment().into_iter().fold(copy, Body::with_environment);
            scene.add(
                baked.name(handle),
                copy.with_layers(body.layers()).with_pickable(body.is_pickable()),
            )?;
        }
        Ok(scene)
    }

    fn read_model_file(&mut self, path: &Path) -> Result<SceneFile, ImportError> {
        if self.split {
            return Err(ImportError::new(
                "only a mesh file can be split, and this is a model file",
            ));
        }
        self.inputs.files.push(path.into());
        self.copy_model(&ModelFile::read(path)?)
    }

    fn empty_scene(&self) -> SceneFile {
        SceneFile::with_origin(self.origin.unwrap_or_default().into())
    }

    fn read_mjcf(&mut self, path: &Path) -> Result<SceneFile, ImportError> {
        let (mut scene, Inputs { files, warnings, .. }) = (self.empty_scene(), &mut self.inputs);
        for mjcf::Placed { name, place, shape } in mjcf::read_world(path, files, warnings)? {
            let placement = Placement::new(place.translation, DQuat::from_mat3(&place.matrix3));
            add(&mut scene, name.as_deref(), self.place((shape, None), placement, self.origin)?)?;
        }
        Ok(scene)
    }

    fn read_cloud_file(&mut self, path: &Path) -> Result<SceneFile, ImportError> {
        let needed =
            "a cloud's points need a size: give --point-radius, or name the file in a scene";
        let radius = self.point_radius.ok_or_else(|| ImportError::new(needed))?;
        let points = self.read_points(path)?;
        let (shape, mut scene) = (self.cloud(&points, radius, self.origin)?, self.empty_scene());
        add(&mut scene, None, self.place(shape, Placement::IDENTITY, self.origin)?)?;
        Ok(scene)
    }

    fn read_points(&mut self, path: &Path) -> Result<Vec<[f64; 3]>, ImportError> {
        let (points, warning) = cloud::read(path)?;
        self.inputs.files.push(path.into());
        self.inputs.warnings.extend(warning);
        Ok(points)
    }

    fn cloud(
        &mut self,
        points: &[[f64; 3]],
        radius: f32,
        origin: Option<DVec3>,
    ) -> Result<Anchored<Shape<'static>>, ImportError> {
        let (points, anchor) = self.round(points, radius, origin);
        Ok((Cloud::new(points, radius)?.into(), anchor))
    }

    fn read_mesh_file(&mut self, path: &Path) -> Result<SceneFile, ImportError> {
        let objects = if self.split {
            self.meshes.split(path, self.origin, &mut self.inputs)?
        } else {
            let mesh = self.meshes.whole(path, DVec3::ONE, false, self.origin, &mut self.inputs)?;
            vec![Object { name: None, placement: Placement::IDENTITY, mesh }]
        };
        let mut scene = self.empty_scene();
        for Object { name, placement, mesh: (mesh, anchor) } in objects {
            let body = self.place((mesh.into(), anchor), placement, self.origin)?;
            add(&mut scene, name.as_deref(), body)?;
        }
        Ok(scene)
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
        let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(json).unwrap_or_default();
        let is_read = |key: &str| ["version", "bodies"].contains(&key) || REMARKS.contains(&key);
        self.inputs.warnings.extend(keys.keys().filter(|key| !is_read(key)).map(|key| {
            Warning::new(format!(
                "the key {key:?} is not read: a scene has only `version` and `bodies`"
            ))
        }));
        self.bodies = 0;
        let mut scene = self.empty_scene();
        for (index, text) in texts.into_iter().map(RawValue::get).enumerate() {
            let place = |line_in_body: usize| {
                let before = &json[..text.as_ptr().addr() - json.as_ptr().addr()];
                format!("line {}, body {index}", before.matches('\n').count() + line_in_body)
            };
            let mut keys =
                serde_json::from_str(text).map_err(|e| syntax(&e).at(place(e.line())))?;
            let body = self.build(&mut keys, self.origin, 0).map_err(|error| error.at(place(1)))?;
            add(&mut scene, keys.name.as_deref(), body)?;
        }
        Ok(scene)
    }

    /// One body, as in a scene's `bodies`.
    pub fn body(&mut self, json: &str) -> Result<Body<'static>, ImportError> {
        self.bodies = 0;
        let mut keys = serde_json::from_str(json).map_err(|error| syntax(&error))?;
        Ok(self.build(&mut keys, self.origin, 0)?.0)
    }

    /// `origin` is the user's, in the frame that the body's position is given in.
    fn build(
        &mut self,
        keys: &mut Keys,
        origin: Option<DVec3>,
        depth: usize,
    ) -> Result<Anchored<Body<'static>>, ImportError> {
        self.bodies += 1;
        at_most(self.bodies, MAX_BODIES, "bodies and parts")?;
        at_most(depth, MAX_NESTING, "levels of compounds")?;
        let name = keys.name.clone();
        let named = |error: ImportError| match &name {
            Some(name) => error.at(format!("named {name:?}")),
            None => error,
        };
        let rotation = keys.rotation.map_or(DQuat::IDENTITY, DQuat::from_array);
        let placement = Placement::new(keys.position.unwrap_or_default().into(), rotation);
        let shape = self.shape(keys, placement.local(origin), depth).map_err(named)?;
        keys.none_left().map_err(named)?;
        let (body, anchor) = self.place(shape, placement, origin).map_err(named)?;
        Ok((body.with_layers(keys.layers.map_or(Layers::DEFAULT, Layers::from_bits)), anchor))
    }

    fn place(
        &mut self,
        (shape, anchor): Anchored<Shape<'static>>,
        placement: Placement,
        origin: Option<DVec3>,
    ) -> Result<Anchored<Body<'static>>, ImportError> {
        let position = placement.position(origin, anchor.is_some());
        let pose = placement.pose(position)?;
        let bounds = shape.at(Pose::IDENTITY).aabb();
        let size = wide(bounds.min()).distance(wide(bounds.max()));
        self.inputs.warn_of_rounding(rounding_warning(rounding_of(position), size).map(Warning));
        Ok((Body::new(shape, pose), anchor))
    }

    /// `origin` is the user's, in the shape's own frame.
    fn shape(
        &mut self,
        keys: &mut Keys,
        origin: Option<DVec3>,
        depth: usize,
    ) -> Result<Anchored<Shape<'static>>, ImportError> {
        macro_rules! take {
            ($key:ident) => {
                keys.$key.take().ok_or_else(|| {
                    ImportError::new(format!("the {} lacks `{}`", keys.shape, stringify!($key)))
                })?
            };
        }
        let solid = match keys.shape.as_str() {
            "sphere" => Solid::sphere(take!(radius)),
            "capsule" => Solid::capsule(take!(radius), take!(half_height)),
            "cylinder" => Solid::cylinder(take!(radius), take!(half_height)),
            "cone" => Solid::cone(take!(radius), take!(half_height)),
            "box" => Solid::cuboid(take!(half_extents)),
            "ellipsoid" => Solid::ellipsoid(take!(radii)),
            "wedge" => Solid::wedge(take!(width), take!(height), take!(depth)),
            "torus" => Solid::torus(take!(major_radius), take!(minor_radius)),
            "hull" => {
                let (points, anchor) = self.round(&take!(points), 0.0, origin);
                return Ok((hull::around(&points)?.into(), anchor));
            }
            "cloud" => {
                let points = match keys.file.take() {
                    Some(file) => self.read_points(&self.folder.join(file))?,
                    None => take!(points),
                };
                return self.cloud(&points, take!(radius), origin);
            }
            "height_field" => {
                let spacing = take!(spacing);
                let field = heights::field(keys, spacing, &self.folder, &mut self.inputs)?;
                return Ok((field.into(), None));
            }
            "compound" => return Ok((self.compound(take!(parts), origin, depth)?.into(), origin)),
            "mesh" => {
                let solid = keys.solid.take().unwrap_or(false);
                let (mesh, anchor) = if let Some(file) = keys.file.take() {
                    let scale = match keys.scale.take().unwrap_or(Scale::Even(1.0)) {
                        Scale::Even(factor) => DVec3::splat(factor),
                        Scale::EachAxis(factors) => factors.into(),
                    };
                    let path = self.folder.join(file);
                    self.meshes.whole(&path, scale, solid, origin, &mut self.inputs)?
                } else {
                    let (vertices, anchor) = self.round(&take!(vertices), 0.0, origin);
                    let make = if solid { solid_mesh } else { Mesh::new };
                    (make(vertices, take!(triangles))?, anchor)
                };
                return Ok((mesh.into(), anchor));
            }
            other => {
                return Err(ImportError::new(format!(
                    "unknown shape {other:?}: the shapes are {SHAPES}"
                )));
            }
        };
        Ok((solid?.into(), None))
    }

    /// Points that are written in the scene itself, as `f32`. Each is the centre of a ball of `radius`.
    fn round(
        &mut self,
        points: &[[f64; 3]],
        radius: f32,
        origin: Option<DVec3>,
    ) -> Anchored<Vec<Vec3>> {
        let points = points.iter().map(|&point| DVec3::from(point));
        let anchor = anchor(Extent::of(points.clone()).center(), origin);
        let points = points.map(|point| point - anchor.unwrap_or_default());
        self.inputs.warn_of_rounding(
            Extent::of(points.clone()).grown(radius.into()).warning().map(Warning),
        );
        (points.map(narrow).collect(), anchor)
    }

    /// The parts, measured from `origin`. Those of an inner compound become parts of the outer one.
    fn compound(
        &mut self,
        listed: Vec<Keys>,
        origin: Option<DVec3>,
        depth: usize,
    ) -> Result<Compound<'static>, ImportError> {
        let mut parts = Vec::new();
        for (index, mut keys) in listed.into_iter().enumerate() {
            let (body, _) = self
                .build(&mut keys, origin, depth + 1)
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
}

fn add(
    scene: &mut SceneFile,
    name: Option<&str>,
    (body, anchor): Anchored<Body<'static>>,
) -> Result<(), ImportError> {
    let handle = scene.add(name, body)?;
    scene.anchors.extend(anchor.map(|anchor| (handle.index(), anchor.into())));
    Ok(())
}

/// The error without its position, which counts from the start of the text that was parsed.
fn syntax(error: &serde_json::Error) -> ImportError {
    let text = error.to_string();
    ImportError::new(text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause))
}
