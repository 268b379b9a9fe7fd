//! Names, limits and the version, for logs and for models that are loaded when the firmware runs.

use core::ffi::{CStr, c_char};

use standoff_core::robot::Item;

use crate::items::{ItemCode, STANDOFF_KIND_LINK, STANDOFF_NO_ITEM};
use crate::memory::{self, Handle};
use crate::robot::RobotHandle;
use crate::scope::ScopeHandle;
use crate::status::*;

/// Text in a model. It has no zero at its end: print it with `%.*s`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Name {
    /// UTF-8.
    pub text: *const c_char,
    /// In bytes.
    pub length: usize,
}

impl Name {
    fn of(text: &'static str) -> Self {
        Self { text: text.as_ptr().cast(), length: text.len() }
    }
}

/// What the model says of a joint. A limit that it does not have is infinite.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct JointInfo {
    /// Its name.
    pub name: Name,
    /// Its lowest position.
    pub low: f32,
    /// Its highest.
    pub high: f32,
    /// Its highest speed.
    pub speed: f32,
    /// Its highest acceleration.
    pub acceleration: f32,
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn standoff_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Gives the numbers of joints, links and pairs, as a baked header defines them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_counts(
    robot: *const RobotHandle,
    joints: *mut usize,
    links: *mut usize,
    pairs: *mut usize,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let robot = RobotHandle::get(robot)?.robot;
        memory::output(joints, robot.joint_count())?;
        memory::output(links, robot.links().count())?;
        memory::output(pairs, robot.pairs().count())?;
        Ok(STANDOFF_OK)
    })
}

/// Describes the joint at `index` in a pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_joint(
    robot: *const RobotHandle,
    index: usize,
    joint: *mut JointInfo,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let robot = RobotHandle::get(robot)?.robot;
        let (name, limits) = robot.joints().nth(index).ok_or(Failure(STANDOFF_ERROR_ITEM))?;
        let [speed, acceleration] = [robot.speed_limit(index), robot.acceleration_limit(index)]
            .map(|it| it.unwrap_or(f32::INFINITY));
        memory::output(
            joint,
            JointInfo {
                name: Name::of(name),
                low: *limits.start(),
                high: *limits.end(),
                speed,
                acceleration,
            },
        )?;
        Ok(STANDOFF_OK)
    })
}

/// Gives the name of a link or of a cell's body. Other items have empty names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_name(
    robot: *const RobotHandle,
    scope: *const ScopeHandle,
    item: ItemCode,
    name: *mut Name,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (name, scope) = (memory::output(name, Name::of(""))?, ScopeHandle::get(scope)?);
        *name = Name::of(match scope.codes.item(item)? {
            Item::Link(link) => RobotHandle::get(robot)?
                .robot
                .link_name(link)
                .ok_or(Failure(STANDOFF_ERROR_ITEM))?,
            Item::Cell(body) => scope.cell.and_then(|cell| cell.name(body)).unwrap_or_default(),
            _ => "",
        });
        Ok(STANDOFF_OK)
    })
}

/// Finds the link that has this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_find_link(
    robot: *const RobotHandle,
    name: *const c_char,
    link: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let link = memory::output(link, STANDOFF_NO_ITEM)?;
        memory::slice(name, 1)?;
        let name = CStr::from_ptr(name);
        let found = RobotHandle::get(robot)?
            .robot
            .links()
            .find(|link| link.1.as_bytes() == name.to_bytes());
        *link = STANDOFF_KIND_LINK | found.ok_or(Failure(STANDOFF_ERROR_ITEM))?.0.index() as u32;
        Ok(STANDOFF_OK)
    })
}
