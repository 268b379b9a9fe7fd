//! The `.standoff` model file, in memory.

mod source;

use std::path::Path;
use std::sync::Arc;

use standoff_core::internal::baking::{self, Frame, Joint, RobotParts, ShapeCopier};
use standoff_core::model::Model;
use standoff_core::robot::{Checker, Robot, Scope, Slot};
use standoff_core::{Body, Compound, Error, Part, Pose};

use crate::{ImportError, SceneFile, text};

/// A [model file](standoff_core::model) that has been checked: a robot or a scene with its trees.
/// Clones share its bytes.
///
/// ```
/// use standoff_import::{ModelFile, SceneReader};
///
/// let json = r#"{"version": 1, "bodies": [{"name": "ball", "shape": "sphere", "radius": 1}]}"#;
/// let baked = SceneReader::new(".").scene(json)?.bake()?;
/// let again = ModelFile::from_bytes(baked.bytes())?;
/// assert!(again.model().scene().unwrap().find("ball").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ModelFile {
    words: Arc<[u32]>,
}

impl ModelFile {
    /// Whether the path ends in `.standoff`, in any letter case.
    pub fn is_named_like_one(path: impl AsRef<Path>) -> bool {
        path.as_ref().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("standoff"))
    }

    /// Reads and checks a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        let path = path.as_ref();
        text::read_document(path)
            .and_then(|bytes| Self::from_bytes(&bytes))
            .map_err(|error| error.in_file(path))
    }

    /// Copies and checks the bytes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ImportError> {
        let words = bytes.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word));
        let file = Self { words: words.collect() };
        let model = Model::open(file.bytes())?;
        model.base_pose()?;
        if model.bytes().len() != bytes.len() {
            return Err(ImportError::new("more bytes follow the end of the model"));
        }
        Ok(file)
    }

    /// The bytes to save.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// The robot or the scene, for queries in place.
    pub fn model(&self) -> Model<'_> {
        baking::reopen(&self.words).expect("the file has been opened before")
    }

    /// The robot, or an error that says that the file holds a scene.
    pub fn robot(&self) -> Result<Robot<'_>, ImportError> {
        self.model()
            .robot()
            .ok_or_else(|| ImportError::new("this model file holds a scene, not a robot"))
    }

    /// The world point that a scene's coordinates are measured from; see
    /// [`SceneReader::with_origin`](crate::SceneReader::with_origin).
    pub fn origin(&self) -> [f64; 3] {
        baking::origin(&self.model()).map(f64::from_le_bytes)
    }

    /// Where the robot's base stands by default; see [`Model::base_pose`].
    pub fn base_pose(&self) -> Pose {
        self.model().base_pose().expect("the file has been checked")
    }

    /// A robot's shapes in one pose, as a body for each link, posed as the link is. Each piece of a fitted mesh becomes a
    /// hull of its own, which is a very little larger.
    pub fn posed_robot(&self, joints: &[f32]) -> Result<SceneFile, Error> {
        let (robot, mut scene) = (self.model().robot().ok_or(Error::NotAModel)?, SceneFile::new());
        let mut storage = vec![Slot::EMPTY; robot.slots_needed()];
        let (mut checker, mut copier) =
            (Checker::new(&robot, &mut storage)?, ShapeCopier::default());
        for (link, name) in robot.links() {
            let pose = checker.link_pose(joints, link, &Scope::itself())?;
            let parts = baking::link_parts(&robot, link).ok_or(Error::BadIndex)?;
            let mut plain = Vec::new();
            for part in parts {
                let shapes = crate::hull::drawable(copier.copy(part.shape())?)?;
                plain.extend(shapes.into_iter().map(|shape| Part::new(shape, part.pose())));
            }
            if !plain.is_empty() {
                scene.add(Some(name), link_body(plain, pose)?)?;
            }
        }
        Ok(scene)
    }

    /// The names of a robot's mimic joints, which follow others and take no position.
    pub fn mimic_joints(&self) -> Vec<&str> {
        self.model().robot().iter().flat_map(baking::mimics).map(|(name, _)| name).collect()
    }

    /// The same robot, but these [mimic joints](Self::mimic_joints) take positions of their own, after
    /// the others. It suits a log that has measured them.
    pub fn freeing(&self, mimics: &[&str]) -> Result<Self, ImportError> {
        let robot = self.robot()?;
        let mut parts = RobotParts::of(&robot).ok_or(Error::BadIndex)?;
        for name in mimics {
            let is_it = |mimic: &baking::Mimic| {
                parts.names[mimic.name[0] as usize..mimic.name[1] as usize] == **name
            };
            let missing = || ImportError::new(format!("there is no mimic joint {name:?}"));
            let mimic =
                parts.mimics.remove(parts.mimics.iter().position(is_it).ok_or_else(missing)?);
            let frame = &mut parts.frames[mimic.frame as usize];
            let ends = parts.joints[usize::from(frame.joint)].limits;
            let [a, b] = ends.map(|end| frame.multiplier * end + frame.offset);
            // No gearing at all makes NaN of an end that is unlimited.
            let limits =
                if frame.multiplier == 0.0 { [frame.offset; 2] } else { [a.min(b), a.max(b)] };
            *frame =
                Frame { joint: parts.joints.len() as u16, multiplier: 1.0, offset: 0.0, ..*frame };
            parts.joints.push(Joint { name: mimic.name, limits });
        }
        Ok(self.with_robot(&parts.robot())?)
    }

    pub(crate) fn of_scene(scene: &SceneFile, origin: [f64; 3]) -> Result<Self, Error> {
        let words = baking::write_scene(
            scene.world(),
            |body| scene.name(body),
            origin.map(f64::to_le_bytes),
        )?;
        Ok(Self { words: words.into() })
    }

    pub(crate) fn of_robot(robot: &Robot, name: &str, base: Pose) -> Result<Self, Error> {
        Ok(Self { words: baking::write_robot_at(robot, name, base)?.into() })
    }

    /// The file of another robot, with this one's name and base.
    pub(crate) fn with_robot(&self, robot: &Robot) -> Result<Self, Error> {
        Self::of_robot(
            robot,
            baking::robot_name(&self.model()).unwrap_or_default(),
            self.base_pose(),
        )
    }
}

/// A body whose own pose is the link's, so that it can be moved by the link's later poses.
pub(crate) fn link_body(parts: Vec<Part<'static>>, link: Pose) -> Result<Body<'static>, Error> {
    Ok(match &parts[..] {
        [only] if only.pose() == Pose::IDENTITY => Body::new(only.shape().clone(), link),
        _ => Body::new(Compound::new(parts)?, link),
    })
}

/// Only the length: a file may have millions of bytes.
impl std::fmt::Debug for ModelFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ModelFile").field("bytes", &self.bytes().len()).finish()
    }
}
