//! What the importer needs to read and write scene files and model files.

pub use crate::model::owned::ShapeCopier;
pub use crate::model::rules::{write_robot, write_robot_at};
pub use crate::model::write::{Origin, seal, write_scene};
pub use crate::robot::model::{Collider, Frame, Joint, Link, Mimic, PairMargin, Rates, TightPair};

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::Model;
use crate::robot::model::{Colliders, Rules};
use crate::robot::{LinkId, Robot};
use crate::{Hull, Part};

/// A robot's lists, to build or to change. Each is as [`Robot`] describes it.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the records say what they are")]
pub struct RobotParts<'a> {
    pub names: String,
    pub joints: Vec<Joint>,
    pub frames: Vec<Frame>,
    pub links: Vec<Link>,
    pub colliders: Vec<Collider<'a>>,
    pub pairs: Vec<[u16; 2]>,
    pub tight_pairs: Vec<TightPair>,
    pub mimics: Vec<Mimic>,
    pub self_only: Vec<u32>,
    pub margins: Vec<PairMargin>,
    pub rates: Vec<Rates>,
}

impl<'a> RobotParts<'a> {
    /// A copy of a robot's lists, which shares the data of its shapes.
    pub fn of(robot: &Robot<'a>) -> Option<Self> {
        Some(Self {
            names: robot.names.into(),
            joints: robot.joints.into(),
            frames: robot.frames.into(),
            links: robot.links.into(),
            colliders: robot.cloned_colliders()?,
            pairs: robot.pairs.into(),
            tight_pairs: robot.tight_pairs.into(),
            mimics: robot.rules.mimics.into(),
            self_only: robot.rules.self_only.into(),
            margins: robot.rules.margins.into(),
            rates: robot.rules.rates.into(),
        })
    }

    /// Adds a name, and gives its range of bytes.
    pub fn add_name(&mut self, name: &str) -> [u32; 2] {
        self.names += name;
        [(self.names.len() - name.len()) as u32, self.names.len() as u32]
    }

    /// The robot.
    pub fn robot(&self) -> Robot<'_> {
        self.checking(&self.pairs)
    }

    /// The robot without the margins that its files give.
    pub fn without_margins(&self) -> Robot<'_> {
        let robot = self.robot();
        Robot { rules: Rules { margins: &[], ..robot.rules }, ..robot }
    }

    /// The robot with other pairs.
    pub fn checking<'r>(&'r self, pairs: &'r [[u16; 2]]) -> Robot<'r> {
        Robot {
            names: &self.names,
            joints: &self.joints,
            frames: &self.frames,
            links: &self.links,
            colliders: Colliders::Listed(&self.colliders),
            pairs,
            tight_pairs: &self.tight_pairs,
            rules: Rules {
                mimics: &self.mimics,
                self_only: &self.self_only,
                rates: &self.rates,
                margins: &self.margins,
            },
        }
    }
}

/// A robot's links.
pub fn links<'a>(robot: &Robot<'a>) -> &'a [Link] {
    robot.links
}

/// A robot's frames, parents first.
pub fn frames<'a>(robot: &Robot<'a>) -> &'a [Frame] {
    robot.frames
}

/// Each mimic joint's name, and the place of its frame.
pub fn mimics<'a>(robot: &Robot<'a>) -> impl Iterator<Item = (&'a str, usize)> + use<'a> {
    let robot = *robot;
    robot.rules.mimics.iter().map(move |mimic| (robot.name(mimic.name), mimic.frame as usize))
}

/// The bytes that a hull takes in a robot's model file.
pub fn hull_bytes(hull: &Hull) -> usize {
    let lists = size_of_val(hull.vertices()) + size_of_val(&*hull.table).next_multiple_of(4);
    size_of::<crate::shape::stored::HullRecord>() + lists
}

/// A link's shapes, posed in the link's own frame. None of them is a compound.
pub fn link_parts<'a>(robot: &Robot<'a>, link: LinkId) -> Option<Vec<Part<'a>>> {
    let (link, mut parts) = (robot.links.get(link.index())?, Vec::new());
    for index in link.colliders[0]..link.colliders[1] {
        let mut read = None;
        let (shape, place) = robot.colliders.get(index.into(), &mut read)?;
        let pose = link.place.local(place).pose();
        match shape.cloned_parts() {
            Some(own) => {
                parts.extend(own.into_iter().map(|part| Part { pose: pose * part.pose, ..part }))
            }
            None => parts.push(Part::new(shape.clone(), pose)),
        }
    }
    Some(parts)
}

/// A model file that has been opened before, and so need not be checked again.
pub fn reopen(words: &[u32]) -> Option<Model<'_>> {
    Model::unchecked(words)
}

/// The point that was subtracted from a scene's coordinates before it was baked.
pub fn origin(model: &Model) -> Origin {
    // A robot has none, and keeps other things in its place.
    if model.robot().is_some() { Origin::default() } else { model.header.origin }
}

/// The name of the robot in a model file.
pub fn robot_name<'a>(model: &Model<'a>) -> Option<&'a str> {
    model.robot_name()
}

/// The mesh as it is stored, with no scale.
pub fn unscaled<'a>(mesh: &crate::Mesh<'a>) -> crate::Mesh<'a> {
    mesh.unscaled()
}

/// Like [`into_solid`](crate::Mesh::into_solid), but loose sheets of triangles may lie beside the closed
/// shells. They stay as surfaces.
pub fn solid_despite_strays(mesh: crate::Mesh) -> Result<crate::Mesh, crate::Error> {
    mesh.into_solid_despite_strays()
}

/// Like [`into_solid`](crate::Mesh::into_solid), for a caller that needs only to know what is inside.
/// Where parts overlap it is much quicker, and a depth is then to any face.
pub fn solid_without_depths(mesh: crate::Mesh) -> Result<crate::Mesh, crate::Error> {
    mesh.into_solid_without_depths()
}
