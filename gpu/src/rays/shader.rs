//! The ray shader's source, with the numbers that it shares with the host.

use std::fmt::Write;

use standoff_core::internal::{MAX_DEPTH, PROBE_DIRECTIONS, ROUNDING, TreeId};

use super::instance::KINDS;
use super::nodes::{INSTANCE, NONE, TRIANGLE, WIDTH};
use super::records::{DeviceHit, Results};
use super::source::Input;

/// The invocations of a workgroup.
pub(super) const GROUP: u32 = 64;

/// All but one child wait at each level of both trees, and so do a second root and the way out of
/// the mesh.
pub(super) const DEEP_STACK: usize = 2 * MAX_DEPTH * (WIDTH - 1) + 2;

/// The whole WGSL module.
pub fn source() -> String {
    let numbers = [
        ("GROUP", GROUP),
        ("DEEP_STACK", DEEP_STACK as u32),
        ("NONE", NONE),
        ("INSIDE", DeviceHit::INSIDE),
        ("INSTANCE", INSTANCE),
        ("TRIANGLE", TRIANGLE),
        ("SHARED_TREE", TreeId::SHARED.0),
        ("FIRST_ENVIRONMENT_TREE", TreeId::FIRST_ENVIRONMENT.0),
        ("HITS", Results::Hits as u32),
        ("BLOCKED", Results::Blocked as u32),
        ("RAW_RAYS", Input::RawRays as u32),
        ("PARALLEL", Input::Parallel as u32),
        ("DEPTH_CAMERA", Input::DepthCamera as u32),
        ("PROBE_COUNT", PROBE_DIRECTIONS.len() as u32),
    ];
    let probes = PROBE_DIRECTIONS.map(|it| format!("vec3f({}, {}, {})", it.x, it.y, it.z));
    let mut source = format!(
        "const ROUNDING = {ROUNDING:e}f;\nconst PROBE_DIRECTIONS = array({});\n",
        probes.join(", ")
    );
    for (name, number) in KINDS.iter().map(|&(kind, name)| (name, kind as u32)).chain(numbers) {
        writeln!(source, "const {name} = {number}u;").expect("a string takes any text");
    }
    source.extend([
        include_str!("ray.wgsl"),
        include_str!("triangle.wgsl"),
        include_str!("solids.wgsl"),
        include_str!("stack.wgsl"),
        include_str!("walk.wgsl"),
        include_str!("grids.wgsl"),
        include_str!("input.wgsl"),
        include_str!("cast.wgsl"),
    ]);
    source
}
