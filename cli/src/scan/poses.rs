//! A file of poses.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Result, ensure};
use standoff_core::{Error, Pose, Quat, Vec3};
use standoff_import::view::Up;

use crate::origin::Origin;
use crate::report;
use crate::rows::Rows;

/// Poses in one file. They are all read first, so that a bad one costs no scanning.
const MAX_POSES: usize = 10_000_000;

const QUATERNION: [&str; 4] = ["qx", "qy", "qz", "qw"];

/// In the order in which they are applied, each about an axis of the upright sensor, as in URDF.
const ANGLES: [(&str, Vec3); 3] = [("roll", Vec3::X), ("pitch", Vec3::Y), ("yaw", Vec3::Z)];

/// Each row is a position, and then a quaternion, some angles or nothing.
pub fn read(path: &Path, up: Up, origin: Origin) -> Result<Vec<Pose>> {
    let mut rows = Rows::open(path, &["x", "y", "z"], &[3, 6, 7])?;
    let mut angles = ANGLES.to_vec();
    if let Rows::Csv(table) = &mut rows {
        angles.retain(|(name, _)| table.has(name));
        let names: Vec<_> = angles.iter().map(|&(name, _)| name).collect();
        let has_quaternion = QUATERNION.iter().any(|name| table.has(name));
        table.add_columns(if has_quaternion { &QUATERNION[..] } else { &names })?;
        if has_quaternion && !names.is_empty() {
            report::note(format_args!(
                "warning: {}: the quaternion is used, and not {}",
                path.display(),
                names.join(", ")
            ));
        }
    }
    let (upright, mut largest) = (up.looking(Vec3::X)?, 0f64);
    let pose = |row: &[f64]| -> Result<Pose, Error> {
        let rotation = match row[3..] {
            [x, y, z, w] => Quat::new(x as f32, y as f32, z as f32, w as f32)? * upright,
            ref given => {
                let mut turn = Quat::IDENTITY;
                for (angle, &(_, axis)) in given.iter().zip(&angles) {
                    largest = largest.max(angle.abs());
                    turn = Quat::from_axis_angle(axis, (angle % TAU) as f32)? * turn;
                }
                upright * turn
            }
        };
        Pose::new(origin.subtract([row[0], row[1], row[2]]), rotation)
    };
    let too_many = || format!("{}: too many poses: the limit is {MAX_POSES}", path.display());
    ensure!(rows.count().is_none_or(|count| count <= MAX_POSES as u64), too_many());
    let poses = rows.next_batch(MAX_POSES + 1, pose)?;
    ensure!(poses.len() <= MAX_POSES, too_many());
    ensure!(!poses.is_empty(), "{}: there are no poses", path.display());
    if largest > TAU {
        report::note(format_args!(
            "warning: {}: an angle is {largest}, which looks like degrees, but roll, pitch and yaw are read as radians",
            path.display()
        ));
    }
    Ok(poses)
}
