//! Bulk rays and pair culling for standoff, in WGSL on any [`wgpu`] device.
//!
//! A lost device, a lack of memory or unfinished work is an error, never a miss or a lost pair.
//!
//! ```no_run
//! use standoff_core::bulk::PairFinder;
//! use standoff_core::{Aabb, Pair, Proxy};
//! use standoff_gpu::{Gpu, GpuPairFinder};
//!
//! let cube = |x| Aabb::new([x, 0.0, 0.0], [x + 1.0, 1.0, 1.0]).map(Proxy::from);
//! let mut pairs = Vec::new();
//! GpuPairFinder::new(&Gpu::new()?)?.pairs(&[cube(0.0)?, cube(5.0)?, cube(1.0)?], &mut pairs)?;
//! assert_eq!(pairs, [Pair { a: 0, b: 2 }]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
// Proving that wgpu's handles are `Send` takes more steps than the default allows.
#![recursion_limit = "256"]

pub mod interop;

mod buffer;
mod device;
mod error;
mod job;
mod pairs;
mod poller;
mod program;
mod rays;

pub use device::Gpu;
pub use pairs::GpuPairFinder;
pub use rays::GpuCaster;
pub use wgpu;

/// The WGSL modules, for the tests and the benchmark that compile them for other devices.
#[doc(hidden)]
pub mod shaders {
    pub use crate::pairs::sources as pairs;
    pub use crate::rays::shader::source as rays;
}
