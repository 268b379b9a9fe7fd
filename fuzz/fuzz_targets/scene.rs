//! Any text is refused, or is a scene that can be queried, written and read back.

#![no_main]

use libfuzzer_sys::fuzz_target;
use standoff_core::{Mask, Ray};
use standoff_import::SceneReader;

fuzz_target!(|json: &str| {
    // The key `file`, plain or escaped, would let the fuzzer open any file on the machine.
    if json.contains("file") || json.contains("\\u") {
        return;
    }
    let Ok(scene) = SceneReader::new(".").scene(json) else { return };
    let ray = Ray::new([-9.0, 0.1, 0.2], [1.0, 0.0, 0.0], f32::INFINITY).unwrap();
    let hit = scene.world().cast(&ray, Mask::ALL);
    assert!(hit.is_none_or(|hit| hit.distance >= 0.0 && hit.normal.is_finite()), "{hit:?}");

    let mut written = Vec::new();
    scene.write(&mut written).unwrap();
    let again = SceneReader::new(".").scene(str::from_utf8(&written).unwrap()).unwrap();
    assert_eq!(again.world().len(), scene.world().len());
});
