//! Takes two shapes apart into pairs of parts, and those into pairs of convex pieces, nearest first.
//!
//! Both levels are the same search, over a tree whose places are pairs of nodes.

use core::cell::Cell;

use super::bundle::Bundle;
use super::grid::GridPair;
use crate::budget::{Halt, Next, Searched, Work, price};
use crate::bvh::{self, Branches, MAX_DEPTH, Node, Tree};
use crate::math::{Transform, Vec3, max, min};
use crate::shape::{Form, Kept, Mesh, Piece, Pieces, Placed};
use crate::volume::{Aabb, ROUNDING};

/// A lower bound of the separation of anything in one box from anything in the other.
#[cfg_attr(not(target_os = "none"), inline)]
pub(crate) fn box_gap(a: &Aabb, b: &Aabb) -> f32 {
    let gaps = a.gaps(b).min(Vec3::splat(f32::MAX));
    let largest = gaps.max_element();
    if largest > 0.0 {
        min(gaps.max(Vec3::ZERO).length(), f32::MAX) * (1.0 - ROUNDING)
    } else {
        largest * (1.0 + ROUNDING)
    }
}

/// What a search over pairs looks for.
#[derive(Clone, Copy)]
pub(crate) struct PairSearch<'s> {
    /// The cost of the first shape's box against the second's, both along the axes of the given frame.
    pub cost: &'s dyn Fn(&Transform, &Aabb, &Aabb) -> f32,
    /// A lower bound of the cost of what two convex shapes hold, given the limit. It is tried where a
    /// tree of hulls has a cover, once the boxes have failed to rule a pair out. Only a search by gap has it.
    pub of_covers: Option<CoverCost<'s>>,
    pub shortcut: Option<&'s dyn Shortcut>,
    pub work: Work<'s>,
}

/// Lets the caller of a search deal with a whole pair of branches at once, so that it is not visited.
pub(crate) trait Shortcut {
    /// Whether it is worth asking.
    fn is_open(&self) -> bool;

    /// The search's next limit, if it has dealt with everything that these two hold. Each is a branch's
    /// piece or cover, or else its box.
    fn settle(&self, holders: [&Piece; 2], are_boxes: [bool; 2]) -> Option<f32>;
}

pub(crate) type CoverCost<'s> = &'s dyn Fn(&Piece, &Piece, f32) -> f32;

impl<'s> PairSearch<'s> {
    /// A search in which a pair costs its separation.
    pub fn by_gap(work: Work<'s>) -> Self {
        Self { cost: &|_, a, b| box_gap(a, b), of_covers: None, shortcut: None, work }
    }

    /// Visits the pairs of pieces whose boxes cost no more than the limit.
    pub fn pieces(self, a: &Placed, b: &Placed, limit: f32, visit: &mut PieceVisit) -> Next {
        self.parts(a, b, limit, &mut |a, b, limit| self.pieces_of_parts(a, b, limit, visit))
    }

    /// Visits the pairs of parts whose boxes cost no more than the limit. A shape that is not a compound
    /// is its own only part.
    #[inline]
    pub fn parts(self, a: &Placed, b: &Placed, limit: f32, visit: &mut PartVisit) -> Next {
        if a.shape.parts().is_none() && b.shape.parts().is_none() {
            return visit(a, b, limit);
        }
        let sides = [Side::of_parts(a), Side::of_parts(b)];
        self.run(&sides, limit, &mut |[item_a, item_b], limit| {
            sides[0]
                .with_part(item_a, &mut |a| sides[1].with_part(item_b, &mut |b| visit(a, b, limit)))
        })
    }

    /// Like [`Self::pieces`], for two shapes that are not compounds.
    pub fn pieces_of_parts(
        self,
        a: &Placed,
        b: &Placed,
        limit: f32,
        visit: &mut PieceVisit,
    ) -> Next {
        if let Some(pair) = GridPair::of(a, b) {
            return pair.pieces(self, limit, visit);
        }
        let sides = [Side::of_pieces(a), Side::of_pieces(b)];
        self.run(&sides, limit, &mut |[item_a, item_b], limit| {
            let (mut kept_a, mut kept_b) = (None, None);
            visit(
                &sides[0].piece(item_a, &mut kept_a)?,
                &sides[1].piece(item_b, &mut kept_b)?,
                limit,
            )
        })
    }

    /// Visits pairs of items, and returns the last limit.
    #[inline(never)]
    fn run(self, sides: &[Side; 2], limit: f32, visit: &mut ItemVisit) -> Next {
        self.work.pay(price::SHAPE_PAIR).map_err(|halt| halt.leaving(f32::NEG_INFINITY))?;
        let [a, b] = sides.each_ref().map(|side| side.placed);
        // A bundle's shadow bounds only a gap, and has no price.
        let has_bundles = self.of_covers.is_some() && self.work.left().is_none();
        let both = Both {
            sides,
            meshes: sides[0].mesh().zip(sides[1].mesh()).filter(|_| has_bundles),
            search: self,
            in_other: [b.frame.local(&a.frame), a.frame.local(&b.frame)],
            rounding: ROUNDING * (a.magnitude + b.magnitude) + f32::MIN_POSITIVE,
        };
        let last = Cell::new(limit);
        let of_covers =
            self.of_covers.filter(|_| both.meshes.is_some() || sides.iter().any(Side::has_covers));
        let cost = |places| {
            let of_boxes = both.cost_at(places);
            if let Some(shortcut) = self.shortcut
                && both.is_settled(places, of_boxes, shortcut, &last)
            {
                return bvh::MISS;
            }
            match of_covers {
                Some(cost) if !(of_boxes > last.get()) => {
                    max(both.covers_at(places, cost, last.get()).unwrap_or(of_boxes), of_boxes)
                }
                _ => of_boxes,
            }
        };
        let searched: Searched =
            bvh::search::<_, { 2 * MAX_DEPTH }>(&both, limit, self.work, cost, |places, limit| {
                last.set(both.visit_leaves(places, min(last.get(), limit), visit)?);
                Ok(last.get())
            });
        searched.map(|()| last.get())
    }
}

pub(crate) type PartVisit<'v> = dyn FnMut(&Placed, &Placed, f32) -> Next + 'v;
pub(crate) type PieceVisit<'v> = dyn FnMut(&Piece, &Piece, f32) -> Next + 'v;
type ItemVisit<'v> = dyn FnMut([u32; 2], f32) -> Next + 'v;

/// One shape of a pair, as a tree of the items that this level of the search is about.
struct Side<'p> {
    placed: &'p Placed<'p>,
    form: Form<'p>,
    tree: Tree<'p>,
    /// Whether the shape is its own only item at this level.
    whole: bool,
    /// The box around all of it, in its own frame.
    bounds: Aabb,
}

impl<'p> Side<'p> {
    fn of_parts(placed: &'p Placed<'p>) -> Self {
        let form = placed.shape.form();
        Self::new(placed, form, !matches!(form, Form::Parts(_)))
    }

    fn of_pieces(placed: &'p Placed<'p>) -> Self {
        let form = placed.shape.form();
        Self::new(placed, form, !matches!(form, Form::Pieces(_)))
    }

    fn new(placed: &'p Placed<'p>, form: Form<'p>, whole: bool) -> Self {
        let tree = if whole { Tree::SINGLE } else { form.tree() };
        Self { placed, form, tree, whole, bounds: form.bounds() }
    }

    /// A node's box. A node that is missing gets the whole shape's, so that it is visited and reported.
    #[inline]
    fn node_bounds(&self, place: u32) -> Aabb {
        self.tree
            .nodes
            .get(place as usize)
            .map_or(self.bounds, |node| self.form.scaled(node.bounds()))
    }

    fn item_bounds(&self, item: u32) -> Result<Aabb, Halt> {
        match self.form {
            Form::Pieces(pieces) if !self.whole => pieces.piece_bounds(item),
            Form::Parts(parts) if !self.whole => Ok(parts.part(item, &mut None)?.loose_bounds()),
            _ => Ok(self.bounds),
        }
    }

    fn with_part(&self, item: u32, visit: &mut dyn FnMut(&Placed) -> Next) -> Next {
        let Form::Parts(parts) = self.form else { return visit(self.placed) };
        let mut read = None;
        let part = parts.part(item, &mut read)?;
        visit(&self.placed.child(&part.shape, &part.pose))
    }

    fn mesh(&self) -> Option<&'p Mesh<'p>> {
        match self.form {
            Form::Pieces(Pieces::Triangles(mesh)) if !self.whole => Some(mesh),
            _ => None,
        }
    }

    /// The number of leaves at or below a node.
    fn leaves(&self, place: u32) -> u32 {
        self.tree.nodes.get(place as usize).map_or(1, Node::count)
    }

    fn has_covers(&self) -> bool {
        !self.whole && matches!(self.form, Form::Pieces(Pieces::Hulls(_)))
    }

    /// A convex shape that holds everything at a node, if there is one that is tighter than its box.
    fn cover<'c>(&'c self, place: u32, kept: &'c mut Option<Kept<'p>>) -> Option<Piece<'c>> {
        match self.form {
            Form::Convex(convex) => Some(self.placed.piece(convex)),
            Form::Pieces(Pieces::Hulls(tree)) => {
                Some(self.placed.piece(kept.insert(Kept::Hull(tree.hull_at(place)?)).convex()))
            }
            Form::Pieces(Pieces::Triangles(_) | Pieces::Balls(_) | Pieces::Grid(_))
            | Form::Parts(_) => None,
        }
    }

    /// The node's cover or else its box, and whether it is the box.
    #[inline(never)]
    fn holder<'c>(&'c self, place: u32, kept: &'c mut Option<Kept<'p>>) -> (Piece<'c>, bool) {
        match self.cover(place, kept) {
            Some(piece) => (piece, false),
            None => (self.placed.cuboid(&self.node_bounds(place)), true),
        }
    }

    #[inline]
    fn piece<'c>(&'c self, item: u32, kept: &'c mut Option<Kept<'p>>) -> Result<Piece<'c>, Halt> {
        match self.form {
            Form::Convex(convex) => Ok(self.placed.piece(convex)),
            Form::Pieces(pieces) => pieces.piece(item, self.placed, kept),
            // No constructor lets a compound be a part of another.
            Form::Parts(_) => Err(Halt::Corrupt),
        }
    }
}

/// The tree of pairs of nodes, in which the larger of each pair is opened.
struct Both<'p> {
    sides: &'p [Side<'p>; 2],
    /// Both sides, if they are meshes whose bundles may be used.
    meshes: Option<(&'p Mesh<'p>, &'p Mesh<'p>)>,
    search: PairSearch<'p>,
    /// Each side's frame, as seen from the other's.
    in_other: [Transform; 2],
    /// How far rounding can have moved one frame relative to the other.
    rounding: f32,
}

impl Both<'_> {
    #[inline]
    fn cost_at(&self, [a, b]: [u32; 2]) -> f32 {
        self.cost(&self.sides[0].node_bounds(a), &self.sides[1].node_bounds(b))
    }

    #[inline]
    fn cost(&self, a: &Aabb, b: &Aabb) -> f32 {
        let moved = |aabb: &Aabb, frame| aabb.transformed_and_grown(frame, self.rounding);
        // A box grows when it is turned into another frame, so the smaller one is turned.
        if longest_side(a) >= longest_side(b) {
            (self.search.cost)(&self.sides[0].placed.frame, a, &moved(b, &self.in_other[1]))
        } else {
            (self.search.cost)(&self.sides[1].placed.frame, &moved(a, &self.in_other[0]), b)
        }
    }

    /// `None` if a node has no cover, or if both are leaves, which are about to be visited anyway.
    #[inline(never)]
    fn covers_at(&self, places: [u32; 2], cost: CoverCost, limit: f32) -> Option<f32> {
        let [a, b] = self.sides;
        if let Some((of_a, of_b)) = self.meshes {
            (a.leaves(places[0]).max(b.leaves(places[1])) >= Bundle::FEWEST_LEAVES).then_some(())?;
            let (of_a, of_b) = (Bundle::at(of_a, places[0])?, Bundle::at(of_b, places[1])?);
            return of_a.gap(&of_b, &self.in_other[1], self.rounding);
        }
        a.tree.children(places[0]).or(b.tree.children(places[1]))?;
        Some(cost(&a.cover(places[0], &mut None)?, &b.cover(places[1], &mut None)?, limit))
    }

    /// Whether the first node is the one to open. A bundle hardly shrinks when it is opened, so beside
    /// one it is the number of leaves that counts.
    #[inline]
    fn is_first_larger(&self, [a, b]: [u32; 2]) -> bool {
        let [of_a, of_b] = self.sides;
        if let Some(meshes) = self.meshes {
            let leaves = [of_a.leaves(a), of_b.leaves(b)];
            let is_bundle = |mesh, place, leaves| {
                leaves >= Bundle::FEWEST_LEAVES && Bundle::at(mesh, place).is_some()
            };
            if is_bundle(meshes.0, a, leaves[0]) || is_bundle(meshes.1, b, leaves[1]) {
                return leaves[0] >= leaves[1];
            }
        }
        longest_side(&of_a.node_bounds(a)) >= longest_side(&of_b.node_bounds(b))
    }

    /// Offers two nodes to a shortcut, which may lower the limit.
    #[inline(never)]
    fn is_settled(
        &self,
        places: [u32; 2],
        of_boxes: f32,
        shortcut: &dyn Shortcut,
        limit: &Cell<f32>,
    ) -> bool {
        if of_boxes > limit.get() {
            return true;
        } else if !(shortcut.is_open() && self.search.work.afford(price::ITEM_PAIR)) {
            return false;
        }
        let ([a, b], mut kept_a, mut kept_b) = (self.sides, None, None);
        let (a, b) = (&a.holder(places[0], &mut kept_a), &b.holder(places[1], &mut kept_b));
        let next = shortcut.settle([&a.0, &b.0], [a.1, b.1]);
        next.inspect(|&next| limit.set(min(next, limit.get()))).is_some()
    }

    /// Visits the pairs of items in two leaves. Where a leaf has several, each one's box is tested first.
    fn visit_leaves(&self, places: [u32; 2], mut limit: f32, visit: &mut ItemVisit) -> Next {
        let [a, b] = self.sides;
        let (run_a, run_b) = (a.tree.run(places[0])?, b.tree.run(places[1])?);
        let several = run_a.len() > 1 || run_b.len() > 1;
        let work = self.search.work;
        work.each(run_a, |entry_a| {
            let item_a = a.tree.item(entry_a);
            let of_a = if several { Some(a.item_bounds(item_a)?) } else { None };
            work.each(run_b.clone(), |entry_b| {
                let item_b = b.tree.item(entry_b);
                work.pay(price::ITEM_PAIR)?;
                match of_a {
                    Some(of_a) if self.cost(&of_a, &b.item_bounds(item_b)?) > limit => {}
                    _ => limit = visit([item_a, item_b], limit)?,
                }
                Ok(())
            })
        })?;
        Ok(limit)
    }
}

impl Branches for Both<'_> {
    type Place = [u32; 2];

    const PRICE: u32 = price::NODE_PAIR;

    fn pack(&self, places: [u32; 2]) -> Option<[u32; 2]> {
        Some(places)
    }

    fn unpack(&self, places: [u32; 2]) -> Option<[u32; 2]> {
        Some(places)
    }

    fn root(&self) -> Option<[u32; 2]> {
        Some([self.sides[0].tree.root()?, self.sides[1].tree.root()?])
    }

    #[inline]
    fn children(&self, [a, b]: [u32; 2]) -> Option<[[u32; 2]; 2]> {
        let [of_a, of_b] = self.sides;
        match (of_a.tree.children(a), of_b.tree.children(b)) {
            (Some([first, second]), other) if other.is_none() || self.is_first_larger([a, b]) => {
                Some([[first, b], [second, b]])
            }
            (_, other) => other.map(|[first, second]| [[a, first], [a, second]]),
        }
    }
}

fn longest_side(aabb: &Aabb) -> f32 {
    aabb.half_extents().max_element()
}
