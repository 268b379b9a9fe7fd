//! A plane that parts some near pieces, and what it proves about the poses around the one that it was
//! found in, its *anchor*.
//!
//! The still pieces lie behind the plane, and the moving ones at least its room before it. `speed`
//! bounds how far they can come towards it. A plane is only numbers, so trying a region against it takes
//! no geometry. It holds for any pose, and is tightest near its anchor.
//!
//! A piece that tilts by u comes nearer by h(n + u) - h(n), where h(d) is how far it extends along d.
//! That is convex in u. So its values at four tilts, to either side of n, bound it between them.

use bytemuck::{Pod, Zeroable};

use super::changes::Threat;
use super::region::Span;
use super::storage::{Word, words};
use super::watch::Packed;
use crate::math::{Vec3, max, sqrt};
use crate::robot::speed::{Lever, Sway};
use crate::robot::stride::GRAZING;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(in crate::robot) struct Plane {
    pub watch: u32,
    /// The second item of its pair.
    pub item: Packed,
    pub hinges: u32,
    /// From the moving side to the still one, in the anchor.
    pub normal: Vec3,
    /// In the anchor, less what has moved since.
    pub room: f32,
    /// The gap at which the room is used up.
    pub floor: f32,
    /// A command that closes the gap may not use this much of the room. So a robot that has been
    /// stopped has some room left to move along and away.
    pub cushion: f32,
    /// What a tilt either way costs along each of two directions in the plane, up to `most_tilt`.
    pub spread: [f32; 2],
    pub most_tilt: f32,
    /// What more tilt than that costs.
    pub beyond: f32,
    /// The room that it was found with, and the room in the guard's present pose.
    pub first_room: f32,
    pub now: f32,
    /// The least room in any pose of the view.
    pub least: f32,
    pub threat: Threat,
    /// Not zero if some region in the view may not pass it.
    pub is_tight: u32,
}

impl Plane {
    /// Decides whether it is tight, for regions that last up to `duration`.
    #[inline]
    pub fn weigh(&mut self, duration: f32) -> bool {
        let is_tight = !(self.least - self.threat.within(duration) >= 2.0 * self.cushion);
        self.is_tight = is_tight.into();
        is_tight
    }
}

/// One joint of a plane's chain, with the first-order parts of its [`Effect`](crate::robot::speed::Effect).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::robot) struct Pull {
    pub joint: u32,
    pub anchor: f32,
    pub closing: f32,
    pub tilts: [f32; 2],
    pub lever: Lever,
    /// For a governor: its part of the motion straight towards the plane; see `way_out`.
    pub towards: f32,
}

/// A weighted sum of pulls.
#[derive(Clone, Copy, Default)]
struct Total {
    closing: f32,
    tilts: [f32; 2],
}

impl Total {
    #[inline(always)]
    fn add(&mut self, pull: &Pull, amount: f32) {
        self.closing += pull.closing * amount;
        self.tilts[0] += pull.tilts[0] * amount;
        self.tilts[1] += pull.tilts[1] * amount;
    }

    #[inline(always)]
    fn add_size(&mut self, pull: &Pull, amount: f32) {
        self.closing += pull.closing.abs() * amount;
        self.tilts[0] += pull.tilts[0].abs() * amount;
        self.tilts[1] += pull.tilts[1].abs() * amount;
    }
}

pub(in crate::robot) struct Around {
    pub room: f32,
    pub least_room: f32,
    /// About how much more a plane with its anchor in that pose could prove.
    pub gain: f32,
}

/// A plane with its pulls.
#[derive(Clone, Copy)]
pub(in crate::robot) struct Wall<'w> {
    pub plane: &'w Plane,
    pub pulls: &'w [Pull],
}

impl Wall<'_> {
    #[inline(always)]
    fn tilted(&self, closing: f32, [x, y]: [f32; 2]) -> f32 {
        let Plane { spread, most_tilt, beyond, .. } = *self.plane;
        closing + spread[0] * x + spread[1] * y + beyond * max(x + y - most_tilt, 0.0)
    }

    /// The most that a region takes from the room.
    #[inline(never)]
    pub fn loss(&self, spans: &[Span]) -> f32 {
        let [mut middle, mut half, mut wide] = [Total::default(); 3];
        let mut sway = Sway::default();
        for pull in self.pulls {
            let Some(span) = spans.get(pull.joint as usize) else { return f32::MAX };
            middle.add(pull, span.centre - pull.anchor);
            half.add(pull, span.half);
            wide.add_size(pull, span.width);
            sway.add(&pull.lever, span.reach_from(pull.anchor));
        }
        // This is convex along the region's line, and so greatest at one end.
        let at = |end: f32| {
            let tilt = |axis: usize| {
                (middle.tilts[axis] + end * half.tilts[axis]).abs() + wide.tilts[axis]
            };
            self.tilted(middle.closing + end * half.closing + wide.closing, [tilt(0), tilt(1)])
        };
        max(at(1.0), at(-1.0)) + sway.rounding + sway.bend
    }

    /// What the plane proves about one pose, and about the poses within `reach` of it.
    #[inline(never)]
    pub fn around(&self, pose: &[f32], reach: &[f32]) -> Around {
        let ([mut middle, mut wide], [mut away, mut all]) =
            ([Total::default(); 2], [Sway::default(); 2]);
        for pull in self.pulls {
            let joint = pull.joint as usize;
            let (Some(position), Some(&reach)) = (pose.get(joint), reach.get(joint)) else {
                return Around { room: f32::MIN, least_room: f32::MIN, gain: 0.0 };
            };
            middle.add(pull, position - pull.anchor);
            wide.add_size(pull, reach);
            away.add(&pull.lever, (position - pull.anchor).abs());
            all.add(&pull.lever, (position - pull.anchor).abs() + reach);
        }
        let ([x, y], room) = (middle.tilts.map(f32::abs), self.plane.room);
        let most =
            self.tilted(middle.closing + wide.closing, [x + wide.tilts[0], y + wide.tilts[1]]);
        Around {
            room: room - self.tilted(middle.closing, [x, y]) - away.bend - away.rounding,
            least_room: room - most - all.bend - all.rounding,
            gain: away.rounding + sqrt(away.bend * all.bend),
        }
    }

    /// How fast the gap closes at these speeds of the joints, beyond grazing, and the signs of the tilt.
    #[inline]
    pub fn closing(&self, speed_of: impl Fn(usize) -> f32) -> (f32, [f32; 2]) {
        let (mut total, mut grazing) = (Total::default(), 0.0);
        for pull in self.pulls {
            let speed = speed_of(pull.joint as usize);
            total.add(pull, speed);
            grazing += (GRAZING * pull.lever.length + pull.lever.rounding) * speed.abs();
        }
        let ([x, y], tilts) = (self.plane.spread, total.tilts);
        let slopes = [x.copysign(tilts[0]), y.copysign(tilts[1])];
        (total.closing + slopes[0] * total.tilts[0] + slopes[1] * total.tilts[1] - grazing, slopes)
    }
}

/// The planes of all watches, each with room for the longest chain.
pub(super) struct Planes<'m> {
    words: &'m mut [Word],
    /// The words of one.
    size: usize,
    count: usize,
}

impl<'m> Planes<'m> {
    /// Two for each link of an arm, and some more for its attachments. Few ticks have time for over 48.
    pub const fn most(links: usize) -> usize {
        if links < 20 { 2 * links + 8 } else { 48 }
    }

    /// Enough for that many with chains of six joints. A robot with longer ones has fewer planes.
    pub const fn words_needed(links: usize) -> usize {
        Self::most(links) * (words::<Plane>() + 6 * words::<Pull>())
    }

    pub fn new(rest: &mut &'m mut [Word], links: usize, longest_chain: usize) -> Option<Self> {
        let size = words::<Plane>() + longest_chain * words::<Pull>();
        let all = rest.split_off_mut(..Self::words_needed(links))?;
        let words = all.get_mut(..Self::words_needed(links).min(Self::most(links) * size))?;
        Some(Self { words, size, count: 0 })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// The plane at `index`, and all its room for pulls.
    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<(&mut Plane, &mut [Pull])> {
        let own = self.words.get_mut(index * self.size..)?.get_mut(..self.size)?;
        let (plane, pulls) = own.split_at_mut_checked(words::<Plane>())?;
        let plane = bytemuck::try_cast_slice_mut(plane).ok()?.first_mut()?;
        Some((plane, bytemuck::try_cast_slice_mut(pulls).ok()?))
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<Wall<'_>> {
        let (plane, pulls) =
            self.words.get(index * self.size..)?.split_at_checked(words::<Plane>())?;
        let plane: &Plane = bytemuck::try_cast_slice(plane).ok()?.first()?;
        let pulls = pulls.get(..plane.hinges as usize * words::<Pull>())?;
        Some(Wall { plane, pulls: bytemuck::try_cast_slice(pulls).ok()? })
    }

    pub fn all(&self) -> impl Iterator<Item = Wall<'_>> + Clone {
        (0..self.count).filter_map(|index| self.get(index))
    }

    /// Whether one more would not fit in the storage, or be more than `most`.
    pub fn is_full(&self, most: usize) -> bool {
        self.count >= most || (self.count + 1) * self.size > self.words.len()
    }

    /// Room for one more.
    pub fn push(&mut self) -> Option<(&mut Plane, &mut [Pull])> {
        if self.is_full(usize::MAX) {
            return None;
        }
        self.count += 1;
        self.get_mut(self.count - 1)
    }

    /// Removes one, and puts the last in its place.
    #[inline(never)]
    pub fn remove(&mut self, index: usize) {
        self.count = self.count.saturating_sub(1);
        if let Some((front, last)) = self.words.split_at_mut_checked(self.count * self.size)
            && let Some(place) = front.get_mut(index * self.size..)
        {
            place.iter_mut().zip(last).take(self.size).for_each(|(place, word)| *place = *word);
        }
    }
}
