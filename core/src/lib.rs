//! Collision and ray queries with no heap and no false "clear".

#![no_std]
#![deny(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod baked;
pub mod bsp;
#[cfg(feature = "alloc")]
pub mod bulk;

#[doc(hidden)]
pub mod internal;
pub mod robot;

mod broad_phase;
mod bvh;
mod cast;
mod error;
mod layers;
mod math;
mod proxy;
mod sensor;
mod separation;
mod shape;
mod sweep;
mod volume;
mod world;

pub use broad_phase::{find_pairs, find_pairs_between};
pub use bvh::Node;
pub use cast::RayHit;
pub use error::Error;
pub use layers::{Layers, Mask};
pub use math::{Axis, MAX_ANGLE, Pose, Quat, SIN_COS_ERROR, Vec3, sin_cos};
pub use proxy::{Pair, Proxy, pair_count};
pub use sensor::Sensor;
pub use separation::{ClosestPoint, Separation, Solver};
pub use shape::{
    Compound, Hull, MassProperties, Mesh, Part, Posed, Shape, Solid, SolidKind, Support,
};
pub use sweep::{Impact, SWEEP_SLOP};
pub use volume::{
    Aabb, AxisGap, Capsule, Interval, Obb, ObbGap, Ray, RaySpan, Segment, Sphere, Triangle,
};
pub use world::{
    Body, BodyHandle, BodyResult, Contact, Filter, Fixed, FixedWorld, Hit, SHORTEST_PICK, Scene,
    Storage, WorldIn,
};
#[cfg(feature = "alloc")]
pub use world::{Growable, World};
