//! Where a file puts a body, in full precision.

use glam::{DQuat, DVec3};
use standoff_core::{Error, Pose, Quat};

use crate::precision::narrow;

/// A shape or a body, and the point of its own axes that it is measured from if that is not zero.
pub(super) type Anchored<T> = (T, Option<DVec3>);

#[derive(Clone, Copy)]
pub(super) struct Placement {
    position: DVec3,
    /// As the file gives it, so of any length.
    rotation: DQuat,
}

impl Placement {
    pub const IDENTITY: Self = Self::new(DVec3::ZERO, DQuat::IDENTITY);

    pub const fn new(position: DVec3, rotation: DQuat) -> Self {
        Self { position, rotation }
    }

    /// The user's origin in the body's own frame.
    pub fn local(&self, origin: Option<DVec3>) -> Option<DVec3> {
        origin.map(|origin| self.rotation.normalize().inverse() * (origin - self.position))
    }

    /// The body's position as seen from the user's origin. A shape that is `anchored` is already
    /// measured from there.
    pub fn position(&self, origin: Option<DVec3>, anchored: bool) -> DVec3 {
        if anchored { DVec3::ZERO } else { self.position - origin.unwrap_or_default() }
    }

    /// The body's rotation, at `position`.
    pub fn pose(&self, position: DVec3) -> Result<Pose, Error> {
        Pose::new(narrow(position), Quat::try_from(self.rotation.as_quat().to_array())?)
    }
}
