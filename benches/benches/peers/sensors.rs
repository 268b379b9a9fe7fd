//! Many small cameras, as learning runs them.

use standoff_benches::{Stage, race};
use standoff_core::bulk::RayCaster;
use standoff_core::{Mask, Sensor};
use standoff_simd::SimdCaster;
use standoff_tests::shapes::world_of;

use crate::rays::{BUILDERS, MISS};
use crate::{Unit, check_distances, row};

/// The peers are given their rays ready made, and standoff makes its own from the poses.
pub fn rows() {
    for stage in Stage::for_works(&["4,096 cameras"]) {
        let (work, world) =
            (format!("{}, 4,096 cameras", stage.name), world_of(stage.mesh.clone()));
        let (camera, views) = (Sensor::camera(16, 8, 1.2).unwrap(), stage.views(4096));
        let rays: Vec<_> = views.iter().flat_map(|view| camera.view_rays(view)).collect();
        let (mut ours, mut ranges) = (SimdCaster::new(&world).unwrap(), vec![0.0; rays.len()]);
        let tolerance = 2e-4 * world.aabb().unwrap().half_extents().length();
        for peer in BUILDERS.iter().skip(1).flat_map(|(_, build)| build(&stage.mesh)) {
            let mut answers = vec![MISS; rays.len()];
            let times =
                race(&mut [&mut || peer.closest(&rays, Some(16), &mut answers), &mut || {
                    ours.scan_views(&camera, &views, Mask::ALL, &mut ranges).unwrap()
                }]);
            let theirs: Vec<_> = answers.iter().map(|answer| answer.0).collect();
            check_distances(&work, peer.name(), &theirs, &ranges, tolerance);
            row(&work, peer.name(), Unit::Rays(rays.len()), times[0], times[1]);
        }
    }
}
