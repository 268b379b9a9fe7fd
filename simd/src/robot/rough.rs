//! Goes down the balls of a pair's moving side and the boxes of its still side, in all lanes at once.

use standoff_core::{Aabb, Vec3};

use super::blocks::{Block, Kind};
use super::cover::Ball;
use super::gaps::Point;
use super::kinematics::{Frames, of_lane};
use super::sides::{Sides, Still};
use super::sweep::{Level, Open, Sweep, Task};
use crate::lanes::{Lanes, Vectors, set_bits};

/// A stretch is cut if the gap is at least this share of what the ball can move in it. With less, smaller
/// balls are tried first.
const WORTH_CUTTING: f32 = 0.08;

/// A box under this share of the smallest ball says as much as its children would.
const SMALLEST_BOX: f32 = 0.3;

/// A ball is deep in a box if its centre is within this share of its radius from it.
const DEEP: f32 = 0.3;

/// More than a tree of balls and an obstacle's tree together leave waiting.
const DEEPEST: usize = 256;

/// A box of the still side, in its frame. Everything below it is within `rounding` of the box.
#[derive(Clone, Copy)]
struct Cell {
    bounds: Aabb,
    rounding: f32,
    /// As for a [`Ball`].
    centre: Vec3,
    inner: f32,
    children: Option<[u32; 2]>,
}

/// One pair in the frame of its still side.
struct View<'s, L> {
    balls: &'s [Ball],
    still: Still<'s>,
    moving: Frames<L>,
    bend: f32,
    /// The gap to prove, and the one below which the pair is surely within its margin.
    floor: f32,
    sure: f32,
}

/// A ball and a box that prove nothing in some lanes.
#[derive(Clone, Copy)]
struct Waiting {
    nodes: [u32; 2],
    lanes: u32,
    /// The lanes in which they overlap so far that smaller ones may show a collision.
    deep: u32,
}

impl<L> View<'_, L> {
    #[inline(always)]
    fn cell(&self, place: u32) -> Cell {
        match self.still {
            Still::Part(part) => {
                let Ball { bounds, rounding, centre, inner, children, .. } =
                    part.balls[place as usize];
                let children = (children != 0).then_some([children, children + 1]);
                Cell { bounds, rounding, centre, inner, children }
            }
            Still::Block(block) => {
                let (bounds, rounding) = (block.bounds, block.radius);
                let whole =
                    Cell { bounds, rounding, centre: Vec3::ZERO, inner: f32::MIN, children: None };
                let node = if block.kind == Kind::Tree { block.obstacle.node(place) } else { None };
                node.map_or(whole, |(bounds, children)| {
                    let (centre, inner) = (bounds.center(), -bounds.half_extents().length());
                    Cell { bounds, centre, inner, children, ..whole }
                })
            }
        }
    }
}

impl<'s, L: Lanes<N>, const N: usize, const MOVES: bool> Sweep<'s, L, N, MOVES> {
    /// Runs the tasks on balls that are waiting.
    #[inline(always)]
    pub fn balls(&mut self) {
        if !self.lists.rough.is_empty() && self.alive != 0 {
            L::run(
                #[inline(always)]
                || self.each_rough_pair(),
            )
        }
    }

    #[inline(always)]
    fn each_rough_pair(&mut self) {
        let tasks = core::mem::take(&mut self.lists.rough);
        for tasks in tasks.chunk_by(|a, b| a.pair == b.pair) {
            if self.alive == 0 {
                break;
            }
            let (task, first_finer) = (tasks[0], self.lists.finer.len());
            let sides @ Sides { part, still, .. } = Sides::of(self.setting, task.pair);
            let view = View {
                balls: &part.balls,
                still,
                moving: self.frames[part.frame]
                    .seen_from::<MOVES, N>(&sides.still_frame(self.frames)),
                bend: sides.bend(self.frames, (part.balls[0].centre, part.spread), self.travel()),
                floor: task.margin.max(0.0) + self.spare() + still.rounding(),
                // A depth is for core to allow.
                sure: if task.margin < 0.0 {
                    f32::MIN
                } else {
                    task.margin - self.rounding.gap - still.rounding()
                },
            };
            let mut close = 0;
            for task in tasks {
                self.descend(&view, task, &mut close);
            }
            if close != 0 {
                // The hulls take on the whole pair in these lanes, so its other tasks can leave them out.
                self.lists.finer[first_finer..].iter_mut().for_each(|task| task.lanes &= !close);
                self.lists.narrow.push(Task { level: Level::Whole, lanes: close, ..task });
            }
        }
        self.lists.rough = tasks;
    }

    /// Adds to `close` the lanes that the balls are too rough for.
    #[inline(always)]
    fn descend(&mut self, view: &View<'s, L>, task: &Task, close: &mut u32) {
        let Level::Balls(nodes) = task.level else { return };
        let mut waiting = heapless::Vec::<Waiting, DEEPEST>::new();
        let mut next = Some(self.test(view, task, nodes, task.lanes));
        while let Some(Waiting { nodes, lanes, deep }) = next.take().or_else(|| waiting.pop()) {
            // A lane that is left to the hulls goes on only to look for a sure hit, which costs less.
            let lanes = lanes & self.alive & (deep | !*close);
            if lanes == 0 {
                continue;
            }
            let (ball, cell) = (&view.balls[nodes[0] as usize], view.cell(nodes[1]));
            let share = if ball.children == 0 { SMALLEST_BOX } else { 1.0 };
            let [first, second] = match cell.children {
                Some(children)
                    if cell.bounds.half_extents().max_element() > share * ball.radius =>
                {
                    children.map(|child| [nodes[0], child])
                }
                _ if ball.children != 0 => {
                    [[ball.children, nodes[1]], [ball.children + 1, nodes[1]]]
                }
                _ => {
                    *close |= lanes;
                    continue;
                }
            };
            let (first, second) =
                (self.test(view, task, first, lanes), self.test(view, task, second, lanes));
            let (first, second) = core::hint::select_unpredictable(
                first.lanes == 0 || (first.deep == 0 && second.deep != 0),
                (second, first),
                (first, second),
            );
            let len = waiting.len();
            if waiting.push(second).is_err() {
                *close |= lanes;
            }
            waiting.truncate(len + usize::from(second.lanes != 0));
            next = Some(first);
        }
    }

    /// Tests a ball against a box. It blocks the lanes with a sure hit, and lists those to cut finer.
    #[inline(always)]
    fn test(&mut self, view: &View<'s, L>, task: &Task, nodes: [u32; 2], lanes: u32) -> Waiting {
        let (ball, cell) = (&view.balls[nodes[0] as usize], view.cell(nodes[1]));
        let point = Point::of::<MOVES, N>(&view.moving, ball.centre);
        let (gap, hits);
        match view.still {
            Still::Block(block) if block.is_exact() => {
                gap = block.gap::<MOVES, L, N>(point);
                hits = gap.distance.below(L::splat(view.sure + ball.inner + block.radius));
            }
            _ => {
                gap = point.to_box::<MOVES, N>(cell.bounds.min(), cell.bounds.max());
                let between = point.at.minus(Vectors::splat(cell.centre));
                let reach = (view.sure + ball.inner + cell.inner).max(0.0);
                hits = between.dot(between).below(L::splat(reach * reach));
            }
        }
        if MOVES && hits.bits() != 0 {
            self.lists.blame(task.pair, nodes);
        }
        self.block(hits.bits());
        let floor = view.floor + ball.radius + cell.rounding;
        let mut open = self.open(&gap, floor, view.bend, WORTH_CUTTING, lanes);
        if let Still::Block(block @ Block { kind: Kind::Grid, .. }) = view.still {
            let among = self.among_cells(point, block, floor, view.bend, open.near);
            open = Open { near: among.near, fast: open.fast | among.fast };
        }
        if open.fast != 0 {
            self.lists.finer.push(Task { level: Level::Balls(nodes), lanes: open.fast, ..*task });
        }
        let deep = gap.distance.below(L::splat(DEEP * ball.radius)).bits();
        Waiting { nodes, lanes: open.near, deep: deep & open.near }
    }

    /// The box round one ball's stretch against a grid.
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
                of_lane(point.motion, lane).abs() + Vec3::splat(bend)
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
}
