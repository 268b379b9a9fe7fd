//! A link's `<collision>` elements as convex shapes.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use glam::{DAffine3, DMat3, DVec3};
use standoff_core::{Hull, Shape, Solid, SolidKind};

use super::capsule::Ball;
use super::fit::{Fitted, fit};
use super::package::Packages;
use super::urdf::{Collision, Geometry};
use crate::hull::THINNEST;
use crate::mesh::{Objects, read_assembly};
use crate::precision::wide;
use crate::{ImportError, Warning};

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
    pub warnings: Vec<Warning>,
}

impl Fitter {
    pub fn new(packages: Packages, max_vertices: Option<usize>) -> Self {
        let (known, hulls, files, warnings) = Default::default();
        Self { packages, max_vertices, known, hulls, files, warnings }
    }

    pub fn collider(&mut self, collision: &Collision) -> Result<Collider, ImportError> {
        // A placeholder of no size stays a point, and a plate of no thickness stays a plate.
        let positive = |size: f64| Some(size as f32).filter(|&size| size > 0.0).unwrap_or(THINNEST);
        let (solid, turn) = match collision.geometry {
            Geometry::Box { size } => {
                (Solid::cuboid(size.map(|side| positive(side / 2.0))), DMat3::IDENTITY)
            }
            Geometry::Sphere { radius } => (Solid::sphere(positive(radius)), DMat3::IDENTITY),
            Geometry::Cylinder { radius, length } => {
                (Solid::cylinder(positive(radius), positive(length / 2.0)), Y_TO_Z)
            }
            Geometry::Capsule { radius, length } => {
                (Solid::capsule(positive(radius), positive(length / 2.0)), Y_TO_Z)
            }
            Geometry::Mesh { ref filename, scale } => {
                let convex = Convex::Hull(self.hull(filename, scale)?);
                return Ok(Collider { convex, origin: collision.origin });
            }
        };
        let origin = collision.origin * DAffine3::from_mat3(turn);
        Ok(Collider { convex: Convex::Solid(solid?), origin })
    }

    fn hull(&mut self, name: &str, scale: DVec3) -> Result<usize, ImportError> {
        let key = (self.packages.resolve(name)?, scale.to_array().map(f64::to_bits));
        if let Some(&place) = self.known.get(&key) {
            return Ok(place);
        }
        let path = &key.0;
        let mut assembly = read_assembly(path, Objects::Together)?;
        self.files.push(path.clone());
        self.files.append(&mut assembly.files);
        let data = assembly.into_mesh_data(path, DAffine3::from_scale(scale))?;
        self.warnings.extend_from_slice(data.warnings());
        let fitted = fit(data.into_mesh()?, self.max_vertices);
        self.hulls.push(fitted.map_err(|error| error.in_file(path))?);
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
