//! Puts obstacles, attachments and what sensors see into a scope.

use core::ffi::c_void;

use standoff_core::robot::{Attachment, Item};
use standoff_core::{Body, Layers, Shape};

use crate::items::{self, ItemCode, STANDOFF_NO_ITEM};
use crate::memory::{self, Handle, Storage};
use crate::scope::ScopeHandle;
use crate::shape::{self, ShapeHandle};
use crate::status::*;

unsafe fn add(
    scope: *mut ScopeHandle,
    shape: Result<Shape<'static>, Failure>,
    pose: *const f32,
    code: *mut ItemCode,
) -> Result<Status, Failure> {
    // SAFETY: by the contract in the header.
    let (code, scope, pose) = unsafe {
        (memory::output(code, STANDOFF_NO_ITEM)?, ScopeHandle::get_mut(scope)?, memory::pose(pose)?)
    };
    *code = scope.codes.add(Item::Obstacle(scope.world.add(Body::new(shape?, pose))?))?;
    Ok(STANDOFF_OK)
}

unsafe fn attach(
    scope: *mut ScopeHandle,
    link: ItemCode,
    shape: Result<Shape<'static>, Failure>,
    pose: *const f32,
    code: *mut ItemCode,
) -> Result<Status, Failure> {
    // SAFETY: by the contract in the header.
    let (code, scope, pose) = unsafe {
        (memory::output(code, STANDOFF_NO_ITEM)?, ScopeHandle::get_mut(scope)?, memory::pose(pose)?)
    };
    scope.attachments.push(Attachment::new(items::link(link)?, shape?, pose))?;
    *code = scope.codes.add(Item::Attachment(scope.attachments.len() - 1))?;
    Ok(STANDOFF_OK)
}

unsafe fn see(
    scope: *mut ScopeHandle,
    sensor: usize,
    shape: impl FnOnce() -> Result<ShapeHandle, Failure>,
    pose: *const f32,
) -> Result<Status, Failure> {
    // SAFETY: by the contract in the header.
    let (scope, pose) = unsafe { (ScopeHandle::get_mut(scope)?, memory::pose(pose)) };
    let is_next = scope.sensors.iter().take(sensor).all(|earlier| !matches!(earlier, Ok(None)));
    let seen =
        scope.sensors.get_mut(sensor).filter(|_| is_next).ok_or(Failure(STANDOFF_ERROR_ITEM))?;
    // The last frame may lie in the storage that the new one is about to take.
    *seen = Ok(None);
    *seen = shape().and_then(|shape| Ok(Some((shape, pose?)))).map_err(|failure| failure.0);
    Ok(seen.as_ref().err().map_or(STANDOFF_OK, |&status| status))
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
    run(|| unsafe { add(scope, items::solid(kind, size).map(Shape::from), pose, obstacle) })
}

/// Adds an obstacle of any shape but a map's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_add_shape(
    scope: *mut ScopeHandle,
    shape: *const ShapeHandle,
    pose: *const f32,
    obstacle: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        add(scope, ShapeHandle::get(shape).and_then(ShapeHandle::fixed), pose, obstacle)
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
        scope.world.set_pose(scope.codes.body(obstacle)?, memory::pose(pose)?)?;
        Ok(STANDOFF_OK)
    })
}

/// Sets the layers of an obstacle, for `standoff_set_mask`. They are 1 at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_layers(
    scope: *mut ScopeHandle,
    obstacle: ItemCode,
    layers: u32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        scope.world.set_layers(scope.codes.body(obstacle)?, Layers::from_bits(layers))?;
        Ok(STANDOFF_OK)
    })
}

/// Removes an obstacle, and any rule that names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_remove_obstacle(
    scope: *mut ScopeHandle,
    obstacle: ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let body = scope.codes.body(obstacle)?;
        scope.world.remove(body)?;
        scope.codes.remove(Item::Obstacle(body));
        scope.rules.forget(Item::Obstacle(body));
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
        attach(scope, link, items::solid(kind, size).map(Shape::from), pose, attachment)
    })
}

/// The same for any shape but a map's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_attach_shape(
    scope: *mut ScopeHandle,
    link: ItemCode,
    shape: *const ShapeHandle,
    pose: *const f32,
    attachment: *mut ItemCode,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        attach(scope, link, ShapeHandle::get(shape).and_then(ShapeHandle::fixed), pose, attachment)
    })
}

/// Moves an attachment on its link, as when fingers close.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_move_attachment(
    scope: *mut ScopeHandle,
    attachment: ItemCode,
    pose: *const f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let held = scope
            .attachments
            .get_mut(scope.codes.attachment(attachment)?)
            .ok_or(Failure(STANDOFF_ERROR_CORRUPT))?;
        *held = held.moved_to(memory::pose(pose)?);
        Ok(STANDOFF_OK)
    })
}

/// Removes an attachment, and any rule that names it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_detach(scope: *mut ScopeHandle, attachment: ItemCode) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let scope = ScopeHandle::get_mut(scope)?;
        let index = scope.codes.attachment(attachment)?;
        scope.attachments.swap_remove(index);
        scope.codes.remove(Item::Attachment(index));
        scope.rules.forget(Item::Attachment(index));
        let last = Item::Attachment(scope.attachments.len());
        for item in
            scope.codes.items_mut().chain(scope.rules.items_mut()).filter(|item| **item == last)
        {
            *item = Item::Attachment(index);
        }
        Ok(STANDOFF_OK)
    })
}

/// Takes the first sensor's frame in place of its last: `count` points of three floats each, in the frame at `pose`.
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
        see(
            scope,
            0,
            || {
                shape::cloud(
                    &mut Storage::new(storage, bytes, align_of::<f32>())?,
                    points,
                    count,
                    radius,
                )
            },
            pose,
        )
    })
}

/// Takes a cloud that is already built, or a map, as what a sensor sees. Sensors are numbered from zero
/// with no gaps, and their items are `STANDOFF_CLOUD(sensor)`. If it fails, every query fails until it succeeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_set_seen(
    scope: *mut ScopeHandle,
    sensor: usize,
    shape: *const ShapeHandle,
    pose: *const f32,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe { see(scope, sensor, || ShapeHandle::get(shape).cloned(), pose) })
}
