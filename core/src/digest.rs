//! Tells whether something has changed, without keeping a copy of it.
//!
//! A borrowed buffer can hold another shape at the same address, so what can change is known by a
//! *digest* of its contents. Two different things have the same digest with a chance of 2⁻⁶⁴.

use core::hash::Hasher;

use bytemuck::Pod;

use crate::Pose;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Digest {
    pub state: u64,
    /// Whether it took in a custom shape, which can change with no sign of it.
    pub is_unknown: bool,
}

impl Digest {
    pub const EMPTY: Self = Self { state: 1, is_unknown: false };

    /// Takes in items that are whole words.
    #[inline]
    pub fn words<T: Pod>(&mut self, items: &[T]) {
        self.all(bytemuck::must_cast_slice(items));
    }

    #[inline(never)]
    fn all(&mut self, words: &[u32]) {
        words.iter().for_each(|&word| self.write_u32(word));
        self.write_usize(words.len());
    }

    pub fn pose(&mut self, pose: Pose) {
        self.words(&[pose.position]);
        self.words(&pose.rotation.to_array());
    }

    /// The state, for a shape to keep so that it need not go through its contents again.
    pub fn summary(self) -> [u32; 2] {
        bytemuck::must_cast(self.state)
    }
}

impl Hasher for Digest {
    #[inline(always)]
    fn write_u32(&mut self, word: u32) {
        // Each step can be undone, so a change in one word always changes the result.
        self.state =
            (self.state.rotate_left(32) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn write_u16(&mut self, value: u16) {
        self.write_u32(value.into());
    }

    #[inline(always)]
    fn write_usize(&mut self, value: usize) {
        self.write_u32(value as u32);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(byte.into()));
    }

    fn finish(&self) -> u64 {
        self.state
    }
}
