//! Checks every tick of the firmware example's monitored moves, with queries that remember nothing.

mod panda {
    include!("../../firmware-example/panda/model.rs");
}
mod cell {
    include!("../../firmware-example/cell/model.rs");
}
#[path = "../../firmware-example/src/moves.rs"]
mod moves;
#[path = "../../firmware-example/src/random.rs"]
#[expect(dead_code, reason = "other images use the rest")]
mod random;

use moves::{DECELERATION, DELAY, Joints, MARGIN};
use standoff_core::Error;
use standoff_core::robot::monitor::Verdict;
use standoff_core::robot::{Checker, Item, Scope, Slot};

/// Two of the Panda's links are never 3 cm apart, so with them no tick could stop 2 cm outside the
/// margin. Leaving them out of that test makes it count for more ticks.
const ALWAYS_NEAR: [Item; 2] =
    [Item::Link(panda::link::PANDA_LINK5), Item::Link(panda::link::PANDA_LINK7)];

struct Referee<'r> {
    checker: Checker<'r>,
    scope: Scope<'r>,
    lenient: Scope<'r>,
    ticks: usize,
    /// Of the ticks that could stop 2 cm outside the margin: how many there were, and the sum of their shares.
    roomy: usize,
    shares: f64,
    stopped: u32,
}

impl Referee<'_> {
    fn can_stop(
        &mut self,
        joints: &Joints,
        speeds: &Joints,
        share: f32,
        margin: f32,
        scope: &Scope,
    ) -> bool {
        let time = share * (DELAY + 0.5 * share / DECELERATION);
        let end: Joints = std::array::from_fn(|joint| joints[joint] + speeds[joint] * time);
        (0..=10).all(|step| {
            let at: Joints = std::array::from_fn(|joint| {
                joints[joint] + (end[joint] - joints[joint]) * step as f32 / 10.0
            });
            self.checker.first_within(&at, margin, scope).unwrap().is_none()
        })
    }
}

impl moves::Observer for Referee<'_> {
    fn tick(
        &mut self,
        joints: &Joints,
        speeds: &Joints,
        run: impl FnOnce() -> Result<Verdict, Error>,
    ) -> Result<Verdict, Error> {
        let (verdict, scope, lenient) = (run()?, self.scope, self.lenient);
        assert!(
            self.can_stop(joints, speeds, verdict.share, MARGIN, &scope),
            "{joints:?} {verdict:?}"
        );
        assert_eq!((verdict.within, verdict.limit.is_some()), (None, verdict.share < 1.0));
        let is_roomy = self.can_stop(joints, speeds, 1.0, MARGIN + 0.02, &lenient)
            && self.can_stop(joints, speeds, 1.0, MARGIN + 0.005, &scope);
        self.ticks += 1;
        self.roomy += usize::from(is_roomy);
        self.shares += if is_roomy { verdict.share.into() } else { 0.0 };
        Ok(verdict)
    }

    fn ended(&mut self, joints: &Joints, would_hit: bool, arrived: bool) {
        let gap = self.checker.clearance(joints, &self.scope).unwrap().unwrap().separation;
        assert!(gap.lower > MARGIN && !(would_hit && arrived));
        assert!(
            arrived || gap.upper < MARGIN + 0.005,
            "stopped {} from the margin",
            gap.value - MARGIN
        );
        self.stopped += u32::from(!arrived);
    }
}

#[test]
fn the_monitored_panda_keeps_its_margin_and_its_speed() {
    let (payload, mut slots) = (moves::payload().unwrap(), [Slot::EMPTY; panda::SLOTS]);
    let (scope, excused) = (moves::scope(&payload), [&moves::EXCUSED[..], &[ALWAYS_NEAR]].concat());
    let seeds = std::env::var("MOVES_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in (1..=seeds).rev() {
        let checker = Checker::new(&panda::ROBOT, &mut slots).unwrap();
        let mut referee = Referee {
            checker,
            scope,
            lenient: scope.excusing(&excused),
            ticks: 0,
            roomy: 0,
            shares: 0.0,
            stopped: 0,
        };
        let digest = moves::run(seed, moves::MOVES, &mut referee).unwrap();
        let Referee { ticks, roomy, shares, stopped, .. } = referee;
        let pace = shares / roomy as f64;
        println!(
            "seed {seed}: {ticks} ticks, {roomy} with room, at {pace:.3} of their speed, {stopped} moves stopped"
        );
        // A stop along the path has room in those ticks, but the monitor proves a box around it.
        assert!(2 * roomy > ticks && pace > 0.98 && stopped >= moves::MOVES / 2);
        assert!(
            seed > 1 || digest == moves::DIGEST,
            "if core changed on purpose, record this digest: {digest}"
        );
    }
}
