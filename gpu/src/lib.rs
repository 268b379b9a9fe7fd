//! The `gpu` crate of standoff.
