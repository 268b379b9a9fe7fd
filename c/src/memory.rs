//! Turns the caller's pointers into references, refusing those that can be seen to be wrong.

use standoff_core::model::Model;
use standoff_core::{Pose, Quat};

use crate::status::*;

/// Storage for a handle starts at a multiple of this.
pub const STANDOFF_ALIGNMENT: usize = 64;
/// For the macros that give sizes.
pub const STANDOFF_HANDLE_POINTERS: usize = 128;
/// For the macros that give sizes.
pub const STANDOFF_BYTES_PER_LINK: usize = 160;

fn check<T>(pointer: *const T, count: usize) -> Result<(), Failure> {
    if pointer.is_null() {
        Err(Failure(STANDOFF_ERROR_NULL))
    } else if !pointer.is_aligned() {
        Err(Failure(STANDOFF_ERROR_MISALIGNED))
    } else if count > isize::MAX as usize / size_of::<T>() {
        Err(Failure(STANDOFF_ERROR_COUNT))
    } else {
        Ok(())
    }
}

pub unsafe fn slice<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], Failure> {
    // SAFETY: the caller says that `count` items are there.
    check(pointer, count).map(|()| unsafe { core::slice::from_raw_parts(pointer, count) })
}

pub unsafe fn slice_mut<'a, T>(pointer: *mut T, count: usize) -> Result<&'a mut [T], Failure> {
    // SAFETY: the caller says that `count` items are there.
    check(pointer, count).map(|()| unsafe { core::slice::from_raw_parts_mut(pointer, count) })
}

pub unsafe fn array<T: Copy, const N: usize>(pointer: *const T) -> Result<[T; N], Failure> {
    // SAFETY: the caller says that `N` items are there.
    check(pointer, N).map(|()| unsafe { pointer.cast::<[T; N]>().read() })
}

/// An empty list if the pointer is null.
pub unsafe fn optional<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], Failure> {
    // SAFETY: the caller says that `count` items are there.
    if pointer.is_null() { Ok(&[]) } else { unsafe { slice(pointer, count) } }
}

/// A place for a result. It is first given a value that is safe to act on, in case the call fails.
pub unsafe fn output<'a, T>(pointer: *mut T, safe: T) -> Result<&'a mut T, Failure> {
    check(pointer, 1)?;
    // SAFETY: the caller says that there is room for one.
    unsafe {
        pointer.write(safe);
        Ok(&mut *pointer)
    }
}

pub fn size(size: f32) -> Result<f32, Failure> {
    if (0.0..=f32::MAX).contains(&size) { Ok(size) } else { Err(Failure(STANDOFF_ERROR_NUMBER)) }
}

pub unsafe fn pose(pointer: *const f32) -> Result<Pose, Failure> {
    // SAFETY: a pose is seven floats.
    let [x, y, z, rotation @ ..] = unsafe { array::<f32, 7>(pointer)? };
    Ok(Pose::new([x, y, z], Quat::try_from(rotation)?)?)
}

pub unsafe fn model(
    bytes: *const core::ffi::c_void,
    count: usize,
) -> Result<Model<'static>, Failure> {
    // SAFETY: the caller keeps a model's bytes for as long as they are used.
    Ok(Model::open(unsafe { slice(bytes.cast(), count)? })?)
}

/// The part of the caller's storage that has not been handed out yet.
pub struct Storage {
    start: *mut u8,
    bytes: usize,
}

impl Storage {
    pub fn new(
        start: *mut core::ffi::c_void,
        bytes: usize,
        alignment: usize,
    ) -> Result<Self, Failure> {
        check(start.cast::<u8>(), bytes)?;
        if start.addr().is_multiple_of(alignment) {
            Ok(Self { start: start.cast(), bytes })
        } else {
            Err(Failure(STANDOFF_ERROR_MISALIGNED))
        }
    }

    /// Room for `count` items, which hold nothing yet.
    pub fn room<T>(&mut self, count: usize) -> Result<*mut T, Failure> {
        let padding = self.start.addr().wrapping_neg() % align_of::<T>();
        let bytes = count.checked_mul(size_of::<T>()).and_then(|bytes| bytes.checked_add(padding));
        let bytes =
            bytes.filter(|&bytes| bytes <= self.bytes).ok_or(Failure(STANDOFF_ERROR_STORAGE))?;
        let room = self.start.wrapping_add(padding);
        (self.start, self.bytes) = (self.start.wrapping_add(bytes), self.bytes - bytes);
        Ok(room.cast())
    }

    /// `count` copies of `item`.
    pub unsafe fn filled<T: Clone>(
        &mut self,
        count: usize,
        item: T,
    ) -> Result<&'static mut [T], Failure> {
        let room = self.room::<T>(count)?;
        // SAFETY: the room is aligned, within the caller's storage, and handed out only once.
        unsafe {
            (0..count).for_each(|index| room.add(index).write(item.clone()));
            Ok(core::slice::from_raw_parts_mut(room, count))
        }
    }

    /// How many more items there is room for.
    pub fn count_left<T>(&self) -> usize {
        self.bytes / size_of::<T>()
    }
}

/// What a handle points at. Its tag is the address of its storage mixed with its kind, so a handle that
/// was never opened, has been moved, or is of another kind is refused.
#[repr(C)]
pub struct Tagged<T> {
    tag: usize,
    value: T,
}

pub trait Handle: Sized {
    const KIND: usize;

    /// Takes the room for a handle, and makes any that was there before invalid.
    unsafe fn reserve(storage: &mut Storage) -> Result<*mut Tagged<Self>, Failure> {
        let room = storage.room::<Tagged<Self>>(1)?;
        // SAFETY: the room is aligned, and within the caller's storage.
        unsafe { (&raw mut (*room).tag).write(0) };
        Ok(room)
    }

    unsafe fn settle_in(self, room: *mut Tagged<Self>) -> *mut Self {
        // SAFETY: `reserve` gave the room.
        unsafe { room.write(Tagged { tag: room.addr() ^ Self::KIND, value: self }) };
        room.cast()
    }

    unsafe fn get<'a>(handle: *const Self) -> Result<&'a Self, Failure> {
        // SAFETY: the tag shows that `settle_in` wrote the value.
        unsafe { Ok(&*Self::value(handle)?) }
    }

    unsafe fn get_mut<'a>(handle: *mut Self) -> Result<&'a mut Self, Failure> {
        // SAFETY: as in `get`, and the caller uses a handle on one thread at a time.
        unsafe { Ok(&mut *Self::value(handle)?.cast_mut()) }
    }

    unsafe fn value(handle: *const Self) -> Result<*const Self, Failure> {
        let room = handle.cast::<Tagged<Self>>();
        check(room, 1)?;
        // SAFETY: a handle of any kind starts with a tag, and nothing else is read unless that is right.
        unsafe {
            let is_open = room.cast::<usize>().read() == room.addr() ^ Self::KIND;
            if is_open { Ok(&raw const (*room).value) } else { Err(Failure(STANDOFF_ERROR_HANDLE)) }
        }
    }
}
