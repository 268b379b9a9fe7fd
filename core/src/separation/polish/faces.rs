//! Tries the normal of every face of a hull.
//!
//! A round hull has far more faces than EPA has room for. Around a shape near its middle, each is a
//! way out that is shorter than those beside it, so a climb ends on whichever it started near.

use super::Side;
use super::climb::Shortlist;
use crate::separation::difference::{Difference, Estimate};
use crate::shape::Core;
use crate::volume::sliver_normal;

/// Offers `estimate` the faces of `side`, if it is a hull. `None` once the iterations have run out.
pub(super) fn scan(
    side: &Side,
    difference: &mut Difference,
    estimate: &mut Estimate,
) -> Option<()> {
    let Core::Hull(hull) = side.convex.core else { return Some(()) };
    let shrink = difference.shrink;
    let corner = |index: u32| Some(*hull.vertices().get(index as usize)? * shrink);
    let mut best = Shortlist::EMPTY;
    for &[a, b, c] in hull.triangles() {
        if difference.bounds_meet(estimate) {
            return Some(());
        }
        let first = corner(a)?;
        let outward = sliver_normal(corner(b)? - first, corner(c)? - first);
        let Some(normal) = outward.and_then(|outward| side.normal(outward)) else { continue };
        best.offer(difference.probe_rarely(normal, estimate)?.1, normal);
    }
    // The best way out may be across an edge, beside a face that is only nearly the best.
    best.follow(difference, estimate)
}
