//! Collision and ray queries with no heap and no false "clear".
//!
//! - Every query works with no allocator, has no recursion, ends, and cannot panic.
//! - A [`Separation`] has bounds that hold the true value, rounding included. A yes/no test that
//!   cannot prove a gap says "touching".
//! - No ray slips between triangles that share an edge or a corner.
//! - The results are the same bits on x86-64, AArch64 and Cortex-M.
//!
//! ```
//! use standoff_core::{Body, FixedWorld, Mask, Pose, Shape, Solid};
//!
//! let ball = Shape::from(Solid::sphere(0.5)?);
//! let crate_ = Shape::from(Solid::cuboid([1.0, 1.0, 1.0])?);
//! let found = crate_.at(Pose::IDENTITY).separation(&ball.at(Pose::at([2.0, 0.0, 0.0])?));
//! assert!(found.lower <= 0.5 && 0.5 <= found.upper);
//!
//! let mut world = FixedWorld::<8>::new();
//! world.add(Body::new(crate_, Pose::IDENTITY).with_id(7))?;
//! let hit = world.line_pick([0.0, 0.0, 5.0], [0.0, 0.0, -10.0], Mask::ALL)?.unwrap();
//! assert_eq!((hit.id, hit.distance), (7, 4.0));
//! # Ok::<(), standoff_core::Error>(())
//! ```
//!
//! | to | start at |
//! |---|---|
//! | test two bounding volumes | [`Sphere`], [`Aabb`], [`Capsule`], [`Obb`], [`Ray`] |
//! | query one or two shapes | [`Shape::at`], then [`Posed`] |
//! | query many bodies | [`FixedWorld`] or `World`, then [`Scene`] |
//! | map what sensors see, or stand on terrain | [`VoxelMap`], [`HeightField`] |
//! | check a robot | [`robot`] |
//! | query a robot or a scene in flash | [`model`] |
//! | cast or pair in bulk | `bulk` |
//! | draw with no depth buffer | [`bsp`] |
//!
//! # Conventions
//!
//! Axes are right-handed, lengths are in any one unit, and angles are in radians. Quaternions are
//! `x, y, z, w`. Round solids stand along local Y. Sensors look along +X with +Z up. Constructors refuse
//! what is not geometry, so queries need not.
//!
//! # Features
//!
//! | feature | adds |
//! |---|---|
//! | `alloc` | `World`, owned meshes and compounds, building hulls, and `bulk` |
//! | `defmt` | `defmt::Format` for plain values and errors |
//! | `mint` | conversions for [`Vec3`] and [`Quat`] |
//! | `serde` | both ways for poses, volumes, rays and solids; reading goes through the constructors |
//! | `threads` | a large owned mesh builds its tree, the same one, on the current `rayon` pool; needs `std` |
//!
//! A feature only adds, but with `alloc` a `no_std` program needs a global allocator to link. Of other
//! crates' traits, `bytemuck::Pod` is implemented for [`Vec3`] and [`Pair`], whose layouts are fixed.
//! Every type is `Send` and `Sync` but [`Filter`], which may borrow any closure.

// Where `inline` depends on `target_os = "none"`, it keeps firmware images small. Without the
// `inline(never)`s alone, the example's images are a tenth larger and no faster.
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
pub mod model;
pub mod robot;

mod broad_phase;
mod budget;
mod bvh;
mod cast;
mod digest;
mod error;
mod grid;
mod interop;
mod layers;
mod mapping;
mod math;
mod proxy;
mod sensor;
mod separation;
mod shape;
mod sweep;
mod volume;
mod world;

pub use broad_phase::{find_pairs, find_pairs_between};
pub use budget::Budget;
pub use bvh::Node;
pub use cast::RayHit;
pub use error::Error;
pub use grid::{HeightField, Voxels};
pub use layers::{Layers, Mask};
pub use mapping::{Occupancy, Occupant, Readings, Sensing, Space, VoxelMap};
pub use math::{Axis, MAX_ANGLE, Pose, Quat, SIN_COS_ERROR, Vec3, sin_cos};
pub use proxy::{Pair, Proxy, pair_count};
pub use sensor::{Sensor, View};
pub use separation::{ClosestPoint, Separation, Solver};
pub use shape::{
    BakedCompound, Cloud, Compound, Hull, HullTree, MassProperties, Mesh, Part, PartId, Posed,
    Shape, Solid, SolidKind, Support,
};
pub use sweep::{Impact, SWEEP_SLOP};
pub use volume::{
    Aabb, AxisGap, Capsule, Interval, Obb, ObbGap, Ray, RaySpan, Segment, Sphere, Triangle,
};
pub use world::{
    BakedScene, Body, BodyHandle, BodyResult, Contact, Environment, Filter, Fixed, FixedWorld, Hit,
    SHORTEST_PICK, Scene, Storage, WorldIn,
};
#[cfg(feature = "alloc")]
pub use world::{Growable, World};
