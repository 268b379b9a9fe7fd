//! Refines the pieces of all the meshes until a budget of bytes is spent, the best buy first.
//!
//! Two kinds of flaw say what a step is worth. Those from encounters show where the robot's own links
//! pass close. Those spread over each piece stand for obstacles, which may come from anywhere.

use rayon::prelude::*;

use super::encounter::{Encounter, NEAR};
use super::flaw::{self, Flaw};
use super::tree::Tree;

/// What the space for obstacles is worth, as a share of the poses: the fit loses this much if all its
/// surface stands `NEAR` from the meshes.
const OBSTACLE_WEIGHT: f64 = 0.25;

/// Each round takes the steps that buy at least this share of what the best one does.
const GOOD_ENOUGH: f64 = 0.4;

/// However few steps are good enough, a round takes this many, and one more for this many pieces.
/// That bounds the rounds, and keeps the threads busy.
const FEWEST_STEPS: usize = 2;
const PIECES_PER_STEP: usize = 64;

/// What is known of one place in a tree.
#[derive(Default)]
struct Notes {
    spread: Vec<Flaw>,
    /// Gathered anew in each round.
    met: Vec<Flaw>,
    /// Whether its step has failed, or does not fit.
    is_settled: bool,
}

/// `uses` counts the colliders that have each tree. `progress` is given the share of `budget` spent.
pub(super) fn spend(
    trees: &mut [Tree],
    uses: &[usize],
    mut encounters: Vec<Encounter>,
    budget: usize,
    progress: &mut dyn FnMut(f32),
) {
    let worth = worth_of_space(trees, uses);
    let notes_on = |trees: &[Tree], tree: usize, place: usize| {
        let (grid, piece) = (&trees[tree].grid, trees[tree].piece(place).expect("it is new"));
        let depth = f64::from(NEAR) / grid.step;
        let mut spread = flaw::spread_over(&piece.polytope, depth, grid);
        spread.extend(flaw::in_hollows(&piece.polytope, &piece.region, depth, grid));
        spread.iter_mut().for_each(|flaw| flaw.weight *= worth[tree] * grid.step.powi(3));
        Notes { spread, ..Notes::default() }
    };
    let mut notes: Vec<Vec<Notes>> =
        (0..trees.len()).into_par_iter().map(|tree| vec![notes_on(trees, tree, 0)]).collect();
    loop {
        let mut spent: usize = trees.iter().map(Tree::bytes).sum();
        progress(spent as f32 / budget as f32);
        encounters.par_iter_mut().for_each(|encounter| encounter.update(trees));
        encounters.retain(Encounter::is_open);
        notes.iter_mut().flatten().for_each(|notes| notes.met.clear());
        for (tree, place, flaw) in encounters.iter().flat_map(Encounter::flaws) {
            notes[tree][place].met.push(*flaw);
        }

        let chosen = choose_steps(trees, &notes, budget.saturating_sub(spent));
        if chosen.is_empty() {
            return;
        }
        let refine = |&(tree, place, step): &(usize, usize, _)| {
            let Notes { spread, met, .. } = &notes[tree][place];
            trees[tree].refine(trees[tree].piece(place)?, step, &[&spread[..], met].concat())
        };
        let refined: Vec<_> = chosen.par_iter().map(refine).collect();
        let mut made = Vec::new();
        for ((tree, place, _), refined) in chosen.into_iter().zip(refined) {
            notes[tree][place] = Notes { is_settled: true, ..Notes::default() };
            let (Some(piece), Some(refined)) = (trees[tree].piece(place), refined) else {
                continue;
            };
            let added = trees[tree].bytes_added(piece, &refined);
            if spent + added <= budget {
                spent += added;
                made.extend(trees[tree].apply(place, refined).map(|place| (tree, place)));
            }
        }
        let new: Vec<_> =
            made.par_iter().map(|&(tree, place)| notes_on(trees, tree, place)).collect();
        made.iter().zip(new).for_each(|(&(tree, _), new)| notes[tree].push(new));
    }
}

/// For each tree, what a cubic metre of free space near it is worth. Half of the weight goes by area,
/// and half equally to each collider, since obstacles come closest to small parts such as fingers.
fn worth_of_space(trees: &[Tree], uses: &[usize]) -> Vec<f64> {
    let area = |tree: &Tree| {
        let skin = |radius: f64| 4.0 * std::f64::consts::PI * radius * radius;
        let in_steps: f64 =
            tree.pieces().map(|piece| piece.polytope.area() + skin(piece.polytope.radius)).sum();
        in_steps * tree.grid.step.powi(2)
    };
    let all_area: f64 = trees.iter().zip(uses).map(|(tree, &uses)| area(tree) * uses as f64).sum();
    let all_uses = uses.iter().sum::<usize>() as f64;
    let worth = |(tree, &uses): (&Tree, &usize)| {
        let per_area = 0.5 / all_area + 0.5 / (all_uses * area(tree));
        OBSTACLE_WEIGHT * uses as f64 * per_area / f64::from(NEAR)
    };
    trees.iter().zip(uses).map(worth).collect()
}

/// The steps of one round, best first, each with its tree and its place there.
fn choose_steps(
    trees: &[Tree],
    notes: &[Vec<Notes>],
    mut left: usize,
) -> Vec<(usize, usize, super::tree::Step)> {
    let mut offers = Vec::new();
    for (index, (tree, notes)) in trees.iter().zip(notes).enumerate() {
        for (place, notes) in notes.iter().enumerate().filter(|(_, notes)| !notes.is_settled) {
            let best = tree
                .piece(place)
                .and_then(|piece| tree.best_step(piece, notes.spread.iter().chain(&notes.met)));
            offers.extend(
                best.filter(|best| best.2 <= left)
                    .map(|(step, ratio, bytes)| (ratio, bytes, (index, place, step))),
            );
        }
    }
    offers.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (best, fewest) = (
        offers.first().map_or(0.0, |offer| offer.0),
        FEWEST_STEPS + offers.len() / PIECES_PER_STEP,
    );
    let mut chosen = Vec::new();
    for (ratio, bytes, step) in offers {
        if bytes > left || ratio < GOOD_ENOUGH * best && chosen.len() >= fewest {
            break;
        }
        left -= bytes;
        chosen.push(step);
    }
    chosen
}
