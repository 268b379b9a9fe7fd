//! `c/example/main.c` in Rust. `c/run` compares what the two print.

use standoff_core::robot::monitor::{Monitor, Settings, Word, words_needed};
use standoff_core::robot::{Attachment, Checker, Item, Scope, Slot};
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
    for _ in 0..2500 {
        let verdict = monitor.tick(
            &joints,
            &[1.0, 0.0, 0.0, 0.0, 0.0],
            &scope.with_budget(Budget::new(60_000)),
        )?;
        joints[0] += verdict.share * PERIOD;
    }
    show("stopped at", joints[0]);
    Ok(())
}
