//! The separation of any two shapes keeps its promises.

#![no_main]

#[path = "../../tests/tests/hostile/probe.rs"]
mod probe;

use libfuzzer_sys::fuzz_target;
use probe::Probe;
use standoff_core::{Pose, Quat, Vec3};

/// A kind, half sizes, a position and a rotation.
type Numbers = (u8, [f32; 3], [f32; 3], [f32; 4]);

fn probe((kind, half, position, rotation): Numbers) -> Option<Probe> {
    let pose = Pose::new(position, Quat::try_from(rotation).ok()?).ok()?;
    Probe::new(kind.into(), Vec3::from(half).abs(), pose)
}

fuzz_target!(|pair: [Numbers; 2]| {
    if let [Some(a), Some(b)] = pair.map(probe) {
        a.check_separation(&b);
    }
});
