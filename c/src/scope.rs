//! What a robot is checked against.

use core::ffi::c_void;

use standoff_core::robot::{Attachment, Item, Margins, Scope};
use standoff_core::{
    BakedScene, Body, Budget, Cloud, FixedWorld, Mask, Node, Pose, Ray, Shape, Vec3,
};

use crate::items::{self, ItemCode, Obstacles, STANDOFF_KIND_ATTACHMENT, STANDOFF_NO_ITEM};
use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, Storage, Tagged};
use crate::robot::RobotHandle;
use crate::status::*;

/// The obstacles that a scope can hold. Whatever does not move belongs in the cell.
pub const STANDOFF_MAX_OBSTACLES: usize = 16;
/// The attachments that a scope can hold.
pub const STANDOFF_MAX_ATTACHMENTS: usize = 4;
/// The pairs that a scope can excuse.
pub const STANDOFF_MAX_EXCUSED: usize = 32;
/// For the macros that give sizes.
pub const STANDOFF_SCOPE_POINTERS: usize = 1664;
/// For the macros that give sizes.
pub const STANDOFF_BYTES_PER_FOUR_POINTS: usize = 56;

const _: () =
    assert!(size_of::<Tagged<ScopeHandle>>() <= STANDOFF_SCOPE_POINTERS * size_of::<usize>());
const _: () = assert!(
    align_of::<ScopeHandle>() <= STANDOFF_ALIGNMENT
        && 2 * size_of::<Node>() <= STANDOFF_BYTES_PER_FOUR_POINTS
);

/// What a robot is checked against, and where it stands.
pub struct ScopeHandle {
    world: FixedWorld<'static, STANDOFF_MAX_OBSTACLES>,
    pub(crate) obstacles: Obstacles,
    cell: Option<BakedScene<'static>>,
    /// An error if the last frame was refused, since the one before it may have been overwritten.
    cloud: Result<Option<(Shape<'static>, Pose)>, Status>,
    other: Option<Other>,
    attachments: heapless::Vec<Attachment<'static>, STANDOFF_MAX_ATTACHMENTS>,
    excused: heapless::Vec<[Item; 2], STANDOFF_MAX_EXCUSED>,
    margins: Option<Margins<'static>>,
    base: Pose,
    budget: Budget,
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
    pub(crate) unsafe fn query<T>(
        &self,
        busy: *const RobotHandle,
        query: impl FnOnce(&Scope) -> Result<T, standoff_core::Error>,
    ) -> Result<T, Failure> {
        let cloud = self
            .cloud
            .as_ref()
            .map_err(|&status| Failure(status))?
            .as_ref()
            .map(|(shape, pose)| shape.at(*pose));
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
        let mut scope =
            self.own().and_obstacles(&self.world).excusing(&self.excused).with_budget(self.budget);
        scope = self.cell.iter().fold(scope, Scope::and_cell);
        scope = cloud.iter().fold(scope, Scope::and_cloud);
        scope = other.iter().fold(scope, Scope::and_robot);
        Ok(query(&self.margins.iter().fold(scope, Scope::with_margins))?)
    }

    pub(crate) fn own(&self) -> Scope<'_> {
        Scope::itself().with_base(self.base).with_attachments(&self.attachments)
    }

    pub(crate) fn codes(&self, pair: Option<[Item; 2]>) -> [ItemCode; 2] {
        pair.map_or([STANDOFF_NO_ITEM; 2], |pair| pair.map(|item| self.obstacles.code(item)))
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
    run(|| unsafe {
        let scope = memory::output(scope, core::ptr::null_mut())?;
        let room = ScopeHandle::reserve(&mut Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?)?;
        let empty = ScopeHandle {
            world: FixedWorld::new(),
            obstacles: Obstacles::NONE,
            cell: None,
            cloud: Ok(None),
            other: None,
            attachments: heapless::Vec::new(),
            excused: heapless::Vec::new(),
            margins: None,
            base: Pose::IDENTITY,
            budget: Budget::UNLIMITED,
        };
        *scope = empty.settle_in(room);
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

/// Sets the margin between the robot's own links and attachments, in place of the query's. If
/// `ease_tight_pairs` is not zero, links that can never be that far apart get the margin that baking offered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_own_margin(
    scope: *mut ScopeHandle,
    margin: f32,
    ease_tight_pairs: u32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        if !(0.0..=f32::MAX).contains(&margin) {
            return Err(Failure(STANDOFF_ERROR_NUMBER));
        }
        let margins = Margins::new().for_itself(margin);
        scope.margins =
            Some(if ease_tight_pairs == 0 { margins } else { margins.easing_tight_pairs() });
        Ok(STANDOFF_OK)
    })
}

/// Adds an obstacle of one of the kinds of shape. `size` is three floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_add_obstacle(
    scope: *mut ScopeHandle,
    kind: u32,
    size: *const f32,
    pose: *const f32,
    obstacle: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (obstacle, scope) =
            (memory::output(obstacle, STANDOFF_NO_ITEM)?, ScopeHandle::get_mut(scope)?);
        let body = scope.world.add(Body::new(items::solid(kind, size)?, memory::pose(pose)?))?;
        *obstacle = scope.obstacles.add(body);
        Ok(STANDOFF_OK)
    })
}

/// Moves an obstacle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_move_obstacle(
    scope: *mut ScopeHandle,
    obstacle: ItemCode,
    pose: *const f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        scope.world.set_pose(scope.obstacles.body(obstacle)?, memory::pose(pose)?)?;
        Ok(STANDOFF_OK)
    })
}

/// Removes an obstacle, and any excuse that names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_remove_obstacle(
    scope: *mut ScopeHandle,
    obstacle: ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let body = scope.obstacles.body(obstacle)?;
        scope.world.remove(body)?;
        scope.obstacles.remove(body);
        scope.excused.retain(|pair| !pair.contains(&Item::Obstacle(body)));
        Ok(STANDOFF_OK)
    })
}

/// Attaches a tool or a payload at `pose` in a link's own frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_attach(
    scope: *mut ScopeHandle,
    link: ItemCode,
    kind: u32,
    size: *const f32,
    pose: *const f32,
    attachment: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (attachment, scope) =
            (memory::output(attachment, STANDOFF_NO_ITEM)?, ScopeHandle::get_mut(scope)?);
        let new =
            Attachment::new(items::link(link)?, items::solid(kind, size)?, memory::pose(pose)?);
        scope.attachments.push(new).or(Err(Failure(STANDOFF_ERROR_FULL)))?;
        *attachment = STANDOFF_KIND_ATTACHMENT | (scope.attachments.len() as u32 - 1);
        Ok(STANDOFF_OK)
    })
}

/// Removes the attachment that was added last, and any excuse that names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_detach(scope: *mut ScopeHandle, attachment: ItemCode) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let last = Item::Attachment(scope.attachments.len().wrapping_sub(1));
        if scope.obstacles.item(attachment)? != last {
            return Err(Failure(STANDOFF_ERROR_ITEM));
        }
        scope.attachments.pop();
        scope.excused.retain(|pair| !pair.contains(&last));
        Ok(STANDOFF_OK)
    })
}

/// Leaves a pair out, such as the base on its table. If `excused` is zero, checks it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_excuse(
    scope: *mut ScopeHandle,
    a: ItemCode,
    b: ItemCode,
    excused: u32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let [a, b] = [scope.obstacles.item(a)?, scope.obstacles.item(b)?];
        scope.excused.retain(|&pair| pair != [a, b] && pair != [b, a]);
        if excused != 0 {
            scope.excused.push([a, b]).or(Err(Failure(STANDOFF_ERROR_FULL)))?;
        }
        Ok(STANDOFF_OK)
    })
}

/// Takes a sensor's frame in place of the last: `count` points of three floats each, in the frame at `pose`.
/// It reorders the points and reads them in place, with their tree in `STANDOFF_CLOUD_BYTES(count)` of
/// storage that is aligned as a float is. If it fails, every query fails until it succeeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_cloud(
    scope: *mut ScopeHandle,
    points: *mut f32,
    count: usize,
    radius: f32,
    pose: *const f32,
    storage: *mut c_void,
    bytes: usize,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        scope.cloud = Ok(None);
        let frame = || {
            let points = memory::slice_mut(points.cast::<Vec3>(), count)?;
            let nodes = Storage::new(storage, bytes, align_of::<Node>())?
                .filled(Cloud::nodes_needed(count), Node::EMPTY)?;
            Ok(Some((Cloud::borrowed(points, radius, nodes)?.into(), memory::pose(pose)?)))
        };
        scope.cloud = frame().map_err(|failure: Failure| failure.0);
        Ok(scope.cloud.as_ref().err().map_or(STANDOFF_OK, |&status| status))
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

/// Casts a ray at the obstacles, the cell and the cloud. `origin` and `direction` are three floats each.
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
        let cloud = scope.cloud.as_ref().map_err(|&status| Failure(status))?;
        let hits = [
            scope.world.cast(&ray, Mask::ALL).map(|hit| (hit.distance, Item::Obstacle(hit.body))),
            scope
                .cell
                .and_then(|cell| cell.cast(&ray, Mask::ALL))
                .map(|hit| (hit.distance, Item::Cell(hit.body))),
            cloud
                .as_ref()
                .and_then(|(shape, pose)| shape.at(*pose).cast(&ray))
                .map(|hit| (hit.distance, Item::Cloud)),
        ];
        let nearest = hits.into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0));
        (*distance, *item) =
            nearest.map_or((reach, STANDOFF_NO_ITEM), |hit| (hit.0, scope.obstacles.code(hit.1)));
        Ok(if nearest.is_none() { STANDOFF_CLEAR } else { STANDOFF_NOT_CLEAR })
    })
}
