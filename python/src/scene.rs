//! A scene that Python's threads can share. A query works on the scene as it was when the query began.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use standoff_core::{Body, BodyHandle, Environment, Layers, Mask, Pose, Solid, World};
use standoff_import::robot::Hollows;
use standoff_import::{ModelFile, SceneFile, SceneReader};

use crate::arrays::{Flat, In, Rows, failed, pose_numbers, refused, refused_row};
use crate::casters::{Backend, Caster};
use crate::shape::{Shape, separation_numbers};
use crate::threads::{abandonable, detached, lock};

#[derive(Clone, Default)]
pub struct Bodies {
    pub world: World<'static>,
    /// By index; `None` where a body has been removed.
    known: Vec<Option<(BodyHandle, Option<String>)>>,
    /// The point of the world that the bodies are measured from.
    origin: [f64; 3],
}

impl Bodies {
    fn of(file: SceneFile) -> Self {
        let known = file
            .world()
            .bodies()
            .map(|(handle, _)| Some((handle, file.name(handle).map(Into::into))))
            .collect();
        Self { known, origin: file.origin(), world: file.into_world() }
    }

    pub fn handle(&self, index: i64) -> Option<BodyHandle> {
        Some(self.known.get(usize::try_from(index).ok()?)?.as_ref()?.0)
    }

    /// One more than the highest index that a body has had.
    pub fn places(&self) -> usize {
        self.known.len()
    }

    pub fn name(&self, index: usize) -> Option<&str> {
        self.known.get(index)?.as_ref()?.1.as_deref()
    }

    /// Whether a query with this mask and environment sees both bodies. With no environment, it sees all.
    fn admits_pair(&self, pair: [BodyHandle; 2], mask: u32, own: Option<Environment>) -> bool {
        pair.into_iter()
            .filter_map(|body| self.world.body(body).ok())
            .all(|body| admits(Mask::from_bits(mask), own.or(body.environment()), body))
    }

    /// What a body goes by in a message.
    pub fn label(&self, body: BodyHandle) -> String {
        let name = self.name(body.index());
        name.map_or_else(|| body.index().to_string(), |name| format!("{name:?}"))
    }

    fn handles(&self, indices: &In<i64>) -> PyResult<Vec<BodyHandle>> {
        let handle = |(row, &index)| {
            self.handle(index)
                .ok_or_else(|| refused_row("bodies", row, format_args!("there is no body {index}")))
        };
        indices.as_slice()?.iter().enumerate().map(handle).collect()
    }
}

#[derive(Default)]
struct State {
    bodies: Arc<Bodies>,
    /// Counts the edits.
    version: u64,
    /// For each back end: the caster, the version that it has, and the process that made it.
    casters: [Option<(Caster, u64, u32)>; 3],
    /// The closed meshes that a robot could stand in, and the version that they are of.
    hollows: Option<(Arc<Hollows>, u64)>,
}

impl State {
    fn edit(&mut self) -> &mut Bodies {
        self.version += 1;
        Arc::make_mut(&mut self.bodies)
    }
}

#[pyclass(frozen, module = "standoff._native")]
#[derive(Default)]
pub struct Scene(Mutex<State>);

impl Scene {
    pub fn of(file: SceneFile) -> Self {
        Self(Mutex::new(State { bodies: Arc::new(Bodies::of(file)), ..State::default() }))
    }

    pub fn bodies(&self, py: Python) -> Arc<Bodies> {
        lock(py, &self.0).bodies.clone()
    }

    /// Whether it has not been edited since it gave these bodies. An edit copies bodies that are shared.
    pub fn still_has(&self, py: Python, bodies: &Arc<Bodies>) -> bool {
        Arc::ptr_eq(&lock(py, &self.0).bodies, bodies)
    }

    /// False if it is known to have no closed mesh that is not solid.
    pub fn may_be_hollow(&self, py: Python) -> bool {
        let state = lock(py, &self.0);
        !state.hollows.as_ref().is_some_and(|kept| kept.1 == state.version && kept.0.is_empty())
    }

    /// The bodies, and the closed meshes among them that are not solid.
    pub fn with_hollows(&self, py: Python) -> PyResult<(Arc<Bodies>, Arc<Hollows>)> {
        let (bodies, version, kept) = {
            let mut state = lock(py, &self.0);
            if let Some((hollows, _)) =
                state.hollows.as_ref().filter(|kept| kept.1 == state.version)
            {
                return Ok((state.bodies.clone(), hollows.clone()));
            }
            (state.bodies.clone(), state.version, state.hollows.take())
        };
        let mut hollows = kept.and_then(|kept| Arc::into_inner(kept.0)).unwrap_or_default();
        detached(py, || hollows.update(&bodies.world))?.map_err(refused)?;
        let hollows = Arc::new(hollows);
        lock(py, &self.0).hollows = Some((hollows.clone(), version));
        Ok((bodies, hollows))
    }

    /// Runs `query` with a caster that is up to date, and keeps that for the next query.
    pub fn with_caster<T>(
        &self,
        py: Python,
        backend: Backend,
        query: impl FnOnce(&mut Caster, &Bodies) -> PyResult<T>,
    ) -> PyResult<T> {
        let process = std::process::id();
        let (bodies, version, kept) = {
            let mut state = lock(py, &self.0);
            let (version, kept) = (state.version, &mut state.casters[backend as usize]);
            // A GPU's threads do not live on in the child of a fork.
            std::mem::forget(kept.take_if(|kept| backend == Backend::Gpu && kept.2 != process));
            let kept = match kept {
                Some((Caster::Simd(shared), made_for, _)) if *made_for == version => {
                    Some((Caster::Simd(shared.clone()), version, process))
                }
                kept => kept.take(),
            };
            (state.bodies.clone(), version, kept)
        };
        let keep =
            |caster| lock(py, &self.0).casters[backend as usize] = Some((caster, version, process));
        let mut caster = match kept {
            Some((caster, made_for, _)) if made_for == version => caster,
            Some((mut caster, ..)) => {
                detached(py, || caster.rays().update(&bodies.world).map(|()| caster))?
                    .map_err(failed)?
            }
            None => {
                let bodies = bodies.clone();
                abandonable(py, move || Caster::new(backend, &bodies.world))?.map_err(failed)?
            }
        };
        if let Caster::Simd(shared) = &caster {
            keep(Caster::Simd(shared.clone()));
        }
        let result = query(&mut caster, &bodies)?;
        if let Caster::Single(_) = caster {
            keep(caster);
        }
        Ok(result)
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// The scene, and the importer's warnings.
    #[staticmethod]
    fn load(
        py: Python,
        path: PathBuf,
        split: bool,
        solid: bool,
        origin: [f64; 3],
    ) -> PyResult<(Self, Vec<String>)> {
        abandonable(py, move || {
            let reader = SceneReader::new("").with_origin(origin);
            let mut reader = if split { reader.splitting() } else { reader };
            let mut file = reader.read(path).map_err(refused)?;
            let of_filling = if solid { file.fill().map_err(refused)? } else { Vec::new() };
            Ok((
                Self::of(file),
                reader.warnings().iter().chain(&of_filling).map(ToString::to_string).collect(),
            ))
        })?
    }

    #[staticmethod]
    fn from_model(py: Python, bytes: &[u8]) -> PyResult<Self> {
        detached(py, || {
            ModelFile::from_bytes(bytes)
                .and_then(|file| SceneReader::new("").with_origin(file.origin()).copy_model(&file))
                .map(Self::of)
        })?
        .map_err(refused)
    }

    /// The bytes of the model file. With `keep_indices`, a stand-in takes each removed body's place, and
    /// their indices come with the bytes: another thread may edit the scene before a second call.
    fn bake<'py>(
        &self,
        py: Python<'py>,
        keep_indices: bool,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<usize>)> {
        let bodies = self.bodies(py);
        let removed = (0..bodies.known.len())
            .filter(|&index| keep_indices && bodies.known[index].is_none())
            .collect();
        let bake = move || {
            let mut file = SceneFile::with_origin(bodies.origin);
            for known in bodies.known.iter().filter(|known| keep_indices || known.is_some()) {
                match known {
                    Some((handle, name)) => {
                        file.add(name.as_deref(), bodies.world.body(*handle)?.clone())?
                    }
                    None => file.add(None, Body::new(Solid::sphere(1.0)?, Pose::IDENTITY))?,
                };
            }
            file.bake()
        };
        Ok((PyBytes::new(py, abandonable(py, bake)?.map_err(refused)?.bytes()), removed))
    }

    fn origin(&self, py: Python) -> [f64; 3] {
        self.bodies(py).origin
    }

    fn count(&self, py: Python) -> usize {
        self.bodies(py).world.len()
    }

    /// For each index, whether there is a body, and its name.
    fn names(&self, py: Python) -> Vec<(bool, Option<String>)> {
        self.bodies(py)
            .known
            .iter()
            .map(|known| (known.is_some(), known.clone().and_then(|known| known.1)))
            .collect()
    }

    /// The indices of the bodies that have this name.
    fn named(&self, py: Python, name: &str) -> Vec<usize> {
        let bodies = self.bodies(py);
        (0..bodies.places()).filter(|&index| bodies.name(index) == Some(name)).collect()
    }

    fn layers(&self, py: Python, index: i64) -> Option<u32> {
        let bodies = self.bodies(py);
        Some(bodies.world.body(bodies.handle(index)?).ok()?.layers().bits())
    }

    fn places(&self, py: Python) -> usize {
        self.bodies(py).places()
    }

    fn set_shape(&self, py: Python, indices: In<i64>, shape: &Shape) -> PyResult<()> {
        let mut state = lock(py, &self.0);
        for handle in state.bodies.handles(&indices)? {
            state.edit().world.set_shape(handle, shape.0.clone()).map_err(refused)?;
        }
        Ok(())
    }

    fn shape(&self, py: Python, index: i64) -> PyResult<Shape> {
        let bodies = self.bodies(py);
        let handle = bodies
            .handle(index)
            .ok_or_else(|| refused(format_args!("there is no body {index}")))?;
        Ok(Shape::new(bodies.world.body(handle).map_err(refused)?.shape().clone()))
    }

    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn add(
        &self,
        py: Python,
        shape: &Shape,
        poses: In,
        count: usize,
        name: Option<String>,
        layers: u32,
        environments: In<i64>,
    ) -> PyResult<Vec<usize>> {
        let (poses, environments) =
            (Rows::new("pose", &poses)?, Rows::new("environment", &environments)?);
        let body = |row| {
            let body =
                Body::new(shape.0.clone(), poses.pose(row)?).with_layers(Layers::from_bits(layers));
            Ok(environment(&environments, row)?.into_iter().fold(body, Body::with_environment))
        };
        let new = (0..count).map(body).collect::<PyResult<Vec<_>>>()?;
        let mut state = lock(py, &self.0);
        let bodies = state.edit();
        let handles = bodies.world.add_all(new).map_err(refused)?;
        for handle in &handles {
            bodies.known.resize(bodies.known.len().max(handle.index() + 1), None);
            bodies.known[handle.index()] = Some((*handle, name.clone()));
        }
        Ok(handles.into_iter().map(BodyHandle::index).collect())
    }

    fn remove(&self, py: Python, indices: In<i64>) -> PyResult<()> {
        let mut state = lock(py, &self.0);
        for handle in state.bodies.handles(&indices)? {
            // A body that is listed twice is removed once.
            if state.edit().known[handle.index()].take().is_some() {
                state.edit().world.remove(handle).map_err(refused)?;
            }
        }
        Ok(())
    }

    fn set_poses(&self, py: Python, indices: In<i64>, poses: In) -> PyResult<()> {
        let (mut state, poses) = (lock(py, &self.0), Rows::new("poses", &poses)?);
        let moves = state
            .bodies
            .handles(&indices)?
            .into_iter()
            .enumerate()
            .map(|(row, handle)| Ok((handle, poses.pose(row)?)));
        let moves = moves.collect::<PyResult<Vec<_>>>()?;
        state.edit().world.set_poses(&moves).map_err(refused)
    }

    fn poses<'py>(&self, py: Python<'py>, indices: In<i64>) -> PyResult<Flat<'py, f32>> {
        let bodies = self.bodies(py);
        let pose = |handle| {
            bodies.world.body(handle).map(|body| pose_numbers(body.pose())).map_err(refused)
        };
        Ok(bodies
            .handles(&indices)?
            .into_iter()
            .map(pose)
            .collect::<PyResult<Vec<_>>>()?
            .into_flattened()
            .into_pyarray(py))
    }

    /// Each pair whose boxes are within `margin`, lower index first, in order.
    fn pairs<'py>(
        &self,
        py: Python<'py>,
        margin: f32,
        filter: (u32, In<i64>),
        backend: &str,
    ) -> PyResult<Flat<'py, i32>> {
        let (mask, own) = filter;
        let own = environment(&Rows::new("environment", &own)?, 0)?;
        let (bodies, backend) = (self.bodies(py), Backend::named(backend)?);
        let find = move || {
            let mut pairs =
                standoff_simd::pairs(&bodies.world, &mut *backend.pair_finder()?, margin)?;
            pairs.retain(|&pair| bodies.admits_pair(pair, mask, own));
            Ok(pairs.as_flattened().iter().map(|body| body.index() as i32).collect::<Vec<_>>())
        };
        Ok(abandonable(py, find)?.map_err(failed)?.into_pyarray(py))
    }

    /// Two indices for each contact; and twelve numbers: the value, its bounds, the normal and the points.
    fn contacts<'py>(
        &self,
        py: Python<'py>,
        margin: f32,
        filter: (u32, In<i64>),
        backend: &str,
    ) -> PyResult<(Flat<'py, i32>, Flat<'py, f32>)> {
        let (mask, own) = filter;
        let own = environment(&Rows::new("environment", &own)?, 0)?;
        let (bodies, backend) = (self.bodies(py), Backend::named(backend)?);
        let mut contacts = abandonable(py, move || {
            let mut all =
                standoff_simd::contacts(&bodies.world, &mut *backend.pair_finder()?, margin)?;
            all.retain(|contact| bodies.admits_pair([contact.a, contact.b], mask, own));
            Ok(all)
        })?
        .map_err(failed)?;
        contacts.sort_unstable_by_key(|contact| (contact.a, contact.b));
        let indices: Vec<_> = contacts
            .iter()
            .flat_map(|contact| [contact.a, contact.b])
            .map(|body| body.index() as i32)
            .collect();
        let numbers = contacts.iter().flat_map(|contact| separation_numbers(&contact.separation));
        Ok((indices.into_pyarray(py), numbers.collect::<Vec<_>>().into_pyarray(py)))
    }
}

/// Whether a query with this mask, in this environment, sees a body.
pub fn admits(mask: Mask, own: Option<Environment>, body: &Body) -> bool {
    mask.admits(body.layers()) && body.environment().is_none_or(|its| Some(its) == own)
}

/// One row of an argument in which -1 stands for no environment.
pub fn environment(rows: &Rows<i64, 1>, row: usize) -> PyResult<Option<Environment>> {
    match rows.get(row) {
        [-1] => Ok(None),
        [index] => Environment::new(index as usize)
            .map(Some)
            .map_err(|_| rows.refuse(row, format_args!("{index} is out of range"))),
    }
}
