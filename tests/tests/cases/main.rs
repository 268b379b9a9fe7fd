//! The reference cases, computed apart from standoff.

mod rays;
mod separation;
