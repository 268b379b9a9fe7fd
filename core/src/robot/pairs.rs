//! Which pairs a scope has. Every query, in every language, takes them from here.
//!
//! They are the robot's baked pairs of links; each attachment against each link and each earlier
//! attachment that moves relative to it; and each link and attachment against each obstacle. Excused
//! pairs are left out.

use super::item::{Attachment, Carried, Item};
use super::kinematics::Posture;
use super::margins::Margins;
use super::model::{LinkId, Robot};
use super::obstacles::{self, Group};
use super::scope::{Flow, MarginsCode, PosedRobot, Scope, Source, SurroundingsCode, Visitor};
use crate::budget::{Halt, Work};
use crate::math::{Vec3, max};
use crate::separation::box_gap;
use crate::volume::{ROUNDING, within};
use crate::{BakedScene, Error, Posed, Scene};

impl<'s> Scope<'s> {
    /// The robot against obstacles alone.
    pub const fn obstacles(obstacles: &'s Scene<'s>) -> Self {
        Self::itself().without_itself().and_obstacles(obstacles)
    }

    /// Also against a world of obstacles. [`Item::nth`] names those of a second world, as it does
    /// for a second cell, cloud or robot.
    pub const fn and_obstacles(self, obstacles: &'s Scene<'s>) -> Self {
        self.and(Source::World(obstacles))
    }

    /// Also against a cell that is read in place from a model file, and never moves.
    pub const fn and_cell(self, cell: &'s BakedScene<'s>) -> Self {
        self.and(Source::Cell(cell))
    }

    /// Also against what a sensor sees: usually a [`Cloud`](crate::Cloud), at the sensor's pose.
    /// Leave out the points that are on the robot itself.
    pub const fn and_cloud(self, cloud: &'s Posed<'s>) -> Self {
        self.and(Source::Cloud(cloud))
    }

    /// Also against another robot.
    pub const fn and_robot(self, other: &'s PosedRobot<'s>) -> Self {
        self.and(Source::OtherRobot(other))
    }

    /// With tools and payloads. Each is checked against everything that can move relative to it.
    pub const fn with_attachments(self, attachments: &'s [Attachment<'s>]) -> Self {
        Self { attachments, surroundings: Some(&SURROUNDINGS), ..self }
    }

    /// With margins that differ from the query's for some pairs.
    pub const fn with_margins(self, margins: &'s Margins<'s>) -> Self {
        Self { margins: Some((margins, &MARGINS)), ..self }
    }

    const fn and(mut self, source: Source<'s>) -> Self {
        self.surroundings = Some(&SURROUNDINGS);
        let mut place = 0;
        while place < Self::MOST_SOURCES {
            if self.sources[place].is_none() {
                self.sources[place] = Some(source);
                return self;
            }
            place += 1;
        }
        Self { has_too_many_sources: true, ..self }
    }

    /// The robot's own items: each link that has shapes, and then each attachment.
    pub(super) fn own_items<'r>(
        &self,
        robot: &Robot<'r>,
    ) -> impl Iterator<Item = Item> + Clone + use<'r> {
        let attachments = (0..self.attachments.len()).map(Item::Attachment);
        robot.shaped_links().map(Item::Link).chain(attachments)
    }

    /// Whether one of the robot's items is checked against attachments and obstacles.
    pub(super) fn meets_others(robot: &Robot, item: Item) -> bool {
        let Item::Link(link) = item else { return true };
        robot.links.get(link.index()).is_some_and(|link| link.has_shapes())
            && !robot.is_self_only(link)
    }

    /// Whether an attachment is checked against a link or an earlier attachment.
    #[inline(never)]
    pub(super) fn has_held_pair(&self, robot: &Robot, pair @ [earlier, held]: [Item; 2]) -> bool {
        let frame = |item| Carried::of(item, robot, self.attachments).map(|side| side.frame);
        // What one frame carries is held together on purpose.
        self.itself
            && Self::meets_others(robot, earlier)
            && frame(earlier) != frame(held)
            && !self.excuses(pair)
    }
}

const SURROUNDINGS: SurroundingsCode = SurroundingsCode {
    search: search_surroundings,
    shape_count: obstacles::shape_count,
    shape: obstacles::shape,
    boxes: obstacles::boxes,
};

const MARGINS: MarginsCode = MarginsCode {
    margin: |margins, robot, attachments, a, b, given| margins.of(robot, attachments, a, b, given),
    at_depth: super::depth::decide,
};

impl<'p> Posture<'p> {
    /// Visits the scope's pairs, but for those that balls, capsules or boxes prove far enough apart.
    #[inline]
    pub fn search(
        &self,
        scope: &Scope<'p>,
        work: Work,
        visitor: &mut impl Visitor,
    ) -> Result<(), Error> {
        scope.check_sources()?;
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
                ) && !scope.excuses_links([LinkId(a), LinkId(b)])
                    && let Some(hint) = self.capsules_within([a, b], limit)?
                    && visitor.visit(pair, hint)?.is_break()
                {
                    return Ok(());
                }
            }
        }
        scope.surroundings.map_or(Ok(()), |code| (code.search)(self, scope, work, visitor))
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
    let (robot, items) = (posture.robot, scope.own_items(posture.robot));
    let aabb_of = |item| posture.own_aabb(item, scope.attachments).ok_or(Error::BadIndex);
    let groups = Group::ALL.map(|group| (scope.source_count(group) > 0).then_some(group));
    for item in items.clone().filter(|&item| Scope::meets_others(robot, item)) {
        let region = aabb_of(item)?;
        let is_held = matches!(item, Item::Attachment(_));
        for other in items.clone().take_while(|&other| is_held && other != item) {
            if scope.has_held_pair(robot, [other, item])
                && !(box_gap(&aabb_of(other)?, &region) > visitor.limit(other, Some(item)))
                && visitor.visit([other, item], Vec3::ZERO)?.is_break()
            {
                return Ok(());
            }
        }
        let region = posture.in_world(&region);
        for group in groups.into_iter().flatten() {
            let mut flow = Ok(Flow::Continue(()));
            let limit = visitor.limit(item, None);
            // A map's box is around everything, so it has spared no pair.
            let is_clear_grid = |other| {
                limit < f32::MAX
                    && scope.grid(other).is_some_and(|grid| {
                        grid.placed(Vec3::ZERO)
                            .is_clear_grid_in(&region.padded(Vec3::splat(max(limit, 0.0))), work)
                    })
            };
            let searched =
                scope.search_group(group, &region, limit, work, &mut |other, aabb, _| {
                    if !scope.excuses([item, other]) && !is_clear_grid(other) {
                        let hint = aabb.closest_point(region.center()) - region.center();
                        flow = visitor.visit([item, other], hint);
                    }
                    flow.is_ok_and(|flow| flow.is_continue())
                        .then(|| visitor.limit(item, None))
                        .ok_or(Halt::Stopped)
                });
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
