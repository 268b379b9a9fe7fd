//! What the tests and benchmarks share: seeded inputs and f64 references.

pub mod data;
pub mod layouts;
pub mod reference;
pub mod shapes;

mod rng;

pub use rng::Rng;
