//! A scene as a shaded PNG, in one call.

use standoff_core::bulk::RayCaster;
use standoff_core::{BodyHandle, Mask, Pose, Scene, Sensor, Vec3};

use super::{ScanPainter, Up, overview};
use crate::ImportError;

/// In degrees. A long lens flatters a view of everything; a wide one suits a place that the user chose.
const OVERVIEW_FOV: f32 = 35.0;
const CHOSEN_FOV: f32 = 60.0;

/// Rows are scanned this many at a time, so that the hits of a large picture take little memory.
const BAND: u32 = 64;

/// How to look at a scene.
#[derive(Clone, Copy, Debug)]
pub struct Picture<'p> {
    /// The width and the height, in pixels.
    pub size: [u32; 2],
    /// Where the camera is; `None` to take in everything from above and in front.
    pub at: Option<Vec3>,
    /// What is in the middle of the picture; `None` for the middle of the scene.
    pub look_at: Option<Vec3>,
    /// Which way is up.
    pub up: Up,
    /// The bodies to paint red.
    pub marked: &'p [BodyHandle],
}

impl Picture<'_> {
    /// The bytes of the PNG. `caster` has a snapshot of `scene`.
    pub fn png(&self, scene: &Scene, caster: &mut dyn RayCaster) -> Result<Vec<u8>, ImportError> {
        fn failed(error: impl ToString) -> ImportError {
            ImportError::new(error.to_string())
        }
        let ([width, height], (camera, pose)) = (self.size, self.camera(scene)?);
        let mut painter =
            ScanPainter::new(scene, &camera, pose, Mask::ALL, self.up).marking(self.marked);
        let (mut pixels, mut file) = (Vec::new(), Vec::new());
        for top in (0..height).step_by(BAND as usize) {
            let band = camera.rows(top..height.min(top + BAND))?;
            let mut hits = vec![None; band.ray_count()];
            caster.scan_hits(&band, pose, Mask::ALL, &mut hits).map_err(failed)?;
            let to_sun: Vec<_> =
                hits.iter().flatten().filter_map(|hit| painter.sun_ray(hit)).collect();
            let mut blocked = vec![false; to_sun.len()];
            caster.any_hit(&to_sun, Mask::ALL, &mut blocked).map_err(failed)?;
            let mut blocked = blocked.into_iter();
            for row in hits.chunks(width as usize) {
                painter.paint_row(row, &mut blocked, &mut pixels);
            }
        }
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().map_err(failed)?;
        writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(failed)?;
        Ok(file)
    }

    fn camera(&self, scene: &Scene) -> Result<(Sensor<'static>, Pose), ImportError> {
        let [width, height] = self.size;
        let angle = if self.at.is_some() { CHOSEN_FOV } else { OVERVIEW_FOV }.to_radians();
        let (camera, slope) = (Sensor::camera(width, height, angle)?, (0.5 * angle).tan());
        let whole = overview(scene, self.up, [slope, slope * height as f32 / width as f32])?;
        if self.at.is_none() && self.look_at.is_none() {
            return Ok((camera, whole));
        }
        let at = self.at.unwrap_or(whole.position());
        let middle = scene.aabb().map(|aabb| aabb.center()).filter(|&middle| middle != at);
        let forward = self.look_at.or(middle).map_or(Vec3::X, |target| target - at);
        Ok((camera, Pose::new(at, self.up.looking(forward)?)?))
    }
}
