//! A model transform.

use crate::Error;
use crate::math::{Pose, Transform, Vec3};

/// A model transform. Unlike a [`Pose`], it may scale, shear and mirror.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine(pub(super) Transform);

impl Affine {
    /// Changes nothing.
    pub const IDENTITY: Self = Self(Transform::IDENTITY);

    /// The transform that takes the unit axes to `axes` and the origin to `origin`, all finite.
    pub fn new(axes: [impl Into<Vec3>; 3], origin: impl Into<Vec3>) -> Result<Self, Error> {
        let [x, y, z] = axes;
        let axes = [x.into().finite()?, y.into().finite()?, z.into().finite()?];
        Ok(Self(Transform { axes, origin: origin.into().finite()? }))
    }

    /// Scales along each local axis, a negative factor mirroring, and then applies `pose`.
    pub fn scaled(pose: Pose, scale: impl Into<Vec3>) -> Result<Self, Error> {
        let (Transform { axes: [x, y, z], origin }, scale) = (pose.transform(), scale.into());
        Self::new([x * scale.x, y * scale.y, z * scale.z], origin)
    }

    pub(super) fn mirrors(&self) -> bool {
        let unit = |axis: Vec3| axis.try_normalize().unwrap_or(Vec3::ZERO);
        let [x, y, z] = self.0.axes;
        unit(x).cross(unit(y)).dot(unit(z)) < 0.0
    }
}

impl From<Pose> for Affine {
    fn from(pose: Pose) -> Self {
        Self(pose.transform())
    }
}
