//! A robot's poses and motions among its surroundings, one at a time and in bulk.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use standoff_core::robot::{self as exact, Motion, MotionStatus, Scope, Slot, Stop};
use standoff_core::{Error, MAX_ANGLE};
use standoff_import::robot::{Hollows, Turn};
use standoff_simd::{End, PlanError, Search, SimdChecker};

use crate::arrays::{Flat, In, Out, Rows, column, put, refused, refused_row};
use crate::robot::Robot;
use crate::scene::{Scene, environment};
use crate::shape::{SeparationArrays, Separations, separation_numbers};
use crate::surroundings::{Given, Rules, Stance, Surroundings};
use crate::threads::{abandonable, in_chunks, lock};

/// How many poses the search along one path may look at. It is far more than any needs.
const MOST_POSES: u32 = 100_000;

/// One pose in this many is looked at to see whether the robot is inside a mesh that is not solid. That
/// keeps the cost to a small share of a query.
const HOLLOW_STRIDE: usize = 64;

/// What a query has to tell the user.
type Warnings = Vec<String>;

/// The bases and the environments: each has one row, or one for each pose.
type Stances<'py> = (In<'py>, In<'py, i64>);

/// Where paths start and end, and how they take continuous joints.
type Paths<'py> = (In<'py>, In<'py>, Option<String>);

self_cell::self_cell!(
    /// A checker in lanes, for one stance and one margin.
    struct Lanes {
        owner: (Surroundings, Stance, f32),
        #[covariant]
        dependent: SimdChecker,
    }
);

#[pyclass(frozen, module = "standoff._native")]
pub struct Checker {
    pub robot: Py<Robot>,
    pub scenes: Vec<Py<Scene>>,
    rules: Arc<Rules>,
    /// From the last query that stood in one place. The next one usually has the same margin and scenes.
    lanes: Mutex<Option<Arc<Lanes>>>,
    /// How many queries of one pose or one path there have been.
    singles: AtomicUsize,
}

/// An argument that lists poses.
#[derive(Clone, Copy)]
struct Poses<'a> {
    name: &'static str,
    numbers: &'a [f32],
    joints: usize,
}

impl<'a> Poses<'a> {
    fn rows(&self, rows: &Range<usize>) -> &'a [f32] {
        &self.numbers[rows.start * self.joints..rows.end * self.joints]
    }

    fn row(&self, row: usize) -> &'a [f32] {
        self.rows(&(row..row + 1))
    }

    /// The error with the row that caused it, if that is one of these.
    fn blame(&self, error: Error) -> Option<PyErr> {
        let is_cause = |position: &f32| match error {
            Error::AngleTooLarge => position.abs() > MAX_ANGLE,
            _ => !position.is_finite(),
        };
        let place = self.numbers.iter().position(is_cause)?;
        Some(refused_row(self.name, place / self.joints, error))
    }
}

/// One query in bulk.
struct Query<'q> {
    around: Surroundings,
    bases: Rows<'q, f32, 7>,
    environments: Rows<'q, i64, 1>,
    /// The poses twice, or where the paths start and end.
    ends: [Poses<'q>; 2],
    count: usize,
}

impl Query<'_> {
    fn stance(&self, row: usize) -> PyResult<Stance> {
        let environment = environment(&self.environments, row)?;
        Ok(Stance { base: self.bases.pose(row)?, environment })
    }

    fn blame(&self, error: Error) -> PyErr {
        let of_poses = self.ends.iter().find_map(|poses| poses.blame(error));
        of_poses.unwrap_or_else(|| refused(format_args!("margin: {error}")))
    }

    /// Runs `solve` on every row with core's checker, on all threads, and hands `keep` the answers in order.
    /// Each thread takes at least `per_job` rows.
    fn each_row<T: Send>(
        &self,
        py: Python,
        per_job: usize,
        solve: impl Fn(&mut exact::Checker, &Scope, [&[f32]; 2]) -> Result<T, Error> + Sync,
        mut keep: impl FnMut(usize, T) + Send,
    ) -> PyResult<()> {
        let robot = self.around.robot();
        let job = |rows: Range<usize>| {
            let mut slots = vec![Slot::EMPTY; robot.slots_needed()];
            let mut checker = exact::Checker::new(robot, &mut slots).map_err(refused)?;
            let answer = |row| {
                let scope = self.around.scope(self.stance(row)?);
                solve(&mut checker, &scope, self.ends.map(|poses| poses.row(row)))
                    .map_err(|error| self.blame(error))
            };
            rows.map(answer).collect::<PyResult<Vec<T>>>()
        };
        in_chunks(py, self.count, 16 * per_job, |rows| {
            let firsts = rows.clone().into_par_iter().step_by(per_job);
            let jobs: Vec<_> =
                firsts.map(|first| job(first..rows.end.min(first + per_job))).collect();
            let answers = jobs.into_iter().collect::<PyResult<Vec<_>>>()?.into_iter().flatten();
            rows.zip(answers).for_each(|(row, answer)| keep(row, answer));
            Ok(())
        })
    }
}

impl Checker {
    /// The scenes as they are now.
    pub fn surroundings(&self, py: Python) -> Surroundings {
        let scenes = self.scenes.iter().map(|scene| scene.get().bodies(py)).collect();
        Surroundings { rules: self.rules.clone(), scenes }
    }

    /// The kept checker, if it has this margin and no scene has been edited since it was made.
    fn kept(&self, py: Python, margin: f32) -> Option<Arc<Lanes>> {
        let lanes = lock(py, &self.lanes).clone()?;
        let (around, _, own) = lanes.borrow_owner();
        let mut scenes = self.scenes.iter().zip(&around.scenes);
        (*own == margin && scenes.all(|(scene, bodies)| scene.get().still_has(py, bodies)))
            .then_some(lanes)
    }

    /// `None` if the query's poses do not all stand in one place.
    fn lanes(&self, py: Python, query: &Query, margin: f32) -> PyResult<Option<Arc<Lanes>>> {
        if query.bases.len() != 1 || query.environments.len() != 1 {
            return Ok(None);
        }
        let stance = query.stance(0)?;
        if let Some(lanes) = self.kept(py, margin).filter(|it| it.borrow_owner().1 == stance) {
            return Ok(Some(lanes));
        }
        let lanes = Lanes::try_new((query.around.clone(), stance, margin), |(around, ..)| {
            SimdChecker::new(around.robot(), &around.scope(stance), margin)
        });
        let lanes = lanes.map_err(|error| refused(format_args!("margin: {error}")))?;
        Ok(Some(lock(py, &self.lanes).insert(Arc::new(lanes)).clone()))
    }

    /// Runs a query of poses, or of paths if there are two `ends`, and says what was suspect in it.
    fn run(
        &self,
        py: Python,
        ends: &[(&'static str, &[f32])],
        (bases, environments): &Stances,
        count: usize,
        work: impl FnOnce(&Query) -> PyResult<()>,
    ) -> PyResult<Warnings> {
        let (robot, around) = (self.robot.get(), self.surroundings(py));
        let joints = robot.robot().joint_count();
        let poses = |(name, numbers)| Poses { name, numbers, joints };
        let query = Query {
            around,
            bases: Rows::new("base", bases)?,
            environments: Rows::new("environment", environments)?,
            ends: [ends[0], ends[ends.len() - 1]].map(poses),
            count,
        };
        work(&query)?;

        let far = ends.iter().find_map(|poses| robot.positions.far_past_limits(poses.1));
        let mut warnings: Vec<_> = far.iter().map(ToString::to_string).collect();
        for (place, scene) in self.scenes.iter().enumerate() {
            // Excuses name the bodies of a later scene in another way, so it keeps its place.
            let (bodies, hollows) = scene.get().with_hollows(py)?;
            for row in (0..count).step_by(HOLLOW_STRIDE).filter(|_| !hollows.is_empty()) {
                let (bare, pose) =
                    (query.around.bare_scope(query.stance(row)?), query.ends[0].row(row));
                let nothing = standoff_core::World::new();
                let bare = (0..place).fold(bare, |scope, _| scope.and_obstacles(&nothing));
                let holder = hollows.around(robot.robot(), &bare, [pose].into_iter());
                if let Some(body) = holder.map_err(refused)? {
                    warnings.push(Hollows::warning(bodies.label(body)).to_string());
                    break;
                }
            }
        }
        Ok(warnings)
    }

    /// [`Self::run`] for paths, with continuous joints turned as asked.
    fn along(
        &self,
        py: Python,
        (start, end, way): &Paths,
        stances: &Stances,
        count: usize,
        work: impl FnOnce(&Query) -> PyResult<()>,
    ) -> PyResult<Warnings> {
        let way = way.as_deref().map(str::parse::<Turn>).transpose();
        let way = way.map_err(|error| refused(format_args!("continuous: {error}")))?;
        let (robot, start, mut end) = (self.robot.get(), start.as_slice()?, end.to_vec()?);
        let (joints, mut warning) = (robot.robot().joint_count().max(1), None);
        for (from, to) in start.chunks(joints).zip(end.chunks_mut(joints)) {
            warning = warning.or(robot.positions.turn(way, from, to));
        }
        let mut warnings =
            self.run(py, &[("start", start), ("end", &end)], stances, count, work)?;
        warnings.extend(warning.iter().map(ToString::to_string));
        Ok(warnings)
    }

    /// The kept checker, unless the query must go the long way, which also gives any warnings.
    fn for_single(&self, py: Python, margin: f32) -> Option<Arc<Lanes>> {
        let is_due = self.singles.fetch_add(1, Relaxed).is_multiple_of(HOLLOW_STRIDE);
        let mut scenes = self.scenes.iter();
        self.kept(py, margin).filter(|_| !(is_due && scenes.any(|it| it.get().may_be_hollow(py))))
    }

    /// One pose that needs no warning, from a plain array or a list.
    fn single_pose(&self, given: &Bound<PyAny>) -> Option<Vec<f32>> {
        let pose = if let Ok(array) = given.cast::<PyArray1<f64>>() {
            array.to_vec().ok()?.into_iter().map(|position| position as f32).collect()
        } else if let Ok(array) = given.cast::<PyArray1<f32>>() {
            array.to_vec().ok()?
        } else {
            given.cast::<pyo3::types::PyList>().ok()?.extract().ok()?
        };
        let robot = self.robot.get();
        (pose.len() == robot.robot().joint_count()
            && robot.positions.far_past_limits(&pose).is_none())
        .then_some(pose)
    }
}

/// A status is a place in the list of `Motion` in Python.
fn status(motion: &Motion) -> u8 {
    match motion.status() {
        MotionStatus::Clear => 0,
        MotionStatus::BackingOut => 1,
        MotionStatus::Blocked => 2,
        _ => 3,
    }
}

/// Writes one row of a field that has a number for each joint, unless the field was not asked for.
fn put_joints(column: &mut [f32], row: usize, numbers: &[f32]) {
    if let Some(place) = column.get_mut(row * numbers.len()..(row + 1) * numbers.len()) {
        place.copy_from_slice(numbers);
    }
}

/// For each pair: the row of its pose and its items; and its separation and its gradient.
type NearPairs<'py> = (Flat<'py, i32>, Flat<'py>, Warnings);

type Planned = (Option<Vec<Vec<f32>>>, Option<(String, [i32; 3])>, Warnings);

#[pymethods]
impl Checker {
    /// The checker, and any warnings about its attachments.
    #[staticmethod]
    fn of(py: Python, robot: Py<Robot>, given: Given) -> PyResult<(Self, Warnings)> {
        let mut warnings = Vec::new();
        let rules = Arc::new(Rules::of(py, robot.get(), &given, &mut warnings)?);
        let (lanes, singles) = Default::default();
        Ok((Self { robot, scenes: given.scenes, rules, lanes, singles }, warnings))
    }

    /// The same, with nothing kept.
    fn copy(&self, py: Python) -> Self {
        let (robot, (lanes, singles)) = (self.robot.clone_ref(py), Default::default());
        let scenes = self.scenes.iter().map(|scene| scene.clone_ref(py)).collect();
        Self { robot, scenes, rules: self.rules.clone(), lanes, singles }
    }

    fn body_names(&self, py: Python, numbers: Vec<usize>) -> Vec<Option<String>> {
        let around = self.surroundings(py);
        numbers.into_iter().map(|number| around.body_name(number)).collect()
    }

    /// The quick way for one pose, at the stance of the last query. `None` sends it the long way.
    fn is_pose_clear(&self, py: Python, joints: &Bound<PyAny>, margin: f32) -> Option<bool> {
        let (pose, mut clear) = (self.single_pose(joints)?, [false]);
        self.for_single(py, margin)?.borrow_dependent().poses_clear(&pose, &mut clear).ok()?;
        Some(clear[0])
    }

    /// The same for one path.
    fn is_path_clear(
        &self,
        py: Python,
        start: &Bound<PyAny>,
        end: &Bound<PyAny>,
        margin: f32,
    ) -> Option<bool> {
        let (start, mut end, mut clear) =
            (self.single_pose(start)?, self.single_pose(end)?, [false]);
        self.robot.get().positions.turn(None, &start, &mut end).is_none().then_some(())?;
        self.for_single(py, margin)?
            .borrow_dependent()
            .motions_clear(&start, &end, &mut clear)
            .ok()?;
        Some(clear[0])
    }

    fn poses_clear(
        &self,
        py: Python,
        joints: In,
        stances: Stances,
        margin: f32,
        mut clear: Out<bool>,
    ) -> PyResult<Warnings> {
        let clear = clear.as_slice_mut()?;
        self.run(py, &[("joints", joints.as_slice()?)], &stances, clear.len(), |query| {
            let Some(lanes) = self.lanes(py, query, margin)? else {
                return query.each_row(
                    py,
                    64,
                    |checker, scope, [pose, _]| checker.first_within(pose, margin, scope),
                    |row, pair| clear[row] = pair.is_none(),
                );
            };
            in_chunks(py, query.count, 4096, |rows| {
                let poses = query.ends[0].rows(&rows);
                let checked = lanes.borrow_dependent().poses_clear(poses, &mut clear[rows]);
                checked.map_err(|error| query.blame(error))
            })
        })
    }

    fn motions_clear(
        &self,
        py: Python,
        paths: Paths,
        stances: Stances,
        margin: f32,
        mut clear: Out<bool>,
    ) -> PyResult<Warnings> {
        let clear = clear.as_slice_mut()?;
        self.along(py, &paths, &stances, clear.len(), |query| {
            let Some(lanes) = self.lanes(py, query, margin)? else {
                return query.each_row(
                    py,
                    8,
                    |checker, scope, [from, to]| {
                        checker.check_motion(from, to, margin, scope, MOST_POSES)
                    },
                    |row, motion| clear[row] = motion.is_clear(),
                );
            };
            in_chunks(py, query.count, 128, |rows| {
                let [from, to] = query.ends.map(|poses| poses.rows(&rows));
                let checked = lanes.borrow_dependent().motions_clear(from, to, &mut clear[rows]);
                checked.map_err(|error| query.blame(error))
            })
        })
    }

    fn check_motions(
        &self,
        py: Python,
        paths: Paths,
        stances: Stances,
        margin: f32,
        outputs: (Out, Out<u8>, Out<i32>),
    ) -> PyResult<Warnings> {
        let (mut shares, mut statuses, mut items) = outputs;
        let (shares, statuses) = (shares.as_slice_mut()?, statuses.as_slice_mut()?);
        let items = column(&mut items)?;
        self.along(py, &paths, &stances, shares.len(), |query| {
            let mut keep = |row: usize, motion: Motion| {
                let blocker =
                    if let Some(Stop::Blocked(pair)) = motion.stop { Some(pair) } else { None };
                items[row] = query.around.numbers(blocker.or(motion.began_within));
                (shares[row], statuses[row]) = (motion.clear_until, status(&motion));
            };
            let Some(lanes) = self.lanes(py, query, margin)? else {
                return query.each_row(
                    py,
                    8,
                    |checker, scope, [from, to]| {
                        checker.check_motion(from, to, margin, scope, MOST_POSES)
                    },
                    keep,
                );
            };
            in_chunks(py, query.count, 128, |rows| {
                let [from, to] = query.ends.map(|poses| poses.rows(&rows));
                let motions =
                    lanes.borrow_dependent().check_motions(from, to, rows.len(), MOST_POSES);
                let motions = motions.map_err(|error| query.blame(error))?;
                rows.zip(motions).for_each(|(row, motion)| keep(row, motion));
                Ok(())
            })
        })
    }

    /// The waypoints, if there is a path, and any warnings. If an end is not clear, it gives which and the pair.
    fn plan(
        &self,
        py: Python,
        ends: (In, In),
        stances: Stances,
        margin: f32,
        seed: u64,
        max_moves: Option<u32>,
    ) -> PyResult<Planned> {
        let (start, goals) = (ends.0.as_slice()?, ends.1.as_slice()?);
        let search =
            max_moves.into_iter().fold(Search::new().with_seed(seed), Search::with_max_moves);
        let (mut path, mut at_fault) = (None, None);
        let name = |end| match end {
            End::Goal(place) if goals.len() > start.len() => format!("goal, row {place}"),
            End::Goal(_) => "goal".into(),
            End::Start => "start".into(),
        };
        let warnings =
            self.run(py, &[("start", start), ("goal", goals)], &stances, 1, |query| {
                let lanes = self.lanes(py, query, margin)?;
                let lanes =
                    lanes.ok_or_else(|| refused("a plan has one base and one environment"))?;
                let (start, goals) = (start.to_vec(), goals.to_vec());
                match abandonable(py, move || {
                    lanes.borrow_dependent().plan(&start, &goals, search)
                })? {
                    Ok(found) => path = found,
                    Err(PlanError::NotClear(end, pair)) => {
                        at_fault = Some((name(end), query.around.numbers(Some(pair))));
                    }
                    Err(PlanError::OutOfRange(end, joint)) => {
                        let (joint, _) =
                            query.around.robot().joints().nth(joint).expect("it is one of them");
                        return Err(refused(format_args!(
                            "{}: {joint:?} is outside its limits",
                            name(end)
                        )));
                    }
                    Err(PlanError::Input(error)) => return Err(query.blame(error)),
                    Err(error) => return Err(refused(error)),
                }
                Ok(())
            })?;
        Ok((path, at_fault, warnings))
    }

    fn clearance(
        &self,
        py: Python,
        joints: In,
        stances: Stances,
        count: usize,
        outputs: (SeparationArrays, Out<i32>, Out),
    ) -> PyResult<Warnings> {
        let (mut arrays, mut items, mut gradients) = outputs;
        let (mut out, items) = (Separations::new(&mut arrays)?, column(&mut items)?);
        let gradients = gradients.as_slice_mut()?;
        let wants_gradients = !gradients.is_empty();
        self.run(py, &[("joints", joints.as_slice()?)], &stances, count, |query| {
            let solve = |checker: &mut exact::Checker, scope: &Scope, [pose, _]: [&[f32]; 2]| {
                let found = checker.clearance(pose, scope)?;
                let mut gradient = vec![0.0; if wants_gradients { pose.len() } else { 0 }];
                if let Some(found) = found.filter(|_| wants_gradients) {
                    checker.gradient(pose, &found, scope, &mut gradient)?;
                }
                Ok((found, gradient))
            };
            query.each_row(py, 32, solve, |row, (found, gradient)| {
                out.put(row, found.as_ref().map(|found| &found.separation));
                put(items, row, || query.around.numbers(found.map(|found| found.pair)));
                put_joints(gradients, row, &gradient);
            })
        })
    }

    fn near_pairs<'py>(
        &self,
        py: Python<'py>,
        joints: In,
        stances: Stances,
        count: usize,
        distance: f32,
    ) -> PyResult<NearPairs<'py>> {
        if !(0.0..f32::INFINITY).contains(&distance) {
            return Err(refused("distance: it must be finite, and zero or more"));
        }
        let (mut indices, mut numbers) = (Vec::new(), Vec::new());
        let warnings =
            self.run(py, &[("joints", joints.as_slice()?)], &stances, count, |query| {
                let solve =
                    |checker: &mut exact::Checker, scope: &Scope, [pose, _]: [&[f32]; 2]| {
                        let (mut pairs, mut outcome) = (Vec::new(), Ok(()));
                        checker.near_pairs(pose, distance, scope, |near| {
                            let mut gradient = vec![0.0; pose.len()];
                            outcome = outcome.and(near.gradient(&mut gradient));
                            pairs.push((near.pair, near.separation, gradient));
                        })?;
                        pairs.sort_by(|a, b| a.1.value.total_cmp(&b.1.value));
                        outcome.map(|()| pairs)
                    };
                query.each_row(py, 16, solve, |row, pairs| {
                    for (pair, separation, gradient) in pairs {
                        indices.extend(
                            [row as i32].into_iter().chain(query.around.numbers(Some(pair))),
                        );
                        numbers.extend(separation_numbers(&separation).into_iter().chain(gradient));
                    }
                })
            })?;
        Ok((indices.into_pyarray(py), numbers.into_pyarray(py), warnings))
    }

    /// The arrays after the items are the shares, and the gradients by the starts and by the ends.
    fn least_clearance(
        &self,
        py: Python,
        paths: Paths,
        stances: Stances,
        tolerance: f32,
        outputs: (SeparationArrays, Out<i32>, [Out; 3]),
    ) -> PyResult<Warnings> {
        let (mut arrays, mut items, mut others) = outputs;
        if !(tolerance > 0.0 && tolerance.is_finite()) {
            return Err(refused("tolerance: it must be positive and finite"));
        }
        let (mut out, items) = (Separations::new(&mut arrays)?, column(&mut items)?);
        let [shares, by_starts, by_ends] = others.each_mut().map(|array| array.as_slice_mut());
        let (shares, by_starts, by_ends) = (shares?, by_starts?, by_ends?);
        self.along(py, &paths, &stances, shares.len(), |query| {
            let solve = |checker: &mut exact::Checker, scope: &Scope, ends: [&[f32]; 2]| {
                let mut gradients = ends.map(|end| vec![0.0; end.len()]);
                let places = gradients.each_mut().map(Vec::as_mut_slice);
                Ok((
                    checker.least_clearance(ends, tolerance, scope, MOST_POSES, places)?,
                    gradients,
                ))
            };
            query.each_row(py, 1, solve, |row, (found, [by_start, by_end])| {
                let separation = found.map(|found| {
                    let mut separation = found.nearest.separation;
                    separation.lower = found.lower;
                    separation
                });
                out.put(row, separation.as_ref());
                put(items, row, || query.around.numbers(found.map(|found| found.nearest.pair)));
                shares[row] = found.map_or(0.0, |found| found.share);
                put_joints(by_starts, row, &by_start);
                put_joints(by_ends, row, &by_end);
            })
        })
    }
}
