//! Goes down the trees of balls for the poses that are in the lanes. Each lane of each pair ends as
//! proven, as certainly blocked, as a stretch to cut finer, or as a doubt for the exact solver.
//!
//! With `MOVES`, each lane is a stretch of one path and is posed at its middle.

use alloc::vec::Vec;

use standoff_core::internal::mesh_contains;
use standoff_core::internal::robots::Rounding;
use standoff_core::{Aabb, Shape, Vec3};

use super::blocks::{Block, Kind};
use super::cover::Ball;
use super::gaps::{Gap, Point};
use super::kinematics::{Frames, of_lane};
use super::rig::Part;
use super::setting::{Pair, Setting};
use crate::lanes::{Lanes, greatest, least, set_bits};

/// A stretch is cut if the gap is at least this share of what the ball can move in it. With less, smaller
/// balls are tried first, and for the smallest this second share decides.
const WORTH_CUTTING: [f32; 2] = [0.3, 0.03];

/// More than any tree of balls leaves waiting, or any obstacle's tree.
const DEEPEST: usize = 256;

/// Two balls of a pair, or a ball and the pair's block, in some lanes.
#[derive(Clone, Copy)]
pub(super) struct Task {
    pub pair: Pair,
    pub balls: [u16; 2],
    pub lanes: u32,
    pub margin: f32,
    /// What the bend can take from the gap over half of the whole path.
    pub bend: f32,
}

/// Some lanes of a pair that only the exact solver can decide.
#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub pair: Pair,
    pub lanes: u32,
    pub margin: f32,
    /// Roughly from the first item to the second.
    pub hint: Vec3,
}

pub(super) struct Lists {
    pub finer: Vec<Task>,
    pub doubts: Vec<Doubt>,
    near: Vec<u32>,
    outer: Vec<Task>,
}

impl Lists {
    pub const fn new() -> Self {
        Self { finer: Vec::new(), doubts: Vec::new(), near: Vec::new(), outer: Vec::new() }
    }
}

pub(super) struct Sweep<'s, L, const N: usize, const MOVES: bool> {
    pub setting: &'s Setting<'s>,
    pub frames: &'s [Frames<L>],
    pub lists: &'s mut Lists,
    pub rounding: Rounding,
    /// The path, and the square of a stretch's share of it.
    pub ends: [&'s [f32]; 2],
    pub squared: f32,
    /// No pair has more bend than this.
    pub whole_bend: f32,
    pub may_cut: bool,
    /// The lanes in which a ball may be inside a solid mesh with no surface near it.
    pub unvouched: u32,
    /// The lanes that are not known to be blocked. For a path that is all of them or none.
    pub alive: u32,
}

/// The lanes that one test leaves open, as bits.
struct Open {
    /// The balls are too near.
    near: u32,
    /// They move too far.
    fast: u32,
}

impl<L: Lanes<N>, const N: usize, const MOVES: bool> Sweep<'_, L, N, MOVES> {
    #[inline(always)]
    fn point(&self, frame: usize, centre: Vec3) -> Point<L> {
        let frame = &self.frames[frame];
        let at = frame.point(centre);
        Point { at, motion: if MOVES { frame.linear.plus(frame.angular.cross(at)) } else { at } }
    }

    /// What a proof keeps beyond the margin. A path keeps a slop, as core's own check would.
    #[inline(always)]
    fn spare(&self) -> f32 {
        self.rounding.gap + if MOVES { self.rounding.slop } else { 0.0 }
    }

    #[inline(always)]
    fn bend(&self, sides: [(usize, f32); 2]) -> f32 {
        if MOVES { 0.25 * self.setting.rig.bend(sides, self.ends) } else { 0.0 }
    }

    /// `floor` is the distance to keep, and `bend` a task's.
    #[inline(always)]
    fn open(&self, gap: &Gap<L>, floor: f32, bend: f32, is_leaf: bool, lanes: u32) -> Open {
        if !MOVES {
            return Open { near: lanes & !L::splat(floor).below(gap.distance).bits(), fast: 0 };
        }
        let (room, moved) =
            (gap.distance - L::splat(floor), gap.closing + L::splat(bend * self.squared));
        let open = lanes & !moved.below(room).bits();
        let fast = if self.may_cut {
            open & (moved * L::splat(WORTH_CUTTING[usize::from(is_leaf)])).below(room).bits()
        } else {
            0
        };
        Open { near: open & !fast, fast }
    }

    /// Blocks the lanes in which the distance is no more than `sure`.
    #[inline(always)]
    fn hit(&mut self, gap: &Gap<L>, sure: f32, lanes: u32) {
        let hits = lanes & gap.distance.below(L::splat(sure - self.rounding.gap)).bits();
        self.alive &= if MOVES && hits != 0 { 0 } else { !hits };
    }

    #[inline(always)]
    fn to_block<const MOVING: bool>(point: Point<L>, block: &Block) -> Gap<L> {
        let local = point.into::<MOVING, N>(&block.frame);
        match block.kind {
            Kind::Cylinder => local.to_cylinder::<MOVING, N>(block.half.x, block.half.y),
            Kind::Tree | Kind::Grid => {
                local.to_box::<MOVING, N>(block.obstacle.bounds.min(), block.obstacle.bounds.max())
            }
            Kind::Rounded | Kind::Boxed => local.to_box::<MOVING, N>(-block.half, block.half),
        }
    }

    /// Sweeps every part that moves against the obstacles.
    #[inline(always)]
    pub fn obstacles(&mut self) {
        let Setting { rig, blocks, outer_margins, group_margins, .. } = self.setting;
        self.lists.outer.clear();
        // The robot's far end collides most often.
        for (group, &widest) in rig.groups.iter().zip(group_margins).rev() {
            let Some(widest) = widest else { continue };
            let (point, bend) = (
                self.point(group.frame, group.centre),
                self.bend([(group.frame, group.lever), (0, 0.0)]),
            );
            let floor = group.radius + widest + self.spare();
            let mut region = [[L::splat(0.0); 3]; 2];
            let Point { at, motion } = point;
            for (axis, (at, motion)) in
                [(at.x, motion.x), (at.y, motion.y), (at.z, motion.z)].into_iter().enumerate()
            {
                let reach = L::splat(floor + bend * self.squared)
                    + if MOVES { motion.magnitude() } else { L::splat(0.0) };
                region[0][axis] = L::splat(least(at - reach));
                region[1][axis] = L::splat(greatest(at + reach));
            }
            blocks.near(region, &mut self.lists.near);
            for place in 0..self.lists.near.len() {
                let index = self.lists.near[place];
                let block = &blocks.all[index as usize];
                let gap = Self::to_block::<MOVES>(point, block);
                let Open { near, fast } = self.open(
                    &gap,
                    floor + block.radius + block.obstacle.rounding,
                    bend,
                    false,
                    self.alive,
                );
                if near | fast == 0 {
                    continue;
                }
                for &part in group.parts.iter().rev() {
                    let margin = match block.has_rules {
                        true => self
                            .setting
                            .exact
                            .margin_of([rig.parts[part].item, block.obstacle.item]),
                        false => outer_margins[part],
                    };
                    let Some(margin) = margin else { continue };
                    let task = Task {
                        pair: Pair::Outer(part as u32, index),
                        balls: [0; 2],
                        lanes: near | fast,
                        margin,
                        bend,
                    };
                    if MOVES && self.is_struck(&rig.parts[part], block, &gap, group.radius, margin)
                    {
                        self.alive = 0;
                        return;
                    }
                    self.lists.outer.push(task);
                }
            }
        }
        // Most paths that a planner asks about are blocked, so nothing is proven until all parts are probed.
        for place in 0..self.lists.outer.len() {
            if self.alive != 0 {
                self.run(self.lists.outer[place]);
            }
        }
    }

    /// Whether one of the balls inside a part is surely within the margin of a block, in any lane. `gap`
    /// is from the centre of the part's group, which has this radius.
    #[inline(always)]
    fn is_struck(
        &self,
        part: &Part,
        block: &Block,
        gap: &Gap<L>,
        radius: f32,
        margin: f32,
    ) -> bool {
        let is_exact = matches!(block.kind, Kind::Rounded | Kind::Cylinder) && margin >= 0.0;
        if !is_exact || gap.distance.below(L::splat(radius + block.radius + margin)).bits() == 0 {
            return false;
        }
        let (sure, mut hits) =
            (margin + block.radius - block.obstacle.rounding - self.rounding.gap, 0);
        for &(centre, inner) in &part.probes {
            let at = self.frames[part.frame].point(centre);
            let (offset, reach) = (
                Self::to_block::<false>(Point { at, motion: at }, block).offset,
                (sure + inner).max(0.0),
            );
            hits |= offset.dot(offset).below(L::splat(reach * reach)).bits();
        }
        hits != 0
    }

    /// Sweeps the robot's own pairs. Those that have a table go to `tabled` with their lanes.
    #[inline(always)]
    pub fn itself(&mut self, tabled: &mut Vec<(u32, u32)>) {
        let Setting { rig, own_margins, meetings, .. } = self.setting;
        for &(meeting, widest) in meetings {
            let meeting = &rig.meetings[meeting as usize];
            let [a, b] = meeting.groups.map(|group| &rig.groups[group]);
            let gap = self.between((a.frame, a.centre), (b.frame, b.centre));
            let floor = a.radius + b.radius + widest + self.spare();
            // Most groups are so far apart that the bend of the whole robot will do.
            let Open { near, fast } = self.open(&gap, floor, self.whole_bend, false, self.alive);
            if near | fast == 0 {
                continue;
            }
            let bend = self.bend([(a.frame, a.lever), (b.frame, b.lever)]);
            for index in meeting.pairs.clone() {
                let Some(margin) = own_margins[index] else { continue };
                if rig.pairs[index].table.is_some() {
                    tabled.push((index as u32, near | fast));
                } else {
                    self.run(Task {
                        pair: Pair::Own(index as u32),
                        balls: [0; 2],
                        lanes: near | fast,
                        margin,
                        bend,
                    });
                }
                if self.alive == 0 {
                    return;
                }
            }
        }
    }

    #[inline(always)]
    fn between(&self, (frame_a, a): (usize, Vec3), (frame_b, b): (usize, Vec3)) -> Gap<L> {
        let (of_a, of_b) = (&self.frames[frame_a], &self.frames[frame_b]);
        let at = of_a.point(a);
        // Along the line between two points, it does not matter at which of them a turn is taken.
        let motion = if MOVES {
            of_a.linear.minus(of_b.linear).plus(of_a.angular.minus(of_b.angular).cross(at))
        } else {
            at
        };
        Gap::new::<MOVES, N>(of_b.point(b).minus(at), motion)
    }

    /// Goes down from a task's balls.
    #[inline(always)]
    pub fn run(&mut self, task: Task) {
        L::run(
            #[inline(always)]
            || self.descend(task),
        )
    }

    #[inline(always)]
    fn descend(&mut self, task: Task) {
        let Setting { rig, blocks, .. } = self.setting;
        let (first, second, block) = match task.pair {
            Pair::Outer(part, block) => (
                &rig.parts[part as usize],
                &rig.parts[part as usize],
                Some(&blocks.all[block as usize]),
            ),
            Pair::Own(pair) => {
                let [a, b] = rig.pairs[pair as usize].parts;
                (&rig.parts[a], &rig.parts[b], None)
            }
        };
        // A depth is for the exact solver to allow.
        let (floor, sure) = (
            task.margin.max(0.0) + self.spare(),
            if task.margin < 0.0 { f32::MIN } else { task.margin },
        );
        let (mut waiting, first_finer) =
            (heapless::Vec::<_, DEEPEST>::new(), self.lists.finer.len());
        let mut doubt = Doubt { pair: task.pair, lanes: 0, margin: task.margin, hint: Vec3::ZERO };
        let mut next = Some((task.balls, task.lanes));
        while let Some((balls, lanes)) = next.take().or_else(|| waiting.pop()) {
            // A lane in doubt goes on only to look for a sure hit, which costs less than the solver.
            let (a, lanes) = (&first.balls[usize::from(balls[0])], lanes & self.alive);
            if lanes == 0 {
                continue;
            }
            let (b, gap, is_exact) = match block {
                Some(block) => {
                    let whole = Ball {
                        centre: Vec3::ZERO,
                        radius: block.radius + block.obstacle.rounding,
                        inner: block.radius - block.obstacle.rounding,
                        children: 0,
                    };
                    (
                        whole,
                        Self::to_block::<MOVES>(self.point(first.frame, a.centre), block),
                        matches!(block.kind, Kind::Rounded | Kind::Cylinder),
                    )
                }
                None => {
                    let b = second.balls[usize::from(balls[1])];
                    (b, self.between((first.frame, a.centre), (second.frame, b.centre)), true)
                }
            };
            let (is_leaf, floor) = (a.children | b.children == 0, floor + a.radius + b.radius);
            let mut open = self.open(&gap, floor, task.bend, is_leaf, lanes);
            if let Some(block) = block
                .filter(|block| matches!(block.kind, Kind::Tree | Kind::Grid) && open.near != 0)
            {
                let point = self.point(first.frame, a.centre).into::<MOVES, N>(&block.frame);
                let among = match block.kind {
                    Kind::Grid => self.among_cells(point, block, floor, task.bend, open.near),
                    _ => self.among_pieces(point, block, floor, task.bend, is_leaf, open.near),
                };
                open = Open { near: among.near, fast: open.fast | among.fast };
            }
            if open.fast & !doubt.lanes != 0 {
                self.lists.finer.push(Task { balls, lanes: open.fast, ..task });
            }
            if open.near == 0 {
                continue;
            }
            if is_exact {
                self.hit(&gap, sure + a.inner + b.inner, open.near);
            }
            if is_leaf {
                if doubt.lanes == 0 {
                    let way = of_lane(gap.offset, open.near.trailing_zeros() as usize);
                    doubt.hint = block.map_or(way, |block| block.frame.vector(way));
                }
                doubt.lanes |= open.near;
                continue;
            }
            let (side, ball) = if b.children == 0 || (a.children != 0 && a.radius >= b.radius) {
                (0, a)
            } else {
                (1, &b)
            };
            let mut halves = [balls; 2];
            (halves[0][side], halves[1][side]) = (ball.children as u16, ball.children as u16 + 1);
            let lanes = open.near & !if is_exact && MOVES { 0 } else { doubt.lanes };
            next = Some((halves[0], lanes));
            if waiting.push((halves[1], lanes)).is_err() {
                doubt.lanes |= lanes;
            }
        }
        if doubt.lanes & self.alive != 0 {
            self.lists.finer[first_finer..].iter_mut().for_each(|task| task.lanes &= !doubt.lanes);
            self.lists.doubts.push(doubt);
        }
    }

    /// The box round one ball's stretch against a grid. The point is in the grid's frame.
    #[inline(always)]
    fn among_cells(
        &self,
        point: Point<L>,
        block: &Block,
        floor: f32,
        bend: f32,
        lanes: u32,
    ) -> Open {
        let mut found = Open { near: 0, fast: 0 };
        for lane in set_bits(lanes) {
            let at = of_lane(point.at, lane);
            let moved = if MOVES {
                of_lane(point.motion, lane).abs() + Vec3::splat(bend * self.squared)
            } else {
                Vec3::ZERO
            };
            let half = moved + Vec3::splat(floor);
            if !Aabb::new(at - half, at + half)
                .is_ok_and(|region| block.obstacle.is_empty_in(&region))
            {
                let is_fast = self.may_cut && moved.max_element() > floor;
                *if is_fast { &mut found.fast } else { &mut found.near } |= 1 << lane;
            }
        }
        found
    }

    /// One ball against the boxes of an obstacle's pieces. The point is in the obstacle's frame.
    #[inline(always)]
    fn among_pieces(
        &self,
        point: Point<L>,
        block: &Block,
        floor: f32,
        bend: f32,
        is_leaf: bool,
        lanes: u32,
    ) -> Open {
        let (mut found, mut waiting) =
            (Open { near: 0, fast: 0 }, heapless::Vec::<_, DEEPEST>::new());
        let mut next = Some((0, lanes));
        while let Some((place, lanes)) = next.take().or_else(|| waiting.pop()) {
            let lanes = lanes & !(found.near | found.fast);
            let Some((bounds, children)) = block.obstacle.node(place).filter(|_| lanes != 0) else {
                found.near |= lanes;
                continue;
            };
            let open = self.open(
                &point.to_box::<MOVES, N>(bounds.min(), bounds.max()),
                floor,
                bend,
                is_leaf,
                lanes,
            );
            // A box that is small beside the ball says as much as its pieces would.
            let is_small = !is_leaf && bounds.half_extents().max_element() < 0.25 * floor;
            match children.filter(|_| !is_small) {
                _ if open.near | open.fast == 0 => {}
                Some([first, second]) if waiting.push((second, open.near | open.fast)).is_ok() => {
                    next = Some((first, open.near | open.fast))
                }
                _ => found = Open { near: found.near | open.near, fast: found.fast | open.fast },
            }
        }
        if let Some(Shape::Mesh(mesh)) = &block.obstacle.shape
            && mesh.is_solid()
        {
            for lane in set_bits(lanes & self.unvouched & !(found.near | found.fast)) {
                found.near |= u32::from(mesh_contains(mesh, of_lane(point.at, lane))) << lane;
            }
        }
        found
    }
}
