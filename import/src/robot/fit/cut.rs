//! Chooses the plane to cut a piece by.
//!
//! Planes are proposed from the piece's flaws and its shape. Each is tried on an outline of the
//! region, and the best is then nudged for as long as that helps.

use glam::DVec3;
use standoff_core::internal::hull_trees::MOST_VERTICES;

use super::flaw::{Flaw, NEGLIGIBLE};
use super::grid::Grid;
use super::polytope::{Detail, Polytope};
use super::region::{Plane, Region};

/// Trials are judged by this many of the heaviest flaws.
const JUDGES: usize = 24;

/// This many flaws propose planes.
const PROPOSERS: usize = 3;

/// The random changes that are tried on the best plane.
const NUDGES: u32 = 10;

/// The vertices that each half has in a trial.
const TRIAL_VERTICES: usize = 16;

/// An outline keeps one point in each cell of a grid with this many cells a side.
const OUTLINE_CELLS: f64 = 12.0;

/// How much the halves' volume counts beside the flaws. A ring takes two cuts to free its middle, and
/// only the volume shows that the first one helps.
const VOLUME_WEIGHT: f64 = 0.7;

/// A flaw outside the region's hull keeps this share of its weight, so that a convex region is still
/// cut where it matters.
const OUTSIDE_WEIGHT: f64 = 0.02;

/// A cut along a face stands this many steps off it, so that all of the face falls to one side.
const OFF_FACE: f64 = 2.0;

/// Planes to cut by, best first. A half may have `most_vertices`.
pub(super) fn best_planes(
    region: &Region,
    piece: &Polytope,
    flaws: &[Flaw],
    grid: &Grid,
    most_vertices: usize,
) -> Vec<Plane> {
    let outline = Outline::of(region, piece, grid);
    // More vertices would mend what lies outside the region's hull. A cut is for the hollows.
    let hull = Polytope::around(&outline.points, Detail { vertices: MOST_VERTICES, radius: 0.0 });
    let of_hollow = |flaw: &Flaw| {
        let outside = hull.distance_from_core(flaw.point).unwrap_or(0.0);
        Flaw { weight: flaw.weight * (1.0 - outside / flaw.excess()).max(OUTSIDE_WEIGHT), ..*flaw }
    };
    let mut flaws: Vec<_> = flaws.iter().map(of_hollow).collect();
    flaws.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let judges = evenly_by_weight(&flaws, JUDGES);
    let (axes, middle) = (long_axes(piece), middle(piece));
    let across = axes.iter().filter_map(|&axis| Plane::through(middle, axis));
    let proposers = evenly_by_weight(&flaws, PROPOSERS);
    let proposed = proposers.iter().flat_map(|flaw| planes_at(flaw, axes, OFF_FACE + grid.doubt()));
    let detail = Detail { vertices: TRIAL_VERTICES.min(most_vertices), radius: 0.0 };
    let judged = |plane: Plane| Some((outline.cost(plane, detail, &hull, &judges)?, plane));
    let mut trials: Vec<_> = proposed.chain(across).filter_map(judged).collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));

    if let Some(mut best) = trials.first().copied() {
        let mut random = fastrand::Rng::with_seed(0);
        for nudge in 0..NUDGES {
            let Plane { normal, .. } = best.1;
            let mut signed = || 2.0 * random.f64() - 1.0;
            let stride = 0.3 * f64::from(NUDGES - nudge) / f64::from(NUDGES);
            let heights = piece.vertices.iter().map(|&vertex| best.1.height(vertex).abs());
            let shift = heights.fold(0.0, f64::max) * stride * signed();
            let pivot = middle - normal * (best.1.height(middle) + shift);
            // Every other nudge only slides the plane, since a face's own direction is often right.
            let turn = DVec3::new(signed(), signed(), signed()) * stride * f64::from(nudge % 2);
            let trial = Plane::through(pivot, normal + turn).and_then(judged);
            best = trial.filter(|trial| trial.0 < best.0).unwrap_or(best);
        }
        trials.insert(0, best);
    }
    trials.into_iter().map(|trial| trial.1).collect()
}

/// The plane across the middle of the piece's length.
pub(super) fn halving(piece: &Polytope) -> Option<Plane> {
    Plane::through(middle(piece), long_axes(piece)[0])
}

fn middle(piece: &Polytope) -> DVec3 {
    piece.vertices.iter().sum::<DVec3>() / piece.vertices.len() as f64
}

/// Up to `count` flaws that stand for all, picked at even steps of their summed weight.
fn evenly_by_weight(flaws: &[Flaw], count: usize) -> Vec<Flaw> {
    let each = flaws.iter().map(|flaw| flaw.weight).sum::<f64>() / count as f64;
    let mut owed = 0.5 * each;
    let picked = flaws.iter().filter_map(|&flaw| {
        owed += flaw.weight;
        let shares = (owed / each).floor();
        owed -= shares * each;
        (shares >= 1.0).then_some(Flaw { weight: shares / count as f64, ..flaw })
    });
    picked.collect()
}

/// Planes that may free a flaw: along the wall that it faces, or through it and into that wall.
fn planes_at(flaw: &Flaw, axes: [DVec3; 3], off_face: f64) -> impl Iterator<Item = Plane> {
    let (wall, [a, b, c]) = (flaw.nearest.point, flaw.nearest.triangle);
    let outward = (flaw.point - wall).normalize_or_zero();
    let face = (b - a).cross(c - a).normalize_or_zero();
    let face = face * face.dot(outward).signum();
    let along_wall = [(wall + face * off_face, face)];
    let into_wall = [axes[0].reject_from_normalized(outward), axes[0].cross(outward)];
    let through = into_wall.into_iter().chain(DVec3::AXES).map(|normal| (flaw.point, normal));
    along_wall
        .into_iter()
        .chain(through)
        .filter_map(|(point, normal)| Plane::through(point, normal))
}

/// The direction in which the piece is longest, the longest across that, and the third.
fn long_axes(piece: &Polytope) -> [DVec3; 3] {
    let longest = |across: DVec3| {
        let spans = piece.vertices.iter().flat_map(|a| piece.vertices.iter().map(move |b| a - b));
        let spans = spans.map(|span| span - across * span.dot(across));
        let best = spans.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        best.unwrap_or_default().normalize_or_zero()
    };
    let first = longest(DVec3::ZERO);
    let second = longest(first);
    [first, second, first.cross(second)]
}

/// Few enough of a region's points and edges to try many planes on.
struct Outline<'r> {
    region: &'r Region,
    grid: &'r Grid<'r>,
    points: Vec<DVec3>,
    edges: Vec<[DVec3; 2]>,
    cells: Cells,
}

/// A coarse grid over a piece.
struct Cells {
    middle: DVec3,
    per_length: DVec3,
}

impl Cells {
    fn of(&self, point: DVec3) -> [i8; 3] {
        ((point - self.middle) * self.per_length).floor().to_array().map(|cell| cell as i8)
    }

    /// The point of each cell that is farthest from the middle, since that one may be a corner.
    fn thinned(&self, points: impl Iterator<Item = DVec3>) -> Vec<DVec3> {
        let mut kept = hashbrown::HashMap::<[i8; 3], usize>::new();
        let mut thinned = Vec::<DVec3>::new();
        let out = |point: DVec3| ((point - self.middle) * self.per_length).length_squared();
        for point in points {
            let place = *kept.entry(self.of(point)).or_insert(thinned.len());
            match thinned.get_mut(place) {
                Some(old) if out(point) > out(*old) => *old = point.round(),
                Some(_) => {}
                None => thinned.push(point.round()),
            }
        }
        thinned
    }
}

impl<'r> Outline<'r> {
    fn of(region: &'r Region, piece: &Polytope, grid: &'r Grid) -> Self {
        let (low, high) = (piece.vertices.iter())
            .fold((DVec3::MAX, DVec3::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let size = high - low + 2.0 * piece.radius + 1.0;
        let cells = Cells { middle: low.midpoint(high), per_length: OUTLINE_CELLS / size };
        let corners = region.triangles.as_flattened().iter().chain(&region.corners);
        let mut seen = hashbrown::HashSet::new();
        let edges = region.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edges = edges.filter(|edge| {
            let [from, to] = edge.map(|end| cells.of(end));
            from != to && seen.insert([from.min(to), from.max(to)])
        });
        Self {
            region,
            grid,
            edges: edges.collect(),
            points: cells.thinned(corners.copied()),
            cells,
        }
    }

    /// What is left of the flaws and of the volume after a cut; `None` if it misses the region.
    fn cost(&self, plane: Plane, detail: Detail, piece: &Polytope, judges: &[Flaw]) -> Option<f64> {
        let heights = || self.points.iter().map(|&point| plane.height(point));
        // A plane that only grazes the region, as the last cut's own does, would change nothing.
        if !heights().any(|height| height > NEGLIGIBLE)
            || !heights().any(|height| height < -NEGLIGIBLE)
        {
            return None;
        }
        let (mut above, mut below): (Vec<_>, Vec<_>) =
            self.points.iter().partition(|&&point| plane.height(point) > 0.0);
        let crossings = self.edges.iter().filter_map(|&edge| plane.crossing(edge));
        let section = self.cells.thinned(crossings.chain(self.region.corners_on(plane, self.grid)));
        above.extend(&section);
        below.extend(&section);
        let halves = [above, below].map(|points| Polytope::around(&points, detail));
        let left = |flaw: &Flaw| {
            let [first, second] = halves.each_ref().map(|half| half.signed_distance(flaw.point));
            flaw.weight * (1.0 - first.min(second) / flaw.excess()).clamp(0.0, 2.0)
        };
        let volume = halves.iter().map(Polytope::volume).sum::<f64>() / piece.volume();
        Some(judges.iter().map(left).sum::<f64>() + VOLUME_WEIGHT * volume)
    }
}
