//! What a robot is checked against.

use core::ffi::c_void;

use standoff_core::internal::{BodyRoom, Lent};
use standoff_core::robot::{Attachment, Item, Scope};
use standoff_core::{BakedScene, Budget, Mask, Pose, Ray, Shape, WorldIn};

use crate::items::{Codes, ItemCode, STANDOFF_MAX_SENSORS, STANDOFF_NO_ITEM};
use crate::list::List;
use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, Storage, Tagged};
use crate::robot::RobotHandle;
use crate::rules::Rules;
use crate::shape::ShapeHandle;
use crate::status::*;

/// The obstacles of a scope from `standoff_open_scope`. Whatever does not move belongs in the cell.
pub const STANDOFF_MAX_OBSTACLES: usize = 16;
/// Its attachments.
pub const STANDOFF_MAX_ATTACHMENTS: usize = 4;
/// Its rules of each kind.
pub const STANDOFF_MAX_EXCUSED: usize = 32;
/// For the macros that give sizes.
pub const STANDOFF_SCOPE_POINTERS: usize = 256;
/// For the macros that give sizes.
pub const STANDOFF_POINTERS_PER_OBSTACLE: usize = 88;
/// For the macros that give sizes.
pub const STANDOFF_POINTERS_PER_ATTACHMENT: usize = 44;
/// For the macros that give sizes.
pub const STANDOFF_POINTERS_PER_RULE: usize = 22;

const _: () = {
    let (pointer, code) = (size_of::<usize>(), size_of::<(ItemCode, Item)>());
    assert!(align_of::<ScopeHandle>() <= STANDOFF_ALIGNMENT);
    assert!(
        size_of::<Tagged<ScopeHandle>>() + 2 * STANDOFF_ALIGNMENT
            <= STANDOFF_SCOPE_POINTERS * pointer
    );
    assert!(size_of::<BodyRoom>() + code <= STANDOFF_POINTERS_PER_OBSTACLE * pointer);
    assert!(size_of::<Attachment>() + code <= STANDOFF_POINTERS_PER_ATTACHMENT * pointer);
    assert!(Rules::BYTES_EACH <= STANDOFF_POINTERS_PER_RULE * pointer);
};

/// What a robot is checked against, and where it stands.
pub struct ScopeHandle {
    pub(crate) world: WorldIn<Lent<'static>>,
    pub(crate) attachments: List<Attachment<'static>>,
    pub(crate) codes: Codes,
    pub(crate) rules: Rules,
    pub(crate) cell: Option<BakedScene<'static>>,
    /// An error if a sensor's last frame was refused, since the one before it may have been overwritten.
    pub(crate) sensors: [Result<Option<(ShapeHandle, Pose)>, Status>; STANDOFF_MAX_SENSORS],
    other: Option<Other>,
    base: Pose,
    budget: Budget,
    mask: Mask,
}

#[derive(Clone, Copy)]
struct Other {
    robot: *mut RobotHandle,
    scope: *const ScopeHandle,
    joints: (*const f32, usize),
}

impl Handle for ScopeHandle {
    const KIND: usize = 0x5c09_e001;
}

impl ScopeHandle {
    /// Runs a query in this scope. `busy` is the robot that the query is about.
    #[inline(always)]
    pub(crate) unsafe fn query<T>(
        &self,
        busy: *const RobotHandle,
        query: impl FnOnce(&Scope) -> Result<T, standoff_core::Error>,
    ) -> Result<T, Failure> {
        // SAFETY: the caller keeps each map alive.
        let seen = unsafe { self.seen()? };
        let clouds = seen.each_ref().map(|seen| seen.as_ref().map(|(shape, pose)| shape.at(*pose)));
        let other = match self.other {
            Some(other) if other.robot.cast_const() == busy => {
                return Err(Failure(STANDOFF_ERROR_HANDLE));
            }
            // SAFETY: the caller keeps all three alive, and the robot is not the one in use.
            Some(Other { robot, scope, joints }) => unsafe {
                Some(
                    RobotHandle::get_mut(robot)?
                        .checker
                        .posed(memory::slice(joints.0, joints.1)?, &Self::get(scope)?.own())?,
                )
            },
            None => None,
        };
        let (mut scope, margins) =
            (self.own().with_budget(self.budget).with_mask(self.mask), self.rules.margins());
        scope = scope
            .and_obstacles(&self.world)
            .excusing(&self.rules.excused)
            .with_movers(&self.rules.movers);
        scope = self.cell.iter().fold(scope, Scope::and_cell);
        scope = clouds.iter().flatten().fold(scope, Scope::and_cloud);
        scope = other.iter().fold(scope, Scope::and_robot);
        Ok(query(&margins.iter().fold(scope, Scope::with_margins))?)
    }

    /// What each sensor sees now.
    unsafe fn seen(
        &self,
    ) -> Result<[Option<(Shape<'static>, Pose)>; STANDOFF_MAX_SENSORS], Failure> {
        let mut all = [const { None }; STANDOFF_MAX_SENSORS];
        for (seen, sensor) in all.iter_mut().zip(&self.sensors) {
            if let Some((shape, pose)) = sensor.as_ref().map_err(|&status| Failure(status))? {
                // SAFETY: the caller keeps a map alive.
                *seen = Some((unsafe { shape.now()? }, *pose));
            }
        }
        Ok(all)
    }

    pub(crate) fn own(&self) -> Scope<'_> {
        Scope::itself().with_base(self.base).with_attachments(&self.attachments)
    }
}

/// Opens a scope with nothing in it, in `STANDOFF_SCOPE_BYTES` of storage. The robot is always checked
/// against itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_scope(
    storage: *mut c_void,
    bytes: usize,
    scope: *mut *mut ScopeHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    unsafe {
        standoff_open_scope_for(
            storage,
            bytes,
            STANDOFF_MAX_OBSTACLES,
            STANDOFF_MAX_ATTACHMENTS,
            STANDOFF_MAX_EXCUSED,
            scope,
        )
    }
}

/// The same with your own capacities, in `STANDOFF_SCOPE_BYTES_FOR(obstacles, attachments, rules)`. It holds
/// that many `rules` of each kind: excused pairs, margins of pairs, paddings and speeds of obstacles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_scope_for(
    storage: *mut c_void,
    bytes: usize,
    obstacles: usize,
    attachments: usize,
    rules: usize,
    scope: *mut *mut ScopeHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = memory::output(scope, core::ptr::null_mut())?;
        let storage = &mut Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let room = ScopeHandle::reserve(storage)?;
        let empty = ScopeHandle {
            world: Lent::world(storage.filled(obstacles, BodyRoom::default())?),
            attachments: List::new(storage, attachments)?,
            codes: Codes::new(List::new(storage, obstacles + attachments)?),
            rules: Rules::new(storage, rules)?,
            cell: None,
            sensors: [const { Ok(None) }; STANDOFF_MAX_SENSORS],
            other: None,
            base: Pose::IDENTITY,
            budget: Budget::UNLIMITED,
            mask: Mask::ALL,
        };
        *scope = empty.settle_in(room);
        Ok(STANDOFF_OK)
    })
}

/// Checks only against the obstacles and the cell's bodies that have one of these layers. Zero admits all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_mask(scope: *mut ScopeHandle, layers: u32) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        ScopeHandle::get_mut(scope)?.mask = Mask::from_bits(layers);
        Ok(STANDOFF_OK)
    })
}

/// Checks the model of a scene, and makes it the cell. It is read in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_cell(
    scope: *mut ScopeHandle,
    model: *const c_void,
    bytes: usize,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        scope.cell =
            Some(memory::model(model, bytes)?.scene().ok_or(Failure(STANDOFF_ERROR_MODEL))?);
        Ok(STANDOFF_OK)
    })
}

/// Puts the robot's root link at `pose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_base(scope: *mut ScopeHandle, pose: *const f32) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        ScopeHandle::get_mut(scope)?.base = memory::pose(pose)?;
        Ok(STANDOFF_OK)
    })
}

/// Limits the work of each query and each tick; a unit is at most one instruction of a Cortex-M4F.
/// `UINT32_MAX` is no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_budget(scope: *mut ScopeHandle, units: u32) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        ScopeHandle::get_mut(scope)?.budget = Budget::new(units);
        Ok(STANDOFF_OK)
    })
}

/// Also checks against a second robot, with the base and attachments of `other_scope`. Every query reads
/// its positions from `joints` anew, so keep that array up to date.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_other_robot(
    scope: *mut ScopeHandle,
    robot: *mut RobotHandle,
    other_scope: *const ScopeHandle,
    joints: *const f32,
    count: usize,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        RobotHandle::get_mut(robot)?
            .checker
            .posed(memory::slice(joints, count)?, &ScopeHandle::get(other_scope)?.own())?;
        ScopeHandle::get_mut(scope)?.other =
            Some(Other { robot, scope: other_scope, joints: (joints, count) });
        Ok(STANDOFF_OK)
    })
}

/// Casts a ray at the obstacles, the cell and what the sensors see. `origin` and `direction` are three floats each.
/// Returns `STANDOFF_CLEAR` if it hits nothing within `reach`, and `distance` is then `reach`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_cast_ray(
    scope: *const ScopeHandle,
    origin: *const f32,
    direction: *const f32,
    reach: f32,
    distance: *mut f32,
    item: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (distance, item) =
            (memory::output(distance, 0.0)?, memory::output(item, STANDOFF_NO_ITEM)?);
        let (scope, ray) = (
            ScopeHandle::get(scope)?,
            Ray::new(memory::array::<_, 3>(origin)?, memory::array::<_, 3>(direction)?, reach)?,
        );
        let mut nearest =
            scope.world.cast(&ray, scope.mask).map(|hit| (hit.distance, Item::Obstacle(hit.body)));
        let mut keep = |hit: Option<(f32, Item)>| {
            nearest = [nearest, hit].into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0))
        };
        keep(
            scope
                .cell
                .and_then(|cell| cell.cast(&ray, scope.mask))
                .map(|hit| (hit.distance, Item::Cell(hit.body))),
        );
        for (sensor, (shape, pose)) in (0..).zip(scope.seen()?.iter().flatten()) {
            keep(shape.at(*pose).cast(&ray).map(|hit| (hit.distance, Item::Cloud.nth(sensor))));
        }
        (*distance, *item) =
            nearest.map_or((reach, STANDOFF_NO_ITEM), |hit| (hit.0, scope.codes.code(hit.1)));
        Ok(if nearest.is_none() { STANDOFF_CLEAR } else { STANDOFF_NOT_CLEAR })
    })
}
