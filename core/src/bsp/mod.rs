//! Polygons in exact painter's order, for a display with no depth buffer.
//!
//! A binary space partition (Fuchs, Kedem and Naylor, "On Visible Surface Generation by A Priori
//! Tree Structures", 1980) is built once, splitting polygons where needed, and then gives their
//! order from any eye. [`FixedBsp`] needs no allocator; `Bsp`, with the feature `alloc`, grows.
//!
//! ```
//! use standoff_core::bsp::{Affine, FixedBsp, Polygon};
//!
//! // Two triangles that pass through each other.
//! let floor = [[-1.0, -1.0, 0.0], [2.0, -1.0, 0.0], [0.0, 2.0, 0.0]];
//! let sail = [[0.0, -1.0, -1.0], [0.0, 1.0, -1.0], [0.0, 0.0, 2.0]];
//! let mut tree = FixedBsp::<4>::new();
//! tree.build([
//!     Polygon::new(0, floor, &Affine::IDENTITY)?,
//!     Polygon::new(1, sail, &Affine::IDENTITY)?,
//! ])?;
//! let painted = tree.back_to_front([5.0, 0.0, 5.0]).flatten();
//! assert!(painted.map(|polygon| polygon.id()).eq([1, 0, 1]));
//! # Ok::<(), standoff_core::Error>(())
//! ```

mod affine;
mod build;
mod plane;
mod polygon;
mod splitter;
mod storage;
mod tree;
mod walk;

pub use affine::Affine;
pub use plane::{Side, Thickness};
pub use polygon::{Pieces, Polygon};
pub use storage::{Fixed, Storage};
#[cfg(feature = "alloc")]
pub use storage::{Growable, MAX_POLYGONS};
#[cfg(feature = "alloc")]
pub use tree::Bsp;
pub use tree::{BspIn, Counts, FixedBsp};
pub use walk::{Group, Groups};
