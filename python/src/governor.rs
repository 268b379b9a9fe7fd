//! The governor, for simulation and for replaying a log.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use self_cell::MutBorrow;
use standoff_core::robot::Mover;
use standoff_core::robot::governor::{self as core, Limits, Mode, Settings, Status, Word};
use standoff_core::{Budget, Error};

use crate::arrays::{Flat, In, Rows, refused};
use crate::checker::Checker;
use crate::robot::{Model, Robot};
use crate::scene::environment;
use crate::surroundings::{Code, Stance, item};

type Guarding<'a> = core::Governor<'a>;

self_cell::self_cell!(
    struct Stored {
        owner: (std::sync::Arc<Model>, MutBorrow<Vec<Word>>),
        #[not_covariant]
        dependent: Guarding,
    }
);

#[pyclass(module = "standoff._native")]
pub struct Governor(Stored);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Given {
    margin: f32,
    period: f32,
    budget: u32,
    /// For each joint: its speed, its acceleration, its braking and its following error.
    limits: Vec<[f32; 4]>,
    lag: f32,
    obstacle_speed: f32,
    max_age: Option<f32>,
    differential_base: bool,
    max_attached: usize,
    max_bodies: usize,
}

/// The positions, the speeds, the status, the fault, the pair's items, its gap, the share, and whether the
/// stop is proven.
type Step<'py> =
    (Flat<'py>, Flat<'py>, &'static str, Option<String>, [i32; 3], Option<f32>, f32, bool);

#[pymethods]
impl Governor {
    #[new]
    fn new(robot: &Robot, start: In, given: Given) -> PyResult<Self> {
        let of_joint = |&[speed, acceleration, braking, error]: &[f32; 4]| {
            let limits = Limits::new().with_speed(speed).with_acceleration(acceleration);
            limits.with_braking(braking).with_following_error(error)
        };
        let (limits, start): (Vec<_>, _) =
            (given.limits.iter().map(of_joint).collect(), start.as_slice()?);
        let mut settings =
            Settings::new(given.margin, given.period, Budget::new(given.budget), &limits)
                .with_lag(given.lag)
                .with_obstacle_speed(given.obstacle_speed);
        settings = given.max_age.into_iter().fold(settings, Settings::with_max_age);
        if given.differential_base {
            settings = settings.with_differential_base();
        }
        let words = core::words_needed(robot.robot(), given.max_attached, given.max_bodies);
        let owner = (robot.model.clone(), MutBorrow::new(vec![Word::EMPTY; words]));
        let stored = Stored::try_new(owner, |(model, storage)| {
            core::Governor::new(model.borrow_dependent(), &settings, start, storage.borrow_mut())
        });
        stored.map(Self).map_err(|error| match error {
            Error::BadTiming | Error::NoLimit { .. } => refused(
                "the period, and each joint's max_speed, max_acceleration and max_braking, must be positive: give those that the URDF lacks",
            ),
            Error::BadBase => refused("differential_base: the robot has no planar joint at its root"),
            _ => refused(error),
        })
    }

    fn reset(&mut self, positions: In) -> PyResult<()> {
        let positions = positions.as_slice()?;
        let outcome = self.0.with_dependent_mut(|_, governor| governor.reset(positions));
        outcome.map_err(|error| refused(format_args!("positions: {error}")))
    }

    fn keep_path(&mut self, keeps: bool) {
        let mode = if keeps { Mode::KeepPath } else { Mode::Slide };
        self.0.with_dependent_mut(|_, governor| governor.set_mode(mode));
    }

    fn positions<'py>(&self, py: Python<'py>) -> Flat<'py> {
        self.0.with_dependent(|_, governor| governor.positions().to_vec()).into_pyarray(py)
    }

    /// `movers` have a speed and an age.
    fn tick<'py>(
        &mut self,
        py: Python<'py>,
        inputs: (In, In, f32),
        checker: &Checker,
        stance: (In, In<i64>),
        movers: Vec<(Code, f32, f32)>,
    ) -> PyResult<Step<'py>> {
        let (base, own) = stance;
        let (measured, wanted, elapsed) = inputs;
        let mover = |&(code, speed, age): &(Code, f32, f32)| {
            Ok(Mover::new(item(py, checker.robot.get(), &checker.scenes, code)?, speed)
                .with_age(age))
        };
        let movers = movers.iter().map(mover).collect::<PyResult<Vec<_>>>()?;
        let stance = Stance {
            base: Rows::new("base", &base)?.pose(0)?,
            environment: environment(&Rows::new("environment", &own)?, 0)?,
        };
        let (around, measured, wanted) =
            (checker.surroundings(py), measured.as_slice()?, wanted.as_slice()?);
        let scope = around.scope(stance).with_movers(&movers);
        Ok(self.0.with_dependent_mut(|_, governor| {
            let core::Step { positions, speeds, verdict, .. } =
                governor.tick(measured, wanted, elapsed, &scope);
            let fault = if let Status::Fault(fault) = verdict.status {
                Some(fault.to_string())
            } else {
                None
            };
            let [positions, speeds] =
                [positions, speeds].map(|list| list.to_vec().into_pyarray(py));
            let (status, items) = (verdict.status.name(), around.numbers(verdict.pair));
            (
                positions,
                speeds,
                status,
                fault,
                items,
                verdict.gap,
                verdict.share,
                verdict.is_stop_proven,
            )
        }))
    }
}
