//! The monitor.

use core::ffi::c_void;

use standoff_core::robot::monitor::{Monitor, Settings, Word};

use crate::items::ItemCode;
use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, STANDOFF_HANDLE_POINTERS, Storage, Tagged};
use crate::robot::{RobotHandle, pair_output};
use crate::scope::ScopeHandle;
use crate::status::*;

/// For the macros that give sizes.
pub const STANDOFF_MONITOR_FIXED_BYTES: usize = 576;
/// For the macros that give sizes.
pub const STANDOFF_BYTES_PER_PAIR: usize = 64;

const _: () =
    assert!(size_of::<Tagged<MonitorHandle>>() <= STANDOFF_HANDLE_POINTERS * size_of::<usize>());

/// What is proven about each pair, from tick to tick. It is not a certified safety function.
pub struct MonitorHandle {
    monitor: Monitor<'static>,
    robot: *const RobotHandle,
}

impl Handle for MonitorHandle {
    const KIND: usize = 0x5c09_e003;
}

/// Opens a monitor in `STANDOFF_MONITOR_BYTES(...)` of storage.
///
/// `period` is the time between ticks. `delay` is the longest time from measuring a pose until braking
/// begins, and is at least one period. Obstacles, the cloud and a second robot may come nearer at up to
/// `obstacle_speed`. Each joint has the deceleration that it is sure to reach, and the most that its measured
/// position can be wrong by.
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
        let handle = memory::output(monitor, core::ptr::null_mut())?;
        let mut storage = Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let room = MonitorHandle::reserve(&mut storage)?;
        let settings = Settings::new(margin, period, memory::slice(decelerations, count)?)
            .with_delay(delay)
            .with_obstacle_speed(obstacle_speed)
            .with_position_errors(memory::slice(position_errors, count)?);
        let words = storage.filled(storage.count_left::<Word>(), Word::EMPTY)?;
        *handle = MonitorHandle {
            monitor: Monitor::new(RobotHandle::get(robot)?.robot, &settings, words)?,
            robot,
        }
        .settle_in(room);
        Ok(STANDOFF_OK)
    })
}

/// Takes the measured positions and the commanded speeds. `share` is the share of those speeds at which the
/// robot can still stop outside the margin, and is zero after an error.
///
/// Returns `STANDOFF_CLEAR` if the share is 1. Otherwise `pair` limits it, and the status is
/// `STANDOFF_OUT_OF_WORK` if waiting may raise the share, or else `STANDOFF_NOT_CLEAR`.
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
    run(|| unsafe {
        let (share, pair) = (memory::output(share, 0.0)?, pair_output(pair)?);
        let (scope, handle) = (ScopeHandle::get(scope)?, MonitorHandle::get_mut(monitor)?);
        let (joints, speeds) = (memory::slice(joints, count)?, memory::slice(speeds, count)?);
        let verdict =
            scope.query(handle.robot, |scope| handle.monitor.tick(joints, speeds, scope))?;
        (*share, *pair) = (verdict.share, scope.codes(verdict.limit));
        Ok(match verdict.limit {
            None => STANDOFF_CLEAR,
            Some(_) if verdict.is_catching_up => STANDOFF_OUT_OF_WORK,
            Some(_) => STANDOFF_NOT_CLEAR,
        })
    })
}
