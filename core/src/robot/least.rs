//! The least clearance along a straight path in joint space.
//!
//! A search finds where the clearance is least, and the strides of `motion` then prove that no pair
//! passes a *floor* a little below that. If they come upon a nearer place, the floor is lowered, and
//! what they have proven so far still holds.

use super::checker::{Checker, Clearance};
use super::item::Item;
use super::kinematics::Posture;
use super::motion::{Look, Path};
use super::scope::{Flow, Scope, Visitor};
use super::stride::Approach;
use crate::budget::{Halt, Work};
use crate::error::{self, Error};
use crate::math::{Vec3, max, min};
use crate::separation::{Goal, convex_pair};

/// The search begins at the ends of this many equal parts of the path.
const PARTS: u32 = 8;

/// It places the least clearance to within this share of the path.
const FINEST_STEP: f32 = 1.0 / 2048.0;

/// The strides keep this share of the tolerance back.
const KEPT: f32 = 0.125;

/// On a path that collides, pieces within about this many tolerances of touching stride on all their
/// room. Through a mesh some triangle is always that near, and the usual strides would crawl.
const SLOP_IN_OVERLAP: f32 = 16.0;

/// How near a robot comes to anything along a path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LeastClearance {
    /// No pair is nearer than this anywhere on the path. It is minus infinity if the poses ran out, or
    /// if one shape lies wholly inside a solid mesh. A depth is that of two convex pieces.
    pub lower: f32,
    /// Where the least clearance was found, as a share of the path.
    pub share: f32,
    /// The clearance there.
    pub nearest: Clearance,
}

impl Checker<'_> {
    /// The least clearance on the straight path in joint space, with a proven bound that is `tolerance`
    /// below it; `None` if the scope has no pairs. Margins and the scope's budget are not used.
    ///
    /// `gradients` get how fast that clearance grows with each position of `from`, and of `to`. The proof
    /// looks at no more than `max_poses` poses, and needs more of them for a smaller tolerance.
    pub fn least_clearance(
        &mut self,
        ends: [&[f32]; 2],
        tolerance: f32,
        scope: &Scope,
        max_poses: u32,
        [by_from, by_to]: [&mut [f32]; 2],
    ) -> Result<Option<LeastClearance>, Error> {
        let expected = self.robot.joint_count();
        if [ends[0].len(), ends[1].len(), by_from.len(), by_to.len()] != [expected; 4] {
            return Err(Error::JointCount { expected });
        } else if error::size(tolerance)? == 0.0 {
            return Err(Error::NegativeSize);
        }
        let scope = &scope.with_budget(crate::Budget::UNLIMITED);
        // The second gradient holds the pose until the end.
        let mut search = Search { checker: self, ends, scope, pose: by_to, least: None };
        let lower = search.prove(tolerance, max_poses)?;
        let Some((share, nearest)) = search.least else {
            by_from.fill(0.0);
            by_to.fill(0.0);
            return Ok(None);
        };
        search.go_to(share);
        self.gradient(by_to, &nearest, scope, by_from)?;
        for (by_from, by_to) in by_from.iter_mut().zip(by_to) {
            (*by_from, *by_to) = ((1.0 - share) * *by_from, share * *by_from);
        }
        Ok(Some(LeastClearance { lower: min(nearest.separation.lower, lower), share, nearest }))
    }
}

struct Search<'s, 'c> {
    checker: &'s mut Checker<'c>,
    ends: [&'s [f32]; 2],
    scope: &'s Scope<'s>,
    pose: &'s mut [f32],
    /// The share with the least clearance so far.
    least: Option<(f32, Clearance)>,
}

impl Search<'_, '_> {
    fn go_to(&mut self, share: f32) {
        for ((position, from), to) in self.pose.iter_mut().zip(self.ends[0]).zip(self.ends[1]) {
            *position = from + (to - from) * share;
        }
    }

    /// Measures one pose, and gives by how much it is nearer than any before it.
    fn look(&mut self, share: f32) -> Result<f32, Error> {
        self.go_to(share);
        let Some(found) = self.checker.clearance(self.pose, self.scope)? else { return Ok(0.0) };
        let gain =
            self.least.map_or(f32::MAX, |(_, old)| old.separation.value - found.separation.value);
        if gain > 0.0 {
            self.least = Some((share, found));
        }
        Ok(gain)
    }

    /// Goes downhill from the least clearance so far, with steps that grow while they gain.
    fn descend(&mut self, mut step: f32) -> Result<(), Error> {
        while let Some((share, _)) = self.least.filter(|_| step.abs() >= FINEST_STEP) {
            let mut gains = |step: f32| {
                let next = min(max(share + step, 0.0), 1.0);
                Ok::<_, Error>(next != share && self.look(next)? > 0.0)
            };
            step *= if gains(step)? {
                2.0
            } else if gains(-step)? {
                -1.0
            } else {
                0.25
            };
        }
        Ok(())
    }

    /// The floor that the whole path is proven to keep.
    fn prove(&mut self, tolerance: f32, max_poses: u32) -> Result<f32, Error> {
        (0..=PARTS).try_for_each(|part| self.look(part as f32 / PARTS as f32).map(drop))?;
        self.descend(0.5 / PARTS as f32)?;
        let (mut share, mut floor, mut last_stride) = (0.0, f32::MAX, 0.0);
        for _ in 0..max_poses {
            let Some((_, least)) = self.least else { break };
            floor = min(least.separation.value - tolerance, floor);
            let (checker, ends, scope) = (&mut *self.checker, self.ends, self.scope);
            let slots = &mut *checker.slots[0];
            let now = Posture::new(checker.robot, checker.extent, scope.base, ends, share, slots)?;
            let slop = tolerance * if floor > 0.0 { KEPT } else { SLOP_IN_OVERLAP };
            let path = Path { scope, ends, slop, work: Work::UNLIMITED };
            let rest = 1.0 - share;
            let mut step = Step { path, now, floor, tolerance, stride: rest };
            now.search(scope, Work::UNLIMITED, &mut step)?;
            let (stride, was_lowered) = (step.stride, step.floor < floor);
            floor = step.floor;
            if !floor.is_finite() {
                break;
            } else if was_lowered && self.look(share)? > 0.0 {
                self.descend(max(last_stride, FINEST_STEP))?;
            }
            if stride >= rest {
                return Ok(floor);
            }
            (share, last_stride) = (max((share + stride).next_down(), share), stride);
        }
        Ok(f32::NEG_INFINITY)
    }
}

/// Finds how far ahead of one pose every pair stays above the floor.
struct Step<'s> {
    path: Path<'s>,
    now: Posture<'s>,
    /// It is lowered for a pair that is close to it.
    floor: f32,
    tolerance: f32,
    stride: f32,
}

impl Visitor for Step<'_> {
    fn limit(&self, a: Item, b: Option<Item>) -> f32 {
        let whole = self.path.distance(&self.now, [a, b.unwrap_or(Item::Unvisited)]);
        let ahead = whole.unwrap_or(f32::INFINITY) * self.stride;
        min(max(self.floor, 0.0) + self.path.slop + ahead, f32::MAX)
    }

    fn visit(&mut self, pair: [Item; 2], hint: Vec3) -> Result<Flow, Error> {
        let Self { path, now, tolerance, .. } = *self;
        let chain = path.chain(&now, pair).ok_or(Error::BadIndex)?;
        let distance = path.distance(&now, pair).ok_or(Error::BadIndex)?;
        // Pieces that come within this much of the floor lower it.
        let reserve = 0.5 * tolerance;
        let (margin, may_enclose) = (self.floor, self.floor <= 0.0);
        let look = Look { pair, margin, hint, distance, may_enclose };
        let floor = &mut self.floor;
        let stride = path.stride(&now, look, self.stride, &mut |pieces, found, _, wanted| {
            let Some(pieces @ [a, b]) = pieces else {
                *floor = f32::NEG_INFINITY;
                return Err(Halt::Stopped);
            };
            let here = convex_pair(a, b, &Goal { hint: found.normal, ..Goal::EXACT });
            if !(here.lower - *floor > reserve) {
                *floor = here.lower - tolerance;
            }
            let approach = Approach::new(&now, &chain, path.ends, pieces, here.normal);
            Ok(approach
                .ok_or(Halt::Corrupt)?
                .stride(here.lower - *floor - KEPT * tolerance, wanted))
        });
        match stride {
            Ok(stride) => self.stride = max(stride, 0.0),
            Err(Halt::Corrupt) => return Err(Error::Corrupt),
            Err(_) => return Ok(self.unvisited(pair[0], 0.0)),
        }
        Ok(Flow::Continue(()))
    }

    fn unvisited(&mut self, _: Item, _: f32) -> Flow {
        self.floor = f32::NEG_INFINITY;
        Flow::Break(())
    }
}
