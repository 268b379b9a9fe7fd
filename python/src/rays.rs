//! Rays, scans and points against a scene.

use std::ops::Range;

use pyo3::prelude::*;
use rayon::prelude::*;
use standoff_core::bulk::{Inside, RayCaster, SurfaceQuery};
use standoff_core::{Error, Hit, Mask, Ray, Vec3, View};
use standoff_import::SensorFile;

use crate::arrays::{In, Out, Rows, Surface, SurfaceArrays, Surfaces, failed, points, refused};
use crate::casters::{Backend, Caster};
use crate::scene::{Scene, environment};
use crate::threads::in_chunks;

/// The SIMD path's rays are made, cast and written out in runs of this many, which stay in the cache.
const RUN: usize = 8192;
/// The other paths get this many at a time, and a scan no more than this many pixels.
const BATCH: usize = 1 << 20;
const POINT_RUN: usize = 256;

#[pyclass(frozen, module = "standoff._native")]
pub struct Sensor(pub SensorFile);

#[pymethods]
impl Sensor {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        SensorFile::parse(json).map(Self).map_err(|error| refused(error.cause()))
    }

    /// The rows and the columns.
    fn shape(&self) -> (u32, u32) {
        (self.0.sensor().height(), self.0.sensor().width())
    }

    fn rays(&self, pose: In, mut origins: Out, mut directions: Out) -> PyResult<()> {
        let places = origins
            .as_slice_mut()?
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(directions.as_slice_mut()?.as_chunks_mut().0);
        for ((origin, direction), ray) in
            places.zip(self.0.sensor().rays(Rows::new("pose", &pose)?.pose(0)?))
        {
            (*origin, *direction) = (ray.origin().into(), ray.direction().into());
        }
        Ok(())
    }
}

/// The origins, the directions, the near limits and the reaches.
pub type RayArrays<'py> = (In<'py>, In<'py>, In<'py>, In<'py>);

pub struct Rays<'a> {
    origins: Rows<'a, f32, 3>,
    directions: Rows<'a, f32, 3>,
    near: Rows<'a, f32, 1>,
    reach: Rows<'a, f32, 1>,
}

impl<'a> Rays<'a> {
    pub fn new((origins, directions, near, reach): &'a RayArrays) -> PyResult<Self> {
        Ok(Self {
            origins: Rows::new("origins", origins)?,
            directions: Rows::new("directions", directions)?,
            near: Rows::new("near", near)?,
            reach: Rows::new("reach", reach)?,
        })
    }

    pub fn list(&self, rows: Range<usize>) -> PyResult<Vec<Ray>> {
        let mut rays = Vec::with_capacity(rows.len());
        for row in rows {
            let ray =
                Ray::new(self.origins.get(row), self.directions.get(row), self.reach.get(row)[0])
                    .map_err(|error| self.blame(row, error))?;
            rays.push(
                ray.with_near(self.near.get(row)[0])
                    .map_err(|error| self.near.refuse(row, error))?,
            );
        }
        Ok(rays)
    }

    #[cold]
    fn blame(&self, row: usize, error: Error) -> PyErr {
        if !Vec3::from(self.origins.get(row)).is_finite() {
            self.origins.refuse(row, error)
        } else if self.reach.get(row)[0] >= 0.0 {
            self.directions.refuse(row, error)
        } else {
            self.reach.refuse(row, error)
        }
    }
}

/// Casts `count` rays a run at a time. `take` splits the output of that many rows off the rest.
fn in_runs<O: Send>(
    py: Python,
    caster: &mut Caster,
    (rays, count): (&Rays, usize),
    mut take: impl FnMut(usize) -> O + Send,
    cast: impl Fn(&mut dyn RayCaster<'static>, &[Ray], O) -> PyResult<()> + Sync,
) -> PyResult<()> {
    let run = if let Caster::Simd(_) = caster { RUN } else { BATCH };
    in_chunks(py, count, 8 * RUN, |rows| {
        let runs = rows
            .clone()
            .step_by(run)
            .map(|start| start..rows.end.min(start + run))
            .map(|rows| (take(rows.len()), rows));
        let runs: Vec<_> = runs.collect();
        match &mut *caster {
            Caster::Simd(shared) => {
                let each = |own: &mut standoff_simd::SimdCaster<'static>, (out, rows)| {
                    cast(own, &rays.list(rows)?, out)
                };
                runs.into_par_iter()
                    .with_max_len(1)
                    .map_with(shared.clone(), each)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .collect()
            }
            Caster::Single(caster) => runs
                .into_iter()
                .try_for_each(|(out, rows)| cast(&mut **caster, &rays.list(rows)?, out)),
        }
    })
}

pub fn surface(hit: &Option<Hit>) -> Option<Surface> {
    hit.map(|Hit { distance, body, triangle, point, normal, .. }| Surface {
        distance,
        body: body.index(),
        triangle,
        point,
        normal,
    })
}

fn inside(winding: bool) -> Inside {
    if winding { Inside::Winding } else { Inside::Solids }
}

#[pyfunction]
pub fn cast(
    py: Python,
    scene: &Scene,
    rays: RayArrays,
    count: usize,
    mask: u32,
    backend: &str,
    mut arrays: SurfaceArrays,
) -> PyResult<()> {
    let (rays, mut out, mask) =
        (Rays::new(&rays)?, Surfaces::new(&mut arrays)?, Mask::from_bits(mask));
    scene.with_caster(py, Backend::named(backend)?, |caster, _| {
        in_runs(
            py,
            caster,
            (&rays, count),
            |rows| out.take(rows),
            |caster, rays, mut out| {
                if out.has_only_distances() {
                    return caster
                        .distances(rays, mask, out.distance.as_flattened_mut())
                        .map_err(failed);
                }
                let mut hits = vec![None; rays.len()];
                caster
                    .cast(rays, mask, &mut hits)
                    .map(|()| out.fill(hits.iter().map(surface)))
                    .map_err(failed)
            },
        )
    })
}

#[pyfunction]
pub fn any_hit(
    py: Python,
    scene: &Scene,
    rays: RayArrays,
    mask: u32,
    backend: &str,
    mut blocked: Out<bool>,
) -> PyResult<()> {
    let (rays, mut rest) = (Rays::new(&rays)?, blocked.as_slice_mut()?);
    scene.with_caster(py, Backend::named(backend)?, |caster, _| {
        let count = rest.len();
        let take = |rows| rest.split_off_mut(..rows).unwrap_or_default();
        in_runs(py, caster, (&rays, count), take, |caster, rays, out| {
            caster.any_hit(rays, Mask::from_bits(mask), out).map_err(failed)
        })
    })
}

/// The poses at the start and at the end of each sweep, the body that it ignores, and its environment.
type ViewArrays<'py> = (In<'py>, In<'py>, In<'py, i64>, In<'py, i64>);

/// With `ranges`, the distances are what the sensor reports, which may be depths.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn scan(
    py: Python,
    scene: &Scene,
    sensor: &Sensor,
    views: ViewArrays,
    count: usize,
    mask: u32,
    backend: &str,
    ranges: bool,
    mut arrays: SurfaceArrays,
) -> PyResult<()> {
    let (starts, ends) = (Rows::new("poses", &views.0)?, Rows::new("end_poses", &views.1)?);
    let (ignored, environments) =
        (Rows::<_, 1>::new("ignore", &views.2)?, Rows::new("environment", &views.3)?);
    let (sensor, mask, mut out) =
        (sensor.0.sensor(), Mask::from_bits(mask), Surfaces::new(&mut arrays)?);
    scene.with_caster(py, Backend::named(backend)?, |caster, bodies| {
        let view = |row| {
            let mut view = View::new(starts.pose(row)?);
            if ends.len() > 0 {
                view = view.moving_to(ends.pose(row)?);
            }
            if let [index] = ignored.get(row)
                && index != -1
            {
                view = view.ignoring(bodies.handle(index).ok_or_else(|| {
                    ignored.refuse(row, format_args!("there is no body {index}"))
                })?);
            }
            Ok(environment(&environments, row)?.into_iter().fold(view, View::in_environment))
        };
        // A picture that is too large for one batch is scanned a band of rows at a time.
        let band = (BATCH as u32 / sensor.width()).clamp(1, sensor.height());
        let (bands, mut hits) = (sensor.height().div_ceil(band) as usize, Vec::new());
        let most_views = if bands > 1 {
            1
        } else {
            (if ranges { 16 * BATCH } else { BATCH } / sensor.ray_count()).max(1)
        };
        in_chunks(py, count * bands, 32 * RUN / sensor.ray_count(), |units| {
            for first in units.clone().step_by(most_views) {
                let top = (first % bands) as u32 * band;
                let part = sensor.rows(top..sensor.height().min(top + band)).map_err(refused)?;
                let views = (first..units.end.min(first + most_views))
                    .map(|unit| view(unit / bands))
                    .collect::<PyResult<Vec<_>>>()?;
                let mut out = out.take(views.len() * part.ray_count());
                if ranges {
                    caster
                        .rays()
                        .scan_views(&part, &views, mask, out.distance.as_flattened_mut())
                        .map_err(failed)?;
                } else {
                    hits.resize(views.len() * part.ray_count(), None);
                    caster
                        .rays()
                        .scan_views_hits(&part, &views, mask, &mut hits)
                        .map_err(failed)?;
                    out.fill(hits.iter().map(surface));
                }
            }
            Ok(())
        })
    })
}

#[pyfunction]
pub fn closest(
    py: Python,
    scene: &Scene,
    array: In,
    mask: u32,
    winding: bool,
    mut arrays: SurfaceArrays,
) -> PyResult<()> {
    let (points, mut out, mask) =
        (points("points", &array)?, Surfaces::new(&mut arrays)?, Mask::from_bits(mask));
    with_surfaces(
        py,
        scene,
        points,
        |rows| out.take(rows),
        |surfaces, points, mut out| {
            if out.has_only_distances() {
                return surfaces
                    .signed_distances(
                        points,
                        mask,
                        inside(winding),
                        out.distance.as_flattened_mut(),
                    )
                    .map_err(failed);
            }
            let mut found = vec![None; points.len()];
            surfaces.closest_points(points, mask, inside(winding), &mut found).map_err(failed)?;
            out.fill(found.iter().map(|found| {
                found.map(|it| Surface {
                    distance: it.result.distance,
                    body: it.body.index(),
                    triangle: it.result.triangle,
                    point: it.result.point,
                    normal: it.result.normal,
                })
            }));
            Ok(())
        },
    )
}

#[pyfunction]
pub fn contains(
    py: Python,
    scene: &Scene,
    array: In,
    mask: u32,
    winding: bool,
    mut contained: Out<bool>,
) -> PyResult<()> {
    let mut rest = contained.as_slice_mut()?;
    let take = |rows| rest.split_off_mut(..rows).unwrap_or_default();
    with_surfaces(py, scene, points("points", &array)?, take, |surfaces, points, out| {
        surfaces.contains(points, Mask::from_bits(mask), inside(winding), out).map_err(failed)
    })
}

fn with_surfaces<O: Send>(
    py: Python,
    scene: &Scene,
    points: &[Vec3],
    mut take: impl FnMut(usize) -> O + Send,
    query: impl Fn(&dyn SurfaceQuery, &[Vec3], O) -> PyResult<()> + Sync,
) -> PyResult<()> {
    scene.with_caster(py, Backend::Simd, |caster, _| {
        let Caster::Simd(shared) = &*caster else {
            unreachable!("the SIMD back end has a SIMD caster")
        };
        in_chunks(py, points.len(), POINT_RUN / 4, |rows| {
            let runs: Vec<_> =
                points[rows].chunks(POINT_RUN).map(|points| (points, take(points.len()))).collect();
            runs.into_par_iter().try_for_each(|(points, out)| query(shared, points, out))
        })
    })
}
