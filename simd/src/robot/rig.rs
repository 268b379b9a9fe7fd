//! A robot as the lanes see it: its parts' trees of balls, and its pairs. It does not depend on the
//! obstacles or the margins, so checkers of one robot share it.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use core::ops::Range;

use standoff_core::internal::baking::{Frame, frames};
use standoff_core::internal::robots::{Exact, Lever, Sway};
use standoff_core::robot::{Item, Robot};
use standoff_core::{Error, Vec3};

use super::cover::{Ball, cover, probes};
use super::hulls::Hulls;
use super::table::GapTable;
use crate::threads;

/// The most leaves of a link's tree. An attachment's is made for each checker, and has fewer.
const LINK_LEAVES: usize = 64;
const ATTACHMENT_LEAVES: usize = 12;

/// Parts of one frame are tested as one while their ball is under this share of the robot's radius.
const LARGEST_GROUP: f32 = 0.15;

/// The most pairs that get a table of gaps. Each may come to take 192 KiB.
const MOST_TABLES: usize = 128;

/// A link or an attachment.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub item: Item,
    pub frame: usize,
    pub balls: Arc<[Ball]>,
    /// `None` if only core can measure its shapes.
    pub hulls: Option<Arc<Hulls>>,
    /// The places of a few balls that lie well inside it.
    pub probes: Vec<u32>,
    /// If it crosses no surface, then it is outside a solid wherever these points are.
    pub samples: Vec<Vec3>,
    /// No ball's centre is farther than this from the first's.
    pub spread: f32,
    /// In the rig's `chains`: the frames from its own to the base.
    pub chain: Range<usize>,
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
    /// The same two, the smaller first. That is the one that is taken to move.
    pub sides: [usize; 2],
    /// In the rig's `chains`: the frames from the first of those to the second.
    pub chain: Range<usize>,
    pub table: Option<Arc<GapTable>>,
}

/// The pairs of two groups.
#[derive(Clone, Debug)]
pub(super) struct Meeting {
    pub groups: [usize; 2],
    pub pairs: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Rig {
    /// Frame `i + 1`, and its distance from the one above.
    pub frames: Vec<(Frame, f32)>,
    pub parts: Vec<Part>,
    pub groups: Vec<Group>,
    pub pairs: Vec<OwnPair>,
    pub meetings: Vec<Meeting>,
    pub chains: Vec<u16>,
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
        rig.add_pairs(pairs.map(|parts| (parts, None)));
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

    /// A robot's frames, with no parts.
    pub fn bare(robot: &Robot) -> Self {
        let frames =
            frames(robot).iter().map(|frame| (*frame, frame.rest.origin.length())).collect();
        Self {
            frames,
            parts: vec![],
            groups: vec![],
            pairs: vec![],
            meetings: vec![],
            chains: vec![],
            longest_lever: 0.0,
        }
    }

    fn new(exact: &Exact) -> Result<Self, Error> {
        let mut rig = Self::bare(exact.robot);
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
            let joints = (tables < MOST_TABLES
                && [a, b].iter().all(|&it| rig.parts[it].hulls.is_some()))
            .then(|| rig.few_joints([a, b].map(|part| rig.parts[part].frame)))
            .flatten();
            let table = joints.and_then(|joints| GapTable::new(exact.robot, &joints)).map(Arc::new);
            tables += usize::from(table.is_some());
            pairs.push(([a, b], table));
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
            let shapes = exact.shapes_of(items[place])?;
            Ok((cover(&shapes, exact.radius(), most_leaves), Hulls::new(&shapes).map(Arc::new)))
        });
        for (&item, trees) in items.iter().zip(covers) {
            let (frame, (balls, hulls)) = (exact.frame_of(item)?, trees?);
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
            // A proof keeps every surface farther than this from both of two pieces, so none lies between.
            let touching = exact.rounding(|_| 0.0)?.gap / 2.0;
            let samples = match &hulls {
                Some(hulls) => hulls.samples(touching),
                None => {
                    balls.iter().filter(|ball| ball.children == 0).map(|ball| ball.sample).collect()
                }
            };
            let spread =
                balls.iter().map(|ball| (ball.centre - centre).length()).fold(0.0, f32::max);
            let chain = self.add_chain([frame, 0]);
            self.parts.push(Part {
                samples,
                spread,
                chain,
                item,
                frame,
                probes: probes(&balls),
                balls: balls.into(),
                hulls,
                group,
            });
        }
        Ok(())
    }

    fn add_pairs(&mut self, pairs: impl Iterator<Item = ([usize; 2], Option<Arc<GapTable>>)>) {
        let mut by_groups = BTreeMap::<_, Vec<_>>::new();
        for (parts @ [a, b], table) in pairs {
            let radius = |part: usize| self.parts[part].balls[0].radius;
            let sides = if radius(a) < radius(b) { [a, b] } else { [b, a] };
            let chain = self.add_chain(sides.map(|part| self.parts[part].frame));
            let pair = OwnPair { parts, sides, chain, table };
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

    fn add_chain(&mut self, ends: [usize; 2]) -> Range<usize> {
        let (first, chain) = (self.chains.len(), self.chain(ends));
        self.chains.extend(chain.into_iter().map(|frame| frame as u16));
        first..self.chains.len()
    }

    /// The frames whose joints lie between two frames, in order from the first to the second.
    fn chain(&self, mut tops: [usize; 2]) -> Vec<usize> {
        let mut sides = [Vec::new(), Vec::new()];
        // A parent has a lower index than its children.
        while tops[0] != tops[1] {
            let side = usize::from(tops[1] > tops[0]);
            sides[side].push(tops[side]);
            tops[side] = self.frames[tops[side] - 1].0.parent.into();
        }
        let [upward, downward] = sides;
        upward.into_iter().chain(downward.into_iter().rev()).collect()
    }

    /// The joints between two frames, if there are no more than two.
    fn few_joints(&self, frames: [usize; 2]) -> Option<Vec<usize>> {
        let mut joints = Vec::new();
        for joint in
            self.chain(frames).into_iter().map(|frame| self.frames[frame - 1].0.joint.into())
        {
            if !joints.contains(&joint) {
                joints.push(joint);
            }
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
