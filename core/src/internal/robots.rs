//! What checking a robot in batches needs.

pub use crate::robot::batch::{
    Block, Chain, Gearing, PairSolver, Plan, PlannedPair, Second, Volume,
};
