//! A `<geom>`, with the asset that it names.

use glam::{DAffine3, DQuat, DVec3};

use super::Mjcf;
use super::compiler::{quaternion, turn_z_to, unit};
use super::document::{Classes, Node};
use crate::ImportError;
use crate::robot::urdf::Geometry;

/// A geom's `contype` and `conaffinity`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Contact([u32; 2]);

impl Contact {
    pub fn of(geom: &Node) -> Result<Self, ImportError> {
        let bits =
            |key| Ok::<_, ImportError>(geom.numbers(key)?.map_or(1, |[bits]| bits as i64 as u32));
        Ok(Self([bits("contype")?, bits("conaffinity")?]))
    }

    pub fn meets(self, other: Self) -> bool {
        (self.0[0] & other.0[1]) | (self.0[1] & other.0[0]) != 0
    }
}

impl Mjcf {
    /// Whether a geom can touch anything. One that cannot is only there to be seen.
    pub(super) fn collides(&self, geom: &Node) -> Result<bool, ImportError> {
        let is_paired = geom.text("name").is_some_and(|name| self.paired.contains(name));
        Ok(is_paired || Contact::of(geom)? != Contact([0; 2]))
    }

    /// The asset of this kind that a geom names.
    pub(super) fn asset(&self, geom: &Node, kind: &str) -> Result<Node, ImportError> {
        let name = geom.required(kind)?;
        let asset = self.assets.get(&(kind.into(), name.into()));
        let asset = asset.ok_or_else(|| geom.fault(format!("there is no {kind} {name:?}")))?;
        self.classes.apply(asset, kind, Classes::MAIN)
    }

    /// A geom's place and shape. As in MuJoCo, a mesh collides as its convex hull.
    pub(super) fn shape(&self, geom: &Node) -> Result<(DAffine3, Geometry), ImportError> {
        let kind = geom.text("type").unwrap_or("sphere");
        let (mut place, mut size) = (self.compiler.place(geom)?, geom.list("size")?);
        if kind == "mesh" {
            let (within, geometry) = self.mesh(&self.asset(geom, "mesh")?, self.collides(geom)?)?;
            return Ok((place * within, geometry));
        } else if geom.text("mesh").is_some() {
            return Err(geom.fault(format!(
                "a {kind} that is fitted to a mesh is not supported: give its size"
            )));
        }
        if let Some([a, b, c, d, e, f]) = geom.numbers("fromto")? {
            let (from, to) = (DVec3::new(a, b, c), DVec3::new(d, e, f));
            let turn = turn_z_to(unit(geom, "fromto", from - to)?);
            place = DAffine3::from_rotation_translation(turn, from.midpoint(to));
            let widths = if ["box", "ellipsoid"].contains(&kind) { 2 } else { 1 };
            size = vec![size.first().copied().unwrap_or(0.0); widths];
            size.push(from.distance(to) / 2.0);
        }
        let size = |place: usize| {
            let size = size.get(place).copied().filter(|&size| size > 0.0);
            size.ok_or_else(|| {
                geom.fault(format!("number {} of a {kind}'s `size` must be above zero", place + 1))
            })
        };
        let geometry = match kind {
            "sphere" => Geometry::Sphere { radius: size(0)? },
            "capsule" => Geometry::Capsule { radius: size(0)?, length: 2.0 * size(1)? },
            "cylinder" => Geometry::Cylinder { radius: size(0)?, length: 2.0 * size(1)? },
            "box" => Geometry::Box { size: [size(0)?, size(1)?, size(2)?].map(|half| 2.0 * half) },
            "ellipsoid" => Geometry::Ellipsoid { radii: [size(0)?, size(1)?, size(2)?] },
            "plane" | "hfield" => {
                return Err(geom.fault(format!(
                    "a {kind} is not supported on a robot: put it in <worldbody>"
                )));
            }
            _ => return Err(geom.fault(format!("geoms of the type {kind:?} are not supported"))),
        };
        Ok((place, geometry))
    }

    fn mesh(&self, mesh: &Node, convex: bool) -> Result<(DAffine3, Geometry), ImportError> {
        let scale = mesh.numbers("scale")?.map_or(DVec3::ONE, DVec3::from);
        let shift = -mesh.numbers("refpos")?.map_or(DVec3::ZERO, DVec3::from);
        let turn = quaternion(mesh, "refquat")?.inverse();
        let Some(file) = mesh.text("file") else {
            let numbers = mesh.list("vertex")?;
            let (points @ [_, ..], []) = numbers.as_chunks::<3>() else {
                return Err(mesh.fault("it needs a `file`, or three numbers for each `vertex`"));
            };
            let points = points.iter().map(|&point| scale * (turn * (DVec3::from(point) + shift)));
            return Ok((DAffine3::IDENTITY, Geometry::Hull { points: points.collect() }));
        };
        if turn != DQuat::IDENTITY && scale != DVec3::splat(scale.x) {
            return Err(mesh.fault("`refquat` with an uneven `scale` is not supported"));
        }
        let filename = self.compiler.asset_path(file).to_string_lossy().into_owned();
        let within = DAffine3::from_rotation_translation(turn, scale * (turn * shift));
        Ok((within, Geometry::Mesh { filename, scale, convex }))
    }
}
