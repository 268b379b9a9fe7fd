//! What checking a robot in batches needs.

pub use crate::robot::batch::{Exact, Obstacle, Rounding};
pub use crate::robot::speed::{Lever, Sway};
pub use crate::separation::steering::Steering;
