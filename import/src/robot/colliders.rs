//! A link's `<collision>` elements as convex shapes.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use glam::{DAffine3, DMat3, DVec3};
use standoff_core::{Hull, Shape, Solid, SolidKind};
use urdf_rs::Geometry;

use super::capsule::Ball;
use super::fit::{Fitted, fit, narrow, wide};
use super::package::Packages;
use super::skeleton::transform;
use crate::{ImportError, read_mesh};

/// URDF's round shapes lie along Z, and standoff's along Y.
const Y_TO_Z: DMat3 = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);

/// A cylinder's rims count as polygons with this many sides around them.
const RIM_SIDES: u32 = 32;

#[derive(Clone, Debug)]
pub(super) enum Convex {
    Solid(Solid),
    /// A place in the list of hulls, which links may share.
    Hull(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Collider {
    pub convex: Convex,
    /// In the link's own frame.
    pub origin: DAffine3,
}

pub(super) struct Fitter {
    packages: Packages,
    max_vertices: Option<usize>,
    known: HashMap<(PathBuf, [u64; 3]), usize>,
    pub hulls: Vec<Fitted>,
    pub files: Vec<PathBuf>,
}

impl Fitter {
    pub fn new(packages: Packages, max_vertices: Option<usize>) -> Self {
        Self { packages, max_vertices, known: HashMap::new(), hulls: Vec::new(), files: Vec::new() }
    }

    pub fn collider(&mut self, collision: &urdf_rs::Collision) -> Result<Collider, ImportError> {
        let (solid, turn) = match collision.geometry {
            Geometry::Box { size } => {
                (Solid::cuboid(size.0.map(|side| (side / 2.0) as f32)), DMat3::IDENTITY)
            }
            Geometry::Sphere { radius } => (Solid::sphere(radius as f32), DMat3::IDENTITY),
            Geometry::Cylinder { radius, length } => {
                (Solid::cylinder(radius as f32, (length / 2.0) as f32), Y_TO_Z)
            }
            Geometry::Capsule { radius, length } => {
                (Solid::capsule(radius as f32, (length / 2.0) as f32), Y_TO_Z)
            }
            Geometry::Mesh { ref filename, scale } => {
                let hull = self.hull(filename, scale.map_or([1.0; 3], |scale| scale.0))?;
                return Ok(Collider {
                    convex: Convex::Hull(hull),
                    origin: transform(&collision.origin),
                });
            }
        };
        Ok(Collider {
            convex: Convex::Solid(solid?),
            origin: transform(&collision.origin) * DAffine3::from_mat3(turn),
        })
    }

    fn hull(&mut self, name: &str, scale: [f64; 3]) -> Result<usize, ImportError> {
        let key = (self.packages.resolve(name)?, scale.map(f64::to_bits));
        if let Some(&place) = self.known.get(&key) {
            return Ok(place);
        }
        let mesh = read_mesh(&key.0)?.scaled(narrow(scale.into()))?.into_mesh()?;
        self.hulls.push(fit(mesh, self.max_vertices).map_err(|error| error.in_file(&key.0))?);
        self.files.push(key.0.clone());
        self.known.insert(key, self.hulls.len() - 1);
        Ok(self.hulls.len() - 1)
    }
}

impl Collider {
    pub fn shape(&self, hulls: &[Hull<'static>]) -> Shape<'static> {
        match self.convex {
            Convex::Solid(solid) => solid.into(),
            Convex::Hull(place) => hulls[place].clone().into(),
        }
    }

    /// Balls, in the shape's own frame, whose convex hull holds it.
    pub fn outline(&self, hulls: &[Hull<'static>]) -> Vec<Ball> {
        let corner = |point: DVec3| (point, 0.0);
        let solid = match self.convex {
            Convex::Hull(place) => {
                return hulls[place].vertices().iter().copied().map(wide).map(corner).collect();
            }
            Convex::Solid(solid) => solid,
        };
        let sign = |index: u32, bit: u32| if index >> bit & 1 == 0 { -1.0 } else { 1.0 };
        match solid.kind() {
            SolidKind::Cuboid { half_extents } => (0..8)
                .map(|i| {
                    corner(wide(half_extents) * DVec3::new(sign(i, 0), sign(i, 1), sign(i, 2)))
                })
                .collect(),
            SolidKind::Capsule { radius, half_height } => (0..2)
                .map(|i| (DVec3::Y * sign(i, 0) * f64::from(half_height), radius.into()))
                .collect(),
            SolidKind::Cylinder { radius, half_height } => {
                let radius = f64::from(radius) / (PI / f64::from(RIM_SIDES)).cos();
                let on_rim = |i: u32| {
                    let (sin, cos) = (TAU * f64::from(i / 2) / f64::from(RIM_SIDES)).sin_cos();
                    corner(DVec3::new(
                        radius * cos,
                        sign(i, 0) * f64::from(half_height),
                        radius * sin,
                    ))
                };
                (0..2 * RIM_SIDES).map(on_rim).collect()
            }
            _ => vec![(wide(solid.center_of_mass()), solid.bounding_radius().into())],
        }
    }
}
