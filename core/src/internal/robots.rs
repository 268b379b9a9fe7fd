//! What checking a robot in batches needs.

pub use crate::robot::batch::{Exact, Obstacle, Queue, Rounding};
pub use crate::robot::speed::{Lever, Sway};
