//! A robot as the lanes see it: its parts' trees of balls, and its pairs. It does not depend on the
//! obstacles or the margins, so checkers of one robot share it.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};

use standoff_core::internal::baking::{Frame, frames};
use standoff_core::internal::robots::{Exact, Lever, Sway};
use standoff_core::robot::Item;
use standoff_core::{Error, Vec3};

use super::cover::{Ball, cover, probes};
use super::table::GapTable;
use crate::threads;

/// The most leaves of a link's tree. An attachment's is made for each checker, and has fewer.
const LINK_LEAVES: usize = 96;
const ATTACHMENT_LEAVES: usize = 12;

/// Parts of one frame are tested as one while their ball is under this share of the robot's radius.
const LARGEST_GROUP: f32 = 0.15;

/// The most pairs that get a table of gaps. Each may come to take 128 KiB.
const MOST_TABLES: usize = 128;

/// A link or an attachment.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub item: Item,
    pub frame: usize,
    pub balls: Arc<[Ball]>,
    /// A few balls that lie inside it.
    pub probes: Vec<(Vec3, f32)>,
    group: usize,
}

/// Parts of one frame, and a ball around them.
#[derive(Clone, Debug)]
pub(super) struct Group {
    pub frame: usize,
    pub centre: Vec3,
    pub radius: f32,
    /// No ball's centre is farther than this from the frame's origin.
    pub lever: f32,
    pub parts: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct OwnPair {
    pub parts: [usize; 2],
    pub table: Option<Arc<GapTable>>,
}

/// The pairs of two groups.
#[derive(Clone, Debug)]
pub(super) struct Meeting {
    pub groups: [usize; 2],
    pub pairs: core::ops::Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Rig {
    /// Frame `i + 1`, and its distance from the one above.
    pub frames: Vec<(Frame, f32)>,
    pub parts: Vec<Part>,
    pub groups: Vec<Group>,
    pub pairs: Vec<OwnPair>,
    pub meetings: Vec<Meeting>,
    longest_lever: f32,
}

impl Rig {
    /// The rig of a robot with its attachments. `links` may be that of another checker.
    pub fn with_attachments(links: &Arc<Self>, exact: &Exact) -> Result<Arc<Self>, Error> {
        let held: Vec<_> = exact.own_items().skip(links.parts.len()).collect();
        if held.is_empty() {
            return Ok(links.clone());
        }
        let mut rig = Self::clone(links);
        rig.add_parts(exact, &held, ATTACHMENT_LEAVES)?;
        let pairs = (links.parts.len()..rig.parts.len())
            .flat_map(|held| (0..held).map(move |earlier| [earlier, held]));
        rig.add_pairs(pairs.map(|parts| OwnPair { parts, table: None }));
        Ok(Arc::new(rig))
    }

    /// The rig of the robot's links. The last few are kept, since making one takes some milliseconds.
    pub fn of_links(exact: &Exact) -> Result<Arc<Self>, Error> {
        #[cfg(feature = "std")]
        {
            /// Enough for every robot of a cell.
            const KEPT: usize = 8;
            static RIGS: std::sync::Mutex<Vec<(u64, Arc<Rig>)>> = std::sync::Mutex::new(Vec::new());
            // The lock is never waited for: a process may have been forked while another thread held it.
            let digest = exact.digest();
            if let Ok(mut rigs) = RIGS.try_lock()
                && let Some(place) = rigs.iter().position(|rig| rig.0 == digest)
            {
                rigs[..=place].rotate_right(1);
                return Ok(rigs[0].1.clone());
            }
            let rig = Arc::new(Self::new(exact)?);
            if let Ok(mut rigs) = RIGS.try_lock() {
                rigs.insert(0, (digest, rig.clone()));
                rigs.truncate(KEPT);
            }
            Ok(rig)
        }
        #[cfg(not(feature = "std"))]
        Self::new(exact).map(Arc::new)
    }

    fn new(exact: &Exact) -> Result<Self, Error> {
        let frames =
            frames(exact.robot).iter().map(|frame| (*frame, frame.rest.origin.length())).collect();
        let mut rig = Self {
            frames,
            parts: vec![],
            groups: vec![],
            pairs: vec![],
            meetings: vec![],
            longest_lever: 0.0,
        };
        let links: Vec<_> =
            exact.own_items().filter(|item| matches!(item, Item::Link(_))).collect();
        rig.add_parts(exact, &links, LINK_LEAVES)?;
        let place = |link| {
            links
                .binary_search_by_key(&Some(link), |item| {
                    if let Item::Link(own) = item { Some(*own) } else { None }
                })
                .ok()
        };
        let (mut pairs, mut tables) = (Vec::new(), 0);
        for [a, b] in exact.robot.pairs() {
            let (Some(a), Some(b)) = (place(a), place(b)) else { continue };
            let joints = (tables < MOST_TABLES)
                .then(|| rig.few_joints([a, b].map(|part| rig.parts[part].frame)))
                .flatten();
            let table = joints.and_then(|joints| GapTable::new(exact.robot, &joints)).map(Arc::new);
            tables += usize::from(table.is_some());
            pairs.push(OwnPair { parts: [a, b], table });
        }
        rig.add_pairs(pairs.into_iter());
        Ok(rig)
    }

    fn add_parts(
        &mut self,
        exact: &Exact,
        items: &[Item],
        most_leaves: usize,
    ) -> Result<(), Error> {
        let covers = threads::collect(items.len(), 4, |place| {
            exact.shapes_of(items[place]).map(|shapes| cover(&shapes, exact.radius(), most_leaves))
        });
        for (&item, balls) in items.iter().zip(covers) {
            let (frame, balls) = (exact.frame_of(item)?, balls?);
            let Ball { centre, radius, .. } = balls[0];
            let lever = balls.iter().map(|ball| ball.centre.length()).fold(0.0, f32::max);
            self.longest_lever = self.longest_lever.max(lever).max(centre.length());
            let own = Group { frame, centre, radius, lever, parts: vec![self.parts.len()] };
            let joined =
                self.groups.iter().enumerate().filter(|(_, group)| group.frame == frame).find_map(
                    |(place, group)| {
                        Some((place, group.with(&own)))
                            .filter(|(_, both)| both.radius < LARGEST_GROUP * exact.radius())
                    },
                );
            let (group, both) = joined.unwrap_or((self.groups.len(), own));
            self.groups.splice(group..self.groups.len().min(group + 1), [both]);
            self.parts.push(Part {
                item,
                frame,
                probes: probes(&balls),
                balls: balls.into(),
                group,
            });
        }
        Ok(())
    }

    fn add_pairs(&mut self, pairs: impl Iterator<Item = OwnPair>) {
        let mut by_groups = BTreeMap::<_, Vec<_>>::new();
        for pair in pairs {
            let [a, b] = pair.parts.map(|part| self.parts[part].group);
            by_groups.entry([a.min(b), a.max(b)]).or_default().push(pair);
        }
        // The pairs of the robot's far end collide most often.
        for (groups, pairs) in by_groups.into_iter().rev() {
            self.meetings
                .push(Meeting { groups, pairs: self.pairs.len()..self.pairs.len() + pairs.len() });
            self.pairs.extend(pairs);
        }
    }

    /// The joints between two frames, if there are no more than two.
    fn few_joints(&self, mut tops: [usize; 2]) -> Option<Vec<usize>> {
        let mut joints = Vec::new();
        while tops[0] != tops[1] && joints.len() <= 2 {
            let side = usize::from(tops[1] > tops[0]);
            let frame = &self.frames[tops[side] - 1].0;
            if !joints.contains(&frame.joint.into()) {
                joints.push(frame.joint.into());
            }
            tops[side] = frame.parent.into();
        }
        (joints.len() <= 2).then_some(joints)
    }

    /// How far the centres of two groups' balls can bend away from their tangents over a whole path,
    /// relative to each other. Each side is a frame and a lever.
    #[inline]
    pub fn bend(&self, mut sides: [(usize, f32); 2], [from, to]: [&[f32]; 2]) -> f32 {
        let mut sways = [Sway::default(); 2];
        while sides[0].0 != sides[1].0 {
            let side = usize::from(sides[1].0 > sides[0].0);
            let ((frame, offset), mut length) = (&self.frames[sides[side].0 - 1], sides[side].1);
            Self::add_joint(&mut sways[side], frame, &mut length, [from, to]);
            sides[side] = (frame.parent.into(), length + offset);
        }
        sways[0].bend + sways[1].bend
    }

    /// No two groups have more bend than this. It takes all the robot's joints as one chain.
    #[inline]
    pub fn whole_bend(&self, [from, to]: [&[f32]; 2]) -> f32 {
        let (mut sway, mut length) = (Sway::default(), self.longest_lever);
        for (frame, offset) in self.frames.iter().rev() {
            Self::add_joint(&mut sway, frame, &mut length, [from, to]);
            length += offset;
        }
        sway.bend
    }

    /// `length` is the lever, which a joint that slides makes longer.
    #[inline(always)]
    fn add_joint(sway: &mut Sway, frame: &Frame, length: &mut f32, ends: [&[f32]; 2]) {
        let [from, to] =
            ends.map(|pose| frame.multiplier * pose[usize::from(frame.joint)] + frame.offset);
        let lever = match frame.sliding {
            0 => Lever { length: *length, tilt: 1.0, rounding: 0.0 },
            _ => {
                *length += from.abs().max(to.abs());
                Lever { length: 1.0, tilt: 0.0, rounding: 0.0 }
            }
        };
        sway.add(&lever, (to - from).abs());
    }
}

impl Group {
    fn with(&self, other: &Self) -> Self {
        let apart = (other.centre - self.centre).length();
        let share = (0.5 * (apart + other.radius - self.radius) / apart).clamp(0.0, 1.0);
        let centre = if apart > 0.0 {
            self.centre + (other.centre - self.centre) * share
        } else {
            self.centre
        };
        let reach = |group: &Self| (group.centre - centre).length() + group.radius;
        let parts = [&self.parts[..], &other.parts].concat();
        Self {
            centre,
            radius: reach(self).max(reach(other)),
            lever: self.lever.max(other.lever),
            parts,
            ..*self
        }
    }
}
