//! The monitor.

use core::ffi::c_void;

use standoff_core::robot::monitor::{Command, Monitor, Settings, Word};

use crate::items::ItemCode;
use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, Storage, Tagged};
use crate::robot::{RobotHandle, pair_output};
use crate::scope::ScopeHandle;
use crate::status::*;

/// For the macros that give sizes.
pub const STANDOFF_GUARD_FIXED_BYTES: usize = 6144;
/// For the macros that give sizes.
pub const STANDOFF_GUARD_BYTES_PER_LINK: usize = 1088;
/// For the macros that give sizes.
pub const STANDOFF_BYTES_PER_PAIR: usize = 64;

/// The part of the fixed bytes that a monitor's or a governor's handle may take.
pub(crate) const HANDLE_BYTES: usize = 2048;

const _: () = assert!(size_of::<Tagged<MonitorHandle>>() <= HANDLE_BYTES);

/// What is proven about each pair, from tick to tick. It is not a certified safety function.
pub struct MonitorHandle {
    monitor: Monitor<'static>,
    robot: *const RobotHandle,
}

impl Handle for MonitorHandle {
    const KIND: usize = 0x5c09_e003;
}

/// What a monitor must know of the drives. Each list has one number for each joint.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MonitorSettings {
    /// The margin to keep.
    pub margin: f32,
    /// The time between ticks.
    pub period: f32,
    /// The longest time from measuring a pose until its command takes effect. It is at least one period.
    pub delay: f32,
    /// The longest time by which the drives' speeds trail their commands.
    pub lag: f32,
    /// Obstacles, clouds and a second robot may come nearer at up to this speed.
    pub obstacle_speed: f32,
    /// For a base that moves: how hard it is sure to brake along its way and in turning. Otherwise zeros.
    pub base_braking: [f32; 2],
    /// The deceleration that each joint is sure to reach.
    pub decelerations: *const f32,
    /// The most that a measured position can be wrong by, or null.
    pub position_errors: *const f32,
    /// The most that a joint strays from the motion that all the above gives, or null.
    pub following_errors: *const f32,
}

unsafe fn open(
    storage: *mut c_void,
    bytes: usize,
    robot: *const RobotHandle,
    settings: Result<Settings, Failure>,
    monitor: *mut *mut MonitorHandle,
) -> Result<Status, Failure> {
    // SAFETY: by the contract in the header.
    unsafe {
        let handle = memory::output(monitor, core::ptr::null_mut())?;
        let mut storage = Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let room = MonitorHandle::reserve(&mut storage)?;
        let words = storage.filled(storage.count_left::<Word>(), Word::EMPTY)?;
        *handle = MonitorHandle {
            monitor: Monitor::new(RobotHandle::get(robot)?.robot, &settings?, words)?,
            robot,
        }
        .settle_in(room);
    }
    Ok(STANDOFF_OK)
}

/// Opens a monitor in `STANDOFF_MONITOR_BYTES(...)` of storage, for drives that lag by up to 50 ms and a base
/// that stands still. `standoff_monitor_settings` explains each number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_monitor(
    storage: *mut c_void,
    bytes: usize,
    robot: *const RobotHandle,
    margin: f32,
    period: f32,
    delay: f32,
    obstacle_speed: f32,
    decelerations: *const f32,
    position_errors: *const f32,
    count: usize,
    monitor: *mut *mut MonitorHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let settings = || {
            Ok(Settings::new(margin, period, memory::slice(decelerations, count)?)
                .with_delay(delay)
                .with_obstacle_speed(obstacle_speed)
                .with_position_errors(memory::slice(position_errors, count)?))
        };
        open(storage, bytes, robot, settings(), monitor)
    })
}

/// The same with every setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_monitor_with(
    storage: *mut c_void,
    bytes: usize,
    robot: *const RobotHandle,
    settings: *const MonitorSettings,
    count: usize,
    monitor: *mut *mut MonitorHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let settings = || {
            let [given @ MonitorSettings { base_braking: [along, turning], .. }] =
                memory::array(settings)?;
            let settings = Settings::new(
                given.margin,
                given.period,
                memory::slice(given.decelerations, count)?,
            )
            .with_delay(given.delay)
            .with_lag(given.lag)
            .with_obstacle_speed(given.obstacle_speed)
            .with_position_errors(memory::optional(given.position_errors, count)?)
            .with_following_errors(memory::optional(given.following_errors, count)?);
            Ok(if [along, turning] == [0.0; 2] {
                settings
            } else {
                settings.with_base_braking(along, turning)
            })
        };
        open(storage, bytes, robot, settings(), monitor)
    })
}

/// Takes the measured positions and the commanded speeds. `share` is the share of those speeds at which the
/// robot can still stop outside the margin, and is zero after an error.
///
/// Returns `STANDOFF_CLEAR` if the share is 1 and every pair is proven outside its margin, and
/// `STANDOFF_BACKING_OUT` if the share is 1 but `pair` is within it. Otherwise `pair` limits the share, and the
/// status is `STANDOFF_OUT_OF_WORK` if waiting may help, or else `STANDOFF_NOT_CLEAR`. It is
/// `STANDOFF_ERROR_FAULT` if the robot has moved in a way that the settings do not allow for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_tick(
    monitor: *mut MonitorHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    speeds: *const f32,
    count: usize,
    share: *mut f32,
    pair: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    unsafe {
        standoff_tick_with(
            monitor,
            scope,
            joints,
            speeds,
            core::ptr::null(),
            count,
            core::ptr::null(),
            share,
            pair,
        )
    }
}

/// The same with the joints' measured speeds, and the base's commanded ones: along the world's X, Y and Z, and
/// turning about Z. Either may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_tick_with(
    monitor: *mut MonitorHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    speeds: *const f32,
    present_speeds: *const f32,
    count: usize,
    base_speeds: *const f32,
    share: *mut f32,
    pair: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (share, pair) = (memory::output(share, 0.0)?, pair_output(pair)?);
        let (scope, handle) = (ScopeHandle::get(scope)?, MonitorHandle::get_mut(monitor)?);
        let mut command =
            Command::new(memory::slice(joints, count)?, memory::slice(speeds, count)?)
                .with_present_speeds(memory::optional(present_speeds, count)?);
        if let &[x, y, z, turning] = memory::optional(base_speeds, 4)? {
            command = command.with_base_speeds([x, y, z], turning);
        }
        let verdict =
            scope.query(handle.robot, |scope| handle.monitor.tick_with(&command, scope))?;
        (*share, *pair) = (verdict.share, scope.codes.pair(verdict.limit.or(verdict.within)));
        Ok(match verdict {
            _ if verdict.is_clear() => STANDOFF_CLEAR,
            _ if verdict.has_overrun => STANDOFF_ERROR_FAULT,
            _ if verdict.limit.is_none() && verdict.within.is_some() => STANDOFF_BACKING_OUT,
            _ if verdict.is_catching_up => STANDOFF_OUT_OF_WORK,
            _ => STANDOFF_NOT_CLEAR,
        })
    })
}
