//! The obstacles as the lanes see them, and a tree of their boxes that finds those near a region.

use alloc::vec::Vec;

use standoff_core::internal::robots::{Exact, Obstacle};
use standoff_core::internal::{Transform, aabb};
use standoff_core::{Aabb, Axis, Error, Shape, SolidKind, Vec3};

use super::cover::longest_axis;
use super::gaps::{Gap, Point};
use crate::lanes::{Lanes, set_bits};

/// The boxes of one node of the tree.
const FAN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Everything within `radius` of a box.
    Rounded,
    /// A cylinder along Y.
    Cylinder,
    /// Something within a box.
    Boxed,
    /// A tree of boxes round its pieces.
    Tree,
    /// A voxel map or a height field.
    Grid,
}

#[derive(Clone, Debug)]
pub(super) struct Block<'a> {
    pub obstacle: Obstacle<'a>,
    pub kind: Kind,
    pub frame: Transform,
    /// The box around it, without its `radius`.
    pub bounds: Aabb,
    pub radius: f32,
    /// Whether its pairs' margins must be looked up one by one.
    pub has_rules: bool,
}

impl<'a> Block<'a> {
    fn new(obstacle: Obstacle<'a>, exact: &Exact) -> Self {
        let solid =
            if let Some(Shape::Solid(solid)) = &obstacle.shape { Some(solid.kind()) } else { None };
        let (kind, half, radius) = match solid {
            Some(SolidKind::Cuboid { half_extents }) => (Kind::Rounded, Some(half_extents), 0.0),
            Some(SolidKind::Sphere { radius }) => (Kind::Rounded, Some(Vec3::ZERO), radius),
            Some(SolidKind::Capsule { radius, half_height }) => {
                (Kind::Rounded, Some(Vec3::Y * half_height), radius)
            }
            Some(SolidKind::Cylinder { radius, half_height }) => {
                (Kind::Cylinder, Some(Vec3::new(radius, half_height, radius)), 0.0)
            }
            _ if obstacle.is_grid() => (Kind::Grid, None, 0.0),
            _ if obstacle.node(0).is_some() => (Kind::Tree, None, 0.0),
            _ => (Kind::Boxed, None, 0.0),
        };
        let bounds = half.map_or(obstacle.bounds, |half| aabb(-half, half));
        Self {
            kind,
            frame: obstacle.frame,
            bounds,
            radius,
            has_rules: exact.has_rules(obstacle.item),
            obstacle,
        }
    }

    /// Whether [`Self::gap`] less `radius` is the gap from the shape itself.
    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        matches!(self.kind, Kind::Rounded | Kind::Cylinder)
    }

    /// From a point in its frame to its box, or to the cylinder that it is.
    #[inline(always)]
    pub fn gap<const MOVES: bool, L: Lanes<N>, const N: usize>(&self, point: Point<L>) -> Gap<L> {
        let (low, high) = (self.bounds.min(), self.bounds.max());
        match self.kind {
            Kind::Cylinder => point.to_cylinder::<MOVES, N>(high.x, high.y),
            _ => point.to_box::<MOVES, N>(low, high),
        }
    }

    /// The low and the high corner of a box around it, along the world's axes.
    fn corners(&self) -> [Vec3; 2] {
        let Obstacle { frame, bounds, rounding, .. } = &self.obstacle;
        let ([x, y, z], half) = (frame.axes.map(Vec3::abs), bounds.half_extents());
        let (middle, half) = (
            frame.point(bounds.center()),
            x * half.x + y * half.y + z * half.z + Vec3::splat(2.0 * rounding),
        );
        [middle - half, middle + half]
    }
}

/// For each axis, the low sides of eight boxes; and then the high sides.
type Node = [[f32; FAN]; 6];

#[derive(Debug)]
pub(super) struct Blocks<'a> {
    pub all: Vec<Block<'a>>,
    /// Box i of each level holds the boxes of node i of the level before. Those of the first are the blocks'.
    levels: Vec<Vec<Node>>,
}

impl<'a> Blocks<'a> {
    pub fn new(exact: &Exact<'a>) -> Result<Self, Error> {
        let mut all: Vec<_> =
            exact.obstacles()?.into_iter().map(|it| Block::new(it, exact)).collect();
        gather(&mut all);
        let (mut boxes, mut levels): (Vec<_>, _) =
            (all.iter().map(Block::corners).collect(), Vec::new());
        // Going through a few nodes in a row costs less than another level.
        while levels.last().is_none_or(|level: &Vec<Node>| level.len() > 4) {
            let node = |boxes: &[[Vec3; 2]]| -> Node {
                core::array::from_fn(|side| {
                    let empty = if side < 3 { f32::INFINITY } else { f32::NEG_INFINITY };
                    core::array::from_fn(|lane| {
                        boxes.get(lane).map_or(empty, |it| it[side / 3][Axis::ALL[side % 3]])
                    })
                })
            };
            levels.push(boxes.chunks(FAN).map(node).collect());
            let union = |a: [Vec3; 2], b: [Vec3; 2]| [a[0].min(b[0]), a[1].max(b[1])];
            boxes =
                boxes.chunks(FAN).filter_map(|boxes| boxes.iter().copied().reduce(union)).collect();
        }
        Ok(Self { all, levels })
    }

    /// Replaces `found` with the blocks whose boxes touch the one from `low` to `high`.
    #[inline(always)]
    pub fn near<L: Lanes<N>, const N: usize>(
        &self,
        [low, high]: [[L; 3]; 2],
        found: &mut Vec<u32>,
    ) {
        found.clear();
        found.extend(0..self.levels.last().map_or(0, |level| level.len() as u32));
        for level in self.levels.iter().rev() {
            let nodes = found.len();
            for place in 0..nodes {
                let (node, first) = (&level[found[place] as usize], found[place] * FAN as u32);
                let mut bits = 0;
                for part in 0..FAN / N {
                    let mut touches = !0;
                    for axis in 0..3 {
                        let [least, most] =
                            [axis, 3 + axis].map(|side| &node[side].as_chunks().0[part]);
                        touches &= (L::load(least).at_most(high[axis])
                            & low[axis].at_most(L::load(most)))
                        .bits();
                    }
                    bits |= touches << (part * N);
                }
                set_bits(bits).for_each(|lane| found.push(first + lane as u32));
            }
            found.drain(..nodes);
        }
    }
}

/// Orders blocks so that those of each node lie close together. The recursion halves the list each time.
fn gather(blocks: &mut [Block]) {
    let Ok(bounds) = Aabb::around(blocks.iter().map(|block| block.frame.origin)) else { return };
    if blocks.len() > 4 * FAN {
        let axis = longest_axis(&bounds);
        let middle = blocks.len().next_power_of_two() / 2;
        blocks.select_nth_unstable_by(middle, |a, b| {
            a.frame.origin[axis].total_cmp(&b.frame.origin[axis])
        });
        let (low, high) = blocks.split_at_mut(middle);
        gather(low);
        gather(high);
    }
}
