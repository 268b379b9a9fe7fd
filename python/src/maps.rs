//! Voxel maps. An edit takes milliseconds, and keeps the GIL so that no thread sees half of it.

use std::path::PathBuf;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use standoff_core::{Occupancy, Readings, Sensing, Space};

use crate::arrays::{Flat, In, Out, Rows, points, refused};
use crate::rays::Sensor;
use crate::scene::Scene;
use crate::shape::Shape;
use crate::threads::abandonable;

#[pyclass(module = "standoff._native")]
pub struct VoxelMap(standoff_core::VoxelMap<'static>);

#[derive(FromPyObject)]
pub enum Picture<'py> {
    Lengths(In<'py>),
    Millimetres(In<'py, u16>),
}

/// The error, the relative error, the bodies to leave out, and their padding.
type Trust<'py> = (f32, f32, Option<PyRef<'py, Scene>>, f32);

fn with_sensing(
    py: Python,
    (error, relative_error, without, padding): &Trust,
    add: impl FnOnce(&Sensing) -> PyResult<()>,
) -> PyResult<()> {
    let named = |name| move |error| refused(format_args!("{name}: {error}"));
    let sensing = Sensing::new(*error).map_err(named("error"))?;
    let sensing = sensing.with_relative_error(*relative_error).map_err(named("relative_error"))?;
    match without.as_ref().map(|scene| scene.bodies(py)) {
        Some(own) => add(&sensing.without(&own.world, *padding).map_err(named("padding"))?),
        None => add(&sensing),
    }
}

#[pyfunction]
pub fn read_points(py: Python<'_>, path: PathBuf) -> PyResult<Flat<'_>> {
    let points = abandonable(py, move || standoff_import::read_points(path))?.map_err(refused)?;
    Ok(bytemuck::cast_slice(&points).to_vec().into_pyarray(py))
}

#[pymethods]
impl VoxelMap {
    #[new]
    fn new(min: [f32; 3], max: [f32; 3], cell_size: f32) -> PyResult<Self> {
        standoff_core::VoxelMap::new(min, max, cell_size).map(Self).map_err(refused)
    }

    /// The two corners, the side of a cell, and the cells along each axis.
    fn layout(&self) -> ([[f32; 3]; 2], f32, [usize; 3]) {
        let bounds = self.0.bounds();
        ([bounds.min(), bounds.max()].map(Into::into), self.0.cell_size(), self.0.cell_counts())
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn declare_free(&mut self, py: Python, scene: &Scene, padding: f32) -> PyResult<()> {
        let declared = self.0.declare_free(&scene.bodies(py).world, padding);
        declared.map_err(|error| refused(format_args!("padding: {error}")))
    }

    fn add_scan(
        &mut self,
        py: Python,
        picture: Picture,
        sensor: &Sensor,
        view: (In, bool),
        trust: Trust,
    ) -> PyResult<()> {
        let (pose, is_depth) = view;
        let readings = match &picture {
            Picture::Lengths(array) => Readings::from(array.as_slice()?),
            Picture::Millimetres(array) => Readings::from(array.as_slice()?),
        };
        let (pose, sensor) = (Rows::new("pose", &pose)?.pose(0)?, sensor.0.sensor());
        with_sensing(py, &trust, |sensing| {
            let added = match is_depth {
                true => self.0.add_depth(readings, &sensor, pose, sensing),
                false => self.0.add_scan(readings, &sensor, pose, sensing),
            };
            added.map_err(|error| match error {
                standoff_core::Error::BadSensor if is_depth => {
                    refused("camera: the sensor is no camera")
                }
                standoff_core::Error::BadSensor => {
                    refused("sensor: it is no camera, and no lidar with rings: use add_cloud")
                }
                _ => refused(format_args!("a reading: {error}")),
            })
        })
    }

    fn add_cloud(
        &mut self,
        py: Python,
        array: In,
        origin: [f32; 3],
        spacing: f32,
        trust: Trust,
    ) -> PyResult<()> {
        let points = bytemuck::try_cast_slice(array.as_slice()?).map_err(refused)?;
        with_sensing(py, &trust, |sensing| {
            let added = self.0.add_cloud(points, origin, spacing, sensing);
            added.map_err(|error| refused(format_args!("origin or spacing: {error}")))
        })
    }

    /// Each is a place in the list of `VoxelMap` in Python.
    fn occupancy(&self, array: In, mut states: Out<u8>) -> PyResult<()> {
        for (state, &point) in states.as_slice_mut()?.iter_mut().zip(points("points", &array)?) {
            *state = match self.0.occupancy(point) {
                Occupancy::Free => 0,
                Occupancy::Occupied => 1,
                Occupancy::Unknown => 2,
            };
        }
        Ok(())
    }

    fn shape(&self, unknown_is_free: bool, outside_is_free: bool) -> Shape {
        let space = |is_free| if is_free { Space::Free } else { Space::Occupied };
        Shape::new(self.0.shared_shape(space(unknown_is_free)).with_outside(space(outside_is_free)))
    }
}
