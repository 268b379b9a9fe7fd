//! The header of a model file, and its records for scenes and robots. Those for shapes are in
//! `shape::stored`. The manual's page on the model file describes them all.

use bytemuck::{Pod, Zeroable};

use crate::math::{Transform, Vec3};
use crate::shape::stored::{List, PartRecord, ShapeRecord};

pub(super) const MAGIC: [u8; 8] = *b"STANDOFF";

/// The newest version. It adds a list of grids, which its last two words name.
pub(super) const VERSION: u32 = 2;

/// A file that needs nothing newer is written as this, so that older firmware still opens it.
pub(super) const FIRST_VERSION: u32 = 1;

pub(super) const HEADER_WORDS: usize = size_of::<Header>() / 4;

/// The checksum covers every word after these: the magic, the version and the checksum itself.
const UNSUMMED_WORDS: usize = 4;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    pub checksum: u32,
    /// The length of the whole file.
    pub words: u32,
    /// One of `content`.
    pub content: u32,
    /// The word at which the scene's or the robot's own record starts.
    pub record: u32,
    /// The bytes of three `f64`s: the point that was subtracted from the coordinates of the source.
    pub origin: [[u8; 8]; 3],
    /// UTF-8. A name is a range of these bytes.
    pub names: List,
    /// Each shape that bodies or links can share is listed once, so that it is checked once.
    pub hulls: List,
    pub meshes: List,
    pub clouds: List,
    pub compounds: List,
    pub hull_trees: List,
}

/// The values of [`Header::content`].
pub(super) mod content {
    pub const SCENE: u32 = 1;
    pub const ROBOT: u32 = 2;
}

impl Header {
    /// Whether any shape in the file is made of pieces.
    pub(super) const fn has_pieces(&self) -> bool {
        self.meshes.len > 0
            || self.clouds.len > 0
            || self.compounds.len > 0
            || self.hull_trees.len > 0
    }

    /// The list of grids in the file that has these words.
    pub(super) const fn grids(&self, words: &[u32]) -> List {
        match *words {
            [.., start, len] if self.version > FIRST_VERSION => List { start, len },
            _ => List { start: 0, len: 0 },
        }
    }

    /// A list of the one record, or an empty list if the file holds something else.
    pub(super) const fn record_of(&self, content: u32) -> List {
        List { start: self.record, len: (self.content == content) as u32 }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SceneRecord {
    pub bodies: List,
    pub nodes: List,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BodyRecord {
    pub part: PartRecord,
    /// In the world.
    pub bounds: [Vec3; 2],
    pub id: [u8; 8],
    pub layers: u32,
    /// Zero for a shared body, and else one more than its environment's index.
    pub environment: u32,
    pub pickable: u16,
    pub has_name: u16,
    pub name: [u32; 2],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RobotRecord {
    pub name: [u32; 2],
    pub joints: List,
    pub frames: List,
    pub links: List,
    pub colliders: List,
    pub pairs: List,
    pub tight_pairs: List,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ColliderRecord {
    /// In the frame that carries the link.
    pub place: Transform,
    pub shape: ShapeRecord,
}

/// The CRC-32 of zlib and PNG, over a whole file.
pub(crate) const fn checksum(words: &[u32]) -> u32 {
    const CRC: &crc::Crc<u32> = &crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let Some((_, summed)) = words.split_at_checked(UNSUMMED_WORDS) else { return 0 };
    CRC.checksum(bytemuck::must_cast_slice(summed))
}

/// The items of a list, which take `WORDS` each; empty if it is not within the file. Unlike
/// `File::list`, this can run at compile time. A wrong `WORDS` fails to compile.
pub(super) const fn take<T: Pod, const WORDS: usize>(words: &[u32], list: List) -> &[T] {
    const { assert!(size_of::<T>() == 4 * WORDS) };
    let Some((_, rest)) = words.split_at_checked(list.start as usize) else { return &[] };
    let Some((items, _)) = rest.as_chunks::<WORDS>().0.split_at_checked(list.len as usize) else {
        return &[];
    };
    bytemuck::must_cast_slice(items)
}

pub(crate) fn name(names: &str, [start, end]: [u32; 2]) -> Option<&str> {
    names.get(start as usize..end as usize)
}
