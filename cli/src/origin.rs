//! The `--origin` option. Files and options give world coordinates in `f64`, and the geometry works
//! in `f32` measured from the origin.

use std::fmt;

use serde::Serialize;
use standoff_core::Vec3;

use crate::output::tidy;
use crate::values;

#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Origin {
    /// A point near a scene that is far from zero, as in map coordinates. It is subtracted from
    /// every input before rounding, and added back to every output [default: the one that a model file was baked with]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    origin: Option<[f64; 3]>,
}

/// A world coordinate, which is written with as many digits as it has.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Coordinate {
    Single(f32),
    Double(f64),
}

impl Origin {
    pub const NONE: Self = Self { origin: None };

    /// The origin that was given, or else this one unless it is zero.
    pub fn or(self, other: [f64; 3]) -> Self {
        Self { origin: self.origin.or(Some(other).filter(|other| *other != [0.0; 3])) }
    }

    pub fn is_given(self) -> bool {
        self.origin.is_some()
    }

    pub fn point(self) -> [f64; 3] {
        self.origin.unwrap_or_default()
    }

    /// A world point, as the geometry has it.
    pub fn subtract(self, world: [f64; 3]) -> Vec3 {
        std::array::from_fn(|axis| (world[axis] - self.point()[axis]) as f32).into()
    }

    /// A point of the geometry, in world coordinates.
    pub fn add_back(self, point: Vec3) -> [Coordinate; 3] {
        shifted(point, self.origin)
    }
}

/// The point plus `shift`, if there is one.
pub fn shifted(point: Vec3, shift: Option<[f64; 3]>) -> [Coordinate; 3] {
    let point = tidy(point);
    std::array::from_fn(|axis| match shift {
        Some(shift) => Coordinate::Double(shift[axis] + f64::from(point[axis])),
        None => Coordinate::Single(point[axis]),
    })
}

impl From<Coordinate> for f64 {
    fn from(coordinate: Coordinate) -> Self {
        match coordinate {
            Coordinate::Single(value) => value.into(),
            Coordinate::Double(value) => value,
        }
    }
}

impl fmt::Display for Coordinate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(value) => value.fmt(f),
            Self::Double(value) => value.fmt(f),
        }
    }
}
