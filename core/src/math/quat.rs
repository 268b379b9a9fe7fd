//! A rotation.

use core::ops::Mul;

use super::{MAX_ANGLE, Vec3, max, power_of_two_below, sin_cos, sqrt};
use crate::Error;

/// A rotation, kept as a unit quaternion.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "[f32; 4]", into = "[f32; 4]"))]
pub struct Quat {
    vector: Vec3,
    w: f32,
}

/// Normalising leaves the squared length this near to 1. Such a quaternion is kept bit for bit, so
/// that a stored one comes back as it was.
const UNIT_TOLERANCE: f32 = 4.0 * f32::EPSILON;

impl Quat {
    /// No rotation.
    pub const IDENTITY: Self = Self::from_unit([0.0, 0.0, 0.0, 1.0]);

    /// The rotation of a quaternion of any finite, non-zero length.
    pub fn new(x: f32, y: f32, z: f32, w: f32) -> Result<Self, Error> {
        let vector = Vec3::new(x, y, z).finite()?;
        let largest = max(vector.abs().max_element(), crate::error::size(w.abs())?);
        if largest == 0.0 {
            return Err(Error::ZeroRotation);
        }
        let given = Self { vector, w };
        if given.is_unit() {
            return Ok(given);
        }
        Ok(given.divided(power_of_two_below(largest)).normalized())
    }

    /// A right-handed turn of `angle` radians about an axis of any non-zero length.
    pub fn from_axis_angle(axis: impl Into<Vec3>, angle: f32) -> Result<Self, Error> {
        let axis = axis.into().finite()?.try_normalize().ok_or(Error::ZeroDirection)?;
        if crate::error::size(angle.abs())? > MAX_ANGLE {
            return Err(Error::AngleTooLarge);
        }
        let (sin, cos) = sin_cos(0.5 * angle);
        Ok(Self { vector: axis * sin, w: cos }.normalized())
    }

    /// The rotation that turns +X to `forward`, and +Z as near to `up` as it can.
    pub fn looking(forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Result<Self, Error> {
        let unit = |vector: Vec3| vector.finite()?.try_normalize().ok_or(Error::ZeroDirection);
        let x = unit(forward.into())?;
        let side = unit(up.into())?.cross(x);
        let z = x.cross(side).try_normalize().unwrap_or_else(|| x.perpendicular());
        Ok(Self::from_axes([x, z.cross(x), z]))
    }

    /// The unit quaternion as `[x, y, z, w]`.
    #[inline]
    pub const fn to_array(self) -> [f32; 4] {
        [self.vector.x, self.vector.y, self.vector.z, self.w]
    }

    /// The opposite rotation.
    #[inline]
    pub fn inverse(self) -> Self {
        Self { vector: -self.vector, w: self.w }
    }

    /// `vector`, turned.
    #[inline]
    pub fn rotate(self, vector: Vec3) -> Vec3 {
        super::combine(&self.axes(), vector)
    }

    /// Where the X, Y and Z axes are turned to: the columns of the rotation matrix.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn axes(self) -> [Vec3; 3] {
        let [x, y, z, w] = self.to_array();
        // Dividing by the squared length cancels what normalising left over.
        let twice = self.vector * (2.0 / self.length_squared());
        let (xx, yy, zz) = (x * twice.x, y * twice.y, z * twice.z);
        let (xy, xz, yz) = (x * twice.y, x * twice.z, y * twice.z);
        let (wx, wy, wz) = (w * twice.x, w * twice.y, w * twice.z);
        [
            Vec3::new(1.0 - (yy + zz), xy + wz, xz - wy),
            Vec3::new(xy - wz, 1.0 - (xx + zz), yz + wx),
            Vec3::new(xz + wy, yz - wx, 1.0 - (xx + yy)),
        ]
    }

    pub(crate) const fn from_unit([x, y, z, w]: [f32; 4]) -> Self {
        Self { vector: Vec3::new(x, y, z), w }
    }

    /// Shepperd's method: divide by the largest of the four components, so that nothing cancels.
    pub(crate) fn from_axes([x, y, z]: [Vec3; 3]) -> Self {
        let scaled = if x.x + y.y + z.z > 0.0 {
            [y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z]
        } else if x.x >= y.y && x.x >= z.z {
            [1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y]
        } else if y.y >= z.z {
            [x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z]
        } else {
            [x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x]
        };
        Self::from_unit(scaled).normalized()
    }

    /// The product, without normalising it again.
    #[inline]
    pub(crate) fn product(self, other: Self) -> Self {
        Self {
            vector: other.vector * self.w + self.vector * other.w + self.vector.cross(other.vector),
            w: self.w * other.w - self.vector.dot(other.vector),
        }
    }

    #[inline]
    fn length_squared(self) -> f32 {
        self.vector.length_squared() + self.w * self.w
    }

    fn is_unit(self) -> bool {
        (self.length_squared() - 1.0).abs() <= UNIT_TOLERANCE
    }

    fn divided(self, by: f32) -> Self {
        Self { vector: self.vector / by, w: self.w / by }
    }

    fn normalized(self) -> Self {
        if self.is_unit() { self } else { self.divided(sqrt(self.length_squared())) }
    }
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `a * b` turns by `b` first, then by `a`.
impl Mul for Quat {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.product(other).normalized()
    }
}

impl TryFrom<[f32; 4]> for Quat {
    type Error = Error;
    fn try_from([x, y, z, w]: [f32; 4]) -> Result<Self, Error> {
        Self::new(x, y, z, w)
    }
}

impl From<Quat> for [f32; 4] {
    fn from(rotation: Quat) -> Self {
        rotation.to_array()
    }
}
