//! Colours and shading.

use standoff_core::{Hit, Mask, Pose, Scene, Sensor, Vec3};

use super::Up;

/// Where there is nothing.
pub const BACKGROUND: [u8; 3] = [250, 250, 252];

/// The first body is often the floor or a robot's base, so it alone is grey.
const FIRST_BODY: [u8; 3] = [214, 220, 229];
const BODIES: [[u8; 3]; 11] = [
    [240, 101, 88],
    [232, 176, 104],
    [255, 146, 61],
    [72, 146, 240],
    [238, 122, 178],
    [52, 190, 180],
    [255, 214, 84],
    [132, 200, 96],
    [160, 122, 236],
    [192, 142, 108],
    [110, 196, 240],
];

/// From near to far.
const RANGES: [[u8; 3]; 5] =
    [[255, 232, 170], [255, 178, 112], [236, 128, 128], [160, 122, 204], [92, 128, 208]];

/// The colour of a body, by its index.
pub fn body_color(index: usize) -> Vec3 {
    color(index.checked_sub(1).map_or(FIRST_BODY, |index| BODIES[index % BODIES.len()]))
}

fn color(bytes: [u8; 3]) -> Vec3 {
    bytes.map(f32::from).into()
}

/// A soft sky, and a sun over the viewer's left shoulder.
#[derive(Clone, Copy, Debug)]
pub struct Light {
    up: Vec3,
    sun: Vec3,
}

impl Light {
    /// The light for a viewer at `pose`.
    pub fn new(pose: Pose, up: Up) -> Self {
        let ([forward, left, _], up) = (pose.rotation().axes(), up.vector());
        Self { up, sun: (up + 0.8 * left - 0.6 * forward).try_normalize().unwrap_or(up) }
    }

    /// A surface's colour, given the unit normal on the side that is seen.
    pub fn shade(&self, base: Vec3, normal: Vec3) -> [u8; 3] {
        let sky = 0.5 + 0.5 * normal.dot(self.up);
        // Wrapped round, so that faces turned from the sun still differ.
        let sun = (0.5 + 0.5 * normal.dot(self.sun)).powi(2);
        (base * (0.42 + 0.14 * sky + 0.48 * sun)).to_array().map(|channel| channel as u8)
    }
}

/// The span of ranges is judged from this many pixels each way, less the extreme twentieths.
const SAMPLES: u32 = 40;

/// An outline is drawn where the step to a neighbouring pixel leaves either surface at an
/// angle with more than this sine, and it keeps this share of the colour.
const OUTLINE_SINE: f32 = 0.3;
const OUTLINE_SHADE: f32 = 0.6;

/// Paints a scan row by row: a scene of several bodies by body, and a single one by range.
#[derive(Clone, Debug)]
pub struct ScanPainter {
    light: Light,
    /// The logarithms of the ranges at the ends of the colour scale.
    scale: Option<(f32, f32)>,
    above: Vec<Option<Hit>>,
}

impl ScanPainter {
    /// A painter whose light and colour scale suit the view from `pose`.
    pub fn new(scene: &Scene, sensor: &Sensor, pose: Pose, mask: Mask, up: Up) -> Self {
        let scale = || {
            let range = |cell: u32| {
                let (column, row) =
                    (cell % SAMPLES * sensor.width(), cell / SAMPLES * sensor.height());
                let ray = sensor.ray(pose, column / SAMPLES, row / SAMPLES).ok()?;
                Some(scene.cast(&ray, mask)?.distance.ln()).filter(|range| range.is_finite())
            };
            let mut ranges: Vec<f32> = (0..SAMPLES * SAMPLES).filter_map(range).collect();
            ranges.sort_by(f32::total_cmp);
            let spare = ranges.len() / 20;
            Some((*ranges.get(spare)?, *ranges.iter().nth_back(spare)?))
        };
        let scale = if scene.bodies().nth(1).is_none() { scale() } else { None };
        Self { light: Light::new(pose, up), scale, above: Vec::new() }
    }

    /// Appends the red, green and blue of the next row to `pixels`.
    pub fn paint_row(&mut self, row: &[Option<Hit>], pixels: &mut Vec<u8>) {
        for (column, hit) in row.iter().enumerate() {
            let Some(hit) = hit else {
                pixels.extend(BACKGROUND);
                continue;
            };
            let neighbours = [row.get(column + 1), self.above.get(column)];
            let outlined =
                neighbours.into_iter().flatten().flatten().any(|other| is_step(hit, other));
            let base = self.base_color(hit) * if outlined { OUTLINE_SHADE } else { 1.0 };
            pixels.extend(self.light.shade(base, hit.normal));
        }
        row.clone_into(&mut self.above);
    }

    fn base_color(&self, hit: &Hit) -> Vec3 {
        let Some((near, far)) = self.scale else { return body_color(hit.body.index()) };
        let share = ((hit.distance.ln() - near) / (far - near).max(f32::EPSILON)).clamp(0.0, 1.0);
        let along = share * (RANGES.len() - 1) as f32;
        let low = (along as usize).min(RANGES.len() - 2);
        color(RANGES[low]) + (color(RANGES[low + 1]) - color(RANGES[low])) * (along - low as f32)
    }
}

fn is_step(a: &Hit, b: &Hit) -> bool {
    let step = b.point - a.point;
    step.dot(a.normal).abs().max(step.dot(b.normal).abs()) > OUTLINE_SINE * step.length()
}
