//! The scope's pairs and the exact solvers, one pair at a time, for code that first tries many poses at
//! once with rough volumes. Such code holds no rule of its own about pairs, margins or strides.

use alloc::vec::Vec;
use core::hash::Hasher;
use core::ops::Range;

use super::checker::Checker;
use super::item::{Carried, Item};
use super::kinematics::{Extent, Posture, Slot};
use super::model::{Colliders, Robot};
use super::motion::Question;
use super::obstacles::{self, Group};
use super::scope::{Scope, Source, Visitor};
use crate::budget::{Halt, Work};
use crate::digest::Digest;
use crate::math::{MAX_ANGLE, Transform, Vec3};
use crate::separation::Goal;
use crate::shape::{Form, Piece, Placed};
use crate::volume::{Aabb, ROUNDING};
use crate::{Budget, Error, Pose, Shape};

/// Kinematics in lanes has a sine and cosine of its own, so it is allowed this many times core's error.
const LANE_ERROR: f32 = 2.0;

/// A stretch that takes more poses than this counts as blocked. It is a few seconds of work.
const MOST_POSES: u32 = 1 << 20;

/// One part of an obstacle, measured from the robot's base.
#[derive(Clone, Debug)]
pub struct Obstacle<'a> {
    /// What it is a part of.
    pub item: Item,
    /// Where it is.
    pub frame: Transform,
    /// How far rounding can have moved it.
    pub rounding: f32,
    /// A box around it in that frame.
    pub bounds: Aabb,
    /// Its shape, unless it belongs to another robot and is no solid.
    pub shape: Option<Shape<'a>>,
}

impl Obstacle<'_> {
    /// Whether it is a voxel map or a height field.
    pub fn is_grid(&self) -> bool {
        self.shape.as_ref().is_some_and(|shape| shape.grid().is_some())
    }

    /// Whether it is a grid that a quick look shows to have nothing in a box of its own frame.
    #[inline]
    pub fn is_empty_in(&self, region: &Aabb) -> bool {
        let is_empty = |shape: &Shape| {
            shape.at(Pose::IDENTITY).placed(Vec3::ZERO).is_clear_grid_in(region, Work::UNLIMITED)
        };
        self.shape.as_ref().is_some_and(is_empty)
    }

    /// The box of a node of its tree of pieces, and that node's children. `None` if it has no such tree.
    #[inline]
    pub fn node(&self, place: u32) -> Option<(Aabb, Option<[u32; 2]>)> {
        let Form::Pieces(pieces) = self.shape.as_ref()?.form() else { return None };
        let nodes = pieces.tree().nodes;
        Some((
            pieces.scaled(nodes.get(place as usize)?.bounds()),
            crate::bvh::children(nodes, place),
        ))
    }

    /// The pieces of a leaf of that tree.
    #[inline]
    pub fn pieces(&self, place: u32) -> Option<impl Iterator<Item = u32>> {
        let tree = self.shape.as_ref()?.form().tree();
        Some(tree.run(place).ok()?.map(move |entry| tree.item(entry)))
    }

    /// How far a piece stands out of its core. A convex shape is its own only piece.
    pub fn radius(&self, piece: u32) -> Option<f32> {
        self.with_piece(piece, |piece| piece.convex.radius)
    }

    /// The point of a piece's core that is farthest along a unit direction; NaN if there is no such piece.
    pub fn farthest(&self, piece: u32, direction: Vec3) -> Vec3 {
        self.with_piece(piece, |piece| piece.frame.point(piece.convex.support(direction)))
            .unwrap_or(Vec3::splat(f32::NAN))
    }

    #[inline(always)]
    fn with_piece<T>(&self, piece: u32, work: impl FnOnce(&Piece) -> T) -> Option<T> {
        let placed =
            Placed { shape: self.shape.as_ref()?, frame: Transform::IDENTITY, magnitude: 0.0 };
        match placed.shape.form() {
            Form::Convex(convex) => Some(work(&placed.piece(convex))),
            Form::Pieces(pieces) => Some(work(&pieces.piece(piece, &placed, &mut None).ok()?)),
            Form::Parts(_) => None,
        }
    }
}

/// How far the rounding of some poses can put a link out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rounding {
    /// What it can take from a gap between two volumes.
    pub gap: f32,
    /// The slop of a motion among those poses.
    pub slop: f32,
}

/// A robot in a scope, at a margin. Its methods work in `slots`, which are [`Robot::slots_needed`] long.
#[derive(Clone, Copy, Debug)]
pub struct Exact<'a> {
    /// The robot.
    pub robot: &'a Robot<'a>,
    /// Its scope, with no budget.
    pub scope: Scope<'a>,
    /// The query's margin.
    pub margin: f32,
    extent: Extent,
}

impl<'a> Exact<'a> {
    /// Refuses what a checker would.
    pub fn new(robot: &'a Robot<'a>, scope: &Scope<'a>, margin: f32) -> Result<Self, Error> {
        robot.validate().and(scope.check_sources())?;
        let extent = robot.prepare(&mut alloc::vec![Slot::EMPTY; robot.slots_needed()]);
        let (margin, scope) =
            (scope.valid_margin(robot, margin)?, scope.with_budget(Budget::UNLIMITED));
        Ok(Self { robot, scope, margin, extent })
    }

    /// No point of a link is farther than this along the chain from the base, slides apart.
    pub fn radius(&self) -> f32 {
        self.extent.radius
    }

    /// The axes of frame 0.
    pub fn base_axes(&self) -> [Vec3; 3] {
        self.scope.base.rotation.axes()
    }

    /// The same for two robots only if their frames, shapes and pairs are.
    pub fn digest(&self) -> u64 {
        let (robot, mut digest) = (self.robot, Digest::EMPTY);
        digest.words(robot.frames);
        digest.words(robot.links);
        digest.words(robot.joints);
        digest.write_u64(fold(bytemuck::cast_slice(robot.pairs)));
        match robot.colliders {
            Colliders::Baked(file, _) => file.digest(&mut digest),
            Colliders::Listed(colliders) => colliders.iter().for_each(|collider| {
                digest.words(&[collider.place]);
                match &collider.shape {
                    Shape::Hull(hull) => {
                        digest.write_u64(fold(bytemuck::cast_slice(hull.vertices())))
                    }
                    Shape::HullTree(tree) => {
                        digest.words(&[tree.mirror * tree.step]);
                        digest.write_u64(fold(bytemuck::cast_slice(&tree.hulls)));
                        digest.write_u64(fold(bytemuck::cast_slice(&tree.vertices)));
                    }
                    shape => shape.digest(&mut digest),
                }
            }),
        }
        digest.state
    }

    /// Each link that has shapes, and then each attachment.
    pub fn own_items(&self) -> impl Iterator<Item = Item> + Clone + use<'a> {
        self.scope.own_items(self.robot)
    }

    /// The frame that carries one of those.
    pub fn frame_of(&self, item: Item) -> Result<usize, Error> {
        let side = Carried::of(item, self.robot, self.scope.attachments).ok_or(Error::BadIndex)?;
        Ok(side.frame as usize)
    }

    /// Its shapes in that frame. None of them is a compound.
    pub fn shapes_of(&self, item: Item) -> Result<Vec<(Shape<'a>, Transform)>, Error> {
        let link =
            item.carrier(self.scope.attachments).and_then(|it| self.robot.links.get(it.index()));
        let (link, mut shapes) = (link.ok_or(Error::BadIndex)?, Vec::new());
        let mut add = |shape: &Shape<'a>, place: Transform| match shape.cloned_parts() {
            Some(parts) => shapes
                .extend(parts.into_iter().map(|it| (it.shape, place.then(&it.pose.transform())))),
            None => shapes.push((shape.clone(), place)),
        };
        if let Item::Attachment(index) = item {
            let attachment = &self.scope.attachments[index];
            add(&attachment.shape, link.place.then(&attachment.pose.transform()));
        } else {
            for index in link.colliders[0]..link.colliders[1] {
                let mut read = None;
                let (shape, place) =
                    self.robot.colliders.get(index.into(), &mut read).ok_or(Error::Corrupt)?;
                add(shape, *place);
            }
        }
        Ok(shapes)
    }

    /// The margin of a pair, or `None` if the scope does not have it. Two links must be one of the robot's pairs.
    #[inline]
    pub fn margin_of(&self, pair @ [a, b]: [Item; 2]) -> Option<f32> {
        let (robot, scope) = (self.robot, &self.scope);
        let is_checked = match b {
            Item::Link(_) => scope.itself && !scope.excuses(pair),
            Item::Attachment(_) => scope.has_held_pair(robot, pair),
            _ => Scope::meets_others(robot, a) && !scope.excuses(pair),
        };
        is_checked.then(|| scope.margin(robot, a, Some(b), self.margin))
    }

    /// The margin of an item against any obstacle that no rule names, or the widest of all against
    /// obstacles. `None` if it meets none.
    pub fn widest_margin(&self, item: Item) -> Option<f32> {
        Scope::meets_others(self.robot, item)
            .then(|| self.scope.margin(self.robot, item, None, self.margin))
    }

    /// Whether an excuse or a pair's own margin names this item.
    pub fn has_rules(&self, item: Item) -> bool {
        let margins = self.scope.margins.map_or(&[][..], |(margins, _)| margins.pairs());
        self.scope
            .excused
            .iter()
            .chain(margins.iter().map(|it| &it.0))
            .any(|pair| pair.contains(&item))
    }

    /// Every part of every obstacle.
    pub fn obstacles(&self) -> Result<Vec<Obstacle<'a>>, Error> {
        let (scope, origin, mut all) = (&self.scope, self.scope.base.position, Vec::new());
        let mut add = |item: Item, placed: &Placed, shape: Option<Shape<'a>>| {
            let bounds = placed.shape.form().bounds();
            let rounding = 2.0 * ROUNDING * (placed.magnitude + bounds.extent().abs_sum());
            all.push(Obstacle { item, frame: placed.frame, rounding, bounds, shape });
        };
        let mut visit = |item: Item| {
            let (first, n) = item.split();
            let (shape, pose) = match (first, scope.source(Group::of(first)?, n)?) {
                (Item::Obstacle(body), Source::World(world)) => {
                    world.body(body).ok().map(|body| (body.shape().clone(), body.pose()))?
                }
                (Item::Cell(body), Source::Cell(cell)) => cell.shape_and_pose(body)?,
                (_, Source::Cloud(cloud)) => (cloud.shape.clone(), cloud.pose),
                _ => {
                    return (0..obstacles::shape_count(item, scope)).try_for_each(|index| {
                        let mut read = None;
                        let placed = obstacles::shape(item, index, origin, scope, &mut read)?;
                        let solid = if let Shape::Solid(solid) = placed.shape {
                            Some((*solid).into())
                        } else {
                            None
                        };
                        add(item, &placed, solid);
                        Some(())
                    });
                }
            };
            let whole = shape.at(pose).placed(origin);
            match shape.cloned_parts() {
                Some(parts) => parts.iter().for_each(|it| {
                    add(item, &whole.child(&it.shape, &it.pose), Some(it.shape.clone()))
                }),
                None => add(item, &whole, Some(shape.clone())),
            }
            Some(())
        };
        for group in Group::ALL {
            let searched = scope.search_group(
                group,
                &Aabb::ORIGIN,
                f32::MAX,
                Work::UNLIMITED,
                &mut |item, _, _| visit(item).map(|()| f32::MAX).ok_or(Halt::Corrupt),
            );
            crate::error::searched(searched)?;
        }
        Ok(all)
    }

    /// The rounding of poses in lanes, given the largest size of each joint's position. Refuses positions
    /// that a checker would.
    #[inline]
    pub fn rounding(&self, largest: impl Fn(usize) -> f32) -> Result<Rounding, Error> {
        let (mut slid, mut turned) = (0.0, 0.0);
        for frame in self.robot.frames {
            let amount = frame.multiplier.abs() * largest(frame.joint.into()) + frame.offset.abs();
            match frame.slides() {
                _ if !amount.is_finite() => return Err(Error::NotFinite),
                true => slid += amount,
                false if amount <= MAX_ANGLE => turned += amount,
                false => return Err(Error::AngleTooLarge),
            }
        }
        let (_, magnitude) = self.extent.rounding(slid, turned);
        let slop = super::stride::slop(self.extent.radius, magnitude);
        let magnitude = crate::error::size(LANE_ERROR * magnitude)?;
        // Twice for the two sides, and once more for the test's own rounding.
        Ok(Rounding { gap: 3.0 * ROUNDING * magnitude, slop })
    }

    /// Whether a pair is proven more than `margin` apart in a pose, as a checker decides it.
    pub fn is_clear(
        &self,
        (pair, margin): ([Item; 2], f32),
        pose: &[f32],
        slots: &mut [Slot],
    ) -> Result<bool, Error> {
        let posture =
            Posture::new(self.robot, self.extent, self.scope.base, [pose; 2], 0.0, slots)?;
        Ok(posture.separation(pair, &self.scope, &Goal::GAP.deciding(margin))?.lower > margin)
    }

    /// Whether a pair keeps its margin over some shares of a straight path, as a checker decides it.
    pub fn stays_clear(
        &self,
        pair: [Item; 2],
        ends: [&[f32]; 2],
        shares: Range<f32>,
        slots: &mut [Slot],
    ) -> Result<bool, Error> {
        let (now, start) = slots.split_at_mut(slots.len() / 2);
        let mut checker = Checker { robot: self.robot, extent: self.extent, slots: [now, start] };
        let question = Question { ends, shares, margin: self.margin, max_poses: MOST_POSES };
        let motion = checker.advance(question, &self.scope, Work::UNLIMITED, |step| {
            step.visit(pair, Vec3::ZERO).map(|_| !step.began_inside())
        })?;
        Ok(motion.is_clear())
    }
}

/// A digest of a long list, in four strands that a CPU works on at once.
fn fold(bytes: &[u8]) -> u64 {
    let (rows, rest) = bytes.as_chunks::<32>();
    let (mut strands, mut digest) = ([1u64; 4], Digest::EMPTY);
    for row in rows {
        for (strand, word) in strands.iter_mut().zip(row.as_chunks().0) {
            *strand = (strand.rotate_left(29) ^ u64::from_le_bytes(*word))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    digest.words(&strands);
    digest.write(rest);
    digest.write_usize(bytes.len());
    digest.state
}
