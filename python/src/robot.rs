//! Robots: reading them, and where their links are.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;
use standoff_core::robot::{Checker, LinkId, Robot as Kinematics, Scope, Slot};
use standoff_core::{Error, Pose};
use standoff_import::ModelFile;
use standoff_import::robot::{Positions, Report, RobotReader};

use crate::arrays::{In, Out, Rows, pose_numbers, refused, refused_row};
use crate::shape::Shape;
use crate::threads::{abandonable, detached, in_chunks};

/// The links of this many poses are worth handing to a thread.
const POSES_PER_JOB: usize = 64;

self_cell::self_cell!(
    /// A model file, and the robot that is read from it in place.
    pub struct Model {
        owner: ModelFile,
        #[covariant]
        dependent: Kinematics,
    }
);

#[pyclass(frozen, module = "standoff._native")]
pub struct Robot {
    pub model: Arc<Model>,
    pub positions: Positions,
    /// Each link's shapes as one, in the link's frame.
    shapes: OnceLock<Vec<Option<standoff_core::Shape<'static>>>>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Fitting {
    srdf: Option<PathBuf>,
    package_paths: Vec<PathBuf>,
    enable: Vec<(String, String)>,
    disable: Vec<(String, String)>,
    max_vertices: Option<usize>,
    flash: Option<usize>,
    tolerance: Option<f32>,
    exact: bool,
    visuals: bool,
    only_visuals: bool,
    mobile_base: bool,
}

impl Robot {
    pub fn robot(&self) -> &Kinematics<'_> {
        self.model.borrow_dependent()
    }

    fn checked(file: ModelFile) -> PyResult<Self> {
        let model = Arc::new(Model::try_new(file, ModelFile::robot).map_err(refused)?);
        let positions = Positions::new(model.borrow_dependent());
        Ok(Self { model, positions, shapes: OnceLock::new() })
    }

    pub fn link(&self, index: usize) -> PyResult<LinkId> {
        Ok(self.robot().links().nth(index).ok_or_else(|| refused(Error::BadIndex))?.0)
    }
}

#[pymethods]
impl Robot {
    /// The robot, and the importer's warnings.
    /// With the `text` of a URDF, `path` is its folder.
    #[staticmethod]
    fn load(
        py: Python,
        path: PathBuf,
        text: Option<String>,
        fitting: Fitting,
    ) -> PyResult<(Self, Vec<String>)> {
        abandonable(py, move || {
            if text.is_none() && ModelFile::is_named_like_one(&path) {
                let robot = Self::checked(ModelFile::read(path).map_err(refused)?)?;
                let warnings = Report::of_robot(robot.robot()).warnings().collect();
                return Ok((robot, warnings));
            }
            let mut reader = fitting
                .package_paths
                .into_iter()
                .fold(RobotReader::new(), RobotReader::with_package_path);
            reader = fitting.srdf.into_iter().fold(reader, RobotReader::with_srdf);
            reader =
                fitting.enable.into_iter().fold(reader, |reader, (a, b)| reader.enabling(a, b));
            reader =
                fitting.disable.into_iter().fold(reader, |reader, (a, b)| reader.disabling(a, b));
            reader = fitting.max_vertices.into_iter().fold(reader, RobotReader::with_max_vertices);
            reader = fitting.flash.into_iter().fold(reader, RobotReader::with_flash);
            reader = fitting.tolerance.into_iter().fold(reader, RobotReader::with_tolerance);
            reader = if fitting.exact { reader.exact() } else { reader };
            reader = if fitting.mobile_base { reader.with_mobile_base() } else { reader };
            reader = if fitting.visuals { reader.with_visuals() } else { reader };
            reader = if fitting.only_visuals { reader.with_only_visuals() } else { reader };
            let model = match text {
                Some(text) => reader.read_str(&text, path),
                None => reader.read(path),
            };
            let model = model.map_err(refused)?;
            let warnings = Report::of_model(&model).map_err(refused)?.warnings().collect();
            Ok((Self::checked(model.model_file().clone())?, warnings))
        })?
    }

    #[staticmethod]
    fn from_model(py: Python, bytes: &[u8]) -> PyResult<Self> {
        Self::checked(detached(py, || ModelFile::from_bytes(bytes))?.map_err(refused)?)
    }

    fn bake<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.model.borrow_owner().bytes())
    }

    fn base(&self) -> [f32; 7] {
        pose_numbers(self.model.borrow_owner().base_pose())
    }

    fn joints(&self) -> Vec<(&str, f32, f32)> {
        self.robot().joints().map(|(name, limits)| (name, *limits.start(), *limits.end())).collect()
    }

    fn links(&self) -> Vec<&str> {
        self.robot().links().map(|link| link.1).collect()
    }

    fn pairs(&self) -> Vec<[usize; 2]> {
        self.robot().pairs().map(|pair| pair.map(LinkId::index)).collect()
    }

    fn arranged(&self, joints: Vec<String>, locked: Vec<(String, f32)>) -> PyResult<Self> {
        let joints: Vec<_> = joints.iter().map(String::as_str).collect();
        let locked: Vec<_> = locked.iter().map(|(name, at)| (name.as_str(), *at)).collect();
        Self::checked(self.model.borrow_owner().arranged(&joints, &locked).map_err(refused)?)
    }

    fn mimics(&self) -> Vec<&str> {
        self.model.borrow_owner().mimic_joints()
    }

    /// Each link's shape, if it has one.
    fn shapes(&self, py: Python) -> PyResult<Vec<Option<Shape>>> {
        if self.shapes.get().is_none() {
            let (file, robot) = (self.model.borrow_owner(), self.robot());
            let posed = detached(py, || file.posed_robot(&vec![0.0; robot.joint_count()]))?;
            let posed = posed.map_err(refused)?;
            let mut bodies = posed.world().bodies().peekable();
            let mut of_link = |name| bodies.next_if(|body| posed.name(body.0) == Some(name));
            let shapes = robot.links().map(|link| Some(of_link(link.1)?.1.shape().clone()));
            _ = self.shapes.set(shapes.collect());
        }
        let shapes = self.shapes.get().into_iter().flatten();
        Ok(shapes.map(|shape| shape.clone().map(Shape::new)).collect())
    }

    /// The poses of all the links, with the kinematics in lanes. There is a base for each row of joints.
    fn fleet_poses(&self, py: Python, joints: In, bases: In, mut poses: Out) -> PyResult<()> {
        let (robot, joints, bases) = (self.robot(), joints.as_slice()?, Rows::new("base", &bases)?);
        let bases = (0..bases.len()).map(|row| bases.pose(row)).collect::<PyResult<Vec<_>>>()?;
        let (mut poses, width) =
            (poses.as_slice_mut()?.as_chunks_mut::<7>().0, robot.joint_count());
        let links = robot.links().count();
        in_chunks(py, bases.len(), 4096, |rows| {
            let mut placed = vec![Pose::IDENTITY; rows.len() * links];
            let mut place = |rows: Range<usize>| {
                let (joints, placed) = (
                    &joints[rows.start * width..rows.end * width],
                    &mut placed[..rows.len() * links],
                );
                standoff_simd::link_poses(robot, joints, &bases[rows], placed)
            };
            if place(rows.clone()).is_err() {
                // One at a time, to name the row.
                for row in rows {
                    place(row..row + 1).map_err(|error| refused_row("joints", row, error))?;
                }
            }
            let own = poses.split_off_mut(..placed.len()).unwrap_or_default();
            own.iter_mut().zip(placed).for_each(|(numbers, pose)| *numbers = pose_numbers(pose));
            Ok(())
        })
    }

    /// The poses of some links, and their Jacobians unless that array is empty.
    fn link_poses(
        &self,
        py: Python,
        joints: In,
        bases: In,
        links: Vec<usize>,
        mut poses: Out,
        mut jacobians: Out,
    ) -> PyResult<()> {
        let (robot, joints, bases) = (self.robot(), joints.as_slice()?, Rows::new("base", &bases)?);
        let (width, all) = (robot.joint_count(), robot.links().count());
        let (mut poses, mut jacobians) =
            (poses.as_slice_mut()?.as_chunks_mut::<7>().0, jacobians.as_slice_mut()?);
        let each = if jacobians.is_empty() { 0 } else { 6 * width };
        let job = |(first, poses, jacobians): (usize, &mut [[f32; 7]], &mut [f32])| {
            let mut slots = vec![Slot::EMPTY; robot.slots_needed()];
            let mut checker = Checker::new(robot, &mut slots).map_err(refused)?;
            let (mut placed, mut moved) = (vec![Pose::IDENTITY; all], vec![0.0; all * each]);
            for (done, poses) in poses.chunks_mut(links.len()).enumerate() {
                let row = first + done;
                let scope = Scope::itself().with_base(bases.pose(row)?);
                checker
                    .link_poses(&joints[row * width..][..width], &scope, &mut placed, &mut moved)
                    .map_err(|error| refused_row("joints", row, error))?;
                for (place, (&link, pose)) in (done * links.len()..).zip(links.iter().zip(poses)) {
                    *pose = pose_numbers(placed[link]);
                    jacobians[place * each..][..each]
                        .copy_from_slice(&moved[link * each..][..each]);
                }
            }
            Ok(())
        };
        in_chunks(py, poses.len() / links.len().max(1), 4096, |rows| {
            let jobs = rows.clone().step_by(POSES_PER_JOB).map(|first| {
                let count = POSES_PER_JOB.min(rows.end - first) * links.len();
                let own = jacobians.split_off_mut(..count * each).unwrap_or_default();
                (first, poses.split_off_mut(..count).unwrap_or_default(), own)
            });
            let done: Vec<PyResult<()>> =
                jobs.collect::<Vec<_>>().into_par_iter().map(job).collect();
            done.into_iter().collect()
        })
    }
}
