//! A pose as a matrix.

use super::{Pose, Quat, Vec3};

/// A pose as a matrix, which is cheaper to apply many times.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Transform {
    /// The local X, Y and Z axes in the outer frame.
    pub axes: [Vec3; 3],
    /// The local origin in the outer frame.
    pub origin: Vec3,
}

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { axes: [Vec3::X, Vec3::Y, Vec3::Z], origin: Vec3::ZERO };

    /// A local direction in the outer frame.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn vector(&self, local: Vec3) -> Vec3 {
        combine(&self.axes, local)
    }

    /// A local point in the outer frame.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn point(&self, local: Vec3) -> Vec3 {
        self.vector(local) + self.origin
    }

    /// An outer direction in the local frame.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn local_vector(&self, outer: Vec3) -> Vec3 {
        let [x, y, z] = self.axes;
        Vec3::new(x.dot(outer), y.dot(outer), z.dot(outer))
    }

    /// An outer point in the local frame.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn local_point(&self, outer: Vec3) -> Vec3 {
        self.local_vector(outer - self.origin)
    }

    /// `child`, given in this frame, in the outer frame.
    #[inline]
    pub(crate) fn then(&self, child: &Self) -> Self {
        let [x, y, z] = child.axes;
        Self {
            axes: [self.vector(x), self.vector(y), self.vector(z)],
            origin: self.point(child.origin),
        }
    }

    /// `other`, given in the outer frame, in this one. The origins are subtracted first, so the
    /// rounding does not depend on how far both are from the outer origin.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn local(&self, other: &Self) -> Self {
        let [x, y, z] = other.axes;
        Self {
            axes: [self.local_vector(x), self.local_vector(y), self.local_vector(z)],
            origin: self.local_point(other.origin),
        }
    }

    pub(crate) fn pose(&self) -> Pose {
        Pose::saturating(self.origin, Quat::from_axes(self.axes))
    }
}

/// The sum of three axes, each times one coordinate.
#[inline(always)]
pub(crate) fn combine(&[x, y, z]: &[Vec3; 3], local: Vec3) -> Vec3 {
    x * local.x + y * local.y + z * local.z
}

impl From<Pose> for Transform {
    #[inline]
    fn from(pose: Pose) -> Self {
        pose.transform()
    }
}
