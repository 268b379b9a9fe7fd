//! What a sensor reads for a hit: a range or a depth, "too near", or nothing.

use super::optics::Optics;
use super::{Sensor, require};
use crate::math::{Vec3, max, min, sqrt};
use crate::{Error, Hit, error};

/// A corner's ray is made this much longer than its deepest point needs, so that rounding loses no hit.
const SPARE_REACH: f32 = 1.0 + 1e-5;

impl Sensor<'_> {
    /// Makes a surface nearer than `distance` too near to measure. A scan gives minus infinity for it,
    /// as in ROS's REP 117, and it still hides what is behind it. A scan of hits gives its hit.
    pub fn with_blind_zone(self, distance: f32) -> Result<Self, Error> {
        Ok(Self { blind_zone: error::size(distance)?, ..self })
    }

    /// Gives a camera limits along its axis, as its data sheet does. The [blind zone](Self::with_blind_zone)
    /// ends at the depth `nearest`, and what is deeper than `farthest` is a miss.
    pub fn with_depth_limits(self, nearest: f32, farthest: f32) -> Result<Self, Error> {
        let Optics::Pinhole { pitch, middle, .. } = self.optics else {
            return Err(Error::BadSensor);
        };
        require(nearest <= farthest)?;
        let edge = |side: u32, middle: f32| max(middle.abs(), (side as f32 - middle).abs());
        let left = edge(self.width, middle[0]) * pitch[0];
        let up = edge(self.whole_height, middle[1]) * pitch[1];
        let longest = farthest * sqrt(1.0 + left * left + up * up) * SPARE_REACH;
        let reach = max(min(self.reach, longest), self.near);
        Self { reach, deepest: Some(min(farthest, f32::MAX)), ..self }.with_blind_zone(nearest)
    }

    /// Where the blind zone ends: a depth if the camera has [such limits](Self::deepest), and else a range.
    pub const fn blind_zone(&self) -> f32 {
        self.blind_zone
    }

    /// The farthest depth of [`Self::with_depth_limits`].
    pub const fn deepest(&self) -> Option<f32> {
        self.deepest
    }

    /// Whether a hit is in the blind zone, given its ray's unit direction in the sensor's own frame.
    pub fn is_too_near(&self, direction: Vec3, distance: f32) -> bool {
        self.deepest.map_or(distance, |_| distance * direction.x) < self.blind_zone
    }

    /// Turns the ranges of whole pictures into what this sensor reads.
    #[doc(hidden)]
    pub fn measure(&self, ranges: &mut [f32]) {
        let (gives_depth, blind_zone) = (self.measures_depth(), self.blind_zone);
        if let Some(deepest) = self.deepest {
            return self.with_slants(ranges, |range, slant| {
                let depth = *range / slant;
                *range = if depth < blind_zone {
                    f32::NEG_INFINITY
                } else if depth > deepest {
                    f32::INFINITY
                } else if gives_depth {
                    depth
                } else {
                    *range
                };
            });
        }
        if blind_zone > 0.0 {
            for range in &mut *ranges {
                *range = if *range < blind_zone { f32::NEG_INFINITY } else { *range };
            }
        }
        if gives_depth {
            self.with_slants(ranges, |range, slant| *range /= slant);
        }
    }

    /// Makes misses of the hits in whole pictures that are beyond a camera's farthest depth.
    #[doc(hidden)]
    pub fn drop_too_deep(&self, hits: &mut [Option<Hit>]) {
        if let Some(deepest) = self.deepest {
            self.with_slants(hits, |hit, slant| {
                *hit = hit.filter(|hit| hit.distance / slant <= deepest)
            });
        }
    }

    /// Visits each pixel of a camera's whole pictures, with the range of a point on its ray at depth 1.
    #[inline(always)]
    fn with_slants<T>(&self, pixels: &mut [T], visit: impl Fn(&mut T, f32)) {
        let Optics::Pinhole { pitch, middle, .. } = self.optics else { return };
        for (pixels, row) in pixels.chunks_mut(self.width as usize).zip((0..self.height).cycle()) {
            let [.., up] = self.row(row);
            for (pixel, column) in pixels.iter_mut().zip(0i32..) {
                let left = (middle[0] - (column as f32 + 0.5)) * pitch[0];
                visit(pixel, sqrt(1.0 + left * left + up * up));
            }
        }
    }
}
