//! The voxel maps and the height fields that are on the device.
//!
//! A grid is two words, and then core's own numbers. The first word has its sides and its top level, and
//! the second a cell's size and where its heights start. Each is kept once, however many instances share
//! it. A map that has been edited takes the place of the one that it replaces.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use standoff_core::bulk::BulkError;
use standoff_core::internal::Instance;
use standoff_core::internal::grids::GridData;

use crate::buffer::Buffer;
use crate::device::{Gpu, bytes_of};
use crate::job::Job;
use crate::rays::nodes::{NONE, Word};

const HEADER_WORDS: usize = 2;

#[derive(Default)]
pub(in crate::rays) struct Grids {
    /// The digest of each instance that is a grid, by its place in the snapshot.
    users: BTreeMap<u32, u64>,
    /// The words of each grid, by its digest.
    residents: BTreeMap<u64, Range<usize>>,
    /// The words of those that have left.
    spare: Vec<Range<usize>>,
}

impl Grids {
    /// The word at which a grid starts.
    pub(in crate::rays) fn start(&self, grid: &GridData) -> u32 {
        self.residents.get(&grid.digest).map_or(NONE, |words| words.start as u32)
    }

    pub(super) fn spare_words(&self) -> usize {
        self.spare.iter().map(Range::len).sum()
    }

    /// Uploads the grids that the `changed` instances have brought. `count` is the words in use.
    pub(super) async fn update<'i>(
        &mut self,
        gpu: &Gpu,
        changed: impl Iterator<Item = (u32, &'i Instance<'i>)>,
        buffer: &mut Buffer,
        count: &mut usize,
    ) -> Result<(), BulkError> {
        let mut arrivals = BTreeMap::new();
        for (place, instance) in changed {
            self.users.remove(&place);
            if let Some(grid) = GridData::of(&instance.shape).filter(|_| instance.pickable) {
                self.users.insert(place, grid.digest);
                arrivals.insert(grid.digest, grid);
            }
        }
        let used: BTreeSet<_> = self.users.values().collect();
        let left = self.residents.extract_if(.., |digest, _| !used.contains(digest));
        self.spare.extend(left.map(|(_, words)| words));
        arrivals.retain(|digest, _| !self.residents.contains_key(digest));
        for grid in arrivals.into_values() {
            let len = HEADER_WORDS + (grid.words.len() + grid.heights.len()).div_ceil(4);
            let spare = self.spare.iter().position(|words| words.len() == len);
            let words = spare.map_or(*count..*count + len, |spare| self.spare.swap_remove(spare));
            let mut job = gpu
                .checked(|| {
                    buffer.grow::<Word>(gpu, *count, words.end.max(*count))?;
                    write(gpu, &grid, buffer, words.start)?;
                    Ok(Job::new(gpu))
                })
                .await?;
            *count = words.end.max(*count);
            self.residents.insert(grid.digest, words);
            // Each upload ends before the next starts, so that only one is staged at a time.
            job.deliver(gpu, None, |_| ()).await?;
        }
        Ok(())
    }
}

fn write(gpu: &Gpu, grid: &GridData, buffer: &Buffer, start: usize) -> Result<(), BulkError> {
    let ([columns, rows, layers], [x, y, z]) = (grid.sides, grid.cell.to_array().map(f32::to_bits));
    let header: [Word; HEADER_WORDS] =
        [[columns, rows, layers, grid.top], [x, y, z, grid.words.len() as u32]];
    let mut at = bytes_of::<Word>(start);
    for numbers in [header.as_flattened(), grid.words, bytemuck::cast_slice(grid.heights)] {
        buffer.write_at(gpu, at, numbers, |&number| number)?;
        at += bytes_of::<u32>(numbers.len());
    }
    Ok(())
}
