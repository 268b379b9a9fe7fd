//! Finds the pairs that may be near.

use core::ops::ControlFlow;

use super::items::Carried;
use super::kinematics::Posture;
use super::obstacles::{self, Group};
use super::{Item, LinkId, Scope};
use crate::budget::{Halt, Work};
use crate::math::{Vec3, max};
use crate::separation::box_gap;
use crate::shape::Placed;
use crate::volume::{Aabb, ROUNDING, within};
use crate::{Error, Shape};

/// What a query does with the pairs.
pub(super) trait Visitor {
    /// Pairs of these two that are proven farther apart than this are of no interest. `None` stands
    /// for any obstacle.
    fn limit(&self, a: Item, b: Option<Item>) -> f32;

    /// A pair that may be within the limit, and the direction to try first.
    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<ControlFlow<()>, Error>;

    /// The budget ran out before some obstacles were visited. None is nearer to `item` than `bound`.
    fn unvisited(&mut self, item: Item, bound: f32) -> ControlFlow<()>;
}

/// The code for obstacles and attachments. A scope points to it once it is given any, so firmware that
/// checks only the robot itself does not link it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Surroundings(&'static SurroundingsCode);

#[derive(Debug)]
struct SurroundingsCode {
    search: for<'p> fn(&Posture<'p>, &Scope<'p>, Work, &mut dyn Visitor) -> Result<(), Error>,
    shape:
        for<'r, 's> fn(Item, u32, &'r Scope<'s>, &'r mut Option<Shape<'s>>) -> Option<Placed<'r>>,
    boxes: for<'p> fn(&Posture<'p>, [Item; 2], &Scope<'p>) -> Option<[Aabb; 2]>,
}

impl Surroundings {
    pub const SEARCH: Self = Self(&SurroundingsCode {
        search: search_surroundings,
        shape: obstacles::obstacle_shape,
        boxes: obstacles::boxes,
    });

    pub fn shape<'r, 's>(
        self,
        item: Item,
        index: u32,
        scope: &'r Scope<'s>,
        read: &'r mut Option<Shape<'s>>,
    ) -> Option<Placed<'r>> {
        (self.0.shape)(item, index, scope, read)
    }

    pub fn boxes<'p>(
        self,
        posture: &Posture<'p>,
        pair: [Item; 2],
        scope: &Scope<'p>,
    ) -> Option<[Aabb; 2]> {
        (self.0.boxes)(posture, pair, scope)
    }
}

impl<'p> Posture<'p> {
    /// Visits the scope's pairs, but for those that balls, capsules or boxes prove far enough apart.
    #[inline]
    pub fn search(
        &self,
        scope: &Scope<'p>,
        work: Work,
        visitor: &mut impl Visitor,
    ) -> Result<(), Error> {
        if scope.itself {
            // Twice for the two links, and once more for this test's own rounding.
            let rounding = 3.0 * ROUNDING * self.magnitude;
            for &[a, b] in self.robot.pairs {
                let pair = [Item::Link(LinkId(a)), Item::Link(LinkId(b))];
                let limit = visitor.limit(pair[0], Some(pair[1])) + rounding;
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
        scope.surroundings.map_or(Ok(()), |code| (code.0.search)(self, scope, work, visitor))
    }

    /// The direction between two links' capsules, unless they are proven farther apart than `limit`.
    #[inline(never)]
    fn capsules_within(&self, links: [u16; 2], limit: f32) -> Result<Option<Vec3>, Error> {
        let (offset, radii) = self.between_capsules(links)?;
        Ok(within(offset.length_squared(), max(radii + limit, 0.0)).then_some(offset))
    }

    /// The shortest way from the axis of one link's capsule to the other's, and how much of it the
    /// capsules and rounding take up.
    #[inline(always)]
    pub fn between_capsules(&self, [a, b]: [u16; 2]) -> Result<(Vec3, f32), Error> {
        let ((a, frame_a), (b, frame_b)) = (self.link(a)?, self.link(b)?);
        let (a, b) = (a.capsule_in(frame_a), b.capsule_in(frame_b));
        let approach = a.segment.approach(&b.segment);
        Ok((approach.offset, a.radius + b.radius + ROUNDING * approach.size))
    }
}

fn search_surroundings<'p>(
    posture: &Posture<'p>,
    scope: &Scope<'p>,
    work: Work,
    visitor: &mut dyn Visitor,
) -> Result<(), Error> {
    let items = posture.own_items(scope.attachments);
    let aabb_of = |item| posture.own_aabb(item, scope.attachments).ok_or(Error::BadIndex);
    let frame_of =
        |item| Carried::of(item, posture.robot, scope.attachments).map(|side| side.frame);
    for (index, item) in items.clone().enumerate() {
        let region = aabb_of(item)?;
        // Links come first, so an attachment meets each link and each earlier attachment once.
        let earlier = if scope.itself && matches!(item, Item::Attachment(_)) { index } else { 0 };
        for other in items.clone().take(earlier).filter(|&other| !scope.excuses([other, item])) {
            let near = !(box_gap(&aabb_of(other)?, &region) > visitor.limit(other, Some(item)));
            if near
                && frame_of(other) != frame_of(item)
                && visitor.visit([other, item], Vec3::ZERO)?.is_break()
            {
                return Ok(());
            }
        }
        let region = scope.in_world(&region);
        for group in Group::ALL.into_iter().filter(|&group| scope.has(group)) {
            let mut flow = Ok(ControlFlow::Continue(()));
            let searched = scope.search_group(
                group,
                &region,
                visitor.limit(item, None),
                work,
                &mut |obstacle, aabb, _| {
                    if !scope.excuses([item, obstacle]) {
                        flow = visitor.visit(
                            [item, obstacle],
                            aabb.closest_point(region.center()) - region.center(),
                        );
                    }
                    flow.is_ok_and(|flow| flow.is_continue())
                        .then(|| visitor.limit(item, None))
                        .ok_or(Halt::Stopped)
                },
            );
            match searched {
                Err(Halt::Corrupt) => return Err(Error::Corrupt),
                Err(Halt::OutOfWork(bound)) => flow = Ok(visitor.unvisited(item, bound)),
                Ok(()) | Err(Halt::Stopped) => {}
            }
            if flow?.is_break() {
                return Ok(());
            }
        }
    }
    Ok(())
}
