//! What the tests and benchmarks share: seeded inputs and f64 references.

pub mod layouts;
mod rng;

pub use rng::Rng;
