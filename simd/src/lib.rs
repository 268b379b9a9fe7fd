//! standoff on SIMD: four-wide kernels, and bulk rays, pairs and robot poses on every core.
//!
//! | feature | adds |
//! |---|---|
//! | none (`no_std`) | [`Ray4`], [`Aabb4`], [`Sphere4`] and [`slices`], which equal `standoff-core` bit for bit |
//! | `alloc` | `SimdCaster`, `SimdPairFinder`, `SimdChecker`, `contacts` and `link_poses` |
//! | `std` (default) | threads from the current `rayon` pool, and eight lanes where the CPU has AVX2 |
//!
//! ```
//! use standoff_core::{Aabb, Ray};
//! use standoff_simd::{Aabb4, Ray4};
//!
//! let cube = |x: f32, y: f32| Aabb::new([x, y, -1.0], [x + 2.0, y + 2.0, 1.0]);
//! let boxes = Aabb4::new([cube(2.0, -1.0)?, cube(2.0, 5.0)?, cube(8.0, -1.0)?, cube(-9.0, -1.0)?]);
//! let ray = Ray::new([0.0; 3], [1.0, 0.0, 0.0], 100.0)?;
//!
//! let spans = Ray4::splat(&ray).aabb_spans(&boxes);
//! assert_eq!(spans.hits().to_array(), [true, false, true, false]);
//! assert_eq!(spans.entries()[2], 8.0);
//! # Ok::<(), standoff_core::Error>(())
//! ```

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod slices;

mod kernels;
// Without bulk work, only the arithmetic of the four-wide type is used.
#[cfg_attr(not(feature = "alloc"), allow(dead_code))]
mod lanes;
#[cfg(feature = "alloc")]
mod pairs;
#[cfg(feature = "alloc")]
mod rays;
#[cfg(feature = "alloc")]
mod robot;
#[cfg(feature = "alloc")]
mod threads;

pub use kernels::{Aabb4, Bool4, Ray4, RaySpan4, Sphere4};
#[cfg(feature = "alloc")]
pub use pairs::{SimdPairFinder, contacts, pairs};
#[cfg(feature = "alloc")]
pub use rays::SimdCaster;
#[cfg(feature = "alloc")]
pub use robot::{End, PlanError, Search, SimdChecker, link_poses};
