//! Keeps proofs about every pair from tick to tick, and says whether a region of poses is safe. The
//! monitor and the governor each make a region of the way that the robot stops, and ask here.
//!
//! **The invariant.** The guard has a present *pose*. Every pair of pieces in the scope belongs to one
//! `watch`, and one of these is true of it:
//!
//! 1. It is covered by a `plane`, which bounds its gap in every pose.
//! 2. In the present pose it has at least its watch's room.
//! 3. Its watch is unknown, and admits no motion.
//!
//! Each tick has these parts.
//!
//! - `outlook` moves the pose on, once in a few ticks, so that it stays near the robot's stop.
//! - `age` keeps the invariant, with any budget. What `changes` finds to have moved is taken off the rooms,
//!   and so is the step to a new pose. What was replaced makes watches unknown.
//! - `renew` spends the budget on a `survey` of each watch that is running out of room. So the budget
//!   decides only how fast the robot may go.
//! - `admit` passes a region that fits in every room, with what obstacles can move before the robot stands.

mod admit;
mod age;
mod behind;
mod bound;
mod changes;
mod draft;
mod leave;
mod outlook;
mod plane;
mod region;
mod renew;
mod stance;
mod state;
mod storage;
mod survey;
mod watch;
mod way_out;

pub(super) use self::admit::Refusal;
pub use self::bound::{Load, tick_bound};
pub(super) use self::outlook::Outlook;
pub(super) use self::plane::{Pull, Wall};
pub(super) use self::region::{BASE_COORDINATES, Region, Span};
pub(super) use self::state::Guard;
pub use self::storage::Word;
pub(super) use self::storage::{take, words};
