//! Binary trees of boxes: one built once for the pieces of a shape, one kept up to date for moving
//! bodies.

mod build;
mod cluster;
pub(crate) mod dynamic;
mod nearest;
mod node;
#[cfg(feature = "alloc")]
mod plan;
#[cfg(feature = "alloc")]
mod refit;
#[cfg(feature = "alloc")]
mod runs;
mod search;
#[cfg(feature = "threads")]
mod threads;
mod tree;
#[cfg(feature = "alloc")]
pub(crate) mod wide;

pub use build::build;
#[cfg(feature = "alloc")]
pub use build::build_owned;
pub(crate) use cluster::{cluster, cluster_nodes_needed};
pub(crate) use nearest::{NEAREST_AT_ONCE, Nearer};
#[cfg(feature = "alloc")]
pub(crate) use node::LONGEST_RUN;
pub use node::{MAX_DEPTH, MAX_ITEMS, Node, children};
#[cfg(feature = "alloc")]
pub use refit::Corners;
#[cfg(feature = "alloc")]
pub(crate) use runs::{gather_runs, gathered_len, split_runs};
pub use search::STEEPEST;
pub(crate) use search::{Branches, MISS, RayProbe, overlap_cost, search};
#[cfg(feature = "threads")]
pub(crate) use threads::build_on_threads;
pub(crate) use tree::Tree;
#[cfg(feature = "alloc")]
pub(crate) use {node::from_leaves, node::subtree, refit::refitted};
