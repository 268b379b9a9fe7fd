//! The governor.

use core::ffi::c_void;

use standoff_core::robot::governor::{self, Fault, Governor, Limits, Load, Mode, Settings, Word};
use standoff_core::{Budget, Error};

use crate::items::{ItemCode, STANDOFF_NO_ITEM};
use crate::list::List;
use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, Storage, Tagged};
use crate::monitor::HANDLE_BYTES;
use crate::robot::RobotHandle;
use crate::scope::ScopeHandle;
use crate::status::*;

/// The command is obeyed, as fast as the joints can accelerate.
pub const STANDOFF_FREE: u32 = 1;
/// It is slowed or stopped.
pub const STANDOFF_SLOWED: u32 = 2;
/// It has lost the part that closes a gap.
pub const STANDOFF_SLIDING: u32 = 3;
/// A proof is still being made, so waiting may help.
pub const STANDOFF_CATCHING_UP: u32 = 4;
/// A pair is inside its margin. It may move along or away, and no nearer.
pub const STANDOFF_INSIDE_MARGIN: u32 = 5;
/// A pair overlaps by more than its margin allows.
pub const STANDOFF_OVERLAPPING: u32 = 6;
/// A joint is farther from its setpoint than its following error. It lasts until a reset.
pub const STANDOFF_FAULT_NOT_FOLLOWING: u32 = 7;
/// A tick came over half a period late. It lasts until a reset.
pub const STANDOFF_FAULT_LATE: u32 = 8;
/// Something new lies in the way of the stop that is under way.
pub const STANDOFF_FAULT_STOP_VOIDED: u32 = 9;
/// What is known of an obstacle is too old.
pub const STANDOFF_FAULT_STALE: u32 = 10;
/// The scope's base has moved. A base that moves must be a joint of the robot.
pub const STANDOFF_FAULT_BASE_MOVED: u32 = 11;
/// The tick's input or its scope is not valid, and the status says how.
pub const STANDOFF_FAULT_INPUT: u32 = 12;

/// The mode in which a command loses only the part that closes a gap. A governor starts in it.
pub const STANDOFF_MODE_SLIDE: u32 = 0;
/// The mode in which it is slowed as a whole, so that the robot keeps to the commanded path.
pub const STANDOFF_MODE_KEEP_PATH: u32 = 1;

const _: () = assert!(size_of::<Tagged<GovernorHandle>>() <= HANDLE_BYTES);

/// Turns wanted speeds into setpoints that always have a proven stop. It is not a certified safety function.
pub struct GovernorHandle {
    governor: Governor<'static>,
    robot: *const RobotHandle,
}

impl Handle for GovernorHandle {
    const KIND: usize = 0x5c09_e004;
}

/// One joint's limits. Zero stands for the model's; where both have one, the tighter counts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct JointLimits {
    /// The highest speed.
    pub speed: f32,
    /// The highest acceleration.
    pub acceleration: f32,
    /// The hardest braking. Zero stands for the acceleration.
    pub braking: f32,
    /// The most that the joint is away from where the lag has left it. More is a fault.
    pub following_error: f32,
    /// The lowest and the highest position. Two zeros stand for the model's.
    pub range: [f32; 2],
}

/// Times are in seconds. Only the first three must be given.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GovernorSettings {
    /// The margin to keep.
    pub margin: f32,
    /// The time between ticks.
    pub period: f32,
    /// The most work of one tick; see `standoff_tick_bound`.
    pub budget: u32,
    /// The longest time by which the servos, all alike, trail their setpoints.
    pub lag: f32,
    /// The speed at which obstacles may come nearer, unless `standoff_set_speed` gives their own.
    pub obstacle_speed: f32,
    /// The age at which an obstacle is a fault. Zero stands for half a second.
    pub max_age: f32,
    /// Not zero if the planar root joint is a base on two wheels. Its speeds are then forward, zero and turning.
    pub is_differential: u32,
}

/// What became of a command.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GovernorVerdict {
    /// From `STANDOFF_FREE` to `STANDOFF_FAULT_INPUT`.
    pub state: u32,
    /// The pair that the state is about, if any.
    pub pair: [ItemCode; 2],
    /// A lower bound of that pair's gap, or NaN if none is known.
    pub gap: f32,
    /// How far the setpoint moved along the command, as a share of what was asked.
    pub share: f32,
    /// The joint that is not following.
    pub joint: u32,
    /// Zero while the robot brakes along a stop that a change in the scope has put in doubt.
    pub is_stop_proven: u32,
}

impl JointLimits {
    fn limits(self) -> Limits {
        let given = |limit: f32| if limit == 0.0 { f32::INFINITY } else { limit };
        let limits = Limits::new()
            .with_speed(given(self.speed))
            .with_acceleration(given(self.acceleration))
            .with_braking(given(self.braking))
            .with_following_error(self.following_error);
        if self.range == [0.0; 2] {
            limits
        } else {
            limits.with_range(self.range[0], self.range[1])
        }
    }
}

/// The state and the status.
fn outcome(status: governor::Status) -> (u32, Status) {
    use governor::Status::*;
    match status {
        Free => (STANDOFF_FREE, STANDOFF_CLEAR),
        Slowed => (STANDOFF_SLOWED, STANDOFF_NOT_CLEAR),
        Sliding => (STANDOFF_SLIDING, STANDOFF_NOT_CLEAR),
        CatchingUp => (STANDOFF_CATCHING_UP, STANDOFF_OUT_OF_WORK),
        InsideMargin => (STANDOFF_INSIDE_MARGIN, STANDOFF_NOT_CLEAR),
        Overlapping => (STANDOFF_OVERLAPPING, STANDOFF_NOT_CLEAR),
        Fault(self::Fault::NotFollowing { .. }) => {
            (STANDOFF_FAULT_NOT_FOLLOWING, STANDOFF_ERROR_FAULT)
        }
        Fault(self::Fault::Late) => (STANDOFF_FAULT_LATE, STANDOFF_ERROR_FAULT),
        Fault(self::Fault::StopVoided) => (STANDOFF_FAULT_STOP_VOIDED, STANDOFF_ERROR_FAULT),
        Fault(self::Fault::Stale) => (STANDOFF_FAULT_STALE, STANDOFF_ERROR_FAULT),
        Fault(self::Fault::BaseMoved) => (STANDOFF_FAULT_BASE_MOVED, STANDOFF_ERROR_FAULT),
        Fault(self::Fault::Input(error)) => (STANDOFF_FAULT_INPUT, Failure::from(error).0),
        _ => (STANDOFF_FAULT_INPUT, STANDOFF_ERROR_FAULT),
    }
}

/// Opens a governor in `STANDOFF_GOVERNOR_BYTES(...)` of storage, with its setpoint at rest at `positions`. There
/// are `count` of those and of the limits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_governor(
    storage: *mut c_void,
    bytes: usize,
    robot: *const RobotHandle,
    settings: *const GovernorSettings,
    limits: *const JointLimits,
    positions: *const f32,
    count: usize,
    governor: *mut *mut GovernorHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let handle = memory::output(governor, core::ptr::null_mut())?;
        let mut storage = Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let (room, [given]) = (GovernorHandle::reserve(&mut storage)?, memory::array(settings)?);
        if given.budget == 0 {
            return Err(Failure(STANDOFF_ERROR_NUMBER));
        }
        let mut all = List::new(&mut storage, count)?;
        memory::slice(limits, count)?.iter().try_for_each(|joint| all.push(joint.limits()))?;
        let mut settings =
            Settings::new(given.margin, given.period, Budget::new(given.budget), &all)
                .with_lag(given.lag)
                .with_obstacle_speed(given.obstacle_speed);
        if given.max_age != 0.0 {
            settings = settings.with_max_age(given.max_age);
        }
        if given.is_differential != 0 {
            settings = settings.with_differential_base();
        }
        let words = storage.filled(storage.count_left::<Word>(), Word::EMPTY)?;
        let governor = Governor::new(
            RobotHandle::get(robot)?.robot,
            &settings,
            memory::slice(positions, count)?,
            words,
        )?;
        *handle = GovernorHandle { governor, robot }.settle_in(room);
        Ok(STANDOFF_OK)
    })
}

/// Takes the measured positions, the wanted speeds and the time since the last tick, and gives the next
/// `positions` and `speeds`. Those must not be the same arrays as the inputs. Always send them to the drives: after an
/// error they brake. They are left alone only if they, `count`, `verdict` or the governor is itself at fault.
///
/// Returns `STANDOFF_CLEAR` only if the state is `STANDOFF_FREE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_govern(
    governor: *mut GovernorHandle,
    scope: *const ScopeHandle,
    measured: *const f32,
    wanted: *const f32,
    count: usize,
    elapsed: f32,
    positions: *mut f32,
    speeds: *mut f32,
    verdict: *mut GovernorVerdict,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let unknown = GovernorVerdict {
            state: STANDOFF_FAULT_INPUT,
            pair: [STANDOFF_NO_ITEM; 2],
            gap: f32::NAN,
            share: 0.0,
            joint: 0,
            is_stop_proven: 0,
        };
        let (verdict, GovernorHandle { governor, robot }) =
            (memory::output(verdict, unknown)?, GovernorHandle::get_mut(governor)?);
        let (positions, speeds) =
            (memory::slice_mut(positions, count)?, memory::slice_mut(speeds, count)?);
        if count != governor.positions().len() {
            return Err(Failure(STANDOFF_ERROR_COUNT));
        }
        let mut send = |step: governor::Step| {
            positions
                .iter_mut()
                .zip(step.positions)
                .chain(speeds.iter_mut().zip(step.speeds))
                .for_each(|(own, new)| *own = *new);
            step.verdict
        };
        let mut tick = || {
            let (scope, measured, wanted) = (
                ScopeHandle::get(scope)?,
                memory::slice(measured, count)?,
                memory::slice(wanted, count)?,
            );
            let found = scope
                .query(*robot, |scope| Ok(send(governor.tick(measured, wanted, elapsed, scope))))?;
            Ok::<_, Failure>((found, scope.codes.pair(found.pair)))
        };
        let (found, pair) = tick().inspect_err(|_| _ = send(governor.brake(Error::BadIndex)))?;
        let (state, status) = outcome(found.status);
        let joint = if let governor::Status::Fault(Fault::NotFollowing { joint }) = found.status {
            joint as u32
        } else {
            0
        };
        *verdict = GovernorVerdict {
            state,
            pair,
            gap: found.gap.unwrap_or(f32::NAN),
            share: found.share,
            joint,
            is_stop_proven: found.is_stop_proven.into(),
        };
        Ok(status)
    })
}

/// Puts the setpoint at rest at `positions`, and clears any fault. The robot must stand there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_reset_governor(
    governor: *mut GovernorHandle,
    positions: *const f32,
    count: usize,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        GovernorHandle::get_mut(governor)?.governor.reset(memory::slice(positions, count)?)?;
        Ok(STANDOFF_OK)
    })
}

/// Sets the mode from the next tick on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_mode(governor: *mut GovernorHandle, mode: u32) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        GovernorHandle::get_mut(governor)?.governor.set_mode(match mode {
            STANDOFF_MODE_SLIDE => Mode::Slide,
            STANDOFF_MODE_KEEP_PATH => Mode::KeepPath,
            _ => return Err(Failure(STANDOFF_ERROR_ITEM)),
        });
        Ok(STANDOFF_OK)
    })
}

/// Gives the most Cortex-M4F instructions that a tick of a governor or a monitor takes in this scope as it is now,
/// if its obstacles and attachments are solids or baked. Posing a second robot is not counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_tick_bound(
    robot: *const RobotHandle,
    scope: *const ScopeHandle,
    budget: u32,
    instructions: *mut u32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        /// Checking the handles and gathering the scope.
        const WRAPPER: u32 = 3000;
        let (instructions, model) =
            (memory::output(instructions, u32::MAX)?, RobotHandle::get(robot)?.robot);
        let load = ScopeHandle::get(scope)?.query(robot, |scope| Ok(Load::of(scope)))?;
        *instructions =
            governor::tick_bound(model, load, Budget::new(budget)).saturating_add(WRAPPER);
        Ok(STANDOFF_OK)
    })
}
