//! Rows of NumPy's arrays as core's types, and core's errors as Python's.

use std::fmt::Display;

use numpy::{Element, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use standoff_core::bulk::BulkError;
use standoff_core::{Pose, Quat, Vec3};

pub type In<'py, T = f32> = PyReadonlyArray1<'py, T>;
pub type Out<'py, T = f32> = PyReadwriteArray1<'py, T>;

/// In place of an index that there is none of.
pub const NONE: i32 = -1;

pub fn refused(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn refused_row(argument: &str, row: usize, cause: impl Display) -> PyErr {
    refused(format_args!("{argument}, row {row}: {cause}"))
}

pub fn failed(error: BulkError) -> PyErr {
    match error {
        BulkError::NoAdapter(_) | BulkError::Device(_) => {
            PyRuntimeError::new_err(error.to_string())
        }
        _ => refused(error),
    }
}

/// An argument with `N` numbers in each row. A single row stands for every row.
#[derive(Clone, Copy)]
pub struct Rows<'a, T, const N: usize> {
    name: &'static str,
    rows: &'a [[T; N]],
}

impl<'a, T: Element + Copy, const N: usize> Rows<'a, T, N> {
    pub fn new(name: &'static str, array: &'a In<T>) -> PyResult<Self> {
        Ok(Self { name, rows: array.as_slice()?.as_chunks().0 })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub fn get(&self, row: usize) -> [T; N] {
        self.rows[if self.rows.len() == 1 { 0 } else { row }]
    }

    pub fn refuse(&self, row: usize, cause: impl Display) -> PyErr {
        refused_row(self.name, if self.rows.len() == 1 { 0 } else { row }, cause)
    }
}

impl Rows<'_, f32, 7> {
    pub fn pose(&self, row: usize) -> PyResult<Pose> {
        let [x, y, z, rotation @ ..] = self.get(row);
        Quat::try_from(rotation)
            .and_then(|rotation| Pose::new([x, y, z], rotation))
            .map_err(|error| self.refuse(row, error))
    }
}

/// The points of an argument, which must all be finite.
pub fn points<'a>(name: &str, array: &'a In) -> PyResult<&'a [Vec3]> {
    let points: &[Vec3] = bytemuck::try_cast_slice(array.as_slice()?).map_err(refused)?;
    match points.iter().position(|point| !point.is_finite()) {
        Some(row) => Err(refused_row(name, row, standoff_core::Error::NotFinite)),
        None => Ok(points),
    }
}

pub fn pose_numbers(pose: Pose) -> [f32; 7] {
    let ([x, y, z], [i, j, k, w]) = (pose.position().to_array(), pose.rotation().to_array());
    [x, y, z, i, j, k, w]
}

/// An array that Python gets, of the numbers in a list.
pub type Flat<'py, T = f32> = Bound<'py, numpy::PyArray1<T>>;

/// One field of a result, with `N` numbers in each row. It has no rows if it was not asked for.
pub fn column<'a, T: Element, const N: usize>(array: &'a mut Out<T>) -> PyResult<&'a mut [[T; N]]> {
    Ok(array.as_slice_mut()?.as_chunks_mut().0)
}

/// Writes one row of a field, unless the field was not asked for.
#[inline(always)]
pub fn put<T, const N: usize>(column: &mut [[T; N]], row: usize, value: impl FnOnce() -> [T; N]) {
    if let Some(place) = column.get_mut(row) {
        *place = value();
    }
}

/// The fields of a hit or of a closest point.
pub type SurfaceArrays<'py> = (Out<'py>, Out<'py, i32>, Out<'py, i32>, Out<'py>, Out<'py>);

/// What a ray or a point found on a body.
pub struct Surface {
    pub distance: f32,
    pub body: usize,
    pub triangle: Option<u32>,
    pub point: Vec3,
    pub normal: Vec3,
}

#[derive(Default)]
pub struct Surfaces<'a> {
    pub distance: &'a mut [[f32; 1]],
    body: &'a mut [[i32; 1]],
    triangle: &'a mut [[i32; 1]],
    point: &'a mut [[f32; 3]],
    normal: &'a mut [[f32; 3]],
}

impl<'a> Surfaces<'a> {
    pub fn new((distance, body, triangle, point, normal): &'a mut SurfaceArrays) -> PyResult<Self> {
        Ok(Self {
            distance: column(distance)?,
            body: column(body)?,
            triangle: column(triangle)?,
            point: column(point)?,
            normal: column(normal)?,
        })
    }

    pub fn has_only_distances(&self) -> bool {
        self.body.is_empty()
            && self.triangle.is_empty()
            && self.point.is_empty()
            && self.normal.is_empty()
    }

    /// Takes the first `rows` off the front.
    pub fn take(&mut self, rows: usize) -> Self {
        fn front<'a, T>(column: &mut &'a mut [T], rows: usize) -> &'a mut [T] {
            column.split_off_mut(..rows).unwrap_or_default()
        }
        Self {
            distance: front(&mut self.distance, rows),
            body: front(&mut self.body, rows),
            triangle: front(&mut self.triangle, rows),
            point: front(&mut self.point, rows),
            normal: front(&mut self.normal, rows),
        }
    }

    pub fn fill(&mut self, found: impl Iterator<Item = Option<Surface>>) {
        for (row, found) in found.enumerate() {
            let found = found.as_ref();
            put(self.distance, row, || [found.map_or(f32::INFINITY, |found| found.distance)]);
            put(self.body, row, || [found.map_or(NONE, |found| found.body as i32)]);
            put(self.triangle, row, || {
                [found.and_then(|found| found.triangle).map_or(NONE, |index| index as i32)]
            });
            put(self.point, row, || found.map_or([f32::NAN; 3], |found| found.point.into()));
            put(self.normal, row, || found.map_or([f32::NAN; 3], |found| found.normal.into()));
        }
    }
}
