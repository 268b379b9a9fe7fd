//! Proves that one pair stays apart by going down its shapes' trees, each two branches on their own.
//!
//! A branch stands for a convex shape that holds all its pieces, so a stride of two branches is one for
//! every two of their pieces. Most branches are then done in one stride, where a search of the whole pair
//! would measure them again at each short step of its nearest pieces. It takes a heap, and says only yes
//! or no: no pair may come near its margin.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Range;

use super::item::Item;
use super::kinematics::Posture;
use super::motion::{AIM, NEAR};
use super::scope::Scope;
use super::speed::Chain;
use super::stride::Approach;
use crate::bvh::Branches;
use crate::math::Vec3;
use crate::separation::{Goal, Separation, convex_pair};
use crate::shape::{Form, Kept, Piece, Pieces, Placed};

/// Two branches are opened unless their strides cover this share of what is left to prove for them.
const WORTH_A_STRIDE: f32 = 0.4;

#[derive(Clone, Copy, Debug)]
enum Branch {
    /// A place in the shape's tree.
    Node(u32),
    Piece(u32),
}

impl Branch {
    /// `None` if the shape stores no tree of its pieces.
    fn root(placed: &Placed) -> Option<Self> {
        match placed.shape.form() {
            Form::Convex(_) => Some(Self::Piece(0)),
            Form::Pieces(pieces) => Self::at(&pieces, 0),
            Form::Parts(_) => None,
        }
    }

    fn at(pieces: &Pieces, place: u32) -> Option<Self> {
        let tree = pieces.tree();
        tree.nodes.get(place as usize)?;
        let run = tree.children(place).map_or_else(|| tree.run(place).ok(), |_| None);
        Some(
            run.filter(|run| run.len() == 1)
                .map_or(Self::Node(place), |run| Self::Piece(tree.item(run.start))),
        )
    }

    fn hull<'c, 'p>(
        self,
        placed: &'c Placed<'p>,
        kept: &'c mut Option<Kept<'p>>,
    ) -> Option<Piece<'c>> {
        match (placed.shape.form(), self) {
            (Form::Convex(convex), _) => Some(placed.piece(convex)),
            (Form::Pieces(pieces), Self::Piece(item)) => pieces.piece(item, placed, kept).ok(),
            (Form::Pieces(pieces), Self::Node(place)) => Some(match pieces {
                Pieces::Hulls(tree) if tree.hull_at(place).is_some() => {
                    placed.piece(kept.insert(Kept::Hull(tree.hull_at(place)?)).convex())
                }
                _ => {
                    placed.cuboid(&pieces.scaled(pieces.tree().nodes.get(place as usize)?.bounds()))
                }
            }),
            (Form::Parts(_), _) => None,
        }
    }
}

/// A branch of one shape of each item.
#[derive(Clone, Copy, Debug)]
pub(super) struct Twins {
    shapes: [u32; 2],
    branches: [Branch; 2],
    hint: Vec3,
}

/// The two branches of some twins in one pose.
struct Seen<'s> {
    twins: Twins,
    placed: [&'s Placed<'s>; 2],
    hulls: [&'s Piece<'s>; 2],
    found: Separation,
}

impl Seen<'_> {
    fn are_pieces(&self) -> bool {
        matches!(self.twins.branches, [Branch::Piece(_), Branch::Piece(_)])
    }

    /// Visits the twins that the larger branch opens into.
    fn open(&self, mut visit: impl FnMut(Twins)) -> Option<()> {
        let size = |side: usize| match self.twins.branches[side] {
            Branch::Node(_) => self.hulls[side].convex.core_aabb().half_extents().length_squared(),
            Branch::Piece(_) => -1.0,
        };
        let side = usize::from(size(1) > size(0));
        let (Form::Pieces(pieces), Branch::Node(place)) =
            (self.placed[side].shape.form(), self.twins.branches[side])
        else {
            return None;
        };
        let (tree, mut twins) = (pieces.tree(), Twins { hint: self.found.normal, ..self.twins });
        let mut add = |branch| {
            twins.branches[side] = branch;
            visit(twins)
        };
        match tree.children(place) {
            Some(mut children) => {
                // The child that is visited last is worked on first, and the nearer one is likelier to collide.
                let other = self.hulls[1 - side];
                let other = self.placed[side]
                    .frame
                    .local_point(other.frame.point(other.convex.core_aabb().center()));
                let away = |place: u32| {
                    Some(
                        (pieces.scaled(tree.nodes.get(place as usize)?.bounds()).center() - other)
                            .length_squared(),
                    )
                };
                if away(children[0]) < away(children[1]) {
                    children.reverse();
                }
                children
                    .into_iter()
                    .try_for_each(|child| Branch::at(&pieces, child).map(&mut add))?
            }
            None => tree.run(place).ok()?.for_each(|entry| add(Branch::Piece(tree.item(entry)))),
        }
        Some(())
    }
}

/// What is left to prove: twins, and shares of the path.
pub(super) type Agenda = VecDeque<(Twins, Range<f32>)>;

/// One pair of a scope. Each method gives `None` if a model is damaged.
pub(super) struct Descent<'d> {
    pub scope: &'d Scope<'d>,
    pub pair: [Item; 2],
    pub chain: Chain,
    /// No point of one side moves farther than this relative to the other, from end to end.
    pub distance: f32,
}

impl<'d> Descent<'d> {
    fn with_shapes<T>(
        &self,
        posture: &Posture<'d>,
        shapes: [u32; 2],
        work: impl FnOnce([&Placed; 2]) -> Option<T>,
    ) -> Option<T> {
        let ([a, b], scope, mut read_a, mut read_b) = (self.pair, self.scope, None, None);
        let a = posture.own_shape(a, shapes[0], scope.attachments, &mut read_a)?;
        work([&a, &posture.second_shape(b, shapes[1], scope, &mut read_b)?])
    }

    /// The roots of every two shapes, and whether one of those is a solid mesh, which may hold the other
    /// far from any piece. `None` also if one of them has no tree.
    pub fn roots(
        &self,
        posture: &Posture<'d>,
        hint: Vec3,
        mut visit: impl FnMut(Twins),
    ) -> Option<bool> {
        let mut may_enclose = false;
        for first in 0..posture.shape_count(self.pair[0]) {
            for shapes in (0..posture.second_shape_count(self.pair[1], self.scope))
                .map(|second| [first, second])
            {
                self.with_shapes(posture, shapes, |[a, b]| {
                    let is_filled = |it: &Placed| {
                        matches!(it.shape.form(), Form::Pieces(Pieces::Triangles(_)))
                            && it.shape.has_inside()
                    };
                    may_enclose |= is_filled(a) || is_filled(b);
                    visit(Twins { shapes, branches: [Branch::root(a)?, Branch::root(b)?], hint });
                    Some(())
                })?;
            }
        }
        Some(may_enclose)
    }

    /// The gap is found only as far as `above`.
    fn see<T>(
        &self,
        posture: &Posture<'d>,
        twins: Twins,
        above: f32,
        work: impl FnOnce(Seen) -> Option<T>,
    ) -> Option<T> {
        self.with_shapes(posture, twins.shapes, |placed| {
            let (mut kept_a, mut kept_b) = (None, None);
            let (a, b) = (
                twins.branches[0].hull(placed[0], &mut kept_a)?,
                twins.branches[1].hull(placed[1], &mut kept_b)?,
            );
            let found = convex_pair(&a, &b, &Goal { hint: twins.hint, above, ..Goal::GAP });
            work(Seen { twins, placed, hulls: [&a, &b], found })
        })
    }

    /// Works on twins in the pose at `middle` of their shares, and adds what is left to the agenda. False if
    /// two pieces are near the margin there.
    pub fn step(
        &self,
        (posture, middle): (&Posture<'d>, f32),
        (twins, shares): (Twins, Range<f32>),
        [from, to]: [&[f32]; 2],
        [margin, slop]: [f32; 2],
        agenda: &mut Agenda,
    ) -> Option<bool> {
        let wanted = [(middle - shares.start).next_up(), (shares.end - middle).next_up()];
        let above = margin + slop + self.distance * wanted[0].max(wanted[1]);
        self.see(posture, twins, above, |seen| {
            let (gap, mut strides) = (seen.found.lower, [0.0; 2]);
            if gap > above {
                return Some(true);
            } else if gap >= margin + NEAR * slop {
                let forward =
                    Approach::new(posture, &self.chain, [from, to], seen.hulls, seen.found.normal)?;
                let room = gap - margin - AIM * slop;
                strides =
                    [forward.reversed().stride(room, wanted[0]), forward.stride(room, wanted[1])];
            }
            if !seen.are_pieces()
                && !(strides[0] + strides[1] > WORTH_A_STRIDE * (wanted[0] + wanted[1]))
            {
                // The children are taken next, since they are seen in this same pose.
                return seen
                    .open(|child| agenda.push_front((child, shares.clone())))
                    .map(|()| true);
            }
            let (twins, proven) = (
                Twins { hint: seen.found.normal, ..twins },
                (middle - strides[0]).next_up()..(middle + strides[1]).next_down(),
            );
            let left = [shares.start..proven.start, proven.end..shares.end];
            let is_left = [0, 1].map(|side| !(strides[side] >= wanted[side]));
            agenda.extend(
                left.into_iter().zip(is_left).filter(|it| it.1).map(|(shares, _)| (twins, shares)),
            );
            Some((!is_left[0] || proven.start < middle) && (!is_left[1] || proven.end > middle))
        })
    }

    /// A lower bound of the gap on every straight path from this pose to a point between `corners`, if
    /// one above `floor` can be found; else `floor`. The bound of a stride is convex in the path's end.
    pub fn least_gap(
        &self,
        (posture, middle): (&Posture<'d>, &[f32]),
        corners: &[Vec<f32>],
        floor: f32,
        mut open: Vec<Twins>,
    ) -> Option<f32> {
        let mut least = f32::MAX;
        while let Some(twins) = open.pop().filter(|_| least > floor) {
            // A bound well above the floor also serves other margins, and is soon found.
            self.see(posture, twins, 2.0 * (floor + self.distance), |seen| {
                let mut loss = 0.0f32;
                for corner in corners.iter().filter(|_| seen.found.lower > floor) {
                    loss = loss.max(
                        Approach::new(
                            posture,
                            &self.chain,
                            [middle, corner],
                            seen.hulls,
                            seen.found.normal,
                        )?
                        .loss(1.0),
                    );
                }
                match seen.found.lower - loss {
                    bound if bound > floor => least = least.min(bound),
                    _ if seen.are_pieces() => least = floor,
                    _ => seen.open(|child| open.push(child))?,
                }
                Some(())
            })?;
        }
        Some(least)
    }
}
