//! Why a constructor or a query refused its input.

use core::fmt;

use crate::budget::{Searched, failed};

/// Why a constructor or a query refused its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A number is NaN or infinite.
    NotFinite,
    /// A radius, reach or margin is negative, or a range ends before it starts.
    NegativeSize,
    /// A quaternion has zero length.
    ZeroRotation,
    /// A direction has zero length.
    ZeroDirection,
    /// The axes of an oriented box are not perpendicular.
    SkewAxes,
    /// A dimension is not positive, or the shape encloses no volume.
    Degenerate,
    /// A torus's minor radius is not below its major radius.
    NoHole,
    /// A density or a mass is not positive and finite.
    BadDensity,
    /// A mass or an inertia is too large for `f32`.
    MassOverflow,
    /// A mass or an inertia is too small for `f32`.
    MassUnderflow,
    /// A mesh has an edge with no partner, or is a double-sided sheet, so it has no inside.
    OpenMesh,
    /// A mesh's triangles or shells are wound so that its volume, or its inside, cannot be known.
    MixedWinding,
    /// The faces given for a hull do not enclose all its vertices.
    NotConvex,
    /// The shape has no faces to integrate over: a custom shape, a cloud, a grid, or a hull of bare points.
    NoFaces,
    /// A compound was given as a part of a compound.
    NestedCompound,
    /// An index names a vertex, link or joint that does not exist.
    BadIndex,
    /// There are more triangles, points, boxes or rays than the stated limit.
    TooMany {
        /// The largest number allowed.
        limit: usize,
    },
    /// The caller's storage is too short.
    StorageTooSmall {
        /// The length that is enough.
        needed: usize,
    },
    /// A container of fixed capacity is full.
    Full,
    /// The handle names a body that has been removed.
    StaleHandle,
    /// A sensor has no rays, an angle out of range, or no such pixel.
    BadSensor,
    /// The number of joint positions is not the robot's.
    JointCount {
        /// How many the robot has.
        expected: usize,
    },
    /// The number of new vertices is not the mesh's.
    VertexCount {
        /// How many the mesh has.
        expected: usize,
    },
    /// A joint angle is too large for an accurate sine and cosine.
    AngleTooLarge,
    /// A mesh's scale is zero, or beyond [`Mesh::SCALES`](crate::Mesh::SCALES), on some axis.
    BadScale,
    /// The bytes do not start as a model file does.
    NotAModel,
    /// The model file is of a later version than this release reads.
    NewerModel {
        /// The file's version.
        version: u32,
    },
    /// The model file is cut short, fails its checksum, or holds something that is not sound.
    DamagedModel,
    /// The model file's bytes do not start at a multiple of four.
    Misaligned,
    /// A custom shape is code, and cannot be stored in a model file.
    CannotStore,
    /// A tree is not as it was built: its memory has been overwritten.
    Corrupt,
    /// A period, a delay, a deceleration or a speed is out of range.
    BadTiming,
    /// A governed joint has no positive speed, acceleration or braking, in its limits or in its URDF.
    NoLimit {
        /// The joint's index.
        joint: usize,
    },
    /// A base was commanded that the robot or its settings do not have, or sideways though it is differential.
    BadBase,
    /// A grid has no cells, or a cell size or a coordinate that is out of range.
    BadGrid,
    /// The number of heights, holes or readings does not fit the grid or the sensor.
    ValueCount {
        /// A number that would.
        expected: usize,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFinite => "a number is NaN or infinite",
            Self::NegativeSize => "a size, reach, margin or reading is negative",
            Self::ZeroRotation => "the quaternion has zero length",
            Self::ZeroDirection => "the direction has zero length",
            Self::SkewAxes => "the axes are not perpendicular",
            Self::Degenerate => "the shape is degenerate: every dimension must be positive",
            Self::NoHole => {
                "the torus has no hole: its minor radius must be below its major radius"
            }
            Self::BadDensity => "the density or mass must be positive and finite",
            Self::MassOverflow => "the mass or inertia is too large for f32",
            Self::MassUnderflow => "the mass or inertia is too small for f32",
            Self::OpenMesh => {
                "the mesh is open (an edge has no partner, or it is a double-sided sheet), so it has no inside"
            },
            Self::MixedWinding => {
                "the mesh's triangles are not all wound the same way, so its inside is unknown"
            },
            Self::NotConvex => "the hull's faces do not enclose all its vertices",
            Self::NoFaces => "the shape has no faces, so its volume is unknown",
            Self::NestedCompound => "a part of a compound cannot be a compound: list its parts",
            Self::BadIndex => "an index is out of range",
            Self::TooMany { limit } => return write!(f, "too many items: the limit is {limit}"),
            Self::StorageTooSmall { needed } => {
                return write!(f, "the storage is too short: {needed} items are needed");
            }
            Self::Full => "the container is full",
            Self::StaleHandle => "the handle names a body that has been removed",
            Self::BadSensor => "the sensor has no rays, an angle out of range, or no such pixel",
            Self::JointCount { expected } => {
                return write!(f, "the robot has {expected} joints: give one position for each");
            }
            Self::VertexCount { expected } => {
                return write!(f, "the mesh has {expected} vertices: give one position for each");
            }
            Self::AngleTooLarge => "a joint angle is too large: wrap it towards zero",
            Self::BadScale => "the scale must be between 1e-9 and 1e9 on each axis, of either sign",
            Self::NotAModel => "this is not a standoff model file",
            Self::NewerModel { version } => {
                return write!(f, "the model file is of version {version}: use a newer standoff");
            }
            Self::DamagedModel => "the model file is damaged or cut short: bake it again",
            Self::Misaligned => "the model's bytes must start at a multiple of four",
            Self::CannotStore => "a custom shape cannot be stored in a model file",
            Self::Corrupt => "a tree is corrupt: its memory has been overwritten",
            Self::BadGrid => {
                "the grid must have at least one cell, of a positive size that f32 can resolve at its coordinates"
            }
            Self::ValueCount { expected } => {
                return write!(f, "the values do not fill their rows or their picture: {expected} would");
            }
            Self::NoLimit { joint } => {
                return write!(f, "joint {joint} needs a positive speed, acceleration and braking");
            }
            Self::BadBase => "the robot has no base that can move in that way",
            Self::BadTiming => "the period and decelerations must be positive, and the delay at least a period",
        })
    }
}

impl core::error::Error for Error {}

/// Passes a search with no budget that finished or was stopped by its caller.
pub(crate) fn searched(searched: Searched) -> Result<(), Error> {
    if failed(searched) { Err(Error::Corrupt) } else { Ok(()) }
}

/// Passes a size that is finite and not negative.
pub(crate) const fn size(value: f32) -> Result<f32, Error> {
    if !value.is_finite() {
        Err(Error::NotFinite)
    } else if value < 0.0 {
        Err(Error::NegativeSize)
    } else {
        Ok(value)
    }
}
