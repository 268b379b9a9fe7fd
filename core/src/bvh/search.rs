//! The one traversal that every scalar query uses: branch and bound, nearer child first.

use core::hint::select_unpredictable;

use crate::budget::{Halt, Next, Searched, Work, price};
use crate::math::{Vec3, clamp, max, min};
use crate::volume::{Aabb, ROUNDING, Ray};

/// The cost of a branch that cannot hold an answer. Limits are finite, so it is never entered.
pub(crate) const MISS: f32 = f32::INFINITY;

/// The shape of a binary tree.
pub(crate) trait Branches {
    type Place: Copy;

    /// What opening one place costs.
    const PRICE: u32 = price::NODE;

    /// A place as words, for a search that can go on later. A tree that changes has none.
    fn pack(&self, _: Self::Place) -> Option<[u32; 2]> {
        None
    }

    fn unpack(&self, _: [u32; 2]) -> Option<Self::Place> {
        None
    }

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
    let mut current = match work.restore() {
        None => (root, cost(root)),
        Some(count) => restore(tree, work, count, &mut waiting).ok_or(Halt::Corrupt)?,
    };
    let halt = loop {
        if !(current.1 > limit) {
            if let Some([first, second]) = tree.children(current.0) {
                if !work.spend(T::PRICE) {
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
        work.forget();
        let Some(next) = waiting.pop() else { return Ok(()) };
        current = next;
    };
    if let Halt::OutOfWork(_) = halt {
        if work.can_resume() {
            save(tree, work, current, &waiting).ok_or(Halt::Corrupt)?;
        }
        return Err(waiting
            .iter()
            .fold(halt.leaving(current.1), |halt, branch| halt.leaving(branch.1)));
    }
    Err(halt)
}

/// A place, and its cost.
type Branch<T> = (<T as Branches>::Place, f32);

#[cold]
#[inline(never)]
fn save<T: Branches + ?Sized>(
    tree: &T,
    work: Work,
    current: Branch<T>,
    waiting: &[Branch<T>],
) -> Option<()> {
    for &(place, cost) in core::iter::once(&current).chain(waiting.iter().rev()) {
        let [first, second] = tree.pack(place)?;
        [first, second, cost.to_bits()].into_iter().for_each(|word| work.save(word));
    }
    work.save(waiting.len() as u32);
    Some(())
}

/// Fills `waiting` as it was, and returns the branch that the search was in.
#[cold]
#[inline(never)]
fn restore<T: Branches + ?Sized>(
    tree: &T,
    work: Work,
    count: u32,
    waiting: &mut heapless::VecView<Branch<T>>,
) -> Option<Branch<T>> {
    let next = || {
        let (cost, second, first) = (work.restore()?, work.restore()?, work.restore()?);
        Some((tree.unpack([first, second])?, f32::from_bits(cost)))
    };
    for _ in 0..count {
        waiting.push(next()?).ok()?;
    }
    next()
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
