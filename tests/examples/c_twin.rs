//! `c/example` in Rust. `c/run` compares what the two print.

use standoff_core::robot::governor::{self, Governor, Limits, Mode};
use standoff_core::robot::monitor::{Monitor, Settings, Word, words_needed};
use standoff_core::robot::{Attachment, Checker, Item, Margins, Robot, Scope, Slot};
use standoff_core::{Body, Budget, FixedWorld, Mask, Pose, Ray, Solid};
use standoff_import::robot::RobotReader;

const MARGIN: f32 = 0.002;
const PERIOD: f32 = 0.001;

fn show(name: &str, value: f32) {
    println!("{name} {:08x}", value.to_bits());
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let model = RobotReader::new().read(root.join("samples/arm.urdf"))?;
    let cell = standoff_import::read_scene(root.join("firmware-example/cell/cell.json"))?.bake()?;
    let (robot, cell) = (model.robot(), cell.model().scene().ok_or("no scene")?);
    let link = |name| robot.link(name).ok_or("no such link");

    let mut world = FixedWorld::<1>::new();
    world.add(Body::new(Solid::cuboid([0.02, 0.02, 0.5])?, Pose::at([0.0, 0.25, 0.5])?))?;
    let tool = [Attachment::new(link("palm")?, Solid::sphere(0.02)?, Pose::at([0.0, 0.0, 0.2])?)];
    let excused = [[Item::Link(link("base")?), Item::Cell(cell.find("table").ok_or("no table")?)]];
    let scope = Scope::itself()
        .and_cell(&cell)
        .and_obstacles(&world)
        .with_attachments(&tool)
        .excusing(&excused);

    let mut slots = vec![Slot::EMPTY; robot.slots_needed()];
    let mut checker = Checker::new(&robot, &mut slots)?;
    let mut joints = [0.0, 0.3, 0.6, 0.0, 0.02];
    show("clearance", checker.clearance(&joints, &scope)?.ok_or("no pairs")?.separation.lower);
    show(
        "clear until",
        checker
            .check_motion(&joints, &[2.5, 0.3, 0.6, 0.0, 0.02], MARGIN, &scope, 1000)?
            .clear_until,
    );
    let ray = Ray::new([0.0, 0.0, 0.3], [1.0, 0.1, 0.0], 5.0)?;
    show("range", cell.cast(&ray, Mask::ALL).ok_or("no hit")?.distance);

    let settings = Settings::new(MARGIN, PERIOD, &[10.0; 5])
        .with_delay(2.0 * PERIOD)
        .with_position_errors(&[1e-4, 1e-4, 1e-4, 1e-4, 0.0]);
    let mut words = vec![Word::EMPTY; words_needed(&robot, 1, 1)];
    let mut monitor = Monitor::new(&robot, &settings, &mut words)?;
    let (mut ramp, mut speed) = (0.0f32, 0.0);
    for _ in 0..2500 {
        let verdict = monitor.tick(
            &joints,
            &[1.0, 0.0, 0.0, 0.0, 0.0],
            &scope.with_budget(Budget::new(60_000)),
        )?;
        ramp += (verdict.share - ramp).clamp(-10.0 * PERIOD, 10.0 * PERIOD);
        speed += (ramp - speed) * (PERIOD / 0.03);
        joints[0] += speed * PERIOD;
    }
    show("stopped at", joints[0]);
    pick_and_place(&robot)
}

fn pick_and_place(robot: &Robot) -> Result<(), Box<dyn std::error::Error>> {
    const LAG: f32 = 0.01;
    let link = |name| robot.link(name).ok_or("no such link");
    let mut world = FixedWorld::<1>::new();
    let table = Item::Obstacle(
        world.add(Body::new(Solid::cuboid([2.0, 2.0, 0.02])?, Pose::at([0.0, 0.0, -0.02])?))?,
    );
    let part = [Attachment::new(link("palm")?, Solid::sphere(0.02)?, Pose::at([0.0, 0.0, 0.2])?)];
    let (excused, contact) =
        ([[Item::Link(link("base")?), table]], [([Item::Attachment(0), table], -0.002)]);
    let (scope, margins) = (
        Scope::itself().and_obstacles(&world).excusing(&excused),
        Margins::new().for_pairs(&contact),
    );
    let holding = scope.with_attachments(&part).with_margins(&margins);

    let mut limits =
        [Limits::new().with_speed(1.0).with_acceleration(10.0).with_following_error(1e-4); 5];
    limits[4] = Limits::new().with_speed(1.0).with_acceleration(1.0).with_range(0.02, 0.02);
    let settings =
        governor::Settings::new(MARGIN, PERIOD, Budget::new(50_000), &limits).with_lag(LAG);
    let (mut joints, mut words) =
        ([0.0, 0.8, 1.2, 0.0, 0.02], vec![Word::EMPTY; governor::words_needed(robot, 1, 1)]);
    let mut governor = Governor::new(robot, &settings, &joints, &mut words)?;
    let mut jog = |mode, [waist, shoulder]: [f32; 2], ticks, scope: &Scope| {
        governor.set_mode(mode);
        for _ in 0..ticks {
            let step = governor.tick(&joints, &[waist, shoulder, 0.0, 0.0, 0.0], PERIOD, scope);
            joints
                .iter_mut()
                .zip(step.positions)
                .for_each(|(joint, setpoint)| *joint += (setpoint - *joint) * (PERIOD / LAG));
        }
        joints
    };
    show("set down at", jog(Mode::KeepPath, [0.0, 1.0], 1500, &holding)[1]);
    jog(Mode::Slide, [0.5, 0.1], 1000, &holding);
    show("slid to", jog(Mode::Slide, [0.0, 0.0], 200, &holding)[0]);
    jog(Mode::KeepPath, [0.0, 0.0], 50, &scope);
    show("lifted to", jog(Mode::KeepPath, [0.0, -0.5], 600, &holding)[1]);
    Ok(())
}
