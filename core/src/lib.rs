//! Collision and ray queries with no heap and no false "clear".

#![no_std]
#![deny(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod bsp;
#[cfg(feature = "alloc")]
pub mod bulk;

mod error;
mod layers;
mod math;
mod proxy;
mod volume;

pub use error::Error;
pub use layers::{Layers, Mask};
pub use math::{Axis, MAX_ANGLE, Pose, Quat, SIN_COS_ERROR, Vec3, sin_cos};
pub use proxy::{Pair, Proxy, pair_count};
pub use volume::{
    Aabb, AxisGap, Capsule, Interval, Obb, ObbGap, Ray, RaySpan, Segment, Sphere, Triangle,
};
