//! A Panda that carries a box makes seeded moves in its cell, under a monitor. The `ticks` image counts
//! the instructions, and the host's tests check every tick of the same run.

use standoff_core::robot::monitor::{Monitor, Settings, Verdict, Word, words_needed};
use standoff_core::robot::{Attachment, Checker, Item, Scope, Slot};
use standoff_core::{Budget, Error, Pose, Solid};

use super::panda::{self, link};
use super::{cell, random::Random};

pub type Joints = [f32; panda::JOINTS];

pub const HOME: Joints = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785, 0.02];
/// In metres, seconds and radians.
pub const MARGIN: f32 = 0.01;
pub const PERIOD: f32 = 0.001;
pub const DELAY: f32 = 0.002;
pub const DECELERATION: f32 = 10.0;
pub const BUDGET: Budget = Budget::new(60_000);
pub const WORDS: usize = words_needed(&panda::ROBOT, 1, 0);

pub const MOVES: u32 = 24;
/// A move is given up once the monitor has held the robot still for this many ticks.
const PATIENCE: u32 = 50;

pub const EXCUSED: [[Item; 2]; 3] = [
    [Item::Link(link::PANDA_LINK0), Item::Cell(cell::body::TABLE)],
    [Item::Link(link::PANDA_LEFTFINGER), Item::Attachment(0)],
    [Item::Link(link::PANDA_RIGHTFINGER), Item::Attachment(0)],
];

pub fn payload() -> Result<[Attachment<'static>; 1], Error> {
    Ok([Attachment::new(
        link::PANDA_HAND_TCP,
        Solid::cuboid([0.05, 0.02, 0.04])?,
        Pose::at([0.0, 0.0, 0.03])?,
    )])
}

pub fn scope<'s>(payload: &'s [Attachment]) -> Scope<'s> {
    Scope::itself().and_cell(&cell::SCENE).with_attachments(payload).excusing(&EXCUSED)
}

pub fn monitor(storage: &mut [Word]) -> Result<Monitor<'_>, Error> {
    let settings = Settings::new(MARGIN, PERIOD, &[DECELERATION; panda::JOINTS])
        .with_delay(DELAY)
        .with_lag(0.0);
    Monitor::new(&panda::ROBOT, &settings, storage)
}

/// Watches a run.
pub trait Observer {
    /// Runs one tick of the monitor, and returns its verdict.
    fn tick(
        &mut self,
        joints: &Joints,
        speeds: &Joints,
        run: impl FnOnce() -> Result<Verdict, Error>,
    ) -> Result<Verdict, Error>;

    /// A move has arrived at these joints, or been stopped there.
    fn ended(&mut self, joints: &Joints, would_hit: bool, arrived: bool);
}

/// Makes the moves, of which every second would hit something. Returns a digest of where they ended.
pub fn run(seed: u32, moves: u32, observer: &mut impl Observer) -> Result<u32, Error> {
    let (payload, mut storage, mut slots) =
        (payload()?, [Word::EMPTY; WORDS], [Slot::EMPTY; panda::SLOTS]);
    let (mut monitor, mut checker) =
        (monitor(&mut storage)?, Checker::new(&panda::ROBOT, &mut slots)?);
    let (scope, mut random, mut joints, mut digest) = (scope(&payload), Random(seed), HOME, 0u32);
    for would_hit in (0..moves).map(|count| count % 2 == 1) {
        let target = loop {
            let mut target: Joints = random.joints(&panda::ROBOT);
            // The fingers keep hold of the box.
            target[panda::joint::PANDA_FINGER_JOINT1] = HOME[panda::joint::PANDA_FINGER_JOINT1];
            let motion = checker.check_motion(
                &joints,
                &target,
                if would_hit { 0.0 } else { MARGIN },
                &scope,
                10_000,
            )?;
            if motion.is_clear() != would_hit {
                break target;
            }
        };
        // The joint that has farthest to go moves at 1 rad/s.
        let start = joints;
        let duration =
            start.iter().zip(target).map(|(from, to)| (to - from).abs()).fold(PERIOD, f32::max);
        let speeds: Joints =
            core::array::from_fn(|joint| (target[joint] - start[joint]) / duration);
        let (mut time, mut waited) = (0.0, 0);
        while time < duration && waited < PATIENCE {
            let verdict = observer.tick(&joints, &speeds, || {
                monitor.tick(&joints, &speeds, &scope.with_budget(BUDGET))
            })?;
            // On a board, the drives would now be sent the speeds times this share.
            time = (time + verdict.share * PERIOD).min(duration);
            joints = core::array::from_fn(|joint| start[joint] + speeds[joint] * time);
            waited = if verdict.share < 0.01 { waited + 1 } else { 0 };
        }
        observer.ended(&joints, would_hit, time == duration);
        digest =
            joints.iter().fold(digest, |digest, joint| digest.rotate_left(5) ^ joint.to_bits());
    }
    Ok(digest)
}

/// What [`run`] returns for seed 1 and [`MOVES`], on every CPU.
pub const DIGEST: u32 = 1308530001;
