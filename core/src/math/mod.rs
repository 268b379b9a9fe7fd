//! Vectors, rotations and poses.
//!
//! Everything here uses only operations that IEEE 754 rounds exactly (add, multiply, divide, square
//! root), never fused, so that every processor gives the same bits.

mod pose;
mod quad;
mod quat;
mod scalar;
mod transform;
mod vec3;

pub use pose::Pose;
pub(crate) use quad::{Numbers, Quad, prefetch};
pub use quat::Quat;
pub use scalar::{MAX_ANGLE, SIN_COS_ERROR, sin_cos};
pub(crate) use scalar::{all_finite, clamp, max, min, power_of_two_below, scramble, sqrt};
pub use transform::Transform;
pub(crate) use transform::combine;
pub use vec3::{Axis, SAFE_SQUARES, Vec3};
