//! A limit on the work of one query, and the ways in which a search can end early.

use core::cell::Cell;
use core::ops::Range;

use crate::math::min;

/// A limit on the work of one query, shared by everything that the query does.
///
/// Every box that is tested and every support point has a price, set so that a unit is at most one
/// instruction of a Cortex-M4F. The prices are the same on every CPU, so the answers are too. A query
/// that runs out answers with the least bound of what it has not visited, so it may fail to prove a
/// gap but never invents one. The code of a [custom shape](crate::Support) is not priced.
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
        let ledger = Ledger::new(self, &[], 0);
        query(if self == Self::UNLIMITED { Work::UNLIMITED } else { ledger.work() })
    }
}

/// What each piece of work costs, in units of a [`Budget`]. Each is a little over the instructions on
/// the longest path through that code; `firmware-example` searches for inputs that would exceed them.
pub(crate) mod price {
    /// Opening a node of one tree, and testing the boxes of both its children.
    pub const NODE: u32 = 480;
    /// The same for a pair of nodes, whose boxes must be turned into one frame.
    pub const NODE_PAIR: u32 = 1000;
    /// One item of a leaf, up to a ray's test against a triangle.
    pub const ITEM: u32 = 450;
    /// One pair of items of two leaves: their boxes, and reading them.
    pub const ITEM_PAIR: u32 = 700;
    /// Reading two shapes, and getting ready to search their trees.
    pub const SHAPE_PAIR: u32 = 2000;
    /// Opening a node of a grid, finding both its children and testing their boxes.
    pub const GRID_NODE: u32 = 3600;
    /// Making one block of a grid, and testing it against the planes around a piece.
    pub const GRID_BLOCK: u32 = 3000;
    /// Putting those planes around a piece.
    pub const FENCE: u32 = 1500;
    /// Starting on two convex pieces, and turning the result into bounds.
    pub const SOLVE: u32 = 1200;
    /// One step of a solver, without its two support points.
    pub const SOLVER_STEP: u32 = 900;
    /// A step that looks for a depth, which goes through every face of a polytope.
    pub const DEPTH_STEP: u32 = 4000;
    /// One support point, without the vertices that it tries.
    pub const SUPPORT: u32 = 130;
    pub const VERTEX: u32 = 24;
}

/// The account of one running query.
///
/// A query that can go on later also has a *trail*. When it runs out of work, each loop that it is in
/// saves its place there, innermost first. When it is run again, each loop takes its place back,
/// outermost first.
pub(crate) struct Ledger<'t> {
    left: Cell<u32>,
    trail: &'t [Cell<u32>],
    /// The words on the trail. More than its length means that some did not fit.
    saved: Cell<usize>,
}

impl<'t> Ledger<'t> {
    /// `saved` is what [`Self::saved`] gave when the query last ran, or zero.
    pub const fn new(budget: Budget, trail: &'t [Cell<u32>], saved: usize) -> Self {
        Self { left: Cell::new(budget.0), trail, saved: Cell::new(saved) }
    }

    pub const fn work(&self) -> Work<'_> {
        Work(Some(self))
    }

    /// The words on the trail, or `None` if the query's place did not fit in it.
    pub fn saved(&self) -> Option<usize> {
        Some(self.saved.get()).filter(|&saved| saved <= self.trail.len())
    }
}

/// What a running query draws on. Every copy shares one account.
#[derive(Clone, Copy)]
pub(crate) struct Work<'w>(Option<&'w Ledger<'w>>);

impl Work<'_> {
    pub const UNLIMITED: Self = Self(None);

    /// The units that are left, or `None` if there is no limit.
    #[inline(always)]
    pub fn left(self) -> Option<u32> {
        self.0.map(|ledger| ledger.left.get())
    }

    /// Takes `units`, or all that is left, and says whether there were enough.
    #[inline(always)]
    pub fn spend(self, units: u32) -> bool {
        self.0.is_none_or(|Ledger { left, .. }| {
            left.replace(left.get().saturating_sub(units)) >= units
        })
    }

    /// [`Self::spend`] for a visit. The search that made the visit knows a bound for it.
    #[inline(always)]
    pub fn pay(self, units: u32) -> Searched {
        if self.spend(units) { Ok(()) } else { Err(Halt::OutOfWork(f32::MAX)) }
    }

    /// Pays for something that can be done without, if there is enough left.
    #[inline(always)]
    pub fn afford(self, units: u32) -> bool {
        self.left().is_none_or(|left| left >= units) && self.spend(units)
    }

    /// Whether a search that runs out of work will be run again.
    #[inline(always)]
    pub fn can_resume(self) -> bool {
        self.0.is_some_and(|ledger| !ledger.trail.is_empty())
    }

    /// Whether some loop has still to take back its place.
    #[inline(always)]
    pub fn is_resuming(self) -> bool {
        self.0.is_some_and(|ledger| ledger.saved.get() > 0)
    }

    /// Puts a word on the trail.
    #[inline]
    pub fn save(self, word: u32) {
        let Some(ledger) = self.0.filter(|_| self.can_resume()) else { return };
        if let Some(place) = ledger.trail.get(ledger.saved.replace(ledger.saved.get() + 1)) {
            place.set(word);
        }
    }

    /// Takes back the last word that was saved; `None` unless the query is going on where it left off.
    #[inline]
    pub fn restore(self) -> Option<u32> {
        let ledger = self.0?;
        ledger.saved.set(ledger.saved.get().checked_sub(1)?);
        ledger.trail.get(ledger.saved.get()).map(Cell::get)
    }

    /// Drops what is still on the trail. A loop calls it after each round, since a round that was
    /// taken up again may have found that it need not go back into the loops below it.
    #[inline(always)]
    pub fn forget(self) {
        if let Some(ledger) = self.0 {
            ledger.saved.set(0);
        }
    }

    /// A loop that can go on where it left off.
    #[inline(always)]
    pub fn each(self, rounds: Range<u32>, mut visit: impl FnMut(u32) -> Searched) -> Searched {
        for round in self.restore().unwrap_or(rounds.start)..rounds.end {
            if let Err(halt) = visit(round) {
                if let Halt::OutOfWork(_) = halt {
                    self.save(round);
                }
                return Err(halt);
            }
            self.forget();
        }
        Ok(())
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
