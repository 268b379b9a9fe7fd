//! Finds the pairs that may be near, and measures one.

use core::ops::ControlFlow;

use super::kinematics::Posture;
use super::{Item, LinkId, Scope};
use crate::budget::{Halt, Work};
use crate::math::{Transform, Vec3, max, min};
use crate::separation::{self, Goal, Separation, box_gap};
use crate::shape::Placed;
use crate::volume::{Aabb, ROUNDING, within};
use crate::world::Bodies;
use crate::{Error, Filter, error};

/// What a query does with the pairs.
pub(super) trait Visitor {
    /// Pairs of these two that are proven farther apart than this are of no interest. `None` stands
    /// for any obstacle.
    fn limit(&self, a: Item, b: Option<Item>) -> f32;

    /// A pair that may be within the limit, and the direction to try first.
    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error>;
}

impl<'p> Posture<'p> {
    /// Visits the scope's pairs, but for those that balls, capsules or boxes prove far enough apart.
    #[inline]
    pub fn search(&self, scope: &Scope, visitor: &mut impl Visitor) -> Result<(), Error> {
        if scope.itself {
            for &[a, b] in self.robot.pairs {
                let pair = [Item::Link(LinkId(a)), Item::Link(LinkId(b))];
                // Twice for the two links, and once more for this test's own rounding.
                let limit = visitor.limit(pair[0], Some(pair[1])) + 3.0 * ROUNDING * self.travel;
                let (Some(of_a), Some(of_b)) =
                    (self.slots.get(usize::from(a)), self.slots.get(usize::from(b)))
                else {
                    return Err(Error::BadIndex);
                };
                if within(
                    (of_b.middle - of_a.middle).length_squared(),
                    max(of_a.ball + of_b.ball + limit, 0.0),
                ) && !scope.excuses(pair)
                    && let Some(hint) = self.capsules_within([a, b], limit)?
                    && visitor.visit(pair, hint)?.is_break()
                {
                    return Ok(());
                }
            }
        }
        if scope.obstacles.is_some() || !scope.attachments.is_empty() {
            self.search_surroundings(scope, visitor)
        } else {
            Ok(())
        }
    }

    /// The direction between two links' capsules, unless they are proven farther apart than `limit`.
    #[inline(never)]
    fn capsules_within(&self, [a, b]: [u16; 2], limit: f32) -> Result<Option<Vec3>, Error> {
        let ((a, frame_a), (b, frame_b)) = (self.link(a)?, self.link(b)?);
        let (a, b) = (a.capsule_in(frame_a), b.capsule_in(frame_b));
        let approach = a.segment.approach(&b.segment);
        let reach = max(a.radius + b.radius + limit, 0.0) + ROUNDING * approach.size;
        Ok(within(approach.offset.length_squared(), reach).then_some(approach.offset))
    }

    #[inline(never)]
    fn search_surroundings(&self, scope: &Scope, visitor: &mut dyn Visitor) -> Result<(), Error> {
        let links = (0..=u16::MAX).zip(self.robot.links).filter(|(_, link)| link.has_shapes());
        let items = links
            .map(|(index, _)| Item::Link(LinkId(index)))
            .chain((0..scope.attachments.len()).map(Item::Attachment));
        for (index, item) in items.clone().enumerate() {
            let (frame, region) = self.frame_and_aabb(item, scope)?;
            // Links come first, so an attachment meets each link and each earlier attachment once.
            let earlier =
                if scope.itself && matches!(item, Item::Attachment(_)) { index } else { 0 };
            for other in items.clone().take(earlier).filter(|&other| !scope.excuses([other, item]))
            {
                let (other_frame, other_region) = self.frame_and_aabb(other, scope)?;
                let near = !(box_gap(&other_region, &region) > visitor.limit(other, Some(item)));
                if near
                    && frame != other_frame
                    && visitor.visit([other, item], Vec3::ZERO)?.is_break()
                {
                    return Ok(());
                }
            }
            let Some(obstacles) = scope.obstacles else { continue };
            let origin = scope.base.position;
            let region =
                Aabb { min: region.min + origin, max: region.max + origin }.padded(Vec3::ZERO);
            let mut flow = Ok(ControlFlow::Continue(()));
            let searched = obstacles.search(
                &Filter::new(scope.mask),
                visitor.limit(item, None),
                Work::UNLIMITED,
                |aabb| box_gap(&region, aabb),
                |found, _| {
                    let pair = [item, Item::Obstacle(found.handle)];
                    if !scope.excuses(pair) {
                        flow = visitor.visit(
                            pair,
                            found.aabb.closest_point(region.center()) - region.center(),
                        );
                    }
                    flow.is_ok_and(|flow| flow.is_continue())
                        .then(|| visitor.limit(item, None))
                        .ok_or(Halt::Stopped)
                },
            );
            error::searched(searched)?;
            if flow?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// The frame that carries a link or an attachment, and a box that holds it.
    fn frame_and_aabb(&self, item: Item, scope: &Scope) -> Result<(u16, Aabb), Error> {
        let (link, frame) = self.link(carrier(item, scope)?.0)?;
        let (aabb, travel) = match item {
            Item::Link(_) => (link.capsule_in(frame).aabb(), self.travel),
            _ => self
                .shape(item, 0, scope, &mut None)?
                .map(|placed| (placed.aabb(), placed.travel))
                .ok_or(Error::BadIndex)?,
        };
        Ok((link.frame as u16, aabb.padded(Vec3::splat(2.0 * ROUNDING * travel))))
    }

    /// The least separation between the shapes of two items, with points measured from the base.
    #[inline(never)]
    pub fn separation(
        &self,
        [a, b]: [Item; 2],
        scope: &Scope,
        goal: &Goal,
    ) -> Result<Separation, Error> {
        let (mut least, mut goal) = (Separation::FAR, *goal);
        for index_a in 0..=u16::MAX {
            let mut read_a = None;
            let Some(of_a) = self.shape(a, index_a, scope, &mut read_a)? else { break };
            for index_b in 0..=u16::MAX {
                let mut read_b = None;
                let Some(of_b) = self.shape(b, index_b, scope, &mut read_b)? else { break };
                least = least.least(separation::solve(&of_a, &of_b, &goal));
                if least.lower <= goal.below {
                    return Ok(least);
                }
                // The next shape of a link is usually apart along much the same direction.
                (goal.hint, goal.above) = (least.normal, min(goal.above, least.value));
            }
        }
        Ok(least)
    }

    /// One of an item's shapes in its place, or `None` past the last.
    fn shape<'s>(
        &self,
        item: Item,
        index: u16,
        scope: &Scope<'s>,
        read: &'s mut Option<crate::Shape<'p>>,
    ) -> Result<Option<Placed<'s>>, Error>
    where
        'p: 's,
    {
        Ok(match item {
            Item::Link(link) => {
                let (link, frame) = self.link(link.0)?;
                let [first, end] = link.colliders.map(usize::from);
                if first + usize::from(index) >= end {
                    return Ok(None);
                }
                let (shape, place) = self
                    .robot
                    .colliders
                    .get(first + usize::from(index), read)
                    .ok_or(Error::BadIndex)?;
                Some(Placed {
                    shape,
                    frame: frame.then(place),
                    travel: self.travel + place.origin.abs_sum(),
                })
            }
            _ if index > 0 => None,
            Item::Attachment(attachment) => {
                let attachment = scope.attachments.get(attachment).ok_or(Error::BadIndex)?;
                let (link, frame) = self.link(attachment.link.0)?;
                let place = link.place.then(&attachment.pose.transform());
                let travel = self.travel + (1.0 + self.tilt) * reach(&attachment.shape, &place);
                Some(Placed { shape: &attachment.shape, frame: frame.then(&place), travel })
            }
            Item::Obstacle(body) => Some(
                scope
                    .obstacles
                    .ok_or(Error::StaleHandle)?
                    .body(body)?
                    .posed()
                    .placed(scope.base.position),
            ),
        })
    }

    /// The frame that carries a link or an attachment, and how far it reaches from that frame's origin.
    pub fn frame_and_reach(&self, item: Item, scope: &Scope) -> Result<(u16, f32), Error> {
        let (link, _) = self.link(carrier(item, scope)?.0)?;
        let attachment =
            if let Item::Attachment(index) = item { scope.attachments.get(index) } else { None };
        let reach = attachment.map_or_else(
            || link.reach(),
            |held| reach(&held.shape, &link.place.then(&held.pose.transform())),
        );
        Ok((link.frame as u16, reach))
    }
}

fn carrier(item: Item, scope: &Scope) -> Result<LinkId, Error> {
    match item {
        Item::Link(link) => Ok(link),
        Item::Attachment(index) => {
            scope.attachments.get(index).map(|attachment| attachment.link).ok_or(Error::BadIndex)
        }
        Item::Obstacle(_) => Err(Error::BadIndex),
    }
}

/// No point of `shape` at `place` is farther than this from the origin.
fn reach(shape: &crate::Shape, place: &Transform) -> f32 {
    Placed { shape, frame: *place, travel: 0.0 }.aabb().reach().length()
}
