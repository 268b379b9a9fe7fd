//! Colours and shading.

use standoff_core::bsp::Polygon;
use standoff_core::{BodyHandle, Hit, Mask, Pose, Ray, Scene, Sensor, Vec3};

use super::{Face, Up};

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
    [[255, 226, 160], [255, 184, 116], [246, 146, 134], [184, 156, 220], [130, 170, 232]];

/// The colour of a body, by its index.
fn body_color(index: usize) -> Vec3 {
    color(index.checked_sub(1).map_or(FIRST_BODY, |index| BODIES[index % BODIES.len()]))
}

/// The colour of a body, in a picture that may mark some. Those are red, and the rest are then pale.
pub(super) fn marked_color(body: BodyHandle, marked: &[BodyHandle]) -> Vec3 {
    const MARK: [u8; 3] = [232, 40, 32];
    const PALENESS: f32 = 0.8;
    let own = body_color(body.index());
    match marked {
        [] => own,
        _ if marked.contains(&body) => color(MARK),
        _ => own + (color(FIRST_BODY) - own) * PALENESS,
    }
}

/// The colour of a range, given the logarithms of those at the ends of the scale.
fn range_color(range: f32, (near, far): (f32, f32)) -> Vec3 {
    let share = ((range.ln() - near) / (far - near).max(f32::EPSILON)).clamp(0.0, 1.0);
    let along = share * (RANGES.len() - 1) as f32;
    let low = (along as usize).min(RANGES.len() - 2);
    color(RANGES[low]) + (color(RANGES[low + 1]) - color(RANGES[low])) * (along - low as f32)
}

/// Half the diagonal of the scene's box, if `eye` is within that.
fn size_around(scene: &Scene, eye: Vec3) -> Option<f32> {
    let around = scene.aabb().filter(|aabb| aabb.closest_point(eye) == eye);
    around.map(|aabb| aabb.half_extents().length())
}

fn color(bytes: [u8; 3]) -> Vec3 {
    bytes.map(f32::from).into()
}

/// A soft sky, and a sun over the viewer's left shoulder.
#[derive(Clone, Copy, Debug)]
struct Light {
    up: Vec3,
    sun: Vec3,
}

impl Light {
    /// The light for a viewer at `pose`.
    fn new(pose: Pose, up: Up) -> Self {
        let ([forward, left, _], up) = (pose.rotation().axes(), up.vector());
        Self { up, sun: (1.2 * up + 0.9 * left - 0.3 * forward).try_normalize().unwrap_or(up) }
    }

    /// A surface's colour, given the unit normal on the side that is seen.
    fn shade(&self, base: Vec3, normal: Vec3, shadowed: bool) -> [u8; 3] {
        let sky = 0.5 + 0.5 * normal.dot(self.up);
        // Wrapped round, so that faces turned from the sun still differ.
        let glow = 0.5 + 0.5 * normal.dot(self.sun);
        let direct = if shadowed { 0.0 } else { normal.dot(self.sun).max(0.0) };
        (base * (0.52 + 0.1 * sky + 0.2 * glow + 0.26 * direct))
            .to_array()
            .map(|channel| channel as u8)
    }
}

/// Within a mesh, the colour scale starts at this share of its size.
const NEAREST_SHARE: f32 = 0.1;

/// Paints a drawing's polygons by body. From within a single mesh it paints them by the distance of
/// their planes, which tells parallel faces apart and gives all pieces of a face one colour.
#[derive(Clone, Copy, Debug)]
pub struct FacePainter {
    light: Light,
    eye: Vec3,
    scale: Option<(f32, f32)>,
}

impl FacePainter {
    /// A painter for the view from `pose`.
    pub fn new(scene: &Scene, pose: Pose, up: Up) -> Self {
        let size = size_around(scene, pose.position()).filter(|_| scene.bodies().nth(1).is_none());
        let scale = size.map(|size| ((NEAREST_SHARE * size).ln(), size.ln()));
        Self { light: Light::new(pose, up), eye: pose.position(), scale }
    }

    /// The colour of one of a face's polygons, unless it is on the hidden side of a solid.
    pub fn paint(&self, polygon: &Polygon, face: Face) -> Option<[u8; 3]> {
        let height = polygon.normal().dot(self.eye - polygon.barycenter());
        let base = self
            .scale
            .map_or(body_color(face.body.index()), |scale| range_color(height.abs(), scale));
        (height > 0.0 || face.two_sided)
            .then(|| self.light.shade(base, polygon.normal() * height.signum(), false))
    }
}

/// The span of ranges is judged from this many pixels each way, less the extreme twentieths.
const SAMPLES: u32 = 40;

/// An outline is drawn where the step to a neighbouring pixel leaves either surface at an
/// angle with more than this sine, and it keeps this share of the colour.
const OUTLINE_SINE: f32 = 0.3;
const OUTLINE_SHADE: f32 = 0.6;

/// A ray to the sun starts off the surface by this share of the hit's distance and coordinates,
/// which is well above their rounding.
const SHADOW_LIFT: f32 = 2e-5;

/// Paints a scan row by row: a scene of several bodies by body, and a single one by range.
#[derive(Clone, Debug)]
pub struct ScanPainter {
    light: Light,
    /// The logarithms of the ranges at the ends of the colour scale.
    scale: Option<(f32, f32)>,
    /// Only a view from outside has shadows: a room would be all shadow.
    shadows: bool,
    above: Vec<Option<Hit>>,
    marked: Vec<BodyHandle>,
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
        let shadows = size_around(scene, pose.position()).is_none();
        Self { light: Light::new(pose, up), scale, shadows, above: Vec::new(), marked: Vec::new() }
    }

    /// Paints these bodies red, and the others pale.
    pub fn marking(self, marked: &[BodyHandle]) -> Self {
        Self { marked: marked.to_vec(), scale: self.scale.filter(|_| marked.is_empty()), ..self }
    }

    /// The ray that tells whether a hit is in shadow, if that matters.
    pub fn sun_ray(&self, hit: &Hit) -> Option<Ray> {
        let lift = SHADOW_LIFT * (hit.distance + hit.point.abs().max_element());
        let sunward = self.shadows && hit.normal.dot(self.light.sun) > 0.0;
        sunward.then(|| Ray::new(hit.point + hit.normal * lift, self.light.sun, f32::MAX).ok())?
    }

    /// Appends the red, green and blue of the next row to `pixels`. `blocked` has the answer for
    /// each [`sun_ray`](Self::sun_ray) in turn.
    pub fn paint_row(
        &mut self,
        row: &[Option<Hit>],
        blocked: &mut impl Iterator<Item = bool>,
        pixels: &mut Vec<u8>,
    ) {
        for (column, hit) in row.iter().enumerate() {
            let Some(hit) = hit else {
                pixels.extend(BACKGROUND);
                continue;
            };
            let neighbours = [row.get(column + 1), self.above.get(column)];
            let outlined =
                neighbours.into_iter().flatten().flatten().any(|other| is_step(hit, other));
            let base = self.scale.map_or(marked_color(hit.body, &self.marked), |scale| {
                range_color(hit.distance, scale)
            }) * if outlined { OUTLINE_SHADE } else { 1.0 };
            let shadowed = self.sun_ray(hit).is_some() && blocked.next() == Some(true);
            pixels.extend(self.light.shade(base, hit.normal, shadowed));
        }
        row.clone_into(&mut self.above);
    }
}

fn is_step(a: &Hit, b: &Hit) -> bool {
    let step = b.point - a.point;
    step.dot(a.normal).abs().max(step.dot(b.normal).abs()) > OUTLINE_SINE * step.length()
}
