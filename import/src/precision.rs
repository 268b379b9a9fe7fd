//! From the `f64` of files to the `f32` of core.

use glam::DVec3;
use standoff_core::Vec3;

use crate::ImportError;

/// Rounding is visible if it moves something by this share of its size, or by [`VISIBLE_DISTANCE`].
const VISIBLE_SHARE: f64 = 1e-4;

/// A millimetre, if the file is in metres.
const VISIBLE_DISTANCE: f64 = 1e-3;

/// Rounding moves anything by nearly this share of its size, wherever the origin is.
const UNAVOIDABLE_SHARE: f64 = 1e-6;

pub(crate) fn wide(vector: Vec3) -> DVec3 {
    vector.to_array().map(f64::from).into()
}

pub(crate) fn narrow(vector: DVec3) -> Vec3 {
    vector.as_vec3().to_array().into()
}

/// The box around some points, and the farthest that rounding them to `f32` moves one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    min: DVec3,
    max: DVec3,
    moved: f64,
}

impl Extent {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY, moved: 0.0 };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }

    pub fn with(self, point: DVec3) -> Self {
        let moved = self.moved.max(rounding_of(point));
        Self { min: self.min.min(point), max: self.max.max(point), moved }
    }

    pub fn grown(self, radius: f64) -> Self {
        Self { min: self.min - radius, max: self.max + radius, ..self }
    }

    pub fn center(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The length of the diagonal.
    pub fn size(&self) -> f64 {
        self.min.distance(self.max)
    }

    /// What to tell the user, if rounding moves these points visibly.
    pub fn warning(&self) -> Option<ImportError> {
        rounding_warning(self.moved, self.size())
    }
}

/// How far rounding to `f32` moves a point.
pub(crate) fn rounding_of(point: DVec3) -> f64 {
    (point - wide(narrow(point))).abs().max_element()
}

/// What to tell the user, if rounding has `moved` something of this `size` visibly.
pub(crate) fn rounding_warning(moved: f64, size: f64) -> Option<ImportError> {
    let visible = (VISIBLE_SHARE * size).min(VISIBLE_DISTANCE).max(UNAVOIDABLE_SHARE * size);
    // A lone point has no shape to spoil.
    let visible = if size > 0.0 { visible } else { VISIBLE_DISTANCE };
    (moved > visible).then(|| {
        ImportError::new(format!(
            "the coordinates are too large for f32, and rounding moves them by up to {moved:.1e}: \
             give a point near them as --origin X,Y,Z"
        ))
    })
}

/// The point to measure a shape's coordinates from before they are rounded. It is the user's
/// `origin` if the shape's `center` is nearer to that than to zero, as with a mesh in map
/// coordinates. Both are in the shape's own frame.
pub(crate) fn anchor(center: DVec3, origin: Option<DVec3>) -> Option<DVec3> {
    origin.filter(|origin| center.distance(*origin) < center.length())
}

/// A turn and a shift, rounded.
pub(crate) fn pose_of(place: glam::DAffine3) -> Result<standoff_core::Pose, standoff_core::Error> {
    let rotation = glam::DQuat::from_mat3(&place.matrix3).as_quat().to_array();
    standoff_core::Pose::new(narrow(place.translation), rotation.try_into()?)
}
