//! A pair as one side that moves and one that is held still, and how far that motion bends.

use standoff_core::Vec3;
use standoff_core::internal::robots::{Lever, Sway};

use super::blocks::Block;
use super::kinematics::Frames;
use super::rig::{Part, Rig};
use super::setting::{Pair, Setting};
use crate::lanes::{Lanes, greatest};

#[derive(Clone, Copy)]
pub(super) enum Still<'s> {
    Part(&'s Part),
    Block(&'s Block<'s>),
}

impl Still<'_> {
    /// How far rounding can have moved it, beyond what it does to the robot.
    #[inline(always)]
    pub fn rounding(&self) -> f32 {
        if let Self::Block(block) = self { block.obstacle.rounding } else { 0.0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sides<'s> {
    pub part: &'s Part,
    pub still: Still<'s>,
    rig: &'s Rig,
    /// The frames whose joints lie between them, from the moving side on.
    chain: &'s [u16],
}

impl<'s> Sides<'s> {
    #[inline(always)]
    pub fn of(Setting { rig, blocks, .. }: &'s Setting<'s>, pair: Pair) -> Self {
        let (part, still, chain) = match pair {
            Pair::Outer(part, block) => {
                let part = &rig.parts[part as usize];
                (part, Still::Block(&blocks.all[block as usize]), &part.chain)
            }
            Pair::Own(pair) => {
                let pair = &rig.pairs[pair as usize];
                let [moving, still] = pair.sides.map(|part| &rig.parts[part]);
                (moving, Still::Part(still), &pair.chain)
            }
        };
        Self { part, still, rig, chain: &rig.chains[chain.clone()] }
    }

    #[inline(always)]
    pub fn still_frame<L: Lanes<N>, const N: usize>(&self, frames: &[Frames<L>]) -> Frames<L> {
        match self.still {
            Still::Part(part) => frames[part.frame],
            Still::Block(block) => Frames::at_rest(&block.frame),
        }
    }

    /// How far the points in a ball of the moving side can leave their first-order motion, in any lane.
    /// `travel` gives how far each joint moves either way, if any does.
    #[inline(always)]
    pub fn bend<L: Lanes<N>, const N: usize>(
        &self,
        frames: &[Frames<L>],
        (centre, radius): (Vec3, f32),
        travel: Option<impl Fn(usize) -> f32>,
    ) -> f32 {
        let Some(travel) = travel else { return 0.0 };
        let (centre, mut sway) = (frames[self.part.frame].point(centre), Sway::default());
        for index in self.chain.iter().map(|&index| usize::from(index)) {
            let (frame, hinge) = (&self.rig.frames[index - 1].0, &frames[index]);
            let lever = if frame.sliding != 0 {
                Lever { length: 1.0, tilt: 0.0, rounding: 0.0 }
            } else {
                let arm = centre.minus(hinge.origin).cross(hinge.axes[2]);
                Lever { length: greatest(arm.dot(arm).root()) + radius, tilt: 1.0, rounding: 0.0 }
            };
            sway.add(&lever, (frame.multiplier * travel(frame.joint.into())).abs());
        }
        sway.bend
    }
}
