//! Scene files: named bodies in JSON.

mod heights;
mod inputs;
mod keys;
mod meshes;
mod placement;
mod read;
mod write;

use std::collections::HashMap;
use std::io;
use std::path::Path;

use standoff_core::{Body, BodyHandle, World};

pub use self::read::SceneReader;
use crate::{Filler, ImportError, ModelFile, Warning, is_hollow};

/// The version of the format that is read and written.
const VERSION: u32 = 1;

/// A world whose bodies may have names. A body's id and its handle's index are its place in the file.
///
/// ```
/// use standoff_core::{Mask, Ray};
/// use standoff_import::SceneReader;
///
/// let json = r#"{"version": 1, "bodies": [{"name": "ball", "shape": "sphere", "radius": 1}]}"#;
/// let scene = SceneReader::new(".").scene(json)?;
/// let ray = Ray::from_vector([5.0, 0.0, 0.0], [-9.0, 0.0, 0.0])?;
/// let hit = scene.world().cast(&ray, Mask::ALL).unwrap();
/// assert_eq!((scene.name(hit.body), hit.distance), (Some("ball"), 4.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SceneFile {
    world: World<'static>,
    names: Vec<Option<Box<str>>>,
    /// By the body's index, for the few that have one: see [`Self::shape_origin`].
    anchors: HashMap<usize, [f64; 3]>,
    /// The world point that the bodies are measured from.
    origin: [f64; 3],
}

impl SceneFile {
    /// A scene with no bodies.
    pub fn new() -> Self {
        Self::default()
    }

    /// A scene with no bodies, whose coordinates are measured from this point of the world.
    pub fn with_origin(origin: [f64; 3]) -> Self {
        Self { origin, ..Self::default() }
    }

    /// The point of the world that the bodies are measured from.
    pub fn origin(&self) -> [f64; 3] {
        self.origin
    }

    /// Makes each closed mesh solid, as [`Filler`] does. It says which took a guess, or stay hollow.
    pub fn fill(&mut self) -> Result<Vec<Warning>, standoff_core::Error> {
        let (mut filler, mut warnings) = (Filler::default(), Vec::new());
        let hollow = self.world.bodies().filter(|(_, body)| is_hollow(body.shape()));
        for handle in hollow.map(|(handle, _)| handle).collect::<Vec<_>>() {
            let filled = filler.filled(self.world.body(handle)?.shape())?;
            self.world.set_shape(handle, filled)?;
            let named = |Warning(cause)| Warning(cause.at(format_args!("body {}", handle.index())));
            warnings.extend(filler.take_warnings().into_iter().map(named));
        }
        Ok(warnings)
    }

    /// Adds a body after the others, with its place as its id. An empty name is no name.
    pub fn add(
        &mut self,
        name: Option<&str>,
        body: Body<'static>,
    ) -> Result<BodyHandle, standoff_core::Error> {
        let handle = self.world.add(body.with_id(self.names.len() as u64))?;
        self.names.push(name.filter(|name| !name.is_empty()).map(Into::into));
        Ok(handle)
    }

    /// The same bodies, all moved by `pose`.
    pub fn moved(mut self, pose: standoff_core::Pose) -> Result<Self, standoff_core::Error> {
        if pose != standoff_core::Pose::IDENTITY {
            let moved = self.world.bodies().map(|(handle, body)| (handle, pose * body.pose()));
            for (handle, pose) in moved.collect::<Vec<_>>() {
                self.world.set_pose(handle, pose)?;
            }
        }
        Ok(self)
    }

    /// The bodies, for queries.
    pub fn world(&self) -> &World<'static> {
        &self.world
    }

    /// The bodies without their names, to move, add and remove.
    pub fn into_world(self) -> World<'static> {
        self.world
    }

    /// A body's name, if it has one.
    pub fn name(&self, body: BodyHandle) -> Option<&str> {
        self.names.get(body.index())?.as_deref()
    }

    /// The point of a body's own axes, as its file has them, that its shape is measured from. It is
    /// zero unless the shape was far from there and [an origin](SceneReader::with_origin) was given.
    pub fn shape_origin(&self, body: BodyHandle) -> [f64; 3] {
        self.anchors.get(&body.index()).copied().unwrap_or_default()
    }

    /// The scene as a model file, with its trees. A custom shape is an error.
    pub fn bake(&self) -> Result<ModelFile, standoff_core::Error> {
        ModelFile::of_scene(self, self.origin)
    }

    /// Writes the scene as JSON, a body on each line and meshes inline. A custom shape is an error.
    pub fn write(&self, out: impl io::Write) -> io::Result<()> {
        write::scene(self, out)
    }
}

/// Reads a `.json` scene file, a `.standoff` model file, the world of an MJCF `.xml`, or a [mesh file](crate::read_mesh) as a scene of one body.
///
/// [`SceneReader::read`] does the same with options, and keeps the warnings.
pub fn read_scene(path: impl AsRef<Path>) -> Result<SceneFile, ImportError> {
    SceneReader::new("").read(path)
}
