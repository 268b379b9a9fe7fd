//! The distance from the origin to the difference (Gilbert, Johnson and Keerthi, "A Fast Procedure
//! for Computing the Distance Between Complex Objects in Three-Dimensional Space", 1988).

use super::difference::{Difference, Estimate, Heading};
use super::simplex::Simplex;
use crate::math::{Vec3, min, sqrt};

/// Curved shapes gain a bit of the normal every step or two, so a run this long is going in circles.
pub(super) const MAX_STEPS: u32 = 48;

/// See `Goal::rough_above`.
const ROUGHNESS: f32 = 0.125;

/// The limits of a search that must not stop early.
pub(super) const NO_LIMITS: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// The bounds met, or passed one of the limits.
    Done,
    /// The origin is in the simplex, or rounding or the iteration limit stopped the search.
    Unsettled,
}

/// Searches from `start`, and stops early once the distance is known to be at
/// most `below` or more than `above`.
#[inline(never)]
pub(super) fn run(
    difference: &mut Difference,
    simplex: &mut Simplex,
    start: Vec3,
    (below, mut above): (f32, f32),
) -> (Estimate, Ending) {
    let tolerance = difference.tolerance;
    let mut estimate = Estimate::NOTHING;
    let mut distance = f32::INFINITY;
    let mut heading = Heading::new(start).unwrap_or(Heading::unit(Vec3::Y));
    for _ in 0..MAX_STEPS {
        let Some((vertex, gap)) = difference.probe(heading, &mut estimate) else { break };
        if gap > above {
            return (estimate, Ending::Done);
        }
        // Only the simplex's own direction ends the search, so that the points lie along the normal.
        if distance - gap <= tolerance {
            estimate.settle(gap, heading.normal, simplex.witness());
            return (estimate, Ending::Done);
        }
        // A vertex seen before would give the same step again.
        if simplex.holds(vertex.point) {
            break;
        }
        let Some(nearest) = simplex.add(vertex) else { break };
        distance = sqrt(nearest.point.length_squared());
        estimate.upper = min(distance, estimate.upper);
        if distance <= below {
            return (estimate, Ending::Done);
        }
        if distance > difference.rough_above {
            above = min(distance - ROUGHNESS * (distance - difference.rough_above), above);
        }
        // The origin is on the simplex, which then has no direction. If a gap near zero is known,
        // the shapes just touch.
        if distance <= 0.5 * tolerance {
            if distance - estimate.gap > tolerance {
                break;
            }
            estimate.witness = simplex.witness();
            return (estimate, Ending::Done);
        }
        let Some(next) = Heading::new(nearest.direction) else { break };
        heading = next;
    }
    (estimate, Ending::Unsettled)
}
