//! Where a model file keeps a robot's [`Rules`].
//!
//! A robot has no origin, so the header's first two words for one are a list of lists in its place.
//! The next two are a list of the pose at which its base stands. Lists that a file lacks are empty.

use super::Model;
use super::check::require;
use super::layout::{name, take};
use crate::robot::model::{Mimic, PairMargin, Rates, Rules};
use crate::shape::stored::List;
use crate::{Error, Pose, Quat};

/// The lists of mimic joints, of links that are only for self-collision, of margins and of rates.
const fn lists(model: &Model) -> [List; 4] {
    const EMPTY: List = List { start: 0, len: 0 };
    let [all, ..]: [List; 3] = bytemuck::must_cast(model.header.origin);
    match take::<List, 2>(model.file.words, all).first_chunk() {
        Some(lists) => *lists,
        None => [EMPTY; 4],
    }
}

pub(super) const fn read<'a>(model: &Model<'a>) -> Rules<'a> {
    let ([mimics, self_only, margins, rates], words) = (lists(model), model.file.words);
    Rules {
        mimics: take::<_, 3>(words, mimics),
        self_only: take::<_, 1>(words, self_only),
        margins: take::<_, 2>(words, margins),
        rates: take::<_, 3>(words, rates),
    }
}

impl Model<'_> {
    /// Where the robot's own file puts its base, for [`Scope::with_base`](crate::robot::Scope::with_base).
    /// It is the identity for all but an MJCF with a free root.
    pub fn base_pose(&self) -> Result<Pose, Error> {
        let [_, list, _]: [List; 3] = bytemuck::must_cast(self.header.origin);
        if list.len == 0 || self.robot_record().is_none() {
            return Ok(Pose::IDENTITY);
        }
        let &[[x, y, z, i, j, k, w]] = take::<[f32; 7], 7>(self.file.words, list) else {
            return Err(Error::DamagedModel);
        };
        Quat::new(i, j, k, w)
            .and_then(|turn| Pose::new([x, y, z], turn))
            .or(Err(Error::DamagedModel))
    }
}

/// The words of the model file of a robot, with its rules.
#[cfg(feature = "alloc")]
pub fn write_robot(robot: &crate::robot::Robot, name: &str) -> Result<alloc::vec::Vec<u32>, Error> {
    write_robot_at(robot, name, Pose::IDENTITY)
}

/// The same, with the pose at which its base stands.
#[cfg(feature = "alloc")]
pub fn write_robot_at(
    robot: &crate::robot::Robot,
    name: &str,
    base: Pose,
) -> Result<alloc::vec::Vec<u32>, Error> {
    use super::layout::{FIRST_VERSION, HEADER_WORDS, Header, VERSION};
    use bytemuck::cast_slice;

    let mut words = super::write::write_robot(robot, name)?;
    let plain = Model::unchecked(&words).ok_or(Error::DamagedModel)?.header;
    // A release that would pass over the margins must refuse the file.
    let version = if robot.has_margins() { VERSION } else { plain.version };
    let grids = plain.grids(&words);
    let mut append = |items: &[u32], len: usize| {
        let start = words.len() as u32;
        words.extend(items);
        List { start, len: len as u32 }
    };
    let Rules { mimics, self_only, margins, rates } = robot.rules;
    let lists = [
        append(cast_slice(mimics), mimics.len()),
        append(self_only, self_only.len()),
        append(cast_slice(margins), margins.len()),
        append(cast_slice(rates), rates.len()),
    ];
    let ([x, y, z], [i, j, k, w]) = (base.position().to_array(), base.rotation().to_array());
    let base = (base != Pose::IDENTITY).then(|| append(cast_slice(&[x, y, z, i, j, k, w]), 1));
    if base.is_none() && lists.iter().all(|list| list.len == 0) {
        return Ok(words);
    }
    let all = List { start: words.len() as u32, len: lists.len() as u32 };
    words.extend(cast_slice::<_, u32>(&lists));
    if version > FIRST_VERSION {
        words.extend([grids.start, grids.len]);
    }
    let length = words.len() as u32;
    let header: &mut Header = &mut bytemuck::cast_slice_mut(&mut words[..HEADER_WORDS])[0];
    (header.origin[0], header.words) = (bytemuck::must_cast(all), length);
    header.origin[1] = base.map_or([0; 8], bytemuck::must_cast);
    header.version = version;
    super::write::seal(&mut words);
    check(&Model::unchecked(&words).ok_or(Error::DamagedModel)?, robot)
        .ok_or(Error::DamagedModel)?;
    Ok(words)
}

/// `Some` if the rules of the file's `robot` are whole and sound.
pub(super) fn check(model: &Model, robot: &crate::robot::Robot) -> Option<()> {
    let Rules { mimics, self_only, margins, rates } = robot.rules;
    let [all, ..]: [List; 3] = bytemuck::must_cast(model.header.origin);
    require(all.len == 0 || model.file.list::<List>(all)?.len() == 4)?;
    let is_rates = |it: &Rates| {
        [it.speed, it.acceleration, it.braking]
            .into_iter()
            .all(|rate| crate::error::size(rate).is_ok())
    };
    let is_link = |link: usize| link < robot.links.len();
    let is_mimic = |mimic: &Mimic| {
        name(robot.names, mimic.name).is_some() && (mimic.frame as usize) < robot.frames.len()
    };
    let is_margin = |&PairMargin { links: links @ [a, b], margin }: &PairMargin| {
        (links == PairMargin::OTHERS || a < b && is_link(b.into()))
            && crate::error::size(margin).is_ok()
    };
    require(
        lists(model).map(|list| list.len as usize)
            == [mimics.len(), self_only.len(), margins.len(), rates.len()]
            && rates.iter().all(is_rates)
            && mimics.iter().all(is_mimic)
            && self_only.is_sorted_by(|a, b| a < b)
            && self_only.iter().all(|&link| is_link(link as usize))
            && margins.is_sorted_by(|a, b| a.links < b.links)
            && margins.iter().all(is_margin),
    )
}
