//! Shapes that are made once, outside the tick, and then given to scopes.

use core::ffi::c_void;

use standoff_core::baked::v2;
use standoff_core::{Cloud, Node, Shape, Vec3};

use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, Storage, Tagged};
use crate::status::*;

/// For the macros that give sizes.
pub const STANDOFF_SHAPE_POINTERS: usize = 64;
/// For the macros that give sizes.
pub const STANDOFF_BYTES_PER_FOUR_POINTS: usize = 56;

const _: () = assert!(
    size_of::<Tagged<ShapeHandle>>() <= STANDOFF_SHAPE_POINTERS * size_of::<usize>()
        && 2 * size_of::<Node>() <= STANDOFF_BYTES_PER_FOUR_POINTS
);

/// A baked shape, a cloud or a map. Its storage must last for as long as a scope holds it.
#[derive(Clone)]
pub struct ShapeHandle(pub(crate) Source);

#[derive(Clone)]
pub(crate) enum Source {
    Fixed(Shape<'static>),
    /// A map, and the code that reads it. Firmware that opens no map then links none of that code.
    Live(*const c_void, unsafe fn(*const c_void) -> Result<Shape<'static>, Failure>),
}

impl Handle for ShapeHandle {
    const KIND: usize = 0x5c09_e005;
}

impl ShapeHandle {
    pub(crate) fn fixed(&self) -> Result<Shape<'static>, Failure> {
        if let Source::Fixed(shape) = &self.0 {
            Ok(shape.clone())
        } else {
            Err(Failure(STANDOFF_ERROR_ITEM))
        }
    }

    pub(crate) unsafe fn now(&self) -> Result<Shape<'static>, Failure> {
        // SAFETY: the caller keeps the map alive.
        if let Source::Live(map, read) = self.0 { unsafe { read(map) } } else { self.fixed() }
    }
}

pub unsafe fn cloud(
    storage: &mut Storage,
    points: *mut f32,
    count: usize,
    radius: f32,
) -> Result<ShapeHandle, Failure> {
    // SAFETY: by the contract in the header.
    let (points, nodes) = unsafe {
        (
            memory::slice_mut(points.cast::<Vec3>(), count)?,
            storage.filled(Cloud::nodes_needed(count), Node::EMPTY)?,
        )
    };
    Ok(ShapeHandle(Source::Fixed(Cloud::borrowed(points, radius, nodes)?.into())))
}

/// Checks the model of a scene, and opens the shape of one of its bodies in `STANDOFF_SHAPE_BYTES` of storage.
/// `body` is an index that the baked header defines. The shape is read in place, in the body's own frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_shape(
    storage: *mut c_void,
    bytes: usize,
    model: *const c_void,
    model_bytes: usize,
    body: u32,
    shape: *mut *mut ShapeHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let handle = memory::output(shape, core::ptr::null_mut())?;
        let room = ShapeHandle::reserve(&mut Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?)?;
        let scene =
            memory::model(model, model_bytes)?.scene().ok_or(Failure(STANDOFF_ERROR_MODEL))?;
        *handle =
            ShapeHandle(Source::Fixed(scene.body(v2::body(body))?.shape().clone())).settle_in(room);
        Ok(STANDOFF_OK)
    })
}

/// Builds a cloud of `count` points of three floats each, in `STANDOFF_SHAPE_BYTES + STANDOFF_CLOUD_BYTES(count)`
/// of storage. It reorders the points and reads them in place. It touches no scope, so it can run outside the tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_cloud(
    storage: *mut c_void,
    bytes: usize,
    points: *mut f32,
    count: usize,
    radius: f32,
    shape: *mut *mut ShapeHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let handle = memory::output(shape, core::ptr::null_mut())?;
        let mut storage = Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let room = ShapeHandle::reserve(&mut storage)?;
        *handle = cloud(&mut storage, points, count, radius)?.settle_in(room);
        Ok(STANDOFF_OK)
    })
}
