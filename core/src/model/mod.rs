//! The `.standoff` model file: a robot or a scene with its trees, queried where it lies.
//!
//! `standoff bake` and `standoff robot bake` write it. Opening it needs no allocator, builds nothing,
//! and checks everything that a query will trust.
//!
//! ```
//! use standoff_core::model::{Aligned, Model};
//! use standoff_core::{Mask, Ray};
//!
//! static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!("../../tests/data/scene_v1.standoff"));
//!
//! let cell = Model::open(&FILE.0)?.scene().expect("the file holds a scene");
//! let hit = cell.cast(&Ray::new([0.0, 0.0, 5.0], [0.0, 0.0, -1.0], 10.0)?, Mask::ALL).unwrap();
//! assert_eq!((cell.name(hit.body), hit.distance), (Some("floor"), 5.0));
//! # Ok::<(), standoff_core::Error>(())
//! ```

mod check;
mod check_grid;
mod check_hull_tree;
mod check_robot;
pub(crate) mod layout;
#[cfg(feature = "alloc")]
pub(crate) mod owned;
pub(crate) mod rules;
#[cfg(feature = "alloc")]
pub(crate) mod write;
#[cfg(feature = "alloc")]
mod write_shapes;

use self::layout::{
    FIRST_VERSION, HEADER_WORDS, Header, MAGIC, VERSION, checksum, content, name, take,
};
use crate::robot::Robot;
use crate::robot::model::Colliders;
use crate::separation::Piecewise;
use crate::shape::stored::{File, GridReader, List};
use crate::{BakedScene, Error};

/// Makes bytes start at a multiple of four, as [`Model::open`] needs. Wrap `include_bytes!` in it.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(4))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// A model file that has been checked. It borrows the file's bytes, and is cheap to copy.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    pub(crate) header: &'a Header,
    pub(crate) file: File<'a>,
}

impl<'a> Model<'a> {
    /// Checks the model file at the start of `bytes`, which must start at a multiple of four. More
    /// bytes may follow it, as in a region of flash.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let model = Self::open_trusted(bytes)?;
        check::check(&model).map(|()| model).ok_or(Error::DamagedModel)
    }

    /// The same for a file that you baked yourself, and far quicker. Its checksum shows that it is not
    /// damaged, and what it says is then trusted, as baked Rust is. A forged one could give wrong answers.
    pub fn open_trusted(bytes: &'a [u8]) -> Result<Self, Error> {
        // Files are little-endian and are read in place, so a big-endian CPU cannot use one.
        if !bytes.starts_with(&MAGIC) || cfg!(target_endian = "big") {
            return Err(Error::NotAModel);
        }
        let whole_words = bytes.get(..bytes.len() / 4 * 4).unwrap_or_default();
        let words = bytemuck::try_cast_slice(whole_words).map_err(|_| Error::Misaligned)?;
        Self::intact(words)
    }

    /// The robot, if the file holds one.
    pub const fn robot(&self) -> Option<Robot<'a>> {
        let Some(record) = self.robot_record() else { return None };
        let words = self.file.words;
        Some(Robot {
            names: self.names(),
            joints: take::<_, 4>(words, record.joints),
            frames: take::<_, 16>(words, record.frames),
            links: take::<_, 23>(words, record.links),
            colliders: Colliders::Baked(self.file, take::<_, 17>(words, record.colliders)),
            pairs: take::<_, 1>(words, record.pairs),
            tight_pairs: take::<_, 2>(words, record.tight_pairs),
            rules: rules::read(self),
        })
    }

    /// The scene, if the file holds one.
    pub const fn scene(&self) -> Option<BakedScene<'a>> {
        let Some(record) = self.scene_record() else { return None };
        Some(BakedScene {
            file: self.file,
            names: self.names(),
            bodies: take::<_, 25>(self.file.words, record.bodies),
            nodes: take::<_, 7>(self.file.words, record.nodes),
        })
    }

    /// The bytes of the file, without any that followed it.
    pub const fn bytes(&self) -> &'a [u8] {
        bytemuck::must_cast_slice(self.file.words)
    }

    /// The file at the start of `words`, if its version is known and its checksum is right.
    pub(crate) const fn intact(words: &'a [u32]) -> Result<Self, Error> {
        // The version comes first, since a later one may have another header.
        if let [_, _, version, ..] = *words
            && version > VERSION
        {
            return Err(Error::NewerModel { version });
        }
        match Self::unchecked(words) {
            Some(model)
                if model.header.version >= FIRST_VERSION
                    && model.header.checksum == checksum(model.file.words) =>
            {
                Ok(model)
            }
            _ => Err(Error::DamagedModel),
        }
    }

    /// The file at the start of `words`, which has been opened before.
    pub(crate) const fn unchecked(words: &'a [u32]) -> Option<Self> {
        let [header] = take::<Header, HEADER_WORDS>(words, List { start: 0, len: 1 }) else {
            return None;
        };
        let Some((words, _)) = words.split_at_checked(header.words as usize) else { return None };
        let piecewise = if header.has_pieces() { Some(Piecewise::SOLVER) } else { None };
        let grids = if header.grids(words).len > 0 { Some(GridReader::READER) } else { None };
        if words.len() < HEADER_WORDS {
            None
        } else {
            Some(Self { header, file: File { words, piecewise, grids } })
        }
    }

    /// The robot's own name, if the file holds a robot.
    pub(crate) fn robot_name(&self) -> Option<&'a str> {
        name(self.names(), self.robot_record()?.name)
    }

    const fn robot_record(&self) -> Option<&'a layout::RobotRecord> {
        take::<_, 14>(self.file.words, self.header.record_of(content::ROBOT)).first()
    }

    const fn scene_record(&self) -> Option<&'a layout::SceneRecord> {
        take::<_, 4>(self.file.words, self.header.record_of(content::SCENE)).first()
    }

    /// Every name in the file, run together; empty if they are not text.
    const fn names(&self) -> &'a str {
        let List { start, len } = self.header.names;
        let bytes = bytemuck::must_cast_slice(take::<u32, 1>(
            self.file.words,
            List { start, len: len.div_ceil(4) },
        ));
        let Some((bytes, _)) = bytes.split_at_checked(len as usize) else { return "" };
        if let Ok(text) = core::str::from_utf8(bytes) { text } else { "" }
    }
}
