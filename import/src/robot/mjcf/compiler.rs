//! The settings in `<compiler>`, and the places and angles that depend on them.

use std::path::PathBuf;

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use super::document::Node;
use crate::ImportError;

pub(super) struct Compiler {
    /// The radians in the unit of an angle.
    pub angle: f64,
    /// Each Euler angle's axis, and whether that turns with the frame.
    euler: Vec<(DVec3, bool)>,
    mesh_folder: PathBuf,
    strips_paths: bool,
}

impl Compiler {
    pub fn new(root: &Node) -> Result<Self, ImportError> {
        let last =
            |key| root.all("compiler").filter_map(|node| Some((node, node.text(key)?))).last();
        if let Some((node, "global")) = last("coordinate") {
            return Err(node.fault("global coordinates are not supported, by MuJoCo either"));
        }
        let angle = match last("angle") {
            None | Some((_, "degree")) => 1f64.to_radians(),
            Some((_, "radian")) => 1.0,
            Some((node, _)) => return Err(node.fault("`angle` must be degree or radian")),
        };
        let (node, sequence) = last("eulerseq").unwrap_or((root, "xyz"));
        let axis =
            |letter: char| Some((DVec3::AXES["xyzXYZ".find(letter)? % 3], letter.is_lowercase()));
        let euler: Option<Vec<_>> = sequence.chars().map(axis).collect();
        let euler = euler.filter(|axes| axes.len() == 3);
        Ok(Self {
            angle,
            euler: euler
                .ok_or_else(|| node.fault("`eulerseq` must be three of x, y, z, X, Y and Z"))?,
            mesh_folder: last("meshdir").or(last("assetdir")).map_or("", |(_, text)| text).into(),
            strips_paths: matches!(last("strippath"), Some((_, "true"))),
        })
    }

    /// Where the file of a mesh or a height field is, from the main file's folder.
    pub fn asset_path(&self, file: &str) -> PathBuf {
        let file = file.replace('\\', "/");
        let name = file.rsplit('/').next().filter(|_| self.strips_paths);
        self.mesh_folder.join(name.unwrap_or(&file))
    }

    /// An element's `pos` and orientation.
    pub fn place(&self, node: &Node) -> Result<DAffine3, ImportError> {
        if node.turns() > 1 {
            return Err(node.fault("it has more than one orientation"));
        }
        let turn = if let Some([x, y, z, angle]) = node.numbers("axisangle")? {
            DQuat::from_axis_angle(unit(node, "axisangle", [x, y, z])?, angle * self.angle)
        } else if let Some(angles) = node.numbers::<3>("euler")? {
            self.euler.iter().zip(angles).fold(DQuat::IDENTITY, |turn, (&(axis, turns), angle)| {
                let step = DQuat::from_axis_angle(axis, angle * self.angle);
                if turns { turn * step } else { step * turn }
            })
        } else if let Some([a, b, c, d, e, f]) = node.numbers("xyaxes")? {
            let x = unit(node, "xyaxes", [a, b, c])?;
            let z = unit(node, "xyaxes", x.cross([d, e, f].into()))?;
            DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z))
        } else if let Some(z) = node.numbers::<3>("zaxis")? {
            turn_z_to(unit(node, "zaxis", z)?)
        } else {
            quaternion(node, "quat")?
        };
        Ok(DAffine3::from_rotation_translation(
            turn,
            node.numbers("pos")?.unwrap_or_default().into(),
        ))
    }
}

pub(super) fn quaternion(node: &Node, key: &str) -> Result<DQuat, ImportError> {
    let [w, x, y, z] = node.numbers(key)?.unwrap_or([1.0, 0.0, 0.0, 0.0]);
    let unit = DVec4::new(x, y, z, w).try_normalize().map(DQuat::from_vec4);
    unit.ok_or_else(|| node.fault(format!("`{key}` has zero length")))
}

pub(super) fn unit(node: &Node, key: &str, vector: impl Into<DVec3>) -> Result<DVec3, ImportError> {
    vector.into().try_normalize().ok_or_else(|| node.fault(format!("`{key}` gives no direction")))
}

/// The least turn that takes +Z to a direction. For -Z it is about X.
pub(super) fn turn_z_to(direction: DVec3) -> DQuat {
    let axis = DVec3::Z.cross(direction);
    DQuat::from_axis_angle(axis.normalize_or(DVec3::X), axis.length().atan2(direction.z))
}
