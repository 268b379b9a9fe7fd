//! Any shape against a grid.
//!
//! The other shape is taken apart into its convex pieces, and the grid is searched for the blocks near
//! each. The separation is the least over those pairs, as for a mesh. But a block is small, so it says
//! little of how deep a buried piece is. For such a piece the way out through the surface is offered too.

mod fence;
mod walls;

use core::cell::Cell;

use self::fence::Fence;
pub(crate) use self::walls::walled_bounds;
use super::convex_pair::paid_pair;
use super::enclosed::enclosed;
use super::pairs::{PairSearch, PieceVisit, box_gap};
use super::piecewise::{Measured, Piecewise};
use super::{Goal, POINT, Separation};
use crate::budget::{Budget, Halt, Ledger, Next, Work, price};
use crate::bvh::{MISS, overlap_cost};
use crate::grid::{Block, BlockVisit, Grid, Search};
use crate::math::{Transform, max, min};
use crate::shape::{Form, Piece, Placed};
use crate::volume::ROUNDING;
use crate::{Aabb, Vec3};

/// A node of the other shape's tree is judged by opening at most this many of the grid's.
const NODES_FOR_A_BOUND: u32 = 48;

/// The first look for the blocks near a piece goes this many times the piece's size from it.
const NEARBY: f32 = 3.0;

/// The code of this module. Queries reach it through a grid, so that firmware with none leaves it out.
pub(crate) struct Solvers {
    pub piecewise: Piecewise,
    measure: fn(&GridPair, &Goal, &mut Measured) -> Next,
    pieces: fn(&GridPair, PairSearch, f32, &mut PieceVisit) -> Next,
}

impl Solvers {
    pub const ALL: Self = Self { piecewise: Piecewise::SOLVER, measure, pieces };
}

/// Two shapes that are not compounds, of which at least one is a grid.
pub(crate) struct GridPair<'p> {
    grid: &'p dyn Grid,
    placed: &'p Placed<'p>,
    other: &'p Placed<'p>,
    /// Whether the grid is the second of the pair.
    is_second: bool,
    /// Whether the space outside the grid counts.
    is_walled: bool,
}

impl<'p> GridPair<'p> {
    #[inline]
    pub fn of(a: &'p Placed<'p>, b: &'p Placed<'p>) -> Option<Self> {
        let (grid, placed, other, is_second) = match b.shape.grid() {
            Some(grid) => (grid, b, a, true),
            None => (a.shape.grid()?, a, b, false),
        };
        Some(Self { grid, placed, other, is_second, is_walled: grid.is_walled() })
    }

    /// The same pair as a point sees it.
    pub fn without_walls(self) -> Self {
        Self { is_walled: false, ..self }
    }

    /// See [`measure`](super::measure).
    #[inline]
    pub fn measure(&self, goal: &Goal, visit: &mut Measured) -> Next {
        (self.grid.solvers().measure)(self, goal, visit)
    }

    /// See [`PairSearch::pieces`].
    #[inline]
    pub fn pieces(&self, search: PairSearch, limit: f32, visit: &mut PieceVisit) -> Next {
        (self.grid.solvers().pieces)(self, search, limit, visit)
    }

    /// The grid's and the other's, in the order of the pair.
    fn ordered<T>(&self, of_grid: T, of_other: T) -> [T; 2] {
        if self.is_second { [of_other, of_grid] } else { [of_grid, of_other] }
    }

    /// A separation from the grid to the other, in the order of the pair.
    fn turned(&self, found: Separation) -> Separation {
        if self.is_second { found.swapped() } else { found }
    }

    /// A box that is given in `frame`, in the grid's frame.
    fn in_grid(&self, aabb: &Aabb, frame: &Transform, magnitude: f32) -> Aabb {
        let rounding = ROUNDING * (magnitude + self.placed.magnitude) + f32::MIN_POSITIVE;
        aabb.transformed_and_grown(&self.placed.frame.local(frame), rounding)
    }

    /// No overlap is deeper than that of the two shapes' boxes.
    fn deepest(&self) -> f32 {
        let rounding = ROUNDING * (self.placed.magnitude + self.other.magnitude);
        box_gap(&self.placed.loose_aabb(), &self.other.loose_aabb()) - rounding
    }

    /// Visits each piece of the other shape that may cost no more than the limit. `bound` takes a box in
    /// the grid's frame and the limit, and gives a lower bound for the pieces in it.
    #[inline(always)]
    fn each_piece(
        &self,
        limit: f32,
        work: Work,
        bound: &dyn Fn(&Aabb, f32) -> f32,
        visit: &mut dyn FnMut(&Piece, f32) -> Next,
    ) -> Next {
        let (other, last) = (self.other, Cell::new(limit));
        let pieces = match other.shape.form() {
            Form::Convex(convex) => return visit(&other.piece(convex), limit),
            Form::Pieces(pieces) => pieces,
            Form::Parts(_) => return Err(Halt::Corrupt),
        };
        let cost =
            |aabb: &Aabb| bound(&self.in_grid(aabb, &other.frame, other.magnitude), last.get());
        let mut visit =
            |piece: &Piece, limit: f32| visit(piece, limit).inspect(|&next| last.set(next));
        if let Some(grid) = other.shape.grid() {
            let search = Search { window: Aabb::EVERYWHERE, cost: &cost, work };
            return blocks(grid, grid.is_walled(), search, limit, &mut |block, limit| {
                visit(&block.piece(other), limit)
            });
        }
        let cost = |stored: &Aabb| cost(&pieces.scaled(stored));
        pieces.tree().search(limit, work, cost, |item, limit| {
            visit(&pieces.piece(item, other, &mut None)?, limit)
        })?;
        Ok(last.get())
    }

    /// A lower bound of the cost of the blocks in the window, for a limited amount of work.
    fn least_cost(&self, Search { window, cost, work }: Search, limit: f32) -> f32 {
        let allowed = work.left().unwrap_or(u32::MAX).min(NODES_FOR_A_BOUND * price::GRID_NODE);
        // What the search passes over is beyond its limit.
        let (ledger, mut least) = (Ledger::new(Budget::new(allowed), &[], 0), limit.next_up());
        let search = Search { window, cost, work: ledger.work() };
        let searched = blocks(self.grid, self.is_walled, search, limit, &mut |block, _| {
            least = min(cost(&block.bounds()), least);
            Ok(least.next_down())
        });
        work.spend(allowed - ledger.work().left().unwrap_or(0));
        min(searched.err().and_then(Halt::unvisited).unwrap_or(MISS), least)
    }

    fn measure_piece(
        &self,
        piece: &Piece,
        goal: &Goal,
        mut limit: f32,
        visit: &mut Measured,
    ) -> Next {
        // Finding the way out keeps no account of its work, and only an exact depth gains from it.
        if goal.depth.is_some()
            && goal.below < 0.0
            && goal.work.left().is_none()
            && let Some(found) = self.way_out(piece)?
        {
            limit = visit(None, self.turned(found), limit)?;
        }
        goal.work.pay(price::FENCE).map_err(|halt| halt.leaving(f32::NEG_INFINITY))?;
        let fence = Fence::new(piece, self.placed);
        let cost = |aabb: &Aabb| fence.gap(aabb);
        let search =
            |limit: f32| Search { window: fence.window(limit), cost: &cost, work: goal.work };
        let mut hint = if self.is_second { -goal.hint } else { goal.hint };
        let mut measure = |block: &Block, limit: f32| {
            // The fence may have grown since the block was put aside.
            if fence.block_gap(block) > limit {
                return Ok(limit);
            }
            let found = self.solve(block, piece, &Goal { above: limit, hint, ..*goal })?;
            goal.work.spend(piece.convex.support_price());
            fence.learn(self.placed.frame.local_vector(-found.normal));
            // An exact answer takes no hint from the last block, so that it does not depend on their order.
            if goal.rough_above.is_finite() {
                hint = found.normal;
            }
            visit(Some(self.ordered(&block.piece(self.placed), piece)), self.turned(found), limit)
        };
        // A search with a wide limit starts at the top of the tree. Most pieces that are measured are near
        // the surface, and a look around them first then shows that nothing farther away is wanted.
        let nearby = NEARBY * piece.convex.size();
        if goal.work.left().is_none() && limit > 2.0 * nearby {
            let (mut wanted, search) = (limit, search(nearby));
            blocks(self.grid, self.is_walled, search, nearby, &mut |block, _| {
                wanted = measure(block, wanted)?;
                Ok(min(wanted, nearby))
            })?;
            if wanted <= nearby {
                return Ok(wanted);
            }
            limit = wanted;
        }
        blocks(self.grid, self.is_walled, search(limit), limit, &mut measure)
    }

    /// The separation from a block to a piece.
    fn solve(&self, block: &Block, piece: &Piece, goal: &Goal) -> Result<Separation, Halt> {
        // Along a normal that points up, a column extends no farther than its triangle does. So the
        // triangle's answer, which is quicker and more exact, is then the column's too.
        if let Block::Column(column) = block {
            let found = paid_pair(&column.top_piece(self.placed), piece, goal)?;
            if found.normal.dot(self.placed.frame.axes[2]) > ROUNDING {
                return Ok(found);
            }
        }
        paid_pair(&block.piece(self.placed), piece, goal)
    }

    /// If the middle of a piece is buried, the overlap that takes it out through the nearest surface.
    #[inline(never)]
    fn way_out(&self, piece: &Piece) -> Result<Option<Separation>, Halt> {
        let frame = &self.placed.frame;
        let middle = frame.local_point(piece.frame.point(piece.convex.middle()));
        let Some(exit) = self.grid.way_out(middle, self.is_walled)? else { return Ok(None) };
        let (normal, on_grid) = (frame.vector(exit.normal), frame.point(exit.point));
        let last = piece.support(-normal);
        let value = min((last - on_grid).dot(normal), -exit.distance);
        let lengths = exit.point.abs_sum() + piece.convex.extent.abs_sum() + piece.convex.radius;
        let slack = ROUNDING * (self.placed.magnitude + piece.magnitude + lengths);
        // The true depth is at least the middle's, and at most that of the boxes.
        let upper = max(slack - exit.distance, value);
        let lower = min(value - slack, self.deepest());
        Ok(Some(Separation { value, lower, upper, normal, point_a: on_grid, point_b: last }))
    }

    /// Looks for a block that lies inside the other shape, which is a solid mesh.
    #[inline(never)]
    fn measure_enclosed(&self, goal: &Goal, limit: f32, visit: &mut Measured) -> Next {
        let other = self.other;
        let window = self.in_grid(&other.shape.form().bounds(), &other.frame, other.magnitude);
        let search = Search { window, cost: &|aabb| overlap_cost(&window, aabb), work: goal.work };
        let mut found = None;
        let searched = self.grid.search(search, 0.0, &mut |block, limit| {
            let at = Piece::point(self.placed.frame.point(block.point()));
            let magnitude = self.placed.magnitude + 2.0 * block.point().abs_sum();
            found = enclosed(other, &Placed { shape: &POINT, frame: at.frame, magnitude }, goal)?;
            if found.is_none() { Ok(limit) } else { Err(Halt::Stopped) }
        });
        let Some(found) = found else { return searched.map(|()| limit) };
        let deepest = min(self.deepest(), 0.0);
        let lower = if found.upper.is_finite() { min(found.lower, deepest) } else { deepest };
        visit(None, self.turned(Separation { lower, ..found }.swapped()), limit)
    }
}

fn measure(pair: &GridPair, goal: &Goal, visit: &mut Measured) -> Next {
    let (work, mut limit) = (goal.work, goal.above);
    work.pay(price::SHAPE_PAIR).map_err(|halt| halt.leaving(f32::NEG_INFINITY))?;
    let (other, around) =
        (pair.other, |region: &Aabb, limit: f32| region.padded(Vec3::splat(max(limit, 0.0))));
    // Most shapes that are tested against a margin are near nothing. A search that goes on later is not one.
    if limit < f32::MAX && !work.is_resuming() {
        work.pay(price::GRID_NODE).map_err(|halt| halt.leaving(f32::NEG_INFINITY))?;
        let window = around(
            &pair.in_grid(&other.shape.form().bounds(), &other.frame, other.magnitude),
            limit,
        );
        if is_clear_in(pair.grid, pair.is_walled, &window) {
            return Ok(limit);
        }
    }
    let bound = |region: &Aabb, limit: f32| {
        let window = around(region, limit);
        pair.least_cost(Search { window, cost: &|aabb| box_gap(region, aabb), work }, limit)
    };
    let may_enclose = goal.may_enclose && pair.other.shape.has_inside();
    let searched = work.each(0..1 + u32::from(may_enclose), |phase| {
        limit = match phase {
            0 => pair.each_piece(limit, work, &bound, &mut |piece, limit| {
                pair.measure_piece(piece, goal, limit, visit)
            })?,
            _ => pair.measure_enclosed(goal, limit, visit)?,
        };
        Ok(())
    });
    searched
        .map(|()| limit)
        .map_err(|halt| if may_enclose { halt.leaving(pair.deepest()) } else { halt })
}

fn pieces(pair: &GridPair, search: PairSearch, limit: f32, visit: &mut PieceVisit) -> Next {
    let (work, window) = (search.work, Aabb::EVERYWHERE);
    work.pay(price::SHAPE_PAIR).map_err(|halt| halt.leaving(f32::NEG_INFINITY))?;
    let cost = |aabb: &Aabb, region: &Aabb| {
        let [a, b] = pair.ordered(aabb, region);
        (search.cost)(&pair.placed.frame, a, b)
    };
    let bound = |region: &Aabb, limit: f32| {
        pair.least_cost(Search { window, cost: &|aabb| cost(aabb, region), work }, limit)
    };
    pair.each_piece(limit, work, &bound, &mut |piece, limit| {
        let region =
            pair.in_grid(&Form::Convex(piece.convex).bounds(), &piece.frame, piece.magnitude);
        let search = Search { window, cost: &|aabb| cost(aabb, &region), work };
        blocks(pair.grid, pair.is_walled, search, limit, &mut |block, limit| {
            let block = block.piece(pair.placed);
            let [a, b] = pair.ordered(&block, piece);
            visit(a, b, limit)
        })
    })
}

fn is_clear_in(grid: &dyn Grid, is_walled: bool, window: &Aabb) -> bool {
    !meets_walls(grid, is_walled, window) && grid.is_clear_in(window)
}

#[inline]
fn meets_walls(grid: &dyn Grid, is_walled: bool, window: &Aabb) -> bool {
    is_walled && !grid.cell_bounds().contains(&window.padded(Vec3::ZERO))
}

/// Searches a grid, and then the walls around it. Returns the last limit.
fn blocks(
    grid: &dyn Grid,
    is_walled: bool,
    search: Search,
    mut limit: f32,
    visit: &mut BlockVisit,
) -> Next {
    let (work, cells) = (search.work, grid.cell_bounds());
    let meets_walls = meets_walls(grid, is_walled, &search.window);
    let searched = work.each(0..if meets_walls { 1 + walls::SLABS } else { 1 }, |round| {
        let Some(slab) = round.checked_sub(1) else {
            // This pays for finding the root, of which nothing is known until then.
            work.pay(price::GRID_NODE).map_err(|halt| halt.leaving((search.cost)(&cells)))?;
            return grid.search(search, limit, &mut |block, before| {
                visit(block, before).inspect(|&next| limit = next)
            });
        };
        work.pay(price::GRID_BLOCK)?;
        let slab = walls::slab(&cells, slab);
        if slab.touches(&search.window) && !((search.cost)(&slab) > limit) {
            limit = visit(&Block::Box(slab), limit)?;
        }
        Ok(())
    });
    // No slab costs less than the box around them all.
    searched.map(|()| limit).map_err(|halt| match meets_walls {
        true => halt.leaving((search.cost)(&walled_bounds(&cells))),
        false => halt,
    })
}

/// Whether a piece of one shape has its middle in a grid of the other, or a block its own in a solid mesh.
pub(crate) fn is_buried(a: &Placed, b: &Placed) -> bool {
    let searched = PairSearch::by_gap(Work::UNLIMITED).parts(a, b, 0.0, &mut |a, b, limit| {
        let Some(pair) = GridPair::of(a, b) else { return Ok(limit) };
        pair.measure(&Goal::up_to(limit), &mut |pieces, _, limit| {
            pieces.map(|_| limit).ok_or(Halt::Stopped)
        })
    });
    searched.is_err()
}

impl Placed<'_> {
    /// Whether this is a grid that a quick look shows to have nothing in `region`, a box of the query's
    /// frame. A grid's own box is around everything, so this is what spares the pairs that boxes usually do.
    #[inline]
    pub(crate) fn is_clear_grid_in(&self, region: &Aabb, work: Work) -> bool {
        self.shape.grid().is_some_and(|grid| {
            let frame = self.frame.local(&Transform::IDENTITY);
            let window = region.transformed_and_grown(&frame, ROUNDING * self.magnitude);
            work.spend(price::GRID_NODE) && is_clear_in(grid, grid.is_walled(), &window)
        })
    }
}

#[cfg(test)]
mod tests;
