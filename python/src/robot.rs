//! Robots, and their poses and motions in bulk.

use std::ops::Range;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use standoff_core::robot::{Attachment, Checker, Item, LinkId, MotionStatus, Scope, Slot};
use standoff_core::{Error, MAX_ANGLE};
use standoff_import::ModelFile;
use standoff_import::robot::{Hollows, Positions, Report, RobotReader, Turn};
use standoff_simd::SimdChecker;

use crate::arrays::{In, NONE, Out, Rows, column, pose_numbers, put, refused, refused_row};
use crate::scene::{Scene, environment};
use crate::shape::{SeparationArrays, Separations, Shape};
use crate::threads::{abandonable, detached, in_chunks};

/// How many poses the search along one blocked path may look at. It is far more than any needs.
const MOST_POSES: u32 = 100_000;

/// One pose in this many is looked at to see whether the robot is inside a mesh that is not solid. That
/// keeps the cost to a small share of a query.
const HOLLOW_STRIDE: usize = 64;

/// What a query has to tell the user.
type Warnings = Vec<String>;

#[pyclass(frozen, module = "standoff._native")]
pub struct Robot(ModelFile, Positions);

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
    mobile_base: bool,
}

/// An item as Python gives it: whether it is a link (0), an attachment (1) or a body (2), and its index.
type Code = (u8, i64);

/// Where paths start and end, and how they take continuous joints.
type Paths<'py> = (In<'py>, In<'py>, Option<String>);

/// Everything in a scope.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Surroundings<'py> {
    scene: Option<PyRef<'py, Scene>>,
    base: In<'py>,
    itself: bool,
    environment: In<'py, i64>,
    attached: Vec<(usize, PyRef<'py, Shape>, In<'py>)>,
    excused: Vec<(Code, Code)>,
}

impl Robot {
    fn robot(&self) -> standoff_core::robot::Robot<'_> {
        self.0.robot().expect("the file was found to hold a robot")
    }

    fn checked(file: ModelFile) -> PyResult<Self> {
        let positions = Positions::new(&file.robot().map_err(refused)?);
        Ok(Self(file, positions))
    }

    fn link(&self, index: usize) -> PyResult<LinkId> {
        Ok(self.robot().links().nth(index).ok_or_else(|| refused(Error::BadIndex))?.0)
    }

    /// Runs a query of `count` paths, a few rows at a time, with continuous joints turned as asked.
    fn along(
        &self,
        py: Python,
        ((start, end, way), count): (&Paths, usize),
        around: &Surroundings,
        margin: f32,
        mut query: impl FnMut(&SimdChecker, [&[f32]; 2], Range<usize>) -> Result<(), Error> + Send,
    ) -> PyResult<Warnings> {
        let way = way.as_deref().map(str::parse::<Turn>).transpose();
        let way = way.map_err(|error| refused(format_args!("continuous: {error}")))?;
        let ends @ [start, end] =
            [Poses::new("start", start, self)?, Poses::new("end", end, self)?];
        let (mut turned, joints, mut warning) = (end.numbers.to_vec(), end.joints.max(1), None);
        for (from, to) in start.numbers.chunks(joints).zip(turned.chunks_mut(joints)) {
            warning = warning.or(self.1.turn(way, from, to));
        }
        let (end, warnings) =
            (Poses { numbers: &turned, ..end }, warning.iter().map(ToString::to_string).collect());
        self.with_checker(py, (&ends, warnings), around, margin, |checker| {
            in_chunks(py, count, 128, |rows| {
                query(checker, [start.rows(&rows), end.rows(&rows)], rows)
                    .map_err(|error| blame(&ends, error))
            })
        })
    }

    /// Runs a query of `poses`.
    fn with_checker(
        &self,
        py: Python,
        (poses, mut warnings): (&[Poses], Warnings),
        around: &Surroundings,
        margin: f32,
        query: impl FnOnce(&SimdChecker) -> PyResult<()>,
    ) -> PyResult<Warnings> {
        let scene = around.scene.as_ref().map(|scene| scene.with_hollows(py));
        let (bodies, hollows) = scene.transpose()?.unwrap_or_default();
        let attach = |(link, shape, pose): &(usize, PyRef<Shape>, In)| {
            Ok(Attachment::new(
                self.link(*link)?,
                shape.filled(&mut warnings)?,
                Rows::new("attached", pose)?.pose(0)?,
            ))
        };
        let attachments = around.attached.iter().map(attach).collect::<PyResult<Vec<_>>>()?;
        let item = |(kind, index): Code| match kind {
            0 => self.link(index as usize).map(Item::Link),
            1 => Ok(Item::Attachment(index as usize)),
            _ => bodies
                .handle(index)
                .map(Item::Obstacle)
                .ok_or_else(|| refused(format_args!("excuse: there is no body {index}"))),
        };
        let excused = around
            .excused
            .iter()
            .map(|&(a, b)| Ok([item(a)?, item(b)?]))
            .collect::<PyResult<Vec<_>>>()?;
        let mut scope =
            Scope::itself().with_base(Rows::new("base", &around.base)?.pose(0)?).excusing(&excused);
        if !attachments.is_empty() {
            scope = scope.with_attachments(&attachments);
        }
        let own = environment(&Rows::new("environment", &around.environment)?, 0)?;
        scope = own.into_iter().fold(scope, Scope::in_environment);
        let (robot, bare) = (self.robot(), scope);
        if !bodies.world.is_empty() {
            scope = scope.and_obstacles(&bodies.world);
        }
        let scope = if around.itself { scope } else { scope.without_itself() };
        let checker = SimdChecker::new(&robot, &scope, margin);
        query(&checker.map_err(|error| refused(format_args!("margin: {error}")))?)?;

        let far = poses.iter().find_map(|poses| self.1.far_past_limits(poses.numbers));
        let some = poses[0].numbers.chunks(poses[0].joints.max(1)).step_by(HOLLOW_STRIDE);
        let holder = hollows.around(&robot, &bare, some).map_err(refused)?;
        let inside = holder.map(|body| Hollows::warning(bodies.label(body)));
        warnings.extend(far.iter().chain(&inside).map(ToString::to_string));
        Ok(warnings)
    }
}

/// An argument that lists poses.
#[derive(Clone, Copy)]
struct Poses<'a> {
    name: &'static str,
    numbers: &'a [f32],
    joints: usize,
}

impl<'a> Poses<'a> {
    fn new(name: &'static str, array: &'a In, robot: &Robot) -> PyResult<Self> {
        Ok(Self { name, numbers: array.as_slice()?, joints: robot.robot().joint_count() })
    }

    fn rows(&self, rows: &Range<usize>) -> &'a [f32] {
        &self.numbers[rows.start * self.joints..rows.end * self.joints]
    }

    /// The error with the row that caused it, if that is one of these.
    fn blame(&self, error: Error) -> Option<PyErr> {
        let is_cause = |position: &f32| {
            if error == Error::AngleTooLarge {
                position.abs() > MAX_ANGLE
            } else {
                !position.is_finite()
            }
        };
        self.numbers
            .iter()
            .position(is_cause)
            .map(|place| refused_row(self.name, place / self.joints, error))
    }
}

fn blame(arguments: &[Poses], error: Error) -> PyErr {
    arguments.iter().find_map(|poses| poses.blame(error)).unwrap_or_else(|| refused(error))
}

#[pymethods]
impl Robot {
    /// The robot, and the importer's warnings.
    #[staticmethod]
    fn load(py: Python, path: PathBuf, fitting: Fitting) -> PyResult<(Self, Vec<String>)> {
        abandonable(py, move || {
            if ModelFile::is_named_like_one(&path) {
                let robot = Self::checked(ModelFile::read(path).map_err(refused)?)?;
                let warnings = Report::of_robot(&robot.robot()).warnings().collect();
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
            let model = if fitting.visuals { reader.with_visuals() } else { reader }
                .read(path)
                .map_err(refused)?;
            let warnings = Report::of_model(&model).map_err(refused)?.warnings().collect();
            Ok((Self::checked(model.model_file().clone())?, warnings))
        })?
    }

    #[staticmethod]
    fn from_model(py: Python, bytes: &[u8]) -> PyResult<Self> {
        Self::checked(detached(py, || ModelFile::from_bytes(bytes))?.map_err(refused)?)
    }

    fn bake<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.bytes())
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

    /// The links' shapes in one pose.
    fn posed(&self, py: Python, joints: In) -> PyResult<Scene> {
        let joints = joints.as_slice()?;
        let file = detached(py, || self.0.posed_robot(joints))?
            .map_err(|error| refused(format_args!("joints: {error}")))?;
        Ok(Scene::of(file))
    }

    fn link_pose(
        &self,
        py: Python,
        joints: In,
        link: usize,
        base: In,
        mut out: Out,
    ) -> PyResult<()> {
        let (robot, joints, link, out) = (
            self.robot(),
            Poses::new("joints", &joints, self)?,
            self.link(link)?,
            column(&mut out)?,
        );
        let (scope, mut slots) = (
            Scope::itself().with_base(Rows::new("base", &base)?.pose(0)?),
            vec![Slot::EMPTY; robot.slots_needed()],
        );
        let mut checker = Checker::new(&robot, &mut slots).map_err(refused)?;
        in_chunks(py, out.len(), 4096, |rows| {
            for row in rows {
                out[row] = pose_numbers(
                    checker
                        .link_pose(joints.rows(&(row..row + 1)), link, &scope)
                        .map_err(|error| refused_row("joints", row, error))?,
                );
            }
            Ok(())
        })
    }

    /// `items` has three numbers in each row: a link or an attachment, and then another of those or a body.
    fn clearance(
        &self,
        py: Python,
        joints: In,
        count: usize,
        around: Surroundings,
        mut arrays: SeparationArrays,
        mut items: Out<i32>,
    ) -> PyResult<Warnings> {
        let (joints, mut out, items) = (
            Poses::new("joints", &joints, self)?,
            Separations::new(&mut arrays)?,
            column(&mut items)?,
        );
        let links = self.robot().links().count();
        let own = |item| match item {
            Item::Link(link) => link.index() as i32,
            Item::Attachment(index) => (links + index) as i32,
            _ => NONE,
        };
        let body = |item| if let Item::Obstacle(body) = item { body.index() as i32 } else { NONE };
        self.with_checker(py, (&[joints], Vec::new()), &around, 0.0, |checker| {
            in_chunks(py, count, 256, |rows| {
                let mut nearest = vec![None; rows.len()];
                checker
                    .clearances(joints.rows(&rows), &mut nearest)
                    .map_err(|error| blame(&[joints], error))?;
                for (row, found) in rows.zip(&nearest) {
                    out.put(row, found.as_ref().map(|found| &found.separation));
                    put(items, row, || {
                        found.map_or([NONE; 3], |found| {
                            [own(found.pair[0]), own(found.pair[1]), body(found.pair[1])]
                        })
                    });
                }
                Ok(())
            })
        })
    }

    fn poses_clear(
        &self,
        py: Python,
        joints: In,
        margin: f32,
        around: Surroundings,
        mut clear: Out<bool>,
    ) -> PyResult<Warnings> {
        let (joints, clear) = (Poses::new("joints", &joints, self)?, clear.as_slice_mut()?);
        self.with_checker(py, (&[joints], Vec::new()), &around, margin, |checker| {
            in_chunks(py, clear.len(), 4096, |rows| {
                checker
                    .poses_clear(joints.rows(&rows), &mut clear[rows])
                    .map_err(|error| blame(&[joints], error))
            })
        })
    }

    fn motions_clear(
        &self,
        py: Python,
        paths: Paths,
        margin: f32,
        around: Surroundings,
        mut clear: Out<bool>,
    ) -> PyResult<Warnings> {
        let clear = clear.as_slice_mut()?;
        self.along(py, (&paths, clear.len()), &around, margin, |checker, [from, to], rows| {
            checker.motions_clear(from, to, &mut clear[rows])
        })
    }

    /// A status is a place in the list of `Motion` in Python.
    fn check_motions(
        &self,
        py: Python,
        paths: Paths,
        margin: f32,
        around: Surroundings,
        mut shares: Out,
        mut statuses: Out<u8>,
    ) -> PyResult<Warnings> {
        let (shares, statuses) = (shares.as_slice_mut()?, statuses.as_slice_mut()?);
        self.along(py, (&paths, shares.len()), &around, margin, |checker, [from, to], rows| {
            for (row, motion) in
                rows.clone().zip(checker.check_motions(from, to, rows.len(), MOST_POSES)?)
            {
                shares[row] = motion.clear_until;
                statuses[row] = match motion.status() {
                    MotionStatus::Clear => 0,
                    MotionStatus::BackingOut => 1,
                    MotionStatus::Blocked => 2,
                    _ => 3,
                };
            }
            Ok(())
        })
    }
}
