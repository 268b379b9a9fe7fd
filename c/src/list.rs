//! A list in the caller's storage.

use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};

use crate::memory::Storage;
use crate::status::*;

/// Its items own nothing, so none is ever dropped.
pub struct List<T: 'static> {
    room: &'static mut [MaybeUninit<T>],
    /// This many are written.
    len: usize,
}

impl<T> List<T> {
    pub unsafe fn new(storage: &mut Storage, capacity: usize) -> Result<Self, Failure> {
        // SAFETY: the room is aligned, within the caller's storage, and handed out only once.
        let room = unsafe { core::slice::from_raw_parts_mut(storage.room(capacity)?, capacity) };
        Ok(Self { room, len: 0 })
    }

    pub fn push(&mut self, item: T) -> Result<(), Failure> {
        self.room.get_mut(self.len).ok_or(Failure(STANDOFF_ERROR_FULL))?.write(item);
        self.len += 1;
        Ok(())
    }

    /// Removes an item, and puts the last in its place.
    pub fn swap_remove(&mut self, index: usize) {
        if let Some((last, rest)) = self.split_last_mut().filter(|(_, rest)| index <= rest.len()) {
            if let Some(item) = rest.get_mut(index) {
                core::mem::swap(item, last);
            }
            self.len -= 1;
        }
    }

    pub fn remove_all(&mut self, is_gone: impl Fn(&T) -> bool) {
        while let Some(index) = self.iter().position(&is_gone) {
            self.swap_remove(index);
        }
    }

    /// Puts `new`, or nothing, in place of the item that `is_old` picks.
    pub fn set(&mut self, is_old: impl Fn(&T) -> bool, new: Option<T>) -> Result<(), Failure> {
        self.remove_all(is_old);
        new.map_or(Ok(()), |new| self.push(new))
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` items are written.
        unsafe { core::slice::from_raw_parts(self.room.as_ptr().cast(), self.len) }
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the first `len` items are written.
        unsafe { core::slice::from_raw_parts_mut(self.room.as_mut_ptr().cast(), self.len) }
    }
}
