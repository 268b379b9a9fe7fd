//! One interface for bulk work on the scalar, SIMD and GPU paths.
//!
//! The scalar path is here. To change path, change the line that makes the caster or the finder.
//!
//! ```
//! use standoff_core::bulk::{RayCaster, ScalarCaster};
//! use standoff_core::{Body, Mask, Pose, Sensor, Solid, World};
//!
//! let mut world = World::new();
//! world.add(Body::new(Solid::sphere(1.0)?, Pose::at([5.0, 0.0, 0.0])?))?;
//! let mut caster = ScalarCaster::new(&world)?;
//!
//! let camera = Sensor::camera(3, 1, 1.5)?;
//! let mut ranges = [0.0; 3];
//! caster.scan(&camera, Pose::IDENTITY, Mask::ALL, &mut ranges)?;
//! assert_eq!(ranges, [f32::INFINITY, 4.0, f32::INFINITY]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod crossings;
pub(crate) mod error;
pub(crate) mod forest;
pub(crate) mod instance;
pub(crate) mod meshes;
mod pairs;
mod points;
mod rays;
mod scalar;
pub(crate) mod snapshot;
pub(crate) mod surfaces;
mod winding;

pub use error::BulkError;
pub use pairs::{PairFinder, ScalarPairFinder};
pub use rays::RayCaster;
pub use scalar::ScalarCaster;
pub use surfaces::{Crossing, Inside, SurfaceQuery};
