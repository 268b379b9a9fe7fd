//! Divides the caller's storage into lists.

use bytemuck::{Pod, Zeroable};

/// Storage for a monitor or a governor: fill an array with [`Word::EMPTY`].
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Word(u32);

impl Word {
    /// A word not yet used.
    pub const EMPTY: Self = Self(0);
}

pub(in crate::robot) const fn words<T>() -> usize {
    size_of::<T>() / size_of::<Word>()
}

/// Takes `count` items off the front of `rest`.
#[inline]
pub(in crate::robot) fn take<'m, T: Pod>(
    rest: &mut &'m mut [Word],
    count: usize,
) -> Option<&'m mut [T]> {
    bytemuck::try_cast_slice_mut(rest.split_off_mut(..count.checked_mul(words::<T>())?)?).ok()
}

/// Two lists that share some storage, one from each end, so that either can grow where it lies.
pub(super) fn from_both_ends<A: Pod, B: Pod>(
    mut rest: &mut [Word],
    counts: [usize; 2],
) -> Option<(&mut [A], &mut [B])> {
    let front = take(&mut rest, counts[0])?;
    let start = rest.len().checked_sub(counts[1].checked_mul(words::<B>())?)?;
    Some((front, bytemuck::try_cast_slice_mut(rest.get_mut(start..)?).ok()?))
}
