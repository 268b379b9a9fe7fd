//! A file of poses.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::{Result, ensure};
use standoff_core::{Error, Pose, Quat, Vec3};
use standoff_import::view::Up;

use crate::origin::Origin;
use crate::report;
use crate::rows::Rows;
use crate::table::Table;

/// Poses in one file. They are all read first, so that a bad one costs no scanning.
const MAX_POSES: usize = 10_000_000;

const QUATERNION: [&str; 4] = ["qx", "qy", "qz", "qw"];

/// In the order in which they are applied, each about a fixed axis, as in URDF.
const ANGLES: [(&str, Vec3); 3] = [("roll", Vec3::X), ("pitch", Vec3::Y), ("yaw", Vec3::Z)];

/// A column with one of these in its name may say how the sensor is turned.
const TURN_WORDS: &str = "roll pitch yaw theta phi psi heading bearing angle azimuth elevation pan tilt \
    rot rotation orientation quat quaternion euler rpy rx ry rz q qx qy qz qw w deg degrees rad radians";

/// These say nothing of a pose.
const LABEL_WORDS: &str = "time t stamp timestamp sec secs nsec nsecs nanosec id index frame seq name label note notes comment";

/// One of the turns that make a rotation.
#[derive(Clone, Copy)]
struct Angle {
    axis: Vec3,
    /// The radians in its unit.
    unit: f64,
}

/// Each row is a position, and then a quaternion, some angles or nothing.
pub fn read(path: &Path, up: Up, origin: Origin) -> Result<Vec<Pose>> {
    let mut rows = Rows::open(path, &["x", "y", "z"], &[3, 6, 7])?;
    let angles = match &mut rows {
        Rows::Csv(table) => add_rotation(table, up.looking(Vec3::X)?.rotate(Vec3::Z))?,
        Rows::Npy(..) => ANGLES.map(|(_, axis)| Angle { axis, unit: 1.0 }).into(),
    };
    let (upright, mut largest) = (up.looking(Vec3::X)?, 0f64);
    let pose = |row: &[f64]| -> Result<Pose, Error> {
        let rotation = match row[3..] {
            [x, y, z, w] => Quat::new(x as f32, y as f32, z as f32, w as f32)? * upright,
            ref given => {
                let mut turn = Quat::IDENTITY;
                for (angle, &Angle { axis, unit }) in given.iter().zip(&angles) {
                    let angle = angle * unit;
                    largest = largest.max(angle.abs());
                    turn = Quat::from_axis_angle(axis, (angle % TAU) as f32)? * turn;
                }
                turn * upright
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

/// Asks for the columns that turn the sensor, and gives their angles unless they are a quaternion.
fn add_rotation(table: &mut Table, up: Vec3) -> Result<Vec<Angle>> {
    let find = |table: &Table, name: &str| {
        table.unread().find_map(|title| Some((title.to_owned(), unit_of(title, name)?)))
    };
    let (has_quaternion, mut angles) = (QUATERNION.iter().any(|name| table.has(name)), Vec::new());
    // Alone, `theta` is a planar robot's heading. Beside other angles it may be any of them.
    let is_planar = table.unread().filter(|title| has_word(title, TURN_WORDS)).count() == 1;
    let heading = is_planar.then_some(("theta", up));
    if has_quaternion {
        table.add_columns(&QUATERNION)?;
    } else {
        for (name, axis) in ANGLES.into_iter().chain(heading) {
            if let Some((title, unit)) = find(table, name) {
                table.add_columns(&[title])?;
                angles.push(Angle { axis, unit });
            }
        }
    }
    let is_turned = has_quaternion || !angles.is_empty();
    let is_doubtful = |title: &&str| {
        has_word(title, TURN_WORDS)
            || !(is_turned || title.is_empty() || has_word(title, LABEL_WORDS))
    };
    let doubtful: Vec<_> = table.unread().filter(is_doubtful).collect();
    if !doubtful.is_empty() {
        let names = doubtful.join(", ");
        table.warn(match has_quaternion {
            true => format!("the quaternion is used, and not {names:?}"),
            false => format!(
                "{names:?} is not read: a turn is given as qx,qy,qz,qw or as roll,pitch,yaw"
            ),
        });
    }
    Ok(angles)
}

fn words(title: &str) -> impl Iterator<Item = String> {
    title
        .split(|c: char| !c.is_alphabetic() && c != '°')
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

fn has_word(title: &str, listed: &str) -> bool {
    words(title).any(|word| listed.split(' ').any(|known| known == word))
}

/// The radians in the unit of a column, if it is the angle `name`: `yaw`, `yaw_deg` or `Yaw (rad)`.
fn unit_of(title: &str, name: &str) -> Option<f64> {
    let words: Vec<_> = words(title).collect();
    match words
        .join(" ")
        .strip_prefix(name)
        .filter(|_| !title.contains(|c: char| c.is_ascii_digit()))?
        .trim()
    {
        "" | "rad" | "radians" => Some(1.0),
        "deg" | "degrees" | "°" => Some(1f64.to_radians()),
        _ => None,
    }
}
