//! Adds rays that share an origin but lie in no picture: a lidar's, or those to the points of a cloud.
//!
//! The rays are sorted into *bins* by azimuth and elevation. A bin is wide enough to hold a ray wherever
//! the sensor looked, and keeps the shortest. That makes a picture of all directions, in which an empty
//! bin has seen nothing. A cube is empty if every bin in and around its outline sees past it.

use alloc::vec::Vec;
use core::f32::consts::{FRAC_PI_2, PI, SQRT_2, TAU};

use super::carve::{Editor, Seen, Witness};
use super::tiles::{Picture, Rectangle, Tiles};
use super::{Readings, Sensing};
use crate::math::{Transform, clamp, max, min, sqrt};
use crate::volume::ROUNDING;
use crate::{Pose, Sensor, Vec3};

/// No bin is narrower than this many radians, which keeps the picture to about a million of them.
const NARROWEST_BIN: f32 = 0.004;

/// A rectangle of up to this many bins a side is not rounded at all.
const NARROWEST_PART: u32 = 4;

/// More than the error of `angle`.
const ANGLE_ERROR: f32 = 1e-4;

/// The widest angle between neighbouring rays of a lidar; `None` for any other sensor.
pub(super) fn lidar_spacing(sensor: &Sensor) -> Option<f32> {
    let step = sensor.azimuth_step()?.abs();
    let mut rings: Vec<f32> =
        (0..sensor.height()).map(|row| angles(sensor.row(row).into())[1]).collect();
    rings.sort_unstable_by(f32::total_cmp);
    Some(rings.windows(2).fold(step, |widest, pair| max(pair[1] - pair[0], widest)))
}

pub(super) fn add_scan(
    map: &mut Editor,
    readings: Readings,
    (sensor, pose): (&Sensor, Pose),
    spacing: f32,
    sensing: &Sensing,
) {
    let mut ranges = alloc::vec![0.0; sensor.ray_count()];
    readings.read(0, &mut ranges);
    let rays: Vec<_> = sensor.rays(Pose::IDENTITY).map(|ray| ray.direction).zip(ranges).collect();
    add(map, &rays, (pose.transform(), sensor.range()), spacing, sensing);
}

pub(super) fn add_cloud(
    map: &mut Editor,
    points: &[Vec3],
    origin: Vec3,
    spacing: f32,
    sensing: &Sensing,
) {
    let ray = |&point: &Vec3| Some(((point - origin).try_normalize()?, (point - origin).length()));
    let rays: Vec<_> = points.iter().filter(|point| point.is_finite()).filter_map(ray).collect();
    // The rows of these rays may lie at any slant, and then only a bin as wide as their diagonal holds one.
    let sensor = (Transform { origin, ..Transform::IDENTITY }, [0.0, f32::MAX]);
    add(map, &rays, sensor, SQRT_2 * spacing, sensing);
}

/// Each ray is a unit direction in the sensor's frame, and its reading.
fn add(
    map: &mut Editor,
    rays: &[(Vec3, f32)],
    (frame, [near, reach]): (Transform, [f32; 2]),
    spacing: f32,
    sensing: &Sensing,
) {
    let bins = Bins::new(spacing);
    let tiles = Tiles::new([2 * bins.rows, bins.rows], f32::INFINITY, |lengths| {
        for &(direction, range) in rays {
            let empty = sensing.empty_length(min(range, reach), bins.width);
            bins.of_ray(direction, |bin| lengths[bin] = min(empty, lengths[bin]));
        }
        lengths.iter_mut().filter(|length| length.is_infinite()).for_each(|length| *length = 0.0);
    });
    map.carve(&Panorama { frame, near, bins, tiles });
    let mut sieve = sensing.sieve();
    for &(direction, range) in rays.iter().filter(|&&(_, range)| range > 0.0) {
        let point = frame.point(direction * range);
        map.mark(point, || sieve.is_obstacle(point, range, 1.0));
    }
}

/// Rows run up from straight down, and twice as many columns anticlockwise from straight behind.
#[derive(Clone, Copy)]
struct Bins {
    rows: u32,
    /// In radians.
    width: f32,
}

impl Bins {
    fn new(spacing: f32) -> Self {
        let rows = ((PI / max(spacing + 2.0 * ANGLE_ERROR, NARROWEST_BIN)) as u32).max(1);
        Self { rows, width: PI / rows as f32 }
    }

    fn row(&self, elevation: f32) -> u32 {
        (((elevation + FRAC_PI_2) / self.width) as u32).min(self.rows - 1)
    }

    /// The first and the last column that an azimuth, give or take `spread`, is in. They are counted on
    /// past the last column, and are less than a whole turn apart.
    fn columns(&self, azimuth: f32, spread: f32) -> [u32; 2] {
        let column = |angle: f32| ((azimuth + angle + PI + TAU) / self.width) as u32;
        let (spread, count) = (min(spread, PI), 2 * self.rows);
        let (first, last) = (column(-spread), column(spread));
        [first % count, first % count + (last - first).min(count - 1)]
    }

    /// Visits the bins that a ray counts for. Columns are narrower towards the poles, so there it counts
    /// for as many as make up the width of one at the equator.
    fn of_ray(&self, direction: Vec3, mut visit: impl FnMut(usize)) {
        let ([azimuth, elevation], count) = (angles(direction), 2 * self.rows);
        let spread = 0.5 * self.width * max(1.0 / level_length(direction) - 1.0, 0.0);
        let ([first, last], start) = (self.columns(azimuth, spread), self.row(elevation) * count);
        (first..=last).for_each(|column| visit((start + column % count) as usize));
    }
}

struct Panorama {
    frame: Transform,
    near: f32,
    bins: Bins,
    tiles: Tiles,
}

impl Witness for Panorama {
    fn cube(&self, center: Vec3, half: f32) -> Seen {
        let (center, bins) = (self.frame.local_point(center), self.bins);
        let distance = center.length();
        let radius = Vec3::splat(half).length() + ROUNDING * distance;
        if !(distance - radius > self.near) {
            return if distance + radius > self.near { Seen::Some } else { Seen::None };
        }
        // The ball around the cube is within an angle of its centre that is less than that angle's tangent.
        // A whole bin more on each side holds a ray that passes outside it.
        let tangent = |away: f32| radius / sqrt(max((away - radius) * (away + radius), 0.0));
        let ([azimuth, elevation], around) = (angles(center), bins.width + 2.0 * ANGLE_ERROR);
        let up = tangent(distance) + around;
        // A cosine falls no faster than its angle grows.
        let least_cosine = max(level_length(center) / distance - up, 0.0);
        let [first, last] =
            bins.columns(azimuth, tangent(level_length(center)) + around / least_cosine);
        let (rows, count) = ([bins.row(elevation - up), bins.row(elevation + up)], 2 * bins.rows);
        // An outline that goes past the last column goes on from the first.
        let wrapped = last.checked_sub(count).map(|last| [0, last]);
        // Near a pole it is very wide. It is cut into squares, which are rounded to smaller tiles.
        let width = (rows[1] - rows[0] + 1).max(NARROWEST_PART);
        let cut = |[first, last]: [u32; 2]| {
            (first..last + 1)
                .step_by(width as usize)
                .map(move |left| Rectangle { columns: [left, last.min(left + width - 1)], rows })
        };
        let parts = || [[first, last.min(count - 1)]].into_iter().chain(wrapped).flat_map(cut);
        if parts().all(|part| self.tiles.all_beyond(&part, distance + radius)) {
            Seen::All
        } else if parts().any(|part| self.tiles.any_beyond(&part, distance - radius)) {
            Seen::Some
        } else {
            Seen::None
        }
    }
}

fn level_length(vector: Vec3) -> f32 {
    Vec3 { z: 0.0, ..vector }.length()
}

/// The azimuth and the elevation.
#[inline(always)]
fn angles(vector: Vec3) -> [f32; 2] {
    [angle(vector.x, vector.y), angle(level_length(vector), vector.z)]
}

/// The angle of a point in the plane, from -π to π (Abramowitz and Stegun, formula 4.4.47).
#[inline(always)]
fn angle(x: f32, y: f32) -> f32 {
    let ratio = clamp(min(x.abs(), y.abs()) / max(x.abs(), y.abs()), 0.0, 1.0);
    let terms = [0.020_835_1, -0.085_133, 0.180_141, -0.330_299_5, 0.999_866];
    let least = ratio * terms.into_iter().fold(0.0, |sum, term| sum * (ratio * ratio) + term);
    let acute = if y.abs() > x.abs() { FRAC_PI_2 - least } else { least };
    if x < 0.0 { PI - acute } else { acute }.copysign(y)
}
