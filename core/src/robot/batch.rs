//! A robot and its scope as plain lists of rough volumes, for code that tests many poses at once; and
//! the exact solvers, one pair at a time, for whatever those volumes leave undecided.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::item::Carried;
use super::kinematics::{Extent, Posture};
use super::motion::{Look, Path};
use super::obstacles::{Group, shape as obstacle_shape};
use super::speed::distance_along;
use super::{Checker, Item, LinkId, Robot, Scope, Slot};
use crate::budget::{Halt, Work};
use crate::math::{Transform, Vec3};
use crate::separation::Goal;
use crate::shape::{Form, Pieces, Placed};
use crate::volume::{Aabb, ROUNDING};
use crate::{Budget, Error};

/// With more obstacles than this, searching their tree for each pose beats testing them all.
const MOST_OBSTACLES: usize = 48;

/// A mesh, a cloud or a compound is covered by up to this many boxes of its tree.
const BOXES_PER_OBSTACLE: usize = 12;

/// Kinematics in lanes has a sine and cosine of its own, so it is allowed this many times core's error.
const LANE_ERROR: f32 = 2.0;

/// A frame that a joint moves by `multiplier * position + offset`, about or along its Z axis.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "as in the frame that it copies")]
pub struct Gearing {
    pub parent: usize,
    pub joint: usize,
    pub rest: Transform,
    pub multiplier: f32,
    pub offset: f32,
    pub slides: bool,
}

/// A capsule that holds a link or an attachment.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    /// The frame that it is given in.
    pub frame: usize,
    /// The ends of its axis.
    pub ends: [Vec3; 2],
    /// Its radius.
    pub radius: f32,
}

/// A box that holds an obstacle or a part of one, measured from the robot's base.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Its middle and its axes.
    pub frame: Transform,
    /// Half its sides, with room for rounding.
    pub half: Vec3,
}

/// What the first item of a pair is tested against.
#[derive(Clone, Debug)]
pub enum Second {
    /// A place in [`Plan::volumes`].
    Volume(usize),
    /// Places in [`Plan::blocks`].
    Blocks(Range<usize>),
}

/// One pair of the scope.
#[derive(Clone, Debug)]
pub struct PlannedPair {
    items: [Item; 2],
    frames: [usize; 2],
    /// The pair's own margin.
    pub margin: f32,
    /// A place in [`Plan::volumes`].
    pub first: usize,
    /// The other side.
    pub second: Second,
    /// A place in [`Plan::chains`].
    pub chain: usize,
}

/// The joints between the two sides of a pair.
#[derive(Clone, Debug)]
pub struct Chain {
    /// The two sides.
    sides: [Carried; 2],
    /// The joints that move them, in order.
    pub joints: Vec<usize>,
}

/// A robot in a scope, at a margin.
#[derive(Debug)]
pub struct Plan<'a> {
    /// The robot.
    pub robot: &'a Robot<'a>,
    /// Its scope, with no budget.
    pub scope: Scope<'a>,
    /// The query's margin.
    pub margin: f32,
    /// Frame 0, which is the base.
    pub base: Transform,
    /// Frame `i + 1`.
    pub frames: Vec<Gearing>,
    /// Each link that has shapes, and then each attachment.
    pub volumes: Vec<Volume>,
    /// The obstacles' boxes.
    pub blocks: Vec<Block>,
    /// The pairs that are not excused.
    pub pairs: Vec<PlannedPair>,
    /// The pairs of one item with obstacles share a chain.
    pub chains: Vec<Chain>,
    /// Whether `pairs` leaves out the obstacles, because there are too many.
    pub has_unlisted_obstacles: bool,
}

impl<'a> Plan<'a> {
    /// Lists everything in the scope.
    pub fn new(robot: &'a Robot<'a>, scope: &Scope<'a>, margin: f32) -> Result<Self, Error> {
        robot.validate()?;
        scope.check_sources()?;
        let gearing = |frame: &super::model::Frame| Gearing {
            parent: frame.parent.into(),
            joint: frame.joint.into(),
            rest: frame.rest,
            multiplier: frame.multiplier,
            offset: frame.offset,
            slides: frame.slides(),
        };
        let own: Vec<_> = robot
            .shaped_links()
            .map(Item::Link)
            .chain((0..scope.attachments.len()).map(Item::Attachment))
            .collect();
        let obstacles = obstacles(scope)?;
        let mut plan = Self {
            robot,
            scope: scope.with_budget(Budget::UNLIMITED),
            margin: scope.valid_margin(robot, margin)?,
            base: Transform { axes: scope.base.rotation.axes(), origin: Vec3::ZERO },
            frames: robot.frames.iter().map(gearing).collect(),
            volumes: own
                .iter()
                .map(|&item| volume(item, robot, scope))
                .collect::<Option<_>>()
                .ok_or(Error::BadIndex)?,
            blocks: Vec::new(),
            pairs: Vec::new(),
            chains: Vec::new(),
            has_unlisted_obstacles: obstacles.is_none(),
        };
        let links = robot.pairs.iter().filter_map(|pair| {
            let [a, b] =
                pair.map(|link| own.iter().position(|&item| item == Item::Link(LinkId(link))));
            Some([a?, b?])
        });
        let attached = (own.len() - scope.attachments.len()..own.len())
            .flat_map(|held| (0..held).map(move |earlier| [earlier, held]));
        let attached: Vec<_> =
            attached.filter(|&[a, b]| scope.has_held_pair(robot, [own[a], own[b]])).collect();
        for [a, b] in links.chain(attached).filter(|_| scope.itself) {
            let chain = plan.add_chain([own[a], own[b]])?;
            plan.add_pair([own[a], own[b]], a, Second::Volume(b), chain);
        }
        let mut listed = Vec::new();
        for obstacle in obstacles.unwrap_or_default() {
            let first = plan.blocks.len();
            plan.blocks.extend(blocks(obstacle, scope).ok_or(Error::Corrupt)?);
            listed.push((obstacle, first..plan.blocks.len()));
        }
        for (first, &item) in
            own.iter().enumerate().filter(|own| Scope::meets_others(robot, *own.1))
        {
            let chain = plan.add_chain([item, Item::Unvisited])?;
            listed.iter().for_each(|(obstacle, blocks)| {
                plan.add_pair([item, *obstacle], first, Second::Blocks(blocks.clone()), chain)
            });
        }
        Ok(plan)
    }

    /// For each chain, a bound of how far its sides move relative to each other along a straight path.
    pub fn speeds(&self, [from, to]: [&[f32]; 2], speeds: &mut [f32]) {
        speeds
            .iter_mut()
            .zip(&self.chains)
            .for_each(|(speed, chain)| *speed = self.speed(chain, [from, to]));
    }

    #[inline]
    fn speed(&self, chain: &Chain, [from, to]: [&[f32]; 2]) -> f32 {
        distance_along(self.robot, chain.sides, [from, to]).unwrap_or(f32::INFINITY)
    }

    fn add_chain(&mut self, items: [Item; 2]) -> Result<usize, Error> {
        let side =
            |item| Carried::of(item, self.robot, self.scope.attachments).ok_or(Error::BadIndex);
        let mut chain = Chain { sides: [side(items[0])?, side(items[1])?], joints: Vec::new() };
        let between = super::speed::Chain::new(self.robot, chain.sides.map(|side| side.frame));
        between
            .and_then(|between| {
                between.each_frame(self.robot, |_, frame, _| {
                    chain.joints.push(frame.joint.into());
                    Some(())
                })
            })
            .ok_or(Error::BadIndex)?;
        chain.joints.sort_unstable();
        chain.joints.dedup();
        self.chains.push(chain);
        Ok(self.chains.len() - 1)
    }

    fn add_pair(&mut self, items: [Item; 2], first: usize, second: Second, chain: usize) {
        if !self.scope.excuses(items) {
            let frames = [
                self.volumes[first].frame,
                if let Second::Volume(other) = second { self.volumes[other].frame } else { 0 },
            ];
            let margin = self.scope.margin(self.robot, items[0], Some(items[1]), self.margin);
            self.pairs.push(PlannedPair { items, frames, margin, first, second, chain });
        }
    }
}

fn volume(item: Item, robot: &Robot, scope: &Scope) -> Option<Volume> {
    let link = robot.links.get(item.carrier(scope.attachments)?.index())?;
    let Item::Attachment(index) = item else {
        return Some(Volume { frame: link.frame as usize, ends: link.axis, radius: link.radius });
    };
    // The capsule runs along the longest side of the attachment's own box.
    let attachment = scope.attachments.get(index)?;
    let (bounds, place) =
        (attachment.shape.form().bounds(), link.place.then(&attachment.pose.transform()));
    let along = bounds.half_extents() * bounds.half_extents().max_axis().unit();
    let radius = (bounds.half_extents() - along).length()
        + 4.0 * ROUNDING * (attachment.radius + link.place.origin.abs_sum());
    Some(Volume {
        frame: link.frame as usize,
        ends: [-1.0, 1.0].map(|end| place.point(bounds.center() + along * end)),
        radius,
    })
}

/// Every obstacle, or `None` if there are too many.
fn obstacles(scope: &Scope) -> Result<Option<Vec<Item>>, Error> {
    let mut all = Vec::new();
    for group in Group::ALL.into_iter().filter(|&group| scope.source_count(group) > 0) {
        let searched = scope.search_group(
            group,
            &Aabb::ORIGIN,
            f32::MAX,
            Work::UNLIMITED,
            &mut |item, _, _| {
                all.push(item);
                if all.len() > MOST_OBSTACLES { Err(Halt::Stopped) } else { Ok(f32::MAX) }
            },
        );
        crate::error::searched(searched)?;
    }
    Ok((all.len() <= MOST_OBSTACLES).then_some(all))
}

/// Boxes that together hold an obstacle.
fn blocks(obstacle: Item, scope: &Scope) -> Option<Vec<Block>> {
    let block = |frame: &Transform, magnitude: f32, aabb: Aabb| Block {
        frame: Transform { origin: frame.point(aabb.center()), ..*frame },
        half: aabb.half_extents()
            + Vec3::splat(4.0 * ROUNDING * (magnitude + aabb.extent().abs_sum())),
    };
    if let Item::OtherLink(_) = obstacle.split().0 {
        let frame = Transform { origin: -scope.base.position, ..Transform::IDENTITY };
        return Some(vec![block(&frame, frame.origin.abs_sum(), scope.obstacle_aabb(obstacle)?)]);
    }
    let mut read = None;
    let Placed { shape, frame, magnitude } =
        obstacle_shape(obstacle, 0, scope.base.position, scope, &mut read)?;
    let (form, mut places) = (shape.form(), vec![0]);
    let tree = form.tree();
    // The boxes of a solid mesh's triangles do not hold its inside.
    if tree.nodes.is_empty()
        || matches!(form, Form::Pieces(Pieces::Triangles(mesh)) if mesh.is_solid())
    {
        return Some(vec![block(&frame, magnitude, form.bounds())]);
    }
    let bounds = |place: u32| {
        tree.nodes.get(place as usize).map_or(Aabb::EVERYWHERE, |node| form.scaled(node.bounds()))
    };
    while places.len() < BOXES_PER_OBSTACLE {
        let inner = places
            .iter()
            .enumerate()
            .filter_map(|(index, &place)| Some((index, crate::bvh::children(tree.nodes, place)?)));
        let Some((index, children)) =
            inner.max_by(|a, b| bounds(places[a.0]).area().total_cmp(&bounds(places[b.0]).area()))
        else {
            break;
        };
        places.splice(index..=index, children);
    }
    Some(places.into_iter().map(|place| block(&frame, magnitude, bounds(place))).collect())
}

/// One thread's exact solvers.
#[derive(Debug)]
pub struct PairSolver<'p> {
    plan: &'p Plan<'p>,
    extent: Extent,
    slots: Vec<Slot>,
    /// The rounding of the poses that are being checked; see [`Posture`].
    tilt: f32,
    magnitude: f32,
}

impl<'p> PairSolver<'p> {
    /// Solvers for the pairs of `plan`.
    pub fn new(plan: &'p Plan<'p>) -> Self {
        let mut slots = vec![Slot::EMPTY; plan.robot.slots_needed()];
        Self { plan, extent: plan.robot.prepare(&mut slots), slots, tilt: 0.0, magnitude: 0.0 }
    }

    /// The scalar path, in this solver's storage.
    pub fn checker(&mut self) -> Checker<'_> {
        let (now, start) = self.slots.split_at_mut(self.plan.robot.slots_needed() / 2);
        Checker { robot: self.plan.robot, extent: self.extent, slots: [now, start] }
    }

    /// Gets ready for poses whose positions are no larger than these. Returns how much rounding can take
    /// from a gap between volumes in such a pose.
    pub fn expect(&mut self, largest: &[f32]) -> Result<f32, Error> {
        let posture = Posture::new(
            self.plan.robot,
            self.extent,
            self.plan.scope.base,
            [largest; 2],
            0.0,
            &mut self.slots,
        )?;
        (self.tilt, self.magnitude) = (LANE_ERROR * posture.tilt, LANE_ERROR * posture.magnitude);
        // Twice for the two sides, and once more for the test's own rounding.
        Ok(3.0 * ROUNDING * self.magnitude)
    }

    /// Whether a pair is proven more than its margin apart, given where its frames are.
    #[inline]
    pub fn is_clear(
        &mut self,
        pair: &PlannedPair,
        frame: impl Fn(usize) -> Transform,
        hint: Vec3,
    ) -> Result<bool, Error> {
        pair.frames.into_iter().for_each(|index| self.slots[index].frame = frame(index));
        let posture = Posture {
            robot: self.plan.robot,
            slots: &self.slots,
            origin: self.plan.scope.base.position,
            tilt: self.tilt,
            magnitude: self.magnitude,
        };
        let goal = Goal { hint, ..Goal::GAP.deciding(pair.margin) };
        Ok(posture.separation(pair.items, &self.plan.scope, &goal)?.lower > pair.margin)
    }

    /// A lower bound of a pair's gap in every pose whose positions lie between `low` and `high`.
    pub fn least_gap(
        &mut self,
        pair: &PlannedPair,
        [low, high]: [&[f32]; 2],
    ) -> Result<f32, Error> {
        let plan = self.plan;
        let posture = Posture::new(
            plan.robot,
            self.extent,
            plan.scope.base,
            [low, high],
            0.5,
            &mut self.slots,
        )?;
        Ok(posture.separation(pair.items, &plan.scope, &Goal::GAP)?.lower
            - 0.5 * plan.speed(&plan.chains[pair.chain], [low, high]))
    }

    /// Whether a pair is proven to keep its margin over some shares of a straight path.
    pub fn stays_clear(
        &mut self,
        pair: &PlannedPair,
        ends: [&[f32]; 2],
        shares: Range<f32>,
    ) -> Result<bool, Error> {
        let plan = self.plan;
        let mut share = shares.start;
        loop {
            let now = Posture::new(
                plan.robot,
                self.extent,
                plan.scope.base,
                ends,
                share,
                &mut self.slots,
            )?;
            let path = Path {
                scope: &plan.scope,
                ends,
                slop: now.slop(self.extent.radius),
                work: Work::UNLIMITED,
            };
            let look = Look {
                pair: pair.items,
                margin: pair.margin,
                hint: Vec3::ZERO,
                may_enclose: share == shares.start,
            };
            let rest = shares.end - share;
            match path.stride(&now, look, rest, &mut |_, _, _, _| Err(Halt::Stopped)) {
                Ok(stride) if stride >= rest => return Ok(true),
                Ok(stride) if (share + stride).next_down() > share => {
                    share = (share + stride).next_down()
                }
                Err(Halt::Corrupt) => return Err(Error::Corrupt),
                _ => return Ok(false),
            }
        }
    }
}
