//! What the types promise with any set of features.

use standoff_core::robot::{Attachment, Checker, Robot, Scope};
use standoff_core::{Body, Error, FixedWorld, Posed, Scene, Sensor, Shape, Solver, bsp};

const fn shared<T: Send + Sync + ?Sized>() {}

const _: () = {
    shared::<(Shape, Posed, Body, FixedWorld<1>, Sensor, Solver, Error, bsp::FixedBsp<1>)>();
    shared::<(Robot, Checker, Scope, Attachment)>();
    shared::<Scene>();
    #[cfg(feature = "alloc")]
    shared::<(standoff_core::World, standoff_core::bulk::ScalarCaster, bsp::Bsp)>();
};

/// A destructor that came with `alloc` would break the `const fn`s of crates that do not ask for it.
#[test]
fn a_shape_has_a_destructor_with_or_without_alloc() {
    assert!(std::mem::needs_drop::<Shape>());
}
