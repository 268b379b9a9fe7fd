//! Shallow overlaps: a margin that allows a small depth, and backing out of one.
//!
//! The gap between two shadows on any direction is a lower bound of the separation, also when it is
//! negative. So this only has to propose good directions, which takes far less than finding the depth
//! of any overlap.

use crate::budget::{Halt, price};
use crate::math::{Vec3, max, min};
use crate::separation::{Goal, Separation, convex_pair, measure};
use crate::shape::{Core, Piece, Placed};
use crate::volume::ROUNDING;

/// The best direction is improved by parting the pieces along it, and measuring their gap in this many
/// steps of GJK.
const STEPS: u32 = 4;

/// What [`try_faces`] costs, given what a support point of both pieces does.
pub(super) const fn faces_price(supports: u32) -> u32 {
    supports.saturating_mul(8)
}

/// The same for [`deepen`].
pub(super) const fn price(supports: u32) -> u32 {
    let solver = price::SOLVE + STEPS * price::SOLVER_STEP;
    faces_price(supports).saturating_add(supports.saturating_mul(STEPS + 1)).saturating_add(solver)
}

/// Pieces that are together no thicker than this many times the allowed depth could pass through
/// each other within it.
const THICKNESS_PER_DEPTH: f32 = 4.0;

/// The gap between two pieces' shadows on the unit direction from the first to the second.
#[inline(never)]
pub(super) fn shadow_gap([a, b]: [&Piece; 2], normal: Vec3) -> f32 {
    let lengths = |piece: &Piece| {
        piece.magnitude + normal.abs().dot(piece.frame.origin.abs()) + piece.convex.radius
    };
    let (of_a, of_b) = (a.support(normal), b.support(-normal));
    let sizes = (of_a - a.frame.origin).abs_sum() + (of_b - b.frame.origin).abs_sum();
    (of_b - of_a).dot(normal) - ROUNDING * (lengths(a) + lengths(b) + sizes)
}

/// Takes `direction` as the normal, if that gives a better lower bound.
#[inline(never)]
fn offer(pieces: [&Piece; 2], found: &mut Separation, direction: Vec3) {
    if let Some(normal) = direction.try_normalize()
        && let gap = shadow_gap(pieces, normal)
        && gap > found.lower
    {
        *found = Separation { lower: gap, value: gap, normal, ..*found };
    }
}

/// Tries the directions in which things are most often apart: a hint, and each piece's own axes.
#[inline(never)]
pub(super) fn try_faces(pieces @ [a, b]: [&Piece; 2], found: &mut Separation, hint: Vec3) {
    let middle = |piece: &Piece| piece.frame.point(piece.convex.core_aabb().center());
    let apart = middle(b) - middle(a);
    offer(pieces, found, hint);
    offer(pieces, found, apart);
    for piece in pieces {
        let faces = match piece.convex.core {
            Core::Triangle(triangle) => {
                let [first, second, third] = triangle.corners;
                let face = piece.frame.vector((second - first).cross(third - first));
                [face, -face, Vec3::ZERO]
            }
            _ => piece.frame.axes.map(|axis| if axis.dot(apart) < 0.0 { -axis } else { axis }),
        };
        faces.into_iter().for_each(|face| offer(pieces, found, face));
    }
}

/// The same separation, with a better lower bound and normal if the pieces may overlap.
#[inline(never)]
pub(super) fn deepen(
    pieces @ [a, b]: [&Piece; 2],
    mut found: Separation,
    hint: Vec3,
) -> Separation {
    if found.lower <= 0.0 {
        try_faces(pieces, &mut found, hint);
        let mut parted = *b;
        parted.frame.origin += found.normal * max(-2.0 * found.lower, 0.0);
        let goal = Goal { hint: found.normal, iterations: STEPS, ..Goal::GAP };
        offer(pieces, &mut found, convex_pair(a, &parted, &goal).normal);
    }
    found
}

/// The margin that two pieces must keep. It is zero in place of a depth that would not hold them apart.
#[inline]
pub(super) fn margin_for(pieces: [&Piece; 2], found: &Separation, margin: f32) -> f32 {
    if margin >= 0.0 {
        return margin;
    }
    let thickness = -(found.lower + shadow_gap(pieces, -found.normal));
    if thickness > THICKNESS_PER_DEPTH * -margin { margin } else { 0.0 }
}

/// A separation whose `lower` is above `goal.above`, a negative margin, only if two shapes keep it.
pub(super) fn decide(a: &Placed, b: &Placed, goal: &Goal) -> Separation {
    let (margin, mut least) = (goal.above, Separation::beyond(0.0));
    let searched = measure(a, b, &goal.deciding(0.0), &mut |pieces, found, limit| {
        let Some(pieces) = pieces else { return Err(Halt::Stopped) };
        let found = deepen(pieces, found, goal.hint);
        least.lower = min(found.lower, least.lower);
        if found.lower > margin_for(pieces, &found, margin) {
            Ok(limit)
        } else {
            Err(Halt::Stopped)
        }
    });
    searched.map_or(Separation::UNKNOWN, |_| least)
}
