//! Choosing the plane of a node.

use super::plane::Plane;
use super::storage::{Link, Slot, list};
use super::{Side, Thickness};
use crate::math::{Axis, Vec3};

/// Polygons whose planes are tried at a node: the largest of each of this many stretches of the list.
const CANDIDATES: usize = 16;

/// A plane is judged on at most this many polygons, spread along the list.
const SAMPLES: usize = 128;

/// A split is as bad as this many polygons of difference between the sides.
const SPLIT_COST: usize = 16;

/// From this many polygons on, planes across the middle are tried too. The faces of a convex body
/// alone give a chain, whose time to build grows with the square of its length.
const EXTRA_PLANES_FROM: usize = 512;

pub(super) enum Splitter {
    Polygon(Link),
    /// A plane that no polygon need lie on.
    Extra(Plane),
}

/// The best plane for the list that starts at `first`, unless that is empty.
pub(super) fn choose<const CORNERS: usize>(
    slots: &[Slot<CORNERS>],
    first: Link,
    thickness: Thickness,
) -> Option<Splitter> {
    let polygons = || list(slots, first);
    let count = polygons().count();
    let mut samples = heapless::Vec::<Link, SAMPLES>::new();
    for (link, _) in polygons().step_by(count.div_ceil(SAMPLES).max(1)) {
        let _ = samples.push(link);
    }
    let cost = |plane: &Plane| {
        let sampled = samples.iter().filter_map(|&link| slots.get(link as usize));
        Tally::of(sampled.map(|slot| slot.polygon.side(plane, thickness))).cost()
    };

    let mut rest = polygons();
    let largest_of_stretch = || {
        let stretch = rest.by_ref().take(count.div_ceil(CANDIDATES));
        let sized = stretch.map(|(link, polygon)| (polygon.area(), link, &polygon.plane));
        sized.reduce(|a, b| if b.0 > a.0 { b } else { a })
    };
    let candidates = core::iter::from_fn(largest_of_stretch);
    let (least, link) =
        candidates.map(|(_, link, plane)| (cost(plane), link)).min_by_key(|c| c.0)?;

    if count >= EXTRA_PLANES_FROM {
        let share = 1.0 / count as f32;
        let anchor =
            polygons().fold(Vec3::ZERO, |sum, (_, polygon)| sum + polygon.barycenter() * share);
        let planes = Axis::ALL.iter().map(|axis| Plane { anchor, normal: axis.unit() });
        let (extra, plane) = planes.map(|plane| (cost(&plane), plane)).min_by_key(|c| c.0)?;
        if extra < least
            && Tally::of(polygons().map(|(_, polygon)| polygon.side(&plane, thickness))).divides()
        {
            return Some(Splitter::Extra(plane));
        }
    }
    Some(Splitter::Polygon(link))
}

#[derive(Default)]
struct Tally {
    before: usize,
    behind: usize,
    straddling: usize,
}

impl Tally {
    fn of(sides: impl Iterator<Item = Side>) -> Self {
        let mut tally = Self::default();
        for side in sides {
            match side {
                Side::Coplanar => {}
                Side::Before => tally.before += 1,
                Side::Behind => tally.behind += 1,
                Side::Straddling => tally.straddling += 1,
            }
        }
        tally
    }

    fn cost(&self) -> usize {
        SPLIT_COST * self.straddling + self.before.max(self.behind)
    }

    /// Whether each side loses more polygons than are split, so that both lists get shorter.
    fn divides(&self) -> bool {
        self.before.min(self.behind) > self.straddling
    }
}
