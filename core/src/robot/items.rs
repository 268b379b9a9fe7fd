//! The shapes of the things in a scope, each in its place. Positions are measured from the robot's
//! base, so that its distance from the origin costs no digits.

use super::kinematics::Posture;
use super::{Attachment, Item, LinkId, Scope};
use crate::budget::{Halt, Searched, Work, price};
use crate::math::{Transform, Vec3, min};
use crate::separation::{self, Goal, Separation, box_gap};
use crate::shape::Placed;
use crate::volume::{Aabb, ROUNDING};
use crate::{Error, Shape};

/// Where a shape that is read from a model file is kept while it is in use.
type Read<'p> = Option<Shape<'p>>;

impl<'p> Posture<'p> {
    /// The robot's own items: each link that has shapes, and then each attachment.
    pub fn own_items(
        &self,
        attachments: &[Attachment],
    ) -> impl Iterator<Item = Item> + Clone + use<'p> {
        self.robot
            .shaped_links()
            .map(Item::Link)
            .chain((0..attachments.len()).map(Item::Attachment))
    }

    /// The least separation between the shapes of two items.
    #[inline(never)]
    pub fn separation(
        &self,
        pair: [Item; 2],
        scope: &Scope<'p>,
        goal: &Goal,
    ) -> Result<Separation, Error> {
        let (mut least, mut goal) = (Separation::FAR, *goal);
        let searched = self.each_shape_pair(pair, scope, goal.work, |a, b| {
            least = least.least(separation::solve(a, b, &goal));
            // The next shape of a link is usually apart along much the same direction.
            (goal.hint, goal.above) = (least.normal, min(goal.above, least.value));
            if least.lower <= goal.below { Err(Halt::Stopped) } else { Ok(()) }
        });
        match searched {
            Ok(()) | Err(Halt::Stopped) => Ok(least),
            Err(Halt::OutOfWork(_)) => {
                Ok(Separation::beyond(self.coarse_gap(pair, scope)).least(least))
            }
            Err(Halt::Corrupt) => Err(Error::BadIndex),
        }
    }

    /// Visits each shape of one item with each shape of the other.
    #[inline(always)]
    pub fn each_shape_pair(
        &self,
        [a, b]: [Item; 2],
        scope: &Scope<'p>,
        work: Work,
        mut visit: impl FnMut(&Placed, &Placed) -> Searched,
    ) -> Searched {
        let count_b = self.shape_count(b, scope);
        work.each(0..self.shape_count(a, scope), |index| {
            let mut read = None;
            let of_a =
                self.own_shape(a, index, scope.attachments, &mut read).ok_or(Halt::Corrupt)?;
            work.each(0..count_b, |index| {
                work.pay(price::SHAPE_PAIR)?;
                let mut read = None;
                let of_b = match scope.surroundings {
                    Some(surroundings) if !b.is_own() => {
                        surroundings.shape(b, index, scope, &mut read)
                    }
                    _ => self.own_shape(b, index, scope.attachments, &mut read),
                };
                visit(&of_a, of_b.as_ref().ok_or(Halt::Corrupt)?)
            })
        })
    }

    #[inline(always)]
    fn shape_count(&self, item: Item, scope: &Scope) -> u32 {
        let (links, link) = match (item, scope.other) {
            (Item::Link(link), _) => (self.robot.links, link),
            (Item::OtherLink(link), Some(other)) => (other.posture.robot.links, link),
            _ => return 1,
        };
        // A link that is missing counts as one shape, whose reading then fails.
        links
            .get(link.index())
            .map_or(1, |link| link.colliders[1].saturating_sub(link.colliders[0]).into())
    }

    /// One shape of a link or an attachment.
    #[inline(never)]
    pub fn own_shape<'s>(
        &self,
        item: Item,
        index: u32,
        attachments: &'p [Attachment<'p>],
        read: &'s mut Read<'p>,
    ) -> Option<Placed<'s>>
    where
        'p: 's,
    {
        let (link, frame) = self.link(carrier(item, attachments)?.0).ok()?;
        if let Item::Attachment(index) = item {
            return Some(self.attached(attachments.get(index)?, &link.place, frame));
        }
        let (shape, place) =
            self.robot.colliders.get(usize::from(link.colliders[0]) + index as usize, read)?;
        Some(Placed {
            shape,
            frame: frame.then(place),
            magnitude: self.magnitude + place.origin.abs_sum(),
        })
    }

    #[inline(never)]
    fn attached(
        &self,
        attachment: &'p Attachment,
        link: &Transform,
        frame: &Transform,
    ) -> Placed<'p> {
        let place = link.then(&attachment.pose.transform());
        let radius = attachment.radius + link.origin.abs_sum();
        Placed {
            shape: &attachment.shape,
            frame: frame.then(&place),
            magnitude: self.magnitude + (1.0 + self.tilt) * radius,
        }
    }

    /// A box that holds a link or an attachment.
    pub fn own_aabb(&self, item: Item, attachments: &'p [Attachment<'p>]) -> Option<Aabb> {
        let (aabb, magnitude) = match item {
            Item::Link(link) => self
                .link(link.0)
                .ok()
                .map(|(link, frame)| (link.capsule_in(frame).aabb(), self.magnitude))?,
            _ => self
                .own_shape(item, 0, attachments, &mut None)
                .map(|placed| (placed.loose_aabb(), placed.magnitude))?,
        };
        Some(aabb.padded(Vec3::splat(2.0 * ROUNDING * magnitude)))
    }

    /// A lower bound of the separation of two items, from their balls or boxes alone.
    #[cold]
    fn coarse_gap(&self, [a, b]: [Item; 2], scope: &Scope<'p>) -> f32 {
        let ball =
            |item| if let Item::Link(link) = item { self.slots.get(link.index()) } else { None };
        match (ball(a), ball(b), scope.surroundings) {
            (Some(a), Some(b), _) => {
                (b.middle - a.middle).length() - a.ball - b.ball - 3.0 * ROUNDING * self.magnitude
            }
            (.., Some(surroundings)) => {
                let boxes = surroundings.boxes(self, [a, b], scope);
                boxes.map_or(f32::NEG_INFINITY, |[a, b]| box_gap(&a, &b))
            }
            _ => f32::NEG_INFINITY,
        }
    }
}

/// The link that an item is, or is attached to.
pub(super) fn carrier(item: Item, attachments: &[Attachment]) -> Option<LinkId> {
    match item {
        Item::Link(link) => Some(link),
        Item::Attachment(index) => Some(attachments.get(index)?.link),
        _ => None,
    }
}

/// One side of a pair, as the kinematics sees it.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Carried {
    /// The frame that carries it. An obstacle stands with the base, in frame 0.
    pub frame: u32,
    /// No point of it is farther than this from the frame's origin.
    pub radius: f32,
}

impl Carried {
    pub fn of(item: Item, robot: &super::Robot, attachments: &[Attachment]) -> Option<Self> {
        if !item.is_own() {
            return Some(Self::default());
        }
        let link = robot.links.get(carrier(item, attachments)?.index())?;
        let radius = match item {
            Item::Attachment(index) => attachments.get(index)?.radius + link.place.origin.length(),
            _ => link.farthest(),
        };
        Some(Self { frame: link.frame, radius })
    }
}
