//! A 1 kHz control loop in which a governor lets a Franka Panda jog, slide along a table, pick a part
//! from it and place that part again. The servos lag.

#![no_std]
#![no_main]

use standoff_core::robot::governor::{
    Governor, Limits, Mode, Settings, Status, Verdict, Word, words_needed,
};
use standoff_core::robot::{Attachment, Checker, Item, Margins, Scope, Slot};
use standoff_core::{Body, Budget, Error, FixedWorld, Pose, Solid};
use standoff_firmware_example::panda::{self, joint, link};

type Joints = [f32; panda::JOINTS];

const HOME: Joints = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.02];
/// In metres, seconds and radians.
const MARGIN: f32 = 0.01;
const PERIOD: f32 = 0.001;
const LAG: f32 = 0.01;
const BUDGET: Budget = Budget::new(50_000);
/// Half the side of the part, and how far it may press into the table.
const PART: f32 = 0.015;
const DEPTH: f32 = 0.002;

/// Wanted speeds. The second and the sixth joint together keep the hand pointing down.
const TURN: Joints = [0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
const DOWN: Joints = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0];
const DOWN_AND_ALONG: Joints = [0.5, 0.1, 0.0, 0.0, 0.0, 0.1, 0.0, 0.0];
const UP: Joints = [0.0, -0.5, 0.0, 0.0, 0.0, -0.5, 0.0, 0.0];
const STAND: Joints = [0.0; panda::JOINTS];

struct Arm<'a> {
    governor: Governor<'a>,
    /// What the encoders read.
    joints: Joints,
}

impl Arm<'_> {
    /// Asks for these speeds for some ticks, and gives the last verdict.
    fn jog(&mut self, wanted: Joints, ticks: u32, scope: &Scope) -> Option<Verdict> {
        // On a board, each round waits for the timer, reads the encoders and sends the setpoints to the drives.
        let tick = |_| {
            let step = self.governor.tick(&self.joints, &wanted, PERIOD, scope);
            defmt::assert!(!matches!(step.verdict.status, Status::Fault(_)), "{}", step.verdict);
            for (joint, setpoint) in self.joints.iter_mut().zip(step.positions) {
                *joint += (setpoint - *joint) * (PERIOD / LAG);
            }
            step.verdict
        };
        (0..ticks).map(tick).last()
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    standoff_firmware_example::finish(run())
}

fn run() -> Result<(), Error> {
    let mut world = FixedWorld::<2>::new();
    let table =
        world.add(Body::new(Solid::cuboid([1.0, 1.0, 0.02])?, Pose::at([0.0, 0.0, -0.02])?))?;
    let (table, held) = (Item::Obstacle(table), Item::Attachment(0));
    let fingers = [link::PANDA_LEFTFINGER, link::PANDA_RIGHTFINGER].map(Item::Link);
    let excused = [[Item::Link(link::PANDA_LINK0), table], [fingers[0], held], [fingers[1], held]];
    let scope = Scope::itself().and_obstacles(&world).excusing(&excused[..1]);

    let mut limits =
        [Limits::new().with_acceleration(10.0).with_following_error(1e-4); panda::JOINTS];
    // Sliding may move any joint that has room, so the fingers are given none.
    let grip = HOME[joint::PANDA_FINGER_JOINT1];
    limits[joint::PANDA_FINGER_JOINT1] =
        Limits::new().with_acceleration(1.0).with_range(grip, grip);
    let limits = limits.map(|limits| limits.with_speed(1.0));
    let settings =
        Settings::new(MARGIN, PERIOD, BUDGET, &limits).with_lag(LAG).with_mode(Mode::KeepPath);
    let mut storage = [Word::EMPTY; words_needed(&panda::ROBOT, 1, 2)];
    let mut arm = Arm {
        governor: Governor::new(&panda::ROBOT, &settings, &HOME, &mut storage)?,
        joints: HOME,
    };

    let verdict = arm.jog(DOWN, 2500, &scope);
    defmt::assert!(
        verdict.and_then(|it| it.pair).is_some_and(|pair| pair[1] == table),
        "{}",
        verdict
    );
    defmt::info!("jogged down, and stopped {} m over the table", verdict.and_then(|it| it.gap));

    arm.governor.set_mode(Mode::Slide);
    arm.jog(DOWN_AND_ALONG, 1000, &scope);
    arm.jog(STAND, 200, &scope);
    defmt::assert!(arm.joints[0] > 0.4, "{}", arm.joints);
    defmt::info!("slid {} rad along the table", arm.joints[0]);

    // The part stands on the table between the fingers, and becomes an attachment where it is.
    let mut slots = [Slot::EMPTY; panda::SLOTS];
    let mut checker = Checker::new(&panda::ROBOT, &mut slots)?;
    let hand = checker.link_pose(&arm.joints, link::PANDA_HAND_TCP, &scope)?;
    let in_hand = hand.inverse() * Pose::at([hand.position().x, hand.position().y, PART])?;
    let part = [Attachment::new(link::PANDA_HAND_TCP, Solid::cuboid([PART; 3])?, in_hand)];
    let contact = [([held, table], -DEPTH)];
    let margins = Margins::new().for_pairs(&contact);
    let holding = scope.with_attachments(&part).excusing(&excused).with_margins(&margins);
    let mut height = |joints: &Joints| {
        checker
            .link_pose(joints, link::PANDA_HAND_TCP, &scope)
            .map(|hand| (hand * in_hand).position().z - PART)
    };

    arm.governor.set_mode(Mode::KeepPath);
    arm.jog(UP, 600, &holding);
    defmt::assert!(height(&arm.joints)? > 0.05);
    defmt::info!("picked the part, and lifted it {} m", height(&arm.joints)?);

    arm.jog(TURN, 1000, &holding);
    arm.jog(DOWN, 1500, &holding);
    defmt::assert!(height(&arm.joints)?.abs() < DEPTH, "{}", height(&arm.joints)?);
    defmt::info!("placed it, {} m over the table", height(&arm.joints)?);
    defmt::assert!(arm.jog(UP, 600, &scope).is_some_and(|verdict| verdict.status == Status::Free));
    Ok(())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    standoff_firmware_example::fail(info)
}
