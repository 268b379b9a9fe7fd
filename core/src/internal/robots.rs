//! What checking a robot in batches needs.

pub use crate::robot::batch::{
    Block, Chain, Gearing, PairSolver, Plan, PlannedPair, Second, Volume,
};

use crate::robot::Motion;

/// A motion that is proven clear to its end.
pub const CLEAR_MOTION: Motion = Motion { clear_until: 1.0, stop: None, began_within: None };
