//! A voxel map, filled from a depth camera or a multi-zone distance sensor.

use core::ffi::c_void;

use standoff_core::robot::PosedRobot;
use standoff_core::{Sensing, Sensor, Shape, Space, VoxelMap};

use crate::memory::{self, Handle, STANDOFF_ALIGNMENT, Storage, Tagged};
use crate::robot::RobotHandle;
use crate::scope::ScopeHandle;
use crate::shape::{ShapeHandle, Source};
use crate::status::*;

/// For the macros that give sizes.
pub const STANDOFF_MAP_POINTERS: usize = 128;

const _: () = assert!(
    size_of::<(Tagged<MapHandle>, Tagged<ShapeHandle>)>()
        <= STANDOFF_MAP_POINTERS * size_of::<usize>()
);

/// Cells that are free, occupied or unknown.
pub struct MapHandle {
    map: VoxelMap<'static>,
    unknown: Space,
}

impl Handle for MapHandle {
    const KIND: usize = 0x5c09_e006;
}

/// A pinhole camera that looks along +X with +Z up. A multi-zone sensor is one with few pixels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DepthCamera {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// fx and fy, in pixels.
    pub focal: [f32; 2],
    /// cx and cy, in pixels.
    pub centre: [f32; 2],
    /// No reading is longer than the truth by more than this.
    pub error: f32,
}

/// The robot in one pose, with the base and attachments of a scope.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RobotPose {
    /// Its model.
    pub robot: *mut RobotHandle,
    /// Its scope.
    pub scope: *const ScopeHandle,
    /// Its positions.
    pub joints: *const f32,
    /// The number of its joints.
    pub count: usize,
    /// How far around it the space counts as its own.
    pub padding: f32,
}

impl RobotPose {
    unsafe fn posed<'p>(self) -> Result<PosedRobot<'p>, Failure> {
        // SAFETY: by the contract in the header.
        let (robot, scope, joints) = unsafe {
            (
                RobotHandle::get_mut(self.robot)?,
                ScopeHandle::get(self.scope)?,
                memory::slice(self.joints, self.count)?,
            )
        };
        Ok(robot.checker.posed(joints, &scope.own())?)
    }
}

unsafe fn obstacles(map: *const c_void) -> Result<Shape<'static>, Failure> {
    // SAFETY: the caller keeps the map alive, and does not edit it during a query.
    unsafe { MapHandle::get(map.cast()) }.map(|it| it.map.shape(it.unknown).into())
}

/// Opens a map from the corner `low` to at least `high`, in `STANDOFF_MAP_BYTES(x, y, z)` of storage for that many
/// cells. All are unknown, and are obstacles unless `unknown_is_free` is not zero. So is the outside. Give `shape` to
/// `standoff_set_seen` once; every query then sees the map as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_open_map(
    storage: *mut c_void,
    bytes: usize,
    low: *const f32,
    high: *const f32,
    cell_size: f32,
    unknown_is_free: u32,
    map: *mut *mut MapHandle,
    shape: *mut *mut ShapeHandle,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let (map, shape) = (
            memory::output(map, core::ptr::null_mut())?,
            memory::output(shape, core::ptr::null_mut())?,
        );
        let mut storage = Storage::new(storage, bytes, STANDOFF_ALIGNMENT)?;
        let rooms = (MapHandle::reserve(&mut storage)?, ShapeHandle::reserve(&mut storage)?);
        let words = storage.filled(storage.count_left::<u32>(), 0)?;
        let cells = VoxelMap::borrowed(
            memory::array::<_, 3>(low)?,
            memory::array::<_, 3>(high)?,
            cell_size,
            words,
        )?;
        let unknown = if unknown_is_free == 0 { Space::Occupied } else { Space::Free };
        *map = MapHandle { map: cells, unknown }.settle_in(rooms.0);
        *shape = ShapeHandle(Source::Live(map.cast(), obstacles)).settle_in(rooms.1);
        Ok(STANDOFF_OK)
    })
}

/// Makes free the unknown cells around the robot. Do it once, for the pose that it starts in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_declare_free(
    map: *mut MapHandle,
    robot: *const RobotPose,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let [robot] = memory::array(robot)?;
        MapHandle::get_mut(map)?.map.declare_free(&robot.posed()?, robot.padding)?;
        Ok(STANDOFF_OK)
    })
}

/// Adds a picture of depths along the camera's axis, in millimetres, row by row from the top left. Zero is
/// no reading. Readings on the robot `without`, which may be null, mark no cells.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn standoff_add_depth(
    map: *mut MapHandle,
    millimetres: *const u16,
    count: usize,
    camera: *const DepthCamera,
    pose: *const f32,
    without: *const RobotPose,
) -> Status {
    // SAFETY: by the contract in the header.
    run(|| unsafe {
        let [DepthCamera { width, height, focal, centre, error }] = memory::array(camera)?;
        let (camera, mut sensing) =
            (Sensor::camera_with_intrinsics(width, height, focal, centre)?, Sensing::new(error)?);
        let posed;
        if let [robot] = memory::optional(without, 1)? {
            posed = robot.posed()?;
            sensing = sensing.without(&posed, robot.padding)?;
        }
        MapHandle::get_mut(map)?.map.add_depth(
            memory::slice(millimetres, count)?,
            &camera,
            memory::pose(pose)?,
            &sensing,
        )?;
        Ok(STANDOFF_OK)
    })
}
