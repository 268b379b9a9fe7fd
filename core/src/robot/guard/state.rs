//! What a guard keeps from tick to tick, all in the caller's storage.

use super::changes::{Known, Threat, Track};
use super::leave::Leave;
use super::outlook::View;
use super::plane::Planes;
use super::region::BASE_COORDINATES;
use super::stance::Stance;
use super::storage::{Word, from_both_ends, take, words};
use super::survey::{Found, Survey};
use super::watch::{FrameSums, Of, Watch};
use super::way_out::{self, FindWayOut};
use crate::digest::Digest;
use crate::math::Pose;
use crate::robot::kinematics::Extent;
use crate::robot::model::Robot;
use crate::robot::scope::Scope;
use crate::robot::speed::{Chain, Sums};
use crate::robot::stride::{DIP, MOTION_SLOP};

/// A guard works with this many times the slop of a motion, since a stop is less exact than a path.
const SLOPS: f32 = 4.0;

/// A plane's cushion, as a share of that. It is less than the dip, so a pair inside its margin has room too.
const CUSHION: f32 = 0.5;

/// Holds the place of a search in three trees within one another, with 40 branches waiting in all.
/// Trees of millions of triangles leave fewer.
const TRAIL_WORDS: usize = 148;

/// What the guard's own work costs, in the units of a budget.
pub(super) mod cost {
    /// Bringing a plane up to date or trying it: for itself, and for each joint of its chain.
    pub const PLANE: u32 = 200;
    pub const PULL: u32 = 70;
    /// Taking what has moved off a plane, when that is all that it needs.
    pub const IDLE_PLANE: u32 = 200;
    /// Planes are worked out again only while they have taken less than this much of a budget.
    pub const fn planes_share(budget: u32) -> u32 {
        budget / 5 * 2
    }
    /// Moving the pose on.
    pub const fn posing(robot: &crate::robot::Robot) -> u32 {
        400 + 750 * robot.frames.len() as u32 + 70 * robot.links.len() as u32
    }
    /// Taking a step off a watch: for each, and again for each that has a proof.
    pub const AGED_WATCH: u32 = 20;
    pub const AGED_PROOF: u32 = 130;
    /// What each costs besides, if the scope has changed. Making a new one costs less than ageing a proof.
    pub const CHANGED_WATCH: u32 = 90;
    /// Those never take from this much of a budget. One visit to two near pieces may need it all.
    pub const SURE_SHARE: u32 = 25_000;
    /// Trying a region: for each frame, each listed watch, and each whose room may not be enough.
    pub const FRAME: u32 = 150;
    pub const LISTED_WATCH: u32 = 30;
    pub const TIGHT_WATCH: u32 = 130;
}

pub(in crate::robot) struct Guard<'m> {
    pub(super) robot: &'m Robot<'m>,
    pub(super) extent: Extent,
    pub(super) margin: f32,
    pub(super) obstacle_speed: f32,
    pub(super) period: f32,
    pub cushion: f32,
    pub(super) dip: f32,
    pub(super) has_base: bool,
    /// Fills in a new plane's way out. It is a pointer, so that a monitor does not link it.
    pub(super) way_out: Option<FindWayOut>,
    /// How far a base that moves has turned, in the scope's pose of it.
    pub heading: f32,
    /// The robot in the present pose, and in an earlier one in which a survey is still at work.
    pub(super) present: Stance<'m>,
    pub(super) earlier: Stance<'m>,
    /// For each coordinate, the most that it can be wrong by.
    pub errors: &'m mut [f32],
    /// Whether a pose at rest was proven with all those errors, as a setpoint is. A pose that comes from
    /// measurements is only somewhere in the last region.
    pub has_proven_errors: bool,
    pub(super) view: View<'m>,
    pub(super) sums: &'m mut [FrameSums],
    pub(super) planes: Planes<'m>,
    pub(super) leaves: &'m mut [Leave],
    pub(super) leave_count: usize,
    /// The watches, and from the other end the tracks.
    pub(super) lists: &'m mut [Word],
    pub(super) known: Known,
    pub(super) base: Option<Pose>,
    pub(super) threats: [Threat; 4],
    pub(super) has_movers: bool,
    pub(super) survey: Option<Survey>,
    pub(super) found: Found,
    /// Where the survey left off, and how many words of that there are.
    pub(super) trail: &'m mut [u32],
    pub(super) saved: usize,
    /// A digest of those words, and for how many ticks it has been the same.
    pub(super) place: Digest,
    pub(super) stalls: u8,
    /// The count of ticks, and what it was when the rooms were last brought up to date.
    pub(super) ticks: u32,
    pub(super) aged: u32,
    /// How many watches are due, and how many are unknown.
    pub(super) due: u32,
    pub(super) unknown: u32,
    /// The first of a list of watches that holds all that are due or tight.
    pub(super) first_listed: u32,
    pub(super) has_within: bool,
    /// What is left of this tick's budget.
    pub(super) left: u32,
    /// The whole of that budget.
    pub(super) budget: u32,
    /// What was left of it for the trials.
    pub(super) offered: u32,
    pub(super) kept_back: u32,
    /// Whether this tick found a change that no declared speed allowed for.
    pub is_surprised: bool,
    /// Whether a base that is not meant to move did so.
    pub has_base_jumped: bool,
}

impl<'m> Guard<'m> {
    pub const fn words_needed(robot: &Robot, attachments: usize, obstacles: usize) -> usize {
        let tracks = obstacles.saturating_add(attachments).saturating_add(Scope::MOST_SOURCES);
        Self::words_for(robot, [Watch::count(robot, attachments), tracks])
    }

    pub(super) const fn words_for(robot: &Robot, [watches, tracks]: [usize; 2]) -> usize {
        let coordinates = robot.joint_count() + BASE_COORDINATES;
        let fixed = 2 * Stance::words_needed(robot, coordinates)
            + (robot.frames.len() + 2) * words::<FrameSums>()
            + (1 + View::WORDS_PER_COORDINATE) * coordinates
            + Planes::words_needed(robot.links.len())
            + Self::most_leaves(robot) * words::<Leave>()
            + TRAIL_WORDS;
        fixed
            .saturating_add(watches.saturating_mul(words::<Watch>()))
            .saturating_add(tracks.saturating_mul(words::<Track>()))
    }

    /// Enough for every link and some attachments to be inside a margin at once.
    const fn most_leaves(robot: &Robot) -> usize {
        robot.links.len() + 4
    }

    /// A guard that has proven nothing yet. `None` if the storage, which holds zeros, is too short.
    pub fn new(
        robot: &'m Robot<'m>,
        [margin, obstacle_speed, period]: [f32; 3],
        has_base: bool,
        mut storage: &'m mut [Word],
    ) -> Option<Self> {
        let (rest, base) = (&mut storage, if has_base { BASE_COORDINATES } else { 0 });
        let count = robot.joint_count() + base;
        let ((present, extent), (earlier, _)) =
            (Stance::new(robot, count, rest)?, Stance::new(robot, count, rest)?);
        let slop = SLOPS * MOTION_SLOP * extent.radius;
        let guard = Self {
            robot,
            extent,
            margin,
            obstacle_speed,
            period,
            cushion: CUSHION * slop,
            dip: DIP * slop,
            has_base,
            way_out: None,
            heading: 0.0,
            present,
            earlier,
            errors: take(rest, count)?,
            has_proven_errors: false,
            view: View::new(count, rest)?,
            sums: take(rest, robot.frames.len() + 2)?,
            planes: Planes::new(rest, robot.links.len(), longest_chain(robot)? as usize + base)?,
            leaves: take(rest, Self::most_leaves(robot))?,
            leave_count: 0,
            trail: take(rest, TRAIL_WORDS)?,
            lists: core::mem::take(rest),
            known: Known::NOTHING,
            base: None,
            threats: Default::default(),
            has_movers: false,
            survey: None,
            found: Found::default(),
            saved: 0,
            place: Digest::EMPTY,
            stalls: 0,
            ticks: 0,
            aged: 0,
            due: 0,
            unknown: 0,
            first_listed: Watch::LAST,
            has_within: false,
            left: 0,
            budget: 0,
            offered: 0,
            kept_back: 0,
            is_surprised: false,
            has_base_jumped: false,
        };
        let (watches, _) = from_both_ends::<Watch, Track>(guard.lists, guard.known.counts(robot))?;
        watches.iter_mut().zip(Watch::of_links(robot)).for_each(|(place, watch)| *place = watch);
        for (sums, frame) in guard.sums.iter_mut().skip(2).zip(robot.frames) {
            sums.offset = frame.rest.origin.length();
        }
        Some(guard)
    }

    /// Has each plane say how to move straight away from it.
    pub fn find_ways_out(&mut self) {
        self.way_out = Some(way_out::find);
    }

    /// Voids every proof at the next tick.
    pub fn forget(&mut self) {
        self.known.forget();
        (self.survey, self.saved, self.first_listed) = (None, 0, Watch::LAST);
    }

    pub(super) fn watches(&mut self) -> &mut [Watch] {
        take(&mut &mut *self.lists, Watch::count(self.robot, self.known.attachments))
            .unwrap_or_default()
    }

    pub(super) fn drop_leave(&mut self, place: usize) {
        self.leave_count = self.leave_count.saturating_sub(1);
        if let Some(&last) = self.leaves.get(self.leave_count)
            && let Some(slot) = self.leaves.get_mut(place)
        {
            *slot = last;
        }
    }

    #[inline(always)]
    pub(super) fn threat(&self, watch: &Watch) -> Threat {
        watch.items[1].group().map_or(Threat::default(), |group| self.threats[group as usize])
    }

    /// Works out the trial sums, given how far each coordinate goes and whether it moves.
    #[inline(never)]
    pub(super) fn total_trial(
        &mut self,
        of: &dyn Fn(usize, f32, f32) -> Option<(f32, u32)>,
    ) -> Option<()> {
        let of = |at: usize| of(at, *self.present.pose.get(at)?, *self.errors.get(at)?);
        if self.has_base {
            let (joints, base) = (self.robot.joint_count(), self.sums.get_mut(1)?);
            base.of[Of::Trial as usize] = base_sums(|at| Some(of(joints + at)?.0))?;
            base.moving = (joints..joints + BASE_COORDINATES).filter_map(of).map(|it| it.1).sum();
        }
        for (frame, place) in self.robot.frames.iter().zip(2..) {
            let above = self.sums.get(usize::from(frame.parent) + 1)?;
            let ((sums, moving), (amount, moves)) =
                ((above.of[Of::Trial as usize], above.moving), of(frame.joint.into())?);
            let own = self.sums.get_mut(place)?;
            (own.of[Of::Trial as usize], own.moving) =
                (sums.below(frame, own.length, amount), moving + moves);
        }
        Some(())
    }

    pub(super) fn total_errors(&mut self) {
        self.total_trial(&|_, _, error| Some((error, 0)));
    }
}

/// The sums of a base that slides along three axes and then turns.
pub(super) fn base_sums(amount: impl Fn(usize) -> Option<f32>) -> Option<Sums> {
    Some(Sums { turns: amount(3)?, moments: -(amount(0)? + amount(1)? + amount(2)?) })
}

/// The most joints between any two frames. One end of that chain is the deepest frame.
fn longest_chain(robot: &Robot) -> Option<u32> {
    let farthest_from = |start: u32| {
        let length =
            |frame: u32| Chain::new(robot, [start, frame]).map(|chain| (chain.len(), frame));
        (0..=robot.frames.len() as u32).filter_map(length).max()
    };
    Some(farthest_from(farthest_from(0)?.1)?.0)
}

impl core::fmt::Debug for Guard<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Guard").field("planes", &self.planes.len()).finish_non_exhaustive()
    }
}
