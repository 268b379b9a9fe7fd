//! A limit on the work of one query, and the ways in which a search can end early.

use core::cell::Cell;

use crate::math::min;

/// A limit on the work of one query, shared by everything that the query does.
///
/// Each box that is tested and each support point takes one unit. A query that runs out answers
/// with the least bound of what it has not visited, so it may fail to prove a gap but never invents
/// one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Budget(u32);

impl Budget {
    /// No limit.
    pub const UNLIMITED: Self = Self(u32::MAX);

    /// A budget of this many units. `u32::MAX` is no limit.
    pub const fn new(units: u32) -> Self {
        Self(units)
    }

    /// The number of units.
    pub const fn units(self) -> u32 {
        self.0
    }

    /// Runs `query` with this budget to draw on.
    #[inline(always)]
    pub(crate) fn spend_on<T>(self, query: impl FnOnce(Work) -> T) -> T {
        let left = Cell::new(self.0);
        query(Work((self != Self::UNLIMITED).then_some(&left)))
    }
}

/// The units that a running query has left. Every copy draws on the same counter.
#[derive(Clone, Copy)]
pub(crate) struct Work<'w>(Option<&'w Cell<u32>>);

impl Work<'_> {
    pub const UNLIMITED: Self = Self(None);

    #[inline(always)]
    pub fn left(self) -> u32 {
        self.0.map_or(u32::MAX, Cell::get)
    }

    /// Takes `units`, or all that is left, and says whether there were enough.
    #[inline(always)]
    pub fn spend(self, units: u32) -> bool {
        self.0.is_none_or(|left| left.replace(left.get().saturating_sub(units)) >= units)
    }
}

/// Why a search did not finish.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Halt {
    /// The caller has its answer.
    Stopped,
    /// The budget is spent. Nothing that is still unvisited costs less than this.
    OutOfWork(f32),
    /// An index names nothing, or a tree is too deep. No box can be trusted any more.
    Corrupt,
}

/// How a search ended: `Ok` if it visited everything within its limit.
pub(crate) type Searched = Result<(), Halt>;

/// What a visit returns: the limit from now on, or why the search must end.
pub(crate) type Next = Result<f32, Halt>;

impl Halt {
    /// The same ending, when something that may cost as little as `bound` is unvisited too.
    pub fn leaving(self, bound: f32) -> Self {
        match self {
            Self::OutOfWork(least) => Self::OutOfWork(min(bound, least)),
            Self::Stopped | Self::Corrupt => self,
        }
    }

    /// The least that an unvisited item may cost, or `None` if the caller wanted no more of them.
    pub fn unvisited(self) -> Option<f32> {
        match self {
            Self::Stopped => None,
            Self::OutOfWork(bound) => Some(bound),
            Self::Corrupt => Some(f32::NEG_INFINITY),
        }
    }
}

/// Whether a search left something unvisited that its caller still wanted.
#[inline(always)]
pub(crate) fn failed(searched: Searched) -> bool {
    searched.is_err_and(|halt| halt != Halt::Stopped)
}
