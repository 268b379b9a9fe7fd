//! The shapes that a few dimensions describe.

use crate::{Error, Vec3};

/// A valid sphere, capsule, box, cylinder, cone, ellipsoid, wedge or torus.
///
/// Its local origin is the centre of its box, and the round ones stand along Y. Every dimension is
/// positive and finite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "SolidKind", into = "SolidKind"))]
pub struct Solid(pub(crate) SolidKind);

/// Which solid it is, and its dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case", deny_unknown_fields))]
#[non_exhaustive]
pub enum SolidKind {
    /// A ball.
    Sphere {
        /// The radius.
        radius: f32,
    },
    /// A cylinder with round caps.
    Capsule {
        /// The radius.
        radius: f32,
        /// Half the height, caps excluded.
        half_height: f32,
    },
    /// A box.
    #[cfg_attr(feature = "serde", serde(rename = "box"))]
    Cuboid {
        /// Half the size along each axis.
        half_extents: Vec3,
    },
    /// A cylinder with flat ends.
    Cylinder {
        /// The radius.
        radius: f32,
        /// Half the height.
        half_height: f32,
    },
    /// A cone with its apex at +Y.
    Cone {
        /// The radius of the base.
        radius: f32,
        /// Half the height.
        half_height: f32,
    },
    /// A stretched ball.
    Ellipsoid {
        /// The radius along each axis.
        radii: Vec3,
    },
    /// An isosceles triangle in XY with its apex at +Y, extruded along Z.
    Wedge {
        /// The whole length of the base, along X.
        width: f32,
        /// The whole height, along Y.
        height: f32,
        /// The whole depth, along Z.
        depth: f32,
    },
    /// A ring around Y. It collides as its convex hull; points and rays see the hole.
    Torus {
        /// From the centre to the middle of the tube.
        major_radius: f32,
        /// The radius of the tube.
        minor_radius: f32,
    },
}

impl Solid {
    /// A ball.
    pub const fn sphere(radius: f32) -> Result<Self, Error> {
        Self::new(SolidKind::Sphere { radius })
    }

    /// A capsule; `half_height` excludes its caps.
    pub const fn capsule(radius: f32, half_height: f32) -> Result<Self, Error> {
        Self::new(SolidKind::Capsule { radius, half_height })
    }

    /// A box, from half its size along X, Y and Z.
    pub const fn cuboid([x, y, z]: [f32; 3]) -> Result<Self, Error> {
        Self::new(SolidKind::Cuboid { half_extents: Vec3::new(x, y, z) })
    }

    /// A cylinder.
    pub const fn cylinder(radius: f32, half_height: f32) -> Result<Self, Error> {
        Self::new(SolidKind::Cylinder { radius, half_height })
    }

    /// A cone with its apex at +Y.
    pub const fn cone(radius: f32, half_height: f32) -> Result<Self, Error> {
        Self::new(SolidKind::Cone { radius, half_height })
    }

    /// An ellipsoid, from its radius along X, Y and Z.
    pub const fn ellipsoid([x, y, z]: [f32; 3]) -> Result<Self, Error> {
        Self::new(SolidKind::Ellipsoid { radii: Vec3::new(x, y, z) })
    }

    /// A wedge, from its whole size along X, Y and Z, with its ridge at +Y running along Z.
    pub const fn wedge(width: f32, height: f32, depth: f32) -> Result<Self, Error> {
        Self::new(SolidKind::Wedge { width, height, depth })
    }

    /// A torus around Y; the minor radius is below the major one.
    pub const fn torus(major_radius: f32, minor_radius: f32) -> Result<Self, Error> {
        Self::new(SolidKind::Torus { major_radius, minor_radius })
    }

    /// Any solid, if its dimensions are valid.
    pub const fn new(kind: SolidKind) -> Result<Self, Error> {
        let sizes = match kind {
            SolidKind::Sphere { radius } => Vec3::splat(radius),
            SolidKind::Capsule { radius, half_height }
            | SolidKind::Cylinder { radius, half_height }
            | SolidKind::Cone { radius, half_height } => Vec3::new(radius, half_height, radius),
            SolidKind::Cuboid { half_extents: sizes } | SolidKind::Ellipsoid { radii: sizes } => {
                sizes
            }
            SolidKind::Wedge { width, height, depth } => Vec3::new(width, height, depth),
            SolidKind::Torus { major_radius, minor_radius } => {
                Vec3::new(major_radius, minor_radius, major_radius)
            }
        };
        if !sizes.is_finite() {
            Err(Error::NotFinite)
        } else if sizes.x <= 0.0 || sizes.y <= 0.0 || sizes.z <= 0.0 {
            Err(Error::Degenerate)
        } else if matches!(kind, SolidKind::Torus { .. }) && sizes.y >= sizes.x {
            Err(Error::NoHole)
        } else {
            Ok(Self(kind))
        }
    }

    /// Which solid it is, and its dimensions.
    #[inline]
    pub const fn kind(&self) -> SolidKind {
        self.0
    }
}

impl TryFrom<SolidKind> for Solid {
    type Error = Error;
    fn try_from(kind: SolidKind) -> Result<Self, Error> {
        Self::new(kind)
    }
}

impl From<Solid> for SolidKind {
    fn from(solid: Solid) -> Self {
        solid.0
    }
}
