//! Polygons as a pinhole camera sees them.

use standoff_core::{Pose, Vec3};

/// A view that spans more than this tangent from its axis (55°) is too distorted to show whole.
const WIDEST_SLOPE: f32 = 1.43;

/// A fixed view's width over its height, and its horizontal field of view unless one is given.
const ASPECT: f32 = 1.6;
const USUAL_FIELD_OF_VIEW: f32 = std::f32::consts::FRAC_PI_2;

/// The border around a fitted view, as a share of its longer side.
const BORDER: f32 = 0.03;

/// A camera, and the window that it sees: slopes to the right and downward from its axis.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    camera: Pose,
    low: [f32; 2],
    high: [f32; 2],
    /// Pixels for each unit of slope.
    scale: f32,
}

impl Projection {
    /// A view whose longer side has `pixels`. With no horizontal field of view, it is cropped to
    /// `points` if they are all in sight.
    pub fn new(
        camera: Pose,
        pixels: f32,
        field_of_view: Option<f32>,
        points: impl Iterator<Item = Vec3>,
    ) -> Self {
        let fitted = if field_of_view.is_none() { window_around(&camera, points) } else { None };
        let (low, high) = fitted.unwrap_or_else(|| {
            let slope = (0.5 * field_of_view.unwrap_or(USUAL_FIELD_OF_VIEW)).tan();
            ([-slope, -slope / ASPECT], [slope, slope / ASPECT])
        });
        Self { camera, low, high, scale: pixels / (high[0] - low[0]).max(high[1] - low[1]) }
    }

    /// The width and the height in pixels.
    pub fn size(&self) -> [f32; 2] {
        [0, 1].map(|axis| (self.high[axis] - self.low[axis]) * self.scale)
    }

    /// The part of a convex outline that is in view, in pixels from the top left; often nothing.
    pub fn outline(&self, points: &[Vec3]) -> Vec<[f32; 2]> {
        let local = |&point: &Vec3| right_down_ahead(&self.camera, point).map(f64::from);
        let mut points: Vec<_> = points.iter().map(local).collect();
        for axis in [0, 1] {
            points = clip(&points, |point| point[axis] - f64::from(self.low[axis]) * point[2]);
            points = clip(&points, |point| f64::from(self.high[axis]) * point[2] - point[axis]);
        }
        let pixel = |point: &[f64; 3]| {
            [0, 1].map(|axis| ((point[axis] / point[2]) as f32 - self.low[axis]) * self.scale)
        };
        points.iter().filter(|point| point[2] > 0.0).map(pixel).collect()
    }
}

fn right_down_ahead(camera: &Pose, point: Vec3) -> [f32; 3] {
    let local = camera.inverse_transform_point(point);
    [-local.y, -local.z, local.x]
}

fn window_around(
    camera: &Pose,
    points: impl Iterator<Item = Vec3>,
) -> Option<([f32; 2], [f32; 2])> {
    let (mut low, mut high) = ([f32::INFINITY; 2], [f32::NEG_INFINITY; 2]);
    for point in points {
        let local = right_down_ahead(camera, point);
        for axis in [0, 1] {
            if !(local[axis].abs() < WIDEST_SLOPE * local[2]) {
                return None;
            }
            low[axis] = low[axis].min(local[axis] / local[2]);
            high[axis] = high[axis].max(local[axis] / local[2]);
        }
    }
    let border = BORDER * (high[0] - low[0]).max(high[1] - low[1]);
    border.is_normal().then(|| (low.map(|slope| slope - border), high.map(|slope| slope + border)))
}

/// The part of an outline where `height` is not negative (Sutherland and Hodgman).
fn clip(points: &[[f64; 3]], height: impl Fn(&[f64; 3]) -> f64) -> Vec<[f64; 3]> {
    let mut kept = Vec::new();
    for (from, to) in points.iter().zip(points.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        if start >= 0.0 {
            kept.push(*from);
        }
        if (start >= 0.0) != (end >= 0.0) {
            kept.push([0, 1, 2].map(|i| from[i] + (to[i] - from[i]) * start / (start - end)));
        }
    }
    kept
}
