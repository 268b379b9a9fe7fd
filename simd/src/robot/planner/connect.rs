//! Grows a tree from each end until they meet.

use alloc::{vec, vec::Vec};

use standoff_core::{Error, Vec3};

use super::slide::Slider;
use super::space::mix;
use super::tree::Tree;
use super::{Path, Planner};

/// A step is at most this share of the space's diagonal.
const STEP: f32 = 0.13;

/// A tree goes on the same way until it is blocked, or has taken this many steps.
const STEPS_IN_A_ROW: u32 = 4;

/// A node that is hemmed in takes the samples within this many steps, and this share of the rest.
const DOMAIN: f32 = 2.5;
const BEYOND_DOMAIN: f32 = 0.1;

/// Its steps are as short as this share of the longest, since short ones lead out of tight places.
const SHORTEST: f32 = 0.3;

/// This share of its steps slide the end of an arm. The longest slide is this share of the robot's radius,
/// and the joints' freedom that is left goes towards the sample, by this share of a step.
const SLIDES: f32 = 0.4;
const LONGEST_SLIDE: f32 = 0.2;
const DRIFT: f32 = 0.7;

/// A sample that no node takes costs no move, so there are no more than this many for each move allowed.
const SAMPLES_PER_MOVE: u64 = 16;

/// The poses that one step works with, which are kept so that it allocates nothing.
struct Step {
    target: Vec<f32>,
    from: Vec<f32>,
    to: Vec<f32>,
}

impl Step {
    fn advance(&mut self, share: f32) {
        let ends = self.from.iter().zip(&self.target);
        self.to.iter_mut().zip(ends).for_each(|(to, (&from, &end))| *to = mix(from, end, share));
    }
}

impl Planner<'_> {
    /// `None` once the moves run out.
    pub(super) fn connect(
        &mut self,
        start: &[f32],
        goals: &[&[f32]],
    ) -> Result<Option<Path>, Error> {
        let space = self.space;
        for goal in goals {
            let mut goal = goal.to_vec();
            space.unwrap(&mut goal, start);
            if self.moves_left > 0 && self.is_clear(start, &goal)? {
                return Ok(Some(vec![start.to_vec(), goal]));
            }
        }
        let mut trees = [Tree::new(space, &[start]), Tree::new(space, goals)];
        let mut slider = Slider::new(&self.checker.setting.rig, space);
        let mut step = Step { target: start.to_vec(), from: start.to_vec(), to: start.to_vec() };
        for _ in 0..u64::from(self.moves_left) * SAMPLES_PER_MOVE {
            if self.moves_left == 0 {
                break;
            }
            // The smaller tree is usually the one that is hemmed in, and needs the samples.
            let side = usize::from(trees[1].len() <= trees[0].len());
            let Some(new) = self.explore(&mut trees[side], &mut slider, &mut step)? else {
                continue;
            };
            trees[side].read(new, &mut step.target);
            let Some(met) = self.reach(&mut trees[1 - side], &mut step)? else { continue };
            let [first, second] = if side == 0 { [new, met] } else { [met, new] };
            let mut path: Path =
                trees[0].branch(first).into_iter().rev().chain(trees[1].branch(second)).collect();
            for place in 1..path.len() {
                let (before, rest) = path.split_at_mut(place);
                space.unwrap(&mut rest[0], &before[place - 1]);
            }
            return Ok(Some(path));
        }
        Ok(None)
    }

    /// Grows a tree towards a new sample. Gives the last node that it added, if any.
    fn explore(
        &mut self,
        tree: &mut Tree,
        slider: &mut Slider,
        step: &mut Step,
    ) -> Result<Option<usize>, Error> {
        let (space, longest) = (self.space, STEP * self.space.diagonal);
        space.sample(&mut self.random, &mut step.target);
        let first = self.start_at_nearest(tree, step);
        let (mut share, mut slide) = (1.0, None);
        if tree.is_hemmed_in[first] {
            if space.effort(&step.from, &step.target) > DOMAIN * longest
                && self.random.draw() > BEYOND_DOMAIN
            {
                return Ok(None);
            }
            share = mix(SHORTEST, 1.0, self.random.draw());
            if self.random.draw() < SLIDES {
                let way = Vec3::from([(); 3].map(|()| self.random.draw() - 0.5)).try_normalize();
                let length = share * LONGEST_SLIDE * self.checker.setting.exact.radius();
                slide = way
                    .map(|way| (slider.tips[self.random.below(slider.tips.len())], way * length));
            }
        }
        let mut last = first;
        for _ in 0..STEPS_IN_A_ROW {
            let part = (share * longest / space.effort(&step.from, &step.target)).min(1.0);
            step.advance(if slide.is_some() { DRIFT * part } else { part });
            if let Some((tip, shift)) = slide {
                slider.steer(&step.from, &mut step.to, (tip, shift), longest);
            }
            if self.moves_left == 0 || !self.is_clear(&step.from, &step.to)? {
                tree.is_hemmed_in[last] = true;
                break;
            }
            last = tree.add(&step.to, last);
            step.from.copy_from_slice(&step.to);
            if part == 1.0 && slide.is_none() {
                break;
            }
        }
        Ok((last != first).then_some(last))
    }

    /// Grows a tree straight towards the step's target. Gives the node from which it got there, if it did.
    fn reach(&mut self, tree: &mut Tree, step: &mut Step) -> Result<Option<usize>, Error> {
        let mut last = self.start_at_nearest(tree, step);
        let steps = self.space.effort(&step.from, &step.target) / (STEP * self.space.diagonal);
        for left in (0..=steps as u32).rev() {
            step.advance(1.0 / (left + 1) as f32);
            if self.moves_left == 0 || !self.is_clear(&step.from, &step.to)? {
                return Ok(None);
            } else if left > 0 {
                last = tree.add(&step.to, last);
                step.from.copy_from_slice(&step.to);
            }
        }
        Ok(Some(last))
    }

    fn start_at_nearest(&self, tree: &Tree, step: &mut Step) -> usize {
        let nearest = tree.nearest(&step.target, self.checker.portable);
        tree.read(nearest, &mut step.from);
        self.space.unwrap(&mut step.target, &step.from);
        nearest
    }
}
