//! The `benches` crate of standoff.
