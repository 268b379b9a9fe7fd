//! Lower bounds of a pair's gap in each lane, from its capsules and boxes.
//!
//! Each bound is the gap between two shadows on one direction. So the search for the nearest points
//! only proposes that direction, and need not be exact. A bound is NaN where there is no direction,
//! and every test of one takes that as undecided.

use standoff_core::Vec3;
use standoff_core::internal::Transform;
use standoff_core::internal::robots::{Block, Plan, PlannedPair, Second};

use super::kinematics::{Axes, Postures, Sizes};
use crate::lanes::{Lanes, Vectors};

/// The least gap in each lane, and the direction from the first side to the second that shows it.
pub(super) type Bounds<L> = (L, Vectors<L>);

/// The bounds of a pair, or `None` if balls alone show every lane to be more than `enough` apart.
#[inline(always)]
pub(super) fn bounds<L: Lanes<N>, const N: usize>(
    plan: &Plan,
    postures: &Postures<L, N>,
    pair: &PlannedPair,
    enough: f32,
) -> Option<Bounds<L>> {
    let (axes, sizes) = (&postures.axes[pair.first], &postures.sizes[pair.first]);
    match &pair.second {
        Second::Volume(second) => between_capsules(
            (axes, sizes),
            (&postures.axes[*second], &postures.sizes[*second]),
            enough,
        ),
        Second::Blocks(blocks) => {
            let mut least = None;
            for block in &plan.blocks[blocks.clone()] {
                let Some((gap, direction)) = to_block((axes, sizes), block, enough) else {
                    continue;
                };
                // NaN must not be lost in taking the least.
                let gap = gap.greater(L::splat(f32::MIN));
                least = Some(match least {
                    Some((old, way)) => (gap.lesser(old), direction.or(gap.below(old), way)),
                    None => (gap, direction),
                });
            }
            least
        }
    }
}

#[inline(always)]
fn all_beyond<L: Lanes<N>, const N: usize>(offset: Vectors<L>, distance: f32) -> bool {
    L::splat(distance * distance).below(offset.dot(offset)).bits() == (1 << N) - 1
}

#[inline(always)]
fn within_one<L: Lanes<N>, const N: usize>(value: L) -> L {
    value.greater(L::splat(-1.0)).lesser(L::splat(1.0))
}

#[inline(always)]
fn between_capsules<L: Lanes<N>, const N: usize>(
    (a, of_a): (&Axes<L>, &Sizes),
    (b, of_b): (&Axes<L>, &Sizes),
    enough: f32,
) -> Option<Bounds<L>> {
    let apart = b.middle.minus(a.middle);
    if all_beyond(apart, of_a.ball + of_b.ball + enough) {
        return None;
    }
    // The points are a.middle + s a.half and b.middle + t b.half. First comes s for the two whole lines,
    // then the best t for that s, and the best s for that t.
    let (aa, bb) = (of_a.half_squared + f32::MIN_POSITIVE, of_b.half_squared + f32::MIN_POSITIVE);
    let (ab, along_a, along_b) = (a.half.dot(b.half), a.half.dot(apart), b.half.dot(apart));
    let s = within_one((along_a * L::splat(bb) - along_b * ab) / (L::splat(aa * bb) - ab * ab));
    let t = within_one((s * ab - along_b) * L::splat(1.0 / bb));
    let s = within_one((t * ab + along_a) * L::splat(1.0 / aa));
    let direction = apart.plus(b.half.times(t)).minus(a.half.times(s));
    let shadows = direction.dot(apart)
        - direction.dot(a.half).magnitude()
        - direction.dot(b.half).magnitude();
    Some((shadows / length(direction) - L::splat(of_a.radius + of_b.radius), direction))
}

#[inline(always)]
fn to_block<L: Lanes<N>, const N: usize>(
    (axes, sizes): (&Axes<L>, &Sizes),
    block: &Block,
    enough: f32,
) -> Option<Bounds<L>> {
    let (is_turned, half) =
        (block.frame.axes != Transform::IDENTITY.axes, Vectors::splat(block.half));
    let mut middle = axes.middle.minus(Vectors::splat(block.frame.origin));
    if is_turned {
        middle = into(&block.frame, middle);
    }
    let mut direction = to_box(middle, half);
    if all_beyond(direction, sizes.ball + enough) {
        return None;
    }
    let axis = if is_turned { into(&block.frame, axes.half) } else { axes.half };
    // Go back and forth between the nearest point of the box and the nearest point of the axis.
    let (per_square, mut s) =
        (L::splat(1.0 / (sizes.half_squared + f32::MIN_POSITIVE)), L::splat(0.0));
    for _ in 0..3 {
        s = within_one(s + direction.dot(axis) * per_square);
        direction = to_box(middle.plus(axis.times(s)), half);
    }
    let of_box = direction.x.magnitude() * half.x
        + direction.y.magnitude() * half.y
        + direction.z.magnitude() * half.z;
    let shadows = L::splat(0.0) - direction.dot(middle) - of_box - direction.dot(axis).magnitude();
    let gap = shadows / length(direction) - L::splat(sizes.radius);
    let [x, y, z] = block.frame.axes;
    let outside = Vectors::splat(x)
        .times(direction.x)
        .plus(Vectors::splat(y).times(direction.y))
        .plus(Vectors::splat(z).times(direction.z));
    Some((gap, outside))
}

/// The length, or NaN where its square has lost its digits.
#[inline(always)]
fn length<L: Lanes<N>, const N: usize>(vectors: Vectors<L>) -> L {
    let squared = vectors.dot(vectors);
    L::splat(1e-30).below(squared).choose(squared, L::splat(f32::NAN)).root()
}

/// From each point to the nearest point of a box around the origin.
#[inline(always)]
fn to_box<L: Lanes<N>, const N: usize>(point: Vectors<L>, half: Vectors<L>) -> Vectors<L> {
    let low = Vectors::splat(Vec3::ZERO).minus(half);
    Vectors {
        x: point.x.greater(low.x).lesser(half.x),
        y: point.y.greater(low.y).lesser(half.y),
        z: point.z.greater(low.z).lesser(half.z),
    }
    .minus(point)
}

#[inline(always)]
fn into<L: Lanes<N>, const N: usize>(frame: &Transform, vectors: Vectors<L>) -> Vectors<L> {
    let [x, y, z] = frame.axes;
    Vectors {
        x: vectors.dot(Vectors::splat(x)),
        y: vectors.dot(Vectors::splat(y)),
        z: vectors.dot(Vectors::splat(z)),
    }
}
