//! Finds what has moved, and what has been added, removed or replaced, since the last tick.
//!
//! The caller says nothing of this. A borrowed buffer can hold another shape at the same address, so
//! what can change is known by a *digest* of its contents. Two different things have the same digest
//! with a chance of 2⁻⁶⁴.

use core::hash::{Hash, Hasher};

use bytemuck::{Pod, Zeroable};

use super::storage::Storage;
use super::watch::{Packed, Watch};
use crate::digest::Digest;
use crate::math::{Transform, max, sqrt};
use crate::robot::items::Carried;
use crate::robot::kinematics::Extent;
use crate::robot::model::Colliders;
use crate::robot::obstacles::{Group, as_own};
use crate::robot::{Attachment, Item, LinkId, PosedRobot, Robot, Scope};
use crate::{Error, Pose, Posed};

/// What has changed. A distance is infinite where nothing that was proven still holds.
pub(super) struct Changes {
    /// For each [`Group`], how much nearer to the robot any of it can have come. Last comes the same
    /// for the robot itself.
    pub moved: [f32; 5],
    /// Whether an attachment has another shape or pose.
    pub reloaded: bool,
    pub needs_new_line: bool,
    /// Bounds every link's and attachment's distance from the base along the chain, slides apart.
    pub radius: f32,
}

/// Something that can move, as it was at the last tick.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Track {
    digest: [u32; 2],
    frame: Transform,
}

impl Track {
    const NOTHING: Self = Self { digest: [0; 2], frame: Transform::IDENTITY };

    /// How far any point has moved since the last call. No point is farther than `radius` from the origin.
    fn follow(&mut self, digest: Digest, frame: Transform, radius: impl FnOnce() -> f32) -> f32 {
        let old =
            core::mem::replace(self, Self { digest: bytemuck::must_cast(digest.state), frame });
        if digest.is_unknown || old.digest != self.digest {
            return f32::INFINITY;
        }
        let turned: f32 = old
            .frame
            .axes
            .iter()
            .zip(frame.axes)
            .map(|(old, new)| (new - *old).length_squared())
            .sum();
        (frame.origin - old.frame.origin).length()
            + if turned > 0.0 { sqrt(turned) * radius() } else { 0.0 }
    }

    fn follow_shape(&mut self, mut digest: Digest, posed: &Posed) -> f32 {
        posed.shape.digest(&mut digest);
        self.follow(digest, posed.pose.transform(), || {
            posed.shape.form().bounds().extent().length()
        })
    }
}

/// The scope of the last tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    /// Of everything that the list of watches and their margins depend on.
    layout: Option<Digest>,
    attachments: Digest,
    cell: Digest,
    base: Pose,
    cloud: Track,
    /// The tracks of the world, and of the other robot.
    counts: [u32; 2],
}

impl Known {
    pub const NOTHING: Self = Self {
        layout: None,
        attachments: Digest::EMPTY,
        cell: Digest::EMPTY,
        base: Pose::IDENTITY,
        cloud: Track::NOTHING,
        counts: [0; 2],
    };

    pub fn update(
        &mut self,
        robot: &Robot,
        extent: Extent,
        scope: &Scope,
        storage: &mut Storage,
    ) -> Result<Changes, Error> {
        let (mut layout, mut attachments, mut cell, mut radius) =
            (Digest::EMPTY, Digest::EMPTY, Digest::EMPTY, extent.radius);
        (scope.itself, scope.mask.bits(), Group::ALL.map(|group| scope.has(group)), scope.excused)
            .hash(&mut layout);
        scope.margins.inspect(|margins| margins.hash(&mut layout));
        for (index, attachment) in scope.attachments.iter().enumerate() {
            attachment.link.hash(&mut layout);
            attachments.attachment(attachment);
            let own = Carried::of(Item::Attachment(index), robot, scope.attachments)
                .ok_or(Error::BadIndex)?;
            radius = max(extent.radius + own.radius, radius);
        }
        scope.cell.inspect(|baked| baked.file.digest(&mut cell));

        let is_new = self.layout.replace(layout) != Some(layout);
        if is_new {
            let listed = storage.lists.resize(robot, watches(robot, scope).count())?;
            listed.iter_mut().zip(watches(robot, scope)).for_each(|(place, watch)| *place = watch);
        }
        let unless = |changed: bool| if changed { f32::INFINITY } else { 0.0 };
        let mut moved =
            [0.0, unless(core::mem::replace(&mut self.cell, cell) != cell), 0.0, 0.0, 0.0];
        let reloaded = core::mem::replace(&mut self.attachments, attachments) != attachments
            || attachments.is_unknown;

        let counts = [
            scope.obstacles.map_or(0, |world| world.slot_count()),
            scope.other.map_or(0, PosedRobot::item_count),
        ];
        let tracks = storage.lists.tracks(robot, counts[0] as usize + counts[1] as usize)?;
        for (track, index) in tracks.iter_mut().zip(0..) {
            let (group, distance) = match (scope.obstacles, scope.other) {
                (Some(world), _) if index < counts[0] => {
                    (Group::World, follow_body(track, world, index, scope))
                }
                (_, Some(other)) => (
                    Group::OtherRobot,
                    follow_other(track, other, index - counts[0]).unwrap_or(f32::INFINITY),
                ),
                _ => continue,
            };
            moved[group as usize] = max(distance, moved[group as usize]);
        }
        if core::mem::replace(&mut self.counts, counts) != counts {
            (moved[Group::World as usize], moved[Group::OtherRobot as usize]) =
                (f32::INFINITY, f32::INFINITY);
        }
        if let Some(cloud) = scope.cloud {
            moved[Group::Cloud as usize] = self.cloud.follow_shape(Digest::EMPTY, cloud);
        }
        if self.base != scope.base {
            let mut base = Track {
                frame: core::mem::replace(&mut self.base, scope.base).transform(),
                digest: bytemuck::must_cast(Digest::EMPTY.state),
            };
            let slid = || {
                robot
                    .frames
                    .iter()
                    .filter_map(|frame| storage.joints.motion(frame))
                    .map(|motion| motion.slid)
                    .sum::<f32>()
            };
            let distance = base.follow(Digest::EMPTY, scope.base.transform(), || radius + slid());
            Group::ALL.into_iter().for_each(|group| moved[group as usize] += distance);
        }
        let moved = if is_new { [f32::INFINITY; 5] } else { moved };
        Ok(Changes { moved, reloaded, needs_new_line: is_new, radius })
    }
}

/// A watch for each pair of the robot's own, and for each of its items against each group of obstacles.
fn watches<'w>(robot: &'w Robot, scope: &'w Scope) -> impl Iterator<Item = Watch> + 'w {
    let items = robot
        .shaped_links()
        .map(Item::Link)
        .chain((0..scope.attachments.len()).map(Item::Attachment));
    let links = robot.pairs.iter().map(|pair| pair.map(|link| Item::Link(LinkId(link))));
    // An attachment meets each link and each earlier attachment.
    let earlier = items.clone();
    let attached = (0..scope.attachments.len()).map(Item::Attachment).flat_map(move |held| {
        earlier.clone().take_while(move |&item| item != held).map(move |item| [item, held])
    });
    let own =
        links.chain(attached).filter(|_| scope.itself).map(|pair| Watch::new(pair.map(Packed::of)));
    let groups = Group::ALL.into_iter().filter(|&group| scope.has(group));
    own.chain(groups.flat_map(move |group| {
        items.clone().map(move |item| Watch::new([Packed::of(item), Packed::any_of(group)]))
    }))
}

fn follow_body(track: &mut Track, world: &crate::Scene, slot: u32, scope: &Scope) -> f32 {
    let mut digest = Digest::EMPTY;
    match world.found(slot).filter(|found| scope.mask.admits(found.body.layers())) {
        Some(found) => {
            found.handle.hash(&mut digest);
            track.follow_shape(digest, &found.body.posed())
        }
        None => track.follow(digest, Transform::IDENTITY, || 0.0),
    }
}

fn follow_other(track: &mut Track, other: &PosedRobot, index: u32) -> Option<f32> {
    let (mut digest, robot) = (Digest::EMPTY, other.posture.robot);
    let Some(item) = other.item(index).and_then(as_own) else {
        return Some(track.follow(digest, Transform::IDENTITY, || 0.0));
    };
    match (item, robot.colliders) {
        (Item::Attachment(index), _) => digest.attachment(other.attachments.get(index)?),
        (_, Colliders::Baked(file, _)) => file.digest(&mut digest),
        // Baked source is a `static`, or borrows from a model that has a list of its own.
        (_, Colliders::Listed(listed)) => digest.write_usize(listed.as_ptr().addr()),
    }
    let side = Carried::of(item, robot, other.attachments)?;
    digest.words(&[side]);
    let frame = other.posture.slots.get(side.frame as usize)?.frame;
    Some(track.follow(
        digest,
        Transform { origin: frame.origin + other.base.position, ..frame },
        || side.radius,
    ))
}

impl Digest {
    fn attachment(&mut self, attachment: &Attachment) {
        attachment.link.hash(self);
        self.pose(attachment.pose);
        attachment.shape.digest(self);
    }
}
