//! The one traversal that every scalar query uses: branch and bound, nearer child first.

use core::hint::select_unpredictable;

use crate::budget::{Halt, Next, Searched, Work};
use crate::math::{Vec3, clamp, max, min};
use crate::volume::{Aabb, ROUNDING, Ray};

/// The cost of a branch that cannot hold an answer. Limits are finite, so it is never entered.
pub(crate) const MISS: f32 = f32::INFINITY;

/// The shape of a binary tree.
pub(crate) trait Branches {
    type Place: Copy;

    fn root(&self) -> Option<Self::Place>;

    /// `None` at a leaf. A place that does not exist counts as a leaf, whose visit then fails.
    fn children(&self, place: Self::Place) -> Option<[Self::Place; 2]>;
}

/// Visits each leaf whose cost is within the limit when its turn comes. The cost of a place must be a
/// lower bound for everything below it. A tree deeper than `DEPTH` is corrupt.
#[inline]
pub(crate) fn search<T: Branches + ?Sized, const DEPTH: usize>(
    tree: &T,
    limit: f32,
    work: Work,
    cost: impl Fn(T::Place) -> f32,
    mut visit: impl FnMut(T::Place, f32) -> Next,
) -> Searched {
    let mut limit = min(limit, f32::MAX);
    let mut waiting = heapless::Vec::<(T::Place, f32), DEPTH>::new();
    let Some(root) = tree.root() else { return Ok(()) };
    let mut current = (root, cost(root));
    let halt = loop {
        if !(current.1 > limit) {
            if let Some([first, second]) = tree.children(current.0) {
                if !work.spend(2) {
                    break Halt::OutOfWork(current.1);
                }
                let (first, second) = ((first, cost(first)), (second, cost(second)));
                let swap = second.1 < first.1;
                let near = (select_unpredictable(swap, second.0, first.0), min(second.1, first.1));
                let far = (select_unpredictable(swap, first.0, second.0), max(first.1, second.1));
                // The far child is always pushed, and taken off again if it is beyond the limit. A
                // branch on that would be mispredicted about half the time.
                let len = waiting.len();
                waiting.push(far).map_err(|_| Halt::Corrupt)?;
                waiting.truncate(len + usize::from(!(far.1 > limit)));
                current = near;
                continue;
            }
            match visit(current.0, limit) {
                Ok(next) => limit = min(next, f32::MAX),
                Err(halt) => break halt,
            }
        }
        let Some(next) = waiting.pop() else { return Ok(()) };
        current = next;
    };
    Err(match halt {
        Halt::OutOfWork(_) => waiting.iter().fold(halt, |halt, branch| halt.leaving(branch.1)),
        _ => halt,
    })
}

/// The cost of a box in a search for all that touch `region`.
#[inline]
pub(crate) fn overlap_cost(region: &Aabb, aabb: &Aabb) -> f32 {
    if region.touches(aabb) { 0.0 } else { MISS }
}

/// A slab test that errs towards a hit, as a tree needs (Ize, "Robust BVH Ray Traversal", 2013).
pub(crate) struct RayProbe {
    origin: Vec3,
    /// The inverse direction, for the entry and for the exit. The first is a little smaller.
    inverses: [Vec3; 2],
    /// For each axis, whether the ray enters by the high side.
    backwards: [bool; 3],
    near: f32,
}

/// Stands in for the infinite inverse of a zero component, so that no product is NaN.
pub const STEEPEST: f32 = 1e30;

impl RayProbe {
    #[inline]
    pub fn new(ray: &Ray) -> Self {
        let inverse = ray.direction.map(|d| clamp(1.0 / d, -STEEPEST, STEEPEST));
        Self {
            origin: ray.origin,
            inverses: [inverse * (1.0 - ROUNDING), inverse],
            backwards: ray.direction.to_array().map(f32::is_sign_negative),
            near: ray.near * (1.0 - ROUNDING),
        }
    }

    /// A distance not beyond the ray's entry into `aabb`, or `MISS`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn entry(&self, aabb: &Aabb) -> f32 {
        let crossings = |exit: bool| {
            let [x, y, z] = self
                .backwards
                .map(|backwards| select_unpredictable(backwards != exit, &aabb.max, &aabb.min));
            (Vec3::new(x.x, y.y, z.z) - self.origin) * self.inverses[usize::from(exit)]
        };
        let (enters, leaves) = (crossings(false), crossings(true));
        let entry = max(max(enters.x, enters.y), max(enters.z, self.near));
        // Choosing between floats compiles to a branch, which is mispredicted half the time. Choosing
        // between their bits does not.
        f32::from_bits(select_unpredictable(
            entry > leaves.min_element(),
            MISS.to_bits(),
            entry.to_bits(),
        ))
    }
}
