//! The `simd` crate of standoff.
