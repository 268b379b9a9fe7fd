//! What is known of one of the robot's items against another, or against a whole group of obstacles.
//!
//! In the guard's present pose, every pair of a watch's pieces that no plane covers has at least the
//! watch's `room`. Whatever moves is taken off that room.
//!
//! Each watch has a fixed place, so an edit to the scope leaves the others alone. First come the robot's
//! pairs, then each link against each group. Each attachment then adds itself against each group, each
//! link and each earlier attachment.

use bytemuck::{Pod, Zeroable};

use crate::BodyHandle;
use crate::math::{Transform, min};
use crate::robot::item::Item;
use crate::robot::model::{LinkId, Robot};
use crate::robot::obstacles::Group;
use crate::robot::scope::{Scope, Source};
use crate::robot::speed::Sums;

const GROUPS: usize = Group::ALL.len();

/// An item in one word: its kind, which source of that kind it is from, and its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub(in crate::robot) struct Packed(u32);

impl Packed {
    pub const NONE: Self = Self(u32::MAX);
    const KIND_SHIFT: u32 = 29;
    const SOURCE_SHIFT: u32 = 26;
    /// The index that stands for any obstacle of a group.
    const ANY: u32 = (1 << Self::SOURCE_SHIFT) - 1;
    /// The attachments of another robot are numbered after all the links that it could have.
    const OTHER_ATTACHMENTS: u32 = 1 << 16;
    const LINK: u32 = GROUPS as u32;
    const ATTACHMENT: u32 = Self::LINK + 1;

    #[inline(never)]
    pub fn of(item: Item) -> Self {
        let (first, source) = item.split();
        let (kind, index) = match first {
            Item::Obstacle(body) => (Group::World as u32, body.index()),
            Item::Cell(body) => (Group::Cell as u32, body.index()),
            Item::Cloud => (Group::Cloud as u32, 0),
            Item::OtherLink(link) => (Group::OtherRobot as u32, link.index()),
            Item::OtherAttachment(index) => {
                (Group::OtherRobot as u32, index + Self::OTHER_ATTACHMENTS as usize)
            }
            Item::Link(link) => (Self::LINK, link.index()),
            Item::Attachment(index) => (Self::ATTACHMENT, index),
            _ => return Self::NONE,
        };
        Self::new(kind, u32::from(source & 7) << Self::SOURCE_SHIFT | index as u32 & Self::ANY)
    }

    const fn new(kind: u32, rest: u32) -> Self {
        Self(kind << Self::KIND_SHIFT | rest)
    }

    #[inline(always)]
    fn kind(self) -> u32 {
        self.0 >> Self::KIND_SHIFT
    }

    #[inline(always)]
    pub fn group(self) -> Option<Group> {
        Group::ALL.get(self.kind() as usize).copied()
    }

    #[inline(always)]
    pub fn attachment(self) -> Option<usize> {
        (self.kind() == Self::ATTACHMENT).then_some((self.0 & Self::ANY) as usize)
    }

    #[inline(never)]
    pub fn item(self, scope: &Scope) -> Item {
        let (source, index) = ((self.0 >> Self::SOURCE_SHIFT & 7) as u8, self.0 & Self::ANY);
        let first = match self.group() {
            _ if index == Self::ANY => Item::Unvisited,
            Some(Group::World) => match scope.source(Group::World, source) {
                Some(Source::World(world)) => {
                    world.found(index).map_or(Item::Unvisited, |it| Item::Obstacle(it.handle))
                }
                _ => Item::Unvisited,
            },
            Some(Group::Cell) => Item::Cell(BodyHandle::baked(index)),
            Some(Group::Cloud) => Item::Cloud,
            Some(Group::OtherRobot) => match index.checked_sub(Self::OTHER_ATTACHMENTS) {
                Some(attachment) => Item::OtherAttachment(attachment as usize),
                None => Item::OtherLink(LinkId(index as u16)),
            },
            None if self.kind() == Self::LINK => Item::Link(LinkId(index as u16)),
            None => Item::Attachment(index as usize),
        };
        first.nth(source)
    }
}

/// The sums of one frame. The first is the world's, and the second the base's.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FrameSums {
    /// The distance from the frame above, with the joint at zero.
    pub offset: f32,
    /// The length of the chain, from its first joint that turns.
    pub length: f32,
    /// Not zero if this frame's joint or one above it turns.
    pub is_turned: u32,
    /// How many joints from the world to here move, in the region that is being tried.
    pub moving: u32,
    pub of: [Sums; 4],
    /// The frame in the guard's pose. The step to that moved a point at r from its origin by no more
    /// than `slid + turned·r`.
    pub place: Transform,
    pub slid: f32,
    pub turned: f32,
}

/// Which of a frame's sums.
#[derive(Clone, Copy)]
pub(super) enum Of {
    /// From the guard's last pose to its present one.
    Step,
    /// As far as the view reaches.
    View,
    /// How far beyond the last view that is.
    Growth,
    /// The region that is being tried, or the errors during a survey.
    Trial,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Watch {
    /// For a group, the second is the obstacle that was last found to limit the room.
    pub items: [Packed; 2],
    /// `UNKNOWN`, `IDLE` or a length.
    pub room: f32,
    /// What has been taken off the room since it was measured.
    pub spent: f32,
    /// The room that would admit any region in the view.
    pub need: f32,
    /// Zero, or how badly the watch needs to be measured again.
    pub urgency: f32,
    /// The next in the list of watches that are due or *tight*, with less room than they need. It may also be
    /// `LAST` or `UNLISTED`.
    pub next: u32,
    /// The second item of a pair that was found inside its margin.
    pub within: Packed,
    /// Places in the sums: of each side's frame, and of the frame that carries both.
    pub frames: [u16; 3],
    pub flags: u16,
    /// No point of each side is farther than this from its frame's origin.
    pub radii: [f32; 2],
    /// A digest of the excuses and margins that name its pairs, and room for working out the next.
    pub rules: [[u32; 2]; 2],
}

/// The bits of [`Watch::flags`].
pub(super) mod flag {
    /// Its room was set by a near piece, so measuring again helps only once something has moved.
    pub const CROWDED: u16 = 1;
    /// Its survey was cut short or came too early, and is worth trying again now and then.
    pub const UNSETTLED: u16 = 2;
    /// It has been measured at least once.
    pub const SEEN: u16 = 4;
    /// No earlier proof shows that neither shape is inside the other.
    pub const MAY_ENCLOSE: u16 = 8;
    /// Its pair that is inside its margin overlaps.
    pub const TOUCHING: u16 = 16;
}

impl Watch {
    /// Nothing is known.
    pub const UNKNOWN: f32 = f32::NEG_INFINITY;
    /// It has no pairs.
    pub const IDLE: f32 = f32::INFINITY;

    pub const LAST: u32 = u32::MAX - 1;
    pub const UNLISTED: u32 = u32::MAX;

    /// How many watches there are.
    pub const fn count(robot: &Robot, attachments: usize) -> usize {
        let links = robot.links.len();
        let among_themselves = attachments.saturating_mul(attachments.saturating_sub(1)) / 2;
        (robot.pairs.len() + GROUPS * links)
            .saturating_add(attachments.saturating_mul(GROUPS + links))
            .saturating_add(among_themselves)
    }

    /// The watches of the robot's links, in order.
    pub fn of_links<'r>(robot: &Robot<'r>) -> impl Iterator<Item = Self> + use<'r> {
        let link = |index: u16| Packed::new(Packed::LINK, index.into());
        let groups = (0..(robot.links.len() * GROUPS) as u32)
            .map(move |place| [link((place / GROUPS as u32) as u16), any(place % GROUPS as u32)]);
        robot.pairs.iter().map(move |pair| pair.map(link)).chain(groups).map(Self::new)
    }

    /// The watch at `place` among those of one attachment.
    pub fn of_attachment(robot: &Robot, index: usize, place: usize) -> Self {
        let held = Packed::new(Packed::ATTACHMENT, index as u32);
        Self::new(
            match place.checked_sub(GROUPS).map(|own| (own, own.checked_sub(robot.links.len()))) {
                None => [held, any(place as u32)],
                Some((link, None)) => [Packed::new(Packed::LINK, link as u32), held],
                Some((_, Some(earlier))) => [Packed::new(Packed::ATTACHMENT, earlier as u32), held],
            },
        )
    }

    /// The place of the watch that has this pair, given in either order.
    pub fn place_of(robot: &Robot, [a, b]: [Item; 2]) -> Option<usize> {
        let held = |index| Self::count(robot, index);
        match (a, b) {
            (Item::Link(a), Item::Link(b)) => {
                robot.pairs.iter().position(|&pair| pair == [a.0, b.0] || pair == [b.0, a.0])
            }
            (Item::Attachment(a), Item::Attachment(b)) => {
                held(a.max(b)).checked_add(GROUPS + robot.links.len())?.checked_add(a.min(b))
            }
            (Item::Attachment(index), Item::Link(link))
            | (Item::Link(link), Item::Attachment(index)) => {
                held(index).checked_add(GROUPS + link.index())
            }
            (Item::Attachment(index), other) | (other, Item::Attachment(index)) => {
                held(index).checked_add(Group::of(other)? as usize)
            }
            (Item::Link(link), other) | (other, Item::Link(link)) => {
                Some(robot.pairs.len() + GROUPS * link.index() + Group::of(other)? as usize)
            }
            _ => None,
        }
    }

    fn new(items: [Packed; 2]) -> Self {
        Self {
            items,
            room: Self::UNKNOWN,
            next: Self::UNLISTED,
            within: Packed::NONE,
            ..Self::zeroed()
        }
    }

    /// How far one of the sums can move the two sides relative to each other.
    #[inline(always)]
    pub fn movement(&self, sums: &[FrameSums], of: Of) -> f32 {
        let [a, b, common] = self.frames.map(usize::from);
        let (Some(own), Some(above)) = (sums.get(a), sums.get(common)) else { return f32::MAX };
        let above = &above.of[of as usize];
        let first = own.of[of as usize].since(above, self.radii[0] + own.length);
        match sums.get(b).filter(|_| b != common) {
            Some(other) => first + other.of[of as usize].since(above, self.radii[1] + other.length),
            None => first,
        }
    }

    /// How far the step to the guard's pose has moved them. The sums count each joint in full, where the
    /// frames themselves show what has cancelled out.
    #[inline(always)]
    pub fn step(&self, sums: &[FrameSums]) -> f32 {
        let moved = |side: usize| {
            let frame = sums.get(usize::from(self.frames[side]));
            frame.map_or(f32::MAX, |frame| frame.slid + frame.turned * self.radii[side])
        };
        min(moved(0) + moved(1), self.movement(sums, Of::Step))
    }

    #[inline(always)]
    pub fn is_tight(&self) -> bool {
        !(self.room >= self.need)
    }

    #[inline(always)]
    pub fn belongs_on_list(&self) -> bool {
        self.is_tight() || self.urgency > 0.0
    }

    /// Joins the front of that list, if it belongs there. `index` is its own.
    #[inline(always)]
    pub fn list_if_needed(&mut self, index: usize, first: &mut u32) {
        if self.belongs_on_list() && self.next == Self::UNLISTED {
            self.next = core::mem::replace(first, index as u32);
        }
    }

    /// The list that begins at `first`. Some on it may have been measured again since they joined.
    pub fn listed(all: &[Self], first: u32) -> impl Iterator<Item = &Self> {
        let at = move |index: u32| all.get(index as usize);
        core::iter::successors(at(first), move |watch| at(watch.next))
    }

    /// Takes on the digest that has just been summed, and says whether it is a new one.
    pub fn take_rules(&mut self) -> bool {
        let new = core::mem::take(&mut self.rules[1]);
        core::mem::replace(&mut self.rules[0], new) != new
    }

    /// Whether a joint between the two sides moves, in the region that is being tried.
    pub fn is_moved(&self, sums: &[FrameSums]) -> bool {
        let [a, b, common] = self.frames.map(|at| sums.get(usize::from(at)).map(|it| it.moving));
        a != common || b != common
    }
}

fn any(group: u32) -> Packed {
    Packed::new(group, Packed::ANY)
}
