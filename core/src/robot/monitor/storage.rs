//! Divides the caller's storage among the monitor's lists.

use bytemuck::{Pod, Zeroable};

use super::changes::Track;
use super::line::{FrameSums, JointState, Joints};
use super::watch::Watch;
use crate::Error;
use crate::robot::obstacles::Group;
use crate::robot::{Robot, Slot};

/// Holds the place of a search in three trees within one another, with 40 branches waiting in all.
/// Trees of millions of triangles leave fewer.
const TRAIL_WORDS: usize = 144;

/// Storage for a [`Monitor`](super::Monitor): fill an array with [`Word::EMPTY`].
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Word(u32);

impl Word {
    /// A word not yet used.
    pub const EMPTY: Self = Self(0);
}

/// How many [`Word`]s a monitor needs, with up to this many attachments and obstacles that can move.
///
/// Each body that a world has held at once is one such obstacle, and so is each link and attachment of
/// a second robot. A cell and a cloud need no room.
pub const fn words_needed(robot: &Robot, attachments: usize, obstacles: usize) -> usize {
    let items = robot.links.len().saturating_add(attachments);
    let watches = items
        .saturating_mul(attachments.saturating_add(Group::ALL.len()))
        .saturating_add(robot.pairs.len());
    words_for(robot, watches, obstacles)
}

const fn words_for(robot: &Robot, watches: usize, obstacles: usize) -> usize {
    let fixed = robot.slots_needed() / 2 * words::<Slot>()
        + (robot.frames.len() + 1) * words::<FrameSums>()
        + robot.joint_count() * (words::<JointState>() + 2)
        + TRAIL_WORDS;
    fixed
        .saturating_add(watches.saturating_mul(words::<Watch>()))
        .saturating_add(obstacles.saturating_mul(words::<Track>()))
}

const fn words<T>() -> usize {
    size_of::<T>() / size_of::<Word>()
}

pub(super) struct Storage<'m> {
    /// The pose that the job is looking at.
    pub slots: &'m mut [Slot],
    pub sums: &'m mut [FrameSums],
    pub joints: Joints<'m>,
    pub trail: &'m mut [u32],
    pub lists: Lists<'m>,
}

/// The lists whose lengths depend on the scope: the watches, and after them the tracks.
pub(super) struct Lists<'m> {
    words: &'m mut [Word],
    watches: usize,
}

impl<'m> Storage<'m> {
    pub fn new(robot: &Robot, mut words: &'m mut [Word]) -> Result<Self, Error> {
        words.fill(Word::EMPTY);
        let (rest, joints) = (&mut words, robot.joint_count());
        let mut divide = || {
            Some(Self {
                slots: take(rest, robot.slots_needed() / 2)?,
                sums: take(rest, robot.frames.len() + 1)?,
                joints: Joints {
                    state: take(rest, joints)?,
                    ends: [take(rest, joints)?, take(rest, joints)?],
                },
                trail: take(rest, TRAIL_WORDS)?,
                lists: Lists { words: core::mem::take(rest), watches: 0 },
            })
        };
        divide().ok_or(Error::StorageTooSmall { needed: words_needed(robot, 0, 0) })
    }
}

impl Lists<'_> {
    pub fn watches(&mut self) -> &mut [Watch] {
        take(&mut &mut *self.words, self.watches).unwrap_or_default()
    }

    /// Makes room for this many watches. What they and the tracks held is lost.
    pub fn resize(&mut self, robot: &Robot, watches: usize) -> Result<&mut [Watch], Error> {
        self.watches = watches;
        self.tracks(robot, 0)?;
        Ok(self.watches())
    }

    pub fn tracks(&mut self, robot: &Robot, count: usize) -> Result<&mut [Track], Error> {
        let mut rest = &mut *self.words;
        let tracks = take::<Watch>(&mut rest, self.watches).and_then(|_| take(&mut rest, count));
        tracks
            .ok_or_else(|| Error::StorageTooSmall { needed: words_for(robot, self.watches, count) })
    }
}

/// Takes `count` items off the front of `rest`.
#[inline]
fn take<'m, T: Pod>(rest: &mut &'m mut [Word], count: usize) -> Option<&'m mut [T]> {
    bytemuck::try_cast_slice_mut(rest.split_off_mut(..count.checked_mul(words::<T>())?)?).ok()
}

impl core::fmt::Debug for Storage<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Storage").field("watches", &self.lists.watches).finish_non_exhaustive()
    }
}
