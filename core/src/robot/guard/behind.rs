//! Puts whole branches of a survey's search behind the planes that it has already drafted.
//!
//! A link that lies along a wall has many pieces near it, and a wall may have many triangles. One shadow
//! on the draft's normal shows that all the pieces of a branch are behind it, with no solver.

use core::cell::RefCell;

use super::draft::{self, Terms};
use super::survey::{Search, cost};
use crate::robot::depth::shadow_gap;
use crate::separation::Shortcut;
use crate::shape::{Core, Piece};

/// A branch may take this share of a draft's room. The triangles of one face differ by less.
const GIVE: f32 = 0.02;

/// After this many branches in a row that did not fit, no more are tried until a piece joins a draft.
/// Nothing fits where the obstacle curves round the link.
const MOST_MISSES: u32 = 12;

/// What trying one draft costs, apart from a support point.
const PRICE: u32 = 1100;

/// A search while it measures one pair of shapes.
pub(super) struct Behind<'b, 's> {
    pub search: RefCell<&'b mut Search<'s>>,
    /// Those of pieces that are well outside the margin.
    pub terms: Terms,
    /// Whether the moving side is just one piece, which every draft then holds already.
    pub is_one_piece: bool,
}

impl Shortcut for Behind<'_, '_> {
    fn is_open(&self) -> bool {
        self.search.try_borrow().is_ok_and(|search| {
            search.found.drafts[0].is_some() && search.found.misses < MOST_MISSES
        })
    }

    fn settle(&self, holders: [&Piece; 2], are_boxes: [bool; 2]) -> Option<f32> {
        let mut search = self.search.try_borrow_mut().ok()?;
        let (is_settled, found) = (self.put(holders, are_boxes, &mut search), &mut *search.found);
        found.misses = if is_settled { 0 } else { found.misses + 1 };
        is_settled.then(|| search.limit())
    }
}

impl Behind<'_, '_> {
    /// Puts two branches behind one of the drafts, if they fit there.
    fn put(&self, [a, b]: [&Piece; 2], are_boxes: [bool; 2], search: &mut Search) -> bool {
        let (work, survey, found) = (search.work, &*search.survey, &mut *search.found);
        let [moving, still] = if survey.chain.is_reversed { [b, a] } else { [a, b] };
        // The corners of a box would stand in the robot's way where it has nothing.
        if are_boxes[usize::from(survey.chain.is_reversed)] && !self.is_one_piece {
            return false;
        }
        let [of_moving, of_still] =
            [moving, still].map(|piece| piece.convex.support_price().saturating_add(cost::SUPPORT));
        // Pieces that may be inside the margin come under the rule for those. A cover's radius is how
        // loosely it fits, and so how much of the room it may hide.
        let loose = if let Core::Grid(hull) = moving.convex.core { hull.radius() } else { 0.0 };
        let least = self.terms.margin + survey.error + 2.0 * self.terms.cushion;
        let drafts = found.drafts.iter_mut().flatten();
        for draft in
            drafts.filter(|it| it.terms.item == self.terms.item && it.terms.dipped.is_none())
        {
            if !work.afford(of_still.saturating_add(PRICE)) {
                return false;
            }
            let is_behind = |gap: f32| gap >= least && gap >= draft.gap() - GIVE * draft.room();
            let mut gap = shadow_gap([&draft.top(), still], draft.normal);
            if self.is_one_piece || draft.has_just_taken(moving) {
                if is_behind(gap) {
                    draft.keep_gap(gap);
                    return true;
                }
            } else if gap >= draft.gap() - GIVE * draft.room()
                && work.afford(of_moving.saturating_add(of_still))
            {
                gap = shadow_gap([moving, still], draft.normal);
                if is_behind(gap)
                    && gap >= least + loose
                    && work.afford(
                        of_moving.saturating_mul(draft::SUPPORTS).saturating_add(cost::DRAFT),
                    )
                    && draft.join(moving, gap, &self.terms)
                {
                    found.count_near_piece(self.terms, survey.error);
                    return true;
                }
            }
        }
        false
    }
}
