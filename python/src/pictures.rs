//! Scenes as PNG and glTF.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use standoff_core::{Body, Mask};
use standoff_import::SceneFile;
use standoff_import::view::{Picture, Up, glb};
use standoff_simd::SimdCaster;

use crate::arrays::{In, Rows, failed, refused};
use crate::scene::{Scene, admits, environment};
use crate::threads::abandonable;

/// The size in pixels, where the camera is, and what it looks at.
type Camera = ([u32; 2], Option<[f32; 3]>, Option<[f32; 3]>);

/// Each scene comes with the bodies to mark, and its mask. Without a camera, the result is binary glTF.
#[pyfunction]
pub fn draw<'py>(
    py: Python<'py>,
    scenes: Vec<(PyRef<Scene>, Vec<usize>, u32)>,
    own: In<i64>,
    y_is_up: bool,
    camera: Option<Camera>,
) -> PyResult<Bound<'py, PyBytes>> {
    let own = environment(&Rows::new("environment", &own)?, 0)?;
    let (mut all, mut marked) = (SceneFile::new(), Vec::new());
    for (scene, marks, mask) in &scenes {
        let bodies = scene.bodies(py);
        for (handle, body) in bodies.world.bodies() {
            if admits(Mask::from_bits(*mask), own, body) {
                let shown = Body::new(body.shape().clone(), body.pose());
                let shown = all.add(bodies.name(handle.index()), shown).map_err(refused)?;
                marked.extend(marks.contains(&handle.index()).then_some(shown));
            }
        }
    }
    let up = if y_is_up { Up::Y } else { Up::Z };
    let bytes = abandonable(py, move || {
        let Some((size, at, look_at)) = camera else {
            return glb(&all, &marked, up).map_err(refused);
        };
        let [at, look_at] = [at, look_at].map(|point| point.map(Into::into));
        let mut caster = SimdCaster::new(all.world()).map_err(failed)?;
        Picture { size, at, look_at, up, marked: &marked }
            .png(all.world(), &mut caster)
            .map_err(refused)
    })??;
    Ok(PyBytes::new(py, &bytes))
}
