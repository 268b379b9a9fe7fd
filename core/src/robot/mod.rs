//! Whether a robot is about to hit itself or its cell, with no allocator.
//!
//! A [`Robot`] is a `static` that `standoff robot bake` writes from a URDF. A [`Checker`] answers for
//! it, within a [`Scope`] that says what to check it against. A [`governor`] or a [`monitor`] guards it
//! as it moves.
//!
//! ```
//! use standoff_core::robot::{Checker, Item, Scope, Slot};
//! use standoff_core::{Body, FixedWorld, Pose, Solid};
//! # mod arm { include!("../../tests/data/pendulum_v1.rs"); }
//!
//! let mut cell = FixedWorld::<4>::new();
//! let post = cell.add(Body::new(Solid::sphere(0.1)?, Pose::at([0.0, 0.8, 0.0])?))?;
//! let scope = Scope::itself().and_obstacles(&cell);
//!
//! let mut storage = [Slot::EMPTY; arm::SLOTS];
//! let mut checker = Checker::new(&arm::ROBOT, &mut storage)?;
//! assert_eq!(checker.first_within(&[0.0], 0.01, &scope)?, None);
//! assert_eq!(
//!     checker.first_within(&[1.57], 0.01, &scope)?,
//!     Some([Item::Link(arm::link::ROD), Item::Obstacle(post)]),
//! );
//!
//! // Both ends of this swing are clear, but the post is in between.
//! let swing = checker.check_motion(&[0.0], &[3.0], 0.01, &scope, 100)?;
//! assert!(!swing.is_clear() && swing.clear_until > 0.4);
//! # Ok::<(), standoff_core::Error>(())
//! ```

// Each module builds only on those that are listed before it.
pub(crate) mod model;

mod item;
mod kinematics;

mod margins;

mod scope;

mod shapes;

mod depth;
mod obstacles;
pub(crate) mod speed;

mod pairs;
mod stride;

mod checker;
mod guard;

pub mod governor;
pub mod monitor;
mod motion;
mod near;

mod gradient;

mod least;

#[cfg(feature = "alloc")]
pub(crate) mod batch;

pub use checker::{Checker, Clearance};
pub use item::{Attachment, Item, Mover};
pub use kinematics::Slot;
pub use least::LeastClearance;
pub use margins::Margins;
pub use model::{LinkId, Robot};
pub use motion::{Motion, MotionStatus, Stop};
pub use near::NearPair;
pub use scope::{PosedRobot, Scope};
pub use stride::MOTION_SLOP;
