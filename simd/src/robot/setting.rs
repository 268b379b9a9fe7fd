//! A robot's rig in one scope: the obstacles, and the margin of each pair.

use alloc::sync::Arc;
use alloc::{vec, vec::Vec};

use standoff_core::internal::robots::Exact;
use standoff_core::robot::{Item, Slot};
use standoff_core::{Error, Vec3};

use super::blocks::{Block, Blocks};
use super::rig::Rig;

/// One of the scope's pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pair {
    /// A part and a block.
    Outer(u32, u32),
    /// A place in the rig's pairs.
    Own(u32),
}

#[derive(Debug)]
pub(super) struct Setting<'a> {
    pub exact: Exact<'a>,
    pub base_axes: [Vec3; 3],
    pub rig: Arc<Rig>,
    pub blocks: Blocks<'a>,
    /// For each part, against the obstacles that no rule names. `None` stands for no pair, here and below.
    outer_margins: Vec<Option<f32>>,
    /// For each group, the widest against any obstacle.
    pub group_margins: Vec<Option<f32>>,
    /// For each of the rig's pairs.
    pub own_margins: Vec<Option<f32>>,
    /// The rig's meetings that have pairs, and the widest margin of each.
    pub meetings: Vec<(u32, f32)>,
    /// Whether a part that no joint moves is within its margin of an obstacle, in every pose.
    pub is_always_blocked: bool,
}

impl<'a> Setting<'a> {
    pub fn new(exact: Exact<'a>, links: &Arc<Rig>) -> Result<Self, Error> {
        let (rig, blocks) = (Rig::with_attachments(links, &exact)?, Blocks::new(&exact)?);
        let widest = |margins: &mut dyn Iterator<Item = Option<f32>>| {
            margins.flatten().map(|it| it.max(0.0)).reduce(f32::max)
        };
        let items = |parts: [usize; 2]| parts.map(|part| rig.parts[part].item);
        let own_margins: Vec<_> =
            rig.pairs.iter().map(|pair| exact.margin_of(items(pair.parts))).collect();
        let meetings = (0..).zip(&rig.meetings).filter_map(|(place, meeting)| {
            Some((place, widest(&mut own_margins[meeting.pairs.clone()].iter().copied())?))
        });
        let group_margins = rig.groups.iter().map(|group| {
            let mut margins =
                group.parts.iter().map(|&part| exact.widest_margin(rig.parts[part].item));
            widest(&mut margins).filter(|_| group.frame != 0 && !blocks.all.is_empty())
        });
        let mut setting = Self {
            outer_margins: rig
                .parts
                .iter()
                .map(|part| exact.margin_of([part.item, Item::Unvisited]))
                .collect(),
            group_margins: group_margins.collect(),
            meetings: meetings.collect(),
            own_margins,
            is_always_blocked: false,
            base_axes: exact.base_axes(),
            exact,
            rig,
            blocks,
        };
        setting.is_always_blocked = setting.is_base_blocked()?;
        Ok(setting)
    }

    fn is_base_blocked(&self) -> Result<bool, Error> {
        let (exact, mut near) = (&self.exact, Vec::new());
        let (zero, mut slots) =
            (vec![0.0; exact.robot.joint_count()], vec![Slot::EMPTY; exact.robot.slots_needed()]);
        let ([x, y, z], rounding) = (self.base_axes, exact.rounding(|_| 0.0)?);
        for part in self.rig.parts.iter().filter(|part| part.frame == 0) {
            let (ball, Some(widest)) = (part.balls[0], exact.widest_margin(part.item)) else {
                continue;
            };
            let (centre, reach) = (
                x * ball.centre.x + y * ball.centre.y + z * ball.centre.z,
                ball.radius + widest.max(0.0) + rounding.gap,
            );
            let region = [-reach, reach]
                .map(|side| centre.to_array().map(|at| wide::f32x4::splat(at + side)));
            self.blocks.near::<_, 4>(region, &mut near);
            let mut items: Vec<_> =
                near.iter().map(|&block| self.blocks.all[block as usize].obstacle.item).collect();
            items.dedup();
            for pair in items.into_iter().map(|obstacle| [part.item, obstacle]) {
                if let Some(margin) = exact.margin_of(pair)
                    && !exact.is_clear((pair, margin), &zero, &mut slots)?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The margin of a part against a block.
    #[inline(always)]
    pub fn outer_margin(&self, part: usize, block: &Block) -> Option<f32> {
        match block.has_rules {
            true => self.exact.margin_of([self.rig.parts[part].item, block.obstacle.item]),
            false => self.outer_margins[part],
        }
    }

    pub fn items(&self, pair: Pair) -> [Item; 2] {
        match pair {
            Pair::Outer(part, block) => {
                [self.rig.parts[part as usize].item, self.blocks.all[block as usize].obstacle.item]
            }
            Pair::Own(pair) => {
                self.rig.pairs[pair as usize].parts.map(|it| self.rig.parts[it].item)
            }
        }
    }
}
