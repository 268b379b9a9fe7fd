//! Any bytes are refused, or are a mesh that keeps the promises of `MeshData`, whole or split.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use standoff_import::{SceneReader, read_mesh};
use tempfile::TempDir;

const ENDINGS: [&str; 5] = ["obj", "stl", "ply", "dae", "gltf"];

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

fuzz_target!(|bytes: &[u8]| {
    // The key `uri`, plain or escaped, would let the fuzzer open any file on the machine. A GLB
    // file, which is read under either ending, holds its buffer itself.
    let has = |text: &[u8]| bytes.windows(text.len()).any(|window| window == text);
    let may_name_a_file = has(b"uri") || has(b"u\0r\0i") || has(b"\\u") || has(b"\\\0u");
    for ending in ENDINGS.into_iter().filter(|&ending| ending != "gltf" || !may_name_a_file) {
        let path = FOLDER.path().join("mesh").with_extension(ending);
        std::fs::write(&path, bytes).unwrap();
        let Ok(mesh) = read_mesh(&path) else { continue };
        assert!(!mesh.triangles().is_empty());
        assert!(mesh.vertices().iter().all(|vertex| vertex.is_finite()));
        let mut used = vec![false; mesh.vertices().len()];
        mesh.triangles().as_flattened().iter().for_each(|&index| used[index as usize] = true);
        assert!(!used.contains(&false));
        if let Ok(scene) = SceneReader::new("").splitting().read(&path) {
            assert!(!scene.world().is_empty());
        }
    }
});
