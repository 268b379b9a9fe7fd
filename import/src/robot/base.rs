//! A root joint that lets the whole robot move: planar or floating.
//!
//! A model has only joints that slide or turn, so such a joint becomes a chain of them, slides first.

use glam::{DMat3, DQuat, DVec3};

use super::urdf::{Joint, JointKind};
use crate::Warning;

/// A planar or floating joint at a robot's root, in its URDF or as a `virtual_joint` in its SRDF.
#[derive(Clone, Debug, PartialEq)]
pub struct BaseJoint {
    pub(super) name: String,
    /// The normal of a planar joint's plane, and `None` if it floats.
    pub(super) normal: Option<DVec3>,
    /// Whether it carries the URDF's root link, and is not one of the URDF's joints.
    pub(super) is_virtual: bool,
    /// Whether a floating joint has the two further turns of [`Self::slerp`].
    pub(super) slerps: bool,
    /// What to tell a user who gives it positions.
    pub(super) doubt: Option<Warning>,
}

/// One joint of the chain: the end of its name, its axis, and whether it slides.
pub(super) type Step = (&'static str, DVec3, bool);

impl BaseJoint {
    /// What follows `NAME/` in the names of MoveIt's columns for a floating joint's rotation.
    pub const QUATERNION: [&str; 4] = ["rot_x", "rot_y", "rot_z", "rot_w"];

    pub(super) fn of(joint: &Joint) -> Option<Self> {
        let normal = match joint.kind {
            JointKind::Floating => None,
            JointKind::Planar(normal) => Some(normal),
            _ => return None,
        };
        let cause =
            "it moves in the plane square to its axis, as URDF says; MoveIt always takes X and Y";
        let doubt =
            normal.filter(|&normal| normal != DVec3::Z).map(|_| Warning(joint.fault(cause)));
        Some(Self { name: joint.name.clone(), normal, is_virtual: false, slerps: false, doubt })
    }

    /// The joint's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is floating, and not planar.
    pub fn floats(&self) -> bool {
        self.normal.is_none()
    }

    /// The names of its positions, which come first in a pose: `NAME/x`, `NAME/y` and `NAME/theta`; or
    /// `NAME/trans_x`, `NAME/trans_y`, `NAME/trans_z`, `NAME/yaw`, `NAME/pitch` and `NAME/roll`.
    pub fn joints(&self) -> Vec<String> {
        self.steps().iter().map(|(ending, ..)| format!("{}/{ending}", self.name)).collect()
    }

    /// The same floating joint with two more turns before its yaw, which aim the axis of that yaw.
    /// A straight path in its joints can then turn about any one axis; see [`Self::slerp`].
    #[doc(hidden)]
    pub fn slerping(&self) -> Self {
        Self { slerps: true, ..self.clone() }
    }

    /// The five turns of a [slerping](Self::slerping) joint at each end of the shortest turn between two
    /// quaternions, which is the path that MoveIt takes. It is `None` if one has no length.
    #[doc(hidden)]
    pub fn slerp(from: [f64; 4], to: [f64; 4]) -> Option<[[f64; 5]; 2]> {
        let unit = |numbers| glam::DVec4::from(numbers).try_normalize().map(DQuat::from_vec4);
        let (from, to) = (unit(from)?, unit(to)?);
        let turn = to * from.inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let (axis, angle) =
            (turn.xyz().normalize_or(DVec3::Z), 2.0 * turn.xyz().length().atan2(turn.w));
        let (azimuth, tilt) = (axis.y.atan2(axis.x), axis.truncate().length().atan2(axis.z));
        let aim = DQuat::from_rotation_z(azimuth) * DQuat::from_rotation_y(tilt);
        let [yaw, pitch, roll] = angles(DMat3::from_quat(aim.inverse() * from));
        Some([yaw, yaw + angle].map(|yaw| [azimuth, tilt, yaw, pitch, roll]))
    }

    /// The yaw, pitch and roll of a quaternion `[x, y, z, w]`; `None` if it has no length.
    pub fn angles(quaternion: [f64; 4]) -> Option<[f64; 3]> {
        let unit = glam::DVec4::from(quaternion).try_normalize()?;
        Some(angles(DMat3::from_quat(DQuat::from_vec4(unit))))
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        let [x, y, z] = DVec3::AXES;
        let Some(normal) = self.normal else {
            let slides = [("trans_x", x, true), ("trans_y", y, true), ("trans_z", z, true)];
            let aim = [("axis_azimuth", z, false), ("axis_tilt", y, false)];
            let turns = [("yaw", z, false), ("pitch", y, false), ("roll", x, false)];
            return [&slides[..], if self.slerps { &aim } else { &[] }, &turns].concat();
        };
        let (x, y) = normal.any_orthonormal_pair();
        vec![("x", x, true), ("y", y, true), ("theta", normal, false)]
    }
}

/// Yaw, pitch and roll. The roll is what the other two leave, so it is right at a pitch of 90° too.
fn angles(rotation: DMat3) -> [f64; 3] {
    let ahead = rotation.x_axis;
    let (yaw, pitch) = (ahead.y.atan2(ahead.x), (-ahead.z).atan2(ahead.truncate().length()));
    let left = DMat3::from_rotation_y(-pitch) * DMat3::from_rotation_z(-yaw) * rotation.y_axis;
    [yaw, pitch, left.z.atan2(left.y)]
}
