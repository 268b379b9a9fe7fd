//! A CSV file of a robot's poses, and the paths from each row to the next.
//!
//! Its columns decide what takes a position: a mobile base and mimic joints do if they have columns.

use std::path::Path;

use anyhow::{Context, Result};
use standoff_import::ModelFile;
use standoff_import::robot::{BaseJoint, Positions, Turn};

use super::model::Loaded;
use super::pose::{joint_names, positions};
use crate::report;
use crate::table::Table;

/// A floating base's turns follow its three slides in a pose.
const FIRST_TURN: usize = 3;

/// How MoveIt's columns for a base end.
const BASE_ENDINGS: [&str; 5] = ["/x", "/y", "/theta", "/trans_x", "/rot_w"];

pub struct Log {
    table: Table,
    positions: Positions,
    /// If a floating base's rotation is a quaternion, the number of turns that stand for it in a pose.
    turns: Option<usize>,
    /// What is taken from the first positions, which are those of a base in map coordinates.
    shift: Vec<f64>,
    /// Whether paths are wanted.
    has_paths: bool,
    way: Option<Turn>,
    last: Option<(Vec<f32>, [f64; 4])>,
    /// Each kind of warning is given for its first row only.
    has_warned: [bool; 4],
}

pub struct Row {
    pub pose: Vec<f32>,
    /// The two ends of the straight path from the row before, which may give its poses by other numbers.
    pub path: Option<[Vec<f32>; 2]>,
}

#[derive(Clone, Copy)]
enum Doubt {
    Limits,
    Turn,
    Origin,
    Slerp,
}

impl Log {
    /// Opens the file, and gives the robot whose poses it has.
    pub fn open(
        path: &Path,
        model: &Loaded,
        has_paths: bool,
        way: Option<Turn>,
    ) -> Result<(Self, ModelFile)> {
        let bases = if let Loaded::Urdf(model) = model { model.base_joints() } else { &[] };
        let own = joint_names(&model.robot()?);
        let of_bases: Vec<_> = bases.iter().flat_map(BaseJoint::joints).collect();
        let any: Vec<_> = own.iter().copied().chain(of_bases.iter().map(String::as_str)).collect();
        let mut table = Table::open_at_any_of(path, &any)?;

        let has_quaternion = |base: &str| quaternion(base).iter().any(|name| table.has(name));
        let has_columns = |base: &&BaseJoint| {
            base.joints().iter().any(|name| table.has(name))
                || base.floats() && has_quaternion(base.name())
        };
        let mut file = model.file().clone();
        if let (Loaded::Urdf(model), Some(base)) = (model, bases.iter().find(has_columns)) {
            let slerps = has_paths && base.floats() && has_quaternion(base.name());
            let mobile = model.on_base(&if slerps { base.slerping() } else { base.clone() })?;
            report::warnings(&mobile.warnings()[model.warnings().len()..]);
            file = mobile.model_file().clone();
        }
        let mut measured = file.mimic_joints();
        measured.retain(|name| table.has(name));
        let file = if measured.is_empty() { file.clone() } else { file.freeing(&measured)? };

        let robot = file.robot()?;
        let mut names: Vec<_> = joint_names(&robot).into_iter().map(String::from).collect();
        let floating = names.first().and_then(|name| name.strip_suffix("/trans_x"));
        let floating = floating.filter(|base| has_quaternion(base)).map(String::from);
        let roll = floating
            .as_ref()
            .and_then(|base| names.iter().position(|name| *name == format!("{base}/roll")));
        let turns = roll
            .zip(floating)
            .filter(|(roll, _)| *roll > FIRST_TURN)
            .map(|(roll, base)| names.splice(FIRST_TURN..=roll, quaternion(&base)).count());
        table.add_columns(&names)?;
        name_unread(&table, &file);
        let (positions, (shift, last, has_warned)) = (Positions::new(&robot), Default::default());
        Ok((Self { table, positions, turns, shift, has_paths, way, last, has_warned }, file))
    }

    /// Takes a mobile base's positions as the world's, from which `origin` is subtracted.
    pub fn measure_from(&mut self, origin: [f64; 3]) {
        self.shift = self.positions.along_base(origin);
    }

    pub fn next_row(&mut self) -> Result<Option<Row>> {
        let Some(mut numbers) = self.table.next_row()?.map(<[f64]>::to_vec) else {
            return Ok(None);
        };
        self.subtract_origin(&mut numbers);
        let mut rotation = [0.0; 4];
        if let Some(turns) = self.turns {
            rotation.copy_from_slice(&numbers[FIRST_TURN..][..4]);
            let angles = BaseJoint::angles(rotation)
                .ok_or_else(|| self.fault("the quaternion has no length"))?;
            numbers
                .splice(FIRST_TURN..FIRST_TURN + 4, vec![0.0; turns - 3].into_iter().chain(angles));
        }
        let pose = positions(&numbers);
        let far = self.positions.far_past_limits(&pose);
        self.warn(Doubt::Limits, far);
        let last = self.last.replace((pose.clone(), rotation)).filter(|_| self.has_paths);
        let path = last.map(|(from, turned)| self.path([from, pose.clone()], [turned, rotation]));
        Ok(Some(Row { pose, path: path.transpose()? }))
    }

    /// An error about the row that was read last.
    pub fn fault(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        self.table.fault(cause)
    }

    fn subtract_origin(&mut self, numbers: &mut [f64]) {
        let farthest =
            |numbers: &[f64]| numbers.iter().fold(0.0, |most: f64, at| most.max(at.abs()));
        let slides = &mut numbers[..self.shift.len()];
        let before = farthest(slides);
        slides.iter_mut().zip(&self.shift).for_each(|(at, shift)| *at -= shift);
        let cause = "the base is nearer to zero than to --origin: its columns are read as the world's coordinates, unless --base is given";
        self.warn(Doubt::Origin, (farthest(slides) > before).then_some(cause));
    }

    fn path(
        &mut self,
        mut ends: [Vec<f32>; 2],
        [from, to]: [[f64; 4]; 2],
    ) -> Result<[Vec<f32>; 2]> {
        match self.turns {
            Some(5) => {
                let turns = BaseJoint::slerp(from, to).context("a quaternion has no length")?;
                for (end, turns) in ends.iter_mut().zip(turns) {
                    end[FIRST_TURN..][..5].copy_from_slice(&positions(&turns));
                }
            }
            Some(_) => {
                let cause = "a model file's base turns evenly in yaw, pitch and roll: for MoveIt's path between quaternions, give the URDF";
                self.warn(Doubt::Slerp, (from != to).then_some(cause));
            }
            None => {}
        }
        let [from, to] = &mut ends;
        // A quaternion says nothing of which way to turn, so that is the short way.
        let base = self.turns.map_or(0, |turns| FIRST_TURN + turns);
        self.positions.turn(Some(Turn::Short), &from[..base], &mut to[..base]);
        let warning = self.positions.turn(self.way, from, to);
        self.warn(Doubt::Turn, warning);
        Ok(ends)
    }

    fn warn(&mut self, doubt: Doubt, cause: Option<impl std::fmt::Display>) {
        if let Some(cause) = cause
            && !std::mem::replace(&mut self.has_warned[doubt as usize], true)
        {
            self.table.warn(cause);
        }
    }
}

fn quaternion(base: &str) -> [String; 4] {
    BaseJoint::QUATERNION.map(|ending| format!("{base}/{ending}"))
}

/// Warns of columns that would move the robot, and have not been asked for.
pub fn name_unread(table: &Table, model: &ModelFile) {
    let is_base =
        |title: &&str| BASE_ENDINGS.iter().any(|ending| title.to_lowercase().ends_with(ending));
    if let Some(title) = table.unread().find(is_base) {
        table.warn(format_args!(
            "the column {title:?} is not read: a base moves only by a planar or floating joint of that name, \
             in the URDF or the SRDF, and outside `robot check` or in a model file only with --mobile-base"
        ));
    }
    if let Some(title) = table.unread().find(|title| model.mimic_joints().contains(title)) {
        table.warn(format_args!(
            "the column {title:?} is not read: that mimic joint follows its leader"
        ));
    }
}
