//! A slice that is borrowed, or with `alloc` shared.

use core::fmt;
use core::ops::Deref;

// With no atomics there is no `Arc`, and an `Rc` could not be in a `static`; clones then copy.
#[cfg(all(feature = "alloc", not(target_has_atomic = "ptr")))]
use alloc::boxed::Box as Counted;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
use alloc::sync::Arc as Counted;
#[cfg(feature = "alloc")]
use alloc::vec::Vec;

/// Lets one shape type live in flash or on the heap, and be cloned cheaply either way.
#[derive(Clone)]
pub(crate) enum Slice<'a, T> {
    Borrowed(&'a [T]),
    #[cfg(feature = "alloc")]
    Shared(Counted<[T]>),
    /// Turning a `Vec` into a `Counted<[T]>` copies it. A large one is kept as it is, which costs one
    /// more pointer to follow.
    #[cfg(feature = "alloc")]
    Large(Counted<Vec<T>>),
    #[cfg(not(feature = "alloc"))]
    #[expect(dead_code, reason = "only its destructor matters")]
    Shared(Never),
}

/// Gives shapes a destructor without `alloc` too, at no cost. Otherwise a `const fn` could drop a
/// shape until some other crate turned the feature on.
#[cfg(not(feature = "alloc"))]
#[derive(Clone)]
pub(crate) enum Never {}

#[cfg(not(feature = "alloc"))]
impl Drop for Never {
    fn drop(&mut self) {}
}

#[cfg(feature = "alloc")]
impl<T> From<Vec<T>> for Slice<'_, T> {
    fn from(mut items: Vec<T>) -> Self {
        const LARGE_BYTES: usize = 1 << 16;
        if size_of_val(&*items) < LARGE_BYTES {
            return Self::Shared(items.into());
        }
        items.shrink_to_fit();
        Self::Large(Counted::new(items))
    }
}

#[cfg(feature = "alloc")]
impl<T: Clone> Slice<'_, T> {
    /// The items to change. They are copied first if they are borrowed, or shared with a clone.
    pub fn make_mut(&mut self) -> &mut [T] {
        if let Self::Borrowed(items) = self {
            *self = items.to_vec().into();
        }
        match self {
            Self::Borrowed(_) => &mut [],
            #[cfg(target_has_atomic = "ptr")]
            Self::Shared(items) => Counted::make_mut(items),
            #[cfg(target_has_atomic = "ptr")]
            Self::Large(items) => Counted::make_mut(items).as_mut_slice(),
            #[cfg(not(target_has_atomic = "ptr"))]
            Self::Shared(items) => items,
            #[cfg(not(target_has_atomic = "ptr"))]
            Self::Large(items) => items,
        }
    }
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(items) => items,
            #[cfg(feature = "alloc")]
            Self::Shared(items) => items,
            #[cfg(feature = "alloc")]
            Self::Large(items) => items,
            #[cfg(not(feature = "alloc"))]
            Self::Shared(never) => match *never {},
        }
    }
}

/// Only the length: a mesh may have millions of items.
impl<T> fmt::Debug for Slice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} items]", self.len())
    }
}
