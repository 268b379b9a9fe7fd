//! The closed-loop hunt. Seeded robots are jogged through seeded cells under a monitor or a governor,
//! and an f64 plant and distance judge every millisecond.
//!
//! The robot may never enter a margin by its own motion, and must be at rest before a ball that moves does.
//! `HUNT_TICKS` is the length of each test, and `HUNT_SEED` is the first run's seed.

mod cell;
mod figure;
mod machine;
pub mod plant;

use standoff_core::robot::governor::{self, Governor, Limits, Mode, Status, Word};
use standoff_core::robot::monitor::{self, Command, Monitor};
use standoff_core::robot::{MOTION_SLOP, Scope};
use standoff_core::{Budget, Pose, Quat, Vec3};
use standoff_tests::Rng;

use self::cell::{Cell, Judge, Ruling};
use self::machine::{BASE, Base, Machine};
use self::plant::{Ramp, SpeedDrive};
use crate::with_checker;

/// The plant is stepped, and judged, this often.
const STEP: f64 = 0.001;
/// The length of one run, in those steps.
const STEPS: usize = 4000;
/// No robot of the hunt reaches farther than this.
const REACH: f64 = 2.5;

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.below(choices.len())]
}

fn narrow(numbers: &[f64]) -> Vec<f32> {
    numbers.iter().map(|&number| number as f32).collect()
}

/// What is drawn for one run.
struct Run {
    seed: u64,
    rng: Rng,
    machine: Machine,
    cell: Cell,
    judge: Judge,
    positions: Vec<f64>,
    margin: f32,
    /// The steps of one tick.
    steps: usize,
    budget: Budget,
    error: f64,
    /// For each coordinate.
    top_speeds: Vec<f64>,
    decelerations: Vec<f64>,
    wanted: Vec<f64>,
    edit_ticks: usize,
    ticks: usize,
}

impl Run {
    fn new(seed: u64, bases: &[Base]) -> Self {
        let mut rng = Rng(seed);
        let (margin, error) =
            (pick(&mut rng, &[0.005, 0.01, 0.03]), pick(&mut rng, &[0.0, 0.0, 1e-5, 2e-4]));
        let wants_inside = rng.below(5) == 0;
        let (machine, cell, positions) = loop {
            let machine = Machine::new(pick(&mut rng, bases), &mut rng);
            let cell = Cell::new(&machine, &mut rng);
            let mut start = || {
                let draw = |&(slides, _): &(bool, f64)| {
                    f64::from(rng.range(-1.0, 1.0)) * if slides { 0.25 } else { 2.5 }
                };
                let positions: Vec<_> = machine.coordinates.iter().map(draw).collect();
                let (joints, base) = split(&machine, &positions);
                let nearest = with_checker(&machine.model.robot(), |checker| {
                    cell.with_scope(|scope| {
                        checker.clearance(&narrow(joints), &scope.with_base(base))
                    })
                });
                let gap = nearest.unwrap().unwrap().separation.lower;
                (if wants_inside { gap > 0.003 && gap < margin } else { gap > margin + 0.005 })
                    .then_some(positions)
            };
            if let Some(positions) = (0..100).find_map(|_| start()) {
                break (machine, cell, positions);
            }
        };
        let doubt = 2.0 * REACH * error * positions.len() as f64;
        let leave = 3.0 * f64::from(MOTION_SLOP) * REACH + doubt;
        let scale = |slides: bool| if slides { 0.4 } else { 1.0 };
        let mut draw = |low, high| {
            machine
                .coordinates
                .iter()
                .map(|it| f64::from(rng.range(low, high)) * scale(it.0))
                .collect()
        };
        Self {
            seed,
            top_speeds: draw(0.5, 3.0),
            decelerations: draw(5.0, 30.0),
            judge: Judge::new(&machine, &cell, &positions, margin.into(), [doubt, leave]),
            wanted: vec![0.0; positions.len()],
            steps: pick(&mut rng, &[1, 1, 1, 4, 20]),
            budget: Budget::new(pick(&mut rng, &[25_000, 35_000, 60_000, 200_000, u32::MAX])),
            edit_ticks: pick(&mut rng, &[15, 40, 300, usize::MAX]),
            ticks: 0,
            machine,
            cell,
            positions,
            margin,
            error,
            rng,
        }
    }

    fn period(&self) -> f32 {
        (STEP * self.steps as f64) as f32
    }

    /// Edits the scope, and changes the command: it steps, reverses, stops, or moves one joint.
    fn begin_tick(&mut self) {
        let rng = &mut self.rng;
        if self.ticks == 0 || rng.below(700 / self.steps) == 0 {
            let (kind, only) = (rng.below(8), rng.below(self.wanted.len()));
            for (joint, (wanted, top)) in self.wanted.iter_mut().zip(&self.top_speeds).enumerate() {
                *wanted = match kind {
                    0 | 1 if self.ticks > 0 => -*wanted,
                    2 if self.ticks > 0 => 0.0,
                    3 if joint != only => 0.0,
                    _ => top * f64::from(rng.range(-1.0, 1.0)),
                };
            }
        }
        if self.machine.base == Base::Differential {
            self.wanted[1] = 0.0;
        }
        self.ticks += 1;
        if self.ticks.is_multiple_of(self.edit_ticks) {
            self.cell.edit(rng);
        }
    }

    /// Lets one step pass and judges it. Says whether the run goes on.
    fn judge(&mut self, is_at_rest: bool, about: &dyn Fn() -> String) -> bool {
        self.cell.pass(STEP as f32);
        let ruling = self.judge.rule(&self.machine, &self.cell, &self.positions);
        let (seed, tick) = (self.seed, self.ticks);
        match ruling {
            Ruling::Fine => true,
            Ruling::Nearing => !is_at_rest,
            Ruling::Reached if is_at_rest => false,
            _ => panic!("seed {seed}, tick {tick}: {ruling:?}; {}", about()),
        }
    }
}

/// The model's joints, and the scope's base.
fn split<'p>(machine: &Machine, positions: &'p [f64]) -> (&'p [f64], Pose) {
    if machine.base != Base::Posed {
        return (positions, Pose::IDENTITY);
    }
    let (sin, cos) = (0.5 * positions[2]).sin_cos();
    let rotation = Quat::new(0.0, 0.0, sin as f32, cos as f32).unwrap();
    (
        &positions[BASE..],
        Pose::new([positions[0] as f32, positions[1] as f32, 0.0], rotation).unwrap(),
    )
}

fn monitored(run: &mut Run) {
    let rng = &mut run.rng;
    let (late, lag) =
        (pick(rng, &[0, 0, 1, 2, 30 / run.steps]), pick(rng, &[0.0, 0.0, 0.01, 0.03, 0.05]));
    let ramp = pick(rng, &[Ramp::AtOnce, Ramp::Separate, Ramp::Separate, Ramp::InStep]);
    // A drive whose joints wait for others to speed up must give its speeds, unless its positions are exact.
    let gives_speeds = rng.below(4) == 0 || (ramp == Ramp::InStep && run.error > 0.0);
    let first = if run.machine.base == Base::Posed { BASE } else { 0 };
    if first > 0 {
        run.decelerations[1] = run.decelerations[0];
    }
    let mut drive = SpeedDrive::new(ramp, run.decelerations.clone(), late, lag, rng);
    let (decelerations, errors) =
        (narrow(&run.decelerations), vec![run.error as f32; run.positions.len() - first]);
    let mut settings = monitor::Settings::new(run.margin, run.period(), &decelerations[first..])
        .with_delay(run.period() * (late + 1) as f32)
        .with_position_errors(&errors)
        .with_obstacle_speed(run.cell.obstacle_speed());
    if first > 0 {
        settings = settings.with_base_braking(decelerations[0], decelerations[2]);
    }
    let model = run.machine.model.clone();
    let robot = model.robot();
    let mut storage = vec![Word::EMPTY; monitor::words_needed(&robot, 1, 12)];
    let mut monitor = Monitor::new(&robot, &settings, &mut storage).unwrap();
    let mut fastest = 0f64;
    for _ in 0..STEPS / run.steps {
        run.begin_tick();
        let (joints, base) = split(&run.machine, &run.positions);
        let noise = run.error as f32 * 0.99;
        let measured: Vec<_> = joints
            .iter()
            .map(|&it| (it + f64::from(run.rng.range(-noise, noise))) as f32)
            .collect();
        let (wanted, present) = (narrow(&run.wanted), narrow(&drive.speeds));
        let mut command = Command::new(&measured, &wanted[first..]);
        if gives_speeds {
            command = command.with_present_speeds(&present[first..]);
        }
        if first > 0 {
            command = command.with_base_speeds(Vec3::new(wanted[0], wanted[1], 0.0), wanted[2]);
        }
        let tick = |scope: Scope| {
            monitor.tick_with(&command, &scope.with_base(base).with_budget(run.budget))
        };
        let verdict = run.cell.with_scope(tick).unwrap();
        assert!(
            !verdict.has_overrun || ramp == Ramp::InStep,
            "seed {}, tick {}: {drive:?}",
            run.seed,
            run.ticks
        );
        let in_effect =
            drive.command(wanted.iter().map(|speed| f64::from(speed * verdict.share)).collect());
        for _ in 0..run.steps {
            drive.pass(&in_effect, STEP);
            run.positions
                .iter_mut()
                .zip(&drive.speeds)
                .for_each(|(position, speed)| *position += speed * STEP);
            // A servo that lags never quite stands. It is at rest once it has lost nearly all of its speed.
            let speed = drive.speeds.iter().fold(0f64, |most, speed| most.max(speed.abs()));
            fastest = fastest.max(speed);
            if !run.judge(speed <= if lag > 0.0 { 0.05 * fastest } else { 0.0 }, &|| {
                format!("{verdict:?} {drive:?}")
            }) {
                return;
            }
        }
    }
}

fn governed(run: &mut Run) {
    let (period, rng) = (run.period(), &mut run.rng);
    let (lag, mode) = (
        pick(rng, &[0.0, 0.0, 0.01, 0.03]),
        pick(rng, &[Mode::Slide, Mode::Slide, Mode::KeepPath]),
    );
    let (speeds, brakings) = (narrow(&run.top_speeds), narrow(&run.decelerations));
    let accelerations: Vec<_> =
        brakings.iter().map(|braking| braking * pick(rng, &[0.5, 1.0, 2.0])).collect();
    let error = run.error as f32 + if lag > 0.0 { 1e-5 } else { 0.0 };
    let limits = (0..speeds.len()).map(|joint| {
        let limits =
            Limits::new().with_speed(0.8 * speeds[joint]).with_acceleration(accelerations[joint]);
        limits.with_braking(brakings[joint]).with_following_error(error)
    });
    let limits: Vec<_> = limits.collect();
    let mut settings = governor::Settings::new(run.margin, period, run.budget, &limits)
        .with_mode(mode)
        .with_lag(1.5 * lag as f32)
        .with_obstacle_speed(run.cell.obstacle_speed());
    if run.machine.base == Base::Differential {
        settings = settings.with_differential_base();
    }
    let model = run.machine.model.clone();
    let robot = model.robot();
    let mut storage = vec![Word::EMPTY; governor::words_needed(&robot, 1, 12)];
    let mut governor =
        Governor::new(&robot, &settings, &narrow(&run.positions), &mut storage).unwrap();
    let mut servo: Vec<_> =
        governor.positions().iter().map(|&position| f64::from(position)).collect();
    let (mut last_speeds, mut shake) = (vec![0f32; speeds.len()], vec![0.0; speeds.len()]);
    for _ in 0..STEPS / run.steps {
        run.begin_tick();
        let measured: Vec<_> =
            servo.iter().zip(&shake).map(|(servo, shake)| (servo + shake) as f32).collect();
        let tick = |scope: Scope| {
            let step = governor.tick(&measured, &narrow(&run.wanted), period, &scope);
            (step.positions.to_vec(), step.speeds.to_vec(), step.verdict)
        };
        let (setpoint, new_speeds, verdict) = run.cell.with_scope(tick);
        let (seed, ticks) = (run.seed, run.ticks);
        let about = format_args!("seed {seed}, tick {ticks}: {verdict:?}");
        let is_expected = verdict.status == Status::Fault(governor::Fault::StopVoided);
        assert!(is_expected || !matches!(verdict.status, Status::Fault(_)), "{about}");
        for (joint, (&new, old)) in new_speeds.iter().zip(&last_speeds).enumerate() {
            let rate = if (new - old) * old < 0.0 { brakings[joint] } else { accelerations[joint] };
            assert!((new - old).abs() <= 1.001 * rate * period + 1e-6, "{about}");
            assert!(new.abs() <= 0.80001 * speeds[joint], "{about}");
            assert!(
                f64::from(setpoint[joint].abs()) <= run.machine.coordinates[joint].1 + 1e-6,
                "{about}"
            );
        }
        last_speeds = new_speeds;

        // The servo trails its setpoint, and is shaken within its following error.
        let (before, pace) = (run.positions.clone(), (f64::from(period) / lag).min(1.0));
        for ((servo, shake), &setpoint) in servo.iter_mut().zip(&mut shake).zip(&setpoint) {
            *servo += (f64::from(setpoint) - *servo) * pace;
            *shake = run.error
                * f64::from(run.rng.range(-1.0, 1.0))
                * if lag > 0.0 { 0.1 } else { 0.99 };
        }
        for step in 1..=run.steps {
            let share = step as f64 / run.steps as f64;
            for (joint, position) in run.positions.iter_mut().enumerate() {
                *position = before[joint] + (servo[joint] + shake[joint] - before[joint]) * share;
            }
            if !run.judge(last_speeds.iter().all(|&speed| speed == 0.0), &|| {
                format!("{verdict:?} lag {lag}")
            }) {
                return;
            }
        }
    }
}

/// `regressions` are the seeds of runs that once failed.
fn hunt(bases: &[Base], guarded: fn(&mut Run), regressions: &[u64]) {
    regressions.iter().for_each(|&seed| guarded(&mut Run::new(seed, bases)));
    let number =
        |name: &str, usual: u64| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (mut ticks, mut runs, mut near, mut inside) = (0, 0, 0, 0);
    let (first, wanted) = (number("HUNT_SEED", 0), number("HUNT_TICKS", 150_000));
    while ticks < wanted {
        let mut run = Run::new(first + runs, bases);
        guarded(&mut run);
        (ticks, runs) = (ticks + run.ticks as u64, runs + 1);
        near += u64::from(run.judge.nearest < 0.005);
        inside += u64::from(run.judge.began_inside());
    }
    println!(
        "{ticks} ticks in {runs} runs, of which {near} came up to the margin and {inside} began inside it"
    );
    assert!(runs < 20 || (3 * near > runs && 20 * inside > runs));
}

#[test]
fn a_monitored_robot_never_enters_a_margin() {
    hunt(
        &[Base::Fixed, Base::Fixed, Base::Posed, Base::Holonomic],
        monitored,
        &[1078, 1306, 1364, 2111, 2746],
    );
}

#[test]
fn a_governed_robot_never_enters_a_margin() {
    hunt(
        &[Base::Fixed, Base::Fixed, Base::Holonomic, Base::Differential],
        governed,
        &[245, 6319, 17402],
    );
}
