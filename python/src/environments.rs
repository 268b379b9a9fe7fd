//! Loose rays and points in environments. The casters know an environment only for a sensor's view, so
//! these ask the scene itself, on all threads.

use std::collections::HashMap;

use pyo3::prelude::*;
use rayon::prelude::*;
use standoff_core::{Filter, Mask};

use crate::arrays::{In, Rows, Surface, SurfaceArrays, Surfaces, points, refused};
use crate::rays::{RayArrays, Rays, surface};
use crate::scene::{Scene, environment};
use crate::threads::in_chunks;

/// This many rays or points are worth handing to a thread.
const PER_JOB: usize = 64;

#[pyfunction]
pub fn cast_in(
    py: Python,
    scene: &Scene,
    rays: RayArrays,
    count: usize,
    filter: (u32, In<i64>),
    mut arrays: SurfaceArrays,
) -> PyResult<()> {
    let (mask, environments) = filter;
    let (rays, mut out, bodies) =
        (Rays::new(&rays)?, Surfaces::new(&mut arrays)?, scene.bodies(py));
    let environments = Rows::new("environment", &environments)?;
    in_chunks(py, count, 4096, |rows| {
        let cast = |(ray, row)| {
            let filter = Filter::new(Mask::from_bits(mask));
            let filter =
                environment(&environments, row)?.into_iter().fold(filter, Filter::in_environment);
            Ok(bodies.world.cast(&ray, filter))
        };
        let hits = rays
            .list(rows.clone())?
            .into_par_iter()
            .zip(rows.clone())
            .with_min_len(PER_JOB)
            .map(cast);
        out.take(rows.len()).fill(hits.collect::<PyResult<Vec<_>>>()?.iter().map(surface));
        Ok(())
    })
}

/// The nearest of the bodies that are in each point's environment. The shared ones are left out.
#[pyfunction]
pub fn closest_in(
    py: Python,
    scene: &Scene,
    array: In,
    filter: (u32, In<i64>),
    mut arrays: SurfaceArrays,
) -> PyResult<()> {
    let (mask, environments) = filter;
    let (points, mut out, bodies) =
        (points("points", &array)?, Surfaces::new(&mut arrays)?, scene.bodies(py));
    let (environments, mut members) =
        (Rows::new("environment", &environments)?, HashMap::<_, Vec<_>>::new());
    for (handle, body) in bodies.world.bodies() {
        if let Some(own) =
            body.environment().filter(|_| Mask::from_bits(mask).admits(body.layers()))
        {
            members.entry(own.index()).or_default().push((handle, body));
        }
    }
    let nearest = |row: usize| {
        let own = environment(&environments, row)?.and_then(|own| members.get(&own.index()));
        let mut nearest = None::<Surface>;
        for (handle, body) in own.into_iter().flatten() {
            let it = body.posed().closest_point(points[row]).map_err(refused)?;
            if nearest.as_ref().is_none_or(|old| it.distance < old.distance) {
                let (distance, triangle, point, normal) =
                    (it.distance, it.triangle, it.point, it.normal);
                nearest = Some(Surface { distance, body: handle.index(), triangle, point, normal });
            }
        }
        Ok(nearest)
    };
    in_chunks(py, points.len(), 256, |rows| {
        let found = rows.clone().into_par_iter().with_min_len(PER_JOB).map(nearest);
        out.take(rows.len()).fill(found.collect::<PyResult<Vec<_>>>()?.into_iter());
        Ok(())
    })
}
