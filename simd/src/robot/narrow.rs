//! Goes down the trees of hulls, for the lanes of a pair that its balls are too rough for.

use standoff_core::Vec3;

use super::blocks::Kind;
use super::closeup::{Closeup, Still, towards};
use super::convex::Convex;
use super::sweep::{Doubt, Level, Sweep, Task};
use crate::lanes::{Lanes, set_bits};

/// A path is proven to keep this share of the slop, which is more than rounding takes and more than core's
/// own check stops at. One that comes within the whole slop is refused, so every approach is decided.
const KEPT: f32 = 0.875;

/// Two nodes are opened while the stretch moves them by under this many times the larger one's size. The
/// bend counts for more in that, since no choice of direction lessens it.
const WORTH_OPENING: f32 = 2.0;
const WEIGHT_OF_BEND: f32 = 10.0;

/// What two nodes come to in one lane.
enum Verdict {
    Proven,
    Blocked,
    Open,
    Cut,
    Doubt,
}

/// What the gap of one pair is compared with.
#[derive(Clone, Copy)]
struct Marks {
    /// Two pieces that are no farther apart than this block the lane.
    near: f32,
    /// The gap to prove.
    floor: f32,
}

impl<'s, L: Lanes<N>, const N: usize, const MOVES: bool> Sweep<'s, L, N, MOVES> {
    /// Runs the tasks on hulls that are waiting.
    #[inline(always)]
    pub fn hulls(&mut self) {
        if !self.lists.narrow.is_empty() && self.alive != 0 {
            L::run(
                #[inline(always)]
                || self.each_narrow_pair(),
            )
        }
    }

    #[inline(always)]
    fn each_narrow_pair(&mut self) {
        let tasks = core::mem::take(&mut self.lists.narrow);
        for tasks in tasks.chunk_by(|a, b| a.pair == b.pair) {
            if self.alive == 0 {
                break;
            }
            let closeup = Closeup::new(self.setting, tasks[0].pair, self.frames, self.travel());
            for task in tasks {
                let lanes = match &closeup {
                    // A depth is for core to allow.
                    Some(closeup) if task.margin >= 0.0 => self.narrow(closeup, task),
                    _ if matches!(task.level, Level::Suspects(_)) => 0,
                    _ => task.lanes,
                };
                if lanes != 0 {
                    self.lists.doubts.push(Doubt { pair: task.pair, lanes, margin: task.margin });
                }
            }
        }
        self.lists.narrow = tasks;
    }

    /// Returns the lanes that are left for core.
    #[inline(always)]
    fn narrow(&mut self, closeup: &Closeup<'s, L>, task: &Task) -> u32 {
        let (misplaced, is_tree) = match closeup.still {
            Still::Block(block) => (block.obstacle.rounding, block.kind == Kind::Tree),
            Still::Part(_) => (0.0, false),
        };
        let (near, kept) = if MOVES {
            (self.rounding.slop, KEPT * self.rounding.slop)
        } else {
            (0.0, self.rounding.gap)
        };
        let marks = Marks { near: task.margin + near, floor: task.margin + kept + misplaced };
        let (mut doubts, start) = (
            0,
            match task.level {
                Level::Suspects(nodes) => {
                    self.look_at(closeup, nodes, task.lanes, marks.near);
                    return 0;
                }
                Level::Hulls { nodes, direction } => (nodes, Some(direction), task.lanes),
                _ => (closeup.roots(), None, task.lanes),
            },
        );
        let mut waiting = core::mem::take(&mut self.lists.nodes);
        waiting.push(start);
        while let Some((nodes, direction, lanes)) = waiting.pop() {
            let lanes = lanes & self.alive & !doubts;
            let Some(shapes) = closeup.shapes(nodes).filter(|_| lanes != 0) else {
                doubts |= lanes;
                continue;
            };
            let (mut direction, mut open, mut cut) = (direction.filter(|_| !is_tree), 0u32, 0);
            for lane in set_bits(lanes) {
                let direction =
                    direction.get_or_insert_with(|| towards(&shapes, &closeup.frame(lane)));
                match self.judge(closeup, &shapes, lane, direction, marks) {
                    Verdict::Proven => {}
                    Verdict::Open => open |= 1 << lane,
                    Verdict::Cut => cut |= 1 << lane,
                    Verdict::Doubt => doubts |= 1 << lane,
                    Verdict::Blocked => {
                        self.block(1 << lane);
                        if MOVES {
                            break;
                        }
                    }
                }
            }
            if let Some(direction) = direction.filter(|_| cut != 0) {
                let level = Level::Hulls { nodes, direction };
                self.lists.finer.push(Task { level, lanes: cut, ..*task });
            }
            if open != 0 {
                let frame = closeup.frame(open.trailing_zeros() as usize);
                let visit = |nodes| waiting.push((nodes, direction, open));
                doubts |= closeup.open(nodes, &shapes, &frame, visit).map_or(open, |()| 0);
            }
        }
        self.lists.nodes = waiting;
        doubts
    }

    /// Blocks the lanes in which two pieces are no farther apart than `near`.
    #[inline(always)]
    fn look_at(&mut self, closeup: &Closeup<L>, nodes: [u32; 2], lanes: u32, near: f32) {
        let Some(shapes @ [a, b]) = &closeup.shapes(nodes) else { return };
        for lane in set_bits(lanes & self.alive) {
            let frame = closeup.frame(lane);
            let mut direction = towards(shapes, &frame);
            let found =
                a.gap::<L, N, 0>(&[], (b, &frame), &mut direction, [near; 2], closeup.shrink);
            self.block(u32::from(found.upper <= near) << lane);
        }
    }

    #[inline(always)]
    fn judge(
        &self,
        closeup: &Closeup<L>,
        [a, b]: &[Convex; 2],
        lane: usize,
        direction: &mut Vec3,
        Marks { near, floor }: Marks,
    ) -> Verdict {
        let (frame, are_pieces) = (closeup.frame(lane), a.is_piece && b.is_piece);
        let (still, shrink) = ((b, &frame), closeup.shrink);
        if MOVES {
            let (twist, floor) = (closeup.twist(lane), floor + closeup.bend);
            if a.gap::<L, N, 1>(&[twist], still, direction, [floor; 2], shrink).lower > floor {
                return Verdict::Proven;
            } else if !are_pieces {
                let size = |shape: &Convex| if shape.is_piece { 0.0 } else { shape.half.length() };
                let moved = twist.at(a.centre).length() + WEIGHT_OF_BEND * closeup.bend;
                let is_fast = self.may_cut && moved > WORTH_OPENING * size(a).max(size(b));
                return if is_fast { Verdict::Cut } else { Verdict::Open };
            }
        }
        // A stretch is cut only if its middle has room to spare.
        let enough = if MOVES { floor + (1.0 - KEPT) * self.rounding.slop } else { floor };
        let hopeless = if are_pieces { near } else { enough };
        let found = a.gap::<L, N, 0>(&[], still, direction, [hopeless, enough.max(near)], shrink);
        match (found.lower > enough.max(near), are_pieces) {
            (true, _) if !MOVES => Verdict::Proven,
            (true, _) if self.may_cut => Verdict::Cut,
            (false, false) => Verdict::Open,
            (false, true) if found.upper <= near => Verdict::Blocked,
            _ => Verdict::Doubt,
        }
    }
}
