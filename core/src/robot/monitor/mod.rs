//! Guards a moving robot within a fixed budget of work for each tick.
//!
//! The monitor keeps what it has proven about each pair, spends that as things move, and proves again
//! only what is running out, the most urgent first. What it has not yet proven slows the robot down.
//!
//! **This is not a certified safety function.** It is no substitute for guards, interlocks or a
//! safety-rated controller.
//!
//! ```
//! use standoff_core::robot::monitor::{Monitor, Settings, Word, words_needed};
//! use standoff_core::robot::{Item, Scope};
//! use standoff_core::{Body, Budget, FixedWorld, Pose, Solid};
//! # mod arm { include!("../../../tests/data/pendulum_v1.rs"); }
//!
//! let mut cell = FixedWorld::<1>::new();
//! let post = cell.add(Body::new(Solid::sphere(0.1)?, Pose::at([0.0, 0.8, 0.0])?))?;
//! let scope = Scope::itself().and_obstacles(&cell).with_budget(Budget::new(50_000));
//!
//! // A margin of 1 cm, a tick of 1 ms, and a joint that brakes at 10 rad/s².
//! let settings = Settings::new(0.01, 0.001, &[10.0]);
//! let mut storage = [Word::EMPTY; words_needed(&arm::ROBOT, 0, 1)];
//! let mut monitor = Monitor::new(&arm::ROBOT, &settings, &mut storage)?;
//!
//! let mut angle = 0.0;
//! let limit = loop {
//!     let verdict = monitor.tick(&[angle], &[1.0], &scope)?;
//!     angle += verdict.share * 0.001;
//!     if verdict.share < 1e-3 && !verdict.is_catching_up {
//!         break verdict.limit;
//!     }
//! };
//! assert_eq!(limit, Some([Item::Link(arm::link::ROD), Item::Obstacle(post)]));
//! # Ok::<(), standoff_core::Error>(())
//! ```

// How it works. The commanded speeds define a straight `line` in joint space, along which the robot
// would stop. For each pair, a `watch` holds a proof: up to some time on that line, the pair keeps some
// reserve beyond its margin. A `job` makes one watch's proof longer, or makes it anew. Each tick,
// `changes` finds what has moved or been replaced, and the proofs pay for that out of their reserves.

mod changes;
mod job;
mod line;
mod settings;
mod step;
mod storage;
mod watch;

use core::cell::Cell;

pub use self::settings::Settings;
pub use self::storage::{Word, words_needed};

use self::changes::{Changes, Known};
use self::job::{Job, Prover};
use self::line::Line;
use self::storage::Storage;
use self::watch::{Demand, Watch};
use super::kinematics::Extent;
use super::{Item, MOTION_SLOP, Robot, Scope};
use crate::Error;
use crate::budget::{Halt, Ledger, Work};
use crate::math::min;

/// What looking at one watch costs, in the search for the most urgent.
const SCAN_PRICE: u32 = 24;

/// How fast the robot may go.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Verdict {
    /// The share of the commanded speeds, from 0 to 1, at which the robot is proven to stop outside
    /// every margin.
    pub share: f32,
    /// The pair that holds the share below 1.
    pub limit: Option<[Item; 2]>,
    /// Whether that pair's proof is still being made, so that waiting may raise the share.
    pub is_catching_up: bool,
    /// A pair that is already within its margin. It may move along or away, and no nearer.
    pub within: Option<[Item; 2]>,
}

/// Keeps each pair's proven gap from tick to tick, in storage that the caller gives.
#[derive(Debug)]
pub struct Monitor<'m> {
    robot: &'m Robot<'m>,
    extent: Extent,
    settings: Settings<'static>,
    storage: Storage<'m>,
    line: Line,
    known: Known,
    job: Option<Job>,
    /// The words of the trail that say where the job left off.
    saved: usize,
    /// The least reserve that any moving pair had at the last tick.
    least_reserve: f32,
}

impl<'m> Monitor<'m> {
    /// A monitor that has proven nothing yet. `storage` is [`words_needed`] long.
    pub fn new(
        robot: &'m Robot<'m>,
        settings: &Settings,
        storage: &'m mut [Word],
    ) -> Result<Self, Error> {
        robot.validate()?;
        let storage = Storage::new(robot, storage)?;
        let settings = settings.validated(storage.joints.state)?;
        let extent = robot.prepare(storage.slots);
        Ok(Self {
            robot,
            extent,
            settings,
            storage,
            line: Line::NONE,
            known: Known::NOTHING,
            job: None,
            saved: 0,
            least_reserve: 0.0,
        })
    }

    /// Takes the joints' measured positions and commanded speeds, and says what share of those speeds
    /// is safe. Call it once in each period, with [the scope's budget](Scope::with_budget) set.
    ///
    /// The robot is taken to stop along its path: all joints keep the ratio of their speeds. The scope
    /// may differ in any way from the last tick's. After an error, stop the robot.
    pub fn tick(
        &mut self,
        joints: &[f32],
        speeds: &[f32],
        scope: &Scope,
    ) -> Result<Verdict, Error> {
        let verdict = self.try_tick(joints, speeds, scope);
        if verdict.is_err() {
            (self.known, self.line) = (Known::NOTHING, Line::NONE);
        }
        verdict
    }

    fn try_tick(
        &mut self,
        joints: &[f32],
        speeds: &[f32],
        scope: &Scope,
    ) -> Result<Verdict, Error> {
        if joints.len() != self.robot.joint_count() || speeds.len() != joints.len() {
            return Err(Error::JointCount { expected: self.robot.joint_count() });
        } else if !joints.iter().chain(speeds).all(|number| number.is_finite()) {
            return Err(Error::NotFinite);
        }
        scope.valid_margin(self.robot, self.settings.margin)?;
        let changes = self.known.update(self.robot, self.extent, scope, &mut self.storage)?;
        let slop = MOTION_SLOP * self.extent.radius;
        let most_wobble = if changes.needs_new_line { -1.0 } else { min(slop, self.least_reserve) };
        let Storage { joints: state, sums, .. } = &mut self.storage;
        let (stop, turn) = self.line.follow(
            (self.robot, changes.radius),
            &self.settings,
            [joints, speeds],
            most_wobble,
            state,
            sums,
        )?;
        let demand = Demand::new(&self.settings, &self.line, stop, slop);

        let most_urgent = self.age(&changes, turn.as_ref(), &demand);
        self.prove(most_urgent, scope, &demand)?;
        Ok(self.verdict(scope, &demand))
    }

    /// Has every proof pay for what has changed, and finds the watch that most needs work.
    fn age(
        &mut self,
        changes: &Changes,
        turn: Option<&line::Turn>,
        demand: &Demand,
    ) -> Option<usize> {
        let (sums, watches) = (&*self.storage.sums, self.storage.lists.watches());
        if let Some(job) = &mut self.job
            && !watches.get(job.watch).is_some_and(|watch| job.age(watch, changes, turn, sums))
        {
            (self.job, self.saved) = (None, 0);
        }
        let mut most_urgent = (None, demand.lead);
        let is_quiet = turn.is_none() && !changes.reloaded && changes.moved == [0.0; 5];
        for (index, watch) in watches.iter_mut().enumerate() {
            if is_quiet && watch.quiet_until >= demand.horizon {
                continue;
            }
            watch.age(changes, turn, sums, demand);
            if watch.urgency < most_urgent.1 {
                most_urgent = (Some(index), watch.urgency);
            }
        }
        most_urgent.0
    }

    /// Works on proofs until none is due, or the budget is spent.
    fn prove(
        &mut self,
        mut most_urgent: Option<usize>,
        scope: &Scope,
        demand: &Demand,
    ) -> Result<(), Error> {
        if self.job.is_none() && most_urgent.is_none() {
            return Ok(());
        }
        let Storage { slots, sums, joints, trail, lists } = &mut self.storage;
        let ledger =
            Ledger::new(scope.budget, Cell::from_mut(*trail).as_slice_of_cells(), self.saved);
        let (work, watches) = (ledger.work(), lists.watches());
        let mut prover =
            Prover::new((self.robot, self.extent), scope, (joints, sums), slots, demand, work);
        let mut scanned_from = 0;
        // Each job leaves its watch not due, or longer by a step that has a price.
        let outcome = loop {
            let job = match &mut self.job {
                Some(job) => job,
                None => {
                    let Some(index) = most_urgent
                        .take()
                        .or_else(|| next_due(watches, scanned_from, demand, work))
                    else {
                        break Ok(());
                    };
                    let Some(watch) = watches.get_mut(index) else { break Err(Halt::Corrupt) };
                    match prover.start(index, watch) {
                        Ok(job) => self.job.insert(job),
                        Err(halt) => break Err(halt),
                    }
                }
            };
            let Some(watch) = watches.get_mut(job.watch) else { break Err(Halt::Corrupt) };
            match prover.step(job, watch) {
                Ok(false) => {}
                Ok(true) => (scanned_from, most_urgent, self.job) = (job.watch + 1, None, None),
                Err(halt) => break Err(halt),
            }
        };
        prover.error()?;
        match (outcome, ledger.saved()) {
            (Err(Halt::Corrupt), _) => return Err(Error::Corrupt),
            (Err(_), Some(saved)) => self.saved = saved,
            // A search whose place does not fit in the trail starts again.
            _ => (self.job, self.saved) = (None, 0),
        }
        Ok(())
    }

    fn verdict(&mut self, scope: &Scope, demand: &Demand) -> Verdict {
        let mut verdict = Verdict { share: 1.0, limit: None, is_catching_up: false, within: None };
        let (mut limit, mut least_reserve) = (None, f32::MAX);
        for watch in self.storage.lists.watches().iter() {
            if watch.quiet_until > f32::NEG_INFINITY {
                continue;
            }
            if watch.speed > 0.0 && watch.proof.reserve > 0.0 {
                least_reserve = min(watch.proof.reserve, least_reserve);
            }
            if watch.is_within() && verdict.within.is_none() {
                verdict.within = Some(watch.pair_within(scope));
            }
            if watch.may_limit()
                && let share = watch.share(demand)
                && share < verdict.share
            {
                (verdict.share, limit) = (share, Some(watch));
            }
        }
        self.least_reserve = least_reserve;
        if let Some(watch) = limit {
            (verdict.limit, verdict.is_catching_up) =
                (Some(watch.pair(scope)), watch.urgency < demand.lead);
        }
        verdict
    }
}

/// The watch that most needs work, if any is due and the budget covers the search.
fn next_due(watches: &[Watch], first: usize, demand: &Demand, work: Work) -> Option<usize> {
    let mut most_urgent = (None, demand.lead);
    // Watches with no proof at all come in runs, so looking on from the last one finds them at once.
    for index in (first..watches.len()).chain(0..first) {
        let urgency = watches.get(index).filter(|_| work.spend(SCAN_PRICE))?.urgency;
        if urgency == f32::NEG_INFINITY {
            return Some(index);
        } else if urgency < most_urgent.1 {
            most_urgent = (Some(index), urgency);
        }
    }
    most_urgent.0
}
