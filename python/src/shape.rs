//! Shapes, and queries between two of them.

use std::sync::OnceLock;

use numpy::IntoPyArray;
use pyo3::prelude::*;
use rayon::prelude::*;
use standoff_core::{Cloud, Compound, HeightField, Hull, Mesh, Part, Separation, Solid};
use standoff_import::{Filler, solid_mesh};

use crate::arrays::{Flat, In, Out, Rows, column, points, put, refused, refused_row};
use crate::threads::{abandonable, detached, in_chunks};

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

/// The value, its two bounds, the normal and the two points.
pub fn separation_numbers(it: &Separation) -> [f32; 12] {
    let rows: [[f32; 3]; 4] =
        [[it.value, it.lower, it.upper], it.normal.into(), it.point_a.into(), it.point_b.into()];
    bytemuck::must_cast(rows)
}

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
        let mut parts = Vec::new();
        for (row, shape) in shapes.iter().enumerate() {
            let pose = poses.pose(row)?;
            match &shape.0 {
                standoff_core::Shape::Compound(inner) => parts.extend(
                    inner
                        .parts()
                        .iter()
                        .map(|part| Part::new(part.shape().clone(), pose * part.pose())),
                ),
                whole => parts.push(Part::new(whole.clone(), pose)),
            }
        }
        Ok(Self::new(
            Compound::new(parts).map_err(|error| refused(format_args!("shapes: {error}")))?,
        ))
    }

    /// `holes` is empty, or has a flag for each cell.
    #[staticmethod]
    fn height_field(
        py: Python,
        heights: In,
        columns: usize,
        spacing: [f32; 2],
        holes: In<bool>,
    ) -> PyResult<Self> {
        let (heights, holes) = (heights.as_slice()?, holes.as_slice()?);
        let build = || {
            let mut field = HeightField::new(heights.to_vec(), columns, spacing)?;
            if !holes.is_empty() {
                field.set_holes([0, 0], columns - 1, holes)?;
            }
            Ok::<_, standoff_core::Error>(field)
        };
        let field = detached(py, build)?;
        Ok(Self::new(field.map_err(|error| refused(format_args!("heights or spacing: {error}")))?))
    }

    /// `start` is a column and a row.
    fn with_heights(&self, start: [usize; 2], columns: usize, heights: In) -> PyResult<Self> {
        let standoff_core::Shape::HeightField(field) = &self.0 else {
            return Err(refused("only a height field has heights"));
        };
        let mut field = field.clone();
        let patched = field.set_heights(start, columns, heights.as_slice()?);
        patched.map_err(|error| refused(format_args!("heights: {error}")))?;
        Ok(Self::new(field))
    }

    fn with_vertices(&self, py: Python, vertices: In) -> PyResult<Self> {
        let standoff_core::Shape::Mesh(mesh) = &self.0 else {
            return Err(refused("only a mesh has vertices"));
        };
        let vertices = points("vertices", &vertices)?.to_vec();
        let moved = detached(py, || mesh.with_vertices(vertices))?;
        Ok(Self::new(moved.map_err(|error| refused(format_args!("vertices: {error}")))?))
    }

    fn triangles<'py>(&self, py: Python<'py>) -> PyResult<(Flat<'py>, Flat<'py, i32>)> {
        let shape = self.0.clone();
        let mesh = abandonable(py, move || standoff_import::view::triangles(&shape))?;
        let (vertices, faces) = mesh.map_err(refused)?;
        let (vertices, faces) = (bytemuck::cast_slice(&vertices), bytemuck::cast_slice(&faces));
        Ok((vertices.to_vec().into_pyarray(py), faces.to_vec().into_pyarray(py)))
    }

    fn as_payload(&self) -> PyResult<Self> {
        self.filled(&mut Vec::new()).map(Self::new)
    }

    fn kind(&self) -> &'static str {
        use standoff_core::Shape::*;
        match self.0 {
            Solid(_) => "solid",
            Hull(_) => "hull",
            Compound(_) => "compound",
            Mesh(_) => "mesh",
            Cloud(_) => "cloud",
            Voxels(_) => "voxels",
            HeightField(_) => "height field",
            _ => "other",
        }
    }

    /// The corners of its box.
    fn bounds(&self) -> [[f32; 3]; 2] {
        let aabb = self.0.at(standoff_core::Pose::IDENTITY).aabb();
        [aabb.min(), aabb.max()].map(Into::into)
    }

    fn is_within(
        &self,
        py: Python,
        poses: (In, In),
        other: &Self,
        margin: f32,
        mut within: Out<bool>,
    ) -> PyResult<()> {
        let (pose, other_pose) = poses;
        if !(0.0..f32::INFINITY).contains(&margin) {
            return Err(refused("margin: it must be finite, and zero or more"));
        }
        let poses = [Rows::new("pose", &pose)?, Rows::new("other_pose", &other_pose)?];
        let within = within.as_slice_mut()?;
        in_chunks(py, within.len(), 256, |rows| {
            within[rows.clone()].par_iter_mut().zip(rows).try_for_each(|(within, row)| {
                let (own, others) =
                    (self.0.at(poses[0].pose(row)?), other.0.at(poses[1].pose(row)?));
                *within = own.is_within(&others, margin);
                Ok(())
            })
        })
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
