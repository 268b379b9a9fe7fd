//! What the tests and benchmarks share: seeded inputs and f64 references.

pub mod data;
pub mod layouts;
pub mod maps;
pub mod reference;
pub mod shapes;

mod rng;

pub use rng::Rng;

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/queries.md")]
#[doc = include_str!("../../docs/bulk.md")]
#[doc = include_str!("../../docs/simulation.md")]
#[doc = include_str!("../../docs/maps.md")]
#[doc = include_str!("../../docs/robots.md")]
#[doc = include_str!("../../docs/planning.md")]
#[doc = include_str!("../../docs/firmware.md")]
struct Manual;
