//! One interface for bulk work on the scalar, SIMD and GPU paths.

mod error;
mod pairs;

pub use error::BulkError;
pub use pairs::PairFinder;
