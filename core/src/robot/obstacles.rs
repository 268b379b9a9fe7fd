//! The four kinds of obstacle that a scope can hold, searched and read alike.

use super::item::Item;
use super::kinematics::Posture;
use super::model::LinkId;
use super::scope::{ObstacleVisit, PosedRobot, Scope, Source};
use crate::Posed;
use crate::budget::{Halt, Searched, Work, price};
use crate::math::{Transform, Vec3, max, min};
use crate::separation::{Goal, POINT, box_gap, solve};
use crate::shape::Placed;
use crate::volume::Aabb;
use crate::world::{Bodies, Found};
use crate::{Filter, Occupant, Pose, Shape};

/// A kind of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    World,
    Cell,
    Cloud,
    OtherRobot,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::World, Self::Cell, Self::Cloud, Self::OtherRobot];

    /// `None` for the robot's own items.
    pub fn of(item: Item) -> Option<Self> {
        match item.split().0 {
            Item::Obstacle(_) => Some(Self::World),
            Item::Cell(_) => Some(Self::Cell),
            Item::Cloud => Some(Self::Cloud),
            Item::OtherLink(_) | Item::OtherAttachment(_) => Some(Self::OtherRobot),
            _ => None,
        }
    }
}

impl Source<'_> {
    pub fn group(&self) -> Group {
        match self {
            Self::World(_) => Group::World,
            Self::Cell(_) => Group::Cell,
            Self::Cloud(_) => Group::Cloud,
            Self::OtherRobot(_) => Group::OtherRobot,
        }
    }

    /// How many places it has for things that can move. Some may be empty.
    pub fn places(&self) -> u32 {
        match self {
            Self::World(world) => world.slot_count(),
            Self::Cell(_) => 0,
            Self::Cloud(_) => 1,
            Self::OtherRobot(other) => {
                (other.posture.robot.links.len() + other.attachments.len()) as u32
            }
        }
    }
}

impl<'s> Scope<'s> {
    #[inline]
    pub(super) fn sources(&self) -> impl Iterator<Item = Source<'s>> + use<'_, 's> {
        self.sources.iter().map_while(|source| *source)
    }

    /// The source with this number among those of its kind.
    #[inline(never)]
    pub(super) fn source(&self, group: Group, n: u8) -> Option<Source<'s>> {
        self.sources().filter(|source| source.group() == group).nth(n.into())
    }

    /// How many sources of one kind there are.
    pub(super) fn source_count(&self, group: Group) -> u32 {
        self.sources().filter(|source| source.group() == group).count() as u32
    }

    /// An obstacle as the first source of its kind would name it, and its own source.
    fn locate(&self, item: Item) -> Option<(Item, Source<'s>)> {
        let (first, n) = item.split();
        Some((first, self.source(Group::of(first)?, n)?))
    }

    pub(super) fn filter(&self) -> Filter<'static> {
        let filter = Filter::new(self.mask);
        self.environment.map_or(filter, |environment| filter.in_environment(environment))
    }

    /// Visits the obstacles of one kind whose boxes are within the limit of `region`, a box in the world.
    pub(super) fn search_group(
        &self,
        group: Group,
        region: &Aabb,
        mut limit: f32,
        work: Work,
        visit: &mut ObstacleVisit,
    ) -> Searched {
        let count = self.source_count(group);
        work.each(0..count, |n| {
            let source = self.source(group, n as u8).ok_or(Halt::Corrupt)?;
            let searched =
                self.search_source(source, region, limit, work, &mut |item, aabb, gap| {
                    limit = visit(item.nth(n as u8), aabb, gap)?;
                    Ok(limit)
                });
            // Nothing is known of the sources that come later.
            searched.map_err(|halt| halt.leaving(if n + 1 < count { f32::MIN } else { f32::MAX }))
        })
    }

    fn search_source(
        &self,
        source: Source,
        region: &Aabb,
        mut limit: f32,
        work: Work,
        visit: &mut ObstacleVisit,
    ) -> Searched {
        let (filter, cost) = (self.filter(), |aabb: &Aabb| box_gap(region, aabb));
        let mut body = |kind: fn(_) -> Item, found: Found| {
            work.pay(price::ITEM.saturating_add(self.lookup_price()))?;
            visit(kind(found.handle), found.aabb, cost(found.aabb))
        };
        match source {
            Source::Cell(cell) => {
                return cell.search(&filter, limit, work, cost, |found, _| body(Item::Cell, found));
            }
            // A world's tree changes as its bodies move, so a search of it cannot go on later.
            Source::World(world) if !work.can_resume() => {
                return world
                    .search(&filter, limit, work, cost, |found, _| body(Item::Obstacle, found));
            }
            _ => {}
        }
        // A body keeps its box, where that of a cloud or a link must be worked out.
        let price = if let Source::World(_) = source { price::NODE / 2 } else { price::ITEM_PAIR };
        let searched = work.each(0..source.places(), |place| {
            work.pay(price)?;
            if let Some(item) = item_at(source, place, &filter)
                && let aabb = obstacle_aabb(item, source).unwrap_or(Aabb::EVERYWHERE)
                && let gap = cost(&aabb)
                && !(gap > limit)
            {
                work.pay(price::ITEM.saturating_add(self.lookup_price()))?;
                limit = visit(item, &aabb, gap)?;
            }
            Ok(())
        });
        // Nothing is known of the obstacles that such a loop does not come to.
        searched.map_err(|halt: Halt| halt.leaving(f32::NEG_INFINITY))
    }

    /// A box in the world that holds an obstacle.
    pub(super) fn obstacle_aabb(&self, item: Item) -> Option<Aabb> {
        let (first, source) = self.locate(item)?;
        obstacle_aabb(first, source)
    }
}

/// The obstacle at one of a source's places.
#[inline]
pub(super) fn item_at(source: Source, place: u32, filter: &Filter) -> Option<Item> {
    match source {
        Source::World(world) => {
            let found = world.found(place)?;
            filter.admits(found.handle, found.body).then_some(Item::Obstacle(found.handle))
        }
        Source::Cell(_) => None,
        Source::Cloud(_) => Some(Item::Cloud),
        Source::OtherRobot(other) => {
            let links = other.posture.robot.links;
            match links.get(place as usize) {
                Some(link) => link.has_shapes().then_some(Item::OtherLink(LinkId(place as u16))),
                None => Some(Item::OtherAttachment(place as usize - links.len())),
            }
        }
    }
}

#[inline]
fn obstacle_aabb(item: Item, source: Source) -> Option<Aabb> {
    match (item, source) {
        (Item::Obstacle(body), Source::World(world)) => Some(*world.found(body.slot)?.aabb),
        (Item::Cell(body), Source::Cell(cell)) => cell.body_aabb(body),
        (_, Source::Cloud(cloud)) => Some(cloud.placed(Vec3::ZERO).loose_aabb()),
        (_, Source::OtherRobot(PosedRobot { posture, attachments })) => {
            Some(posture.in_world(&posture.own_aabb(as_own(item)?, attachments)?))
        }
        _ => None,
    }
}

pub(super) fn shape_count(item: Item, scope: &Scope) -> u32 {
    match item.split().0 {
        Item::OtherLink(link) => match scope.locate(item) {
            Some((_, Source::OtherRobot(other))) => other.posture.shape_count(Item::Link(link)),
            _ => 1,
        },
        _ => 1,
    }
}

/// One shape of an obstacle, measured from `origin`.
pub(super) fn shape<'r, 's>(
    item: Item,
    index: u32,
    origin: Vec3,
    scope: &'r Scope<'s>,
    read: &'r mut Option<Shape<'s>>,
) -> Option<Placed<'r>> {
    match scope.locate(item)? {
        (Item::Obstacle(body), Source::World(world)) => {
            Some(world.body(body).ok()?.posed().placed(origin))
        }
        (Item::Cell(body), Source::Cell(cell)) => {
            let (shape, pose) = cell.shape_and_pose(body)?;
            Some(read.insert(shape).at(pose).placed(origin))
        }
        (_, Source::Cloud(cloud)) => Some(cloud.placed(origin)),
        (first, Source::OtherRobot(other)) => {
            let Placed { shape, frame, magnitude } =
                other.posture.own_shape(as_own(first)?, index, other.attachments, read)?;
            let apart = other.posture.origin - origin;
            Some(Placed {
                shape,
                frame: Transform { origin: frame.origin + apart, ..frame },
                magnitude: magnitude + 2.0 * apart.abs_sum(),
            })
        }
        _ => None,
    }
}

/// The boxes of a pair's two items, in the world.
pub(super) fn boxes<'p>(
    posture: &Posture<'p>,
    [a, b]: [Item; 2],
    scope: &Scope<'p>,
) -> Option<[Aabb; 2]> {
    let own = |item| Some(posture.in_world(&posture.own_aabb(item, scope.attachments)?));
    Some([own(a)?, if b.is_own() { own(b)? } else { scope.obstacle_aabb(b)? }])
}

/// An item of the other robot, as that robot names it.
pub(super) fn as_own(item: Item) -> Option<Item> {
    match item {
        Item::OtherLink(link) => Some(Item::Link(link)),
        Item::OtherAttachment(index) => Some(Item::Attachment(index)),
        _ => None,
    }
}

impl Occupant for PosedRobot<'_> {
    fn distance(&self, point: Vec3, limit: f32) -> f32 {
        let Self { posture, attachments } = self;
        let point = POINT.at(Pose { position: point, ..Pose::IDENTITY }).placed(posture.origin);
        let held = (0..attachments.len()).map(Item::Attachment);
        let mut least = f32::MAX;
        for item in posture.robot.shaped_links().map(Item::Link).chain(held) {
            let gap = |aabb: Aabb| box_gap(&aabb, &Aabb::point(point.frame.origin));
            if posture.own_aabb(item, attachments).is_some_and(|aabb| gap(aabb) > min(least, limit))
            {
                continue;
            }
            for index in 0..posture.shape_count(item) {
                if let Some(shape) = posture.own_shape(item, index, attachments, &mut None) {
                    let goal = Goal { above: min(least, limit), holes: true, ..Goal::GAP };
                    least = min(max(solve(&shape, &point, &goal).value, 0.0), least);
                }
            }
        }
        least
    }
}

impl<'s> Scope<'s> {
    /// An obstacle of a world or a cloud, if it is a voxel map or a height field.
    #[inline]
    pub(super) fn grid(&self, item: Item) -> Option<Posed<'s>> {
        let posed = match self.locate(item)? {
            (Item::Obstacle(body), Source::World(world)) => {
                world.found(body.slot).map(|found| found.body.shape().at(found.body.pose()))?
            }
            (_, Source::Cloud(cloud)) => *cloud,
            _ => return None,
        };
        posed.shape.grid().map(|_| posed)
    }
}
