//! What is proven about one pair, and the speed that this allows.

use bytemuck::{Pod, Zeroable};

use super::Settings;
use super::changes::Changes;
use super::line::{BrakingTime, FrameSums, Line, Movements, Turn, movements};
use crate::BodyHandle;
use crate::math::{clamp, max, min, sqrt};
use crate::robot::items::Carried;
use crate::robot::obstacles::Group;
use crate::robot::{Item, LinkId, Scope};

/// A pair with less room than this many slops may not close. So the robot stops about this far from
/// the margin, with a reserve that can pay for a slop of wobble.
const LOW_ROOM: f32 = 4.0;

/// A proof is due when it would begin to limit the speed within this many periods and half a stop.
const LEAD_PERIODS: f32 = 16.0;

/// A reserve should last for this many ticks of what it is being spent at.
pub(super) const LASTING_TICKS: f32 = 8.0;

/// A pair that was just proven anew, or found blocked, is left alone for this many ticks unless its
/// reserve runs out. Otherwise the budget would go to finding the same thing again.
pub(super) const REST_TICKS: u16 = 24;

/// What this tick asks of every proof.
pub(super) struct Demand {
    pub line: Line,
    pub margin: f32,
    pub slop: f32,
    /// See `LOW_ROOM`.
    pub low_room: f32,
    pub period: f32,
    delay: f32,
    braking: f32,
    obstacle_speed: f32,
    /// The stop from full speed, in the line's time.
    pub stop: f32,
    /// See `LEAD_PERIODS`.
    pub lead: f32,
    /// The time on the line that a stop and that lead reach.
    pub horizon: f32,
}

impl Demand {
    pub fn new(
        settings: &Settings,
        line: &Line,
        BrakingTime(braking): BrakingTime,
        slop: f32,
    ) -> Self {
        let Settings { margin, period, delay, obstacle_speed, .. } = *settings;
        let stop = delay + 0.5 * braking;
        let lead = 0.5 * stop + LEAD_PERIODS * period;
        Self {
            line: *line,
            margin,
            slop,
            low_room: LOW_ROOM * slop,
            period,
            delay,
            braking,
            obstacle_speed,
            stop: line.pace * stop,
            lead,
            horizon: line.now + line.pace * (stop + lead),
        }
    }

    /// The stop from a share of the speed, in the line's time.
    fn stop_at(&self, share: f32) -> f32 {
        self.line.pace * share * (self.delay + 0.5 * share * self.braking)
    }
}

/// An item in one word: its kind in the top three bits, and then its index.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Packed(u32);

impl Packed {
    pub const NONE: Self = Self(u32::MAX);
    const INDEX_BITS: u32 = 29;
    const ANY: u32 = (1 << Self::INDEX_BITS) - 1;

    /// The kinds of obstacle come first, numbered as their groups are.
    pub fn of(item: Item) -> Self {
        let (kind, index) = match item {
            Item::Obstacle(body) => (0, body.index()),
            Item::Cell(body) => (1, body.index()),
            Item::Cloud => (2, 0),
            Item::OtherLink(link) => (3, link.index()),
            Item::OtherAttachment(index) => (3, index + (1 << 16)),
            Item::Link(link) => (4, link.index()),
            Item::Attachment(index) => (5, index),
            Item::Unvisited => return Self::NONE,
        };
        Self(kind << Self::INDEX_BITS | index as u32 & Self::ANY)
    }

    pub fn any_of(group: Group) -> Self {
        Self((group as u32) << Self::INDEX_BITS | Self::ANY)
    }

    pub fn is_any(self) -> bool {
        self.0 & Self::ANY == Self::ANY
    }

    #[inline(always)]
    fn kind(self) -> usize {
        (self.0 >> Self::INDEX_BITS) as usize
    }

    pub fn group(self) -> Option<Group> {
        Group::ALL.get(self.kind()).copied()
    }

    pub fn item(self, scope: &Scope) -> Item {
        match (self.kind(), self.0 & Self::ANY) {
            (_, Self::ANY) => Item::Unvisited,
            (0, slot) => scope
                .obstacles
                .and_then(|world| world.found(slot))
                .map_or(Item::Unvisited, |found| Item::Obstacle(found.handle)),
            (1, index) => Item::Cell(BodyHandle::baked(index)),
            (2, _) => Item::Cloud,
            (3, index) => match u16::try_from(index) {
                Ok(link) => Item::OtherLink(LinkId(link)),
                Err(_) => Item::OtherAttachment(index as usize - (1 << 16)),
            },
            (4, index) => Item::Link(LinkId(index as u16)),
            (_, index) => Item::Attachment(index as usize),
        }
    }
}

/// From now until a time on the line, the pair is at least `reserve` farther apart than it must be.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Proof {
    /// Minus infinity if nothing is known.
    pub reserve: f32,
    pub until: f32,
    /// The obstacle that was found inside its margin, or the second item of a pair that was.
    pub within: Packed,
    /// How far apart that must stay in place of its margin: nearly as far as it was.
    pub floor: f32,
}

impl Proof {
    pub const NONE: Self =
        Self { reserve: f32::NEG_INFINITY, until: 0.0, within: Packed::NONE, floor: 0.0 };

    /// Makes the proof reach at least to `now`, at the cost of the motion that it did not cover.
    #[inline(always)]
    pub fn catch_up(&mut self, now: f32, speed: f32) {
        if self.until < now {
            (self.reserve, self.until) = (self.reserve - speed * (now - self.until), now);
        }
    }

    /// Carries the proof over to a new line, and says whether it still reaches as far.
    #[inline]
    pub fn turn(&mut self, turn: &Turn, old_speed: f32, apart: &Movements) -> bool {
        self.catch_up(turn.start, old_speed);
        self.reserve -= max(apart.jump, 0.0);
        let ahead = self.until - turn.start;
        let whole = if ahead > 0.0 { ahead / turn.pace } else { 0.0 };
        // The lines part more and more, so the proof ends where that has cost half its reserve.
        let affordable = if apart.parting > 0.0 {
            max(0.5 * self.reserve / apart.parting, 0.0)
        } else {
            f32::MAX
        };
        // After a sharp turn, the reserve itself reaches about as far.
        self.until = if turn.pace > 0.0 && apart.parting < 0.5 * apart.speed + f32::MIN_POSITIVE {
            min(min(whole, affordable), turn.end)
        } else {
            0.0
        };
        self.reserve -= self.until * max(apart.parting, 0.0);
        self.until == whole
    }
}

/// One of the robot's items against another, or against a whole group of obstacles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Watch {
    /// For a group, the second is the obstacle that was last found to limit the proof.
    pub items: [Packed; 2],
    pub proof: Proof,
    /// The sides, the frame that carries both, and the bound of their speed along the line. These are
    /// known whenever the proof is.
    pub sides: [Carried; 2],
    pub common: u32,
    pub speed: f32,
    /// What the reserve has lately been spent at, in each tick.
    pub spending: f32,
    /// How soon the proof will limit the speed, if work can help; negative if it does already.
    pub urgency: f32,
    /// While nothing else moves and the line is kept, the watch needs no attention until a stop and its
    /// lead reach this time. Most watches are skipped so on most ticks.
    pub quiet_until: f32,
    /// See `REST_TICKS`.
    pub rest: u16,
    pub flags: u16,
}

/// The bits of [`Watch::flags`].
pub(super) mod flag {
    /// The pair comes too near at the end of the proof, so no work makes it longer.
    pub const BLOCKED: u16 = 1;
    /// The proof may not allow the full speed.
    pub const MAY_LIMIT: u16 = 2;
    /// The proof needs a larger reserve more than it needs to be longer.
    pub const RENEW: u16 = 4;
}

impl Watch {
    pub fn new(items: [Packed; 2]) -> Self {
        Self { items, proof: Proof::NONE, quiet_until: f32::NEG_INFINITY, ..Self::zeroed() }
    }

    pub fn pair(&self, scope: &Scope) -> [Item; 2] {
        self.items.map(|item| item.item(scope))
    }

    pub fn pair_within(&self, scope: &Scope) -> [Item; 2] {
        [self.items[0].item(scope), self.proof.within.item(scope)]
    }

    #[inline(always)]
    pub fn is_within(&self) -> bool {
        self.proof.within != Packed::NONE
    }

    #[inline(always)]
    pub fn may_limit(&self) -> bool {
        self.flags & flag::MAY_LIMIT != 0
    }

    /// How much nearer the pair can have come since the last tick, apart from the joints' motion.
    #[inline(always)]
    pub fn moved(&self, changes: &Changes) -> f32 {
        const ATTACHMENT: usize = 5;
        if changes.reloaded && self.items.iter().any(|item| item.kind() == ATTACHMENT) {
            return f32::INFINITY;
        }
        changes.moved[self.items[1].kind().min(Group::ALL.len())]
    }

    /// Pays for what has changed since the last tick.
    #[inline(never)]
    pub fn age(
        &mut self,
        changes: &Changes,
        turn: Option<&Turn>,
        sums: &[FrameSums],
        demand: &Demand,
    ) {
        let mut spent = self.moved(changes);
        self.proof.reserve -= spent;
        if !(self.proof.reserve > f32::NEG_INFINITY) {
            (self.proof, spent) = (Proof::NONE, 0.0);
        } else if let Some(turn) = turn {
            spent += self.turn(turn, sums, demand);
        }
        self.spending += 0.25 * (spent - self.spending);
        self.rest = self.rest.saturating_sub(1);
        self.proof.catch_up(demand.line.now, self.speed);
        self.weigh(demand);
    }

    /// Moves to a new line, and returns how much of that cost is likely to come again next tick.
    #[inline(never)]
    fn turn(&mut self, turn: &Turn, sums: &[FrameSums], demand: &Demand) -> f32 {
        let Some(apart) = movements(sums, &self.sides, self.common) else {
            self.proof = Proof::NONE;
            return 0.0;
        };
        self.proof.catch_up(turn.start, self.speed);
        let before = self.proof.reserve;
        self.proof.turn(turn, self.speed, &apart);
        self.speed = max(apart.speed, 0.0);
        self.flags &= !flag::BLOCKED;
        // A sharp turn comes once. A curve costs a little at every tick.
        min(before - self.proof.reserve, demand.low_room)
    }

    /// How fast the obstacles may come nearer.
    #[inline(always)]
    fn threat(&self, demand: &Demand) -> f32 {
        let kind = self.items[1].kind();
        if kind < Group::ALL.len() && kind != Group::Cell as usize {
            demand.obstacle_speed
        } else {
            0.0
        }
    }

    /// The reserve that full speed needs.
    #[inline(always)]
    pub fn needed(&self, demand: &Demand) -> f32 {
        demand.line.wobble + self.threat(demand) * (demand.delay + demand.braking)
    }

    /// The share of the speed that a reserve allows, however far the proof reaches. It is negative if
    /// the reserve does not even cover standing still.
    fn share_by_reserve(&self, reserve: f32, demand: &Demand) -> f32 {
        let threat = self.threat(demand);
        let spare = reserve - demand.line.wobble - threat * demand.delay;
        match spare >= threat * demand.braking {
            true => 1.0,
            false if spare >= 0.0 => spare / (threat * demand.braking),
            false => -1.0,
        }
    }

    /// How long, in the line's time, `proof` will still allow the speed that its reserve allows.
    #[inline]
    pub fn lead(&self, proof: &Proof, demand: &Demand) -> f32 {
        let (spare, ahead) = (proof.reserve - self.needed(demand), proof.until - demand.line.now);
        if spare >= 0.0 {
            // Beyond its end, a proof holds for as long as the reserve does.
            return ahead - demand.stop
                + max(spare - demand.low_room, 0.0) / max(self.speed, f32::MIN_POSITIVE);
        }
        let share = self.share_by_reserve(proof.reserve, demand);
        // At a lower speed the same distance takes longer, and the half stop in the lead is shorter. A
        // proof that reached farther would come nearer to the obstacle, and lower the speed for nothing.
        let spare_time = (ahead - 1.5 * demand.stop_at(share)) / share + 0.5 * demand.stop;
        if share > 0.0 { spare_time } else { f32::MAX }
    }

    /// Works out how urgent the watch is, and what work it needs.
    #[inline]
    pub fn weigh(&mut self, demand: &Demand) {
        let (spare, lead) =
            (self.proof.reserve - self.needed(demand), self.lead(&self.proof, demand));
        let is_safe =
            spare >= LASTING_TICKS * self.spending && lead >= demand.line.pace * demand.lead;
        self.quiet_until = f32::NEG_INFINITY;
        if is_safe && !self.is_within() {
            (self.urgency, self.flags) = (f32::MAX, self.flags & flag::BLOCKED);
            // The wobble is never more than a slop.
            let spare = self.proof.reserve - demand.slop - LASTING_TICKS * self.spending;
            if spare >= 0.0 && self.threat(demand) == 0.0 {
                let beyond = max(spare - demand.low_room, 0.0) / max(self.speed, f32::MIN_POSITIVE);
                (self.quiet_until, self.rest) = (self.proof.until + beyond, 0);
            }
        } else {
            self.weigh_closely(spare, lead, demand);
        }
    }

    #[inline(never)]
    fn weigh_closely(&mut self, spare: f32, lead: f32, demand: &Demand) {
        if self.proof.reserve == f32::NEG_INFINITY {
            (self.urgency, self.flags) = (f32::NEG_INFINITY, flag::MAY_LIMIT | flag::RENEW);
            return;
        }
        let (is_rested, moves) = (self.rest == 0, self.speed > 0.0);
        let is_blocked = self.flags & flag::BLOCKED != 0 && !is_rested;
        let can_extend =
            moves && !is_blocked && demand.line.pace > 0.0 && self.proof.until < demand.line.end;
        let to_extend =
            if can_extend && lead < f32::MAX { lead / demand.line.pace } else { f32::MAX };

        let standing = self.proof.reserve - demand.line.wobble;
        let is_running_out = self.rest < REST_TICKS
            && moves
            && standing < 2.0 * self.spending
            && self.spending > f32::EPSILON * demand.slop;
        let to_renew = match is_rested || is_running_out {
            false => f32::MAX,
            true if moves && spare < 0.0 => -demand.lead,
            true if moves && spare < LASTING_TICKS * self.spending => {
                demand.period * spare / self.spending
            }
            // These limit nothing, but `Verdict::within` should stay true.
            true if spare < 0.0 || self.is_within() => 0.9 * demand.lead,
            true => f32::MAX,
        };
        self.urgency = min(to_extend, to_renew);
        self.flags = if is_blocked { flag::BLOCKED } else { 0 }
            | if moves && (spare < 0.0 || lead < 0.0) { flag::MAY_LIMIT } else { 0 }
            | if to_renew < to_extend { flag::RENEW } else { 0 };
    }

    /// The largest share of the speed at which the pair is proven to keep its margin until the robot stands.
    #[inline(never)]
    pub fn share(&self, demand: &Demand) -> f32 {
        let Demand { delay, braking, line, .. } = *demand;
        let (threat, ahead) = (self.threat(demand), self.proof.until - line.now);
        // The stop ends within the proof...
        let within = largest_root([0.5 * braking * line.pace, delay * line.pace], ahead);
        // ...or beyond it, by no more than the reserve can pay for.
        let (speed, spare) = (
            self.speed * line.pace,
            self.proof.reserve - line.wobble - demand.low_room - threat * delay,
        );
        let beyond = largest_root(
            [0.5 * braking * speed, delay * speed + threat * braking],
            spare + self.speed * ahead,
        );
        let beyond = if spare > 0.0 { beyond } else { 0.0 };
        clamp(min(self.share_by_reserve(self.proof.reserve, demand), max(within, beyond)), 0.0, 1.0)
    }
}

/// The largest x for which a x² + b x is at most `most`, given that neither a nor b is negative.
fn largest_root([a, b]: [f32; 2], most: f32) -> f32 {
    match a + b <= most {
        true => 1.0,
        false if most > 0.0 => 2.0 * most / (b + sqrt(b * b + 4.0 * a * most)),
        false => 0.0,
    }
}
