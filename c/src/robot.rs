//! A robot, and queries about one pose or one motion.

use core::ffi::c_void;

use standoff_core::model::Model;
use standoff_core::robot::{Checker, MotionStatus, NearPair, Robot, Slot, Stop};

use crate::items::{self, ItemCode, STANDOFF_NO_ITEM};
use crate::memory::{
    self, Handle, STANDOFF_ALIGNMENT, STANDOFF_BYTES_PER_LINK, STANDOFF_HANDLE_POINTERS, Storage,
    Tagged,
};
use crate::scope::ScopeHandle;
use crate::status::*;

const _: () = assert!(
    size_of::<(Tagged<RobotHandle>, Robot)>() <= STANDOFF_HANDLE_POINTERS * size_of::<usize>()
);
const _: () = assert!(2 * size_of::<Slot>() <= STANDOFF_BYTES_PER_LINK);

/// A robot's model, and room to pose it in.
pub struct RobotHandle {
    pub(crate) robot: &'static Robot<'static>,
    pub(crate) checker: Checker<'static>,
}

impl Handle for RobotHandle {
    const KIND: usize = 0x5c09_e002;
}

/// Takes the user's pointer, a pair, its proven distance, its two nearest points (six floats), and the
/// distance's gradient by the joints. It must not call the library with the same robot or scope.
pub type NearVisitor = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        pair: *const ItemCode,
        distance: f32,
        points: *const f32,
        gradient: *const f32,
    ),
>;

pub(crate) unsafe fn pair_output<'a>(
    pair: *mut ItemCode,
) -> Result<&'a mut [ItemCode; 2], Failure> {
    // SAFETY: a pair is two items.
    unsafe { memory::output(pair.cast(), [STANDOFF_NO_ITEM; 2]) }
}

/// Checks a robot's model and opens it, in `STANDOFF_ROBOT_BYTES(links)` of storage. The model is read in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_robot(
    storage: *mut c_void,
    bytes: usize,
    model: *const c_void,
    model_bytes: usize,
    robot: *mut *mut RobotHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe { open(storage, bytes, memory::model(model, model_bytes), robot) })
}

/// The same for a model that you baked yourself, and far quicker. It refuses a damaged one by its checksum,
/// and trusts what an intact one says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_trusted_robot(
    storage: *mut c_void,
    bytes: usize,
    model: *const c_void,
    model_bytes: usize,
    robot: *mut *mut RobotHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let model = memory::slice(model.cast(), model_bytes)
            .and_then(|bytes| Ok(Model::open_trusted(bytes)?));
        open(storage, bytes, model, robot)
    })
}

unsafe fn open(
    storage: *mut c_void,
    bytes: usize,
    model: Result<Model<'static>, Failure>,
    robot: *mut *mut RobotHandle,
) -> Result<Status, Failure> {
    // SAFETY: by the contract in the header.
    unsafe {
        let handle = memory::output(robot, core::ptr::null_mut())?;
        let mut storage = Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let (room, robot) = (RobotHandle::reserve(&mut storage)?, storage.room::<Robot>(1)?);
        robot.write(model?.robot().ok_or(Failure(STANDOFF_ERROR_MODEL))?);
        let checker = Checker::new(&*robot, storage.filled((*robot).slots_needed(), Slot::EMPTY)?)?;
        *handle = RobotHandle { robot: &*robot, checker }.settle_in(room);
        Ok(STANDOFF_OK)
    }
}

/// Returns `STANDOFF_CLEAR` if every pair is proven more than `margin` apart. Otherwise `pair`, which has
/// room for two items, is one that is not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_check_pose(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    count: usize,
    margin: f32,
    pair: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (pair, scope, joints) =
            (pair_output(pair)?, ScopeHandle::get(scope)?, memory::slice(joints, count)?);
        let checker = &mut RobotHandle::get_mut(robot)?.checker;
        let found = scope.query(robot, |scope| checker.first_within(joints, margin, scope))?;
        *pair = scope.codes.pair(found);
        Ok(if found.is_none() { STANDOFF_CLEAR } else { STANDOFF_NOT_CLEAR })
    })
}

/// Gives the nearest pair and the proven clearance, which is `FLT_MAX` if there are no pairs. Returns
/// `STANDOFF_CLEAR` if that is above zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_clearance(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    count: usize,
    clearance: *mut f32,
    pair: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (clearance, pair) = (memory::output(clearance, 0.0)?, pair_output(pair)?);
        let (scope, joints, checker) = (
            ScopeHandle::get(scope)?,
            memory::slice(joints, count)?,
            &mut RobotHandle::get_mut(robot)?.checker,
        );
        let found = scope.query(robot, |scope| checker.clearance(joints, scope))?;
        *clearance = found.map_or(f32::MAX, |found| found.separation.lower);
        *pair = scope.codes.pair(found.map(|found| found.pair));
        Ok(if *clearance > 0.0 { STANDOFF_CLEAR } else { STANDOFF_NOT_CLEAR })
    })
}

/// Proves the straight path between two poses, looking at up to `max_poses` of them. The robot may move
/// along the share `clear_until` of it. With `STANDOFF_NOT_CLEAR`, `pair` blocks the rest. A pair that
/// starts within the margin and gets no nearer gives `STANDOFF_BACKING_OUT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_check_motion(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    from: *const f32,
    to: *const f32,
    count: usize,
    margin: f32,
    max_poses: u32,
    clear_until: *mut f32,
    pair: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (clear_until, pair) = (memory::output(clear_until, 0.0)?, pair_output(pair)?);
        let (scope, checker) =
            (ScopeHandle::get(scope)?, &mut RobotHandle::get_mut(robot)?.checker);
        let (from, to) = (memory::slice(from, count)?, memory::slice(to, count)?);
        let motion =
            scope.query(robot, |scope| checker.check_motion(from, to, margin, scope, max_poses))?;
        *clear_until = motion.clear_until;
        *pair = scope.codes.pair(match motion.stop {
            Some(Stop::Blocked(blocking)) => Some(blocking),
            _ => motion.began_within,
        });
        Ok(match motion.status() {
            MotionStatus::Clear => STANDOFF_CLEAR,
            MotionStatus::BackingOut => STANDOFF_BACKING_OUT,
            MotionStatus::Unproven => STANDOFF_OUT_OF_WORK,
            _ => STANDOFF_NOT_CLEAR,
        })
    })
}

/// Calls `visit` for each pair that is not proven more than `distance` apart. `gradient` is room for
/// `count` floats. Returns `STANDOFF_CLEAR` if there is no such pair.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_near_pairs(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    count: usize,
    distance: f32,
    gradient: *mut f32,
    visit: NearVisitor,
    user: *mut c_void,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (visit, gradient) =
            (visit.ok_or(Failure(STANDOFF_ERROR_NULL))?, memory::slice_mut(gradient, count)?);
        let (scope, joints, checker) = (
            ScopeHandle::get(scope)?,
            memory::slice(joints, count)?,
            &mut RobotHandle::get_mut(robot)?.checker,
        );
        let mut status = Ok(STANDOFF_CLEAR);
        let report = |near: &NearPair| {
            status = status.and(near.gradient(gradient)).map(|()| STANDOFF_NOT_CLEAR);
            let (pair, points) = (
                scope.codes.pair(Some(near.pair)),
                [near.separation.point_a, near.separation.point_b],
            );
            visit(
                user,
                pair.as_ptr(),
                near.separation.lower,
                points.as_ptr().cast(),
                gradient.as_ptr(),
            );
        };
        scope.query(robot, |scope| checker.near_pairs(joints, distance, scope, report))?;
        Ok(status?)
    })
}

/// Gives the pose of a link's own frame in the world.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_link_pose(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    count: usize,
    link: ItemCode,
    pose: *mut f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (pose, scope) = (memory::output(pose.cast(), [f32::NAN; 7])?, ScopeHandle::get(scope)?);
        let found = RobotHandle::get_mut(robot)?.checker.link_pose(
            memory::slice(joints, count)?,
            items::link(link)?,
            &scope.own(),
        )?;
        let ([x, y, z], [i, j, k, w]) = (found.position().to_array(), found.rotation().to_array());
        *pose = [x, y, z, i, j, k, w];
        Ok(STANDOFF_OK)
    })
}

/// Gives how a link's own frame moves: six rows of `count` numbers. The first three are the velocity of its
/// origin for a unit speed of each joint, and the rest its turning, both in the world's axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_jacobian(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    joints: *const f32,
    count: usize,
    link: ItemCode,
    rows: *mut f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (joints, scope) = (memory::slice(joints, count)?, ScopeHandle::get(scope)?);
        let RobotHandle { robot: model, checker } = RobotHandle::get_mut(robot)?;
        if count != model.joint_count() {
            return Err(Failure(STANDOFF_ERROR_COUNT));
        }
        checker.jacobian(
            joints,
            items::link(link)?,
            &scope.own(),
            memory::slice_mut(rows, 6 * count)?,
        )?;
        Ok(STANDOFF_OK)
    })
}

/// Gives the least clearance on the straight path between two poses: a proven bound that is `tolerance`
/// below it, where it is as a share of the path, and its pair. `gradients` gets `2 * count` numbers: how
/// fast it grows with each position of `from`, and then of `to`. With no pairs, the bound is `FLT_MAX`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_least_clearance(
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    from: *const f32,
    to: *const f32,
    count: usize,
    tolerance: f32,
    max_poses: u32,
    lower: *mut f32,
    share: *mut f32,
    pair: *mut ItemCode,
    gradients: *mut f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (lower, share) = (memory::output(lower, f32::MIN)?, memory::output(share, 0.0)?);
        let (pair, scope) = (pair_output(pair)?, ScopeHandle::get(scope)?);
        let RobotHandle { robot: model, checker } = RobotHandle::get_mut(robot)?;
        if count != model.joint_count() {
            return Err(Failure(STANDOFF_ERROR_COUNT));
        }
        let ends = [memory::slice(from, count)?, memory::slice(to, count)?];
        let by_from = memory::slice_mut(gradients, count)?;
        let gradients = [by_from, memory::slice_mut(gradients.wrapping_add(count), count)?];
        let least = scope.query(robot, |scope| {
            checker.least_clearance(ends, tolerance, scope, max_poses, gradients)
        })?;
        (*lower, *share) = least.map_or((f32::MAX, 0.0), |least| (least.lower, least.share));
        *pair = scope.codes.pair(least.map(|least| least.nearest.pair));
        Ok(STANDOFF_OK)
    })
}
