//! The four kinds of obstacle that a scope can hold, searched and read alike.

use super::kinematics::Posture;
use super::{Item, PosedRobot, Scope};
use crate::budget::{Halt, Next, Searched, Work, price};
use crate::math::{Transform, Vec3};
use crate::separation::box_gap;
use crate::shape::Placed;
use crate::volume::Aabb;
use crate::world::{Bodies, Found};
use crate::{Filter, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    World,
    Cell,
    Cloud,
    OtherRobot,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::World, Self::Cell, Self::Cloud, Self::OtherRobot];
}

/// Takes an obstacle, its box in the world, and the gap to that box.
pub(super) type ObstacleVisit<'v> = dyn FnMut(Item, &Aabb, f32) -> Next + 'v;

impl<'s> Scope<'s> {
    pub(super) fn has(&self, group: Group) -> bool {
        match group {
            Group::World => self.obstacles.is_some(),
            Group::Cell => self.cell.is_some(),
            Group::Cloud => self.cloud.is_some(),
            Group::OtherRobot => self.other.is_some(),
        }
    }

    /// A box that is measured from the base, in the world.
    pub(super) fn in_world(&self, aabb: &Aabb) -> Aabb {
        shifted(aabb, self.base.position)
    }

    /// Visits the obstacles of one group whose boxes are within the limit of `region`, a box in the world.
    pub(super) fn search_group(
        &self,
        group: Group,
        region: &Aabb,
        mut limit: f32,
        work: Work,
        visit: &mut ObstacleVisit,
    ) -> Searched {
        let (filter, cost) = (Filter::new(self.mask), |aabb: &Aabb| box_gap(region, aabb));
        let mut body = |kind: fn(_) -> Item, found: Found| {
            work.pay(price::ITEM.saturating_add(self.lookup_price()))?;
            visit(kind(found.handle), found.aabb, cost(found.aabb))
        };
        let count = match (group, self.obstacles, self.cell, self.other) {
            (Group::Cell, _, Some(cell), _) => {
                return cell.search(&filter, limit, work, cost, |found, _| body(Item::Cell, found));
            }
            // A world's tree changes as its bodies move, so a search of it cannot go on later.
            (Group::World, Some(world), ..) if !work.can_resume() => {
                return world
                    .search(&filter, limit, work, cost, |found, _| body(Item::Obstacle, found));
            }
            (Group::World, Some(world), ..) => world.slot_count(),
            (Group::OtherRobot, .., Some(other)) => other.item_count(),
            _ => u32::from(self.has(group)),
        };
        // Nothing is known of the obstacles that such a loop does not come to.
        let searched = work.each(0..count, |index| {
            work.pay(price::ITEM_PAIR)?;
            if let Some((item, aabb)) = self.listed(group, index)
                && let gap = cost(&aabb)
                && !(gap > limit)
            {
                work.pay(self.lookup_price())?;
                limit = visit(item, &aabb, gap)?;
            }
            Ok(())
        });
        searched.map_err(|halt: Halt| halt.leaving(f32::NEG_INFINITY))
    }

    /// The obstacle at one place of a group that is not the cell, and its box in the world.
    fn listed(&self, group: Group, index: u32) -> Option<(Item, Aabb)> {
        let item = match group {
            Group::World => {
                let found = self.obstacles?.found(index)?;
                return self
                    .mask
                    .admits(found.body.layers())
                    .then_some((Item::Obstacle(found.handle), *found.aabb));
            }
            Group::OtherRobot => self.other?.item(index)?,
            Group::Cloud => Item::Cloud,
            Group::Cell => return None,
        };
        Some((item, self.obstacle_aabb(item).unwrap_or(Aabb::EVERYWHERE)))
    }

    /// A box in the world that holds an obstacle.
    pub(super) fn obstacle_aabb(&self, item: Item) -> Option<Aabb> {
        match item {
            Item::Obstacle(body) => Some(*self.obstacles?.found(body.slot)?.aabb),
            Item::Cell(body) => self.cell?.body_aabb(body),
            Item::Cloud => Some(self.cloud?.placed(Vec3::ZERO).loose_aabb()),
            _ => {
                let other = self.other?;
                Some(shifted(
                    &other.posture.own_aabb(as_own(item)?, other.attachments)?,
                    other.base.position,
                ))
            }
        }
    }
}

/// One shape of an obstacle, measured from the robot's base.
pub(super) fn obstacle_shape<'r, 's>(
    item: Item,
    index: u32,
    scope: &'r Scope<'s>,
    read: &'r mut Option<Shape<'s>>,
) -> Option<Placed<'r>> {
    let origin = scope.base.position;
    match item {
        Item::Obstacle(body) => Some(scope.obstacles?.body(body).ok()?.posed().placed(origin)),
        Item::Cell(body) => {
            let (shape, pose) = scope.cell?.shape_and_pose(body)?;
            Some(read.insert(shape).at(pose).placed(origin))
        }
        Item::Cloud => Some(scope.cloud?.placed(origin)),
        _ => {
            let other = scope.other?;
            let Placed { shape, frame, magnitude } =
                other.posture.own_shape(as_own(item)?, index, other.attachments, read)?;
            let apart = other.base.position - origin;
            Some(Placed {
                shape,
                frame: Transform { origin: frame.origin + apart, ..frame },
                magnitude: magnitude + 2.0 * apart.abs_sum(),
            })
        }
    }
}

/// The boxes of a pair's two items, in the world.
pub(super) fn boxes<'p>(
    posture: &Posture<'p>,
    [a, b]: [Item; 2],
    scope: &Scope<'p>,
) -> Option<[Aabb; 2]> {
    let own = |item| Some(scope.in_world(&posture.own_aabb(item, scope.attachments)?));
    Some([own(a)?, if b.is_own() { own(b)? } else { scope.obstacle_aabb(b)? }])
}

impl PosedRobot<'_> {
    /// The number of its links and attachments.
    pub(super) fn item_count(&self) -> u32 {
        (self.posture.robot.links.len() + self.attachments.len()) as u32
    }

    /// One of those, as the first robot names it; `None` for a link with no shape.
    pub(super) fn item(&self, index: u32) -> Option<Item> {
        let links = self.posture.robot.links;
        match links.get(index as usize) {
            Some(link) => link.has_shapes().then_some(Item::OtherLink(super::LinkId(index as u16))),
            None => Some(Item::OtherAttachment(index as usize - links.len())),
        }
    }
}

/// An item of the other robot, as that robot names it.
pub(super) fn as_own(item: Item) -> Option<Item> {
    match item {
        Item::OtherLink(link) => Some(Item::Link(link)),
        Item::OtherAttachment(index) => Some(Item::Attachment(index)),
        _ => None,
    }
}

fn shifted(aabb: &Aabb, by: Vec3) -> Aabb {
    // Padding by nothing still allows for the rounding of the sums.
    Aabb { min: aabb.min + by, max: aabb.max + by }.padded(Vec3::ZERO)
}
