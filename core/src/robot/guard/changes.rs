//! Finds what has moved, and what has been added, removed or replaced, since the last tick.
//!
//! The caller announces nothing: all that a proof depends on is compared with a digest. A distance
//! that is infinite means that nothing which was proven about the thing still holds.

use core::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};

use super::watch::{Packed, Watch};
use crate::digest::Digest;
use crate::math::{Pose, Vec3, max, min, scramble, sqrt};
use crate::robot::item::{Carried, Item};
use crate::robot::model::{Colliders, Robot};
use crate::robot::obstacles::{Group, as_own, item_at};
use crate::robot::scope::{PosedRobot, Scope, Source};
use crate::{Error, Shape};

/// Something that can move, as it was at the last tick.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Track {
    digest: [u32; 2],
    position: Vec3,
    rotation: [f32; 4],
    /// How far any point of it moved in that tick.
    pub moved: f32,
}

impl Track {
    /// No point is farther than `radius` from the pose's position.
    #[inline(always)]
    fn follow(&mut self, digest: Digest, pose: Pose, radius: impl FnOnce() -> f32) {
        let (position, rotation) = (pose.position, pose.rotation.to_array());
        let moved;
        if digest.is_unknown || self.digest != digest.summary() {
            moved = f32::INFINITY;
        } else if self.position != position || self.rotation != rotation {
            moved = distance((self.position, self.rotation), pose, radius());
        } else {
            self.moved = 0.0;
            return;
        }
        *self = Self { digest: digest.summary(), position, rotation, moved };
    }

    #[inline(never)]
    fn follow_shape(&mut self, mut digest: Digest, shape: &Shape, pose: Pose) {
        shape.digest(&mut digest);
        self.follow(digest, pose, || shape.form().bounds().extent().length());
    }
}

/// How far a point within `radius` of a frame's origin moves from one pose of that frame to another.
#[inline(never)]
fn distance((position, rotation): (Vec3, [f32; 4]), to: Pose, radius: f32) -> f32 {
    let (mut apart, mut opposite) = (0.0, 0.0);
    for (old, new) in rotation.into_iter().zip(to.rotation.to_array()) {
        (apart, opposite) =
            (apart + (new - old) * (new - old), opposite + (new + old) * (new + old));
    }
    // A turn moves a point by at most twice the chord between the two quaternions.
    (to.position - position).length() + 2.0 * sqrt(min(apart, opposite)) * radius
}

/// What has changed.
pub(super) struct Changes {
    /// For each [`Group`], the farthest that any of it has moved.
    pub moved: [f32; 4],
    /// The same for the attachments, on their links.
    pub held_moved: f32,
    /// Whether every proof is void.
    pub is_all_new: bool,
    /// Whether some watch's `rules` differ from its last.
    pub has_new_rules: bool,
    /// How many watches have come with new attachments.
    pub new_watches: u32,
    /// Whether an attachment has gone, and its watches with it.
    pub has_fewer_watches: bool,
}

impl Changes {
    pub fn is_quiet(&self) -> bool {
        !(self.is_all_new || self.has_new_rules || self.has_fewer_watches)
            && self.held_moved == 0.0
            && self.moved == [0.0; 4]
    }

    /// How far a watch's attachments have moved on their links.
    #[inline(always)]
    pub fn held(&self, watch: &Watch, scope: &Scope, tracks: &[Track]) -> f32 {
        let of = |item: Packed| {
            let place =
                item.attachment().map(|index| scope.attachments.len().wrapping_sub(index + 1));
            place.map_or(0.0, |place| tracks.get(place).map_or(f32::INFINITY, |track| track.moved))
        };
        if self.held_moved > 0.0 { of(watch.items[0]) + of(watch.items[1]) } else { 0.0 }
    }
}

/// The scope of the last tick. Its tracks are the sources' places in order, and then the attachments.
/// The list runs backwards, since it grows towards the watches.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    general: Option<Digest>,
    rules: Digest,
    /// For each group, of how many places its sources have, and of the cells themselves.
    groups: [Digest; 4],
    obstacles: usize,
    pub attachments: usize,
}

impl Known {
    pub const NOTHING: Self = Self {
        general: None,
        rules: Digest::EMPTY,
        groups: [Digest::EMPTY; 4],
        obstacles: 0,
        attachments: 0,
    };

    /// Makes the next update find that everything is new.
    pub fn forget(&mut self) {
        self.general = None;
    }

    /// How many watches and tracks the last scope had.
    pub fn counts(&self, robot: &Robot) -> [usize; 2] {
        [Watch::count(robot, self.attachments), self.obstacles + self.attachments]
    }

    /// How many a scope needs.
    pub fn counts_for(robot: &Robot, scope: &Scope) -> [usize; 2] {
        let places: usize = scope.sources().map(|source| source.places() as usize).sum();
        [Watch::count(robot, scope.attachments.len()), places + scope.attachments.len()]
    }

    /// The lists have the lengths that the scope needs.
    pub fn update(
        &mut self,
        robot: &Robot,
        scope: &Scope,
        watches: &mut [Watch],
        tracks: &mut [Track],
    ) -> Result<Changes, Error> {
        let mut general = Digest::EMPTY;
        general.write_u32(scope.itself.into());
        scope.margins.inspect(|(margins, _)| margins.hash_general(&mut general));
        let is_all_new = self.general.replace(general) != Some(general);

        let added = tracks.len().saturating_sub(self.obstacles + self.attachments);
        tracks.iter_mut().take(added).for_each(|track| *track = Track::zeroed());
        let has_more = scope.attachments.len() > self.attachments;
        let has_fewer_watches = scope.attachments.len() < self.attachments;
        let new_watches =
            watches.len().saturating_sub(Watch::count(robot, self.attachments)) as u32;
        for index in self.attachments..scope.attachments.len() {
            let own = watches.get_mut(Watch::count(robot, index)..Watch::count(robot, index + 1));
            for (place, watch) in own.ok_or(Error::BadIndex)?.iter_mut().enumerate() {
                *watch = Watch::of_attachment(robot, index, place);
            }
        }
        self.attachments = scope.attachments.len();
        self.obstacles = tracks.len().saturating_sub(self.attachments);
        let has_new_rules = self.update_rules(robot, scope, watches, has_more);

        let (mut rest, mut groups, mut moved) =
            (tracks.iter_mut().rev(), [Digest::EMPTY; 4], [0.0; 4]);
        let filter = scope.filter();
        for source in scope.sources() {
            let group = source.group() as usize;
            groups[group].write_u32(source.places());
            if let Source::Cell(cell) = source {
                cell.file.digest(&mut groups[group]);
                (scope.mask.bits(), scope.environment).hash(&mut groups[group]);
            }
            for (place, track) in (0..source.places()).zip(rest.by_ref()) {
                let (item, mut digest) = (item_at(source, place, &filter), Digest::EMPTY);
                digest.write_u32(group as u32);
                if item.and_then(|item| follow(track, digest, item, source)).is_none() {
                    track.follow(digest, Pose::IDENTITY, || 0.0);
                }
                moved[group] = max(track.moved, moved[group]);
            }
        }
        for ((moved, old), new) in moved.iter_mut().zip(&mut self.groups).zip(groups) {
            if core::mem::replace(old, new) != new {
                *moved = f32::INFINITY;
            }
        }
        let mut held_moved = 0.0;
        for (attachment, track) in scope.attachments.iter().zip(rest) {
            robot.links.get(attachment.link.index()).ok_or(Error::BadIndex)?;
            let mut digest = Digest::EMPTY;
            digest.write_u32(u32::MAX - u32::from(attachment.link.0));
            track.follow_shape(digest, &attachment.shape, attachment.pose);
            held_moved = max(track.moved, held_moved);
        }
        Ok(Changes { moved, held_moved, is_all_new, has_new_rules, new_watches, has_fewer_watches })
    }

    /// If the excuses or the pairs' margins have changed, sums their digests in the watches that they name.
    fn update_rules(
        &mut self,
        robot: &Robot,
        scope: &Scope,
        watches: &mut [Watch],
        has_new_watches: bool,
    ) -> bool {
        let margins = scope.margins.map_or(&[][..], |(margins, _)| margins.pairs());
        let each_rule = |visit: &mut dyn FnMut(&[Item; 2], f32)| {
            // No margin is NaN, so that stands for an excuse.
            scope.excused.iter().for_each(|pair| visit(pair, f32::NAN));
            margins.iter().for_each(|(pair, margin)| visit(pair, *margin));
        };
        let mut all = Digest::EMPTY;
        each_rule(&mut |pair, margin| digest_rule(&mut all, pair, margin));
        if core::mem::replace(&mut self.rules, all) == all && !has_new_watches {
            return false;
        }
        each_rule(&mut |pair, margin| {
            if let Some(watch) = Watch::place_of(robot, *pair).and_then(|at| watches.get_mut(at)) {
                let mut own = Digest::EMPTY;
                digest_rule(&mut own, pair, margin);
                let sum =
                    bytemuck::must_cast::<_, u64>(watch.rules[1]).wrapping_add(scramble(own.state));
                watch.rules[1] = bytemuck::must_cast(sum);
            }
        });
        true
    }
}

#[inline(never)]
fn digest_rule(digest: &mut Digest, pair: &[Item; 2], margin: f32) {
    for item in pair {
        digest.write_u32(bytemuck::must_cast(Packed::of(*item)));
        if let Item::Obstacle(body) | Item::NthObstacle(_, body) = item {
            digest.write_u32(body.generation);
        }
    }
    digest.write_u32(margin.to_bits());
}

fn follow(track: &mut Track, mut digest: Digest, item: Item, source: Source) -> Option<()> {
    match (item, source) {
        (Item::Obstacle(handle), Source::World(world)) => {
            let body = world.found(handle.slot)?.body;
            digest.write_u32(handle.generation);
            track.follow_shape(digest, body.shape(), body.pose());
        }
        (_, Source::Cloud(cloud)) => track.follow_shape(digest, cloud.shape, cloud.pose),
        (_, Source::OtherRobot(other)) => follow_other(track, digest, as_own(item)?, other)?,
        _ => return None,
    }
    Some(())
}

#[inline(never)]
fn follow_other(
    track: &mut Track,
    mut digest: Digest,
    item: Item,
    other: &PosedRobot,
) -> Option<()> {
    let PosedRobot { posture, attachments } = other;
    match (item, posture.robot.colliders) {
        (Item::Attachment(index), _) => {
            let attachment = attachments.get(index)?;
            digest.write_u16(attachment.link.0);
            digest.pose(attachment.pose);
            attachment.shape.digest(&mut digest);
        }
        (_, Colliders::Baked(file, _)) => file.digest(&mut digest),
        // Baked source is a `static`, or borrows from a model that has a list of its own.
        (_, Colliders::Listed(listed)) => digest.write_usize(listed.as_ptr().addr()),
    }
    let side = Carried::of(item, posture.robot, attachments)?;
    digest.words(&[side]);
    let pose = posture.slots.get(side.frame as usize)?.frame.pose();
    track.follow(digest, Pose { position: pose.position + posture.origin, ..pose }, || side.radius);
    Some(())
}

/// How far one obstacle moved in the last tick.
#[inline(never)]
pub(super) fn moved(item: Packed, scope: &Scope, tracks: &[Track]) -> f32 {
    let place = || {
        let (first, mut n) = item.item(scope).split();
        let mut before = 0;
        for source in scope.sources() {
            if Some(source.group()) == item.group() {
                if n == 0 {
                    let own = match (first, source) {
                        (Item::Obstacle(body), _) => body.index(),
                        (Item::Cloud, _) => 0,
                        (Item::OtherLink(link), _) => link.index(),
                        (Item::OtherAttachment(index), Source::OtherRobot(other)) => {
                            other.posture.robot.links.len() + index
                        }
                        _ => return None,
                    };
                    return tracks.len().checked_sub(before + own + 1);
                }
                n -= 1;
            }
            before += source.places() as usize;
        }
        None
    };
    place().and_then(|place| tracks.get(place)).map_or(f32::INFINITY, |track| track.moved)
}

/// How fast some obstacles may come nearer.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::robot) struct Threat {
    pub speed: f32,
    /// How far they may have come already, since they were seen.
    pub head_start: f32,
}

impl Threat {
    /// Of one obstacle, or of the worst in a group. `usual` is the speed of those that have none of their own.
    #[inline(never)]
    pub(super) fn of(group: Group, item: Option<Packed>, scope: &Scope, usual: f32) -> Self {
        let usual = Self { speed: if group == Group::Cell { 0.0 } else { usual }, head_start: 0.0 };
        let is_meant = |mover: Item| match item {
            Some(item) => Packed::of(mover) == item,
            None => Group::of(mover) == Some(group),
        };
        let mut worst = item.is_none().then_some(usual);
        for mover in scope.movers.iter().filter(|mover| is_meant(mover.item)) {
            let Self { speed, head_start } = worst.unwrap_or_default();
            worst = Some(Self {
                speed: max(mover.speed, speed),
                head_start: max(mover.speed * mover.age, head_start),
            });
        }
        worst.unwrap_or(usual)
    }

    #[inline(always)]
    pub fn within(&self, duration: f32) -> f32 {
        self.head_start + self.speed * duration
    }
}
