//! Counters for benchmarks and tests.

use crate::cast::Want;
use crate::{Filter, Ray, Scene};

/// How many boxes `Scene::cast` tests for `ray`.
pub fn boxes_tested(scene: &Scene, ray: &Ray) -> u32 {
    let count = core::cell::Cell::new(0);
    crate::world::trace(scene, ray, &Filter::default(), Want::Closest, || {
        count.set(count.get() + 1)
    });
    count.get()
}
