//! Shapes, and queries between two of them.

use std::sync::OnceLock;

use pyo3::prelude::*;
use rayon::prelude::*;
use standoff_core::{Cloud, Compound, Hull, Mesh, Part, Separation, Solid};
use standoff_import::{Filler, solid_mesh};

use crate::arrays::{In, Out, Rows, column, points, put, refused, refused_row};
use crate::threads::{abandonable, in_chunks};

#[pyclass(frozen, module = "standoff._native")]
pub struct Shape(pub standoff_core::Shape<'static>, OnceLock<standoff_core::Shape<'static>>);

impl Shape {
    pub fn new(shape: impl Into<standoff_core::Shape<'static>>) -> Self {
        Self(shape.into(), OnceLock::new())
    }

    /// The shape as a payload, with its closed meshes filled. Only the first call has any warnings.
    pub fn filled(&self, warnings: &mut Vec<String>) -> PyResult<standoff_core::Shape<'static>> {
        if let Some(filled) = self.1.get() {
            return Ok(filled.clone());
        }
        let mut filler = Filler::default();
        let filled = filler.filled(&self.0).map_err(refused)?;
        warnings
            .extend(filler.take_warnings().iter().map(|warning| format!("attached: {warning}")));
        Ok(self.1.get_or_init(|| filled).clone())
    }
}

/// The value, its two bounds, the normal and the two points.
pub type SeparationArrays<'py> = [Out<'py>; 6];

pub struct Separations<'a> {
    numbers: [&'a mut [[f32; 1]]; 3],
    vectors: [&'a mut [[f32; 3]]; 3],
}

impl<'a> Separations<'a> {
    pub fn new(
        [value, lower, upper, normal, point_a, point_b]: &'a mut SeparationArrays,
    ) -> PyResult<Self> {
        Ok(Self {
            numbers: [column(value)?, column(lower)?, column(upper)?],
            vectors: [column(normal)?, column(point_a)?, column(point_b)?],
        })
    }

    /// `None` stands for nothing to be near.
    pub fn put(&mut self, row: usize, found: Option<&Separation>) {
        let numbers =
            found.map_or([f32::INFINITY; 3], |found| [found.value, found.lower, found.upper]);
        let vectors = found.map_or([[f32::NAN; 3]; 3], |found| {
            [found.normal, found.point_a, found.point_b].map(Into::into)
        });
        self.numbers
            .iter_mut()
            .zip(numbers)
            .for_each(|(column, number)| put(column, row, || [number]));
        self.vectors
            .iter_mut()
            .zip(vectors)
            .for_each(|(column, vector)| put(column, row, || vector));
    }
}

#[pymethods]
impl Shape {
    #[staticmethod]
    fn solid(kind: &str, size: [f32; 3]) -> PyResult<Self> {
        let [x, y, z] = size;
        let solid = match kind {
            "sphere" => Solid::sphere(x),
            "capsule" => Solid::capsule(x, y),
            "box" => Solid::cuboid(size),
            "cylinder" => Solid::cylinder(x, y),
            "cone" => Solid::cone(x, y),
            "ellipsoid" => Solid::ellipsoid(size),
            "wedge" => Solid::wedge(x, y, z),
            "torus" => Solid::torus(x, y),
            _ => return Err(refused(format_args!("there is no solid {kind:?}"))),
        };
        Ok(Self::new(solid.map_err(|error| refused(format_args!("the {kind}'s size: {error}")))?))
    }

    #[staticmethod]
    fn hull(py: Python, array: In) -> PyResult<Self> {
        let points = points("points", &array)?.to_vec();
        Ok(Self::new(
            abandonable(py, move || Hull::new(&points))?
                .map_err(|error| refused(format_args!("points: {error}")))?,
        ))
    }

    #[staticmethod]
    fn cloud(py: Python, array: In, radius: f32) -> PyResult<Self> {
        let points = points("points", &array)?.to_vec();
        Ok(Self::new(
            abandonable(py, move || Cloud::new(points, radius))?
                .map_err(|error| refused(format_args!("radius: {error}")))?,
        ))
    }

    #[staticmethod]
    fn mesh(py: Python, vertices: In, faces: In<i64>, solid: bool) -> PyResult<Self> {
        let vertices = points("vertices", &vertices)?.to_vec();
        let faces = faces.as_slice()?;
        if let Some(place) =
            faces.iter().position(|&index| !(0..vertices.len() as i64).contains(&index))
        {
            return Err(refused_row(
                "faces",
                place / 3,
                format_args!("there is no vertex {}", faces[place]),
            ));
        }
        let triangles =
            faces.as_chunks::<3>().0.iter().map(|face| face.map(|index| index as u32)).collect();
        let build = move || {
            if solid { solid_mesh(vertices, triangles) } else { Mesh::new(vertices, triangles) }
        };
        Ok(Self::new(
            abandonable(py, build)?.map_err(|error| refused(format_args!("faces: {error}")))?,
        ))
    }

    #[staticmethod]
    fn compound(shapes: Vec<PyRef<Self>>, poses: In) -> PyResult<Self> {
        let poses = Rows::new("poses", &poses)?;
        let parts = shapes
            .iter()
            .enumerate()
            .map(|(row, shape)| Ok(Part::new(shape.0.clone(), poses.pose(row)?)));
        Ok(Self::new(
            Compound::new(parts.collect::<PyResult<_>>()?)
                .map_err(|error| refused(format_args!("shapes: {error}")))?,
        ))
    }

    fn scaled(&self, factors: [f32; 3]) -> PyResult<Self> {
        let standoff_core::Shape::Mesh(mesh) = &self.0 else {
            return Err(refused("only a mesh can be scaled"));
        };
        Ok(Self::new(
            mesh.clone()
                .scaled(factors)
                .map_err(|error| refused(format_args!("factors: {error}")))?,
        ))
    }

    fn separation(
        &self,
        py: Python,
        pose: In,
        other: &Self,
        other_pose: In,
        count: usize,
        mut arrays: SeparationArrays,
    ) -> PyResult<()> {
        let (poses, mut out) = (
            [Rows::new("pose", &pose)?, Rows::new("other_pose", &other_pose)?],
            Separations::new(&mut arrays)?,
        );
        in_chunks(py, count, 64, |rows| {
            let solve = |row| {
                Ok(self.0.at(poses[0].pose(row)?).separation(&other.0.at(poses[1].pose(row)?)))
            };
            let found: Vec<PyResult<_>> = rows.clone().into_par_iter().map(solve).collect();
            rows.zip(found)
                .try_for_each(|(row, found)| found.map(|found| out.put(row, Some(&found))))
        })
    }
}
