//! The shapes of the things in a scope, each in its place. Positions are measured from the posture's
//! origin, so that the robot's distance from the world's costs no digits.

use super::item::{Attachment, Item};
use super::kinematics::Posture;
use super::scope::Scope;
use crate::budget::{Halt, Searched, Work, price};
use crate::math::{Transform, Vec3, min};
use crate::separation::{self, Goal, Separation, box_gap};
use crate::shape::Placed;
use crate::volume::{Aabb, ROUNDING};
use crate::{Error, Shape};

/// Where a shape that is read from a model file is kept while it is in use.
type Read<'p> = Option<Shape<'p>>;

impl<'p> Posture<'p> {
    /// The least separation between the shapes of two items.
    #[inline(never)]
    pub fn separation(
        &self,
        pair: [Item; 2],
        scope: &Scope<'p>,
        goal: &Goal,
    ) -> Result<Separation, Error> {
        let (mut least, asked, mut goal) = (Separation::FAR, *goal, *goal);
        let decides_depth = goal.below < 0.0 && goal.below == goal.above;
        let searched = self.each_shape_pair(pair, scope, goal.work, |a, b| {
            least = least.least(match scope.margins {
                Some((_, code)) if decides_depth => (code.at_depth)(a, b, &asked),
                _ => separation::solve(a, b, &goal),
            });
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
        let count_b = self.second_shape_count(b, scope);
        work.each(0..self.shape_count(a), |index| {
            let mut read = None;
            let of_a =
                self.own_shape(a, index, scope.attachments, &mut read).ok_or(Halt::Corrupt)?;
            work.each(0..count_b, |index| {
                work.pay(price::SHAPE_PAIR)?;
                let mut read = None;
                let of_b = self.second_shape(b, index, scope, &mut read);
                visit(&of_a, of_b.as_ref().ok_or(Halt::Corrupt)?)
            })
        })
    }

    /// How many shapes a pair's second item has. It may be the robot's own or an obstacle.
    #[inline(always)]
    pub fn second_shape_count(&self, item: Item, scope: &Scope) -> u32 {
        let outside = scope.surroundings.filter(|_| !item.is_own());
        outside.map_or(self.shape_count(item), |code| (code.shape_count)(item, scope))
    }

    /// One of those shapes.
    #[inline(always)]
    pub fn second_shape<'s>(
        &self,
        item: Item,
        index: u32,
        scope: &'s Scope<'p>,
        read: &'s mut Read<'p>,
    ) -> Option<Placed<'s>>
    where
        'p: 's,
    {
        match scope.surroundings.filter(|_| !item.is_own()) {
            Some(code) => (code.shape)(item, index, self.origin, scope, read),
            None => self.own_shape(item, index, scope.attachments, read),
        }
    }

    /// How many shapes one of the robot's own items has.
    #[inline(always)]
    pub fn shape_count(&self, item: Item) -> u32 {
        let Item::Link(link) = item else { return 1 };
        // A link that is missing counts as one shape, whose reading then fails.
        let link = self.robot.links.get(link.index());
        link.map_or(1, |link| link.colliders[1].saturating_sub(link.colliders[0]).into())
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
        let (link, frame) = self.link(item.carrier(attachments)?.0).ok()?;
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
            magnitude: self.magnitude + (1.0 + self.tilt) * radius + frame.origin.abs_sum(),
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

    /// A box that is measured from the posture's origin, in the world.
    pub fn in_world(&self, aabb: &Aabb) -> Aabb {
        // Padding by nothing still allows for the rounding of the sums.
        Aabb { min: aabb.min + self.origin, max: aabb.max + self.origin }.padded(Vec3::ZERO)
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
            (.., Some(code)) => {
                let boxes = (code.boxes)(self, [a, b], scope);
                boxes.map_or(f32::NEG_INFINITY, |[a, b]| box_gap(&a, &b))
            }
            _ => f32::NEG_INFINITY,
        }
    }
}
