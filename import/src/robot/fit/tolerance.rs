//! Refines the pieces of one mesh until none stands farther from it than a tolerance.

use rayon::prelude::*;

use super::flaw::{self, Flaw, NEGLIGIBLE};
use super::grid::ROUNDING;
use super::tree::{Piece, Refined, Step, Tree};
use crate::ImportError;
use crate::limits::MAX_PIECES;

/// A piece that fails gets more vertices until its coarseness is within this share of the tolerance, since
/// they take fewer bytes than a cut.
const SKIN_SHARE: f64 = 0.3;

/// In choosing a cut, the flaw that failed the piece weighs this much beside all the others together.
const FOUND_WEIGHT: f64 = 0.2;

/// `tolerance` is in metres.
pub(super) fn refine(tree: &mut Tree, tolerance: f32) -> Result<(), ImportError> {
    let allowed = f64::from(tolerance) / tree.grid.step - ROUNDING - tree.grid.doubt();
    let too_fine = |cause: String| {
        ImportError::new(format!(
            "a tolerance of {tolerance} {cause}: give a larger one, or use --exact"
        ))
    };
    if allowed < 2.0 * NEGLIGIBLE {
        return Err(too_fine("is too fine for vertices of 16 bits on a mesh of this size".into()));
    }
    let (mut waiting, mut pieces) = (vec![0], 1);
    while !waiting.is_empty() {
        let examine = |&place: &usize| {
            let piece = tree.piece(place)?;
            let worst = flaw::beyond(allowed, &piece.polytope, &piece.region, &tree.grid)?;
            Some((place, mend(tree, piece, worst, allowed)))
        };
        let steps: Vec<_> = waiting.par_iter().filter_map(examine).collect();
        waiting.clear();
        for (place, refined) in steps {
            let made =
                tree.apply(place, refined.ok_or_else(|| too_fine("cannot be reached".into()))?);
            pieces += made.len() - 1;
            waiting.extend(made);
        }
        if pieces > MAX_PIECES {
            return Err(too_fine(format!("takes more than {MAX_PIECES} pieces for one mesh")));
        }
    }
    Ok(())
}

fn mend(tree: &Tree, piece: &Piece, worst: Flaw, allowed: f64) -> Option<Refined> {
    if piece.polytope.coarseness > SKIN_SHARE * allowed && tree.can_tighten(piece) {
        return tree.refine(piece, Step::Tighten, &[]);
    }
    let mut flaws = flaw::spread_over(&piece.polytope, f64::MAX, &tree.grid);
    flaws.extend(flaw::in_hollows(&piece.polytope, &piece.region, f64::MAX, &tree.grid));
    flaws.retain(|flaw| flaw.excess() > allowed);
    let others: f64 = flaws.iter().map(|flaw| flaw.weight).sum();
    flaws.push(Flaw { weight: if others > 0.0 { FOUND_WEIGHT * others } else { 1.0 }, ..worst });
    tree.refine(piece, Step::Cut, &flaws)
}
