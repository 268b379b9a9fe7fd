//! The monitor in a closed loop, in the cases that a drive's limits, delay and lag make hard.

use standoff_core::robot::monitor::{Command, Monitor, Settings, Verdict, Word, words_needed};
use standoff_core::robot::{Item, Robot, Scope};
use standoff_core::{Budget, Cloud, Pose, Shape, Vec3};
use standoff_tests::Rng;

use crate::hunt::plant::{Ramp, SpeedDrive};
use crate::{cuboid, gantry, least_gap, six_axis, speeds_for, world_of};

const MARGIN: f32 = 0.01;
const PERIOD: f32 = 0.001;
const DECELERATIONS: [f32; 6] = [15.0; 6];

/// The six-axis arm with its flange over a table.
pub const OVER_THE_TABLE: [f32; 6] = [0.0, -1.0, 1.7, -2.2708, -std::f32::consts::FRAC_PI_2, 0.0];

struct Loop<'m> {
    monitor: Monitor<'m>,
    drive: SpeedDrive,
    joints: Vec<f64>,
    period: f32,
}

impl Loop<'_> {
    fn joints(&self) -> Vec<f32> {
        self.joints.iter().map(|&joint| joint as f32).collect()
    }

    fn tick(&mut self, wanted: &[f32], scope: &Scope) -> Verdict {
        let verdict = self.monitor.tick(&self.joints(), wanted, scope).unwrap();
        let in_effect =
            self.drive.command(wanted.iter().map(|it| f64::from(it * verdict.share)).collect());
        self.drive.pass(&in_effect, self.period.into());
        self.joints
            .iter_mut()
            .zip(&self.drive.speeds)
            .for_each(|(at, speed)| *at += speed * f64::from(self.period));
        verdict
    }
}

/// The drive takes each command `late` ticks after it is given.
fn with_loop<T>(
    robot: &Robot,
    (margin, period, late): (f32, f32, usize),
    (ramp, lag): (Ramp, f64),
    start: &[f32],
    run: impl FnOnce(&mut Loop) -> T,
) -> T {
    let (decelerations, mut storage) =
        (&DECELERATIONS[..start.len()], vec![Word::EMPTY; words_needed(robot, 0, 2)]);
    let settings =
        Settings::new(margin, period, decelerations).with_delay(period * (late + 1) as f32);
    run(&mut Loop {
        monitor: Monitor::new(robot, &settings, &mut storage).unwrap(),
        drive: SpeedDrive::new(ramp, vec![15.0; start.len()], late, lag, &mut Rng(0)),
        joints: start.iter().map(|&joint| joint.into()).collect(),
        period,
    })
}

#[test]
fn an_arm_stops_at_a_wall_from_rest_late_and_with_lag() {
    let (model, wall) = (six_axis(), world_of([cuboid([0.01, 0.2, 0.3], [0.0, 0.7, 0.1])]));
    let (robot, scope) = (model.robot(), Scope::obstacles(&wall));
    let from_rest = (0..12).map(|waits| ([0.9, 1.15][waits % 2], waits, 1.0, (PERIOD, 0), 0.0));
    let late = [(PERIOD, 29), (0.004, 7), (0.02, 2)].map(|timing| (0.0, 0, 3.0, timing, 0.0));
    for (angle, waits, speed, (period, late), lag) in
        from_rest.chain(late).chain([(0.0, 0, 3.0, (PERIOD, 0), 0.03)])
    {
        let (budget, start) =
            (Budget::new(25_000 + 3000 * waits as u32), [angle, 0.0, 0.0, 0.0, 0.0, 0.0]);
        let gap = with_loop(&robot, (MARGIN, period, late), (Ramp::InStep, lag), &start, |run| {
            for tick in 0..((3.0 + 200.0 * period) / period) as usize {
                let wanted = [if tick < waits { 0.0 } else { speed }, 0.0, 0.0, 0.0, 0.0, 0.0];
                assert!(!run.tick(&wanted, &scope.with_budget(budget)).has_overrun);
            }
            least_gap(&robot, &run.joints(), &scope)
        });
        assert!((MARGIN..MARGIN + 0.0012).contains(&gap), "{gap} from {angle}, {late} late");
    }
}

#[test]
fn no_edit_earns_a_second_dip() {
    let (model, far) =
        (gantry(r#"<sphere radius="0.5"/>"#), world_of([cuboid([0.1; 3], [0.0, 9.0, 0.0])]));
    let (robot, head) = (model.robot(), model.robot().link("head").unwrap());
    let unrelated = [[Item::Link(head), Item::Obstacle(far.bodies().next().unwrap().0)]];
    with_loop(&robot, (0.03, PERIOD, 0), (Ramp::InStep, 0.0), &[0.0; 3], |run| {
        for tick in 0..6000 {
            let points = vec![Vec3::new(0.528, 0.0, 0.0), Vec3::splat(5.0 + (tick / 40) as f32)];
            let cloud = Shape::from(Cloud::new(points, 0.0).unwrap());
            let (cloud, excused) = (cloud.at(Pose::IDENTITY), &unrelated[..tick / 55 % 2]);
            let scope = Scope::obstacles(&far).and_cloud(&cloud).excusing(excused);
            let verdict = run.tick(&[if tick < 5000 { 0.5 } else { -0.5 }, 0.0, 0.0], &scope);
            assert!(run.joints[0] < 3e-4, "{} at tick {tick}", run.joints[0]);
            assert!(tick > 5000 || (verdict.within.is_some() && !verdict.is_clear()));
        }
        assert!(run.joints[0] < -0.45);
    });
}

#[test]
fn asking_for_more_never_gives_less() {
    let model = six_axis();
    let (robot, flange) = (model.robot(), model.robot().link("flange").unwrap());
    let low = least_gap(
        &robot,
        &OVER_THE_TABLE,
        &Scope::obstacles(&world_of([cuboid([0.15, 1.0, 0.5], [0.6, 0.0, -1.0])])),
    );
    let table = world_of([cuboid([0.15, 1.0, 0.5], [0.6, 0.0, low - 1.0112])]);
    let mut last = 0.0;
    for asked in [0.02, 0.05, 0.1, 0.2, 0.4, 3.0] {
        let wanted = speeds_for(&robot, &OVER_THE_TABLE, [0.0, asked, 0.0]);
        let verdict =
            with_loop(&robot, (MARGIN, PERIOD, 0), (Ramp::AtOnce, 0.0), &OVER_THE_TABLE, |run| {
                run.tick(&wanted, &Scope::obstacles(&table))
            });
        assert!(asked * verdict.share >= last * 0.99999, "{asked} gives {verdict:?}");
        assert!(verdict.limit.is_none_or(|pair| pair[0] == Item::Link(flange)));
        last = asked * verdict.share;
    }
    assert!(last > 0.1, "{last}");
}

#[test]
fn a_base_that_moves_is_foreseen_or_never_clear() {
    let (model, wall) = (six_axis(), world_of([cuboid([0.01, 2.0, 2.0], [1.5, 0.0, 0.0])]));
    let (robot, mut storage) =
        (model.robot(), vec![Word::EMPTY; words_needed(&model.robot(), 0, 1)]);
    let at = |x: f32| Scope::obstacles(&wall).with_base(Pose::at([x, 0.0, 0.0]).unwrap());
    let settings = Settings::new(MARGIN, PERIOD, &DECELERATIONS);
    let mut monitor = Monitor::new(&robot, &settings, &mut storage).unwrap();
    for tick in 0..50 {
        let verdict = monitor.tick(&[0.0; 6], &[0.0; 6], &at(1e-3 * tick as f32)).unwrap();
        assert_eq!(
            (verdict.is_clear(), verdict.has_overrun, verdict.share == 0.0),
            (tick == 0, tick > 0, tick > 0)
        );
    }

    let mut monitor =
        Monitor::new(&robot, &settings.with_base_braking(2.0, 2.0), &mut storage).unwrap();
    let (mut x, mut speed, mut gaps) = (0.0, 0.0, Vec::new());
    for wanted in [1.0, -1.0] {
        for _ in 0..3000 {
            let command =
                Command::new(&[0.0; 6], &[0.0; 6]).with_base_speeds([wanted, 0.0, 0.0], 0.0);
            speed += (monitor.tick_with(&command, &at(x)).unwrap().share * wanted - speed)
                .clamp(-0.002, 0.002);
            x += speed * PERIOD;
        }
        gaps.push(least_gap(&robot, &[0.0; 6], &at(x)));
    }
    assert!((MARGIN..MARGIN + 0.001).contains(&gaps[0]) && gaps[1] > 2.0, "{gaps:?}");
}

#[test]
fn a_drive_that_does_not_obey_is_reported() {
    let (model, scope) = (six_axis(), Scope::itself());
    with_loop(&model.robot(), (MARGIN, PERIOD, 0), (Ramp::AtOnce, 0.0), &OVER_THE_TABLE, |run| {
        assert!((0..100).all(|_| run.tick(&[0.5, 0.0, 0.0, 0.0, 0.0, 0.0], &scope).is_clear()));
        let overrun = (0..100).find_map(|_| {
            run.joints[0] += 0.0005;
            Some(run.tick(&[0.0; 6], &scope)).filter(|verdict| verdict.has_overrun)
        });
        assert!(overrun.is_some_and(|verdict| verdict.share == 0.0 && !verdict.is_clear()));
    });
}
