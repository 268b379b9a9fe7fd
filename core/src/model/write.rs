//! Writes a scene or a robot as a model file.

use alloc::string::String;
use alloc::vec::Vec;

use bytemuck::Pod;

use super::Model;
use super::layout::{
    BodyRecord, ColliderRecord, FIRST_VERSION, HEADER_WORDS, Header, MAGIC, RobotRecord,
    SceneRecord, VERSION, checksum, content,
};
use super::write_shapes::Shapes;
use crate::robot::Robot;
use crate::shape::stored::List;
use crate::{BodyHandle, Error, Hull, Scene, Shape, bvh};

/// The bytes of three little-endian `f64`s; see `Header::origin`.
pub type Origin = [[u8; 8]; 3];

/// The words of the model file of a scene. The bodies are numbered anew, in order and with no gaps.
pub fn write_scene<'n>(
    scene: &Scene,
    name_of: impl Fn(BodyHandle) -> Option<&'n str>,
    origin: Origin,
) -> Result<Vec<u32>, Error> {
    let (mut words, mut names) = (Words::new(), String::new());
    let shapes = Shapes::write(scene.bodies().map(|(_, body)| body.shape()), &mut words)?;
    let mut bodies = Vec::new();
    for found in scene.all() {
        let name = name_of(found.handle);
        bodies.push(BodyRecord {
            part: shapes.part(found.body.shape(), found.body.pose())?,
            bounds: [found.aabb.min, found.aabb.max],
            id: found.body.id().to_le_bytes(),
            layers: found.body.layers().bits(),
            environment: found.body.environment().map_or(0, |own| own.index() as u32 + 1),
            pickable: found.body.is_pickable().into(),
            has_name: name.is_some().into(),
            name: add_name(&mut names, name.unwrap_or_default()),
        });
    }
    let boxes: Vec<_> = scene.all().map(|found| *found.aabb).collect();
    let nodes = bvh::build_owned(boxes.into_iter())?;
    let record = SceneRecord { bodies: words.add(&bodies)?, nodes: words.add(&nodes)? };
    let header = Header {
        content: content::SCENE,
        record: words.add(&[record])?.start,
        origin,
        ..shapes.header
    };
    words.finish(header, &names, shapes.grids)
}

/// The words of the model file of a robot.
pub fn write_robot(robot: &Robot, name: &str) -> Result<Vec<u32>, Error> {
    let (mut words, mut names) = (Words::new(), String::from(robot.names));
    let colliders = robot.cloned_colliders().ok_or(Error::BadIndex)?;
    // Only rays and mass need a hull's faces, and they would more than double a robot's size.
    let bare: Vec<_> = colliders
        .iter()
        .map(|collider| without_faces(&collider.shape))
        .collect::<Result<_, _>>()?;
    let shapes = Shapes::write(bare.iter(), &mut words)?;
    let records = colliders
        .iter()
        .zip(&bare)
        .map(|(collider, shape)| {
            Ok(ColliderRecord { place: collider.place, shape: shapes.record(shape)? })
        })
        .collect::<Result<Vec<_>, Error>>()?;
    let record = RobotRecord {
        name: add_name(&mut names, name),
        joints: words.add(robot.joints)?,
        frames: words.add(robot.frames)?,
        links: words.add(robot.links)?,
        colliders: words.add(&records)?,
        pairs: words.add(robot.pairs)?,
        tight_pairs: words.add(robot.tight_pairs)?,
    };
    let header =
        Header { content: content::ROBOT, record: words.add(&[record])?.start, ..shapes.header };
    words.finish(header, &names, shapes.grids)
}

fn without_faces<'a>(shape: &Shape<'a>) -> Result<Shape<'a>, Error> {
    let bare = |shape: &Shape<'a>| match shape {
        Shape::Hull(hull) => Hull::without_faces(hull).into(),
        other => other.clone(),
    };
    let Some(parts) = shape.cloned_parts() else { return Ok(bare(shape)) };
    let parts = parts.iter().map(|part| crate::Part::new(bare(&part.shape), part.pose));
    Ok(crate::Compound::new(parts.collect())?.into())
}

fn add_name(names: &mut String, name: &str) -> [u32; 2] {
    names.push_str(name);
    [(names.len() - name.len()) as u32, names.len() as u32]
}

/// A file as it grows. Room for the header comes first.
pub(super) struct Words(Vec<u32>);

impl Words {
    /// Lists are counted in 32 bits, and the longest may be of single bytes.
    const MOST_BYTES: usize = u32::MAX as usize;

    fn new() -> Self {
        Self(alloc::vec![0; HEADER_WORDS])
    }

    /// Appends a list, padded with zeros to a whole word.
    pub fn add<T: Pod>(&mut self, items: &[T]) -> Result<List, Error> {
        let (start, bytes) = (self.0.len(), bytemuck::cast_slice::<_, u8>(items));
        if bytes.len() > Self::MOST_BYTES.saturating_sub(4 * start) {
            return Err(Error::TooMany { limit: Self::MOST_BYTES });
        }
        self.0.resize(start + bytes.len().div_ceil(4), 0);
        bytemuck::cast_slice_mut(&mut self.0[start..])[..bytes.len()].copy_from_slice(bytes);
        Ok(List { start: start as u32, len: items.len() as u32 })
    }

    /// Fills in the header, and opens the file, so that none is ever written that would be refused.
    fn finish(mut self, header: Header, names: &str, grids: List) -> Result<Vec<u32>, Error> {
        let names = self.add(names.as_bytes())?;
        let version = if grids.len > 0 { VERSION } else { FIRST_VERSION };
        if version > FIRST_VERSION {
            self.add(&[grids])?;
        }
        let header = Header { magic: MAGIC, version, words: self.0.len() as u32, names, ..header };
        self.0[..HEADER_WORDS].copy_from_slice(bytemuck::cast_slice(&[header]));
        seal(&mut self.0);
        Model::open(bytemuck::cast_slice(&self.0))?;
        Ok(self.0)
    }
}

/// Makes the checksum of a file right.
pub fn seal(words: &mut [u32]) {
    let sum = checksum(words);
    if let Some(word) = words.get_mut(core::mem::offset_of!(Header, checksum) / 4) {
        *word = sum;
    }
}
